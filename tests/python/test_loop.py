"""The one-shot, pseudo-label loop with the real models, on clips made from real frames."""

import csv
import json
import shutil
import sys

import herdmask
import numpy as np
import pytest
from conftest import ROOT, run_herdmask
from PIL import Image

sys.path.append(str(ROOT / "benchmarks"))
import video_traffic
from video_loop import count_events

XCEPTION = ROOT / "models/xception-fcn.safetensors"


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def masks_in(folder):
    return [np.array(Image.open(file)) for file in sorted(folder.glob("*.png"))]


def track(*arguments, env=None):
    return json.loads(run_herdmask("track", *arguments, "--json", env=env).stdout)


@pytest.fixture(scope="module")
def walk(data, tmp_path_factory):
    """A cow steps out and comes back, and two more that look the same walk in."""
    folder = tmp_path_factory.mktemp("walk")
    frames = list(video_traffic.walk(data / "video/davis", "cows", 1))
    (folder / "frames").mkdir()
    for index, frame in enumerate(frames):
        Image.fromarray(frame.picture).save(folder / f"frames/{index:05}.bmp")
    Image.fromarray(frames[0].ids).save(folder / "00000.png")
    return folder, frames


@pytest.fixture(scope="module")
def found(walk):
    folder, _ = walk
    outputs = ("--out", folder / "masks", "--out", folder / "tracks.csv")
    return track(folder / "frames", "--seed", folder / "00000.png", "--find-new", *outputs)


def test_each_cow_that_walks_in_gets_a_track_of_its_own(walk, found):
    folder, frames = walk
    events = count_events(frames, masks_in(folder / "masks"), {1})
    assert +events == {"returns": 1, "recovered": 1, "arrivals": 2, "found": 2}
    assert found["newcomers"] == 2
    with open(folder / "tracks.csv", encoding="utf-8-sig") as file:
        assert sum("labelled" in row.values() for row in csv.DictReader(file)) == 1
    best = frames[found["best_to_label"]]
    assert sum((best.ids == cow).sum() == area for cow, area in best.areas.items()) >= 2


def test_a_resumed_run_learns_and_finds_the_same(walk, found, tmp_path):
    folder, _ = walk
    shutil.copytree(folder / "masks/.herdmask-track", tmp_path / ".herdmask-track")
    max((tmp_path / ".herdmask-track").glob("*.masks")).unlink()
    again = track(
        folder / "frames", "--seed", folder / "00000.png", "--find-new", "--out", tmp_path
    )
    assert 0 < again["computed"] < found["computed"]
    assert np.array_equal(masks_in(tmp_path), masks_in(folder / "masks"))


def test_pigs_that_leave_among_unlabelled_ones_lose_their_ids_to_none(data, tmp_path):
    frames = list(video_traffic.pan(data / "video/pigs", "20230530_155731_0000"))
    for index, frame in enumerate(frames):
        Image.fromarray(frame.picture).save(tmp_path / f"{index:05}.jpg", quality=95)
    tracked = [frame.ids for frame in herdmask.load().track(tmp_path, {0: frames[0].ids})]
    events = count_events(frames, tracked, {1, 2, 3, 4})
    assert (events["returns"], events["stolen"]) == (4, 0)


def test_with_no_seed_python_tracks_what_the_finder_sees(data):
    clip = data / "video/davis"
    tracks = herdmask.load().track(clip / "JPEGImages/cows", last=9)
    frames = list(tracks)
    for frame in frames:
        truth = np.array(Image.open(clip / f"Annotations/cows/{frame.index:05}.png"))
        assert iou(frame.ids == 1, truth > 0) > 0.85
        assert frame.origins[1] != "labelled"
    assert len(frames) == 10
    assert tracks.best_to_label in range(10)


def test_an_empty_pen_with_no_seed_gives_empty_masks(tmp_path):
    (tmp_path / "frames").mkdir()
    for index in range(3):
        Image.new("RGB", (320, 200), (90, 80, 70)).save(tmp_path / f"frames/{index}.png")
    summary = track(tmp_path / "frames", "--out", tmp_path / "masks", "--out", tmp_path / "a.json")
    assert (summary["frames"], summary["newcomers"], summary["best_to_label"]) == (3, 0, None)
    assert [mask.any() for mask in masks_in(tmp_path / "masks")] == [False] * 3


def test_xception_fcn_tracks_with_no_sam_weights(data, tmp_path):
    clip, home = data / "video/davis", tmp_path / "home"
    arguments = [clip / "JPEGImages/cows", "--seed", clip / "Annotations/cows/00000.png"]
    arguments += ["--model", XCEPTION, "--last", 10, "--out", tmp_path / "masks"]
    track(*arguments, env={"HERDMASK_HOME": str(home)})
    truth = np.array(Image.open(clip / "Annotations/cows/00010.png"))
    assert iou(masks_in(tmp_path / "masks")[10] == 1, truth > 0) > 0.8
    assert not home.exists()
