"""What a process keeps of a GPU, on the double of the CUDA driver."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import cardumen

DOUBLES = Path(__file__).parents[2] / "build" / "tests" / "doubles"
PREAMBLE = """
import os, cardumen
def search(**options):
    return cardumen.minimize(lambda x: x @ x, [(-1, 1)] * 2, algorithm="de", population=4, seed=1, **options)
"""


def on_the_double(program):
    environment = os.environ | {"LD_LIBRARY_PATH": str(DOUBLES), "CARDUMEN_NVRTC": str(DOUBLES / "libnvrtc.so.13")}
    done = subprocess.run([sys.executable, "-c", PREAMBLE + program], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_searches_share_one_context_and_their_kernels():
    done = on_the_double("for _ in range(3): search(device='cuda', generations=2)")
    assert "gpu double: 1 contexts, 1 modules" in done.stderr


@pytest.mark.parametrize(("device", "expected"), [("auto", "cuda\n"), ("cuda", "fork")])
def test_only_a_search_that_used_the_gpu_keeps_it_from_forks(device, expected):
    program = f"""
search(seconds=2, device="{device}")
if os.fork() == 0:
    try:
        print(search(device="cuda", generations=2).device, flush=True)
    except cardumen.DeviceError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    # `auto` decides by a timed trial, which a busy CPU can lose even to the double.
    assert any(expected in on_the_double(program).stdout for _ in range(3))


def test_a_profile_has_the_kernels_and_is_shown():
    options = {"algorithm": "de", "generations": 9, "device": "opencl", "schedule": "gpu"}
    result = cardumen.minimize(lambda x: x @ x, [(-1, 1)] * 2, population=1000, profile=True, **options)
    step = next(each for each in result.profile["kernels"] if each["name"] == "stage_step")
    assert (step["launches"], step["threads"] >= 1000) == (10, True)
    assert "stage_step on opencl" in repr(result)
    assert cardumen.minimize(lambda x: x @ x, [(-1, 1)] * 2).profile is None
    with pytest.raises(ValueError, match="no profile"):
        cardumen.Optimizer([(-1, 1)], profile=True)
