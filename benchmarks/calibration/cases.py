"""Joins each row of measurements.csv to the logs that stand for it."""

import csv
import json
import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from own_cases import own_runs
from runs import HERE, PIPES, Rates, Run

from ascsim.chips import find_chip
from ascsim.engine.log import Column, Log

_QUICK_BYTES = 4 << 20  # The search uses a smaller run in place of a longer log.
_LEAST_SHARE = 0.01  # A pipe's time is not fitted if it is less of the duration.


def _opened(path: Path) -> Log:
    with path.open("rb") as file:
        return Log(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Source:
    """A run, and its logs with their weights in the estimate."""

    run: Run
    logs: list[tuple[Log, float]]

    @classmethod
    def kept(cls, run: Run, path: Path) -> "Source":
        if not path.exists():
            path.write_bytes(run.log().data)
        return cls(run, [(_opened(path), 1)])

    @property
    def size(self) -> int:
        return sum(len(log.data) for log, _ in self.logs)


@dataclass(frozen=True, eq=False)
class Case:
    """`full` is what is reported. The fit searches with `small`, scaled to agree with it."""

    row: dict[str, str]
    full: Source
    small: Source
    is_own: bool = True  # whether the kernel is ours

    @property
    def name(self) -> str:
        return self.row["id"]

    @property
    def sample(self) -> str:
        return self.row["sample"]

    def observed(self) -> Column:
        """The duration, a mean core's life, and then each of `PIPES`. NaN where there is none to fit."""
        row, mhz = self.row, find_chip(self.full.run.chip).mhz
        times = {column: float(row[column] or "nan") for column in ("core_time_us", *PIPES)}
        # The profiler counts FIX as busy while it waits for unit flags, or for the library's events.
        if not (self.sample == "mm" and self.name.endswith(("-5", "-6", "-7"))):
            times["aic_fixpipe_us"] = np.nan
        # Our kernels lack the scalar code of the Matmul library.
        if self.is_own and (self.sample == "mm" or "-hl" in self.name):
            times["scalar_us"] = np.nan
        # These are given for a block, or for the median core.
        if self.name == "simt-transpose-3" or self.sample == "cvpath":
            times = dict.fromkeys(times, np.nan)
        # This is the sum over the blocks of a core.
        if self.sample == "fastdiv":
            times["core_time_us"] = np.nan
        duration = float(
            row["task_duration_us"] or row["timed_region_us"] or float(row["vector_cycles"]) / mhz
        )
        least = {"scalar_us": 0}
        return np.array(
            [
                duration,
                *(
                    time if time > least.get(name, _LEAST_SHARE * duration) else np.nan
                    for name, time in times.items()
                ),
            ]
        )

    def estimated(self, source: Source, rates: Rates) -> tuple[Column, str]:
        """As `observed`, and the kind of kernel. Some rows time only a region of it, or only pipe V."""
        run, total = source.run, np.zeros(len(PIPES) + 3)
        for log, weight in source.logs:
            timeline = run.timeline(log, rates, self.row["launch"])
            total += weight * run.times(timeline)
        duration, steady, life, *pipes = total
        vector = pipes[list(PIPES).index("aiv_vec_us")]
        timed = (
            duration if self.row["task_duration_us"] else steady if self.row["timed_region_us"] else vector
        )
        return np.array([timed, life, *pipes]).clip(1e-9), timeline.kind


def measurements() -> dict[str, dict[str, str]]:
    with (HERE / "measurements.csv").open(encoding="utf-8", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def own_cases(folder: Path) -> Iterator[Case]:
    """The folder keeps the logs. It must be emptied when a kernel or the engine changes."""
    rows = measurements()
    for name, (full, small) in own_runs():
        source = Source.kept(full, folder / name)
        yield Case(
            rows[name], source, source if small is full else Source.kept(small, folder / f"{name}.small")
        )


def recorded_cases(index: Path, own: dict[str, Case]) -> Iterator[Case]:
    """docs/timing.md has the format of the index."""
    rows = measurements()
    for name, entry in json.loads(index.read_text(encoding="utf-8")).items():
        run = Run(entry["soc"], "", None, mhz=entry.get("mhz", 0))
        full = small = Source(run, [(_opened(index.parent / path), weight) for path, weight in entry["logs"]])
        if full.size > _QUICK_BYTES:
            shorter = [Source(run, [(log, 1)]) for log, _ in full.logs] + (
                [own[name].small] if name in own else []
            )
            small = min(shorter, key=lambda source: source.size)
        yield Case(rows[name], full, small, is_own=False)
