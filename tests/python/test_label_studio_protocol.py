"""Label Studio's calls, made by hand: every kind of prompt, config, address and token."""

import base64
import json
import math
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import ffmpeg
from real_label_studio import documented_config
from serving import Server, StandIn, assert_refused, brush_mask, encoded, fill, iou, scene

PICTURE, (PIG, COW) = scene()
IMAGE = encoded(PICTURE)
MOVED, (MOVED_PIG,) = scene([(110, 80)])
IN_PLACE = "data:image/png;base64," + base64.b64encode(IMAGE).decode()
LABELS = '<Label value="Pig"/><Label value="Cow" alias="bos" predicted_values="cattle"/>'
POLYGONS = f'<PolygonLabels name="out" toName="image">{LABELS}</PolygonLabels>'
PROMPTS = """<KeyPoint name="click" toName="image" smartOnly="true"/>
    <Rectangle name="box" toName="image" smartOnly="true"/>
    <Brush name="stroke" toName="image" smartOnly="true"/>"""


def config(controls=POLYGONS, image='value="$photo"'):
    return f'<View><Image name="image" {image}/>{PROMPTS}<View>{controls}</View></View>'


def region(kind, control, value, **more):
    size = {"original_width": 320, "original_height": 240}
    return {"type": kind, "from_name": control, "to_name": "image", "value": value, **size, **more}


def point(x, y, positive=True, **more):
    return region("keypoint", "click", {"x": x / 3.2, "y": y / 2.4}, is_positive=positive, **more)


def box(x, y, width, height, control="box", rotation=0):
    value = {"x": x / 3.2, "y": y / 2.4, "width": width / 3.2, "height": height / 2.4}
    return region("rectangle", control, {**value, "rotation": rotation})


def brush_rle(mask):
    values = np.repeat(mask.ravel(), 4)
    bits = f"{values.size:032b}00111" + "0010001101111111"
    for run in np.split(values, np.flatnonzero(np.diff(values)) + 1):
        for start in range(0, run.size, 65536):
            bits += f"111{min(run.size - start, 65536) - 1:016b}{255 * int(run[0]):08b}"
    return [int(bits[i : i + 8].ljust(8, "0"), 2) for i in range(0, len(bits), 8)]


def polygon_mask(entry):
    return fill(np.array(entry["value"]["points"]) * (3.2, 2.4), PIG.shape)


def predict(server, prompts, photo=IN_PLACE, xml=None, data=None, params=None, **options):
    context = {"result": prompts} if isinstance(prompts, list) else prompts
    body = {
        "tasks": [{"id": 41, "data": data or {"photo": photo}, "annotations": []}],
        "project": "7.1767225600",
        "label_config": xml or config(),
        "params": {"login": None, "password": None, "context": context, **(params or {})},
    }
    return server.post("/predict", body, **options)


def result(*arguments, **options):
    response = predict(*arguments, **options)
    assert response.ok, response.reason
    (prediction,) = response.json()["results"]
    assert 0 <= prediction["score"] <= 1
    return prediction["result"]


def finds_the_pig(server, photo, pig=PIG, **options):
    (entry,) = result(server, [point(100, 75)], photo, **options)
    return iou(polygon_mask(entry), pig) > 0.92


def stroke():
    mask = np.zeros(PIG.shape, bool)
    mask[146:154, 180:270] = True
    return region("brush", "stroke", {"format": "rle", "rle": brush_rle(mask)})


@pytest.mark.parametrize(
    "prompts",
    [
        [point(230, 150)],
        [region("keypoint", "click", {"x": 28, "y": 29}), point(230, 150), point(90, 70, False)],
        [box(43, 40, 94, 60), box(183, 120, 94, 60)],
        [box(277, 120, 60, 94, rotation=90)],
        [box(183, 120, 94, 60), box(43, 40, 94, 60, control="accepted")],
        [stroke()],
    ],
    ids=["click", "manual and negative", "last box", "rotated box", "accepted box", "stroke"],
)
def test_prompts(server, prompts):
    (entry,) = result(server, prompts)
    assert iou(polygon_mask(entry), COW) > 0.85
    assert [entry[k] for k in ("type", "from_name", "to_name")] == ["polygonlabels", "out", "image"]
    assert (entry["original_width"], entry["original_height"]) == (320, 240)
    assert entry["value"]["polygonlabels"] == ["Pig"]


def test_brushes_and_boxes_come_out_as_the_config_asks(server):
    def entry(tag):
        xml = config(f'<{tag} name="out" TONAME="other,image">{LABELS}</{tag}>')
        return result(server, [point(90, 70)], xml=xml)[0]

    brush, rectangle = entry("BrushLabels"), entry("rectanglelabels")
    mask = brush_mask(brush["value"]["rle"])
    assert brush["type"] == "brushlabels" and iou(mask, PIG) > 0.93
    rows, columns = np.nonzero(mask)
    bounds = box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)["value"]
    assert rectangle["value"].pop("rectanglelabels") == ["Pig"]
    assert rectangle["value"] == pytest.approx(bounds)


@pytest.mark.parametrize("name", ["Cow", "bos", "Cattle"])
def test_the_label_follows_the_prompt(server, name):
    prompt = {**point(230, 150), "type": "keypointlabels"}
    prompt["value"]["keypointlabels"] = [name]
    assert result(server, [prompt])[0]["value"]["polygonlabels"] == ["bos"]


def test_a_separate_labels_control_with_labels_from_the_task(server):
    xml = config('<Polygon name="out" toName="image"/><Labels name="l" toName="image" value="$l"/>')
    data = {"photo": IN_PLACE, "l": [{"value": "Pig"}, {"value": 'Kälb "1"'}]}
    chosen = region("labels", "l", {"labels": ['Kälb "1"']}, id="k")
    shape, label = result(server, [point(90, 70, id="k"), chosen], xml=xml, data=data)
    assert (shape["type"], label["type"], label["from_name"]) == ("polygon", "labels", "l")
    assert shape["id"] == label["id"]
    assert label["value"] == {**shape["value"], "labels": ['Kälb "1"']}


def test_each_animal_gets_its_own_id(server):
    assert result(server, [point(90, 70)])[0]["id"] != result(server, [point(230, 150)])[0]["id"]


@pytest.mark.parametrize(
    ("image", "data"),
    [
        ('value="$cam.left[1]"', {"cam": {"left": ["", IN_PLACE]}}),
        ('value="$photo"', {"$undefined$": IN_PLACE}),
        ('value="data:$kind;base64,$b"', {"kind": "image/png", "b": IN_PLACE.split(",")[1]}),
    ],
    ids=["path", "undefined", "template"],
)
def test_data_keys(server, image, data):
    assert finds_the_pig(server, None, xml=config(image=image), data=data)


def test_only_the_latest_page_counts(server):
    prompts = [point(230, 150, item_index=0), point(90, 70, item_index=1)]
    xml = config(image='valueList="$photo"')
    (entry,) = result(server, prompts, ["unused", IN_PLACE], xml=xml)
    assert entry["item_index"] == 1 and iou(polygon_mask(entry), PIG) > 0.92


@pytest.mark.parametrize("context", [[], {"event": "capabilities"}, [point(9, 9, False)]])
def test_nothing_to_outline(server, context):
    assert result(server, context) == []


def test_opening_a_task_with_model_skip_stores_nothing_and_prepares_its_image(server):
    photo = base64.b64encode(encoded(scene(size=(333, 222))[0])).decode()
    xml = config(POLYGONS.replace(" toName", ' model_skip="true" toName'))
    assert predict(server, None, f"data:image/png;base64,{photo}", xml).json() == {"results": [[]]}
    server.wait_for_log("Prepared a 333x222 image")
    batch = {"tasks": [{"data": {}}] * 3, "label_config": config()}
    assert server.post("/predict", batch).json() == {"results": [[], [], []]}


def test_setup_and_events(server):
    version = server.post("/setup", {"schema": config()}).json()["model_version"]
    assert predict(server, [point(90, 70)]).json()["results"][0]["model_version"] == version
    assert server.get("/versions").json() == {"versions": [version]}
    assert server.post("/webhook", {"action": "START_TRAINING"}).json() == {}
    choices = '<View><Image name="i" value="$i"/><Choices name="c" toName="i"/></View>'
    assert_refused(server.post("/setup", {"schema": choices}), 422, "no PolygonLabels")


def test_bad_input(server):
    assert_refused(predict(server, [point(330, 9)]), 422, "outside the 320x240")
    assert_refused(predict(server, [point(9, 9, original_width=240)]), 422, "240x240.*320x240")
    assert_refused(predict(server, [point(9, 9)], xml="<View"), 422, "not XML")
    assert_refused(predict(server, [point(9, 9)], data={"a": 1}), 422, r"nothing for \$photo")
    assert_refused(predict(server, [point(9, 9)], "/data/upload/7/a.jpg"), 422, "LABEL_STUDIO_URL")
    cut = region("brush", "stroke", {"rle": stroke()["value"]["rle"][:20]})
    assert_refused(predict(server, [cut]), 422, "brush")


def test_files_of_this_machine_are_never_opened(server, tmp_path):
    (tmp_path / "pig.png").write_bytes(IMAGE)
    for address in (str(tmp_path / "pig.png"), (tmp_path / "pig.png").as_uri()):
        assert_refused(predict(server, [point(90, 70)], address), 422, "neither")


def jwt(kind, **claims):
    payload = base64.urlsafe_b64encode(json.dumps({"token_type": kind, **claims}).encode())
    return f"e30.{payload.decode().rstrip('=')}.signed"


class Studio(StandIn):
    """Serves IMAGE beneath /ls to those who have the token, unless `special` has the path."""

    def __init__(self, authorization="Token legacy"):
        super().__init__()
        self.authorization, self.special = authorization, {}

    def answer(self, call):
        if call.path == "/ls/api/token/refresh/":
            assert call.json() == {"refresh": jwt("refresh")}
            now = math.floor(time.time())
            access = jwt("access", iat=now, exp=now + 300, jti=len(self.calls))
            self.authorization = f"Bearer {access}"
            return 200, {"access": access}
        if call.headers["Authorization"] != self.authorization:
            return 401, {}
        return self.special.get(call.path, lambda _: (200, IMAGE))(call)


def serve_for(studio, *arguments, token="legacy", **variables):
    env = {"LABEL_STUDIO_URL": f"{studio.url}/ls/", "LABEL_STUDIO_API_KEY": token, **variables}
    return Server(*arguments, env=env)


@pytest.fixture(scope="module")
def site():
    """A Label Studio, a store that is allowed, and a server for them."""
    with Studio() as studio, StandIn(lambda _: (200, IMAGE)) as store:
        public = "--label-studio-public-url", "https://labels.example/tools"
        with serve_for(studio, "--allow-host", store.host, *public, token=" legacy\n") as server:
            yield studio, store, server


@pytest.mark.parametrize(
    ("address", "path", "query"),
    [
        ("/data/upload/7/1a-pen%203.png", "/data/upload/7/1a-pen%203.png", {}),
        ("/ls/data/upload/7/2b.png", "/data/upload/7/2b.png", {}),
        ("https://labels.example/tools/data/upload/7/3c.png", "/data/upload/7/3c.png", {}),
        ("upload/7/a&b.png", "/storage-data/uploaded/", {"filepath": "upload/7/a&b.png"}),
        ("/data/local-files/?d=stall ä/a.png", "/data/local-files/", {"d": "stall ä/a.png"}),
        ("s3://pens/a?.png", "/tasks/41/presign/", {"fileuri": "czM6Ly9wZW5zL2E_LnBuZw=="}),
    ],
)
def test_addresses_in_label_studio(site, address, path, query):
    studio, _, server = site
    assert finds_the_pig(server, address)
    assert (studio.calls[-1].path, studio.calls[-1].query) == ("/ls" + path, query)


def test_an_upload_is_fetched_once_but_a_file_that_changes_is_seen_anew(site):
    studio, _, server = site
    studio.calls.clear()
    assert all(finds_the_pig(server, "/data/upload/7/once.png") for _ in range(3))
    assert len(studio.calls) == 1

    def versioned(image, etag):
        return lambda call: (
            (304, b"") if call.headers["If-None-Match"] == etag else (200, image, {"ETag": etag})
        )

    studio.special["/ls/data/live.png"] = versioned(IMAGE, '"1"')
    assert all(finds_the_pig(server, "/data/live.png") for _ in range(2))
    assert studio.calls[-1].headers["If-None-Match"] == '"1"'
    studio.special["/ls/data/live.png"] = versioned(encoded(MOVED), '"2"')
    assert finds_the_pig(server, "/data/live.png", MOVED_PIG)


def test_a_download_that_is_cut_short_resumes(site):
    studio, _, server = site

    def relay(call):
        if not call.headers["Range"]:
            return 200, IMAGE[:9000], {"Content-Length": len(IMAGE)}
        start = int(call.headers["Range"][6:-1])
        piece = IMAGE[start : start + 50_000]
        return 206, piece, {"Content-Range": f"bytes {start}-{start + len(piece) - 1}/{len(IMAGE)}"}

    studio.special["/ls/data/relayed.png"] = relay
    assert finds_the_pig(server, "/data/relayed.png")


def test_failures_of_label_studio_are_named_and_not_remembered(site):
    studio, _, server = site
    address = "/data/upload/7/flaky.png"
    for reply, status, cause in [
        (None, 502, "Cannot reach .*flaky.png"),
        ((404, {}), 502, "answered 404"),
        ((200, IMAGE, {"Content-Length": 1 << 30}), 413, "256 MiB"),
        ((302, b"", {"Location": f"/ls{address}"}), 502, "redirects"),
        ((200, b"<html>"), 422, "image"),
    ]:
        studio.special[f"/ls{address}"] = lambda _, reply=reply: reply
        assert_refused(predict(server, [point(9, 9)], address), status, cause)
    del studio.special[f"/ls{address}"]
    assert finds_the_pig(server, address)


def test_the_token_goes_to_label_studios_media_alone(site):
    studio, store, server = site
    studio.special["/ls/data/signed.png"] = lambda _: (303, b"", {"Location": f"{store.url}/a"})
    server.post("/setup", {"project": "7.1767225600", "hostname": store.url, "access_token": "x"})
    assert finds_the_pig(server, "/data/signed.png")
    assert finds_the_pig(server, f"{store.url}/data/upload/7/a.png")
    assert [call.headers["Authorization"] for call in store.calls] == [None, None]

    for address in (f"{studio.url}/ls/api/projects/", "/data/../api/projects/"):
        assert_refused(predict(server, [point(9, 9)], address), 502, "401")
        assert studio.calls[-1].headers["Authorization"] is None

    assert finds_the_pig(server, f"{store.url}/b.png", params={"login": "a", "password": "b"})
    assert store.calls[-1].headers["Authorization"] == "Basic YTpi"


def test_other_private_addresses_are_not_contacted(site):
    studio, _, server = site
    with StandIn(lambda _: (200, IMAGE)) as private:
        studio.special["/ls/data/hop.png"] = lambda _: (302, b"", {"Location": private.url})
        by_name = private.url.replace("127.0.0.1", "localhost")
        for address in (f"{private.url}/a.png?signature=secret", by_name, "/data/hop.png"):
            assert_refused(predict(server, [point(9, 9)], address), 403, "--allow-host")
        assert private.calls == []
    assert "secret" not in server.log and "legacy" not in server.log


def test_a_personal_access_token_is_exchanged_and_renewed():
    with Studio() as studio, serve_for(studio, token=jwt("refresh")) as server:
        assert finds_the_pig(server, "/data/a.png") and finds_the_pig(server, "/data/b.png")
        studio.authorization = "expired"
        assert finds_the_pig(server, "/data/c.png")
        assert sum(call.method == "POST" for call in studio.calls) == 2


def test_an_access_token_and_a_password():
    with (
        Studio(f"Bearer {jwt('access')}") as studio,
        serve_for(studio, token=jwt("access"), HERDMASK_PASSWORD="hay:bale") as server,
    ):
        assert finds_the_pig(server, "/data/a.png", auth=("anyone", "hay:bale"))
        assert_refused(predict(server, [point(9, 9)], auth=("anyone", "hay")), 401, "PASSWORD")
        assert_refused(server.post("/setup", {}), 401, "PASSWORD")
        assert server.post("/webhook", {}).ok


def test_without_a_token_the_projects_own_is_used():
    with Studio() as studio, serve_for(studio, token="") as server:
        assert_refused(predict(server, [point(9, 9)], "/data/a.png"), 502, "LABEL_STUDIO_API_KEY")
        server.post("/setup", {"project": "7.1767225600", "access_token": "legacy"})
        assert finds_the_pig(server, "/data/a.png")


@pytest.mark.parametrize("end", ["Time is up", "server is stopping"])
def test_a_long_video_lets_clicks_through_and_is_answered_in_part(tmp_path, end):
    PICTURE.save(tmp_path / "still.png")
    options = "-frames:v", 360, "-pix_fmt", "yuv420p"
    ffmpeg("-r", 0.1, "-loop", 1, "-i", tmp_path / "still.png", *options, tmp_path / "hour.mp4")
    drawn = {"frame": 1, "enabled": True, **box(45, 42, 90, 56)["value"]}
    value = {"labels": ["Pig"], "sequence": [drawn]}
    prompt = {"id": "v", "type": "videorectangle", "to_name": "video", "value": value}
    call = {"xml": documented_config("VideoRectangle"), "data": {"video": "/data/hour.mp4"}}

    with (
        Studio() as studio,
        serve_for(studio, "--video-seconds", 3 if end == "Time is up" else 600) as server,
        ThreadPoolExecutor() as pool,
    ):
        studio.special["/ls/data/hour.mp4"] = lambda _: (200, (tmp_path / "hour.mp4").read_bytes())
        reply = pool.submit(result, server, [prompt], **call)
        if end == "server is stopping":
            server.wait_for_log("Tracking boxes through 90000 frames")
            assert finds_the_pig(server, IN_PLACE) and not reply.done()
            server.process.send_signal(signal.SIGTERM)
        first, *rest = reply.result()[0]["value"]["sequence"]
        assert end in server.log
    assert first == drawn
    assert not any(keyframe["enabled"] for keyframe in rest[-1:])
