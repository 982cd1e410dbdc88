"""The way of A or of B from GM through L1 to L0."""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import ascsim.lang as asc
from ascsim.chips import Chip
from ascsim.gemm import tile
from ascsim.gemm.config import MX_GROUP, MatmulConfig, Order
from ascsim.gemm.layout import FRACTAL_ROWS, Layout, Matrix, round_up
from ascsim.gemm.stages import Fence, Stages
from ascsim.isa.dtypes import float8_e8m0, float32
from ascsim.isa.target import ARCH_950

_POSITIONS = {"a": (asc.TPosition.A1, asc.TPosition.A2), "b": (asc.TPosition.B1, asc.TPosition.B2)}


# Every core makes the same few copies, so each is worked out once.
@lru_cache(maxsize=64)
def _plan_l1(chip: Chip, dst: Layout, matrix: Layout, depth: int) -> tile.CopyGmToL1:
    return tile.CopyGmToL1(chip, dst, matrix.tile(matrix.shape[0], depth))


_plan_l0 = lru_cache(maxsize=1024)(tile.CopyL1ToL0)


class Staged(NamedTuple):
    """A tile in L1."""

    values: Any
    scales: Any


class Operand:
    """A, or B transposed: either way a matrix with K along its rows."""

    def __init__(
        self, config: MatmulConfig, side: Literal["a", "b"], l1_freed: Fence, l0_freed: Fence
    ) -> None:
        chip, dtype, l1, buffers = config.chip, config.dtype, config.l1_tile, config.buffers()
        order: Order = config.a_order
        if side == "b":
            order = "row" if config.b_order == "column" else "column"
        in_l1, in_l0 = _POSITIONS[side]
        resident = config.policy.enable_l1_resident
        self._config = config
        self._l1_layout = tile.l1_layout(chip, dtype, order, l1.m if side == "a" else l1.n, l1.k)
        self._l0_layout = chip.l0a_layout if side == "a" else "zN"
        self._l1 = Stages(buffers[f"l1{side}"], in_l1, dtype, l1_freed, resident)
        self._l0 = Stages(buffers[f"l0{side}"], in_l0, dtype, l0_freed)
        if config.scaled:
            self._scales = Stages(buffers[f"l1{side}_scales"], in_l1, float8_e8m0, l1_freed, resident)
        # Transposing float32 makes fractals in pairs, which Mmad has to be told.
        self.has_paired_fractals = order == "column" and dtype is float32 and chip.arch != ARCH_950

    def load_l1(self, number: int, matrix: Matrix, scales: Matrix | None, k: int, depth: int) -> Staged:
        """Brings in the tile that starts at `k`, for the round with this number."""
        stage, empty = self._l1.take(number, (matrix, k))
        if empty:
            _plan_l1(self._config.chip, self._l1_layout, matrix.layout, depth)(stage, matrix.at(0, k))
        if scales is None:
            return Staged(stage, None)
        source = scales.tile(0, k // MX_GROUP, matrix.shape[0], depth // MX_GROUP)
        scale_stage, empty = self._scales.take(number, source)
        if empty:
            tile.copy_scales_to_l1(scale_stage, source, self._config.l1_tile.k)
        return Staged(stage, scale_stage)

    def plan_l0(self, row: int, k: int, rows: int, depth: int) -> tile.CopyL1ToL0:
        chip, dtype = self._config.chip, self._config.dtype
        if self.has_paired_fractals:
            depth = round_up(depth, FRACTAL_ROWS)
        layout = tile.l0_layout(self._l0_layout, dtype, rows, depth)
        return _plan_l0(chip, dtype, layout, self._l1_layout, row, k)

    def load_l0(self, number: int, copy: tile.CopyL1ToL0, staged: Staged) -> Any:
        """Brings in a part of the tile, for the step with this number."""
        stage, _ = self._l0.take(number)
        copy(stage, *staged)
        return stage
