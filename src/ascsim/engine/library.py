"""The engine's C interface (`engine/native/abi.h`), through ctypes."""

import ctypes
import threading
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import cache
from typing import Any

from ascsim.chips import Memory
from ascsim.engine.build import library_path
from ascsim.isa.registers import REGISTER_COUNT

READ_ONLY, FRESH, VISIBLE = 1, 2, 4
STOP_TIMEOUT, STOP_QUIETLY = 1, 2


class LaunchSpec(ctypes.Structure):
    _fields_ = (
        ("machine", c_char_p),
        ("memory", c_void_p),
        ("blocks", c_int64),
        ("cube_entry", c_void_p),
        ("vector_entry", c_void_p),
        ("arguments", c_void_p),
        ("arguments_size", c_int64),
        ("release_lock", c_void_p),
        ("acquire_lock", c_void_p),
    )


class Core(ctypes.Structure):
    _fields_ = (
        ("block", c_int64),
        ("blocks", c_int64),
        ("sub_block", c_int64),
        ("sub_blocks", c_int64),
        ("registers", c_int64 * REGISTER_COUNT),
        ("results", c_int64 * 4),
        ("memories", c_int64 * len(Memory)),
    )


_Service = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_void_p)
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "set_service": (None, _Service),
    "reply": (None, c_void_p, c_char_p, c_size_t),
    "memory_create": (c_void_p,),
    "memory_destroy": (None, c_void_p),
    "memory_add": (None, c_void_p, c_void_p, c_size_t, c_int, c_char_p),
    "launch_start": (c_void_p, POINTER(LaunchSpec)),
    "launch_wait": (c_int, c_void_p, c_int),
    "launch_stop": (None, c_void_p, c_int),
    "launch_findings": (c_char_p, c_void_p),
    "launch_log": (c_void_p, c_void_p, POINTER(c_size_t)),
    "launch_free": (None, c_void_p),
}
_FROM_KERNELS: dict[str, tuple[Any, ...]] = {
    "current_core": (c_void_p,),
    "record_start": (c_size_t,),
    "record_stop": (c_void_p, c_size_t, POINTER(c_size_t)),
    "try_replay": (c_int, c_char_p, c_size_t),
    "try_access": (c_int, c_char_p, c_int64),
    "try_fail": (c_int, c_char_p, c_char_p, c_int64),
}
_LOADING = threading.Lock()


def _declare(loaded: ctypes.CDLL, prototypes: dict[str, tuple[Any, ...]]) -> ctypes.CDLL:
    for name, (result, *arguments) in prototypes.items():
        function = getattr(loaded, f"ascsim_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


def _answer(request: int, size: int, reply: int) -> None:
    from ascsim.engine import service

    try:
        answer = service.answer(ctypes.string_at(request, size))
    except BaseException:
        answer = service.refusal("timeout", "the kernel ran out of time")
    library().ascsim_reply(reply, answer, len(answer))


_serve = _Service(_answer)


@cache
def library() -> ctypes.CDLL:
    """Loaded globally, since compiled kernels take the engine's functions from the process."""
    with _LOADING:
        loaded = _declare(ctypes.CDLL(str(library_path()), ctypes.RTLD_GLOBAL), _PROTOTYPES)
        loaded.ascsim_set_service(_serve)
    return loaded


@cache
def kernel_library() -> ctypes.CDLL:
    """For Python kernels. These calls keep the GIL: handing it over costs more than most instructions.

    `ascsim_try_issue` is left without a prototype, which would only slow it down.
    """
    return _declare(ctypes.PyDLL(library()._name), _FROM_KERNELS)
