"""Kernels with one flaw each, or none, for the tests of profiles."""

import numpy as np
from kernels import barrier, gm, ub

import ascsim
import ascsim.lang as asc
from ascsim.report.profiling import Profile


@asc.jit
def exp(x, y, tile, tiles, buffers, first_tiles=None):
    x_gm, y_gm = (gm(array, asc.get_block_idx() * tile * tiles) for array in (x, y))
    pipe = asc.TPipe()
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, buffers, 4 * tile)
    pipe.init_buffer(outputs, buffers, 4 * tile)
    for index in range(first_tiles if first_tiles and asc.get_block_idx() else tiles):
        values = inputs.alloc_tensor(asc.float32)
        asc.data_copy(values, x_gm[index * tile :], tile)  # LOAD
        inputs.enque(values)
        values = inputs.deque(asc.float32)  # WAIT
        results = outputs.alloc_tensor(asc.float32)
        asc.exp(results, values, tile)  # EXP
        outputs.enque(results)
        inputs.free_tensor(values)
        results = outputs.deque(asc.float32)
        asc.data_copy(y_gm[index * tile :], results, tile)
        outputs.free_tensor(results)


@asc.jit
def gather_rows(x, burst_blocks):
    """Loads 32 KiB at a time, in bursts that are 1 KiB apart."""
    for index in range(4):
        params = asc.DataCopyParams(1024 // burst_blocks, burst_blocks, 32 - burst_blocks, 0)
        asc.data_copy(ub(asc.float32, index * 32768, 8192), gm(x, index << 18), params)  # BURSTS


@asc.jit
def strided(block_stride):
    source, target = ub(asc.float32, 0, 16384), ub(asc.float32, 65536, 16384)
    asc.duplicate(source, 1.0, 16384)
    for _ in range(100):
        barrier()
        asc.adds(target, source, 1.0, 64, 200, asc.UnaryRepeatParams(1, block_stride, 8, 8))  # STRIDED


@asc.jit
def fill(count, scalar):
    values = ub(asc.float32, 0, count)
    for index in range(count if scalar else 0):
        values.set_value(index, 1.0)  # ELEMENTS
    for _ in range(0 if scalar else 1):
        asc.duplicate(values, 1.0, count)


@asc.jit
def chatter():
    for _ in range(100):
        for _ in range(50):
            asc.set_mask_norm()
        asc.duplicate(ub(asc.float32, 0, 8), 1.0, 8)


@asc.jit
def lopsided(x):
    """Block 0 has the busiest pipe, and block 1 takes over twice as long, with three pipes in turn."""
    values = ub(asc.float32, 0, 8192)
    for _ in range(20 if asc.get_block_idx() else 0):
        asc.data_copy(values, gm(x), 8192)
        barrier()
        asc.data_copy(gm(x), values, 8192)
        barrier()
    for _ in range(100):
        asc.duplicate(values, 1.0, 8192 - 64 * asc.get_block_idx())


@asc.jit
def racy(x):
    values = ub(asc.float32, 0, 64)
    asc.data_copy(values, gm(x), 64)
    asc.adds(values, values, 1.0, 64)


def timed(kernel, blocks, *arguments, chip="A2"):
    with ascsim.device(chip, timing=True) as device:
        try:
            return kernel[blocks](*arguments)
        except ascsim.KernelError:
            return device.launches[-1]


def timed_exp(blocks=4, tile=8192, tiles=12, buffers=2, first_tiles=None, chip="A2"):
    x = np.zeros(blocks * tile * tiles, np.float32)
    return timed(exp, blocks, x, np.empty_like(x), tile, tiles, buffers, first_tiles, chip=chip)


def profile_of(*launches, **options):
    profile = Profile(**options)
    for launch in launches:
        profile.add_launch(launch)
    return profile


def details_of(launch, **options):
    return profile_of(launch, **options).launches[0].details
