"""Times a Label Studio project's first lesson, and clicks meanwhile, and prints a Markdown table.

    python=$(./herdmask --environment tests/environments/clients.yml)/bin/python
    $python benchmarks/learning.py SET

SET holds images/NAME.jpg, masks/NAME.png and labels.json. Its 1080p images, of pigs, are used.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from clicks_client import serve
from interfaces_runs import process
from PIL import Image
from report import PROGRAM, row, table
from stand_ins import IMAGE_CONFIG, PROJECT, LabelStudio, running, task_of


def time_learning(photos: list[Path], annotated: list[Any], annotation: dict[str, Any]) -> None:
    table("Learning Label Studio's first annotation", "Measure", "Value")
    image, spots = photos[-1].read_bytes(), np.random.default_rng(0)

    def click() -> float:
        time.sleep(0.3)
        x, y = (int(spots.integers(side)) for side in (1920, 1080))
        return 1000 * server.click(image, [(x, y, True)]).seconds

    def submit_and_open(task: int) -> float:
        annotated[:] = [annotation | task_of(photos[0]) | {"id": task}]
        server.send("POST", "/webhook", {"action": "ANNOTATION_CREATED", "project": PROJECT})
        body = {"tasks": [task_of(photos[task])], "project": "1.1", "label_config": IMAGE_CONFIG}
        return server.send("POST", "/predict", body).seconds

    with serve() as server, ThreadPoolExecutor() as pool:
        server.send("POST", "/setup", {"project": "1.1", "schema": IMAGE_CONFIG})
        idle = [click() for _ in range(16)][1:]
        row("The next task opens after, s", f"{submit_and_open(1):.1f}")
        opening, busy = pool.submit(submit_and_open, 2), []
        while not opening.done():
            busy.append(click())
        row(
            "The same with three clicks a second, and the old finder judged",
            f"{opening.result():.1f}",
        )
    for name, clicks in (("before", idle), ("meanwhile", busy)):
        row(f"Median click on a further animal {name}, ms", f"{np.median(clicks):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    folder = parser.parse_args().set
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["HERDMASK_STATE"] = str(scratch / "state")
        (scratch / "images").mkdir()
        photos = [
            Path(shutil.copy(photo, scratch / "images"))
            for photo in sorted((folder / "images").iterdir())
            if Image.open(photo).size == (1920, 1080)
        ]
        mask, tasks = folder / "masks" / f"{photos[0].stem}.png", scratch / "tasks.json"
        process(PROGRAM, "convert", mask.resolve(), "--out", tasks, "--format", "label-studio")
        annotated: list[Any] = []
        with running(LabelStudio(photos, annotated=annotated)) as site:
            os.environ["LABEL_STUDIO_URL"] = site.url
            time_learning(photos, annotated, json.loads(tasks.read_text())[0])


if __name__ == "__main__":
    main()
