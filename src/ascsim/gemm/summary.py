"""A configuration in words, as `ascsim matmul` prints it."""

from collections.abc import Iterator
from dataclasses import asdict

from ascsim.gemm.advice import advise
from ascsim.gemm.config import MatmulConfig
from ascsim.gemm.limits import size_text
from ascsim.gemm.scheduler import Shape
from ascsim.gemm.traffic import traffic


def _rows(config: MatmulConfig, problem: Shape) -> Iterator[tuple[str, str]]:
    tiles, chip = problem.in_tiles(config.l1_tile), config.chip
    extras = " + bias" * config.bias + ", MX scales" * config.scaled
    yield "Matmul", f"{problem} (MxNxK) on {chip.soc}"
    yield "", f"{config.dtype.name} A ({config.a_order}-major) @ B ({config.b_order}-major){extras} -> {config.out_dtype.name}"
    settings = asdict(config.policy)
    switches = [name for name, value in settings.items() if value is True]
    yield "Policy", ", ".join([type(config.policy).__name__, *switches])
    yield "", ", ".join(f"{name}={value}" for name, value in settings.items() if name.endswith("_stages"))
    yield "Tiling", f"L1 tile {config.l1_tile}, L0 tile {config.l0_tile}"
    yield "", f"blocks {tiles.m}x{tiles.n}, rounds per block {tiles.k}, cube cores {config.cores(problem)} of {chip.cube_cores}"
    for place, (memory, used) in enumerate(config.buffer_use().items()):
        capacity = chip.capacity[memory]
        yield "Buffer use" * (place == 0), f"{memory.name:<4} {size_text(used):>10} of {size_text(capacity):>7} {used / capacity:>5.0%}"
    for place, ((source, target), moved) in enumerate(traffic(config, problem).items()):
        yield "Bytes moved" * (place == 0), f"{source.name + ' -> ' + target.name:<10} {moved:>14} ({size_text(moved)})"
    for advice in advise(config, problem):
        yield "Advice", advice.message


def describe(config: MatmulConfig, problem: Shape) -> str:
    return "\n".join(f"{label:<13}{text}" for label, text in _rows(config, problem))
