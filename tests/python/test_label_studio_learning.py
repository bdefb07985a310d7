"""Learning from a stand-in for Label Studio: what is learned, when, and from whom."""

import base64
import json
import threading
from concurrent.futures import ThreadPoolExecutor

from conftest import ROOT
from serving import Server, StandIn, assert_finds, encoded, iou, pen, scene
from test_label_studio_protocol import (
    POLYGONS,
    brush_rle,
    config,
    point,
    polygon_mask,
    predict,
    region,
    result,
)

CREATED, NAME = "2026-01-01T01:00:00.5+01:00", "7.1767225600"
XML = config(POLYGONS.replace("Polygon", "Brush"))


def task(number):
    return {"id": number + 1, "data": {"photo": f"/data/upload/7/{number}.png"}}


def annotation(number, labels=("Pig", "bos"), **more):
    animals = zip(labels, pen(number % 100)[1], strict=True)
    values = [{"rle": brush_rle(mask), "brushlabels": [name]} for name, mask in animals]
    return {"result": [region("brushlabels", "out", value) for value in values], **more}


class Project(StandIn):
    """Project 7, whose tasks show pen(0), pen(1) and so on, and from 100 the same again."""

    def __init__(self):
        super().__init__()
        self.annotations, self.open = {}, threading.Event()
        self.open.set()

    def answer(self, call):
        if call.path == "/api/projects/7/":
            self.open.wait(60)
            return 200, {"id": 7, "created_at": CREATED, "label_config": XML}
        if call.path == "/api/tasks/":
            (condition,) = json.loads(call.query["query"])["filters"]["items"]
            annotated = self.annotations.items() if condition["operator"] == "greater" else []
            tasks = [{**task(number), "annotations": [one]} for number, one in annotated]
            return 200, {"tasks": tasks, "total": len(tasks)}
        number = call.path.removeprefix("/data/upload/7/").removesuffix(".png")
        return (200, encoded(pen(int(number) % 100)[0])) if number.isdigit() else (404, {})

    def serve(self, state, *arguments):
        env = {"LABEL_STUDIO_URL": self.url, "LABEL_STUDIO_API_KEY": "legacy"}
        return Server("--state", state, *arguments, env=env)


def version(server, project=NAME):
    return server.post("/setup", {"project": project, "schema": XML}).json()["model_version"]


def batch(server, tasks, project=NAME):
    body = {"tasks": tasks, "project": project, "label_config": config(), "params": {}}
    return server.post("/predict", body).json()["results"]


def hint(server, action="ANNOTATION_CREATED", **body):
    project = {"id": 7, "created_at": CREATED}
    assert server.post("/webhook", {"action": action, "project": project, **body}).json() == {}


def animals_in(prediction):
    names = {"Pig": "pig", "bos": "cow"}
    assert len({one["id"] for one in prediction["result"]}) == len(prediction["result"])
    return [(names[r["value"]["polygonlabels"][0]], polygon_mask(r)) for r in prediction["result"]]


def clicked_label(server, **options):
    (entry,) = result(server, [point(230, 150)], **options)
    return entry["value"]["polygonlabels"]


def test_a_project_is_learned_from_its_reviewed_annotations_and_kept(tmp_path):
    with Project() as project:
        with project.serve(tmp_path) as server, ThreadPoolExecutor() as pool:
            untaught = version(server)
            project.annotations = {
                1: annotation(1, parent_prediction=5, lead_time=None),
                2: annotation(2, was_cancelled=True),
            }
            hint(server, annotation=annotation(0), task=task(0))
            server.wait_for_log("Project 7 has no animal to learn from")
            assert version(server) == untaught

            project.open.clear()
            project.annotations[0] = annotation(0, parent_prediction=6, lead_time=31.5)
            project.annotations[3] = annotation(3, ("Goat", "Pig"))
            for _ in range(50):
                hint(server)
            opening = pool.submit(batch, server, [task(4)])
            assert clicked_label(server) == ["Pig"] and not opening.done()
            project.open.set()
            opening.result()
            server.wait_for_log(r"learned to find animals from 1 image")
            server.wait_for_log('task 4 is not learned from: .* config has no label "Goat"')

            gone = {"id": 9, "data": {"photo": "/data/upload/7/gone.png"}}
            first, failed, second = batch(server, [task(4), gone, task(5)])
            assert_finds(animals_in(first), 4)
            assert_finds(animals_in(second), 5)
            assert failed == [] and "Passed over task 9" in server.log
            taught = version(server)
            assert first["model_version"] == taught != untaught
            assert sum(call.path == "/api/projects/7/" for call in project.calls) <= 4

            # The same number in another Label Studio is another project.
            assert version(server, "7.1") == version(server, "8.1767225600") == untaught
            server.wait_for_log("at LABEL_STUDIO_URL is another one")
            hint(server, "START_TRAINING")
            server.wait_for_log("the refiner was not adapted: Too little to learn from")
            server.wait_for_log(r"(?s)learned to find.*(learned to find|kept its finder)")
            batch(server, [])
            taught = version(server)

        with project.serve(tmp_path) as server:
            assert clicked_label(server) == ["bos"]
            assert version(server) == taught
            assert_finds(animals_in(batch(server, [task(6)])[0]), 6)
            assert "learned to find" not in server.log

            project.annotations = {}
            hint(server, "ANNOTATIONS_DELETED")
            server.wait_for_log("no animal to learn from")
            batch(server, [])
            assert version(server) == untaught


def test_a_finder_that_is_worse_does_not_replace_the_old_one(tmp_path):
    with Project() as project, project.serve(tmp_path) as server:
        project.annotations[0] = annotation(0)
        version(server)
        server.wait_for_log("learned to find")
        batch(server, [])
        taught, saved = version(server), tmp_path / f"project-{NAME}/finder/finder.safetensors"
        weights = saved.read_bytes()
        # Most copies of the picture get their labels the wrong way round, but not those judged.
        for copy in range(1, 10):
            labels = ("bos", "Pig") if copy % 3 else ("Pig", "bos")
            project.annotations[100 * copy] = annotation(0, labels)
        hint(server)
        server.wait_for_log("kept its finder")
        assert version(server) == taught and saved.read_bytes() == weights


def test_a_saved_refiner_serves_its_own_project_and_a_damaged_finder_is_named(tmp_path):
    weights = bytearray((ROOT / "models/refiner.safetensors").read_bytes())
    weights[-4] ^= 1
    for kind, content in ("refiner", weights), ("finder", b"half"):
        (tmp_path / f"project-{NAME}/{kind}").mkdir(parents=True)
        (tmp_path / f"project-{NAME}/{kind}/{kind}.safetensors").write_bytes(content)
    with Server("--state", tmp_path) as server:
        (prediction,) = predict(server, [point(230, 150)]).json()["results"]
        assert iou(polygon_mask(prediction["result"][0]), pen(0)[1][1]) > 0.9
        assert prediction["model_version"] == version(server) != version(server, "8.1")
        server.wait_for_log("cannot be used: .*finder.safetensors")


def test_a_batch_ends_at_the_deadline(taught, tmp_path):
    with Project() as project:
        with project.serve(tmp_path, "--finder", taught, "--batch-seconds", 0.5) as server:
            results = batch(server, [task(number % 10) for number in range(3000)], project=None)
        assert len(results) == 3000 and results[-1] == []
        done = [prediction for prediction in results if prediction]
        assert results[: len(done)] == done
        for number, prediction in enumerate(done):
            assert_finds(animals_in(prediction), number % 10)


def test_every_picture_of_a_task_is_labelled_and_an_unknown_pen_stays_open(taught):
    def address(picture):
        return "data:image/png;base64," + base64.b64encode(encoded(picture)).decode()

    pages = [[address(pen(1)[0]), address(pen(2)[0])], [address(scene([])[0])]]
    tasks = [{"data": {"photos": photos}} for photos in pages]
    with Server("--finder", taught) as server:
        body = {"tasks": tasks, "label_config": config(image='valueList="$photos"')}
        both, empty = server.post("/predict", body).json()["results"]
    assert empty == []
    for index in (0, 1):
        regions = [one for one in both["result"] if one["item_index"] == index]
        assert_finds(animals_in({"result": regions}), index + 1)
    assert len(animals_in(both)) == 4
