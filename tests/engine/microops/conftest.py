"""Calls the engine's micro-ops on NumPy arrays, once per instruction set."""

import ctypes

import numpy as np
import pytest

from ascsim.engine.build import library_path
from ascsim.isa.dtypes import data_type
from ascsim.isa.microops import PLAIN, Function, Rounding


class View(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("type", ctypes.c_uint8),
        ("rank", ctypes.c_int),
        ("shape", ctypes.c_int64 * 6),
        ("stride", ctypes.c_int64 * 6),
    )


class Microops:
    """Methods return the status by name. `types` names the operands' types where NumPy cannot."""

    def __init__(self, instruction_set):
        self.instruction_set = instruction_set
        self.probe = ctypes.CDLL(str(library_path())).ascsim_probe_microop

    def call(self, probe, argument, mode, arrays, types=(), repeats=1):
        views = (View * 4)()
        for i, array in enumerate(arrays):
            if array is not None:
                code = data_type(types[i] if types else array.dtype.name).code
                views[i] = View(array.ctypes.data, code, array.ndim, array.shape, array.strides)
        packed = bytes([mode.rounding, mode.saturate, mode.flush, mode.bits])
        argument, repeats = ctypes.c_int64(argument), ctypes.c_int64(repeats)
        status = self.probe(self.instruction_set.encode(), probe, argument, packed, views, repeats)
        if status < 0:
            pytest.skip(f"this CPU lacks {self.instruction_set}")
        return ("ok", "divided by zero", "no such op")[status]

    def map(self, function, dst, *sources, mode=PLAIN, types=()):
        return self.call(0, function, mode, [dst, *(np.broadcast_to(s, dst.shape) for s in sources)], types)

    def reduce(self, reduction, dst, source, mode=PLAIN):
        return self.call(1, reduction, mode, [dst, source])

    def gather(self, dst, table, offsets):
        return self.call(2, 0, PLAIN, [dst, table, offsets])

    def scatter(self, table, source, offsets):
        return self.call(3, 0, PLAIN, [table, source, offsets])

    def matmul(self, c, a, b, start, depth, mode=PLAIN):
        return self.call(4, depth, mode, [c, a, b, start])

    def evaluate(self, function, *sources, mode=PLAIN, types=()):
        """The function's values, as a new array."""
        compares = Function.LESS <= function <= Function.NOT_EQUAL
        dtype = data_type(types[0]).numpy if types else np.bool_ if compares else sources[-1].dtype
        dst = np.zeros(np.broadcast_shapes(*(source.shape for source in sources)), dtype)
        assert self.map(function, dst, *sources, mode=mode, types=types) != "no such op"
        return dst


@pytest.fixture(scope="session", params=["portable", "avx2", "avx512"])
def ops(request):
    return Microops(request.param)


@pytest.fixture(scope="session")
def portable():
    return Microops("portable")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _special_values_are_expected():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(scope="session")
def round_whole():
    def statement(x, rounding):
        low = np.floor(abs(x))
        rest, even = abs(x) - low, np.floor(low / 2) == low / 2
        up = {
            Rounding.NEAREST_EVEN: (rest > 0.5) | ((rest == 0.5) & ~even),
            Rounding.NEAREST_AWAY: rest >= 0.5,
            Rounding.NEAREST_ZERO: rest > 0.5,
            Rounding.DOWN: (rest > 0) & (x < 0),
            Rounding.UP: (rest > 0) & (x > 0),
            Rounding.TOWARD_ZERO: False,
            Rounding.ODD: (rest > 0) & even,
        }[rounding]
        return np.copysign(low + up, x)

    return statement


@pytest.fixture(scope="session")
def assert_same_bits():
    def check(actual, expected, note=""):
        """An expected NaN stands for the chip's: all ones but the sign."""
        unsigned = f"u{actual.itemsize}"
        expected = np.ascontiguousarray(np.asarray(expected).astype(actual.dtype))
        wanted = expected.view(unsigned).copy()
        wanted[expected != expected] = np.iinfo(unsigned).max >> 1
        np.testing.assert_array_equal(np.ascontiguousarray(actual).view(unsigned), wanted, err_msg=str(note))

    return check
