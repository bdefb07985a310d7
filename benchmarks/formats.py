"""Large annotation files, of 1080p images with 20 animals of 100 vertices each."""

import json
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

from interfaces_runs import Cost, process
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


def conversions(sizes: list[int]) -> Iterator[tuple[str, Cost]]:
    """`herdmask convert` from each format to the next, for files of about so many megabytes."""
    for megabytes in sizes:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "coco.json"
            write_coco(source, megabytes * 1_000_000 // BYTES_PER_IMAGE)
            for name in ("cvat.xml", "label-studio.json", "mot.txt"):
                target = Path(folder) / name
                cost, _ = process(
                    PROGRAM, "convert", source, "--out", target, "--format", target.stem
                )
                yield (
                    f"{source.stat().st_size / 1e6:.0f} MB of {source.stem} to {target.stem}",
                    cost,
                )
                source = target
