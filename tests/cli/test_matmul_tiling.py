import itertools
import math

import pytest

import ascsim.lang as asc
from ascsim.lang.lib import host

SHAPES = [(1, 32, 256), (31, 31, 31), (127, 1000, 63), (1024, 640, 256), (128, 30720, 64), (4096, 4096, 5000)]
TYPES = [host.DataType.DT_FLOAT, host.DataType.DT_FLOAT16, host.DataType.DT_INT8, host.DataType.DT_INT4]
CASES = [
    (cores, *shape, dtype, place, *base, split_k)
    for cores, shape, dtype, place, (base, split_k) in itertools.product(
        (1, 2, 24),
        SHAPES,
        TYPES,
        (host.TPosition.GM, host.TPosition.VECIN),
        [((-1, -1), 0), ((16, 32), 0), ((-1, -1), 1)],
    )
]
UNALIGNED = (1, 512, 1, 512, TYPES[1], host.TPosition.GM, 128, 1, 0)
SCALED = (24, 32, 512, 128, TYPES[2], host.TPosition.GM, -1, -1, 2)
TOO_LARGE = (1, 512, 512, 512, TYPES[1], host.TPosition.GM, 256, 256, 0)


def python_tiling(cores, m, n, k, dtype, place, base_m, base_n, split_k):
    api, tiling = host.MultiCoreMatmulTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    api.set_dim(cores)
    api.set_shape(m, n, k)
    api.set_org_shape(m, n, k)
    api.set_a_type(host.TPosition.GM, host.CubeFormat.ND, dtype)
    api.set_b_type(host.TPosition.GM, host.CubeFormat.ND, dtype)
    api.set_c_type(place, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    api.set_fix_split(base_m, base_n)
    api.enable_multi_core_split_k(split_k)
    api.enable_bias(True)
    return api.get_tiling(tiling), tiling


def test_tilings_meet_the_manuals_constraints():
    for case in CASES:
        (cores, m, n, k, dtype, _, base_m, base_n, split_k), (status, t) = case, python_tiling(*case)
        singles, size = (t.single_core_m, t.single_core_n, t.single_core_k), dtype.bits / 8
        assert status == 0
        assert t.used_core_num == math.prod(map(asc.ceildiv, (m, n, k), singles)) <= cores
        assert split_k or t.single_core_k == k
        assert base_m < 0 or (t.base_m, t.base_n) == (base_m, base_n)
        assert t.base_m % 16 == t.base_n % 16 == t.base_k % max(16, 32 / size) == 0
        assert max(t.base_m * t.db_l0a, t.base_n * t.db_l0b) * t.base_k * size <= 64 << 10
        assert t.base_m * t.base_n * 4 * t.db_l0c <= 128 << 10
        assert (t.depth_a1 * t.base_m + t.depth_b1 * t.base_n) * t.base_k * size + 4 * t.base_n <= 512 << 10
        assert t.depth_a1 / (t.step_m * t.step_k_a) in (1, 2)


def test_a_step_that_does_not_cover_k_is_a_power_of_two():
    _, tiling = python_tiling(1, 1024, 1024, 8192, TYPES[1], host.TPosition.GM, 128, 256, 0)
    assert (tiling.base_k, tiling.step_k_b, tiling.depth_b1) == (64, 4, 8)


def test_a_base_that_is_no_multiple_of_16_is_refused_and_left_to_the_search():
    assert host.MatmulApiTiling().set_fix_split(128, 1) == -1
    status, tiling = python_tiling(*UNALIGNED)
    assert (status, tiling.base_m, tiling.base_n) == (0, 128, 16)


def test_cxx_gives_the_same_tilings_and_the_same_refusal(cli, programs):
    words = [int(value) for case in (*CASES, UNALIGNED, SCALED, TOO_LARGE) for value in case]
    done = cli("run", programs / "matmul_tiling.cpp", "--", *words)
    *lines, scaled, refused = [list(map(int, line.split())) for line in done.stdout.splitlines()]
    assert lines == [[0, *vars(python_tiling(*case)[1]).values()] for case in (*CASES, UNALIGNED)]
    assert dict(zip(vars(asc.adv.TCubeTiling()), scaled[1:], strict=True))["single_core_n"] == 128
    assert refused[0] == -1
    assert "does not fit" in done.stderr
    with pytest.warns(UserWarning, match="does not fit"):
        assert python_tiling(*TOO_LARGE)[0] == -1
