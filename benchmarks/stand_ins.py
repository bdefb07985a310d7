"""As much of CVAT's and Label Studio's servers as herdmask calls, answering from files at once."""

import contextlib
import io
import json
import threading
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

PROJECT = {"id": 1, "created_at": "1970-01-01T00:00:01Z"}
IMAGE_CONFIG = """<View><Image name="image" value="$image"/>
<PolygonLabels name="outline" toName="image"><Label value="animal"/><Label value="pig"/>
</PolygonLabels>
<KeyPoint name="click" toName="image" smartOnly="true"/></View>"""
VIDEO_CONFIG = """<View><Video name="video" value="$image" frameRate="25"/>
<VideoRectangle name="track" toName="video"/></View>"""


@dataclass
class Site:
    url: str = ""
    bytes_stored: int = 0


@contextlib.contextmanager
def running(answer: Callable[[str, dict[str, str]], object]) -> Iterator[Site]:
    """`answer` gives bytes or JSON for the path and query of a GET. Writes are only counted."""
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        def reply(self, content: object) -> None:
            body = content if isinstance(content, bytes) else json.dumps(content).encode()
            with contextlib.suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def do_GET(self) -> None:
            target = urlsplit(self.path)
            self.reply(answer(target.path, dict(parse_qsl(target.query))))

        def do_POST(self) -> None:
            site.bytes_stored += len(self.rfile.read(int(self.headers["Content-Length"])))
            self.reply({})

        def do_PATCH(self) -> None:
            self.do_POST()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        site.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield site
        finally:
            server.shutdown()


def task_of(file: Path, number: int = 1) -> dict[str, Any]:
    return {"id": number, "data": {"image": f"/data/upload/1/{file.name}"}}


@dataclass
class LabelStudio:
    """One project with a task for each file. Those in `annotated` have been submitted."""

    files: list[Path]
    config: str = IMAGE_CONFIG
    annotated: list[Any] = field(default_factory=list)

    def __call__(self, path: str, query: dict[str, str]) -> object:
        if path.startswith("/data/upload/"):
            return self.files[0].with_name(Path(path).name).read_bytes()
        if path == "/api/projects/1/":
            return {**PROJECT, "label_config": self.config}
        if path == "/api/tasks/1/":
            return self.annotated[0]
        if path != "/api/tasks/":
            return []
        if "greater" in query.get("query", ""):
            return {"tasks": self.annotated, "total": len(self.annotated)}
        size = int(query["page_size"])
        first = (int(query["page"]) - 1) * size
        tasks = [task_of(f, n) for n, f in enumerate(self.files[first : first + size], first + 1)]
        return {"tasks": tasks, "total": len(self.files)}


@dataclass
class Cvat:
    """Job 1, whose chunks are a video file each, or else an image each."""

    chunks: list[Path]
    frames: int
    size: tuple[int, int]
    chunk_size: int = 1
    shapes: list[Any] = field(default_factory=list)

    def __call__(self, path: str, query: dict[str, str]) -> object:
        if path == "/api/jobs/1/data":
            file, archive = self.chunks[int(query["index"])], io.BytesIO()
            if file.suffix == ".mp4":
                return file.read_bytes()
            with zipfile.ZipFile(archive, "w") as files:
                files.write(file, file.name)
            return archive.getvalue()
        size = {"width": self.size[0], "height": self.size[1]}
        return {
            "/api/server/about": {"version": "2.80.0"},
            "/api/tasks/1": {},
            "/api/jobs/1": {"task_id": 1, "start_frame": 0, "stop_frame": self.frames - 1},
            "/api/jobs/1/data/meta": {"chunk_size": self.chunk_size, "frames": [size]},
            "/api/jobs/1/annotations/": {"tags": [], "shapes": self.shapes, "tracks": []},
            "/api/labels": {"results": [{"id": 1, "name": "animal", "type": "any"}]},
        }[path]
