"""`herdmask segment` and `herdmask evaluate clicks`, with the real model on a drawn scene."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import run_herdmask
from PIL import Image, ImageDraw


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scene")
    ids = Image.new("L", (320, 240))
    ImageDraw.Draw(ids).ellipse((30, 40, 170, 130), fill=1)
    ImageDraw.Draw(ids).ellipse((200, 120, 290, 220), fill=2)
    colours = np.uint8([[40, 110, 40], [230, 190, 180], [60, 40, 30]])
    for name, image in {"masks": ids, "images": Image.fromarray(colours[np.array(ids)])}.items():
        (folder / name).mkdir()
        image.save(folder / name / "pen.png")
    return folder


def test_segment_writes_the_clicked_animal_in_the_format_of_the_name(scene, tmp_path):
    clicked = ["segment", scene / "images/pen.png", "--click", "100,85", "--label", "pig"]
    run_herdmask(*clicked, "--out", tmp_path / "a.png")
    found = np.array(Image.open(tmp_path / "a.png")) == 1
    truth = np.array(Image.open(scene / "masks/pen.png")) == 1
    assert (found & truth).sum() / (found | truth).sum() > 0.95

    run_herdmask(*clicked, "--out", tmp_path / "a.json")
    coco = json.loads((tmp_path / "a.json").read_text())
    assert (coco["categories"][0]["name"], coco["annotations"][0]["area"]) == ("pig", found.sum())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--not", "9,9"], "--click"),
        (["--click", "999,9"], "outside the 320x240"),
        (["--click", "9,9"], "not replaced"),
    ],
)
def test_segment_refuses_with_the_cause(scene, arguments, cause):
    photo = scene / "images/pen.png"
    result = run_herdmask("segment", photo, *arguments, "--out", photo, check=False)
    assert result.returncode == 2 and cause in result.stderr


def test_evaluate_clicks_prints_json_and_draws_the_curve(scene, tmp_path):
    plot = tmp_path / "curve.svg"
    result = run_herdmask("evaluate", "clicks", scene, "--json", "--mode=random", "--plot", plot)
    scores = json.loads(result.stdout)
    assert (scores["animals"], scores["noc_90"], scores["failures_90"]) == (2, 1, 0)
    assert scores["iou_at_1"] == pytest.approx(np.mean([t["iou"][0] for t in scores["trials"]]))
    assert len(ElementTree.parse(plot).find("{*}polyline").get("points").split()) == 20
