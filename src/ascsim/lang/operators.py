"""Whole-tensor arithmetic: `dst[:] = a / b`, which is C++'s `dst = a / b`."""

from collections.abc import Callable
from dataclasses import dataclass

from ascsim.lang.calls import function_for
from ascsim.lang.tensors import LocalTensor

_INSTRUCTIONS = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "truediv": "div",
    "and": "bitwise_and",
    "or": "bitwise_or",
}


@dataclass(frozen=True)
class Expression:
    """Computes nothing until it is assigned to a tensor, over whose whole length it then runs."""

    instruction: str
    left: LocalTensor
    right: LocalTensor


def _operator(instruction: str) -> Callable[[LocalTensor, LocalTensor], Expression]:
    return lambda left, right: Expression(instruction, left, right)


def _assign(tensor: LocalTensor, where: slice, value: Expression) -> None:
    if not isinstance(value, Expression):
        raise TypeError("only an expression of two tensors can be assigned; use set_value for an element")
    dst = tensor[slice(None) if where is ... else where]
    function_for(value.instruction, depth=2)(dst, value.left, value.right, dst.size)


def install() -> None:
    for method, instruction in _INSTRUCTIONS.items():
        setattr(LocalTensor, f"__{method}__", _operator(instruction))
    LocalTensor.__setitem__ = _assign  # type: ignore[attr-defined]
