"""Times the hot micro-ops on one thread. Each figure is NumPy's time divided by ours."""

import runpy
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from ascsim.isa.microops import PLAIN, Function

Microops = runpy.run_path(str(Path(__file__).parents[1] / "tests/engine/microops/conftest.py"))["Microops"]
MAP, MATMUL = 0, 4
REPEATS = 200


def array(dtype, *shape):
    """Aligned to a cache line, as the simulated memories are."""
    values = np.random.default_rng(0).uniform(1, 4, shape).astype(dtype)
    memory = np.empty(values.nbytes + 64, np.uint8)
    aligned = np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)
    aligned[...] = values
    return aligned


def seconds(work, number):
    return min(timeit.repeat(work, timer=time.process_time, number=number, repeat=5)) / number


def cases():
    """The name, NumPy's time, and the micro-op's kind, argument and operands."""
    for function, ufunc, dtype in [
        (Function.ADD, np.add, np.float32),
        (Function.DIV, np.divide, np.float16),
        (Function.EXP, np.exp, np.float32),
        (Function.TANH, np.tanh, np.float32),
    ]:
        dst, *sources = (array(dtype, 16384 // np.dtype(dtype).itemsize) for _ in range(ufunc.nargs))
        reference = seconds(partial(ufunc, *sources, dst), REPEATS)
        yield f"{ufunc.__name__}, 16 KiB of {dst.dtype}", reference, MAP, function, [dst, *sources]

    nd = array(np.float32, 256, 2048)[:, :128].reshape(256, 16, 8)
    nz = array(np.float32, 16, 256, 8).swapaxes(0, 1)
    yield (
        "ND to NZ, 256x128 float32",
        seconds(partial(np.copyto, nz, nd), REPEATS),
        MAP,
        Function.COPY,
        [nz, nd],
    )

    square = array(np.float32, 1024, 1024)
    per_product = seconds(lambda: square @ square, 1) / 1024**3
    for dtype, sum_type, m, k in [
        (np.float32, np.float32, 256, 32),
        (np.float16, np.float32, 128, 64),
        (np.int8, np.int32, 128, 128),
    ]:
        k0 = 32 // np.dtype(dtype).itemsize
        a = array(dtype, k // k0, m // 16, 16, k0).transpose(1, 2, 0, 3)
        b = array(dtype, k // k0, 16, 16, k0).transpose(0, 3, 1, 2)
        c = array(sum_type, 16, m // 16, 16, 16).transpose(1, 2, 0, 3)
        yield (
            f"matmul {m}x256x{k} {a.dtype}, against float32",
            per_product * m * 256 * k,
            MATMUL,
            k,
            [c, a, b, c],
        )


def main():
    sets = ["portable", "avx2", "avx512"]
    print(" " * 44, *(f"{name:>9}" for name in sets))
    for name, reference, kind, argument, operands in cases():
        cells = []
        for ops in map(Microops, sets):
            repeats = 5 if ops.instruction_set == "portable" else REPEATS
            try:
                ours = (
                    seconds(partial(ops.call, kind, argument, PLAIN, operands, repeats=repeats), 1) / repeats
                )
                cells.append(f"{reference / ours:8.2f}x")
            except pytest.skip.Exception:
                cells.append(f"{'-':>9}")
        print(f"{name:44}", *cells)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
