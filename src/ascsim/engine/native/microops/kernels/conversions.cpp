// Conversions to and from float32 and int32, on vectors.
#include <initializer_list>

#include "lanes.h"

namespace ascsim::microops::ASCSIM_SET {
namespace {

using Single = FloatLanes<Type::kFloat32>;

template <Type kTo, Type kFrom>
Status BetweenFloats(const Call& call) {
    const auto convert = [&](Mode mode) ASCSIM_LAMBDA {
        return Sweep<SizeOf(kTo), SizeOf(kFrom)>(call, [=](uint8_t* const* at) ASCSIM_LAMBDA {
            FloatLanes<kTo>::Store(at[0], FloatLanes<kFrom>::Load(at[1], mode), mode);
        });
    };
    return call.mode.flush || call.mode.saturate ? convert(call.mode) : convert({});
}

template <int kSize>
Status EncodeFloats(const Call& call) {
    const Mode mode = call.mode;
    const FloatFormat format = FormatOf(call.to);
    return Sweep<kSize, 4>(call, [&](uint8_t* const* at) ASCSIM_LAMBDA {
        Truncate<kSize>(at[0], Encode(Single::Load(at[1], mode), format, mode));
    });
}

template <Type kTo>
Status NarrowFloats(const Call& call) {
    const bool nearest = call.mode.rounding == Rounding::kNearestEven;
    return nearest ? BetweenFloats<kTo, Type::kFloat32>(call) : EncodeFloats<2>(call);
}

template <Type kFrom>
Status IntegerToFloat(const Call& call) {
    const Mode mode = call.mode;
    return Sweep<4, SizeOf(kFrom)>(call, [=](uint8_t* const* at) ASCSIM_LAMBDA {
        const Ints x = IntegerLanes<kFrom>::Load(at[1]);
        Floats result = ToFloats(x);
        if (kFrom == Type::kInt32 && mode.rounding != Rounding::kNearestEven && Any(Abs(result) >= 0x1p24f)) {
            for (int i = 0; i < kLanes; ++i) {
                result[i] = BitCast<float, uint32_t>(ConvertExactly(Type::kFloat32, kFrom, x[i], mode));
            }
        }
        Write(at[0], result);
    });
}

template <Type kTo>
Status FloatToInteger(const Call& call) {
    constexpr float kHighest = kTo == Type::kInt32 ? 0x1.FFFFFEp30f : HighestOf(kTo);
    const Mode mode = call.mode;
    return Sweep<SizeOf(kTo), 4>(call, [=](uint8_t* const* at) ASCSIM_LAMBDA {
        const Floats x = RoundToWhole(Single::Load(at[1], mode), mode.rounding);
        Ints result = ToInts(x != x ? Floats{} : Clamp(x, Splat(LowestOf(kTo)), Splat(kHighest)));
        if (kTo == Type::kInt32) result = x > kHighest ? Ints{} + INT32_MAX : result;
        IntegerLanes<kTo>::Store(at[0], result);
    });
}

template <Type kFrom>
Status WidenInteger(const Call& call) {
    return Sweep<4, SizeOf(kFrom)>(
        call, [](uint8_t* const* at) ASCSIM_LAMBDA { Write(at[0], IntegerLanes<kFrom>::Load(at[1])); });
}

template <Type kTo>
Status NarrowInteger(const Call& call) {
    constexpr int32_t kHighest = SizeOf(kTo) == 4 ? INT32_MAX : HighestOf(kTo), kLowest = LowestOf(kTo);
    const Ints low = Ints{} + (call.mode.saturate ? kLowest : INT32_MIN);
    const Ints high = Ints{} + (call.mode.saturate ? kHighest : INT32_MAX);
    return Sweep<SizeOf(kTo), 4>(call, [=](uint8_t* const* at) ASCSIM_LAMBDA {
        IntegerLanes<kTo>::Store(at[0], Clamp(Read<Ints>(at[1]), low, high));
    });
}

Status ShortenMantissa(const Call& call) {
    const Rounding rounding = call.mode.rounding;
    const Words drop = Words{} + (23u - call.mode.bits);
    return Sweep<4, 4>(call, [=](uint8_t* const* at) ASCSIM_LAMBDA {
        const Floats x = Read<Floats>(at[1]);
        const Words size = RoundShift(Words(Abs(x)), drop, Words(Ints(x) >> 31), rounding) << drop;
        Write(at[0], x != x ? x : WithSignOf(x, Floats(size)));
    });
}

template <Type... kTypes>
void InstallIntegers(Kernels& kernels) {
    ((kernels.to_float[kTypes] = IntegerToFloat<kTypes>), ...);
    ((kernels.from_float[kTypes] = FloatToInteger<kTypes>), ...);
    ((kernels.to_int[kTypes] = WidenInteger<kTypes>), ...);
    ((kernels.from_int[kTypes] = NarrowInteger<kTypes>), ...);
}

}  // namespace

void InstallConversions(Kernels& kernels) {
    InstallIntegers<Type::kInt4, Type::kInt8, Type::kUint8, Type::kInt16, Type::kUint16, Type::kInt32>(
        kernels);
    kernels.to_int[Type::kUint32] = WidenInteger<Type::kInt32>;
    kernels.from_int[Type::kUint32] = NarrowInteger<Type::kUint32>;
    kernels.to_float[Type::kFloat16] = BetweenFloats<Type::kFloat32, Type::kFloat16>;
    kernels.to_float[Type::kBfloat16] = BetweenFloats<Type::kFloat32, Type::kBfloat16>;
    kernels.to_float[Type::kFloat32] = BetweenFloats<Type::kFloat32, Type::kFloat32>;
    kernels.from_float[Type::kFloat16] = NarrowFloats<Type::kFloat16>;
    kernels.from_float[Type::kBfloat16] = NarrowFloats<Type::kBfloat16>;
    for (Type type : {Type::kFloat8E4m3, Type::kFloat8E5m2, Type::kFloat4E2m1, Type::kFloat4E1m2}) {
        kernels.from_float[type] = EncodeFloats<1>;
    }
    kernels.shorten_mantissa = ShortenMantissa;
}

}  // namespace ascsim::microops::ASCSIM_SET
