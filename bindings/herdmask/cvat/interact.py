"""Outlines one animal from clicks or a box."""

from typing import Any

import cvat_sdk.auto_annotation as cvataa
from cvat_sdk.models import AttributeValRequest
from PIL.Image import Image

import herdmask
from herdmask._core import to_cvat_points
from herdmask.cvat import pixels_of


class Interactor:
    spec = cvataa.InteractionFunctionSpec(min_pos_points=0, min_neg_points=0, min_bounding_boxes=0)

    def __init__(self, model: herdmask.Model) -> None:
        self._model = model

    def preprocess_image(
        self, context: cvataa.InteractionFunctionContext, image: Image
    ) -> herdmask.Embedding:
        return self._model.embed(pixels_of(image))

    def detect(
        self,
        context: cvataa.InteractionFunctionContext,
        pp_image: herdmask.Embedding,
        prompts: cvataa.InteractionPrompts,
    ) -> list[cvataa.InteractionResultShape]:
        clicks = [(x, y, True) for x, y in prompts.pos_points]
        clicks += [(x, y, False) for x, y in prompts.neg_points]
        corners = prompts.bounding_box
        mask = pp_image.segment(clicks, box=(*corners[0], *corners[1]) if corners else None)
        if mask.box is None:
            return []
        confidence = AttributeValRequest(
            spec_id=int(cvataa.InteractionResultAttributes.CONFIDENCE), value=f"{mask.score:.2f}"
        )
        points = to_cvat_points(mask, "mask")
        return [cvataa.InteractionResultShape(type="mask", points=points, attributes=[confidence])]


def create(**options: Any) -> Interactor:
    """The options are those of herdmask.load."""
    return Interactor(herdmask.load(**options))
