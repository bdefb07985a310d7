"""A running `herdmask serve`, stand-in servers for it to talk to, and a scene to click on."""

import contextlib
import io
import json
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import requests
from conftest import PROGRAM, ROOT, ffmpeg, run_herdmask
from PIL import Image

# Options for a UA-MHFF network that trains in seconds.
SLIM = ["--size", 64, "--width", 0.1, "--depth", 0, "--adamw", "--threads", 1]


def wait_for(condition, seconds=120):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Running:
    """A herdmask command in the background, until the end of the `with` block."""

    def __init__(self, *arguments, env=None, under=()):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("LABEL_STUDIO_")}
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        with self._log.open("w") as log:
            command = [*under, PROGRAM, *map(str, arguments)]
            env = {**inherited, "HERDMASK_STATE": f"{self._folder.name}/state", **(env or {})}
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        print(self.log)
        self._folder.cleanup()

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for_log(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, self.log
            return match

        return wait_for(found)


class Server(Running):
    """`herdmask serve` on a free port."""

    def __init__(self, *arguments, env=None, wait=True, command="serve", port=0, under=()):
        super().__init__(command, "--port", port, *arguments, env=env, under=under)
        self.url = self.wait_for_log(r"Listening on (\S+)\n")[1]
        if wait:
            wait_for(lambda: self.get("/health").json()["model"] != "loading", seconds=600)

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=120, **options)

    def post(self, path, body=None, **options):
        return requests.post(self.url + path, json=body, timeout=120, **options)


def doctor(*arguments, port=None, model=ROOT / "models/xception-fcn.safetensors", env=None):
    """The faults that it reports, and all that it prints. This model loads fastest."""
    env = dict.fromkeys(["LABEL_STUDIO_URL", "LABEL_STUDIO_HOST", "CVAT_USERNAME"], "") | (
        env or {}
    )
    options = "--port", port or free_port(), "--model", model
    result = run_herdmask("doctor", *options, *arguments, check=False, env=env)
    faults = re.findall(r"^FAULT (.*)", result.stdout, re.M)
    assert result.returncode == bool(faults), result.stderr
    return faults, result.stdout + result.stderr


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


class StandIn:
    """An HTTP server on loopback. `answer(call)` returns (status, body) or (status, body, headers),
    with bytes or JSON for a body, or None to drop the connection."""

    def __init__(self, answer=None):
        self.calls = []
        if answer:
            self.answer = answer
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                target = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                query = dict(parse_qsl(target.query))
                call = Call(self.command, target.path, query, self.headers, body)
                outer.calls.append(call)
                if not (reply := outer.answer(call)):
                    return
                status, body, headers = (*reply, {})[:3]
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                with contextlib.suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in {"Content-Length": len(body), **headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = respond

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def scene(centres=((90, 70), (230, 150)), size=(320, 240), seed=0):
    """Oval animals on grass: the picture, and each one's mask."""
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    pixels = np.random.default_rng(seed).normal((70, 120, 60), 4, (*x.shape, 3))
    masks = [((x - cx) / 45) ** 2 + ((y - cy) / 28) ** 2 < 1 for cx, cy in centres]
    for mask, coat in zip(masks, [(235, 190, 180), (60, 35, 25)], strict=False):
        pixels[mask] = coat
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), masks


def walk_centres(frame):
    return (70 + 5 * frame, 65 + frame), (250 - 6 * frame, 175)


def walk(frame, size=(320, 240)):
    """The scene with its animals on the move."""
    return scene(walk_centres(frame), size)


def write_walk(video, frames):
    video.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for frame in range(frames):
            walk(frame)[0].save(f"{folder}/{frame}.bmp")
        ffmpeg("-i", f"{folder}/%d.bmp", "-pix_fmt", "yuv420p", "-crf", 15, video)
    return video


def pen(number):
    """One of many pictures of a pig and a cow."""
    return scene(
        ((90 + 17 * number, 70 - 3 * number), (230 - 15 * number, 150 + 5 * number)), seed=number
    )


def write_pens(folder, count, widen=0):
    """Pens of two animals. With `widen`, the masks are drawn that many pixels too far down."""
    random = np.random.default_rng(1)
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for index in range(count):
        centres = random.integers((-25, -30), (25, 30), (2, 2)) + np.array([(85, 70), (235, 160)])
        picture, masks = scene(centres[:: random.choice([-1, 1])], seed=index)
        ids = sum((mask | np.roll(mask, widen, 0)) * id for id, mask in enumerate(masks, 1))
        picture.save(folder / f"images/{index}.png")
        Image.fromarray(ids.astype(np.uint8)).save(folder / f"masks/{index}.png")
    return folder


def ids_of(masks):
    return sum(np.uint8(n) * mask for n, mask in enumerate(masks, 1))


def assert_finds(animals, number):
    """That these labels and masks are those of pen(number)."""
    assert sorted(label for label, _ in animals) == ["cow", "pig"]
    for label, mask in animals:
        assert iou(mask, pen(number)[1][label == "cow"]) > 0.85, label


def box_of(mask):
    """Left, top, right and bottom."""
    rows, columns = np.nonzero(mask)
    return [int(n) for n in (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)]


def encoded(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def taken_sideways(picture):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(picture.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=95)


def brush_mask(rle):
    """Decodes a Label Studio brush region of scene()'s size."""
    bits = "".join(f"{byte:08b}" for byte in rle)
    at, values = 53, []
    while len(values) < int(bits[:32], 2):
        width = (3, 4, 8, 16)[int(bits[at + 1 : at + 3], 2)]
        count, at = int(bits[at + 3 : at + 3 + width], 2) + 1, at + 3 + width + 8
        values += [int(bits[at - 8 : at], 2)] * count
    return np.reshape(values, (240, 320, 4))[..., 3] == 255


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def fill(points, shape):
    """The pixels whose centres lie inside the polygon, by the even-odd rule."""
    points = np.reshape(points, (-1, 2)).astype(float)
    crossings = np.zeros((shape[0], shape[1] + 1), int)
    rows = np.arange(shape[0]) + 0.5
    for (x0, y0), (x1, y1) in zip(points, np.roll(points, -1, axis=0), strict=True):
        crossed = np.flatnonzero((y0 <= rows) != (y1 <= rows))
        x = x0 + (rows[crossed] - y0) * (x1 - x0) / ((y1 - y0) or 1)
        crossings[crossed, np.ceil(x - 0.5).clip(0, shape[1]).astype(int)] += 1
    return crossings.cumsum(axis=1)[:, :-1] % 2 == 1


def assert_refused(response, status, cause):
    """The tools drop the body, so the cause must be in the reason phrase too."""
    assert response.status_code == status, response.reason
    assert re.search(cause, response.reason), response.reason
    assert response.json()["error"] == response.reason
