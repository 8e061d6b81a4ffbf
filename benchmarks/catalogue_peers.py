"""The peers' implementations of the catalogue's algorithms, with their papers' settings."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import cma
import evosax.algorithms
import evox.algorithms
import jax
import jax.numpy as jnp
import moocore
import numpy as np
import optax
import pygmo
import pymoo.optimize
import torch
from evox.core import Problem
from evox.workflows import StdWorkflow
from pymoo.algorithms.moo import nsga2, nsga3, rvea
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions
from standard_functions import FUNCTIONS, Array

jax.config.update("jax_enable_x64", True)
torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)

EVOX_NAMES = {"jade": "JaDE", "shade": "SHADE", "sade": "SaDE", "code": "CoDE", "cso": "CSO", "clpso": "CLPSO"}


class Case(NamedTuple):
    algorithm: str
    peer: str
    problem: str
    dimension: int  # 0 for a suite's own
    population: int  # evaluations in a generation
    evaluations: int


class Counted(Problem):  # type: ignore[misc]
    def __init__(self, function: Callable[[Array], Array]) -> None:
        super().__init__()
        self.function, self.calls, self.least = function, 0, np.inf

    def evaluate(self, points: Array) -> Array:
        values = self.function(points)
        self.calls += len(points)
        self.least = min(self.least, float(values.min()))
        return values


def run_evox(algorithm: Any, function: Callable[[Array], Array], evaluations: int) -> Counted:  # noqa: ANN401
    problem = Counted(function)
    workflow = StdWorkflow(algorithm, problem)
    workflow.init_step()
    while problem.calls < evaluations:
        workflow.step()
    return problem


@functools.cache
def evosax_search(case: Case) -> Callable[[Array, Array], Array]:
    """Those that do not adapt their step size get the schedule that Cardumen's have."""
    generations = case.evaluations // case.population

    def step_size(generation: Array) -> Array:
        return 1e-7 ** ((generation / generations) ** 3)

    blank = jnp.zeros(case.dimension)
    if adapts := case.algorithm in ("snes", "xnes"):
        strategy = {"snes": evosax.algorithms.SNES, "xnes": evosax.algorithms.xNES}[case.algorithm](
            case.population, blank
        )
    elif case.algorithm == "open-es":
        adam = optax.adam(lambda generation: 0.3 * step_size(generation))
        strategy = evosax.algorithms.Open_ES(case.population, blank, optimizer=adam, std_schedule=step_size)
    else:
        descent = optax.sgd(lambda generation: 0.5 * step_size(generation))
        strategy = evosax.algorithms.ARS(case.population, blank, optimizer=descent, std_schedule=step_size)
    settings = strategy.default_params.replace(std_init=2.5) if adapts else strategy.default_params

    def generation(state: Array, key: Array) -> tuple[Array, Array]:
        points, state = strategy.ask(key, state, settings)
        values = FUNCTIONS[case.problem](points, jnp)
        return strategy.tell(key, points, values, state, settings)[0], values.min()

    def search(key: Array, start: Array) -> Array:
        return jax.lax.scan(generation, strategy.init(key, start, settings), jax.random.split(key, generations))[
            1
        ].min()

    return jax.jit(search)  # type: ignore[no-any-return]


def value_by_peer(case: Case, seed: int) -> float:
    function, start = FUNCTIONS[case.problem], np.random.default_rng(seed).uniform(-5, 5, case.dimension)
    if case.peer == "evosax":
        return float(evosax_search(case)(jax.random.key(seed), start))
    if case.peer == "pycma":
        options = {"CMA_diagonal": True, "popsize": case.population, "seed": seed, "verbose": -9}
        strategy = cma.CMAEvolutionStrategy(start, 2.5, options)
        for _ in range(case.evaluations // case.population):
            points = strategy.ask()
            strategy.tell(points, function(np.array(points), np).tolist())
        return float(strategy.best.f)
    torch.manual_seed(seed)
    bound = torch.full((case.dimension,), 5.0)
    if case.algorithm == "sl-pso":
        algorithm = evox.algorithms.SLPSOUS(
            case.population, -bound, bound, social_influence_factor=1e-4 * case.dimension
        )
    else:
        size = case.population * (2 if case.algorithm == "cso" else 1)
        algorithm = getattr(evox.algorithms, EVOX_NAMES[case.algorithm])(size, -bound, bound)
    return run_evox(algorithm, lambda points: function(points, torch), case.evaluations).least


def suite_problem(name: str) -> Any:  # noqa: ANN401
    return get_problem(name, n_var=12) if name == "dtlz2" else get_problem(name)


@functools.cache
def true_front(name: str) -> Array:
    if name.startswith("zdt"):
        return suite_problem(name).pareto_front(1000)
    return suite_problem(name).pareto_front(get_reference_directions("das-dennis", 3, n_partitions=43))


def front_by_peer(case: Case, seed: int) -> Array:
    problem = suite_problem(case.problem)
    if case.peer == "EvoX":
        torch.manual_seed(seed)
        algorithm = evox.algorithms.HypE(
            case.population, problem.n_obj, torch.tensor(problem.xl), torch.tensor(problem.xu)
        )
        run_evox(algorithm, lambda points: torch.tensor(problem.evaluate(points.numpy())), case.evaluations)
        values = algorithm.fit.numpy()
    elif case.peer == "pygmo":
        native = pygmo.zdt(1) if case.problem == "zdt1" else pygmo.dtlz(2, 12)
        search = pygmo.algorithm(pygmo.moead(case.evaluations // case.population - 1, seed=seed))
        values = search.evolve(pygmo.population(native, case.population, seed=seed)).get_f()
    else:
        directions = get_reference_directions("das-dennis", 3, n_partitions=12)
        searches = {
            "nsga2": nsga2.NSGA2(case.population),
            "nsga3": nsga3.NSGA3(directions),
            "rvea": rvea.RVEA(directions),
        }
        generations = ("n_gen", case.evaluations // case.population)
        values = pymoo.optimize.minimize(problem, searches[case.algorithm], generations, seed=seed).pop.get("F")
    return moocore.filter_dominated(values)
