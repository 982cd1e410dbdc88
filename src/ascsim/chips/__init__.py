"""The chips that can be simulated."""

from ascsim.chips.catalog import all_chips, find_chip
from ascsim.chips.model import Chip, Memory, Pipe

__all__ = ["Chip", "Memory", "Pipe", "all_chips", "find_chip"]
