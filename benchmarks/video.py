"""Measures `herdmask track` beside SAM 2.1 tiny, and prints Markdown tables.

Run it on an idle machine, after `./herdmask --build herdmask`:

    $(./herdmask --environment tests/environments/peers.yml)/bin/python benchmarks/video.py DATA OUT

DATA holds video/davis and video/pigs in the DAVIS layout, and footage/*.mp4. OUT is a new folder
for the masks and overlays. herdmask's time is that of the whole command with default settings, from
the start of the process to the last mask on disk.
"""

import argparse
import functools
import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import video_clips
from PIL import Image
from report import PROGRAM, ROOT, mebibytes, row, table

DAVIS_LAST_FRAME = 48  # The shortest clip's last, so that every clip weighs the same.
PARTS = ("davis", "pigs", "tiled", "footage", "memory")


def herdmask(*arguments: object) -> tuple[Any, float]:
    """The command's JSON, and the seconds that it took."""
    start = time.perf_counter()
    done = subprocess.run([PROGRAM, *map(str, arguments), "--json"], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout), seconds


def count_animals(seed: Path) -> int:
    return int(np.count_nonzero(np.unique(np.array(Image.open(seed)))))


class Peer:
    """Its time depends on the number of animals alone, so each number is timed once."""

    def __init__(self, frames: int, budget: float) -> None:
        self.frames, self.budget = frames, budget
        self.seconds: dict[int, float] = {}

    @functools.cached_property
    def model(self) -> Any:
        import peer

        return peer.load()

    def seconds_a_frame(self, frames: Path, seed: Path) -> float:
        animals = count_animals(seed)
        if self.frames > 0 and animals not in self.seconds:
            import video_peer

            self.seconds[animals] = video_peer.seconds_a_frame(
                self.model, sorted(frames.iterdir()), seed, self.frames, self.budget
            )
        return self.seconds.get(animals, float("nan"))


@dataclass
class Benchmark:
    data: Path
    out: Path
    peer: Peer
    memory_frames: int

    def compare(
        self, title: str, layout: Path, *scoring: object, video: Path | None = None
    ) -> None:
        """Tracks each clip of a DAVIS layout from its first mask, and scores what was written."""
        masks = self.out / layout.name / "tracked"
        timings: dict[str, tuple[int, int, float, float]] = {}
        for frames in sorted((layout / "JPEGImages").iterdir()):
            seed = min((layout / "Annotations" / frames.name).iterdir())
            summary, seconds = herdmask(
                "track", video or frames, "--seed", seed, "--out", masks / frames.name
            )
            count = summary["frames"]
            peer_seconds = count * self.peer.seconds_a_frame(frames, seed)
            timings[frames.name] = (count_animals(seed), count, seconds, peer_seconds)
        report, _ = herdmask("evaluate", "track", layout, "--predictions", masks, *scoring)
        scores = {**report["sequences"], "**all**": report}
        if len(timings) > 1:
            a, n, s, p = zip(*timings.values(), strict=True)
            timings["**all**"] = (sum(a), sum(n), sum(s), sum(p))

        speed = ("Frames a second", "SAM 2.1, s a frame", "Times as fast")
        table(title, "Clip", "Animals", "Frames", *speed, "J&F", "J", "Switches")
        for name, (animals, count, seconds, peer_seconds) in timings.items():
            score = scores[name]
            row(
                name,
                animals,
                count,
                f"{count / seconds:.1f}",
                f"{peer_seconds / count:.2f}",
                f"{peer_seconds / seconds:.1f}",
                f"{100 * score['j_and_f']:.1f}",
                f"{100 * score['j']['mean']:.1f}",
                score["identity_switches"],
            )

    @functools.cached_property
    def ffmpeg(self) -> Path:
        command = [ROOT / "herdmask", "--environment", ROOT / "environment.yml"]
        return (
            Path(subprocess.check_output(list(map(str, command)), text=True).strip()) / "bin/ffmpeg"
        )

    @functools.cached_property
    def tiled_video(self) -> Path:
        frames = video_clips.tile(self.data / "video/pigs", self.out / "tiled")
        video_clips.encode(self.ffmpeg, frames, self.out / "tiled/tiled.mp4")
        return self.out / "tiled/tiled.mp4"

    def davis(self) -> None:
        title = f"DAVIS: whole clips timed, frames 1 to {DAVIS_LAST_FRAME} scored"
        self.compare(title, self.data / "video/davis", "--last", DAVIS_LAST_FRAME)

    def pigs(self) -> None:
        self.compare("Pigs", self.data / "video/pigs")

    def tiled(self) -> None:
        self.compare("The pig clips tiled at 1080p", self.out / "tiled", video=self.tiled_video)

    def footage(self) -> None:
        """Seeds are outlined first, so that the time is that of tracking from masks, as above."""
        table(
            "Farm footage",
            "Clip",
            "Size",
            "Animals",
            "Frames",
            "Frames a second",
            "Most worth checking",
        )
        for name, (frame, clicks) in video_clips.FOOTAGE_CLICKS.items():
            video, folder = self.data / f"footage/{name}.mp4", self.out / "footage" / name
            pointing = [f"--click={animal}" for animal in clicks]
            herdmask(
                "track",
                video,
                *pointing,
                "--first",
                frame,
                "--last",
                frame,
                "--out",
                folder / "seed",
            )
            seed = folder / f"seed/{frame:05}.png"
            command = ("track", video, "--seed", seed, "--out", folder / "masks")
            summary, seconds = herdmask(*command)
            herdmask(*command, "--out", folder / "overlay.mp4", "--out", folder / "tracks.csv")
            row(
                name,
                "x".join(map(str, Image.open(seed).size)),
                len(clicks),
                summary["frames"],
                f"{summary['frames'] / seconds:.1f}",
                ", ".join(str(entry["frame"]) for entry in summary["check"][:3]),
            )

    def memory(self) -> None:
        video, masks = self.out / "tiled/long.mp4", self.out / "tiled/long"
        video_clips.loop(self.ffmpeg, self.tiled_video, video, self.memory_frames)
        seed = self.out / "tiled/Annotations/tiled/00000.png"
        table(
            "Memory: the tiled clip played to and fro",
            "Frames",
            "Animals in view",
            "Peak so far, MiB",
        )
        marks = [self.memory_frames * tenths // 10 for tenths in (1, 2, 5)]
        command = [PROGRAM, "track", video, "--seed", seed, "--out", masks]
        job = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
        peak = 0.0
        # The system's own figure for a child also counts this process, from which it forked.
        while job.poll() is None:
            peak = max(peak, mebibytes(job.pid))
            if marks and (mask := masks / f"{marks[0] - 1:05}.png").exists():
                row(marks.pop(0), count_animals(mask), f"{peak:.0f}")
            time.sleep(0.1)
        if job.returncode != 0:
            raise SystemExit("herdmask failed")
        written = sorted(masks.glob("*.png"))
        row(len(written), count_animals(written[-1]), f"{peak:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peer-frames", type=int, default=10, help="0 leaves the peer out")
    parser.add_argument(
        "--peer-seconds", type=float, default=20, help="fewer frames once this is spent"
    )
    parser.add_argument("--memory-frames", type=int, default=10_000)
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error("OUT must be new: herdmask would reuse the work saved in it")
    print(f"On {len(os.sched_getaffinity(0))} cores.")

    peer = Peer(arguments.peer_frames, arguments.peer_seconds)
    benchmark = Benchmark(arguments.data, arguments.out, peer, arguments.memory_frames)
    for part in arguments.parts:
        measure: Callable[[], None] = getattr(benchmark, part)
        measure()


if __name__ == "__main__":
    main()
