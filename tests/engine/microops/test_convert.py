"""CONVERT against a statement in long double, which holds every value of every type."""

import functools
import itertools

import ml_dtypes
import numpy as np
import pytest

from ascsim.isa.dtypes import DATA_TYPES, data_type
from ascsim.isa.microops import Function, Mode, Rounding

REAL = [dtype.name for dtype in DATA_TYPES if "complex" not in dtype.name]
SMALL_FLOATS = [name for name in REAL if data_type(name).is_float and data_type(name).size == 1]
E8M0 = "float8_e8m0fnu"
ONE = np.longdouble(1)


def hifloat8_value(code):
    """The manual's table: a prefix gives the widths of exponent and mantissa."""
    sign, bits = (-1 if code >> 7 else 1), f"{code & 0x7F:07b}"
    if code == 0x80:
        return np.nan
    if bits == "1101111":
        return sign * np.inf
    if bits.startswith("0000"):
        return sign * 2.0 ** (int(bits, 2) - 23) if code else 0.0
    prefixes = {"0001": 0, "001": 1, "01": 2, "10": 3, "11": 4}
    rest, width = next((bits[len(p) :], width) for p, width in prefixes.items() if bits.startswith(p))
    exponent = (-1) ** int(rest[0]) * int("1" + rest[1:width], 2) if width else 0
    return sign * 2.0**exponent * (1 + int(rest[width:], 2) / 2 ** len(rest[width:]))


OWN_FORMATS = {
    "hifloat8": np.array([hifloat8_value(code) for code in range(256)]),
    "float4_e1m2": np.concatenate([np.arange(8) / 4, -(np.arange(8) / 4)]),
}


def values_of(name, array):
    if name in OWN_FORMATS:
        array = OWN_FORMATS[name][array]
    return (array if array.dtype.kind in "iu" else array.astype(np.float64)).astype(np.longdouble)


def every_pattern(name):
    dtype = data_type(name)
    return np.arange(2 if name == "bool" else 1 << dtype.bits, dtype=f"u{dtype.size}").view(dtype.numpy)


@functools.cache
def finite_values(name):
    values = values_of(name, every_pattern(name))
    return np.unique(values[np.isfinite(values)])


def expected_float(name, x, mode, round_whole):
    exponent = np.frexp(x)[1] - 1
    if name == "hifloat8":
        kept = np.select([abs(exponent) <= 3, abs(exponent) <= 7, abs(exponent) <= 15], [3, 2, 1], 0)
        least, least_normal, largest = -22, 2.0**-15, 2.0**15
    elif name == "float4_e1m2":
        kept, least, least_normal, largest = 2, 0, 1, 1.75
    else:
        info = ml_dtypes.finfo(data_type(name).numpy)
        kept, least, least_normal, largest = info.nmant, info.minexp, 2.0**info.minexp, float(info.max)
    x = abs(x) if name == E8M0 else x
    unit = np.ldexp(ONE, np.maximum(exponent, least) - kept)
    y = round_whole(x / unit, mode.rounding) * unit
    if name == E8M0:
        return np.clip(y, 2.0**-127, 2.0**127)
    if mode.flush:
        y = np.where(abs(y) < least_normal, np.copysign(0, y), y)
    inward = {Rounding.TOWARD_ZERO: True, Rounding.ODD: True, Rounding.UP: x < 0, Rounding.DOWN: x > 0}
    saturates = mode.saturate or name.startswith("float4")
    clamps = saturates | (np.isfinite(x) & inward.get(mode.rounding, False))
    beyond = np.where(clamps, largest, np.nan if name == "float8_e4m3fn" else np.inf)
    y = np.where(abs(y) > largest, np.copysign(beyond, x), y)
    y = np.where(np.isnan(x) & saturates, 0, y)
    return y + 0 if name == "hifloat8" else y  # it has no -0


def expected(to, source, x, mode, round_whole):
    if to == "bool":
        return (x != 0) * ONE
    if data_type(to).is_float:
        return expected_float(to, x, mode, round_whole)
    info = ml_dtypes.iinfo(data_type(to).numpy)
    low, high = np.array(info.min).astype(np.longdouble), np.array(info.max).astype(np.longdouble)
    if mode.saturate or data_type(source).is_float:
        return np.where(np.isnan(x), 0, np.clip(round_whole(x, mode.rounding), low, high)) + 0
    wrapped = x % (high - low + 1)
    return np.where(wrapped > high, wrapped - (high - low + 1), wrapped)


def check(ops, to, source, array, mode, round_whole, x=None):
    x = values_of(source, array) if x is None else x
    actual = values_of(to, ops.evaluate(Function.CONVERT, array, mode=mode, types=(to, source)))
    wanted = expected(to, source, x, mode, round_whole)
    same = (actual == wanted) & (np.signbit(actual) == np.signbit(wanted))
    wrong = ~(same | (np.isnan(actual) & np.isnan(wanted)))
    assert not wrong.any(), (source, to, mode, x[wrong][:4], actual[wrong][:4], wanted[wrong][:4])


def samples(name, rng):
    dtype = data_type(name)
    if dtype.size == 1:
        return every_pattern(name)
    noise = rng.integers(0, 256, 60 * dtype.size, np.uint8).view(dtype.numpy)
    if dtype.is_float:
        edges = [
            0,
            0.5,
            1.5,
            2.5,
            127.5,
            255.5,
            32767.5,
            65519,
            65520,
            2**31,
            2**32,
            2**63,
            2**64,
            np.inf,
            np.nan,
        ]
        edges = np.array([*edges, *np.ldexp(rng.integers(1, 4096, 30), rng.integers(-36, 8, 30))], np.float64)
        return np.concatenate([noise, np.concatenate([edges, -edges]).astype(dtype.numpy)])
    # Ties of float16, bfloat16, float32 and float64, and what lies just beside them.
    ties = [(1 << top) + (1 << top - bits) for top in (14, 30, 62) for bits in (8, 11, 24, 53) if bits <= top]
    edges = [
        edge + step for edge in [0, 8, 128, 256, 2**15, 2**16, 2**31, 2**63, *ties] for step in (-1, 0, 1)
    ]
    edges = np.array([sign * edge % 2**64 for edge in edges for sign in (1, -1)], np.uint64)
    return np.concatenate([noise, edges.astype(dtype.numpy)])


@pytest.mark.parametrize("source", REAL)
def test_every_pair_of_types_in_every_rounding(ops, rng, round_whole, source):
    array = samples(source, rng)
    for to, rounding, saturate in itertools.product(REAL, Rounding, (False, True)):
        check(ops, to, source, array, Mode(rounding, saturate), round_whole)


@pytest.mark.parametrize("source", ["float16", "bfloat16"])
def test_every_16_bit_float_widens_exactly(ops, assert_same_bits, source):
    array = every_pattern(source)
    assert_same_bits(ops.evaluate(Function.CONVERT, array, types=("float32", source)), array)


@pytest.mark.parametrize("to", [*SMALL_FLOATS, "int4", "float16", "bfloat16"])
def test_boundaries_and_ties_round_once(ops, round_whole, to):
    grid = finite_values(to)
    grid = np.concatenate([[2 * grid[0] - grid[1]], grid, [2 * grid[-1] - grid[-2], 2 * grid[-1]]])
    points = np.concatenate([grid, (grid[1:] + grid[:-1]) / 2])
    if len(points) > 2000:
        points = np.sort(points)
        middle = len(points) // 2
        points = np.concatenate([points[:9], points[::211], points[middle - 9 : middle + 9], points[-9:]])
    for source, rounding in itertools.product(["float64", "float32", "float16", "bfloat16"], Rounding):
        dtype = data_type(source)
        bits = points.astype(np.float64).astype(dtype.numpy).view(f"i{dtype.size}")
        array = np.concatenate([bits - 1, bits, bits + 1]).view(dtype.numpy)
        check(ops, to, source, array, Mode(rounding), round_whole)


@pytest.mark.parametrize("to", ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_nearest_even_agrees_with_ml_dtypes(ops, rng, assert_same_bits, to):
    x = np.concatenate(
        [samples("float32", rng), every_pattern("float16").astype(np.float32) * np.float32(1.01)]
    )
    assert_same_bits(ops.evaluate(Function.CONVERT, x, types=(to, "float32")), x)


@pytest.mark.parametrize("source", ["float64", "float32", "float16", "bfloat16"])
def test_flush_zeroes_subnormal_inputs_and_results(ops, round_whole, source):
    near = np.outer([1, -1], np.outer([2.0**-126, 2.0**-14, 2.0**-6], 1 - 2.0 ** -np.arange(1, 26))).ravel()
    array = near.astype(data_type(source).numpy)
    x = values_of(source, array)
    x = np.where(abs(x) < float(ml_dtypes.finfo(array.dtype).smallest_normal), np.copysign(0, x), x)
    for to, rounding in itertools.product(
        ["float32", "float16", "bfloat16", "float8_e4m3fn", "int32"], Rounding
    ):
        check(ops, to, source, array, Mode(rounding, flush=True), round_whole, x)


def test_complex_types_are_refused(ops):
    assert ops.map(Function.CONVERT, np.zeros(4, np.float32), np.zeros(4, np.complex64)) == "no such op"
