"""DataCopy and DataCopyPad, against NumPy indexing."""

import numpy as np
import pytest
from kernels import barrier, findings_of, gm, ub, verdicts

import ascsim.lang as asc

UNTOUCHED = -1
SOURCE = np.arange(1, 1025, dtype=np.int16)


def loaded(load, count=256, chip="A2"):
    """UB after `load(ub, gm)`, and the findings."""

    def kernel(source, before, after):
        tile = ub(asc.int16, 0, count)
        asc.data_copy(tile, gm(before), count)
        barrier()
        load(tile, gm(source))
        barrier()
        asc.data_copy(gm(after), tile, count)

    before, after = np.full(count, UNTOUCHED, np.int16), np.zeros(count, np.int16)
    return after, verdicts(findings_of(kernel, SOURCE, before, after, chip=chip, core="vector"))


def stored(store, count=256, chip="A2"):
    """GM after `store(gm, ub)`, and the findings."""

    def kernel(source, result):
        tile = ub(asc.int16, 0, SOURCE.size)
        asc.data_copy(tile, gm(source), SOURCE.size)
        barrier()
        store(gm(result), tile)

    result = np.full(count, UNTOUCHED, np.int16)
    return result, verdicts(findings_of(kernel, SOURCE, result, chip=chip, core="vector"))


def check(outcome, *pieces, findings=()):
    """Each piece is where it starts and its values."""
    expected = np.full_like(outcome[0], UNTOUCHED)
    for start, values in pieces:
        expected[start : start + len(values)] = values
    assert outcome[1] == list(findings)
    np.testing.assert_array_equal(outcome[0], expected)


def pad(*settings):
    return asc.DataCopyPadExtParams(asc.int16, *settings)


@pytest.mark.parametrize("chip", ["910A", "310P", "A2", "950"])
@pytest.mark.parametrize("direction", [loaded, stored])
def test_bursts_are_parted_by_gaps(direction, chip):
    outcome = direction(lambda dst, src: asc.data_copy(dst, src, asc.DataCopyParams(2, 3, 1, 2)), chip=chip)
    check(outcome, (0, SOURCE[:48]), (80, SOURCE[64:112]))


@pytest.mark.parametrize("direction", [loaded, stored])
def test_a_count_is_rounded_down_to_blocks_and_reported(direction):
    outcome = direction(lambda dst, src: asc.data_copy(dst, src, 40))
    check(outcome, (0, SOURCE[:32]), findings=["error[bad-argument]"])


@pytest.mark.parametrize(
    "copy",
    [
        lambda dst, src: asc.data_copy(dst, src, 0),
        lambda dst, src: asc.data_copy(dst, src, asc.DataCopyParams(0, 4)),
        lambda dst, src: asc.data_copy_pad(dst, src, asc.DataCopyExtParams(2, 0), pad(True, 2, 2, 7)),
    ],
)
def test_an_empty_copy_does_nothing(copy):
    check(loaded(copy))


@pytest.mark.parametrize(
    ("dst", "src", "params", "findings"),
    [
        (0, 16, (1, 2), []),
        (0, 0, (1, 2), []),
        (16, 0, (2, 1, 1, 1), []),
        (16, 0, (1, 2), ["error[overlap]"]),
        (32, 0, (2, 1, 1, 1), ["error[overlap]"]),
    ],
)
def test_a_copy_within_ub_may_not_run_ahead_of_its_reads(dst, src, params, findings):
    def load(tile, source):
        asc.data_copy(tile, source, 256)
        barrier()
        asc.data_copy(tile[dst:], tile[src:], asc.DataCopyParams(*params))

    values, found = loaded(load)
    assert found == findings
    np.testing.assert_array_equal(values[dst : dst + 16], SOURCE[src : src + 16])


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_padding_fills_both_sides_and_the_rest_of_the_block(chip):
    bursts = asc.DataCopyExtParams(2, 10, 6, 1)
    outcome = loaded(lambda dst, src: asc.data_copy_pad(dst, src, bursts, pad(True, 2, 1, -7)), chip=chip)
    check(outcome, *((32 * n, [-7] * 2 + [*SOURCE[8 * n :][:5]] + [-7] * 9) for n in range(2)))


@pytest.mark.parametrize(("chip", "is_pad", "filler"), [("A2", True, 1), ("950", False, 1), ("950", True, 9)])
def test_with_no_padding_asked_for_the_first_element_fills_the_block(chip, is_pad, filler):
    bursts = asc.DataCopyExtParams(1, 6)
    outcome = loaded(lambda dst, src: asc.data_copy_pad(dst, src, bursts, pad(is_pad, 0, 0, 9)), chip=chip)
    check(outcome, (0, [1, 2, 3] + [filler] * 13))


def test_padding_is_undefined_until_a_value_is_set():
    def load(dst, src):
        asc.data_copy_pad(dst, src, asc.DataCopyParams(1, 6), asc.DataCopyPadParams(False, 0, 2))

    assert [found.partition("[")[2] for found in loaded(load)[1]] == ["uninitialized]"]
    check(
        loaded(lambda dst, src: (asc.set_pad_value(np.int16(-3)), load(dst, src))), (0, [1, 2, 3] + [-3] * 13)
    )


def test_a_padded_store_writes_exactly_its_bytes():
    outcome = stored(lambda dst, src: asc.data_copy_pad(dst[1:], src, asc.DataCopyExtParams(2, 34, 1, 4)))
    check(outcome, (1, SOURCE[:17]), (20, SOURCE[48:65]))


def test_compact_mode_joins_the_bursts():
    compact, bursts = asc.PaddingMode.Compact, asc.DataCopyExtParams(3, 6, 2, 2)
    outcome = loaded(
        lambda dst, src: asc.data_copy_pad(dst, src, bursts, pad(True, 1, 1, 0), compact), chip="950"
    )
    check(outcome, (0, [1, 2, 3, 5, 6, 7, 9, 10, 11] + [0] * 7))
    outcome = stored(lambda dst, src: asc.data_copy_pad(dst, src, bursts, compact), chip="950")
    check(outcome, (0, [1, 2, 3]), (4, [4, 5, 6]), (8, [7, 8, 9]))


@pytest.mark.parametrize(("chip", "findings"), [("950", []), ("A2", ["error[bad-argument]"])])
def test_only_the_950_can_step_back_in_gm(chip, findings):
    bursts = asc.DataCopyExtParams(2, 32, -32)
    values, found = loaded(lambda dst, src: asc.data_copy_pad(dst, src, bursts, pad()), chip=chip)
    assert found == findings
    assert findings or values[:32].tolist() == [*SOURCE[:16]] * 2


def test_loop_mode_repeats_copies_in_one_direction():
    def load(dst, src):
        asc.set_loop_mode_para(asc.LoopModeParams(2, 2, 10, 64, 200, 160), asc.DataCopyMVType.OUT_TO_UB)
        asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, 4), pad())

    loops = [(inner, outer) for inner in range(2) for outer in range(2)]
    rows = [(32 * i + 80 * o, SOURCE[5 * i + 100 * o :][[0, 1] + [0] * 14]) for i, o in loops]
    check(loaded(load, chip="950"), *rows)


def test_nz_matrices_are_stored_by_rows():
    outcome = stored(lambda dst, src: asc.data_copy(dst, src, asc.Nz2NdParamsFull(2, 4, 32, 1, 4, 64, 32)))
    fractals = SOURCE[:512].reshape(2, 4, 4, 16)[:, :2]
    check(outcome, (0, fractals.transpose(2, 0, 1, 3).ravel()))


@pytest.mark.parametrize("direction", [loaded, stored])
def test_a_slice_takes_bursts_from_every_other_row(direction):
    src = [asc.SliceInfo(16, 63, 16, 1, 80), asc.SliceInfo(1, 3, 1, 1, 4)]
    dst = [asc.SliceInfo(0, 31, 0, 1, 32), asc.SliceInfo(0, 1, 0, 1, 2)]
    outcome = direction(lambda target, source: asc.data_copy(target, source, dst, src, 2))
    check(outcome, (0, SOURCE[:320].reshape(4, 5, 16)[1::2, 1::2].ravel()))


@pytest.mark.parametrize("nearest", [False, True])
def test_a_multi_dimensional_load_transposes_and_pads(nearest):
    params = asc.NdDmaParams(asc.NdDmaLoopInfo([4, 1], [1, 6], [3, 4], [1, 2], [2, 0]), 77)
    outcome = loaded(lambda dst, src: asc.data_copy(dst, src, params, asc.NdDmaConfig(nearest)), chip="950")
    how = {"mode": "edge"} if nearest else {"constant_values": 77}
    check(outcome, (0, np.pad(SOURCE[:12].reshape(3, 4).T, [(2, 0), (1, 2)], **how).ravel()))


@pytest.mark.parametrize(
    ("chip", "copy", "kind"),
    [
        ("A2", lambda dst, src: asc.data_copy(dst, src, asc.DataCopyParams(4096, 1)), "bad-argument"),
        ("A2", lambda dst, src: asc.data_copy(dst[8:], src, 16), "misaligned"),
        ("A2", lambda dst, src: asc.data_copy(dst, src, 272), "out-of-bounds"),
        (
            "A2",
            lambda dst, src: asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, 3), pad()),
            "bad-argument",
        ),
        (
            "A2",
            lambda dst, src: asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, 2), pad(1, 17)),
            "bad-argument",
        ),
        (
            "310P",
            lambda dst, src: asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, 2), pad()),
            "unsupported",
        ),
    ],
)
def test_what_the_manual_forbids_is_a_finding(chip, copy, kind):
    assert loaded(copy, chip=chip)[1] == [f"error[{kind}]"]


@pytest.mark.parametrize(("chip", "findings"), [("A2", []), ("950", ["error[unsupported]"])])
def test_only_a2_stores_from_l1(chip, findings):
    def kernel(source, result):
        tile = asc.LocalTensor(asc.int16, asc.TPosition.A1, 0, 64)
        asc.data_copy(tile, gm(source), 64)
        barrier()
        asc.data_copy(gm(result), tile, 64)

    result = np.zeros(64, np.int16)
    assert verdicts(findings_of(kernel, SOURCE, result, chip=chip, core="cube")) == findings
    assert findings or (result == SOURCE[:64]).all()


@pytest.mark.parametrize("as_nz", [False, True])
def test_vector_cores_pass_data_through_their_cubes_l1(as_nz):
    def kernel(source, result):
        l1, tile = asc.LocalTensor(asc.int16, asc.TPosition.A1, 0, 64), ub(asc.int16, 0, 64)
        first = asc.ascend_is_aiv() and asc.get_sub_block_idx() == 0
        if first:
            asc.data_copy(tile, gm(source), 64)
            barrier()
            if as_nz:
                asc.data_copy_pad(
                    l1, tile, asc.DataCopyExtParams(2, 64), asc.Nd2NzParams(1, 2, 32, 0, 32, 2, 1)
                )
            else:
                asc.data_copy(l1, tile, 64)
        asc.sync_all(False)
        asc.data_copy_l1_to_ub(tile, l1, 64, sub_block_id=1)
        asc.sync_all(False)
        if asc.ascend_is_aiv() and not first:
            asc.data_copy(gm(result), tile, 64)

    result = np.zeros(64, np.int16)
    assert findings_of(kernel, SOURCE, result, chip="950", core="mix") == []
    expected = SOURCE[:64].reshape(2, 2, 16)
    np.testing.assert_array_equal(result, (expected.swapaxes(0, 1) if as_nz else expected).ravel())


def test_init_output_fills_exactly_its_elements():
    check(stored(lambda dst, _: asc.init_output(dst[3:], 21, 7)), (3, [7] * 21))


@pytest.mark.parametrize(("step", "expected"), [(0, "warning[race]"), (16, "error[race]")])
def test_two_vector_cores_may_fill_l1_together_only_with_equal_values(step, expected):
    def kernel(source):
        tile = ub(asc.int16, 0, 16)
        asc.data_copy(tile, gm(source, step * asc.get_sub_block_idx()), 16)
        barrier()
        asc.data_copy(asc.LocalTensor(asc.int16, asc.TPosition.A1, 0, 16), tile, 16)

    assert verdicts(findings_of(kernel, SOURCE, chip="950", core="mix")) == [expected]


@pytest.mark.parametrize(
    ("dtype", "params", "expected"),
    [
        (asc.int16, (1, 1, 16, 0, 9999, 0, 0), []),
        (asc.int16, (1, 2, 16, 1, 2, 0, 1), ["error[bad-argument]"]),
        (asc.int16, (2, 1, 16, 0, 2, 16, 16), ["error[bad-argument]"]),
        (asc.int8, (1, 2, 32, 1, 2, 32, 1), ["error[unsupported]"]),
    ],
)
def test_nz_to_nd_holds_to_its_types_and_to_the_strides_that_it_uses(dtype, params, expected):
    def store(out, tile):
        asc.data_copy(out.reinterpret_cast(dtype), tile.reinterpret_cast(dtype), asc.Nz2NdParamsFull(*params))

    assert stored(store)[1] == expected
