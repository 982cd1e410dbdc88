"""A launch's instruction log: `LogEntry` in `engine/native/log.h`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascsim.chips import Memory, Pipe
from ascsim.isa.dtypes import DATA_TYPES, DataType
from ascsim.isa.instruction import find_overload
from ascsim.isa.steps import Action

_OPERAND = np.dtype(
    [
        *(("address", "<i8"), ("elements", "<i8"), ("burst", "<i4"), ("pitch", "<i4")),
        *(("memory", "u1"), ("type", "u1"), ("cache_mode", "u1")),
    ],
    align=True,
)
ENTRY = np.dtype(
    [
        *(("site", "<i8"), ("numbers", "<i8", 3), ("operands", _OPERAND, 3)),
        *(("core", "<u4"), ("call", "<u4"), ("opcode", "<u4")),
        *(("action", "u1"), ("pipe", "u1"), ("function", "u1"), ("operand_count", "u1")),
    ],
    align=True,
)


@dataclass(frozen=True)
class LoggedOperand:
    memory: Memory | None  # None for a scalar, a constant or a temporary
    address: int  # the offset on chip, the host address in GM
    elements: int
    dtype: DataType

    @property
    def bytes(self) -> int:
        return self.elements * self.dtype.size


@dataclass(frozen=True)
class LoggedStep:
    """One step of an instruction. Those of one call share `core` and `call`."""

    core: int  # counted over all blocks, each with its cube core first
    call: int
    instruction: str  # such as "Mmad"
    action: Action
    pipe: Pipe
    operands: tuple[LoggedOperand, ...]  # the destination first
    numbers: tuple[int, ...]  # see `Action`

    @property
    def event(self) -> str:
        """Of a flag's set or wait, such as "M_FIX"; else ""."""
        if self.action not in (Action.SET_FLAG, Action.WAIT_FLAG):
            return ""
        pipes = (self.pipe.name, Pipe(self.numbers[0]).name)
        return "_".join(pipes if self.action is Action.SET_FLAG else reversed(pipes))


class Log:
    """Core by core, each in the order of issue. Iterate for steps, or use `entries` in bulk."""

    def __init__(self, data: bytes) -> None:
        entries = np.frombuffer(data, ENTRY)
        self.entries: np.ndarray[Any, Any] = entries[np.argsort(entries["core"], kind="stable")]

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[LoggedStep]:
        for _, numbers, operands, core, call, opcode, action, pipe, _, count in self.entries.tolist():
            logged = tuple(
                LoggedOperand(
                    Memory(memory) if memory < len(Memory) else None, address, elements, DATA_TYPES[code]
                )
                for address, elements, _, _, memory, code, _ in operands[:count].tolist()
            )
            name = find_overload(opcode).instruction.label
            yield LoggedStep(core, call, name, Action(action), Pipe(pipe), logged, tuple(numbers.tolist()))

    def bytes_moved(self) -> dict[tuple[Memory, Memory], int]:
        """By source and destination memory, counted as they arrive."""
        moves = self.entries[np.isin(self.entries["action"], (Action.MAP, Action.ATOMIC))]["operands"]
        target, source = moves[:, 0], moves[:, 1]
        sizes = target["elements"] * np.array([dtype.size for dtype in DATA_TYPES])[target["type"]]
        totals = {}
        for path in ((a, b) for a in Memory for b in Memory if a is not b):
            if total := int(sizes[(source["memory"] == path[0]) & (target["memory"] == path[1])].sum()):
                totals[path] = total
        return totals
