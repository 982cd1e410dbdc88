from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ascsim

X = np.linspace(-2, 2, 100, dtype=np.float32)


@pytest.fixture(scope="module")
def kernels():
    with ascsim.device("A2"):
        return ascsim.load(Path(__file__).with_name("pointers.asc"))


def refusal(launch, *arguments):
    with pytest.raises(ascsim.KernelError) as error:
        launch(*arguments)
    return error.value.findings[0]


def test_arithmetic_on_arrays_in_ub(kernels):
    y = np.zeros(100, np.float16)
    assert not kernels.formula[1](X, y, 0).findings
    assert_allclose(y, np.exp(X) / (X + 3), rtol=1e-3)


@pytest.mark.parametrize(("fault", "pipe"), [(1, "MTE2"), (2, "MTE3")])
def test_a_missing_synchronisation_is_a_race(kernels, fault, pipe):
    finding = refusal(kernels.formula[1], X, np.zeros(100, np.float16), fault)
    assert finding.kind == "race"
    assert pipe in finding.message


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_bursts_are_apart_by_gaps_on_a2_and_by_strides_on_the_950(kernels, chip):
    x, y = np.arange(36, dtype=np.int32).reshape(3, 12), np.full((3, 7), -1, np.int32)
    with ascsim.device(chip):
        assert not kernels.rows[1](x, y).findings
    assert_array_equal(y, np.pad(x[:, :5], [(0, 0), (0, 2)], constant_values=-1))


def test_atomic_stores_add_up_over_the_cores(kernels):
    x, total = np.arange(32, dtype=np.float32).reshape(4, 8), np.ones(8, np.float32)
    assert not kernels.accumulate[4](x, total).findings
    assert_array_equal(total, 1 + x.sum(axis=0))


def test_a_form_that_we_lack_is_unsupported_by_name(kernels):
    finding = refusal(kernels.missing[1])
    assert finding.kind == "unsupported"
    assert "asc_mrgsort4" in finding.message
