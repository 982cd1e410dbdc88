"""A tensor of the Tensor API, as the argument of an instruction."""

from collections.abc import Collection
from enum import IntEnum

from ascsim.chips import Memory
from ascsim.isa.cube.fractals import block_elements
from ascsim.isa.dtypes import DATA_TYPES, DataType
from ascsim.isa.faults import bad_argument, unsupported
from ascsim.isa.positions import TPosition
from ascsim.isa.signature import I64, U8, Static, aggregate, spelled, struct
from ascsim.isa.symbolic import Int, ceil_div
from ascsim.isa.views import Tensor


@spelled("Detail::TePlace")
class Place(IntEnum):
    """A memory, or the scales beside one."""

    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BIAS = 6
    FIXBUF = 7
    L0ScaleA = 8
    L0ScaleB = 9


@spelled("Detail::TePattern")
class Pattern(IntEnum):
    ND = 0
    DN = 1
    NZ = 2
    ZN = 3
    ZZ = 4
    NN = 5
    ScaleAND = 6
    ScaleADN = 7
    ScaleBND = 8
    ScaleBDN = 9


_BY_COLUMNS = (Pattern.DN, Pattern.ZN, Pattern.NN, Pattern.ScaleBND, Pattern.ScaleBDN)
_POSITIONS = {
    Place.GM: TPosition.GM,
    Place.UB: TPosition.VECCALC,
    Place.L1: TPosition.A1,
    Place.L0A: TPosition.A2,
    Place.L0B: TPosition.B2,
    Place.L0C: TPosition.CO1,
    Place.BIAS: TPosition.C2,
    Place.FIXBUF: TPosition.C2PIPE2GM,
}


@spelled("Detail::TeMatrix")
@aggregate
@struct
class Matrix:
    """Sizes include a fractal's padding. Strides are in elements, and between fractals if there are any."""

    type: Static[U8] = 0
    place: Place = Place.GM
    pattern: Pattern = Pattern.ND
    cache_mode: Static[U8] = 0
    block: Static[U8] = 1  # the layout's C0
    address: I64 = 0
    rows: I64 = 0
    columns: I64 = 0
    row_stride: I64 = 0
    column_stride: I64 = 0
    batches: I64 = 1
    batch_stride: I64 = 0

    @property
    def dtype(self) -> DataType:
        if self.type >= len(DATA_TYPES):
            raise unsupported("it has an element type that no instruction takes")
        return DATA_TYPES[self.type]

    @property
    def blocked(self) -> bool:
        return self.pattern in (Pattern.NZ, Pattern.ZN)

    @property
    def by_columns(self) -> bool:
        """Whether it is stored as the transpose of an ND, NZ or ZZ matrix would be."""
        return self.pattern in _BY_COLUMNS

    @property
    def lines(self) -> Int:
        return self.columns if self.by_columns else self.rows

    @property
    def width(self) -> Int:
        return self.rows if self.by_columns else self.columns

    @property
    def pitch(self) -> Int:
        """The elements between its lines, or if it is NZ or ZN, between its blocks along a line."""
        return self.column_stride if self.by_columns != self.blocked else self.row_stride

    def bytes_of(self, elements: Int) -> Int:
        return ceil_div(elements, 2) if self.dtype.bits == 4 else elements * self.dtype.size

    def expect(self, name: str, places: Collection[Place], patterns: Collection[Pattern]) -> None:
        if self.place not in places:
            wanted = " or ".join(place.name for place in places)
            raise bad_argument(f"{name} is in {self.place.name}, and must be in {wanted}")
        if self.pattern not in patterns:
            wanted = " or ".join(pattern.name for pattern in patterns)
            raise bad_argument(f"{name} has the layout {self.pattern.name}, and must have {wanted}")

    def expect_whole_blocks(self, name: str) -> None:
        if self.blocked and self.block != block_elements(self.dtype):
            raise bad_argument(
                f"the layout of {name} has a C0 of {self.block}, and {self.dtype} needs "
                f"{block_elements(self.dtype)}",
                "give MakeFrameLayout the element type",
            )

    def bind(self, name: str, batch: Int = 0) -> Tensor:
        origin = self.address + self.bytes_of(batch * self.batch_stride)
        memory, position = Memory[self.place.name], _POSITIONS[self.place]
        return Tensor(name, self.dtype, memory, origin, position, cache_mode=int(self.cache_mode))
