"""Pictures and videos of any size and any number of animals, pasted together from real photos."""

import math
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from report import ROOT

FRAMES_A_CHUNK = 36  # As CVAT cuts 1080p video.


@dataclass(frozen=True)
class Herd:
    """`source` holds images/NAME.jpg and masks/NAME.png, with one animal in each."""

    source: Path
    size: tuple[int, int]
    animals: int
    length: float = 0.75  # An animal's, as a share of its part of the floor.

    def cut_out(self, number: int, length: float) -> tuple[NDArray[Any], NDArray[Any]]:
        photos = sorted((self.source / "images").iterdir())
        photo = photos[number * 7 % len(photos)]
        ids: Any = cv2.imread(f"{self.source}/masks/{photo.stem}.png", cv2.IMREAD_GRAYSCALE)
        pixels: Any = cv2.imread(str(photo))
        left, top, width, height = cv2.boundingRect(cv2.compare(ids, np.ones_like(ids), cv2.CMP_EQ))
        box, zoom = np.s_[top : top + height, left : left + width], length / max(width, height)
        mask = cv2.resize((ids[box] == 1).astype(np.float32), None, fx=zoom, fy=zoom) > 0.5
        return cv2.resize(pixels[box], mask.shape[::-1], interpolation=cv2.INTER_AREA), mask

    def pictures(self, count: int, variant: int = 0) -> Any:
        """BGR pixels and ids, while each animal circles in its own part of a floor."""
        width, height = self.size
        columns = math.ceil(math.sqrt(self.animals * width / height))
        cell = min(width / columns, height / math.ceil(self.animals / columns))
        cutouts = [self.cut_out(variant + n, self.length * cell) for n in range(self.animals)]
        grain = np.random.default_rng(variant).normal((70, 95, 105), 6, (135, 240, 3))
        floor = cv2.resize(grain.astype(np.uint8), self.size)
        for moment in range(count):
            picture, ids = floor.copy(), np.zeros((height, width), np.uint8)
            for n, (pixels, mask) in enumerate(cutouts):
                turn = 2 * math.pi * moment / FRAMES_A_CHUNK + n
                x = int(cell * (n % columns + 0.12 + 0.1 * math.cos(turn)))
                y = int(cell * (n // columns + 0.12 + 0.1 * math.sin(turn)))
                place = np.s_[y : y + mask.shape[0], x : x + mask.shape[1]]
                picture[place][mask], ids[place][mask] = pixels[mask], n + 1
            yield picture, ids

    def write_photos(self, folder: Path, count: int, different: int) -> None:
        """images/NNNNN.jpg, and the first one's ids as 00000.png."""
        (folder / "images").mkdir(parents=True)
        for number in range(count):
            file = folder / f"images/{number:05}.jpg"
            if number >= different:
                os.link(file.with_stem(f"{number % different:05}"), file)
                continue
            ((picture, ids),) = self.pictures(1, number)
            cv2.imwrite(str(file), picture, [cv2.IMWRITE_JPEG_QUALITY, 90])
            if number == 0:
                cv2.imwrite(str(folder / "00000.png"), ids)

    def write_video(self, folder: Path, frames: int, hold: int = 1) -> None:
        """pen.mp4, the same in CVAT's chunks, and its seed 00000.png."""
        launcher: list[str | Path] = [ROOT / "herdmask", "--environment", ROOT / "environment.yml"]
        ffmpeg = [
            subprocess.check_output(launcher, text=True).strip() + "/bin/ffmpeg",
            "-v",
            "error",
        ]
        (folder / "chunks").mkdir(parents=True)
        raw = f"-f rawvideo -pix_fmt bgr24 -s {self.size[0]}x{self.size[1]} -r 25/{hold} -i -"
        coding = f"-r 25 -frames:v {frames} -preset ultrafast -crf 18 -g {FRAMES_A_CHUNK}"
        command = [*ffmpeg, *f"{raw} {coding} -pix_fmt yuv420p pen.mp4".split()]
        with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=folder) as encoder:
            assert encoder.stdin
            for moment, (picture, ids) in enumerate(self.pictures(frames // hold)):
                encoder.stdin.write(picture.data)
                if moment == 0:
                    cv2.imwrite(str(folder / "00000.png"), ids)
        cut = "-i pen.mp4 -c copy -f segment -segment_time 0.01 -reset_timestamps 1 chunks/%d.mp4"
        subprocess.run([*ffmpeg, *cut.split()], cwd=folder, check=True)


def outlines(ids_file: Path) -> list[NDArray[Any]]:
    """Each animal's largest piece, as rows of x and y."""
    ids: Any = cv2.imread(str(ids_file), cv2.IMREAD_GRAYSCALE)
    rings = []
    for number in range(1, int(ids.max()) + 1):
        found, _ = cv2.findContours(
            (ids == number).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        rings.append(cv2.approxPolyDP(max(found, key=len), 1, True)[:, 0])
    return rings
