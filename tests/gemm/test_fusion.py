import runpy

import numpy as np
import pytest
from kernels import EXAMPLES

import ascsim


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
