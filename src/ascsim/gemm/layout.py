"""Layouts, which carry all the index arithmetic, and matrices: a tensor seen through a layout."""

from typing import Any, NamedTuple

from ascsim.isa.dtypes import DataType
from ascsim.isa.views import BLOCK_BYTES

FRACTAL_ROWS = 16  # a fractal is 16 rows of 32 bytes


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


def block_elements(dtype: DataType) -> int:
    """The elements in one row of a fractal: the manual's C0."""
    return BLOCK_BYTES // dtype.size


class Axis(NamedTuple):
    """Indices in groups of `group`. Both strides count elements."""

    extent: int
    stride: int  # from one group to the next
    group: int = 1
    inner_stride: int = 0  # within a group

    def offset(self, index: int) -> int:
        return index // self.group * self.stride + index % self.group * self.inner_stride


class Layout(NamedTuple):
    """Where each element of a matrix lies. A name such as zN gives the order within and among fractals."""

    rows: Axis
    columns: Axis

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.extent, self.columns.extent

    @property
    def size(self) -> int:
        """The elements that it spans, with the padding of its last fractals."""
        return 1 + sum(axis.offset(round_up(axis.extent, axis.group) - 1) for axis in self)

    def offset(self, row: int, column: int) -> int:
        return self.rows.offset(row) + self.columns.offset(column)

    def tile(self, rows: int, columns: int) -> "Layout":
        """A corner of this shape, with the same strides."""
        return Layout(Axis(rows, *self.rows[1:]), Axis(columns, *self.columns[1:]))

    def transposed(self) -> "Layout":
        return Layout(self.columns, self.rows)


def row_major(rows: int, columns: int, pitch: int | None = None) -> Layout:
    return Layout(Axis(rows, pitch or columns), Axis(columns, 1))


def column_major(rows: int, columns: int, pitch: int | None = None) -> Layout:
    return row_major(columns, rows, pitch).transposed()


def _fractals(rows: int, columns: int, width: int, down: int, across: int) -> Layout:
    """Row-major fractals, with these numbers of fractals from one to the next."""
    size = FRACTAL_ROWS * width
    return Layout(Axis(rows, down * size, FRACTAL_ROWS, width), Axis(columns, across * size, width, 1))


def zN(rows: int, columns: int, dtype: DataType) -> Layout:
    """Row-major fractals in column-major order, which Ascend C calls NZ."""
    return _fractals(rows, columns, block_elements(dtype), 1, ceil_div(rows, FRACTAL_ROWS))


def zZ(rows: int, columns: int, dtype: DataType) -> Layout:
    """Row-major fractals in row-major order."""
    width = block_elements(dtype)
    return _fractals(rows, columns, width, ceil_div(columns, width), 1)


def nZ(rows: int, columns: int, dtype: DataType) -> Layout:
    """Column-major fractals in row-major order, which Ascend C calls ZN."""
    return zN(columns, rows, dtype).transposed()


def nN(rows: int, columns: int, dtype: DataType) -> Layout:
    """Column-major fractals in column-major order."""
    return zZ(columns, rows, dtype).transposed()


class Matrix(NamedTuple):
    """Matrices are equal if they are the same part of the same tensor."""

    tensor: Any  # a LocalTensor or a GlobalTensor
    layout: Layout
    offset: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        return self.layout.shape

    def tile(self, row: int, column: int, rows: int, columns: int) -> "Matrix":
        """The part that starts at (row, column), cut short at the matrix's edge."""
        height, width = self.layout.shape
        layout = self.layout.tile(min(rows, height - row), min(columns, width - column))
        return Matrix(self.tensor, layout, self.offset + self.layout.offset(row, column))

    def transposed(self) -> "Matrix":
        return Matrix(self.tensor, self.layout.transposed(), self.offset)

    def at(self, row: int = 0, column: int = 0) -> Any:
        """The tensor from this element on, as an instruction takes it."""
        return self.tensor[self.offset + self.layout.offset(row, column) :]
