import numpy as np
import pytest
from kernels import barrier, findings_of, gm, ub, verdicts

import ascsim.lang as asc


def results_of(body, *arguments, chip="950", blocks=1):
    """What `body` returns on each core."""
    results = []
    assert (
        findings_of(lambda *given: results.append(body(*given)), *arguments, chip=chip, blocks=blocks) == []
    )
    return results


@pytest.mark.parametrize("dtype", [np.int32, np.uint64, np.float32])
def test_an_atomic_add_hands_each_core_its_own_ticket(dtype):
    counter = np.array([10], dtype)
    assert sorted(results_of(lambda word: asc.atomic_add(word, 2), counter, blocks=5)) == [10, 12, 14, 16, 18]
    assert counter[0] == 20


def test_atomic_updates_give_the_old_value():
    def body(word):
        steps = (asc.atomic_max, 9), (asc.atomic_min, 4), (asc.atomic_exch, 1 << 31), (asc.atomic_cas, 5, 6)
        return [update(word, *values) for update, *values in (*steps, (asc.atomic_cas, 1 << 31, 3))]

    word = np.array([7], np.uint32)
    assert results_of(body, word) == [[7, 9, 4, 1 << 31, 1 << 31]]
    assert word[0] == 3


def test_a_field_of_the_control_register_is_written_read_and_reset():
    def body():
        asc.set_ctrl_spr(60, 60, 0)
        asc.set_ctrl_spr(9, 10, 2)
        written = asc.get_ctrl_spr(60, 60), asc.get_ctrl_spr(6, 10), asc.get_saturation_strategy()
        asc.reset_ctrl_spr(60, 60)
        asc.init_soc_state()
        return written, (asc.get_ctrl_spr(60, 60), asc.get_ctrl_spr(6, 10))

    assert results_of(body) == [((0, 0b10000, asc.OverrideStrategy.USE_API), (1, 0))]


@pytest.mark.parametrize(("chip", "field"), [("A2", (60, 60, 0)), ("950", (48, 48, 2)), ("950", (7, 9, 0))])
def test_a_field_that_the_chip_lacks_or_a_value_too_wide_is_refused(chip, field):
    assert verdicts(findings_of(lambda: asc.set_ctrl_spr(*field), chip=chip)) == ["error[bad-argument]"]


@pytest.mark.parametrize(
    ("switch", "expected"),
    [
        (lambda: asc.set_saturation_flag(asc.SaturationMode.FLOAT, True), 65504),
        (lambda: asc.set_saturation_flag(asc.SaturationMode.FLOAT, False), np.inf),
        (lambda: asc.set_overflow(0), 65504),
    ],
)
def test_the_saturation_flag_decides_how_half_overflows(switch, expected):
    def body(values):
        switch()
        tile = ub(asc.float16, 0, 16)
        asc.data_copy(tile, gm(values), 16)
        barrier()
        asc.add(tile, tile, tile, 16)
        return tile.get_value(0), asc.get_saturation_flag(asc.SaturationMode.FLOAT)

    assert results_of(body, np.full(16, 60000, np.float16), chip="A2") == [(expected, expected != np.inf)]


def test_a_wait_on_the_system_clock_ends():
    def body():
        start = asc.get_system_cycle()
        while (elapsed := asc.get_system_cycle() - start) < 500:
            pass
        return elapsed

    assert results_of(body, chip="A2")[0] >= 500


@pytest.mark.parametrize(
    ("dump", "expected"),
    [
        (
            lambda tile, _: asc.dump_tensor(tile, 5, 2),
            "addr=40, data_type=float32, position=UB, dump_size=2\n[0.000000, 0.500000]",
        ),
        (
            lambda tile, _: asc.dump_acc_chk_point(tile, 5, 8, 1),
            "addr=60, data_type=float32, position=UB, dump_size=1\n[4.000000]",
        ),
        (lambda _, source: asc.dump_tensor(source, 5, 31), "14.500000,\n15.000000]"),
        (
            lambda tile, _: asc.dump_tensor(tile, 5, 3, asc.ShapeInfo([2, 2])),
            "[[0.000000,0.500000],\n[1.000000,-]]",
        ),
    ],
)
def test_a_dump_waits_for_its_data_and_prints_it(capfd, dump, expected):
    def body(values):
        tile = ub(asc.float32, 64, 32)
        asc.data_copy(tile, gm(values), 32)
        dump(tile, gm(values))

    results_of(body, np.arange(32, dtype=np.float32) / 2)
    printed = capfd.readouterr().out
    assert printed.startswith("DumpTensor: desc=5, addr=")
    assert printed.endswith(expected + "\n")


@pytest.mark.parametrize("word", [0, 1, 0x50, 0x0FFF << 40, 1 << 63, (1 << 64) - 1, (1 << 64) - 9])
def test_bits_are_counted_and_found(word):
    def body():
        counts = [
            count(word, bit)
            for count in (asc.scalar_get_count_of_value, asc.scalar_get_sff_value)
            for bit in (0, 1)
        ]
        return [*counts, asc.scalar_count_leading_zero(word), asc.count_bits_cnt_same_as_sign_bit(word)]

    bits = f"{word:064b}"
    like_sign = 63 - len(bits.lstrip(bits[0])) if len(set(bits)) == 2 else -1
    expected = [bits.count("0"), bits.count("1"), bits[::-1].find("0"), bits[::-1].find("1")]
    assert results_of(body) == [[*expected, 64 - word.bit_length(), like_sign]]


def test_a_scalar_is_cast_by_each_rounding():
    def body():
        modes = ("ROUND", "CEIL", "FLOOR", "RINT")
        whole = [asc.scalar_cast(-2.5, asc.int32, asc.RoundMode[f"CAST_{mode}"]) for mode in modes]
        return whole, asc.scalar_cast(1 + 2**-20, asc.float16, asc.RoundMode.CAST_ODD)

    assert results_of(body) == [([-3, -2, -3, -2], 1 + 2**-10)]


def test_the_scalar_cache_mode_is_kept_for_each_direction():
    def body():
        asc.set_scalar_cache_mode(asc.CacheRwMode.WRITE, asc.CacheMode.CACHE_MODE_DISABLE)
        return [asc.get_scalar_cache_mode(mode) for mode in (asc.CacheRwMode.READ, asc.CacheRwMode.WRITE)]

    assert results_of(body) == [[asc.CacheMode.CACHE_MODE_NORMAL, asc.CacheMode.CACHE_MODE_DISABLE]]
