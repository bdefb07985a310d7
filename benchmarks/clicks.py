"""Measures clicks through CVAT's route beside SAM 2.1 tiny, and prints Markdown tables.

Run it on an idle machine, after `./herdmask --build herdmask`:

    $(./herdmask --environment tests/environments/peers.yml)/bin/python benchmarks/clicks.py DATA

DATA holds sets of images/NAME.jpg and masks/NAME.png, some of them 1920 by 1080.
"""

import argparse
import itertools
import multiprocessing
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from clicks_client import Bitmap, Click, Reply, Server, next_click, serve
from PIL import Image
from report import mebibytes, row, table

FULL_HD = (1080, 1920)
MOST_CLICKS = 20
VOID = 255


@dataclass
class Outline:
    """The clicks on one animal, until its IoU reached 90%."""

    photo: Path
    full_hd: bool
    opens_photo: bool
    clicks: list[Click]
    replies: list[Reply]
    ious: list[float]

    def clicks_to(self, level: float) -> int:
        return next((n for n, iou in enumerate(self.ious, 1) if iou >= level), MOST_CLICKS)


def outline(server: Server, photo: Path, truth: Bitmap, scored: Bitmap, first: bool) -> Outline:
    result = Outline(photo, truth.shape == FULL_HD, first, [], [], [])
    image, mask = photo.read_bytes(), np.zeros_like(truth)
    while len(result.clicks) < MOST_CLICKS and max(result.ious, default=0) < 0.9:
        result.clicks.append(next_click(truth & ~mask, mask & ~truth, result.clicks))
        result.replies.append(server.click(image, result.clicks))
        mask = result.replies[-1].mask(truth.shape) & scored
        result.ious.append(np.count_nonzero(mask & truth) / np.count_nonzero(mask | truth))
    return result


def outline_all(server: Server, folder: Path) -> list[Outline]:
    outlines = []
    for photo in sorted((folder / "images").iterdir()):
        ids = np.array(Image.open(folder / "masks" / f"{photo.stem}.png"))
        for number, animal in enumerate(np.setdiff1d(ids, (0, VOID))):
            outlines.append(outline(server, photo, ids == animal, ids != VOID, number == 0))
    return outlines


def report_accuracy(sets: dict[str, list[Outline]]) -> None:
    measures = ("IoU at one click", "NoC@85", "NoC@90", "Never reach 90%", "Seconds an animal")
    table("Clicks needed", "Set", "Animals", *measures)
    for name, outlines in sets.items():
        row(
            name,
            len(outlines),
            f"{np.mean([o.ious[0] for o in outlines]):.3f}",
            *(f"{np.mean([o.clicks_to(level) for o in outlines]):.2f}" for level in (0.85, 0.9)),
            sum(o.ious[-1] < 0.9 for o in outlines),
            f"{np.mean([sum(reply.seconds for reply in o.replies) for o in outlines]):.3f}",
        )


def peer_seconds() -> tuple[dict[str, float], dict[str, float]]:
    import clicks_peer

    return clicks_peer.seconds()


def report_speed(outlines: list[Outline]) -> None:
    # In a process of its own, so that no thread of the peer's is left to disturb later timings.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        encoder, decoder = pool.apply(peer_seconds)
    table("SAM 2.1 tiny, ms", "Part", *encoder)
    for name, seconds in (("Encoder", encoder), ("Decoder", decoder)):
        row(name, *(f"{1e3 * value:.1f}" for value in seconds.values()))
    best_encoder, best_decoder = min(encoder.values()), min(decoder.values())

    full_hd = [o for o in outlines if o.full_hd]
    first = [o.replies[0] for o in full_hd if o.opens_photo]
    later = [reply for o in full_hd for reply in o.replies[o.opens_photo :]]
    fresh = [o.replies[0] for o in outlines if not o.opens_photo]
    corrections = [reply for o in outlines for reply in o.replies[1:]]
    table("herdmask", "Request", "Count", "Median, ms", "95th percentile", "Times the peer's speed")
    for name, times, peer in (
        ("First click on a 1080p JPEG", [r.seconds for r in first], best_encoder + best_decoder),
        ("Any later click on it", [r.seconds for r in later], best_decoder),
        ("HTTP's share of that", [r.seconds - r.engine_seconds for r in later], None),
        ("First click on a further animal, all sets", [r.seconds for r in fresh], best_decoder),
        ("A correcting click, all sets", [r.seconds for r in corrections], best_decoder),
    ):
        median, high = np.percentile(times, (50, 95))
        ratio = f"{peer / median:.1f}" if peer else ""
        row(name, len(times), f"{1e3 * median:.1f}", f"{1e3 * high:.1f}", ratio)


def report_load(outlines: list[Outline], requests: int, clients: int = 8) -> None:
    """Each client clicks near the recorded places, and takes a new picture every 40 requests."""
    served = itertools.count(1)
    memory: dict[int, float] = {}

    def client(server: Server, seed: int) -> None:
        draw = random.Random(seed)
        for turn in range(requests // clients):
            if turn % 40 == 0:
                chosen = draw.choice(outlines)
                image = chosen.photo.read_bytes() + draw.randbytes(8)
            if turn % 5 == 0:
                clicks: list[Click] = []
            x, y, positive = chosen.clicks[len(clicks) % len(chosen.clicks)]
            clicks.append((abs(x - draw.randrange(20)), abs(y - draw.randrange(20)), positive))
            server.click(image, clicks)
            if (count := next(served)) % (requests // 5) == 0:
                memory[count] = mebibytes(server.process, "VmRSS")

    with serve() as server, ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client, server, seed) for seed in range(clients)]
        slowest_health = 0.0
        while not all(future.done() for future in running):
            slowest_health = max(slowest_health, server.health()[1])
            time.sleep(0.1)
        for future in running:
            future.result()
        table(f"Memory under {clients} clients", "After requests", *map(str, memory), "Peak")
        row("MiB", *(f"{size:.0f}" for size in (*memory.values(), mebibytes(server.process))))
        print(f"\nReady {server.seconds_to_start:.2f} s after starting.", end=" ")
        print(f"The slowest health check under that load took {1e3 * slowest_health:.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", help="only this set; may be repeated")
    parser.add_argument("--requests", type=int, default=5000, help="of the load run; 0 skips it")
    options = parser.parse_args()
    names = options.set or sorted(path.parent.name for path in options.data.glob("*/images"))
    with serve() as server:
        sets = {name: outline_all(server, options.data / name) for name in names}
    outlines = [outline for of_set in sets.values() for outline in of_set]
    report_accuracy(sets)
    report_speed(outlines)
    if options.requests:
        report_load(outlines, options.requests)


if __name__ == "__main__":
    main()
