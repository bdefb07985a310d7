"""Fetching the weights, from a stand-in for the model hub."""

import os
from pathlib import Path

import herdmask
import pytest
from conftest import run_herdmask
from serving import StandIn, scene

FOLDER = "models/sam2.1-hiera-tiny"


@pytest.fixture(scope="module")
def published():
    herdmask.load()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("HERDMASK_HOME") or cache / "herdmask") / FOLDER
    return {name: (folder / name).read_bytes() for name in ("config.json", "model.safetensors")}


def hub(files, ranges=True):
    def answer(call):
        body = files[call.path.rsplit("/", 1)[1]]
        if not ranges or "Range" not in call.headers:
            return 200, body
        start = int(call.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        return 206, body[start:], {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}

    return StandIn(answer)


def segment(home, server, *options):
    scene()[0].save(home / "pen.png")
    arguments = ["segment", home / "pen.png", "--click", "90,70", "--out", home / "mask.png"]
    env = {"HERDMASK_HOME": str(home), "HF_ENDPOINT": server.url + "/"}
    return run_herdmask(*arguments, *options, check=False, env=env)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.mark.parametrize("start", ["good", "damaged", "no ranges"])
def test_a_half_finished_download_is_completed(published, tmp_path, start):
    weights = published["model.safetensors"]
    half = bytes(1000) if start == "damaged" else weights[:1000]
    put(tmp_path / FOLDER / "model.safetensors.part", half)
    with hub(published, ranges=start != "no ranges") as server:
        result = segment(tmp_path, server)
    assert result.returncode == 0, result.stderr
    asked = [call.headers["Range"] for call in server.calls if call.path.endswith("safetensors")]
    assert asked == ["bytes=1000-"] + [None] * (start != "good")
    assert {path.name: path.read_bytes() for path in (tmp_path / FOLDER).iterdir()} == published


def test_an_altered_download_is_not_kept(published, tmp_path):
    with hub({**published, "model.safetensors": b"<html>Please log in</html>"}) as server:
        assert "expected checksum" in segment(tmp_path, server).stderr
    assert [path.name for path in (tmp_path / FOLDER).iterdir()] == ["config.json"]


def test_a_file_that_went_bad_on_disk_is_named(published, tmp_path):
    put(tmp_path / FOLDER / "model.safetensors", published["model.safetensors"][:-1] + b"?")
    with hub(published) as server:
        assert "model.safetensors is corrupt" in segment(tmp_path, server).stderr


def test_a_local_folder_needs_no_network(published, tmp_path):
    for name, content in published.items():
        put(tmp_path / "copy" / name, content)
    with StandIn(lambda _: (503, b"")) as server:
        assert segment(tmp_path, server, "--model", tmp_path / "copy").returncode == 0
        assert not server.calls
        assert "give --model a folder" in segment(tmp_path, server).stderr
