"""ascsim run"""

from typing import Annotated

import typer

from ascsim.cli.options import simulating
from ascsim.cli.simulation import RunOptions
from ascsim.report import Record

SETTINGS = {"ignore_unknown_options": True}


@simulating
def command(
    options: RunOptions,
    record: Record,
    context: typer.Context,
    words: Annotated[list[str], typer.Argument(metavar="FILE... [COMPILER FLAGS] [-- ARGS]")],
) -> int:
    """Compile Ascend C sources that have a main, and run them.

    -I, -D and the other flags of the vendor's compiler are accepted. What follows -- goes to the program.
    """
    from ascsim.cli.sources import run_sources

    return run_sources(options, record, words, context.obj)
