"""Every network and trainer with `--device cuda`.

The GPU is the stand-in of tests/native/kernels/stand_in_gpu.cpp, unless HERDMASK_TEST_GPU is set.
"""

import os
import re

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, run_herdmask
from PIL import Image
from serving import SLIM, ids_of, iou, pen, walk, write_pens

STAND_IN = {"LD_PRELOAD": str(PROGRAM.with_name("libstand_in_gpu.so"))}


def on_gpu(*arguments):
    env = {} if os.environ.get("HERDMASK_TEST_GPU") else STAND_IN
    return run_herdmask(*arguments, "--device", "cuda", env=env).stdout


def ids_in(file):
    return np.array(Image.open(file))


def assert_outlines(ids, masks, least=0.85):
    for mask in masks:
        assert max(iou(ids == id, mask) for id in range(1, len(masks) + 1)) > least


@pytest.fixture(scope="module")
def pens(tmp_path_factory):
    return write_pens(tmp_path_factory.mktemp("pens"), 5)


@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_clicks_give_the_processors_outline(precision, tmp_path):
    pen(0)[0].save(tmp_path / "pen.png")
    clicks = ["segment", tmp_path / "pen.png", "--click", "90,70", "--not", "128,70"]
    run_herdmask(*clicks, "--out", tmp_path / "cpu.png")
    on_gpu(*clicks, "--precision", precision, "--out", tmp_path / "gpu.png")
    assert iou(ids_in(tmp_path / "cpu.png") > 0, ids_in(tmp_path / "gpu.png") > 0) > 0.97


@pytest.mark.parametrize(
    "options",
    [[], ["--find-new"], ["--model", ROOT / "models/xception-fcn.safetensors"]],
    ids=["seeded", "finding", "xception-fcn"],
)
def test_tracking(options, tmp_path):
    (tmp_path / "frames").mkdir()
    for frame in range(4):
        walk(frame)[0].save(tmp_path / f"frames/{frame:05}.png")
    Image.fromarray(ids_of(walk(0)[1])).save(tmp_path / "00000.png")
    seed = ["--seed", tmp_path / "00000.png"]
    on_gpu("track", tmp_path / "frames", *seed, *options, "--out", tmp_path / "masks")
    assert_outlines(ids_in(tmp_path / "masks/00003.png"), walk(3)[1], 0.8)


def test_labelling_from_an_example(tmp_path):
    example, photos = write_pens(tmp_path / "example", 1), tmp_path / "photos"
    photos.mkdir()
    pen(1)[0].save(photos / "other.png")
    on_gpu("label", photos, "--examples", example, "--out", tmp_path / "masks")
    assert_outlines(ids_in(tmp_path / "masks/other.png"), pen(1)[1])


@pytest.mark.parametrize(
    "network",
    [
        ["refiner", "--from-scratch", "--scenes", 1, "--rate", 0.003, "--hold-out", 0],
        ["ua-mhff", *SLIM],
        ["finder", "--pretrain", "--scenes", 1],
        ["xception-fcn", "--scenes", 1, "--width", 0.05],
    ],
    ids=lambda network: network[0],
)
def test_training_lowers_the_loss(network, pens, tmp_path):
    out = tmp_path / "learned.safetensors"
    printed = on_gpu("train", network[0], pens, *network[1:], "--steps", 20, "--out", out)
    first, last = map(float, re.search(r"from (\S+) to (\S+)", printed).groups())
    assert last < first and out.exists()
