"""The JSON report."""

import json
import os
from pathlib import Path
from typing import Any

VERSION = 1


def write_report(path: Path, content: dict[str, Any]) -> None:
    """Replaces a regular file in one step, so that nobody reads half a report."""
    text = json.dumps({"version": VERSION, **content}, indent=1) + "\n"
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):  # such as /dev/stdout
            path.write_text(text)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            draft.write_text(text)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(f"cannot write the report to {path}: {error.strerror}") from None


def read_report(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Raises ValueError unless the file is a report of a version that is understood."""
    try:
        report = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(report, dict) or "version" not in report:
        raise ValueError(f"{path} is not an ascsim report")
    if report["version"] != VERSION:
        raise ValueError(f"{path} has format version {report['version']!r}, and this ascsim reads {VERSION}")
    if not all(isinstance(report.get(part), list) for part in ("findings", "launches")):
        raise ValueError(f"{path} lacks its findings or its launches")
    return report
