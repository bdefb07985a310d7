"""What the finder finds and learns, with the real model, and the commands that train it."""

import json
import signal

import herdmask
import numpy as np
import pytest
from conftest import run_herdmask
from PIL import Image
from serving import Running, ids_of, iou, pen, wait_for, write_pens

BRIEF = ["--steps", 30, "--scenes", 10, "--batch", 2]


@pytest.fixture(scope="module")
def model():
    return herdmask.load()


def photo(folder, index):
    file = sorted((folder / "images").iterdir())[index]
    ids = np.array(Image.open(folder / f"masks/{file.stem}.png"))
    return np.array(Image.open(file).convert("RGB")), np.where(ids == 255, 0, ids)


def crowded_pens(data):
    photos = (photo(data / "clicks/pig-pens", index) for index in range(1, 6))
    return [(rgb, ids) for rgb, ids in photos if len(np.unique(ids)) > 10]


def matched(found, ids):
    truths = [ids == id for id in np.unique(ids)[1:]]
    return sum(any(iou(animal.array, truth) > 0.5 for animal in found) for truth in truths)


def test_pigs_are_found_with_no_example(data):
    run = run_herdmask("evaluate", "label", data / "clicks/pig-pens", "--shots", 0, "--json")
    scores = json.loads(run.stdout)
    assert scores["images"] == 12 and scores["f1"] > 0.85


def test_animals_left_unlabelled_in_an_example_are_still_found(model, data):
    (rgb, ids), (other, truth), *_ = crowded_pens(data)
    found = model.learn([(rgb, np.where(np.isin(ids, np.unique(ids)[1:4]), ids, 0))]).find(other)
    assert matched(found, truth) >= 0.7 * (len(np.unique(truth)) - 1)
    assert np.sum([animal.array for animal in found], axis=0).max() == 1


def test_small_animals_in_a_large_frame_are_found_once_each(model, data):
    rgb, ids = crowded_pens(data)[0]
    frame, truth = np.full((2160, 3840, 3), 110, np.uint8), np.zeros((2160, 3840), np.uint8)
    place = np.s_[900:1260, 1600:2240]  # Where tiles meet.
    frame[place] = Image.fromarray(rgb).resize((640, 360), Image.Resampling.BOX)
    truth[place] = Image.fromarray(ids).resize((640, 360), Image.Resampling.NEAREST)
    pigs = np.unique(truth)[1:]
    for finder in (model.finder(), model.learn([(frame, np.isin(truth, pigs[:3]) * truth)])):
        found = finder.find(frame)
        assert matched(found, truth) > len(pigs) / 2 and len(found) <= len(pigs) + 2


def test_an_animal_that_fills_the_picture_comes_out_whole(model, data):
    finder, fits = model.finder(), []
    for index in range(5):
        rgb, ids = photo(data / "clicks/horses", index)
        fits.append(max(iou(animal.array, ids > 0) for animal in finder.find(rgb)))
    assert np.median(fits) > 0.85


def test_the_same_examples_give_the_same_finder(model, taught, tmp_path):
    picture, masks = pen(0)
    model.learn([(np.array(picture), ids_of(masks), {1: "pig", 2: "cow"})]).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == taught.read_bytes()


def test_a_trained_finder_is_scored_and_too_few_images_are_refused(tmp_path):
    pens, out = write_pens(tmp_path / "pens", 2), tmp_path / "farm.safetensors"
    assert "animal" in run_herdmask("train", "finder", pens, "--out", out).stdout
    run = run_herdmask("evaluate", "label", pens, "--finder", out, "--shots", 0, "--json")
    assert json.loads(run.stdout)["f1"] == 1
    run = run_herdmask("evaluate", "label", pens, "--shots", 2, check=False)
    assert run.returncode != 0 and "Too few images for 2 examples" in run.stderr


def test_pretraining_resumes_and_leaves_the_earlier_weights_whole(tmp_path):
    pens, out = write_pens(tmp_path / "pens", 5), tmp_path / "head.safetensors"
    out.write_bytes(b"the earlier model")
    command = ["train", "finder", pens, "--pretrain", "--generated", 0.5, "--out", out, *BRIEF]
    with Running(*command) as running:
        wait_for(lambda: (tmp_path / "head.safetensors.checkpoint").exists())
        running.process.send_signal(signal.SIGKILL)
    assert out.read_bytes() == b"the earlier model"

    run = run_herdmask(*command)
    assert "Resuming at step" in run.stderr
    first, last = map(float, run.stdout.split("from ")[1].split("\n")[0].split(" to "))
    assert last < 0.7 * first
    assert herdmask.load().finder(out).labels == ["animal"]

    other = tmp_path / "other.safetensors"
    run = run_herdmask("train", "xception-fcn", pens, "--from", out, "--out", other, check=False)
    assert "is a finder file of format 1, but a xception-fcn file" in run.stderr
