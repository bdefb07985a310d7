"""`herdmask annotate`, and a person at its page."""

import json
import re

import numpy as np
import requests
from playwright.sync_api import expect
from serving import Server, fill, wait_for

expect.set_options(timeout=60_000)


class Annotator(Server):
    def __init__(self, path, *arguments, **options):
        super().__init__(path, "--no-browser", *arguments, command="annotate", **options)

    def api(self, method, path, body=None, **options):
        address = f"{self.url}/annotator/api/{path}"
        return requests.request(method, address, json=body, timeout=120, **options)

    def keys(self):
        return {name: key for key, name, *_ in self.api("GET", "folder").json()["items"]}

    def sheet(self, name):
        return self.api("GET", f"sheet/{self.keys()[name]}").json()

    def save(self, name, animals, revision=""):
        body = {"animals": animals, "revision": revision}
        return self.api("PUT", f"sheet/{self.keys()[name]}", body)


class Tab:
    """Positions are in the picture's pixels."""

    def __init__(self, context, server):
        self.page = context.new_page()
        self.page.goto(server.url)
        self.animals = self.page.locator("#animals .row:not(.suggested)")
        self.suggestions = self.page.locator("#animals .suggested")
        self.banner = self.page.locator("#banner")

    def settle(self):
        """Until every edit is answered, saved or refused, and painted."""
        idle = """async () => {
          await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
          const [stage, saved] = ["stage", "saved"].map((id) => document.getElementById(id));
          return stage.ariaBusy === "false" && saved.textContent !== "Saving…";
        }"""
        wait_for(lambda: self.page.evaluate(idle))

    def shows(self, name):
        expect(self.page.locator("#title")).to_have_text(name)
        self.settle()

    def on_screen(self, x, y):
        picture = self.page.locator("#picture img")
        box = picture.bounding_box()
        scale = box["width"] / picture.evaluate("image => image.naturalWidth")
        return box["x"] + x * scale, box["y"] + y * scale

    def click(self, x, y, button="left"):
        self.page.mouse.click(*self.on_screen(x, y), button=button)
        self.settle()

    def drag(self, start, end, button="left"):
        start, end = self.on_screen(*start), self.on_screen(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up(button=button)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def outline(self, x, y):
        self.click(x, y)
        self.press("Space")

    def add_class(self, name):
        self.page.fill("#new-class", name)
        self.press("Enter")

    def is_painted(self, x, y):
        return self.page.locator("#marks").evaluate(
            """(canvas, [x, y]) => {
              const { left, top } = canvas.getBoundingClientRect();
              return canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data[3] > 0;
            }""",
            self.on_screen(x, y),
        )

    def export(self, kind, folder):
        self.page.keyboard.press("e")
        with self.page.expect_download() as started:
            self.page.click(f".formats button[value={kind}]")
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def frame(self):
        return int(re.search(r"\d+", self.page.inner_text("#clock"))[0])


def saved_masks(file):
    """By group, from a Labelme file."""
    document = json.loads(file.read_text())
    shape = document["imageHeight"], document["imageWidth"]
    masks = {}
    for one in document["shapes"]:
        masks.setdefault(one["group_id"], np.zeros(shape, bool))
        masks[one["group_id"]] |= fill(one["points"], shape)
    return masks
