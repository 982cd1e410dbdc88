import pytest

from ascsim.report import read_report
from ascsim.report.document import write_report


def test_a_report_reads_back_with_its_version(tmp_path):
    content = {"findings": [{"message": '除以 "零"\udcff'}], "launches": []}
    write_report(tmp_path / "new" / "r.json", content)
    assert read_report(tmp_path / "new" / "r.json") == {"version": 1, **content}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ("[]", "not an ascsim report"),
        ('{"version": 2}', "version 2"),
        ('{"version": 1}', "lacks"),
    ],
)
def test_other_files_are_refused(tmp_path, text, cause):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_report(tmp_path / "r.json")
