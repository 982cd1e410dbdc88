"""Reductions, running sums and sorting match NumPy."""

import numpy as np
import pytest
from isa.library.rows import assert_close
from isa.vector.bench import numbers, run, verdict

import ascsim.lang as asc

adv = asc.adv
AR, RA = adv.ReducePattern.AR, adv.ReducePattern.RA


@pytest.mark.parametrize("pattern", [AR, RA])
@pytest.mark.parametrize("name", ["sum", "mean", "prod", "max", "min", "any", "all"])
def test_padded_rows_are_reduced_along_either_axis(name, pattern):
    x, y = numbers("f4", (5, 80), 0.5, 1.5), np.zeros(5 if pattern is AR else 75, "f4")
    if name in ("any", "all"):
        x = (x > (1.49 if name == "any" else 0.51)).astype("f4")
    run(lambda y, x: getattr(adv, f"reduce_{name}")(y, x, (5, 75), True, pattern), y, x)
    assert_close(y, getattr(np, name)(x[:, :75].astype("f8"), int(pattern is AR)))


@pytest.mark.parametrize(("padded", "expected"), [(False, []), (True, ["warning[bad-argument]"])])
def test_the_950s_rows_are_dense_whatever_the_flag_says(padded, expected):
    x, y = numbers("i8", (5, 7), -(2**55), 2**55), np.zeros(5, "i8")
    assert verdict(lambda y, x: adv.reduce_sum(y, x, (5, 7), padded, AR), y, x, chip="950") == expected
    np.testing.assert_array_equal(y, x.sum(1))


@pytest.mark.parametrize(
    ("dtype", "padded", "chip"), [("f4", False, "A2"), ("f2", True, "A2"), ("f4", True, "310P")]
)
def test_what_earlier_chips_cannot_reduce(dtype, padded, chip):
    arrays = np.zeros(5, dtype), numbers(dtype, (5, 16))
    found = verdict(lambda y, x: adv.reduce_sum(y, x, (5, 7), padded, AR), *arrays, chip=chip)
    assert found == ["error[unsupported]"]


def test_reducing_into_the_source_is_suspect():
    assert verdict(lambda x: adv.reduce_max(x, x, (4, 8), True, AR), numbers("f4", 32)) == [
        "warning[overlap]"
    ]


def test_sum_and_mean_of_rows():
    x, (total, mean), params = numbers("f4", (3, 104)), np.zeros((2, 3), "f4"), adv.SumParams(3, 104, 99)
    run(lambda s, m, x: (adv.sum(s, x, params), adv.mean(m, x, params)), total, mean, x)
    assert_close(total, x[:, :99].sum(1))
    assert_close(mean, x[:, :99].mean(1))


def test_a_mean_in_float_survives_a_sum_that_half_cannot_hold():
    x, y = np.full(64, 2000, "f2"), np.zeros(1, "f2")
    run(lambda y, x: adv.mean(y, x, adv.MeanParams(1, 64, 64), in_float=True), y, x)
    assert y[0] == 2000


def test_sum_of_exclusive_ors():
    (a, b), y = numbers("i2", (2, 100), 0, 200), np.zeros(1, "i2")
    run(lambda y, a, b: adv.reduce_xor_sum(y, a, b, 100), y, a, b)
    assert y[0] == (a ^ b).sum()


@pytest.mark.parametrize("axis", [0, 1])
def test_running_sums(axis):
    x, y, last = numbers("f4", (11, 24)), np.zeros((11, 24), "f4"), np.zeros(24, "f4")
    config = adv.CumSumConfig(bool(axis), False, True)
    run(lambda *tensors: adv.cum_sum(*tensors, adv.CumSumInfo(11, 24), config), y, last, x)
    np.testing.assert_array_equal(y, x.cumsum(axis))
    np.testing.assert_array_equal(last, y[-1])


def test_sklanskys_running_sums_add_halves():
    x, y = numbers("f4", (7, 64)), np.zeros((7, 64), "f4")
    config = adv.CumSumConfig(False, algorithm=adv.CumSumAlgorithm.CUMSUM_ALGORITHM_SKLANSKY)
    run(lambda y, x: adv.cum_sum(y, y, x, adv.CumSumInfo(7, 64), config), y, x, chip="950")
    assert_close(y, x.cumsum(0))
    np.testing.assert_array_equal(y[6], ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + x[6]))


def top_k(x, n, k, width, finish=(0, 0, 0), chip="A2", **options):
    values, indices = np.zeros((3, width), x.dtype), np.zeros((3, width), "i4")

    def body(*tensors):
        adv.top_k(*tensors, k, adv.TopkTiling(), adv.TopKInfo(*x.shape, n), **options)

    given = np.resize(np.arange(x.shape[1], dtype="i4") + 100, x.shape)
    return verdict(body, values, indices, x, given, np.array(finish, bool), chip=chip), values, indices


@pytest.mark.parametrize("largest", [True, False])
def test_top_k_is_stable_and_pads_its_rows(largest):
    x = numbers("f4", (3, 64)).round()
    found, values, indices = top_k(x, 50, 5, 8, is_largest=largest)
    order = np.argsort(-x[:, :50] if largest else x[:, :50], kind="stable")[:, :5]
    assert not found
    np.testing.assert_array_equal(indices[:, :5], order)
    np.testing.assert_array_equal(values[:, :5], np.take_along_axis(x, order, 1))


def test_small_top_k_has_dense_rows_and_takes_indices():
    x = numbers("f2", (3, 32))
    found, _, indices = top_k(x, 32, 3, 3, is_init_index=True, mode=adv.TopKMode.TOPK_NSMALL)
    assert not found
    np.testing.assert_array_equal(indices, np.argsort(-x, kind="stable")[:, :3] + 100)


def test_a_finished_row_gets_the_index_n_and_nan_comes_first():
    x = numbers("f4", (3, 32))
    x[2, 7] = np.nan
    _, _, indices = top_k(x, 30, 1, 8, (0, 1, 0), is_has_finish=True, is_largest=False)
    assert indices[:, 0].tolist() == [x[0, :30].argmin(), 30, 7]


def test_only_the_950_selects_by_radix():
    x, config = numbers("f4", (3, 32)), adv.TopKConfig(adv.TopKAlgo.RADIX_SELECT, adv.TopKOrder.SMALLEST)
    assert top_k(x, 32, 1, 8, config=config)[0] == ["error[unsupported]"]
    np.testing.assert_array_equal(top_k(x, 32, 1, 8, chip="950", config=config)[1][:, 0], x.min(1))


@pytest.mark.parametrize("dtype", ["u1", "i8", "f2"])
@pytest.mark.parametrize("descend", [False, True])
def test_the_950_sorts_plain_values(dtype, descend):
    x, (y, z), places = numbers(dtype, 77, 0, 30), np.zeros((2, 77), dtype), np.zeros(77, "u4")
    labels, moved, config = numbers("i8", 77, seed=1), np.zeros(77, "i8"), adv.SortConfig(is_descend=descend)

    def body(y, z, places, moved, x, labels):
        adv.argsort(y, places, x, 77, config=config)
        adv.sort_pairs(y, moved, x, labels, 77, config=config)
        adv.sort(z, x, 77, config=config)

    run(body, y, z, places, moved, x, labels, chip="950")
    order = np.argsort(x.astype("f8") * (-1 if descend else 1), kind="stable")
    np.testing.assert_array_equal([y, z, places, moved], [x[order], x[order], order, labels[order]])
