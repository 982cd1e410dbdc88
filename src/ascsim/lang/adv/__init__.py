"""The high-level APIs, under the names of pyasc's `asc.adv`. `dir(asc.adv)` lists them."""

from importlib import import_module as _import_module
from typing import Any

from ascsim.isa.signature import EXPORTS as _EXPORTS
from ascsim.lang import unimplemented as _unimplemented
from ascsim.lang.adv import vector as _vector

_MATMUL = {  # each name's module
    **dict.fromkeys(("Matmul", "register_matmul"), "matmul"),
    **dict.fromkeys(
        ("MatmulType", "MatmulConfig", "TCubeTiling", "get_normal_config", "get_mdl_config"), "matmul_types"
    ),
}


def __getattr__(name: str) -> Any:
    if name in _vector.names():
        value = _vector.function(name)
    elif name in _MATMUL:
        value = getattr(_import_module(f"{__name__}.{_MATMUL[name]}"), name)
    elif (exported := _vector.TYPE_NAMES.get(name, name)) in _EXPORTS:
        value = _EXPORTS[exported]
    elif name in _unimplemented.HIGH_LEVEL_NAMES:
        value = _unimplemented.refusal(name)
    else:
        raise AttributeError(f"ascsim.lang.adv has no {name!r}; docs/api.md lists what is supported")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return [name for name in {*globals(), *_MATMUL, *_vector.names()} if not name.startswith("_")]
