"""`herdmask convert` against the libraries that read and write the same files."""

import csv
import json
import subprocess
import zipfile
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from conftest import environment, run_herdmask
from cvat_sdk.masks import decode_mask
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def ids_in(path):
    return np.array(Image.open(path))


@pytest.fixture
def pen(tmp_path):
    """A data folder whose one image has an animal in two pieces, with a hole, and a second one."""
    mask = Image.new("L", (320, 200))
    draw = ImageDraw.Draw(mask)
    draw.ellipse((-20, 20, 200, 140), fill=1)
    draw.ellipse((40, 60, 70, 90), fill=0)
    draw.line((120, 0, 140, 200), fill=0, width=7)
    draw.ellipse((200, 120, 340, 220), fill=2)
    for name in ("images", "masks"):
        (tmp_path / "pen" / name).mkdir(parents=True)
    mask.save(tmp_path / "pen/masks/a.png")
    mask.convert("RGB").save(tmp_path / "pen/images/a.jpg")
    (tmp_path / "pen/labels.json").write_text(json.dumps({"a": {"1": "cow", "2": "calf"}}))
    return tmp_path / "pen"


@pytest.mark.parametrize(("form", "least"), [("coco", 1), ("coco-polygons", 0.98)])
def test_pycocotools_loads_our_coco(pen, tmp_path, form, least):
    run_herdmask("convert", pen, "--out", tmp_path / "a.json", "--format", form)
    coco = COCO(tmp_path / "a.json")
    truth = ids_in(pen / "masks/a.png")
    assert [image["file_name"] for image in coco.imgs.values()] == ["a.jpg"]
    assert [coco.cats[a["category_id"]]["name"] for a in coco.anns.values()] == ["cow", "calf"]
    for animal in coco.anns.values():
        true_mask = truth == animal["animal_id"]
        encoded = coco_mask.encode(np.asfortranarray(true_mask))
        assert iou(coco.annToMask(animal) > 0, true_mask) >= least
        assert animal["area"] == true_mask.sum()
        assert animal["bbox"] == coco_mask.toBbox(encoded).tolist()
        if form == "coco":
            assert animal["segmentation"]["counts"] == encoded["counts"].decode()


def test_cvat_sdk_decodes_the_masks_in_our_zip(pen, tmp_path):
    run_herdmask("convert", pen, "--out", tmp_path / "a.zip")
    root = ElementTree.fromstring(zipfile.ZipFile(tmp_path / "a.zip").read("annotations.xml"))
    masks = root.findall("image/mask")
    assert [mask.get("label") for mask in masks] == ["cow", "calf"]
    for mask in masks:
        left, top, width, height = (int(mask.get(k)) for k in ("left", "top", "width", "height"))
        runs = [int(run) for run in mask.get("rle").split(",")]
        points = [*runs, left, top, left + width - 1, top + height - 1]
        decoded = decode_mask(points, image_width=320, image_height=200)
        assert (decoded == (ids_in(pen / "masks/a.png") == int(mask.get("group_id")))).all()


CHECK_WITH_SDK = """
import json, sys, numpy
from label_studio_sdk.converter.brush import decode_rle
from label_studio_sdk.label_interface import LabelInterface
labels = '<Label value="cow"/><Label value="calf"/>'
configs = [
    f'<Image name="image" value="$image"/><{tag} name="outline" toName="image">{labels}</{tag}>'
    for tag in ("PolygonLabels", "BrushLabels")
] + [
    f'<Video name="video" value="$video" frameRate="$fps"/><Labels name="l" toName="video">{labels}'
    '</Labels><VideoRectangle name="track" toName="video"/>'
]
results = [json.load(open(path))[0]["annotations"][0]["result"] for path in sys.argv[1:]]
for config, result in zip(configs, results):
    interface = LabelInterface(f"<View>{config}</View>")
    assert all(interface.validate_region(region) for region in result), config
print([int(numpy.count_nonzero(decode_rle(r["value"]["rle"])[3::4])) for r in results[1]])
"""


def test_label_studios_sdk_accepts_our_tasks(pen, tmp_path):
    video = cv2.VideoWriter(tmp_path / "a.avi", cv2.VideoWriter.fourcc(*"MJPG"), 25, (320, 200))
    for _ in range(3):
        video.write(np.zeros((200, 320, 3), np.uint8))
    video.release()
    forms = [["label-studio"], ["label-studio-brush"]]
    forms.append(["label-studio", "--frames", tmp_path / "a.avi"])
    paths = [tmp_path / f"{index}.json" for index in range(3)]
    for path, form in zip(paths, forms, strict=True):
        run_herdmask("convert", pen, "--out", path, "--format", *form)
    python = environment("label-studio") / "bin/python"
    areas = subprocess.check_output([python, "-c", CHECK_WITH_SDK, *paths], text=True)
    assert json.loads(areas) == np.bincount(ids_in(pen / "masks/a.png").ravel())[1:].tolist()


@pytest.mark.parametrize("form", [{"bits": 2}, {"transparency": 0}, {"optimize": True}])
def test_palette_indices_are_read_and_written_whatever_their_colours(pen, tmp_path, form):
    truth = ids_in(pen / "masks/a.png")
    indexed = Image.fromarray(truth).convert("P")
    indexed.putpalette([0, 0, 0, 9, 200, 9, 200, 9, 9])
    indexed.save(tmp_path / "in.png", **form)
    run_herdmask("convert", tmp_path / "in.png", "--out", tmp_path / "out.png")
    assert Image.open(tmp_path / "out.png").mode == "P"
    assert (ids_in(tmp_path / "out.png") == truth).all()


def test_a_persons_file_is_never_the_output(pen):
    before = (pen / "labels.json").read_bytes()
    result = run_herdmask("convert", pen, "--out", pen / "labels.json", check=False)
    assert result.returncode == 2 and "not replaced" in result.stderr
    assert (pen / "labels.json").read_bytes() == before


def rows_of(path, tmp_path):
    run_herdmask("convert", path, "--out", tmp_path / "rows.csv")
    return list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))


def test_cvats_coco_export_has_the_areas_that_cvat_measured(data, tmp_path):
    export = json.loads((data / "exports/cvat-coco/instances_default.json").read_text())
    areas = [int(row["area"]) for row in rows_of(data / "exports/cvat-coco", tmp_path)]
    stated = [annotation["area"] for annotation in export["annotations"]]
    assert sorted(areas) == pytest.approx(sorted(stated), rel=0.01, abs=10)


def test_cvats_xml_export_has_its_masks_and_polygons(data, tmp_path):
    shapes = ElementTree.parse(data / "exports/cvat-xml/annotations.xml").findall("image/*")
    rows = rows_of(data / "exports/cvat-xml", tmp_path)
    assert [row["label"] for row in rows] == [shape.get("label") for shape in shapes]
    for row, shape in zip(rows, shapes, strict=True):
        if shape.tag == "mask":
            assert int(row["area"]) == sum(map(int, shape.get("rle").split(",")[1::2]))
            assert (row["left"], row["top"]) == (shape.get("left"), shape.get("top"))


@pytest.mark.parametrize(
    ("name", "count", "label"),
    [
        ("label-studio-brush", 217, "fascicle"),
        ("label-studio-polygons/data_polygons.json", 1, "Airplane"),
        ("label-studio-polygons/test_export_coco-data.json", 2, "polygon_label"),
        ("labelme", 12, "Gato"),
    ],
)
def test_other_real_exports_are_read(data, tmp_path, name, count, label):
    rows = rows_of(data / "exports" / name, tmp_path)
    assert len(rows) == count
    assert any(row["label"] == label and int(row["area"]) > 100 for row in rows)
