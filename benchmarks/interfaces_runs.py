"""One run of one job through one interface."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clicks_client import Server, serve
from herds import FRAMES_A_CHUNK
from report import PROGRAM, ROOT, mebibytes
from stand_ins import IMAGE_CONFIG, VIDEO_CONFIG, Cvat, LabelStudio, running, task_of


@dataclass
class Cost:
    seconds: float
    mebibytes: float
    with_start: float | None = None  # Of the whole process, where that is what a user waits for.


@dataclass
class Input:
    job: str
    folder: Path
    size: tuple[int, int]
    count: int
    rings: list[Any]
    centres: list[tuple[int, int]]

    @property
    def has_results(self) -> bool:
        """A video of one frame has only its seed."""
        return self.job != "track" or self.count > 1

    @property
    def photos(self) -> list[Path]:
        return sorted((self.folder / "images").iterdir())

    def arguments(self) -> list[object]:
        if self.job == "click":
            return [self.photos[0], *(number for centre in self.centres for number in centre)]
        if self.job == "track":
            return [self.folder / "pen.mp4", self.folder / "00000.png"]
        return [self.folder / "images"]


def process(*command: object) -> tuple[Cost, str]:
    """With a state folder of its own, so that nothing is reused."""
    with tempfile.TemporaryDirectory() as scratch:
        env = {**os.environ, "HERDMASK_STATE": scratch, "HERDMASK_LOG": "warn"}
        env |= {"CVAT_ACCESS_TOKEN": "token", "LABEL_STUDIO_API_KEY": "token"}
        env |= {"PYTHONPATH": str(ROOT / "build/python")}
        start = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, cwd=scratch, env=env
        )
        assert child.stdout
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        raise RuntimeError(f"Failed: {command}")
    return Cost(seconds, usage.ru_maxrss / 1024, seconds), output


def self_timed(*command: object) -> Cost:
    cost, output = process(*command)
    seconds, masks = output.split()
    if int(masks) == 0:
        raise RuntimeError(f"No masks from {command}")
    return Cost(float(seconds), cost.mebibytes, cost.with_start)


def core(given: Input) -> Cost:
    return self_timed(PROGRAM.with_name("core_benchmark"), given.job, *given.arguments())


def core_from_boxes(given: Input) -> Cost:
    """Label Studio's video has only boxes, which have to be outlined before they are tracked."""
    boxes = [[*ring.min(0).tolist(), *(ring.max(0) - ring.min(0)).tolist()] for ring in given.rings]
    images = [{"id": 1, "file_name": "00000.png"}]
    seed = given.folder / "boxes.json"
    seed.write_text(
        json.dumps({"images": images, "annotations": [{"image_id": 1, "bbox": b} for b in boxes]})
    )
    return self_timed(PROGRAM.with_name("core_benchmark"), "track", given.folder / "pen.mp4", seed)


def python(given: Input) -> Cost:
    script = Path(__file__).with_name("interfaces_python.py")
    cost = self_timed(sys.executable, script, given.job, *given.arguments())
    return Cost(cost.seconds, cost.mebibytes)


def command_line(given: Input) -> Cost | None:
    source, *rest = given.arguments()
    if given.job == "label":
        return process(PROGRAM, "label", source, "--out", "masks")[0]
    if given.job == "track":
        return process(PROGRAM, "track", source, "--seed", *rest, "--out", "masks")[0]
    if len(given.centres) > 1:
        return None
    return process(PROGRAM, "segment", source, "--click", "{},{}".format(*rest), "--out", "a.json")[
        0
    ]


@contextlib.contextmanager
def served(cost: Cost, *command: str | Path) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as state, serve(*command, "--state", state) as server:
        yield server
        cost.mebibytes = mebibytes(server.process)


def cvat_routes(given: Input) -> Cost:
    with served(cost := Cost(0, 0), "serve") as server:
        if given.job == "click":
            image = given.photos[0].read_bytes()
            replies = (server.click(image, [(x, y, True)]) for x, y in given.centres)
        else:
            replies = (
                server.call("herdmask-label", p.read_bytes(), {"threshold": 0})
                for p in given.photos
            )
        cost.seconds = sum(reply.seconds for reply in replies)
    return cost


def cvat_command(given: Input) -> Cost:
    if given.job == "label":
        job = Cvat(given.photos, given.count, given.size)
    else:
        chunks = sorted((given.folder / "chunks").iterdir(), key=lambda file: int(file.stem))
        shape = {"type": "polygon", "frame": 0, "label_id": 1, "source": "manual"}
        shapes = [shape | {"id": n, "points": ring.tolist()} for n, ring in enumerate(given.rings)]
        job = Cvat(chunks, given.count, given.size, FRAMES_A_CHUNK, shapes)
    with running(job) as site:
        cost = process(PROGRAM, "cvat", given.job, "--url", site.url, "--job", 1)[0]
    assert site.bytes_stored > 200 or not given.has_results
    return cost


def label_studio_routes(given: Input) -> Cost:
    def click(x: int, y: int) -> dict[str, Any]:
        width, height = given.size
        point = {"type": "keypoint", "from_name": "click", "to_name": "image", "is_positive": True}
        place = {"x": 100 * x / width, "y": 100 * y / height}
        return {"context": {"result": [point | {"value": place}]}}

    photos = given.photos
    calls = [(photos[0], click(*centre)) for centre in given.centres]
    with (
        running(LabelStudio(photos)) as site,
        served(cost := Cost(0, 0), "serve", "--label-studio-url", site.url) as server,
    ):
        for photo, params in calls if given.job == "click" else [(p, {}) for p in photos]:
            body = {"tasks": [task_of(photo)], "label_config": IMAGE_CONFIG, "params": params}
            reply = server.send("POST", "/predict", body)
            assert photo != photos[0] or json.loads(reply.body)["results"][0]["result"]
            cost.seconds += reply.seconds
    return cost


def label_studio_command(given: Input) -> Cost:
    def box(ring: Any) -> dict[str, Any]:
        (x, y), (right, bottom) = (
            100 * corner / given.size for corner in (ring.min(0), ring.max(0))
        )
        key = {
            "frame": 1,
            "enabled": True,
            "x": x,
            "y": y,
            "width": right - x,
            "height": bottom - y,
        }
        names = {"id": f"{x} {y}", "from_name": "track", "to_name": "video"}
        return names | {"type": "videorectangle", "value": {"sequence": [key]}}

    if given.job == "label":
        project = LabelStudio(given.photos)
    else:
        video = given.folder / "pen.mp4"
        work = {"annotations": [{"result": list(map(box, given.rings))}]}
        project = LabelStudio([video], VIDEO_CONFIG, [task_of(video) | work])
    with running(project) as site:
        cost = process(PROGRAM, "label-studio", given.job, "--url", site.url, "--project", 1)[0]
    assert site.bytes_stored > 200 or not given.has_results
    return cost


class Page:
    """The calls that the annotator's page makes. annotator.py times the browser's share."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.keys = [item[0] for item in self.call("GET", "folder")["items"]]

    def call(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.server.send(method, f"/annotator/api/{path}", body).body)

    def start_tracking(self, rings: list[Any]) -> None:
        sheet = f"sheet/{self.keys[0]}/0"
        animals = [
            {"id": n, "label": "animal", "rings": [r.tolist()]} for n, r in enumerate(rings, 1)
        ]
        self.call(
            "PUT", sheet, {"animals": animals, "revision": self.call("GET", sheet)["revision"]}
        )
        self.call("PUT", f"timeline/{self.keys[0]}", {"following": True})

    def timeline(self) -> Any:
        timeline = self.call("GET", f"timeline/{self.keys[0]}")
        if timeline["error"]:
            raise RuntimeError(timeline["error"])
        return timeline


def page(given: Input, different: int) -> Cost:
    """It knows a photo by its file, so it goes round the different ones where photos repeat."""
    with tempfile.TemporaryDirectory(dir=given.folder) as scratch:
        for file in [given.folder / "pen.mp4"] if given.job == "track" else given.photos:
            os.link(file, Path(scratch, file.name))
        with served(cost := Cost(0, 0), "annotate", scratch, "--no-browser") as server:
            start, tab = time.perf_counter(), Page(server)
            if given.job == "click":
                for x, y in given.centres:
                    clicks = [{"x": x, "y": y, "positive": True}]
                    tab.call("POST", f"outline/{tab.keys[0]}", {"clicks": clicks})
            elif given.job == "label":
                for number in range(given.count):
                    tab.call("POST", f"find/{tab.keys[number % different]}", [])
            else:
                tab.start_tracking(given.rings)
                while tab.timeline()["running"]:
                    time.sleep(min(0.5, (time.perf_counter() - start) / 50))
            cost.seconds = time.perf_counter() - start
    return cost
