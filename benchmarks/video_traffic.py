"""Clips made from real frames, in which animals leave, return and arrive."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Pixels = NDArray[np.uint8]
FIELD = (640, 360)
WALK_FRAMES = 96
WALKER_LENGTH = 150


@dataclass
class Frame:
    picture: Pixels
    ids: Pixels
    areas: dict[int, int]  # Of each whole animal, in the picture or not.


def real_frames(layout: Path, name: str) -> list[tuple[Image.Image, Pixels]]:
    return [
        (Image.open(layout / "JPEGImages" / name / f"{file.stem}.jpg"), np.array(Image.open(file)))
        for file in sorted((layout / "Annotations" / name).iterdir())
    ]


def pan(layout: Path, name: str) -> Iterator[Frame]:
    """A window half as wide as the clip moves across it and back, in 46 frames.

    It starts on the side that has more of the labelled animals.
    """
    frames = real_frames(layout, name)[:46]
    width = frames[0][1].shape[1] // 2
    first = frames[0][1] > 0
    near, far = (0, width) if first[:, :width].sum() >= first[:, width:].sum() else (width, 0)
    for index, (picture, ids) in enumerate(frames):
        left = int(np.interp(index, [0, 16, 22, 38], [near, far, far, near]))
        window = np.s_[:, left : left + width]
        areas = {int(i): int((ids == i).sum()) for i in np.unique(ids) if i > 0}
        yield Frame(np.array(picture)[window], ids[window], areas)


def empty_ground(picture: Image.Image, ids: Pixels) -> Image.Image:
    """The wider strip beside the animal, mirrored until it fills the field."""
    columns = np.flatnonzero(ids.any(axis=0))
    pixels = np.array(picture)[-FIELD[1] :]
    strip = max(pixels[:, : columns[0]], pixels[:, columns[-1] + 1 :], key=np.size)
    return Image.fromarray(
        np.pad(strip, ((0, 0), (0, FIELD[0]), (0, 0)), "symmetric")[:, : FIELD[0]]
    )


def cut_out(picture: Image.Image, ids: Pixels) -> Image.Image:
    animal = picture.convert("RGBA")
    animal.putalpha(Image.fromarray((ids > 0).astype(np.uint8) * 255))
    return ImageOps.contain(animal.crop(animal.getbbox()), (WALKER_LENGTH, WALKER_LENGTH))


def walk(layout: Path, name: str, light_at_the_end: float) -> Iterator[Frame]:
    """A clip's animal, cut out of each frame, plays three parts on its own ground.

    The first steps out on the right and comes back, facing the other way. The second walks in
    from the left and right through, and the third follows it.
    """
    frames = real_frames(layout, name)
    ground = empty_ground(*frames[0])
    poses = [cut_out(*frame) for frame in frames]
    poses += poses[::-1]
    # The top of each one's lane, and its left side on some frames.
    routes = [
        (30, [0, 22, 34, 60, 95], [440, 660, 660, 400, 200]),
        (190, [10, 80], [-160, 660]),
        (170, [56, 95], [-160, 280]),
    ]
    for index in range(WALK_FRAMES):
        picture, ids, areas = ground.copy(), Image.new("L", FIELD), {}
        for number, (top, times, places) in enumerate(routes, start=1):
            pose = poses[(index + 37 * (number - 1)) % len(poses)]
            if number == 1 and index > 28:
                pose = ImageOps.mirror(pose)
            corner = (int(np.interp(index, times, places)), top)
            body = pose.getchannel("A").point(lambda alpha: 255 * (alpha > 127))
            picture.paste(pose, corner, pose)
            ids.paste(number, corner, body)
            areas[number] = int(np.count_nonzero(np.array(body)))
        light = np.interp(index, [0, WALK_FRAMES], [1, light_at_the_end])
        yield Frame((np.array(picture) * light).astype(np.uint8), np.array(ids), areas)
