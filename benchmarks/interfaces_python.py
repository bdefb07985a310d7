"""What core.cpp does, with the same arguments and output, through the Python package."""

import sys
import time
from pathlib import Path
from typing import Any

import herdmask
import numpy as np

# isort: split
# PyPI's OpenCV has to come after herdmask.
import cv2


def read(file: str | Path) -> Any:
    return cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)


def click(model: herdmask.Model, image: str, *numbers: str) -> int:
    embedding = model.embed(read(image))
    points = np.array(numbers, float).reshape(-1, 2)
    masks = (embedding.segment([(x, y, True)]) for x, y in points)
    return sum(mask.array.size > 0 and mask.box is not None for mask in masks)


def track(model: herdmask.Model, video: str, seed: str) -> int:
    return sum(
        sum(origin != "absent" for origin in frame.origins.values())
        for frame in model.track(video, seed)
        if frame.ids.size
    )


def label(model: herdmask.Model, folder: str) -> int:
    finder = model.finder()
    found = (finder.find(read(file)) for file in sorted(Path(folder).iterdir()))
    return sum(animal.array.size > 0 for animals in found for animal in animals)


if __name__ == "__main__":
    loaded, start = herdmask.load(), time.perf_counter()
    count = globals()[sys.argv[1]](loaded, *sys.argv[2:])
    print(time.perf_counter() - start, count)
