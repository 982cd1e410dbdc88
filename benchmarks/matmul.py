"""Times `gemm.matmul` with checks on, against NumPy's float32 `a @ b` on as many threads."""

import argparse
import os
import sys
import time

import ml_dtypes
import numpy as np
from threadpoolctl import threadpool_limits

import ascsim
from ascsim.gemm import matmul

LIMIT = 3.0  # times NumPy, for float32
TYPES = (np.float32, np.float16, ml_dtypes.bfloat16, np.int8)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--chip", default="950")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    a, b = np.random.default_rng(0).integers(-3, 4, (2, options.size, options.size)).astype(np.float32)
    inputs = {np.dtype(dtype).name: (a.astype(dtype), b.astype(dtype)) for dtype in TYPES}
    # On one thread, CPU time is the same measure with less noise.
    clock = time.process_time if options.threads == 1 else time.perf_counter
    best = dict.fromkeys(["numpy", *inputs], float("inf"))

    def timed(name, work, *operands):
        start = clock()
        result = work(*operands)
        best[name] = min(best[name], clock() - start)
        return result

    with threadpool_limits(options.threads), ascsim.device(options.chip, check=True, threads=options.threads):
        for _ in range(options.repeats):
            expected = timed("numpy", np.matmul, a, b)
            time.sleep(0.2)  # BLAS's threads spin for a while after their work
            for name, operands in inputs.items():
                result = timed(name, matmul, *operands)
                if not np.array_equal(result, expected.astype(result.dtype)):
                    sys.exit(f"the {name} product is wrong")

    print(f"{options.size}^3 on {options.chip}, threads: {options.threads}, best of {options.repeats}")
    for name, seconds in best.items():
        print(f"{name:10} {seconds * 1e3:7.0f} ms {seconds / best['numpy']:6.2f}x")
    if best["float32"] > LIMIT * best["numpy"]:
        sys.exit(f"float32 takes more than {LIMIT:g} times NumPy's time")


if __name__ == "__main__":
    main()
