"""Deadlocks, and flags and queues that are misused."""

import numpy as np
import pytest
from kernels import findings_of, gm, lines_of, marked, sync, ub, verdicts

import ascsim.lang as asc

Event, Pipe, F32 = asc.HardEvent, asc.PipeID, asc.float32


def only(kernel, kind, *arguments, **options):
    (finding,) = findings_of(kernel, *arguments, **options)
    assert (finding.kind, finding.severity) == (kind, "error")
    assert lines_of(finding) == marked(kernel)
    return finding


def test_a_deadlock_shows_what_each_pipe_waits_for():
    def kernel():
        asc.wait_flag(Event.V_MTE2, 1)  # HERE
        asc.set_flag(Event.MTE2_V, 0)
        asc.wait_flag(Event.MTE2_V, 0)  # HERE
        asc.set_flag(Event.V_MTE2, 1)
        asc.pipe_barrier(Pipe.PIPE_ALL)  # HERE

    assert [site.label for site in only(kernel, "deadlock", blocks=3).sites] == [
        "MTE2 of vector core 0 waits for flag V_MTE2 1",
        "V of vector core 0 waits for flag MTE2_V 0",
        "S of vector core 0 waits for every pipe to finish",
    ]


def test_a_core_that_skips_sync_all_hangs_the_others():
    def kernel():
        if asc.get_block_idx():
            asc.sync_all()  # HERE

    assert "3 stuck, 1 ended" in only(kernel, "deadlock", blocks=4).message


def test_sync_all_needs_every_block_on_a_core_at_once():
    def kernel():
        asc.sync_all()  # HERE

    assert findings_of(kernel, blocks=48) == []
    assert "at most 48 blocks" in only(kernel, "deadlock", blocks=49).fix


def test_a_failed_core_is_not_also_a_deadlock():
    def kernel(x):
        gm(x).get_value(100 * asc.get_block_idx())
        asc.sync_all()

    assert verdicts(findings_of(kernel, np.zeros(8, np.float32), blocks=2)) == ["error[out-of-bounds]"]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("window", "expected"), [(15, []), (16, ["error[deadlock]"])])
def test_a_cross_core_counter_must_not_be_able_to_overflow(threads, window, expected):
    def kernel():
        for count in range(1, 50):
            if asc.ascend_is_aic():
                asc.cross_core_set_flag(0, 2, Pipe.PIPE_FIX)
                if count % window == 0:
                    asc.cross_core_wait_flag(1)
            else:
                asc.cross_core_wait_flag(0)
                if count % window == 0:
                    asc.cross_core_set_flag(1, 2, Pipe.PIPE_MTE3)

    assert verdicts(findings_of(kernel, core="mix", threads=threads)) == expected


@pytest.mark.parametrize(("chip", "expected"), [("950", []), ("A2", ["error[unsupported]"])])
def test_the_950_passes_over_a_cross_core_flag_on_the_other_kinds_pipe(chip, expected):
    def kernel():
        asc.cross_core_set_flag(0, 2, Pipe.PIPE_V)
        if chip == "950":
            asc.cross_core_wait_flag(0, 2, Pipe.PIPE_FIX)

    assert verdicts(findings_of(kernel, core="mix", chip=chip)) == expected


def test_one_id_may_be_set_and_waited_for_again_and_again():
    assert findings_of(lambda: [sync("MTE2_V") for _ in range(20)]) == []


def test_two_sets_with_no_wait_between():
    def kernel():
        asc.set_flag(Event.MTE2_V, 0)  # HERE
        asc.set_flag(Event.MTE2_V, 0)  # HERE
        asc.wait_flag(Event.MTE2_V, 0)
        asc.wait_flag(Event.MTE2_V, 0)

    only(kernel, "flag-misuse")


def test_a_flag_left_set():
    def kernel():
        asc.set_flag(Event.V_MTE2, 2)  # HERE

    only(kernel, "flag-misuse")


@pytest.mark.parametrize(("chip", "event_id"), [("A2", 8), ("910A", 4), ("950", -1)])
def test_an_event_id_that_the_chip_lacks(chip, event_id):
    def kernel():
        asc.set_flag(Event.MTE2_V, event_id)  # HERE

    only(kernel, "flag-misuse", chip=chip)


@pytest.mark.parametrize(("core", "expected"), [("vector", ["warning[flag-misuse]"] * 2), ("mix", [])])
def test_a_flag_of_the_other_kind_of_core_is_suspect_outside_a_mix_kernel(core, expected):
    assert verdicts(findings_of(lambda: sync("MTE2_MTE1"), core=core)) == expected


def queue(buffers=1, depth=1, pipe=None):
    made = asc.TQue(asc.TPosition.VECIN, depth)
    (pipe or asc.TPipe()).init_buffer(made, buffers, 256)
    return made


def no_free_buffer():
    q = queue()
    q.alloc_tensor(F32)  # HERE
    q.alloc_tensor(F32)  # HERE


def empty_queue():
    queue().deque(F32)  # HERE


def full_queue():
    q = queue(buffers=2)
    q.enque(q.alloc_tensor(F32))  # HERE
    q.enque(q.alloc_tensor(F32))  # HERE


def double_free():
    q = queue()
    tensor = q.alloc_tensor(F32)
    q.free_tensor(tensor)  # HERE
    q.free_tensor(tensor)  # HERE


def use_after_free():
    q = queue()
    tensor = q.alloc_tensor(F32)
    q.free_tensor(tensor)  # HERE
    asc.duplicate(tensor[8:], 0.0, 8)  # HERE


def foreign_tensor():
    queue().enque(ub(F32, 0, 8))  # HERE


def no_init_buffer():
    asc.TQue().alloc_tensor(F32)  # HERE


@pytest.mark.parametrize(
    "kernel",
    [no_free_buffer, empty_queue, full_queue, double_free, use_after_free, foreign_tensor, no_init_buffer],
)
def test_queue_misuse(kernel):
    only(kernel, "queue-misuse")


def test_buffers_are_handed_out_in_turn_and_rounded_to_blocks():
    addresses = []

    def kernel():
        q = asc.TQue()
        asc.TPipe().init_buffer(q, 3, 100)
        for _ in range(4):
            tensor = q.alloc_tensor(F32)
            addresses.append(tensor.get_phy_addr())
            q.free_tensor(tensor)

    assert findings_of(kernel) == []
    assert addresses == [0, 128, 256, 0]


@pytest.mark.parametrize(("buffers", "expected"), [(8, []), (9, ["error[capacity]"])])
def test_a_position_has_eight_event_ids(buffers, expected):
    def kernel():
        q = queue(buffers)
        for _ in range(buffers):
            q.free_tensor(q.alloc_tensor(F32))

    assert verdicts(findings_of(kernel)) == expected


def test_fetch_event_id_skips_the_ids_that_are_taken():
    ids = []

    def kernel():
        pipe = asc.TPipe()
        q = queue(pipe=pipe)
        ids.extend([pipe.fetch_event_id(Event.MTE2_V), pipe.alloc_event_id(Event.MTE2_V)])
        q.enque(q.alloc_tensor(F32))
        ids.append(pipe.fetch_event_id(Event.MTE2_V))
        q.free_tensor(q.deque(F32))

    assert findings_of(kernel) == []
    assert ids == [0, 0, 2]


def test_a_queue_orders_only_its_own_two_pipes():
    def kernel(x, y):
        q = queue()
        tensor = q.alloc_tensor(F32)
        asc.data_copy(tensor, gm(x), 64)  # HERE
        q.enque(tensor)
        asc.data_copy(gm(y), q.deque(F32), 64)  # HERE

    only(kernel, "race", np.ones(64, np.float32), np.ones(64, np.float32))
