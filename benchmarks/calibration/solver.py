"""Fits the rates of both chips to the cases: Gauss-Newton over their logarithms."""

from __future__ import annotations

import multiprocessing
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from cases import Case
from priors import GROUPS, PRIORS

from ascsim.engine.log import Column

# Weights beside that of a duration. All errors are of logarithms.
_PIPE_WEIGHT = 0.4
_PRIOR_WEIGHT = 0.08
_LIKENESS_WEIGHT = 0.08  # A rate is likely to be as far from its prior as it is on the other chip.
_OUTLIER = 0.1  # beyond this, an error counts for less and less
_STEP, _NEAR, _MOST = 0.15, 0.5, 1  # for slopes; how far they hold; of one move
_FLAT = 3e-4  # a slope that does not matter
_REWEIGHINGS = 6
KEYS = list(PRIORS)
_PRIOR = np.log(list(PRIORS.values()))

_cases: Sequence[Case] = ()  # The workers inherit them, with their mapped logs.


def rates_of(point: Column, chip: str) -> dict[str, float]:
    return {
        name: value for (own, name), value in zip(KEYS, np.exp(point).tolist(), strict=True) if own == chip
    }


def _logarithms(index: int, point: Column, is_full: bool = False) -> Column:
    case = _cases[index]
    times, _ = case.estimated(case.full if is_full else case.small, rates_of(point, case.row["chip"]))
    return np.log(times)


def _slopes(index: int, point: Column, wanted: Column) -> Column:
    """By each wanted rate."""
    base, chip = _logarithms(index, point), _cases[index].row["chip"]
    slopes = np.zeros((len(base), len(KEYS)))
    for group in GROUPS:
        chosen = wanted & [own == chip and name in group for own, name in KEYS]
        if not chosen.any() or np.array_equal(_logarithms(index, point + _STEP * chosen), base):
            continue
        for key in np.flatnonzero(chosen):
            slopes[:, key] = (_logarithms(index, point + _STEP * np.eye(len(KEYS))[key]) - base) / _STEP
    # No time changes faster than a rate does, except where the order of the cores happens to change.
    return slopes.clip(-1, 1)


def _penalties() -> Column:
    """Each row, times a point's distance from the priors, is an error of its own."""
    units = np.eye(len(KEYS))
    alike = [units[a] - units[b] for a, b in combinations(range(len(KEYS)), 2) if KEYS[a][1] == KEYS[b][1]]
    return np.vstack([_PRIOR_WEIGHT * units, _LIKENESS_WEIGHT * np.array(alike)])


class Solver:
    def __init__(self, cases: Sequence[Case]) -> None:
        global _cases
        _cases = cases
        self._samples = np.array([case.sample for case in cases])
        self._targets = np.log([case.observed() for case in cases])
        self._used = ~np.isnan(self._targets)
        # The rows of a sample share their kernel and their measurer, so each counts for less.
        rows = Counter((case.sample, case.row["chip"]) for case in cases)
        shares = np.array([rows[case.sample, case.row["chip"]] ** -0.25 for case in cases])
        self._weights = np.outer(shares, [1, *[_PIPE_WEIGHT] * (self._targets.shape[1] - 1)])
        self._penalties = _penalties()
        self._scale = np.zeros_like(self._targets)  # from each case's small run to its full one
        self._known_slopes: list[tuple[Column, Column]] = []
        self._known_values: dict[bytes, Column] = {}

    @staticmethod
    def _each(function: Callable[..., Column], arguments: Sequence[tuple[object, ...]]) -> Column:
        with multiprocessing.get_context("fork").Pool() as pool:
            return np.array(pool.starmap(function, arguments, chunksize=4))

    def _values(self, point: Column) -> Column:
        if (key := point.tobytes()) not in self._known_values:
            self._known_values[key] = self._each(_logarithms, [(n, point) for n in range(len(_cases))])
        return self._known_values[key]

    def rescale(self, point: Column) -> None:
        """Makes the small runs agree with the full ones at this point."""
        full = self._each(_logarithms, [(n, point, True) for n in range(len(_cases))])
        self._scale = full - self._values(point)

    def _errors(self, point: Column) -> Column:
        return self._values(point) + self._scale - self._targets

    def _slopes_near(self, point: Column) -> Column:
        for known, slopes in reversed(self._known_slopes):
            if np.abs(known - point).max() < _NEAR:
                return slopes
        # A kernel that has had no use for a rate is not asked again.
        wanted = np.full((len(_cases), len(KEYS)), not self._known_slopes)
        for _, earlier in self._known_slopes:
            wanted |= (np.abs(earlier) * self._used[..., None]).max(axis=1) > _FLAT
        slopes = self._each(_slopes, [(n, point, own) for n, own in enumerate(wanted)])
        self._known_slopes.append((point, slopes))
        return slopes

    def _move(self, point: Column, used: Column) -> Column:
        """To the best point if the errors change by their slopes."""
        errors, slopes, weights = (
            self._errors(point)[used],
            self._slopes_near(point)[used],
            self._weights[used],
        )
        move = np.zeros(len(point))
        for _ in range(_REWEIGHINGS):
            trust = weights / np.sqrt(1 + ((errors + slopes @ move) / _OUTLIER) ** 2)
            matrix = np.vstack([slopes * trust[:, None], self._penalties])
            target = -np.concatenate([errors * trust, self._penalties @ (point - _PRIOR)])
            move = np.linalg.lstsq(matrix, target, rcond=None)[0]
        return move

    def _cost(self, point: Column) -> float:
        weights, errors = self._weights[self._used], self._errors(point)[self._used]
        misfit = (weights * _OUTLIER) ** 2 @ np.log1p((errors / _OUTLIER) ** 2)
        return float(misfit + np.sum((self._penalties @ (point - _PRIOR)) ** 2))

    def solve(self, point: Column, rounds: int = 8) -> Column:
        for _ in range(rounds):
            move, before = self._move(point, self._used).clip(-_MOST, _MOST), self._cost(point)
            tried = (point + share * move for share in (1, 0.4))
            point = next((each for each in tried if self._cost(each) < before), point)
            print(f"cost {before:.4f} -> {self._cost(point):.4f}", file=sys.stderr)
            if self._cost(point) > 0.99 * before:
                break
        return point

    def without(self, sample: str, best: Column) -> Column:
        """The fit to the other samples, by the slopes at the fit to all."""
        return best + self._move(best, (self._samples != sample)[:, None] & self._used)
