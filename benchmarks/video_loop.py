"""Measures the one-shot, pseudo-label loop, and prints Markdown tables.

    python=$(./herdmask --environment tests/environments/peers.yml)/bin/python
    $python benchmarks/video_loop.py traffic DATA OUT
    $python benchmarks/video_loop.py head DATA --model FILE [--ablated NAME=FILE ...]

`traffic` counts recovered tracks and newcomers on clips that it makes in OUT, a new folder.
`head` makes the cattle paper's tables for the head alone: on Xception-FCN if --model is such a
file, and else on the shared encoder. Each ablated file was pre-trained in some other way, and is
scored on the two clips of livestock. DATA holds video/davis and video/pigs.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import video_traffic
from PIL import Image
from report import row, table
from video import DAVIS_LAST_FRAME, herdmask
from video_traffic import Frame, Pixels

WAYS_TO_TRACK = {
    "No loop": ("--learn", "off"),
    "Default": (),
    "--find-new, no pseudo-labels": ("--find-new", "--learn", "labels"),
    "--find-new": ("--find-new",),
}
ABLATED_CLIPS = ("cows", "goat")


def in_view(frame: Frame, animal: int) -> bool:
    return bool((frame.ids == animal).sum() > 0.7 * frame.areas.get(animal, 0))


def follower(frame: Frame, tracked: Pixels, animal: int) -> int:
    """The id that covers the animal at an IoU above 0.5, or 0."""
    true = frame.ids == animal
    found = int(np.bincount(tracked[true], minlength=1).argmax())
    mask = tracked == found
    return found if 2 * (mask & true).sum() > (mask | true).sum() else 0


def count_events(frames: list[Frame], tracked: list[Pixels], seeded: set[int]) -> Counter[str]:
    """An animal counts as followed if one id covers it on most frames in which it is in view."""
    events: Counter[str] = Counter()
    followers = set()
    for animal in {animal for frame in frames for animal in frame.areas}:
        seen = {
            index: follower(frame, tracked[index], animal)
            for index, frame in enumerate(frames)
            if in_view(frame, animal)
        }
        followers |= set(seen.values())
        gone = next((i for i, frame in enumerate(frames) if animal not in frame.ids), len(frames))
        since = [found for index, found in seen.items() if index > gone]
        if animal in seeded and since:
            events["returns"] += 1
            events["recovered"] += 2 * since.count(animal) > len(since)
        elif animal not in seeded and since:
            found, count = Counter(since).most_common(1)[0]
            events["arrivals"] += 1
            events["found"] += found not in {0, *seeded} and 2 * count > len(since)
    for animal in seeded:
        # More than a sliver, and nearly none of it on its own animal.
        events["stolen"] += any(
            (ids == animal).sum() > 0.3 * frames[0].areas[animal]
            and (frame.ids[ids == animal] == animal).mean() < 0.1
            for frame, ids in zip(frames, tracked, strict=True)
        )
    events["others"] = len(set(np.unique(np.array(tracked)).tolist()) - followers - seeded - {0})
    return events


def clips(data: Path) -> Iterator[tuple[str, str, list[Frame]]]:
    for name, light in (("cows", 1.0), ("goat", 1.0), ("cows", 0.3), ("goat", 0.3)):
        frames = video_traffic.walk(data / "video/davis", name, light)
        yield "walks", f"{name}-{light}", list(frames)
    for clip in sorted((data / "video/pigs/Annotations").iterdir()):
        yield "pans", clip.name, list(video_traffic.pan(data / "video/pigs", clip.name))


def traffic(arguments: argparse.Namespace) -> None:
    totals: dict[tuple[str, str], Counter[str]] = {}
    for kind, name, frames in clips(arguments.data):
        if arguments.clip and name not in arguments.clip:
            continue
        folder = arguments.out / name
        (folder / "frames").mkdir(parents=True)
        for index, frame in enumerate(frames):
            Image.fromarray(frame.picture).save(folder / f"frames/{index:05}.jpg", quality=95)
        seeded = {animal for animal in frames[0].areas if animal in frames[0].ids}
        Image.fromarray(frames[0].ids).save(folder / "00000.png")
        for number, (way, options) in enumerate(WAYS_TO_TRACK.items()):
            masks = folder / f"masks-{number}"
            herdmask(
                "track", folder / "frames", "--seed", folder / "00000.png", *options, "--out", masks
            )
            tracked = [np.array(Image.open(file)) for file in sorted(masks.glob("*.png"))]
            total = totals.setdefault((kind, way), Counter())
            total.update(count_events(frames, tracked, seeded))

    columns = ("Recovered", "Newcomers found", "Ids stolen", "Other tracks")
    table("Animals that leave, return and arrive", "Clips", "Tracking", *columns)
    for (kind, way), total in totals.items():
        row(
            kind,
            way,
            f"{total['recovered']} of {total['returns']}",
            f"{total['found']} of {total['arrivals']}",
            total["stolen"],
            total["others"],
        )


def head(arguments: argparse.Namespace) -> None:
    model = ("--model", arguments.model)
    start_from = "--model" if Path(arguments.model).is_file() else "--finder"
    variants = {"Whole recipe": model, "No pseudo-labels": (*model, "--learn", "labels")}
    for name, file in (entry.split("=", 1) for entry in arguments.ablated):
        variants[name] = (
            (start_from, file) if start_from == "--model" else (*model, start_from, file)
        )

    measures = [(m, s) for m in "jf" for s in ("mean", "recall", "decay")]
    columns = [f"{measure.upper()} {statistic}" for measure, statistic in measures]
    title = f"The head alone on {arguments.model}: frames 1 to {arguments.last}"
    table(title, "Training", "Clip", *columns, "T", "Seconds a frame")
    scoring = ["--head-alone", "--last", arguments.last]
    for number, (name, options) in enumerate(variants.items()):
        chosen = arguments.clip or (ABLATED_CLIPS if number > 1 else ())
        options += tuple(f"--sequence={clip}" for clip in chosen)
        report, _ = herdmask(
            "evaluate", "track", arguments.data / "video/davis", *scoring, *options
        )
        for clip, score in {**report["sequences"], "**all**": report}.items():
            row(
                name,
                clip,
                *(f"{100 * score[measure][statistic]:.1f}" for measure, statistic in measures),
                "-" if score["t"] is None else f"{100 * score['t']:.1f}",
                f"{score['seconds_per_frame']:.2f}",
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = parser.add_subparsers(required=True)
    for measure in (traffic, head):
        part = parts.add_parser(measure.__name__)
        part.set_defaults(measure=measure)
        part.add_argument("data", type=Path, metavar="DATA")
        part.add_argument("--clip", nargs="+", default=[], help="only these")
        if measure is traffic:
            part.add_argument("out", type=Path, metavar="OUT")
        else:
            part.add_argument("--model", default="tiny")
            part.add_argument("--ablated", nargs="+", default=[], metavar="NAME=FILE")
            part.add_argument("--last", type=int, default=DAVIS_LAST_FRAME)
    arguments = parser.parse_args()
    arguments.measure(arguments)


if __name__ == "__main__":
    main()
