"""Which stage of a buffer takes the next tile."""

from collections.abc import Hashable


class Rotation:
    """Stages take turns. If tiles are `resident`, one that a stage still holds is not loaded again."""

    def __init__(self, stages: int, resident: bool = False) -> None:
        self._tiles: list[Hashable] = [None] * stages
        self._resident = resident
        self._next = 0

    def place(self, tile: Hashable) -> tuple[int, bool]:
        """The tile's stage, and whether it has to be loaded."""
        if self._resident and tile in self._tiles:
            return self._tiles.index(tile), False
        stage = self._next
        self._tiles[stage], self._next = tile, (stage + 1) % len(self._tiles)
        return stage, True
