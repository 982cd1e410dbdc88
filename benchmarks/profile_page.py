"""Profiles a matmul of a million instructions, and times the page in headless Chromium."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import show
from playwright.sync_api import sync_playwright

import ascsim
from ascsim.gemm import matmul
from ascsim.report.profiling import Profile

FRAMES = 20
DRAW = """async ([zoom, frames]) => {
  const view = await timelines.values().next().value, span = view.whole / zoom;
  for (let i = 0; i < frames; i++) {
    Object.assign(view, { span, from: ((view.whole - span) * i) / frames });
    view.draw();
    view.canvas.getContext("2d").getImageData(0, 0, 1, 1);  // makes the browser paint
  }
}"""


def browser_costs(browser, path):
    """Seconds of the page's thread: to open it, and for a frame at the zoom where that takes longest."""
    page = browser.new_page(viewport={"width": 1600, "height": 900})
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def used():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    page.goto(path.as_uri())
    page.wait_for_selector("output:has-text('in view')")
    marks = [used()]
    for power in range(7):
        page.evaluate(DRAW, [4**power, FRAMES])
        marks.append(used())
    return marks[0], np.diff(marks).max() / FRAMES


def profiled(size, folder):
    """The launch, and the seconds of CPU to simulate it and to write its profile."""
    a, start = np.ones((size, size), np.float16), time.process_time()
    with ascsim.device("950", timing=True) as device:
        matmul(a, a, l1_tile=(64, 64, 128), l0_tile=(64, 64, 32))
    middle, profile = time.process_time(), Profile()
    profile.add_launch(device.launches[0])
    profile.write(folder)
    return device.launches[0], middle - start, time.process_time() - middle


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        frames = []
        for size in (768, 3456):
            folder = Path(scratch, str(size))
            launch, simulating, writing = profiled(size, folder)
            opening, frame = browser_costs(browser, folder / "profile.html")
            steps = launch.timeline.steps
            frames.append(frame)
            sizes = ", ".join(
                f"{path.name} {path.stat().st_size / 1e6:.1f} MB" for path in sorted(folder.iterdir())
            )
            print(f"{steps.is_work.sum():,} instructions, {len(steps):,} steps with flags: {sizes}")
            print(f"  opening takes {opening:.2f} s of CPU, and the slowest frame takes {frame * 1e3:.0f} ms")
        show(
            "writing the profile, against the run",
            writing / simulating,
            at_most=1,
            note=f"{writing:.1f} s of CPU",
        )
        show("a frame, against one with a hundredth of the steps", frames[1] / frames[0], at_most=3)


if __name__ == "__main__":
    main()
