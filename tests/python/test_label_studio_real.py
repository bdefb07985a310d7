"""End to end through a real Label Studio, with the labelling configs of the manual."""

import io
import json
import zipfile

import cv2
import numpy as np
import pytest
from conftest import ffmpeg, run_herdmask
from PIL import Image
from pycocotools.coco import COCO
from real_label_studio import documented_config, label_studio, signed_in_browser
from serving import (
    Running,
    Server,
    assert_finds,
    box_of,
    brush_mask,
    doctor,
    encoded,
    fill,
    iou,
    pen,
    scene,
    taken_sideways,
    walk,
)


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
    with Server("--refiner-steps", 3, env=credentials) as server:
        yield server


@pytest.fixture(scope="module")
def page(studio):
    with signed_in_browser(studio) as signed_in:
        yield signed_in


class Editor:
    """One task, open in the browser."""

    def __init__(self, page, studio, project, task, smart=True):
        self.page = page
        page.evaluate("localStorage.clear()")  # It holds the last tool used.
        page.goto(f"{studio.url}/projects/{project}/data?task={task}")
        page.wait_for_selector(".konvajs-content canvas")
        if smart:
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
        self.drag_on_screen(self.at(start, shape), self.at(end, shape))

    def drag_on_screen(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=8)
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


def opening_bare(tag):
    return documented_config(tag).replace(f"<{tag} ", f'<{tag} model_skip="true" ')


def deepest(mask):
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    return np.unravel_index(depth.argmax(), depth.shape)[::-1]


def test_clicks_on_a_real_photo_export_as_the_true_outline(data, studio, backend, page):
    photo = sorted((data / "clicks/pig-pens/images").iterdir())[0]
    ids = np.array(Image.open(data / f"clicks/pig-pens/masks/{photo.stem}.png"))
    pig, neighbour = ids == 1, ids == 2
    project, _ = studio.project(opening_bare("PolygonLabels"), backend)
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
    project, _ = studio.project(opening_bare("BrushLabels"), backend)
    (task,) = studio.upload(project, "Stall ä 1.jpg", taken_sideways(picture))

    editor = Editor(page, studio, project, task)
    editor.pick("rectangle-tool")
    editor.prompt(lambda: editor.drag((183, 120), (277, 180), cow.shape))
    editor.accept_and_submit()
    assert iou(np.array(Image.open(export(studio, project, "BRUSH_TO_PNG"))) > 127, cow) > 0.92


def test_a_stroke_as_the_browser_encodes_it(studio, backend, page):
    """This editor never sends its smart brush's strokes, so the test passes one on."""
    picture, (_, cow) = scene()
    project, connection = studio.project(opening_bare("BrushLabels"), backend)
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


def polygons_of(masks, labels):
    regions = []
    for mask, label in zip(masks, labels, strict=True):
        contours, _ = cv2.findContours(np.uint8(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        points = (max(contours, key=len)[:, 0] + 0.5) * 100 / mask.shape[::-1]
        value = {"points": points.tolist(), "polygonlabels": [label]}
        names = {"type": "polygonlabels", "from_name": "outline", "to_name": "image"}
        size = {"original_width": mask.shape[1], "original_height": mask.shape[0]}
        regions.append({"id": f"drawn{len(regions)}", **names, **size, "value": value})
    return regions


def animals_in(regions, shape=(240, 320)):
    values = [region["value"] for region in regions]
    scale = np.array(shape[::-1]) / 100
    return [(v["polygonlabels"][0].lower(), fill(v["points"] * scale, shape)) for v in values]


def pens_in(studio, project, count):
    return [studio.upload(project, f"{n}.png", encoded(pen(n)[0]))[0] for n in range(count)]


def annotate_pen(studio, task, number):
    result = polygons_of(pen(number)[1], ["Pig", "Cow"])
    return studio.post(f"/api/tasks/{task}/annotations/", {"result": result})


def test_annotate_one_image_and_the_next_opens_labelled(data, studio, backend, page):
    photos = sorted((data / "clicks/pig-pens/images").iterdir())[:2]
    herds = []
    for photo in photos:
        ids = np.array(Image.open(data / f"clicks/pig-pens/masks/{photo.stem}.png"))
        herds.append([ids == n for n in np.setdiff1d(ids, (0, 255))])
    project, _ = studio.project(documented_config("PolygonLabels"), backend)
    first, second = (studio.upload(project, one.name, one.read_bytes())[0] for one in photos)
    result = polygons_of(herds[0], ["Pig"] * len(herds[0]))
    studio.post(f"/api/tasks/{first}/annotations/", {"result": result})
    backend.wait_for_log(f"Project {project}: learned to find animals from 1 image")

    editor = Editor(page, studio, project, second, smart=False)
    page.wait_for_selector(".lsf-outliner-item")
    found = animals_in(editor.submit(), herds[1][0].shape)
    assert {label for label, _ in found} == {"pig"}
    matched = sum(any(iou(mask, pig) > 0.5 for _, mask in found) for pig in herds[1])
    assert matched > max(len(found), len(herds[1])) / 2
    backend.wait_for_log(f"Project {project}: (learned to find animals from 2|kept its finder)")


def test_start_training_adapts_the_refiner_too(studio, backend):
    project, _ = studio.project(documented_config("PolygonLabels"))
    *annotated, bare = pens_in(studio, project, 6)
    for number, task in enumerate(annotated):
        annotate_pen(studio, task, number)
    connection = {"project": project, "url": backend.url, "title": "herdmask"}
    connection = studio.post("/api/ml/", connection)["id"]
    studio.call("POST", f"/api/ml/{connection}/train")
    backend.wait_for_log(f"Project {project}: learned to find animals from 5 image")
    outcome = backend.wait_for_log(f"Project {project}: (adapted|kept) the refiner")[1]
    studio.call("POST", f"/api/ml/{connection}/train")
    backend.wait_for_log(f"Project {project}: the refiner has had these annotations already")

    (prediction,) = studio.get(f"/api/tasks/{bare}/")["predictions"]
    assert_finds(animals_in(prediction["result"]), 5)
    untaught = backend.get("/versions").json()["versions"][0]
    same_refiner = prediction["model_version"].startswith(untaught.rsplit("-", 1)[0])
    assert same_refiner == (outcome == "kept")


def test_a_whole_project_is_labelled_through_the_api(studio, credentials, tmp_path, taught):
    project, _ = studio.project(documented_config("PolygonLabels"))
    first, *rest = pens_in(studio, project, 3)
    studio.upload(project, "cut.png", encoded(pen(0)[0])[:200])

    def label(*arguments):
        where = "--url", studio.url, "--project", project, "--state", tmp_path, "--json"
        result = run_herdmask("label-studio", "label", *where, *arguments, env=credentials)
        return json.loads(result.stdout), studio.get(f"/api/predictions/?project={project}")

    _, earlier = label("--finder", taught)
    action = f"/api/dm/actions?id=predictions_to_annotations&project={project}"
    studio.post(action, {"selectedItems": {"all": False, "included": rest[:1]}})
    annotation = annotate_pen(studio, first, 0)
    summary, predictions = label()
    assert (summary["examples"], summary["labelled"], len(summary["unreadable"])) == (1, 1, 1)
    assert len(predictions) == len(earlier) == 3
    (new,) = (one for one in predictions if one["id"] not in [old["id"] for old in earlier])
    assert new["task"] == rest[1]
    assert_finds(animals_in(new["result"]), 2)
    assert studio.get(f"/api/projects/{project}/")["model_version"] == new["model_version"]
    assert studio.get(f"/api/annotations/{annotation['id']}/")["result"] == annotation["result"]

    summary, again = label()
    assert summary["computed"] == 0
    assert [one["id"] for one in again] == [one["id"] for one in predictions]


@pytest.mark.parametrize("form", ["label-studio", "label-studio-brush", "video"])
def test_written_tasks_import_and_their_export_reads_back(studio, tmp_path, form):
    config = documented_config("VideoRectangle" if form == "video" else "PolygonLabels", "formats")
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


FILE_RATE, FILE_FRAMES, EDITOR_FRAMES = 10, 12, 30


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Not at the rate of the manual's config, at which the editor counts its frames."""
    folder = tmp_path_factory.mktemp("video")
    for frame in range(FILE_FRAMES):
        walk(frame)[0].save(folder / f"{frame}.bmp")
    options = "-pix_fmt", "yuv420p", "-crf", 15
    ffmpeg("-r", FILE_RATE, "-i", folder / "%d.bmp", *options, folder / "pen.mp4")
    return folder / "pen.mp4"


def pig_on(frame):
    """Its box in percent, on a frame as the editor counts them."""
    left, top, right, bottom = box_of(walk((frame - 1) * FILE_RATE // 25)[1][0])
    return {
        "x": left / 3.2,
        "y": top / 2.4,
        "width": (right - left) / 3.2,
        "height": (bottom - top) / 2.4,
    }


def keyframe_on(frame):
    return {"frame": frame, "enabled": True, "time": frame / 25, "rotation": 0, **pig_on(frame)}


def video_box(*keyframes):
    value = {"labels": ["Pig"], "sequence": list(keyframes), "framesCount": 30, "duration": 1.2}
    names = {"from_name": "track", "to_name": "video"}
    return {"id": "v1", "type": "videorectangle", **names, "value": value}


def assert_follows_the_pig(region, frames=range(1, EDITOR_FRAMES + 1)):
    sequence = region["value"]["sequence"]
    numbers = [keyframe["frame"] for keyframe in sequence]
    assert numbers == sorted(set(numbers)) and (numbers[0], numbers[-1]) == (frames[0], frames[-1])
    assert [keyframe["enabled"] for keyframe in sequence] == [True] * (len(numbers) - 1) + [False]
    for frame in frames:
        drawn = {k: np.interp(frame, numbers, [key[k] for key in sequence]) for k in pig_on(1)}
        assert drawn == pytest.approx(pig_on(frame), abs=1.3), frame


def test_a_labelled_video_box_becomes_a_track_that_can_be_corrected(studio, backend, page, video):
    project, connection = studio.project(documented_config("VideoRectangle"), backend)
    (task,) = studio.upload(project, video.name, video.read_bytes())
    editor = Editor(page, studio, project, task)
    page.wait_for_function("document.querySelector('video')?.readyState > 1")
    box = page.locator(".konvajs-content").first.bounding_box()
    zoom = page.evaluate("Htx.annotationStore.selected.names.get('video').ref.current.zoom")

    def at(x, y):
        centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return centre[0] + (x - 160) * zoom, centre[1] + (y - 120) * zoom

    def drag(start, end):
        editor.drag_on_screen(at(*start), at(*end))

    def click_the_label():
        with page.expect_response("**/interactive-annotating*") as exchange:
            page.locator(".lsf-label", has_text="Pig").click()
        return exchange.value

    left, top, right, bottom = box_of(walk(0)[1][0])
    drag((left, top), (right, bottom))
    page.click(".lsf-outliner-item")
    (drawn,) = click_the_label().request.post_data_json["context"]["result"]
    page.wait_for_function("Htx.annotationStore.selected.regions[0]?.sequence.length > 1")
    (track,) = editor.submit()
    assert (track["id"], track["value"]["labels"]) == (drawn["id"], ["Pig"])
    assert track["value"]["sequence"][0] == drawn["value"]["sequence"][0]
    assert_follows_the_pig(track)

    # The manual's way to correct a track: move the box, and click its label twice.
    page.click(".lsf-outliner-item")
    page.wait_for_function("Htx.annotationStore.selected.regions[0].selected")
    page.wait_for_timeout(500)  # For the canvas to draw its handles.
    drag((right, bottom), (right + 4, bottom + 4))
    assert click_the_label().json()["data"]["result"] == []
    (moved,) = click_the_label().json()["data"]["result"]
    assert moved["value"]["labels"] == ["Pig"]
    assert moved["value"]["sequence"][0]["width"] > drawn["value"]["sequence"][0]["width"]

    def ask(region):
        path = f"/api/ml/{connection}/interactive-annotating"
        return studio.post(path, {"task": task, "context": {"result": [region]}})["data"]["result"]

    assert ask(track) == []  # It has been through the editor, and is still known to be up to date.
    before = [key for key in track["value"]["sequence"] if key["frame"] < 20] + [keyframe_on(20)]
    after = [key for key in track["value"]["sequence"] if key["frame"] > 20]
    (corrected,) = ask(video_box(*before, *after))
    assert corrected["value"]["sequence"][: len(before)] == before
    assert corrected["value"]["sequence"][len(before) :] != after
    assert_follows_the_pig(corrected)

    (both_ways,) = ask(video_box(keyframe_on(14)))
    assert_follows_the_pig(both_ways)
    assert ask(video_box(keyframe_on(2), {**keyframe_on(9), "enabled": False})) == []


def test_a_whole_project_is_tracked_into_predictions(studio, credentials, video, tmp_path):
    project, _ = studio.project(documented_config("VideoRectangle"))
    tasks = [studio.upload(project, video.name, video.read_bytes())[0] for _ in range(2)]
    tasks += studio.upload(project, "broken.mp4", b"no video")
    drawn = [video_box(keyframe_on(14))]
    notes = [studio.post(f"/api/tasks/{t}/annotations/", {"result": drawn}) for t in tasks[::2]]
    studio.post("/api/predictions/", {"task": tasks[0], "model_version": "other", "result": []})
    command = (
        "label-studio",
        "track",
        "--url",
        studio.url,
        "--project",
        project,
        "--state",
        tmp_path,
    )

    def predictions(task=tasks[0]):
        return sorted(studio.get(f"/api/tasks/{task}/")["predictions"], key=lambda p: p["id"])

    with Running(*command, env=credentials) as killed:
        killed.wait_for_log("Model:")
    result = run_herdmask(*command, env=credentials, check=False)
    assert result.returncode == 1 and f"Task {tasks[2]}: " in result.stderr
    other, ours = predictions()
    assert_follows_the_pig(ours["result"][0])
    assert predictions(tasks[1]) == []

    studio.call("DELETE", f"/api/tasks/{tasks[2]}/")
    assert "Tracked 0 of 2" in run_herdmask(*command, env=credentials).stdout
    drawn = [video_box(keyframe_on(14), keyframe_on(22))]
    studio.call("PATCH", f"/api/annotations/{notes[0]['id']}/", {"result": drawn})
    run_herdmask(*command, env=credentials)
    kept, newer = predictions()
    assert kept["id"] == other["id"] and keyframe_on(22) in newer["result"][0]["value"]["sequence"]
    assert [a["result"] for a in studio.get(f"/api/tasks/{tasks[0]}/")["annotations"]] == [drawn]


@pytest.mark.parametrize("kind", ["image", "video"])
def test_what_herdmask_track_writes_imports_and_opens(studio, page, video, tmp_path, kind):
    frames = tmp_path / "frames"
    frames.mkdir()
    for frame in range(3):
        walk(frame)[0].save(frames / f"{frame}.png")
    source = video if kind == "video" else frames
    out = "--out", tmp_path / "tasks.json", "--format", "label-studio"
    run_herdmask("track", source, "--click", "70,65", *out)
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    (written,) = tasks[-1]["predictions"][0]["result"]
    (label,) = written["value"].get("labels") or written["value"]["polygonlabels"]

    tag = "VideoRectangle" if kind == "video" else "PolygonLabels"
    project, _ = studio.project(documented_config(tag, "formats").replace("cow", label))
    file = video if kind == "video" else frames / "2.png"
    (upload,) = studio.upload(project, file.name, file.read_bytes())
    (tasks[-1]["data"][kind],) = studio.get(f"/api/tasks/{upload}/")["data"].values()
    task = max(studio.upload(project, "tasks.json", json.dumps(tasks)))
    # On a project's first visit, the editor sometimes opens a task without its predictions.
    for _ in range(4):
        editor = Editor(page, studio, project, task, smart=False)
        if page.evaluate("Htx.annotationStore.predictions.length"):
            break
    page.wait_for_selector(".lsf-outliner-item")
    (saved,) = editor.submit()

    assert (saved["id"], saved["from_name"]) == (written["id"], written["from_name"])
    if kind == "video":
        last = saved["value"]["sequence"][-1]
        assert last["frame"] == saved["value"]["framesCount"] == FILE_FRAMES
        assert {k: last[k] for k in pig_on(1)} == pytest.approx(pig_on(EDITOR_FRAMES), abs=1.3)
    else:
        pig = walk(2)[1][0]
        assert iou(fill(np.array(saved["value"]["points"]) * (3.2, 2.4), pig.shape), pig) > 0.9


def test_the_doctor_names_each_fix(studio, backend, credentials):
    def faults(project, **changes):
        return doctor("--project", project, env=credentials | changes)[0]

    project, connection = studio.project(documented_config("PolygonLabels"), backend)
    assert faults(project) == []
    assert f"ok    Project {project}'s backend" in doctor(env=credentials)[1]
    for token, fix in (("", "is not set"), ("f" * 40, "valid personal access token")):
        assert fix in faults(project, LABEL_STUDIO_API_KEY=token)[0]
    changed = {"project": project, "url": backend.url, "is_interactive": False}
    studio.call("PATCH", f"/api/ml/{connection}", changed)
    assert "Turn on Interactive preannotations" in faults(project)[0]

    with Server(env=credentials) as stopped:
        project, _ = studio.project(documented_config("PolygonLabels"), stopped)
    assert "cannot reach" in faults(project)[0]
    choices = '<Choices name="c" toName="i"><Choice value="a"/></Choices>'
    project, _ = studio.project(f'<View><Image name="i" value="$image"/>{choices}</View>')
    unconnected, unusable = faults(project)
    assert "Settings > Model" in unconnected and "PolygonLabels" in unusable
