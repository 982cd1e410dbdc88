"""Registers that the vector unit writes as it works. They live in `Memory.STATE`."""

from enum import IntEnum

from ascsim.chips import Memory, Pipe
from ascsim.isa.dtypes import DataType
from ascsim.isa.plan import Plan
from ascsim.isa.steps import Action
from ascsim.isa.symbolic import Int
from ascsim.isa.views import Use, View

_PRIVATE_EVENT = 8  # past the ids that kernels have


class State(IntEnum):
    """Each one's address."""

    COMPARE_MASK = 512
    SUM = 544
    EXTREME = 552  # a value, and then its index
    KEPT = 568  # how many elements GatherMask kept
    MERGED = 576  # how many records MrgSort took from each list
    ADJUSTED = 584  # whether AdjustSoftMaxRes found a row
    SQUEEZED = 640  # how many bytes Reg::Squeeze kept
    AR = 648  # how many bytes have been stored after Reg::Squeeze

    def view(self, dtype: DataType, *shape: Int) -> View:
        return Plan.fixed(Memory.STATE, int(self), dtype).view(shape).used(Use.PIPELINED)


def wait_for_vector(plan: Plan) -> None:
    """The scalar unit waits, as it does inside the calls that hand it a result."""
    plan.control(Action.SET_FLAG, Pipe.V, Pipe.S, _PRIVATE_EVENT)
    plan.control(Action.WAIT_FLAG, Pipe.S, Pipe.V, _PRIVATE_EVENT)


def read_state(plan: Plan, view: View) -> None:
    wait_for_vector(plan)
    plan.load(view)
