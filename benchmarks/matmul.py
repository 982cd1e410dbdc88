"""Times `gemm.matmul` with checks on, against NumPy's float32 `a @ b` on as many threads."""

import argparse
import time
from collections import defaultdict

import ml_dtypes
import numpy as np
from measure import show
from threadpoolctl import threadpool_limits

import ascsim
from ascsim.gemm import matmul

TYPES = (np.float32, np.float16, ml_dtypes.bfloat16, np.int8)
THREADS = (1, 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--chip", default="950")
    parser.add_argument("--repeats", type=int, default=8)
    options = parser.parse_args()

    a, b = np.random.default_rng(0).integers(-3, 4, (2, options.size, options.size)).astype(np.float32)
    inputs = {np.dtype(dtype).name: (a.astype(dtype), b.astype(dtype)) for dtype in TYPES}
    best = defaultdict(lambda: float("inf"))

    def timed(key, work, *operands):
        start = time.perf_counter()
        result = work(*operands)
        best[key] = min(best[key], time.perf_counter() - start)
        return result

    for threads in THREADS * options.repeats:
        with threadpool_limits(threads), ascsim.device(options.chip, check=True, threads=threads):
            expected = timed(("numpy", threads), np.matmul, a, b)
            time.sleep(0.2)  # BLAS's threads spin for a while after their work
            for name, operands in inputs.items():
                result = timed((name, threads), matmul, *operands)
                assert np.array_equal(result, expected.astype(result.dtype)), f"the {name} product is wrong"

    for threads in THREADS:
        single, where = best["float32", threads], f"{options.size}^3, threads={threads}"
        show(
            f"float32 over a @ b, {where}",
            single / best["numpy", threads],
            at_most=1.8,
            note=f"{single:.3f} s",
        )
        for name in list(inputs)[1:]:
            show(f"{name} over float32, {where}", best[name, threads] / single, at_most=1)
    show("float32: one thread over two", best["float32", 1] / best["float32", 2], at_least=1.7)


if __name__ == "__main__":
    main()
