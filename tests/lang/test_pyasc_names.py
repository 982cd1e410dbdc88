import struct

import numpy as np
import pytest
from kernels import barrier, findings_of, gm, ub, verdicts

import ascsim.lang as asc


class Inner(asc.Struct):
    scale = asc.Field(asc.float32, 0.5)


class Tiling(asc.Struct):
    flag = asc.Field(asc.uint8, 1)
    length = asc.Field(asc.int64)
    inner = asc.StructField(Inner)


def test_a_struct_packs_as_in_cxx_and_wraps_its_fields():
    assert Tiling(length=-3, flag=258).pack() == struct.pack("<B7xqf4x", 2, -3, 0.5)
    with pytest.raises(TypeError, match="length"):
        Tiling()
    with pytest.raises(AttributeError, match="lenght"):
        Tiling(length=1).lenght = 2


def test_each_core_has_its_own_copy_of_a_struct():
    def kernel(out, tiling):
        tiling.inner.scale += 1
        gm(out).set_value(offset=16 * asc.get_block_idx(), value=tiling.inner.scale)

    out, tiling = np.zeros(32, np.float32), Tiling(length=1)
    findings_of(kernel, out, tiling, blocks=2)
    assert (out[0], out[16], tiling.inner.scale) == (1.5, 1.5, 0.5)


def test_an_array_holds_its_type_and_refuses_a_negative_index():
    values = asc.array(asc.int8, 2, fill_value=3)
    values[1] = 200
    assert list(values) == [3, -56]
    with pytest.raises(IndexError):
        values[-1]
    assert asc.number(2049, asc.float16) == 2048
    assert asc.half.is_float()
    assert not asc.uint8.is_float()


def test_automatic_tensors_reuse_their_room_and_need_no_flags():
    tile = 8192

    def kernel(x, z):
        for start in range(0, 16 * tile, tile):  # far more than UB holds
            a, b = asc.LocalTensorAuto(x.dtype, tile), asc.LocalTensorAuto(x.dtype, (2, tile // 2))[0:]
            asc.data_copy(a, gm(x)[start:], tile)
            asc.muls(b, a, a.get_value(1), tile)
            asc.data_copy(gm(z)[start:], b, tile)

    x = np.arange(16 * tile, dtype=np.float32).reshape(16, tile) % 251
    z = np.zeros_like(x)
    assert findings_of(kernel, x, z, auto_sync=False) == []
    np.testing.assert_array_equal(z, x * x[:, 1:2])


def test_a_tag_travels_through_a_queue_and_a_shape_stays_with_its_tensor(capfd):
    seen = []

    def kernel():
        queue = asc.TQue(asc.TPosition.VECIN, 1)
        asc.TPipe().init_buffer(queue, 1, 32)
        first = queue.alloc_tensor(asc.int32)
        first.set_user_tag(7)
        queue.enque(first)
        second = queue.deque(asc.int32)
        second.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, [2, 4])))
        shape = second.get_shape_info()
        seen.extend([second.get_user_tag(), shape.shape(1), asc.get_shape_size(shape)])
        asc.duplicate(second, 5, 8)
        second.print(2)
        asc.dump_tensor(second, 0, 8, shape)
        queue.free_tensor(second)

    assert findings_of(kernel) == []
    assert seen == [7, 4, 8]
    printed = capfd.readouterr().out
    assert "[5, 5]" in printed
    assert "[[5,5,5,5],\n[5,5,5,5]]" in printed


def test_a_list_of_tensors_gives_each_shape_and_pointer():
    first, second = np.arange(6, dtype=np.float32), np.arange(6, 10, dtype=np.float32)
    seen = []

    def kernel(words, *tensors):
        described, tensors = asc.TensorDesc(), asc.ListTensorDesc(data=words)
        tensors.get_desc(described, 1)
        data = described.get_data_obj()
        seen.extend(
            [tensors.get_size(), described.get_index(), described.get_shape(1), data.get_size(), data(3)]
        )

    words = np.array([56, 2, 2, 3, 2 | 1 << 32, 1, 4, first.ctypes.data, second.ctypes.data], np.uint64)
    assert findings_of(kernel, words, first, second) == []
    assert seen == [2, 1, 4, 4, 9.0]


def test_a_dump_prints_hifloat8(capfd):
    def kernel():
        codes = ub(asc.uint16, 0, 16)
        asc.duplicate(codes, 0x8808, 16)  # 1 and -1
        barrier()
        asc.dump_tensor(codes.reinterpret_cast(asc.hifloat8), 0, 2)

    assert findings_of(kernel, chip="950") == []
    assert "[1.000000, -1.000000]" in capfd.readouterr().out


@pytest.mark.parametrize(
    "call",
    [
        lambda: asc.get_hccl_context(0),
        lambda: asc.adv.get_mm_config(),
        lambda: ub(asc.half, 0, 16).to_file("a"),
    ],
)
def test_a_name_that_is_not_implemented_is_unsupported(call):
    def kernel():
        call()

    assert verdicts(findings_of(kernel)) == ["error[unsupported]"]


def test_keywords_are_those_of_pyasc():
    assert asc.ceildiv(x=7, y=2) == 4
    assert asc.DataCopyEnhancedParams(deq_value_in=3, is_relu_in=True).deq_value == 3
