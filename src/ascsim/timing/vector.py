"""The vector unit's cycles: repeats, slow functions and conflicts between UB's banks."""

import numpy as np

from ascsim.chips import Chip, Memory
from ascsim.engine.log import TYPE_SIZES, Column, elements_of
from ascsim.isa.microops import Function, Reduction
from ascsim.isa.steps import Action
from ascsim.isa.views import BLOCK_BYTES

_BLOCKS = 8  # in a repeat
_REPEAT_BYTES = _BLOCKS * BLOCK_BYTES
_SAMPLED_REPEATS = 16  # after which any pattern of banks comes round again
_CHUNK = 1024  # patterns at a time, which bounds the memory needed


def _conflicts(patterns: Column, chip: Chip) -> Column:
    """The mean cycles per repeat that UB's banks allow for each form.

    `patterns[form, operand]` has the first block, the block stride, the repeat stride and the blocks in a
    repeat.
    """
    rates = chip.rates
    groups, banks = int(rates["bank_groups"]), int(rates["banks_per_group"])
    first, block_step, repeat_step, blocks = (patterns[:, :, None, None, field] for field in range(4))
    repeat, block = np.arange(_SAMPLED_REPEATS)[:, None], np.arange(_BLOCKS)
    # A repeat's result is written while the next one is read.
    lag = (np.arange(patterns.shape[1]) > 0)[:, None, None]
    place = first + (repeat + lag) * repeat_step + block * block_step
    bank = place % groups * banks + place // int(rates["bank_switch_bytes"] // BLOCK_BYTES) % banks
    rows = np.arange(bank.size // _BLOCKS).reshape(*bank.shape[:-1], 1) * groups * banks
    used = np.broadcast_to(block < blocks, bank.shape)
    counts = np.bincount((rows + bank)[used], minlength=rows.size * groups * banks)
    counts = counts.reshape(*bank.shape[:-1], groups, banks)
    writes, reads = counts[:, 0], counts[:, 1:].sum(axis=1)
    written, read = writes.sum(axis=-1), reads.sum(axis=-1)
    by_group = np.maximum(np.maximum(written, read / rates["bank_read_ports"]), (written + read) / 2)
    cycles = np.ceil(np.maximum(by_group.max(axis=-1), counts.max(axis=(1, 3, 4)))).clip(1)
    clash = (writes * reads).any(axis=(2, 3)) & (cycles == 1)
    mean: Column = (cycles + clash * rates["bank_clash_cycles"]).mean(axis=1)
    return mean


def _bank_cycles(
    operands: Column, in_ub: Column, repeats: Column, by_rows: Column, widest: Column, chip: Chip
) -> Column:
    shape, stride, sizes = operands["shape"], np.abs(operands["stride"]), TYPE_SIZES[operands["type"]]
    # An operand has gaps between its blocks if its last axis stays within one block and its middle axis steps
    # from block to block.
    last = np.maximum(operands["rank"].astype(int) - 1, 0)[..., None]
    extent, step = (np.take_along_axis(a, last, -1)[..., 0] for a in (shape, stride))
    apart = (operands["rank"] == 3) & (extent * sizes <= BLOCK_BYTES) & (step == sizes)
    block_step = np.where(apart, stride[..., 1] // BLOCK_BYTES, 1)
    rows = by_rows[:, None] & (operands["rank"] > 1)
    dense = _REPEAT_BYTES * sizes // widest[:, None]
    row_bytes = np.where(rows, shape[..., 1:].prod(axis=-1) * sizes, dense)
    blocks = np.where(apart, np.where(block_step, shape[..., 1], 1), -(-row_bytes // BLOCK_BYTES))
    repeat_step = np.where(rows, stride[..., 0], dense) // BLOCK_BYTES
    first = operands["address"] // BLOCK_BYTES
    # An operand that is named twice is read once.
    for later in range(2, operands.shape[1]):
        in_ub[:, later] &= ~(in_ub[:, 1:later] & (first[:, 1:later] == first[:, [later]])).any(axis=1)
    # The sample is taken from the middle, as an operand may begin in one bank and lie mostly in the next.
    first += repeats[:, None].astype(int) // (2 * _SAMPLED_REPEATS) * _SAMPLED_REPEATS * repeat_step
    # Within one bank's range of addresses only the bank group matters. Dropping the rest of the address lets
    # more forms share a pattern.
    switch = int(chip.rates["bank_switch_bytes"]) // BLOCK_BYTES
    first = first // switch * switch + first % int(chip.rates["bank_groups"])
    patterns = np.stack([first, block_step, repeat_step, blocks], axis=-1) * in_ub[..., None]
    distinct, index = np.unique(patterns.reshape(len(patterns), -1), axis=0, return_inverse=True)
    chunks = np.split(distinct.reshape(-1, *patterns.shape[1:]), range(_CHUNK, len(distinct), _CHUNK))
    cycles: Column = np.concatenate([_conflicts(chunk, chip) for chunk in chunks])[index.ravel()]
    return cycles


def _function_cycles(forms: Column, lanes: Column, chip: Chip) -> Column:
    """Cycles per repeat of the arithmetic itself."""
    rates = chip.rates
    action, function = forms["action"], forms["function"]
    elements = np.full(len(Function), np.inf)
    for name, rate in rates["vector_elements"].items():
        elements[Function[name.upper()]] = rate
    source = forms["operands"][:, 1]
    folded = np.take_along_axis(source["shape"], np.maximum(source["rank"], 1)[:, None] - 1, -1)[:, 0]
    tree = (action == Action.REDUCE) & (function < Reduction.ARG_MAX) & (folded > _BLOCKS)
    indexed = (action == Action.GATHER) | (action == Action.SCATTER)
    cycles: Column = np.select(
        [action == Action.MAP, tree, indexed, action == Action.CALLBACK],
        [
            lanes / elements[function],
            rates["reduce_cycles"],
            lanes / rates["gather_elements"],
            lanes / rates["sort_elements"],
        ],
        0,
    )
    return cycles


def vector_cycles(forms: Column, chip: Chip) -> tuple[Column, Column]:
    """For steps on pipe V: their cycles, and how many of those are lost to bank conflicts."""
    rates, operands = chip.rates, forms["operands"]
    present = np.arange(operands.shape[1]) < forms["operand_count"][:, None]
    real = present & (operands["memory"] < len(Memory))
    in_ub = present & (operands["memory"] == Memory.UB)
    sizes = TYPE_SIZES[operands["type"]]
    # The first number of a high-level API's step says how many basic instructions a chip needs for it.
    basic = np.where(np.isin(forms["action"], (Action.MAP, Action.REDUCE)), forms["numbers"][:, 0], 0)
    # Temporaries may be wider than anything on the chip.
    computed = np.minimum((sizes * present).max(axis=1), 4)
    widest = np.maximum((sizes * real).max(axis=1), computed * ((basic > 0) | ~real.any(axis=1)))
    # A comparison delivers a bit for each lane.
    packs = (forms["action"] == Action.REDUCE) & (forms["function"] == Reduction.PACK) & (forms["bits"] == 1)
    widest[packs] = 4
    lanes = _REPEAT_BYTES / widest

    folds = np.isin(forms["action"], (Action.REDUCE, Action.SCATTER))
    walked = np.where(folds, operands[:, 1], operands[:, 0])
    elements, rows = elements_of(walked), walked["shape"][:, 0]
    # Each index of the first axis starts a new repeat, even if it has few lanes. The exception is a dense
    # range that is merely cut into rows shorter than a block.
    dense = walked["high"] - walked["low"] == elements * TYPE_SIZES[walked["type"]]
    by_rows = (walked["rank"] > 1) & (rows > 1) & ~(dense & (elements * widest < rows * BLOCK_BYTES))
    by_rows &= ~packs
    repeats = np.where(by_rows, rows * np.ceil(elements / rows / lanes), np.ceil(elements / lanes))

    arithmetic = _function_cycles(forms, lanes, chip)
    # An instruction passes through the vector unit once. That pass is charged to the micro-op that writes its
    # result to a real memory.
    delivers = real[:, 0] & (forms["action"] < Action.POISON)
    passage = _bank_cycles(operands, in_ub.copy(), repeats, by_rows, widest, chip) * delivers
    # On some chips, two sources and a result need more than one cycle of UB's ports even without conflicts.
    # That time is not counted as a loss.
    spread = np.ceil(in_ub.sum(axis=1) * _BLOCKS / (2 * rates["bank_groups"])).clip(1) * delivers
    # The vendor's high-level APIs first add up the repeats of each row, and then reduce only that sum.
    folded = folds & (basic > 0)
    chained = basic * rates["library_step_cycles"] + folded * arithmetic * rows
    chained += folds * (basic == 0) * rates["reduce_tail_cycles"]
    units = np.where((forms["action"] == Action.MAP) | (basic > 0), rates["vector_units"], 1)
    arithmetic = np.maximum(arithmetic * ~folded, basic * rates["library_repeat_cycles"]) / units
    cycles = repeats * np.maximum(arithmetic, passage)
    return cycles + chained, (cycles - repeats * np.maximum(arithmetic, spread)).clip(0)
