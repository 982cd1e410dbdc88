// Number formats, and the rounding rule that every conversion shares.
#pragma once
#include <cstring>

#include "kernels.h"

namespace ascsim::microops {

constexpr bool IsInteger(Type type) { return type <= Type::kUint64 || type == Type::kInt4; }
constexpr bool IsComplex(Type type) { return type == Type::kComplex32 || type == Type::kComplex64; }
constexpr bool IsSigned(Type type) {
    return type == Type::kInt4 || type == Type::kInt8 || type == Type::kInt16 || type == Type::kInt32 ||
           type == Type::kInt64;
}
constexpr int WidthOf(Type type) {
    return type == Type::kInt4 || type == Type::kFloat4E2m1 || type == Type::kFloat4E1m2 ? 4
                                                                                         : 8 * SizeOf(type);
}
constexpr uint64_t MaskOf(Type type) { return ~uint64_t{0} >> (64 - WidthOf(type)); }
constexpr uint64_t HighestOf(Type integer) { return MaskOf(integer) >> IsSigned(integer); }
constexpr int64_t LowestOf(Type integer) { return IsSigned(integer) ? ~HighestOf(integer) : 0; }

// A sign bit, an exponent and a mantissa, with subnormals. Codes are given without the sign.
struct FloatFormat {
    int mantissa_bits;
    int min_exponent;
    uint64_t largest;
    uint64_t overflow;  // infinity, or what stands in for it
    uint64_t nan;       // the one that the chip produces; 0 in formats without NaN
    int sign_bit;
};

// Not for HiF8 or e8m0, which are laid out differently.
constexpr FloatFormat FormatOf(Type type) {
    switch (type) {
        case Type::kFloat16:
            return {10, -14, 0x7BFF, 0x7C00, 0x7FFF, 15};
        case Type::kBfloat16:
            return {7, -126, 0x7F7F, 0x7F80, 0x7FFF, 15};
        case Type::kFloat32:
            return {23, -126, 0x7F7FFFFF, 0x7F800000, 0x7FFFFFFF, 31};
        case Type::kFloat8E4m3:
            return {3, -6, 0x7E, 0x7F, 0x7F, 7};
        case Type::kFloat8E5m2:
            return {2, -14, 0x7B, 0x7C, 0x7F, 7};
        case Type::kFloat4E2m1:
            return {1, 0, 7, 7, 0, 3};
        case Type::kFloat4E1m2:
            return {2, 0, 7, 7, 0, 3};
        default:
            return {52, -1022, 0x7FEFFFFFFFFFFFFF, 0x7FF0000000000000, 0x7FFFFFFFFFFFFFFF, 63};
    }
}

// magnitude / 2^drop, rounded. U is an unsigned scalar or vector, drop >= 1, and `negative` is all ones or 0.
template <class U>
ASCSIM_INLINE U RoundShift(U magnitude, U drop, U negative, Rounding rounding) {
    const U dropped = ((U{} + 1) << drop) - 1;
    const U odd = (magnitude >> drop) & 1;
    U increment{};
    switch (rounding) {
        case Rounding::kNearestEven:
            increment = (dropped >> 1) + odd;
            break;
        case Rounding::kNearestAway:
            increment = (dropped >> 1) + 1;
            break;
        case Rounding::kNearestZero:
            increment = dropped >> 1;
            break;
        case Rounding::kDown:
            increment = dropped & negative;
            break;
        case Rounding::kUp:
            increment = dropped & ~negative;
            break;
        case Rounding::kOdd:
            increment = dropped & (odd - 1);
            break;
        default:
            break;
    }
    return (magnitude + increment) >> drop;
}

// Whether a finite value beyond the range becomes infinite, as opposed to the largest finite one.
constexpr bool Overflows(Mode mode, bool negative) {
    return !mode.saturate && mode.rounding != Rounding::kTowardZero && mode.rounding != Rounding::kOdd &&
           mode.rounding != (negative ? Rounding::kUp : Rounding::kDown);
}

// One element of any real type to any other, rounded once.
uint64_t ConvertExactly(Type to, Type from, uint64_t bits, Mode mode);

template <class T>
ASCSIM_INLINE T Read(const void* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <class T>
ASCSIM_INLINE void Write(void* to, T value) {
    std::memcpy(to, &value, sizeof value);
}

template <class To, class From>
ASCSIM_INLINE To BitCast(From value) {
    static_assert(sizeof(To) == sizeof(From));
    return Read<To>(&value);
}

ASCSIM_INLINE uint64_t ReadBits(const uint8_t* from, int size) {
    switch (size) {
        case 1:
            return *from;
        case 2:
            return Read<uint16_t>(from);
        case 4:
            return Read<uint32_t>(from);
        default:
            return Read<uint64_t>(from);
    }
}

ASCSIM_INLINE void WriteBits(uint8_t* to, int size, uint64_t bits) {
    switch (size) {
        case 1:
            return Write<uint8_t>(to, bits);
        case 2:
            return Write<uint16_t>(to, bits);
        case 4:
            return Write<uint32_t>(to, bits);
        default:
            return Write(to, bits);
    }
}

// Sets each element of a call to body(the bits of its sources).
template <class Body>
ASCSIM_INLINE void ForEachElement(const Call& call, int sources, const int (&size)[kMaxOperands], Body body) {
    for (int64_t row = 0; row < call.rows; ++row) {
        for (int64_t index = 0; index < call.count; ++index) {
            uint64_t bits[kMaxOperands - 1] = {};
            for (int i = 1; i <= sources; ++i) {
                const int64_t offset = row * call.row_stride[i] + (call.broadcast[i] ? 0 : index * size[i]);
                bits[i - 1] = ReadBits(call.data[i] + offset, size[i]);
            }
            WriteBits(call.data[0] + row * call.row_stride[0] + index * size[0], size[0], body(bits));
        }
    }
}

constexpr int SourcesOf(Function function) {
    return function < Function::kAdd ? 1 : function < Function::kFma ? 2 : 3;
}
constexpr bool IsComparison(Function function) {
    return function >= Function::kLess && function <= Function::kNotEqual;
}

}  // namespace ascsim::microops
