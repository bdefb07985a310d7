"""Measures the finder beside a COCO detector, and prints Markdown tables.

Run it on an idle machine, after `./herdmask --build herdmask`:

    $(./herdmask --environment tests/environments/peers.yml)/bin/python benchmarks/finder.py DATA

DATA holds the sets pig-pens, hoofed and horses, as images/NAME.jpg and masks/NAME.png.
"""

import argparse
import io
import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from clicks_client import serve
from PIL import Image
from report import PROGRAM, row, table

SETS = ("pig-pens", "hoofed", "horses")
VOID = 255


def evaluate(folder: Path, shots: str, *options: str) -> list[Any]:
    command = [str(PROGRAM), "evaluate", "label", str(folder), "--json", "--shots", shots, *options]
    lines = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).splitlines()
    return [json.loads(line) for line in lines]


def photos(folder: Path) -> list[tuple[Image.Image, Any]]:
    return [
        (Image.open(file).convert("RGB"), np.array(Image.open(folder / f"masks/{file.stem}.png")))
        for file in sorted((folder / "images").iterdir())
    ]


def accuracy(data: Path) -> None:
    table(
        "F1 at IoU 0.5",
        "Set",
        "Animals",
        "No example",
        "One",
        "Five",
        "One, no pseudo-labels",
        "Five, no pseudo-labels",
        "Seconds to learn each of those four",
    )
    for name in SETS:
        rows = evaluate(data / name, "0,1,5") + evaluate(data / name, "1,5", "--no-pseudo-labels")
        seconds = ", ".join(f"{one['learn_seconds']:.1f}" for one in rows[1:])
        row(name, rows[0]["animals"], *(f"{one['f1']:.3f}" for one in rows), seconds)


def peer(data: Path) -> None:
    import finder_peer

    table("DETR-R50 and SAM 2.1 tiny, on the same images", "Set", "F1", "Seconds an image")
    for name in SETS:
        matched, counted, seconds = 0, 0, []
        for photo, ids in photos(data / name)[1::2]:
            found, took = finder_peer.find(photo)
            truths = [ids == animal for animal in np.setdiff1d(ids, (0, VOID))]
            counted += len(found) + len(truths)
            seconds.append(took)
            for mask in (one & (ids != VOID) for one in found):
                fits = [np.sum(mask & truth) / np.sum(mask | truth) for truth in truths]
                if max(fits, default=0) > 0.5:
                    matched += 1
                    del truths[int(np.argmax(fits))]
        row(name, f"{2 * matched / counted:.3f}", f"{statistics.median(seconds):.1f}")


def speed(data: Path) -> None:
    """Pens side by side, in 1080p frames that the server has not seen."""
    pens = sorted(photos(data / "pig-pens"), key=lambda pen: abs(len(np.unique(pen[1])) - 12))
    table(
        "A 1080p image through CVAT's routes",
        "Pens",
        "Animals found",
        "Labelling, ms",
        "First click, ms",
        "Ratio",
    )
    with serve() as server:
        for across, down in ((1, 1), (2, 1), (3, 3)):
            frame = Image.new("RGB", (1920, 1080))
            for place in range(across * down):
                size = (1920 // across, 1080 // down)
                frame.paste(
                    pens[place][0].resize(size),
                    (place % across * size[0], place // across * size[1]),
                )
            labelled, clicked = [], []
            for quality in range(80, 96, 2):
                files = [io.BytesIO(), io.BytesIO()]
                for extra, file in enumerate(files):
                    frame.save(file, "JPEG", quality=quality + extra)
                reply = server.call("herdmask-label", files[0].getvalue(), {"threshold": 0.5})
                labelled.append(reply.seconds)
                clicked.append(server.click(files[1].getvalue(), [(700, 700, True)]).seconds)
            ours, click = statistics.median(labelled), statistics.median(clicked)
            row(
                across * down,
                len(json.loads(reply.body)),
                f"{1e3 * ours:.0f}",
                f"{1e3 * click:.0f}",
                f"{ours / click:.2f}",
            )


def main() -> None:
    parts = {"speed": speed, "accuracy": accuracy, "peer": peer}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(arguments.data)


if __name__ == "__main__":
    main()
