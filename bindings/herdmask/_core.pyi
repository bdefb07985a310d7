from collections.abc import Sequence
from os import PathLike
from typing import Any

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

class Model:
    @property
    def description(self) -> str: ...
    def embed(self, rgb: NDArray[np.uint8]) -> Embedding: ...

def load(
    model: str | PathLike[str] = "tiny",
    *,
    device: str = "cpu",
    precision: str = "auto",
    threads: int = 0,
    cache_megabytes: int = 512,
) -> Model: ...
