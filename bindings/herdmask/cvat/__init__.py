"""Functions for CVAT's SDK, command line and agents: the modules detect, interact and track."""

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from herdmask._core import to_eight_bits


def pixels_of(image: Image) -> NDArray[np.uint8]:
    """RGB with 8 bits, by the rules that herdmask has for its own files."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        # Pillow's own conversion clips, which leaves a thermal image white.
        return to_eight_bits(np.asarray(image))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
