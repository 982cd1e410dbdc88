"""Raw pointers, crashes and endless loops in C++ kernels. The process lives on after each."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from kernels import lines_of

import ascsim

SOURCE = Path(__file__).parent / "kernels" / "native.asc"


@pytest.fixture(scope="module")
def kernels():
    return ascsim.load(SOURCE, flags=["--cce-auto-sync=off"])


def marked(name):
    return {n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if line.endswith(f"// {name}")}


def error_of(kernels, name, blocks=1, **options):
    with ascsim.device("A2", **options), pytest.raises(ascsim.KernelError) as caught:
        kernels[name][blocks](np.zeros(64, np.int32))
    x = np.zeros(64, np.int32)
    kernels.healthy[4](x)
    assert x[::16].tolist() == [7] * 4
    return caught.value.findings[0]


@pytest.mark.parametrize(
    ("name", "blocks", "kind"),
    [
        ("pointer_past_the_end", 1, "out-of-bounds"),
        ("struct_past_the_end", 1, "out-of-bounds"),
        ("null_pointer", 1, "out-of-bounds"),
        ("pointer_into_ub", 1, "race"),
        ("pointers_on_two_cores", 2, "race"),
        ("undefined_through_a_pointer", 1, "uninitialized"),
        ("undefined_index", 1, "uninitialized"),
        ("scalar_division", 1, "divide-by-zero"),
        ("wild_jump", 3, "crash"),
    ],
)
def test_the_finding_names_the_lines(kernels, name, blocks, kind):
    finding = error_of(kernels, name, blocks)
    assert (finding.kind, lines_of(finding)) == (kind, marked(name))


@pytest.mark.parametrize(("name", "severity"), [("used", "error"), ("unused", "warning")])
def test_a_load_from_the_rest_of_the_last_block_is_an_error_only_if_it_is_used(kernels, name, severity):
    memory = np.zeros(16, np.int32)
    x = memory[-memory.ctypes.data % 32 // 4 :][:3]
    try:
        (finding,) = kernels[f"one_too_many_{name}"][1](x).findings
    except ascsim.KernelError as error:
        (finding,) = error.findings
    assert (finding.kind, finding.severity, lines_of(finding)) == (
        "out-of-bounds",
        severity,
        marked("one_too_many"),
    )


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("name", ["endless_loop", "endless_instructions"])
def test_an_endless_loop_times_out(kernels, name, check):
    finding = error_of(kernels, name, 4, timeout=0.2, check=check)
    assert finding.kind == "timeout"
    assert lines_of(finding) <= marked(name) or name == "endless_instructions"


def test_endless_recursion_is_a_crash(kernels):
    assert "out of stack" in error_of(kernels, "endless_recursion").message


def test_a_bad_pointer_is_a_crash_with_checks_off(kernels):
    finding = error_of(kernels, "null_pointer", check=False)
    assert (finding.kind, lines_of(finding)) == ("crash", marked("null_pointer"))


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("step", [-1, 1])
def test_cores_may_poll_each_other_through_pointers(kernels, step, threads, check):
    x = np.zeros(64, np.int32)
    with ascsim.device("A2", threads=threads, check=check, timeout=60):
        assert kernels.poll_in_turn[4](x, step).findings == []
    assert x[::16].tolist() == [1, 2, 3, 4][::-step]


def test_a_kernel_may_use_its_stack_and_constants(kernels):
    x = np.zeros(64, np.int32)
    assert kernels.own_memory[1](x).findings == []
    assert x[:8].tolist() == [n * n for n in range(8)]


def test_ctrl_c_ends_a_launch_and_leaves_the_process_usable(kernels):
    script = f"""
import numpy as np, ascsim, threading
kernels = ascsim.load({str(SOURCE)!r}, flags=["--cce-auto-sync=off"])
x = np.zeros(64, np.int32)
kernels.healthy[1](x)
threading.Timer(0.3, print, ["running"], {{"flush": True}}).start()
try:
    kernels.endless_loop[8](x)
except KeyboardInterrupt:
    kernels.healthy[4](x)
    print(x.sum())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline() == "running\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0] == "28\n"
