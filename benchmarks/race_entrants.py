"""Times one peer on one case, in a process of its own, and prints its first call and its seconds per generation."""

import ctypes
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median
from typing import Any, NamedTuple

import numpy as np

Array = Any
Advance = Callable[[], int]  # runs some generations, waits for them, and says how many
BOUND = 5.12


class Heat(NamedTuple):
    algorithm: str
    population: int
    dimension: int
    precision: str
    device: str


def rastrigin(x: Array, arrays: Array) -> Array:
    return (x * x - 10 * arrays.cos(2 * math.pi * x) + 10).sum(-1)


def with_evox(heat: Heat, mode: str) -> Advance:
    import torch
    from evox import algorithms, compile
    from evox.core import Problem
    from evox.problems.numerical import DTLZ2
    from evox.workflows import StdWorkflow

    torch.set_default_device(heat.device)
    torch.set_num_threads(1)

    class Rastrigin(Problem):  # type: ignore[misc]
        def evaluate(self, points: Array) -> Array:
            return rastrigin(points, torch)

    size, bound = heat.population, torch.full((heat.dimension,), BOUND)
    makers: dict[str, Callable[[], Any]] = {
        "de": lambda: algorithms.DE(size, -bound, bound),
        "pso": lambda: algorithms.PSO(size, -bound, bound),
        "open-es": lambda: algorithms.OpenES(size, bound / 2, 0.1, 0.5, "adam"),
        "cma-es": lambda: algorithms.CMAES(bound / 2, 2.0, size),
        "nsga2": lambda: algorithms.NSGA2(size, 3, bound * 0, bound / BOUND),
    }
    algorithm = makers[heat.algorithm]()
    workflow = StdWorkflow(algorithm, DTLZ2(heat.dimension, 3) if heat.algorithm == "nsga2" else Rastrigin())
    workflow.init_step()
    step = (
        workflow.step
        if mode == "eager"
        else compile(workflow.step, mode=None if mode == "compiled" else "reduce-overhead")
    )
    count = 20 if heat.device == "cuda" else 1

    def advance() -> int:
        for _ in range(count):
            step()
        if heat.device == "cuda":
            torch.cuda.synchronize()
        return count

    return advance


def scanned(heat: Heat, state: Array, generation: Callable[[Array, Array], Array]) -> Advance:
    """Many generations in one compiled loop."""
    import jax

    count = max(2, min(200, 4_000_000 * (50 if heat.device == "cuda" else 1) // (heat.population * heat.dimension)))
    keys = jax.random.split(jax.random.key(1), count)
    loop = jax.jit(
        lambda now: jax.lax.scan(lambda each, key: (generation(each, key), None), now, keys)[0], donate_argnums=0
    )
    state = jax.tree.map(jax.numpy.array, state)

    def advance() -> int:
        nonlocal state
        state = jax.block_until_ready(loop(state))
        return count

    return advance


def first_population(heat: Heat) -> Array:
    return np.random.default_rng(1).uniform(-BOUND, BOUND, (heat.population, heat.dimension)).astype(np.float32)


def with_evosax(heat: Heat) -> Advance:
    import jax
    from evosax import algorithms

    kind = {"de": "DifferentialEvolution", "pso": "PSO", "open-es": "Open_ES", "cma-es": "CMA_ES"}[heat.algorithm]
    points = jax.numpy.asarray(first_population(heat))
    strategy = getattr(algorithms, kind)(heat.population, points[0])
    settings = strategy.default_params
    start = (points, rastrigin(points, jax.numpy)) if heat.algorithm in ("de", "pso") else (points[0],)

    def generation(state: Array, key: Array) -> Array:
        trials, state = strategy.ask(key, state, settings)
        return strategy.tell(key, trials, rastrigin(trials, jax.numpy), state, settings)[0]

    return scanned(heat, strategy.init(jax.random.key(0), *start, settings), generation)


def with_jax(heat: Heat) -> Advance:
    import jax
    import jax.numpy as jnp

    def generation(state: Array, key: Array) -> Array:
        points, values = state
        for_donors, for_mask, for_gene = jax.random.split(key, 3)
        a, b, c = points[jax.random.randint(for_donors, (3, heat.population), 0, heat.population)]
        is_certain = jnp.arange(heat.dimension) == jax.random.randint(for_gene, (heat.population, 1), 0, heat.dimension)
        is_crossed = jax.random.bernoulli(for_mask, 0.9, points.shape) | is_certain
        trials = jnp.where(is_crossed, jnp.clip(a + 0.5 * (b - c), -BOUND, BOUND), points)
        trial_values = rastrigin(trials, jnp)
        return jnp.where((trial_values <= values)[:, None], trials, points), jnp.minimum(trial_values, values)

    points = jnp.asarray(first_population(heat))
    return scanned(heat, (points, rastrigin(points, jnp)), generation)


def with_pygmo(heat: Heat) -> Advance:
    """Its own problems, which are C++."""
    import pygmo

    is_several = heat.algorithm == "nsga2"
    count = 2 if is_several else 50
    problem = pygmo.dtlz(2, heat.dimension, 3) if is_several else pygmo.rastrigin(heat.dimension)
    search = pygmo.algorithm(pygmo.nsga2(count) if is_several else pygmo.de(count, 0.5, 0.9, 7, 0, 0))
    population = pygmo.population(problem, heat.population, seed=1)

    def advance() -> int:
        nonlocal population
        population = search.evolve(population)
        return count

    return advance


def with_pymoo(heat: Heat) -> Advance:
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.problems import get_problem

    search = NSGA2(heat.population, eliminate_duplicates=False)
    search.setup(get_problem("dtlz2", n_var=heat.dimension), termination=("n_gen", 10**9), seed=1)

    def advance() -> int:
        search.next()
        return 1

    return advance


def with_fcmaes(heat: Heat) -> Advance:
    """Its C++ search calls a C function, through its Python interface."""
    from fcmaes import decpp
    from scipy.optimize import Bounds

    source = f"""#include <math.h>
double f(const double* x) {{
  double sum = 0;
  for (int k = 0; k < {heat.dimension}; ++k) sum += x[k] * x[k] - 10 * cos(2 * M_PI * x[k]) + 10;
  return sum;
}}"""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-Ofast", "-march=native", "-shared", "-fPIC", "-xc", "-", "-lm", "-o", f"{folder}/f.so"]
        subprocess.run(["cc", *flags], input=source, text=True, check=True)
        function = ctypes.PyDLL(f"{folder}/f.so").f
    function.restype = ctypes.c_double
    bounds = Bounds([-BOUND] * heat.dimension, [BOUND] * heat.dimension)

    def advance() -> int:
        found = decpp.minimize(
            lambda x: function(x.tobytes()),
            bounds=bounds,
            popsize=heat.population,
            max_evaluations=50 * heat.population,
        )
        return round(int(found.nfev) / heat.population)

    return advance


ENTRANTS: dict[str, Callable[[Heat], Advance]] = {
    "EvoX": lambda heat: with_evox(heat, "eager"),
    "EvoX, compiled": lambda heat: with_evox(heat, "compiled"),
    "EvoX, CUDA graphs": lambda heat: with_evox(heat, "graphs"),
    "evosax": with_evosax,
    "JAX": with_jax,
    "pygmo": with_pygmo,
    "pymoo": with_pymoo,
    "fcmaes": with_fcmaes,
}


def seconds_per_step(advance: Advance, least_seconds: float) -> float:
    began, generations = time.perf_counter(), 0
    while generations == 0 or time.perf_counter() < began + least_seconds:
        generations += advance()
    return (time.perf_counter() - began) / generations


if __name__ == "__main__":
    advance = ENTRANTS[sys.argv[1]](Heat(*json.loads(sys.argv[2])))
    began = time.perf_counter()
    advance()
    first_call = time.perf_counter() - began
    seconds_per_step(advance, 0.1)
    print(
        json.dumps({"first_call": first_call, "generation": median(seconds_per_step(advance, 0.2) for _ in range(3))})
    )
