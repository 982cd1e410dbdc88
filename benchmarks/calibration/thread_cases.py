"""For each SIMT row of measurements.csv, how to run it with kernels of our own."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from runs import Run

_CORES = 64


def _run(kernel: str, shape: tuple[Any, ...], arguments: Callable[[], Any] = tuple, scale: int = 1) -> Run:
    """`shape` has the blocks, and for a kernel that has only threads also those."""
    source, shape = ("threads", shape) if len(shape) > 1 else ("thread_functions", shape[0])
    return Run("950", f"{source}.{kernel}", shape, arguments, scale, scale, computes=True)


def _zeros(count: int, dtype: Any = np.float32, arrays: int = 1) -> list[Any]:
    return [np.zeros(count, dtype) for _ in range(arrays)]


def _random(low: float, high: float, count: int, dtype: Any, seed: int = 0) -> Any:
    return np.random.default_rng(seed).uniform(low, high, count).astype(dtype)


def _transposes() -> Iterator[Run]:
    side = 1024
    for threads in 2048, 1024:
        yield _run("copy", (_CORES, threads), lambda: (*_zeros(side**2, arrays=2), side**2))
    yield _run("scatter", (_CORES, 2048), lambda: (*_zeros(side**2, arrays=2), side))
    tilings = [(512, 2, 32, 1), (64, 2, 32, 1), (64, 1, 32, 1), (64, 1, 34, 1), (64, 1, 34, 2)]
    for blocks, tiles, pitch, buffers in tilings:
        kernel = f"tiled<{tiles}, {pitch}, {buffers}>"
        yield _run(kernel, (blocks, (32, 32 * tiles)), lambda: (*_zeros(side**2, arrays=2), side, side // 32))


def _gather(count: int, blocks: int, only_threads: bool) -> Run:
    size, threads = 2_100_000 if only_threads else 2_200_000, min(count // blocks, 2048)

    def arguments() -> tuple[Any, ...]:
        common = (*_zeros(size), _random(0, size, count, np.uint32), *_zeros(count), size, count)
        return common if only_threads else (*common, threads)

    return _run("gather", (blocks, threads) if only_threads else (blocks,), arguments)


def _atomics(blocks: int, threads: int, addresses: int, bits: int = 32, uses_result: bool = True) -> Run:
    kernel = f"count_in_gm<int{bits}_t, {str(uses_result).lower()}>"
    return _run(kernel, (blocks, threads), lambda: (*_zeros(addresses, f"int{bits}"), addresses))


def _ub_atomics(blocks: int, threads: int) -> Run:
    return _run("count_in_ub", (blocks, threads), lambda: (*_zeros(1, np.int32), int(blocks > 1)))


def _all_atomics() -> Iterator[Run]:
    for blocks in 1, 8:
        yield from (_atomics(blocks, 1024, 1, uses_result=False), _ub_atomics(blocks, 1024))
    yield from (_atomics(1, 2048, 1, uses_result=uses) for uses in (True, False))
    yield from [_ub_atomics(1, 2048)] * 2
    yield from (_atomics(48, 256, count, bits) for bits in (32, 64) for count in (12288, 1024, 32, 1))
    yield from (_atomics(48, 256, 1024, bits, uses) for uses in (False, True) for bits in (32, 64))


def _histogram(blocks: int, threads: int, loads_four: bool) -> Run:
    def arguments() -> tuple[Any, ...]:
        return _random(0, 1, 10**6, np.float32), *_zeros(100, np.int32), 10**6, 0.0, 1.0

    return _run(f"histogram<{str(loads_four).lower()}>", (blocks, threads), arguments)


def _floor_mod(kernel: str, *numbers: int) -> Run:
    count = 8192**2 // 16

    def arguments() -> tuple[Any, ...]:
        x, y = (_random(-1000, 1000, count, np.int32, seed) | 1 for seed in (0, 1))
        return x, y, *_zeros(count, np.int32), count, *numbers

    return _run(kernel, (_CORES,), arguments, 16)


def _insert(width: int) -> Run:
    count = 131072 // 4

    def arguments() -> tuple[Any, ...]:
        tables = (*_zeros(4 * count, np.int64), *_zeros(2 * count * width))
        return *tables, _random(1, 2**50, count, np.int64), *_zeros(count * width), count, width

    return _run("insert", (_CORES,), arguments, 4)


def _sine(bypasses: bool) -> Run:
    def arguments() -> tuple[Any, ...]:
        return (
            np.arange(65536, dtype=np.float32) * (2 * np.pi / 8192),
            *_zeros(8192),
            *_zeros(65536),
            8192,
            65536,
        )

    return _run(f"sine<{str(bypasses).lower()}>", (1, 1024, 216 << 10), arguments)


def thread_runs() -> Iterator[tuple[str, Run]]:
    yield from ((f"simt-transpose-{number}", run) for number, run in enumerate(_transposes()))
    yield from ((f"simt-atomic-{number}", run) for number, run in enumerate(_all_atomics(), 1))
    for number, blocks in enumerate((1, 32, 64, 128, 1024), 1):
        yield f"empty-{blocks}", _run("nothing", (blocks, 2048))
        yield f"hybrid-grid-{number}", _run("nothing", (blocks,), lambda: (1,))
    for number, blocks in enumerate((32, 64, 1024), 6):
        yield f"hybrid-grid-{number}", _run("nothing", (blocks,), lambda: (2,))
    for number, blocks in enumerate((1024, 64, 32), 9):
        yield f"hybrid-grid-{number}", _gather(1 << 21, blocks, False)
    for number, blocks in enumerate((4, 8, 16, 32, 64), 12):
        yield f"simt-gather-small-{blocks}", _gather(16384, blocks, True)
        yield f"hybrid-grid-{number}", _gather(16384, blocks, False)
    for number, shape in enumerate([(4, 1024, False), (4, 1024, True), (32, 512, True)], 1):
        yield f"hist-{number}", _histogram(*shape)
    yield "floormod-0", _floor_mod("mod_in_gm")
    yield "floormod-2", _floor_mod("mod_in_ub", 1)
    yield "floormod-3", _floor_mod("mod_in_ub", 1024)
    for number, flag in enumerate(("false", "true")):
        yield (
            f"fastdiv-{number}",
            _run(f"divide<{flag}>", (512,), lambda: (*_zeros(1 << 20, np.uint32, 2), 1 << 20), 8),
        )
        yield f"simt-cache-{number}", _sine(bool(number))
    yield from ((f"hash-0-{width}", _insert(width)) for width in (16, 32, 64, 128, 256))
    yield (
        "simt-half2-1",
        _run("add<half>", (_CORES, 1024), lambda: (*_zeros(1 << 23, np.float16, 3), 1 << 23), 2),
    )
    yield (
        "simt-half2-2",
        _run("add<half2>", (_CORES, 1024), lambda: (*_zeros(1 << 23, np.float16, 3), 1 << 22), 2),
    )
