"""Random programs get the same race verdict from the engine as from a graph of their instructions."""

import random
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pytest
from kernels import findings_of, gm, ub

import ascsim.lang as asc

PIPES = ("S", "V", "MTE2", "MTE3")
BLOCKS = 24  # of UB and of GM; a block is eight words
I32 = asc.int32


@dataclass
class Op:
    kind: str
    pipe: str
    arguments: tuple = ()
    reads: set = field(default_factory=set)
    writes: set = field(default_factory=set)


def words(memory, start, count, stride=1, lanes=range(8)):
    return {(memory, 8 * (start + block * stride) + lane) for block in range(count) for lane in lanes}


def random_access(rng, core):
    count, gap = rng.randint(1, 3), rng.randint(0, 2)
    local, remote = (rng.randrange(BLOCKS - count * (gap + 1) + 1) for _ in range(2))
    own, kind = f"UB{core}", rng.choice(["load", "store", "fill", "get", "set"])
    if kind == "load":
        return Op(
            kind,
            "MTE2",
            (local, remote, count, gap),
            words("GM", remote, count),
            words(own, local, count, gap + 1),
        )
    if kind == "store":
        return Op(
            kind,
            "MTE3",
            (local, remote, count, gap),
            words(own, local, count),
            words("GM", remote, count, gap + 1),
        )
    if kind == "fill":
        mask = rng.randrange(1, 256)
        lanes = [lane for lane in range(8) if mask >> lane & 1]
        return Op(kind, "V", (local, mask, count, gap), writes=words(own, local, count, gap + 1, lanes))
    index = rng.randrange(8 * BLOCKS)
    return Op(kind, "S", (index,), **{"reads" if kind == "get" else "writes": {(own, index)}})


def random_program(rng, cores):
    """Waits follow their sets and meetings are in step, so that nothing deadlocks."""
    programs = [[] for _ in range(cores)]
    for _ in range(rng.randint(1, 3)):
        meeting = rng.choice(["none", "sync_all", "flag"])
        for core, program in enumerate(programs):
            pending = []
            for _ in range(rng.randint(2, 14)):
                roll, (source, target) = rng.random(), rng.sample(PIPES, 2)
                if roll < 0.4:
                    program.append(random_access(rng, core))
                elif roll < 0.5:
                    program.append(Op("barrier", rng.choice(["ALL", *PIPES[1:]])))
                elif roll < 0.75 and (source, target) not in pending:
                    pending.append((source, target))
                    program.append(Op("set_flag", source, (source, target)))
                elif pending:
                    event = pending.pop(rng.randrange(len(pending)))
                    program.append(Op("wait_flag", event[1], event))
            program += [Op("wait_flag", event[1], event) for event in pending]
            if meeting == "sync_all":
                program += [Op("barrier", "ALL"), Op("signal", "S"), Op("await", "S")]
            elif meeting == "flag":
                program += [Op("signal", rng.choice(PIPES[1:])), Op("await", "S")]
    return programs


def has_race(programs):
    """Two ops race if they conflict and neither one's end comes before the other's start."""
    edges, rounds = {}, {}

    def order(before, after):
        edges.setdefault(before, set()).add(after)

    for core, program in enumerate(programs):
        for n, op in enumerate(program):
            start = (core, n, "start")
            order(start, (core, n, "end"))
            pipe = "S" if op.pipe == "ALL" else op.pipe
            for m, earlier in enumerate(program[:n]):
                earlier_pipe = "S" if earlier.pipe == "ALL" else earlier.pipe
                holds = earlier.kind in ("wait_flag", "barrier", "await")
                if holds and earlier_pipe in (pipe, "S"):
                    order((core, m, "end"), start)
                drains = op.kind in ("set_flag", "barrier", "signal") and op.pipe in (earlier_pipe, "ALL")
                if drains:
                    order((core, m, "end"), (core, n, "end"))
            if op.kind == "wait_flag":
                m = max(
                    m
                    for m in range(n)
                    if (program[m].kind, program[m].arguments) == ("set_flag", op.arguments)
                )
                order((core, m, "end"), (core, n, "end"))
            if op.kind in ("signal", "await"):
                number = sum(earlier.kind == op.kind for earlier in program[:n])
                rounds.setdefault((number, op.kind), []).append((core, n, "end"))
    for (number, kind), signals in rounds.items():
        for signal in signals if kind == "signal" else ():
            for wait in rounds[number, "await"]:
                order(signal, wait)

    def reaches(node, goal):
        seen, frontier = set(), {node}
        while frontier:
            seen |= frontier
            frontier = set().union(*(edges.get(item, ()) for item in frontier)) - seen
        return goal in seen

    ops = [((core, n), op) for core, program in enumerate(programs) for n, op in enumerate(program)]
    return any(
        (a.writes & (b.reads | b.writes) or b.writes & a.reads)
        and not (a.pipe == b.pipe == "S")
        and not reaches((*here, "end"), (*there, "start"))
        and not reaches((*there, "end"), (*here, "start"))
        for (here, a), (there, b) in combinations(ops, 2)
    )


def perform(op, local, remote):
    match op.kind, op.arguments:
        case "load", (near, far, count, gap):
            shape = asc.DataCopyExtParams(count, 32, 0, gap, 0)
            asc.data_copy_pad(local[8 * near :], remote[8 * far :], shape, asc.DataCopyPadExtParams(I32))
        case "store", (near, far, count, gap):
            asc.data_copy(remote[8 * far :], local[8 * near :], asc.DataCopyParams(count, 1, 0, gap))
        case "fill", (near, mask, count, gap):
            asc.duplicate(local[8 * near :], 1, [mask, 0], count, 1, gap + 1)
        case "get", (index,):
            local.get_value(index)
        case "set", (index,):
            local.set_value(index, 1)
        case "barrier", _:
            asc.pipe_barrier(asc.PipeID[f"PIPE_{op.pipe}"])
        case "signal", _:
            asc.cross_core_set_flag(0, 0, asc.PipeID[f"PIPE_{op.pipe}"])
        case "await", _:
            asc.cross_core_wait_flag(0)
        case kind, event:
            getattr(asc, kind)(asc.HardEvent["_".join(event)], 0)


@pytest.mark.parametrize("cores", [1, 2, 3])
def test_random_programs_get_the_reference_verdict(cores):
    verdicts = []
    for seed in range(400):
        programs = random_program(random.Random(seed), cores)

        def kernel(workspace, programs=programs):
            local = ub(I32, 0, 8 * BLOCKS)
            asc.duplicate(local, 0, 8 * BLOCKS)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            for op in programs[asc.get_block_idx()]:
                perform(op, local, gm(workspace))

        workspace = np.zeros(8 * BLOCKS, np.int32)
        findings = findings_of(
            kernel, workspace, blocks=cores, core="vector", auto_sync=False, threads=1 + seed % 2
        )
        # A signal from pipe S is ordered like any other, but draws a warning.
        findings = [finding for finding in findings if "does not support PIPE_S" not in finding.message]
        assert {finding.kind for finding in findings} <= {"race"}, findings
        verdicts.append(has_race(programs))
        assert bool(findings) == verdicts[-1], seed
    assert 40 < sum(verdicts) < 360
