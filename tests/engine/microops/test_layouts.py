"""Strides of every kind: copies, fills, transposes, overlap, gathers and scatters."""

import itertools

import numpy as np
import pytest

from ascsim.isa.microops import Function as F

UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]


def random_view(rng, shape, dtype, source):
    """Unaligned memory and a view of it, with axes permuted, padded, reversed or, in a source, broadcast."""
    size = np.dtype(dtype).itemsize
    strides, step, offset = [0] * len(shape), size * int(rng.choice([1, 1, 1, 2])), int(rng.integers(3))
    for axis in rng.permutation(len(shape)) if rng.random() < 0.4 else reversed(range(len(shape))):
        if source and rng.random() < 0.15:
            continue
        strides[axis] = step
        if rng.random() < 0.1:
            strides[axis], offset = -step, offset + step * (shape[axis] - 1)
        step *= shape[axis] + int(rng.choice([0, 0, 3]))
    memory = rng.integers(0, 60, step + 3, np.uint8)
    return memory, lambda buffer: np.ndarray(shape, dtype, buffer, offset, strides)


@pytest.mark.parametrize(
    ("function", "statement", "types"),
    [
        *[(F.COPY, lambda a: a, [dtype] * 2) for dtype in UNSIGNED],
        (F.CONVERT, lambda a: a, [np.float16, np.float32]),
        (F.CONVERT, lambda a: a, [np.float16, np.int8]),
        (F.SUB, np.subtract, [np.float16] * 3),
        (F.SUB, np.subtract, [np.int64] * 3),
        (F.LESS, np.less, [np.uint8, np.float32, np.float32]),
        (F.SELECT, np.where, [np.uint16, np.uint8, np.uint16, np.uint16]),
    ],
)
def test_any_layout_writes_its_elements_and_nothing_else(ops, rng, function, statement, types):
    for _ in range(150):
        shape = [
            int(extent) for extent in rng.choice([1, 2, 3, 8, 16, 17, 32, 70, 1100, 4200], rng.integers(5))
        ]
        while np.prod(shape) > 10000:
            shape[np.argmax(shape)] //= 4
        (memory, view), *others = (random_view(rng, shape, dtype, i > 0) for i, dtype in enumerate(types))
        sources = [make(buffer) for buffer, make in others]
        wanted = memory.copy()
        view(wanted)[...] = statement(*sources)
        assert ops.map(function, view(memory), *sources) == "ok"
        assert memory.tobytes() == wanted.tobytes(), (
            shape,
            view(memory).strides,
            [s.strides for s in sources],
        )


def test_runs_of_every_length_are_copied(ops, rng):
    source = rng.integers(1, 256, (3, 1100), np.uint8)
    for run in [*range(1, 200), 1024, 1025]:
        dst = np.zeros_like(source)
        ops.map(F.COPY, dst[:, :run], source[:, :run])
        assert (dst == np.where(np.arange(1100) < run, source, 0)).all(), run


@pytest.mark.parametrize("dtype", UNSIGNED)
def test_nd_to_nz_and_back(ops, rng, dtype):
    for rows, run in itertools.product([3, 16, 37], [32, 64]):
        nd = rng.integers(0, 256, (rows, 5, run), np.uint8).view(dtype)
        nz, back = np.zeros((5, rows, nd.shape[2]), dtype), np.zeros_like(nd)
        ops.map(F.COPY, nz.swapaxes(0, 1), nd)
        ops.map(F.COPY, back.swapaxes(0, 1), nz)
        np.testing.assert_array_equal(nz, nd.swapaxes(0, 1))
        np.testing.assert_array_equal(back, nd)


@pytest.mark.parametrize("dtype", UNSIGNED)
@pytest.mark.parametrize("shape", [(16, 16), (16, 8), (32, 16), (19, 45)])
def test_fractals_transpose(ops, rng, dtype, shape):
    source = rng.integers(0, 256, (2, 3, *shape)).astype(dtype).transpose(1, 0, 3, 2)
    np.testing.assert_array_equal(ops.evaluate(F.COPY, source), source)


@pytest.mark.parametrize("run", [1, 5, 8, 16, 24])
@pytest.mark.parametrize("function", [F.COPY, F.ADD])
def test_rows_that_overlap_are_visited_in_order(ops, rng, function, run):
    # Offsets and strides in rows: a shift either way, an accumulator, and a destination that revisits rows.
    for dst_at, dst_strides, source_at, source_strides in [
        (1, (4, 1), 0, (4, 1)),
        (0, (4, 1), 1, (4, 1)),
        (0, (0, 0), 1, (4, 1)),
        (0, (1, 1), 20, (1, 4)),
        (0, (4, 1), 0, (1, 4)),
    ]:

        def view(memory, at, strides):
            return np.ndarray(
                (4, 4, run), np.int32, memory, 4 * run * at, (*(4 * run * s for s in strides), 4)
            )

        memory = rng.integers(0, 1000, 40 * run, np.int32)
        wanted = memory.copy()
        dst, source = view(wanted, dst_at, dst_strides), view(wanted, source_at, source_strides)
        for row in np.ndindex(4, 4):
            dst[row] = source[row] if function is F.COPY else source[row] + dst[row]
        dst, source = view(memory, dst_at, dst_strides), view(memory, source_at, source_strides)
        ops.map(function, dst, *([source] if function is F.COPY else [source, dst]))
        np.testing.assert_array_equal(memory, wanted)


def test_a_destination_of_stride_zero_accumulates(ops):
    total = np.zeros(1, np.int32)
    dst = np.ndarray(40, np.int32, total, 0, (0,))
    ops.map(F.ADD, dst, dst, np.arange(40, dtype=np.int32))
    assert total[0] == sum(range(40))


@pytest.mark.parametrize("dtype", UNSIGNED)
def test_gather_and_scatter_take_byte_offsets(ops, rng, dtype):
    table, index = rng.integers(0, 256, 50).astype(dtype), rng.integers(0, 50, (7, 9))
    offsets, dst = (index * table.itemsize).astype(np.uint32), np.zeros((9, 7), dtype).T
    ops.gather(dst, table, offsets)
    np.testing.assert_array_equal(dst, table[index])

    values, wanted = rng.integers(0, 256, index.shape).astype(dtype), table.copy()
    for position, value in zip(index.flat, values.flat, strict=True):
        wanted[position] = value
    ops.scatter(table, values, offsets)
    np.testing.assert_array_equal(table, wanted)
