#pragma once
#include "tensor.h"

#pragma ascsim if_named NumericLimits
namespace AscendC {
template <typename T>
struct NumericLimits {
private:
    static constexpr bool kFloat = Std::is_floating_point_v<T>;
    static constexpr int kMantissa = std::is_same_v<T, half> ? 10 : sizeof(T) == 2 ? 7 : 23;
    static constexpr uint64_t kSign = 1ULL << (8 * sizeof(T) - 1);
    static constexpr uint64_t kInfinity = (kSign - 1) >> kMantissa << kMantissa;
    static constexpr uint64_t kLowestInteger = std::is_signed_v<T> ? kSign : 0;

public:
// Each limit is a number, and also fills a tensor.
#define ASCSIM_LIMIT(name, forIntegers, bits)                                   \
    static constexpr T name() {                                                 \
        static_assert(kFloat || forIntegers, "only a float has this limit");    \
        return Detail::FromBits<T>(bits);                                       \
    }                                                                           \
    ASCSIM_INLINE static void name(const LocalTensor<T>& dst, uint32_t count) { \
        Duplicate(dst, name(), count);                                          \
    }
    ASCSIM_LIMIT(Max, true, kFloat ? kInfinity - 1 : ~kLowestInteger)
    ASCSIM_LIMIT(Lowest, true, kFloat ? kSign | (kInfinity - 1) : kLowestInteger)
    ASCSIM_LIMIT(Min, true, kFloat ? 1ULL << kMantissa : kLowestInteger)
    ASCSIM_LIMIT(Infinity, false, kInfinity)
    ASCSIM_LIMIT(NegativeInfinity, false, kSign | kInfinity)
    ASCSIM_LIMIT(QuietNaN, false, kInfinity | 1ULL << (kMantissa - 1))
    ASCSIM_LIMIT(SignalingNaN, false, kInfinity | 1ULL << (kMantissa - 2))
    ASCSIM_LIMIT(DeNormMin, false, 1)
#undef ASCSIM_LIMIT
};
}  // namespace AscendC
#pragma ascsim end
