"""What runs in each of Ray's worker processes."""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import herdmask
from herdmask._core import made_by_people
from herdmask.cluster.pieces import Piece, files_below

# The name holds the format's version. Without the file, a piece resumes from its own saved work.
FINISHED = ".herdmask-finished-1"


@dataclass(frozen=True)
class ModelOptions:
    model: str
    refiner: str
    device: str
    precision: str
    threads: int


@functools.cache
def load(options: ModelOptions) -> herdmask.Model:
    model = herdmask.load(**asdict(options), cache_mib=0)
    print(f"Process {os.getpid()} loaded {model.description}", file=sys.stderr, flush=True)
    return model


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def _state_of(files: Iterable[Path]) -> list[tuple[Path, int, int]]:
    return [(file, stat.st_size, stat.st_mtime_ns) for file in files for stat in [file.stat()]]


def _corrections_in(out: Path) -> list[tuple[Path, int, int]]:
    return _state_of(made_by_people(out, list(files_below(out))))


def do(piece: Piece, options: ModelOptions) -> str | None:
    """Says what was done, or gives None if nothing has changed since the piece was finished."""
    model, record = load(options), piece.out / FINISHED
    # Outputs count too: one that a person has corrected starts the job again.
    asked = _digest(piece, model.version, _state_of(piece.inputs()))
    if record.exists() and record.read_text() == _digest(asked, _state_of(files_below(piece.out))):
        return None
    piece.out.mkdir(parents=True, exist_ok=True)
    heeded = _corrections_in(piece.out)
    try:
        outcome = piece.run(model)
    finally:
        with contextlib.suppress(OSError):
            piece.out.rmdir()  # Only if it is empty.
    results = _state_of(files_below(piece.out))
    # A correction that was saved meanwhile is still to be heeded, so the piece is not finished.
    if _corrections_in(piece.out) == heeded:
        record.write_text(_digest(asked, results))
    return outcome
