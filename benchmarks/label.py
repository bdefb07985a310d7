"""Times labelling through each interface on one set of 1080p images, and prints Markdown tables.

Run it on an idle machine, after `./herdmask --build herdmask python_package`:

    python=$(./herdmask --environment tests/environments/clients.yml)/bin/python
    PYTHONPATH=build/python $python benchmarks/label.py SET

SET holds images/NAME.jpg, masks/NAME.png and labels.json.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import herdmask
import numpy as np
from PIL import Image
from report import PROGRAM, row, table

# isort: split
# It imports PyPI's OpenCV, which has to come after herdmask.
from clicks_client import Server, serve

PROJECT = {"id": 1, "created_at": "1970-01-01T00:00:01Z"}
CONFIG = """<View><Image name="image" value="$image"/>
<PolygonLabels name="outline" toName="image"><Label value="pig"/></PolygonLabels></View>"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def run(*arguments: object) -> None:
    subprocess.run([PROGRAM, *map(str, arguments)], check=True, capture_output=True)


def post(server: Server, path: str, body: object) -> Any:
    with server.connect() as connection:
        connection.request("POST", path, json.dumps(body).encode())
        response = connection.getresponse()
        content = response.read()
    if response.status != 200:
        raise RuntimeError(f"{response.status} {response.reason}")
    return content


def task_of(photo: Path) -> dict[str, Any]:
    return {"id": 1, "data": {"image": f"/data/upload/1/{photo.name}"}}


def predict(server: Server, photos: list[Path]) -> None:
    body = {"tasks": list(map(task_of, photos)), "project": "1.1", "label_config": CONFIG}
    if not all(json.loads(post(server, "/predict", body))["results"]):
        raise RuntimeError("A task got no prediction")


@contextlib.contextmanager
def label_studio(photos: list[Path], annotated: list[Any]) -> Iterator[None]:
    """As much of its API as learning and predicting call, for the servers started meanwhile."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            tasks = annotated if "greater" in self.path else list(map(task_of, photos[1:]))
            reply = {**PROJECT, "label_config": CONFIG, "tasks": tasks, "total": len(tasks)}
            file = photos[0].with_name(Path(self.path).name[:99])
            body = file.read_bytes() if file in photos else json.dumps(reply).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        os.environ["LABEL_STUDIO_URL"] = f"http://127.0.0.1:{site.server_port}"
        yield
        site.shutdown()


def time_interfaces(photos: list[Path], scratch: Path) -> None:
    table(f"Labelling {len(photos)} images with the built-in finder", "Through", "ms an image")

    def report(name: str, taken: float) -> None:
        row(name, f"{1000 * taken / len(photos):.0f}")

    finder = herdmask.load().finder()
    pixels = [np.array(Image.open(photo).convert("RGB")) for photo in photos]
    finder.find(pixels[0][::-1])
    report("Python, from arrays", sum(seconds(finder.find, rgb) for rgb in pixels))
    for out in ("masks", "coco.json"):
        taken = seconds(run, "label", photos[0].parent, "--out", scratch / out)
        report(f"`herdmask label --out {out}`, start to finish", taken)
    with serve() as server:
        calls = (server.call("herdmask-label", p.read_bytes(), {"threshold": 0}) for p in photos)
        report("CVAT's detector", sum(reply.seconds for reply in calls))
    with serve() as server:
        report("Label Studio, one batch", seconds(predict, server, photos))
        report("Label Studio, task by task", sum(seconds(predict, server, [p]) for p in photos))


def time_learning(photos: list[Path], annotated: list[Any], annotation: dict[str, Any]) -> None:
    table("Learning Label Studio's first annotation", "Measure", "Value")
    image, spots = photos[-1].read_bytes(), np.random.default_rng(0)

    def click() -> float:
        time.sleep(0.3)
        x, y = (int(spots.integers(side)) for side in (1920, 1080))
        return 1000 * server.click(image, [(x, y, True)]).seconds

    def submit_and_open(task: int) -> float:
        annotated[:] = [annotation | task_of(photos[0]) | {"id": task}]
        post(server, "/webhook", {"action": "ANNOTATION_CREATED", "project": PROJECT})
        return seconds(predict, server, [photos[task]])

    with serve() as server, ThreadPoolExecutor() as pool:
        post(server, "/setup", {"project": "1.1", "schema": CONFIG})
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
        run("convert", mask, "--out", tasks, "--format", "label-studio")
        annotated: list[Any] = []
        with label_studio(photos, annotated):
            time_interfaces(photos, scratch)
            time_learning(photos, annotated, json.loads(tasks.read_text())[0])


if __name__ == "__main__":
    main()
