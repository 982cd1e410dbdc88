import ml_dtypes
import numpy as np
import pytest

from ascsim.isa.microops import Mode, Reduction

TYPES = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64, np.int8, np.int16, np.uint32, np.int64]
SHAPES = [(1,), (64,), (5000,), (3, 1), (5, 7), (70, 8), (300, 64), (2, 3, 100)]


def tree(function, x):
    while x.shape[-1] > 1:
        pairs = x.shape[-1] // 2 * 2
        x = np.concatenate([function(x[..., 0:pairs:2], x[..., 1:pairs:2]), x[..., pairs:]], -1)
    return x[..., 0]


def layouts(x):
    return [x, np.asfortranarray(x), np.concatenate([x, x], -1)[..., : x.shape[-1]]]


@pytest.mark.parametrize("dtype", TYPES)
def test_folds_are_trees_over_neighbours(ops, rng, assert_same_bits, dtype):
    folds = {
        Reduction.SUM: np.add,
        Reduction.PRODUCT: np.multiply,
        Reduction.MAX: np.maximum,
        Reduction.MIN: np.minimum,
    }
    for shape in SHAPES:
        x = (
            rng.integers(-99, 99, shape) | 1 if np.dtype(dtype).kind in "iu" else rng.normal(0, 2, shape)
        ).astype(dtype)
        for reduction, function in folds.items():
            for source in layouts(x):
                dst = np.zeros(shape[:-1], dtype)
                assert ops.reduce(reduction, dst, source) == "ok"
                assert_same_bits(dst, tree(function, x), (reduction, shape))


@pytest.mark.parametrize("dtype", TYPES)
def test_the_first_extreme_is_found(ops, rng, dtype):
    for shape in SHAPES:
        x = rng.integers(-9, 9, shape).astype(dtype)
        for reduction, function in {Reduction.ARG_MAX: np.argmax, Reduction.ARG_MIN: np.argmin}.items():
            for source in layouts(x):
                dst = np.zeros(shape[:-1], np.uint16)
                assert ops.reduce(reduction, dst, source) == "ok"
                np.testing.assert_array_equal(dst, function(x.astype(np.float64), -1))


def test_nan_wins_and_zeros_tie(ops, assert_same_bits):
    x = np.array([[1, np.inf, -np.nan, np.nan, 2], [-1, -0.0, 0, -2, -3], [-np.inf] * 5], np.float16)
    largest, index = np.zeros(3, np.float16), np.zeros(3, np.int32)
    ops.reduce(Reduction.MAX, largest, x)
    ops.reduce(Reduction.ARG_MAX, index, x)
    assert_same_bits(largest, [np.nan, 0, -np.inf])
    assert index.tolist() == [2, 1, 0]


def test_a_sum_saturates_at_each_level(ops):
    dst = np.zeros((), np.float16)
    ops.reduce(Reduction.SUM, dst, np.array([60000, 60000, -30000, 96], np.float16), Mode(saturate=True))
    assert dst == np.float16(65504 - 29904)


@pytest.mark.parametrize(("bits", "length"), [(1, 8), (1, 5), (2, 4), (4, 2), (4, 1)])
def test_pack_puts_the_first_field_lowest(ops, rng, bits, length):
    fields = rng.integers(0, 256, (40, length), np.uint8)
    for source in layouts(fields):
        dst = np.zeros(40, np.uint8)
        assert ops.reduce(Reduction.PACK, dst, source, Mode(bits=bits)) == "ok"
        np.testing.assert_array_equal(dst, (fields % 2**bits << bits * np.arange(length)).sum(-1))
