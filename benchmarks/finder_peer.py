"""What a team would otherwise label with: a COCO detector's boxes, outlined by SAM 2.1 tiny."""

import functools
import time
from typing import Any

import torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor, pipeline

SAM = "facebook/sam2.1-hiera-tiny"
# COCO has no pig or goat, so any animal counts.
ANIMALS = {"bear", "bird", "cat", "cow", "dog", "elephant", "giraffe", "horse", "sheep", "zebra"}


@functools.cache
def _models() -> tuple[Any, Any, Any]:
    detector = pipeline("object-detection", "facebook/detr-resnet-50")
    return detector, Sam2Processor.from_pretrained(SAM), Sam2Model.from_pretrained(SAM).eval()


def find(photo: Image.Image) -> tuple[list[Any], float]:
    """A bitmap for each animal, and the seconds taken."""
    detector, processor, sam = _models()
    start = time.perf_counter()
    boxes = [
        [found["box"][side] for side in ("xmin", "ymin", "xmax", "ymax")]
        for found in detector(photo, threshold=0.5)
        if found["label"] in ANIMALS
    ]
    masks = []
    if boxes:
        inputs = processor(images=photo, input_boxes=[boxes], return_tensors="pt")
        with torch.no_grad():
            logits = sam(**inputs, multimask_output=False).pred_masks
        masks = list(
            processor.post_process_masks(logits, inputs["original_sizes"])[0][:, 0].numpy()
        )
    return masks, time.perf_counter() - start
