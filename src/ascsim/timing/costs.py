"""The cycles that each form in a log costs by itself, from the chip's rates.

A *form* is the description of a step that the log stores once, and that all such steps share.
"""

from collections.abc import Callable

import numpy as np

from ascsim.chips import Chip, Memory, Pipe
from ascsim.engine.log import (
    AFTER_WORK,
    SCALAR_WORK,
    THREADS,
    TYPE_SIZES,
    VECTOR_FUNCTION,
    Column,
    bytes_of,
    elements_of,
)
from ascsim.isa.families import Family
from ascsim.isa.instruction import Overload, find_overload
from ascsim.isa.steps import Action
from ascsim.isa.vector.coverage import REPEAT_BYTES
from ascsim.isa.views import BLOCK_BYTES
from ascsim.timing.register_costs import WIDTHS, Resource
from ascsim.timing.threads import start_cycles
from ascsim.timing.vector import vector_cycles

COST = np.dtype([(name, "<f8") for name in ("issue", "cycles", "latency", "loss", "ragged", "missed_line")])
# The usual source and destination of each pipe. They stand in for an operand that is a temporary.
_USUAL_PATHS = {
    Pipe.MTE1: (Memory.L1, Memory.L0A),
    Pipe.MTE2: (Memory.GM, Memory.UB),
    Pipe.MTE3: (Memory.UB, Memory.GM),
    Pipe.FIX: (Memory.L0C, Memory.GM),
}
_FRACTAL_ELEMENTS = 16 * 16  # of C
_FLOAT32_DEPTH = 8  # of a fractal


def is_work(forms: Column) -> Column:
    """Whether each form moves or computes data, and does not just order other steps."""
    work: Column = (forms["action"] <= Action.LOAD) | (forms["action"] >= THREADS)
    return work


def is_visible(forms: Column) -> Column:
    """Whether each form's result goes to one of the chip's memories."""
    real = forms["operands"]["memory"][:, 0] < len(Memory)
    visible: Column = real & (forms["action"] < Action.POISON)
    return visible


def _move_cycles(forms: Column, pipe: Pipe, chip: Chip) -> Column:
    rates = chip.rates
    usual_source, usual_target = _USUAL_PATHS[pipe]
    widths = np.full((len(Memory), len(Memory)), float(rates[f"{usual_source.name}_{usual_target.name}"]))
    for source, target in np.ndindex(widths.shape):
        widths[source, target] = rates.get(
            f"{Memory(source).name}_{Memory(target).name}", widths[source, target]
        )
    targets, sources = forms["operands"][:, 0], forms["operands"][:, 1]
    is_real = (forms["operand_count"] > 1) & (sources["memory"] < len(Memory))
    origins = np.where(is_real, sources["memory"], usual_source)
    cycles: Column = bytes_of(targets) / widths[origins, np.minimum(targets["memory"], len(Memory) - 1)]
    if pipe is Pipe.FIX:
        cycles = np.maximum(cycles, elements_of(targets) / rates["fixpipe_elements"])
    return cycles * is_visible(forms)


def _cube_cycles(forms: Column, chip: Chip) -> Column:
    """The cube multiplies a fractal of A by one of B in a cycle, except in full float32."""
    c, a = forms["operands"]["shape"][:, 0], forms["operands"]["shape"][:, 1]
    depth = np.maximum(a[:, 3], 1)
    products = c[:, 0] * c[:, 2].astype(float) * np.ceil(forms["numbers"][:, 0] / depth)
    slow = (depth == _FLOAT32_DEPTH) & (forms["bits"] == 0)
    cycles: Column = products * np.where(slow, chip.rates["float32_passes"], 1)
    return np.where(forms["action"] == Action.MATMUL, cycles, 0)


def peak_operations(form: Column, chip: Chip) -> float:
    """What V or M does at most in a cycle, with the types of this one form."""
    operands = form["operands"][0, : form["operand_count"][0]]
    if form["action"][0] != Action.MATMUL:
        units = WIDTHS[Resource.ARITHMETIC] if Memory.REGISTERS in operands["memory"] else 1
        return units * float(
            REPEAT_BYTES / TYPE_SIZES[operands["type"][operands["memory"] < len(Memory)]].max()
        )
    whole = form.copy()
    whole["numbers"][:, 0] = depth = max(operands["shape"][1, 3], 1)
    return float(
        2 * _FRACTAL_ELEMENTS * depth * operands["shape"][0, [0, 2]].prod() / _cube_cycles(whole, chip)[0]
    )


def _scalar_cycles(forms: Column, chip: Chip) -> Column:
    rates = chip.rates
    accesses, misses, stores = forms["numbers"][:, :3].T
    counted = (accesses - stores) * rates["scalar_load_cycles"] + stores * rates["scalar_store_cycles"]
    counted += misses * rates["l2_latency"]
    in_gm = (forms["operand_count"] > 0) & (forms["operands"]["memory"][:, 0] == Memory.GM)
    single = np.where(in_gm, rates["l2_latency"], rates["scalar_load_cycles"])
    cycles: Column = np.where(forms["action"] == SCALAR_WORK, counted, single)
    return cycles


def _reorders(forms: Column) -> Column:
    """Whether each copy parts the blocks that lie side by side in its source, as that from ND to NZ does."""
    target, source = forms["operands"][:, 0], forms["operands"][:, 1]
    parted = (source["stride"] == BLOCK_BYTES) & (target["stride"] > BLOCK_BYTES) & (source["shape"] > 1)
    reorders: Column = parted.any(axis=1)
    return reorders


def _whether(forms: Column, test: Callable[[Overload], bool]) -> Column:
    opcodes, index = np.unique(forms["opcode"], return_inverse=True)
    return np.array([test(find_overload(int(opcode))) for opcode in opcodes])[index]


def _is_library(overload: Overload) -> bool:
    """Whether it is a high-level API, which on a chip is a long stretch of scalar code."""
    return overload.instruction.family is Family.HIGH_LEVEL


def _takes_count(overload: Overload) -> bool:
    """Whether a vector call sets the mask from a count before it, and sets it back afterwards."""
    has_count = any(parameter.name == "count" for parameter in overload.parameters)
    return has_count and overload.instruction.family is Family.VECTOR


def costs_of(forms: Column, chip: Chip) -> Column:
    """A `COST` for each form: see `Cost` in `engine/native/timing/rates.h`.

    The cycles of a vector function depend on its body, and are left at 0.
    """
    rates = chip.rates
    costs = np.zeros(len(forms), COST)
    threads = forms["action"] == THREADS
    if threads.any():
        costs["cycles"][threads] = start_cycles(forms[threads], chip)
    functions = threads | (forms["action"] == VECTOR_FUNCTION)
    costs["issue"][functions] = rates["instruction_cycles"]
    work = is_work(forms) & ~functions
    for pipe in map(Pipe, np.unique(forms["pipe"][work])):
        chosen = work & (forms["pipe"] == pipe)
        some = forms[chosen]
        if pipe is Pipe.S:
            costs["cycles"][chosen] = _scalar_cycles(some, chip)
            continue
        if pipe is Pipe.V:
            cycles, costs["loss"][chosen] = vector_cycles(some, chip)
        else:
            cycles = _cube_cycles(some, chip) if pipe is Pipe.M else _move_cycles(some, pipe, chip)
        leads = some["place"] != AFTER_WORK
        name = pipe.name.lower()
        # These pipes prepare a transfer while the previous one is under way.
        if pipe in (Pipe.MTE2, Pipe.MTE3):
            cycles = np.maximum(cycles, leads * rates["transfer_interval"])
        else:
            cycles = cycles + leads * rates[f"{name}_gap"]
        to_gm = (some["operands"]["memory"][:, :2] == Memory.GM).any(axis=1) & (pipe in _USUAL_PATHS)
        costs["cycles"][chosen] = cycles
        costs["latency"][chosen] = np.where(to_gm, 0, rates.get(f"{name}_latency", rates["mte1_latency"]))
        costs["issue"][chosen] = leads * rates["instruction_cycles"]
        if pipe is Pipe.V:
            costs["issue"][chosen] += leads * _whether(some, _takes_count) * rates["count_call_cycles"]
        if pipe in (Pipe.M, Pipe.FIX):
            is_library = _whether(some, _is_library)
            costs["issue"][chosen] += leads * is_library * rates["library_tile_cycles"]
            # Our Matmul puts a barrier after each product, which the chip's does without.
            costs["latency"][chosen] *= ~is_library | (pipe is Pipe.FIX)
    to_l1 = work & (forms["operands"]["memory"][:, 0] == Memory.L1)
    costs["ragged"][to_l1] = rates["ragged_block_cycles"] / BLOCK_BYTES
    costs["ragged"][work & (forms["pipe"] == Pipe.FIX)] = rates["ragged_store_cycles"] / BLOCK_BYTES
    costs["missed_line"][to_l1 & _reorders(forms)] = rates["reordered_line_cycles"]
    costs["cycles"][forms["action"] == Action.CLEAN] = rates["store_latency"]
    return costs
