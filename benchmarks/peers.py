"""SciPy, pycma and pygmo on a job. Each restarts until the meter ends it."""

import contextlib
import math
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import cma
import numpy as np
import pygmo
from numpy.typing import NDArray
from program import EXAMPLES, NIST
from scipy.optimize import differential_evolution

sys.path.append(str(EXAMPLES))
import jobs  # noqa: E402
from jobs import Job  # noqa: E402

JOBS = jobs.nist_jobs(NIST) | jobs.JOBS

__all__ = ["JOBS", "PEERS", "PENALTY", "Job", "Meter", "OverError", "Vector"]

Vector = NDArray[np.float64]

#: On the sum of the violations.
PENALTY = 1e6


class OverError(BaseException):
    """Not an Exception, which SciPy would wrap."""


class Meter:
    """Ends a search at the first evaluation that solves the job, or at the cap."""

    def __init__(self, job: Job, cap: float) -> None:
        self.job = job
        self.evaluations = 0
        self.is_solved = False
        self.seconds = cap

    def run(self, search: Callable[["Meter", int], None], seed: int) -> "Meter":
        began = time.perf_counter()
        self._deadline = began + self.seconds
        with warnings.catch_warnings(), contextlib.suppress(OverError):
            warnings.simplefilter("ignore")
            search(self, seed)
        self.seconds = min(self.seconds, time.perf_counter() - began)
        return self

    def objective(self, x: Vector) -> float:
        self.evaluations += 1
        value: float = self.job.fun(x)
        self.is_solved = value <= self.job.best + self.job.tolerance and self.job.is_feasible(x)
        if self.is_solved or time.perf_counter() > self._deadline:
            raise OverError
        return value

    def penalised(self, x: Vector) -> float:
        job = self.job
        x = x if job.integrality is None else np.where(job.integrality, np.round(x), x)
        value = job.fun(x)
        self.evaluations += 1
        violation = 0 if job.constraints is None else np.maximum(job.constraints(x), 0).sum()
        self.is_solved = value <= job.best + job.tolerance and violation < 1e-4 and job.is_feasible(x)
        if self.is_solved or time.perf_counter() > self._deadline:
            raise OverError
        return float(value + PENALTY * violation) if math.isfinite(value + violation) else 1e30


def scipy_with(**options: float) -> Callable[[Meter, int], None]:
    def search(meter: Meter, seed: int) -> None:
        generator, job = np.random.default_rng(seed), meter.job
        while True:
            differential_evolution(meter.penalised, job.bounds, integrality=job.integrality, rng=generator, **options)

    return search


def by_pycma(meter: Meter, seed: int) -> None:
    """IPOP-CMA-ES, with its steps scaled to the box."""
    lower, upper = np.transpose(meter.job.bounds).astype(float)
    generator = np.random.default_rng(seed)
    options: dict[str, Any] = {"bounds": [lower, upper], "CMA_stds": upper - lower, "seed": seed, "verbose": -9}
    if meter.job.integrality is not None:
        options["integer_variables"] = np.flatnonzero(meter.job.integrality).tolist()
    while True:
        cma.fmin2(meter.penalised, lambda: generator.uniform(lower, upper), 0.25, options, restarts=9)


def by_pygmo(meter: Meter, seed: int) -> None:
    """Self-adaptive differential evolution."""

    class Problem:
        def fitness(self, x: Vector) -> list[float]:
            return [meter.penalised(x)]

        def get_bounds(self) -> tuple[Vector, ...]:
            return tuple(np.transpose(meter.job.bounds))

    generator = np.random.default_rng(seed)
    while True:
        first, second = generator.integers(2**31, size=2).tolist()
        population = pygmo.population(pygmo.problem(Problem()), 50, seed=first)
        pygmo.algorithm(pygmo.sade(gen=10**6, ftol=1e-12, xtol=1e-12, seed=second)).evolve(population)


PEERS = {"pycma": by_pycma, "pygmo": by_pygmo, "SciPy": scipy_with(), "SciPy, tol=1e-6": scipy_with(tol=1e-6)}
