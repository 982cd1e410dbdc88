"""Findings and errors on stderr, in colour if that is a terminal."""

import os
import sys

_STYLES = {
    r"\Aerror(\[.*?\])?:": "bold red",
    r"\Awarning(\[.*?\])?:": "bold yellow",
    r"(?m)^ *\d* (\||= \w+:|-->)": "bold blue",
}


def show(text: str) -> None:
    if not (sys.stderr.isatty() or os.environ.get("FORCE_COLOR")):
        print(text, file=sys.stderr, flush=True)
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    for pattern, style in _STYLES.items():
        styled.highlight_regex(pattern, style)
    Console(stderr=True, soft_wrap=True).print(styled)
