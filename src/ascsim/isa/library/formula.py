"""Arithmetic on whole arrays, written as expressions. Each operator adds one step on pipe V."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias, Union

from ascsim.chips import Pipe
from ascsim.isa import dtypes as t
from ascsim.isa.dtypes import DataType
from ascsim.isa.microops import PLAIN, Function, Mode, Reduction, Rounding
from ascsim.isa.plan import Plan
from ascsim.isa.symbolic import Int, Sym
from ascsim.isa.views import Scalar, Store, View

Operand: TypeAlias = Union["Array", float]

_COMPARISONS = (Function.LESS, Function.LESS_EQUAL, Function.EQUAL, Function.NOT_EQUAL)
# A chip builds these from its basic instructions. The counts are estimates from the usual series.
_CYCLES = {
    **dict.fromkeys((Function.SIN, Function.COS, Function.TAN), 32),
    **dict.fromkeys((Function.ASIN, Function.ACOS), 60),
    **dict.fromkeys((Function.ATAN, Function.ERFC), 40),
    **dict.fromkeys((Function.SINH, Function.COSH, Function.ACOSH, Function.ATANH, Function.MOD), 10),
    **dict.fromkeys((Function.ERF, Function.ASINH, Function.POW), 28),
    Function.TANH: 11,
    Function.LGAMMA: 70,
}


def _is_one(extent: Int) -> bool:
    return isinstance(extent, int) and extent == 1


def _joint_shape(views: Sequence[View]) -> tuple[Int, ...]:
    rank = max(len(view.shape) for view in views)
    shapes = [(1,) * (rank - len(view.shape)) + view.shape for view in views]
    return tuple(next((n for n in extents if not _is_one(n)), 1) for extents in zip(*shapes, strict=True))


def _operator(function: Function, swap: bool = False) -> Callable[["Array", Operand], "Array"]:
    def method(self: "Array", other: Operand) -> "Array":
        return self.like(other).apply(function, self) if swap else self.apply(function, other)

    return method


class Array:
    """Elements in a view. Operands broadcast as in NumPy.

    A float32 tensor is read where it lies, so store results only after all the arithmetic.
    """

    def __init__(self, plan: Plan, view: View) -> None:
        self.plan, self.view = plan, view

    __add__, __radd__ = _operator(Function.ADD), _operator(Function.ADD, swap=True)
    __sub__, __rsub__ = _operator(Function.SUB), _operator(Function.SUB, swap=True)
    __mul__, __rmul__ = _operator(Function.MUL), _operator(Function.MUL, swap=True)
    __truediv__, __rtruediv__ = _operator(Function.DIV), _operator(Function.DIV, swap=True)
    __lt__, __gt__ = _operator(Function.LESS), _operator(Function.LESS, swap=True)
    __and__, __or__, __xor__ = _operator(Function.AND), _operator(Function.OR), _operator(Function.XOR)
    maximum, minimum = _operator(Function.MAX), _operator(Function.MIN)
    equal, not_equal = _operator(Function.EQUAL), _operator(Function.NOT_EQUAL)

    def __getitem__(self, index: "Int | slice | tuple[Int | slice | None, ...] | None") -> "Array":
        return Array(self.plan, self.view[index])

    def split(self, axis: int, outer: Int, inner: Int) -> "Array":
        return Array(self.plan, self.view.split(axis, outer, inner))

    def reshape(self, *shape: Int) -> "Array":
        """Gives the same elements another shape. The array must be dense."""
        view = self.view
        return Array(self.plan, view.tensor.view(shape, offset=view.offset, dtype=view.dtype))

    def __abs__(self) -> "Array":
        return self.apply(Function.ABS)

    def exp(self) -> "Array":
        return self.apply(Function.EXP)

    def log(self) -> "Array":
        return self.apply(Function.LOG)

    def sqrt(self) -> "Array":
        return self.apply(Function.SQRT)

    def rsqrt(self) -> "Array":
        return self.apply(Function.RSQRT)

    def rounded(self, rounding: Rounding) -> "Array":
        return self.apply(Function.ROUND, mode=Mode(rounding))

    def like(self, value: Operand) -> "Array":
        """The value as an array. A plain number is given this array's type."""
        if isinstance(value, Array):
            return value
        return Array(self.plan, Scalar.of(self.view.dtype, value).view())

    def _step(self, function: Function, dtype: DataType, views: Sequence[View], mode: Mode) -> "Array":
        result = self.plan.temporary(dtype, _joint_shape(views))
        self.plan.map(Pipe.V, function, result, *views, mode=mode)
        return self._with_cycles(result, _CYCLES.get(function, 1))

    def _with_cycles(self, result: View, cycles: int) -> "Array":
        """Records the cycles per repeat of the step that has just written `result`.

        Without them, the timing model takes a step that writes a temporary to cost nothing.
        """
        steps = self.plan.steps
        if result.shape and steps and steps[-1].views[:1] == (result,):
            steps[-1] = replace(steps[-1], numbers=(cycles,))
        return Array(self.plan, result)

    def apply(self, function: Function, *others: Operand, mode: Mode = PLAIN) -> "Array":
        dtype = t.uint8 if function in _COMPARISONS else self.view.dtype
        return self._step(function, dtype, [self.view, *(self.like(o).view for o in others)], mode)

    def select(self, chosen: "Array", other: Operand) -> "Array":
        """`chosen` where this array's byte is not 0, else `other`."""
        views = [self.view, chosen.view, chosen.like(other).view]
        return self._step(Function.SELECT, chosen.view.dtype, views, PLAIN)

    def astype(self, dtype: DataType, mode: Mode = PLAIN) -> "Array":
        return self if dtype is self.view.dtype else self._step(Function.CONVERT, dtype, [self.view], mode)

    def copy(self) -> "Array":
        return self._step(Function.COPY, self.view.dtype, [self.view], PLAIN)

    def fold(self, reduction: Reduction, axis: int = -1) -> "Array":
        """Reduces along an axis, which stays in the result with an extent of 1."""
        rank = len(self.view.shape)
        axis %= rank
        source = self.view.transpose(*(n for n in range(rank) if n != axis), axis)
        result = self.plan.temporary(source.dtype, source.shape[:-1])
        self.plan.reduce(Pipe.V, reduction, result, source)
        return self._with_cycles(result, 1)[(*(slice(None),) * axis, None)]

    def sum(self, axis: int = -1) -> "Array":
        return self.fold(Reduction.SUM, axis)

    def max(self, axis: int = -1) -> "Array":
        return self.fold(Reduction.MAX, axis)

    def mean(self, axis: int = -1) -> "Array":
        return self.sum(axis) / number(self.plan, self.view.shape[axis])

    def store(self, out: View, mode: Mode | None = None) -> None:
        """Converts and broadcasts as needed."""
        plan, view = self.plan, self.view
        last = plan.steps[-1] if plan.steps else None
        if (
            last
            and last.views[:1] == (view,)
            and view.tensor.memory is Store.TEMPORARY
            and view.dtype is out.dtype
            and len(view.shape) == len(out.shape) == len(last.views[-1].shape)
            and all(map(_same_extent, view.shape, out.shape))
        ):
            plan.steps[-1] = replace(last, views=(out, *last.views[1:]))  # saves a copy
            self.view = out
        else:
            plan.copy(Pipe.V, out, view, mode or plan.float_mode(out.dtype))


def _same_extent(first: Int, second: Int) -> bool:
    """Whether two extents are equal in every call."""
    if isinstance(first, Sym):
        return isinstance(second, Sym) and first.node == second.node
    return isinstance(second, int) and first == second


def exact(plan: Plan, source: View | Scalar) -> Array:
    """The operand as an array of its own type."""
    return Array(plan, source.view() if isinstance(source, Scalar) else source)


def load(plan: Plan, source: View | Scalar) -> Array:
    """The operand as an array of float32."""
    return exact(plan, source).astype(t.float32)


def widened(plan: Plan, source: View | Scalar) -> Array:
    """Floats as float32, and integers in their own type."""
    return (load if source.dtype.is_float else exact)(plan, source)


def number(plan: Plan, value: Int) -> Array:
    """An integer of the call, as float32."""
    return load(plan, Scalar(t.int64, value))
