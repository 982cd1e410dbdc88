"""Cold and warm launches, and how sure an estimate is."""

import numpy as np
import pytest
from kernels import gm, ub

import ascsim
import ascsim.lang as asc
from ascsim.chips import find_chip
from ascsim.gemm import matmul
from ascsim.timing import are_tied

from .timed import timeline_of

TILE, MIB = 1 << 16, 1 << 20


@asc.jit(core="vector")
def read(x: asc.GlobalAddress, size):
    share = size // asc.get_block_num()
    for offset in range(0, share, TILE):
        asc.data_copy(ub(asc.uint8, 0, TILE), gm(x, asc.get_block_idx() * share + offset), TILE)


def timelines(*arrays, **settings):
    with ascsim.device("A2", timing="only", **settings):
        return [read[32](array, array.size).timeline for array in arrays]


def test_each_launch_starts_cold_and_says_what_it_would_take_warm():
    x = np.empty(32 * MIB, np.uint8)
    first, second = timelines(x, x)
    assert first.duration_us == second.duration_us
    assert second.traffic.l2_hit_rate == 0
    assert first.warm_us < 0.7 * first.duration_us


def test_a_programs_first_launch_pays_for_each_page_that_a_core_uses():
    def extra_us(size):
        with ascsim.device("A2", timing="only"):
            timeline = read[1](np.empty(size, np.uint8), size).timeline
        return timeline.first_us - timeline.duration_us

    chip = find_chip("A2")
    page_us = chip.rates["new_page_cycles"] / chip.mhz
    assert extra_us(2 * MIB) == pytest.approx(chip.rates["first_launch_us"] + page_us, rel=0.05)
    assert extra_us(20 * MIB) - extra_us(2 * MIB) == pytest.approx(9 * page_us, rel=0.05)


def test_a_warm_device_keeps_l2_and_the_code_between_launches():
    x, y = np.empty(32 * MIB, np.uint8), np.empty(32 * MIB, np.uint8)
    first, other, again = timelines(x, y, x, warm=True)
    assert [each.traffic.l2_hit_rate for each in (first, other, again)] == [0, 0, 1]
    assert again.duration_us == pytest.approx(first.warm_us)
    assert again.duration_us < other.duration_us < first.duration_us


def test_a_larger_array_pushes_an_earlier_one_out(monkeypatch):
    monkeypatch.setenv("ASCSIM_WARM", "1")
    x, large = np.empty(32 * MIB, np.uint8), np.empty(256 * MIB, np.uint8)
    assert [each.traffic.l2_hit_rate for each in timelines(x, x, large, x)] == [0, 1, 0, 0]


def test_the_range_is_that_of_the_kind_of_kernel():
    (copy,) = timelines(np.empty(256 * MIB, np.uint8))
    with ascsim.device("A2", timing="only") as device:
        matmul(*[np.empty((2048, 2048), np.float16)] * 2)
    for timeline, kind in (copy, "copy"), (device.launches[0].timeline, "matmul"):
        assert timeline.kind == kind
        low, high = timeline.range_us
        assert low <= timeline.duration_us <= high
        assert [low, high] == pytest.approx(
            np.multiply(timeline.chip.rates["ranges"][kind], timeline.duration_us)
        )


def test_an_uncalibrated_chip_has_no_range():
    assert timeline_of(lambda: asc.duplicate(ub(asc.float32, 0, 64), 0.0, 64), chip="310P").range_us is None


def test_only_close_estimates_are_tied():
    chip = find_chip("950")
    assert are_tied(chip, 100, 100.5)
    assert are_tied(chip, 100.5, 100)
    assert not are_tied(chip, 100, 125)
