"""The compiler's raw cube intrinsics, which take pointers and spell out their parameters."""

from dataclasses import replace
from typing import Annotated, Any

from ascsim.chips import Memory
from ascsim.isa.cube.load2d import LoadData2DParamsV2, load_block
from ascsim.isa.cube.mx import ADDRESS_RATIO, LoadData2DMxParams, load_scales, scale_buffer
from ascsim.isa.dtypes import float4_e2m1, uint8
from ascsim.isa.instruction import instruction
from ascsim.isa.plan import Plan
from ascsim.isa.positions import TPosition
from ascsim.isa.signature import I32, U8, U16, U64, TensorKind
from ascsim.isa.target import ARCH_950, Unit
from ascsim.isa.views import OFFSET_MASK, Tensor

_L1Bytes = Annotated[Tensor, TensorKind("pointer", uint8, TPosition.A1)]


def _declare_loads(side: str, position: TPosition, memory: Memory) -> None:
    """The loads into L0A or L0B."""
    destination: Any = Annotated[Tensor, TensorKind("pointer", uint8, position)]

    @instruction(f"::load_cbuf_to_{side}_s4", "", unit=Unit.CUBE, archs=(ARCH_950,))
    def _four_bits(
        plan: Plan,
        dst: destination,
        src: _L1Bytes,
        m_start: U16,
        k_start: U16,
        m_step: U8,
        k_step: U8,
        src_stride: I32,
        dst_stride: U16,
        transpose: bool,
    ) -> None:
        """Loads a rectangle of fractals of a 4-bit type, and can transpose it."""
        params = LoadData2DParamsV2(m_start, k_start, m_step, k_step, src_stride, dst_stride, transpose)
        load_block(plan, replace(dst, dtype=float4_e2m1), replace(src, dtype=float4_e2m1), params)

    @instruction(f"::load_cbuf_to_{side}_mx", "", unit=Unit.CUBE, archs=(ARCH_950,))
    def _scales(
        plan: Plan,
        dst: U64,
        src: _L1Bytes,
        x_start: U16,
        y_start: U16,
        x_step: U8,
        y_step: U8,
        src_stride: U16,
        dst_stride: U16,
    ) -> None:
        """Loads the scales for the matrix whose address, divided by 16, is `dst`."""
        params = LoadData2DMxParams(x_start, y_start, x_step, y_step, src_stride, dst_stride)
        load_scales(plan, scale_buffer(plan, memory, dst * ADDRESS_RATIO & OFFSET_MASK), src, params)


_declare_loads("ca", TPosition.A2, Memory.L0A)
_declare_loads("cb", TPosition.B2, Memory.L0B)
