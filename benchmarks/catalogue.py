"""Each algorithm beside a peer's implementation of it, at equal evaluations and population, over 15 seeds.

A difference counts where Mann and Whitney's test gives p < 0.01 and the means are over 1% apart.
Values below 1e-8 count as 1e-8.
"""

import argparse
import json
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from catalogue_peers import Case, front_by_peer, true_front, value_by_peer
from program import cardumen as command
from scipy.stats import mannwhitneyu
from standard_functions import FUNCTIONS

import cardumen

SEEDS = range(1, 16)
FLOOR = 1e-8

CASES = [
    *(
        Case(name, "EvoX", problem, 10, population, 30_000)
        for name, population in (("jade", 64), ("shade", 64), ("sade", 48), ("code", 32))
        for problem in ("rastrigin", "rosenbrock")
    ),
    *(
        Case(name, "EvoX", problem, 30, population, 60_000)
        for name, population in (("cso", 64), ("sl-pso", 104), ("clpso", 32))
        for problem in ("ellipsoid", "rastrigin")
    ),
    *(Case("sep-cma-es", "pycma", problem, 50, 16, 12_000) for problem in ("ellipsoid", "rastrigin")),
    *(Case("xnes", "evosax", problem, 10, 10, 12_000) for problem in ("ellipsoid", "rosenbrock")),
    *(Case("snes", "evosax", problem, 50, 16, 12_000) for problem in ("ellipsoid", "rastrigin")),
    *(
        Case(name, "evosax", problem, 100, 64, 40_000)
        for name in ("open-es", "ars")
        for problem in ("sphere", "ackley")
    ),
    *(Case("nsga2", "pymoo", problem, 0, 100, 15_000) for problem in ("zdt1", "zdt3", "dtlz2")),
    *(Case(name, "pymoo", problem, 0, 91, 25_000) for name in ("nsga3", "rvea") for problem in ("dtlz1", "dtlz2")),
    Case("moead", "pygmo", "zdt1", 0, 100, 15_000),
    Case("moead", "pygmo", "dtlz2", 0, 91, 25_000),
    *(Case("hype", "EvoX", problem, 0, 50, 7500) for problem in ("zdt1", "zdt2")),
]


def quality(case: Case, seed: int, *, is_own: bool) -> float:
    """The best value, or the IGD of the front."""
    if case.dimension == 0:
        if not is_own:
            return cardumen.igd(front_by_peer(case, seed), true_front(case.problem))
        words = ["--algorithm", case.algorithm, "--population", case.population, "--evaluations", case.evaluations]
        front = command("run", case.problem, *words, "--seed", seed).output["front"]
        return cardumen.igd([point["values"] for point in front], true_front(case.problem))
    if not is_own:
        return max(value_by_peer(case, seed), FLOOR)
    options: dict[str, Any] = {
        "algorithm": case.algorithm,
        "population": case.population,
        "evaluations": case.evaluations,
    }
    function = FUNCTIONS[case.problem]
    result = cardumen.minimize(
        lambda x: function(x, np), [(-5, 5)] * case.dimension, seed=seed, compile=True, **options
    )
    return max(float(result.fun), FLOOR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", nargs="+", default=[case.algorithm for case in CASES])
    parser.add_argument("--peers", type=Path, help="a JSON file that keeps the peers' results between runs")
    given = parser.parse_args()
    kept = json.loads(given.peers.read_text()) if given.peers and given.peers.exists() else {}
    print("| Algorithm | Problem | Evaluations | Median | Peer | Its median | Cardumen is |\n|" + " --- |" * 7)
    for case in (case for case in CASES if case.algorithm in given.algorithms):
        if (key := " ".join(map(str, case))) not in kept:
            kept[key] = [quality(case, seed, is_own=False) for seed in SEEDS]
            if given.peers:
                given.peers.write_text(json.dumps(kept))
        own, other = [quality(case, seed, is_own=True) for seed in SEEDS], kept[key]
        differs = mannwhitneyu(own, other).pvalue < 0.01 and not 0.99 < np.mean(own) / np.mean(other) < 1.01
        verdict = (
            "level"
            if not differs
            else "better"
            if np.less.outer(own, other).mean() > np.greater.outer(own, other).mean()
            else "**worse**"
        )
        problem = f"{case.problem}, {case.dimension}" if case.dimension else case.problem
        cells = [f"`{case.algorithm}`", problem, f"{case.evaluations:,}", f"{median(own):.3g}", case.peer]
        print(f"| {' | '.join(cells)} | {median(other):.3g} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
