"""The high-level APIs, under the names of pyasc's `asc.adv`. `dir(asc.adv)` lists them."""

from typing import Any

from ascsim.isa.signature import EXPORTS as _EXPORTS
from ascsim.lang.adv import vector as _vector


def __getattr__(name: str) -> Any:
    if name in _vector.names():
        value = _vector.function(name)
    elif name in _EXPORTS:
        value = _EXPORTS[name]
    else:
        raise AttributeError(f"ascsim.lang.adv has no {name!r}; docs/api.md lists what is supported")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return [name for name in {*globals(), *_vector.names()} if not name.startswith("_")]
