from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

type _Path = str | PathLike[str]

class Error(RuntimeError): ...
class InputError(Error, ValueError): ...

class Mask:
    @property
    def array(self) -> NDArray[np.bool_]: ...
    @property
    def polygons(self) -> list[NDArray[np.float32]]: ...
    @property
    def box(self) -> tuple[int, int, int, int] | None: ...
    @property
    def score(self) -> float: ...

class Embedding:
    def segment(
        self,
        clicks: Sequence[tuple[float, float, bool]] = (),
        *,
        box: tuple[float, float, float, float] | None = None,
        mask: NDArray[Any] | None = None,
    ) -> Mask: ...

class Animal(Mask):
    @property
    def label(self) -> str: ...

type _Example = (
    tuple[NDArray[np.uint8], NDArray[Any]]
    | tuple[NDArray[np.uint8], NDArray[Any], str | Mapping[int, str]]
)

class Finder:
    @property
    def labels(self) -> list[str]: ...
    def find(self, rgb: NDArray[np.uint8]) -> list[Animal]: ...
    def learn(
        self,
        examples: Iterable[_Example] | _Path,
        *,
        unlabelled: Sequence[NDArray[np.uint8]] = (),
        seed: int = 0,
    ) -> Finder: ...
    def save(self, path: _Path) -> None: ...

class Frame:
    @property
    def index(self) -> int: ...
    @property
    def seconds(self) -> float: ...
    @property
    def ids(self) -> NDArray[np.int32]: ...
    @property
    def scores(self) -> dict[int, float]: ...
    @property
    def origins(self) -> dict[int, Literal["labelled", "computed", "carried", "absent"]]: ...
    @property
    def doubt(self) -> float: ...

class Tracks:
    def __iter__(self) -> Tracks: ...
    def __next__(self) -> Frame: ...
    def close(self) -> None: ...
    @property
    def to_check(self) -> list[int]: ...
    @property
    def best_to_label(self) -> int | None: ...
    @property
    def damaged(self) -> list[tuple[int, int]]: ...

class Follower:
    def step(self, rgb: NDArray[np.uint8]) -> Mask: ...

class Model:
    @property
    def version(self) -> str: ...
    @property
    def description(self) -> str: ...
    def embed(self, rgb: NDArray[np.uint8]) -> Embedding: ...
    def finder(self, path: _Path | None = None) -> Finder: ...
    def learn(
        self,
        examples: Iterable[_Example] | _Path,
        *,
        unlabelled: Sequence[NDArray[np.uint8]] = (),
        seed: int = 0,
    ) -> Finder: ...
    def track(
        self,
        video: _Path,
        seeds: Mapping[int, NDArray[Any] | Mapping[int, NDArray[Any]]] | _Path | None = None,
        *,
        find_new: bool = False,
        first: int = 0,
        last: int | None = None,
        step: int = 1,
        state: _Path | None = None,
    ) -> Tracks: ...
    def follow(
        self,
        rgb: NDArray[np.uint8],
        *,
        box: tuple[float, float, float, float] | None = None,
        mask: NDArray[Any] | None = None,
    ) -> Follower: ...
    def track_files(
        self,
        video: _Path,
        out: Sequence[_Path],
        *,
        seeds: Sequence[_Path] = (),
        format: str = "",
        find_new: bool = False,
        step: int = 1,
    ) -> dict[str, int]: ...
    def label_files(
        self,
        folder: _Path,
        out: _Path,
        *,
        examples: _Path | None = None,
        images: _Path | None = None,
        finder: _Path | None = None,
        format: str = "",
    ) -> dict[str, int]: ...

def load(
    model: _Path = "tiny",
    *,
    refiner: _Path = "default",
    device: str = "cpu",
    precision: str = "auto",
    threads: int = 0,
    cache_mib: int = 512,
) -> Model: ...

# For herdmask.cluster and herdmask.cvat.
def made_by_people(folder: _Path, files: Sequence[_Path]) -> list[Path]: ...
def format_names() -> list[str]: ...
def has_image_extension(path: _Path) -> bool: ...
def has_video_extension(path: _Path) -> bool: ...
def to_eight_bits(grey: NDArray[Any]) -> NDArray[np.uint8]: ...
def to_cvat_points(mask: Mask, type: str) -> list[float]: ...
def from_cvat_points(
    points: Sequence[float], type: str, width: int, height: int
) -> NDArray[np.bool_]: ...
