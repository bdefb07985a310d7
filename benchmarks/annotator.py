"""Times the annotator's page in Chromium, and counts the clicks of a scripted pass.

    python benchmarks/annotator.py DATA/clicks/pig-pens

It needs Playwright, as in tests/environments/clients.yml, and chromium on PATH. The script knows
the true masks and never slips, so its counts are not those of people.
"""

import contextlib
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
from clicks_client import Bitmap, Click, next_click
from playwright.sync_api import Browser, Page, sync_playwright
from report import PROGRAM, row, table

GOOD_ENOUGH, MOST_CLICKS = 0.85, 10
LOOK_SECONDS = 1  # At each new photo, before the first click.
LARGE_FOLDER = 50_000

# Waits for what was asked to be answered and painted, and gives the marks.
SETTLED = """async () => {
  const { app } = await import("./state.js");
  const busy = () => document.getElementById("stage").ariaBusy !== "false" || !app.sheet ||
    (app.suggesting && !app.sheet.item.labelled && !app.sheet.searched);
  do await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  while (busy());
  return app.sheet.now;
}"""


@contextlib.contextmanager
def annotate(browser: Browser, folder: Path) -> Iterator[tuple[Page, str, psutil.Process]]:
    """A blank tab, the page's address and the server, as soon as that listens."""
    command = [str(PROGRAM), "annotate", str(folder), "--port", "0", "--no-browser"]
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            found = next(m for line in process.stderr if (m := re.search(r"is at (\S+)", line)))
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield page, found[1], psutil.Process(process.pid)
        finally:
            page.close()
            process.terminate()


class Script:
    """Outlines every true animal until it is good enough."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.clicks = self.keys = 0
        self.waited = 0.0
        self.scores: list[float] = []
        self.first_clicks: list[float] = []
        self.later_clicks: list[float] = []
        self.marks: dict[str, Any] = page.evaluate(SETTLED)

    def settle(self, start: float) -> None:
        self.marks = self.page.evaluate(SETTLED)
        self.waited += time.perf_counter() - start

    def press(self, key: str) -> None:
        self.keys += 1
        start = time.perf_counter()
        self.page.keyboard.press(key)
        self.settle(start)

    def press_button(self, selector: str, index: int) -> None:
        self.clicks += 1
        start = time.perf_counter()
        self.page.locator(selector).nth(index).dispatch_event("click")
        self.settle(start)

    def open_photo(self, ids: Any) -> None:
        self.known: Bitmap = ids != 255
        self.animals = [ids == n for n in np.unique(ids) if 0 < n < 255]
        box = self.page.locator("#picture img").bounding_box()
        assert box
        self.box, self.fresh = box, True
        time.sleep(LOOK_SECONDS)

    def mask(self, animal: dict[str, Any]) -> Bitmap:
        pixels = np.zeros(self.known.shape, np.uint8)
        for ring in animal["rings"]:
            cv2.fillPoly(pixels, [np.round((np.array(ring) - 0.5) * 16).astype(int)], 1, shift=4)
        return np.logical_and(pixels, self.known)

    def click(self, click: Click, another: bool) -> None:
        scale = self.box["width"] / self.known.shape[1]
        x, y = self.box["x"] + (click[0] + 0.5) * scale, self.box["y"] + (click[1] + 0.5) * scale
        # The live outline is asked for beside the click, so it is in the way and of no help.
        self.page.mouse.move(x + 3, y)
        self.page.evaluate(SETTLED)
        if another:
            self.page.keyboard.down("Shift")
        self.clicks += 1
        start = time.perf_counter()
        self.page.mouse.click(x, y, button="left" if click[2] else "right")
        self.settle(start)
        self.page.keyboard.up("Shift")
        times = self.page.evaluate(
            """() => {
              const times = performance.getEntriesByName("click").map((one) => one.duration);
              performance.clearMeasures();
              return times;
            }"""
        )
        (self.first_clicks if self.fresh else self.later_clicks).extend(times)
        self.fresh = False

    def correct(self, truth: Bitmap, mask: Bitmap) -> None:
        clicks: list[Click] = []
        while iou(mask, truth) < GOOD_ENOUGH and len(clicks) < MOST_CLICKS:
            clicks.append(next_click(truth & ~mask, mask & ~truth, clicks))
            self.click(clicks[-1], another=len(clicks) == 1 and not mask.any())
            if not self.marks["draft"]["clicks"]:  # That reopened a neighbour.
                break
            mask = self.mask(self.marks["draft"]["animal"])
        self.scores.append(iou(mask, truth))

    def label_photo(self) -> None:
        """Rejects wrong suggestions, accepts and corrects the others, and adds what is missing."""
        masks = [self.mask(animal) for animal in self.marks["suggestions"]]
        matches = [[iou(mask, truth) > 0.5 for truth in self.animals] for mask in masks]
        for index in reversed(range(len(masks))):
            if not any(matches[index]):
                self.press_button(".suggested [title=Reject]", index)
        kept = [(mask, m.index(True)) for mask, m in zip(masks, matches, strict=True) if any(m)]
        if kept:
            self.press("Shift+Enter")
        for index, (mask, animal) in enumerate(kept):
            if iou(mask, self.animals[animal]) < GOOD_ENOUGH:
                self.press_button("#animals .row", index)
            self.correct(self.animals[animal], mask)
        for animal in sorted(set(range(len(self.animals))) - {animal for _, animal in kept}):
            self.correct(self.animals[animal], np.zeros_like(self.known))


def iou(a: Bitmap, b: Bitmap) -> float:
    return int(np.count_nonzero(a & b)) / int(np.count_nonzero(a | b))


def one_pass(browser: Browser, data: Path, finding: bool) -> Script:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(data / "images", Path(scratch) / "images")
        with annotate(browser, folder) as (page, address, server):
            page.goto(address)
            page.locator("#model.ready").wait_for(timeout=600_000)
            script, before = Script(page), sum(server.cpu_times()[:2])
            for number in range(len(list(folder.iterdir()))):
                if number > 0:
                    script.press("d")
                name = Path(page.inner_text("#title")).stem
                script.open_photo(cv2.imread(f"{data}/masks/{name}.png", cv2.IMREAD_UNCHANGED))
                script.label_photo()
                if finding and number == 0:
                    script.press("f")
            script.press("Space")
            processor = sum(server.cpu_times()[:2]) - before
    count = len(script.scores)
    each = [script.clicks, script.keys, script.waited, processor]
    row(
        "Find the rest after the first photo" if finding else "Clicks alone",
        count,
        *(f"{total / count:.2f}" for total in each),
        f"{statistics.mean(script.scores):.3f}",
    )
    return script


def open_large_folder(browser: Browser, photo: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        first = shutil.copy(photo, f"{scratch}/pen 0.jpg")
        for number in range(1, LARGE_FOLDER):
            os.link(first, f"{scratch}/pen {number}.jpg")
        with annotate(browser, Path(scratch)) as (page, address, _):
            start = time.perf_counter()
            page.goto(address)
            page.evaluate(SETTLED)
            seconds = time.perf_counter() - start
            assert f"{LARGE_FOLDER:,}" in page.inner_text("#count")
            return seconds


def main(data: Path) -> None:
    with sync_playwright() as playwright:
        # An emulated GPU would take more of the processor than herdmask does.
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        each = ["Clicks", "Keys", "Seconds waited", "Server's processor seconds"]
        table(f"For each animal, to an IoU of {GOOD_ENOUGH}", "Pass", "Animals", *each, "IoU")
        plain = one_pass(browser, data, finding=False)
        one_pass(browser, data, finding=True)

        table("From click to painted outline", "Click", "Count", "Median, ms", "95th percentile")
        for name, times in [
            ("On an encoded photo", plain.later_clicks),
            (f"The first, {LOOK_SECONDS} s after moving on", plain.first_clicks[1:]),
        ]:
            row(name, len(times), *(f"{t:.0f}" for t in np.percentile(times, [50, 95])))
        seconds = open_large_folder(browser, min((data / "images").iterdir()))
        print(f"\nA folder of {LARGE_FOLDER:,} photos shows its list and first in {seconds:.2f} s.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
