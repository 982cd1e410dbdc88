"""pyasc's helpers that need no instruction."""

import builtins
import sys
from typing import Any

from ascsim.chips import Memory
from ascsim.engine.sites import site_of
from ascsim.isa.views import BLOCK_BYTES
from ascsim.lang.calls import function_for
from ascsim.lang.core import fail, running

range = static_range = builtins.range
DEFAULT_C0_SIZE = ONE_BLK_SIZE = BLOCK_BYTES
TOTAL_L1_SIZE, TOTAL_L0C_SIZE = Memory.L1, Memory.L0C


def property(prop: int) -> int:
    """The value of one of the four constants above, of which two depend on the chip."""
    return running.target.chip.capacity[prop] if isinstance(prop, Memory) else prop


def ascend_is_aic() -> bool:
    """Whether this is a cube core. A coupled chip's core is both kinds."""
    return running.target.on_cube or running.target.chip.coupled


def ascend_is_aiv() -> bool:
    return not running.target.on_cube


def ceildiv(value: int, divisor: int) -> int:
    return -(-value // divisor)


def static_assert(condition: bool, message: str = "") -> None:
    if not condition:
        raise fail("bad-argument", f"static_assert failed: {message}".rstrip(": "), site_of(sys._getframe(1)))


def printf(desc: str, *params: Any) -> None:
    sys.stdout.write(desc % params)


def trap() -> None:
    raise fail("crash", "the kernel called trap", site_of(sys._getframe(1)))


def get_mrg_sort_result() -> tuple[int, ...]:
    """How many records the last merge took from each of its four lists."""
    counts = function_for("get_mrg_sort_counts", depth=2)()
    return tuple(counts >> shift & 0xFFFF for shift in (0, 16, 32, 48))
