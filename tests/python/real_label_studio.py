"""A real Label Studio on loopback, and its editor in Chromium."""

import contextlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import requests
from conftest import ROOT, chromium, environment
from serving import free_port, wait_for

USER, PASSWORD, LEGACY_TOKEN = "test@example.com", "test-password", "0123456789" * 4
SECRETS = {
    "LABEL_STUDIO_API_KEY": LEGACY_TOKEN,
    "LABEL_STUDIO_USERNAME": USER,
    "LABEL_STUDIO_PASSWORD": PASSWORD,
}


def compose(*files, variables=SECRETS):
    command = [
        Path(sys.prefix) / "bin/docker-compose",
        "--env-file",
        os.devnull,
        *(f"--file={file}" for file in files),
    ]
    return subprocess.run(
        [*command, "config", "--format=json"], capture_output=True, text=True, env=variables
    )


def documented_config(tag, page="label-studio"):
    """The first labelling config in the manual that has this tag."""
    blocks = re.findall(r"```xml\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S)
    return next(block for block in blocks if f"<{tag} " in block)


class LabelStudio:
    def __init__(self, url):
        self.url = url

    def call(self, method, path, body=None, **options):
        headers = {"Authorization": f"Token {LEGACY_TOKEN}"}
        response = requests.request(
            method, self.url + path, json=body, headers=headers, timeout=120, **options
        )
        assert response.ok, response.text
        return response

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options).json()

    def get(self, path):
        return self.call("GET", path).json()

    def project(self, config, backend=None):
        """The new project's id, and that of its connection to the backend."""
        project = self.post("/api/projects/", {"title": "Pens", "label_config": config})["id"]
        if not backend:
            return project, None
        connection = {"project": project, "url": backend.url, "is_interactive": True}
        return project, self.post("/api/ml/", {**connection, "title": "herdmask"})["id"]

    def upload(self, project, name, content):
        """The ids of the tasks that the file makes."""
        path = f"/api/projects/{project}/import?return_task_ids=true"
        return self.post(path, files={"file": (name, content)})["task_ids"]


@contextlib.contextmanager
def label_studio(folder):
    port = free_port()
    # It starts as docker-compose.yml starts it.
    service = json.loads(compose(ROOT / "docker-compose.yml").stdout)["services"]["label-studio"]
    program, *options = service["command"]
    command = [environment("label-studio") / "bin" / program, *options]
    command += ["--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", folder / "data"]
    env = {
        **os.environ,
        **service["environment"],
        **dict.fromkeys(["SENTRY_DSN", "FRONTEND_SENTRY_DSN"], ""),
        **dict.fromkeys(["LATEST_VERSION_CHECK", "COLLECT_ANALYTICS"], "false"),
        "XDG_CONFIG_HOME": str(folder),
    }
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
    studio = LabelStudio(f"http://127.0.0.1:{port}")

    def up():
        assert process.poll() is None, (folder / "log").read_text()
        with contextlib.suppress(requests.ConnectionError):
            return requests.get(f"{studio.url}/health", timeout=60).ok

    try:
        wait_for(up, seconds=600)
        yield studio
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def signed_in_browser(studio):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(90_000)
        # Label Studio answers /heidi-tips by calling GitHub.
        page.route(
            lambda url: not url.startswith(studio.url) or "/heidi-tips" in url,
            lambda route: route.abort(),
        )
        page.goto(f"{studio.url}/user/login/")
        page.fill("#email", USER)
        page.fill("#password", PASSWORD)
        with page.expect_navigation():
            page.click("button[type=submit]")
        yield page
