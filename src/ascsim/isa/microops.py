"""The engine's arithmetic. The values mirror `engine/native/microops/microops.h`."""

from dataclasses import dataclass
from enum import IntEnum, auto


class Function(IntEnum):
    """Element-wise functions. Unless noted, sources and destination have one type.

    Floats narrower than float32 are computed in float32 and rounded to nearest even; integers wrap.
    A NaN result is the chip's: all ones but the sign. EXP, LOG, SIN, COS, TANH and ERF are within 2 ULP of
    float32. Complex types have ADD, SUB, MUL and DIV. The 8- and 4-bit floats are only moved and converted.
    """

    COPY = 0  # the bytes, whatever the type; a broadcast source makes it a fill
    CONVERT = auto()  # between any two real types, by Mode.rounding; a float always saturates an integer
    ROUND = auto()  # to a whole number of the same type, by Mode.rounding
    ABS = auto()
    NEG = auto()
    NOT = auto()
    RELU = auto()
    SQRT = auto()
    RSQRT = auto()
    RECIPROCAL = auto()
    EXP = auto()
    LOG = auto()
    SIN = auto()
    COS = auto()
    TAN = auto()
    ASIN = auto()
    ACOS = auto()
    ATAN = auto()
    SINH = auto()
    COSH = auto()
    TANH = auto()
    ASINH = auto()
    ACOSH = auto()
    ATANH = auto()
    ERF = auto()
    ERFC = auto()
    LGAMMA = auto()
    ADD = auto()
    SUB = auto()
    MUL = auto()
    MUL_HIGH = auto()  # the upper half of an integer product
    DIV = auto()  # integers truncate; a zero divisor is reported, and gives an integer of all ones
    MOD = auto()  # with the dividend's sign
    POW = auto()
    MAX = auto()  # NaN wins, and +0 is above -0
    MIN = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SHIFT_LEFT = auto()  # a shift by the width or more moves every bit out
    SHIFT_RIGHT = auto()  # arithmetic for signed types
    LESS = auto()  # comparisons write a byte, 0 or 1; with a NaN only NOT_EQUAL holds
    LESS_EQUAL = auto()
    EQUAL = auto()
    NOT_EQUAL = auto()
    FIELD = auto()  # on bytes: field number `second` of `first`, Mode.bits wide, counted from the low end
    FMA = auto()  # first * second + third, rounded once
    SELECT = auto()  # second where the byte `first` is not 0, else third


class Reduction(IntEnum):
    """Folds of the last axis."""

    SUM = 0  # a binary tree over neighbours, rounded to the type at each level
    PRODUCT = auto()
    MAX = auto()
    MIN = auto()
    ARG_MAX = auto()  # the first index, in the destination's integer type
    ARG_MIN = auto()
    PACK = auto()  # the low Mode.bits of each byte into one byte, the first at the low end


class Rounding(IntEnum):
    NEAREST_EVEN = 0
    NEAREST_AWAY = auto()
    DOWN = auto()
    UP = auto()
    TOWARD_ZERO = auto()
    ODD = auto()
    NEAREST_ZERO = auto()  # ties toward zero


@dataclass(frozen=True)
class Mode:
    rounding: Rounding = Rounding.NEAREST_EVEN
    saturate: bool = False  # results clamp to the type's finite range, and NaN becomes 0
    flush: bool = False  # subnormal inputs and results become zero
    bits: int = 0  # FIELD, PACK: the field's width. Matmul: mantissa bits kept of each input, if not 0.


PLAIN = Mode()
