"""CVAT as a model sees it: the server's gateway to nuclio, and the browser's reading of a reply.

It fails wherever the real one would break, drop the reply or put it in the wrong place.
"""

import base64
import json
import re

import numpy as np
import requests
from cvat_sdk.masks import decode_mask
from serving import fill, iou

# A version for each reply form. Between 2.54 and 2.70 it is not known which browser reads the
# reply, so it must suit both.
CROPPED, EITHER, SHAPES = "2.14.4", "2.61.0", "2.80.0"


def check_descriptor(name, descriptor):
    assert descriptor["metadata"]["name"] == name
    assert re.fullmatch(r"[a-zA-Z0-9_.-]+", name)
    assert isinstance(descriptor["spec"]["description"], str)
    assert "state" in descriptor["status"]
    notes = descriptor["metadata"]["annotations"]
    assert all(isinstance(value, str) for value in notes.values())
    assert notes["type"] in ("interactor", "tracker", "detector", "reid")
    assert isinstance(json.loads(notes.get("spec") or "[]"), list)
    for key in ("min_pos_points", "min_neg_points"):
        int(notes.get(key, 0))
    assert notes["type"] != "interactor" or int(notes["version"]) == 2
    assert "false" not in (notes.get("startswith_box"), notes.get("startswith_box_optional"))


def bitmap(rows):
    assert len({len(row) for row in rows}) == 1
    assert {type(value) for row in rows for value in row} == {int}
    assert np.isin(rows, (0, 1)).all()
    return np.array(rows, bool)


def old_browser(reply, shape):
    mask = np.zeros(shape, bool)
    crop = bitmap(reply["mask"])
    if reply["points"] == []:
        return []
    left, top, right, bottom = reply.get("bounds", (0, 0, crop.shape[1] - 1, crop.shape[0] - 1))
    assert crop.shape == (bottom - top + 1, right - left + 1)
    mask[top : bottom + 1, left : right + 1] = crop
    assert np.shape(reply["points"])[0] >= 3 and np.shape(reply["points"])[1] == 2
    assert iou(fill(reply["points"], shape), mask) > 0.93
    return [mask]


def new_browser(reply, shape):
    if "mask" in reply:  # It wins over everything else, and `bounds` is ignored.
        mask, crop = np.zeros(shape, bool), bitmap(reply["mask"])
        mask[: crop.shape[0], : crop.shape[1]] = crop
        return [mask] if mask.any() else []
    for found in reply["shapes"]:
        assert found["type"] == "mask"
        (confidence,) = found["attributes"]
        assert confidence["spec_id"] == 0 and 0 <= float(confidence["value"].strip()) <= 1
    size = {"image_height": shape[0], "image_width": shape[1]}
    return [decode_mask(found["points"], **size) for found in reply["shapes"]]


class Gateway:
    def __init__(self, url, version=SHAPES, method="dashboard"):
        self.url, self.version, self.method = url, version, method
        self.agent = {"User-Agent": f"CVAT/{version} python-requests/2.31.0"}
        self.headers = {
            **self.agent,
            "x-nuclio-project-name": "cvat",
            "x-nuclio-function-namespace": "nuclio",
            "x-nuclio-invoke-via": "domain-name",
            "X-Nuclio-Invoke-Timeout": "120s",
        }

    def get(self, path):
        response = requests.get(self.url + path, headers=self.headers, timeout=120)
        response.raise_for_status()
        return response.json()

    def functions(self):
        listed = self.get("/api/functions")
        for name, descriptor in listed.items():
            check_descriptor(name, descriptor)
        return listed

    def invoke(self, name, image, **fields):
        descriptor = self.get(f"/api/functions/{name}")
        check_descriptor(name, descriptor)
        body = {"image": base64.b64encode(image).decode(), **fields}
        if self.method == "direct":
            url, headers = f"http://127.0.0.1:{descriptor['status']['httpPort']}/", self.agent
        else:
            url = f"{self.url}/api/function_invocations"
            headers = {**self.headers, "x-nuclio-function-name": name, "x-nuclio-path": "/"}
        return requests.post(url, json=body, headers=headers, timeout=120)

    def click(self, image, positive=(), negative=(), box=()):
        box = list(box) or (None if self.version == CROPPED else [])
        points = {"pos_points": list(positive), "neg_points": list(negative), "obj_bbox": box}
        return self.invoke("herdmask-click", image, **points)

    def masks(self, image, shape, *arguments, **options):
        """What the annotator is shown."""
        response = self.click(image, *arguments, **options)
        response.raise_for_status()
        reply = response.json()
        masks = (new_browser if self.version == SHAPES else old_browser)(reply, shape)
        if self.version == EITHER:
            assert np.array_equal(masks, new_browser(reply, shape))
        return masks
