import itertools

import ml_dtypes
import numpy as np
import pytest

from ascsim.isa.microops import Mode, Rounding


def fractals(matrix, rows, columns, order):
    """A view [r1, r0, c1, c0] of a copy whose axes lie in memory in `order`."""
    split = matrix.reshape(-1, rows, matrix.shape[1] // columns, columns)
    return split.transpose(order).copy().transpose(np.argsort(order))


ZZ, ZN, NZ, ND = (0, 2, 1, 3), (2, 0, 1, 3), (0, 2, 3, 1), (0, 1, 2, 3)


def multiply(ops, a, b, start, depth, dtype, mode=Mode(), m0=16, n0=16, orders=(ZN, NZ, ZN)):  # noqa: B008
    k0 = 32 // a.itemsize
    shape = (a.shape[0], b.shape[1])
    c = fractals(np.full(shape, 77, dtype), m0, n0, orders[2])
    if start is not None and start.ndim == 2:
        c[...] = start.reshape(c.shape)
        start = c
    elif start is not None:
        start = np.broadcast_to(start.reshape(-1, n0), c.shape)
    assert (
        ops.matmul(c, fractals(a, m0, k0, orders[0]), fractals(b, k0, n0, orders[1]), start, depth, mode)
        == "ok"
    )
    return c.reshape(shape)


def fused_in_order(a, b, start, depth):
    """Long double rounds a sum by so little that these seeds never show it."""
    a, b = (x.astype(np.float32).astype(np.longdouble) for x in (a, b))
    c = np.zeros((len(a), b.shape[1]), np.float32) + (0 if start is None else start)
    for k in range(depth):
        c = (a[:, k, None] * b[k] + c).astype(np.float32)
    return c


@pytest.mark.parametrize(
    ("a_type", "b_type", "c_type"),
    [
        (np.float32, np.float32, np.float32),
        (np.float16, np.float16, np.float32),
        (np.float16, np.float16, np.float16),
        (ml_dtypes.bfloat16, ml_dtypes.bfloat16, np.float32),
        (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, np.float32),
        (ml_dtypes.float4_e2m1fn, ml_dtypes.float4_e2m1fn, np.float32),
    ],
)
def test_floats_are_fused_in_k_order(ops, rng, assert_same_bits, a_type, b_type, c_type):
    tilings = [(32, 16, 48, 16), (1, 1, 32, 16), (23, 23, 16, 16), (16, 16, 10, 5), (5, 5, 40, 40)]
    for (m, m0, n, n0), depth in zip(tilings, [64, 33, 1, 50, 7], strict=True):
        a, b = rng.normal(size=(m, 64)).astype(a_type), rng.normal(size=(64, n)).astype(b_type)
        for start in [None, rng.normal(size=n).astype(c_type), rng.normal(size=(m, n)).astype(c_type)]:
            wanted = fused_in_order(a, b, start, depth)
            for orders in [(ZN, NZ, ZN), (ZZ, NZ, ZN), (ND, ND, ND), (NZ, ZZ, NZ)]:
                c = multiply(ops, a, b, start, depth, c_type, m0=m0, n0=n0, orders=orders)
                assert_same_bits(c, wanted, (m, n, orders))


def test_what_lies_beyond_the_depth_is_ignored(ops, assert_same_bits):
    a, b = np.ones((16, 16), np.float16), np.ones((16, 16), np.float16)
    a[:, 5:] = b[5:] = np.nan
    assert_same_bits(multiply(ops, a, b, None, 5, np.float32), np.full((16, 16), 5))
    assert_same_bits(multiply(ops, a, b, None, 6, np.float32), np.full((16, 16), np.nan))
    assert_same_bits(multiply(ops, a, b, None, 0, np.float32), np.zeros((16, 16)))


@pytest.mark.parametrize("rounding", [Rounding.NEAREST_EVEN, Rounding.NEAREST_ZERO])
@pytest.mark.parametrize("bits", [10, 11])
def test_hf32_rounds_both_inputs(ops, rng, assert_same_bits, round_whole, rounding, bits):
    a, b = (rng.integers(-(2**14), 2**14, (2, 16, 16)) / 64).astype(np.float32)

    def shortened(x):
        mantissa, exponent = np.frexp(x)
        return np.ldexp(round_whole(mantissa * 2 ** (bits + 1), rounding), exponent - bits - 1)

    wanted = fused_in_order(shortened(a), shortened(b), None, 16)
    assert_same_bits(multiply(ops, a, b, None, 16, np.float32, Mode(rounding, bits=bits)), wanted)


@pytest.mark.parametrize(
    ("a_type", "b_type", "c_type"),
    [
        (np.int8, np.int8, np.int32),
        (np.uint8, np.int8, np.int32),
        (np.uint8, np.uint8, np.uint32),
        (ml_dtypes.int4, ml_dtypes.int4, np.int32),
    ],
)
def test_integers_saturate(ops, rng, a_type, b_type, c_type):
    info = np.iinfo(c_type)
    for (m, m0, n, n0), depth in itertools.product([(32, 16, 48, 16), (1, 1, 14, 7)], [96, 37, 1]):
        a, b = rng.integers(0, 256, (m, 96)).astype(a_type), rng.integers(0, 256, (96, n)).astype(b_type)
        product = a[:, :depth].astype(np.int64) @ b[:depth].astype(np.int64)
        start = rng.choice([info.min + 9, 5, info.max - 9], (m, n)).astype(c_type)
        np.testing.assert_array_equal(multiply(ops, a, b, None, depth, c_type, m0=m0, n0=n0), product)
        wanted = np.clip(product + start, info.min, info.max)
        np.testing.assert_array_equal(multiply(ops, a, b, start, depth, c_type, m0=m0, n0=n0), wanted)


def test_mixing_floats_and_integers_is_refused(ops):
    ints, floats = np.zeros((1, 16, 1, 16), np.int8), np.zeros((1, 16, 1, 16), np.float32)
    assert ops.matmul(floats, ints, ints, None, 16) == "no such op"
