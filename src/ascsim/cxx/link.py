"""Links programs and shared libraries."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ascsim.cxx import toolchain
from ascsim.engine.cache import cached


def link(arguments: Sequence[str], output: Path) -> None:
    """`arguments` are objects, libraries and linker flags. Raises CompileError with the linker's message."""
    if not toolchain.system_compiler():
        cached("notice", toolchain.identity(), _warn_of_the_wait)
    toolchain.Runner().run([*toolchain.linker(), *arguments, "-pthread", "-ldl", "-o", str(output)])


def _warn_of_the_wait(_: Path) -> None:
    print(
        "ascsim: no g++ was found, so the first link builds a C++ library; that takes a minute",
        file=sys.stderr,
    )
