from pathlib import Path

import numpy as np
import pytest

import ascsim

SOURCE = np.arange(1, 65, dtype=np.float32)


@pytest.fixture(scope="module")
def run():
    with ascsim.device("950"):
        kernels = ascsim.load(Path(__file__).with_name("copies.asc"))

    def launch(name):
        result = np.zeros_like(SOURCE)
        with ascsim.device("950"):
            assert kernels[name][1](SOURCE, result).findings == []
        return np.trim_zeros(result, "b").tolist()

    return launch


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("gaps", [*SOURCE[:8], *[0] * 16, *SOURCE[16:24]]),
        ("padded", [-1, 1, 2, 3, -1, -1, -1, -1]),
        ("sliced", SOURCE[:60].reshape(3, 20)[1:, 3:11].ravel().tolist()),
        ("raw", [*SOURCE[:8], *SOURCE[16:24]]),
        ("dimensions", np.pad(SOURCE[:6].reshape(2, 3), 1, "edge").ravel().tolist()),
    ],
)
def test_each_form_moves_what_its_parameters_say(run, kernel, expected):
    assert run(kernel) == expected


def test_a_dump_takes_a_shape(run, capfd):
    run("dumped")
    assert capfd.readouterr().out.endswith("position=GM, dump_size=2\n[[1.000000],\n[2.000000]]\n")
