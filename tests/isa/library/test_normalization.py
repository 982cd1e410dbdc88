"""The normalisations match NumPy."""

import ml_dtypes
import numpy as np
import pytest
from isa.library.rows import assert_close
from isa.vector.bench import numbers, run, verdict

import ascsim.lang as asc

adv = asc.adv
M, H, USED, EPSILON = 6, 48, 43, 2.0**-7
SHAPE = (2, 3, H, USED)


def operands(dtype, weights=None):
    return numbers(dtype, (M, H), -3, 5), *numbers(weights or dtype, (2, H), -2, 2, seed=1)


def normalised(x, axis=1):
    x = x.astype("f8")
    mean, variance = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
    return (x - mean) / np.sqrt(variance + EPSILON), mean, variance


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_layer_norm_in_place_leaves_out_the_padding(dtype):
    (x, gamma, beta), (mean, variance) = operands(dtype), np.zeros((2, M, 1), dtype)
    y, *moments = normalised(x[:, :USED])

    def body(x, mean, variance, gamma, beta):
        adv.layer_norm(x, mean, variance, x, gamma, beta, EPSILON, adv.LayerNormTiling(*SHAPE))

    run(body, x, mean, variance, gamma, beta)
    assert_close(x[:, :USED], y * gamma[:USED] + beta[:USED])
    assert_close(np.stack([mean, variance]), moments)


@pytest.mark.parametrize(("dtype", "chip"), [("f2", "A2"), ("f4", "310P"), (ml_dtypes.bfloat16, "950")])
def test_layer_norm_with_rstd_and_normalize(dtype, chip):
    (x, gamma, beta), (mean, rstd, again) = operands(dtype, "f4"), np.zeros((3, M, 1), "f4")
    (y, z), para = np.zeros((2, M, H), dtype), adv.LayerNormPara(M, USED, H)
    expected, expected_mean, variance = normalised(x[:, :USED])

    def body(y, z, mean, rstd, again, variance, x, gamma, beta):
        adv.layer_norm(y, mean, rstd, x, gamma, beta, EPSILON, para, adv.LayerNormSeparateTiling())
        adv.normalize(z, again, mean, variance, x, gamma, beta, EPSILON, para, config=adv.NLCFG_NOBETA)

    run(body, y, z, mean, rstd, again, variance.astype("f4"), x, gamma, beta, chip=chip)
    assert_close(y[:, :USED], expected * gamma[:USED] + beta[:USED])
    assert_close(z[:, :USED], expected * gamma[:USED])
    assert_close(mean, expected_mean)
    assert_close(np.stack([rstd, again]), (variance + EPSILON) ** -0.5)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_rms_norm(dtype):
    (x, gamma, _), y = operands(dtype), np.zeros((M, H), dtype)
    run(lambda y, x, g: adv.rmsnorm(y, x, g, EPSILON, adv.RmsNormTiling(*SHAPE, 1 / USED)), y, x, gamma)
    assert_close(y, x / np.sqrt((x[:, :USED].astype("f8") ** 2).mean(1, keepdims=True) + EPSILON) * gamma)


def test_deep_norm():
    (x, gamma, beta), (mean, variance) = operands("f4"), np.zeros((2, M, 1), "f4")
    y, gx = np.zeros_like(x), numbers("f4", (M, H), seed=2)
    tiling = adv.LayerNormTiling(2, 3, H, H)
    run(lambda *each: adv.deep_norm(*each, 1.5, EPSILON, tiling), y, mean, variance, x, gx, beta, gamma)
    expected, *moments = normalised(1.5 * x + gx)
    assert_close(y, expected * gamma + beta)
    assert_close(np.stack([mean, variance]), moments)


def test_the_gradients_of_layer_norm_match_finite_differences():
    (x, gamma, _), dy = operands("f4"), numbers("f4", (M, H), -1, 1, seed=2)
    (dx, unit), (by_gamma, by_beta) = np.zeros((2, M, H), "f4"), np.zeros((2, H), "f4")
    y, mean, variance = normalised(x)

    def body(dx, unit, by_gamma, by_beta, dy, *inputs):
        adv.layer_norm_grad(dx, unit, dy, *inputs, EPSILON, adv.LayerNormGradTiling(2, 3, H, H))
        adv.layer_norm_grad_beta(by_gamma, by_beta, unit, dy, adv.LayerNormGradBetaTiling(2, 3, H, H))

    run(body, dx, unit, by_gamma, by_beta, dy, x, variance.astype("f4"), mean.astype("f4"), gamma)
    losses = [[(normalised(x + h * e)[0] * gamma * dy).sum(1) for e in np.eye(H)] for h in (1e-4, -1e-4)]
    assert_close(dx, np.subtract(*losses).T / 2e-4)
    assert_close(by_gamma, (dy * y).sum(0))
    assert_close(by_beta, dy.sum(0))


def test_batch_norm_scales_by_sample():
    x, (mean, variance) = numbers("f4", (8, H)), np.zeros((2, 1, H), "f4")
    y, (gamma, beta) = np.zeros_like(x), numbers("f4", (2, 8, 1), seed=1)
    run(
        lambda *each: adv.batch_norm(*each, EPSILON, adv.BatchNormTiling(8, H)),
        y,
        mean,
        variance,
        x,
        gamma,
        beta,
    )
    expected, *moments = normalised(x, 0)
    assert_close(y, expected * gamma + beta)
    assert_close(np.stack([mean, variance]), moments)


def test_group_norm_with_padded_channels():
    x, (mean, variance) = numbers("f4", (2, 3, 4, 16)), np.zeros((2, 2, 3, 1, 1), "f4")
    y, (gamma, beta) = np.zeros_like(x), numbers("f4", (2, 3, 4, 1), seed=1)
    tiling = adv.GroupNormTiling(2, 12, 13, 3)
    run(lambda *each: adv.group_norm(*each, EPSILON, tiling), y, mean, variance, x, gamma, beta)
    expected, *moments = normalised(x[..., :13], (2, 3))
    assert_close(y[..., :13], expected * gamma + beta)
    assert_close(np.stack([mean, variance]), moments)


@pytest.mark.parametrize(("tail", "counted"), [(0, False), (8, False), (8, True)])
def test_welfords_method_gives_the_mean_and_variance(tail, counted):
    total, steps = 3 * 16 + tail, 3 + bool(tail)
    x, (mean, variance) = numbers("f4", 64), np.zeros((2, 1), "f4")
    para = adv.WelfordFinalizePara(steps, 16, steps, tail or 16, 3, -tail % 16, 1 / 16, 1 / total)

    def body(mean, variance, means, squares, x, *counts):
        for step in range(steps):
            update = adv.WelfordUpdateParam(1, 16, min(16, total - 16 * step), 1 / (step + 1))
            adv.welford_update(means, squares, means, squares, x[16 * step], update)
        adv.welford_finalize(mean, variance, means, squares, *counts, para)

    counts = [np.repeat([4, 3], 8).astype("i4")] * counted
    run(body, mean, variance, *np.zeros((2, 16), "f4"), x, *counts)
    assert_close(mean, x[:total].mean())
    assert_close(variance, x[:total].var())


@pytest.mark.parametrize("shape", [(), (2, 3, 44, 44), (2, 3, H, H + 1)])
def test_a_missing_unpadded_or_impossible_tiling_is_refused(shape):
    x, gamma, _ = operands("f4")
    found = verdict(lambda x, g: adv.rmsnorm(x, x, g, EPSILON, adv.RmsNormTiling(*shape)), x, gamma)
    assert found == ["error[bad-argument]"]
