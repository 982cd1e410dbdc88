"""A configuration in words, as `ascsim matmul` prints it."""

from dataclasses import asdict

from ascsim.gemm.advice import advise
from ascsim.gemm.config import MatmulConfig
from ascsim.gemm.limits import size_text
from ascsim.gemm.scheduler import Shape
from ascsim.gemm.traffic import traffic


def _product(config: MatmulConfig, problem: Shape) -> list[str]:
    operands = f"{config.dtype.name} A ({config.a_order}-major) @ B ({config.b_order}-major)"
    extras = " with MX scales" * config.scaled + " + bias" * config.bias
    return [f"{problem} (MxNxK) on {config.chip.soc}", f"{operands}{extras} -> {config.out_dtype.name}"]


def _policy(config: MatmulConfig) -> list[str]:
    settings = asdict(config.policy)
    switches = (name for name, value in settings.items() if value is True)
    stages = (f"{name}={value}" for name, value in settings.items() if name.endswith("_stages"))
    return [", ".join([type(config.policy).__name__, *switches]), ", ".join(stages)]


def _tiling(config: MatmulConfig, problem: Shape) -> list[str]:
    tiles, cores = problem.in_tiles(config.l1_tile), f"{config.cores(problem)} of {config.chip.cube_cores}"
    return [
        f"L1 tile {config.l1_tile}, L0 tile {config.l0_tile}",
        f"blocks: {tiles.m}x{tiles.n}, rounds in a block: {tiles.k}, cube cores: {cores}",
    ]


def _buffer_use(config: MatmulConfig) -> list[str]:
    capacity = config.chip.capacity
    return [
        f"{memory.name:<4} {size_text(used):>10} of {size_text(capacity[memory]):>7} "
        f"{used / capacity[memory]:>5.0%}"
        for memory, used in config.buffer_use().items()
    ]


def _bytes_moved(config: MatmulConfig, problem: Shape) -> list[str]:
    return [
        f"{source.name + ' -> ' + target.name:<10} {moved:>12} ({size_text(moved)})"
        for (source, target), moved in traffic(config, problem).items()
    ]


def describe(config: MatmulConfig, problem: Shape) -> str:
    sections = {
        "Matmul": _product(config, problem),
        "Policy": _policy(config),
        "Tiling": _tiling(config, problem),
        "Buffer use": _buffer_use(config),
        "Bytes moved": _bytes_moved(config, problem),
        "Advice": [advice.message for advice in advise(config, problem)],
    }
    return "\n".join(
        f"{'' if place else title:<13}{line}"
        for title, lines in sections.items()
        for place, line in enumerate(lines)
    )
