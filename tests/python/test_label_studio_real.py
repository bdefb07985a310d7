"""End to end through a real Label Studio, with the labelling configs of the manual."""

import io
import json
import re
import zipfile

import cv2
import numpy as np
import pytest
from conftest import ROOT, run_herdmask
from PIL import Image
from pycocotools.coco import COCO
from real_label_studio import documented_config, label_studio, signed_in_browser
from serving import Server, brush_mask, encoded, iou, scene, taken_sideways


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with label_studio(tmp_path_factory.mktemp("label-studio")) as running:
        yield running


@pytest.fixture(scope="module")
def credentials(studio):
    token = studio.post("/api/token/")["token"]
    return {"LABEL_STUDIO_URL": studio.url, "LABEL_STUDIO_API_KEY": token}


@pytest.fixture(scope="module")
def backend(credentials):
    with Server(env=credentials) as server:
        yield server


@pytest.fixture(scope="module")
def page(studio):
    with signed_in_browser(studio) as signed_in:
        yield signed_in


class Editor:
    """One task, open in the browser with Auto-Annotation on."""

    def __init__(self, page, studio, project, task):
        self.page = page
        page.evaluate("localStorage.clear()")  # It holds the last tool used.
        page.goto(f"{studio.url}/projects/{project}/data?task={task}")
        page.wait_for_selector(".konvajs-content canvas")
        page.click("[data-testid=bottombar-auto-annotation-toggle]")

    def pick(self, tool):
        self.page.locator("button.lsf-tool_smart").first.hover()
        self.page.locator(f"button.lsf-tool_smart[aria-label={tool}]").last.click()

    def at(self, pixel, shape):
        box = self.page.locator(".konvajs-content").first.bounding_box()
        x, y = (pixel[0] + 0.5) / shape[1], (pixel[1] + 0.5) / shape[0]
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def prompt(self, action):
        """Returns the prompts that the action sends, once they are answered."""
        with self.page.expect_response("**/interactive-annotating*") as exchange:
            action()
        assert exchange.value.json()["data"]["result"], exchange.value.json()
        self.page.wait_for_selector("[data-testid=bottombar-accept-suggestions-button]")
        return exchange.value.request.post_data_json["context"]["result"]

    def drag(self, start, end, shape):
        self.page.mouse.move(*self.at(start, shape))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(end, shape), steps=8)
        self.page.mouse.up()

    def submit(self):
        with self.page.expect_response(
            lambda reply: reply.request.method == "POST" and "/annotations" in reply.url
        ) as exchange:
            self.page.click("[data-testid=bottombar-submit-button]")
        return exchange.value.json()["result"]

    def accept_and_submit(self):
        self.page.click("[data-testid=bottombar-accept-suggestions-button]")
        self.page.wait_for_selector(".lsf-outliner-item")
        self.submit()


def export(studio, project, kind):
    path = f"/api/projects/{project}/export?exportType={kind}"
    return io.BytesIO(studio.call("GET", path).content)


def deepest(mask):
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    return np.unravel_index(depth.argmax(), depth.shape)[::-1]


def test_clicks_on_a_real_photo_export_as_the_true_outline(data, studio, backend, page):
    photo = sorted((data / "clicks/pig-pens/images").iterdir())[0]
    ids = np.array(Image.open(data / f"clicks/pig-pens/masks/{photo.stem}.png"))
    pig, neighbour = ids == 1, ids == 2
    project, _ = studio.project(documented_config("PolygonLabels"), backend)
    (task,) = studio.upload(project, photo.name, photo.read_bytes())

    editor = Editor(page, studio, project, task)
    backend.wait_for_log(f"Prepared a {ids.shape[1]}x{ids.shape[0]} image")
    editor.pick("key-point-tool")
    editor.prompt(lambda: page.mouse.click(*editor.at(deepest(pig), ids.shape)))
    page.keyboard.down("Alt")
    sent = editor.prompt(lambda: page.mouse.click(*editor.at(deepest(neighbour), ids.shape)))
    page.keyboard.up("Alt")
    assert [click["is_positive"] for click in sent] == [True, False]
    editor.accept_and_submit()

    coco = COCO()
    coco.dataset = json.loads(zipfile.ZipFile(export(studio, project, "COCO")).read("result.json"))
    coco.createIndex()
    (annotation,) = coco.dataset["annotations"]
    assert coco.cats[annotation["category_id"]]["name"] == "Cow"
    assert iou(coco.annToMask(annotation) == 1, pig) > 0.88
    assert studio.get(f"/api/tasks/{task}/")["predictions"] == []


def test_a_box_on_a_photo_taken_sideways_exports_as_a_mask(studio, backend, page):
    picture, (_, cow) = scene()
    project, _ = studio.project(documented_config("BrushLabels"), backend)
    (task,) = studio.upload(project, "Stall ä 1.jpg", taken_sideways(picture))

    editor = Editor(page, studio, project, task)
    editor.pick("rectangle-tool")
    editor.prompt(lambda: editor.drag((183, 120), (277, 180), cow.shape))
    editor.accept_and_submit()
    assert iou(np.array(Image.open(export(studio, project, "BRUSH_TO_PNG"))) > 127, cow) > 0.92


def test_a_stroke_as_the_browser_encodes_it(studio, backend, page):
    """This editor never sends its smart brush's strokes, so the test passes one on."""
    picture, (_, cow) = scene()
    project, connection = studio.project(documented_config("BrushLabels"), backend)
    (task,) = studio.upload(project, "pen.png", encoded(picture))
    editor = Editor(page, studio, project, task)
    page.locator(".lsf-label", has_text="Pig").click()
    editor.drag((205, 150), (255, 150), cow.shape)
    page.wait_for_selector(".lsf-outliner-item")
    context = {"result": editor.submit()}

    path = f"/api/ml/{connection}/interactive-annotating"
    (region,) = studio.post(path, {"task": task, "context": context})["data"]["result"]
    assert region["value"]["brushlabels"] == ["Pig"]
    assert iou(brush_mask(region["value"]["rle"]), cow) > 0.85


@pytest.mark.parametrize("form", ["label-studio", "label-studio-brush", "video"])
def test_written_tasks_import_and_their_export_reads_back(studio, tmp_path, form):
    configs = re.findall(r"```xml\n(.*?)```", (ROOT / "docs/formats.md").read_text(), re.S)
    config = configs[1] if form == "video" else configs[0]
    if form.endswith("brush"):
        config = config.replace("PolygonLabels", "BrushLabels")
    picture, masks = scene()
    Image.fromarray(np.uint8(masks[0]) + 2 * np.uint8(masks[1])).save(tmp_path / "00002.png")
    (tmp_path / "labels.json").write_text(json.dumps({"00002": {"1": "cow", "2": "cow"}}))
    frames = []
    if form == "video":
        frames = ["--frames", tmp_path / "pen.avi"]
        video = cv2.VideoWriter(frames[1], cv2.VideoWriter.fourcc(*"MJPG"), 10, picture.size)
        for _ in range(5):
            video.write(np.array(picture))
        video.release()

    def convert(source, target, *options):
        run_herdmask("convert", tmp_path / source, "--out", tmp_path / target, *frames, *options)
        return (tmp_path / target).read_bytes()

    tasks = convert("00002.png", "tasks.json", "--format", "label-studio" if frames else form)
    project, _ = studio.project(config)
    studio.upload(project, "tasks.json", tasks)
    export = studio.call("GET", f"/api/projects/{project}/export?exportType=JSON").content
    (tmp_path / "export.json").write_bytes(export)
    rows = convert("export.json", "after.txt")
    assert len(rows.splitlines()) == 2
    assert rows == convert("tasks.json", "before.txt")
