"""From a kernel-only file to its result in a new process, against `python -c "import numpy"`."""

import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import ROOT, best_times, show

RUN = """
import sys, numpy as np, ascsim
x, y, z = np.ones((3, 8192), np.float16)
ascsim.load(sys.argv[1]).div_kernel[1](x + x, y, z, x.size)
assert (z == 2).all()
"""


def python(*arguments):
    subprocess.run([sys.executable, "-c", *arguments], check=True)


def main():
    text = (ROOT / "examples" / "div.asc").read_text().partition("int main()")[0]
    kernel = "".join(
        line for line in text.splitlines(True) if "#include <" not in line and "acl.h" not in line
    )
    edits = itertools.count(time.time_ns())
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "div.asc"

        def edit_and_run():
            source.write_text(f"{kernel}\nconstexpr long kEdit = {next(edits)};\n")
            python(RUN, source)

        numpy, edited, unchanged = best_times(
            lambda: python("import numpy"), edit_and_run, lambda: python(RUN, source)
        )
    show(
        "from an edit to the result, over importing NumPy", edited / numpy, at_most=15, note=f"{edited:.2f} s"
    )
    show("the same with no edit", unchanged / numpy, at_most=4, note=f"{unchanged:.2f} s")


if __name__ == "__main__":
    main()
