"""Times every job through every interface, on small and large inputs, and prints one table.

Run it on an idle machine, after `./herdmask --build`:

    python=$(./herdmask --environment tests/environments/clients.yml)/bin/python
    $python benchmarks/interfaces.py SET [--only WORDS]

SET holds images/NAME.jpg and masks/NAME.png, from which the animals are cut out.
"""

import argparse
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import formats
import interfaces_runs as runs
from herds import Herd, outlines
from interfaces_runs import Cost, Input
from report import row, table

SIZES = {"VGA": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160), "50 MP": (8660, 5774)}
SECONDS_TO_REPEAT = 4


@dataclass(frozen=True)
class Case:
    job: str
    size: str
    animals: int
    count: int = 1
    different: int | None = None  # How many of the pictures differ, if not all.

    def __str__(self) -> str:
        parts = [self.size, f"{self.animals} animal" + "s" * (self.animals > 1)]
        if self.count > 1:
            parts.append(f"{self.count:,} {'frames' if self.job == 'track' else 'images'}")
        note = f" ({self.different} differ)" if self.different else ""
        return f"{self.job.title()}: {', '.join(parts)}{note}"

    def make(self, source: Path, folder: Path) -> Input:
        herd = Herd(source, SIZES[self.size], self.animals, 0.25 if self.different else 0.75)
        if self.job == "track":
            herd.write_video(folder, self.count, self.count // (self.different or self.count))
        else:
            herd.write_photos(folder, self.count, self.different or self.count)
        rings = outlines(folder / "00000.png")
        centres = [(int(x), int(y)) for x, y in ((r.min(0) + r.max(0)) / 2 for r in rings)]
        return Input(self.job, folder, herd.size, self.count, rings, centres)

    def interfaces(self) -> list[Callable[[Input], Cost | None]]:
        """A tool's editor calls the routes, and its whole jobs go through the commands."""
        by_command = self.job == "track" or (self.count > 1 and not self.different)
        return [
            runs.command_line,
            runs.python,
            runs.cvat_command if by_command else runs.cvat_routes,
            runs.label_studio_command if by_command else runs.label_studio_routes,
            lambda given: runs.page(given, self.different or self.count),
        ]


CASES = [
    Case("click", "VGA", 1),
    Case("click", "1080p", 100),
    Case("click", "50 MP", 1),
    Case("click", "50 MP", 100),
    Case("track", "VGA", 1),
    Case("track", "VGA", 1, 1_000, 10),
    Case("track", "VGA", 1, 10_000, 100),
    Case("track", "1080p", 10, 36),
    Case("track", "4K", 100, 6),
    Case("track", "50 MP", 1, 6),
    Case("label", "VGA", 1),
    Case("label", "1080p", 100, 12),
    Case("label", "50 MP", 10, 8),
    Case("label", "VGA", 1, 1_000, 4),
    Case("label", "VGA", 1, 10_000, 4),
]


def fastest(run: Callable[[Input], Cost | None], given: Input) -> Cost | None:
    """Of up to three runs, for as long as they are short."""
    costs: list[Cost] = []
    while len(costs) < 3 and sum(cost.seconds for cost in costs) < SECONDS_TO_REPEAT:
        if (cost := run(given)) is None:
            return None
        costs.append(cost)
    return min(costs, key=lambda cost: cost.seconds)


def cell(cost: Cost | None, core: Cost) -> str:
    if cost is None:
        return ""
    share = cost.seconds / (
        core.with_start if cost.with_start and core.with_start else core.seconds
    )
    return f"{share - 1:+.0%}{'*' if cost.with_start else ''}, {cost.mebibytes:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="rows whose name has any of these")
    asked = parser.parse_args()
    title = "Time added to the core's (* both with their start), and peak MiB"
    columns = "Command line", "Python", "CVAT", "Label Studio", "Page"
    table(title, "Job", "Core: s, s with start, MiB", *columns)
    # Inputs are made elsewhere, as a child process's peak memory starts at its parent's.
    with ProcessPoolExecutor(1) as maker:
        for case in CASES:
            if not any(words in str(case) for words in asked.only):
                continue
            with tempfile.TemporaryDirectory() as folder:
                given = maker.submit(case.make, asked.set.resolve(), Path(folder)).result()
                core = fastest(runs.core, given)
                assert core
                cells = []
                for run in case.interfaces():
                    # On the long videos, outlining one box is too little to matter.
                    boxes = (
                        run is runs.label_studio_command
                        and case.job == "track"
                        and not case.different
                    )
                    basis = fastest(runs.core_from_boxes, given) if boxes else core
                    cells.append(cell(fastest(run, given), basis or core))
            row(case, f"{core.seconds:.2f}, {core.with_start:.2f}, {core.mebibytes:.0f}", *cells)
    if any(words in "Convert" for words in asked.only):
        for name, cost in formats.conversions([10, 100]):
            row(f"Convert: {name}", "", f"{cost.seconds:.1f} s, {cost.mebibytes:.0f}", *[""] * 4)


if __name__ == "__main__":
    main()
