"""How an instruction refuses a call."""

from ascsim.isa.symbolic import Int, between


class Fault(Exception):
    """Ends the core with an error finding. The message follows the instruction's name."""

    def __init__(self, kind: str, message: str, fix: str = "") -> None:
        super().__init__(message)
        self.kind, self.message, self.fix = kind, message, fix


def unsupported(message: str, fix: str = "") -> Fault:
    return Fault("unsupported", message, fix)


def bad_argument(message: str, fix: str = "") -> Fault:
    return Fault("bad-argument", message, fix)


def require_range(name: str, value: Int, low: Int, high: Int) -> None:
    if not between(value, low, high):
        raise bad_argument(f"{name} is {value}, outside [{low}, {high}]")


def require_multiple(name: str, value: Int, multiple: int) -> None:
    if value % multiple:
        raise bad_argument(f"{name} is {value}, which is not a multiple of {multiple}")
