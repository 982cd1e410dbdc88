"""The C++ overloads reach the same instructions."""

from pathlib import Path

import numpy as np
import pytest
from isa.vector.bench import numbers

import ascsim

X, Y = INPUT = numbers("f4", (2, 128), 1, 9)
LANE = np.arange(128)


def results(kernel, chip, count):
    out = np.zeros((count, 128), "f4")
    with ascsim.device(chip):
        launch = ascsim.load(Path(__file__).with_name("vector.asc"))[kernel][1](INPUT, out)
    assert not launch.findings
    return out


def padded(values):
    return np.pad(values, (0, 128 - len(values)))


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_each_shape_of_overload(chip):
    quotient, less = X / Y, X < Y
    expected = [
        quotient,
        quotient * (LANE % 2 == 0),
        quotient,
        quotient * (LANE < 100),
        X * less,
        padded(X[less]) + (LANE == 127) * less.sum(),
        padded([*X.reshape(2, 64)[:, ::2].max(axis=1), *[0] * 6, *X.reshape(16, 8).min(axis=1)]),
        -np.sort(-X),
    ]
    np.testing.assert_array_equal(results("everywhere", chip, 8), expected)


def test_the_950s_configurations():
    np.testing.assert_array_equal(results("on_950", "950", 4), [X / Y, 1 - X, Y[3] / X, np.minimum(X, Y[3])])


def test_raw_intrinsics_take_their_mask_from_the_register():
    reduced = padded(np.repeat([*X.reshape(2, 64).max(axis=1), *[3 * 64] * 6], 8))
    np.testing.assert_array_equal(
        results("intrinsics", "A2", 3), [X / Y * 2 * (LANE % 64 < 8), X.astype("f2"), reduced]
    )
