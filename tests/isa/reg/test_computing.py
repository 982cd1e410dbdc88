"""Arithmetic under each form of mask."""

import numpy as np
import pytest
from isa.reg.snippets import (
    BF16,
    BITS,
    FIRST,
    MASKS,
    RANDOM,
    Source,
    assert_equal,
    bits_in,
    noise,
    padded,
    register,
)
from kernels import verdicts

import ascsim.lang as asc

source = Source()


def exactly(function):
    """Computed in double precision, and so rounded once."""
    return lambda *arrays: function(*(array.astype("f8") for array in arrays)).astype(arrays[0].dtype)


RULES = {  # z is the destination
    "Abs(z, x": ("f2 i1 i8", lambda x, y, z: abs(x)),
    "Neg(z, x": ("f4 i2", lambda x, y, z: -x),
    "Relu(z, x": ("f4 i4", lambda x, y, z: np.maximum(x, 0)),
    "Not(z, x": ("u2", lambda x, y, z: ~x),
    "Add(z, x, y": ("f2 bf u1 i8", lambda x, y, z: x + y),
    "Sub(z, x, y": ("f4 u2", lambda x, y, z: x - y),
    "Mul(z, x, y": ("f2 bf i4 u8", lambda x, y, z: x * y),
    "Max(z, x, y": ("f4 i1", lambda x, y, z: np.maximum(x, y)),
    "Min(z, x, y": ("bf u4", lambda x, y, z: np.minimum(x, y)),
    "And(z, x, y": ("u1", lambda x, y, z: x & y),
    "Or(z, x, y": ("i4", lambda x, y, z: x | y),
    "Xor(z, x, y": ("u8", lambda x, y, z: x ^ y),
    "Prelu(z, x, y": ("f4", lambda x, y, z: np.where(x > 0, x, x * y)),
    "AbsSub(z, x, y": ("f2", lambda x, y, z: abs(x - y)),
    "Adds(z, x, 3": ("f4 i2", lambda x, y, z: x + 3),
    "Muls(z, x, 3": ("f2 i4", lambda x, y, z: x * 3),
    "Maxs(z, x, 3": ("f4", lambda x, y, z: np.maximum(x, 3)),
    "Mins(z, x, 3": ("i1", lambda x, y, z: np.minimum(x, 3)),
    "LeakyRelu(z, x, 0.25": ("f2", lambda x, y, z: np.where(x > 0, x, x / 4)),
    "ShiftLefts(z, x, 3": ("u2", lambda x, y, z: x << 3),
    "ShiftRights(z, x, 3": ("i4 u1", lambda x, y, z: x >> 3),
    "Axpy(z, x, 3": ("f4", exactly(lambda x, y, z: x * 3 + z)),
    "MulAddDst(z, x, y": ("f2", exactly(lambda x, y, z: x * y + z)),
    "MulDstAdd(z, x, y": ("f4", exactly(lambda x, y, z: z * x + y)),
    "Duplicate(z, 3": ("f2", lambda x, y, z: np.full_like(x, 3)),
    "Duplicate(z, x": ("i4", lambda x, y, z: np.full_like(x, x[0])),
    "Truncate<T, RoundMode::CAST_FLOOR>(z, x": ("f2", lambda x, y, z: np.floor(x)),
    "Truncate<T, RoundMode::CAST_RINT>(z, x": ("f4", lambda x, y, z: np.rint(x)),
}
MERGED = {
    "Add<T, MERGING>(z, x, y": ("f4 i8", lambda x, y, z: x + y),
    "Max<T, MERGING>(z, x, y": ("f2", lambda x, y, z: np.maximum(x, y)),
    "Min<T, MERGING>(z, x, y": ("i1", lambda x, y, z: np.minimum(x, y)),
    "Duplicate<T, MERGING>(z, 3": ("u2", lambda x, y, z: np.full_like(x, 3)),
    "Move(z, x": ("f4", lambda x, y, z: x),
}
CALLS = {
    (call, name): (dtype, rule, source.add(dtype, f"{call}, mask); Keep(z)"))
    for call, (names, rule) in (RULES | MERGED).items()
    for name, dtype in ((name, BF16 if name == "bf" else name) for name in names.split())
}


@pytest.mark.parametrize(("call", "name"), CALLS)
def test_lanes_that_are_left_out_are_zeroed_or_merged(call, name):
    dtype, rule, snippet = CALLS[call, name]
    x, y, z = ((noise if name[0] in "iu" else register)(dtype, seed) for seed in range(3))  # integers wrap
    for mask in MASKS:
        others = z if call in MERGED else np.zeros_like(z)
        assert_equal(snippet(x, y, z, mask=mask)[0], np.where(mask.lanes(x.itemsize), rule(x, y, z), others))


FUNCTIONS = {"Exp": np.exp, "Sqrt": np.sqrt, "Ln": np.log, "Log2": np.log2, "Log10": np.log10}
ELEMENTARY = {
    dtype: source.add(
        dtype, "; ".join(f"{name}(z, x, mask); Keep(z, {row})" for row, name in enumerate(FUNCTIONS))
    )
    for dtype in ("f2", "f4")
}
exp_sub = source.add(
    "f2", "RegTensor<float> wide; ExpSub<float, T, RegLayout::ONE>(wide, x, y, all); Keep(wide)"
)


@pytest.mark.parametrize("dtype", ELEMENTARY)
def test_elementary_functions_are_within_one_unit(dtype):
    x = register(dtype, low=0.01)
    for row, function in zip(ELEMENTARY[dtype](x, mask=RANDOM), FUNCTIONS.values(), strict=False):
        np.testing.assert_array_max_ulp(row, np.where(RANDOM.lanes(x.itemsize), exactly(function)(x), 0), 1)


def test_exp_sub_takes_one_half_of_each_pair():
    x, y = register("f2"), register("f2", 1)
    np.testing.assert_allclose(exp_sub(x, y, dtype="f4")[0], np.exp(x.astype("f8") - y)[1::2], rtol=2e-6)


shifts = source.add("i2", "ShiftLeft(z, x, y, all); Keep(z); ShiftRight(z, x, y, all); Keep(z, 1)")
products = source.add("i4", "RegTensor<T> high; Mull(z, high, x, y, mask); Keep(z); Keep(high, 1)")
carries = source.add(
    "u4",
    """MaskReg carry;
    Add(carry, z, x, y, all); Keep(z, 0); StoreAlign(out + 64, carry);
    AddC(carry, z, x, y, mask, all); Keep(z, 2); StoreAlign(out + 192, carry);
    Sub(carry, z, x, y, all); Keep(z, 4); StoreAlign(out + 320, carry);
    SubC(carry, z, x, y, mask, all); Keep(z, 6); StoreAlign(out + 448, carry)""",
)


def test_shifts_past_the_width_leave_only_the_sign():
    x, y = noise("i2"), np.arange(128, dtype="i2") % 40
    assert_equal(shifts(x, y)[:2], np.array([x.astype("i8") << y, x.astype("i8") >> y]).astype("i2"))


def test_mull_gives_both_halves():
    x, y = noise("i4"), noise("i4", 1)
    assert_equal(
        products(x, y, mask=FIRST)[:2], (x.astype("i8") * y * FIRST.lanes(4)).view("i4").reshape(-1, 2).T
    )


def test_carries_come_out_as_masks():
    x, y, carry = noise("u4"), noise("u4", 1), BITS[::4]
    y[:8], y[8:16] = ~x[:8], x[8:16]  # where the carry in decides
    out, wide = carries(x, y, mask=RANDOM), x.astype("u8")
    for row, total in enumerate([wide + y, wide + y + carry, wide + ~y + 1, wide + ~y + carry]):
        assert_equal(out[2 * row], total.astype("u4"))
        assert_equal(bits_in(out[2 * row + 1])[::4], total >> 32)


DIVISIONS = {
    dtype: source.add(dtype, "Div(z, x, y, mask); Keep(z)")
    for dtype in ("f2", "i2", "u2", "i4", "u4", "i8", "u8")
}
COMPLEX = {
    part: source.add(
        name, "Div(z, x, y, all); Keep(z); Mul(z, x, y, all); Keep(z, 1); Sub(z, x, y, all); Keep(z, 2)"
    )
    for part, name in (("f2", "complex32"), ("f4", "c8"))
}
_ALGORITHM = """static constexpr DivSpecificMode mode{{ZEROING, false, DivAlgo::{}}};
    Div<T, &mode>(z, x, y, mask); Keep(z)"""
ALGORITHMS = {algo.name: source.add("f4", _ALGORITHM.format(algo.name)) for algo in asc.DivAlgo}
HALF_ALGORITHMS = {
    name: source.add("f2", _ALGORITHM.format(name))
    for name in ("PRECISION_1ULP_FTZ_TRUE", "PRECISION_1ULP_FTZ_FALSE")
}


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("dtype", DIVISIONS)
def test_div_truncates_integers_and_minds_no_zero_that_is_left_out(dtype, mask):
    x, y = register(dtype, low=-900, high=900), register(dtype, 1, 1, 30)
    chosen = mask.lanes(x.itemsize)
    assert_equal(DIVISIONS[dtype](x, y * chosen, mask=mask)[0], np.where(chosen, (x / y).astype(dtype), 0))


@pytest.mark.parametrize(("part", "tolerance"), [("f2", 2e-3), ("f4", 1e-6)])
def test_complex_arithmetic(part, tolerance):
    parts = register(part, 0, 1), register(part, 1, 1)
    x, y = (array.astype("f8").view("c16") for array in parts)
    np.testing.assert_allclose(
        COMPLEX[part](*parts)[:3].astype("f8").view("c16"), [x / y, x * y, x - y], rtol=tolerance
    )


@pytest.mark.parametrize("name", ALGORITHMS)
def test_each_algorithm_keeps_or_flushes_subnormals(name):
    # The first two are the manual's own examples.
    x, y = np.ones((2, 64), "f4")
    x[:3], y[:3] = [1, 1.8611191411098982e-39, 1e-30], [-5.01923249665106e-39, 7.70406850625423e-39, 1e10]
    kept = [-1.9923364304124947e38, 0.24157613515853882, np.float32(1e-30) / np.float32(1e10)]
    expected = kept if name.endswith("FTZ_FALSE") else [-np.inf, np.nan, 0]
    assert_equal(ALGORITHMS[name](x, y, allowed=["divide-by-zero"])[0, :3], np.array(expected, "f4"))


@pytest.mark.parametrize("name", HALF_ALGORITHMS)
def test_subnormal_halves_likewise(name):
    x, y = padded([2**-14, 2**-20], "f2"), np.full(128, 4, "f2")
    assert_equal(HALF_ALGORITHMS[name](x, y)[0], x / y * name.endswith("FALSE"))


def test_a_division_by_zero_is_a_warning():
    assert verdicts(DIVISIONS["f2"].launch(register("f2"))[1]) == ["warning[divide-by-zero]"]


REFUSED = {
    "MERGING": source.add("f4", "Mul<T, MERGING>(z, x, y, mask)"),
    "int8_t": source.add("i1", "Mul(z, x, y, mask)"),
    "DIFF_COMPENSATION": source.add("f2", _ALGORITHM.format("DIFF_COMPENSATION")),
}


@pytest.mark.parametrize("named", REFUSED)
def test_what_the_chip_lacks_is_refused_by_name(named):
    (finding,) = REFUSED[named].launch()[1]
    assert finding.kind == "unsupported"
    assert named in finding.message


def test_each_instruction_can_be_timed():
    assert len(source.durations()) == len(source) - len(REFUSED)
