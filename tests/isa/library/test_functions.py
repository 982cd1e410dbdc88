"""The element-wise APIs match their formulas."""

import math

import ml_dtypes
import numpy as np
import pytest
from isa.vector.bench import numbers, run, verdict

import ascsim.lang as asc

adv = asc.adv
N = 200
erf = np.vectorize(math.erf)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def faster_gelu_v2(x):
    return x * (np.sign(x) * (-0.2888 / 2 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2 + 0.5) + 0.5)


def digamma(x):
    h = 1e-5 * np.minimum(abs(x), 1)
    lgamma = np.vectorize(math.lgamma)
    return (lgamma(x + h) - lgamma(x - h)) / (2 * h)


UNARY = {
    **{
        name: (getattr(np, name), -4, 4)
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "ceil", "floor", "trunc", "sign"]
    },
    **{name: (getattr(np, name), 0.01, 90) for name in ("log", "log2", "log10")},
    **{f"a{name}": (getattr(np, f"arc{name}"), -0.9, 0.9) for name in ["sin", "cos", "tan", "sinh", "tanh"]},
    "acosh": (np.arccosh, 1, 50),
    "round": (np.rint, -9, 9),
    "frac": (lambda x: np.modf(x)[0], -9, 9),
    "erf": (erf, -3, 3),
    "erfc": (lambda x: 1 - erf(x), -3, 3),
    "lgamma": (np.vectorize(math.lgamma), 0.1, 20),
    "digamma": (digamma, -0.9, 20),
    "sigmoid": (sigmoid, -20, 20),
    "silu": (lambda x: x * sigmoid(x), -9, 9),
    "gelu": (gelu, -9, 9),
    "faster_gelu": (lambda x: x * sigmoid(1.702 * x), -9, 9),
    "faster_gelu_v2": (faster_gelu_v2, -9, 9),
}


def assert_close(actual, expected):
    tolerance = 2e-5 if actual.dtype == np.float32 else 2e-3
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("name", UNARY)
def test_function_of_one_tensor(name, dtype):
    formula, low, high = UNARY[name]
    x, y = numbers(dtype, N, low, high), np.full(N + 8, 7, dtype)
    run(lambda y, x: getattr(adv, name)(y, x, N), y, x)
    assert_close(y[:N], formula(x.astype("f8")))
    assert (y[N:] == 7).all()


def test_faster_gelu_v2_gives_the_manuals_figures():
    x, y = np.array([-1.251, 1.074, 0.0841, -3.059, 5.633, 0, 0, 0], "f4"), np.ones(8, "f4")
    run(lambda y, x: adv.faster_gelu_v2(y, x, 8), y, x)
    np.testing.assert_allclose(y[:5], [-0.1411, 0.916, 0.0486, 0, 5.633], atol=1e-3)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize(
    ("call", "formula"),
    [
        (lambda z, x, y, tmp: adv.power(z, y, x, N, tmp), lambda x, y: y**x),
        (lambda z, x, y, tmp: adv.power(z, x, 3), lambda x, y: x**3),
        (lambda z, x, y, tmp: adv.power(z, 2, x), lambda x, y: 2**x),
        (lambda z, x, y, tmp: adv.fmod(z, x, y), np.fmod),
        (lambda z, x, y, tmp: adv.hypot(z, x, y), np.hypot),
        (lambda z, x, y, tmp: adv.exp(z, x, N, 10), lambda x, y: np.exp(x)),
        (lambda z, x, y, tmp: adv.exp(z, x, N, 1), lambda x, y: np.exp(np.floor(x)) * (1 + x % 1)),
        (lambda z, x, y, tmp: adv.axpy(z, x, 3, N, tmp), lambda x, y: 3 * x + 1),
        (lambda z, x, y, tmp: adv.axpy(z, x, 3), lambda x, y: 3 * x + 1),
        (lambda z, x, y, tmp: adv.fma(z, x, y, x, N), lambda x, y: x * y + x),
        (lambda z, x, y, tmp: adv.clamp(z, x, -1, y, N), lambda x, y: np.clip(x, -1, y)),
        (lambda z, x, y, tmp: adv.clamp_max(z, x, tmp, 1, N), lambda x, y: np.minimum(x, 1)),
        (lambda z, x, y, tmp: adv.clamp_min(z, x, 1, N), lambda x, y: np.maximum(x, 1)),
        (lambda z, x, y, tmp: adv.sin_cos(tmp.reinterpret_cast(z.dtype), z, x, N), lambda x, y: np.cos(x)),
        (lambda z, x, y, tmp: adv.swish(z, x, N, 0.5), lambda x, y: x * sigmoid(x / 2)),
        (lambda z, x, y, tmp: adv.geglu(z, y, x), lambda x, y: y * gelu(x)),
        (lambda z, x, y, tmp: adv.swiglu(z, y, x, 2.0), lambda x, y: y * x * sigmoid(2 * x)),
        (lambda z, x, y, tmp: adv.reglu(z, y, x, N), lambda x, y: y * np.maximum(x, 0)),
    ],
)
def test_function_of_several_operands(call, formula, dtype):
    x, y, z = numbers(dtype, N, -4, 4), numbers(dtype, N, 0.5, 3, seed=1), np.ones(N, dtype)
    run(call, z, x, y, np.zeros(4 * N, "u1"), chip="950")
    assert_close(z, formula(x.astype("f8"), y.astype("f8")))


def test_integer_power_is_exact():
    x, y, z = (
        np.array([3, -2, 7, 1, -1, 5, 0, 9], "i4"),
        np.array([19, 5, 0, -3, -3, -1, 0, 1], "i4"),
        np.zeros(8, "i4"),
    )
    run(adv.power, z, x, y)
    assert z.tolist() == [3**19, -32, 1, 1, -1, 0, 1, 9]


@pytest.mark.parametrize("name", ["and", "or", "xor"])
def test_bitwise_and_logical_operations(name):
    x, y = numbers("i2", N, -3, 3), numbers("i2", N, -3, 3, seed=1)
    bits, truth = np.zeros_like(x), np.zeros(N, bool)

    def body(bits, truth, x, y):
        getattr(adv, f"bitwise_{name}")(bits, x, y, N)
        getattr(adv, f"logical_{name}")(truth, x, y, N)

    run(body, bits, truth, x, y, chip="950")
    np.testing.assert_array_equal(bits, getattr(np, f"bitwise_{name}")(x, y))
    np.testing.assert_array_equal(truth, getattr(np, f"logical_{name}")(x, y))


@pytest.mark.parametrize(
    ("call", "formula"),
    [
        (lambda z, x: adv.is_nan(z, x, 8), np.isnan),
        (lambda z, x: adv.is_inf(z, x, 8), np.isinf),
        (lambda z, x: adv.is_finite(z, x, 8), np.isfinite),
        (lambda z, x: adv.logical_not(z, x, 8), np.logical_not),
        (lambda z, x: adv.logical_ands(z, x, 2, 8), lambda x: x != 0),
        (lambda z, x: adv.logical_ors(z, x, x, 8), lambda x: x != 0),
    ],
)
def test_predicates(call, formula):
    x, z = np.array([0, 1, np.nan, np.inf, -np.inf, -0.0, 6e4, -2], "f2"), np.zeros(8, bool)
    run(call, z, x, chip="950")
    np.testing.assert_array_equal(z, formula(x))


def test_where_takes_tensors_and_scalars():
    x, z = numbers(ml_dtypes.bfloat16, N), np.zeros(N, ml_dtypes.bfloat16)
    run(lambda z, x, c: adv.where(z, x, 5, c, N), z, x, x > 0, chip="950")
    np.testing.assert_array_equal(z.astype("f4"), np.where(x > 0, x.astype("f4"), 5))


def test_types_and_chips_that_the_manual_refuses():
    x = numbers("i4", 64)
    assert verdict(adv.tanh, x.copy(), x) == ["error[unsupported]"]
    x = numbers("f4", 64)
    assert verdict(adv.hypot, x.copy(), x, x) == ["error[unsupported]"]
