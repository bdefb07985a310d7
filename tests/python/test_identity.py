"""Who keeps which id, on generated scenes with the real model. Most cows are identical."""

import cv2
import herdmask
import numpy as np
import pytest
from PIL import Image

WIDTH, HEIGHT = 400, 224
LENGTH = 80  # Of a cow.


def texture(seed, grain, shape=(HEIGHT, WIDTH)):
    noise = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
    noise = cv2.GaussianBlur(noise, (0, 0), grain)
    return (noise / noise.std())[..., None]


def field(seed=0):
    return np.float32([70, 120, 60]) + 10 * texture(seed, 5) + 5 * texture(seed + 1, 1)


def cow(tint):
    body = np.zeros((60, LENGTH), np.uint8)
    cv2.ellipse(body, (34, 24), (32, 17), 0, 0, 360, 1, cv2.FILLED)
    cv2.circle(body, (68, 16), 11, 1, cv2.FILLED)
    for x in (14, 48):
        cv2.rectangle(body, (x, 30), (x + 7, 58), 1, cv2.FILLED)
    coat = np.where(texture(7, 4, body.shape) > 0.5, np.float32([170, 120, 90]), [235, 220, 205])
    return np.dstack([coat * tint, body]).astype(np.float32)


def draw(*places, wall=None, background=None, tints=(1, 1)):
    """The picture and the true ids, for cows at these top-left corners; later ones are in front."""
    pixels = field() if background is None else background.copy()
    ids = np.zeros((HEIGHT, WIDTH), np.uint8)
    for number, (x, y) in enumerate(places, start=1):
        layer = cv2.warpAffine(
            cow(tints[number - 1]), np.float32([[1, 0, x], [0, 1, y]]), (WIDTH, HEIGHT)
        )
        inside = layer[..., 3] > 0.5
        pixels[inside], ids[inside] = layer[inside, :3], number
    if wall:
        pixels[:, wall] = (np.float32([70, 70, 110]) + 8 * texture(3, 2))[:, wall]
        ids[:, wall] = 0
    return pixels, ids


@pytest.fixture(scope="module")
def model():
    return herdmask.load()


@pytest.fixture
def follow(model, tmp_path):
    """Tracks the labelled cows of the first frame. Gives each one's IoU on every frame, with None
    where it was reported absent."""

    def run(frames, labelled=(1,)):
        for index, (pixels, _) in enumerate(frames):
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(tmp_path / f"{index}.bmp")
        seeds = {0: {animal: frames[0][1] == animal for animal in labelled}}
        scores = {animal: [] for animal in labelled}
        for result, (_, truth) in zip(model.track(tmp_path, seeds), frames, strict=True):
            for animal, history in scores.items():
                found, true = result.ids == animal, truth == animal
                absent = result.origins[animal] == "absent"
                history.append(None if absent else (found & true).sum() / (found | true).sum())
        print({k: [x and round(float(x), 2) for x in v] for k, v in scores.items()})
        return scores

    return run


def followed(scores):
    return all(score is not None and score > 0.75 for score in scores)


def absent(scores):
    return len(scores) > 0 and all(score is None for score in scores)


def test_a_hidden_cow_is_absent_and_resumes_beyond_the_wall(follow):
    scores = follow([draw((10 + 8 * n, 80), wall=slice(130, 270)) for n in range(38)])[1]
    assert followed(scores[:8])
    assert absent(scores[16:23])
    assert followed(scores[31:])


def test_a_cow_that_steps_out_and_back_keeps_its_id(follow):
    places = [*range(280, 440, 10), *[440] * 4, *range(440, 270, -10)]
    scores = follow([draw((x, 80)) for x in places])[1]
    assert absent(scores[13:23])
    assert followed(scores[-6:])


@pytest.mark.parametrize("behind", [95, 440], ids=["nose to tail", "after a gap"])
def test_the_next_cow_through_a_race_does_not_inherit_the_id(follow, behind):
    count = (150 + behind) // 12
    scores = follow([draw((260 + 12 * n, 80), (260 - behind + 12 * n, 80)) for n in range(count)])
    assert followed(scores[1][:6])
    assert absent(scores[1][13:])


def test_the_next_cow_does_not_inherit_the_id_of_one_behind_a_gate(follow):
    frames = [
        draw((170 + 10 * min(n, 13), 80), (10 * min(n, 38) - 200, 80), wall=slice(280, 390))
        for n in range(42)
    ]
    assert absent(follow(frames)[1][13:])


def crossing(tints):
    """The second cow walks in front of the first, and on frame 12 covers it exactly."""
    return [draw((160, 80), (x, 80), tints=tints) for x in range(40, 300, 10)]


def test_two_tracks_never_settle_on_one_cow(follow):
    scores = follow(crossing((1, 1)), labelled=(1, 2))
    assert absent(scores[1][12:13])
    assert followed(scores[2][12:13])


def test_a_cow_that_another_hid_keeps_its_id(follow):
    scores = follow(crossing((1, 0.6)), labelled=(1, 2))
    assert all(score is not None and score > 0.5 for score in scores[2])
    assert followed(scores[1][-4:])


def test_a_cut_ends_the_track_though_a_cow_stands_in_the_same_place(follow):
    frames = [draw((150 + n, 80), background=field(0 if n < 7 else 10)) for n in range(16)]
    scores = follow(frames)[1]
    assert followed(scores[:7])
    assert absent(scores[7:])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (lambda pixels: pixels * 0.2, lambda pixels: pixels),
        # In infrared, grass is bright and there is no colour.
        (lambda pixels: pixels, lambda pixels: np.repeat(250 - pixels[..., :1] * 0.6, 3, axis=2)),
    ],
    ids=["lights on", "infrared"],
)
def test_a_change_of_light_does_not_end_the_track(follow, before, after):
    frames = [draw((150 + 2 * n, 80)) for n in range(16)]
    lit = [((before if n < 7 else after)(pixels), ids) for n, (pixels, ids) in enumerate(frames)]
    assert followed(follow(lit)[1])
