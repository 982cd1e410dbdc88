import numpy as np
import pytest

import ascsim
import ascsim.lang as asc
import ascsim.lang.lib.runtime as rt
from ascsim.lang.runtime import config


@pytest.fixture(autouse=True)
def restored_platform():
    yield
    config.set_platform("Model")


@asc.jit(kernel_type=config.KernelType.AIV_ONLY)
def count_blocks(out: asc.GlobalAddress):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(out, 1)
    if asc.get_block_idx() == 0:
        tensor.set_value(0, asc.get_block_num())


def test_set_platform_selects_the_default_devices_chip():
    config.set_platform(config.Backend.Model, config.Platform.Ascend910B4)
    out = np.zeros(1, np.int32)
    assert count_blocks[3, rt.current_stream()](out).chip == "Ascend910B4"
    assert (out[0], rt.get_soc_version()) == (3, config.Platform.Ascend910B4)
    with ascsim.device("A3"):
        assert rt.current_platform() == "Ascend910_9391"


def test_a_real_chip_is_refused():
    with pytest.raises(ValueError, match=r"Backend\.Model"):
        config.set_platform("NPU")
