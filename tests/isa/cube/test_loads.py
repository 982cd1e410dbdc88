import ml_dtypes
import numpy as np
import pytest
from kernels import barrier

import ascsim.lang as asc

from .stages import (
    A1,
    A2,
    B2,
    exact,
    left,
    local,
    nibbles,
    nz,
    on_cube,
    product,
    put,
    raw,
    refusal,
    right,
    sum_type,
    whole_numbers,
    zz,
)

WIDTHS = [np.int8, np.float16, np.float32]


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("position", [A1, asc.TPosition.VECIN])
def test_nd2nz_cuts_rows_into_blocks_and_zeroes_the_last(dtype, position):
    source = whole_numbers((2, 16, 50), dtype, 1, 100)
    expected = np.stack([nz(matrix[:, :37]) for matrix in source])
    out = np.ones_like(expected)

    def body(out, source):
        tile = local(dtype, position)
        asc.data_copy(tile, source, asc.Nd2NzParams(2, 16, 37, 16 * 50, 50, 16, 1, expected[0].size))
        barrier()
        asc.data_copy(out, tile, expected.size)

    on_cube("A2", body, out, source, core="cube" if position is A1 else "vector")
    np.testing.assert_array_equal(out, expected)


def test_nd2nz_reads_no_byte_past_its_last_row():
    def body(source):
        asc.data_copy(local(np.float16, A1), source, asc.Nd2NzParams(1, 3, 5, 0, 5, 16, 1, 0))

    on_cube("A2", body, np.ones(15, np.float16))
    assert refusal("A2", body, np.ones(14, np.float16)).kind == "out-of-bounds"


def test_only_the_950_takes_a_pitch_beyond_16_bits():
    def body(source):
        asc.data_copy(local(np.int8, A1), source, asc.Nd2NzParams(1, 2, 32, 0, 65536, 16, 1, 0))

    on_cube("950", body, np.ones(65536 + 32, np.int8))
    assert "srcDValue" in refusal("A2", body, np.ones(65536 + 32, np.int8)).message


@pytest.mark.parametrize("dtype", WIDTHS)
def test_dn2nz_reads_a_column_major_matrix(dtype):
    a, b = whole_numbers((20, 45), dtype), whole_numbers((45, 16), dtype)

    def load(a, b):
        asc.data_copy(local(dtype, A1), a, asc.Dn2NzParams(1, 20, 45, 0, 20, 32, 1, 0))
        barrier()
        blocks = -(-45 * np.dtype(dtype).itemsize // 32)
        asc.load_data(local(dtype, A2), local(dtype, A1), asc.LoadData2DParamsV2(0, 0, 2, blocks, 2, 2))
        return local(dtype, A2), put(b, dtype, B2)

    c = product("950", (20, 16, 45), load, a.T.copy(), right(b), result=sum_type(dtype))
    np.testing.assert_array_equal(c, exact(a, b))


def with_loaded_b(chip, b, stored, load_b, dtype=None):
    """B as Mmad sees it, after `load_b` has moved these bytes from L1 to L0B."""
    k, n = b.shape
    identity = np.eye(k, dtype=b.dtype)
    a = left(chip, nibbles(identity) if dtype is asc.int4 else identity)
    dtype = dtype or b.dtype

    def load(a, stored):
        load_b(local(dtype, B2), put(stored, dtype))
        return put(a, dtype, A2), local(dtype, B2)

    return product(chip, (k, n, k), load, a, raw(stored), result=sum_type(b.dtype))


def test_load_2d_walks_backwards_and_transposes_each_fractal():
    b = whole_numbers((16, 48), np.float16)
    params = asc.LoadData2DParams(start_index=2, repeat_times=3, src_stride=1, if_transpose=True, addr_mode=1)
    seen = with_loaded_b("A2", b, nz(b)[::-1], lambda dst, src: asc.load_data(dst, src, params))
    np.testing.assert_array_equal(seen, b)


@pytest.mark.parametrize("dtype", [*WIDTHS, ml_dtypes.float8_e5m2])
def test_load_2d_v2_transposes_a_window(dtype):
    whole = whole_numbers((96, 128), dtype)
    per_block = 32 // whole.itemsize
    params = asc.LoadData2DParamsV2(2, 32 // per_block, 4, 96 // per_block, 6, 6, if_transpose=True)
    b = whole[32:, 32:]
    np.testing.assert_array_equal(
        with_loaded_b("950", b, nz(whole), lambda d, s: asc.load_data(d, s, params)), b
    )


@pytest.mark.parametrize(
    ("dtype", "side"), [(np.int8, 32), (np.float16, 16), (np.float32, 16), (asc.int4, 64)]
)
def test_load_with_transpose_turns_whole_squares(dtype, side):
    b = whole_numbers((side, 3 * side), np.int8 if dtype is asc.int4 else dtype)
    stored = nz(nibbles(b) if dtype is asc.int4 else b)
    # A float square becomes two blocks of K, and a narrower one several fractals of N.
    gaps = (0, 2) if dtype is np.float32 else (side // 16 - 1, 0)
    params = asc.LoadData2dTransposeParams(0, 3, 1, *gaps)

    def load_b(dst, src):
        asc.load_data_with_transpose(dst, src, params)

    np.testing.assert_array_equal(with_loaded_b("A2", b, stored, load_b, dtype), b)


def test_a_byte_transpose_may_overwrite_what_the_last_one_spilled():
    b = whole_numbers((64, 48), np.int8)

    def load_b(dst, src):
        for block in (0, 1):
            asc.load_data(dst[block * 48 * 32 :], src, asc.LoadData2DParamsV2(2 * block, 0, 2, 2, 4, 3, True))

    np.testing.assert_array_equal(with_loaded_b("950", b, nz(b), load_b), b)


def test_load_with_transpose_v2_gathers_a_square_from_fractals_that_are_apart():
    b = whole_numbers((32, 64), np.int8)
    params = asc.LoadData2dTransposeParamsV2(0, 2, src_stride=1, dst_gap=1, src_frac_gap=1)
    seen = with_loaded_b("950", b, zz(b), lambda dst, src: asc.load_data_with_transpose(dst, src, params))
    np.testing.assert_array_equal(seen, b)


@pytest.mark.parametrize("chip", ["A2", "950"])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_load_3d_transposes_plain_matrices(chip, dtype):
    m, n, k = 40, 48, 32
    a, b = whole_numbers((m, k), dtype), whole_numbers((k, n), dtype)

    def load(*matrices):
        for position, matrix, columns in zip((A2, B2), matrices, (48, n), strict=True):
            params = asc.LoadData3DParamsV2((0,) * 4, 1, k, columns, columns, k, en_transpose=True)
            asc.load_data(local(dtype, position), put(matrix, dtype), params)
            barrier()
        return local(dtype, A2), local(dtype, B2)

    np.testing.assert_array_equal(product(chip, (m, n, k), load, raw(nz(a.T)), raw(nz(b))), exact(a, b))


def unfolded(image, pads, value, kernel, strides, dilations):
    """Rows by output position, and columns by block of 16 channels, tap and channel."""
    image = np.pad(image, (pads[2:], pads[:2], (0, 0)), constant_values=value)
    reach = [(size - 1) * dilation + 1 for size, dilation in zip(kernel, dilations, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(image, reach, (0, 1))
    windows = windows[:: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]].transpose(
        0, 1, 3, 4, 2
    )
    rows = windows.shape[0] * windows.shape[1]
    return np.hstack([windows[..., at : at + 16].reshape(rows, -1) for at in range(0, image.shape[2], 16)])


@pytest.mark.parametrize("chip", ["A2", "950"])
@pytest.mark.parametrize(("channels", "column", "k"), [(32, 0, 192), (48, 80, 128), (4, 0, 24), (24, 64, 80)])
def test_load_3d_unfolds_a_padded_strided_dilated_convolution(chip, channels, column, k):
    image = whole_numbers((12, 8, channels), np.float16)
    pads, row, m = (1, 2, 2, 1), 16, 40
    a = unfolded(image, pads, 5, (2, 3), (2, 1), (2, 1))[row : row + m, column : column + k]
    b = whole_numbers((k, 16), np.float16)
    stored = np.concatenate([raw(image[..., at : at + 16]) for at in range(0, channels, 16)])

    def load(stored, b):
        params = asc.LoadData3DParamsV2(
            pads, 12, 8, channels, k, m, column, row, 1, 2, 3, 2, 1, 2, pad_value=5
        )
        asc.load_data(local(np.float16, A2), put(stored, np.float16), params)
        return local(np.float16, A2), put(b, np.float16, B2)

    np.testing.assert_array_equal(product(chip, (m, 16, k), load, stored, right(b)), exact(a, b))


@pytest.mark.parametrize("chip", ["A2", "950"])
@pytest.mark.parametrize("along_columns", [0, 1])
def test_load_3d_repeats_make_one_matrix(chip, along_columns):
    whole, b = whole_numbers((64, 64), np.float16), whole_numbers((32, 16), np.float16)
    picked = np.r_[0:16, 48:64]
    a = whole[:32, picked] if along_columns else whole[picked, :32]
    columns, rows = (16, 32) if along_columns else (32, 16)

    def load(whole, b):
        asc.set_fmatrix(1, 64, (0, 0, 0, 0), asc.FmatrixMode.FMATRIX_RIGHT)
        asc.set_load_data_repeat(
            asc.LoadDataRepeatParam(repeat_stride=3, repeat_time=2, repeat_mode=along_columns)
        )
        params = asc.LoadData3DParamsV2Pro(64, f_matrix_ctrl=True, ext_config=rows << 16 | columns)
        asc.load_data(local(np.float16, A2), put(whole, np.float16), params)
        return local(np.float16, A2), put(b, np.float16, B2)

    np.testing.assert_array_equal(product(chip, (32, 16, 32), load, raw(nz(whole)), right(b)), exact(a, b))


def test_load_3d_goes_on_at_the_start_of_l1_from_the_boundary():
    a, b = whole_numbers((64, 16), np.float16), whole_numbers((16, 16), np.float16)

    def load(rotated, b):
        asc.set_load_data_boundary(a.nbytes)
        params = asc.LoadData3DParamsV2((0,) * 4, 1, 64, 16, 16, 64)
        asc.load_data(local(np.float16, A2), put(rotated, np.float16)[24 * 16 :], params)
        return local(np.float16, A2), put(b, np.float16, B2)

    result = product("A2", (64, 16, 16), load, raw(np.roll(a, 24, axis=0)), right(b))
    np.testing.assert_array_equal(result, exact(a, b))


def test_fill_leaves_its_gaps_alone():
    out = np.zeros((6, 16), np.float16)

    def body(out, zeros):
        tile = put(zeros, np.float16)
        asc.init_const_value(tile, asc.InitConstValueParams(2, 2, 1, 1.5))
        barrier()
        asc.data_copy(out, tile, 96)

    on_cube("A2", body, out, raw(out.copy()))
    np.testing.assert_array_equal(out, np.tile([[1.5], [1.5], [0]], (2, 16)))


def test_fractals_load_straight_from_gm_before_the_950():
    a, b = whole_numbers((32, 16), np.float16), whole_numbers((16, 32), np.float16)

    def load(*matrices):
        tiles = local(np.float16, A2), local(np.float16, B2)
        for tile, matrix in zip(tiles, matrices, strict=True):
            asc.load_data(tile, matrix, asc.LoadData2DParams(repeat_times=2, src_stride=1))
        return tiles

    np.testing.assert_array_equal(product("A2", (32, 32, 16), load, zz(a), nz(b.T)), exact(a, b))
    assert refusal("950", load, zz(a), nz(b.T)).kind == "bad-argument"


@pytest.mark.parametrize(
    ("chip", "dtype", "params", "word"),
    [
        ("A2", np.float32, asc.LoadData2DParams(repeat_times=1, if_transpose=True), "16-bit"),
        ("A2", np.float16, asc.LoadData2DParams(repeat_times=256), "repeatTimes"),
        ("950", np.int8, asc.LoadData2DParamsV2(0, 0, 1, 1, 1, 1, True), "mStep"),
        ("950", np.float32, asc.LoadData2DParamsV2(0, 0, 1, 1, 1, 1, True), "kStep"),
        ("A2", np.float16, asc.LoadData3DParamsV2((0,) * 4, 2, 2, 16, 16, 16, filter_w=3), "filter"),
    ],
)
def test_loads_that_the_manual_forbids_are_refused(chip, dtype, params, word):
    assert word in refusal(chip, lambda: asc.load_data(local(dtype, B2), local(dtype, A1), params)).message
