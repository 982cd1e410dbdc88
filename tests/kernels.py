"""What tests of Python kernels share."""

import inspect
from pathlib import Path

import ascsim
import ascsim.lang as asc

EXAMPLES = Path(__file__).parent.parent / "examples"


def gm(address, offset=0):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address + offset)
    return tensor


def ub(dtype, address, count):
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, count)


def barrier():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def sync(event, event_id=0):
    """A set and its wait: `sync("MTE2_V")`."""
    asc.set_flag(asc.HardEvent[event], event_id)
    asc.wait_flag(asc.HardEvent[event], event_id)


def findings_of(function, *arguments, blocks=1, chip="A2", core=None, auto_sync=True, **options):
    """Runs a plain function as a kernel and gives its findings, errors included."""
    with ascsim.device(chip, **options):
        try:
            return asc.jit(core=core, auto_sync=auto_sync)(function)[blocks](*arguments).findings
        except ascsim.KernelError as error:
            return error.findings


def verdicts(findings):
    return [f"{finding.severity}[{finding.kind}]" for finding in findings]


def marked(function, mark="HERE"):
    """The numbers of the lines of a function that end in `# HERE`."""
    lines, first = inspect.getsourcelines(function)
    return {first + n for n, line in enumerate(lines) if line.rstrip().endswith(f"# {mark}")}


def lines_of(finding):
    return {site.line for site in finding.sites}
