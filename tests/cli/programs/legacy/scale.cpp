#include "kernel_operator.h"
#include "tiling.h"

extern "C" __global__ __aicore__ void scale(GM_ADDR out, uint32_t value, Tiling tiling) {
    *reinterpret_cast<__gm__ int*>(out) = value * tiling.factor + EXTRA;
}
