"""ReLU fused onto a matmul: the vector cores take each block as soon as the cube core has stored it.

python examples/matmul_relu.py
"""

import numpy as np

import ascsim
import ascsim.lang as asc
from ascsim import gemm

STORED, TAKEN = 0, 1  # cross-core flags
CUBE_AND_VECTORS = 2  # their mode
LEAD = 8  # the blocks that the cube may be ahead; a flag counts only to 15
ROWS = 32  # of a strip, which is what UB holds at a time


def cube_side(config, a, b, c):
    stored = 0

    def before_store(block):
        if stored >= LEAD:
            asc.cross_core_wait_flag(TAKEN, CUBE_AND_VECTORS, asc.PipeID.PIPE_FIX)

    def after_store(block):
        nonlocal stored
        asc.cross_core_set_flag(STORED, CUBE_AND_VECTORS, asc.PipeID.PIPE_FIX)
        stored += 1

    gemm.basic_matmul(config, a, b, c, before_store=before_store, after_store=after_store)


def vector_side(config, problem, c):
    pipe, inputs, outputs = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    for queue in (inputs, outputs):
        pipe.init_buffer(queue, 2, ROWS * config.l1_tile.n * 4)

    half, halves = asc.get_sub_block_idx(), asc.get_sub_block_num()
    group = asc.get_block_idx() // halves
    blocks = list(gemm.blocks_of_core(config.scheduler, problem, config.l1_tile, group, asc.get_block_num()))
    for number, block in enumerate(blocks):
        asc.cross_core_wait_flag(STORED, CUBE_AND_VECTORS, asc.PipeID.PIPE_MTE2)
        if number + LEAD < len(blocks):
            asc.cross_core_set_flag(TAKEN, CUBE_AND_VECTORS, asc.PipeID.PIPE_MTE2)
        for row in range(half * ROWS, block.rows, halves * ROWS):  # the two cores take strips in turn
            relu(c.tile(*block).tile(row, 0, ROWS, block.columns), inputs, outputs)


def relu(strip, inputs, outputs):
    rows, columns = strip.shape
    length, gap = columns * 4, (strip.layout.rows.stride - columns) * 4

    x = inputs.alloc_tensor(asc.float32)
    asc.data_copy_pad(
        x, strip.at(), asc.DataCopyExtParams(rows, length, gap, 0), asc.DataCopyPadExtParams(asc.float32)
    )
    inputs.enque(x)

    x, y = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
    asc.relu(y, x, rows * asc.ceildiv(columns, 8) * 8)
    inputs.free_tensor(x)
    outputs.enque(y)

    y = outputs.deque(asc.float32)
    asc.data_copy_pad(strip.at(), y, asc.DataCopyExtParams(rows, length, 0, gap))
    outputs.free_tensor(y)


@asc.jit(core="mix")
def matmul_relu_kernel(a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, config, problem):
    m, n, k = problem
    if asc.ascend_is_aic():
        cube_side(
            config, gemm.global_matrix(a, m, k), gemm.global_matrix(b, k, n), gemm.global_matrix(c, m, n)
        )
    else:
        vector_side(config, problem, gemm.global_matrix(c, m, n))


def matmul_relu(chip, a, b, l1_tile=None):
    """max(a @ b, 0) in float32, for row-major `a` and `b`."""
    policy = gemm.MmadPreloadAsyncWithCallback(preload_stages=1)
    config = gemm.configure(chip, a.dtype, np.float32, policy=policy, l1_tile=l1_tile)
    problem = gemm.Shape(len(a), b.shape[1], len(b))
    gemm.validate(config, problem)
    c = np.empty((problem.m, problem.n), np.float32)
    matmul_relu_kernel[config.cores(problem)](a, b, c, config, problem)
    return c


def main():
    random = np.random.default_rng(0)
    a, b = (random.uniform(-1, 1, shape).astype(np.float16) for shape in ((500, 300), (300, 700)))
    with ascsim.device("950") as device:
        c = matmul_relu(device.chip, a, b)
    expected = np.maximum(a.astype(np.float64) @ b, 0)
    np.testing.assert_allclose(c, expected, atol=1e-3)
    print(f"relu(a @ b) matches NumPy; {np.mean(c == 0):.0%} of it is zero")


if __name__ == "__main__":
    main()
