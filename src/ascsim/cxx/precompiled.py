"""Parses the system headers of a source once, for all of its passes and for later edits.

<iostream> and its like take longer to parse than most kernels take to compile. The precompiled header is
made from the preprocessed text itself, so a source sees exactly what it included.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ascsim.cxx import toolchain
from ascsim.cxx.preprocessed import Origin, Preprocessed
from ascsim.engine.cache import cached

_WORTHWHILE_BYTES = 200_000
_ENTER_OR_LEAVE = re.compile(r'^(# \d+ ".*") [12]\b', re.MULTILINE)
_NOT_FOR_PARSING = ("-O", "-g", "-D", "-U")


def precompile_system_headers(
    text: str, flags: Sequence[str], runner: toolchain.Runner
) -> tuple[str, list[str]]:
    """The text without its system headers, and the flags that supply them."""
    if len(text) < _WORTHWHILE_BYTES:
        return text, []
    headers, rest = _split(Preprocessed(text))
    if len(headers) < _WORTHWHILE_BYTES:
        return text, []
    flags = [flag for flag in flags if not flag.startswith(_NOT_FOR_PARSING)]

    def build(folder: Path) -> None:
        (folder / "system.ii").write_bytes(headers.encode("latin-1"))
        making = ["-Xclang", "-emit-pch", "-Xclang", "-fmodules-embed-all-files"]
        making += ["-Xclang", "-fpch-instantiate-templates"]
        runner.run([*toolchain.clang(), *flags, *making, "-c", "system.ii", "-o", "system.pch"], cwd=folder)
        (folder / "system.ii").unlink()

    header = cached("precompiled", [*toolchain.identity(), *flags, headers], build) / "system.pch"
    # The passes differ in how they generate code, which clang would take for a mismatch.
    return rest, ["-Xclang", "-include-pch", "-Xclang", str(header), "-Xclang", "-fno-validate-pch"]


def _split(source: Preprocessed) -> tuple[str, str]:
    """Takes out system headers until one is included where its surroundings matter."""
    headers, rest, depth, follows_header = [], [], 0, False
    for start, end, origin in source.runs():
        run = source.text[start:end]
        if origin is Origin.SYSTEM and depth == 0:
            headers.append(_ENTER_OR_LEAVE.sub(r"\1", run))
            follows_header = True
            continue
        if follows_header:
            marker, newline, lines = run.partition("\n")
            run = _ENTER_OR_LEAVE.sub(r"\1", marker) + newline + lines
        if origin is Origin.SYSTEM or "#pragma pack" in run:
            rest += [run, source.text[end:]]
            break
        rest.append(run)
        follows_header = False
        depth += source.code.count("{", start, end) - source.code.count("}", start, end)
    return "".join(headers), "".join(rest)
