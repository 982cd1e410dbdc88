import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ascsim.cli import main
from ascsim.gemm import read_tuning


def test_the_printed_command_gives_the_winners_time(cli, tmp_path):
    options = ("--dtype", "bfloat16", "--chip", "A2", "--bias", "--b-order", "column")
    result = cli("tune", 200, 300, 100, *options, "--trials", 8, "--json", tmp_path / "t.json")
    assert result.returncode == 0, result.stderr
    assert "of at most 8 trials" in result.stderr
    assert "(default)" in result.stdout
    assert "using L1TileShape" in result.stdout
    tuning = read_tuning(tmp_path / "t.json")
    assert (tuning.complete, tuning.verified, len(tuning.trials)) == (True, True, 8)

    again = cli(*result.stdout.splitlines()[-1].split()[1:], "--profile", tmp_path)
    assert "Compare success." in again.stdout
    assert re.search(r"Task Duration\(us\) +(\S+)", again.stderr)[1] == f"{tuning.best.duration_us:.3f}"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_search_keeps_its_results_and_leaves_no_process(tmp_path, ending):
    words = ["tune", "2048", "2048", "2048", "--trials", "9999", "--jobs", "2", "--json", tmp_path / "t.json"]
    with subprocess.Popen(
        [sys.executable, "-m", "ascsim", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    ) as process:
        assert any("best" in line for line in process.stderr)
        workers = [
            status.parent
            for status in Path("/proc").glob("[0-9]*/status")
            if f"PPid:\t{process.pid}\n" in _read(status)
        ]
        process.send_signal(ending)
        output, errors = process.communicate(timeout=120)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert "cut short" in output
    assert "using DispatchPolicy" in output
    assert workers
    assert not any(worker.exists() for worker in workers)
    tuning = read_tuning(tmp_path / "t.json")
    assert (tuning.complete, tuning.verified) == (False, None)
    assert tuning.default


def _read(status):
    try:
        return status.read_text()
    except OSError:  # that process has ended
        return ""


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("0 8 8", "1 or more"),
        ("8 -8 8", "1 or more"),
        ("8 8 8 --dtype float64", "float64"),
        ("8 8 8 --dtype banana", "banana"),
        ("8 8 8 --chip 910A", "Fixpipe"),
        ("8 8 8 --trials 0", "trials is 0"),
        ("8 8 8 --jobs 0", "jobs is 0"),
        ("8 8 8 --jobs 2 --scheduler unused://", "cannot go with"),
        ("8 8 8 --json kernel.asc", "source file"),
        ("8 8 8 --json .", "cannot write"),
        ("999999 999999 999999", "of memory"),
    ],
)
def test_a_wrong_call_is_refused(words, cause, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert main(["tune", *words.split()]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err
    assert not printed.out
