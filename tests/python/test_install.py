"""The wheel, in a new environment and with the sources gone."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT, toolchain
from PIL import Image
from serving import ids_of, iou, scene, walk, write_walk

JOBS_IN_PYTHON = """
import sys, numpy as np, herdmask, herdmask.cluster.schedule, ray
assert herdmask.__file__.startswith(sys.prefix)
model, rgb, ids = herdmask.load(), np.load("rgb.npy"), np.load("ids.npy")
*_, last = model.track("walk.mp4", seeds={0: ids})
masks = [model.embed(rgb).segment([(70, 65, True)]).array, last.ids == 1]
np.save("masks.npy", [*masks, sum(a.array for a in model.learn([(rgb, ids)]).find(rgb)) > 0])
"""


def run(*command, cwd=None, env=None):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        cwd=cwd,
        env=inherited | (env or {}),
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """`env` is made as the Dockerfile makes it, and `from-git` has the wheel from a git URL."""
    folder = tmp_path_factory.mktemp("install")
    source = folder / "source"
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *step, cwd=source)
    # A flag that would tie the wheel to this processor, and one that no compiler takes.
    flags = {"CXXFLAGS": "-march=native --no-such-flag"}
    path = {"PATH": f"{toolchain() / 'bin'}:{os.environ['PATH']}"}
    pip = toolchain() / "bin/python", "-m", "pip"
    run(
        *pip,
        "wheel",
        "--no-deps",
        "-w",
        folder / "from-git",
        f"git+{source.as_uri()}",
        env=flags | path,
    )

    context = {line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line[0] == "!"}
    for entry in source.iterdir():
        if entry.name not in context:
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    run(source / "herdmask", "--install", folder / "env")
    shutil.rmtree(source)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def work(tmp_path):
    picture, masks = walk(0)
    (tmp_path / "photos").mkdir()
    picture.save(tmp_path / "photos/pen.png")
    Image.fromarray(ids_of(masks)).save(tmp_path / "pen.png")
    np.save(tmp_path / "rgb.npy", picture)
    np.save(tmp_path / "ids.npy", ids_of(masks))
    write_walk(tmp_path / "walk.mp4", 3)
    return tmp_path


def assert_does_all_jobs(env, work, variables):
    def herdmask(*arguments):
        return run(env / "bin/herdmask", *arguments, cwd=work, env=variables)

    walk(2)[0].save(work / "photos/later.png")
    log = herdmask("segment", "photos/pen.png", "--click", "70,65", "--out", "click.png")
    herdmask("track", "walk.mp4", "--seed", "pen.png", "--out", "tracks")
    examples = "--examples", "pen.png", "--images", "photos"
    herdmask("label", "photos", *examples, "--out", "labels")
    clicked, tracked, labelled = (
        np.array(Image.open(work / name))
        for name in ("click.png", "tracks/00002.png", "labels/later.png")
    )
    run(env / "bin/python", "-c", JOBS_IN_PYTHON, cwd=work, env=variables)
    first, last = ids_of(walk(0)[1]), ids_of(walk(2)[1])
    found = [clicked > 0, tracked == 1, labelled > 0, *np.load(work / "masks.npy")]
    true = [first == 1, last == 1, last > 0, first == 1, last == 1, first > 0]
    assert min(map(iou, found, true, strict=True)) > 0.85
    return log


def test_the_command_and_the_package_do_all_three_jobs(place, work):
    assert_does_all_jobs(place / "env", work, {})


def test_it_has_no_compiler_and_takes_no_library_from_where_it_was_built(place):
    env = place / "env"
    assert not list(env.glob("bin/*g++"))
    for file in (env / "bin/herdmask", *env.glob("lib/python3.14/site-packages/herdmask/*.so")):
        libraries = run("ldd", file)
        assert f"libtorch.so => {env}/" in libraries
        assert "not found" not in libraries and str(toolchain().resolve()) not in libraries


def test_a_cpp_program_finds_and_uses_the_core(place, tmp_path):
    cmake, build = toolchain() / "bin/cmake", tmp_path / "build"
    options = [f"-DCMAKE_PREFIX_PATH={place / 'env'}", "-GNinja"]
    options += [f"-DCMAKE_CXX_COMPILER={next(toolchain().glob('bin/*-conda-*-g++'))}"]
    options += [f"-DCMAKE_MAKE_PROGRAM={toolchain() / 'bin/ninja'}"]
    run(cmake, "-S", ROOT / "examples/outline", "-B", build, *options)
    run(cmake, "--build", build)
    picture, (pig, _) = scene()
    picture.save(tmp_path / "pen.png")
    pixels, _, _, word = run(build / "outline", tmp_path / "pen.png", 90, 70).split()
    assert int(pixels) == pytest.approx(pig.sum(), rel=0.05) and word == "animals"


def test_the_wheel_from_a_git_url_does_them_with_avx2_alone(place, work):
    env, (wheel,) = place / "env", (place / "from-git").iterdir()
    run(env / "bin/python", "-m", "pip", "install", "--no-deps", "--force-reinstall", wheel)
    assert "int8 on AVX2," in assert_does_all_jobs(env, work, {"ONEDNN_MAX_CPU_ISA": "AVX2"})


def test_it_never_installs_over_a_folder(tmp_path):
    result = subprocess.run([ROOT / "herdmask", "--install", tmp_path], capture_output=True)
    assert result.returncode == 1 and b"exists already" in result.stderr
