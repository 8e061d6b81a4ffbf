"""NIST's certified values, read from the header of each data file."""

import math

import pytest
from program import ROOT, ask, at

NIST = ROOT.parent / "shared" / "jobs" / "data" / "nist"
pytestmark = pytest.mark.skipif(not NIST.is_dir(), reason="NIST's files are not here")

MODELS = {
    "MGH09": ("b1*(x^2 + x*b2) / (x^2 + x*b3 + b4)", [(0, 50)] * 4),
    "Thurber": (
        "(b1 + b2*x + b3*x^2 + b4*x^3) / (1 + b5*x + b6*x^2 + b7*x^3)",
        [(0, 5000), (0, 5000), (0, 2000), (0, 500), (0, 5), (0, 2), (0, 0.5)],
    ),
    "Rat43": ("b1 / (1 + exp(b2 - b3*x))^(1/b4)", [(0, 2000), (0, 20), (0, 5), (0.1, 10)]),
    "Eckerle4": ("b1/b2 * exp(-0.5*((x - b3)/b2)^2)", [(0, 20), (0.1, 50), (300, 600)]),
}


def certified(name):
    lines = [line.split() for line in (NIST / f"{name}.dat").read_text().splitlines()]
    parameters = {words[0]: float(words[4]) for words in lines if len(words) == 6 and words[1] == "="}
    return parameters, next(float(words[-1]) for words in lines if words[:2] == ["Residual", "Sum"])


@pytest.fixture
def fit(problem):
    def write_fit(name, bounds):
        variables = "\n".join(f"b{k + 1} = {list(pair)}" for k, pair in enumerate(bounds))
        return problem(f"sum((y - {MODELS[name][0]})^2)", variables, f"data = '{NIST / name}.dat'")

    return write_fit


@pytest.mark.parametrize("name", MODELS)
def test_the_certified_parameters_give_the_certified_sum_of_squares(fit, name):
    parameters, squares = certified(name)
    assert ask("check", fit(name, MODELS[name][1]), "--at", at(parameters))["value"] == pytest.approx(squares, rel=1e-8)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("reach", [None, 10, 100])
def test_a_run_with_no_options_finds_it_from_bounds_that_say_little(fit, name, reach):
    parameters, squares = certified(name)
    bounds = (
        [(0, reach * 10 ** math.floor(math.log10(value))) for value in parameters.values()]
        if reach
        else MODELS[name][1]
    )
    assert ask("run", fit(name, bounds), "--seed", 1)["best"]["value"] == pytest.approx(squares, rel=1e-8)
