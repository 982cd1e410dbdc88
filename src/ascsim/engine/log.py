"""A launch's instruction log, as `engine/native/core/log.h` lays it out."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ascsim.chips import Memory, Pipe
from ascsim.findings.sites import source_line
from ascsim.isa.dtypes import DATA_TYPES, DataType
from ascsim.isa.instruction import find_overload
from ascsim.isa.steps import Action

Column: TypeAlias = "np.ndarray[Any, Any]"

SCALAR_WORK = 255  # in place of an Action: the scalar unit's loads and stores between two steps
VECTOR_FUNCTION = 254  # likewise: all the steps of a vector function, whose first number is its body
THREADS = 253  # likewise: a SIMT function
THREADS_NAME = "SIMT"
FIRST, AFTER_CONTROL, AFTER_WORK = range(3)  # a step's place among its call's steps on its pipe
_THREAD_WORK = 252  # the form of a tally
TYPE_SIZES = np.array([dtype.size for dtype in DATA_TYPES])

_OPERAND = np.dtype(
    [
        *(("address", "<i8"), ("low", "<i8"), ("high", "<i8"), ("stride", "<i8", 6), ("shape", "<i4", 6)),
        *((name, "u1") for name in ("memory", "type", "rank", "cache_mode", "neighbour")),
    ],
    align=True,
)
_FORM = np.dtype(
    [
        *(("site", "<i8"), ("numbers", "<i8", 5), ("opcode", "<u4")),
        *((name, "u1") for name in ("action", "pipe", "function", "bits", "operand_count", "place")),
        ("operands", _OPERAND, 4),
    ],
    align=True,
)
_ENTRY = np.dtype(
    [
        *(("offset", "<i8"), ("form", "<u4"), ("calls", "<u2"), ("queue_calls", "<u2")),
        *(("blocks", "<u4"), ("divisions", "<u2"), ("new_calls", "u1"), ("new_blocks", "u1")),
    ]
)
_HEADER = np.dtype(
    [
        *((name, "<i8") for name in ("forms", "entries", "cores", "cubes", "vectors", "resident_groups")),
        ("traits", "<i8", 8),
        *((name, "<i8") for name in ("bodies", "body_steps", "phases", "tallies", "rounds", "requests")),
        ("counts_blocks", "<i8"),
    ]
)
_PHASE = np.dtype([("tallies", "<u4"), ("rounds", "<u4")])
_TALLY = np.dtype(
    [
        (name, "<u4")
        for name in ("form", "issues", "lanes", "idle_lanes", "passes", "fewest_passes", "requests", "waits")
    ]
)
_ROUND = np.dtype(
    [
        *(
            (name, "<u4")
            for name in ("requests", "simple", "divisions", "special", "bank_passes", "ub_atomics")
        ),
        *(("warp", "<u2"), ("waits", "<u2")),
    ]
)


class ThreadWork(IntEnum):
    """What threads do at one place. It is the first number of a tally's form."""

    ARITHMETIC = 0
    LOAD = 1
    UNCACHED_LOAD = 2
    STORE = 3
    ATOMIC = 4
    POSTED_ATOMIC = 5
    FENCE = 6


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
    """One step of an instruction, or a whole vector function. Those of one call share `core` and `call`."""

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


def elements_of(operands: Column) -> Column:
    counts: Column = operands["shape"].prod(axis=-1, dtype=np.int64)
    return counts


def bytes_of(operands: Column) -> Column:
    sizes: Column = elements_of(operands) * TYPE_SIZES[operands["type"]]
    return sizes


class Log:
    """Core by core, each in the order of issue. Iterate for steps.

    In bulk, `entries` has a record for each step. It names one of the `forms`, which hold all that repeats.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data = data or bytes(_HEADER.itemsize) + b"[]"
        self.header = np.frombuffer(data, _HEADER, 1)
        start = self.header.nbytes
        parts: list[Column] = []
        layout: dict[str, Any] = {
            "forms": _FORM,
            "entries": _ENTRY,
            "cores": "<i8",
            "bodies": "<i8",
            "body_steps": "<u4",
            "phases": _PHASE,
            "tallies": _TALLY,
            "rounds": _ROUND,
            "requests": "<u8",
        }
        for count, dtype in layout.items():
            parts.append(np.frombuffer(data, dtype, int(self.header[count][0]), start))
            start += parts[-1].nbytes
        self.forms, self.entries, self.core_ends, self._body_ends, self._body_steps = parts[:5]
        self.phases, self.tallies, self.rounds, self.requests = parts[5:]  # of SIMT functions
        self._sites = data[start:]

    @property
    def counts_blocks(self) -> bool:
        """Whether the code's basic blocks were counted, as they are in a checked build of C++."""
        return bool(self.header["counts_blocks"][0])

    @cached_property
    def repeats(self) -> Column:
        """How many entries each form has."""
        return np.bincount(self.entries["form"], minlength=len(self.forms))

    def bodies(self) -> list[Column]:
        """For each distinct run of a vector function, the forms of its steps. Those have no entries."""
        return np.split(self._body_steps, self._body_ends)[:-1]

    def cores(self) -> Column:
        """The core of each entry."""
        return np.repeat(np.arange(len(self.core_ends), dtype=np.uint32), np.diff(self.core_ends, prepend=0))

    @cached_property
    def _places(self) -> dict[int, tuple[str, int]]:
        records = json.loads(self._sites.decode(errors="surrogateescape"))
        return {site: (library, address) for site, library, address in records}

    def source_line(self, site: int) -> tuple[str, int] | None:
        """The file and line of a form's site."""
        return source_line(*self._places.get(site, ("", site)))

    def __len__(self) -> int:
        return int(self.repeats[self.forms["action"] != SCALAR_WORK].sum())

    def _template(self, form: Any) -> tuple[Any, ...] | None:
        if form["action"] == THREADS:
            return THREADS_NAME, Action.MAP, Pipe(form["pipe"]), [], tuple(form["numbers"][:3].tolist())
        if form["action"] in (SCALAR_WORK, _THREAD_WORK):
            return None
        operands = [
            (
                Memory(operand["memory"]) if operand["memory"] < len(Memory) else None,
                int(operand["address"]),
                int(elements_of(operand)),
                DATA_TYPES[operand["type"]],
            )
            for operand in form["operands"][: form["operand_count"]]
        ]
        name = find_overload(int(form["opcode"])).instruction.label
        action = Action.MAP if form["action"] == VECTOR_FUNCTION else Action(form["action"])
        return name, action, Pipe(form["pipe"]), operands, tuple(form["numbers"][:3].tolist())

    def __iter__(self) -> Iterator[LoggedStep]:
        templates = [self._template(form) for form in self.forms]
        for core, entries in enumerate(np.split(self.entries, self.core_ends[:-1])):
            call = 0
            for offset, form, calls, *_ in entries.tolist():
                call += calls
                if (template := templates[form]) is None:
                    continue
                name, action, pipe, operands, numbers = template
                logged = []
                for memory, address, elements, dtype in operands:
                    if memory is Memory.GM:  # only the first has its offset in the entry
                        address, offset = address + offset, 0
                    logged.append(LoggedOperand(memory, address, elements, dtype))
                yield LoggedStep(core, call, name, action, pipe, tuple(logged), numbers)

    def bytes_moved(self) -> dict[tuple[Memory, Memory], int]:
        """By source and destination memory, counted as they arrive."""
        moves = np.isin(self.forms["action"], (Action.MAP, Action.ATOMIC))
        target, source = self.forms["operands"][moves, 0], self.forms["operands"][moves, 1]
        sizes = bytes_of(target) * self.repeats[moves]
        totals = {}
        for path in ((a, b) for a in Memory for b in Memory if a is not b):
            if total := int(sizes[(source["memory"] == path[0]) & (target["memory"] == path[1])].sum()):
                totals[path] = total
        return totals
