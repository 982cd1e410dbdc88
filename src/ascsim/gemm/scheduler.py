"""Which blocks of C each core computes, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ascsim.gemm.layout import ceil_div


class Shape(NamedTuple):
    """Of a problem or a tile: A is m by k, and B is k by n."""

    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"

    def in_tiles(self, tile: "Shape") -> "Shape":
        return Shape(*map(ceil_div, self, tile))


class Block(NamedTuple):
    """A rectangle of C."""

    row: int
    column: int
    rows: int
    columns: int


class Scheduler(Protocol):
    def __call__(self, task: int, m_tiles: int, n_tiles: int) -> tuple[int, int]:
        """The place of a task's block, in tiles. Each place belongs to one of the m_tiles * n_tiles tasks."""


@dataclass(frozen=True)
class BlockSwizzle:
    """Snakes through bands of `offset` tiles, so that cores at work together share their A and B in L2.

    With direction 0 the bands are rows of tiles, and with 1 columns. None takes 0 if there are more rows.
    """

    offset: int = 3
    direction: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.offset, int) or self.offset < 1:
            raise ValueError(f"the swizzle offset must be 1 or more, not {self.offset!r}")
        if self.direction not in (0, 1, None):
            raise ValueError(f"the swizzle direction must be 0 or 1, not {self.direction!r}")

    def __call__(self, task: int, m_tiles: int, n_tiles: int) -> tuple[int, int]:
        if self.direction == 0 or (self.direction is None and m_tiles > n_tiles):
            return self._snake(task, m_tiles, n_tiles)
        column, row = self._snake(task, n_tiles, m_tiles)
        return row, column

    def _snake(self, task: int, across: int, along: int) -> tuple[int, int]:
        band, place = divmod(task, self.offset * along)
        first = band * self.offset
        step, within = divmod(place, min(self.offset, across - first))
        return first + within, along - 1 - step if band % 2 else step


def blocks_of_core(
    scheduler: Scheduler, problem: Shape, tile: Shape, core: int, cores: int
) -> Iterator[Block]:
    """Tasks are dealt to the cores in turn."""
    tiles = problem.in_tiles(tile)
    for task in range(core, tiles.m * tiles.n, cores):
        down, across = scheduler(task, tiles.m, tiles.n)
        row, column = down * tile.m, across * tile.n
        yield Block(row, column, min(tile.m, problem.m - row), min(tile.n, problem.n - column))


def k_order(depth: int, tile_k: int, core: int, shuffle: bool) -> list[int]:
    """Where each round of a block starts along K. Shuffled, each core begins at its own tile."""
    starts = list(range(0, depth, tile_k))
    first = core % len(starts) if shuffle else 0
    return starts[first:] + starts[:first]
