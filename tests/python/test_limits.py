"""Input past each limit is refused, by name, in a process that could not hold it."""

import base64
import http.client
import json
import struct
import subprocess
import zlib

import pytest
from conftest import PROGRAM
from PIL import Image
from serving import Server, assert_refused, encoded, scene, write_walk

# Enough for the model and one click, and under half of what the oversized pictures would take.
CAPPED = "prlimit", f"--data={1 << 30}"
THREADS = {"HERDMASK_THREADS": "2", "OMP_NUM_THREADS": "2"}
SIDE = 30_000


def huge_png():
    file = bytearray(encoded(scene()[0]))
    file[16:24] = struct.pack(">II", SIDE, SIDE)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    return bytes(file)


def coco(animals=1, side=None, first_id=1):
    image = {"id": 1, "file_name": "00000.png", "width": side or 320, "height": side or 240}
    outline = [[0, 0, image["width"], 0, 0, image["height"]]]
    shapes = [
        {"image_id": 1, "segmentation": outline, "attributes": {"track_id": first_id + n}}
        for n in range(animals)
    ]
    return json.dumps({"images": [image], "annotations": shapes})


# 251 animals that each fill half of a large picture.
CORNERS = [[0, 0], [9000, 0], [0, 9000]]
REGION = {
    "type": "polygon",
    "original_width": 9000,
    "original_height": 9000,
    "value": {"points": [[0, 0], [100, 0], [0, 100]]},
}
CROWDS = {
    "coco.json": coco(251, side=9000),
    "cvat.xml": '<annotations><image name="a.png" width="9000" height="9000">'
    + '<polygon label="pig" points="0,0;9000,0;0,9000"/>' * 251
    + "</image></annotations>",
    "labelme.json": json.dumps(
        {
            "shapes": [{"label": "pig", "points": CORNERS}] * 251,
            "imagePath": "a.png",
            "imageWidth": 9000,
            "imageHeight": 9000,
        }
    ),
    "studio.json": json.dumps(
        [{"data": {"image": "a.png"}, "annotations": [{"result": [REGION] * 251}]}]
    ),
    "yolo.txt": "0 0.0 0.0 1.0 0.0 0.0 1.0\n" * 251,
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    scene()[0].save(folder / "pen.png")
    write_walk(folder / "walk.mp4", 2)
    (folder / "huge.png").write_bytes(huge_png())
    (folder / "huge.y4m").write_text("YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n")
    (folder / "huge.json").write_text(coco(side=SIDE))
    for name, text in CROWDS.items():
        (folder / name).write_text(text)
    Image.new("1", (9000, 9000)).save(folder / "yolo.png")
    (folder / "high-id.json").write_text(coco(first_id=255))
    (folder / "deep.json").write_text("[" * 50_000_000)
    return folder


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("segment huge.png --click 1,1 --out out.png", "100 megapixels"),
        ("convert huge.png --out out.json", "100 megapixels"),
        ("convert huge.json --out out", "100 megapixels"),
        ("track huge.y4m --out out", "100 megapixels"),
        ("segment pen.png --out out.png" + " --click 1,1" * 201, "limit of 200"),
        *((f"convert {name} --out out.xml", "limit of 250") for name in CROWDS),
        ("track walk.mp4 --out out" + " --click 1,1" * 251, "limit is 250"),
        ("track walk.mp4 --seed high-id.json --out out", "254"),
        ("convert deep.json --out out", "limit of 64"),
    ],
    ids=lambda text: text[:24],
)
def test_commands(files, command, limit):
    result = subprocess.run(
        [*CAPPED, PROGRAM, *command.split()], capture_output=True, text=True, cwd=files, env=THREADS
    )
    assert result.returncode == 2 and limit in result.stderr, result.stderr
    assert "Model:" not in result.stderr


def test_requests():
    image, huge = (base64.b64encode(file).decode() for file in (encoded(scene()[0]), huge_png()))
    with Server(under=CAPPED, env=THREADS) as server:
        for body, limit in [
            ({"image": huge, "pos_points": [[1, 1]]}, "100 megapixels"),
            ({"image": huge}, "100 megapixels"),
            ({"image": image, "pos_points": [[1, 1]] * 100_000}, "limit of 200"),
            ({"image": image, "shapes": [[1, 1, 9, 9]] * 251}, "limit of 250"),
        ]:
            assert_refused(server.post("/", body), 413, limit)
        assert_refused(server.post("/predict", data="[" * 50_000_000), 413, "limit of 64")
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
        connection.request("POST", "/", headers={"Content-Length": str(2 << 30)})
        assert "256 MiB" in connection.getresponse().reason
        assert server.post("/", {"image": image, "pos_points": [[90, 70]]}).json()["points"]
