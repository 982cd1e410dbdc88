"""The APIs that move, select or make up values match NumPy."""

import numpy as np
import pytest
from isa.library.rows import assert_close, to_nz
from isa.vector.bench import numbers, run, verdict
from kernels import findings_of, gm, ub
from numpy.testing import assert_array_equal

import ascsim.lang as asc

adv, Type = asc.adv, asc.TransposeType


@pytest.mark.parametrize(
    ("given", "wanted", "chip"),
    [
        ((1,), (37,), "A2"),
        ((5, 1), (5, 19), "A2"),
        ((1, 16), (7, 16), "A2"),
        ((1, 1), (3, 5), "A2"),
        ((3, 5), (3, 5), "A2"),
        ((2, 1, 1, 3, 1), (2, 4, 2, 3, 5), "950"),
    ],
)
def test_broadcast(given, wanted, chip):
    x, y = numbers("f2", given), np.zeros(wanted, "f2")
    run(lambda y, x: adv.broadcast(y, x, wanted, given), y, x, chip=chip)
    assert_array_equal(y, np.broadcast_to(x, wanted))


@pytest.mark.parametrize(
    ("given", "wanted", "axis", "chip", "expected"),
    [
        ((4, 1), (4, 8), 0, "A2", ["error[bad-argument]"]),
        ((1, 8), (4, 8), 1, "A2", ["error[bad-argument]"]),
        ((1, 1), (1, 8), 0, "A2", []),
        ((4, 1), (4, 8), 0, "950", []),
        ((1, 5), (4, 5), 0, "A2", ["error[bad-argument]"]),
        ((4, 1), (4, 8), 1, "310P", ["error[bad-argument]"]),
        ((2, 8), (4, 8), 0, "950", ["error[bad-argument]"]),
        ((1, 1, 8), (2, 2, 8), 0, "A2", ["error[unsupported]"]),
    ],
)
def test_what_broadcast_refuses(given, wanted, axis, chip, expected):
    arrays = np.zeros(wanted, "f4"), numbers("f4", given)
    assert verdict(lambda y, x: adv.broadcast(y, x, wanted, given, axis=axis), *arrays, chip=chip) == expected


def test_padding_is_added_overwritten_and_removed():
    x, (y, z), back = numbers("f2", (16, 13)), np.zeros((2, 16, 16), "f2"), np.zeros((16, 14), "f2")

    def body(y, z, back, x):
        adv.pad(y, x, adv.PadParams(1, 2, 9), adv.PadTiling(16, 13, 13))
        adv.pad(z, y, adv.PadParams(0, 4, -1), adv.PadTiling(16, 16, 12))
        adv.unpad(back, y, adv.UnPadParams(0, 2), adv.UnPadTiling(16, 16))

    run(body, y, z, back, x)
    assert_array_equal(y, np.pad(x, [(0, 0), (1, 2)], constant_values=9))
    assert_array_equal(z, np.pad(y[:, :12], [(0, 0), (0, 4)], constant_values=-1))
    assert_array_equal(back, y[:, :14])


BNSD = numbers("f2", (2, 3, 16, 32))
BSND = BNSD.transpose(0, 2, 1, 3).copy()
BSH, CUBE = BSND.reshape(2, 16, 96), numbers("i1", (3, 5, 7))


@pytest.mark.parametrize(
    ("name", "shape", "x", "expected"),
    [
        ("NZ2ND_0213", BNSD.shape, to_nz(BNSD), BSND),
        ("NZ2NZ_0213", BNSD.shape, to_nz(BNSD), to_nz(BSND)),
        ("NZ2NZ_012_WITH_N", BNSD.shape, to_nz(BSH), to_nz(BNSD)),
        ("NZ2ND_012_WITH_N", BNSD.shape, to_nz(BSH), BNSD),
        ("NZ2ND_012_WITHOUT_N", BNSD.shape, to_nz(BNSD), BSH),
        ("NZ2NZ_012_WITHOUT_N", BNSD.shape, to_nz(BNSD), to_nz(BSH)),
        ("ND2ND_ONLY", (16, 96), BSH[0], BSH[0].T),
        ("ND2ND_021", (5, 7), CUBE[0], CUBE[0].T),
        ("ND2ND_021", CUBE.shape, CUBE, CUBE.transpose(0, 2, 1)),
        ("ND2ND_102", CUBE.shape, CUBE, CUBE.transpose(1, 0, 2)),
        ("ND2ND_210", CUBE.shape, CUBE, CUBE.transpose(2, 1, 0)),
    ],
)
def test_transposes(name, shape, x, expected):
    y, tiling = np.zeros(expected.shape, x.dtype), adv.ConfusionTransposeTiling(*shape)
    chip = "950" if x.dtype == "i1" else "A2"
    run(lambda y, x: adv.transpose(y, x, Type[f"TRANSPOSE_{name}"], tiling), y, x.copy(), chip=chip)
    assert_array_equal(y, expected)


@pytest.mark.parametrize(("name", "params"), [("ND2ND_021", (16, 16)), ("ND2ND_ONLY", (16, 16, 16, 1, 1))])
def test_the_950s_transposes_and_tilings_written_by_hand_are_unsupported(name, params):
    def body(y, x):
        adv.transpose(y, x, Type[f"TRANSPOSE_{name}"], adv.ConfusionTransposeTiling(*params))

    assert verdict(body, *np.zeros((2, 256), "f2")) == ["error[unsupported]"]


@pytest.mark.parametrize(
    ("layout", "axes"), [("NDC1HWC0", (0, 3, 1, 4, 2)), ("FRACTAL_Z_3D", (3, 1, 4, 0, 2))]
)
def test_convolution_formats_there_and_back(layout, axes):
    x, shape, formats = numbers("f2", (16, 32, 2, 16)), (16, 32, 2, 4, 4), asc.DataFormat
    expected = x.reshape(16, 2, 16, 2, 16).transpose(axes)
    packed, back = np.zeros(expected.shape, "f2"), np.zeros_like(x)

    def body(packed, back, x):
        adv.trans_data(packed, x, shape, adv.TransDataConfig(formats.NCDHW, formats[layout]))
        adv.trans_data(back, packed, shape, adv.TransDataConfig(formats[layout], formats.NCDHW))

    run(body, packed, back, x)
    assert_array_equal(packed, expected)
    assert_array_equal(back, x)


@pytest.mark.parametrize(("bits", "stored"), [(False, 32), (False, 64), (True, 4), (True, 6)])
def test_drop_out_by_bytes_or_bits(bits, stored):
    x, y, kept = numbers("f4", (3, 32)), np.zeros((3, 32), "f4"), numbers("f4", (3, 32), seed=1) > 0
    mask = np.packbits(kept, 1, bitorder="little") if bits else kept.astype("u1")
    mask = np.pad(mask, [(0, 0), (0, stored - mask.shape[1])], constant_values=255)
    run(lambda *tensors: adv.drop_out(*tensors, 0.8, adv.DropOutShapeInfo(3, 32, stored)), y, x, mask)
    assert_close(y, x * kept / 0.8)


def test_select_by_a_mask_with_longer_rows():
    x, (y, z), mask = numbers("f2", (3, 16)), np.zeros((2, 3, 16), "f2"), numbers("f4", (3, 32)) > 0
    info = adv.SelectWithBytesMaskShapeInfo(3, 16, 32)

    def body(y, z, x, mask):
        adv.select(y, x, 9, mask, ub(asc.uint8, 4096, 256), info, is_reuse_mask=False)
        adv.select(z, 9, x, mask, ub(asc.uint8, 4096, 256), info, is_reuse_mask=False)

    run(body, y, z, x, mask)
    assert_array_equal([y, z], [np.where(mask[:, :16], 9, x), np.where(mask[:, :16], x, 9)])


@pytest.mark.parametrize(("dtype", "first", "step"), [("f4", -3.5, 0.25), ("i4", 2**30, 3), ("i2", -7, 2)])
def test_arange(dtype, first, step):
    y = np.zeros(100, dtype)
    run(lambda y: adv.arange(y, first, step, 100), y)
    assert_array_equal(y, first + step * np.arange(100))


def test_fill_writes_global_memory():
    y = np.zeros(100, "f4")
    assert not findings_of(lambda y: adv.fill(gm(y), 77, 1.5), y, core="vector")
    assert_array_equal(y, 1.5 * (np.arange(100) < 77))


def test_philox_gives_random123s_known_answer():
    words, floats = np.zeros(8, "u4"), np.zeros(8, "f4")
    key, counter = (0xA4093822, 0x299F31D0), (0x243F6A88 - 1, 0x85A308D3, 0x13198A2E, 0x03707344)

    def body(*tensors):
        for out in tensors:
            adv.philox_random(out, key, counter, 8, rounds=10)

    run(body, words, floats, chip="950")
    assert words[4:].tolist() == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]
    assert_array_equal(floats, (words & 0x7FFFFF) / 2**23)
