"""The kernel layer: what one cube core does of a whole matmul."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import ascsim.lang as asc
from ascsim.gemm.block import BlockMmad
from ascsim.gemm.config import MX_GROUP, MatmulConfig, Order
from ascsim.gemm.layout import Matrix, column_major, row_major
from ascsim.gemm.scheduler import Block, Shape, blocks_of_core

Callback: TypeAlias = Callable[[Block], object]


def global_matrix(address: asc.GlobalAddress, rows: int, columns: int, order: Order = "row") -> Matrix:
    """A kernel's argument as a dense matrix."""
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address, rows * columns)
    return Matrix(tensor, (row_major if order == "row" else column_major)(rows, columns))


def basic_matmul(
    config: MatmulConfig,
    a: Matrix,
    b: Matrix,
    c: Matrix,
    bias: Matrix | None = None,
    scales: tuple[Matrix, Matrix] | None = None,
    *,
    before_store: Callback | None = None,
    after_store: Callback | None = None,
) -> None:
    """Computes this core's blocks of c = a @ b + bias. Callbacks get each block around its store."""
    problem = Shape(*c.shape, a.shape[1])
    depth, groups = problem.k, problem.k // MX_GROUP
    blocks = blocks_of_core(
        config.scheduler, problem, config.l1_tile, asc.get_block_idx(), asc.get_block_num()
    )
    with BlockMmad(config) as block_mmad:
        for block in blocks:
            row, column, rows, columns = block
            block_mmad(
                a.tile(row, 0, rows, depth),
                b.tile(0, column, depth, columns),
                c.tile(*block),
                bias and bias.tile(0, column, 1, columns),
                scales and (scales[0].tile(row, 0, rows, groups), scales[1].tile(0, column, groups, columns)),
                before_store=before_store and partial(before_store, block),
                after_store=after_store and partial(after_store, block),
            )
