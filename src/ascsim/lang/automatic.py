"""Tensors that find their own room in UB and need no synchronisation."""

import math
from collections.abc import Iterable

from ascsim.isa.dtypes import DataType
from ascsim.isa.positions import TPosition
from ascsim.lang.calls import function_for
from ascsim.lang.core import running
from ascsim.lang.tensors import LocalTensor


class _Lease:
    """Gives a buffer back once no tensor refers to it."""

    def __init__(self, address: int, spare: list[int]) -> None:
        self.address, self._spare = address, spare

    def __del__(self) -> None:
        self._spare.append(self.address)


class LocalTensorAuto(LocalTensor):
    """An instruction on one of these has every pipe to itself, so its timing shows no overlap."""

    __slots__ = ("_lease",)
    ordered = True

    def __init__(self, dtype: DataType, shape: int | Iterable[int]) -> None:
        count = math.prod(shape) if isinstance(shape, Iterable) else shape
        size = -(-count * dtype.bits // 256) * 32
        spare = running.spare_buffers.setdefault(size, [])
        address = spare.pop() if spare else function_for("_reserve", 2)(TPosition.VECCALC, 1, size)
        super().__init__(dtype, TPosition.VECCALC, address, size * 8 // dtype.bits)
        self.size, self._lease = count, _Lease(address, spare)

    def __getitem__(self, start: int | slice) -> "LocalTensorAuto":
        part = super().__getitem__(start)
        part._lease = self._lease
        return part
