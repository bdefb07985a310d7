from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

class Error(RuntimeError): ...
class InputError(Error, ValueError): ...

class Mask:
    @property
    def array(self) -> NDArray[np.bool_]: ...
    @property
    def polygons(self) -> list[NDArray[np.float32]]: ...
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
        examples: Iterable[_Example] | str | PathLike[str],
        *,
        unlabelled: Sequence[NDArray[np.uint8]] = (),
        seed: int = 0,
    ) -> Finder: ...
    def save(self, path: str | PathLike[str]) -> None: ...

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

class Model:
    @property
    def description(self) -> str: ...
    def embed(self, rgb: NDArray[np.uint8]) -> Embedding: ...
    def finder(self, path: str | PathLike[str] | None = None) -> Finder: ...
    def learn(
        self,
        examples: Iterable[_Example] | str | PathLike[str],
        *,
        unlabelled: Sequence[NDArray[np.uint8]] = (),
        seed: int = 0,
    ) -> Finder: ...
    def track(
        self,
        video: str | PathLike[str],
        seeds: Mapping[int, NDArray[Any] | Mapping[int, NDArray[Any]]]
        | str
        | PathLike[str]
        | None = None,
        *,
        find_new: bool = False,
        first: int = 0,
        last: int | None = None,
        step: int = 1,
        state: str | PathLike[str] | None = None,
    ) -> Tracks: ...

def load(
    model: str | PathLike[str] = "tiny",
    *,
    refiner: str | PathLike[str] = "default",
    device: str = "cpu",
    precision: str = "auto",
    threads: int = 0,
    cache_mib: int = 512,
) -> Model: ...
