from pathlib import Path

import numpy as np
import pytest

import ascsim

from .stages import exact, whole_numbers


@pytest.mark.parametrize(
    ("chip", "kernel", "expected"),
    [
        ("A2", "constructors", lambda c: c.clip(0)),
        ("A2", "intrinsics", lambda c: c),
        ("950", "bit_modes", lambda c: c.T),
    ],
)
def test_each_spelling_gives_the_product(chip, kernel, expected):
    a, b = (whole_numbers((32, 32), np.float16, seed=seed) for seed in (0, 1))
    out = np.zeros((32, 32), np.float32)
    with ascsim.device(chip):
        assert not ascsim.load(Path(__file__).with_name("cube.asc"))[kernel][1](a, b, out).findings
    np.testing.assert_array_equal(out, expected(exact(a, b.T)))
