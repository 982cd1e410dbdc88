"""Quantities in words."""


def time_text(microseconds: float) -> str:
    if microseconds >= 1e6:
        return f"{microseconds / 1e6:.3f} s"
    if microseconds >= 1e4:
        return f"{microseconds / 1e3:.2f} ms"
    return f"{microseconds:.{2 if microseconds >= 1 else 3}f} us"


def count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"
