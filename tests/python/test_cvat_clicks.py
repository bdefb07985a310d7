"""The function herdmask-click, through a stand-in for CVAT."""

import base64
import json
import struct
import zlib

import numpy as np
import pytest
from cvat_gateway import CROPPED, EITHER, SHAPES, Gateway
from PIL import Image
from serving import Server, StandIn, assert_refused, encoded, iou, scene, taken_sideways

PICTURE, (PIG, COW) = scene()
IMAGE = encoded(PICTURE)
PROFILES = pytest.mark.parametrize("version", [CROPPED, EITHER, SHAPES])


@PROFILES
@pytest.mark.parametrize("method", ["dashboard", "direct"])
def test_a_click_or_a_box_outlines_the_animal(server, version, method):
    cvat = Gateway(server.url, version, method)
    assert cvat.functions()["herdmask-click"]["metadata"]["annotations"]["type"] == "interactor"
    (clicked,) = cvat.masks(IMAGE, PIG.shape, [[90.5, 70.5]])
    (boxed,) = cvat.masks(IMAGE, PIG.shape, box=[[183, 120], [277, 180]])
    assert iou(clicked, PIG) > 0.93
    assert iou(boxed, COW) > 0.93
    assert cvat.masks(IMAGE, PIG.shape) == []


def test_every_form_holds_the_same_pixels_and_obeys_the_clicks(server):
    clicks = [[70, 70], [230, 150], [320, 240]], [[125, 70]]
    masks = [Gateway(server.url, v).masks(IMAGE, PIG.shape, *clicks)[0] for v in (CROPPED, EITHER)]
    (mask,) = Gateway(server.url).masks(IMAGE, PIG.shape, *clicks)
    assert all(np.array_equal(mask, other) for other in masks)
    assert mask[70, 70] and mask[150, 230] and mask[239, 319] and not mask[70, 125]


@pytest.mark.parametrize(
    ("version", "keys"),
    [
        ("2.10.0", {"mask", "bounds", "points"}),
        ("2.54.1a0", {"mask", "bounds", "points"}),
        ("2.55.0", {"mask", "points"}),
        ("unknown", {"mask", "points"}),
        ("2.70.0", {"shapes"}),
        ("2.100.0", {"shapes"}),
        ("3.0.0", {"shapes"}),
    ],
)
def test_the_form_follows_the_version(server, version, keys):
    response = Gateway(server.url, version).click(IMAGE, [[90, 70]])
    assert set(response.json()) == keys
    assert float(response.headers["Server-Timing"].removeprefix("engine;dur=")) >= 0


def test_several_boxes_give_several_animals(server):
    boxes = [[43, 40], [137, 100], [183, 120], [277, 180]]
    pig, cow = Gateway(server.url).masks(IMAGE, PIG.shape, [[230, 150]], box=boxes)
    assert iou(pig, PIG) > 0.93 and iou(cow, COW) > 0.93


def test_a_reply_depends_on_the_request_alone(server):
    positive, negative = [[90, 70], [60, 70]], [[128, 70]]
    cvat = Gateway(server.url)
    for step in ([positive[:1]], [positive[:1], negative], [positive]):
        cvat.click(IMAGE, *step)
    with Server("--cache-mib", 0, env={"HERDMASK_CVAT_REPLY": "shapes"}) as forgetful:
        cold = Gateway(forgetful.url, CROPPED).click(IMAGE, positive, negative)
    assert cvat.click(IMAGE, positive, negative).json() == cold.json()


def test_base64_may_be_escaped_or_wrapped(server):
    body = {"image": base64.encodebytes(IMAGE).decode(), "pos_points": [[90, 70]]}
    text = json.dumps(body).replace("/", "\\/")
    cvat = Gateway(server.url)
    reply = server.post("/", data=text, headers=cvat.agent).json()
    assert reply == cvat.click(IMAGE, [[90, 70]]).json()


@pytest.mark.parametrize(
    "image",
    [
        taken_sideways(PICTURE),
        encoded(PICTURE.convert("CMYK"), "JPEG", quality=95),
        encoded(Image.fromarray(np.array(PICTURE.convert("L")).astype(np.uint16) * 16), "TIFF"),
    ],
    ids=["exif", "cmyk", "12-bit"],
)
def test_images_as_cameras_save_them(server, image):
    (mask,) = Gateway(server.url).masks(image, PIG.shape, [[90, 70]])
    assert iou(mask, PIG) > 0.9


@PROFILES
def test_one_pixel(server, version):
    (mask,) = Gateway(server.url, version).masks(encoded(Image.new("L", (1, 1))), (1, 1), [[0, 0]])
    assert mask.all()


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + IMAGE[24:29]
    return IMAGE[:12] + header + struct.pack(">I", zlib.crc32(header)) + IMAGE[33:]


@pytest.mark.parametrize(
    ("image", "positive", "status", "cause"),
    [
        (IMAGE[: len(IMAGE) // 2], [[9, 9]], 422, "truncated"),
        (encoded(PICTURE, "JPEG")[:-900], [[9, 9]], 422, "truncated"),
        (b"moo", [[9, 9]], 422, "image"),
        (png_claiming(12000, 9000), [[9, 9]], 413, "100 megapixels"),
        (IMAGE, [[321, 9]], 422, "outside the 320x240 image"),
        (IMAGE, [[1e300, 9]], 422, "outside the 320x240 image"),
        (IMAGE, [[9, 9]] * 201, 413, "limit of 200"),
        (IMAGE, [[9]], 400, "'pos_points'.*pairs"),
        (IMAGE, [["9", 9]], 400, "'pos_points'.*number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_the_cause(server, image, positive, status, cause):
    cvat = Gateway(server.url)
    assert_refused(cvat.click(image, positive), status, cause)
    assert cvat.click(IMAGE, [[90, 70]]).ok


def test_unknown_functions_and_missing_images(server):
    assert_refused(server.get("/api/functions/other"), 404, "other")
    assert_refused(server.post("/", {"pos_points": []}), 400, "'image' is missing")
    assert_refused(server.post("/", {"pos_points": [], "image": "%%%%"}), 422, "base64")


def test_a_real_nuclio_stays_reachable_behind_it():
    theirs = {
        "metadata": {"name": "yolo", "annotations": {"type": "detector", "spec": "[]"}},
        "spec": {"description": "Finds things", "env": [{"name": "KEY", "value": "secret"}]},
        "status": {"state": "ready", "httpPort": 32768},
    }
    replies = {
        "/api/functions": (200, {"yolo": theirs}),
        "/api/functions/yolo": (200, theirs),
        "/api/function_invocations": (418, [{"label": "cow"}]),
    }
    with (
        StandIn(lambda call: replies.get(call.path)) as nuclio,
        Server("--nuclio-url", nuclio.url, wait=False) as server,
    ):
        cvat = Gateway(server.url)
        listed = cvat.functions()
        assert {"yolo", "herdmask-click"} <= set(listed)
        assert listed["yolo"] == cvat.get("/api/functions/yolo")
        assert listed["yolo"] == {**theirs, "spec": {"description": "Finds things"}}

        response = cvat.invoke("yolo", IMAGE, threshold=0.5)
        assert (response.status_code, response.json()) == (418, [{"label": "cow"}])
        assert nuclio.calls[-1].body == response.request.body
        assert nuclio.calls[-1].headers["x-nuclio-function-name"] == "yolo"
        assert nuclio.calls[-1].headers["x-nuclio-project-name"] == "cvat"

        count = len(nuclio.calls)
        assert_refused(server.get("/api/functions/yolo/logs"), 404, "No such function")
        assert_refused(server.get("/api/projects"), 404, "No such route")
        assert len(nuclio.calls) == count

        replies.clear()
        assert set(cvat.functions()) == set(listed) - {"yolo"}
