"""Preprocessed C++ as text: where each part came from, and its brackets.

The bytes are held as Latin-1, so that any encoding passes through unchanged.
"""

import bisect
import os
import re
from collections.abc import Iterator
from enum import Enum
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ascsim.engine.errors import CompileError

INCLUDE = Path(__file__).resolve().parent / "include"
ENGINE_INCLUDE = INCLUDE.parent.parent / "engine" / "native"
GENERATED = "<ascsim generated>"
IDENTIFIER = r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*"

LINE_MARKER = re.compile(r'^# (\d+) "(.*)"([ \d]*)$', re.MULTILINE)
_SYSTEM_PATH = re.compile(r"/usr/include/|/include/c\+\+/|/lib(64)?/gcc/|/ziglang/lib/")
_NOT_CODE = re.compile(
    r"""^\#.*"""
    r"""|R"(?<![\w]R")([^\s()\\]{0,16})\((?s:.*?)\)\1"|R"(?<=[8uUL]R")([^\s()\\]{0,16})\((?s:.*?)\)\2\""""
    r"""|"(?:[^"\\\n]|\\.)*\""""
    r"""|(?P<number>\b\d[\w.]*(?:'\w[\w.]*)+)|'(?:[^'\\\n]|\\.)*'""",
    re.MULTILINE | re.ASCII,
)
_BRACKETS = {"(": re.compile(r"[()]"), "[": re.compile(r"[\[\]]"), "{": re.compile(r"[{}]")}
_ESCAPE = re.compile(r"\\([0-7]{3}|.)")


class Origin(Enum):
    USER = "user"
    OURS = "ours"
    SYSTEM = "system"


class Region(NamedTuple):
    """The text from one line marker to the next."""

    start: int
    end: int
    line: int  # of the line after the marker
    path: str
    origin: Origin


class Preprocessed:
    def __init__(self, text: str) -> None:
        self.text = text
        markers = list(LINE_MARKER.finditer(text))
        ends = [marker.start() for marker in markers[1:]] + [len(text)]
        self.regions = [
            Region(marker.start(), end, int(marker[1]), *_file(marker[2], "3" in marker[3]))
            for marker, end in zip(markers, ends, strict=False)
        ]

    @cached_property
    def code(self) -> str:
        """The text with all but code blanked: system headers, directives and the insides of literals."""
        return "".join(
            " " * (end - start) if origin is Origin.SYSTEM else _NOT_CODE.sub(_blank, self.text[start:end])
            for start, end, origin in self.runs()
        )

    @cached_property
    def user_code(self) -> str:
        """`code` with our own headers blanked too."""
        return "".join(
            self.code[start:end] if origin is Origin.USER else " " * (end - start)
            for start, end, origin in self.runs()
        )

    def runs(self) -> Iterator[tuple[int, int, Origin]]:
        """The longest stretches that have one origin."""
        start, origin = 0, Origin.USER
        for region in self.regions:
            if region.origin is not origin:
                yield start, region.start, origin
                start, origin = region.start, region.origin
        yield start, len(self.text), origin

    def files(self) -> dict[str, Origin]:
        """Every file that was read."""
        return {r.path: r.origin for r in self.regions if not r.path.startswith("<")}

    def locate(self, position: int) -> tuple[str, int]:
        region = self.regions[bisect.bisect_right(self.regions, position, key=lambda r: r.start) - 1]
        return region.path, region.line + self.text.count("\n", region.start, position) - 1

    def error(self, position: int, message: str) -> CompileError:
        path, line = self.locate(position)
        return CompileError(f"{path}:{line}: error: {message}")

    def closing(self, opening: int) -> int | None:
        """The position of the bracket that closes the one at `opening`."""
        depth, kind = 0, self.code[opening]
        for bracket in _BRACKETS[kind].finditer(self.code, opening):
            depth += 1 if bracket[0] == kind else -1
            if depth == 0:
                return bracket.start()
        return None

    def flat(self, start: int, end: int) -> str:
        """A stretch of the text on one line."""
        return LINE_MARKER.sub("", self.text[start:end]).replace("\n", " ")

    def line_breaks(self, start: int, end: int) -> str:
        """What a stretch of the text leaves behind so that later lines keep their numbers."""
        first, *rest = self.text[start:end].split("\n")
        return "".join("\n" + (line if LINE_MARKER.match(line) else "") for line in rest)


def quote(text: str) -> str:
    """A C string literal with these characters, each of which stands for a byte."""
    return '"' + re.sub(r'[^ -~]|["\\?]', lambda match: f"\\{ord(match[0]):03o}", text) + '"'


def as_bytes(text: str) -> str:
    """The form that a name or path has inside preprocessed text."""
    return os.fsencode(text).decode("latin-1")


def _blank(match: re.Match[str]) -> str:
    if match["number"]:
        return match[0].replace("'", "0")
    # A literal leaves its ends, so that it still counts as a token.
    return " " * len(match[0]) if match[0][0] == "#" else '"' + " " * (len(match[0]) - 2) + '"'


@cache
def _file(quoted: str, is_system: bool) -> tuple[str, Origin]:
    def unescape(escape: re.Match[str]) -> str:
        return (
            chr(int(escape[1], 8))
            if len(escape[1]) == 3
            else {"t": "\t", "n": "\n"}.get(escape[1], escape[1])
        )

    path = os.fsdecode(_ESCAPE.sub(unescape, quoted).encode("latin-1"))
    if path.startswith((f"{INCLUDE}/", f"{ENGINE_INCLUDE}/", "<")):
        return path, Origin.OURS
    # A project's own headers may come through -isystem too, and they need rewriting.
    return path, Origin.SYSTEM if is_system and _SYSTEM_PATH.search(path) else Origin.USER
