"""Cuts a folder tree into pieces of work: a video, or a folder of images, for each."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from herdmask import InputError, Model
from herdmask._core import has_image_extension, has_video_extension

MASK_FOLDERS = ("masks", "Annotations")


def files_below(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The file itself, or a folder's files. Links are followed, and hidden files left out."""
    if not path.is_dir():
        if os.path.lexists(path):
            yield path
    elif (real := path.resolve()) not in above:
        for entry in sorted(path.iterdir()):
            if not entry.name.startswith(".") and entry.name != "lost+found":
                yield from files_below(entry, (*above, real))


@dataclass(frozen=True)
class Video:
    source: Path
    out: Path
    format: str
    seeds: tuple[Path, ...]
    also: tuple[str, ...]
    find_new: bool
    step: int

    def inputs(self) -> list[Path]:
        return [self.source, *(file for seed in self.seeds for file in files_below(seed))]

    def run(self, model: Model) -> str:
        counts = model.track_files(
            self.source,
            [self.out, *(self.out / name for name in self.also)],
            seeds=self.seeds,
            format=self.format,
            find_new=self.find_new,
            step=self.step,
        )
        start = f"from {self.seeds[0].name}" if self.seeds else "with no seed"
        damage = f", past {counts['damaged']} damaged stretches" if counts["damaged"] else ""
        return f"{counts['frames']} frames {start}{damage}"


@dataclass(frozen=True)
class Images:
    source: Path
    out: Path
    format: str
    examples: Path | None
    images: Path | None
    finder: Path | None

    def inputs(self) -> list[Path]:
        given = (path for path in (self.examples, self.images, self.finder) if path)
        pictures = sorted(filter(has_image_extension, self.source.iterdir()))
        return [*pictures, *(file for path in given for file in files_below(path))]

    def run(self, model: Model) -> str:
        counts = model.label_files(
            self.source,
            self.out,
            examples=self.examples,
            images=self.images,
            finder=self.finder,
            format=self.format,
        )
        unread = f"; {counts['unreadable']} could not be read" if counts["unreadable"] else ""
        return f"{counts['animals']} animals in {counts['labelled']} images{unread}"


type Piece = Video | Images


def _files(tree: Path, out: Path) -> list[Path]:
    if not tree.is_dir():
        raise InputError(f"There is no folder {tree}")
    if tree.is_relative_to(out):
        raise InputError(f"The results would lie among the files of {tree}: give another --out")
    return [file for file in files_below(tree) if not file.is_relative_to(out)]


def _seeds_of(video: Path, pattern: str | None) -> tuple[Path, ...]:
    if pattern:
        return (video.parent / pattern.replace("{stem}", video.stem).replace("{name}", video.name),)
    patterns = (f"{glob.escape(video.stem)}.seed*", f"{glob.escape(video.name)}.labels")
    found = (path for one in patterns for path in sorted(video.parent.glob(one)))
    return tuple(path for path in found if any(files_below(path)))


def videos(
    tree: Path,
    out: Path,
    format: str,
    seed: str | None,
    also: Sequence[str],
    find_new: bool,
    step: int,
) -> list[Piece]:
    """The largest come first, so that no worker is left with a long one at the end."""
    files = [file for file in _files(tree, out) if has_video_extension(file)]
    files.sort(key=lambda file: -os.path.getsize(file) if file.exists() else 0)
    return [
        Video(
            file,
            out / f"{file.relative_to(tree)}.tracks",
            format,
            _seeds_of(file, seed),
            tuple(also),
            find_new,
            step,
        )
        for file in files
    ]


def image_folders(
    tree: Path,
    out: Path,
    format: str,
    examples: Path | None,
    images: Path | None,
    finder: Path | None,
) -> list[Piece]:
    folders = dict.fromkeys(file.parent for file in _files(tree, out) if has_image_extension(file))
    return [
        Images(folder, out / folder.relative_to(tree) / "animals", format, examples, images, finder)
        for folder in folders
        if not set(folder.relative_to(tree).parts) & set(MASK_FOLDERS)
    ]
