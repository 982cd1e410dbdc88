// The common functions of float16, bfloat16 and float32.
#include "elementary.h"

namespace ascsim::microops::ASCSIM_SET {
namespace {

// a * b + c for 16-bit inputs, whose product is exact, rounded to odd so that narrowing it rounds once.
ASCSIM_INLINE Floats FmaToOdd(Floats a, Floats b, Floats c) {
    const Floats product = a * b, sum = Fma(a, b, c), part = sum - product;
    const Floats error = (product - (sum - part)) + (c - part);
    const Words toward_zero = Words(sum) + Words((Ints(error) ^ Ints(sum)) >> 31);
    return Abs(error) > 0 ? Floats(toward_zero | 1) : sum;
}

template <Function kFunction, Type kType>
ASCSIM_INLINE Floats Evaluate(Floats a, Floats b, Floats c, Rounding rounding) {
    using F = Function;
    if constexpr (kFunction == F::kRound) return RoundToWhole(a, rounding);
    if constexpr (kFunction == F::kAbs) return Abs(a);
    if constexpr (kFunction == F::kNeg) return -a;
    if constexpr (kFunction == F::kRelu) return a <= 0 ? Floats{} : a;
    if constexpr (kFunction == F::kSqrt) return Sqrt(a);
    if constexpr (kFunction == F::kRsqrt) return 1 / Sqrt(a);
    if constexpr (kFunction == F::kReciprocal) return 1 / a;
    if constexpr (kFunction == F::kExp) return Exp(a);
    if constexpr (kFunction == F::kLog) return Log(a);
    if constexpr (kFunction == F::kSin) return Sine<0>(a);
    if constexpr (kFunction == F::kCos) return Sine<1>(a);
    if constexpr (kFunction == F::kTanh) return Tanh(a);
    if constexpr (kFunction == F::kErf) return Erf(a);
    if constexpr (kFunction == F::kAdd) return a + b;
    if constexpr (kFunction == F::kSub) return a - b;
    if constexpr (kFunction == F::kMul) return a * b;
    if constexpr (kFunction == F::kDiv) return a / b;
    // Each order of comparing yields a different operand when they tie or one is NaN. Their OR keeps any NaN,
    // and prefers -0 to +0 as the chip's minimum does.
    if constexpr (kFunction == F::kMin) return Floats(Words(a < b ? a : b) | Words(b < a ? b : a));
    if constexpr (kFunction == F::kMax) return -Evaluate<F::kMin, kType>(-a, -b, c, rounding);
    if constexpr (kFunction == F::kFma) return kType == Type::kFloat32 ? Fma(a, b, c) : FmaToOdd(a, b, c);
}

template <Function kFunction, Type kType>
ASCSIM_INLINE Status Apply(const Call& call, Mode mode) {
    using Lanes = FloatLanes<kType>;
    constexpr int kSources = SourcesOf(kFunction), kDstSize = IsComparison(kFunction) ? 1 : Lanes::kSize;
    Words least_divisor = ~Words{};
    SweepAlike<kSources, kDstSize, Lanes::kSize>(call, [&](uint8_t* const* at) ASCSIM_LAMBDA {
        const Floats a = Lanes::Load(at[1], mode);
        const Floats b = kSources > 1 ? Lanes::Load(at[2], mode) : a;
        const Floats c = kSources > 2 ? Lanes::Load(at[3], mode) : a;
        if constexpr (kFunction == Function::kDiv) {
            const Words size = Words(Abs(b));
            least_divisor = size < least_divisor ? size : least_divisor;
        }
        if constexpr (IsComparison(kFunction))
            StoreComparison<kFunction>(at[0], a, b);
        else
            Lanes::Store(at[0], Evaluate<kFunction, kType>(a, b, c, mode.rounding), mode);
    });
    return kFunction == Function::kDiv && Any(least_divisor == 0) ? Status::kDividedByZero : Status::kOk;
}

template <Function kFunction, Type kType>
Status Run(const Call& call) {
    // Testing the mode in the loop costs only the cheapest functions anything; they get a loop without it.
    if constexpr (kFunction >= Function::kAdd && kFunction <= Function::kDiv) {
        if (!call.mode.flush && !call.mode.saturate) return Apply<kFunction, kType>(call, {});
    }
    return Apply<kFunction, kType>(call, call.mode);
}

template <Function... kFunctions>
void InstallEach(Kernels& kernels) {
    ((kernels.map[kFunctions][Type::kFloat16] = Run<kFunctions, Type::kFloat16>), ...);
    ((kernels.map[kFunctions][Type::kBfloat16] = Run<kFunctions, Type::kBfloat16>), ...);
    ((kernels.map[kFunctions][Type::kFloat32] = Run<kFunctions, Type::kFloat32>), ...);
}

}  // namespace

void InstallFloatFunctions(Kernels& kernels) {
    using F = Function;
    InstallEach<F::kRound, F::kAbs, F::kNeg, F::kRelu, F::kSqrt, F::kRsqrt, F::kReciprocal, F::kExp, F::kLog,
                F::kSin, F::kCos, F::kTanh, F::kErf, F::kAdd, F::kSub, F::kMul, F::kDiv, F::kMax, F::kMin,
                F::kLess, F::kLessEqual, F::kEqual, F::kNotEqual, F::kFma>(kernels);
}

}  // namespace ascsim::microops::ASCSIM_SET
