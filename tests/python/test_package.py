"""The Python package's clicks, with the real model."""

import subprocess
import sys

import herdmask
import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from serving import box_of, fill, iou, scene


@pytest.fixture(scope="module")
def model():
    return herdmask.load()


@pytest.fixture(scope="module")
def embedding(model):
    return model.embed(np.array(scene()[0]))


def test_a_click_gives_an_array_polygons_and_a_score(embedding):
    mask = embedding.segment(clicks=[(90, 70, True)])
    assert mask.array.dtype == bool
    assert iou(mask.array, scene()[1][0]) > 0.95
    (polygon,) = mask.polygons
    assert iou(fill(polygon, mask.array.shape), mask.array) > 0.95
    assert 0.8 < mask.score <= 1


def test_a_box(embedding):
    assert iou(embedding.segment(box=(183, 120, 277, 180)).array, scene()[1][1]) > 0.95


def test_a_click_corrects_a_mask(embedding):
    first, second = scene()[1]
    corrected = embedding.segment([(230, 150, False)], mask=first | second).array
    assert iou(corrected, first) > 0.9


def test_an_animal_behind_a_rail_keeps_its_pieces(model):
    picture, (animal, _) = scene()
    pixels = np.array(picture)
    pixels[:, 100:108], animal[:, 100:108] = 90, False
    mask = model.embed(pixels).segment(box=(44, 41, 136, 99))
    assert iou(mask.array, animal) > 0.9
    assert len(mask.polygons) == 2


def test_grey_alpha_and_strided_arrays(model):
    picture, (animal, _) = scene()
    bgr = np.array(picture)[..., ::-1].copy()
    for pixels in (
        np.array(picture.convert("L")),
        np.array(picture.convert("RGBA")),
        bgr[..., ::-1],
    ):
        assert iou(model.embed(pixels).segment([(90, 70, True)]).array, animal) > 0.9


def test_fifty_megapixels(model):
    picture, (animal, _) = scene()
    mask = model.embed(np.array(picture.resize((8320, 6240)))).segment([(2340, 1820, True)])
    assert iou(mask.array[13::26, 13::26], animal) > 0.9


def test_bad_input_names_the_cause(model, embedding):
    with pytest.raises(ValueError, match=r"float64 of shape \(4, 4, 3\)"):
        model.embed(np.zeros((4, 4, 3)))
    with pytest.raises(herdmask.InputError, match="no pixels"):
        model.embed(np.zeros((0, 4, 3), np.uint8))
    with pytest.raises(herdmask.InputError, match="outside the 320x240 image"):
        embedding.segment([(400, 10, True)])
    with pytest.raises(herdmask.InputError, match="mask is 3x2"):
        embedding.segment(mask=np.ones((2, 3)))
    with pytest.raises(herdmask.InputError, match="limit of 200"):
        embedding.segment([(1, 1, True)] * 201)
    with pytest.raises(herdmask.InputError, match="Unknown precision"):
        herdmask.load(precision="int4")


def test_the_stubs_name_what_the_module_has(tmp_path):
    allowed = tmp_path / "allowed"  # What pybind11 gives every class.
    allowed.write_text(r"herdmask\._core\.[A-Z]\w+(\.__init__)?")
    command = [sys.executable, "-m", "mypy.stubtest", "herdmask._core", "--allowlist", allowed]
    command += ["--mypy-config-file", ROOT / "pyproject.toml"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT / "build/python")
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_given_mask_stays_its_whole_animal_and_does_not_become_a_patch(model, data):
    photo, truth = (
        np.array(Image.open(data / f"video/davis/{kind}/horsejump-high/00003.{ending}"))
        for kind, ending in (("JPEGImages", "jpg"), ("Annotations", "png"))
    )
    embedding, truth = model.embed(photo), truth > 0
    assert iou(embedding.segment(mask=truth).array, truth) > 0.85
    right = box_of(truth)[2]
    row = int(np.median(np.nonzero(truth[:, right - 20])))
    spilt = truth.copy()
    spilt[row - 20 : row + 20, right - 20 : right + 60] = True
    mended = embedding.segment([(right + 35, row, False)], mask=spilt).array
    assert iou(mended, truth) > iou(spilt, truth)
