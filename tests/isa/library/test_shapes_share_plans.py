"""Extents stay out of a plan's key, so one launch with many shapes must still get each of them right."""

import numpy as np
import pytest
from isa.library.rows import assert_close
from isa.vector.bench import numbers, run

import ascsim.lang as asc

adv = asc.adv
SHAPES = [(4, 16), (1, 8), (7, 40), (8, 8), (1, 136), (3, 136), (2, 16)]


def softmax(y, x, m, n):
    adv.softmax(y, src=x, tiling=adv.SoftmaxTiling(), shape=adv.SoftMaxShapeInfo(m, n, m, n))


CALLS = {
    "softmax": (softmax, lambda x: np.exp(x) / np.exp(x).sum(1, keepdims=True)),
    "row means": (
        lambda y, x, m, n: adv.reduce_mean(y, x, (m, n - 3), True, adv.ReducePattern.AR),
        lambda x: x[:, :-3].mean(1),
    ),
    "column sums": (
        lambda y, x, m, n: adv.reduce_sum(y, x, (m, n), True, adv.ReducePattern.RA),
        lambda x: x.sum(0),
    ),
    "running sums": (
        lambda y, x, m, n: adv.cum_sum(y, y, x, adv.CumSumInfo(m, n), adv.CumSumConfig()),
        lambda x: x.cumsum(1),
    ),
    "rows repeated": (
        lambda y, x, m, n: adv.broadcast(y, x, (m, n), (1, n)),
        lambda x: np.tile(x[0], len(x)),
    ),
    "columns repeated": (
        lambda y, x, m, n: adv.broadcast(y, x, (m, n), (m, 1)),
        lambda x: x.ravel()[: len(x)].repeat(x.shape[1]),
    ),
    "rms norm": (
        lambda y, x, m, n: adv.rmsnorm(y, x, x, 0.0, adv.RmsNormTiling(1, m, n, n, 1 / n)),
        lambda x: x / np.sqrt((x * x).mean(1, keepdims=True)) * x[0],
    ),
    "tanh, perhaps of nothing": (lambda y, x, m, n: adv.tanh(y, x, (m - 1) * n), lambda x: np.tanh(x[:-1])),
}


@pytest.mark.parametrize("name", CALLS)
def test_many_shapes_in_one_timed_launch(name):
    call, formula = CALLS[name]
    x, y = numbers("f4", 512, -2, 2), np.zeros((len(SHAPES), 512), "f4")
    run(lambda y, x: [call(y[512 * i], x, *shape) for i, shape in enumerate(SHAPES)], y, x, timing=True)
    for actual, (m, n) in zip(y, SHAPES, strict=True):
        expected = formula(x[: m * n].reshape(m, n).astype("f8")).ravel()
        assert_close(actual, np.pad(expected, (0, 512 - expected.size)))
