"""Keeps one server under mixed load, and prints its latency and memory as time goes by.

    python=$(./herdmask --environment tests/environments/clients.yml)/bin/python
    $python benchmarks/load.py SET [--minutes 30]

Eight people click through CVAT's route, the page tracks a video over and over, a Label Studio
project keeps getting annotations to learn from, and other clients stall or vanish. SET is as for
interfaces.py.
"""

import argparse
import base64
import itertools
import json
import random
import re
import socket
import struct
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from clicks_client import Click, Server, serve
from herds import Herd, outlines
from interfaces_runs import Page
from report import mebibytes, row, table
from stand_ins import IMAGE_CONFIG, PROJECT, LabelStudio, running, task_of

PEOPLE, ANIMALS, FRAMES = 8, 6, 360
SECONDS_BETWEEN_CLICKS, SECONDS_BETWEEN_ANNOTATIONS = 1, 45


@dataclass
class Load:
    server: Server
    folder: Path
    project: LabelStudio
    stop: threading.Event = field(default_factory=threading.Event)
    first_clicks: list[float] = field(default_factory=list)
    later_clicks: list[float] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)
    frames: int = 0

    def __post_init__(self) -> None:
        self.photo = self.project.files[0].read_bytes()
        self.rings = outlines(self.folder / "photos/00000.png")

    def new_photo(self) -> bytes:
        """Bytes after a JPEG's end make it new to the cache."""
        return self.photo + random.randbytes(8)

    def person(self) -> None:
        """Three clicks on each animal of a new photo."""
        image, times = self.new_photo(), self.first_clicks
        for ring in self.rings:
            clicks: list[Click] = []
            for outwards in (0.1, 0.8, 1.2):
                if self.stop.wait(random.uniform(0.5, 1.5) * SECONDS_BETWEEN_CLICKS):
                    return
                x, y = ring.mean(0) + outwards * (random.choice(list(ring)) - ring.mean(0))
                clicks.append((int(max(x, 0)), int(np.clip(y, 0, 1079)), outwards < 1))
                times.append(self.server.click(image, clicks).seconds)
                times = self.later_clicks

    def video(self) -> None:
        """A seed that differs a little leaves no saved work to reuse."""
        tab, before = Page(self.server), self.frames
        rings = outlines(self.folder / "video/00000.png")
        tab.start_tracking([ring + np.random.default_rng().random(2) for ring in rings])
        while not self.stop.wait(1):
            timeline = tab.timeline()
            self.frames = before + timeline["reached"]
            if not timeline["running"]:
                return

    def annotation(self) -> None:
        shift = np.random.default_rng().random(2)
        region = {"type": "polygonlabels", "from_name": "outline", "to_name": "image"}
        points = [((ring + shift) * 100 / (1920, 1080)).tolist() for ring in self.rings]
        result = [region | {"value": {"points": p, "polygonlabels": ["animal"]}} for p in points]
        self.project.annotated[:] = [
            task_of(self.project.files[0]) | {"annotations": [{"result": result}]}
        ]
        self.server.send("POST", "/webhook", {"action": "ANNOTATION_UPDATED", "project": PROJECT})
        self.stop.wait(SECONDS_BETWEEN_ANNOTATIONS)

    def bad_clients(self) -> None:
        """They stall or vanish in the head, in the body, or before reading the reply."""
        stalled: deque[socket.socket] = deque()
        for share, vanishes in itertools.cycle(itertools.product((0.00001, 0.5, 1), (False, True))):
            image = base64.b64encode(self.new_photo()).decode()
            body = json.dumps({"image": image, "pos_points": [self.rings[0].mean(0).tolist()]})
            request = f"POST / HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            client = socket.create_connection(("127.0.0.1", self.server.port))
            client.sendall(request[: int(share * len(request))])
            if vanishes:
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                client.close()
            else:
                stalled.append(client)
            if len(stalled) > 20:
                stalled.popleft().close()
            if self.stop.wait(2):
                return

    def repeat(self, work: Callable[[], None]) -> None:
        while not self.stop.is_set():
            try:
                work()
            except (OSError, RuntimeError) as error:
                self.failures[f"{work.__name__}: {error}"] += 1
                self.stop.wait(1)


def watch(load: Load, minutes: float, log: Path) -> None:
    columns = (
        "Later clicks",
        "Median, ms",
        "95th percentile",
        "First clicks' median",
        "Frames tracked",
    )
    table("Under mixed load", "Minutes", *columns, "Lessons", "Median MiB", "Most MiB")

    def report(name: object, later: list[float], first: list[float], memory: list[float]) -> None:
        times = [*np.percentile(later, [50, 95]), np.median(first)]
        lessons = len(re.findall("learned to find|kept its finder", log.read_text()))
        sizes = (f"{size:.0f}" for size in (np.median(memory), max(memory)))
        row(name, len(later), *(f"{1000 * t:.0f}" for t in times), load.frames, lessons, *sizes)

    memory: list[float] = []
    start = time.monotonic()
    for part in range(1, 7):
        later, first, samples = len(load.later_clicks), len(load.first_clicks), len(memory)
        while time.monotonic() < start + part * minutes * 10:
            time.sleep(1)
            memory.append(mebibytes(load.server.process, "VmRSS"))
        name = f"To {part * minutes / 6:g}"
        report(name, load.later_clicks[later:], load.first_clicks[first:], memory[samples:])
    report("All", load.later_clicks, load.first_clicks, memory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--minutes", type=float, default=30)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, log = Path(name), Path(name, "log")
        herd = Herd(asked.set, (1920, 1080), ANIMALS)
        herd.write_photos(folder / "photos", 4, 4)
        herd.write_video(folder / "video", FRAMES)
        project = LabelStudio(sorted((folder / "photos/images").iterdir()))
        command = "annotate", folder / "video/pen.mp4", "--no-browser", "--state", folder / "state"
        with (
            log.open("w") as log_file,
            running(project) as site,
            serve(*command, "--label-studio-url", site.url, log=log_file) as server,
        ):
            server.send("POST", "/setup", {"project": "1.1", "schema": IMAGE_CONFIG})
            load = Load(server, folder, project)
            jobs = [load.person] * PEOPLE + [load.video, load.annotation, load.bad_clients]
            threads = [threading.Thread(target=load.repeat, args=(job,)) for job in jobs]
            for thread in threads:
                thread.start()
            try:
                watch(load, asked.minutes, log)
            finally:
                load.stop.set()
                for thread in threads:
                    thread.join()
            statuses = Counter[str]()
            metrics = server.send("GET", "/metrics").body.decode()
            for status, count in re.findall(r'_count\{.*status="(\d+)"\} (\d+)', metrics):
                statuses[status] += int(count)
        print(f"\nReplies by status: {dict(statuses)}. Clients' failures: {dict(load.failures)}.")
        warnings = re.findall(r" (?:warning|error) (.*)", log.read_text())
        print(f"Warnings in the log: {len(warnings)} {warnings[:3]}")


if __name__ == "__main__":
    main()
