"""What a chip cannot run. Each refusal gives the numbers, and a setting that would do."""

from dataclasses import fields, replace

from ascsim.chips import Memory
from ascsim.gemm.config import MX_GROUP, MatmulConfig
from ascsim.gemm.layout import round_up
from ascsim.gemm.policy import MmadPreloadAsyncWithCallback, Policy
from ascsim.gemm.scheduler import Shape
from ascsim.isa import dtypes as t
from ascsim.isa.target import ARCH_950, SPLIT_ARCHS

_FP8 = (t.float8_e4m3, t.float8_e5m2)
_FLOATS = (t.float32, t.float16, t.bfloat16)
_MAX_SIZE = (1 << 32) - 1  # of M, N or K, as in CATLASS's GemmCoord
_MEMORY_NAMES = {Memory.BIAS: "the bias table"}


def size_text(size: int) -> str:
    for unit, scale in ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10):
        if size >= scale:
            return f"{round(size / scale, 2):g} {unit}"
    return f"{size} bytes"


def validate(config: MatmulConfig, problem: Shape | None = None) -> None:
    """Raises ValueError or TypeError unless the configuration can run, on this problem if one is given."""
    _check_types(config)
    _check_policy(config)
    _check_tiles(config)
    _check_capacity(config)
    if problem is not None:
        _check_problem(config, problem)


def _names(types: tuple[t.DataType, ...]) -> str:
    return ", ".join(dtype.name for dtype in types)


def _check_types(config: MatmulConfig) -> None:
    chip, dtype = config.chip, config.dtype
    if chip.arch not in SPLIT_ARCHS:
        raise ValueError(f"{chip.soc} has no Fixpipe, which this matmul needs: use A2, A3 or 950")
    inputs = (*_FLOATS, t.int8, *(_FP8 if chip.arch == ARCH_950 else ()))
    if dtype not in inputs:
        raise TypeError(f"{chip.soc} cannot multiply {dtype.name}: use one of {_names(inputs)}")
    outputs = (t.int32, t.float16) if dtype is t.int8 else _FLOATS
    if config.out_dtype not in outputs:
        raise TypeError(
            f"a product of {dtype.name} cannot be stored as {config.out_dtype.name}: "
            f"use one of {_names(outputs)}"
        )
    if config.scaled and dtype not in _FP8:
        raise TypeError(f"MX scales go with {_names(_FP8)}, not with {dtype.name}")
    for name, order in ("a_order", config.a_order), ("b_order", config.b_order):
        if order not in ("row", "column"):
            raise ValueError(f"{name} must be 'row' or 'column', not {order!r}")


def _check_policy(config: MatmulConfig) -> None:
    policy, ids = config.policy, config.chip.event_ids
    if not isinstance(policy, Policy):
        raise TypeError(f"policy must be an MmadPingpong or an MmadPreloadAsyncWithCallback, not {policy!r}")
    for name in (item.name for item in fields(policy) if item.name.endswith("_stages")):
        stages = getattr(policy, name)
        if not hasattr(stages, "__index__"):
            raise TypeError(f"{name} must be a whole number, not {stages!r}")
        if stages < 1:
            raise ValueError(f"{name} is {stages}, and must be 1 or more")
    if policy.enable_unit_flag and policy.l0c_stages > 1:
        raise ValueError(
            f"the unit flag needs a single L0C stage, and l0c_stages is {policy.l0c_stages}: "
            "use l0c_stages=1, or turn enable_unit_flag off"
        )
    if policy.use_hf32 and config.dtype is not t.float32:
        raise ValueError(f"HF32 is for float32 inputs, and these are {config.dtype.name}: turn use_hf32 off")
    # CATLASS gives each stage an event id, and a configuration should carry over to it.
    for names in ("l1a_stages", "l1b_stages"), ("l0a_stages", "l0b_stages"), ("l0c_stages",):
        if (total := sum(getattr(policy, name) for name in names)) > ids:
            fitting = ", ".join(f"{name}={min(getattr(policy, name), ids // len(names))}" for name in names)
            raise ValueError(
                f"{' + '.join(names)} is {total}, but a pair of pipes has {ids} event ids: use {fitting}"
            )
    if isinstance(policy, MmadPreloadAsyncWithCallback) and policy.preload_stages >= ids:
        raise ValueError(
            f"preload_stages={policy.preload_stages} keeps {policy.preload_stages + 1} rounds in flight, "
            f"but a pair of pipes has {ids} event ids: use preload_stages=1, or at most {ids - 1}"
        )


def _check_tiles(config: MatmulConfig) -> None:
    l1, l0, granule = config.l1_tile, config.l0_tile, config.granule
    for name, tile in ("L1", l1), ("L0", l0):
        whole = Shape(*(round_up(max(side, 1), unit) for side, unit in zip(tile, granule, strict=True)))
        if tile != whole:
            raise ValueError(
                f"the {name} tile is {tile}, but for these {config.dtype.name} matrices "
                f"its sides must be multiples of {granule}: use {whole}"
            )
    if (inside := Shape(*map(min, l0, l1))) != l0:
        raise ValueError(f"the L0 tile {l0} is larger than the L1 tile {l1}: use an L0 tile of {inside}")


def _check_capacity(config: MatmulConfig) -> None:
    if not (memories := config.overflows()):
        return
    use, capacity, fitting = config.buffer_use(), config.chip.capacity, shrink_to_fit(config)
    needs = "; ".join(
        f"{_MEMORY_NAMES.get(memory, memory.name)} needs {use[memory]} bytes ({size_text(use[memory])}) "
        f"and has {capacity[memory]} ({size_text(capacity[memory])})"
        for memory in memories
    )
    raise ValueError(
        f"the L1 tile {config.l1_tile} and the L0 tile {config.l0_tile} do not fit on {config.chip.soc}: "
        f"{needs}. An L1 tile of {fitting.l1_tile} with an L0 tile of {fitting.l0_tile} would fit"
    )


def _halved(tile: Shape, sides: str, granule: Shape) -> Shape:
    """The tile with the longest of these sides halved."""
    divisible = (side for side in sides if getattr(tile, side) > getattr(granule, side))
    side = max(divisible, key=lambda side: getattr(tile, side))
    return tile._replace(**{side: round_up(getattr(tile, side) // 2, getattr(granule, side))})


def shrink_to_fit(config: MatmulConfig) -> MatmulConfig:
    """Halves tiles until every buffer fits. K gives way first, since it costs no traffic."""
    granule = config.granule
    while memories := config.overflows():
        l1, l0 = config.l1_tile, config.l0_tile
        if Memory.L0C in memories:
            l1 = _halved(l1, "nm", granule)
        elif Memory.L1 in memories:
            l1 = _halved(l1, "k" if l1.k > granule.k else "nm", granule)
        elif Memory.BIAS in memories:
            l0 = _halved(l0, "n", granule)
        else:
            l0 = _halved(l0, "k" if l0.k > granule.k else "m" if Memory.L0A in memories else "n", granule)
        config = replace(config, l1_tile=l1, l0_tile=Shape(*map(min, l0, l1)))
    return config


def global_bytes(config: MatmulConfig, problem: Shape) -> int:
    """What A, B and C take of GM."""
    m, n, k = problem
    return (m + n) * k * config.dtype.size + m * n * config.out_dtype.size


def _check_problem(config: MatmulConfig, problem: Shape) -> None:
    if min(problem) < 1:
        raise ValueError(
            f"M, N and K must each be 1 or more, and are {problem.m}, {problem.n} and {problem.k}"
        )
    if (needed := global_bytes(config, problem)) > config.chip.gm_bytes:
        raise ValueError(
            f"A, B and C of a {problem} product need {size_text(needed)}, "
            f"but {config.chip.soc} has {size_text(config.chip.gm_bytes)} of memory: use smaller sizes"
        )
    if max(problem) > _MAX_SIZE:
        raise ValueError(f"M, N and K can each be at most {_MAX_SIZE}, and the product is {problem}")
    if config.scaled and problem.k % (2 * MX_GROUP):
        raise ValueError(
            f"with MX scales K must be a multiple of {2 * MX_GROUP}, and is {problem.k}: "
            f"pad it with zeros to {round_up(problem.k, 2 * MX_GROUP)}"
        )
