"""When each step of a launch runs, and the totals that follow. All times are in microseconds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ascsim.chips import Chip, Memory, Pipe
from ascsim.engine.log import (
    AFTER_WORK,
    SCALAR_WORK,
    THREADS,
    THREADS_NAME,
    VECTOR_FUNCTION,
    Column,
    Log,
    bytes_of,
    elements_of,
)
from ascsim.isa.instruction import find_overload
from ascsim.isa.steps import Action
from ascsim.timing.accuracy import kind_of, likely_range
from ascsim.timing.costs import is_visible, is_work, peak_operations
from ascsim.timing.replay import Replayed, dram_bytes_per_cycle, l2_bytes_per_cycle, replay
from ascsim.timing.starts import Start
from ascsim.timing.thread_lines import Functions, ThreadPlaces
from ascsim.timing.threads import WARP_SIZE, Cause
from ascsim.timing.warmth import Warmth

_MOVERS = (Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX)
THREADS_OPCODE = 1  # A SIMT function is no instruction, so it has none of its own.


@dataclass(frozen=True)
class Steps:
    """Columns with a row for each instruction, flag and barrier: core by core, in the order of issue.

    The rows of one pipe never overlap: where the chip overlaps two, the second is shown from the first's end.
    """

    core: Column  # counted over all blocks, each with its cube core first
    pipe: Column  # a chips.Pipe
    is_work: Column  # False for a flag, a barrier or another wait, which lasts as long as it waits
    start: Column
    end: Column
    stall: Column  # how long it kept its pipe idle, waiting for another pipe or core
    loss: Column  # time lost to bank conflicts (on V), or to short and unaligned bursts (to or from GM)
    # That of a SIMT function is 0: see `Timeline.threads`.
    site: Column  # see `Timeline.source_line`
    opcode: Column  # see `Timeline.name`
    bytes: Column  # that MTE1, MTE2, MTE3 or FIX delivers
    operations: Column  # on V the elements, on M the multiplications and additions, on S the accesses

    def __len__(self) -> int:
        return len(self.core)


@dataclass(frozen=True)
class Cores:
    """Columns with a row for each core. With more blocks than the chip has cores, later ones start late."""

    block: Column
    is_cube: Column  # False on a coupled chip
    start: Column
    end: Column
    busy: Column  # [core, pipe]; that of S includes issuing the other pipes' steps, which has no row
    stall: Column  # [core, pipe]; that of S includes waiting for room in a queue


@dataclass(frozen=True)
class Traffic:
    """Bytes between the cores and GM, and how long the shared memories were busy with them."""

    loaded: float
    l2_hits: float  # those of the loaded bytes that L2 had
    stored: float
    dram_read: float
    dram_written: float
    dram_busy_us: float
    l2_busy_us: float

    @property
    def l2_hit_rate(self) -> float:
        return self.l2_hits / self.loaded if self.loaded else 0.0


class Timeline:
    """An estimate of how a launch runs on `chip`. Time 0 is when the first core starts.

    `duration_us` adds the launch's overhead to the end of the last core. `calibrated` says whether the
    chip's rates were fitted to measurements. What has a row for each step is worked out when first used.
    """

    def __init__(self, log: Log, chip: Chip, replayed: Replayed) -> None:
        self._log, self._times = log, replayed.times
        self.chip = chip
        self.calibrated = bool(chip.rates["calibrated"])
        cubes, vectors = (int(log.header[name][0]) for name in ("cubes", "vectors"))
        block, member = np.divmod(np.arange(len(replayed.totals)), max(cubes + vectors, 1))
        totals = (replayed.totals[name] / chip.mhz for name in ("start", "end", "busy", "stall"))
        self.cores = Cores(block, member < cubes, *totals)
        *moved, dram_busy, l2_busy = replayed.traffic.tolist()
        self.traffic = Traffic(*moved, dram_busy / chip.mhz, l2_busy / chip.mhz)  # type: ignore[call-arg]
        start = replayed.start
        # From the start of one core to that of the next, and from there until it runs the kernel's code.
        self.dispatch_us = chip.rates["dispatch_cycles"] / chip.mhz
        self.block_start_us = (start["block_cycles"] + start["start_cycles"]) / chip.mhz
        self.duration_us = float(self.cores.end.max(initial=0) + start["launch_us"])

    @cached_property
    def kind(self) -> str:
        """One of "vector", "register", "copy", "matmul", "mixed", "scalar" and "SIMT"."""
        busy = self.cores.busy.mean(axis=0) if len(self.cores.busy) else np.zeros(len(Pipe))
        busy[Pipe.S] -= self.block_start_us
        return kind_of(self._log, busy)

    @property
    def range_us(self) -> tuple[float, float] | None:
        """Where four in five measured durations lie, for this kind of kernel. None if not `calibrated`."""
        return likely_range(self.chip, self.kind, self.duration_us)

    @cached_property
    def first_us(self) -> float:
        """The duration if this is a program's first launch, and no profiler has run it before."""
        replayed = replay(self._log, self.chip, Start.FIRST)
        return (Timeline(self._log, self.chip, replayed) if replayed else self).duration_us

    @cached_property
    def warm_us(self) -> float:
        """The duration of the same launch once more, with its code cached and L2 as it has left it."""
        warmth = Warmth(self.chip)
        *_, again = (estimate(self._log, self.chip, warmth) for _ in range(2))
        return (again or self).duration_us

    @cached_property
    def steps(self) -> Steps:
        forms, form = self._log.forms, self._log.entries["form"]
        work, target, visible = is_work(forms), forms["operands"][:, 0], is_visible(forms)
        merged = (work & (forms["place"] == AFTER_WORK)) | (forms["action"] == Action.UNIT_SET)
        rows = np.flatnonzero(~merged[form])
        first = form[rows]

        def fold(function: np.ufunc, values: Column) -> Column:
            return function.reduceat(values, rows) if len(rows) else values

        moved = bytes_of(target) * (visible & np.isin(forms["pipe"], _MOVERS))
        elements = elements_of(np.where(forms["action"] == Action.REDUCE, forms["operands"][:, 1], target))
        operations = np.select(
            [
                *(forms["action"] == kind for kind in (SCALAR_WORK, VECTOR_FUNCTION, Action.MATMUL)),
                forms["pipe"] == Pipe.V,
            ],
            [*forms["numbers"][:, :2].T, 2 * elements * forms["numbers"][:, 0], elements * visible],
        )
        times, mhz, is_threads = self._times, self.chip.mhz, forms["action"] == THREADS
        operations = operations[form]
        if self._functions:
            operations[self._functions.entries] = self._functions.operations()
        return Steps(
            core=self._log.cores()[rows],
            pipe=forms["pipe"][first],
            is_work=work[first],
            start=times["start"][rows] / mhz,
            end=fold(np.maximum, times["end"]) / mhz,
            stall=fold(np.add, times["stall"]) / mhz,
            loss=fold(np.add, times["loss"] * ~is_threads[form]) / mhz,
            site=forms["site"][first],
            opcode=np.where(is_threads, THREADS_OPCODE, forms["opcode"])[first],
            bytes=fold(np.add, moved[form]),
            operations=fold(np.add, operations),
        )

    @cached_property
    def _functions(self) -> Functions | None:
        return Functions(self._log, self.chip) if len(self._log.phases) else None

    @cached_property
    def threads(self) -> ThreadPlaces | None:
        """Where the time of SIMT functions goes. None if the launch has none."""
        return self._functions.places(self._times) if self._functions else None

    @property
    def bank_conflict_us(self) -> float:
        """Summed over all cores."""
        of_threads = self.threads.loss[:, Cause.BANK_CONFLICTS].sum() if self.threads else 0
        return float(self.steps.loss[self.steps.pipe == Pipe.V].sum(dtype=float) + of_threads)

    @property
    def short_burst_us(self) -> float:
        """What transfers would save with bursts of whole, aligned 512 bytes, summed over all cores."""
        return float(self.steps.loss[self.steps.pipe != Pipe.V].sum(dtype=float))

    @cached_property
    def high_water(self) -> dict[Memory, int]:
        """For each on-chip memory in use, the end of the highest byte that any core touches."""
        operands = self._log.forms["operands"].ravel()
        ends = operands["address"] + operands["high"]
        marks = {memory: int(ends[operands["memory"] == memory].max(initial=0)) for memory in Memory}
        return {
            m: end for m, end in marks.items() if end and m not in (Memory.GM, Memory.STATE, Memory.REGISTERS)
        }

    @property
    def dram_bytes_per_us(self) -> float:
        """The most that DRAM delivers to all cores together."""
        return dram_bytes_per_cycle(self.chip) * self.chip.mhz

    @property
    def l2_bytes_per_us(self) -> float:
        return l2_bytes_per_cycle(self.chip) * self.chip.mhz

    def peak_operations_per_us(self, pipe: Pipe) -> float:
        """The most that one core's V or M could do, with the element type that the launch uses most there."""
        forms = self._log.forms
        chosen = is_visible(forms) & (forms["pipe"] == pipe)
        if pipe is Pipe.V and self._functions and not chosen.any():
            return float(WARP_SIZE / self.chip.rates["warp_instruction_cycles"] * self.chip.mhz)
        if not chosen.any():
            return 0.0
        volumes = elements_of(forms["operands"][chosen, 0]) * self._log.repeats[chosen].clip(1)
        return peak_operations(forms[chosen][[volumes.argmax()]], self.chip) * self.chip.mhz

    def source_line(self, site: int) -> tuple[str, int] | None:
        """The file and line of a step's site. That of C++ needs the compiled file, so ask while it exists."""
        return self._log.source_line(int(site))

    @staticmethod
    def name(opcode: int) -> str:
        """The instruction of a step's opcode, such as "Mmad"."""
        if opcode == THREADS_OPCODE:
            return THREADS_NAME
        return find_overload(int(opcode)).instruction.label if opcode else "scalar"


def estimate(log: Log, chip: Chip, warmth: Warmth | None = None, kernel: str = "") -> Timeline | None:
    """Replays the log of a launch that had no error. None in the rare case that it cannot be replayed.

    L2 is empty, unless `warmth` has what earlier launches left. This one then adds to it.
    """
    if warmth is None:
        replayed = replay(log, chip)
    else:
        with warmth.lock:
            replayed = replay(log, chip, Start.WARM if kernel in warmth.kernels else Start.COLD, warmth.l2)
            warmth.kernels.add(kernel)
    return replayed and Timeline(log, chip, replayed)
