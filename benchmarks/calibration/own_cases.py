"""For each row of measurements.csv that its description determines, how to run it with kernels of our own."""

from collections.abc import Callable, Iterator

import numpy as np
from product_cases import product_runs
from runs import Pair, Run, untouched
from thread_cases import thread_runs

import ascsim
from ascsim.chips import find_chip
from ascsim.engine.log import Log
from ascsim.gemm import MmadPreloadAsyncWithCallback, matmul

OWN_ROWS, SAME_ORDER, ROTATED_ORDER = range(3)


class _Gemm(Run):
    def log(self) -> Log:
        m, n, k, shuffle = self.arguments()
        policy = MmadPreloadAsyncWithCallback(1, enable_shuffle_k=shuffle)
        with ascsim.device(self.chip, timing="only", log=True, threads=1) as device:
            a, b = np.empty((m, k), np.float16), np.empty((k, n), np.float16)
            matmul(a, b, None, np.float32, policy, (128, 256, 256), (128, 256, 64))
        assert device.launches[0].log is not None
        return device.launches[0].log


def _run(
    chip: str,
    kernel: str,
    blocks: int,
    arrays: tuple[int, ...],
    numbers: tuple[int, ...],
    work: float = 1,
    data: float = 1,
) -> Run:
    kernel = kernel if "." in kernel else f"plain.{kernel}"
    return Run(chip, kernel, blocks, lambda: (*untouched(*arrays), *numbers), work, data)


def _sizes(make: Callable[[int], Run], full: int, small: int) -> Pair:
    return (make(full),) * 2 if full == small else (make(full), make(small))


def _add(
    chip: str, cores: int, tile: int, buffers: int = 1, spacing: int = 0, bypass: int = 0, scalar: int = 0
) -> Pair:
    def make(shrink: int) -> Run:
        rows, columns = 8192 // shrink, 8192
        numbers = (rows, columns, tile, buffers, spacing or 2 * tile, bypass, scalar)
        return _run(chip, "add", cores, (2 * rows * columns,) * 3, numbers, shrink, shrink)

    return _sizes(make, 16 if scalar else 1, 32 if cores == 1 else 4)


def _read(
    chip: str,
    to: str,
    tile: tuple[int, int],
    odd: int = 0,
    slices: int = 1,
    passes: int = 1,
    sharing: int = 0,
) -> Pair:
    cores = find_chip(chip).cube_cores * (2 if to == "ub" else 1)
    shared_rows = 256 * find_chip(chip).cube_cores

    def make(rows: int, columns: int, shrink: float) -> Run:
        numbers = (rows, columns - odd, *tile, slices, passes, sharing)
        return _run(chip, f"read_to_{to}", cores, (2 * rows * columns,), numbers, shrink, shrink)

    full = make(shared_rows, 512, 1) if sharing else make(12288, 12288, 1)
    return full, make(384, 12288, 32) if tile[0] == 1 else full


def _relayout(chip: str, pitch: int) -> Pair:
    def make(shrink: int) -> Run:
        size, cores = 2 * 8192 * 8192 // shrink, find_chip(chip).vector_cores
        kernel = "relayout" if chip == "A2" else "functions.relayout_in_registers"
        return _run(chip, kernel, cores, (size, size), (8192, 8192 // shrink, pitch), shrink, shrink)

    return _sizes(make, 1, 4)


def _bank(*places: int, one_block: int = 0, repeat_stride: int = 8) -> Pair:
    def make(shrink: int) -> Run:
        return _run("A2", "add_in_place", 1, (), (1000 // shrink, *places, one_block, repeat_stride), shrink)

    return _sizes(make, 1, 5)


def _matmul(
    chip: str,
    part: tuple[int, int],
    passes: int = 1,
    *,
    base: tuple[int, int] | None = None,
    deep: bool = True,
    unit_flag: bool = False,
    result: str = "half",
) -> Pair:
    on_a2 = chip == "A2"
    base = base or ((128, 256) if on_a2 else (256, 256))
    steps = (1, 1, 1) if not deep else (8, 4, 2) if on_a2 else (4, 4, 2)
    blocks = 8192 // (part[0] * passes) * -(-8192 // part[1])

    def make(shrink: int) -> Run:
        size = 8192 // shrink
        arrays = (2 * size * size, 2 * size * size, (2 if result == "half" else 4) * size * size)
        numbers = (size, part[0] // shrink, -(-part[1] // shrink), passes, *base, *steps, unit_flag)
        return _run(chip, f"matmul<{result}>", blocks, arrays, numbers, shrink**3, shrink**2)

    return _sizes(make, 4, 8) if base == (64, 64) else _sizes(make, 1, 4)


def _gemm(m: int, n: int, k: int, shuffle: bool = False) -> Pair:
    run = _Gemm("A2", "", 24, lambda: (m, n, k, shuffle))
    return run, run


def _of_both_chips(chip: str) -> Iterator[tuple[str, Pair]]:
    """The names have {} for the chip."""
    on_a2 = chip == "A2"
    cores, tile = find_chip(chip).vector_cores, 16384 if on_a2 else 21760
    yield "add-{}-0", _add(chip, 1, 4096, scalar=True)
    yield "add-{}-1", _add(chip, 1, 4096)
    yield "add-{}-2", _add(chip, cores, 4096)
    yield "add-{}-3", _add(chip, cores, tile)
    yield "add-{}-4", _add(chip, cores, tile, 2)
    yield "add-{}-5", _add(chip, cores, tile, 2, bypass=True)
    yield "copy-ub-{}-1", _read(chip, "ub", (1, 64))
    for to, first, wide, tall in ("ub", 2, 1024, 128), ("l1", 1, 256, 256):
        reads = (
            _read(chip, to, (64, 64)),
            _read(chip, to, (64, wide)),
            _read(chip, to, (64, wide), odd=1),
            _read(chip, to, (64, 1024), passes=4),
            _read(chip, to, (64, 1024), slices=4, passes=4),
            _read(chip, to, (tall, 64), sharing=SAME_ORDER),
            _read(chip, to, (tall, 64), sharing=ROTATED_ORDER),
        )
        yield from ((f"copy-{to}-{{}}-{number}", read) for number, read in enumerate(reads, first))
    yield "nd2nz-{}-1", _relayout(chip, 144)
    yield "nd2nz-{}-2", _relayout(chip, 145)

    wide = 1536 if on_a2 else 1024
    yield "mm-{}-0", _matmul(chip, (8192, 8192), base=(64, 64), deep=False)
    yield "mm-{}-1", _matmul(chip, (8192, 8192), deep=False)
    yield "mm-{}-2", _matmul(chip, (4096, 683 if on_a2 else 512), deep=False)
    yield "mm-{}-3", _matmul(chip, (2048, wide), deep=False)
    yield "mm-{}-5", _matmul(chip, (2048, wide))
    yield "mm-{}-6", _matmul(chip, (1024, wide), 2)
    yield "mm-{}-7", _matmul(chip, (1024, wide), 2)
    yield "mm-{}-8", _matmul(chip, (1024, wide), 2, unit_flag=True)
    yield "mmbasic-{}-1", _matmul(chip, (2048, wide), unit_flag=True)
    yield "mmbasic-{}-2", _matmul(chip, (1024, wide), 2, unit_flag=True)
    yield "mmgelu-{}-mm", _matmul(chip, (2048, wide), unit_flag=True, result="float")


def _streamed(kernel: str, tiles: int, *numbers: int, cores: int = 64, shrink: int = 1) -> Pair:
    """A kernel of functions.asc, whose cores each take so many tiles."""
    arrays = (cores * (tiles + 2) << 16,) * 2
    return (
        _run("950", f"functions.{kernel}", cores, arrays, (tiles // shrink, *numbers), shrink, shrink),
    ) * 2


def _activate(chip: str, blocks: int, is_gelu: bool) -> Pair:
    def make(shrink: int) -> Run:
        count = 8192 * 8192 // shrink
        return _run(chip, "activate", blocks, (4 * count,) * 2, (count, 8192, is_gelu), shrink, shrink)

    return _sizes(make, 1, 4)


def _vector_runs() -> Iterator[tuple[str, Pair]]:
    yield "gelu-950-0", _activate("950", 64, is_gelu=True)
    yield "cvpath-950-relu", _activate("Ascend950PR_9579", 64, is_gelu=False)
    for number in 1, 2:  # The model does not see `#pragma unroll`.
        yield f"gelu-950-{number}", _streamed("gelu", 128, 64, 0, shrink=4)
        yield f"divi64-950-{number}", _streamed(f"divide<{number}>", 1, cores=1)
    for number, shape in enumerate([(32, 1), (64, 1), (64, 2), (64, 2)]):
        yield f"geluelt-950-{number}", _streamed("gelu", 128, *shape, shrink=4)
    yield "floormod-1", _streamed("floor_mod", 128, shrink=4)
    for number, kernel in enumerate(["unfused_softmax", *["softmax<1>", "softmax<2>"] * 2], 1):
        yield f"softmax128-950-{number}", (_run("950", f"functions.{kernel}", 1, (), ()),) * 2
    for number, ways, rows in (1, 1, 2), (3, 2, 2), (5, 2, 4):
        run = _run("950", f"functions.long_softmax<{ways}>", 32, (1 << 21,) * 2, (rows,))
        yield f"softmax-950-{number}", (run, run)
    values = np.random.default_rng(0).random(224_000, np.float32)
    counting = Run(
        "950", "plain.histogram", 4, lambda: (values, len(values), 100, 0, 1), 10**6 / len(values), 1, True
    )
    picks = np.random.default_rng(0).permutation(16384).astype(np.int32)
    x, z = untouched(2048 * 128, 16384 * 128)
    gathering = Run("950", "plain.gather_rows", 1, lambda: (x, picks, z, len(picks), 32, 8), computes=True)
    yield "moe-0", (gathering, gathering)  # Its sort is left out.
    yield "hist-0", (counting, counting)


def own_runs() -> Iterator[tuple[str, Pair]]:
    for chip in "A2", "950":
        yield from ((name.format(chip.lower()), pair) for name, pair in _of_both_chips(chip))
    yield "add-a2-6", _add("A2", 48, 16256, 2, spacing=2 * 16256, bypass=True)
    yield "l2mode-950-1", _read("950", "ub", (64, 1024), passes=4)
    yield "l2mode-950-2", _read("950", "ub", (64, 1024), slices=4, passes=4)
    yield "l2mode-950-3", _add("950", 64, 20992, 2)
    yield "l2mode-950-4", _add("950", 64, 20992, 2, bypass=True)
    yield "cvpath-950-mm", _matmul("Ascend950PR_9579", (1024, 1024), unit_flag=True, result="float")
    yield "guide-kshift-0", _gemm(768, 2048, 6144)
    yield "guide-kshift-1", _gemm(768, 2048, 6144, shuffle=True)
    yield "guide-nd2nz-0", _gemm(1024, 4095, 1024)
    yield "bank-a2-1", _bank(0, 0x10100, 0x20000)
    yield "bank-a2-2", _bank(0, 0x4000, 0x10000)
    yield "bank-a2-3", _bank(0, 0x10000, 0x14100)
    yield "bank-a2-4", _bank(0, 0x10100, 0x4000)
    yield "bank-a2-5", _bank(0, 0x10100, 0x4020)
    yield "bank-a2-6", _bank(0, 0x10100, 0x10100)
    yield "bank-a2-7", _bank(0, 0x10100, 0x10100, one_block=True, repeat_stride=1)
    yield "bank-a2-8", _bank(0, 0x10100, 0x10100, one_block=True)
    yield from _vector_runs()
    yield from product_runs()
    yield from ((name, (run, run)) for name, run in thread_runs())
