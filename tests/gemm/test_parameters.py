"""Each parameter shows in the instructions that are issued."""

import numpy as np
import pytest

import ascsim
from ascsim import gemm
from ascsim.chips import Memory
from ascsim.gemm import MmadPingpong, MmadPreloadAsyncWithCallback, Shape

TILE = (16, 16, 32)
GM_TO_L1 = Memory.GM, Memory.L1


def logged(shape, policy, chip="950", l1_tile=TILE, l0_tile=(16, 16, 16), order="C", **options):
    """The log of a product of ones, and the address of A."""
    m, n, k = shape
    a, b = np.ones((m, k), np.float32, order), np.ones((k, n), np.float32, order)
    with ascsim.device(chip, log=True) as device:
        c = gemm.matmul(a, b, policy=policy, l1_tile=l1_tile, l0_tile=l0_tile, **options)
    assert (c == k + options.get("bias", 0)).all()
    return device.launches[0].log, a.ctypes.data


def calls(log, instruction, core=0):
    """The first step that touches memory, of each call on one core."""
    steps = (step for step in log if step.core == core and step.instruction == instruction and step.operands)
    return list({step.call: step for step in reversed(list(steps))}.values())[::-1]


def story(log):
    """Core 0's loads (L), products (M) and stores (S)."""
    letters = {"DataCopy": "L", "Mmad": "M", "Fixpipe": "S"}
    return "".join(
        {s.call: letters[s.instruction] for s in log if s.core == 0 and s.instruction in letters}.values()
    )


@pytest.mark.parametrize("shape", [(16, 16 * 96, 48), (16 * 96, 16, 48)])
@pytest.mark.parametrize(
    "policy", [MmadPingpong, lambda **settings: MmadPreloadAsyncWithCallback(1, **settings)]
)
def test_l1_resident_loads_the_shared_matrix_once_a_core(shape, policy):
    one_block = 16 * 48 * 4
    plain, _ = logged(shape, policy())
    resident, _ = logged(shape, policy(enable_l1_resident=True))
    assert plain.bytes_moved()[GM_TO_L1] == (96 + 96) * one_block
    assert resident.bytes_moved()[GM_TO_L1] == (96 + 32) * one_block


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (MmadPingpong(), "LLM LLMS LLM LLMS"),
        (MmadPreloadAsyncWithCallback(1), "LL LLM LLMS LLM MS"),
        (MmadPreloadAsyncWithCallback(2, l1a_stages=3, l1b_stages=3), "LL LL LLM LLMS M MS"),
    ],
)
def test_preloads_run_ahead_across_blocks_and_are_made_up_at_the_end(policy, expected):
    log, _ = logged((16, 16 * 33, 64), policy, l0_tile=TILE)
    assert story(log) == expected.replace(" ", "")


@pytest.mark.parametrize(("shuffle", "expected"), [(False, [0, 0, 0, 0]), (True, [0, 32, 64, 0])])
def test_shuffle_k_starts_each_core_at_its_own_tile(shuffle, expected):
    log, a = logged((16, 64, 96), MmadPreloadAsyncWithCallback(1, enable_shuffle_k=shuffle), "A2")
    cores = sorted({step.core for step in log})
    assert [(calls(log, "DataCopy", core)[0].operands[1].address - a) // 4 for core in cores] == expected


@pytest.mark.parametrize("chip", ["950", "A2"])
def test_the_unit_flag_removes_the_flags_between_mmad_and_fixpipe(chip):
    def events(policy):
        return {step.event for step in logged((16, 16 * 33, 32), policy, chip)[0]}

    assert events(MmadPingpong()) - events(MmadPingpong(enable_unit_flag=True)) == {"M_FIX", "FIX_M"}


def test_hf32_is_turned_on_for_the_products_only():
    log, _ = logged((16, 16, 16), MmadPingpong(use_hf32=True))
    plain, _ = logged((16, 16, 16), MmadPingpong())
    assert [s.call for s in calls(log, "Mmad")] == [s.call + 1 for s in calls(plain, "Mmad")]


@pytest.mark.parametrize("stages", [1, 2, 3])
@pytest.mark.parametrize("buffer", ["l1a", "l1b", "l0a", "l0b", "l0c"])
def test_stages_rotate_the_addresses_of_their_own_buffer(buffer, stages):
    log, _ = logged((16, 16 * 32 * 4, 32), MmadPingpong(**{f"{buffer}_stages": stages}), l0_tile=TILE)
    loads, to_l0 = calls(log, "DataCopy"), calls(log, "LoadData")
    writes = {"l1a": loads[::2], "l1b": loads[1::2], "l0a": to_l0[::2], "l0b": to_l0[1::2]}
    writes["l0c"] = calls(log, "Mmad")
    for name, steps in writes.items():
        count = stages if name == buffer else 1 if name == "l0c" else 2
        size = 16 * 16 * 4 if name == "l0c" else 16 * 32 * 4
        addresses = [step.operands[0].address - steps[0].operands[0].address for step in steps]
        assert addresses == [n % count * size for n in range(4)], name


def test_callbacks_surround_each_store_of_a_preloading_core():
    seen = []
    with ascsim.device("950", threads=1):
        gemm.matmul(
            *np.ones((2, 20, 20), np.float32),
            policy=MmadPreloadAsyncWithCallback(1),
            l1_tile=(32, 16, 16),
            before_store=lambda block: seen.append(("before", *block)),
            after_store=lambda block: seen.append(("after", *block)),
        )
    blocks = (0, 0, 20, 16), (0, 16, 20, 4)
    assert seen == [(moment, *block) for block in blocks for moment in ("before", "after")]


def test_a_column_major_matrix_is_read_where_it_lies():
    log, a = logged((32, 32, 32), MmadPingpong(), order="F")
    assert calls(log, "DataCopy")[0].operands[1].address == a


@pytest.mark.parametrize("chip", ["950", "A2"])
@pytest.mark.parametrize("resident", [False, True])
def test_the_traffic_that_is_worked_out_is_the_traffic_that_is_logged(chip, resident):
    shape, tiles = Shape(32, 32 * 70, 48), {"l1_tile": (32, 32, 32), "l0_tile": (16, 32, 16)}
    policy = MmadPreloadAsyncWithCallback(1, enable_shuffle_k=True, enable_l1_resident=resident)
    log, _ = logged(shape, policy, chip, bias=np.ones(shape.n, np.float32), **tiles)
    assert gemm.traffic(gemm.configure(chip, policy=policy, bias=True, **tiles), shape) == log.bytes_moved()
