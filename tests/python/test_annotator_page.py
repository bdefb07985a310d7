"""The annotator's page, in Chromium."""

import csv
import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from annotating import Annotator, Tab, saved_masks
from conftest import chromium, ffmpeg
from cvat_gateway import Gateway
from PIL import Image
from playwright.sync_api import expect
from serving import Server, encoded, free_port, iou, scene, wait_for, walk, walk_centres

PINK, BROWN = (90, 70), (230, 150)
PHOTO, TRUTH = scene()


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def context(browser):
    """Fails the test if the page throws, or asks for anything but its own server."""
    faults = []
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.on("weberror", lambda error: faults.append(error.error))
    local = re.compile(r"(blob:)?http://127\.0\.0\.1:")
    context.on("request", lambda request: local.match(request.url) or faults.append(request.url))
    yield context
    context.close()
    assert not faults


@pytest.fixture
def pens(tmp_path):
    folder = tmp_path / "pens"
    folder.mkdir()
    PHOTO.save(folder / "pen 1.png")
    scene([(200, 60), (100, 170)], seed=1)[0].save(folder / "pen 2.png")
    return folder


def deepest(mask):
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    return float(x), float(y)


def count_found(masks, animals):
    return sum(any(iou(mask, animal) > 0.7 for mask in masks.values()) for animal in animals)


def masks_in(archive):
    with zipfile.ZipFile(archive) as files:
        names = [name for name in files.namelist() if name.endswith(".png")]
        return {name[:-4]: np.array(Image.open(files.open(name))) for name in names}


def test_real_photos_are_annotated_reloaded_and_exported(context, data, tmp_path):
    source, folder = data / "clicks/pig-pens", tmp_path / "pigs"
    folder.mkdir()
    photos = sorted((source / "images").iterdir())[:2]
    truths = {p.stem: np.array(Image.open(source / f"masks/{p.stem}.png")) for p in photos}
    ids = {name: [i for i in np.unique(truth) if 0 < i < 255] for name, truth in truths.items()}
    for photo in photos:
        shutil.copy(photo, folder)
    with Annotator(folder) as server:
        tab = Tab(context, server)
        for photo in photos:
            tab.page.get_by_title(photo.name, exact=True).click()
            tab.shows(photo.name)
            for animal in ids[photo.stem]:
                tab.page.keyboard.down("Shift")
                tab.click(*deepest(truths[photo.stem] == animal))
                tab.page.keyboard.up("Shift")
            tab.press("Space")
        tab.page.reload()
        tab.shows(photos[1].name)
        expect(tab.animals).to_have_count(len(ids[photos[1].stem]))
        expect(tab.page.locator("#count")).to_have_text("2 of 2 labelled")
        exported = masks_in(tab.export("png", tmp_path))
    scores = [
        iou(exported[name] == n, truth == animal)
        for name, truth in truths.items()
        for n, animal in enumerate(ids[name], 1)
    ]
    assert len(scores) > 8 and np.mean(scores) > 0.8, scores


def test_clicks_boxes_vertices_and_undo(context, pens):
    file = pens / "pen 1.json"
    with Annotator(pens) as server:
        tab = Tab(context, server)
        tab.shows("pen 1.png")
        tab.page.mouse.move(*tab.on_screen(*PINK))
        wait_for(lambda: tab.is_painted(PINK[0] + 30, PINK[1]))  # Before any click.
        assert not tab.is_painted(*BROWN)

        tab.click(*PINK)
        tab.press("Escape")
        expect(tab.animals).to_have_count(0)
        tab.press("Control+z")
        assert not file.exists()
        tab.press("Space")
        tab.drag((180, 117), (280, 183))
        tab.add_class("pig")
        tab.press("Enter")
        masks = saved_masks(file)
        assert iou(masks[1], TRUTH[0]) > 0.93 and iou(masks[2], TRUTH[1]) > 0.93
        shapes = json.loads(file.read_text())["shapes"]
        assert [shape["label"] for shape in shapes] == ["animal", "pig"]

        tab.click(120, 70, button="right")
        tab.press("2", "Space")
        assert not saved_masks(file)[1][70, 120] and saved_masks(file)[1][70, 70]
        assert json.loads(file.read_text())["shapes"][0]["label"] == "pig"

        tab.click(*BROWN)
        before = tab.on_screen(*BROWN), tab.on_screen(0, 0)
        tab.page.mouse.wheel(0, -100)
        wait_for(lambda: tab.on_screen(0, 0)[0] < before[1][0] - 50)
        assert tab.on_screen(*BROWN) == pytest.approx(before[0], abs=1)
        tab.drag((250, 100), (230, 100), button="right")
        assert tab.on_screen(*BROWN)[0] < before[0][0] - 50
        tab.drag(max(shapes[1]["points"]), (300, 150))
        tab.press("d")  # Moving on saves it.
        tab.shows("pen 2.png")
        assert max(json.loads(file.read_text())["shapes"][1]["points"]) == pytest.approx(
            [300, 150], abs=0.5
        )

        tab.press("Shift+Enter", "a")
        assert json.loads((pens / "pen 2.json").read_text())["shapes"] == []
        edited = file.read_text()
        tab.press("Shift+Delete")
        assert not file.exists()  # Only Save all says that a pen is empty.
        tab.press("Control+z")
        assert file.read_text() == edited
        tab.press("Control+Shift+z")
        assert not file.exists()

        tab.press("?")
        expect(tab.page.locator("dialog")).to_contain_text("Find the rest")


def test_names_and_labels_stay_text_and_bad_files_are_marked(context, tmp_path):
    name, label = "1 <img src=x onerror=alert(1)> é 山羊 \"a\" 'b' #%.png", '=<b>"奶山羊"</b> & é'
    PHOTO.save(tmp_path / name)
    (tmp_path / "2 cut.jpg").write_bytes(encoded(PHOTO, "JPEG")[:2000])
    with Annotator(tmp_path) as server:
        tab = Tab(context, server)
        tab.shows(name)
        tab.add_class(label)
        tab.outline(*PINK)
        expect(tab.animals).to_contain_text(label)
        expect(tab.page.locator("#files .name")).to_have_text([name, "2 cut.jpg"])
        expect(tab.page.locator("#files img, #animals b, #classes b")).to_have_count(0)
        expect(tab.page.locator("#files .unreadable .name")).to_have_text("2 cut.jpg")
        coco = json.loads(tab.export("coco", tmp_path).read_text())
        assert (coco["images"][0]["file_name"], coco["categories"][0]["name"]) == (name, label)
        tab.press("d")
        expect(tab.page.locator("#problem")).to_contain_text("truncated")


def test_two_tabs_do_not_overwrite_each_other(context, pens):
    with Annotator(pens) as server:
        first, second = Tab(context, server), Tab(context, server)
        for tab in (first, second):
            tab.shows("pen 1.png")
        first.outline(*PINK)
        second.outline(*BROWN)
        expect(second.banner).to_contain_text("another tab")
        assert iou(saved_masks(pens / "pen 1.json")[1], TRUTH[0]) > 0.9
        second.page.get_by_text("Keep both").click()
        wait_for(lambda: second.settle() or len(saved_masks(pens / "pen 1.json")) == 2)
        masks = saved_masks(pens / "pen 1.json")
        assert iou(masks[1], TRUTH[0]) > 0.9 and iou(masks[2], TRUTH[1]) > 0.9
        expect(second.banner).to_be_hidden()


def test_it_works_behind_a_password(browser, pens):
    login = {"username": "me", "password": "hay-bale"}
    with (
        Annotator(pens, env={"HERDMASK_PASSWORD": login["password"]}) as server,
        browser.new_context(http_credentials=login) as context,
    ):
        tab = Tab(context, server)
        tab.shows("pen 1.png")
        tab.outline(*PINK)
        assert iou(saved_masks(pens / "pen 1.json")[1], TRUTH[0]) > 0.9


def test_work_outlasts_a_killed_server(context, pens, tmp_path):
    port = free_port()
    with Annotator(pens, port=port) as server:
        tab = Tab(context, server)
        tab.shows("pen 1.png")
        tab.outline(*PINK)
        tab.click(*BROWN)
    tab.press("Space")
    expect(tab.banner).to_contain_text("not saved")
    assert len(saved_masks(pens / "pen 1.json")) == 1
    with tab.page.expect_download() as rescued:
        tab.page.get_by_text("Download them").click()
    assert len(saved_masks(rescued.value.path())) == 2
    with Annotator(pens, port=port):
        expect(tab.banner).to_be_hidden()
        tab.page.reload()
        expect(tab.animals).to_have_count(2)


def test_the_rest_are_suggested_and_saved_only_once_accepted(context, data, tmp_path):
    source = data / "clicks/pig-pens"
    photo = sorted((source / "images").iterdir())[0]
    truth = np.array(Image.open(source / f"masks/{photo.stem}.png"))
    pigs = [truth == i for i in np.unique(truth) if 0 < i < 255]
    shutil.copy(photo, tmp_path / "a.jpg")
    Image.open(photo).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "b.jpg")
    with Annotator(tmp_path) as server:
        tab = Tab(context, server)
        tab.shows("a.jpg")
        tab.add_class("gilt")
        for pig in pigs[:2]:
            tab.outline(*deepest(pig))
        tab.press("f")
        expect(tab.suggestions.nth(1)).to_contain_text("gilt")
        offered = tab.suggestions.count()
        assert len(saved_masks(tmp_path / "a.json")) == 2
        tab.suggestions.last.get_by_title("Reject").click()
        tab.press("Shift+Enter")
        masks = saved_masks(tmp_path / "a.json")
        assert len(masks) == 2 + offered - 1
        assert count_found(masks, pigs[2:]) >= 3

        tab.press("d")
        expect(tab.suggestions.nth(1)).to_be_visible()
        assert not (tmp_path / "b.json").exists()
        tab.suggestions.first.get_by_title("Accept").click()
        tab.settle()
        assert len(saved_masks(tmp_path / "b.json")) == 1
        tab.press("Shift+Enter")
        assert count_found(saved_masks(tmp_path / "b.json"), [pig[:, ::-1] for pig in pigs]) >= 3


def test_a_clip_is_tracked_corrected_and_exported(context, tmp_path):
    frames, port = 14, free_port()
    for n in range(frames):
        walk(n)[0].save(tmp_path / f"{n}.png")
    video = tmp_path / "walk é.mp4"
    hevc = ["-c:v", "libx265", "-x265-params", "log-level=none", "-pix_fmt", "yuv420p"]
    ffmpeg("-i", tmp_path / "%d.png", *hevc, video)

    def scores(masks, animal, numbers):
        return [iou(masks[f"{n:05}"] == animal + 1, walk(n)[1][animal]) for n in numbers]

    with Annotator(video, port=port) as server:
        tab = Tab(context, server)
        tab.shows(video.name)
        tab.outline(*walk_centres(0)[0])
        tab.drag((120, 100), (200, 135))  # The second animal's label misses it.
        tab.press("Space", "t")
        expect(tab.page.locator("#track")).to_have_text("Tracked")
        masks = masks_in(tab.export("png", tmp_path))
        assert min(scores(masks, 0, range(frames))) > 0.85
        assert max(scores(masks, 1, range(6, frames))) < 0.5

        doubtful = server.api("GET", f"timeline/{server.keys()[video.name]}").json()["doubtful"]
        tab.press("n", "n")
        assert tab.frame() in [one["frame"] for one in doubtful]
        expect(tab.page.locator("#hint")).to_contain_text("Check animal")

        strip = tab.page.locator("#strip")
        strip.click(position={"x": strip.bounding_box()["width"] * 6.5 / frames, "y": 10})
        tab.settle()
        assert tab.frame() == 6
        tab.press(".", ".", "r")
        with tab.page.expect_response(re.compile("/timeline/")):
            tab.outline(*walk_centres(6)[1])
        tab.settle()
        expect(tab.page.locator("#track")).to_have_text("Tracked")
        masks = masks_in(tab.export("png", tmp_path))
        assert min(scores(masks, 1, range(6, frames))) > 0.85
        tab.press("Shift+D", ".")
        with tab.page.expect_response(re.compile("/timeline/")):
            tab.press("Delete")
        expect(tab.animals.first).to_contain_text("marked hidden")

    with Annotator(video, port=port) as server:
        tab.page.reload()
        expect(tab.page.locator("#track")).to_have_text("Tracked")
        rows = csv.DictReader(tab.export("csv", tmp_path).read_text().splitlines())
        origins = {(int(row["frame"]), int(row["id"])): row["origin"] for row in rows}
        assert len(origins) == 2 * frames
        assert [origins[key] for key in [(0, 1), (6, 2), (13, 1)]] == ["labelled"] * 2 + ["absent"]
        overlay = cv2.VideoCapture(tab.export("overlay", tmp_path))
        assert overlay.get(cv2.CAP_PROP_FRAME_COUNT) == frames
        with tab.page.expect_response(re.compile(r"/sheet/\w+/4$")):  # It plays from the start.
            tab.press("p")


@pytest.fixture
def plain_server(tmp_path, monkeypatch):
    """With a folder of its own for dropped files, and the usual one for the model."""
    home = os.environ.get("HERDMASK_HOME")
    if home:
        (tmp_path / "herdmask").mkdir()
        (tmp_path / "herdmask/models").symlink_to(Path(home) / "models")
        monkeypatch.setenv("HERDMASK_HOME", str(tmp_path / "herdmask"))
    with Server(env={"XDG_DATA_HOME": str(tmp_path)}) as server:
        yield server


def test_plain_serve_takes_drops_and_offers_a_sample(context, plain_server, tmp_path):
    tab = Tab(context, plain_server)
    tab.page.get_by_text("Try a sample").click()
    tab.shows("sample pen 1.jpg")
    expect(tab.page.locator("#files .row")).to_have_count(4)
    tab.page.get_by_title("sample walk").click()
    expect(tab.page.locator("#clock")).to_contain_text("0 / 35")

    files = tab.page.evaluate_handle(
        """(bytes) => {
          const files = new DataTransfer();
          files.items.add(new File([new Uint8Array(bytes)], "山羊 1.jpg"));
          return files;
        }""",
        list(encoded(PHOTO, "JPEG")),
    )
    tab.page.dispatch_event("body", "drop", {"dataTransfer": files})
    tab.shows("山羊 1.jpg")
    tab.outline(*PINK)
    assert iou(masks_in(tab.export("png", tmp_path))["山羊 1"] == 1, TRUTH[0]) > 0.9

    other = {"name": "山羊 1.jpg", "mimeType": "image/png", "buffer": encoded(PHOTO)}
    tab.page.set_input_files("#choose-files", other)
    tab.shows("山羊 1 (2).jpg")
    tab.page.hover("#files .current")
    tab.page.click("#files .current button")
    expect(tab.page.locator("#files .row")).to_have_count(5)
    kept = sorted(path.name for path in (tmp_path / "herdmask/dropped").glob("山*"))
    assert kept == ["山羊 1.jpg", "山羊 1.json"]


def test_the_status_view_says_why_clicks_do_nothing(context, plain_server):
    tab = Tab(context, plain_server)
    tab.page.get_by_role("button", name="Status").first.click()
    model, _, cvat, studio = (tab.page.locator(".card").nth(n) for n in range(4))
    expect(model).to_contain_text(re.compile("int8|float"))
    expect(studio).to_contain_text("No request has come")

    configs = [text for text in tab.page.locator("pre").all_text_contents() if "<View>" in text]
    assert len(configs) == 3
    for config in configs:
        assert plain_server.post("/setup", {"schema": config}).ok
    expect(studio).to_contain_text("Interactive preannotations")

    def predict(regions):
        tasks = [{"id": 1, "data": {"image": "/data/upload/1/a.jpg"}}]
        params = {"context": {"result": regions}}
        call = {"tasks": tasks, "label_config": configs[0], "params": params}
        return plain_server.post("/predict", call)

    assert predict([]).ok
    expect(studio).to_contain_text("held no click")
    point = {"type": "keypoint", "from_name": "click", "to_name": "image", "is_positive": True}
    failed = predict([{**point, "id": "a", "value": {"x": 5, "y": 5}}])
    expect(studio).to_contain_text(f"Its last click failed: {failed.reason}")
    expect(studio).to_contain_text("LABEL_STUDIO_URL is not set")

    gateway = Gateway(plain_server.url)
    gateway.click(encoded(PHOTO), [[999, 9]])
    expect(cvat).to_contain_text("outside the 320x240 image")
    gateway.click(encoded(PHOTO), [list(PINK)])
    expect(cvat).to_contain_text("Working")
