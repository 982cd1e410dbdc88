"""Each element-wise function against NumPy."""

import itertools
import math
import operator

import ml_dtypes
import numpy as np
import pytest

from ascsim.isa.microops import Function as F
from ascsim.isa.microops import Mode, Rounding

FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
COMPARISONS = {F.LESS: operator.lt, F.LESS_EQUAL: operator.le, F.EQUAL: operator.eq, F.NOT_EQUAL: operator.ne}
UNARY = {
    F.ABS: abs,
    F.NEG: operator.neg,
    F.RELU: lambda a: np.where(a <= 0, 0, a),
    F.SQRT: np.sqrt,
    F.RSQRT: lambda a: 1 / np.sqrt(a),
    F.RECIPROCAL: lambda a: 1 / a,
}
BINARY = {
    F.ADD: operator.add,
    F.SUB: operator.sub,
    F.MUL: operator.mul,
    F.DIV: operator.truediv,
    F.MOD: np.fmod,
    F.MAX: lambda a, b: np.where((a == 0) & (b == 0), a + b, np.maximum(a, b)),
    F.MIN: lambda a, b: np.where((a == 0) & (b == 0), -(-a - b), np.minimum(a, b)),
    **COMPARISONS,
}


def of_math(function):
    def each(x):
        try:
            return function(x)
        except (ValueError, OverflowError):
            return math.inf

    return np.vectorize(each)


ON_VECTORS = {
    F.EXP: np.exp,
    F.LOG: np.log,
    F.SIN: np.sin,
    F.COS: np.cos,
    F.TANH: np.tanh,
    F.ERF: of_math(math.erf),
}
BY_LIBM = {
    **{F[name]: getattr(np, name.lower()) for name in ("TAN", "SINH", "COSH")},
    **{
        F["A" + name]: getattr(np, "arc" + name.lower())
        for name in ("SIN", "COS", "TAN", "SINH", "COSH", "TANH")
    },
    F.ERFC: of_math(math.erfc),
    F.LGAMMA: of_math(math.lgamma),
}


def floats(dtype, rng):
    info = ml_dtypes.finfo(dtype)
    edges = [0, 0.5, 1, 1.5, 2.5, info.smallest_subnormal, info.smallest_normal, info.max, np.inf, np.nan]
    edges = np.array([float(edge) for edge in edges])
    noise = rng.integers(0, 256, 20 * np.dtype(dtype).itemsize, np.uint8).view(dtype)
    return np.concatenate([np.concatenate([edges, -edges, rng.normal(0, 9, 21)]).astype(dtype), noise])


def flushed(x):
    tiny = abs(x.astype(np.float64)) < float(ml_dtypes.finfo(x.dtype).smallest_normal)
    return np.where(tiny, np.copysign(0, x.astype(np.float64)).astype(x.dtype), x)


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_arithmetic_is_exact_in_every_mode(ops, rng, assert_same_bits, dtype):
    x = floats(dtype, rng)
    largest = float(ml_dtypes.finfo(dtype).max)
    for (function, statement), saturate, flush in itertools.product(
        {**UNARY, **BINARY}.items(), (0, 1), (0, 1)
    ):
        sources = [x] if function in UNARY else [x[:, None], x]
        inputs = [flushed(source) if flush else source for source in sources]
        wanted = statement(*(a.astype(np.float64 if dtype is np.float64 else np.float32) for a in inputs))
        if function not in COMPARISONS:
            wanted = np.where(np.isnan(wanted), 0, np.clip(wanted, -largest, largest)) if saturate else wanted
            wanted = flushed(wanted.astype(dtype)) if flush else wanted
        mode = Mode(saturate=saturate, flush=flush)
        assert_same_bits(ops.evaluate(function, *sources, mode=mode), wanted, (function, mode))


@pytest.mark.parametrize("dtype", FLOATS)
def test_round_keeps_the_type(ops, rng, assert_same_bits, round_whole, dtype):
    x = np.concatenate([floats(dtype, rng), (2.0**23 + np.arange(-3, 3, 0.5)).astype(dtype)])
    for rounding in Rounding:
        wanted = round_whole(x.astype(np.float64), rounding)
        assert_same_bits(ops.evaluate(F.ROUND, x, mode=Mode(rounding)), wanted, rounding)


@pytest.mark.parametrize("dtype", FLOATS)
def test_fma_rounds_once(ops, rng, assert_same_bits, dtype):
    # The product is a tie, which a tiny addend of either sign must break.
    ulp = float(ml_dtypes.finfo(dtype).eps)
    a, b, c = (
        np.array([1.5 * 2**10], dtype),
        np.array([1 + ulp], dtype),
        np.array([2**-14 * ulp, -(2**-14) * ulp], dtype),
    )
    assert_same_bits(ops.evaluate(F.FMA, a, b, c), [2**10 * (1.5 + 2 * ulp), 2**10 * (1.5 + ulp)])
    a, b, c = rng.integers(-11, 12, (3, 99)).astype(np.float64) + 0.0
    assert_same_bits(ops.evaluate(F.FMA, *(x.astype(dtype) for x in (a, b, c))), a * b + c)


@pytest.mark.parametrize("function", [*ON_VECTORS, *BY_LIBM, F.POW], ids=lambda function: function.name)
def test_transcendental_functions_are_within_two_ulp(ops, portable, rng, function):
    count = 20000 if function in ON_VECTORS else 100
    x = np.concatenate(
        [rng.normal(0, 1, count), rng.uniform(-105, 90, count), np.exp(rng.uniform(-103, 88, count))]
    )
    for dtype in FLOATS:
        sources = [np.concatenate([floats(dtype, rng), x[:: 1 if dtype is np.float32 else 20].astype(dtype)])]
        sources += [rng.permutation(sources[0])] if function is F.POW else []
        if function is F.POW:  # hosts differ on a signalling NaN
            sources = [np.where(s != s, dtype(np.nan), s) for s in sources]
        exact = {**ON_VECTORS, **BY_LIBM, F.POW: np.power}[function](*(s.astype(np.float64) for s in sources))
        actual = ops.evaluate(function, *sources)
        assert actual.tobytes() == portable.evaluate(function, *sources).tobytes()
        actual, rounded, info = (
            actual.astype(np.float64),
            exact.astype(dtype).astype(np.float64),
            ml_dtypes.finfo(dtype),
        )
        ulp = np.maximum(np.ldexp(float(info.eps), np.frexp(exact)[1] - 1), float(info.smallest_subnormal))
        # The reference is itself a double.
        allowed = 2 * ulp if dtype is not np.float64 else 8 * ulp + 1e-14 * (function is F.LGAMMA)
        good = (abs(actual - exact) <= allowed) | (actual == rounded) | (np.isnan(actual) & np.isnan(exact))
        assert good.all(), (dtype, sources[0][~good][:4], actual[~good][:4], exact[~good][:4])


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_arithmetic_wraps_or_saturates(ops, rng, dtype):
    info = np.iinfo(dtype)
    edges = [
        info.min,
        info.max,
        info.max // 2 + 1,
        0,
        1,
        2,
        3,
        7,
        8,
        15,
        16,
        31,
        32,
        63,
        64,
        max(info.min, -1),
    ]
    x = np.concatenate([np.array(edges, dtype), rng.integers(info.min, info.max, 5, dtype)])

    def quotient(a, b):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    def shift(b):
        return b if 0 <= b < info.bits else info.bits

    may_saturate = {
        F.ABS: lambda a, b: abs(a),
        F.NEG: lambda a, b: -a,
        F.ADD: operator.add,
        F.SUB: operator.sub,
        F.MUL: operator.mul,
        F.FMA: lambda a, b: a * b + a,
    }
    others = {
        F.NOT: lambda a, b: ~a,
        F.RELU: lambda a, b: max(a, 0),
        F.MUL_HIGH: lambda a, b: a * b >> info.bits,
        F.DIV: lambda a, b: quotient(a, b) if b else -1,
        F.MOD: lambda a, b: a - quotient(a, b) * b if b else -1,
        F.POW: lambda a, b: pow(a, abs(b), 2**64) if b >= 0 or abs(a) == 1 else 0,
        F.MAX: max,
        F.MIN: min,
        F.AND: operator.and_,
        F.OR: operator.or_,
        F.XOR: operator.xor,
        F.SHIFT_LEFT: lambda a, b: a << shift(b),
        F.SHIFT_RIGHT: lambda a, b: a >> shift(b),
        **COMPARISONS,
    }
    a, b = np.meshgrid(x, x)
    for function, statement in {**may_saturate, **others}.items():
        sources = [a] if function < F.ADD else [a, b, a] if function is F.FMA else [a, b]
        exact = list(map(statement, a.ravel().tolist(), b.ravel().tolist()))
        wrapped = [(value - info.min) % 2**info.bits + info.min for value in exact]
        assert ops.evaluate(function, *sources).ravel().tolist() == wrapped, function
        if function in may_saturate:
            clamped = [min(max(value, info.min), info.max) for value in exact]
            assert ops.evaluate(function, *sources, mode=Mode(saturate=True)).ravel().tolist() == clamped, (
                function
            )


@pytest.mark.parametrize("dtype", [*FLOATS, np.int16, np.uint64, np.complex64])
@pytest.mark.parametrize("count", [1, 16, 37])
def test_a_zero_divisor_is_reported_wherever_it_is(ops, dtype, count):
    ones, dst = np.ones(count, dtype), np.zeros(count, dtype)
    assert ops.map(F.DIV, dst, np.zeros(count, dtype), ones, mode=Mode(flush=True)) == "ok"
    for position in range(count):
        divisor = ones.copy()
        divisor[position] = 0
        assert ops.map(F.DIV, dst, ones, divisor) == "divided by zero"


def test_a_flushed_divisor_gives_the_manuals_values(ops):
    a = np.array([0x3F800000, 0x0014440B], np.uint32).view(np.float32)
    b = np.array([0x8036A794, 0x0053E3CF], np.uint32).view(np.float32)
    assert ops.evaluate(F.DIV, a, b).view(np.uint32).tolist() == [0xFF15E301, 0x3E775FBC]
    assert ops.evaluate(F.DIV, a, b, mode=Mode(flush=True)).view(np.uint32).tolist() == [
        0xFF800000,
        0x7FFFFFFF,
    ]


@pytest.mark.parametrize("function", [F.ADD, F.SUB, F.MUL, F.DIV])
def test_complex_arithmetic(ops, rng, function):
    halves = rng.normal(0, 3, (2, 100)).astype(np.float16)
    a, b = halves.astype(np.float32).view(np.complex64)
    wanted = BINARY[function](a.astype(np.complex128), b)
    np.testing.assert_allclose(ops.evaluate(function, a, b), wanted, rtol=3e-7)
    narrow = ops.evaluate(function, *halves.view(np.uint32), types=["complex32"] * 3)
    np.testing.assert_allclose(
        narrow.view(np.float16).astype(np.float32).view(np.complex64), wanted, rtol=5e-4
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64])
def test_select_and_logic_keep_the_bits(ops, rng, dtype):
    unsigned = f"u{np.dtype(dtype).itemsize}"
    a, b = rng.integers(0, 256, (2, 800), np.uint8).view(unsigned)
    mask = rng.choice(np.array([0, 0, 1, 128], np.uint8), len(a))
    assert (
        ops.evaluate(F.SELECT, mask, a.view(dtype), b.view(dtype)).tobytes() == np.where(mask, a, b).tobytes()
    )
    assert ops.evaluate(F.XOR, a.view(dtype), b.view(dtype)).tobytes() == (a ^ b).tobytes()


def test_not_of_a_bool_is_logical(ops):
    assert ops.evaluate(F.NOT, np.array([True, False])).view(np.uint8).tolist() == [0, 1]


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_field_unpacks_bytes(ops, bits):
    packed, index = np.arange(256, dtype=np.uint8)[:, None], np.arange(8 // bits, dtype=np.uint8)
    wanted = packed >> index * bits & (1 << bits) - 1
    np.testing.assert_array_equal(ops.evaluate(F.FIELD, packed, index, mode=Mode(bits=bits)), wanted)


def test_a_function_that_a_type_lacks_is_refused(ops):
    ints, singles = np.ones(4, np.int32), np.ones(4, np.float32)
    assert ops.map(F.EXP, ints, ints) == "no such op"
    assert ops.map(F.SHIFT_LEFT, singles, singles, singles) == "no such op"
    assert ops.map(F.ADD, singles, singles, np.ones(4, np.float16)) == "no such op"
