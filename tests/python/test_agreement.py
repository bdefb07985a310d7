"""Holds the C++ networks to transformers' SAM 2.1, on real photos at 1024 by 1024."""

import json
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import PROGRAM, environment
from PIL import Image

SIZE = (1024, 1024)


def rgb(path):
    return np.array(Image.open(path).convert("RGB").resize(SIZE, Image.BILINEAR))


def ids(path):
    return np.array(Image.open(path).resize(SIZE, Image.NEAREST))


def agreement(folder, size, **job):
    np.savez(folder / "job.npz", **job)
    script = Path(__file__).with_name("sam2_reference.py")
    command = [environment("peers") / "bin/python", script, PROGRAM.with_name("sam2_probe")]
    output = subprocess.check_output([*command, size, "float32,auto", folder / "job.npz"])
    print(output)
    return json.loads(output)


@pytest.mark.parametrize(
    ("size", "photos"),
    [
        ("tiny", "pig-pens"),
        ("tiny", "horses"),
        ("small", "hoofed"),
        ("base-plus", "horses"),
        ("large", "horses"),
    ],
)
def test_clicks(data, tmp_path, size, photos):
    photo = min((data / "clicks" / photos / "images").iterdir())
    animal = ids(photo.parents[1] / "masks" / f"{photo.stem}.png") == 1
    depth = cv2.distanceTransform(np.pad(animal, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    centre = np.argwhere(depth == depth.max())[0]
    limb = np.argwhere(depth > depth.max() / 3)[0]
    clicks = np.float32([[*centre[::-1], 1], [*limb[::-1], 1], [5, 5, 0]])

    found = agreement(tmp_path, size, frames=rgb(photo)[None], clicks=clicks)
    assert min(found["float32"]) >= 0.999
    assert min(found["auto"]) >= 0.97


def test_tracking(data, tmp_path):
    clip = data / "video/davis"
    frames = np.stack([rgb(path) for path in sorted(clip.glob("JPEGImages/libby/*"))[:11]])
    seed = (ids(clip / "Annotations/libby/00000.png") > 0).astype(np.uint8)

    found = agreement(tmp_path, "tiny", frames=frames, seed=seed)
    assert len(found["float32"]) == 10
    assert min(found["float32"]) >= 0.99
    assert min(found["auto"]) >= 0.97
