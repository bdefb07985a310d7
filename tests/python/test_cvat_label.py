"""The function herdmask-label and `herdmask cvat label`, against stand-ins for CVAT."""

import copy
import json

import numpy as np
import pytest
from conftest import run_herdmask
from cvat_gateway import CROPPED, Gateway
from cvat_server import COW, FRAMES, PIG, Cvat
from PIL import Image
from serving import Server, assert_finds, assert_refused, encoded, fill, ids_of, iou, pen, scene
from test_cvat_track import assert_one_shape_each, outline, plain, track_of, writes


def detected(gateway, picture, **fields):
    """As CVAT reads the reply: it drops what has a label that was not declared."""
    notes = gateway.functions()["herdmask-label"]["metadata"]["annotations"]
    assert notes["type"] == "detector"
    declared = [label["name"] for label in json.loads(notes["spec"])]
    response = gateway.invoke("herdmask-label", encoded(picture), **fields)
    response.raise_for_status()
    animals = []
    for item in response.json():
        *pixels, left, top, right, bottom = item["mask"]
        mask = np.zeros(picture.size[::-1], bool)
        mask[top : bottom + 1, left : right + 1] = np.reshape(pixels, (bottom - top + 1, -1))
        assert set(pixels) <= {0, 1} and 0 < float(item["confidence"]) <= 1
        assert item["type"] == "mask" and iou(fill(item["points"], mask.shape), mask) > 0.93
        if item["label"] in declared:
            animals.append((item["label"], mask))
    return animals


def test_the_detector(taught):
    with Server("--finder", taught) as server:
        for method in ("dashboard", "direct"):
            assert_finds(detected(Gateway(server.url, method=method), pen(5)[0]), 5)
        gateway = Gateway(server.url)
        assert detected(gateway, pen(5)[0], threshold=1.01) == []
        assert detected(gateway, scene([])[0]) == []
        assert_refused(gateway.invoke("herdmask-label", b"no image"), 422, "image")


def test_the_built_in_detector_declares_its_one_label(server):
    notes = Gateway(server.url).functions()["herdmask-label"]["metadata"]["annotations"]
    assert json.loads(notes["spec"]) == [{"name": "animal", "type": "mask"}]


@pytest.fixture
def cvat(monkeypatch):
    monkeypatch.setenv("CVAT_ACCESS_TOKEN", "token")
    with Cvat() as stand_in:
        yield stand_in


@pytest.fixture
def label(cvat, tmp_path):
    def run(*arguments, check=True):
        where = "--url", cvat.url, "--job", 3, "--state", tmp_path / "state"
        result = run_herdmask("cvat", "label", *where, "--json", *arguments, check=check)
        return json.loads(result.stdout) if check else result.stderr

    return run


def shapes_on(cvat, frame):
    return [shape for shape in cvat.data["shapes"] if shape["frame"] == frame]


def test_one_finished_frame_labels_the_rest_and_peoples_work_stays(cvat, label):
    cvat.version = CROPPED
    cvat.save("create", shapes=[plain(PIG, 9), plain(COW, 9)])
    theirs = copy.deepcopy(cvat.data["shapes"])
    summary = label()
    assert (summary["examples"], summary["labelled"]) == (1, len(FRAMES) - 1)
    assert_one_shape_each(cvat, [PIG, COW])
    assert shapes_on(cvat, 9) == theirs
    assert {(s["type"], s["source"]) for s in shapes_on(cvat, 10)} == {("polygon", "auto")}

    cvat.calls.clear()
    assert label()["computed"] == 0
    assert writes(cvat) == []

    cvat.save("delete", shapes=shapes_on(cvat, 10)[:1])
    cvat.save("update", shapes=[{**shapes_on(cvat, 11)[0], "source": "semi-auto"}])
    cvat.save("delete", shapes=shapes_on(cvat, 13))
    reviewed = copy.deepcopy([shapes_on(cvat, frame) for frame in (9, 10, 11)])
    assert label("--masks")["examples"] == 3
    assert [shapes_on(cvat, frame) for frame in (9, 10, 11)] == reviewed
    assert_one_shape_each(cvat, [PIG, COW], [frame for frame in FRAMES if frame != 10])
    assert {shape["type"] for shape in shapes_on(cvat, 13) + shapes_on(cvat, 14)} == {"mask"}


def test_a_lost_reply_and_other_hands(cvat, label, taught):
    ends = outline(PIG, 14), outline(PIG, 17, outside=True)
    cvat.save("create", tracks=[{**track_of(PIG, *ends), "source": "auto"}])
    cvat.save("create", shapes=[plain(COW, 8, source="auto")])

    def meddle(call, carry_out):
        if call.path.endswith("/data") and not shapes_on(cvat, 18):
            cvat.save("create", shapes=[plain(COW, 18, source="auto")])
        reply = carry_out()
        return None if call.method == "PATCH" and call.json()["shapes"] else reply

    cvat.intercept = meddle
    assert "error" in label("--finder", taught, check=False)
    cvat.intercept = lambda call, carry_out: carry_out()
    assert label("--finder", taught)["computed"] == 0
    assert_one_shape_each(cvat, [PIG, COW], [7, 9, 10, 11, 13, 17])
    assert_one_shape_each(cvat, [COW], [8, 18])
    assert not any(shapes_on(cvat, frame) for frame in (12, 14, 15, 16))


def test_labels_that_the_job_lacks(cvat, label, taught, tmp_path):
    examples = tmp_path / "goats"
    for folder, picture in ("images", pen(0)[0]), ("masks", Image.fromarray(ids_of(pen(0)[1]))):
        (examples / folder).mkdir(parents=True)
        picture.save(examples / folder / "a.png")
    (examples / "labels.json").write_text(json.dumps({"a": {"1": "goat", "2": "Cow"}}))
    assert f'{examples}: Job 3 has no label "goat"' in label("--examples", examples, check=False)
    only_pigs = label("--finder", taught, "--label", "pig", check=False)
    assert f'{taught}: Job 3 has no label "cow", only ["pig"]' in only_pigs
    assert "Choose one with --label" in label(check=False)
    assert writes(cvat) == []
