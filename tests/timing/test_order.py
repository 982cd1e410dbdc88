"""Pipes, flags, queues and cores wait for each other in the estimate as they do on the chip."""

import numpy as np
import pytest
from kernels import barrier, gm, sync, ub

import ascsim.lang as asc
from ascsim.chips import Pipe, find_chip

from .timed import busy, cycles, spans, timeline_of

COUNT = 8192
X = np.zeros(COUNT, np.float32)
RATES = find_chip("A2").rates


def tile(number):
    return ub(asc.float32, number * 4 * COUNT, COUNT)


def slow_work(number=1):
    asc.exp(tile(number), tile(number), COUNT)


@pytest.mark.parametrize("order", ["none", "flag", "barrier", "mutex"])
def test_pipes_overlap_unless_they_are_ordered(order):
    def kernel(x: asc.GlobalAddress):
        if order == "mutex":
            asc.mutex_lock(asc.PipeID.PIPE_MTE2, 0)
        asc.data_copy(tile(0), gm(x), COUNT)
        if order == "mutex":
            asc.mutex_unlock(asc.PipeID.PIPE_MTE2, 0)
            asc.mutex_lock(asc.PipeID.PIPE_V, 0)
        elif order != "none":
            sync("MTE2_V") if order == "flag" else barrier()
        slow_work()
        if order == "mutex":
            asc.mutex_unlock(asc.PipeID.PIPE_V, 0)

    timeline = timeline_of(kernel, X, chip="950")
    ((issued, loaded),), ((start, _),) = spans(timeline, "DataCopy"), spans(timeline, "Exp")
    assert start < issued + 150 if order == "none" else loaded <= start < loaded + 150
    stalled = timeline.cores.stall[0].sum() * timeline.chip.mhz
    assert stalled == pytest.approx(0 if order == "none" else loaded - issued, abs=150)


def test_a_wait_that_is_issued_before_its_set_holds_only_its_own_pipe():
    def kernel(x: asc.GlobalAddress):
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        for _ in range(100):  # more than a queue holds, which must not hang the estimate
            asc.duplicate(tile(1), 0.0, 8)
        asc.data_copy(tile(0), gm(x), COUNT)
        asc.set_flag(asc.HardEvent.MTE2_V, 0)

    timeline = timeline_of(kernel, X)
    assert spans(timeline, "Duplicate")[0][0] >= spans(timeline, "DataCopy")[0][1]


def test_a_full_queue_holds_back_the_other_pipes():
    def copy_starts_after(instructions):
        def kernel(x: asc.GlobalAddress):
            for _ in range(instructions):
                slow_work()
            asc.data_copy(tile(0), gm(x), COUNT)

        timeline = timeline_of(kernel, X)
        return sum(end <= spans(timeline, "DataCopy")[0][0] for _, end in spans(timeline, "Exp"))

    assert copy_starts_after(10) == 0
    assert copy_starts_after(100) == pytest.approx(100 - RATES["queue_depth"], abs=2)


def test_auto_sync_costs_a_latency_between_dependent_instructions():
    def chain(dependent, auto_sync):
        def kernel():
            for step in range(20):
                target = ub(asc.float32, 0 if dependent else step * 4096, 1024)
                asc.abs(target, target, 1024)

        return cycles(timeline_of(kernel, auto_sync=auto_sync))

    assert chain(True, True) - chain(True, False) == pytest.approx(19 * RATES["v_latency"])
    assert chain(False, True) == chain(False, False)


def test_auto_sync_orders_two_places_in_every_round_if_they_ever_depend():
    def rounds(auto_sync):
        def kernel():
            for step in range(20):
                row = ub(asc.float32, step * 4096, 1024)
                asc.duplicate(row, 1.0, 1024)
                asc.abs(row, row, 1024)

        return spans(timeline_of(kernel, auto_sync=auto_sync), "Abs")[-1][1]

    assert rounds(True) - rounds(False) == pytest.approx(39 * RATES["v_latency"], rel=0.15)


def test_auto_sync_makes_the_scalar_unit_wait_only_for_what_it_reads():
    def read_starts(number):
        def kernel():
            slow_work(1)
            tile(number).get_value(0)

        timeline = timeline_of(kernel)
        return spans(timeline, "scalar")[0][0] - spans(timeline, "Exp")[0][1]

    assert read_starts(0) < 0 < read_starts(1)


def test_scalar_accesses_and_calls_without_steps_take_time():
    def kernel(accesses: int, calls: int):
        for index in range(accesses):
            tile(0).set_value(index, 1.0)
        for _ in range(calls):
            asc.set_mask_norm()

    # Python has no basic blocks to count, so an access stands for one, and a call for the usual number.
    start, block = RATES["block_cycles"] + RATES["start_cycles"], RATES["basic_block_cycles"]
    access, call = (
        RATES["scalar_store_cycles"] + block,
        RATES["call_cycles"] + RATES["blocks_per_call"] * block,
    )
    assert cycles(timeline_of(kernel, 1000, 0)) == pytest.approx(start + 1000 * access)
    assert busy(timeline_of(kernel, 0, 70000), Pipe.S) == pytest.approx(start + 70000 * call, rel=0.001)


def test_scalar_loads_from_gm_pay_once_for_each_line():
    def kernel(x: asc.GlobalAddress, step: int):
        for index in range(64):
            gm(x).get_value(index * step)

    extra = cycles(timeline_of(kernel, X, 16)) - cycles(timeline_of(kernel, X, 1))
    assert extra == pytest.approx((64 - 4) * RATES["l2_latency"])


def test_sync_all_waits_for_the_slowest_core():
    def kernel():
        for _ in range(10 * (asc.get_block_idx() == 2)):
            slow_work()
        asc.sync_all()
        asc.abs(tile(0), tile(0), 8)

    timeline = timeline_of(kernel, blocks=4)
    assert min(start for start, _ in spans(timeline, "Abs")) > spans(timeline, "Exp")[-1][1]


def test_a_meeting_of_all_cores_takes_longer_than_a_signal():
    def kernel(times: int):
        for _ in range(times):
            asc.sync_all()

    each = (cycles(timeline_of(kernel, 11, blocks=4)) - cycles(timeline_of(kernel, 1, blocks=4))) / 10
    assert each == pytest.approx(RATES["cross_core_cycles"] + RATES["meeting_cycles"], rel=0.05)


def test_a_cube_core_waits_for_both_its_vector_cores():
    def kernel():
        if asc.ascend_is_aic():
            asc.cross_core_wait_flag(0)
        else:
            for _ in range(10 * asc.get_sub_block_idx()):
                slow_work()
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_V)

    timeline = timeline_of(kernel, core="mix", blocks=2)
    cores = timeline.cores
    assert cores.is_cube.tolist() == [True, False, False] * 2
    assert cores.block.tolist() == [0, 0, 0, 1, 1, 1]
    lag = (cores.end[[0, 3]] - cores.end[[2, 5]]) * timeline.chip.mhz
    assert lag == pytest.approx(RATES["cross_core_cycles"], abs=10)


def test_blocks_beyond_the_chips_cores_run_in_waves():
    def kernel():
        for _ in range(100):
            slow_work()

    one = cycles(timeline_of(kernel))
    assert cycles(timeline_of(kernel, blocks=48)) < 1.15 * one
    assert cycles(timeline_of(kernel, blocks=49)) == pytest.approx(2 * one, rel=0.01)
