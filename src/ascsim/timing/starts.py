"""What it costs to start a launch, which depends on what the chip still has from earlier ones."""

from enum import Enum, auto

from ascsim.chips import Chip
from ascsim.engine.log import THREADS, Log


class Start(Enum):
    FIRST = auto()  # a program's first launch: the chip has not translated any of its addresses
    COLD = auto()  # the kernel has run before, but L2 has neither its code nor its data
    WARM = auto()  # L2 has its code
    RUNNING = auto()  # the log goes on from an earlier part of one core's


def start_rates(log: Log, chip: Chip, start: Start) -> dict[str, float]:
    """The rates that the start decides. They take the place of the chip's own."""
    rates = chip.rates
    is_cold = start in (Start.FIRST, Start.COLD)
    # The caches of a core are empty in any case, so it fetches its code and its arguments from DRAM or L2.
    fetching = 1 if is_cold else (start is Start.WARM) * rates["l2_latency"] / rates["dram_latency"]
    # Where basic blocks were not counted, each call stands for the usual number of them.
    blocks = 0 if log.counts_blocks else rates["blocks_per_call"]
    is_mix = bool(log.header["cubes"][0] and log.header["vectors"][0])
    has_only_threads = log.forms["numbers"][log.forms["action"] == THREADS, 2].any()
    return {
        "launch_us": rates["launch_us"]
        + (start is Start.FIRST) * rates["first_launch_us"]
        + (is_cold and is_mix) * rates["mix_launch_us"],
        "block_cycles": (start is not Start.RUNNING) * rates["block_cycles"],
        "turnover_cycles": rates["thread_turnover_cycles"] if has_only_threads else 0,
        "start_cycles": fetching * rates["start_cycles"],
        "call_cycles": rates["call_cycles"] + blocks * rates["basic_block_cycles"],
        "new_call_cycles": fetching * (rates["new_call_cycles"] + blocks * rates["new_block_cycles"]),
        "new_block_cycles": fetching * rates["new_block_cycles"],
        "first_load_cycles": is_cold * rates["first_load_cycles"],
        "new_page_cycles": (start is Start.FIRST) * rates["new_page_cycles"],
    }
