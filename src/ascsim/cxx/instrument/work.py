"""Makes device code tell the timing model how much arithmetic it does.

Each line of each basic block reports its instructions, if a launch is being timed. They are counted before
optimisation, and without the loads and stores, which the engine sees for itself.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from ascsim.cxx.instrument.edits import Edits
from ascsim.system.llvm_ir import Function, Instruction, Module

IS_TIMED = "declare i32 @ascsim_counts_work() nounwind willreturn speculatable memory(none)"
_START, _ATOMIC = "@ascsim_bound_threads", "@ascsim_thread_atomic"
_SIMPLE = {
    *("add", "sub", "mul", "shl", "lshr", "ashr", "and", "or", "xor", "icmp", "select", "switch"),
    *("fadd", "fsub", "fmul", "fcmp", "fptosi", "fptoui", "sitofp", "uitofp", "fpext", "fptrunc"),
}
_DIVISIONS = {"sdiv", "udiv", "srem", "urem"}
# The host's functions behind what a chip has a unit for, and behind what it computes as a series.
_SPECIAL = re.compile(r"@(llvm\.)?(exp|exp2|log|log2|sqrt)(f|f64|\.f\d\d)?")
_SERIES_STEPS = {  # about as many operations as the toolkit's versions have
    **dict.fromkeys(("tanh", "cosh", "pow", "exp10", "expm1", "log10", "log1p"), 10),
    **dict.fromkeys(("sinh", "acosh", "atanh", "erf"), 20),
    **dict.fromkeys(("asin", "acos", "asinh"), 40),
    **dict.fromkeys(("sin", "cos", "tan", "atan", "cbrt", "erfc", "fmod"), 60),
    "atan2": 100,
    **dict.fromkeys(("lgamma", "tgamma"), 190),
}
_SERIES = re.compile(rf"@(?:llvm\.)?({'|'.join(_SERIES_STEPS)})(?:f|f64|\.f\d\d)?")
_CONSTANT_DIVISION_STEPS, _LONG_DIVISION = 3, 4  # the latter in divisions of 32 bits
_CONSTANT = re.compile(r"-?\d+")


@dataclass
class _Stretch:
    """Instructions that report together, before the first of them."""

    first: Instruction
    waits: bool = False
    uses_result: bool = False
    simple: int = 0
    divisions: int = 0
    special: int = 0

    def packed(self) -> int:
        """See ascsim_count_work in engine/native/abi.h."""
        counts = min(self.simple, 0xFFF) | min(self.divisions, 0xFF) << 12 | min(self.special, 0xFF) << 20
        return counts | self.waits << 28 | self.uses_result << 29


def count_work(edits: Edits, all_are_threads: bool) -> None:
    """Unless `all_are_threads`, only what SIMT functions can call is counted."""
    module = edits.module
    starts = (
        module.users_functions() if all_are_threads else (call.function for call in module.callers[_START])
    )
    library, base = _Library(module), 0
    # Positions rise through a function, and from callees to callers. So a lane that is in a call is behind.
    for function in _callees_first(starts):
        if not function.is_users:
            continue
        _declare(edits)
        jumps_back = _jumps_back(function)
        for stretch in _stretches(function, library, jumps_back):
            position = base + jumps_back.get(stretch.first, stretch.first.line) - function.first
            edits.insert_before(
                stretch.first, f"call void @ascsim.work(i32 {position}, i32 {stretch.packed()})"
            )
        base += function.last - function.first


def _declare(edits: Edits) -> None:
    edits.declare(IS_TIMED)
    edits.declare(
        "declare void @ascsim_count_work(i32, i32) "
        "cold nomerge nounwind willreturn memory(inaccessiblemem: readwrite)"
    )
    edits.define(
        "void @ascsim.work(i32 %position, i32 %work)",
        """
        %counts = call i32 @ascsim_counts_work()
        %is_timed = icmp ne i32 %counts, 0
        br i1 %is_timed, label %count, label %done
        count: call void @ascsim_count_work(i32 %position, i32 %work)
        br label %done
        done: ret void""",
    )


def _callees_first(starts: Iterable[Function]) -> Iterator[Function]:
    seen: set[Function] = set()
    pending = [(function, False) for function in starts]
    while pending:
        function, is_expanded = pending.pop()
        if is_expanded:
            yield function
        elif function not in seen:
            seen.add(function)
            callees = (function.module.functions.get(each.callee) for each in function.instructions)
            pending += [(function, True), *((callee, False) for callee in callees if callee)]


def _jumps_back(function: Function) -> dict[Instruction, int]:
    """Each jump to the start of a loop, with the line of that loop's last one. Lanes meet again there."""
    begun: set[str] = set()
    targets: dict[Instruction, str] = {}
    for instruction in function.instructions:
        begun.add(instruction.block)
        if instruction.opcode == "br":
            targets.update((instruction, to) for to in function.successors[instruction.block] if to in begun)
    ends = {target: jump.line for jump, target in targets.items()}
    return {jump: ends[target] for jump, target in targets.items()}


class _Library:
    """Our headers imitate the chip's instructions at length, so a call is judged by what it comes down to."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.contents = cache(self._contents)

    def _contents(self, name: str) -> frozenset[str]:
        """The names of what it calls at any depth and its own, and `fdiv` if it divides floats."""
        function = self._module.functions.get(name)
        inside = (
            each for callee in _callees_first([function] if function else []) for each in callee.instructions
        )
        return frozenset({name, *(each.callee or each.opcode for each in inside)})

    def add_call(self, stretch: _Stretch, call: Instruction) -> None:
        contents = self.contents(call.callee)
        if series := [_SERIES_STEPS[found[1]] for found in map(_SERIES.fullmatch, contents) if found]:
            stretch.simple += max(series)
        elif "fdiv" in contents or any(map(_SPECIAL.fullmatch, contents)):
            stretch.special += 1
        elif _ATOMIC in contents:
            stretch.uses_result = bool(call.result and call.function.users[call.result])
        elif call.result and "@ascsim_coordinate" not in contents:
            stretch.simple += 1


def _add_arithmetic(stretch: _Stretch, instruction: Instruction) -> None:
    opcode, is_long = instruction.opcode, " i64 " in f" {instruction.text}"
    if opcode in _DIVISIONS and not _CONSTANT.fullmatch(divisor := instruction.values[1]):
        stretch.divisions += _LONG_DIVISION if is_long else 1
    elif opcode in _DIVISIONS:
        stretch.simple += (1 if int(divisor).bit_count() == 1 else _CONSTANT_DIVISION_STEPS) << is_long
    elif opcode in ("fdiv", "frem"):
        stretch.special += 1
    elif opcode in _SIMPLE:
        stretch.simple += 1 << is_long
    elif opcode == "br":
        stretch.simple += instruction.text.startswith("i1")
    else:
        stretch.simple += _has_index(instruction)


def _has_index(instruction: Instruction) -> bool:
    return instruction.opcode == "getelementptr" and any(value[0] == "%" for value in instruction.values[2:])


def _is_element(function: Function, pointer: str) -> bool:
    """Whether it points into an array, at a place that is computed."""
    while (source := function.definitions.get(pointer)) and source.opcode == "getelementptr":
        if _has_index(source):
            return True
        pointer = source.values[1]
    return False


def _stretches(function: Function, library: _Library, jumps_back: dict[Instruction, int]) -> list[_Stretch]:
    """A warp issues the loads of a block together, unless one's address comes from another."""
    stretches: list[_Stretch] = []
    block, place = "", None
    loaded: set[str] = set()  # the values and variables that come from loads which may be under way
    for each in function.instructions:
        opcode, callee = each.opcode, function.module.functions.get(each.callee)
        if opcode in ("alloca", "phi", "landingpad") or each.callee.startswith("@llvm.lifetime"):
            continue
        if opcode == "br" and each.text.startswith("label") and each not in jumps_back:
            continue
        inputs = each.values if opcode not in ("br", "switch", "ret", "unreachable") else []
        pointers = inputs[1:2] if opcode == "load" else inputs if callee else []
        reads = any(_is_element(function, pointer) for pointer in pointers)
        waits = (each.block != block and bool(block)) or (reads and not loaded.isdisjoint(pointers))
        own_place = each.place or place
        is_call = callee is not None and (callee.is_users or _ATOMIC in library.contents(each.callee))
        if waits or is_call or each in jumps_back or own_place != place or not stretches:
            stretches.append(_Stretch(each, waits))
        if waits:
            loaded.clear()
        block, place = each.block, own_place
        if reads or not loaded.isdisjoint(inputs):
            loaded.add(inputs[1] if opcode == "store" else each.result)
        if not each.callee:
            _add_arithmetic(stretches[-1], each)
        elif not (callee and callee.is_users):
            library.add_call(stretches[-1], each)
    return [each for each in stretches if each.packed() or each.first.callee or each.first in jumps_back]
