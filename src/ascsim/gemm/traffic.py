"""The bytes that a matmul moves on each path, worked out without running it."""

from collections import Counter

from ascsim.chips import Memory
from ascsim.gemm.config import MX_GROUP, MatmulConfig
from ascsim.gemm.layout import ceil_div
from ascsim.gemm.rotation import Rotation
from ascsim.gemm.scheduler import Shape, blocks_of_core, k_order


def traffic(config: MatmulConfig, problem: Shape) -> dict[tuple[Memory, Memory], int]:
    """By source and destination, over all cores. The padding of ragged fractals is not counted."""
    problem = Shape(*problem)
    policy, l1, l0, cores = config.policy, config.l1_tile, config.l0_tile, config.cores(problem)
    moved: Counter[tuple[Memory, Memory]] = Counter()

    def tile_bytes(elements: int) -> int:
        return elements * config.dtype.size + (elements // MX_GROUP if config.scaled else 0)

    for core in range(cores):
        a, b = (Rotation(n, policy.enable_l1_resident) for n in (policy.l1a_stages, policy.l1b_stages))
        starts = k_order(problem.k, l1.k, core, policy.enable_shuffle_k)
        for row, column, rows, columns in blocks_of_core(config.scheduler, problem, l1, core, cores):
            for k in starts:
                lines = rows * a.place((row, k))[1] + columns * b.place((column, k))[1]
                moved[Memory.GM, Memory.L1] += tile_bytes(lines * min(l1.k, problem.k - k))
            down, across = ceil_div(rows, l0.m), ceil_div(columns, l0.n)
            moved[Memory.L1, Memory.L0A] += tile_bytes(rows * problem.k) * across
            moved[Memory.L1, Memory.L0B] += tile_bytes(columns * problem.k) * down
            if config.bias:
                moved[Memory.GM, Memory.L1] += columns * config.accumulator.size
                moved[Memory.L1, Memory.BIAS] += columns * config.accumulator.size * down
            moved[Memory.L0C, Memory.GM] += rows * columns * config.out_dtype.size
    return dict(moved)
