"""Small tables that instructions build as they run: runs of integers, and the fields of packed bytes."""

from ascsim.chips import Pipe
from ascsim.isa import dtypes as t
from ascsim.isa.dtypes import DataType
from ascsim.isa.microops import Function, Mode
from ascsim.isa.plan import Plan
from ascsim.isa.symbolic import Int, ceil_div
from ascsim.isa.views import Scalar, View

_ROW = 512  # its square is more elements than UB holds


def progression(plan: Plan, dtype: DataType, length: int, step: int = 1) -> View:
    """The constants 0, step, 2 * step and so on."""
    import numpy as np

    return plan.constant((np.arange(length) * step).astype(dtype.numpy))


def iota(plan: Plan, length: Int) -> View:
    """0, 1, 2 and so on as uint32, for a length that is not known yet."""
    columns, rows = progression(plan, t.uint32, _ROW), ceil_div(length, _ROW)
    starts, table = plan.temporary(t.uint32, (rows,)), plan.temporary(t.uint32, (rows, _ROW))
    plan.map(Pipe.V, Function.MUL, starts, columns[:rows], Scalar(t.uint32, _ROW))
    plan.map(Pipe.V, Function.ADD, table, starts[:, None], columns)
    return table.tensor.view((length,))


def unpack_fields(plan: Plan, packed: View, bits: int) -> View:
    """A byte for each field of each byte, on a new last axis."""
    fields = plan.temporary(t.uint8, (*packed.shape, 8 // bits))
    each = packed[(*(slice(None) for _ in packed.shape), None)]
    plan.map(
        Pipe.V, Function.FIELD, fields, each, progression(plan, t.uint8, 8 // bits), mode=Mode(bits=bits)
    )
    return fields
