"""Each algorithm is right, and not merely running; and the standard problems are the published ones."""

import math
from statistics import median

import numpy as np
import pytest
from program import CATALOGUE, ask, at

# Medians that benchmarks/catalogue.py measured for a peer, with the same population and evaluations.
PEERS_VALUES = [
    ("jade", "rastrigin", 10, 64, 30_000, 3e-5),
    ("shade", "rastrigin", 10, 64, 30_000, 4.1e-5),
    ("sade", "rastrigin", 10, 48, 30_000, 1e-8),
    ("code", "rosenbrock", 10, 32, 30_000, 0.057),
    ("cso", "ellipsoid", 30, 64, 60_000, 1e-8),  # EvoX's stalls, so this is that of its sl-pso
    ("sl-pso", "ellipsoid", 30, 104, 60_000, 1e-8),
    ("clpso", "rastrigin", 30, 32, 60_000, 73),
    ("sep-cma-es", "ellipsoid", 50, 16, 12_000, 1.4e-7),
    ("xnes", "rosenbrock", 10, 10, 12_000, 5.8),
    ("snes", "ellipsoid", 50, 16, 12_000, 2.2e-4),
    ("open-es", "sphere", 100, 64, 40_000, 1e-8),
    ("ars", "sphere", 100, 64, 40_000, 1e-8),
]
PEERS_IGDS = [
    ("nsga2", "zdt1", 100, 15_000, 0.007),
    ("nsga3", "dtlz1", 91, 25_000, 0.0208),
    ("rvea", "dtlz2", 91, 25_000, 0.0535),
    ("moead", "dtlz2", 91, 25_000, 0.0766),
    ("hype", "zdt1", 50, 7500, 0.0313),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "function", "dimension", "population", "evaluations", "peers"), PEERS_VALUES)
def test_one_objective_is_solved_about_as_well_as_by_a_peer(name, function, dimension, population, evaluations, peers):
    words = ["--algorithm", name, "--dimension", dimension, "--population", population, "--evaluations", evaluations]
    assert ask("run", f"shifted-{function}", *words, "--seed", 1, "--runs", 5)["quartiles"][1] < 10 * peers


@pytest.mark.slow
@pytest.mark.parametrize(("name", "suite", "population", "evaluations", "peers"), PEERS_IGDS)
def test_a_front_is_about_as_near_as_a_peers(name, suite, population, evaluations, peers):
    words = ["run", suite, "--algorithm", name, "--population", population, "--evaluations", evaluations]
    assert median(ask(*words, "--seed", seed)["igd"] for seed in (1, 2, 3)) < 1.1 * peers


@pytest.mark.slow
def test_a_sample_too_long_to_store_is_the_one_that_was_evaluated():
    words = ["--algorithm", "open-es", "--dimension", 70_001, "--population", 8, "--generations", 3, "--seed", 1]
    best = ask("run", "sphere", *words)["best"]
    assert best["value"] == pytest.approx(math.fsum(x * x for x in best["variables"]["x"]), rel=1e-12)


@pytest.mark.parametrize("name", [each["name"] for each in CATALOGUE["problems"] if "rotated" in each["name"]])
def test_a_rotated_classic_has_its_least_value_off_the_centre(name):
    best = ask("run", name, "--dimension", 2, "--seed", 1, "--target", 1e-9)["best"]
    assert 0 <= best["value"] + 1e-15 < 1e-9
    assert np.linalg.norm(best["variables"]["x"]) > 0.5


def test_a_rotation_keeps_lengths():
    point = at({"x": [1, -2, 3, 0.5]})
    plain, turned = (ask("check", f"{kind}-sphere", "--dimension", 4, "--at", point) for kind in ("shifted", "rotated"))
    assert turned["value"] == pytest.approx(plain["value"], rel=1e-14)


# From pymoo 0.6.2, at x[k] = (k + 1) / (n + 1); for zdt5, at bits that are 1 where k % 7 < 5.
SUITE_VALUES = {
    "zdt1": [0.0322580645161, 5.21842720789],
    "zdt2": [0.0322580645161, 5.64497695853],
    "zdt3": [0.0322580645161, 5.19105158668],
    "zdt4": [0.0909090909091, 105.189555816],
    "zdt5": [23.0, 1.91304347826],
    "zdt6": [0.346243712971, 8.72077291709],
    "dtlz1": [8.1943359375, 24.5830078125, 229.44140625],
    "dtlz2": [1.49142046757, 0.367602129729, 0.186510898738],
    "dtlz3": [1032.00110059, 254.36542592, 129.057805599],
    "dtlz4": [1.54733727811, 1.24270830673e-81, 9.80323999774e-112],
    "dtlz5": [1.27374747631, 0.858506670598, 0.186510898738],
    "dtlz6": [9.87453790585, 2.98952838603, 1.25272995992],
    "dtlz7": [0.0434782608696, 0.0869565217391, 20.4626055209],
}


@pytest.mark.parametrize("name", SUITE_VALUES)
def test_the_suites_are_the_published_ones(name):
    n = ask("check", name)["dimension"]
    x = [int(k % 7 < 5) for k in range(n)] if name == "zdt5" else [(k + 1) / (n + 1) for k in range(n)]
    assert ask("check", name, "--at", at({"x": x}))["values"] == pytest.approx(SUITE_VALUES[name], rel=1e-9, abs=0)
