// Micro-ops: arithmetic on strided views of host memory. They check nothing and keep no state.
// The enumerations mirror isa/microops.py, which defines what each one computes.
#pragma once
#include <cstdint>

namespace ascsim {

// clang-format off
// The 4-bit types take a byte each here, in its low bits; Reduction::kPack and Function::kField pack them.
enum class Type : uint8_t {
    kBool, kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kUint64,
    kFloat16, kBfloat16, kFloat32, kFloat64,
    kFloat8E4m3, kFloat8E5m2, kHifloat8, kFloat8E8m0, kInt4, kFloat4E2m1, kFloat4E1m2,
    kComplex32, kComplex64, kCount
};

inline constexpr uint8_t kTypeSizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1, 1, 1, 1, 1, 1, 1, 4, 8};
constexpr int SizeOf(Type type) { return kTypeSizes[static_cast<int>(type)]; }

enum class Function : uint8_t {
    // One source.
    kCopy, kConvert, kRound, kAbs, kNeg, kNot, kRelu, kSqrt, kRsqrt, kReciprocal, kExp, kLog,
    kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh, kErf, kErfc, kLgamma,
    // Two sources.
    kAdd, kSub, kMul, kMulHigh, kDiv, kMod, kPow, kMax, kMin, kAnd, kOr, kXor, kShiftLeft, kShiftRight,
    kLess, kLessEqual, kEqual, kNotEqual, kField,
    // Three sources.
    kFma, kSelect, kCount
};

// clang-format on

enum class Reduction : uint8_t { kSum, kProduct, kMax, kMin, kArgMax, kArgMin, kPack, kCount };

enum class Rounding : uint8_t {
    kNearestEven,
    kNearestAway,
    kDown,
    kUp,
    kTowardZero,
    kOdd,
    kNearestZero,
    kCount
};

struct Mode {
    Rounding rounding = Rounding::kNearestEven;
    bool saturate = false;
    bool flush = false;  // subnormal inputs and results become zero
    uint8_t bits = 0;    // kField, kPack: the field's width. Matmul: inputs' mantissa bits, if not 0.
};

constexpr int kMaxRank = 6;

// No extent is zero. Strides are in bytes and may be zero or negative; `data` may be unaligned.
struct View {
    uint8_t* data;
    Type type;
    int rank;
    int64_t shape[kMaxRank];
    int64_t stride[kMaxRank];
};

enum class Status : uint8_t { kOk, kDividedByZero, kNoSuchOp };

// All views have dst's shape. The result is that of visiting the elements in row-major order, provided
// that within a run of the last axis a source either is dst or does not overlap it.
// `ahead` gives, for each source, a distance to bytes that are worth fetching into the cache meanwhile.
Status Map(Function function, Mode mode, const View& dst, const View* sources,
           const int64_t* ahead = nullptr);

// Folds the last axis of `source`; dst has the other axes.
Status Reduce(Reduction reduction, Mode mode, const View& dst, const View& source);

// dst[i] = the element at table + offsets[i] bytes, and the reverse. Offsets are uint32, of the same shape.
Status Gather(const View& dst, const uint8_t* table, const View& offsets);
Status Scatter(uint8_t* table, const View& source, const View& offsets);

// c[m1, m0, n1, n0] = start + the sum over the first `depth` of a[m1, m0, k1, k0] * b[k1, k0, n1, n0].
// `start` has c's shape and type: it is c itself, a broadcast bias, or null for zero.
Status Matmul(Mode mode, const View& c, const View& a, const View& b, const View* start, int64_t depth);

}  // namespace ascsim
