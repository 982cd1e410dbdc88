"""From the engine's call sites to lines of source."""

from types import CodeType, FrameType

_CODES: dict[int, CodeType] = {}  # keeps each alive, so that its id stays its own
_OFFSET_BITS = 19


def site_of(frame: FrameType) -> int:
    """Where a Python frame is now, as a number for the engine. Negative, unlike a native address."""
    code = frame.f_code
    key = id(code) >> 4
    _CODES[key] = code
    return -(key << _OFFSET_BITS | frame.f_lasti)


def site_at(code: CodeType, offset: int) -> int:
    _CODES[id(code) >> 4] = code
    return -(id(code) >> 4 << _OFFSET_BITS | offset)


def source_line(library: str, address: int) -> tuple[str, int] | None:
    """The file and line of a site: a Python one, or an address within a native library."""
    if address >= 0:
        if not library:
            return None
        from ascsim.engine.symbols import resolve

        return resolve(library, address)
    key, offset = divmod(-address, 1 << _OFFSET_BITS)
    code = _CODES[key]
    line = next((line for start, end, line in code.co_lines() if start <= offset < end), None)
    return code.co_filename, line or code.co_firstlineno
