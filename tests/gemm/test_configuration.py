"""Refusals, advice, schedules and layouts, none of which runs a kernel."""

import itertools
import re

import numpy as np
import pytest

import ascsim
import ascsim.lang as asc
from ascsim import gemm
from ascsim.gemm import BlockSwizzle, MmadPingpong, MmadPreloadAsyncWithCallback, Shape

A = np.ones((16, 16), np.float32)
HUGE = np.broadcast_to(np.float32(1), (1 << 20, 1 << 20))


def refusal(kind, chip, a=A, b=A, **settings):
    with ascsim.device(chip) as device, pytest.raises(kind) as caught:
        gemm.matmul(a, b, **settings)
    assert device.launches == []
    return str(caught.value)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"policy": MmadPingpong(enable_unit_flag=True, l0c_stages=2)}, "use l0c_stages=1"),
        ({"policy": MmadPingpong(use_hf32=True), "a": A.astype("f2"), "b": A.astype("f2")}, "float16"),
        ({"policy": MmadPingpong(l1a_stages=7)}, "is 9, but a pair of pipes has 8 event ids"),
        ({"policy": MmadPingpong(l0a_stages=5, l0b_stages=5)}, "l0a_stages=4, l0b_stages=4"),
        ({"policy": MmadPingpong(l0c_stages=9)}, "l0c_stages=8"),
        ({"policy": MmadPingpong(l1b_stages=0)}, "l1b_stages is 0"),
        ({"policy": MmadPreloadAsyncWithCallback(0)}, "preload_stages is 0"),
        ({"policy": MmadPreloadAsyncWithCallback(8)}, "at most 7"),
        ({"l1_tile": (100, 64, 64)}, "use 112x64x64"),
        ({"l1_tile": (64, 0, 64)}, "1 or more"),
        ({"l1_tile": (64, 64, 64), "l0_tile": (128, 64, 32)}, "an L0 tile of 64x64x32"),
        ({"b": A[:8]}, "b needs 16 rows"),
        ({"a": A[0]}, "2 dimensions"),
        ({"a": A[:0]}, "are 0, 16 and 16"),
        ({"bias": A[0, :5]}, "needs 16"),
        ({"a": HUGE, "b": HUGE}, "128 GiB"),
    ],
)
def test_a_wrong_setting_is_refused_before_anything_runs(settings, words):
    assert words in refusal(ValueError, "950", **settings)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"a": A.astype("f8"), "b": A.astype("f8")}, "cannot multiply float64"),
        ({"b": A.astype("f2")}, "b is float16"),
        ({"a": A.tolist()}, "a: expected a NumPy array"),
        ({"out_dtype": "int32"}, "cannot be stored as int32"),
        ({"bias": A[0].astype("f8")}, "astype('float32')"),
        ({"policy": MmadPingpong}, "policy must be"),
        ({"l1_tile": (64, 64)}, "three whole numbers"),
        ({"scales": (A, A)}, "MX scales go with"),
    ],
)
def test_a_wrong_type_is_refused_before_anything_runs(settings, words):
    assert words in refusal(TypeError, "950", **settings)


def test_a_chip_without_fixpipe_is_refused():
    assert "use A2, A3 or 950" in refusal(ValueError, "310P")


@pytest.mark.parametrize(
    ("chip", "settings", "needs"),
    [
        ("950", {"l1_tile": (256, 256, 256)}, "L1 needs 1048576 bytes"),
        ("950", {"l1_tile": (256, 16, 64), "l0_tile": (256, 16, 64)}, "L0A needs 131072 bytes"),
        ("950", {"l1_tile": (16, 256, 64), "l0_tile": (16, 256, 64)}, "L0B needs 131072 bytes"),
        ("950", {"policy": MmadPingpong(l0c_stages=2)}, "L0C needs 524288 bytes"),
        (
            "A2",
            {"l1_tile": (16, 512, 16), "l0_tile": (16, 512, 16), "bias": A[0]},
            "the bias table needs 2048",
        ),
        ("A2", {"l1_tile": (4096, 4096, 4096), "l0_tile": (4096, 4096, 4096)}, "L0C needs"),
    ],
)
def test_tiles_that_overflow_are_refused_with_tiles_that_fit(chip, settings, needs):
    message = refusal(ValueError, chip, **settings)
    assert needs in message
    l1, l0 = (tuple(map(int, sides)) for sides in re.findall(r"tile of (\d+)x(\d+)x(\d+)", message))
    with ascsim.device(chip):
        assert gemm.matmul(A, A, **settings | {"l1_tile": l1, "l0_tile": l0}).min() >= 16


def test_the_defaults_on_the_950_are_those_of_the_sample():
    config = gemm.configure("950")
    assert (config.dtype, config.l1_tile, config.l0_tile) == (asc.float32, (256, 256, 128), (256, 256, 32))


@pytest.mark.parametrize(
    ("problem", "tile"), [((200, 256 * 33, 255), (256, 128, 128)), ((256 * 33, 200, 255), (128, 256, 128))]
)
def test_advice_is_to_keep_the_shared_matrix_and_halve_the_other_side(problem, tile):
    advice = gemm.advise(gemm.configure("950", policy=MmadPingpong(enable_unit_flag=True)), problem)
    best = advice[-1].config
    assert (best.policy, best.l1_tile) == (MmadPingpong(l0c_stages=2, enable_l1_resident=True), tile)
    gemm.validate(best)
    assert gemm.advise(best, problem) == []


def test_advice_keeps_a_tile_that_has_room_for_two_results():
    config = gemm.configure("950", l1_tile=(128, 128, 128))
    assert gemm.advise(config, (100, 128 * 33, 100))[-1].config.l1_tile == config.l1_tile


@pytest.mark.parametrize("problem", [(200, 256 * 32, 255), (257, 256 * 33, 255), (200, 256 * 33, 256)])
def test_there_is_no_advice_just_outside_the_two_cases(problem):
    assert gemm.advise(gemm.configure("950"), problem) == []


@pytest.mark.parametrize(("chip", "count"), [("950", 1), ("A2", 0)])
def test_shuffle_k_is_advised_against_on_the_950_only(chip, count):
    config = gemm.configure(chip, policy=MmadPreloadAsyncWithCallback(1, enable_shuffle_k=True))
    assert ["not needed" in advice.message for advice in gemm.advise(config, (512, 512, 512))] == [
        True
    ] * count


def test_a_swizzle_snakes_through_bands():
    order = [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0)]
    assert [BlockSwizzle(2, 0)(task, 3, 3) for task in range(9)] == order
    assert [BlockSwizzle(2, 1)(task, 3, 3)[::-1] for task in range(9)] == order


@pytest.mark.parametrize(("offset", "direction"), list(itertools.product([1, 3, 9], [0, 1, None])))
def test_the_cores_cover_c_exactly_once(offset, direction):
    covered, scheduler = np.zeros((100, 70), int), BlockSwizzle(offset, direction)
    for core in range(4):
        for row, column, rows, columns in gemm.blocks_of_core(
            scheduler, Shape(100, 70, 1), Shape(16, 16, 16), core, 4
        ):
            covered[row : row + rows, column : column + columns] += 1
    assert (covered == 1).all()


@pytest.mark.parametrize(
    ("layout", "split", "axes"),
    [
        (gemm.row_major(32, 48), (1, 32, 1, 48), (0, 1, 2, 3)),
        (gemm.column_major(32, 48), (1, 32, 1, 48), (2, 3, 0, 1)),
        (gemm.zN(32, 48, asc.float32), (2, 16, 6, 8), (2, 0, 1, 3)),
        (gemm.zZ(32, 48, asc.float32), (2, 16, 6, 8), (0, 2, 1, 3)),
        (gemm.nZ(32, 48, asc.float32), (4, 8, 3, 16), (0, 2, 3, 1)),
        (gemm.nN(32, 48, asc.float32), (4, 8, 3, 16), (2, 0, 3, 1)),
    ],
)
def test_a_layout_places_elements_as_its_name_says(layout, split, axes):
    stored = np.arange(32 * 48).reshape(split).transpose(axes).ravel()
    assert [layout.offset(*divmod(element, 48)) for element in stored] == list(range(layout.size))
