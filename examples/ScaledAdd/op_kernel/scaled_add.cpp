#include "kernel_operator.h"

using namespace AscendC;

template <typename T, bool SCALED>
__aicore__ inline void AddTiles(GM_ADDR x, GM_ADDR y, GM_ADDR z, const ScaledAddTiling& tiling) {
    GlobalTensor<T> xGm, yGm, zGm;
    xGm.SetGlobalBuffer((__gm__ T*)x, tiling.total);
    yGm.SetGlobalBuffer((__gm__ T*)y, tiling.total);
    zGm.SetGlobalBuffer((__gm__ T*)z, tiling.total);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue, yQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
    pipe.InitBuffer(xQueue, 2, tiling.tile * sizeof(T));
    pipe.InitBuffer(yQueue, 2, tiling.tile * sizeof(T));
    pipe.InitBuffer(zQueue, 2, tiling.tile * sizeof(T));

    const uint32_t first = GetBlockIdx() * tiling.perBlock;
    const uint32_t end = first + tiling.perBlock < tiling.total ? first + tiling.perBlock : tiling.total;
    for (uint32_t offset = first; offset < end; offset += tiling.tile) {
        const uint32_t count = end - offset < tiling.tile ? end - offset : tiling.tile;
        const DataCopyExtParams exact{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        const DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};

        LocalTensor<T> xTile = xQueue.AllocTensor<T>();
        LocalTensor<T> yTile = yQueue.AllocTensor<T>();
        DataCopyPad(xTile, xGm[offset], exact, noPadding);
        DataCopyPad(yTile, yGm[offset], exact, noPadding);
        xQueue.EnQue(xTile);
        yQueue.EnQue(yTile);

        xTile = xQueue.DeQue<T>();
        yTile = yQueue.DeQue<T>();
        LocalTensor<T> zTile = zQueue.AllocTensor<T>();
        if constexpr (SCALED) {
            Muls(yTile, yTile, static_cast<T>(tiling.alpha), count);
            PipeBarrier<PIPE_V>();
        }
        Add(zTile, xTile, yTile, count);
        zQueue.EnQue(zTile);
        xQueue.FreeTensor(xTile);
        yQueue.FreeTensor(yTile);

        zTile = zQueue.DeQue<T>();
        DataCopyPad(zGm[offset], zTile, exact);
        zQueue.FreeTensor(zTile);
    }
}

extern "C" __global__ __aicore__ void scaled_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,
                                                 GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        AddTiles<DTYPE_X, false>(x, y, z, data);
    } else if (TILING_KEY_IS(2)) {
        AddTiles<DTYPE_X, true>(x, y, z, data);
    }
}
