"""z = x / y in Python, double-buffered over eight cores."""

import numpy as np

import ascsim.lang as asc

CORES = 8
TILE = 2048


@asc.jit
def div(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, per_core: int):
    start = asc.get_block_idx() * per_core
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + start, per_core)
    y_gm.set_global_buffer(y + start, per_core)
    z_gm.set_global_buffer(z + start, per_core)

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECIN, 1)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, TILE * x.dtype.sizeof())
    pipe.init_buffer(y_queue, 2, TILE * x.dtype.sizeof())
    pipe.init_buffer(z_queue, 2, TILE * x.dtype.sizeof())

    for offset in range(0, per_core, TILE):
        x_tile = x_queue.alloc_tensor(x.dtype)
        y_tile = y_queue.alloc_tensor(x.dtype)
        asc.data_copy(x_tile, x_gm[offset:], TILE)
        asc.data_copy(y_tile, y_gm[offset:], TILE)
        x_queue.enque(x_tile)
        y_queue.enque(y_tile)

        x_tile = x_queue.deque(x.dtype)
        y_tile = y_queue.deque(x.dtype)
        z_tile = z_queue.alloc_tensor(x.dtype)
        asc.div(z_tile, x_tile, y_tile, TILE)
        z_queue.enque(z_tile)
        x_queue.free_tensor(x_tile)
        y_queue.free_tensor(y_tile)

        z_tile = z_queue.deque(x.dtype)
        asc.data_copy(z_gm[offset:], z_tile, TILE)
        z_queue.free_tensor(z_tile)


def main():
    x, y = np.random.default_rng(0).uniform(1, 100, (2, CORES * 4 * TILE)).astype(np.float16)
    z = np.empty_like(x)
    div[CORES](x, y, z, x.size // CORES)
    np.testing.assert_array_equal(z, x / y)
    print("z = x / y for all", z.size, "elements")


if __name__ == "__main__":
    main()
