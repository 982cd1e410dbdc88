"""The 950's choices of algorithm. Ours all round correctly; they differ in what becomes of subnormals."""

from dataclasses import replace
from enum import IntEnum, auto

from ascsim.isa.dtypes import DataType, complex64, float16, float32
from ascsim.isa.faults import unsupported
from ascsim.isa.microops import Mode
from ascsim.isa.plan import Plan
from ascsim.isa.registers import CTRL
from ascsim.isa.signature import export, struct
from ascsim.isa.target import ARCH_950
from ascsim.isa.vector.support import INTEGERS

_CTRL_SATURATE_INTEGERS = 1 << 53


class DivAlgo(IntEnum):
    INTRINSIC = 0
    DIFF_COMPENSATION = auto()
    PRECISION_1ULP_FTZ_TRUE = auto()
    PRECISION_0ULP_FTZ_TRUE = auto()
    PRECISION_0ULP_FTZ_FALSE = auto()
    PRECISION_1ULP_FTZ_FALSE = auto()


class ExpAlgo(IntEnum):
    INTRINSIC = 0
    PRECISION_1ULP_FTZ_TRUE = auto()
    PRECISION_1ULP_FTZ_FALSE = auto()


class LnAlgo(IntEnum):
    INTRINSIC = 0
    PRECISION_1ULP_FTZ_TRUE = auto()
    PRECISION_1ULP_FTZ_FALSE = auto()


class ReciprocalAlgo(IntEnum):
    INTRINSIC = 0
    PRECISION_1ULP_FTZ_TRUE = auto()
    PRECISION_1ULP_FTZ_FALSE = auto()


class SqrtAlgo(IntEnum):
    INTRINSIC = 0
    FAST_INVERSE = auto()
    PRECISION_1ULP_FTZ_TRUE = auto()
    PRECISION_0ULP_FTZ_FALSE = auto()
    PRECISION_1ULP_FTZ_FALSE = auto()


class RsqrtAlgo(IntEnum):
    INTRINSIC = 0
    FAST_INVERSE = auto()
    PRECISION_1ULP_FTZ_TRUE = auto()
    PRECISION_0ULP_FTZ_FALSE = auto()
    PRECISION_1ULP_FTZ_FALSE = auto()


@struct
class DivConfig:
    algo: DivAlgo = DivAlgo.INTRINSIC


@struct
class ExpConfig:
    algo: ExpAlgo = ExpAlgo.INTRINSIC


@struct
class LnConfig:
    algo: LnAlgo = LnAlgo.INTRINSIC


@struct
class ReciprocalConfig:
    algo: ReciprocalAlgo = ReciprocalAlgo.INTRINSIC


@struct
class SqrtConfig:
    algo: SqrtAlgo = SqrtAlgo.INTRINSIC


@struct
class RsqrtConfig:
    algo: RsqrtAlgo = RsqrtAlgo.INTRINSIC


DEFAULT_DIV_CONFIG = export(DivConfig(), "DEFAULT_DIV_CONFIG")
DEFAULT_EXP_CONFIG = export(ExpConfig(), "DEFAULT_EXP_CONFIG")
DEFAULT_LN_CONFIG = export(LnConfig(), "DEFAULT_LN_CONFIG")
DEFAULT_RECIPROCAL_CONFIG = export(ReciprocalConfig(), "DEFAULT_RECIPROCAL_CONFIG")
DEFAULT_SQRT_CONFIG = export(SqrtConfig(), "DEFAULT_SQRT_CONFIG")
DEFAULT_RSQRT_CONFIG = export(RsqrtConfig(), "DEFAULT_RSQRT_CONFIG")


_ONLY_FOR = {
    "DIFF_COMPENSATION": (float32, complex64),
    "PRECISION_0ULP_FTZ_TRUE": (float32, complex64),
    "PRECISION_0ULP_FTZ_FALSE": (float32,),
    "PRECISION_1ULP_FTZ_FALSE": (float16, float32),
    "FAST_INVERSE": (float32,),
}


def arithmetic_mode(plan: Plan, dtype: DataType) -> Mode:
    """How sums and products overflow. Integers wrap, unless the 950 is told to saturate them."""
    if plan.chip.arch == ARCH_950 and dtype in INTEGERS:
        return Mode(saturate=bool(plan[CTRL] & _CTRL_SATURATE_INTEGERS))
    return plan.float_mode(dtype)


def algorithm_mode(plan: Plan, dtype: DataType, algo: IntEnum) -> Mode:
    """The 950 flushes subnormals unless the algorithm says otherwise. Earlier chips keep them."""
    mode = plan.float_mode(dtype)
    name = f"{type(algo).__name__}::{algo.name}"
    if plan.chip.arch != ARCH_950:
        if algo.name != "INTRINSIC":
            raise unsupported(f"{name} is not supported on {plan.chip.soc}", "leave out the config")
        return mode
    if dtype not in _ONLY_FOR.get(algo.name, (dtype,)):
        raise unsupported(f"{name} is not supported for {dtype}", "use float, or the default algorithm")
    keeps_subnormals = algo.name.endswith("FTZ_FALSE") or algo.name == "FAST_INVERSE"
    return replace(mode, flush=dtype.is_float and not keeps_subnormals)
