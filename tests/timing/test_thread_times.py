"""What makes SIMT code slow, in the estimate and in the profile."""

import json
from pathlib import Path

import numpy as np
import pytest

import ascsim
from ascsim.chips import Memory, Pipe
from ascsim.timing.threads import Cause

SOURCE = Path(__file__).with_name("threads.asc")
LINE = 128


@pytest.fixture(scope="module")
def run():
    with ascsim.device("950"):
        kernels = ascsim.load(SOURCE, flags=["--enable-simt"])

    def launch(name, shape, *arguments, timing=True, **settings):
        """An argument such as (64, "f4") stands for an array of zeros."""
        with ascsim.device("950", timing=timing, **settings):
            done = kernels[name][shape](*(np.zeros(*a) if isinstance(a, tuple) else a for a in arguments))
        assert done.findings == []
        return done

    return launch


def on_v(launch):
    return launch.timeline.cores.busy[0, Pipe.V]


def lost(launch, cause):
    return launch.timeline.threads.loss[:, cause].sum()


def line_of(mark):
    return 1 + [line.endswith(f"// {mark}") for line in SOURCE.read_text().splitlines()].index(True)


def strided(run, stride, blocks=1, width=1024, rounds=4, **settings):
    count = blocks * width * rounds
    return run("strided", (blocks, width), (count * stride, "f4"), (count, "f4"), stride, rounds, **settings)


# A kernel with the fault, the same work without it, and the line to blame.
CASES = {
    Cause.UNCOALESCED_ACCESSES: (lambda run, bad: strided(run, 32 if bad else 1), "strided load"),
    Cause.BANK_CONFLICTS: (
        lambda run, bad: run("columns", (1, 1024), (1024, "f4"), 32 if bad else 34),
        "column",
    ),
    Cause.DIVERGENCE: (lambda run, bad: run("branches", (1, 1024), (1024, "u4"), 0 if bad else 5, 3), "stir"),
    Cause.HOT_ATOMICS: (lambda run, bad: run("count", (1, 1024), (1024, "i4"), 0 if bad else 1), "count"),
}


@pytest.mark.parametrize("cause", CASES, ids=lambda cause: cause.kind)
def test_each_cause_costs_time_and_the_advice_names_it_and_its_line(run, cause):
    launch, mark = CASES[cause]
    slow, quick = launch(run, True), launch(run, False)
    assert on_v(slow) > 1.5 * on_v(quick)
    faulty, mended = (each.details for each in ascsim.profile([slow, quick]).launches)
    causes = {each.kind for each in Cause}
    (advice,) = (each for each in faulty.advice if each.kind in causes)
    assert (advice.kind, advice.site.line) == (cause.kind, line_of(mark))
    assert max(faulty.lines, key=lambda line: line.loss_us).cause is cause
    assert not [each for each in mended.advice if each.kind in causes]


@pytest.mark.parametrize(("stride", "lines"), [(1, 1), (2, 2), (8, 8), (32, 32), (64, 32)])
def test_a_warp_loads_each_line_that_it_touches(run, stride, lines):
    traffic = strided(run, stride, width=32, rounds=1).timeline.traffic
    assert (traffic.loaded, traffic.dram_read, traffic.stored) == (lines * LINE, lines * LINE, LINE)


def test_lanes_meet_again_in_each_round_of_a_loop(run):
    x = np.random.default_rng(0).integers(0, 2, 16 * 32, np.int32)
    launch = run("sometimes", (1, 32), x, (16 * 32, "i4"))
    assert launch.timeline.traffic.stored == 16 * LINE
    assert lost(launch, Cause.UNCOALESCED_ACCESSES) == 0


def test_one_lane_in_a_loop_costs_as_much_as_its_whole_warp(run):
    everyone, one_a_warp, one_in_four_warps = (
        on_v(run("stragglers", (1, 2048), (2048, "u4"), spacing, 3)) for spacing in (1, 32, 128)
    )
    assert one_a_warp == pytest.approx(everyone)
    assert one_in_four_warps < 0.7 * everyone  # Its warps are too few to hide each other's latency.


def test_more_warps_hide_the_latency_of_gm(run):
    assert on_v(strided(run, 1, width=32, rounds=128)) > 10 * on_v(strided(run, 1, width=1024, rounds=4))


def test_a_load_that_needs_another_waits_for_it(run):
    together, in_turn = (run(name, (1, 32), *[(32, "i4")] * 3) for name in ("pairs", "chained"))
    chip = together.timeline.chip
    assert (on_v(in_turn) - on_v(together)) * chip.mhz > 0.9 * chip.rates["dram_latency"]


def test_blocks_share_dram(run):
    alone, crowded = (strided(run, 32, blocks, rounds=1).timeline for blocks in (1, 64))
    assert (
        crowded.cores.end.max()
        > crowded.traffic.dram_read / crowded.dram_bytes_per_us
        > alone.cores.end.max()
    )


def test_the_threads_cache_is_what_they_leave_of_ub(run):
    size = 64 << 10
    roomy, cramped = (
        run("reread", (1, 1024, ub), (size // 4, "f4"), (1024, "f4"), size // 4, 3).timeline.traffic
        for ub in (0, 216 << 10)
    )
    assert (roomy.loaded, cramped.loaded) == (size, 3 * size)
    assert (cramped.dram_read, cramped.l2_hits) == (size, 2 * size)


def test_atomics_queue_by_line_and_across_blocks(run):
    def tickets(spacing):
        return on_v(run("tickets", (1, 32), (1024, "i4"), (32, "i4"), spacing))

    assert tickets(1) == pytest.approx(tickets(0), rel=0.05)
    assert tickets(1) > 4 * tickets(32)
    assert tickets(1) > 4 * on_v(run("count", (1, 32), (32, "i4"), 1))  # which drops the result
    few, many = (run("count", (blocks, 256), (1, "i4"), 0).duration_us for blocks in (4, 16))
    assert many > 3 * few


def test_an_element_of_over_8_bytes_takes_an_instruction_for_each_8(run):
    room = np.zeros(264, np.float32)
    x = room[(16 - room.ctypes.data) % 32 // 4 :][:256]  # NumPy may put an array off the type's alignment.
    traffic = run("wider", (1, 32), x, (256, "f4")).timeline.traffic
    assert (traffic.loaded, traffic.stored) == (8 * LINE, 4 * 8 * LINE)  # The cache answers the later loads.


def test_a_sine_takes_longer_than_a_function_with_no_series(run):
    sine, tangent = (on_v(run("series", (1, 1024), (1024, "f4"), is_sine)) for is_sine in (True, False))
    assert sine > 2 * tangent


def test_the_estimate_is_the_same_without_checks_and_on_any_host(run):
    def wide(**settings):
        return run("wide", (1, 64), (256, "f4"), (256, "f4"), **settings).timeline.traffic

    assert wide(timing="only") == wide()
    assert wide().loaded == 64 * 16
    settings = [{"threads": 1}, {"threads": 4}, {"check": False}, {"timing": "only"}]
    assert len({strided(run, 3, blocks=70, width=64, **each).duration_us for each in settings}) == 1


def test_a_kernel_is_on_the_timeline_in_the_trace_and_in_its_lines(run, tmp_path):
    launch = run("columns", (1, 1024), (1024, "f4"), 32, log=True)
    timeline, details = launch.timeline, ascsim.profile(launch, tmp_path).launches[0].details
    assert [(step.instruction, step.pipe) for step in launch.log] == [("SIMT", Pipe.V)]
    assert timeline.high_water[Memory.UB] == pytest.approx(32 * 34 * 4, abs=32)
    assert sum(line.busy_us.get(Pipe.V, 0) for line in details.lines) == pytest.approx(on_v(launch))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    (work,) = (event for event in events if event.get("cat") == "work")
    assert (work["name"], work["args"]["at"]) == ("SIMT", "threads.asc:12")
    assert work["dur"] == pytest.approx(on_v(launch), abs=0.002)
    assert "bank conflicts</small>" in (tmp_path / "profile.html").read_text()


def test_functions_that_were_held_keep_their_place_on_v():
    with ascsim.device("950", timing=True):
        kernels = ascsim.load(Path(__file__).parents[1] / "simt" / "hybrid.asc")
        held = kernels.held[1](np.zeros(24, np.int32)).timeline
        x = np.zeros((3, 256), np.float32)
        pipeline = kernels.pipeline[3](x, x.copy(), np.zeros((3, 16), np.float32), 0).timeline
    assert [held.name(opcode) for opcode in held.steps.opcode[held.steps.is_work]] == ["SIMT"] * 3
    assert held.traffic.stored == 3 * LINE
    steps = pipeline.steps
    load, threads, multiply, store = np.flatnonzero(
        steps.is_work & (steps.core == 0) & (steps.pipe != Pipe.S)
    )
    assert (pipeline.name(steps.opcode[threads]), steps.pipe[threads]) == ("SIMT", Pipe.V)
    assert (steps.end[[load, threads, multiply]] <= steps.start[[threads, multiply, store]]).all()
