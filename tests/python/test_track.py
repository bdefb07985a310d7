"""`herdmask track` and `model.track`, with the real model."""

import csv
import json
import resource
import shutil
import signal
import subprocess
import time

import cv2
import herdmask
import numpy as np
import pytest
from conftest import PROGRAM, ffmpeg, run_herdmask
from PIL import Image

FRAMES = 120
SIZE = (224, 160)


def truth(frame):
    """Two animals that walk past each other."""
    ids = np.zeros(SIZE[::-1], np.uint8)
    cv2.ellipse(ids, (50 + frame, 45), (32, 18), 10, 0, 360, 1, cv2.FILLED)
    cv2.ellipse(ids, (170 - frame, 112), (28, 20), 0, 0, 360, 2, cv2.FILLED)
    return ids


def save_ids(path, ids):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(ids).save(path)
    return path


def load_ids(path):
    return np.array(Image.open(path))


def assert_follows(ids, frame):
    for animal in (1, 2):
        found, true = ids == animal, truth(frame) == animal
        assert (found & true).sum() / (found | true).sum() > 0.8, (frame, animal)


def files_in(folder):
    return {
        path.name: path.read_bytes()
        for path in folder.iterdir()
        if path.is_file() and path.name != ".herdmask-written"
    }


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pen")
    colours = np.array([(70, 90, 60), (230, 170, 160), (245, 240, 225)])
    grain = cv2.blur(np.random.default_rng(0).normal(0, 30, SIZE[::-1]), (5, 5))[..., None]
    for frame in range(FRAMES):
        picture = (colours[truth(frame)] + grain).clip(0, 255).astype(np.uint8)
        Image.fromarray(picture).save(folder / f"{frame}.bmp")
    ffmpeg("-i", folder / "%d.bmp", "-pix_fmt", "yuv420p", "-g", 10, "-bf", 0, folder / "pen.mp4")
    return folder / "pen.mp4"


@pytest.fixture(scope="module")
def seed(tmp_path_factory):
    return save_ids(tmp_path_factory.mktemp("seed") / "00000.png", truth(0))


@pytest.fixture(scope="module")
def whole_run(video, seed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    outputs = [f"--out={folder / name}" for name in ("masks", "tracks.csv", "overlay.mp4")]
    run_herdmask("track", video, "--seed", seed, *outputs)
    return folder


def track(video, *arguments):
    return json.loads(run_herdmask("track", video, *arguments, "--json").stdout)


def test_every_frame_is_written_and_the_seed_is_exact(whole_run):
    assert len(files_in(whole_run / "masks")) == FRAMES
    assert np.array_equal(load_ids(whole_run / "masks/00000.png"), truth(0))
    for frame in range(FRAMES):
        assert_follows(load_ids(whole_run / f"masks/{frame:05}.png"), frame)
    with open(whole_run / "tracks.csv", encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 2 * FRAMES
    assert cv2.VideoCapture(str(whole_run / "overlay.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == FRAMES


def test_a_click_and_a_box_are_tracked_both_ways_in_a_range_of_a_folder(video, tmp_path):
    pointing = ["--click", "70,45", "--box", "121,91,179,133", "--seed-frame", 20]
    track(video.parent, *pointing, "--first", 10, "--last", 30, "--step", 4, "--out", tmp_path)
    numbers = [10, 14, 18, 20, 22, 26, 30]
    assert sorted(files_in(tmp_path)) == [f"{frame}.png" for frame in numbers]
    for frame in numbers:
        assert_follows(load_ids(tmp_path / f"{frame}.png"), frame)


def test_a_png_that_a_person_corrected_is_kept_and_tracked_from(video, seed, whole_run, tmp_path):
    out = shutil.copytree(whole_run / "masks", tmp_path / "masks")
    assert track(video, "--seed", seed, "--out", out)["computed"] == 0
    renamed = truth(105)
    renamed[renamed == 2] = 7
    corrected = save_ids(out / "00105.png", renamed).read_bytes()

    track(
        video,
        "--seed",
        seed,
        "--out",
        out,
        "--first",
        100,
        "--seed",
        save_ids(tmp_path / "00100.png", truth(100)),
    )
    assert (out / "00105.png").read_bytes() == corrected
    assert set(np.unique(load_ids(out / "00110.png"))) == {0, 1, 7}


def test_a_correction_recomputes_only_what_follows(video, seed, whole_run, tmp_path):
    out = shutil.copytree(whole_run / "masks", tmp_path / "masks")
    correction = save_ids(tmp_path / "frame_000115.png", truth(115))
    summary = track(video, "--seed", seed, "--seed", correction, "--out", out)
    assert 0 < summary["computed"] <= FRAMES - 50
    assert np.array_equal(load_ids(out / "00115.png"), truth(115))


def test_the_seeds_folder_can_take_the_output(video, tmp_path):
    given = save_ids(tmp_path / "00003.png", truth(3)).read_bytes()
    command = (video, "--seed", tmp_path, "--out", tmp_path, "--last", 6)
    assert track(*command)["frames"] == 7
    assert track(*command)["computed"] == 0
    assert (tmp_path / "00003.png").read_bytes() == given


def limit_file_size(size):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


@pytest.mark.parametrize("mishap", ["ctrl-c", "kill", "full disk"])
def test_the_same_command_finishes_a_stopped_job(mishap, video, seed, whole_run, tmp_path):
    masks, table = tmp_path / "masks", tmp_path / "tracks.csv"
    arguments = [video, "--seed", seed, "--out", masks, "--out", table]
    limit = limit_file_size(3000) if mishap == "full disk" else None
    job = subprocess.Popen(
        [PROGRAM, "track", *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=limit
    )
    while not limit and job.poll() is None and not (masks / "00050.png").exists():
        time.sleep(0.002)
    if not limit:
        job.send_signal(signal.SIGINT if mishap == "ctrl-c" else signal.SIGKILL)
    _, log = job.communicate()
    assert job.returncode == {"ctrl-c": 130, "kill": -9, "full disk": 1}[mishap], log
    assert not table.exists()
    assert not limit or "Cannot write" in log

    summary = track(*arguments)
    assert limit or summary["computed"] <= FRAMES - 50
    assert files_in(masks) == files_in(whole_run / "masks")
    assert table.read_bytes() == (whole_run / "tracks.csv").read_bytes()


def test_a_damaged_stretch_is_reported_and_shifts_no_number(video, seed, tmp_path):
    damaged = tmp_path / "damaged.mp4"
    ffmpeg("-i", video, "-frames:v", 40, "-c", "copy", "-bsf:v", r"noise=amount=eq(n\,14)", damaged)
    result = run_herdmask("track", damaged, "--seed", seed, "--out", tmp_path / "masks", "--json")
    assert json.loads(result.stdout)["damaged"] == [{"first": 14, "last": 19}]
    assert "Frames 14 to 19 are damaged" in result.stderr
    assert not (tmp_path / "masks/00015.png").exists()
    assert_follows(load_ids(tmp_path / "masks/00035.png"), 35)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("VIDEO --seed small.png --out out", "224x160"),
        ("VIDEO --seed empty.png --out out", "empty"),
        ("VIDEO --seed 00120.png --out out", "past the end"),
        ("VIDEO --seed seed.png --seed-frame 500 --out out", "past the end"),
        ("VIDEO --click 9,9 --seed-frame 120 --out out", "frames 0 to 119"),
        ("VIDEO --click 900,9 --out out", "outside"),
        ("VIDEO --click 9 --out out", "pairs of X,Y"),
        ("VIDEO --seed pigs.json --label cow --out out", 'Unknown label "cow": the seed has pig'),
        ("VIDEO --seed seed.png --first 5 --out out", "No seed lies"),
        ("VIDEO --seed-frame 3 --out out", "need a seed"),
        ("notes.mp4 --seed seed.png --out out", "is not a video"),
        ("seed.png --seed seed.png --out out", "is not a video"),
        ("missing.mp4 --seed seed.png --out out", "No such file"),
        ("VIDEO --seed pigs.json --out pigs.json", "not replaced"),
        ("VIDEO --seed seed.png --out notes.mp4", "not replaced"),
        ("VIDEO --seed seed.png --out VIDEO", "not replaced"),
        ("VIDEO --seed . --out out", "lies in the seed folder"),
        ("FOLDER --seed seed.png --out FOLDER", "holds the frames"),
        ("VIDEO --seed seed.png --out out --format dxf", "no format dxf"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, cause, video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, ids in {
        "seed": truth(0),
        "00120": truth(0),
        "small": truth(0)[:90],
        "empty": 0 * truth(0),
    }.items():
        save_ids(tmp_path / f"{name}.png", ids)
    (tmp_path / "notes.mp4").write_text("Pen 3, morning\n")
    pig = {"label": "pig", "shape_type": "polygon", "points": [[20, 30], [80, 30], [50, 60]]}
    labelme = {"shapes": [pig], "imagePath": "00000.jpg", "imageWidth": 224, "imageHeight": 160}
    (tmp_path / "pigs.json").write_text(json.dumps(labelme))
    before = files_in(tmp_path)

    words = [{"VIDEO": video, "FOLDER": video.parent}.get(word, word) for word in arguments.split()]
    result = run_herdmask("track", *words, "--model", "no-model-is-needed", check=False)
    assert result.returncode == 2
    assert cause in result.stderr
    assert files_in(tmp_path) == before
    assert len(list(tmp_path.iterdir())) == len(before)


@pytest.fixture(scope="module")
def model():
    return herdmask.load()


def test_python_gives_what_the_command_does(model, video, whole_run):
    tracks = model.track(video, seeds={0: truth(0)})
    for index, frame in zip(range(30), tracks, strict=False):
        assert (frame.index, frame.seconds) == (index, pytest.approx(index / 25))
        assert np.array_equal(frame.ids, load_ids(whole_run / f"masks/{index:05}.png"))
        assert (frame.origins[1] == "labelled") == (index == 0)
        assert 0 < frame.scores[2] <= 1
    assert index == 29
    tracks.close()
    assert list(tracks) == []


def test_python_takes_a_mask_for_each_id_or_a_file(model, video, seed):
    seeds = {4: {300: truth(4) == 1}, 6: {300: truth(6) == 9}}
    frames = list(model.track(str(video), seeds, first=2, last=6, step=2))
    assert [frame.origins[300] for frame in frames[1:]] == ["labelled", "absent"]
    assert frames[0].ids[45, 52] == 300
    assert np.array_equal(next(model.track(video, seed, last=0)).ids, truth(0))


def test_python_holds_its_state_folder_until_it_ends(model, video, tmp_path):
    def start():
        return model.track(video, {0: truth(0)}, last=2, state=tmp_path)

    first = start()
    with pytest.raises(herdmask.InputError, match="Another herdmask job"):
        start()
    scores = [frame.scores for frame in first]
    assert [frame.scores for frame in start()] == scores


@pytest.mark.parametrize(
    ("seeds", "cause"),
    [
        ({0: truth(0)[:90]}, "224x90, but the video is 224x160"),
        ({0: 0 * truth(0)}, "empty"),
        ({FRAMES: truth(0)}, "frames 0 to 119"),
        ({0: truth(0) / 2}, "whole numbers"),
        ({0: -truth(0).astype(int)}, "from 0 to"),
    ],
)
def test_python_refuses_bad_seeds_at_the_call(seeds, cause, model, video):
    with pytest.raises(herdmask.InputError, match=cause):
        model.track(video, seeds)
