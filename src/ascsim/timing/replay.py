"""Calls the native replay: `engine/native/timing/rates.h` has the other end."""

import ctypes
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ascsim.chips import Chip, Memory, Pipe
from ascsim.engine.library import library
from ascsim.engine.log import SCALAR_WORK, VECTOR_FUNCTION, Column, Log
from ascsim.timing.costs import costs_of
from ascsim.timing.functions import function_cycles
from ascsim.timing.starts import Start, start_rates
from ascsim.timing.threads import round_costs

_RATES = (
    *("call_cycles", "queue_call_cycles", "flag_cycles", "scalar_flag_cycles"),
    *("cross_core_cycles", "meeting_cycles", "queue_depth", "dispatch_cycles"),
    *("basic_block_cycles", "division_cycles", "new_call_cycles", "new_block_cycles"),
    *("block_cycles", "start_cycles", "turnover_cycles", "is_part"),
    *("l2_latency", "dram_latency", "store_latency", "transfer_interval"),
    *("l2_request_cycles", "dram_request_cycles", "first_load_cycles", "new_page_cycles"),
    *("dram_burst_bytes", "straddle_waste", "same_address_slowdown", "shared_line_cycles", "write_back_cost"),
)
_THREAD_RATES = (  # which a chip without SIMT lacks
    *(
        "thread_latency",
        "thread_l2_latency",
        "thread_dram_latency",
        "thread_load_cycles",
        "thread_store_cycles",
    ),
    *("thread_barrier_cycles", "thread_fence_cycles"),
    *("atomic_cycles", "posted_atomic_cycles", "posted_atomic_interval"),
)
_TIMES = np.dtype([("start", "<f8"), ("end", "<f8"), ("stall", "<f4"), ("loss", "<f4")])
_TOTALS = np.dtype(
    [("start", "<f8"), ("end", "<f8"), ("busy", "<f8", len(Pipe)), ("stall", "<f8", len(Pipe))]
)
_TRAFFIC_FIELDS = 7
_MOST_FORMS_REMEMBERED = 1000
_STUCK, _OUT_OF_MEMORY = 1, 2


class Replayed(NamedTuple):
    """The result of a replay. All times are in cycles."""

    times: Column  # of each entry
    totals: Column  # of each core
    traffic: Column
    start: dict[str, float]  # see `start_rates`


def dram_bytes_per_cycle(chip: Chip) -> float:
    return float(chip.rates["dram_gb_per_s"] * 1000 / chip.mhz)


def l2_bytes_per_cycle(chip: Chip) -> float:
    return float(chip.rates["l2_bytes_per_core"] * chip.cube_cores)


@lru_cache(maxsize=32)
def _remembered_costs(forms: bytes, layout: "np.dtype[Any]", chip: Chip) -> Column:
    return costs_of(np.frombuffer(forms, layout), chip)


def _costs(forms: Column, chip: Chip) -> Column:
    """The costs of the forms, from a cache where possible.

    Computing them takes longer than a small launch does, and such a launch is often repeated on other arrays.
    """
    if len(forms) > _MOST_FORMS_REMEMBERED:
        return costs_of(forms, chip)
    # Copy the raw bytes. A plain copy would leave the records' padding undefined, and it is part of the key.
    without_gm_addresses = forms.view(np.uint8).copy().view(forms.dtype)
    without_gm_addresses["operands"]["address"] *= without_gm_addresses["operands"]["memory"] != Memory.GM
    return _remembered_costs(without_gm_addresses.view(np.uint8).tobytes(), forms.dtype, chip)


def _all_costs(log: Log, chip: Chip) -> Column:
    costs, functions = _costs(log.forms, chip), log.forms["action"] == VECTOR_FUNCTION
    if functions.any():
        costs = costs.copy()
        costs["cycles"][functions] = function_cycles(log, chip)[log.forms["numbers"][functions, 0]]
    if not log.counts_blocks:
        costs, scalar = costs.copy(), log.forms["action"] == SCALAR_WORK
        costs["cycles"][scalar] += log.forms["numbers"][scalar, 0] * chip.rates["basic_block_cycles"]
    return costs


def replay(
    log: Log, chip: Chip, start: Start = Start.COLD, l2: int | None = None, is_part: bool = False
) -> Replayed | None:
    """None if the steps wait for each other for ever, which takes an order that only a race can give.

    `l2` is that of a `Warmth`. A log that `is_part` has only some steps of one core.
    """
    starting = start_rates(log, chip, start)
    named = {**chip.rates, **starting, "is_part": is_part}
    own = (*(named[name] for name in _RATES), *(named.get(name, 0) for name in _THREAD_RATES))
    rates = np.array([*own, dram_bytes_per_cycle(chip), l2_bytes_per_cycle(chip), chip.l2_bytes], float)
    result = (
        np.zeros(len(log.entries), _TIMES),
        np.zeros(len(log.core_ends), _TOTALS),
        np.zeros(_TRAFFIC_FIELDS),
    )
    first_rounds = np.append(0, log.phases["rounds"].cumsum(dtype=np.int64))
    costs = (_all_costs(log, chip), first_rounds, log.rounds, round_costs(log.rounds, chip), log.requests)
    inputs = (log.header, log.forms, log.entries, log.core_ends, rates, *costs)
    job = (*(part.ctypes.data for part in inputs), l2, *(part.ctypes.data for part in result))
    status = library().ascsim_replay((ctypes.c_void_p * len(job))(*job))
    if status == _OUT_OF_MEMORY:
        raise MemoryError("this computer has too little memory to time the launch")
    return None if status == _STUCK else Replayed(*result, starting)
