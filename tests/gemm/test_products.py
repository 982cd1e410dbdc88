"""Products of small whole numbers are exact in every type, so they must equal NumPy's."""

import random

import ml_dtypes
import numpy as np
import pytest

import ascsim
from ascsim import gemm
from ascsim.gemm import BlockSwizzle, MmadPingpong, MmadPreloadAsyncWithCallback, matmul

TYPES = [np.float32, np.float16, ml_dtypes.bfloat16, np.int8]
FP8 = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]


def whole_numbers(shape, dtype, order="C", seed=0):
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(np.float32).astype(dtype, order)


def random_policy(draw, dtype):
    settings = {f"{name}_stages": draw.randint(1, 4) for name in ("l1a", "l1b", "l0a", "l0b")}
    settings["l0c_stages"] = draw.choice([1, 1, 2, 3])
    settings["enable_unit_flag"] = settings["l0c_stages"] == 1 and draw.random() < 0.6
    settings["enable_l1_resident"] = draw.random() < 0.5
    settings["use_hf32"] = dtype is np.float32 and draw.random() < 0.3
    if draw.random() < 0.4:
        return MmadPingpong(**settings)
    return MmadPreloadAsyncWithCallback(
        draw.choice([1, 1, 2, 3, 7]), enable_shuffle_k=draw.random() < 0.5, **settings
    )


def random_problem(draw, l1):
    def side(tile):
        return draw.choice([1, draw.randint(1, tile), tile, draw.randint(tile, 3 * tile)])

    sides = [side(tile) for tile in l1]
    if draw.random() < 0.25:  # more blocks than cores, so that stages pass from one block to the next
        long = draw.randrange(2)
        sides[long], sides[1 - long] = l1[long] * 35 - 5, min(sides[1 - long], l1[1 - long])
    elif draw.random() < 0.3:  # so many rounds that they repeat
        sides[2] = l1[2] * 14 + 3
    return sides


@pytest.mark.parametrize("seed", range(120))
def test_any_policy_type_layout_chip_and_shape_matches_numpy(seed):
    draw = random.Random(seed)
    chip = draw.choice(["950", "950", "A2", "A3"])
    dtype = draw.choice(TYPES + FP8 * (chip == "950" and seed % 2))
    orders = draw.choice("CF"), draw.choice("CF")
    scaled = dtype in FP8 and draw.random() < 0.6
    unit = 32 if np.dtype(dtype).itemsize == 1 else 16
    units = (unit, unit, 64 if scaled else unit)
    l1 = [unit * draw.randint(1, 4) for unit in units]
    l0 = [
        side if draw.random() < 0.6 else unit * draw.randint(1, side // unit)
        for side, unit in zip(l1, units, strict=True)
    ]
    l0[2] = min(l0[2], 48) if unit == 16 else min(l0[2], 128)
    m, n, k = random_problem(draw, l1)
    k += -k % 64 * scaled
    a, b = whole_numbers((m, k), dtype, orders[0], seed), whole_numbers((k, n), dtype, orders[1], seed + 1)
    wide = np.int32 if dtype is np.int8 else np.float32
    bias = whole_numbers(n, wide, seed=seed + 2) if draw.random() < 0.5 else None
    left, right, scales = a.astype(np.float64), b.astype(np.float64), None
    if scaled:
        powers = [2.0 ** whole_numbers(shape, int, seed=seed) for shape in ((m, k // 32), (k // 32, n))]
        left, right = left * powers[0].repeat(32, 1), right * powers[1].repeat(32, 0)
        scales = [array.astype(ml_dtypes.float8_e8m0fnu) for array in powers]
    out = draw.choice([np.int32, np.float16] if dtype is np.int8 else TYPES[:3])
    policy = random_policy(draw, dtype)
    scheduler = BlockSwizzle(draw.randint(1, 4), draw.choice([0, 1, None]))

    with ascsim.device(chip) as device:
        config = gemm.configure(chip, dtype, policy=policy, l1_tile=l1, l0_tile=l0, bias=True, scaled=scaled)
        if config.overflows():
            policy = MmadPingpong()
        c = matmul(a, b, bias, out, policy, l1, l0, scheduler=scheduler, scales=scales)

    expected = (left @ right + (0 if bias is None else bias)).astype(np.float32).astype(out)
    assert c.dtype == expected.dtype
    np.testing.assert_array_equal(c.astype(np.float64), expected.astype(np.float64))
    assert device.launches[0].findings == []


@pytest.mark.parametrize("chip", ["950", "A2"])
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("with_bias", [False, True])
def test_the_default_tiles_fit_every_type(chip, dtype, with_bias):
    a, b = whole_numbers((270, 530), dtype), whole_numbers((530, 290), dtype, seed=1)
    bias = whole_numbers(290, dtype, seed=2) if with_bias else None
    with ascsim.device(chip):
        c = matmul(a, b, bias)
    expected = a.astype(np.float32) @ b.astype(np.float32) + (bias.astype(np.float32) if with_bias else 0)
    assert c.dtype == (np.int32 if dtype is np.int8 else dtype)
    np.testing.assert_array_equal(c.astype(np.float32), expected.astype(c.dtype).astype(np.float32))


@pytest.mark.parametrize(("chip", "bits"), [("950", 10), ("A2", 11)])
def test_hf32_rounds_the_inputs_as_the_chip_does(chip, bits):
    step = 2.0**-bits
    a = np.array([[1 + step], [1 + 0.25 * step], [1 + 0.75 * step]], np.float32)
    one = np.ones((1, 1), np.float32)
    with ascsim.device(chip):
        assert matmul(a, one, policy=MmadPingpong(use_hf32=True)).ravel().tolist() == [1 + step, 1, 1 + step]
        np.testing.assert_array_equal(matmul(a, one), a)


@pytest.mark.parametrize("order", ["C", "F"])
def test_rows_further_apart_than_a_copy_can_step_are_loaded_one_by_one(order):
    long, short = whole_numbers((3, 66_000), np.float32), whole_numbers((2, 3), np.float32)
    a, b = (short, long) if order == "C" else (long.T, short.T)
    with ascsim.device("A2"):
        np.testing.assert_array_equal(matmul(a, b), a @ b)


def test_strided_and_read_only_arrays_are_taken():
    a = whole_numbers((40, 60), np.float32)
    a.flags.writeable = False
    np.testing.assert_array_equal(matmul(a[::2, 3:], a.T[3:]), a[::2, 3:] @ a.T[3:])


def test_any_function_can_schedule_the_blocks():
    a, order = whole_numbers((32, 16), np.float32), []
    with ascsim.device("950", threads=1):
        c = matmul(
            a,
            a.T,
            l1_tile=(16, 16, 16),
            scheduler=lambda task, rows, columns: divmod(3 - task, columns),
            after_store=lambda block: order.append((block.row, block.column)),
        )
    np.testing.assert_array_equal(c, a @ a.T)
    assert order == [(16, 16), (16, 0), (0, 16), (0, 0)]
