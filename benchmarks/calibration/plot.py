"""Draws the plot of errors in docs/timing.md."""

import math
from collections.abc import Iterable
from pathlib import Path

_COLOURS = {"A2": "#1f6fb5", "950": "#d9661f"}
_LEFT, _TOP, _WIDTH, _HEIGHT = 64, 40, 660, 300
_DECADES, _REACH = (0, 6.3), 0.8  # of microseconds; a larger error is drawn at the edge


def _x(microseconds: float) -> float:
    return _LEFT + (math.log10(microseconds) - _DECADES[0]) / (_DECADES[1] - _DECADES[0]) * _WIDTH


def _y(error: float) -> float:
    return _TOP + (1 - max(-1, min(1, error / _REACH))) * _HEIGHT / 2


def _text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str = "#ccc") -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="{colour}"/>'


def write_plot(points: Iterable[tuple[str, float, float]]) -> None:
    """Each point has a chip, a measured duration and an error."""
    right, bottom = _LEFT + _WIDTH, _TOP + _HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right + 20}" height="{bottom + 50}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<rect x="{_LEFT}" y="{_y(0.2):.0f}" width="{_WIDTH}" height="{_y(-0.2) - _y(0.2):.0f}" '
        'fill="#eef4ea"/>',
        _text(_LEFT, 22, "Error of the estimate, with the row's sample left out of the fit", "start"),
        _text(_LEFT + _WIDTH / 2, bottom + 40, "measured duration"),
    ]
    for percent in range(-80, 81, 20):
        y = _y(percent / 100)
        parts += (
            _line(_LEFT, y, right, y, "#ccc" if percent else "#555"),
            _text(_LEFT - 8, y + 4, f"{percent:+}%", "end"),
        )
    for decade, label in enumerate(("1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s")):
        x = _x(10**decade)
        parts += _line(x, _TOP, x, bottom), _text(x, bottom + 18, label)
    for index, (chip, colour) in enumerate(_COLOURS.items()):
        parts.append(_text(right - 60 + 60 * index, 22, f"● {chip}", "end", colour))
    for chip, measured, error in points:
        x, y, colour = _x(measured), _y(error), _COLOURS[chip]
        parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}" fill-opacity="0.6"/>')
    (Path(__file__).parents[2] / "docs" / "timing.svg").write_text(
        "\n".join([*parts, "</svg>\n"]), encoding="utf-8"
    )
