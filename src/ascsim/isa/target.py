"""Where an instruction runs: the chip, the kind of kernel and the kind of core."""

from dataclasses import dataclass
from enum import Enum, IntEnum

from ascsim.chips import Chip, Memory, Pipe

ARCH_910A, ARCH_310P, ARCH_A2, ARCH_950 = ALL_ARCHS = (1001, 2002, 2201, 3510)
SPLIT_ARCHS = (ARCH_A2, ARCH_950)


class KernelKind(IntEnum):
    VECTOR = 0
    CUBE = 1
    MIX_1_1 = 2
    MIX_1_2 = 3

    @property
    def cubes(self) -> int:
        """Cube cores per block."""
        return int(self is not KernelKind.VECTOR)

    @property
    def vectors(self) -> int:
        return (1, 0, 1, 2)[self]

    @property
    def is_mix(self) -> bool:
        return self >= KernelKind.MIX_1_1


class Unit(Enum):
    """The kind of core that an instruction needs."""

    ANY = "any"
    CUBE = "cube"
    VECTOR = "vector"


_VECTOR_PIPES = frozenset({Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3})
_CUBE_MEMORIES = frozenset({Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C, Memory.BIAS, Memory.FIXBUF})


@dataclass(frozen=True)
class Target:
    chip: Chip
    kind: KernelKind
    on_cube: bool  # never on a coupled chip, whose one core has both units

    def has_unit(self, unit: Unit) -> bool:
        return self.chip.coupled or unit is not (Unit.VECTOR if self.on_cube else Unit.CUBE)

    def has_pipe(self, pipe: Pipe) -> bool:
        if self.chip.coupled:
            return pipe is not Pipe.FIX
        return pipe is not Pipe.V if self.on_cube else pipe in _VECTOR_PIPES

    def has_memory(self, memory: Memory) -> bool:
        if self.chip.coupled:
            return True
        return memory is not Memory.UB if self.on_cube else memory not in _CUBE_MEMORIES
