"""A mix kernel: the cube core multiplies small matrices, and its two vector cores halve the products.

The products pass through two slots of a workspace in GM, with a cross-core flag each way.
"""

import numpy as np

import ascsim.lang as asc
from ascsim.lang import HardEvent, PipeID, TPosition

SIDE = 16
SIZE = SIDE * SIDE
STEPS = 6
FULL, EMPTY = 0, 1  # cross-core flags


def in_gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def multiply(a, b_transposed, slots):
    a1 = asc.LocalTensor(asc.half, TPosition.A1, 0, SIZE)
    b1 = asc.LocalTensor(asc.half, TPosition.B1, 2 * SIZE, SIZE)
    a2 = asc.LocalTensor(asc.half, TPosition.A2, 0, SIZE)
    b2 = asc.LocalTensor(asc.half, TPosition.B2, 0, SIZE)
    c = asc.LocalTensor(asc.float32, TPosition.CO1, 0, SIZE)
    one_fractal = asc.LoadData2DParams(repeat_times=1, src_stride=1)
    by_rows = asc.FixpipeParamsV220(n_size=SIDE, m_size=SIDE, src_stride=SIDE, dst_stride=SIDE)

    for step in range(STEPS):
        asc.data_copy(a1, a[step * SIZE :], SIZE)
        asc.data_copy(b1, b_transposed[step * SIZE :], SIZE)
        asc.set_flag(HardEvent.MTE2_MTE1)
        asc.wait_flag(HardEvent.MTE2_MTE1)
        asc.load_data(a2, a1, one_fractal)
        asc.load_data(b2, b1, one_fractal)
        asc.set_flag(HardEvent.MTE1_M)
        asc.wait_flag(HardEvent.MTE1_M)
        asc.mmad(c, a2, b2, asc.MmadParams(m=SIDE, n=SIDE, k=SIDE))
        asc.set_flag(HardEvent.M_FIX)
        asc.wait_flag(HardEvent.M_FIX)
        if step >= 2:
            asc.cross_core_wait_flag(EMPTY, 2, PipeID.PIPE_FIX)
        asc.fixpipe(slots[step % 2 * SIZE :], c, by_rows)
        asc.cross_core_set_flag(FULL, 2, PipeID.PIPE_FIX)
        asc.pipe_barrier(PipeID.PIPE_ALL)


def halve(slots, out):
    share = SIZE // 2
    start = asc.get_sub_block_idx() * share
    tile = asc.LocalTensor(asc.float32, TPosition.VECCALC, 0, share)

    for step in range(STEPS):
        asc.cross_core_wait_flag(FULL, 2, PipeID.PIPE_MTE2)
        asc.data_copy(tile, slots[step % 2 * SIZE + start :], share)
        if step + 2 < STEPS:
            asc.cross_core_set_flag(EMPTY, 2, PipeID.PIPE_MTE2)
        asc.set_flag(HardEvent.MTE2_V)
        asc.wait_flag(HardEvent.MTE2_V)
        asc.muls(tile, tile, 0.5, share)
        asc.set_flag(HardEvent.V_MTE3)
        asc.wait_flag(HardEvent.V_MTE3)
        asc.data_copy(out[step * SIZE + start :], tile, share)
        asc.set_flag(HardEvent.MTE3_MTE2)
        asc.wait_flag(HardEvent.MTE3_MTE2)


@asc.jit
def half_products(
    a: asc.GlobalAddress,
    b_transposed: asc.GlobalAddress,
    out: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
):
    if asc.ascend_is_aic():
        multiply(in_gm(a), in_gm(b_transposed), in_gm(workspace))
    else:
        halve(in_gm(workspace), in_gm(out))


def main():
    a, b = np.random.default_rng(0).integers(-4, 5, (2, STEPS, SIDE, SIDE)).astype(np.float16)
    out = np.empty(a.shape, np.float32)
    half_products[1](a, np.ascontiguousarray(b.swapaxes(1, 2)), out, np.empty(2 * SIZE, np.float32))
    np.testing.assert_array_equal(out, a.astype(np.float32) @ b / 2)
    print("all", STEPS, "products are right")


if __name__ == "__main__":
    main()
