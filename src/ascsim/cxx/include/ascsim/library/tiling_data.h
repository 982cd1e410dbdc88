// The types of the high-level vector APIs that host code and kernels share. isa/library/tilings.py says
// which fields the instructions read.
#pragma once
#include <stdint.h>

// One struct serves as the kernel's and, with its accessors, as the host's.
#define ASCSIM_FIELD_OF(Type, name)              \
    Type name = 0;                               \
    void set_##name(Type given) { name = given; } \
    Type get_##name() const { return name; }
#define ASCSIM_U32(name) ASCSIM_FIELD_OF(uint32_t, name)
#define ASCSIM_I32(name) ASCSIM_FIELD_OF(int32_t, name)
#define ASCSIM_F32(name) ASCSIM_FIELD_OF(float, name)
#define ASCSIM_TILING_ALIAS(Name, Other) \
    namespace AscendC::tiling {          \
    using Name = Other;                  \
    }                                    \
    ASCSIM_TILING_NAMES(Name)
#define ASCSIM_TILING(Name, fields) \
    namespace AscendC::tiling {     \
    struct Name {                   \
        fields                      \
    };                              \
    }                               \
    ASCSIM_TILING_NAMES(Name)
#define ASCSIM_TILING_NAMES(Name) \
    using AscendC::tiling::Name;  \
    namespace optiling {          \
    using AscendC::tiling::Name;  \
    }

// clang-format off
namespace AscendC {
enum class ReducePattern : uint32_t { AR, RA };
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
enum class SortType { RADIX_SORT, MERGE_SORT };
struct TopKConfig { TopKAlgo algo = TopKAlgo::MERGE_SORT; TopKOrder order = TopKOrder::UNSET; bool sorted = true; };
struct SortConfig { SortType type = SortType::RADIX_SORT; bool isDescend = false, hasSrcIndex = false, hasDstIndex = false; };

namespace Detail {
// As many rows at a time as the scratch space holds in float, in eights if there is room for eight.
template <typename Tiling>
constexpr void SplitRows(Tiling& tiling, uint32_t m, uint32_t k, uint32_t statisticSize, uint32_t space) {
    const uint32_t perBlock = 32 / statisticSize, fit = k ? space / (4 * k) : 0;
    const uint32_t rows = fit >= m ? (m ? m : 1) : fit >= 8 ? fit / 8 * 8 : fit ? fit : 1, tail = m % rows;
    tiling = {m,    k,        m * k,           m,        perBlock, m * perBlock, rows,           k, rows * k,
              rows, perBlock, rows * perBlock, m / rows, tail,     tail * k,     tail * perBlock};
}

// A call that gives no shape means its source's ShapeInfo.
template <typename Shape, typename Tensor>
[[gnu::always_inline]] inline Shape ShapeOr(const Shape& given, const Tensor& source) {
    const auto& info = source.shapeInfo_;
    if (given.srcM || !info.shapeDim) return given;
    Shape shape = {1, info.shape[info.shapeDim - 1], 0, 0};
    for (int axis = 0; axis + 1 < info.shapeDim; ++axis) shape.srcM *= info.shape[axis];
    if (info.originalShapeDim) shape.oriSrcK = info.originalShape[info.originalShapeDim - 1];
    if (info.dataFormat == decltype(info.dataFormat)::NZ && info.shapeDim >= 4) {  // [W1, H1, H0, W0]
        shape.srcK *= info.shape[info.shapeDim - 4];
        shape.srcM /= info.shape[info.shapeDim - 4];
    }
    return shape;
}
}  // namespace Detail
}  // namespace AscendC

#define U ASCSIM_U32
