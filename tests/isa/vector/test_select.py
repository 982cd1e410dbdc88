"""Compare, Select and GatherMask."""

import operator

import numpy as np
import pytest
from isa.vector.bench import findings, numbers, run, verdict
from kernels import ub

import ascsim.lang as asc

SAME_BITS, WITH_SCALAR, WITH_TENSOR = asc.SelMode
DENSE = asc.BinaryRepeatParams()


def packed(flags):
    return np.packbits(flags, bitorder="little")


def flags(count, seed=5):
    return np.random.default_rng(seed).random(count) < 0.5


@pytest.mark.parametrize("mode", list(asc.CMPMODE))
@pytest.mark.parametrize("chip", ["A2", "950"])
def test_a_comparison_gives_a_bit_for_each_element(chip, mode):
    def body(by_tensor, by_scalar, x, y):
        asc.compare(by_tensor, x, y, mode, 256)
        asc.compare_scalar(by_scalar, x, 2, mode, 64, 4, asc.UnaryRepeatParams())

    bits, x, y = np.zeros((2, 32), "u1"), np.rint(numbers("f4", 256)), np.rint(numbers("f4", 256, seed=1))
    x[7] = np.nan
    run(body, *bits, x, y, chip=chip)
    function = getattr(operator, mode.name.lower())
    np.testing.assert_array_equal(bits, [packed(function(x, y)), packed(function(x, 2))])


@pytest.mark.parametrize(("chip", "lanes"), [("A2", 64), ("950", 20)])
def test_only_the_950_masks_a_comparison(chip, lanes):
    bits = np.full(16, 0xAA, "u1")
    run(lambda d, x: asc.compare(d, x, x, asc.CMPMODE.EQ, 20, 2, DENSE), bits, np.ones(128, "f4"), chip=chip)
    np.testing.assert_array_equal(bits, packed(np.arange(128) % 64 < lanes))


def test_a2_needs_whole_repeats_and_compares_integers_for_equality_only():
    bits = np.zeros(32, "u1")
    assert verdict(lambda d, x: asc.compare(d, x, x, asc.CMPMODE.EQ, 100), bits, np.ones(128, "f4")) == [
        "error[bad-argument]"
    ]
    assert verdict(lambda d, x: asc.compare(d, x, x, asc.CMPMODE.LT, 64), bits, np.ones(64, "i4")) == [
        "error[unsupported]"
    ]


@pytest.mark.parametrize("mode", list(asc.SelMode))
@pytest.mark.parametrize("chip", ["310P", "A2", "950"])
def test_each_mode_of_select(chip, mode):
    def body(counted, masked, bits, x, y):
        other = 9 if mode is WITH_SCALAR else y
        asc.select(counted, bits, x, other, mode, 150)
        asc.select(masked, bits, x, other, mode, 50, 3, DENSE)

    out, chosen, x, y = np.zeros((2, 192), "f4"), flags(192), numbers("f4", 192), numbers("f4", 192, seed=1)
    run(body, *out, packed(chosen), x, y, chip=chip)
    expected = np.where(
        np.tile(chosen[:64], 3) if mode is SAME_BITS else chosen, x, 9 if mode is WITH_SCALAR else y
    )
    np.testing.assert_array_equal(out, expected * [np.arange(192) < 150, np.arange(192) % 64 < 50])


def test_select_takes_bits_a_scalar_or_an_address_from_the_register():
    def body(smaller, with_scalar, with_tensor, x, y, bits, stored, address):
        asc.compare(x, y, asc.CMPMODE.LT, 128, DENSE)
        asc.get_cmp_mask(stored)
        asc.select(smaller, x, y, 1, DENSE, SAME_BITS)
        asc.set_cmp_mask(y)
        asc.select(with_scalar, bits, x, 2, DENSE)
        asc.duplicate(address, bits.get_phy_addr(), 8)
        asc.set_cmp_mask(address)
        asc.select(with_tensor, x, y, 2, DENSE, WITH_TENSOR)

    out, x, y, chosen = np.zeros((3, 256), "f2"), numbers("f2", 256), numbers("f2", 256, seed=1), flags(256)
    stored = np.zeros(16, "u1")
    run(body, *out, x, y, packed(chosen), stored, np.zeros(8, "u4"))
    np.testing.assert_array_equal(stored, packed((x < y)[:128]))
    np.testing.assert_array_equal(out[0, :128], np.minimum(x, y)[:128])
    np.testing.assert_array_equal(out[1:], [np.where(chosen, x, y[0]), np.where(chosen, x, y)])


def test_padding_that_is_compared_and_dropped_is_no_finding():
    def body(out, x):
        row, bits = ub(asc.float32, 4096, 128), ub(asc.uint8, 8192, 32)
        asc.adds(row, x, 0, 100)
        asc.compare_scalar(bits, row, 0, asc.CMPMODE.GT, 128)
        asc.select(row, bits, row, 0, WITH_SCALAR, 128)
        asc.adds(out, row, 0, 100)

    out, x = np.zeros(100, "f4"), numbers("f4", 100)
    run(body, out, x)
    np.testing.assert_array_equal(out, np.maximum(x, 0))


def test_select_spoils_data_in_the_scratch_space():
    def body(x, bits):
        top = ub(asc.float32, 184 << 10, 8)
        asc.duplicate(top, 1, 8)
        asc.select(x, bits, x, 0, WITH_SCALAR, 8)
        x.set_value(0, top.get_value(0))

    assert {finding.kind for finding in findings(body, np.zeros(8, "f4"), np.zeros(1, "u1"))} == {
        "uninitialized"
    }


@pytest.mark.parametrize(
    ("pattern", "first", "step"), [(1, 0, 2), (2, 1, 2), (3, 0, 4), (6, 3, 4), (7, 0, 1)]
)
def test_gather_mask_packs_a_fixed_pattern_in_place(pattern, first, step):
    x, counts = np.arange(256, dtype="f4"), []
    expected = x.reshape(2, 128)[:, :64][:, first::step].ravel().copy()
    run(
        lambda x: counts.append(asc.gather_mask(x, x, pattern, False, 0, asc.GatherMaskParams(1, 2, 16, 0))),
        x,
    )
    assert counts == [expected.size]
    np.testing.assert_array_equal(x[: expected.size], expected)


@pytest.mark.parametrize("block_stride", [1, 2])
@pytest.mark.parametrize("any_chosen", [True, False])
def test_gather_mask_writes_only_what_the_bits_choose(block_stride, any_chosen):
    def body(out, x, bits):
        counts.append(asc.gather_mask(out, x, bits, True, 70, asc.GatherMaskParams(block_stride, 2, 20, 1)))
        counts.append(asc.get_gather_mask_remain_count())

    x, chosen, counts = np.arange(320, dtype="u4"), flags((2, 256)) & any_chosen, []
    lanes = np.arange(70) // 8 * 8 * block_stride + np.arange(70) % 8
    expected = x.reshape(2, 160)[:, lanes][chosen[:, :70]]
    out = np.full(expected.size + 3, 999, "u4")
    run(body, out, x, packed(chosen).view("u4"))
    assert counts == [expected.size] * 2
    np.testing.assert_array_equal(out, [*expected, 999, 999, 999])
