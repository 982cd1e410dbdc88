"""The shape that a tensor may carry for the high-level APIs and for dumps."""

import math
from collections.abc import Iterable

from ascsim.isa.scalar import dump
from ascsim.isa.tensor_attributes import DataFormat


class Extents(tuple[int, ...]):
    """A tuple that also gives an item when called, as `shape(dim)` does in pyasc."""

    def __call__(self, dim: int) -> int:
        return self[dim]


class ShapeInfo(dump.ShapeInfo):
    def __init__(
        self,
        shape: Iterable[int] | None = None,
        original_shape: Iterable[int] | None = None,
        data_format: DataFormat = DataFormat.ND,
    ) -> None:
        self.shape = Extents(() if shape is None else shape)
        self.original_shape = self.shape if original_shape is None else Extents(original_shape)
        self.data_format = data_format


def get_shape_size(shape_info: ShapeInfo) -> int:
    return math.prod(map(int, shape_info.shape))
