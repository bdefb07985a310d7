"""`herdmask train`, and the refiner in use, on drawn pens."""

import json
import re
import shutil
import signal
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT, run_herdmask
from cvat_gateway import Gateway
from PIL import Image
from serving import SLIM, Running, Server, StandIn, encoded, iou, scene, wait_for, write_pens

BRIEF = ["--steps", 50, "--batch", 4, "--scenes", 3, "--rate", 0.001]


@pytest.fixture(scope="module")
def pens(tmp_path_factory):
    return write_pens(tmp_path_factory.mktemp("pens"), 10)


@pytest.fixture(scope="module")
def ua_mhff(pens, tmp_path_factory):
    out = tmp_path_factory.mktemp("model") / "farm.safetensors"
    run_herdmask("train", "ua-mhff", pens, "--out", out, "--steps", 300, "--rate", 0.01, *SLIM)
    return out


def test_the_papers_network_is_served_with_no_sam_weights(ua_mhff, tmp_path):
    picture, (pig, cow) = scene()
    env = {"HERDMASK_HOME": str(tmp_path)}
    with (
        StandIn(lambda _: (404, {})) as hub,
        Server("--model", ua_mhff, env={**env, "HF_ENDPOINT": hub.url}) as server,
    ):
        cvat = Gateway(server.url)
        (clicked,) = cvat.masks(encoded(picture), pig.shape, [[90, 70]], [[230, 150]])
        (boxed,) = cvat.masks(encoded(picture), pig.shape, box=[[183, 120], [277, 180]])
    assert iou(clicked, pig) > 0.8 and iou(boxed, cow) > 0.8
    assert not hub.calls


def test_adapting_learns_a_farms_way_of_drawing(tmp_path):
    data, out = write_pens(tmp_path / "data", 5, widen=9), tmp_path / "farm.safetensors"
    printed = run_herdmask("train", "refiner", data, "--out", out, *BRIEF).stdout
    before, after = (
        [float(number) for number in re.search(rf"^{row} (.*)", printed, re.M)[1].split()]
        for row in ("before", "after")
    )
    assert after[0] > before[0] + 0.03 and after[2] < before[2]
    assert len(ElementTree.parse(out.with_suffix(".svg")).findall("{*}polyline")) == 2
    assert not list(tmp_path.glob("*.checkpoint"))

    held_out = ["evaluate", "clicks", data, "--skip", 2, "--every", 5, "--json"]
    scores = json.loads(run_herdmask(*held_out, "--refiner", out).stdout)
    assert scores["iou_at_1"] == pytest.approx(after[0], abs=1e-3)


def test_a_refiner_that_got_worse_does_not_replace_the_old(pens, tmp_path):
    data, out = write_pens(tmp_path / "data", 5, widen=9), tmp_path / "farm.safetensors"
    shutil.copy(pens / "masks/2.png", data / "masks")  # The held-out image alone is drawn well.
    out.write_text("old")
    result = run_herdmask("train", "refiner", data, "--out", out, *BRIEF)
    assert "more clicks" in result.stdout and out.read_text() == "old"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_killed_training_resumes(pens, tmp_path, how):
    out = tmp_path / "farm.safetensors"
    command = ["train", "ua-mhff", pens, "--out", out, "--steps", 60, "--hold-out", 0, *SLIM]
    with Running(*command) as running:
        wait_for(out.with_name(out.name + ".checkpoint").exists)
        running.process.send_signal(how)
        running.process.wait()
    assert not out.exists()
    assert "other data or options" in run_herdmask(*command, "--batch", 3, check=False).stderr
    assert "Resuming at step" in run_herdmask(*command).stderr
    assert [file.name for file in tmp_path.iterdir()] == [out.name]


def test_bad_training_stops_with_the_cause(pens, tmp_path):
    def cause(data, *options):
        out = tmp_path / "farm.safetensors"
        result = run_herdmask("train", "ua-mhff", data, "--out", out, *SLIM, *options, check=False)
        assert result.returncode != 0 and not list(tmp_path.glob("farm*"))
        return result.stderr

    assert "4 outlined animals in 2 images" in cause(write_pens(tmp_path / "few", 2))
    assert "diverged" in cause(pens, "--rate", 1e6, "--steps", 1_000_000)
    assert "above zero" in cause(pens, "--rate", 0)
    uneven = shutil.copytree(pens, tmp_path / "uneven")
    Image.new("L", (160, 120), 1).save(uneven / "masks/7.png")
    assert re.search(r"7\.png.*160.?x.?120", cause(uneven))


def test_weights_of_another_kind_or_a_newer_format_are_refused(pens, ua_mhff, tmp_path):
    def cause(*options):
        photo, out = pens / "images/0.png", tmp_path / "out.png"
        result = run_herdmask(
            "segment", photo, "--click", "9,9", "--out", out, *options, check=False
        )
        assert result.returncode == 2
        return result.stderr

    shipped = ROOT / "models/refiner.safetensors"
    assert re.search("is a refiner file of format 1.*ua-mhff file", cause("--model", shipped))
    assert re.search("is a ua-mhff file of format 1.*refiner file", cause("--refiner", ua_mhff))
    newer = tmp_path / "newer.safetensors"
    newer.write_bytes(shipped.read_bytes().replace(b'"version":"1"', b'"version":"9"'))
    assert re.search("format 9.*format 1", cause("--refiner", newer))


def test_a_correction_leaves_the_far_side_alone(server):
    picture, (pig, _) = scene()
    cvat, image = Gateway(server.url), encoded(picture)
    (first,) = cvat.masks(image, pig.shape, [[90, 70]])
    (second,) = cvat.masks(image, pig.shape, [[90, 70]], [[130, 70]])
    assert first[70, 130] and not second[70, 130]
    assert np.array_equal(first[:, :70], second[:, :70])
