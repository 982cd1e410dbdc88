"""Joins a host object and its device libraries in one relocatable object, which any linker takes."""

from collections.abc import Sequence
from pathlib import Path

from ascsim.cxx import toolchain
from ascsim.cxx.device import SIDES, Kernel, library_name
from ascsim.cxx.passes import Compilation
from ascsim.cxx.preprocessed import INCLUDE, as_bytes, quote

OBJECT = "object.o"


def embed(compilation: Compilation, host: Path, module: str, kernels: Sequence[Kernel], folder: Path) -> None:
    """Makes OBJECT in `folder` from the libraries there, which it takes the place of."""
    libraries = [folder / library_name(side) for side in SIDES]
    lines = ['#include "ascsim/launch.h"']
    for index, library in enumerate(libraries):
        contents = f'.incbin "{library.name}"' if library.exists() else ""
        assembly = f'.pushsection .rodata.ascsim,"a"\nbegin{index}:\n{contents}\nend{index}:\n.popsection'
        lines.append(f"__asm__({quote(assembly)});")
        lines.append(f'extern __attribute__((visibility("hidden"))) const char begin{index}[], end{index}[];')
    rows = "".join(
        f"{{{_literal(k.signature)}, {_literal(k.name)}, {_literal(k.kind)}, {{{k.entries[0]}, {k.entries[1]}}}}}, "
        for k in kernels
    )
    chip = _literal(compilation.chip.soc)
    lines += [
        f"static const ascsim_module_kernel kernels[] = {{{rows}{{0}}}};",
        f'__attribute__((weak, visibility("hidden"))) const ascsim_module {module} = {{ASCSIM_MODULE_VERSION, '
        f"{compilation.options.auto_sync:d}, {chip}, {{{{begin0, end0}}, {{begin1, end1}}}}, {len(kernels)}, kernels}};",
        f"__attribute__((constructor(101))) static void declare_chip(void) {{ ascsim_declare_chip({chip}); }}",
    ]
    (folder / "module.c").write_text("\n".join(lines) + "\n")
    flags = ["-fPIC", "-fno-addrsig", f"-I{INCLUDE}"]
    compilation.runner.run([*toolchain.clang(), *flags, "-c", "module.c", "-o", "module.o"], cwd=folder)
    finish(compilation, [host, folder / "module.o"], folder)
    for path in (*libraries, folder / "module.c", folder / "module.o"):
        path.unlink(missing_ok=True)


def finish(compilation: Compilation, objects: Sequence[Path], folder: Path) -> None:
    """Makes OBJECT in `folder` from these objects and the helpers that clang's code may call."""
    runner = compilation.runner
    runner.run([*toolchain.lld(), "-r", *objects, toolchain.conversions(runner), "-o", folder / OBJECT])


def _literal(text: str) -> str:
    return quote(as_bytes(text))
