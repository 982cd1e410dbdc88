"""ascsim chips"""

from collections.abc import Sequence

from ascsim.chips import Memory, all_chips

_MEMORIES = (Memory.UB, Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C)


def command() -> None:
    """List the chips that can be simulated."""
    rows: list[Sequence[object]] = [
        ("SoC", "Short name", "Arch", "Cube+vector", "MHz", "UB/L1/L0A/L0B/L0C KiB", "L2 MiB", "Product")
    ]
    for chip in all_chips():
        cores = f"{chip.cube_cores} coupled" if chip.coupled else f"{chip.cube_cores}+{chip.vector_cores}"
        sizes = "/".join(str(chip.capacity[memory] >> 10) for memory in _MEMORIES)
        names = (chip.soc, ", ".join(chip.short_names), f"dav-{chip.arch}")
        rows.append((*names, cores, chip.mhz, sizes, chip.l2_bytes >> 20, chip.product))
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
