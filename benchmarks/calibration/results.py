"""Sums up the errors, and writes those that the product quotes to the chip files.

    python benchmarks/calibration/results.py   # prints the tables of docs/timing.md

results.csv has the estimates for our kernels, and vendor_results.csv those for the rows' own sources.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import measurements
from plot import write_plot
from priors import CHIPS

import ascsim.chips
from ascsim.chips import find_chip
from ascsim.timing.accuracy import SHORT_US

OWN, VENDORS = (Path(__file__).with_name(name) for name in ("results.csv", "vendor_results.csv"))
_KINDS = "vector", "register", "copy", "matmul", "mixed", "SIMT"
_DISTINCT = 1.1  # Two timings count as a pair to be ordered if they differ by more than this.
_GAPS = 0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5
_TRUSTED = 2 / 3  # A gap is no tie if this share of such pairs is in order.
_ENOUGH_ROWS = 8  # for a range of their own


class Result(NamedTuple):
    id: str
    chip: str
    sample: str
    kind: str
    measured_us: float
    fitted_us: float
    left_out_us: float  # estimated by a fit without the row's sample

    @property
    def error(self) -> float:
        return self.left_out_us / self.measured_us - 1

    def __str__(self) -> str:
        fitted = self.fitted_us / self.measured_us - 1
        return f"{self.id:32}{self.measured_us:11.1f} us{fitted:+8.1%} fitted{self.error:+8.1%} left out"


def write_table(path: Path, results: Sequence[Result]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(Result._fields)
        writer.writerows((*result[:4], *(f"{time:.3f}" for time in result[4:])) for result in results)


def read_table(path: Path) -> list[Result]:
    with path.open(encoding="utf-8", newline="") as file:
        return [Result(*row[:4], *map(float, row[4:])) for row in list(csv.reader(file))[1:]]


def joined() -> list[Result]:
    """Each row once: with its own source if that was run, and else with our kernel."""
    return list({result.id: result for path in (OWN, VENDORS) for result in read_table(path)}.values())


def pairs(results: Sequence[Result]) -> Iterator[tuple[Result, Result]]:
    """Of one sample on one chip, the faster first."""
    for pair in combinations(sorted(results, key=lambda result: result.measured_us), 2):
        if pair[0][1:3] == pair[1][1:3]:
            yield pair


def _in_order(results: Sequence[Result], widest: float = np.inf) -> str:
    right = [
        a.left_out_us < b.left_out_us
        for a, b in pairs(results)
        if _DISTINCT < b.measured_us / a.measured_us < widest
    ]
    return f"{sum(right)} of {len(right)}"


def _groups(results: Sequence[Result]) -> Iterator[tuple[str, list[Result]]]:
    yield "All", list(results)
    yield "All but SIMT", [each for each in results if each.kind != "SIMT"]
    for kind in _KINDS:
        for chip in CHIPS:
            yield (
                f"{kind[0].upper()}{kind[1:]}, {chip}",
                [e for e in results if (e.kind, e.chip) == (kind, chip)],
            )
    yield "Scalar", [each for each in results if each.kind == "scalar"]
    yield f"Under {SHORT_US} µs", [each for each in results if each.measured_us < SHORT_US]


def summary(results: Sequence[Result]) -> str:
    lines = [
        "| Kernels | Rows | Samples | Median error | Within 20% | Worst | Pairs in order |",
        "|---" * 7 + "|",
    ]
    for name, group in _groups(results):
        if errors := [each.error for each in group]:
            sizes, samples = np.abs(errors), len({each.sample for each in group})
            figures = f"{np.median(sizes):.1%} | {np.mean(sizes <= 0.2):.0%} | {max(errors, key=abs):+.0%}"
            lines.append(f"| {name} | {len(group)} | {samples} | {figures} | {_in_order(group)} |")
    fitted = np.median([abs(each.fitted_us / each.measured_us - 1) for each in results])
    close = f"Of the pairs that differ by less than twice, {_in_order(results, 2)} are in order."
    return "\n".join([*lines, "", f"With no sample left out, the median error is {fitted:.1%}.", close])


def orders_by_gap(results: Sequence[Result]) -> dict[float, list[bool]]:
    """Whether each pair is in order, grouped by how far apart its estimates are."""
    ratios = [b.left_out_us / a.left_out_us for a, b in pairs(results)]
    return {
        high: [ratio > 1 for ratio in ratios if low < max(ratio, 1 / ratio) - 1 <= high]
        for low, high in pairwise(_GAPS)
    }


def _range(results: Sequence[Result]) -> list[float]:
    low, high = np.percentile([each.measured_us / each.left_out_us for each in results], [10, 90])
    return [round(min(float(low), 1), 2), round(max(float(high), 1), 2)]


def file_of(chip: str) -> Path:
    return Path(ascsim.chips.__file__).with_name(f"dav-{find_chip(chip).arch}.toml")


def store(chip: str, rates: dict[str, float]) -> None:
    path = file_of(chip)
    text = path.read_text(encoding="utf-8")
    for name, value in rates.items():
        text = re.sub(rf"(?m)^{name} = \S+", f"{name} = {value:g}", text)
    path.write_text(text, encoding="utf-8")


def publish() -> None:
    """Writes the plot, and each chip's ranges and tie."""
    results = joined()
    write_plot((each.chip, each.measured_us, each.error) for each in results)
    tie = max(gap for gap, orders in orders_by_gap(results).items() if np.mean(orders) < _TRUSTED)
    for chip in CHIPS:
        store(chip, {"tie": tie})
        own = [each for each in results if each.chip == chip]
        groups = {kind: [each for each in own if each.kind == kind] for kind in (*_KINDS, "scalar")}
        # SIMT is far less sure than the rest, and always has a range of its own.
        plain = [each for each in own if each.kind != "SIMT"]
        ranges = {"all": _range(plain), "short": _range([e for e in plain if e.measured_us < SHORT_US])}
        ranges |= {kind: _range(group) for kind, group in groups.items() if len(group) >= _ENOUGH_ROWS}
        head, title, _ = file_of(chip).read_text(encoding="utf-8").partition("[rates.ranges]\n")
        lines = "".join(f"{kind} = {ends}\n" for kind, ends in ranges.items())
        file_of(chip).write_text(head + title + lines, encoding="utf-8")


if __name__ == "__main__":
    blind = {name for name, row in measurements().items() if row["blind"]}
    for title, table in (
        ("The rows of the fit", [each for each in joined() if each.id not in blind]),
        ("The blind rows", [each for each in joined() if each.id in blind]),
        ("Our kernels", read_table(OWN)),
    ):
        print(title, summary(table), sep="\n\n", end="\n\n")
    for gap, orders in orders_by_gap(joined()).items():
        print(f"Estimates up to {gap:.0%} apart: {sum(orders)} of {len(orders)} pairs are in order.")
