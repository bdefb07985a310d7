"""CVAT's REST API for one job of a generated video.

It is as awkward as the real one: it pages, reads annotations back in another form than they were
written, and numbers chunks by version. It fails on whatever would break a real job.
"""

import copy
import functools
import io
import itertools
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from conftest import ffmpeg
from cvat_sdk.api_client import Configuration, models
from cvat_sdk.masks import decode_mask
from serving import StandIn, encoded, fill, walk

FIRST, LAST, DELETED, CHUNK = 7, 18, 12, 5
FRAMES = [frame for frame in range(FIRST, LAST + 1) if frame != DELETED]
SHAPE = (241, 321)
PIG, COW, TAG, POSE, NAME = 21, 22, 23, 1, 2
LABELS = [{"id": i, "name": f"unused {i}", "type": "any", "attributes": []} for i in range(1, 11)]
LABELS += [
    {
        "id": PIG,
        "name": "pig",
        "type": "any",
        "attributes": [
            {"id": POSE, "mutable": True, "default_value": "standing"},
            {"id": NAME, "mutable": False, "default_value": ""},
        ],
    },
    {"id": COW, "name": "cow", "type": "any", "attributes": []},
    {"id": TAG, "name": "herdmask-track", "type": "tag", "attributes": []},
]


@functools.cache
def frame_of(index):
    return walk(index, size=SHAPE[::-1])


@functools.cache
def chunk_of(frames, as_video):
    with tempfile.TemporaryDirectory() as folder:
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            for place, index in enumerate(frames):
                frame_of(index)[0].save(f"{folder}/{place}.bmp")
                files.writestr(f"{place:06}.jpeg", encoded(frame_of(index)[0], "JPEG", quality=95))
        if not as_video:
            return archive.getvalue()
        options = "-vf", "scale=322:242", "-pix_fmt", "yuv420p", "-crf", 15
        ffmpeg("-i", f"{folder}/%d.bmp", *options, f"{folder}/chunk.mp4")
        return Path(folder, "chunk.mp4").read_bytes()


def with_defaults(attributes, label, mutable, previous=()):
    specs = next(known for known in LABELS if known["id"] == label)["attributes"]
    values = {s["id"]: s["default_value"] for s in specs if mutable in (None, s["mutable"])}
    for attribute in (*previous, *attributes):
        assert attribute["spec_id"] in values
        values[attribute["spec_id"]] = attribute["value"]
    return [{"spec_id": spec, "value": value} for spec, value in values.items()]


def pixels_of(shape, points=None):
    points = shape["points"] if points is None else points
    if shape["type"] == "mask":
        return decode_mask(points, image_width=SHAPE[1], image_height=SHAPE[0])
    if shape["type"] == "rectangle":
        left, top, right, bottom = points
        points = [left, top, right, top, right, bottom, left, bottom]
    return fill(points, SHAPE)


def evenly_spaced(shape):
    if shape["type"] == "rectangle":
        return np.array(shape["points"])
    ring = np.reshape(shape["points"] + shape["points"][:2], (-1, 2))
    way = np.r_[0, np.linalg.norm(np.diff(ring, axis=0), axis=1).cumsum()]
    return np.transpose([np.interp(np.linspace(0, way[-1], 200), way, axis) for axis in ring.T])


class Cvat(StandIn):
    """Set `intercept` to delay, drop or replace replies."""

    def __init__(self, version="2.80.0"):
        super().__init__()
        self.version, self.writable, self.job_type = version, True, "annotation"
        self.data = {"version": 0, "tags": [], "shapes": [], "tracks": []}
        self.ids, self.saves, self.faults = itertools.count(100), 0, []
        self.intercept = lambda call, carry_out: carry_out()

    def __exit__(self, *_):
        super().__exit__()
        assert self.faults == []

    def answer(self, call):
        try:
            return self.intercept(call, lambda: self.route(call))
        except Exception as fault:
            self.faults.append(fault)
            raise

    def route(self, call):
        if call.headers["Authorization"] != "Bearer token":
            return 401, {}
        assert call.headers["Accept"] in ("*/*", "application/vnd.cvat+json")
        if call.method != "GET":
            assert (call.method, call.path) == ("PATCH", "/api/jobs/3/annotations/")
            if not self.writable:
                return 403, {}
            body = call.json()
            models.PatchedLabeledDataRequest._new_from_openapi_data(
                **copy.deepcopy(body), _configuration=Configuration()
            )
            self.save(call.query["action"], **{k: body[k] for k in ("tags", "shapes", "tracks")})
            return 200, {}
        if call.path == "/api/jobs/3/data":
            return 200, self.chunk(call.query)
        if call.path == "/api/labels":
            start = 10 * (int(call.query.get("page", 1)) - 1)
            more = "http://elsewhere.invalid/" if start + 10 < len(LABELS) else None
            return 200, {"results": LABELS[start : start + 10], "next": more}
        job = {"id": 3, "task_id": 2, "start_frame": FIRST, "stop_frame": LAST}
        source_numbers = {"start_frame": 135, "stop_frame": 190, "frame_filter": "step=5"}
        found = {
            "/api/server/about": {"version": self.version},
            "/api/tasks/2": {"created_date": "2026-01-01T10:00:00.123456Z", "dimension": "2d"},
            "/api/jobs": {"results": [job], "next": None},
            "/api/jobs/3": {**job, "type": self.job_type, "updated_date": str(self.saves)},
            "/api/jobs/3/data/meta": {
                **source_numbers,
                "chunk_size": CHUNK,
                "deleted_frames": [DELETED],
                "frames": [{"width": SHAPE[1], "height": SHAPE[0]}],
            },
            "/api/jobs/3/annotations/": self.data,
        }.get(call.path)
        return (200, found) if found else (404, {})

    def chunk(self, query):
        assert (query["type"], query["quality"]) == ("chunk", "original")
        if self.version.startswith("2.14"):
            start = int(query["number"]) * CHUNK
            return chunk_of(range(start, start + CHUNK), as_video=True)
        start = FIRST + int(query["index"]) * CHUNK
        return chunk_of(range(start, min(start + CHUNK, LAST + 1)), as_video=False)

    def stored_shape(self, shape, attributes):
        assert FIRST <= shape["frame"] <= LAST
        assert len(shape["points"]) >= {"rectangle": 4, "mask": 5, "polygon": 6}[shape["type"]]
        assert pixels_of(shape).any()
        defaults = {"occluded": False, "outside": False, "z_order": 0, "rotation": 0.0}
        points = [float(number) for number in shape["points"]]
        return {
            "id": next(self.ids),
            **defaults,
            **shape,
            "points": points,
            "attributes": attributes,
        }

    def stored(self, kind, given):
        made = {"id": next(self.ids), "source": "manual", "group": None, "attributes": [], **given}
        label = made["label_id"]
        if kind == "shapes":
            return self.stored_shape(made, with_defaults(made["attributes"], label, None))
        if kind == "tracks":
            frames = [shape["frame"] for shape in made["shapes"]]
            assert frames == sorted(set(frames)) and made["frame"] == frames[0]
            assert {shape["type"] for shape in made["shapes"]} in ({"polygon"}, {"rectangle"})
            made["attributes"] = with_defaults(made["attributes"], label, False)
            shapes, held = [], []
            for shape in made["shapes"]:
                held = with_defaults(shape.get("attributes", []), label, True, held)
                shapes.append(self.stored_shape(shape, held))
            made["shapes"] = shapes
        return made

    def save(self, action, **objects):
        for kind, given in objects.items():
            assert all(("id" in one) == (action != "create") for one in given)
            gone = {one.get("id") for one in given}
            added = [self.stored(kind, one) for one in given if action != "delete"]
            self.data[kind] = [one for one in self.data[kind] if one["id"] not in gone] + added
            self.saves += len(given)

    def export(self, frame):
        """The label and pixels of every shape to be seen on the frame."""
        seen = [(s["label_id"], pixels_of(s)) for s in self.data["shapes"] if s["frame"] == frame]
        for track in self.data["tracks"]:
            keyframes = [shape for shape in track["shapes"] if shape["frame"] != DELETED]
            earlier = [shape for shape in keyframes if shape["frame"] <= frame]
            if not earlier or earlier[-1]["outside"]:
                continue
            start, end = earlier[-1], (keyframes[len(earlier) :] or earlier[-1:])[0]
            share = (frame - start["frame"]) / max(end["frame"] - start["frame"], 1)
            points = evenly_spaced(start) * (1 - share) + evenly_spaced(end) * share
            seen.append((track["label_id"], pixels_of(start, points)))
        return seen
