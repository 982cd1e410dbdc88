"""Fits the timing model's rates to measurements.csv, and measures how well such a fit predicts.

    python benchmarks/calibration/fit.py --logs DIR           # the errors of the rates in the chip files
    python benchmarks/calibration/fit.py --logs DIR --refit   # fits anew, and rewrites the rates and results

Running the kernels takes some four minutes of CPU, and a refit some fifteen.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import results
from cases import Case, own_cases, recorded_cases
from priors import CHIPS
from results import Result
from runs import HERE
from solver import KEYS, Solver, rates_of

from ascsim.chips import find_chip

ALL = ""  # in place of a sample that is left out
Folds = dict[str, dict[str, dict[str, float]]]  # the rates of each chip, without each sample


def refit(cases: Sequence[Case]) -> Folds:
    """Starts from the rates in the chip files."""
    solver, best = Solver(cases), np.log([find_chip(chip).rates[name] for chip, name in KEYS])
    for _ in range(2):
        solver.rescale(best)
        best = solver.solve(best)
    folds: Folds = {}
    for chip in CHIPS:
        samples = sorted({case.sample for case in cases if case.row["chip"] == chip})
        points = {ALL: best} | {sample: solver.without(sample, best) for sample in samples}
        folds[chip] = {
            sample: {name: float(f"{rate:.3g}") for name, rate in rates_of(point, chip).items()}
            for sample, point in points.items()
        }
    return folds


def judge(case: Case, folds: Folds) -> Result:
    chip = case.row["chip"]
    rates = folds[chip][ALL], folds[chip].get(case.sample, folds[chip][ALL])
    (fitted, kind), (left_out, _) = (case.estimated(case.full, each) for each in rates)
    return Result(case.name, chip, case.sample, kind, case.observed()[0], fitted[0], left_out[0])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--logs", type=Path, required=True, help="a folder that keeps our kernels' logs")
    parser.add_argument("--recordings", type=Path, help="an index of logs of the rows' own sources")
    parser.add_argument("--refit", action="store_true")
    arguments = parser.parse_args()
    arguments.logs.mkdir(parents=True, exist_ok=True)
    own = {case.name: case for case in own_cases(arguments.logs)}
    recorded = (
        {case.name: case for case in recorded_cases(arguments.recordings, own)}
        if arguments.recordings
        else {}
    )
    path = HERE / "folds.json"
    if arguments.refit:
        folds = refit([case for case in (own | recorded).values() if not case.row["blind"]])
        path.write_text(
            json.dumps(folds, separators=(",", ":")).replace("},", "},\n") + "\n", encoding="utf-8"
        )
        for chip in CHIPS:
            results.store(chip, folds[chip][ALL])
    folds = json.loads(path.read_text(encoding="utf-8"))
    for table, cases in (results.OWN, own), (results.VENDORS, recorded):
        if judged := [judge(case, folds) for case in cases.values()]:
            print(*judged, results.summary(judged), sep="\n")
            if arguments.refit:
                results.write_table(table, judged)
    if arguments.refit:
        results.publish()


if __name__ == "__main__":
    main()
