"""Operator projects: an op_host/ that defines and tiles an operator, and an op_kernel/ that computes it."""

from ascsim.cxx.operators.host import TilingError
from ascsim.cxx.operators.load import Operator, load_operator
from ascsim.cxx.operators.tiling import Tiling

__all__ = ["Operator", "Tiling", "TilingError", "load_operator"]
