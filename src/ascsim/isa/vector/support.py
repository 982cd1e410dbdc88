"""Which chips have a vector instruction, and for which types."""

from collections.abc import Callable, Collection
from typing import Any, TypeAlias, TypeVar

from ascsim.isa import dtypes as t
from ascsim.isa.dtypes import DataType
from ascsim.isa.instruction import Types, instruction
from ascsim.isa.target import ARCH_310P, ARCH_910A, ARCH_950, ARCH_A2, Unit

TypeList: TypeAlias = Collection[DataType | tuple[DataType, ...]]
_F = TypeVar("_F", bound=Callable[..., Any])

FLOATS = (t.float16, t.float32)
COMPLEX = (t.complex32, t.complex64)
INT8S = (t.int8, t.uint8)
INT16S = (t.int16, t.uint16)
INT32S = (t.int32, t.uint32)
INT64S = (t.int64, t.uint64)
INTEGERS = (*INT8S, *INT16S, *INT32S, *INT64S)
FLOAT8S = (t.hifloat8, t.float8_e5m2, t.float8_e4m3, t.float8_e8m0)
FLOAT4S = (t.float4_e2m1, t.float4_e1m2)
WORDS = (*INT16S, *INT32S, *FLOATS)  # what every chip can move about


def since(
    v910a: TypeList | None = None,
    v310p: TypeList | None = None,
    a2: TypeList | None = None,
    v950: TypeList | None = None,
) -> Types:
    """The types that each generation adds to those of the one before. The first given has the instruction."""
    table: dict[int, TypeList] = {}
    known: tuple[DataType | tuple[DataType, ...], ...] = ()
    for arch, added in ((ARCH_910A, v910a), (ARCH_310P, v310p), (ARCH_A2, a2), (ARCH_950, v950)):
        known = tuple(dict.fromkeys((*known, *(added or ()))))
        if known:
            table[arch] = known
    return table


def vector(
    types: Types, cxx: str | None = None, python: str | None = None, label: str = ""
) -> Callable[[_F], _F]:
    """Declares an instruction of the vector unit."""
    return instruction(cxx, python, unit=Unit.VECTOR, types=types, label=label)
