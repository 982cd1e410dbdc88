"""Takes each synchronisation out of the examples and of the matmul in turn. Each must be missed."""

import importlib.util
import re
import sys

import numpy as np
import pytest
from kernels import EXAMPLES

import ascsim
import ascsim.lang as asc
from ascsim.gemm import MmadPingpong, MmadPreloadAsyncWithCallback, matmul

FUNCTIONS = ("set_flag", "wait_flag", "pipe_barrier", "cross_core_set_flag", "cross_core_wait_flag")
PARTNERS = {"set_flag": "wait_flag", "cross_core_set_flag": "cross_core_wait_flag"}


class Saboteur:
    """Stands between kernels and their synchronisation calls, and swallows the chosen ones."""

    def __init__(self, monkeypatch):
        self.seen, self.deleted = set(), set()
        for name in FUNCTIONS:
            monkeypatch.setattr(asc, name, self._guard(name, getattr(asc, name), lambda *_: None))
        for name in ("enque", "deque", "free_tensor"):
            # Without DeQue, the kernel goes on with the tensor that it has.
            skipped = (lambda queue, _: queue.last) if name == "deque" else lambda *_: None
            monkeypatch.setattr(asc.TQueBind, name, self._guard(name, getattr(asc.TQueBind, name), skipped))

    def _guard(self, name, function, skipped):
        def guarded(*arguments):
            frame, first = sys._getframe(1), arguments[0]
            if name == "enque":
                first.last = arguments[1]
            what = frame.f_lineno if isinstance(first, asc.TQueBind) else getattr(first, "name", first)
            self.seen.add((name, what))
            return (skipped if (name, what) in self.deleted else function)(*arguments)

        return guarded

    def survivors(self, run):
        """Deletes each call; then each set with its wait, which leaves no flag to give it away."""
        run()
        mutants = [{call} for call in self.seen]
        mutants += [{(name, what), (PARTNERS[name], what)} for name, what in self.seen if name in PARTNERS]
        survivors = set()
        for self.deleted in mutants:
            kinds = set()
            try:
                run()
            except ascsim.KernelError as error:
                kinds = {finding.kind for finding in error.findings}
            if not kinds & {"race", "deadlock", "flag-misuse", "queue-misuse"}:
                survivors.add(tuple(sorted(self.deleted)))
        return len(mutants), survivors


def example(name):
    spec = importlib.util.spec_from_file_location(name, EXAMPLES / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_python_div(monkeypatch):
    assert Saboteur(monkeypatch).survivors(example("div").main) == (9, set())


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_mix(monkeypatch, chip):
    mix = example("mix")
    with ascsim.device(chip):
        mix.main()  # its cores are inferred from the real functions
        assert Saboteur(monkeypatch).survivors(mix.main) == (25, set())


@pytest.mark.parametrize(
    "policy",
    [MmadPingpong(), MmadPingpong(enable_unit_flag=True), MmadPreloadAsyncWithCallback(preload_stages=1)],
)
def test_matmul(monkeypatch, policy):
    a, b = np.ones((16, 160), np.float32), np.ones((160, 16 * 70), np.float32)
    with ascsim.device("950"):
        count, survivors = Saboteur(monkeypatch).survivors(
            lambda: matmul(a, b, policy=policy, l1_tile=(16, 16, 32), l0_tile=(16, 16, 16))
        )
    assert count == (13 if policy.enable_unit_flag else 19)
    assert survivors == set()


def test_ascend_c_div(tmp_path):
    """One build serves every mutant: each call is skipped if the kernel's new last argument is its number."""
    source = (EXAMPLES / "div.asc").read_text().partition("int main()")[0]
    calls = re.findall(r"^ *(.*\.(?:EnQue|DeQue|FreeTensor)\b.*;)$", source, re.MULTILINE)
    for number, call in enumerate(calls):
        source = source.replace(call, f"if (deleted != {number}) {call}")
    (tmp_path / "mutants.asc").write_text(
        source.replace("uint32_t perCore)", "uint32_t perCore, int deleted)")
    )
    kernel = ascsim.load(tmp_path / "mutants.asc").div_kernel[2]
    x, y, z = np.ones((3, 2 * 5 * 8192), np.float16)

    assert len(calls) == 9
    assert kernel(x, y, z, x.size // 2, -1).findings == []
    for number in range(len(calls)):
        with pytest.raises(ascsim.KernelError):
            kernel(x, y, z, x.size // 2, number)
