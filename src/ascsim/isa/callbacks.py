"""What a plan's NumPy callback works on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Operand:
    """A dense copy of a view. A callback assigns into both arrays of each output."""

    values: "np.ndarray[Any, Any]"
    # One uint8 an element: 0 if it is defined, else a tag for where it came from. Carry tags along with
    # the values, and join several with their maximum.
    undefined: "np.ndarray[Any, Any]"
