"""Runs a few cube instructions in order, and states the fractal layouts in NumPy."""

import numpy as np
import pytest
from kernels import barrier

import ascsim
import ascsim.lang as asc

A1, A2, B2, C2, CO1 = (getattr(asc.TPosition, name) for name in ("A1", "A2", "B2", "C2", "CO1"))


def whole_numbers(shape, dtype, low=-3, high=4, seed=0):
    return np.random.default_rng([seed, *shape]).integers(low, high, shape).astype(dtype)


def padded(matrix, rows, columns):
    return np.pad(matrix, ((0, -matrix.shape[0] % rows), (0, -matrix.shape[1] % columns)))


def nz(matrix, width=None):
    """Blocks of columns, one after another. The transpose of B in L0B has this layout too."""
    width = width or 32 // matrix.itemsize
    matrix = padded(matrix, 16, width)
    return np.ascontiguousarray(matrix.reshape(len(matrix), -1, width).transpose(1, 0, 2))


def zz(matrix):
    blocks = nz(matrix)
    return np.ascontiguousarray(blocks.reshape(len(blocks), -1, 16, blocks.shape[2]).transpose(1, 0, 2, 3))


def nibbles(matrix):
    """Two 4-bit elements a byte, the first at the low end."""
    bits = matrix.view(np.uint8) & 15
    return bits[:, ::2] | bits[:, 1::2] << 4


def local(dtype, position, address=0):
    dtype = asc.data_type(np.dtype(dtype).name) if isinstance(dtype, type | np.dtype) else dtype
    return asc.LocalTensor(dtype, position, address, 0)


def put(source, dtype, position=A1, address=0):
    """The bytes of a GM tensor, in L1 or by way of L1 in L0A or L0B."""
    staging = address if position is A1 else 256 * 1024
    asc.data_copy(local(np.uint8, A1, staging), source, source.nbytes)
    barrier()
    if position is not A1:
        run = asc.LoadData2DParams(repeat_times=source.nbytes // 512, src_stride=1)
        asc.load_data(local(np.uint8, position, address), local(np.uint8, A1, staging), run)
        barrier()
    return local(dtype, position, address)


def raw(array):
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def left(chip, matrix):
    """The bytes of A in L0A."""
    return raw(nz(matrix) if chip == "950" else zz(matrix))


def right(matrix):
    return raw(nz(matrix.T))


class Gm(asc.GlobalTensor):
    nbytes = 0


def on_cube(chip, body, *arrays, core="cube"):
    """Calls `body` with a GlobalTensor for each array. The launch must have no finding."""

    @asc.jit(core=core)
    def kernel(*addresses):
        tensors = [Gm() for _ in addresses]
        for tensor, address, array in zip(tensors, addresses, arrays, strict=True):
            tensor.set_global_buffer(address)
            tensor.nbytes = array.nbytes
        body(*tensors)

    with ascsim.device(chip):
        assert not kernel[1](*arrays).findings


def store(out, c, m, n):
    barrier()
    asc.fixpipe(out, c, asc.FixpipeParamsV220(n, m, -(-m // 16) * 16, n))


def product(chip, shape, load, *arrays, result=np.float32, mmad=None, **options):
    """C, from the A and B that `load` makes of the arrays in L0."""
    m, n, k = shape
    out = np.zeros((m, n), result)

    def body(out, *tensors):
        operands = load(*tensors)
        barrier()
        c = local(result, CO1)
        (mmad or asc.mmad)(c, *operands, asc.MmadParams(m, n, k, **options))
        store(out, c, m, n)

    on_cube(chip, body, out, *arrays)
    return out


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def sum_type(dtype):
    return np.int32 if "int" in np.dtype(dtype).name else np.float32


def refusal(chip, body, *arrays):
    with pytest.raises(ascsim.KernelError) as caught:
        on_cube(chip, body, *arrays)
    return caught.value.findings[0]
