"""Element types. Their codes mirror `Type` in `engine/native/microops/microops.h`."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    import numpy as np


class _Answer(int):
    """A truth value that may also be called, as `is_float()` is in pyasc."""

    def __call__(self) -> bool:
        return bool(self)


@dataclass(frozen=True, eq=False, repr=False)
class DataType:
    code: int
    name: str
    cxx_name: str
    bits: int
    is_float: bool
    numpy_name: str  # of one unpacked element; an unsigned integer where NumPy has no such type

    @property
    def size(self) -> int:
        """Bytes per element in a view, where a 4-bit element is unpacked into a byte."""
        return max(self.bits // 8, 1)

    def sizeof(self) -> int:
        return self.size

    def is_signed(self) -> bool:
        return self.name.startswith("int")

    def is_unsigned(self) -> bool:
        return self.name.startswith("uint")

    def is_int(self) -> bool:
        return self.is_signed() or self.is_unsigned()

    def is_numeric(self) -> bool:
        return self.is_int() or bool(self.is_float)

    @property
    def bitwidth(self) -> int:
        return self.bits

    @property
    def numpy(self) -> "np.dtype[Any]":
        return _numpy_type(self.numpy_name)

    def __repr__(self) -> str:
        return self.cxx_name


@cache
def _numpy_type(name: str) -> "np.dtype[Any]":
    import numpy as np

    if name in np.sctypeDict:
        return np.dtype(name)
    import ml_dtypes

    scalar: type[np.generic] = getattr(ml_dtypes, name)
    return np.dtype(scalar)


DATA_TYPES: list[DataType] = []


def _define(name: str, cxx_name: str, bits: int, numpy_name: str | None = None) -> DataType:
    is_float = cast(bool, _Answer("float" in name))
    dtype = DataType(len(DATA_TYPES), name, cxx_name, bits, is_float, numpy_name or name)
    DATA_TYPES.append(dtype)
    return dtype


bool_ = _define("bool", "bool", 8)
int8 = _define("int8", "int8_t", 8)
uint8 = _define("uint8", "uint8_t", 8)
int16 = _define("int16", "int16_t", 16)
uint16 = _define("uint16", "uint16_t", 16)
int32 = _define("int32", "int32_t", 32)
uint32 = _define("uint32", "uint32_t", 32)
int64 = _define("int64", "int64_t", 64)
uint64 = _define("uint64", "uint64_t", 64)
float16 = _define("float16", "half", 16)
bfloat16 = _define("bfloat16", "bfloat16_t", 16)
float32 = _define("float32", "float", 32)
float64 = _define("float64", "double", 64)
float8_e4m3 = _define("float8_e4m3fn", "fp8_e4m3fn_t", 8)
float8_e5m2 = _define("float8_e5m2", "fp8_e5m2_t", 8)
hifloat8 = _define("hifloat8", "hifloat8_t", 8, "uint8")
float8_e8m0 = _define("float8_e8m0fnu", "fp8_e8m0_t", 8)
int4 = _define("int4", "int4b_t", 4)
float4_e2m1 = _define("float4_e2m1fn", "fp4x2_e2m1_t", 4)
float4_e1m2 = _define("float4_e1m2", "fp4x2_e1m2_t", 4, "uint8")
complex32 = _define("complex32", "complex32", 32, "uint32")
complex64 = _define("complex64", "complex64", 64)

UNSIGNED = {1: uint8, 2: uint16, 4: uint32, 8: uint64}  # by size, for moving bits about
_BY_NAME = {dtype.name: dtype for dtype in DATA_TYPES}


def data_type(name: str) -> DataType:
    """The type with this NumPy name."""
    if name not in _BY_NAME:
        raise TypeError(f"Ascend C has no element type {name}")
    return _BY_NAME[name]


def to_bits(dtype: DataType, number: Any) -> int:
    """A number converted as C++ would convert it, as a signed 64-bit word."""
    if dtype.is_float or dtype is complex64:
        import numpy as np

        with np.errstate(over="ignore"):
            raw = np.array(number).astype(dtype.numpy).tobytes()
        return int.from_bytes(raw.ljust(8, b"\0"), "little", signed=True)
    bits = (bool(number) if dtype is bool_ else int(number)) & ((1 << dtype.bits) - 1)
    return bits - (bits >> 63 << 64)


def from_bits(dtype: DataType, bits: int) -> Any:
    """The Python number that the low bits of a word stand for."""
    import numpy as np

    return np.frombuffer((bits & (1 << 64) - 1).to_bytes(8, "little"), dtype.numpy, 1)[0].item()
