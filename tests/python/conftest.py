import contextlib
import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

# Before any test imports PyPI's OpenCV, which loads the system's GLib: FFmpeg needs a newer one.
with contextlib.suppress(ModuleNotFoundError):
    import herdmask  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/bin/herdmask"


def missing(reason):
    """Skips the test, except in CI, where nothing may be skipped."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@functools.cache
def environment(name):
    """The prefix of tests/environments/NAME.yml, installed on first use."""
    command = [ROOT / "herdmask", "--environment", ROOT / f"tests/environments/{name}.yml"]
    return Path(subprocess.check_output(command, text=True).strip())


@functools.cache
def toolchain():
    """The prefix of environment.yml."""
    command = [ROOT / "herdmask", "--environment", ROOT / "environment.yml"]
    return Path(subprocess.check_output(command, text=True).strip())


def ffmpeg(*arguments):
    subprocess.run([toolchain() / "bin/ffmpeg", "-v", "error", *map(str, arguments)], check=True)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        missing("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


def run_herdmask(*arguments, check=True, env=None):
    result = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
    )
    if check:
        assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="session")
def data():
    """The folder of real images and video, which is not part of the repository."""
    folder = Path(os.environ.get("HERDMASK_TEST_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        missing("needs real images: set HERDMASK_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def server():
    """`herdmask serve` with default settings. For others, use serving.Server."""
    from serving import Server

    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def taught(tmp_path_factory):
    """The file of a finder that has learned the pig and the cow of serving.pen."""
    import herdmask
    import numpy as np
    from serving import ids_of, pen

    picture, masks = pen(0)
    file = tmp_path_factory.mktemp("finder") / "pen.safetensors"
    herdmask.load().learn([(np.array(picture), ids_of(masks), {1: "pig", 2: "cow"})]).save(file)
    return file
