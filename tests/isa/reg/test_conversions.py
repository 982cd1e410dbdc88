"""Cast on registers: every pattern of the 8-bit and 4-bit formats, and every boundary and tie to them."""

import ml_dtypes
import numpy as np
import pytest
from engine.microops.test_convert import OWN_FORMATS
from isa.reg.snippets import BF16, MASKS, Source, assert_equal, cxx_type, noise, register

source = Source()
KEEP_NAN, GLOBAL_SATURATION = 1 << 50, 1 << 60


def trait(layout="ZERO", saturation="UNKNOWN", rounding="UNKNOWN", merge="ZEROING"):
    return (
        "static constexpr CastTrait trait"
        f"{{RegLayout::{layout}, SatMode::{saturation}, {merge}, RoundMode::{rounding}}};"
    )


def cast(to, of, **modes):
    """Converts a's sixteen registers."""
    return source.add(
        of,
        f"""{trait(**modes)} RegTensor<{cxx_type(to)}> result; LoadAlign(result, ({cxx_type(to)}*)c);
        for (int row = 0; row < 16; ++row) {{
            LoadAlign<T, UPDATE>(x, a, 256 / sizeof(T));
            Cast<{cxx_type(to)}, T, trait>(result, x, mask); Keep(result, row);
        }}""",
    )


def table(dtype, count=256):
    return np.arange(count, dtype="u1").view(dtype).astype("f8")


FORMATS = {  # the value of each code, and the types that the format converts with
    "fp8_e4m3fn_t": (table(ml_dtypes.float8_e4m3fn), ["f4"]),
    "fp8_e5m2_t": (table(ml_dtypes.float8_e5m2), ["f4"]),
    "hifloat8_t": (OWN_FORMATS["hifloat8"], ["f4", "f2"]),
    "fp8_e8m0_t": (table(ml_dtypes.float8_e8m0fnu), [BF16]),
    "fp4x2_e2m1_t": (table(ml_dtypes.float4_e2m1fn, 16), [BF16]),
    "fp4x2_e1m2_t": (OWN_FORMATS["float4_e1m2"], [BF16]),
    "int4x2_t": (table(ml_dtypes.int4, 16), ["f2", BF16, "i2"]),
}
WIDENERS = {
    (name, wide): cast(wide, name, layout="ONE") for name, (_, wides) in FORMATS.items() for wide in wides
}


def spacing(name, wide):
    """Bytes from one narrow byte of a register to the next."""
    return 4 if "x2" in name else np.dtype(wide).itemsize


@pytest.mark.parametrize(("name", "wide"), WIDENERS)
def test_every_bit_pattern_widens(name, wide):
    codes, lanes = np.arange(256, dtype="u1"), noise("u1", rows=spacing(name, wide))
    lanes[1 :: spacing(name, wide)] = codes
    expected = FORMATS[name][0][np.stack([codes & 15, codes >> 4], axis=1).ravel() if "x2" in name else codes]
    actual = WIDENERS[name, wide](lanes, dtype=wide).ravel()[: expected.size].astype("f8")
    assert_equal(actual, expected)
    assert_equal(np.signbit(actual[expected == 0]), np.signbit(expected[expected == 0]))


FIVE = ("RINT", "ROUND", "FLOOR", "CEIL", "TRUNC")
NARROWINGS = {
    ("fp8_e4m3fn_t", "f4"): ["RINT"],
    ("fp8_e5m2_t", "f4"): ["RINT"],
    ("hifloat8_t", "f4"): ["ROUND"],
    ("hifloat8_t", "f2"): ["ROUND"],
    ("fp4x2_e2m1_t", BF16): FIVE,
    ("fp4x2_e1m2_t", BF16): FIVE,
    ("int4x2_t", "f2"): FIVE,
}
NARROWERS = {
    (name, wide, mode): cast(name, wide, saturation="SAT", rounding=f"CAST_{mode}")
    for (name, wide), modes in NARROWINGS.items()
    for mode in modes
}
OVERFLOWS = {  # the least magnitude that is too large, and what that becomes
    "fp8_e4m3fn_t": (np.nextafter(np.float32(464), np.float32(500)), np.nan, "RINT"),
    "fp8_e5m2_t": (61440, np.inf, "RINT"),
    "hifloat8_t": (40960, np.inf, "ROUND"),
}
UNSATURATED = {
    name: cast(name, "f4", saturation="NO_SAT", rounding=f"CAST_{mode}")
    for name, (*_, mode) in OVERFLOWS.items()
}
to_scales = cast("fp8_e8m0_t", BF16)


def narrowed(snippet, name, x, **options):
    """The values of the codes that x becomes."""
    results = []
    for part in np.split(x, range(4096 // x.itemsize, x.size, 4096 // x.itemsize)):
        codes = snippet(part, dtype="u1", **options).ravel()[:: spacing(name, x.dtype)]
        results.append(
            (np.stack([codes & 15, codes >> 4], axis=1).ravel() if "x2" in name else codes)[: part.size]
        )
    return FORMATS[name][0][np.concatenate(results)]


def rounded(values, x, mode):
    """Chooses between the two finite values around each x."""
    grid, codes = np.unique(np.where(np.isfinite(values), values, 0), return_index=True)
    x = x.clip(grid[0], grid[-1])
    below, above = np.searchsorted(grid, x, "right") - 1, np.searchsorted(grid, x)
    lean = np.sign(2 * x - grid[below] - grid[above])
    ties = {"RINT": codes[above] % 2 == 0, "ROUND": x > 0}
    up = (
        np.where(lean, lean > 0, ties[mode])
        if mode in ties
        else {"FLOOR": False, "CEIL": True, "TRUNC": x < 0}[mode]
    )
    return grid[np.where(up, above, below)]


@pytest.mark.parametrize(("name", "wide", "mode"), NARROWERS)
def test_every_boundary_and_tie_rounds_and_saturates(name, wide, mode):
    values = FORMATS[name][0]
    grid = np.unique(values[np.isfinite(values)])
    points = np.concatenate([grid, (grid[1:] + grid[:-1]) / 2, 1.5 * grid[[0, -1]]]).astype(wide)
    bits = points[points != 0].view(f"i{points.itemsize}")
    x = np.concatenate(
        [np.concatenate([bits - 1, bits, bits + 1]).view(wide), np.array([0, np.inf, -np.inf], wide)]
    )
    assert_equal(narrowed(NARROWERS[name, wide, mode], name, x), rounded(values, x.astype("f8"), mode))
    assert narrowed(NARROWERS[name, wide, mode], name, np.array([np.nan], wide)) == 0


@pytest.mark.parametrize("name", OVERFLOWS)
def test_without_saturation_too_large_is_infinite_or_nan(name):
    edge, beyond, _ = OVERFLOWS[name]
    values = FORMATS[name][0]
    x = np.array([np.nextafter(np.float32(edge), np.float32(0)), edge, -edge, np.inf, np.nan], "f4")
    assert_equal(
        narrowed(UNSATURATED[name], name, x),
        [values[np.isfinite(values)].max(), beyond, -beyond, beyond, np.nan],
    )


def test_the_control_register_keeps_nan_or_overrides_the_trait():
    name, x = "fp8_e5m2_t", np.array([np.nan, 1e9], "f4")
    assert_equal(narrowed(NARROWERS[name, "f4", "RINT"], name, x, ctrl=KEEP_NAN), [np.nan, 57344])
    assert_equal(narrowed(NARROWERS[name, "f4", "RINT"], name, x, ctrl=GLOBAL_SATURATION), [np.nan, np.inf])


def test_every_power_of_two_becomes_its_scale():
    powers = FORMATS["fp8_e8m0_t"][0][:255]
    x = np.array([*powers, np.inf, -np.inf, np.nan]).astype(BF16)
    assert_equal(narrowed(to_scales, "fp8_e8m0_t", x), [*powers, 2.0**127, 2.0**127, np.nan])


PLACES = {
    place: (
        cast("f4", "f2", layout=layout),
        cast("f2", "f4", layout=layout, saturation="NO_SAT", rounding="CAST_RINT"),
    )
    for place, layout in enumerate(("ZERO", "ONE"))
}
quarters = cast("u1", "i4", layout="THREE", saturation="SAT")
merging = cast("f2", "f4", layout="ONE", saturation="SAT", rounding="CAST_RINT", merge="MERGING")
wrapping = cast("u1", "f2", saturation="NO_SAT", rounding="CAST_TRUNC")
unsigned = cast("u4", "i2")
muls_cast = source.add(
    "f4", "RegTensor<half> h; MulsCast<half, T, T, RegLayout::ONE>(h, x, 0.5f, all); Keep(h)"
)


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("place", PLACES)
def test_the_layout_places_the_narrow_type_and_the_mask_goes_by_the_source(place, mask):
    widen, narrow = PLACES[place]
    halves, floats, expected = register("f2"), register("f4"), np.zeros(128, "f2")
    assert_equal(widen(halves, dtype="f4", mask=mask)[0], (halves * mask.lanes(2))[place::2])
    expected[place::2] = floats * mask.lanes(4)
    assert_equal(narrow(floats, dtype="f2", mask=mask)[0], expected)


def test_merging_keeps_the_other_places():
    x, expected = register("f4"), register("f2", 1)
    out = merging(x, x, expected, dtype="f2")[0]
    expected[1::2] = x
    assert_equal(out, expected)


def test_integers_saturate_or_wrap_as_the_manual_shows():
    x = register("i4", low=-300, high=600)
    assert_equal(quarters(x, dtype="u4")[0], x.clip(0, 255).astype("u4") << 24)
    assert wrapping(np.array([257, np.inf, -np.inf, np.nan], "f2"), dtype="u2")[0, :4].tolist() == [
        1,
        255,
        0,
        0,
    ]
    assert unsigned(np.array([-5, 0, 7, 0], "i2"), dtype="u4")[0, :2].tolist() == [0, 7]


def test_muls_cast_rounds_ties_away():
    assert muls_cast(np.array([4098, -4098], "f4"), dtype="f2")[0, :4].tolist() == [0, 2050, 0, -2050]


REFUSED = {
    "CAST_FLOOR": cast("fp8_e5m2_t", "f4", rounding="CAST_FLOOR"),
    "RegLayout::TWO": cast("f4", "f2", layout="TWO"),
    "fp8_e5m2_t": cast("f2", "fp8_e5m2_t"),
}


@pytest.mark.parametrize("named", REFUSED)
def test_a_conversion_that_the_chip_lacks_is_refused(named):
    (finding,) = REFUSED[named].launch()[1]
    assert finding.kind == "unsupported"
    assert named in finding.message


def test_each_instruction_can_be_timed():
    assert len(source.durations()) == len(source) - len(REFUSED)
