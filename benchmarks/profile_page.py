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

# The median milliseconds of a frame at each zoom, from the whole launch down to single steps.
FRAMES = """async () => {
  const view = await timelines.values().next().value, medians = [];
  for (let span = view.whole; span > 500; span /= 4) {
    const times = [];
    for (let i = 0; i < 15; i++) {
      Object.assign(view, { span, from: ((view.whole - span) * i) / 15 });
      const start = performance.now();
      view.draw();
      view.canvas.getContext("2d").getImageData(0, 0, 1, 1);  // makes the browser paint
      times.push(performance.now() - start);
    }
    medians.push(times.sort((a, b) => a - b)[7]);
  }
  return medians;
}"""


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
            page, start = browser.new_page(viewport={"width": 1600, "height": 900}), time.perf_counter()
            page.goto((folder / "profile.html").as_uri())
            page.wait_for_selector("output:has-text('in view')")
            opening, steps = time.perf_counter() - start, launch.timeline.steps
            frames.append(max(page.evaluate(FRAMES)))
            sizes = ", ".join(
                f"{path.name} {path.stat().st_size / 1e6:.1f} MB" for path in sorted(folder.iterdir())
            )
            print(f"{steps.is_work.sum():,} instructions, {len(steps):,} steps with flags: {sizes}")
            print(f"  the page opens in {opening:.1f} s, and its slowest frame takes {frames[-1]:.0f} ms")
        show(
            "writing the profile, against the run",
            writing / simulating,
            at_most=1,
            note=f"{writing:.1f} s of CPU",
        )
        show("a frame, against one with a hundredth of the steps", frames[1] / frames[0], at_most=3)


if __name__ == "__main__":
    main()
