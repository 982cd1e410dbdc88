"""The other kernel simulators that run on a CPU, beside ascsim, on one thread. Needs the `peers` extra."""

import os

os.environ |= {"TRITON_INTERPRET": "1", "JAX_PLATFORMS": "cpu"}

import jax
import numpy as np
import torch
import triton
import triton.language as tl
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
from measure import ROOT, best_times, show
from threadpoolctl import threadpool_limits

import ascsim
from ascsim.gemm import matmul

TILE = 8192  # 16 KiB of float16
SIDE, BLOCK, DEPTH = 1024, 256, 32
rng = np.random.default_rng(0)


@triton.jit
def triton_div(x, y, z, tile: tl.constexpr):
    at = tl.program_id(0) * tile + tl.arange(0, tile)
    tl.store(z + at, tl.load(x + at) / tl.load(y + at))


@triton.jit
def triton_matmul(a, b, c, side: tl.constexpr, block: tl.constexpr, depth: tl.constexpr):
    rows = tl.program_id(0) * block + tl.arange(0, block)
    columns = tl.program_id(1) * block + tl.arange(0, block)
    total = tl.zeros((block, block), tl.float32)
    for start in range(0, side, depth):
        k = start + tl.arange(0, depth)
        total += tl.dot(
            tl.load(a + rows[:, None] * side + k[None, :]), tl.load(b + k[:, None] * side + columns[None, :])
        )
    tl.store(c + rows[:, None] * side + columns[None, :], total)


def pallas_step(a, b, c):
    @pl.when(pl.program_id(2) == 0)
    def _():
        c[...] = jax.numpy.zeros_like(c)

    c[...] += a[...] @ b[...]


pallas_matmul = pl.pallas_call(
    pallas_step,
    out_shape=jax.ShapeDtypeStruct((SIDE, SIDE), np.float32),
    grid=(SIDE // BLOCK, SIDE // BLOCK, SIDE // DEPTH),
    in_specs=[
        pl.BlockSpec((BLOCK, DEPTH), lambda i, j, k: (i, k)),
        pl.BlockSpec((DEPTH, BLOCK), lambda i, j, k: (k, j)),
    ],
    out_specs=pl.BlockSpec((BLOCK, BLOCK), lambda i, j, k: (i, j)),
    interpret=pltpu.InterpretParams(detect_races=True),
)


def division():
    x, y = rng.uniform(1, 100, (2, 1 << 24)).astype(np.float16)
    ours, theirs = np.empty_like(x), np.empty_like(x)
    kernel = ascsim.load(ROOT / "examples" / "div.asc").div_kernel[32]
    (own,) = best_times(lambda: kernel(x, y, ours, x.size // 32))
    tensors = [torch.from_numpy(array) for array in (x, y, theirs)]
    (other,) = best_times(lambda: triton_div[(x.size // TILE,)](*tensors, TILE), rounds=1)
    np.testing.assert_array_equal(ours, theirs)
    show(
        "fp16 Div, 2^24 elements: Triton's interpreter over ascsim",
        other / own,
        at_least=100,
        note=f"{other:.2f} s",
    )


def product():
    a, b = rng.integers(-3, 4, (2, SIDE, SIDE)).astype(np.float32)
    expected = a @ b

    def by_triton():
        c = torch.empty(SIDE, SIDE)
        triton_matmul[(SIDE // BLOCK,) * 2](torch.from_numpy(a), torch.from_numpy(b), c, SIDE, BLOCK, DEPTH)
        return c.numpy()

    np.testing.assert_array_equal(matmul(a, b), expected)
    (own,) = best_times(lambda: matmul(a, b))
    peers = {
        "NumPy": lambda: a @ b,
        "Triton's interpreter": by_triton,
        "Pallas with detect_races": lambda: np.asarray(pallas_matmul(a, b)),
    }
    for name, work in peers.items():
        results = []
        (other,) = best_times(lambda work=work, results=results: results.append(work()), rounds=1)
        np.testing.assert_array_equal(results[-1], expected)
        show(
            f"float32 1024^3 matmul: {name} over ascsim",
            other / own,
            note=f"{other:.3f} s against {own:.3f} s",
        )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        with ascsim.device("A2", threads=1):
            division()
        with ascsim.device("950", threads=1):
            product()
