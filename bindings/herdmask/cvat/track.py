"""Follows a polygon, mask or box from frame to frame."""

from typing import Any

import cvat_sdk.auto_annotation as cvataa
import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

import herdmask
from herdmask._core import from_cvat_points, to_cvat_points
from herdmask.cvat import pixels_of


class Tracker:
    spec = cvataa.TrackingFunctionSpec(supported_shape_types={"polygon", "mask", "rectangle"})

    def __init__(self, model: herdmask.Model) -> None:
        self._model = model

    def preprocess_image(
        self, context: cvataa.TrackingFunctionContext, image: Image
    ) -> NDArray[np.uint8]:
        return pixels_of(image)

    def init_tracking_state(
        self,
        context: cvataa.TrackingFunctionShapeContext,
        pp_image: NDArray[np.uint8],
        shape: cvataa.TrackableShape,
    ) -> herdmask.Follower:
        if shape.type == "rectangle":
            left, top, right, bottom = shape.points
            return self._model.follow(pp_image, box=(left, top, right, bottom))
        height, width = pp_image.shape[:2]
        mask = from_cvat_points(shape.points, shape.type, width, height)
        return self._model.follow(pp_image, mask=mask)

    def track(
        self,
        context: cvataa.TrackingFunctionShapeContext,
        pp_image: NDArray[np.uint8],
        state: herdmask.Follower,
    ) -> cvataa.TrackableShape | None:
        mask, kind = state.step(pp_image), context.original_shape_type
        if mask.box is None:
            return None
        return cvataa.TrackableShape(type=kind, points=to_cvat_points(mask, kind))


def create(**options: Any) -> Tracker:
    """The options are those of herdmask.load."""
    return Tracker(herdmask.load(**options))
