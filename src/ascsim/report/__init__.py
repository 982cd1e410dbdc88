"""What a run leaves behind for people and for tools."""

from ascsim.report.document import read_report
from ascsim.report.record import Record

__all__ = ["Record", "read_report"]
