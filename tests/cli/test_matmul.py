import json

import pytest

from ascsim import cli, gemm
from ascsim.cli import matmul as command
from ascsim.gemm.stages import Fence


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.delenv("ASCSIM_CHIP", raising=False)
    return lambda line: (cli.main(["matmul", *line.split()]), *capsys.readouterr())


def test_the_sample_prints_its_plan_and_then_succeeds(run, tmp_path):
    status, out, err = run(f"256 512 1024 0 --report {tmp_path}/report.json")
    assert (status, out.splitlines()[-1], err) == (0, "Compare success.", "")
    for words in ("Ascend950PR", "L1 tile 256x256x128, L0 tile 256x256x32", "512 KiB of 512 KiB", "4194304"):
        assert words in out
    assert [
        launch["blocks"] for launch in json.loads((tmp_path / "report.json").read_text())["launches"]
    ] == [2]


@pytest.mark.parametrize(
    "options",
    [
        "--use-hf32 --enable-unit-flag --no-enable-shuffle-k",
        "--use-hf32 --chip a2 --bias --a-order column",
        "--dtype bfloat16 --policy preload --preload-stages 2 --enable-shuffle-k --enable-l1-resident",
        "--dtype int8 --b-order column --swizzle-offset 2 --swizzle-direction 1 --bias",
        "--dtype int8 --out-dtype float16 --no-check --threads 1",
        "--dtype float16 --out-dtype float32",
        "--l1-tile 64x64x64 --l0-tile 32x64x32 --l0c-stages 2 --l1a-stages 3",
        "--dtype float8_e4m3fn --mx",
    ],
)
def test_each_option_gives_a_right_product(run, options):
    status, out, _ = run(f"70 90 1088 {options}")
    assert (status, out.splitlines()[-1]) == (0, "Compare success.")


@pytest.mark.parametrize(("dtype", "error"), [("float32", 0.5), ("float32", float("nan")), ("int8", 1)])
def test_a_corrupted_result_fails_the_comparison(run, monkeypatch, dtype, error):
    def corrupted(*arguments, honest=gemm.run, **options):
        result = honest(*arguments, **options)
        result[3, 5] += error
        return result

    monkeypatch.setattr(gemm, "run", corrupted)
    status, out, _ = run(f"20 20 20 --dtype {dtype}")
    assert (status, out.splitlines()[-1]) == (1, "Compare failed.")


def test_an_error_finding_gives_no_verdict(run, monkeypatch):
    monkeypatch.setattr(Fence, "wait_for", lambda self, number: None)
    status, out, err = run("20 20 20")
    assert status == 3
    assert "error[race]" in err
    assert "Compare" not in out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("0 16 16", "1 or more"),
        ("16 -5 16", "1 or more"),
        ("999999 999999 999999", "of memory"),
        ("16 16 16 8", "no device 8"),
        ("16 16 16 -1", "no device -1"),
        ("16 16 16 --dtype quad", "quad"),
        ("16 16 16 --dtype float64", "cannot multiply float64"),
        ("16 16 16 --policy eager", "pingpong or preload"),
        ("16 16 16 --enable-shuffle-k", "needs --policy preload"),
        ("16 16 16 --l1-tile 64x64", "MxNxK"),
        ("16 16 16 --l0c-stages 2", "256x128x128"),
        ("16 16 16 --swizzle-offset 0", "swizzle offset"),
        ("16 16 16 --a-order diagonal", "'row' or 'column'"),
        ("16 16 16 --chip 910A", "no Fixpipe"),
    ],
)
def test_what_cannot_run_is_refused_with_its_cause(run, line, words):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert words in err


def test_advice_and_progress_are_shown(run, monkeypatch):
    monkeypatch.setattr(command, "_PROGRESS_SECONDS", 0)
    _, out, err = run("16 528 16 --l1-tile 16x16x16 --threads 1")
    assert "enable_l1_resident" in out
    assert "33 of 33 blocks" in err
