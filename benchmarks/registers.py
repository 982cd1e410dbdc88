"""A GELU written with the 950's register API, against the same formula in NumPy. One thread."""

import numpy as np
from measure import ROOT, best_times, show

import ascsim

COUNT, CORES = 1 << 22, 64


def formula(x):
    return x / (np.exp((x * x * x * 0.044715 + x) * -1.595769) + 1)


def gelu():
    x = np.random.default_rng(0).uniform(-4, 4, COUNT).astype(np.float32)
    y = np.empty_like(x)
    with ascsim.device("950"):
        kernel = ascsim.load(ROOT / "benchmarks" / "registers.asc").gelu[CORES]

    def simulated():
        with ascsim.device("950", threads=1):
            assert not kernel(x, y, COUNT // CORES).findings

    ours, numpy = best_times(simulated, lambda: formula(x), rounds=15)
    np.testing.assert_allclose(y, formula(x), rtol=1e-6)
    note = f"{ours:.4f} s, against {numpy:.4f} s"
    show("fp32 GELU in registers over NumPy, 2^22 elements, checks on", ours / numpy, at_most=3, note=note)


if __name__ == "__main__":
    gelu()
