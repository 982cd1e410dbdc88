"""The time of a core that is still running. `engine/native/core/clock.cpp` has the other end."""

import struct
from dataclasses import replace
from functools import lru_cache

from ascsim.chips import Chip
from ascsim.engine.log import Log
from ascsim.engine.machine import target_of
from ascsim.timing.replay import replay
from ascsim.timing.starts import Start

_HEAD = struct.Struct("<4q")


@lru_cache(maxsize=16)
def _share_of(chip: Chip, cores: int) -> Chip:
    """The chip as one core sees it, if so many others do as it does."""
    shared = {name: chip.rates[name] / cores for name in ("dram_gb_per_s", "l2_bytes_per_core")}
    return replace(chip, rates={**chip.rates, **shared}, l2_bytes=chip.l2_bytes // cores)


def read_clock(request: bytes) -> bytes:
    """In ticks: when the scalar unit ends these steps, when all pipes do, and how long a reading takes."""
    _, target, cores, is_first = _HEAD.unpack_from(request)
    chip, log = target_of(target).chip, Log(request[_HEAD.size :])
    rates = chip.rates
    reading = rates["call_cycles"] + rates["blocks_per_call"] * rates["basic_block_cycles"]
    replayed = replay(log, _share_of(chip, cores), Start.COLD if is_first else Start.RUNNING, is_part=True)
    scalar_end = end = 0.0
    if replayed and len(replayed.times):
        scalar_end, end = replayed.times["end"][-1], replayed.totals["end"][0]
    return struct.pack(
        "<3d", *(cycles * chip.system_cycle_mhz / chip.mhz for cycles in (scalar_end, end, reading))
    )
