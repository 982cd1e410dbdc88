import numpy as np
import pytest
from kernels import barrier

import ascsim.lang as asc

from .stages import A2, B2, CO1, exact, left, local, on_cube, put, raw, right, whole_numbers

M, N, K = 32, 48, 32
MATRIX = asc.BlockMode.BLOCK_MODE_MATRIX
UB = asc.TPosition.VECIN


def by_way_of_ub(chip, out, compute, *arrays, **enhanced):
    def body(out_gm, *tensors):
        c = compute(*tensors)
        barrier()
        tile = local(out.dtype, UB, 4096)
        asc.data_copy(
            tile, c, asc.DataCopyParams(N // 16, M // 16), asc.DataCopyEnhancedParams(MATRIX, **enhanced)
        )
        barrier()
        asc.data_copy(out_gm, tile, M * N)

    on_cube(chip, body, out, *arrays)
    return out.reshape(N // 16, M, 16).transpose(1, 0, 2).reshape(M, N)


def bits(value):
    return int(np.array(value).view(f"u{value.itemsize}"))


@pytest.mark.parametrize("chip", ["910A", "310P"])
@pytest.mark.parametrize(
    ("source", "result", "enhanced", "expected"),
    [
        (np.float16, np.float32, {}, lambda c: c),
        (np.float16, np.float16, {"is_relu": True}, lambda c: c.clip(0)),
        (
            np.int8,
            np.float16,
            {"deq_scale": asc.DeqScale.DEQ, "deq_value": bits(np.float16(0.5))},
            lambda c: c / 2,
        ),
        (
            np.int8,
            np.float16,
            {"deq_scale": asc.DeqScale.DEQ16, "deq_value": bits(np.float32(3))},
            lambda c: c * 3,
        ),
        (np.int8, np.int16, {"deq_scale": asc.DeqScale.DEQ16, "deq_value": 1 << 32}, lambda c: c // 4),
        (
            np.int8,
            np.int8,
            {"deq_scale": asc.DeqScale.DEQ8, "deq_value": 1 << 46 | bits(np.float32(4)), "sid_store_mode": 2},
            lambda c: (c * 4).clip(-128, 127),
        ),
    ],
)
def test_the_vector_unit_drains_and_dequantises_l0c(chip, source, result, enhanced, expected):
    a, b = whole_numbers((M, K), source), whole_numbers((K, N), source)

    def compute(a, b):
        c = local(np.int32 if source is np.int8 else np.float32, CO1)
        asc.mmad(c, put(a, source, A2), put(b, source, B2), asc.MmadParams(M, N, K))
        return c

    c = by_way_of_ub(chip, np.zeros(M * N, result), compute, left(chip, a), right(b), **enhanced)
    np.testing.assert_array_equal(c, expected(exact(a, b)))


def test_a_broadcast_bias_starts_a_convolution_from_the_first_load():
    image, b = whole_numbers((4, 8, 16), np.float16), whole_numbers((K, N), np.float16)
    bias = np.arange(N, dtype=np.float32)
    a = np.concatenate([np.pad(image, ((0, 0), (1, 0), (0, 0)))[:, :-1], image], 2).reshape(M, K)

    def compute(image, b, bias):
        c, vector = local(np.float32, CO1), local(np.float32, UB)
        asc.data_copy(vector, bias, N)
        feature_map = put(image, np.float16)
        for half in (0, 1):
            asc.broadcast_vec_to_mm(c[half * 256 :], vector, N // 16, 1, 0, 1)
            params = asc.LoadData3DParamsV1((1, 0, 0, 0), 4, 8, 0, half, 0, -1, 0, 1, 1, 2, 1, 1, 1, 2, 1, 2)
            asc.load_data(local(np.float16, A2, half * 512), feature_map, params)
        asc.mmad(c, local(np.float16, A2), put(b, np.float16, B2), asc.MmadParams(M, N, K, is_bias=True))
        return c

    c = by_way_of_ub("310P", np.zeros(M * N, np.float32), compute, raw(image), right(b), bias)
    np.testing.assert_array_equal(c, exact(a, b) + bias)
