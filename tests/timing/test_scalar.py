"""The scalar unit's own work, and the clock that it reads."""

from pathlib import Path

import numpy as np
import pytest
from kernels import gm, ub

import ascsim
import ascsim.lang as asc
from ascsim.chips import Pipe, find_chip

from .timed import busy, timeline_of

CHIP = find_chip("A2")


@pytest.fixture(scope="module")
def run():
    with ascsim.device("A2"):
        kernels = ascsim.load(Path(__file__).with_name("scalar.asc"))

    def launch(name, blocks, *arguments, timing=True, **settings):
        with ascsim.device("A2", timing=timing, **settings):
            return kernels[name][blocks](*arguments).timeline

    return launch


def scalar_cycles(run, rounds, divisor, **settings):
    return busy(run("stir", 1, np.zeros(16, np.uint32), rounds, divisor, **settings), Pipe.S)


def test_a_loop_with_no_call_takes_time_for_each_round(run):
    short, long, longer = (scalar_cycles(run, rounds, 2) for rounds in (1000, 2000, 3000))
    assert long - short == pytest.approx(longer - long)
    assert 1000 <= long - short <= 10_000


def test_a_division_takes_time_unless_it_is_by_a_power_of_two(run):
    rounds = 100_000  # more than one entry of the log can count
    extra = scalar_cycles(run, rounds, 3) - scalar_cycles(run, rounds, 4)
    assert extra / rounds == pytest.approx(CHIP.rates["division_cycles"], rel=0.1)


@pytest.mark.parametrize(("writes", "rate"), [(False, "scalar_load_cycles"), (True, "scalar_store_cycles")])
def test_loads_and_stores_have_costs_of_their_own(run, writes, rate):
    few, many = (busy(run("touch", 1, np.zeros(8, np.int32), count, writes), Pipe.S) for count in (64, 4064))
    assert CHIP.rates[rate] <= (many - few) / 4000 <= CHIP.rates[rate] + 5


def test_the_count_is_the_same_in_every_mode_and_after_untimed_launches(run):
    first = scalar_cycles(run, 500, 3)
    run("stir", 1, np.zeros(16, np.uint32), 500, 3, timing=False)
    assert scalar_cycles(run, 500, 3, timing="only") == scalar_cycles(run, 500, 3, check=False) == first


def test_polling_counts_the_same_at_any_number_of_threads(run):
    times = [
        run("poll", 4, np.zeros(16, np.uint32), 200_000, 3, check=False, threads=threads).cores.busy.tolist()
        for threads in (1, 2, 4)
    ]
    assert times[0] == times[1] == times[2]


@pytest.mark.parametrize("times", [100, 6000], ids=["short", "longer than one replay"])
def test_the_system_clock_reads_the_estimate(run, times):
    readings = []
    for threads in 1, 2:
        ticks = np.zeros(16, np.int64)
        timeline = run("measure", 2, ticks, times, threads=threads)
        readings.append(ticks.tolist())
    assert readings[0] == readings[1]
    assert ticks[0] / CHIP.system_cycle_mhz == pytest.approx(timeline.cores.busy[0, Pipe.V], rel=0.05)


def test_the_clock_goes_on_across_many_readings():
    def kernel(ticks: asc.GlobalAddress):
        tile = ub(asc.float32, 0, 4096)
        for reading in range(8):
            for _ in range(1500):
                asc.duplicate(tile, 0.0, 4096)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            gm(ticks).set_value(reading, asc.get_system_cycle())

    ticks = np.zeros(8, np.int64)
    timeline = timeline_of(kernel, ticks, timing=True)
    assert np.diff(ticks) == pytest.approx(ticks[-1] / 8, rel=0.03)
    assert ticks[-1] / CHIP.system_cycle_mhz == pytest.approx(timeline.cores.end[0], rel=0.03)


def test_the_clock_counts_a_cores_start_only_once():
    def kernel(ticks: asc.GlobalAddress):
        tile = ub(asc.float32, 0, 64)
        for _ in range(8):
            for _ in range(4200):  # more steps than one replay takes
                asc.duplicate(tile, 0.0, 64)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            gm(ticks).set_value(0, asc.get_system_cycle())

    ticks = np.zeros(1, np.int64)
    timeline = timeline_of(kernel, ticks, timing=True)
    assert ticks[0] / CHIP.system_cycle_mhz == pytest.approx(
        timeline.cores.end[0], abs=timeline.block_start_us
    )


def test_a_wait_on_the_clock_lasts_as_long_in_the_timeline():
    def kernel():
        start = asc.get_system_cycle()
        while asc.get_system_cycle() - start < 20 * CHIP.system_cycle_mhz:
            pass

    assert timeline_of(kernel).cores.end[0] == pytest.approx(20, rel=0.1)
