"""Finds and outlines every animal."""

from typing import Any

import cvat_sdk.auto_annotation as cvataa
from cvat_sdk.models import LabeledShapeRequest
from PIL.Image import Image

import herdmask
from herdmask._core import to_cvat_points
from herdmask.cvat import pixels_of


class Detector:
    def __init__(self, finder: herdmask.Finder, label: str | None = None) -> None:
        if label and len(finder.labels) > 1:
            raise herdmask.InputError(f"One label cannot stand for all of {finder.labels}")
        self._finder = finder
        names = [label] if label else finder.labels
        self.spec = cvataa.DetectionFunctionSpec(
            labels=[cvataa.label_spec(name, number) for number, name in enumerate(names)]
        )

    def detect(
        self, context: cvataa.DetectionFunctionContext, image: Image
    ) -> list[LabeledShapeRequest]:
        kind = "polygon" if context.conv_mask_to_poly else "mask"
        return [
            cvataa.shape(
                self._finder.labels.index(animal.label),
                type=kind,
                points=to_cvat_points(animal, kind),
            )
            for animal in self._finder.find(pixels_of(image))
            if animal.score >= (context.conf_threshold or 0)
        ]


def create(
    label: str | None = None, finder: str | None = None, examples: str | None = None, **options: Any
) -> Detector:
    """`label` renames a finder's only class. Other options are those of herdmask.load."""
    start = herdmask.load(**options).finder(finder)
    return Detector(start.learn(examples) if examples else start, label)
