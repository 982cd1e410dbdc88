"""DRAM and L2, which all cores share."""

import numpy as np
import pytest
from kernels import gm, ub

import ascsim.lang as asc

from .timed import cycles, timeline_of

TILE = 1 << 16  # bytes
MIB = 1 << 20


def stream(size, passes=1, blocks=48, chip="A2", bypass=False, store=False):
    def kernel(x: asc.GlobalAddress):
        share = size // blocks // TILE * TILE
        tensor, tile = gm(x, asc.get_block_idx() * share), ub(asc.uint8, 0, TILE)
        if bypass:
            tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        for offset in list(range(0, share, TILE)) * passes:
            asc.data_copy(*((tensor[offset:], tile) if store else (tile, tensor[offset:])), TILE)

    return timeline_of(kernel, np.empty(size, np.uint8), blocks=blocks, chip=chip)


@pytest.mark.parametrize(("chip", "blocks", "published_us"), [("A2", 48, 215.82), ("950", 64, 188.52)])
def test_reading_300_mb_takes_what_was_published(chip, blocks, published_us):
    timeline = stream(288 * MIB, blocks=blocks, chip=chip)
    assert timeline.duration_us == pytest.approx(published_us, rel=0.08)
    assert timeline.traffic.dram_read == timeline.traffic.loaded == 288 * MIB


def test_cores_share_dram_but_one_alone_cannot_fill_it():
    one, half, full = (stream(48 * MIB, blocks=blocks).duration_us for blocks in (1, 24, 48))
    assert one > 5 * full
    assert half == pytest.approx(full, rel=0.05)


@pytest.mark.parametrize(
    ("mib", "bypass", "hit_rate"), [(96, False, 2 / 3), (96, True, 0), (240, False, 0)], ids=str
)
def test_l2_keeps_what_fits_and_is_not_bypassed(mib, bypass, hit_rate):
    timeline = stream(mib * MIB, passes=3, bypass=bypass)
    assert timeline.traffic.l2_hit_rate == pytest.approx(hit_rate)
    at_dram_speed = 3 * mib * MIB / timeline.dram_bytes_per_us
    assert (timeline.duration_us < 0.7 * at_dram_speed) == bool(hit_rate)


@pytest.mark.parametrize(("mib", "bypass", "written"), [(96, False, 0), (96, True, 96), (240, False, 48)])
def test_stores_reach_dram_only_when_l2_overflows_or_is_bypassed(mib, bypass, written):
    traffic = stream(mib * MIB, bypass=bypass, store=True).traffic
    assert traffic.stored == mib * MIB
    assert traffic.dram_written / MIB == pytest.approx(written, abs=0.5)


def rows(burst, pitch, array=None):
    """Each of 48 cores reads 512 KiB."""

    def kernel(x: asc.GlobalAddress):
        count = 16384 // burst
        shape = asc.DataCopyExtParams(count, burst, pitch - burst, 0, 0)
        for number in range(32):
            source = gm(x, (asc.get_block_idx() * 32 + number) * count * pitch)
            asc.data_copy_pad(ub(asc.uint8, 0, 16384), source, shape, asc.DataCopyPadExtParams(asc.uint8))

    array = np.empty(48 * 32 * 16384 // burst * pitch, np.uint8) if array is None else array
    return timeline_of(kernel, array, blocks=48)


def test_short_and_unaligned_bursts_are_slower_and_say_so():
    whole, short, unaligned = rows(512, 1024), rows(32, 128), rows(512, 1026)
    assert whole.short_burst_us == 0
    assert cycles(short) > 2 * cycles(whole)
    assert cycles(unaligned) > 1.5 * cycles(whole)
    for slow in short, unaligned:
        assert slow.short_burst_us / 48 == pytest.approx(slow.duration_us - whole.duration_us, rel=0.6)


def test_where_the_host_puts_an_array_does_not_matter():
    room = np.empty(49 * MIB, np.uint8)
    assert len({rows(512, 1024, room[shift:]).duration_us for shift in (0, 16, 300)}) == 1


def test_short_stores_to_one_line_take_turns():
    def kernel(x: asc.GlobalAddress, pitch: int):
        for _ in range(16):
            asc.data_copy(gm(x, asc.get_block_idx() * pitch), ub(asc.uint8, 0, 32), 32)

    together, apart = (timeline_of(kernel, np.empty(MIB, np.uint8), pitch, blocks=16) for pitch in (32, 512))
    assert cycles(together) > 16 * 16 * together.chip.rates["shared_line_cycles"] > 3 * cycles(apart)


def test_a_load_behind_a_slower_one_still_takes_time():
    def kernel(x: asc.GlobalAddress):
        for number in range(4):  # Only the first misses L2.
            asc.data_copy(ub(asc.uint8, number * 1024, 1024), gm(x), 1024)

    steps = timeline_of(kernel, np.empty(1024, np.uint8)).steps
    assert (steps.end > steps.start)[steps.bytes > 0].tolist() == [True] * 4
