"""Builds a source's device code: one library per kind of core, and for each kernel the cores that it needs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ascsim.cxx import toolchain
from ascsim.cxx.elf import Elf
from ascsim.cxx.passes import Compilation, Pass, Unit
from ascsim.cxx.preprocessed import Origin, Preprocessed, as_bytes, quote
from ascsim.cxx.records import WANTED, Parameter, Record, read_records
from ascsim.cxx.rewrite import Definition, find_kernels, rewrite_device
from ascsim.engine.errors import CompileError

ANCHOR = "ascsim_anchor"
SIDES = (Pass.CUBE, Pass.VECTOR)

# By the values of glue::Kind, the names of isa.target.KernelKind.
_KINDS = ("VECTOR", "CUBE", "MIX_1_1", "MIX_1_2")
_INVALID_KIND = -2
_SIDES_OF = {"VECTOR": (Pass.VECTOR,), "CUBE": (Pass.CUBE,), "MIX_1_1": SIDES, "MIX_1_2": SIDES}
# Code that has none of these names neither a cube's memories nor its instructions, nor asks where it runs.
_CUBE_WORDS = re.compile(
    rb"(?i:mmad|matmul|gemm|conv\d|fixpipe|load_?data|cube|cbuf|TSCM|_l0|_l1)"
    rb"|\b(mad|[ABC][12]|CO1|L0[ABC]|L1|AIC|__c[abc]__|g_coreType)\b|ASCEND_IS_|__DAV_|_AIC_"
)
# Device libraries leave these to the C++ library of the process that loads them.
_STANDARD_LIBRARY = re.compile(r"_Z(N?K?S[tsaiod]|[nd][wal]|T[IVS])")
_LINKER_SCRIPT = f"""
SECTIONS {{ /DISCARD/ : {{ *(.init_array*) *(.fini_array*) }} }} INSERT AFTER .text;
VERSION {{ {{ global: {ANCHOR}; local: *; }}; }}
"""


class Kernel(NamedTuple):
    signature: str
    name: str
    kind: str  # the name of a KernelKind
    parameters: tuple[Parameter, ...]
    size: int  # of all arguments
    entries: tuple[int, ...]  # for each of SIDES, the distance from its library's ANCHOR, or 0 for none
    is_wanted: bool

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Kernel":
        kernel = cls(*fields)
        parameters = tuple(Parameter(*parameter) for parameter in kernel.parameters)
        return kernel._replace(parameters=parameters, entries=tuple(kernel.entries))


def library_name(side: Pass) -> str:
    return f"{side.value}.so"


class DeviceBuild:
    """`instance`, such as "add<float>", is instantiated; so, with `host_launches`, is what the host launches."""

    def __init__(self, compilation: Compilation, host_launches: bool, instance: str | None = None) -> None:
        self._compilation = compilation
        self._host_launches = host_launches
        self._instance = instance
        self._units: dict[Pass, Unit] = {}
        self._records: dict[Pass, dict[str, Record]] = {}

    def build(self, seen: Preprocessed, definitions: Sequence[Definition], folder: Path) -> list[Kernel]:
        """Puts the libraries in `folder`. `definitions` are the kernels of `seen`, an earlier pass's text."""
        self._compile(self._likely_sides(seen, definitions))
        self._compile([side for side in self._needed_sides() if side not in self._units])
        signatures = {
            signature: record for side in self._records.values() for signature, record in side.items()
        }
        kinds = {signature: self._kind(signature) for signature in signatures}
        entries = {
            side: self._link(side, [name for name, kind in kinds.items() if side in _SIDES_OF[kind]], folder)
            for side in SIDES
        }
        return [
            Kernel(
                *(signature, record.name, kinds[signature], record.parameters, record.size),
                tuple(entries[side].get(signature, 0) for side in SIDES),
                record.is_wanted,
            )
            for signature, record in signatures.items()
        ]

    def _imposed_kind(self) -> str | None:
        if self._compilation.chip.coupled:
            return "VECTOR"
        core = self._compilation.options.core
        return core and {"vector": "VECTOR", "cube": "CUBE", "mix": "MIX_1_2"}[core]

    def _likely_sides(self, seen: Preprocessed, definitions: Sequence[Definition]) -> Sequence[Pass]:
        if kind := self._imposed_kind():
            return _SIDES_OF[kind]
        if definitions and all(kernel.declares("CUBE") for kernel in definitions):
            return [Pass.CUBE]
        rest = [kernel for kernel in definitions if not kernel.declares("VECTOR")]
        if definitions and not rest:
            return [Pass.VECTOR]
        files = [Path(path) for path, origin in seen.files().items() if origin is Origin.USER]
        may_use_cube = any(_CUBE_WORDS.search(path.read_bytes()) for path in files if path.is_file())
        return SIDES if may_use_cube else [Pass.VECTOR]

    def _needed_sides(self) -> list[Pass]:
        """Going by what has been compiled so far."""
        kinds = {self._kind(signature) for records in self._records.values() for signature in records}
        return [side for side in SIDES if any(side in _SIDES_OF[kind] for kind in kinds)]

    def _compile(self, sides: Sequence[Pass]) -> None:
        if sides:
            # The vector pass comes first, so that its message is the one shown when both fail.
            self._compilation.runner.together(
                *(lambda s=side: self._compile_side(s) for side in reversed(sides))
            )

    def _compile_side(self, side: Pass) -> None:
        compilation = self._compilation
        source = compilation.preprocess(side)
        definitions = find_kernels(source)
        request = ""
        if self._instance:
            place = quote(as_bytes(f'kernels["{self._instance}"]'))
            request = f'\n# 1 {place}\nextern "C" {{ auto* {WANTED} = &{as_bytes(self._instance)}; }}\n'
        self._units[side] = unit = compilation.compile(
            side,
            lambda prune: (
                rewrite_device(source, definitions, compilation.chip, prune, self._host_launches) + request
            ),
        )
        records = read_records(Elf(unit.path.read_bytes()))
        self._records[side] = {record.signature: record for record in records}
        if len(self._records[side]) != len(records):
            twin = next(record for record in records if self._records[side][record.signature] is not record)
            raise self._error(
                side, twin, "is instantiated for two types of the same name; rename one of them"
            )

    def _kind(self, signature: str) -> str:
        builds = {side: records[signature] for side, records in self._records.items() if signature in records}
        declared = max(record.declared_kind for record in builds.values())
        if declared == _INVALID_KIND:
            raise self._error(
                *builds.popitem(), "has a __mix__ ratio other than (1, 2), (1, 1), (1, 0) or (0, 1)"
            )
        imposed = self._imposed_kind()
        if declared >= 0 and (imposed is None or imposed[:3] == _KINDS[declared][:3]):
            return _KINDS[declared]
        if imposed:
            return imposed
        # Until the cube pass has run, what the vector pass reaches stands in for it.
        cube = builds.get(Pass.CUBE if Pass.CUBE in self._records else Pass.VECTOR)
        vector = builds.get(Pass.VECTOR)
        if vector is None:
            return "CUBE"
        if cube is None or "ascsim_issue_cube" not in cube.calls:
            return "VECTOR"
        return "MIX_1_2" if "ascsim_issue_vector" in vector.calls else "CUBE"

    def _link(self, side: Pass, signatures: Sequence[str], folder: Path) -> dict[str, int]:
        """Makes a side's library, and gives the entries of these kernels in it."""
        records = [self._records[side][name] for name in signatures if name in self._records[side]]
        if not records:
            return {}
        for record in records:
            self._check(side, record)
        script, library = folder / "device.ld", folder / library_name(side)
        script.write_text(_LINKER_SCRIPT)
        flags = ["-shared", "--gc-sections", "--eh-frame-hdr", "-z", "noexecstack", "-T", str(script)]
        runner = self._compilation.runner
        objects = [self._units[side].path, toolchain.conversions(runner)]
        runner.run([*toolchain.lld(), *flags, *objects, "-o", library])
        script.unlink()
        addresses = {symbol.name: symbol.value for symbol in Elf(library.read_bytes()).symbols}
        return {record.signature: addresses[record.entry] - addresses[ANCHOR] for record in records}

    def _check(self, side: Pass, record: Record) -> None:
        for name in record.uninitialised:
            problem = f"uses the global '{name}', whose initialiser is not a constant expression"
            raise self._error(
                side, record, f"{problem}; a device runs no initialisers, so make it constexpr", name
            )
        if any(name.startswith("_Z") and not _STANDARD_LIBRARY.match(name) for name in record.calls):
            raise self._error(side, record, f"uses what its source does not define:\n{self._undefined(side)}")

    def _undefined(self, side: Pass) -> str:
        """The linker knows the names as they are written."""
        command = [
            *toolchain.lld(),
            "-shared",
            "--gc-sections",
            "-z",
            "defs",
            "--error-limit=0",
            "-o",
            os.devnull,
        ]
        try:
            self._compilation.runner.run([*command, self._units[side].path])
        except CompileError as error:
            names = re.findall(r"undefined symbol: (?!std::|operator |__|ascsim_)(.*[(:].*)", str(error))
            return "\n".join(f"  {name}" for name in names)
        return ""

    def _error(self, side: Pass, record: Record, problem: str, about: str | None = None) -> CompileError:
        """An error at the first mention of `about`, or else at the kernel."""
        source = self._compilation.preprocess(side)
        message = f"the kernel '{record.name}' {problem}"
        if about and (mention := re.search(rf"\b{re.escape(about.rpartition('::')[2])}\b", source.user_code)):
            return source.error(mention.start(), message)
        name = record.name.partition("<")[0].rpartition("::")[2]
        kernel = next((kernel for kernel in find_kernels(source) if kernel.name == name), None)
        return source.error(kernel.marker[0], message) if kernel else CompileError(message)
