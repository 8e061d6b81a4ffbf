"""How many seeds solve each problem of CEC 2006 with no other option: feasible, and within 1e-4 of the best known."""

import argparse
import functools
import statistics
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
from cec2006_problems import PROBLEMS

import cardumen


def check_against_pymoo() -> None:
    from pymoo.problems import get_problem

    for name, own in PROBLEMS.items():
        x = np.random.default_rng(0).uniform(*np.transpose(own.bounds))
        theirs = get_problem(f"g{int(name[1:])}").evaluate(x, return_values_of=["F", "G", "H"])
        ours: list[Any] = [
            np.ravel(each(x)) if each else [] for each in (own.objective, own.inequalities, own.equalities)
        ]
        # pymoo makes some equalities inequalities, and has its own order and signs.
        sizes = [np.sort(abs(np.concatenate(each))) for each in (theirs, ours)]
        print(name, "agrees with pymoo" if np.allclose(sizes[0], sizes[1]) else "DIFFERS from pymoo")


def attempt(options: dict[str, Any], name: str, seed: int) -> cardumen.Result:
    problem = PROBLEMS[name]
    return cardumen.minimize(problem.objective, problem.bounds, constraints=problem.constraints, seed=seed, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--uncompiled", action="store_true")
    parser.add_argument("--algorithm")
    parser.add_argument("--precision")
    parser.add_argument("--check", action="store_true", help="compare the definitions with pymoo's, and stop")
    given = parser.parse_args()
    if given.check:
        return check_against_pymoo()
    options = {
        "compile": not given.uncompiled,
        "algorithm": given.algorithm,
        "precision": given.precision,
        "threads": 1,
    }
    with ProcessPoolExecutor() as pool:
        for name in given.names:
            results = list(pool.map(functools.partial(attempt, options, name), range(1, given.seeds + 1)))
            best = PROBLEMS[name].best
            allowed = 1e-4 * (max(abs(best), 1) if given.precision == "single" else 1)
            errors = [result.fun - best if result.success else np.inf for result in results]
            print(
                f"{name}: {np.less_equal(errors, allowed).sum():2} solved and {np.isfinite(errors).sum():2} feasible"
                f" of {len(results)}; errors {min(errors):8.1e} to {max(errors):8.1e};"
                f" median {statistics.median(result.nfev for result in results):11,.0f} evaluations"
                f" in {statistics.median(result.seconds for result in results):.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
