"""What the benchmarks share. Each figure is a ratio of two times taken in one run, turn by turn."""

import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def best_times(*works: Callable[[], object], rounds: int = 15) -> list[float]:
    """The least seconds of each, after a round to warm up."""
    times = [float("inf")] * len(works)
    for round_number in range(rounds + 1):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            if round_number:
                times[index] = min(times[index], time.perf_counter() - start)
    return times


def show(
    what: str, ratio: float, *, at_most: float | None = None, at_least: float | None = None, note: str = ""
) -> None:
    met = (at_most is None or ratio <= at_most) and (at_least is None or ratio >= at_least)
    target = f"<= {at_most}" if at_most else f">= {at_least}" if at_least else ""
    verdict = ("met" if met else "MISSED") if target else ""
    print(f"{what:<62} {ratio:7.2f}x  {target:<7} {verdict:<6}  {note}", flush=True)
