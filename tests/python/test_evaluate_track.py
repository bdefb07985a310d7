import json

import numpy as np
import pytest
from conftest import run_herdmask
from PIL import Image
from vos_benchmark.benchmark import VideoEvaluator

CLIPS = {"davis": "libby", "pigs": "20230601_144320_0215"}


def evaluate(layout, *arguments):
    return json.loads(run_herdmask("evaluate", "track", layout, *arguments, "--json").stdout)


def save_like(model, ids, path):
    image = Image.fromarray(ids)
    image.putpalette(model.getpalette())
    path.parent.mkdir(exist_ok=True)
    image.save(path)


def assert_agrees(report, layout, masks, clip):
    _, j, f = VideoEvaluator(layout / "Annotations", masks)(clip)
    animals = report["sequences"][clip]["animals"]
    assert {int(id): 100 * score["j"]["mean"] for id, score in animals.items()} == pytest.approx(j)
    assert {int(id): 100 * score["f"]["mean"] for id, score in animals.items()} == pytest.approx(f)
    assert 100 * report["j_and_f"] == pytest.approx(np.mean([*j.values(), *f.values()]))


@pytest.mark.parametrize(("name", "clip"), CLIPS.items())
def test_j_and_f_agree_with_vos_benchmark(name, clip, data, tmp_path):
    layout = data / "video" / name
    for frame, path in enumerate(sorted((layout / "Annotations" / clip).iterdir())):
        true = Image.open(path)
        ids = np.roll(np.array(true), frame // 2, axis=1) * np.uint8(frame % 9 != 5)
        save_like(true, ids, tmp_path / clip / path.name)
    report = evaluate(layout, "--sequence", clip, "--predictions", tmp_path)
    assert_agrees(report, layout, tmp_path, clip)
    assert report["j"]["decay"] > 0


def test_last_chooses_the_frames_and_a_swap_is_counted(data, tmp_path):
    layout, clip = data / "video/pigs", CLIPS["pigs"]
    for frame, path in enumerate(sorted((layout / "Annotations" / clip).iterdir())[:8]):
        true = Image.open(path)
        ids = np.uint8([0, 2, 1, 3] if frame >= 6 else range(4))[np.array(true)]
        save_like(true, ids, tmp_path / clip / path.name)
    scoring = ("--sequence", clip, "--predictions", tmp_path, "--last")
    before, after = evaluate(layout, *scoring, 5), evaluate(layout, *scoring, 6)
    assert (before["frames_scored"], before["j_and_f"], before["identity_switches"]) == (5, 1, 0)
    assert (after["frames_scored"], after["identity_switches"]) == (6, 2)
    result = run_herdmask("evaluate", "track", layout, *scoring, 9, check=False)
    assert result.returncode == 2
    assert "lacks frame 8" in result.stderr


def test_its_own_tracks_score_the_same_once_written(data, tmp_path):
    layout, clip = data / "video/pigs", CLIPS["pigs"]
    report = evaluate(layout, "--sequence", clip, "--out", tmp_path)
    assert_agrees(report, layout, tmp_path, clip)
    assert report["j"]["mean"] > 0.9
    assert report["identity_switches"] == 0
    assert report["seconds_per_frame"] > 0
    assert report["t"] > 0
