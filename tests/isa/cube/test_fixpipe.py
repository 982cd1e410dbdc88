import ml_dtypes
import numpy as np
import pytest
from kernels import barrier, findings_of, gm, verdicts

import ascsim.lang as asc

from .stages import (
    A1,
    A2,
    B2,
    CO1,
    exact,
    left,
    local,
    nz,
    on_cube,
    put,
    raw,
    refusal,
    right,
    whole_numbers,
)

M, N, K = 24, 80, 32
MODES = asc.QuantModes
SIGNED = 1 << 46


def operands(dtype):
    return whole_numbers((M, K), dtype, -9, 10), whole_numbers((K, N), dtype, -9, 10)


C = exact(*operands(np.int8)).astype(np.float32)


def drained(chip, out, drain, *arrays, dtype=np.float16):
    """`out`, after `drain` has moved C to it."""

    def body(out, a, b, *others):
        c = local(np.int32 if dtype is np.int8 else np.float32, CO1)
        asc.mmad(c, put(a, dtype, A2), put(b, dtype, B2), asc.MmadParams(M, N, K))
        barrier()
        drain(out, c, *others)

    a, b = operands(dtype)
    on_cube(chip, body, out, left(chip, a), right(b), *arrays)
    return out


def with_params(params, *config):
    return lambda out, c: asc.fixpipe(out, c, params, *config)


def words(scales, flags=0):
    return np.asarray(scales, np.float32).view(np.uint32).astype(np.uint64) | np.asarray(flags, np.uint64)


def cut(scales):
    return (np.asarray(scales, np.float32).view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)


@pytest.mark.parametrize("chip", ["A2", "950"])
@pytest.mark.parametrize(
    ("dtype", "mode"),
    [(np.float32, MODES.NoQuant), (np.float16, MODES.F322F16), (ml_dtypes.bfloat16, MODES.F322BF16)],
)
def test_row_major_writes_only_its_columns(chip, dtype, mode):
    params = asc.FixpipeParamsV220(37, M, 32, 50, quant_pre=mode, relu_en=True)
    out = drained(chip, np.full((M, 50), -1, dtype), with_params(params))
    np.testing.assert_array_equal(out[:, :37], np.maximum(C[:, :37], 0).astype(dtype))
    assert (out[:, 37:] == -1).all()


@pytest.mark.parametrize(("chip", "stride"), [("A2", 4), ("950", 64)])
def test_several_matrices_are_apart_in_the_chips_own_unit(chip, stride):
    params = asc.FixpipeParamsV220(32, M, 32, 32, nd_num=2, src_nd_stride=stride, dst_nd_stride=M * 32)
    out = drained(chip, np.zeros((2, M, 32), np.float32), with_params(params))
    np.testing.assert_array_equal(out, [C[:, :32], C[:, 32:64]])


def test_column_major_is_the_transpose():
    params = asc.FixpipeParamsArch3510(37, M, 32, M, dn_params=asc.Nz2DnParams(src_nz_c0_stride=1))
    out = drained("950", np.zeros((37, M), np.float32), with_params(params, asc.CFG_COLUMN_MAJOR))
    np.testing.assert_array_equal(out, C[:, :37].T)


@pytest.mark.parametrize(("chip", "unit"), [("A2", 8), ("950", 1)])
@pytest.mark.parametrize(("width", "n"), [(16, N), (8, 24)])
def test_nz_keeps_or_splits_the_blocks(chip, unit, width, n):
    params = asc.FixpipeParamsV220(n, M, 32, 32 * width // unit, is_channel_split=width == 8)
    expected = nz(C[:, :n], width)
    np.testing.assert_array_equal(
        drained(chip, np.zeros_like(expected), with_params(params, asc.CFG_NZ)), expected
    )


def test_bytes_merge_pairs_of_blocks_and_leave_an_odd_one():
    params = asc.FixpipeParamsV220(N, M, 32, 32, MODES.REQ8, int(words(1, SIGNED)))
    out = drained("A2", np.zeros((3, 32, 32), np.int8), with_params(params, asc.CFG_NZ), dtype=np.int8)
    expected = C.clip(-128, 127).astype(np.int8)
    np.testing.assert_array_equal(out[:2], nz(expected[:, :64]))
    np.testing.assert_array_equal(out[2].reshape(-1, 16)[:M], expected[:, 64:])


SCALED = [
    ("A2", "DEQF16", np.int8, np.float16),
    ("950", "QS322BF16_PRE", np.int8, ml_dtypes.bfloat16),
    ("950", "QF322F16_PRE", np.float16, np.float16),
    ("950", "QF322BF16_PRE", np.float16, ml_dtypes.bfloat16),
    ("950", "QF322F32_PRE", np.float16, np.float32),
    ("950", "QF322FP8_PRE", np.float16, ml_dtypes.float8_e4m3fn),
]


def quantized(chip, name, source, result, table):
    """With one word of parameters, or one for each column."""
    scalar = np.ndim(table) == 0
    params = asc.FixpipeParamsV220(
        N - 3, M, 32, N - 3, MODES[name if scalar else "V" + name], int(table.flat[0])
    )

    def drain(out, c, table):
        asc.fixpipe(out, c, *([] if scalar else [put(table, np.uint64)]), params)

    return drained(chip, np.zeros((M, N - 3), result), drain, raw(table), dtype=source)


@pytest.mark.parametrize(("chip", "name", "source", "result"), SCALED)
@pytest.mark.parametrize("scales", [0.1, np.linspace(-0.3, 0.3, N)], ids=["scalar", "vector"])
def test_scales_keep_ten_mantissa_bits(chip, name, source, result, scales):
    out = quantized(chip, name, source, result, words(scales))
    np.testing.assert_array_equal(out.astype(float), (C * cut(scales))[:, :-3].astype(result).astype(float))


@pytest.mark.parametrize(("name", "source"), [("REQ8", np.int8), ("QF322B8_PRE", np.float16)])
@pytest.mark.parametrize("result", [np.int8, np.uint8])
@pytest.mark.parametrize("offsets", [np.int64(-7), np.arange(N) * 5 - 200], ids=["scalar", "vector"])
def test_bytes_are_rounded_clamped_offset_and_clamped_again(name, source, result, offsets):
    flags = (offsets & 511) << 37 | SIGNED * (result is np.int8)
    limits = np.iinfo(result)
    expected = (np.rint(C * 1.5).clip(-256, 255) + offsets).clip(limits.min, limits.max)
    np.testing.assert_array_equal(quantized("A2", name, source, result, words(1.5, flags)), expected[:, :-3])


def test_a2_can_shift_a_sum_before_scaling_it():
    shifts = np.arange(N) % 4
    flags = np.where(shifts > 0, 1 << 36 | (shifts - 1) << 32, 0)
    out = quantized("A2", "DEQF16", np.int8, np.float16, words(1, flags))
    np.testing.assert_array_equal(out, (C.astype(int) >> shifts)[:, :-3])


@pytest.mark.parametrize("as_data_copy", [True, False])
def test_scales_can_come_from_the_fixpipe_buffer(as_data_copy):
    scales = np.arange(N) / 8

    def drain(out, c, table):
        buffer = local(np.uint64, asc.TPosition.C2PIPE2GM, 128)
        asc.data_copy(buffer, put(table, np.uint64), N)
        barrier()
        asc.set_fix_pipe_config(buffer)
        if not as_data_copy:
            asc.fixpipe(out, c, asc.FixpipeParamsV220(N, M, 32, N, MODES.VDEQF16, relu_en=True))
            return
        asc.set_fixpipe_nz2nd_flag(1, 0, 0)
        asc.data_copy(
            out, c, asc.DataCopyCO12DstParams(N, M, N, 32, MODES.VDEQF16, relu_pre=1, nz2nd_en=True)
        )

    out = drained("A2", np.zeros((M, N), np.float16), drain, raw(words(scales)), dtype=np.int8)
    np.testing.assert_array_equal(out, (np.maximum(C, 0) * scales).astype(np.float16))


def test_l1_takes_nz_whatever_the_config_on_a2():
    expected = C.astype(np.float16).reshape(M, -1, 16).transpose(1, 0, 2)

    def drain(out, c):
        asc.fixpipe(local(np.float16, A1), c, asc.FixpipeParamsV220(N, M, 32, M, MODES.F322F16))
        barrier()
        asc.data_copy(out, local(np.float16, A1), M * N)

    np.testing.assert_array_equal(drained("A2", np.zeros(expected.shape, np.float16), drain), expected)


def test_atomic_add_applies_to_fixpipe():
    def drain(out, c):
        asc.set_atomic_add(asc.float32)
        asc.fixpipe(out, c, asc.FixpipeParamsV220(N, M, 32, N))
        asc.set_atomic_none()

    np.testing.assert_array_equal(drained("A2", np.ones((M, N), np.float32), drain), C + 1)


def test_a_ub_tensor_with_no_buffer_means_the_start_of_ub():
    def kernel(out, a, b):
        if asc.ascend_is_aic():
            c, tiles = local(np.float32, CO1), []
            for matrix, position in (a, A2), (b, B2):
                source = gm(matrix)
                asc.data_copy(local(np.float16, A1), source, 256)
                barrier()
                tiles.append(local(np.float16, position))
                asc.load_data(tiles[-1], local(np.float16, A1), asc.LoadData2DParams(repeat_times=1))
                barrier()
            asc.mmad(c, *tiles, asc.MmadParams(16, 16, 16))
            barrier()
            to_ub = asc.FixpipeConfig(asc.CO2Layout.ROW_MAJOR, True)
            asc.fixpipe(asc.LocalTensor(asc.float32), c, asc.FixpipeParamsArch3510(16, 16, 16, 16), to_ub)
            asc.cross_core_set_flag(0, 4, asc.PipeID.PIPE_FIX)
        elif asc.get_sub_block_idx() == 0:
            asc.cross_core_wait_flag(0, 4, asc.PipeID.PIPE_MTE3)
            asc.data_copy(gm(out), local(np.float32, asc.TPosition.VECIN), 256)

    a, out = whole_numbers((16, 16), np.float16), np.zeros((16, 16), np.float32)
    assert verdicts(findings_of(kernel, out, a, a, chip="950", core="mix")) == ["warning[bad-argument]"]
    np.testing.assert_array_equal(out, exact(a, a.T))


@pytest.mark.parametrize("axis", [0, 1])
def test_two_vector_cores_each_get_half(axis):
    halves = np.split(C[:, :64], 2, axis)
    out = np.zeros(np.shape(halves), np.float32)

    def body(out, a, b):
        tile = local(np.float32, asc.TPosition.VECIN)
        if asc.ascend_is_aic():
            c = local(np.float32, CO1)
            asc.mmad(c, put(a, np.float16, A2), put(b, np.float16, B2), asc.MmadParams(M, N, K))
            barrier()
            params = asc.FixpipeParamsArch3510(64, M, 32, halves[0].shape[1], dual_dst_ctl=axis + 1)
            asc.fixpipe(tile, c, params, asc.FixpipeConfig(asc.CO2Layout.ROW_MAJOR, True))
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE3)
            asc.data_copy(out[asc.get_sub_block_idx() * M * 32 :], tile, M * 32)

    a, b = operands(np.float16)
    on_cube("950", body, out, left("950", a), right(b), core="mix")
    np.testing.assert_array_equal(out, halves)


@pytest.mark.parametrize(
    ("dtype", "options", "config", "word"),
    [
        (np.float16, {}, asc.CFG_ROW_MAJOR, "quantPre"),
        (np.int8, {"quant_pre": MODES.VQF322B8_PRE}, asc.CFG_ROW_MAJOR, "scales"),
        (np.float32, {"is_channel_split": True}, asc.CFG_ROW_MAJOR, "channel split"),
        (np.float32, {}, asc.CFG_NZ, "nSize"),
        (np.float32, {}, asc.CFG_COLUMN_MAJOR, "column-major"),
    ],
)
def test_settings_that_contradict_are_refused(dtype, options, config, word):
    def body(out):
        asc.fixpipe(out, local(np.float32, CO1), asc.FixpipeParamsV220(24, 16, 16, 32, **options), config)

    assert word in refusal("A2", body, np.zeros(1024, dtype)).message
