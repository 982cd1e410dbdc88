"""A launch that stands for a row of measurements.csv, and what the model makes of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import ascsim
from ascsim.chips import Pipe, find_chip
from ascsim.engine.log import Column, Log
from ascsim.timing import Timeline, Warmth, estimate
from ascsim.timing.replay import replay
from ascsim.timing.starts import Start

HERE = Path(__file__).parent
# The profiler's columns: whether each is of cube cores, and its pipe. That of S is of cubes if there are any.
PIPES = {
    "aic_mac_us": (True, Pipe.M),
    "aic_mte1_us": (True, Pipe.MTE1),
    "aic_mte2_us": (True, Pipe.MTE2),
    "aic_fixpipe_us": (True, Pipe.FIX),
    "aiv_vec_us": (False, Pipe.V),
    "aiv_mte2_us": (False, Pipe.MTE2),
    "aiv_mte3_us": (False, Pipe.MTE3),
    "scalar_us": (None, Pipe.S),
}
Rates = Mapping[str, float]


@cache
def _kernels(source: str, _architecture: int) -> Any:
    return ascsim.load(HERE / "kernels" / f"{source}.asc", flags=["--enable-simt"] * (source == "threads"))


def untouched(*sizes: int) -> list[Any]:
    """Arrays of so many bytes, which take no memory in a launch that is only timed."""
    return [np.empty(size, np.uint8) for size in sizes]


@dataclass(frozen=True, eq=False)
class Run:
    """As a likeness of its row, it has `work` times less work, and `data` times less data and L2."""

    chip: str
    kernel: str  # as SOURCE.NAME
    shape: Any  # the blocks, and for a SIMT kernel the threads
    arguments: Callable[[], Any] = tuple
    work: float = 1
    data: float = 1
    computes: bool = False  # its path depends on values
    mhz: int = 0  # if not the SoC's

    def log(self) -> Log:
        source, _, name = self.kernel.partition(".")
        timing: Any = self.computes or "only"
        with ascsim.device(self.chip, check=False, timing=timing, log=True, threads=1) as device:
            launch = _kernels(source, device.chip.arch)[name][self.shape](*self.arguments())
        assert launch.log is not None
        return launch.log

    def timeline(self, log: Log, rates: Rates, launch: str) -> Timeline:
        """`launch` is the column of measurements.csv. A row that does not say counts as cold."""
        chip = find_chip(self.chip)
        chip = replace(
            chip,
            rates={**chip.rates, **rates},
            l2_bytes=int(chip.l2_bytes / self.data),
            mhz=self.mhz or chip.mhz,
        )
        if launch == "warm":
            warmth = Warmth(chip)
            *_, timeline = (estimate(log, chip, warmth) for _ in range(2))
        else:
            replayed = replay(log, chip, Start.FIRST if launch == "first" else Start.COLD)
            timeline = replayed and Timeline(log, chip, replayed)
        assert timeline
        return timeline

    def times(self, timeline: Timeline) -> Column:
        """The row's duration, its part after the start, and then a mean core's life and `PIPES`."""
        cores, chip = timeline.cores, timeline.chip
        # Only the steady part grows with the work.
        steady = cores.end.max() - cores.start[: chip.vector_cores].mean() - timeline.block_start_us
        busy = []
        is_cube = cores.is_cube.any()
        life = (cores.end - cores.start)[cores.is_cube == is_cube].mean() + (self.work - 1) * steady
        for of_cubes, pipe in PIPES.values():
            of_cubes = is_cube if of_cubes is None else of_cubes
            chosen = cores.is_cube == of_cubes
            count = min(chosen.sum(), chip.cube_cores if of_cubes else chip.vector_cores)
            busy.append(cores.busy[chosen, pipe].sum() / max(count, 1))
        times = np.array(
            [
                timeline.duration_us + (self.work - 1) * steady,
                steady * self.work,
                life,
                *np.multiply(busy, self.work),
            ]
        )
        times[-1] -= (self.work - 1) * timeline.block_start_us
        return times


Pair = tuple[Run, Run]  # What is reported, and a smaller one with which the fit searches.
