"""Python functions for instructions, generated from their signatures.

A call picks its overload by the types of its arguments, once for each combination. The overload is
straight-line code that packs the words of `isa/signature.py`.
"""

import inspect
import numbers
import struct
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from ascsim.engine.library import kernel_library
from ascsim.engine.sites import site_of
from ascsim.isa import signature as kinds
from ascsim.isa.dtypes import DataType
from ascsim.isa.instruction import Overload, instructions
from ascsim.isa.signature import REQUIRED, Kind
from ascsim.lang.core import Stop, running, scalar_bits, scalar_value
from ascsim.lang.tensors import GlobalAddress, GlobalTensor, LocalTensor

_TENSOR_CLASSES = {"local": LocalTensor, "global": GlobalTensor, "pointer": GlobalAddress}


@cache
def overloads_by_name() -> dict[str, list[Overload]]:
    named: dict[str, list[Overload]] = {}
    for instruction in instructions():
        for name in instruction.python_names:
            named.setdefault(name, []).extend(instruction.overloads)
    return named


def _accepts(kind: Kind, value: Any) -> bool:
    match kind:
        case kinds.TensorKind(form=form):
            return isinstance(value, _TENSOR_CLASSES[form])
        case kinds.ScalarKind():
            return isinstance(value, numbers.Number) or getattr(value, "shape", None) == ()
        case kinds.TypeKind():
            return isinstance(value, DataType)
        case kinds.IntKind():
            return hasattr(value, "__index__")
        case kinds.BoolKind():
            return isinstance(value, int) or type(value).__name__.startswith("bool")
        case kinds.EnumKind(enum=enum):
            return isinstance(value, enum) or type(value) is int
        case kinds.StructKind(struct=struct_type):
            return isinstance(value, struct_type)
        case kinds.ArrayKind(item=item):
            return hasattr(value, "__len__") and len(value) > 0 and _accepts(item, value[0])


class _Packer:
    """Builds the source of the expressions for an overload's words."""

    def __init__(self, overload: Overload) -> None:
        self.keys: list[str] = []
        self.values: list[str] = []
        self.names: dict[str, Any] = {}
        self.types: dict[str, str] = {}
        for parameter in overload.parameters:
            self._find_types(parameter.name, parameter.kind)
        for parameter in overload.parameters:
            self._add(parameter.name, parameter.kind)

    def _find_types(self, value: str, kind: Kind) -> None:
        if isinstance(kind, kinds.TensorKind | kinds.TypeKind) and isinstance(kind.element, str):
            self.types.setdefault(kind.element, value + ".dtype" * isinstance(kind, kinds.TensorKind))
        for part, part_kind in self._parts(value, kind):
            self._find_types(part, part_kind)

    @staticmethod
    def _parts(value: str, kind: Kind) -> list[tuple[str, Kind]]:
        if isinstance(kind, kinds.StructKind):
            return [(f"{value}.{field.name}", field.kind) for field in kind.fields]
        if isinstance(kind, kinds.ArrayKind):
            # A mask of 32-bit lanes may leave out its second word.
            short = isinstance(kind.item, kinds.IntKind)
            # A list of slices stops at its rank, and what stands in for the rest is never read.
            form = "({0}[{1}] if len({0}) > {1} else 0)" if short else "{0}[min({1}, len({0}) - 1)]"
            return [(form.format(value, index), kind.item) for index in range(kind.length)]
        return []

    def dtype(self, element: str | DataType, number: str = "0") -> str:
        """A scalar has its tensor's type; with no tensor, the first type parameter's or its own."""
        if isinstance(element, DataType):
            self.names[f"_{element.name}"] = element
            return f"_{element.name}"
        return self.types.get(element) or next(iter(self.types.values()), f"_natural_type({number})")

    def _add(self, value: str, kind: Kind) -> None:
        match kind:
            case kinds.TensorKind(form="pointer"):
                self.keys.append(f"{value}.dtype.code")
                self.values += (f"{value}.address", "0", "0", "0")
            case kinds.TensorKind():
                self.keys.append(f"{value}.key")
                self.values += (f"{value}.{word}" for word in ("address", "limit", "handle", "size"))
            case kinds.ScalarKind(element=element):
                self.keys.append(f"{self.dtype(element, value)}.code")
                self.values.append(f"_bits({self.dtype(element, value)}, {value})")
            case kinds.TypeKind():
                self.keys.append(f"{value}.code")
            case kinds.IntKind(bits=bits, static=static):
                (self.keys if static else self.values).append(f"_signed({value})" if bits == 64 else value)
            case kinds.BoolKind():
                self.keys.append(f"(1 if {value} else 0)")
            case kinds.EnumKind():
                self.keys.append(value)
            case _:
                for part in self._parts(value, kind):
                    self._add(*part)


def _natural_type(number: Any) -> DataType:
    from ascsim.isa import dtypes

    if hasattr(number, "dtype"):
        return dtypes.data_type(number.dtype.name)
    return dtypes.int32 if isinstance(number, int) else dtypes.float32


def _signed(value: Any) -> int:
    whole = int(value)
    return whole - (1 << 64) if whole >> 63 == 1 else whole


@cache
def _signature(overload: Overload) -> inspect.Signature:
    parameters = []
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    optional = False
    for item in overload.parameters:
        if item.default is REQUIRED and optional:
            kind = inspect.Parameter.KEYWORD_ONLY
        optional |= item.default is not REQUIRED
        default = inspect.Parameter.empty if item.default is REQUIRED else item.default
        parameters.append(inspect.Parameter(item.name, kind, default=default))
    return inspect.Signature(parameters)


@cache
def _compile(overload: Overload, given: tuple[str, ...]) -> Callable[..., Any]:
    """A function of the site and a tuple of these parameters: passing them on with * costs far more."""
    packer = _Packer(overload)
    words = [
        str(overload.opcode | len(packer.keys) << 32 | len(packer.values) << 48),
        *packer.keys,
        *packer.values,
    ]
    packer.names |= {item.name: item.default for item in overload.parameters if item.name not in given}
    match overload.instruction.result:
        case None:
            result = "None"
        case kinds.ScalarKind(element=element):
            result = f"_value({packer.dtype(element)}, _running.results[0])"
        case kinds.BoolKind():
            result = "bool(_running.results[0])"
        case kinds.IntKind(bits=64, signed=False):
            result = "_running.results[0] % (1 << 64)"
        case _:
            result = "_running.results[0]"
    source = (
        "def call(_site, _arguments):\n"
        f"    [{', '.join(given)}] = _arguments\n"
        f"    if _issue(_pack({', '.join(words)}), _site): raise _Stop\n"
        f"    return {result}\n"
    )
    scope = {
        **packer.names,
        "_running": running, "_Stop": Stop, "_bits": scalar_bits, "_value": scalar_value,
        "_signed": _signed, "_natural_type": _natural_type,
        "_issue": kernel_library().ascsim_try_issue,
        "_pack": struct.Struct(f"<{len(words)}q").pack,
    }
    exec(compile(source, f"<ascsim.lang {overload.instruction.label}>", "exec"), scope)
    return scope["call"]  # type: ignore[no-any-return]


def _choose(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Callable[..., Any]:
    fitting = []
    for overload in overloads_by_name()[name]:
        try:
            given = _signature(overload).bind(*arguments, **keywords).arguments
        except TypeError:
            continue
        if all(_accepts(p.kind, given[p.name]) for p in overload.parameters if p.name in given):
            fitting.append(overload)
    if fitting:
        arch = running.target.chip.arch
        best = next((o for o in fitting if arch in o.instruction.archs), fitting[0])
        return _compile(best, (*(p.name for p in best.parameters[: len(arguments)]), *keywords))
    described = [type(value).__name__ for value in arguments]
    described += [f"{keyword}={type(value).__name__}" for keyword, value in keywords.items()]
    raise TypeError(f"{name} cannot take ({', '.join(described)}). Its forms are:\n{_forms(name)}")


def _forms(name: str) -> str:
    forms = (
        ", ".join(parameter.name for parameter in overload.parameters)
        for overload in overloads_by_name()[name]
    )
    return "\n".join(f"    {name}({form})" for form in dict.fromkeys(forms))


def _type_or_item_type(value: Any) -> Any:
    return (list, type(value[0])) if isinstance(value, list | tuple) and value else type(value)


@cache
def function_for(name: str, depth: int = 1) -> Callable[..., Any]:
    """The function of this name. Findings point at the caller `depth` frames up."""
    overloads = overloads_by_name()[name]
    items = {
        p.kind.item
        for overload in overloads
        for p in overload.parameters
        if isinstance(p.kind, kinds.ArrayKind)
    }
    classify = _type_or_item_type if len(items) > 1 else type
    chosen: dict[tuple[Any, ...], Callable[..., Any]] = {}
    frame = sys._getframe

    def function(*arguments: Any, **keywords: Any) -> Any:
        key = (running.target.chip, *map(classify, arguments))
        if keywords:
            key = (*key, *keywords, *map(classify, keywords.values()))
        call = chosen.get(key)
        if call is None:
            call = chosen[key] = _choose(name, arguments, keywords)
        try:
            return call(site_of(frame(depth)), (*arguments, *keywords.values()) if keywords else arguments)
        except struct.error as error:
            raise TypeError(f"{name} needs whole numbers of at most 64 bits: {error}") from None

    function.__name__ = function.__qualname__ = name
    summaries = dict.fromkeys(inspect.getdoc(overload.instruction.function) for overload in overloads)
    function.__doc__ = "\n\n".join([*filter(None, summaries), _forms(name)])
    function.units = {overload.instruction.unit for overload in overloads}  # type: ignore[attr-defined]
    return function
