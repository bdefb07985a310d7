"""The functions of herdmask.cvat, loaded and driven by cvat-cli's and cvat-sdk's own code."""

import contextlib
import logging

import herdmask
import numpy as np
import pytest
from cvat_cli._internal import agent
from cvat_cli._internal import agent_driver_detection as detection
from cvat_cli._internal import agent_driver_interaction as interaction
from cvat_cli._internal import agent_driver_tracking as tracking
from cvat_cli._internal.common import FunctionLoader
from cvat_sdk import auto_annotation, models
from cvat_sdk.auto_annotation.driver import _AnnotationMapper, _DetectionFunctionContextImpl
from cvat_sdk.masks import decode_mask, encode_mask
from PIL import Image
from serving import assert_finds, box_of, fill, iou, pen, scene, walk


def loader(name, **parameters):
    return FunctionLoader(f"herdmask.cvat.{name}", None, parameters)


@contextlib.contextmanager
def in_an_agent(name, **parameters):
    """Calls an agent's jobs in its own worker process."""
    start = loader(name, **parameters), agent._default_tracking_state_id_generator
    with agent.RecoverableExecutor(agent._worker_init, start) as executor:
        yield lambda *job: executor.result(executor.submit(*job))


def pixels_of(shape):
    kind, points = str(shape.type), shape.points
    if kind == "mask":
        return decode_mask(points, image_width=320, image_height=240)
    if kind == "rectangle":
        points = np.array(points)[[0, 1, 2, 1, 2, 3, 0, 3]]
    return fill(points, (240, 320))


def test_detections_pass_the_sdks_checks_as_masks_and_as_polygons(taught):
    names = {7: "cow", 9: "pig"}
    labels = [
        models.Label(id=i, name=n, type="any", attributes=[], sublabels=[])
        for i, n in names.items()
    ]
    with in_an_agent("detect", finder=str(taught)) as run:
        spec = run(agent._worker_job_get_function_spec)
        for polygons in (False, True):
            context = _DetectionFunctionContextImpl(frame_name="a", conv_mask_to_poly=polygons)
            mapper = _AnnotationMapper(
                logging.getLogger(),
                spec.labels,
                labels,
                allow_unmatched_labels=False,
                conv_mask_to_poly=polygons,
            )
            found = run(detection._worker_job_detect, context, pen(2)[0])
            _, shapes = mapper.validate_and_remap(found, 0)
            assert {str(shape.type) for shape in shapes} == {"polygon" if polygons else "mask"}
            assert_finds([(names[shape.label_id], pixels_of(shape)) for shape in shapes], 2)
        certain = _DetectionFunctionContextImpl(frame_name="a", conf_threshold=1)
        assert run(detection._worker_job_detect, certain, pen(2)[0]) == []


def test_a_label_renames_a_lone_class_only(taught):
    assert [label.name for label in loader("detect", label="sow").load().spec.labels] == ["sow"]
    with pytest.raises(herdmask.InputError, match="One label cannot stand"):
        loader("detect", label="sow", finder=str(taught)).load()


def test_clicks_and_boxes_on_colour_palette_and_thermal_images():
    def prompts(positive=(), negative=(), box=None):
        return interaction._InteractionPromptsImpl(
            pos_points=positive, neg_points=negative, bounding_box=box
        )

    picture, (pig, cow) = scene()
    thermal = Image.fromarray(np.array(picture.convert("L")).astype(np.uint16) + 29_000)
    with in_an_agent("interact") as run:
        for key, image in enumerate((picture, picture.convert("P"), thermal)):
            (shape,) = run(interaction._worker_job_interact, key, image, prompts([(90, 70)]))
            assert iou(pixels_of(shape), pig) > 0.9
            assert 0.5 < float(shape.attributes[0].value) <= 1
        again = interaction._worker_job_interact_from_cache
        (shape,) = run(again, 0, prompts(negative=[(90, 70)], box=((183, 120), (277, 180))))
        assert iou(pixels_of(shape), cow) > 0.9
        assert run(again, 0, prompts(negative=[(90, 70)])) == []


def test_each_kind_of_shape_is_tracked_until_its_animal_is_gone():
    picture, (pig, cow) = walk(0)
    ring = [(70 + 45 * np.cos(turn), 65 + 28 * np.sin(turn)) for turn in np.arange(0, 6.2, 0.2)]
    given = {"polygon": np.ravel(ring), "mask": encode_mask(cow), "rectangle": box_of(pig)}
    shapes = [auto_annotation.TrackableShape(type=k, points=p) for k, p in given.items()]
    with in_an_agent("track") as run:
        states = run(tracking._worker_job_init_tracking, 1, picture, shapes)
        for frame in (1, 2, 3):
            picture, (pig, cow) = walk(frame)
            polygon, mask, rectangle = run(tracking._worker_job_track, 1, picture, states)
            assert iou(pixels_of(polygon), pig) > 0.9 and iou(pixels_of(mask), cow) > 0.9
            assert rectangle.points == pytest.approx(box_of(pig), abs=3)
        assert run(tracking._worker_job_track, 1, scene([])[0], states) == [None] * 3
