"""The clips that the video benchmark makes or seeds for itself."""

import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

# For each clip without labels: a frame, and clicks on each animal. The outlines are the model's.
FOOTAGE_CLICKS = {
    "cow-walking": (60, ["175,225"]),
    "dairy-barn-1080p": (
        0,
        [
            "400,600",
            "440,490,380,465,520,465",
            "520,420,450,410",
            "530,365",
            "620,285,590,285",
            "290,395",
            "180,360,220,350,235,395",
            "105,540",
            "595,162",
            "100,1000",
            "25,830",
        ],
    ),
    "pigs-day": (
        0,
        ["160,335", "305,320", "425,375", "375,450", "515,355", "622,510", "20,460"],
    ),
    "pigs-night-ir": (
        0,
        [
            "205,175",
            "195,85",
            "315,100,290,140",
            "410,80",
            "478,75",
            "465,140,490,190",
            "542,190",
            "650,165",
        ],
    ),
}

COLUMNS, ROWS = 3, 2
FULL_HD = (1920, 1080)


def ffmpeg(program: Path, *arguments: str | Path) -> None:
    subprocess.run([program, "-v", "error", "-y", *arguments], check=True)


def tile(source: Path, target: Path) -> Path:
    """Lays a DAVIS layout's clips side by side in one of 1080p, and returns its folder of frames.

    Where there are too few clips, those with the most animals come again, mirrored.
    """
    clips = sorted(
        (source / "Annotations").iterdir(),
        key=lambda clip: (-int(np.array(Image.open(min(clip.iterdir()))).max()), clip.name),
    )
    tiles = [(clips[i % len(clips)], i >= len(clips)) for i in range(COLUMNS * ROWS)]
    frames, masks = target / "JPEGImages/tiled", target / "Annotations/tiled"
    frames.mkdir(parents=True)
    masks.mkdir(parents=True)
    for mask_files in zip(*(sorted(clip.iterdir()) for clip, _ in tiles), strict=False):
        picture = np.zeros((FULL_HD[1], FULL_HD[0], 3), np.uint8)
        ids = np.zeros(picture.shape[:2], np.uint8)
        for place, ((clip, mirrored), file) in enumerate(zip(tiles, mask_files, strict=True)):
            flip = np.s_[:, :: -1 if mirrored else 1]
            mask = np.array(Image.open(file))[flip]
            photo = Image.open(source / "JPEGImages" / clip.name / f"{file.stem}.jpg")
            top, left = place // COLUMNS * FULL_HD[1] // ROWS, place % COLUMNS * mask.shape[1]
            window = np.s_[top : top + mask.shape[0], left : left + mask.shape[1]]
            picture[window] = np.array(photo)[flip]
            ids[window] = np.where(mask > 0, mask + 10 * place, 0)
        Image.fromarray(picture).save(frames / f"{mask_files[0].stem}.jpg", quality=95)
        Image.fromarray(ids).save(masks / mask_files[0].name)
    return frames


def encode(program: Path, frames: Path, video: Path) -> None:
    coding = ["-preset", "veryfast", "-crf", "16", "-pix_fmt", "yuv420p"]
    ffmpeg(program, "-i", frames / "%05d.jpg", "-vf", "scale=out_range=tv", *coding, video)


def loop(program: Path, short: Path, video: Path, frames: int) -> None:
    """Plays a clip to and fro, so that no jump ends the tracks.

    Each picture is held for a second, so that a long video is tracked in minutes.
    """
    once = video.with_stem("to-and-fro")
    graph = "split[to][back];[back]reverse[fro];[to][fro]concat,setpts=25*PTS,fps=25"
    ffmpeg(program, "-i", short, "-filter_complex", graph, "-preset", "ultrafast", once)
    ffmpeg(program, "-stream_loop", "-1", "-i", once, "-frames:v", str(frames), "-c", "copy", video)
