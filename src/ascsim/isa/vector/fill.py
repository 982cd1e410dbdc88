"""Filling and copying within UB."""

from dataclasses import replace
from typing import Annotated, TypeAlias

from ascsim.isa import dtypes as t
from ascsim.isa.microops import Function
from ascsim.isa.plan import Plan
from ascsim.isa.signature import U8, U16, U64, Forms, Local, ScalarT, Static, Template
from ascsim.isa.target import ARCH_950
from ascsim.isa.vector.lanes import CountLanes, Lanes, Stride, by_count, mask_forms
from ascsim.isa.vector.scalars import first_element
from ascsim.isa.vector.support import COMPLEX, FLOAT4S, FLOAT8S, INTEGERS, WORDS, since, vector
from ascsim.isa.views import Tensor

_FILLED = since((*WORDS, t.bfloat16), v950=(t.bool_, *INTEGERS, *FLOAT8S, *FLOAT4S, *COMPLEX))


def _strided(
    plan: Plan,
    mask: U64,
    repeat_times: U8,
    dst_block_stride: Static[U16],
    dst_repeat_stride: Static[U8],
    is_set_mask: Template[bool] = True,
) -> Lanes:
    return Lanes(mask, repeat_times, (Stride(dst_block_stride, dst_repeat_stride),), is_set_mask)


FillLanes: TypeAlias = Annotated[Lanes, Forms((by_count, *mask_forms(_strided)))]


def _unpacked(tensor: Tensor, lanes: Lanes) -> tuple[Tensor, Lanes]:
    """A pair of 4-bit floats moves as one byte."""
    if tensor.dtype.bits >= 8 or isinstance(lanes.mask, tuple):
        return tensor, lanes
    return replace(tensor, dtype=t.uint8), replace(lanes, mask=lanes.mask // 2)


@vector(_FILLED)
def duplicate(plan: Plan, dst: Local, scalar: ScalarT, lanes: FillLanes) -> None:
    """Fills dst with a scalar."""
    dst, lanes = _unpacked(dst, lanes)
    lanes.map(plan, Function.COPY, dst, replace(scalar, dtype=dst.dtype))


@vector(since(v950=_FILLED[ARCH_950]), "Duplicate", "duplicate")
def duplicate_element(plan: Plan, dst: Local, src: Local, lanes: CountLanes) -> None:
    """Fills dst with the first element of src."""
    dst, lanes = _unpacked(dst, lanes)
    lanes.map(plan, Function.COPY, dst, first_element(replace(src, dtype=dst.dtype)))
