"""`herdmask label`, and learning and finding from Python."""

import json
import shutil

import herdmask
import numpy as np
import pytest
from conftest import run_herdmask
from PIL import Image
from serving import Running, assert_finds, encoded, ids_of, pen, scene, wait_for

NAMES = {"1": "pig", "2": "cow"}


def label(*arguments):
    return json.loads(run_herdmask("label", *arguments, "--json").stdout)


def refusal(*arguments):
    result = run_herdmask("label", *arguments, check=False)
    assert result.returncode == 2, result.stderr
    assert "Model:" not in result.stderr
    return result.stderr


def written(out, name):
    ids = np.array(Image.open(out / f"{name}.png"))
    labels = json.loads((out / "labels.json").read_text()).get(name, {})
    return [(labels[str(n)], ids == n) for n in np.unique(ids)[1:]]


def coco(*annotated, images=("pen0.png", "pen1.png", "pen2.png"), **more):
    """As exports do, it lists the images that nobody has labelled too."""
    boxes = [(1, [45, 42, 90, 56]), (2, [185, 122, 90, 56])]
    return json.dumps(
        {
            "images": [
                {"id": n, "file_name": name, "width": 320, "height": 240}
                for n, name in enumerate(images)
            ],
            "categories": [{"id": int(n), "name": name} for n, name in NAMES.items()],
            "annotations": [
                {"id": 2 * image + kind, "image_id": image, "category_id": kind, "bbox": box} | more
                for image in annotated
                for kind, box in boxes
            ],
        }
    )


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for number in range(3):
        pen(number)[0].save(folder / f"pen{number}.png")
    return folder


def test_one_example_labels_a_folder_and_a_correction_teaches_more(photos, tmp_path):
    examples, out = tmp_path / "examples", tmp_path / "out"
    examples.mkdir()
    Image.fromarray(ids_of(pen(0)[1])).save(examples / "pen0.png")
    (examples / "labels.json").write_text(json.dumps({"pen0": NAMES}))
    scene([])[0].save(photos / "empty.png")
    (photos / "cut.jpg").write_bytes(encoded(pen(3)[0], "JPEG")[:900])
    command = photos, "--examples", examples, "--out", out

    summary = label(*command)
    assert [summary[key] for key in ("examples", "labelled", "animals")] == [1, 3, 4]
    assert [failure["image"] for failure in summary["unreadable"]] == ["cut.jpg"]
    assert {one["image"] for one in summary["next"]} <= {"pen1.png", "pen2.png", "empty.png"}
    assert summary["next"]
    assert np.array_equal(Image.open(out / "pen0.png"), ids_of(pen(0)[1]))
    assert written(out, "empty") == []
    for number in (1, 2):
        assert_finds(written(out, f"pen{number}"), number)

    before = {file: file.read_bytes() for file in out.glob("*.*") if file.suffix}
    pen(3)[0].save(photos / "pen3.png")
    assert label(*command)["computed"] == 1
    assert all(file.read_bytes() == was for file, was in before.items() if file.suffix == ".png")

    correction = encoded(Image.fromarray(np.array(Image.open(out / "pen1.png")) % 2))
    (out / "pen1.png").write_bytes(correction)
    summary = label(*command)
    assert (summary["examples"], summary["computed"]) == (2, 3)
    assert (out / "pen1.png").read_bytes() == correction


def test_boxes_teach_and_images_that_an_export_only_lists_are_labelled(photos, tmp_path):
    (photos / "pen2.png").unlink()
    (tmp_path / "boxes.json").write_text(coco(0))
    summary = label(photos, "--examples", tmp_path / "boxes.json", "--out", tmp_path / "all.json")
    assert (summary["examples"], summary["labelled"]) == (1, 1)
    result = json.loads((tmp_path / "all.json").read_text())
    assert [one["bbox"] for one in result["annotations"][:2]] == [
        [45, 42, 90, 56],
        [185, 122, 90, 56],
    ]
    run_herdmask("convert", tmp_path / "all.json", "--out", tmp_path / "masks")
    assert_finds(written(tmp_path / "masks", "pen1"), 1)


def test_a_killed_job_resumes(photos, tmp_path, taught):
    for number in range(3, 10):
        pen(number)[0].save(photos / f"pen{number}.png")
    command = photos, "--finder", taught, "--out", tmp_path / "all.xml"
    state = tmp_path / ".herdmask-label-all.xml"
    with Running("label", *command):
        wait_for(lambda: list(state.glob("[0-9a-f]" * 32)))
    summary = label(*command)
    assert summary["computed"] < summary["labelled"] == 10
    run_herdmask("convert", tmp_path / "all.xml", "--out", tmp_path / "masks")
    for number in range(10):
        assert_finds(written(tmp_path / "masks", f"pen{number}"), number)

    (state / "format").write_text("2\n")
    result = run_herdmask("label", *command, check=False)
    assert "format 2, but this herdmask reads up to 1" in result.stderr


def test_bad_input_is_named_before_the_model_loads(photos, tmp_path):
    out, examples = tmp_path / "out", tmp_path / "examples.json"

    def with_examples(text):
        examples.write_text(text)
        message = refusal(photos, "--examples", examples, "--out", out)
        assert "examples.json" in message
        return message

    assert "no animal to learn from: outline" in with_examples(coco())
    assert "unreviewed" in with_examples(coco(0, score=0.9))
    assert "no picture was found for gone.png" in with_examples(coco(0, images=["gone.png"]))
    assert "the picture is 320x240" in with_examples(coco(0).replace("320", "640"))
    assert "outside herdmask" in refusal(photos, "--out", examples)
    assert "holds no images" in refusal(tmp_path, "--out", out)
    assert "among the pictures" in refusal(photos, "--out", photos)
    shutil.copy(photos / "pen0.png", photos / "pen0.jpg")
    assert "same file" in refusal(photos, "--out", out)
    assert not out.exists()


@pytest.fixture(scope="module")
def model():
    return herdmask.load()


def test_a_saved_finder_gives_labelled_masks(model, taught):
    finder = model.finder(taught)
    assert finder.labels == ["cow", "pig"]
    animals = finder.find(np.array(pen(4)[0]))
    assert_finds([(animal.label, animal.array) for animal in animals], 4)
    assert 1 >= animals[0].score >= animals[1].score > 0 and len(animals[0].polygons) == 1
    assert finder.find(np.array(scene([])[0])) == []


def test_no_examples_are_needed(model, data):
    photo = sorted((data / "clicks/pig-pens/images").iterdir())[0]
    animals = model.finder().find(np.array(Image.open(photo)))
    assert animals and {animal.label for animal in animals} == {"animal"}


def test_bad_examples_in_python(model, tmp_path):
    rgb, ids = np.array(pen(0)[0]), ids_of(pen(0)[1])
    for examples, cause in [
        ([], "no outlined animal"),
        ([(rgb, 0 * ids)], "no outlined animal"),
        ((rgb, ids), r"Example 0: It must be \(rgb, ids\)"),
        ([(rgb, ids), (rgb, ids[:9])], "Example 1: Its ids are 320x9, but its image is 320x240"),
        ([(rgb, ids, {1: "pig"})], "lack the id 2"),
        (tmp_path / "gone.json", "gone.json"),
    ]:
        with pytest.raises(herdmask.InputError, match=cause):
            model.learn(examples)
    (tmp_path / "cut.safetensors").write_bytes(b"half")
    with pytest.raises(herdmask.InputError, match=r"cut\.safetensors"):
        model.finder(tmp_path / "cut.safetensors")
