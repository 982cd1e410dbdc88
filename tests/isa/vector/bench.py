"""Runs vector instructions on arrays that stand for pieces of UB."""

import numpy as np
from kernels import barrier, findings_of, gm, ub, verdicts

import ascsim.lang as asc

CHIPS = ("910A", "310P", "A2", "A3", "950")


def findings(body, *arrays, chip="A2", **options):
    """Calls body with a LocalTensor for each array, and then copies the tensors back into the arrays."""
    starts = np.cumsum([0] + [-(-array.nbytes // 32) * 32 for array in arrays]).tolist()
    image = np.zeros(starts[-1], np.uint8)
    for array, start in zip(arrays, starts, strict=False):
        image[start : start + array.nbytes] = array.reshape(-1).view(np.uint8)
    words = image.view(np.uint16)

    def kernel(memory):
        whole = ub(asc.uint16, 0, words.size)
        asc.data_copy(whole, gm(memory), words.size)
        barrier()
        body(*(ub(asc.data_type(a.dtype.name), s, a.size) for a, s in zip(arrays, starts, strict=False)))
        barrier()
        asc.data_copy(gm(memory), whole, words.size)

    found = findings_of(kernel, words, chip=chip, core="vector", **options)
    for array, start in zip(arrays, starts, strict=False):
        array.reshape(-1).view(np.uint8)[:] = image[start : start + array.nbytes]
    return found


def run(body, *arrays, **options):
    """As `findings`, for a kernel that must have none."""
    found = findings(body, *arrays, **options)
    assert not found, [finding.message for finding in found]


def verdict(body, *arrays, **options):
    return verdicts(findings(body, *arrays, **options))


def numbers(dtype, count, low=-8, high=8, seed=0):
    return np.random.default_rng(seed).uniform(low, high, count).astype(dtype)


def words_of(bits):
    return [bits & (1 << 64) - 1, bits >> 64]


def places(lanes, repeat, block_stride, repeat_stride, itemsize):
    """The element that each lane of a repeat stands for."""
    per_block = 32 // itemsize
    lanes = np.asarray(lanes, int)
    return (repeat * repeat_stride + lanes // per_block * block_stride) * per_block + lanes % per_block
