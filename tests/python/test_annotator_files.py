"""What the annotator's server does with a person's files, and whom it lets near them."""

import base64
import io
import json
import os
import resource
import shutil
import zipfile

import numpy as np
import psutil
import pytest
from annotating import Annotator
from conftest import ffmpeg, run_herdmask
from PIL import Image
from serving import StandIn, assert_refused, encoded, scene, taken_sideways

PHOTO = scene()[0]
SQUARE = [[10, 10], [50, 10], [50, 50], [10, 50]]
PIG = {"id": 1, "label": "pig", "rings": [SQUARE]}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    root = tmp_path_factory.mktemp("annotator") / "open"
    root.mkdir()
    with Annotator(root, wait=False) as server:
        server.root = root
        yield server


@pytest.fixture
def folder(opened):
    """Empty but for a.png."""
    for path in opened.root.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    PHOTO.save(opened.root / "a.png")
    return opened.root


def labelme(*shapes, **more):
    size = {"imageHeight": 240, "imageWidth": 320}
    return {"version": "5.4.1", "shapes": list(shapes), "imagePath": "a.png", **size, **more}


def shape(label="pig", kind="polygon", points=SQUARE, **more):
    return {"label": label, "points": points, "shape_type": kind, **more}


def test_what_is_not_known_is_kept(opened, folder):
    shapes = [
        shape("trough", "line", SQUARE[:2]),
        shape(group_id=4, description="lame", attributes={"tag": 2**62 + 1}),
        shape("snout", "point", SQUARE[:1], group_id=4),
        shape("cow", "circle", [[200.123456789, 100], [210, 100]], flags={"lying": True}),
        shape("gate", "cuboid", group_id=7),
        shape("calf", "rectangle", SQUARE[::2], difficult=True),
    ]
    before = labelme(*shapes, zebra=1, flags={"night": True}, imageData="AAAA")
    file = folder / "a.JSON"
    file.write_text("\ufeff" + json.dumps(before, indent=1), newline="\r\n")
    file.chmod(0o600)
    sheet = opened.sheet("a.png")
    pig, cow, calf = sheet["animals"]
    assert (pig["id"], cow["id"], calf["onlyBox"], sheet["otherShapes"]) == (4, 8, True, 3)

    revision = opened.save("a.png", sheet["animals"], sheet["revision"]).json()["revision"]
    assert json.dumps(json.loads(file.read_text())) == json.dumps(before)

    far = [[x + 100, y] for x, y in SQUARE]
    pig |= {"rings": [far, SQUARE], "redrawn": True, "label": "sow"}
    assert opened.save("a.png", [pig, cow], revision).ok
    after = json.loads(file.read_text())
    parts = [{**shapes[1], "label": "sow", "points": ring} for ring in (far, SQUARE)]
    kept = [shapes[0], parts[0], shapes[2], parts[1], shapes[4], shapes[3]]
    assert after == {**before, "shapes": kept}
    assert file.stat().st_mode & 0o777 == 0o600 and not (folder / "a.json").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"shapes": [', "Malformed JSON"),
        ('{"camera": 3}', "not a Labelme file"),
        (json.dumps(labelme(imageWidth=99)), "99x240"),
        (json.dumps(labelme(herdmask={"format": 2})), "format 2, but .* up to 1"),
        (json.dumps(labelme(imagePath="a.jpg")), "belongs to a.jpg"),
    ],
    ids=["cut", "other", "size", "newer", "twin"],
)
def test_a_file_that_is_not_understood_is_never_replaced(opened, folder, text, cause):
    PHOTO.save(folder / "a.jpg")
    (folder / "a.json").write_text(text)
    refusal = opened.save("a.png", [PIG])
    assert_refused(refusal, 422, cause)
    assert opened.sheet("a.png")["locked"] == refusal.reason
    assert (folder / "a.json").read_text() == text


def test_a_stale_save_is_refused_but_a_repeated_one_is_not(opened, folder):
    first = opened.save("a.png", [PIG]).json()
    assert opened.save("a.png", [PIG]).json() == first
    assert_refused(opened.save("a.png", []), 409, "another tab")
    many = [{**PIG, "id": n + 1} for n in range(251)]
    assert_refused(opened.save("a.png", many, first["revision"]), 413, "250")
    assert len(opened.sheet("a.png")["animals"]) == 1


def test_every_export_keeps_names_and_labels(opened, folder, tmp_path):
    name, label = 'pen é/<a> "山羊" & b.png', "<i>\"奶山羊\"</i>, é & 'co'"
    (folder / "pen é").mkdir()
    PHOTO.save(folder / name)
    opened.save(name, [{**PIG, "label": label}])
    formats = opened.api("GET", "folder").json()["formats"]
    assert len(formats) >= 11
    for kind in formats:
        reply = opened.api("POST", f"export/{opened.keys()[name]}", {"format": kind})
        path = tmp_path / (kind + reply.headers["x-extension"])
        path.write_bytes(reply.content)
        if kind in ("mot", "csv"):  # These are not read.
            assert "10,10,40,40" in reply.text
            assert kind == "mot" or label.replace('"', '""') in reply.content.decode()
            continue
        if path.suffix == ".zip":
            zipfile.ZipFile(path).extractall(path := tmp_path / kind)
        again = tmp_path / f"{kind}-again.json"
        run_herdmask("convert", path, "--images", folder, "--out", again)
        coco = json.loads(again.read_text())
        assert '<a> "山羊" & b' in coco["images"][0]["file_name"], kind
        assert (coco["categories"][0]["name"], coco["annotations"][0]["area"]) == (label, 1600)


def test_pictures_come_upright_whatever_their_name_or_kind(opened, folder):
    (folder / os.fsdecode(b"caf\xe9.JPG")).write_bytes(taken_sideways(PHOTO))
    PHOTO.save(folder / "b.tif")
    sheet = opened.sheet("caf\ufffd.JPG")
    assert (sheet["width"], sheet["height"]) == PHOTO.size
    assert opened.save("caf\ufffd.JPG", [PIG]).ok
    assert (folder / os.fsdecode(b"caf\xe9.json")).exists()
    shown = Image.open(io.BytesIO(opened.api("GET", f"image/{opened.keys()['b.tif']}").content))
    assert shown.format == "JPEG" and np.abs(np.int16(shown) - PHOTO).mean() < 4


def test_a_videos_labels_are_seeds_with_one_class_for_each_animal(opened, folder, tmp_path):
    ffmpeg("-loop", 1, "-i", folder / "a.png", "-frames:v", 4, folder / "v.mkv")
    key = opened.keys()["v.mkv"]
    for frame, change in enumerate([{}, {"label": "sow"}, {"rings": []}]):
        assert opened.api("PUT", f"sheet/{key}/{frame}", {"animals": [PIG | change]}).ok
    assert_refused(opened.api("GET", f"sheet/{key}/4"), 422, "frames 0 to 3")
    table = tmp_path / "seeds.csv"
    run_herdmask("convert", folder / "v.mkv.labels", "--frames", folder / "v.mkv", "--out", table)
    rows = [line.split(",") for line in table.read_text().splitlines()[1:]]
    assert [(row[3], row[4], row[-1]) for row in rows] == [
        ("1", "sow", "labelled"),
        ("1", "sow", "labelled"),
        ("1", "", "absent"),
    ]


def test_nothing_outside_the_folder_is_reached(opened, folder):
    outside = folder.parent / "open-not"
    outside.mkdir()
    PHOTO.save(outside / "private.png")
    (outside / "private.json").write_text(json.dumps(labelme(shape("private"))))
    (folder / "link.png").symlink_to(outside / "private.png")
    (folder / "linked").symlink_to(outside)
    (folder / "a.json").symlink_to(outside / "private.json")
    (folder / "within.png").symlink_to(folder / "a.png")
    (folder / "within.json").symlink_to(outside / "new.json")
    keys = opened.keys()
    assert list(keys) == ["a.png", "link.png", "within.png"]
    assert opened.api("GET", f"image/{keys['within.png']}").ok
    for route in ("GET image", "GET sheet", "POST prepare"):
        method, verb = route.split()
        assert_refused(opened.api(method, f"{verb}/{keys['link.png']}"), 403, "out of the open")
    assert opened.sheet("a.png")["animals"] == []
    for name in keys:
        assert_refused(opened.save(name, [PIG]), 403, "out of the open")
    assert_refused(opened.api("GET", "image/..%2Fopen-not%2Fprivate.png"), 404, "no such file")
    name = base64.urlsafe_b64encode(b"../new.png").decode()
    assert_refused(opened.api("PUT", f"file/{name}", data=encoded(PHOTO)), 403, "never added")
    assert_refused(opened.api("DELETE", f"file/{keys['a.png']}"), 403, "never added or removed")
    assert sorted(path.name for path in outside.iterdir()) == ["private.json", "private.png"]


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ({"Origin": "http://pages.example"}, "other web pages"),
        ({"Origin": "http://127.0.0.1:1"}, "other web pages"),
        ({"Origin": "null"}, "other web pages"),
        ({"Sec-Fetch-Site": "same-site"}, "other web pages"),
        ({"Host": "pages.example", "Origin": "http://pages.example"}, "not known"),
        ({"Host": "127.0.0.1.pages.example"}, "not known"),
        ({"Host": "192.0.2.1"}, "needs a password"),
    ],
)
def test_other_sites_are_refused(opened, headers, cause):
    for path in ("", "main.js", "api/folder", "api/status"):
        assert_refused(opened.get(f"/annotator/{path}", headers=headers), 403, cause)


def test_a_link_may_lead_to_the_page_but_not_to_its_data(opened):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    page = opened.get("/annotator", headers=link)
    assert page.ok and "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert opened.get("/annotator/api/folder", headers=link).status_code == 403


def test_beyond_loopback_it_needs_a_password(tmp_path):
    refusal = run_herdmask("annotate", tmp_path, "--host", "0.0.0.0", check=False)
    assert refusal.returncode == 2 and "HERDMASK_PASSWORD" in refusal.stderr

    studio = StandIn(lambda _: (404, {}))
    env = {
        "HERDMASK_PASSWORD": "secret-1",
        "LABEL_STUDIO_API_KEY": "secret-2",
        "LABEL_STUDIO_URL": f"http://me:secret-3@{studio.host}",
    }
    with studio, Annotator(tmp_path, "--page-host", "Barn.example", env=env, wait=False) as server:
        named = {"headers": {"Host": "barn.example:9090"}}
        assert server.api("GET", "folder", **named).status_code == 401
        assert server.api("GET", "folder", auth=("", "wrong")).status_code == 401
        server.post("/setup?token=secret-4", {"access_token": "secret-5"}, auth=("", "secret-6"))
        status = server.api("GET", "status", auth=("", "secret-1"), **named)
        assert status.json()["requests"][0]["status"] == 401 and "secret" not in status.text


def test_a_folder_that_takes_no_file_is_reported_before_any_work(tmp_path):
    PHOTO.save(tmp_path / "a.png")
    # Root may write anywhere unless it gives that up.
    under = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    under += ["sh", "-c", 'trap "" XFSZ; exec "$@"', "sh"]
    with Annotator(tmp_path, under=under) as server:
        revision = server.save("a.png", [PIG]).json()["revision"]
        saved = (tmp_path / "a.json").read_text()

        def assert_locked(cause):
            assert cause in server.sheet("a.png")["locked"]
            assert_refused(server.save("a.png", [PIG | {"id": 2}], revision), 500, cause)
            assert (tmp_path / "a.json").read_text() == saved
            assert len(list(tmp_path.iterdir())) == 2

        for path, cause in ((tmp_path, "Permission denied"), (tmp_path / "a.json", "read-only")):
            path.chmod(0o500)
            assert_locked(cause)
            path.chmod(0o700)
        assert not server.sheet("a.png")["locked"]
        psutil.Process(server.process.pid).rlimit(resource.RLIMIT_FSIZE, (50, 50))
        assert_locked("File too large")
