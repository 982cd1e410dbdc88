import ml_dtypes
import numpy as np
import pytest
from isa.vector.bench import numbers, run, verdict

import ascsim.lang as asc

Mode = asc.RoundMode
WHOLE = {
    Mode.CAST_RINT: np.rint,
    Mode.CAST_FLOOR: np.floor,
    Mode.CAST_CEIL: np.ceil,
    Mode.CAST_ROUND: lambda x: np.trunc(x + np.copysign(0.5, x)),
    Mode.CAST_TRUNC: np.trunc,
}


def cast(x, dtype, mode=Mode.CAST_NONE, chip="A2"):
    out = np.zeros(x.size, dtype)
    run(lambda d, x: asc.cast(d, x, mode, out.size), out, x, chip=chip)
    return out


@pytest.mark.parametrize("mode", WHOLE)
@pytest.mark.parametrize(
    ("source", "target"), [("f2", "i1"), ("f2", "u1"), ("f2", "i4"), ("f4", "i2"), ("f4", "i8"), ("f4", "f4")]
)
def test_floats_round_to_whole_numbers_and_saturate(source, target, mode):
    x = np.arange(-300, 300, 0.25).astype(source)
    expected = WHOLE[mode](x.astype("f8"))
    if target != "f4":
        expected = np.clip(expected, np.iinfo(target).min, np.iinfo(target).max)
    np.testing.assert_array_equal(cast(x, target, mode), expected)


@pytest.mark.parametrize("mode", [*WHOLE, Mode.CAST_ODD])
def test_float_rounds_to_half_in_each_mode(mode):
    x = np.arange(1024, 1100, 0.25, "f4") * np.array([[1], [-1]], "f4")  # where a half's step is 1
    down = np.trunc(x)
    odd = np.where((x != down) & (down % 2 == 0), down + np.sign(x), down)
    np.testing.assert_array_equal(
        cast(x, "f2", mode), (odd if mode is Mode.CAST_ODD else WHOLE[mode](x)).ravel()
    )


@pytest.mark.parametrize(
    ("source", "target", "chip"),
    [
        ("i1", "f2", "910A"),
        ("i4", "i2", "310P"),
        ("i8", "i4", "A2"),
        ("i2", "u1", "950"),
        ("u4", "i2", "950"),
    ],
)
def test_integers_saturate(source, target, chip):
    x = (
        numbers(source, 300, np.iinfo(source).min / 2, np.iinfo(source).max / 2)
        >> np.arange(300).astype(source) % 8
    )
    limits = np.finfo(target) if target == "f2" else np.iinfo(target)
    np.testing.assert_array_equal(cast(x, target, chip=chip), np.clip(x.astype("f8"), limits.min, limits.max))


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_every_8_bit_float_widens_and_comes_back(dtype):
    x = np.arange(256, dtype="u1").view(dtype)
    wide = cast(x, "f4", chip="950")
    np.testing.assert_array_equal(wide, x.astype("f4"))
    finite = np.unique(wide[np.isfinite(wide)])
    ties = np.concatenate([finite, (finite[1:] + finite[:-1]) / 2])
    np.testing.assert_array_equal(
        cast(ties, dtype, Mode.CAST_RINT, "950").astype("f4"), ties.astype(dtype).astype("f4")
    )


def test_hifloat8_keeps_what_it_can_hold():
    def body(x, narrow):
        narrow = narrow.reinterpret_cast(asc.hifloat8)
        asc.cast(narrow, x, Mode.CAST_ROUND, 5)
        asc.cast(x, narrow, Mode.CAST_NONE, 5)

    x = np.array([1, -1.125, 1.0625, 32768, 0], "f4")
    run(body, x, np.zeros(5, "u1"), chip="950")
    np.testing.assert_array_equal(x, [1, -1.125, 1.125, 32768, 0])


def test_int4_is_packed_with_the_first_element_low():
    def body(packed, back, x):
        asc.cast(packed.reinterpret_cast(asc.int4), x, Mode.CAST_RINT, 300)
        asc.cast(
            back, packed.reinterpret_cast(asc.int4), Mode.CAST_NONE, 100, 3, asc.UnaryRepeatParams(1, 1, 8, 2)
        )

    packed, back, x = np.zeros(192, "u1"), np.zeros(384, "f2"), numbers("f2", 300, -10, 10)
    run(body, packed, back, x)
    whole = np.pad(np.clip(np.rint(x), -8, 7).astype("i1"), (0, 84))
    np.testing.assert_array_equal(packed, (whole[::2] & 15 | whole[1::2] << 4).view("u1"))
    np.testing.assert_array_equal(back, np.where(np.arange(384) % 128 < 100, whole, 0))
    odd = verdict(lambda d, x: asc.cast(d.reinterpret_cast(asc.int4), x, Mode.CAST_RINT, 3), packed, x)
    assert odd == ["error[bad-argument]"]


def test_every_4_bit_float_widens_and_comes_back():
    def body(wide, back, packed):
        asc.cast(wide, packed.reinterpret_cast(asc.float4_e2m1), Mode.CAST_NONE, 512)
        asc.cast(back.reinterpret_cast(asc.float4_e2m1), wide, Mode.CAST_RINT, 512)

    wide, back, packed = np.zeros(512, ml_dtypes.bfloat16), np.zeros(256, "u1"), np.arange(256, dtype="u1")
    run(body, wide, back, packed, chip="950")
    fields = np.stack([packed & 15, packed >> 4], 1).ravel()
    np.testing.assert_array_equal(wide.astype("f4"), fields.view(ml_dtypes.float4_e2m1fn).astype("f4"))
    np.testing.assert_array_equal(back, packed)


def test_complex_numbers_convert_part_by_part():
    out, z = np.zeros(40, "f2"), numbers("f4", 40).view("c8")
    run(lambda d, z: asc.cast(d.reinterpret_cast(asc.complex32), z, Mode.CAST_RINT, 20), out, z, chip="950")
    np.testing.assert_array_equal(out, z.view("f4").astype("f2"))


def test_narrowing_in_place_and_widening_from_the_upper_half_are_legal():
    x = numbers("f4", 512)
    narrow = x.astype("f2")
    run(lambda x: asc.cast(x.reinterpret_cast(asc.half), x, Mode.CAST_NONE, 512), x)
    np.testing.assert_array_equal(x.view("f2")[:512], narrow)
    x.view("f2")[512:] = narrow
    run(lambda x: asc.cast(x, x.reinterpret_cast(asc.half)[512], Mode.CAST_NONE, 512), x)
    np.testing.assert_array_equal(x, narrow)
    assert verdict(lambda x: asc.cast(x, x.reinterpret_cast(asc.half), Mode.CAST_NONE, 512), x) == [
        "error[overlap]"
    ]


def test_a_mode_or_pair_that_the_chip_lacks_is_refused():
    for chip, target, mode in (
        ("A2", "i4", Mode.CAST_NONE),
        ("A2", "i1", Mode.CAST_RINT),
        ("310P", "f2", Mode.CAST_CEIL),
    ):
        found = verdict(
            lambda d, x, m=mode: asc.cast(d, x, m, 8), np.zeros(8, target), np.zeros(8, "f4"), chip=chip
        )
        assert found == ["error[unsupported]"]


def test_truncate_keeps_the_type():
    x = numbers("f2", 100)
    expected = np.floor(x)
    run(lambda x: asc.truncate(x, x, 100, Mode.CAST_FLOOR), x, chip="950")
    np.testing.assert_array_equal(x, expected)


def test_int32_goes_to_half_through_the_scale():
    def body(scaled, rectified, x):
        asc.set_deq_scale(0.125)
        asc.cast(scaled, x, Mode.CAST_NONE, 100)
        asc.add_deq_relu(rectified, x, x, 100)

    scaled, rectified, x = *np.zeros((2, 100), "f2"), numbers("i4", 100, -1e5, 1e5)
    run(body, scaled, rectified, x)
    np.testing.assert_array_equal(scaled, (x / 8).astype("f2"))
    np.testing.assert_array_equal(rectified, np.maximum(x / 4, 0).astype("f2"))
    assert verdict(lambda d, x: asc.cast(d, x, Mode.CAST_NONE, 8), scaled, x) == ["warning[bad-argument]"]


def test_dequantised_bytes_fill_one_half_of_each_block():
    scales, offsets = np.arange(1, 17) / 4, np.arange(16) - 8

    def body(out, x, table):
        asc.set_deq_scale(0.5, -3, True)
        asc.cast_deq(out, x, 256, is_vec_deq=False, half_block=False)
        asc.set_deq_scale(table, asc.VdeqInfo(scales.tolist(), offsets.tolist(), [True] * 16))
        asc.cast_deq(out, x, 256)

    out, x = np.zeros((16, 2, 16), "i1"), numbers("i2", (16, 16), -300, 300)
    run(body, out, x, np.zeros(16, "u8"))
    np.testing.assert_array_equal(out[:, 0], np.clip(np.rint(x * 0.5) - 3, -128, 127))
    np.testing.assert_array_equal(out[:, 1], np.clip(np.rint(x * scales) + offsets, -128, 127))
