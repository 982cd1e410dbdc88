import os
import subprocess
import sys

import pytest

TESTS = """
import numpy as np
import pytest

import ascsim.lang as asc

@asc.jit
def divide_by_zero():
    x = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.duplicate(x, 0.0, 64)
    asc.div(x, x, x, 64)

def test_follows_the_option(ascsim_device):
    assert divide_by_zero[1]().chip == ascsim_device.chip.soc != "Ascend910B1"

def test_without_the_fixture():
    assert divide_by_zero[1]().chip == "Ascend910B3"

@pytest.mark.ascsim(["Ascend910B2", "Ascend910B4"])
@pytest.mark.parametrize("blocks", [1])
def test_only_marked(request, blocks):
    assert divide_by_zero[blocks]().chip in request.node.name

@pytest.mark.ascsim("Ascend910B4", timing=True)
def test_fails(ascsim_device):
    assert divide_by_zero[1]().duration_us == 0
"""


def run_pytest(folder, source, *options):
    (folder / "test_kernels.py").write_text(source)
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "ascsim.pytest_plugin",
        "--strict-markers",
        "-v",
        *options,
    ]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return run_pytest(tmp_path_factory.mktemp("plugin"), TESTS, "--ascsim-chip=Ascend910B3,A3").stdout


def test_a_test_with_the_fixture_runs_on_each_chip(output):
    assert "test_follows_the_option[Ascend910B3] PASSED" in output
    assert "test_follows_the_option[A3] PASSED" in output


def test_the_first_chip_is_the_default_devices(output):
    assert "test_without_the_fixture PASSED" in output


def test_the_mark_needs_no_fixture(output):
    assert output.count("test_only_marked[") == 2
    assert "test_only_marked[Ascend910B2-1] PASSED" in output


def test_a_failure_shows_the_findings_of_the_marked_device(output):
    assert "1 failed, 5 passed" in output
    section = output.partition("ascsim findings on Ascend910B4")[2]
    assert "warning[divide-by-zero]" in section
    assert "asc.div(x, x, x, 64)" in section


def test_an_unknown_chip_is_a_usage_error(tmp_path):
    result = run_pytest(tmp_path, "", "--ascsim-chip=Z80")
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert "Z80" in result.stderr


def test_other_test_runs_do_not_import_the_simulator(tmp_path):
    source = "import sys\ndef test(): assert not {'numpy', 'ascsim.engine'} & set(sys.modules)"
    assert run_pytest(tmp_path, source).returncode == 0
