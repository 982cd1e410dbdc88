"""Limits from the constraint sections of the manual, each with a call on either side of it."""

import numpy as np
import pytest
from isa.vector.bench import verdict
from kernels import ub

import ascsim.lang as asc

BAD, SUSPECT, UNSUPPORTED = ["error[bad-argument]"], ["warning[bad-argument]"], ["error[unsupported]"]


def zeros(dtype, *counts):
    return [np.zeros(count, dtype) for count in counts]


@pytest.mark.parametrize(("stride", "expected"), [(4095, []), (4096, BAD)])
def test_copy_has_twelve_bits_for_a_repeat_stride(stride, expected):
    def body(out, x):
        asc.copy(out, x, 64, 1, asc.CopyRepeatParams(1, 1, stride, 8))

    assert verdict(body, *zeros("f4", 64, 64)) == expected


def test_brcb_warns_of_a_block_stride_of_zero():
    def body(out, x):
        asc.brcb(out, x, 1, asc.BrcbRepeatParams(0, 8))

    assert verdict(body, *zeros("f4", 64, 8)) == SUSPECT


@pytest.mark.parametrize(
    ("count", "chip", "expected"),
    [(64 * 4 + 63, "A2", []), (64 * 5, "A2", ["error[out-of-bounds]"]), (64 * 5, "950", [])],
)
def test_reduce_max_needs_two_elements_of_work_for_each_whole_repeat(count, chip, expected):
    def body(out, x):
        allocator = asc.LocalMemAllocator()
        _, work = (allocator.alloc(asc.TPosition.VECCALC, asc.float32, size) for size in (1024, 8))
        asc.reduce_max(out, x, work, count)

    assert verdict(body, *zeros("f4", 8, 64 * 5), chip=chip) == expected


def test_reduce_max_spoils_a_source_that_is_its_work_buffer_even_in_one_repeat():
    def body(out, x):
        asc.reduce_max(out, x, x, 64)

    assert [v.partition("[")[2] for v in verdict(body, *zeros("f4", 8, 64))] == ["uninitialized]"]


@pytest.mark.parametrize(("count", "expected"), [(1 << 16, []), ((1 << 16) + 1, SUSPECT)])
def test_the_index_of_a_half_has_sixteen_bits(count, expected):
    def body(out, x):
        asc.reduce_min(out, x, ub(asc.half, 160 << 10, 2048), count, True)

    assert verdict(body, *zeros("f2", 16, count)) == expected


@pytest.mark.parametrize(("dtype", "expected"), [("f2", []), ("f4", UNSUPPORTED)])
def test_the_910a_reduces_repeats_of_halves_only(dtype, expected):
    def body(out, x):
        asc.reduce_repeat(out, x, 64, 1, 1, 1, 8)

    assert verdict(body, *zeros(dtype, 16, 64), chip="910A") == expected


@pytest.mark.parametrize(("dtype", "expected"), [("i8", []), ("i4", UNSUPPORTED), ("u2", UNSUPPORTED)])
def test_the_only_integers_of_mul_add_dst_have_64_bits(dtype, expected):
    assert verdict(lambda z, x: asc.mul_add_dst(z, x, x, 32), *zeros(dtype, 32, 32), chip="950") == expected


@pytest.mark.parametrize(("mode", "expected"), [("EQ", []), ("LT", UNSUPPORTED)])
def test_a_double_and_a_scalar_are_compared_for_equality_only(mode, expected):
    def body(bits, x):
        asc.compares(bits, x, 0.0, asc.CMPMODE[mode], 32)

    assert verdict(body, np.zeros(32, "u1"), np.zeros(32, "f8"), chip="950") == expected


@pytest.mark.parametrize(("pattern", "expected"), [("u4", []), ("u2", UNSUPPORTED), ("u1", UNSUPPORTED)])
def test_a_pattern_of_gather_mask_is_as_wide_as_the_data(pattern, expected):
    def body(out, x, bits):
        asc.gather_mask(out, x, bits, False, 0, asc.GatherMaskParams(1, 1, 8, 0))

    assert verdict(body, *zeros("f4", 64, 64), np.ones(32, pattern)) == expected


@pytest.mark.parametrize(("offset", "expected"), [(32, []), (16, ["error[misaligned]"])])
def test_gatherb_takes_whole_blocks(offset, expected):
    def body(out, x, offsets):
        asc.gatherb(out, x, offsets, 1, asc.GatherRepeatParams(1, 8))

    assert verdict(body, *zeros("u4", 64, 64), np.full(8, offset, "u4")) == expected


@pytest.mark.parametrize(("valid", "last", "expected"), [(15, 24, []), (7, 24, SUSPECT), (15, 32, SUSPECT)])
def test_a_merge_repeats_only_over_four_equal_lists_in_a_row(valid, last, expected):
    def body(out, x):
        lists = asc.MrgSortSrcList(x, x[8:], x[16:], x[last:])
        asc.mrg_sort(out, lists, asc.MrgSort4Info([4] * 4, False, valid, 2))

    assert verdict(body, *zeros("f4", 64, 128)) == expected
