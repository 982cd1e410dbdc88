"""What SIMT functions cost within their core. `engine/native/timing/threads.cpp` adds the time of GM."""

from enum import IntEnum

import numpy as np

from ascsim.chips import Chip, Memory
from ascsim.engine.log import Column, Log, ThreadWork

WARP_SIZE = 32
ROUND_COST = np.dtype([("issue", "<f4"), ("banks", "<f4"), ("alone", "<f4"), ("first_request", "<u4")])
_ATOMICS = (ThreadWork.ATOMIC, ThreadWork.POSTED_ATOMIC)


class Cause(IntEnum):
    """Why threads take longer than their work needs."""

    UNCOALESCED_ACCESSES = 0
    BANK_CONFLICTS = 1
    DIVERGENCE = 2
    HOT_ATOMICS = 3

    @property
    def kind(self) -> str:
        """As the profile's advice names it."""
        return self.name.lower().replace("_", "-")


def start_cycles(functions: Column, chip: Chip) -> Column:
    """For each form of a SIMT function, until its warps run."""
    cycles: Column = np.ceil(functions["numbers"][:, 0] / WARP_SIZE) * chip.rates["warp_start_cycles"]
    return cycles


def _issue_cycles(simple: Column, divisions: Column, special: Column, chip: Chip) -> Column:
    rates = chip.rates
    cycles: Column = (
        simple * rates["warp_instruction_cycles"]
        + divisions * rates["warp_division_cycles"]
        + special * rates["warp_special_cycles"]
    )
    return cycles


def round_costs(rounds: Column, chip: Chip) -> Column:
    """A `ROUND_COST` for each round: see `RoundCost` in `engine/native/timing/rates.h`."""
    costs, rates = np.zeros(len(rounds), ROUND_COST), chip.rates
    if len(rounds):
        issue = _issue_cycles(rounds["simple"], rounds["divisions"], rounds["special"], chip)
        costs["issue"] = issue + rounds["ub_atomics"] * rates["ub_atomic_cycles"]
        costs["banks"] = rounds["bank_passes"] * rates["thread_bank_cycles"]
        costs["alone"] = (
            rounds["simple"] * rates["warp_latency"]
            + rounds["divisions"] * rates["warp_division_latency"]
            + rounds["special"] * rates["warp_special_latency"]
        )
        costs["first_request"] = rounds["requests"].cumsum() - rounds["requests"]
    return costs


class Demands:
    """Columns with a row for each of a log's tallies: the cycles that it asks of each unit."""

    def __init__(self, log: Log, chip: Chip) -> None:
        rates, tallies, form = chip.rates, log.tallies, log.tallies["form"]
        self.kind, work = log.forms["numbers"][form, 0], log.forms["numbers"][form, 1]
        computes = self.kind == ThreadWork.ARITHMETIC
        self.in_gm = log.forms["operands"]["memory"][form, 0] == Memory.GM
        self.in_gm &= ~computes & (self.kind != ThreadWork.FENCE)
        self.is_atomic = np.isin(self.kind, _ATOMICS)
        self.phase = np.repeat(np.arange(len(log.phases)), log.phases["tallies"])

        # ascsim_count_work in engine/native/abi.h describes the fields of `work`.
        simple, divisions, special = (work & 0xFFF, work >> 12 & 0xFF, work >> 20 & 0xFF)
        self.operations = np.where(computes, simple + divisions + special, 0) * tallies["lanes"]
        self.issue = tallies["issues"] * _issue_cycles(
            np.where(computes, simple, 1), computes * divisions, computes * special, chip
        )
        # Atomics in UB go a lane at a time. Lines of GM pass through the banks, where the threads' cache is.
        self.ub_atomics = (self.is_atomic & ~self.in_gm) * tallies["passes"] * rates["ub_atomic_cycles"]
        self.banks = ~self.is_atomic * tallies["passes"] * rates["thread_bank_cycles"]
