"""The container files, as far as they can be tried with no Docker engine."""

import json
import re
import subprocess
import sys

from conftest import ROOT
from real_label_studio import compose
from serving import Server, free_port

# What the override relies on in CVAT's own file.
CVAT = {
    "services": {
        name: {"image": "cvat/server", "networks": ["cvat"], "environment": {"NUMPROCS": 2}}
        for name in ("cvat_server", "cvat_worker_annotation")
    },
    "networks": {"cvat": None},
}


def services(*files):
    result = compose(*files)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)["services"]
    ports = [port for service in found.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert [volume["target"] for volume in found["herdmask"]["volumes"]] == ["/data"]
    return found


def test_label_studio_and_herdmask_share_a_token_that_has_no_default():
    found = services(ROOT / "docker-compose.yml")
    ours, theirs = (found[name]["environment"] for name in ("herdmask", "label-studio"))
    assert ours["LABEL_STUDIO_URL"] == "http://label-studio:8080"
    assert ours["LABEL_STUDIO_API_KEY"] == theirs["LABEL_STUDIO_USER_TOKEN"] == "0123456789" * 4
    assert "in .env" in compose(ROOT / "docker-compose.yml", variables={}).stderr


def test_the_override_points_both_of_cvats_callers_at_herdmask(tmp_path):
    (tmp_path / "cvat.json").write_text(json.dumps(CVAT))
    found = services(tmp_path / "cvat.json", ROOT / "docker/cvat.yml")
    assert list(found["herdmask"]["networks"]) == ["cvat"]
    for name in CVAT["services"]:
        settings = found[name]["environment"]
        assert (settings["CVAT_NUCLIO_HOST"], settings["NUMPROCS"]) == ("herdmask", "2")


def test_the_cuda_variant_asks_for_a_gpu():
    ours = services(ROOT / "docker-compose.yml", ROOT / "docker/cuda.yml")["herdmask"]
    assert ours["image"] == "herdmask:cuda" and "build" not in ours
    assert ours["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_the_health_check_passes_only_with_a_server_that_has_a_model(server, tmp_path):
    check = json.loads(re.search(r"^ +CMD (.*)", (ROOT / "Dockerfile").read_text(), re.M)[1])

    def healthy(port):
        env = {"HERDMASK_PORT": str(port)}
        return subprocess.run([sys.executable, *check[1:]], env=env).returncode == 0

    assert healthy(server.url.rsplit(":")[-1])
    assert not healthy(free_port())
    with Server("--model", tmp_path) as broken:
        assert not healthy(broken.url.rsplit(":")[-1])
