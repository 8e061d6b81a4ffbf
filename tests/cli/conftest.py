import os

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
    """A test of every algorithm meets one of each kind of population, or those that it names; if thorough, all."""
    if "algorithm" not in metafunc.fixturenames:
        return
    mark = metafunc.definition.get_closest_marker("algorithms")
    given = mark.kwargs if mark else {}
    chosen = ALGORITHMS if "CARDUMEN_THOROUGH" in os.environ else given.get("quick", ["auto", "de", "l-shade", "snes"])
    chosen = os.environ.get("CARDUMEN_ALGORITHMS", "").split() or chosen
    metafunc.parametrize("algorithm", [name for name in chosen if name not in given.get("without", ())])


@pytest.fixture
def solve(algorithm):
    """Runs each algorithm in turn."""

    def run(path, *words, status=0):
        return ask("run", path, "--algorithm", algorithm, "--seed", 1, *words, status=status)

    return run
