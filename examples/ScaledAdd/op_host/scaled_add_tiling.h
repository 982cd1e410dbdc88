#pragma once
#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(ScaledAddTiling)
TILING_DATA_FIELD_DEF(uint32_t, total);     // elements
TILING_DATA_FIELD_DEF(uint32_t, perBlock);  // elements, in whole tiles
TILING_DATA_FIELD_DEF(uint32_t, tile);      // elements
TILING_DATA_FIELD_DEF(float, alpha);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(ScaledAdd, ScaledAddTiling)
}  // namespace optiling
