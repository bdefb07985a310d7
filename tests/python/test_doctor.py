"""`herdmask doctor`. Its checks of Label Studio are tested in test_label_studio_real.py."""

import pytest
from serving import StandIn, doctor, free_port


def test_a_sound_machine(server):
    faults, text = doctor(port=server.url.rsplit(":")[-1], model="tiny")
    assert faults == []
    assert "sam2.1-hiera-tiny" in text and "was outlined" in text and "model ready" in text


def test_corrupt_weights_and_a_taken_port_are_named_with_their_fixes(tmp_path):
    folder = tmp_path / "models/sam2.1-hiera-tiny"
    folder.mkdir(parents=True)
    for name in ("config.json", "model.safetensors"):
        (folder / name).write_text("cut short")
    with StandIn(lambda _: (404, {})) as other:
        port, env = other.host.split(":")[1], {"HERDMASK_HOME": str(tmp_path)}
        (weights, server), _ = doctor(port=port, model="tiny", env=env)
    assert "corrupt" in weights and "Delete it" in weights
    assert "Another program" in server and "--port" in server


@pytest.mark.parametrize(
    ("changes", "token", "fix"),
    [
        ({}, "secret", None),
        ({"/api/server/about": (200, b"<html>")}, "secret", "--cvat-url"),
        ({}, "", "Set CVAT_ACCESS_TOKEN"),
        ({}, "secret-but-wrong", "token or password is wrong"),
        ({"/api/server/plugins": (200, {"MODELS": False})}, "secret", "CVAT_SERVERLESS=1"),
        ({"/api/lambda/functions": (503, {})}, "secret", "CVAT_NUCLIO_HOST"),
        ({"/api/lambda/functions": (200, [{"id": "other"}])}, "secret", "CVAT_NUCLIO_HOST"),
    ],
)
def test_each_fault_of_cvats_set_up_has_its_fix(changes, token, fix):
    replies = {
        "/api/server/about": (200, {"version": "2.80.0"}),
        "/api/users/self": (200, {"username": "test"}),
        "/api/server/plugins": (200, {"ANALYTICS": False, "MODELS": True}),
        "/api/lambda/functions": (200, [{"id": "herdmask-click"}]),
    } | changes

    def answer(call):
        known = call.path.endswith("about") or call.headers["Authorization"] == "Bearer secret"
        return replies[call.path] if known else (401, {})

    with StandIn(answer) as cvat:
        faults, text = doctor("--cvat-url", cvat.url, env={"CVAT_ACCESS_TOKEN": token})
    assert [fix in fault for fault in faults] == ([True] if fix else [])
    assert "secret" not in text
    assert {call.method for call in cvat.calls} == {"GET"}


def test_tools_that_are_not_running():
    nowhere = f"http://127.0.0.1:{free_port()}"
    (cvat, studio), _ = doctor("--cvat-url", nowhere, env={"LABEL_STUDIO_URL": nowhere})
    assert "Start CVAT" in cvat and "Start Label Studio" in studio
