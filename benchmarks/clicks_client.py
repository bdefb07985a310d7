"""A running `herdmask serve`, CVAT's calls to it, and the simulated person who clicks."""

import base64
import contextlib
import http.client
import json
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from numpy.typing import NDArray
from report import PROGRAM

Bitmap = NDArray[np.bool_]
Click = tuple[int, int, bool]


@dataclass
class Reply:
    body: bytes
    seconds: float  # From opening the connection to the reply's last byte.
    engine_seconds: float

    def mask(self, shape: tuple[int, ...]) -> Bitmap:
        mask = np.zeros(shape, bool)
        for found in json.loads(self.body)["shapes"]:
            *runs, left, top, right, bottom = found["points"]
            pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
            mask[top : bottom + 1, left : right + 1] = pixels.reshape(bottom - top + 1, -1)
        return mask


@dataclass
class Server:
    port: int
    process: int
    seconds_to_start: float = 0

    def connect(self) -> contextlib.closing[http.client.HTTPConnection]:
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port))

    def health(self) -> tuple[str, float]:
        start = time.perf_counter()
        with self.connect() as connection:
            connection.request("GET", "/health")
            return json.load(connection.getresponse())["model"], time.perf_counter() - start

    def click(self, image: bytes, clicks: list[Click]) -> Reply:
        """As CVAT 2.80 calls: a new connection, the whole image, and each kind of click apart."""
        points = {
            key: [(x + 0.5, y + 0.5) for x, y, positive in clicks if positive == kind]
            for key, kind in (("pos_points", True), ("neg_points", False))
        }
        return self.call("herdmask-click", image, points)

    def call(self, function: str, image: bytes, fields: Mapping[str, object]) -> Reply:
        body = b'{"image": "%s", %s' % (base64.b64encode(image), json.dumps(fields)[1:].encode())
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "CVAT/2.80.0",
            "x-nuclio-function-name": function,
        }
        return self.send("POST", "/api/function_invocations", body, headers)

    def send(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """`body` is bytes, or else goes as JSON."""
        sent = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        start = time.perf_counter()
        with self.connect() as connection:
            connection.request(method, path, sent, headers or {})
            response = connection.getresponse()
            content = response.read()
        seconds = time.perf_counter() - start
        if response.status != 200:
            raise RuntimeError(f"{response.status} {response.reason}")
        timing = response.headers.get("Server-Timing", "engine;dur=0")
        return Reply(content, seconds, float(timing.split("=")[1]) / 1e3)


@contextlib.contextmanager
def serve(*command: str | Path, log: IO[str] | int = subprocess.DEVNULL) -> Iterator[Server]:
    """`command` takes the place of `serve`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    start = time.perf_counter()
    arguments = [PROGRAM, *(command or ["serve"]), "--port", str(port)]
    with subprocess.Popen(arguments, stderr=log) as process:
        try:
            server, state = Server(port, process.pid), "loading"
            while state == "loading" and process.poll() is None:
                time.sleep(0.01)
                with contextlib.suppress(ConnectionError):
                    state = server.health()[0]
            server.seconds_to_start = time.perf_counter() - start
            yield server
        finally:
            process.terminate()


def _deepest(error: Bitmap, clicks: list[Click]) -> tuple[float, int, int]:
    left, top, width, height = cv2.boundingRect(error.view(np.uint8))
    if width == 0:
        return 0, 0, 0
    bordered = np.pad(error[top : top + height, left : left + width], 1).view(np.uint8)
    depth = cv2.distanceTransform(bordered, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    for x, y, _ in clicks:
        if 0 <= x - left < width and 0 <= y - top < height:
            depth[y - top, x - left] = 0
    line, column = divmod(int(depth.argmax()), width)
    return float(depth[line, column]), left + column, top + line


def next_click(missed: Bitmap, extra: Bitmap, clicks: list[Click]) -> Click:
    """RITM's protocol, written apart from herdmask's own clicker so that each checks the other."""
    add, remove = _deepest(missed, clicks), _deepest(extra, clicks)
    return (add[1], add[2], True) if add[0] > remove[0] else (remove[1], remove[2], False)
