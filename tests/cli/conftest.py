import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


def _execute(*command, cwd=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if name not in _SETTINGS}
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=inherited | variables,
        capture_output=True,
        text=True,
        timeout=600,
    )


_SETTINGS = {"FORCE_COLOR", *(f"ASCSIM_{name}" for name in ("CHIP", "CHECK", "CORE", "REPORT", "TIMEOUT"))}


@pytest.fixture(scope="session")
def execute():
    return _execute


@pytest.fixture(scope="session")
def cli():
    return lambda *words, **options: _execute(sys.executable, "-m", "ascsim", *words, **options)


@pytest.fixture(scope="session")
def programs():
    return PROGRAMS


@pytest.fixture(scope="session")
def built(cli, tmp_path_factory):
    """programs/scenes.asc, built by `ascsim cc`."""
    program = tmp_path_factory.mktemp("built") / "scenes"
    result = cli("cc", PROGRAMS / "scenes.asc", "-o", program)
    assert result.returncode == 0, result.stderr
    return program
