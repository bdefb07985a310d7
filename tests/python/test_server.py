"""`herdmask serve` as a whole: starting, stopping, limits and who may call it."""

import base64
import http.client
import json
import os
import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from conftest import missing, run_herdmask
from cvat_gateway import Gateway
from prometheus_client.parser import text_string_to_metric_families
from serving import Server, StandIn, assert_refused, encoded, scene

IMAGE = encoded(scene()[0])


def connect(server):
    return http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN"] == ["127.0.0.1"]


def test_a_port_in_use_is_named(server):
    port = server.url.rsplit(":", 1)[1]
    result = run_herdmask("serve", "--port", port, check=False)
    assert result.returncode == 2
    assert port in result.stderr and "already in use" in result.stderr


@pytest.mark.parametrize("path", ["/", "/predict", "/setup", "/api/function_invocations"])
def test_web_pages_cannot_call_it(server, path):
    response = server.post(path, data="{}", headers={"Origin": "http://pages.example"})
    assert_refused(response, 403, "web pages")


@pytest.mark.parametrize("path", ["/", "/predict", "/setup"])
@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 400, "Malformed JSON"),
        ('{"image": "AAAA', 400, "Malformed JSON"),
        ("[1]", 400, "an object"),
        ("[" * 100_000, 413, "limit of 64"),
    ],
    ids=["empty", "cut", "list", "deep"],
)
def test_bad_json(server, path, body, status, cause):
    assert_refused(server.post(path, data=body), status, cause)


def test_too_large_a_request_is_refused_before_it_is_sent(server):
    connection = connect(server)
    connection.request("POST", "/predict", headers={"Content-Length": str((256 << 20) + 1)})
    response = connection.getresponse()
    assert response.status == 413 and "256 MiB" in response.reason
    assert server.get("/health").json() == {"status": "UP", "model": "ready"}


def test_simultaneous_clients_each_get_their_own_answer(server):
    cvat = Gateway(server.url)
    images = [encoded(scene([(x, 120)], seed=x)[0]) for x in (140, 170)] * 4
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda image: cvat.click(image, [[155, 120]]).json(), images))
    assert replies[0] != replies[1]
    assert replies == replies[:2] * 4


def test_sigterm_answers_the_requests_in_progress():
    body = json.dumps({"image": base64.b64encode(IMAGE).decode(), "pos_points": [[90, 70]]})
    with Server() as server:
        connection = connect(server)
        headers = {"Content-Length": str(len(body)), "Expect": "100-continue"}
        connection.request("POST", "/", headers=headers)
        assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
        server.process.send_signal(signal.SIGTERM)
        server.wait_for_log("Stopping")
        assert not [
            s for s in psutil.Process(server.process.pid).net_connections() if s.status == "LISTEN"
        ]
        connection.send(body.encode())
        assert json.load(connection.getresponse())["points"]
        assert server.process.wait(60) == 0


def test_it_answers_and_stops_while_the_weights_download(tmp_path):
    asked, finished = threading.Event(), threading.Event()

    def stall(_):
        asked.set()
        finished.wait(60)

    with StandIn(stall) as hub:
        env = {"HF_ENDPOINT": hub.url, "HERDMASK_HOME": str(tmp_path), "HERDMASK_MODEL": "tiny"}
        with Server(env=env, wait=False) as server:
            assert asked.wait(60)
            assert server.get("/health").json() == {"status": "UP", "model": "loading"}
            assert "herdmask-click" in Gateway(server.url).functions()
            assert server.post("/setup", {}).json()["model_version"]
            server.process.send_signal(signal.SIGTERM)
            assert server.process.wait(30) == 0
        finished.set()


def test_damaged_weights_are_named_and_the_server_carries_on(tmp_path):
    weights = tmp_path / "model.safetensors"
    weights.write_bytes((1000).to_bytes(8, "little") + b'{"half')
    with Server("--model", weights) as server:
        assert_refused(Gateway(server.url).click(IMAGE, [[9, 9]]), 503, "model.safetensors")
        assert_refused(server.post("/setup", {}), 503, "did not load")
        assert server.get("/health").json() == {"status": "UP", "model": "failed"}


def test_each_request_is_counted_and_logged_once_without_its_secrets():
    with Server(env={"HERDMASK_PASSWORD": "secret"}) as server:
        start = len(server.log)
        Gateway(server.url).click(IMAGE, [[90, 70]])
        server.post("/setup?token=secret", {"access_token": "secret"}, auth=("user", "secret"))
        server.post("/setup", {}, auth=("user", "secret-but-wrong"))
        server.get("/annotator/api/nothing", auth=("user", "secret"))
        server.get("/made-up%0Aline")
        connection = connect(server)
        connection.request("POST", "/", headers={"Content-Length": str(1 << 40)})
        connection.getresponse()
        lines = server.log[start:].splitlines()
        families = text_string_to_metric_families(server.get("/metrics").text)
    assert [re.search(r" (\d{3}) [\d.]+ ms", line)[1] for line in lines] == [
        *("200", "200", "200", "401", "404", "404", "413")
    ]
    assert "POST /setup 200" in lines[2] and "secret" not in "".join(lines)

    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    counts = {key[1:]: n for key, n in values.items() if key[0] == "herdmask_request_seconds_count"}
    assert counts.pop(("/health", "200")) > 0
    assert counts == {
        ("/api/functions/*", "200"): 1,
        ("/api/function_invocations", "200"): 1,
        ("/setup", "200"): 1,
        ("/setup", "401"): 1,
        ("/annotator", "404"): 1,
        ("none", "404"): 1,
        ("none", "413"): 1,
    }
    assert (values["herdmask_model_ready",], values["herdmask_waiting_work",]) == (1, 0)
    assert values["process_resident_memory_bytes",] > 1e8 and values["process_cpu_seconds_total",]


@pytest.mark.parametrize(
    "limit",
    [
        "echo 100000 100000 > cpu.max",
        "mkdir cpu; echo 50000 > cpu/cpu.cfs_quota_us; echo 100000 > cpu/cpu.cfs_period_us",
    ],
    ids=["cgroup-2", "cgroup-1"],
)
def test_threads_follow_a_containers_limit(limit):
    """The files that a container would have are made in a mount namespace of the test's own."""
    private = "unshare", "--map-root-user", "--mount"
    if subprocess.run([*private, "true"]).returncode or os.cpu_count() < 2:
        missing("needs two processors, and leave to make a mount namespace")
    script = f'mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; {limit}; exec "$@"'
    with Server(under=(*private, "sh", "-ec", script, "sh")) as server:
        server.wait_for_log(r", 1 thread;")
