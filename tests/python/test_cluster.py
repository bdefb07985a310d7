"""`python -m herdmask.cluster`, on a real Ray."""

import contextlib
import ipaddress
import os
import re
import secrets
import subprocess
import sys
import tempfile

import numpy as np
import psutil
import pytest
from conftest import run_herdmask
from herdmask.cluster import pieces, worker
from PIL import Image
from serving import ids_of, iou, pen, wait_for, walk, write_walk

LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


TWO_NODES = """
import signal, ray.cluster_utils
node = dict(num_cpus=1, object_store_memory=80 << 20)
head = dict(node, include_dashboard=False)
cluster = ray.cluster_utils.Cluster(initialize_head=True, head_node_args=head)
cluster.add_node(**node)
print(cluster.address, flush=True)
signal.pause()
"""


def end(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for one in [*psutil.Process(process.pid).children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                one.kill()
    process.wait()


@contextlib.contextmanager
def two_nodes():
    """Their address, and the process that started them."""
    # pytest's own folders have names too long for Ray's sockets.
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", TWO_NODES]
        env = {**os.environ, **LOOPBACK, "RAY_TMPDIR": folder}
        starter = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
        try:
            yield starter.stdout.readline().strip(), psutil.Process(starter.pid)
        finally:
            end(starter)


@contextlib.contextmanager
def cluster(*arguments, log, env=None):
    command = [sys.executable, "-m", "herdmask.cluster", *map(str, arguments)]
    with log.open("w") as file:
        env = {**os.environ, **(env or {})}
        process = subprocess.Popen(command, stdout=file, stderr=file, env=env)
    try:
        yield process
    finally:
        end(process)
        print(log.read_text())


def files_in(folder):
    shown = (path for path in folder.rglob("*") if "/." not in f"/{path.relative_to(folder)}")
    return {path.relative_to(folder): path.read_bytes() for path in shown if path.is_file()}


def test_two_nodes_survive_a_killed_worker_and_a_bad_video_and_match_one_process(tmp_path):
    tree, out, alone, log = (tmp_path / name for name in ("tree", "out", "alone", "log"))
    videos = {"barn 1/pen [a].mp4": 24, "barn 1/b.MOV": 22, "yard.mp4": 4}
    for name, frames in videos.items():
        video = write_walk(tree / name, frames)
        seed = video.with_name(f"{video.stem}.seed.png")
        Image.fromarray(ids_of(walk(0)[1])).save(seed)
        folder = alone / f"{name}.tracks"
        folder.mkdir(parents=True)
        outputs = "--out", folder, "--out", folder / "tracks.csv"
        run_herdmask("track", video, "--seed", seed, *outputs, "--threads", 1)
    (tree / "broken.mp4").write_bytes(b"no video")

    with two_nodes() as (address, nodes):
        command = "track", tree, "--out", out, "--also", "tracks.csv", "--address", address

        assert [one.name() for one in nodes.children()].count("raylet") == 2

        def run():
            with cluster(*command, log=log, env=LOOPBACK) as process:
                assert process.wait(300) == 1
            return log.read_text()

        with cluster(*command, log=log, env=LOOPBACK) as process:
            busy = out / "barn 1/pen [a].mp4.tracks"
            wait_for((busy / "00003.png").exists)
            (victim,) = (
                worker
                for worker in nodes.children(recursive=True)
                if any(file.path.endswith("pen [a].mp4") for file in worker.open_files())
            )
            victim.kill()
            assert not (busy / "tracks.csv").exists()
            assert process.wait(300) == 1
        assert "3 done, 0 skipped, 1 failed" in log.read_text()
        assert re.search(r"failed broken.mp4: .*broken.mp4", log.read_text())
        loaded = re.findall(r"Process (\d+) loaded", log.read_text())
        assert len(loaded) == len(set(loaded)) and 2 <= len(loaded) <= 3
        assert files_in(out) == files_in(alone)

        # A person rubs the cow out of one frame.
        corrected = out / "yard.mp4.tracks/00002.png"
        Image.fromarray(ids_of(walk(2)[1][:1])).save(corrected)
        assert "1 done, 2 skipped, 1 failed" in run()
        assert set(np.unique(Image.open(corrected))) == {0, 1}
        assert re.search(r"\n2,0.080,,2,.*,absent", corrected.with_name("tracks.csv").read_text())


def test_a_correction_saved_while_its_video_is_tracked_is_heeded_by_the_next_run(
    tmp_path, monkeypatch
):
    video = write_walk(tmp_path / "tree/yard.mp4", 4)
    Image.fromarray(ids_of(walk(0)[1])).save(video.with_name("yard.seed.png"))
    (piece,) = pieces.videos(video.parent, tmp_path / "out", "png", None, ["tracks.csv"], False, 1)
    options = worker.ModelOptions("tiny", "default", "cpu", "auto", 0)
    track = pieces.Video.run

    def track_while_a_person_rubs_the_cow_out(piece, model):
        outcome = track(piece, model)
        Image.fromarray(ids_of(walk(2)[1][:1])).save(piece.out / "00002.png")
        return outcome

    with monkeypatch.context() as patch:
        patch.setattr(pieces.Video, "run", track_while_a_person_rubs_the_cow_out)
        worker.do(piece, options)
    assert worker.do(piece, options) == "4 frames from yard.seed.png"
    assert re.search(r"\n2,0.080,,2,.*,absent", (piece.out / "tracks.csv").read_text())
    assert worker.do(piece, options) is None


def test_by_default_it_labels_on_this_machine_and_listens_on_loopback_only(tmp_path, taught):
    tree, log = tmp_path / "tree", tmp_path / "log"
    for number, name in enumerate(["a/1.JPG", "a/b/2.png", "a/masks/1.png"]):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        pen(number)[0].save(tree / name)
    (tree / "a/b").rename(tmp_path / "other disk")
    (tree / "a/b").symlink_to(tmp_path / "other disk")
    (tree / "a/loop").symlink_to(tree)
    with cluster("label", tree, "--out", tree / "out", "--finder", taught, log=log) as process:
        wait_for(lambda: "loaded" in log.read_text() or process.poll() is not None)
        addresses = set()
        for part in [driver := psutil.Process(process.pid), *driver.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                addresses |= {s.laddr.ip for s in part.net_connections() if s.status == "LISTEN"}
        assert process.wait(300) == 0
    assert "2 done, 0 skipped, 0 failed" in log.read_text()
    assert addresses
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in addresses)
    for number, name in enumerate(["a/animals/1.png", "a/b/animals/2.png"]):
        found = np.array(Image.open(tree / "out" / name)) > 0
        assert iou(found, ids_of(pen(number)[1]) > 0) > 0.85


@pytest.mark.parametrize(
    ("out", "cause"), [("out", "holds no video"), (".", "would lie among the files")]
)
def test_a_tree_that_will_not_do_is_refused(tmp_path, out, cause):
    with cluster("track", tmp_path, "--out", tmp_path / out, log=tmp_path / "log") as process:
        assert process.wait(60) == 2
    assert cause in (tmp_path / "log").read_text()
