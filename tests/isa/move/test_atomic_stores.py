import ml_dtypes
import numpy as np
import pytest
from kernels import barrier, findings_of, gm, ub, verdicts

import ascsim.lang as asc

CORES, COUNT = 4, 32
MODES = {"add": np.sum, "max": np.max, "min": np.min}


def combine(rows, total, enable, chip="A2"):
    def kernel(rows, total):
        tile = ub(rows.dtype, 0, COUNT)
        asc.data_copy(tile, gm(rows, asc.get_block_idx() * COUNT), COUNT)
        barrier()
        enable(rows.dtype)
        asc.data_copy(gm(total), tile, COUNT)
        asc.set_atomic_none()

    return verdicts(findings_of(kernel, rows, total, blocks=len(rows), chip=chip))


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16, np.float32])
@pytest.mark.parametrize("mode", MODES)
def test_cores_combine_with_what_gm_holds(mode, dtype):
    values = np.random.default_rng(0).integers(-20, 20, (CORES + 1, COUNT))
    total = values[0].astype(dtype)
    assert combine(values[1:].astype(dtype), total, getattr(asc, f"set_atomic_{mode}")) == []
    np.testing.assert_array_equal(total.astype(int), MODES[mode](values, axis=0))


@pytest.mark.parametrize("end", [asc.disable_dma_atomic, asc.init_soc_state])
def test_stores_overwrite_again_once_the_mode_has_ended(end):
    total = np.full(COUNT, 5, np.float32)
    assert (
        combine(np.ones((1, COUNT), np.float32), total, lambda dtype: (asc.set_atomic_add(dtype), end()))
        == []
    )
    assert (total == 1).all()


def test_the_control_register_sets_the_mode_on_the_950():
    total = np.full(COUNT, 5, np.float32)
    assert combine(np.ones((1, COUNT), np.float32), total, lambda _: asc.set_ctrl_spr(6, 8, 1), "950") == []
    assert (total == 6).all()


def test_a_mode_for_another_type_reads_the_bytes_as_that_type_and_warns():
    rows, total = np.ones((1, COUNT), np.float32), np.full(COUNT, 2, np.float32)
    expected = rows[0].view(np.float16) + total.view(np.float16)
    assert combine(rows, total, lambda _: asc.set_atomic_add(asc.float16)) == ["warning[bad-argument]"]
    np.testing.assert_array_equal(total.view(np.float16), expected)


@pytest.mark.parametrize(
    ("chip", "mode", "dtype"), [("910A", "add", np.float16), ("310P", "max", np.float32)]
)
def test_older_chips_have_fewer_modes(chip, mode, dtype):
    rows = np.ones((1, COUNT), dtype)
    assert combine(rows, rows[0].copy(), getattr(asc, f"set_atomic_{mode}"), chip) == ["error[unsupported]"]
