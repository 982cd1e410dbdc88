// Elementary functions of float32 lanes, within 2 ULP. Each polynomial is a minimax fit on its interval.
#pragma once
#include "lanes.h"

namespace ascsim::microops::ASCSIM_SET {

// Coefficients are given from the highest power down.
template <class... Rest>
ASCSIM_INLINE Floats Polynomial(Floats x, float leading, Rest... rest) {
    Floats sum = Splat(leading);
    ((sum = Fma(sum, x, Splat(rest))), ...);
    return sum;
}

// ln 2 in two parts; the first times an exponent is exact.
constexpr float kLn2High = 0x1.62E4p-1f, kLn2Low = 0x1.7F7D1Cp-20f;

ASCSIM_INLINE Floats PowerOfTwo(Ints exponent) { return Floats(Words(exponent + 127) << 23); }

ASCSIM_INLINE Floats Exp(Floats given) {
    // Masked-out scores are common, and a multiplication that underflows is slow on some hosts.
    const Ints vanishes = given < -104.0f;
    const Floats x = vanishes != 0 ? Floats{} : given > 89.0f ? Splat(89.0f) : given;
    const Floats magic = Splat(0x1.8p23f), shifted = Fma(x, Splat(0x1.715476p0f), magic), n = shifted - magic;
    const Floats r = Fma(n, Splat(-kLn2Low), Fma(n, Splat(-kLn2High), x));
    const Floats p =
        Polynomial(r, 0.00138145592f, 0.0083687352f, 0.041668389f, 0.166665211f, 0.49999994f, 1.0f, 1.0f);
    const Ints exponent = Ints(Words(shifted) - Words(magic)), half = exponent >> 1;
    return vanishes != 0 ? Floats{} : p * PowerOfTwo(half) * PowerOfTwo(exponent - half);
}

ASCSIM_INLINE Floats Log(Floats x) {
    // x = (1 + f) * 2^e, with 1 + f between the square roots of 1/2 and 2.
    constexpr uint32_t kRootOfHalf = 0x3F3504F3;
    const Ints subnormal = x < 0x1p-126f;
    const Words offset = Words(subnormal != 0 ? ToFloats(Ints(x)) : x) - kRootOfHalf;
    const Floats e = ToFloats((Ints(offset) >> 23) - (subnormal & 149));
    const Floats f = Floats((offset & 0x7FFFFF) + kRootOfHalf) - 1;
    const Floats p = Polynomial(f, -0.0762210861f, 0.129046902f, -0.132429764f, 0.141817793f, -0.166090772f,
                                0.200019762f, -0.250015825f, 0.333333254f, -0.499999881f);
    const Floats y = Fma(e, Splat(kLn2High), Fma(f * f, p, e * kLn2Low) + f);
    const Floats at_most_zero = x == 0 ? -SplatBits(kInfinity) : SplatBits(kNan);
    return x > 0 ? (x == SplatBits(kInfinity) ? x : y) : at_most_zero;
}

// sin(x + kQuarterTurns * pi / 2)
template <int kQuarterTurns>
ASCSIM_INLINE Floats Sine(Floats x) {
    constexpr float kHalfPi[] = {0x1.921fb6p+0f, -0x1.777a5cp-25f, -0x1.ee59dap-50f};
    const Floats magic = Splat(0x1.8p23f), shifted = Fma(x, Splat(0x1.45F306p-1f), magic),
                 n = magic - shifted;
    const Floats r = Fma(n, Splat(kHalfPi[2]), Fma(n, Splat(kHalfPi[1]), Fma(n, Splat(kHalfPi[0]), x))),
                 s = r * r;
    const Floats sine = Fma(Polynomial(s, -0.000195052402f, 0.00833209045f, -0.166666538f) * s, r, r);
    const Floats cosine = Polynomial(s, 2.43751438e-05f, -0.00138866017f, 0.0416666195f, -0.5f, 1.0f);
    const Words quadrant = Words(shifted) + kQuarterTurns;
    Floats y = Floats(Words((quadrant & 1) != 0 ? cosine : sine) ^ (quadrant & 2) << 30);
    if (kQuarterTurns == 0) y = x == 0 ? x : y;
    // Beyond this, three parts of pi / 2 are too few.
    if (const Ints far = Abs(x) > 0x1p16f; Any(far)) {
        for (int i = 0; i < kLanes; ++i) {
            if (far[i]) y[i] = kQuarterTurns ? __builtin_cos(x[i]) : __builtin_sin(x[i]);
        }
    }
    return y;
}

ASCSIM_INLINE Floats Tanh(Floats x) {
    const Floats t = Abs(x) > 10.0f ? Splat(10.0f) : Abs(x), s = t * t;
    const Floats p =
        Polynomial(s, -0.0057170447f, 0.0206505861f, -0.0537434965f, 0.133314908f, -0.333332837f);
    return WithSignOf(x, t < 0.625f ? Fma(p * s, t, t) : 1 - 2 / (Exp(t + t) + 1));
}

ASCSIM_INLINE Floats Erf(Floats x) {
    const Floats t = Abs(x) > 4.0f ? Splat(4.0f) : Abs(x);
    const Floats p = Polynomial(t * t, -0.000597689592f, 0.00499098096f, -0.0267655682f, 0.112818025f,
                                -0.376124948f, 0.128379151f);
    // -log(erfc(t)) = t + t * q
    const Floats q = Polynomial(t, 1.18852759e-05f, -0.000329307513f, 0.00366871781f, -0.0238171816f,
                                0.106300354f, 0.635113239f, 0.128657788f);
    return WithSignOf(x, t < 0.93f ? Fma(p, t, t) : 1 - Exp(-Fma(q, t, t)));
}

}  // namespace ascsim::microops::ASCSIM_SET
