import re
import shutil

import pytest

import ascsim
from ascsim.cli import main
from ascsim.report import read_report


def test_the_version_is_shown(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"ascsim {ascsim.__version__}\n"


def test_chips_lists_each_soc_with_its_cores(capsys):
    assert main(["chips"]) == 0
    assert re.search(r"Ascend910B1 +A2, 910B +dav-2201 +24\+48 +1850 +192/", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nonesuch"], "nonesuch"),
        (["run"], "Missing argument"),
        (["run", "absent.asc"], "absent.asc"),
        (["run", "a.asc", "--chip", "H100"], "unknown chip 'H100'"),
        (["run", "a.asc", "--chip", "950", "--npu-arch=dav-2201"], "dav-2201"),
        (["run", "a.asc", "--core", "both"], "vector, cube, mix"),
        (["run", "a.asc", "--threads", "0"], "threads"),
        (["run", "a.asc", "--threads", "many"], "--threads"),
        (["run", "a.asc", "--chip"], "--chip"),
        (["run", "a.asc", "--timeout", "-1"], "positive"),
        (["run", "a.asc", "--nonesuch"], "--nonesuch"),
        (["run", "a.asc", "--report", "/dev/null/r.json"], "cannot write the report"),
        (["run", "-DN=1"], "no source"),
        (["cc"], "no input files"),
    ],
)
def test_a_wrong_call_names_its_cause_and_gives_2(capsys, words, cause):
    assert main(words) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [("int main() { return oops; }", "bad.asc:1"), ("int other() { return 0; }", "no `main`")],
)
def test_the_report_is_written_when_nothing_could_run(tmp_path, capsys, text, cause):
    (tmp_path / "bad.asc").write_text(text)
    assert main(["run", str(tmp_path / "bad.asc"), "--report", str(tmp_path / "r.json")]) == 2
    report = read_report(tmp_path / "r.json")
    assert (report["findings"], report["launches"]) == ([], [])
    assert cause in report["error"]
    assert cause in capsys.readouterr().err


def test_a_report_never_replaces_a_source(tmp_path):
    source = tmp_path / "kernel.asc"
    source.write_text("int main() {}")
    assert main(["run", "--report", str(source), str(source)]) == 2
    assert source.read_text() == "int main() {}"


@pytest.mark.parametrize("option", ["--no-check", "--core=vector"], ids=["without Typer", "through Typer"])
def test_flags_reach_the_compiler_and_arguments_the_program(tmp_path, capfd, option):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers" / "n.h").write_text("#include <stdio.h>\nconstexpr int n = N;")
    source = tmp_path / "a.asc"
    source.write_text('#include "n.h"\nint main(int, char** v) { printf("%d %s %s", n, v[1], v[2]); }')
    flags = ["-I", str(tmp_path / "my headers"), "-D", "N=5", "-O2", "-pthread", "--npu-arch=dav-3510"]
    assert main(["run", *flags, str(source), option, "--", "--chip", "a b"]) == 0
    assert capfd.readouterr().out == "5 --chip a b"


def test_a_crash_of_host_code_is_named(cli, programs):
    result = cli("run", programs / "scenes.asc", "--", "abort")
    assert result.returncode == 134
    assert "host code" in result.stderr


def test_doctor_runs_a_kernel_and_points_to_env(cli):
    result = cli("doctor", ASCEND_HOME_PATH="/opt/other")
    assert result.returncode == 0, result.stdout
    assert re.search(r"ok +kernel", result.stdout)
    assert re.search(r"note +projects.*/opt/other.*ascsim env", result.stdout)


def test_doctor_names_a_wrong_setting(cli):
    result = cli("doctor", ASCSIM_CHIP="H100")
    assert result.returncode == 2
    assert re.search(r"FAILED +settings +unknown chip", result.stdout)


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_at_a_line_of_a_kernel(cli, execute, programs, tmp_path):
    source = programs / "scenes.asc"
    line = next(n for n, text in enumerate(source.read_text().splitlines(), 1) if "the product" in text)
    assert cli("cc", "-g", "-O0", source, "-o", tmp_path / "debug").returncode == 0
    script = ["set breakpoint pending on", f"break scenes.asc:{line}", "run sound", "print racy", "kill"]
    result = execute(
        "gdb", "-nx", "-batch", *(f"-ex={step}" for step in script), tmp_path / "debug", DEBUGINFOD_URLS=""
    )
    if "ptrace" in result.stderr:
        pytest.skip("tracing is not allowed here")
    assert "$1 = false" in result.stdout, result.stdout + result.stderr
