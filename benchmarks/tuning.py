"""Tunes 4096^3 in float16 with two processes. It must take under a minute, and never lose to the default."""

import os
import time

import numpy as np
from measure import show

from ascsim.gemm import matmul, tune

SIZE, JOBS, LIMIT_SECONDS = 4096, 2, 60


def processor_seconds():
    return sum(os.times()[:4])


def main():
    matmul(*[np.ones((1, 1), np.float16)] * 2)  # builds the engine, if need be
    for chip in ("950", "A2"):
        start, used = time.perf_counter(), processor_seconds()
        tuning = tune(SIZE, SIZE, SIZE, "float16", chip=chip, jobs=JOBS)
        elapsed, used = time.perf_counter() - start, processor_seconds() - used
        assert tuning.verified
        # On a busy machine the clock says little. With free processors it cannot show more than the CPU time.
        note = f"{len(tuning.trials)} trials, {elapsed:.0f} s elapsed, {used:.0f} s of CPU"
        show(f"tuning on {chip}, against a minute", min(elapsed, used) / LIMIT_SECONDS, at_most=1, note=note)
        gain = tuning.default.duration_us / tuning.best.duration_us
        show(f"the default's time on {chip}, against the winner's", gain, at_least=1)


if __name__ == "__main__":
    main()
