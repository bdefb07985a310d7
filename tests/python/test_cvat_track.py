"""`herdmask cvat track` and the function herdmask-track, against stand-ins for CVAT."""

import copy
import resource
import shutil
import subprocess

import numpy as np
import pytest
from conftest import PROGRAM, run_herdmask
from cvat_gateway import CROPPED, SHAPES, Gateway
from cvat_sdk.masks import encode_mask
from cvat_server import COW, FRAMES, LAST, NAME, PIG, POSE, TAG, Cvat, frame_of
from serving import Running, assert_refused, box_of, encoded, iou, wait_for, walk_centres


def truth(label, frame):
    return frame_of(frame)[1][label == COW]


def outline(label, frame, **more):
    """As a person would draw the animal."""
    x, y = walk_centres(frame)[label == COW]
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    points = np.transpose([x + 45.3 * np.cos(angles), y + 28.3 * np.sin(angles)]).ravel().tolist()
    return {"type": "polygon", "frame": frame, "points": points, **more}


def plain(label, frame, **more):
    return outline(label, frame, label_id=label, **more)


def track_of(label, *keyframes):
    return {"label_id": label, "frame": keyframes[0]["frame"], "shapes": list(keyframes)}


def values(shape):
    return {attribute["spec_id"]: attribute["value"] for attribute in shape["attributes"]}


def assert_one_shape_each(cvat, labels, frames=FRAMES):
    for frame in frames:
        seen = cvat.export(frame)
        assert sorted(label for label, _ in seen) == labels, frame
        assert all(iou(pixels, truth(label, frame)) > 0.85 for label, pixels in seen), frame


def writes(cvat):
    return [
        c for c in cvat.calls if c.method != "GET" and (c.json()["shapes"] or c.json()["tracks"])
    ]


@pytest.fixture
def cvat():
    with Cvat() as stand_in:
        yield stand_in


@pytest.fixture
def command(cvat, tmp_path):
    return ["cvat", "track", "--url", cvat.url, "--job", "3", "--state", str(tmp_path / "state")]


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("CVAT_ACCESS_TOKEN", "token")


@pytest.mark.parametrize("version", [CROPPED, SHAPES])
def test_run_correct_and_run_again(cvat, command, version):
    cvat.version = version
    named = [{"spec_id": NAME, "value": "Rosa, Sau ä"}, {"spec_id": POSE, "value": "walking"}]
    cvat.save("create", shapes=[plain(PIG, 11, attributes=named)])
    cvat.save("create", tracks=[track_of(COW, outline(COW, 9))])
    drawn = copy.deepcopy(cvat.data)
    run_herdmask(*command)
    assert_one_shape_each(cvat, [PIG, COW])
    cow, pig = cvat.data["tracks"]
    assert cow["id"] == drawn["tracks"][0]["id"]
    assert (pig["source"], values(pig)) == ("auto", {NAME: "Rosa, Sau ä"})
    assert all(values(shape) == {POSE: "walking"} for shape in pig["shapes"])
    assert len(cow["shapes"]) < len(FRAMES)

    cvat.calls.clear()
    run_herdmask(*command)
    assert writes(cvat) == []

    # The person redraws the pig on one frame, and only changes its pose on another.
    stale_tab = copy.deepcopy(pig)
    keyframes = {shape["frame"]: shape for shape in stale_tab["shapes"]}
    keyframes[15] = outline(PIG, 15)
    keyframes[LAST]["attributes"] = [{"spec_id": POSE, "value": "lying"}]
    cvat.save("update", tracks=[{**stale_tab, "shapes": [keyframes[f] for f in sorted(keyframes)]}])
    touched = [shape for shape in cvat.data["tracks"][-1]["shapes"] if shape["frame"] in (15, LAST)]
    run_herdmask(*command)
    assert_one_shape_each(cvat, [PIG, COW])
    cow, pig = sorted(cvat.data["tracks"], key=lambda track: -track["label_id"])
    assert cvat.data["shapes"] == drawn["shapes"]
    assert drawn["tracks"][0]["shapes"][0] in cow["shapes"]
    assert all(shape in pig["shapes"] for shape in touched)


def test_plain_shapes_on_several_frames_are_one_animal(cvat, command):
    box = {"type": "rectangle", "points": box_of(truth(PIG, 16))}
    mask = {"type": "mask", "points": encode_mask(truth(PIG, 8))}
    cvat.save("create", shapes=[plain(PIG, 8, **mask), plain(PIG, 13), plain(PIG, 16, **box)])
    run_herdmask(*command)
    assert len(cvat.data["tracks"]) == 1
    assert_one_shape_each(cvat, [PIG], set(FRAMES) - {16})

    cvat.save("create", shapes=[plain(PIG, 10)])
    run_herdmask(*command)
    assert len(cvat.data["tracks"]) == 1 and len(cvat.export(16)) == 1
    assert_one_shape_each(cvat, [PIG], set(FRAMES) - {16})


def test_outside_lasts_until_the_persons_next_keyframe(cvat, command):
    def box(frame, **more):
        return {"type": "rectangle", "frame": frame, "points": box_of(truth(COW, frame)), **more}

    cvat.save("create", tracks=[track_of(COW, box(8), box(11, outside=True), box(16))])
    cvat.save("create", shapes=[plain(PIG, 8)])
    run_herdmask(*command, "--label", "cow")
    for frame in FRAMES:
        boxes = [box_of(pixels) for label, pixels in cvat.export(frame) if label == COW]
        expected = [] if 11 <= frame < 16 else [box_of(truth(COW, frame))]
        np.testing.assert_allclose(boxes, expected, atol=3)
    assert len(cvat.data["tracks"]) == 1


def test_masks_are_grouped_and_only_unchanged_ones_are_replaced(cvat, command, tmp_path):
    detected = plain(COW, 9, source="auto", group=6)
    cvat.save("create", shapes=[plain(PIG, 7), detected])
    run_herdmask(*command, "--masks")
    ours = cvat.data["shapes"][2:]
    assert [shape["frame"] for shape in ours] == FRAMES[1:]
    assert {(shape["type"], shape["group"]) for shape in ours} == {("mask", 7)}

    cvat.save("update", shapes=[{**ours[4], "points": encode_mask(truth(PIG, 13))}])
    theirs = copy.deepcopy([*cvat.data["shapes"][:2], cvat.data["shapes"][-1]])
    run_herdmask(*command)
    assert all(shape in cvat.data["shapes"] for shape in theirs)
    assert "delete" in [call.query.get("action") for call in cvat.calls]
    assert_one_shape_each(cvat, [PIG], set(FRAMES) - {9})
    assert list((tmp_path / "state").glob("*/backups/*.json"))


@pytest.mark.parametrize("form", [[], ["--masks"]], ids=["tracks", "masks"])
def test_without_its_record_it_removes_and_repeats_nothing(cvat, command, tmp_path, form):
    cvat.save("create", shapes=[plain(PIG, 7)])
    run_herdmask(*command, *form)
    before = copy.deepcopy(cvat.data)
    shutil.rmtree(tmp_path / "state")
    run_herdmask(*command, *form, check=False)
    assert cvat.data == before


def test_an_edit_saved_while_it_tracks_is_kept(cvat, command):
    cvat.save("create", tracks=[track_of(COW, outline(COW, 7))])

    def edit_once(call, carry_out):
        (track,) = cvat.data["tracks"]
        if call.query.get("index") == "1" and len(track["shapes"]) == 1:
            cvat.save("update", tracks=[{**track, "shapes": [*track["shapes"], outline(COW, 14)]}])
        return carry_out()

    cvat.intercept = edit_once
    run_herdmask(*command)
    assert outline(COW, 14)["points"] in [s["points"] for s in cvat.data["tracks"][0]["shapes"]]
    assert_one_shape_each(cvat, [COW])


@pytest.mark.parametrize("mishap", ["request lost", "reply lost", "killed", "disk full"])
def test_the_same_command_finishes_a_broken_run(cvat, command, mishap):
    cvat.save("create", shapes=[plain(PIG, 7)], tracks=[track_of(COW, outline(COW, 7))])
    drawn = copy.deepcopy(cvat.data)

    def break_the_creation(call, carry_out):
        if call.query.get("action") != "create" or not call.json()["tracks"]:
            return carry_out()
        if mishap != "request lost":
            carry_out()
        if mishap == "killed":
            first.kill()

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    cvat.intercept = break_the_creation
    limit = fill_the_disk if mishap == "disk full" else None
    first = subprocess.Popen([PROGRAM, *command], preexec_fn=limit, restore_signals=False)
    assert first.wait() != 0

    cvat.intercept = lambda call, carry_out: carry_out()
    run_herdmask(*command)
    assert_one_shape_each(cvat, [PIG, COW])
    assert cvat.data["shapes"] == drawn["shapes"]
    assert any(drawn["tracks"][0]["shapes"][0] in track["shapes"] for track in cvat.data["tracks"])


def test_pauses_and_dropped_reads_are_ridden_out(cvat, command):
    cvat.save("create", shapes=[plain(PIG, 7)])

    def busy(call, carry_out):
        if len(cvat.calls) % 2 == 0:
            return carry_out()
        return None if call.query.get("index") == "1" else (429, {}, {"Retry-After": 0})

    cvat.intercept = busy
    run_herdmask(*command)
    assert_one_shape_each(cvat, [PIG])


@pytest.mark.parametrize(
    ("state", "arguments", "token", "cause"),
    [
        ({"writable": False}, [], "token", "read-only"),
        ({"job_type": "ground_truth"}, [], "token", "ground-truth"),
        ({"data": {"tags": [], "shapes": [], "tracks": []}}, [], "token", "Nobody has drawn"),
        ({}, ["--label", "goat"], "token", 'no label "goat"'),
        ({}, ["--watch", "--tag", "go"], "token", 'no label "go"'),
        ({}, ["--task", "9"], "token", "404"),
        ({}, [], "wrong", "token or password"),
        ({}, [], "", "CVAT_ACCESS_TOKEN"),
    ],
)
def test_refusals_come_before_any_work(cvat, command, state, arguments, token, cause):
    cvat.save("create", shapes=[plain(PIG, 7)])
    vars(cvat).update(state)
    env = {"CVAT_ACCESS_TOKEN": token, "CVAT_USERNAME": ""}
    result = run_herdmask(*command, *arguments, check=False, env=env)
    assert result.returncode == 2 and cause in result.stderr
    assert "Model:" not in result.stderr and writes(cvat) == []


def test_a_record_of_a_newer_format_is_refused(cvat, command, tmp_path):
    run_herdmask(*command, check=False)
    next((tmp_path / "state").glob("*/format")).write_text("99")
    refusal = run_herdmask(*command, check=False).stderr
    assert "format 99, but this herdmask reads up to 1" in refusal


def test_a_tag_starts_a_run_once(cvat, command):
    def wait_for_two_looks():
        cvat.calls.clear()
        wait_for(lambda: sum(call.path == "/api/jobs/3" for call in cvat.calls) > 3)

    command[4:6] = "--task", "2"
    cvat.save("create", shapes=[plain(PIG, 7)])
    with Running(*command, "--watch", "--interval", 0.1) as watcher:
        watcher.wait_for_log("Watching")
        wait_for_two_looks()
        assert cvat.data["tracks"] == []
        cvat.save("create", tags=[{"label_id": TAG, "frame": 7}])
        watcher.wait_for_log("tracks added 1")
        cvat.save("create", shapes=[plain(COW, 7)])
        wait_for_two_looks()
        assert len(cvat.data["tracks"]) == 1
        cvat.save("create", tags=[{"label_id": TAG, "frame": 9}])
        watcher.wait_for_log("animals 2")
    assert_one_shape_each(cvat, [PIG, COW])
    assert len(cvat.data["tags"]) == 2


class TrackingButton:
    """The browser's loop: a start on the labelled frame, then one call for each step."""

    def __init__(self, url, version, method):
        self.cvat = Gateway(url, version, method)
        assert (
            self.cvat.functions()["herdmask-track"]["metadata"]["annotations"]["type"] == "tracker"
        )

    def call(self, frame, shapes, states):
        if states and self.cvat.version == SHAPES:
            shapes = [None] * len(states)
        image = encoded(frame_of(frame)[0])
        return self.cvat.invoke("herdmask-track", image, shapes=shapes, states=states)

    def start(self, frame, *labels):
        return self.call(frame, [box_of(truth(label, frame)) for label in labels], []).json()


@pytest.mark.parametrize(("version", "method"), [(CROPPED, "dashboard"), (SHAPES, "direct")])
def test_the_tracking_button_follows_boxes(server, version, method):
    button = TrackingButton(server.url, version, method)
    reply = button.start(0, PIG, COW)
    for frame in range(1, 7):
        if frame == 3:  # The person moves the cow's box, so it starts anew.
            reply["states"][1] = button.start(2, COW)["states"][0]
        if frame == 5:  # As if the server had been restarted.
            reply["states"][0]["id"] = "forgotten"
        before, reply = reply, button.call(frame, **reply).json()
        expected = [box_of(truth(label, frame)) for label in (PIG, COW)]
        np.testing.assert_allclose(reply["shapes"], expected, atol=3)
    assert button.call(6, **before).json()["shapes"] == reply["shapes"]


def test_the_tracking_button_refuses_bad_boxes(server):
    button = TrackingButton(server.url, CROPPED, "dashboard")
    assert_refused(button.call(0, [[900, 900, 950, 950]], []), 422, "outside")
    assert_refused(button.call(0, [[1, 2, 3]], []), 400, "four numbers")
    assert_refused(button.call(0, [[1, 2, 3, 4]] * 251, []), 413, "limit of 250")
    assert_refused(button.call(0, [[1, 2, 3, 4]], [{"id": 5}]), 400, "'id'")
