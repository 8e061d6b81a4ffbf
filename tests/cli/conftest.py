import os
import zlib

import pytest
from program import ALGORITHMS, ask


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="problem.toml"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file


@pytest.fixture
def problem(write):
    def write_problem(objective, variables, top="", goal="minimize"):
        return write(f"{goal} = '{objective}'\n{top}\n[variables]\n{variables}\n")

    return write_problem


def pytest_generate_tests(metafunc):
    """A test of every algorithm meets auto, de and a part of the others that its name picks; if thorough, all."""
    if "algorithm" not in metafunc.fixturenames:
        return
    turn = zlib.crc32(metafunc.function.__name__.encode())
    one_in = 1 if "CARDUMEN_THOROUGH" in os.environ else 6
    chosen = ALGORITHMS[:2] + ALGORITHMS[2:][turn % one_in :: one_in]
    metafunc.parametrize("algorithm", os.environ.get("CARDUMEN_ALGORITHMS", "").split() or chosen)


@pytest.fixture
def solve(algorithm):
    """Runs each algorithm in turn."""

    def run(path, *words, status=0):
        return ask("run", path, "--algorithm", algorithm, "--seed", 1, *words, status=status)

    return run
