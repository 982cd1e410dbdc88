"""Kernels in Python, under the names of the vendor's pyasc. They run eagerly, so `print` and `pdb` work.

    import ascsim.lang as asc

Instructions, and their enumerations and parameter structs, come from `ascsim.isa`; `dir(asc)` lists them.
"""

from importlib import import_module as _import_module
from typing import Any

from ascsim.chips import Memory as Hardware
from ascsim.isa.dtypes import (
    DataType,
    bfloat16,
    bool_,
    complex32,
    complex64,
    data_type,
    float4_e1m2,
    float4_e2m1,
    float8_e4m3,
    float8_e5m2,
    float8_e8m0,
    float16,
    float32,
    float64,
    hifloat8,
    int4,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ascsim.isa.positions import TPosition
from ascsim.isa.signature import EXPORTS as _EXPORTS
from ascsim.lang import calls as _calls
from ascsim.lang import overloads as _overloads
from ascsim.lang import unimplemented as _unimplemented
from ascsim.lang.automatic import LocalTensorAuto
from ascsim.lang.jit import ConstExpr, jit
from ascsim.lang.queues import LocalMemAllocator, TBuf, TBufPool, TPipe, TQue, TQueBind, get_tpipe_ptr
from ascsim.lang.recording import Recording
from ascsim.lang.scalars import (
    DEFAULT_C0_SIZE,
    ONE_BLK_SIZE,
    TOTAL_L0C_SIZE,
    TOTAL_L1_SIZE,
    DataCopyEnhancedParams,
    MrgSortSrcList,
    ascend_is_aic,
    ascend_is_aiv,
    ceildiv,
    get_arch_version,
    get_mrg_sort_result,
    get_store_atomic_config,
    get_sys_workspace,
    printf,
    property,
    range,
    set_sys_workspace,
    static_assert,
    static_range,
    trap,
)
from ascsim.lang.shapes import ShapeInfo, get_shape_size
from ascsim.lang.tensor_lists import ListTensorDesc, TensorDesc
from ascsim.lang.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascsim.lang.unimplemented import AippInputFormat
from ascsim.lang.values import Field, Struct, StructField, array, number

half, float_, double, int_ = float16, float32, float64, int32


def __getattr__(name: str) -> Any:
    if name == "adv":
        return _import_module("ascsim.lang.adv")
    if name in (
        "CubeFormat",
        "LayoutMode",
        "BatchMode",
        "IterateOrder",
        "ScheduleType",
        "IterateMode",
        "MatmulConfigMode",
    ):
        return getattr(_import_module("ascsim.lang.adv.matmul_types"), name)
    if not name.startswith("_") and name in _overloads.overloads_by_name():
        value = _calls.function_for(name)
    elif name in _EXPORTS:
        value = _EXPORTS[name]
    elif name in _unimplemented.NAMES:
        value = _unimplemented.refusal(name)
    else:
        raise AttributeError(f"ascsim.lang has no {name!r}; docs/api.md lists what is supported")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    names = {"adv", *globals(), *_overloads.overloads_by_name(), *_EXPORTS}
    return [name for name in names if name.isidentifier() and not name.startswith("_")]
