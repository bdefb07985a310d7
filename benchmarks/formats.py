"""Processor time and peak memory of `herdmask convert` as annotation files grow to 100 MB.

Usage: formats.py [MEGABYTES ...]. Each file holds 1080p images with 20 animals of 100 vertices.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from report import PROGRAM

ANIMALS = 20
BYTES_PER_IMAGE = 31_000


def outline(animal: int) -> list[float]:
    x, y = 200 + animal % 5 * 380, 140 + animal // 5 * 260
    angles = [step * math.tau / 100 for step in range(100)]
    return [round(v, 2) for a in angles for v in (x + 150 * math.cos(a), y + 70 * math.sin(a))]


def write_coco(path: Path, images: int) -> None:
    """Streams the file, as a child process's peak memory starts at its parent's."""
    outlines = [json.dumps([outline(animal)]) for animal in range(ANIMALS)]
    listed = [
        {"id": i, "file_name": f"{i}.jpg", "width": 1920, "height": 1080} for i in range(images)
    ]
    with path.open("w") as file:
        file.write(f'{{"images": {json.dumps(listed)}, "annotations": [')
        for index in range(images * ANIMALS):
            image, animal = divmod(index, ANIMALS)
            file.write("," if index else "")
            file.write(f'{{"image_id": {image}, "segmentation": {outlines[animal]}}}')
        file.write("]}")


def convert(source: Path, target: Path, form: str) -> None:
    command = [str(PROGRAM), "convert", str(source), "--out", str(target), "--format", form]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    print(
        f"{source.stem:13} {source.stat().st_size / 1e6:6.0f} MB  to {form:13}"
        f"{usage.ru_utime + usage.ru_stime:7.1f} s {usage.ru_maxrss / 1024:7.0f} MiB",
        flush=True,
    )


def main(sizes: list[int]) -> None:
    for megabytes in sizes:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "coco.json"
            write_coco(source, megabytes * 1_000_000 // BYTES_PER_IMAGE)
            for name in ("cvat.xml", "label-studio.json", "mot.txt"):
                target = Path(folder) / name
                convert(source, target, target.stem)
                source = target


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10, 100])
