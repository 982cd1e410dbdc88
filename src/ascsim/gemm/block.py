"""The block layer: the main loop that takes one block of C from its A and B in GM to its place in GM.

A block is computed in rounds, one for each L1 tile along K, and a round in steps, one for each L0 tile.
Both policies run the same stages. They differ in how many rounds lie between a load and its product.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from types import TracebackType
from typing import Any, NamedTuple

import ascsim.lang as asc
from ascsim.gemm import tile
from ascsim.gemm.config import MatmulConfig
from ascsim.gemm.layout import FRACTAL_ROWS, Matrix, round_up
from ascsim.gemm.limits import validate
from ascsim.gemm.operand import Operand, Staged
from ascsim.gemm.scheduler import Block, k_order
from ascsim.gemm.stages import Fence, Stages

_NO_UNIT_FLAG, _KEEP_UNITS, _FLIP_UNITS = 0, 2, 3
_PIPELINED_FRACTALS = 10  # an Mmad with fewer fractals of C may still be running when the next one starts


class _Part(NamedTuple):
    """What one L0 tile covers of a block."""

    block: Block
    offset: int  # in the block's stage of L0C


class _Step(NamedTuple):
    part: _Part
    load_a: tile.CopyL1ToL0
    load_b: tile.CopyL1ToL0
    params: asc.MmadParams
    opens: bool  # it is the first Mmad into its part
    needs_barrier: bool


@dataclass
class _Job:
    """A block on its way."""

    c: Matrix
    before_store: Callable[[], object] | None
    after_store: Callable[[], object] | None
    bias: Any = None  # in L1
    result: Any = None  # in L0C


class _Round(NamedTuple):
    number: int
    job: _Job
    a: Staged
    b: Staged
    depth: int
    first: bool
    last: bool


class BlockMmad:
    """Multiplies blocks on one cube core. Use it in `with`, whose end makes up the last rounds."""

    def __init__(self, config: MatmulConfig) -> None:
        validate(config)
        self._config, self._policy = config, config.policy
        policy, buffers, event = config.policy, config.buffers(), asc.HardEvent
        l1_depth = max(policy.l1a_stages, policy.l1b_stages, policy.preload_stages + 1)
        l0_depth = max(policy.l0a_stages, policy.l0b_stages)
        self._l1_filled, self._l1_freed = Fence(event.MTE2_MTE1, l1_depth), Fence(event.MTE1_MTE2, l1_depth)
        self._l0_filled, self._l0_freed = Fence(event.MTE1_M, l0_depth), Fence(event.M_MTE1, l0_depth)
        self._c_filled, self._c_freed = (
            Fence(event.M_FIX, policy.l0c_stages),
            Fence(event.FIX_M, policy.l0c_stages),
        )

        self._a = Operand(config, "a", self._l1_freed, self._l0_freed)
        self._b = Operand(config, "b", self._l1_freed, self._l0_freed)
        self._c = Stages(buffers["l0c"], asc.TPosition.CO1, config.accumulator, self._c_freed)
        if config.bias:
            self._bias = Stages(buffers["l1_bias"], asc.TPosition.C1, config.accumulator, self._l1_freed)
            self._bias_table = Stages(
                buffers["bias_table"], asc.TPosition.C2, config.accumulator, self._l0_freed
            )

        self._loaded: deque[_Round] = deque()
        self._rounds = self._steps = self._blocks = 0
        self._plans: dict[tuple[int, int, int, bool, bool], list[_Step]] = {}

    def __enter__(self) -> "BlockMmad":
        if self._policy.use_hf32:
            asc.set_hf32_mode(True)
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is not None:
            return
        while self._loaded:
            self._compute(self._loaded.popleft())
        for fence in (self._l1_freed, self._l0_freed, self._c_freed):
            fence.drain()
        if self._policy.use_hf32:
            asc.set_hf32_mode(False)

    def __call__(
        self,
        a: Matrix,
        b: Matrix,
        c: Matrix,
        bias: Matrix | None = None,
        scales: tuple[Matrix, Matrix] | None = None,
        *,
        before_store: Callable[[], object] | None = None,
        after_store: Callable[[], object] | None = None,
    ) -> None:
        """c = a @ b + bias, where c is at most one L1 tile and all are in GM.

        The callbacks come just before and after the block's Fixpipe is issued. With a preloading policy
        that is during a later call, or at the end of the `with` statement.
        """
        self._check(a, b, c, bias, scales)
        job, depth, tile_depth = _Job(c, before_store, after_store), a.shape[1], self._config.l1_tile.k
        b, (a_scales, b_scales) = (
            b.transposed(),
            (scales[0], scales[1].transposed()) if scales else (None, None),
        )
        starts = k_order(depth, tile_depth, asc.get_block_idx(), self._policy.enable_shuffle_k)
        for k in starts:
            number, first, last = self._rounds, k == starts[0], k == starts[-1]
            length = min(tile_depth, depth - k)
            self._rounds += 1
            a_tile = self._a.load_l1(number, a, a_scales, k, length)
            b_tile = self._b.load_l1(number, b, b_scales, k, length)
            if first and bias is not None:
                job.bias, _ = self._bias.take(number)
                tile.copy_bias_to_l1(job.bias, bias)
            self._l1_filled.signal()

            self._loaded.append(_Round(number, job, a_tile, b_tile, length, first, last))
            if len(self._loaded) > self._policy.preload_stages:
                self._compute(self._loaded.popleft())

    def _check(self, a: Matrix, b: Matrix, c: Matrix, bias: object, scales: object) -> None:
        config = self._config
        if a.shape[1] != b.shape[0] or c.shape != (a.shape[0], b.shape[1]) or min(*a.shape, *b.shape) < 1:
            raise ValueError(f"a block of {c.shape} is not the product of {a.shape} and {b.shape}")
        if c.shape[0] > config.l1_tile.m or c.shape[1] > config.l1_tile.n:
            raise ValueError(f"a block of {c.shape} is larger than the L1 tile {config.l1_tile}")
        if c.shape[1] > 1 and c.layout.columns.stride != 1:
            raise ValueError("C must be row-major")
        if (bias is not None, scales is not None) != (config.bias, config.scaled):
            raise ValueError("a block takes a bias, or scales, exactly if the configuration has them")

    def _compute(self, round_: _Round) -> None:
        job = round_.job
        self._l1_filled.wait_for(round_.number)
        if round_.first:
            # Unit flags hand over L0C 512 bytes at a time, in place of the fences.
            job.result = (
                self._c.tensors[0] if self._policy.enable_unit_flag else self._c.take(self._blocks)[0]
            )
        key = (*job.c.shape, round_.depth, round_.first, round_.last)
        if key not in self._plans:
            self._plans[key] = self._plan_round(*key)
        for step in self._plans[key]:
            self._multiply(round_, step)
        self._l1_freed.signal()
        if round_.last:
            self._store(job)

    def _multiply(self, round_: _Round, step: _Step) -> None:
        number, job, part = self._steps, round_.job, step.part
        self._steps += 1
        operands = [
            self._a.load_l0(number, step.load_a, round_.a),
            self._b.load_l0(number, step.load_b, round_.b),
        ]
        if step.opens and job.bias is not None:
            table, _ = self._bias_table.take(number)
            tile.copy_bias_to_table(
                self._config.chip, table, job.bias[part.block.column :], part.block.columns
            )
            operands.append(table)
        self._l0_filled.signal()

        self._l0_filled.wait_for(number)
        if step.needs_barrier:
            asc.pipe_barrier(asc.PipeID.PIPE_M)
        result = job.result[part.offset :] if part.offset else job.result
        (asc.mmad_mx if self._config.scaled else asc.mmad)(result, *operands, step.params)
        self._l0_freed.signal()

    def _store(self, job: _Job) -> None:
        by_units = self._policy.enable_unit_flag
        if job.before_store:
            job.before_store()
        if not by_units:
            self._c_filled.signal()
            self._c_filled.wait_for(self._blocks)
        for block, offset in self._parts(*job.c.shape):
            tile.copy_l0c_to_gm(
                job.c.tile(*block), job.result[offset:], _FLIP_UNITS if by_units else _NO_UNIT_FLAG
            )
        if not by_units:
            self._c_freed.signal()
        self._blocks += 1
        if job.after_store:
            job.after_store()

    def _parts(self, rows: int, columns: int) -> list[_Part]:
        """An Mmad writes dense fractals, so each part has a run of L0C to itself."""
        l1, l0 = self._config.l1_tile, self._config.l0_tile
        return [
            _Part(
                Block(row, column, min(l0.m, rows - row), min(l0.n, columns - column)),
                row * l1.n + column * min(l0.m, l1.m - row),
            )
            for row in range(0, rows, l0.m)
            for column in range(0, columns, l0.n)
        ]

    def _plan_round(self, rows: int, columns: int, depth: int, first: bool, last: bool) -> list[_Step]:
        """Rounds come in few shapes, so their instructions' parameters are worked out once."""
        config, policy, parts = self._config, self._policy, self._parts(rows, columns)
        # If an L0 stage is reused between two Mmads into one part, its fences order them already.
        unordered = len(parts) < min(policy.l0a_stages, policy.l0b_stages)
        steps = []
        for k in range(0, depth, config.l0_tile.k):
            length = min(config.l0_tile.k, depth - k)
            opens, closes = first and k == 0, last and k + length == depth
            unit_flag = (_FLIP_UNITS if closes else _KEEP_UNITS) if policy.enable_unit_flag else _NO_UNIT_FLAG
            for part in parts:
                row, column, m, n = part.block
                # Whole fractals: with m = 1, Mmad would take A for a vector, which has another layout.
                params = asc.MmadParams(
                    round_up(m, FRACTAL_ROWS),
                    round_up(n, FRACTAL_ROWS),
                    length,
                    unit_flag,
                    cmatrix_init_val=opens and not config.bias,
                    k_direction_align=self._a.has_paired_fractals,
                )
                small = params.m * params.n < _PIPELINED_FRACTALS * FRACTAL_ROWS**2
                loads = self._a.plan_l0(row, k, m, length), self._b.plan_l0(column, k, n, length)
                steps.append(_Step(part, *loads, params, opens, small and unordered and not opens))
        return steps
