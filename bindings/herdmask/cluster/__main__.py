"""Tracks every video, or labels every folder of images, in a folder tree, on Ray."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from herdmask import InputError
from herdmask._core import format_names
from herdmask.cluster import pieces, schedule
from herdmask.cluster.worker import ModelOptions


def absolute(text: str) -> Path:
    return Path(text).resolve()


def existing(text: str) -> Path:
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"there is no file or folder {text}")
    return absolute(text)


def file_name(text: str) -> str:
    if text != Path(text).name:
        raise argparse.ArgumentTypeError("give a name with no folder, as each video has its own")
    return text


def name_or_path(*names: str) -> Callable[[str], str]:
    return lambda text: text if text in names else str(existing(text))


def add_option(parser: argparse.ArgumentParser, name: str, default: Any = None, **how: Any) -> None:
    """As in the herdmask command, HERDMASK_SOME_NAME stands in for --some-name."""
    variable = "HERDMASK_" + name.removeprefix("--").replace("-", "_").upper()
    parser.add_argument(name, default=os.environ.get(variable) or default, **how)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m herdmask.cluster", description=__doc__)
    jobs = parser.add_subparsers(dest="job", required=True)
    track = jobs.add_parser("track", help="track every video")
    label = jobs.add_parser("label", help="label every folder of images")
    for job in (track, label):
        job.add_argument("tree", type=existing, help="the top folder")
        job.add_argument("--out", type=absolute, required=True, help="gets the same folders")
        add_option(job, "--format", "png", choices=format_names())
        add_option(job, "--address", help="a Ray cluster's HOST:PORT (default: this machine alone)")
        add_option(job, "--model", "tiny", type=name_or_path("tiny", "small", "base-plus", "large"))
        add_option(job, "--refiner", "default", type=name_or_path("default", "none"))
        add_option(job, "--device", "cpu", choices=["cpu", "cuda"])
        add_option(job, "--precision", "auto", choices=["auto", "int8", "bfloat16", "float32"])
        add_option(job, "--threads", 0, type=int, help="for each worker; 0 shares them out")
    add_option(track, "--seed", help="each video's seed, beside it, such as '{stem}.png'")
    add_option(track, "--step", 1, type=int, help="track only every Nth frame")
    track.add_argument("--find-new", action="store_true", help="track unseeded animals too")
    track.add_argument(
        "--also",
        action="append",
        default=[],
        type=file_name,
        metavar="NAME",
        help="such as tracks.csv",
    )
    add_option(label, "--examples", type=existing, help="annotations to learn from")
    add_option(label, "--images", type=existing, help="the folder of the examples' pictures")
    add_option(label, "--finder", type=existing, help="a file from `train finder`")
    return parser.parse_args()


def main(asked: argparse.Namespace) -> int:
    place = asked.tree, asked.out, asked.format
    if asked.job == "track":
        work = pieces.videos(*place, asked.seed, asked.also, asked.find_new, asked.step)
    else:
        work = pieces.image_folders(*place, asked.examples, asked.images, asked.finder)
    if not work:
        raise InputError(f"{asked.tree} holds no {'video' if asked.job == 'track' else 'image'}")

    options = ModelOptions(asked.model, asked.refiner, asked.device, asked.precision, asked.threads)
    counts = Counter[str]()
    for piece, outcome in schedule.run(work, options, asked.address):
        word = "skipped" if outcome is None else "done" if isinstance(outcome, str) else "failed"
        counts[word] += 1
        name = piece.source.relative_to(asked.tree)
        print(f"[{counts.total()}/{len(work)}] {word} {name}: {outcome or 'unchanged'}", flush=True)
    print(", ".join(f"{counts[word]} {word}" for word in ("done", "skipped", "failed")))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    try:
        sys.exit(main(parse()))
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
