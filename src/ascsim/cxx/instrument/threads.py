"""Adds what SIMT threads need beyond the hooks for loads and stores.

The engine is told of volatile accesses and of misaligned ones. And it is told which calls and loops each
thread is in, so that lanes meet again where the source's branches do, whatever the optimiser moves.
"""

import re
from collections.abc import Iterable, Iterator

from ascsim.cxx.instrument.edits import Edits
from ascsim.system.llvm_ir import Function, Instruction, Module

_START = "@ascsim_bound_threads"
# A thread may park in these.
_MEETINGS = ("@ascsim_meet", "@ascsim_await_block", "@ascsim_poll", "@ascsim_thread_atomic")
_VOLATILE_ACCESSES = {"load": 0, "store": 1}  # see ascsim_poll in engine/native/abi.h
_ALIGNMENT = re.compile(r"\balign (\d+)")
_WIDEST_ALIGNMENT = 16  # No access of a chip needs more, and a NumPy array need not have more.
_ENGINE_ONLY = "nounwind willreturn memory(inaccessiblemem: readwrite)"


def instrument_threads(edits: Edits, all_are_threads: bool) -> None:
    """Unless `all_are_threads`, only what SIMT functions can call is taken to be threads' code."""
    module = edits.module
    starts = [call.function for call in module.callers[_START]]
    in_threads = set(module.functions.values()) if all_are_threads else _called_from(starts)
    parking = _may_park(module, in_threads)
    for function in module.users_functions():
        if function in in_threads:
            _check_alignment(edits, function)
            _keep_path(edits, function, [each for each in function.instructions if each in parking])
        for access in filter(_is_volatile, function.instructions):
            if "@ascsim_poll" not in module.declared:
                edits.declare("declare void @ascsim_poll(ptr, i32)")
            how = _VOLATILE_ACCESSES[access.opcode]
            edits.insert_before(access, f"call void @ascsim_poll(ptr {_pointer_of(access)}, i32 {how})")


def _pointer_of(access: Instruction) -> str:
    return access.operands[1].removeprefix("ptr ")


def _is_local(function: Function, pointer: str) -> bool:
    while (source := function.definitions.get(pointer)) and source.opcode == "getelementptr":
        pointer = source.values[1]
    return source.opcode == "alloca" if source else not pointer.startswith("%")


def _is_volatile(access: Instruction) -> bool:
    return (
        access.opcode in _VOLATILE_ACCESSES
        and access.text.startswith("volatile")
        and not _is_local(access.function, _pointer_of(access))
    )


def _called_from(starts: Iterable[Function]) -> set[Function]:
    found, pending = set(), list(starts)
    while pending:
        if (function := pending.pop()) not in found:
            found.add(function)
            callees = (function.module.functions.get(each.callee) for each in function.instructions)
            pending += filter(None, callees)
    return found


def _may_park(module: Module, functions: set[Function]) -> set[Instruction]:
    """The volatile accesses, and the calls in which a thread may wait for others."""

    def is_unknown(callee: str) -> bool:
        return callee.startswith(("%", "@_Z")) and callee not in module.functions

    pending = [
        each
        for function in functions
        for each in function.instructions
        if each.callee in _MEETINGS or is_unknown(each.callee) or _is_volatile(each)
    ]
    found: set[Instruction] = set()
    while pending:
        if (instruction := pending.pop()) not in found:
            found.add(instruction)
            pending += module.callers[instruction.function.name]
    return found


def _keep_path(edits: Edits, function: Function, parking: list[Instruction]) -> None:
    if not parking:
        return
    loops = [
        (first, end) for first, end in function.loops if any(first.line <= p.line <= end for p in parking)
    ]
    edits.declare(f"declare i32 @ascsim_path_depth() {_ENGINE_ONLY}")
    edits.declare(f"declare void @ascsim_path_step(i32, i32) {_ENGINE_ONLY}")
    edits.insert_before(function.instructions[0], "%ascsim.depth = call i32 @ascsim_path_depth()")
    steps = [*((first, 0) for first, _ in loops), *((each, 1) for each in parking)]
    for index, (at, is_inside) in enumerate(steps):
        level = sum(first.line < at.line + is_inside and at.line <= end for first, end in loops)
        edits.insert_before(at, f"%ascsim.depth.{index} = add i32 %ascsim.depth, {level}")
        edits.insert_before(at, f"call void @ascsim_path_step(i32 %ascsim.depth.{index}, i32 {at.line})")


def _accesses(instruction: Instruction) -> Iterator[tuple[str, int]]:
    """Each pointer that it reads or writes through, with the alignment that its type needs."""
    if instruction.opcode in ("load", "store"):
        # The accesses that `make_explicit` has added state none.
        for alignment in _ALIGNMENT.findall(instruction.text)[-1:]:
            yield _pointer_of(instruction), int(alignment)
    elif instruction.callee.startswith("@llvm.memcpy"):
        for operand, pointer in zip(instruction.operands[:2], instruction.values, strict=False):
            if stated := _ALIGNMENT.search(operand):
                yield pointer, int(stated[1])


def _check_alignment(edits: Edits, function: Function) -> None:
    for instruction in function.instructions:
        for pointer, alignment in _accesses(instruction):
            if alignment == 1 or _is_local(function, pointer):
                continue
            edits.declare("declare void @ascsim_misaligned(i64, i32) cold nomerge nounwind")
            edits.define(
                "void @ascsim.aligned(ptr %pointer, i32 %alignment)",
                """
                %address = ptrtoint ptr %pointer to i64
                %low = trunc i64 %address to i32
                %mask = sub i32 %alignment, 1
                %excess = and i32 %low, %mask
                %fits = icmp eq i32 %excess, 0
                br i1 %fits, label %done, label %misaligned
                misaligned: call void @ascsim_misaligned(i64 %address, i32 %alignment)
                br label %done
                done: ret void""",
            )
            edits.insert_before(
                instruction,
                f"call void @ascsim.aligned(ptr {pointer}, i32 {min(alignment, _WIDEST_ALIGNMENT)})",
            )
