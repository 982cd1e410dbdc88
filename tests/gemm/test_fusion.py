import runpy

import numpy as np
import pytest
from kernels import EXAMPLES

import ascsim
import ascsim.lang as asc
from ascsim import gemm


@pytest.mark.parametrize("chip", ["950", "A2"])
@pytest.mark.parametrize(
    ("shape", "l1_tile"),
    [((300, 270, 70), None), ((16 * 24 - 3, 16 * 24 - 5, 16), (16, 16, 16))],
    ids=["ragged", "more blocks on a core than a flag can count"],
)
def test_the_example_fuses_relu_on_the_vector_cores(chip, shape, l1_tile):
    m, n, k = shape
    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, size).astype(np.float32) for size in ((m, k), (k, n)))
    with ascsim.device(chip) as device:
        c = runpy.run_path(str(EXAMPLES / "matmul_relu.py"))["matmul_relu"](device.chip, a, b, l1_tile)
    np.testing.assert_array_equal(c, np.maximum(a @ b, 0))
    assert device.launches[0].findings == []


def test_a_kernel_of_ones_own_drives_the_block_layer():
    @asc.jit(core="cube")
    def batched(a, b, c, config, batch, m, n, k):
        with gemm.BlockMmad(config) as block_mmad:
            for i in range(asc.get_block_idx(), batch, asc.get_block_num()):
                block_mmad(
                    gemm.global_matrix(a + i * m * k, m, k),
                    gemm.global_matrix(b + i * k * n, k, n),
                    gemm.global_matrix(c + i * m * n, m, n),
                )

    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, size).astype(np.float32) for size in ((5, 9, 200), (5, 200, 30)))
    c = np.empty((5, 9, 30), np.float32)
    policy = gemm.MmadPreloadAsyncWithCallback(1, enable_l1_resident=True)
    with ascsim.device("A2") as device:
        batched[2](a, b, c, gemm.configure(device.chip, policy=policy), 5, 9, 30, 200)
    np.testing.assert_array_equal(c, a @ b)
