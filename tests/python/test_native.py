"""Runs the GoogleTest programs, so that one command and one summary cover all tests."""

import os
import subprocess

import pytest
from conftest import PROGRAM

SUITES = sorted(PROGRAM.parent.glob("*_test"))


def run_suite(program, **variables):
    env = {**os.environ, "RC_PARAMS": "seed=1", **variables}
    result = subprocess.run([program, "--gtest_brief=1"], capture_output=True, text=True, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[  PASSED  ] 0 tests" not in result.stdout
    assert "[  SKIPPED ]" not in result.stdout


def test_the_suites_were_built():
    assert SUITES


@pytest.mark.parametrize("program", SUITES, ids=lambda path: path.name)
def test_suite(program):
    run_suite(program)


@pytest.mark.parametrize("cap", ["AVX512_CORE_VNNI", "AVX512_CORE", "AVX2_VNNI", "AVX2", "SSE41"])
def test_kernels_on_lesser_processors(cap):
    run_suite(PROGRAM.with_name("kernels_test"), ONEDNN_MAX_CPU_ISA=cap)
