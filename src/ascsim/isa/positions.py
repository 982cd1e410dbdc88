"""Ascend C's logical positions, and the memory behind each."""

from enum import IntEnum

from ascsim.chips import Chip, Memory


class TPosition(IntEnum):
    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    LCM = 11
    SPM = 12
    SHM = 12
    TSCM = 13
    C2PIPE2GM = 14
    C2PIPE2LOCAL = 15
    MAX = 16  # of a tensor that was never given a buffer


_P = TPosition
_SPLIT = {
    **dict.fromkeys((_P.GM, _P.CO2, _P.SPM, _P.MAX), Memory.GM),
    **dict.fromkeys((_P.VECIN, _P.VECOUT, _P.VECCALC), Memory.UB),
    **dict.fromkeys((_P.A1, _P.B1, _P.C1, _P.TSCM), Memory.L1),
    **dict.fromkeys((_P.C2PIPE2GM, _P.C2PIPE2LOCAL), Memory.FIXBUF),
    _P.A2: Memory.L0A,
    _P.B2: Memory.L0B,
    _P.C2: Memory.BIAS,
    _P.CO1: Memory.L0C,
}
_COUPLED = {**_SPLIT, _P.C1: Memory.UB, _P.C2: Memory.L0C, _P.CO2: Memory.UB, _P.SPM: Memory.L1}


def memory_of(chip: Chip, position: TPosition) -> Memory:
    return (_COUPLED if chip.coupled else _SPLIT)[position]
