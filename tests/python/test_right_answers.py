"""Inputs on which a search can report success at the wrong place. Each optimum is known by construction."""

import numpy as np
import pytest
from cec2006_problems import PROBLEMS

import cardumen

both_ways = pytest.mark.parametrize("compile", [True, False], ids=["compiled", "called"])


@both_ways
@pytest.mark.parametrize("upper", [1e6, 1e30])
def test_a_wide_box_is_searched_on_a_log_scale(compile, upper):
    t = np.linspace(0, 2, 30)
    y = 3 * np.exp(-1.5 * t)
    found = cardumen.minimize(
        lambda p: np.mean((p[0] * np.exp(-p[1] * t) - y) ** 2), [(0, upper)] * 2, compile=compile, seed=1
    )
    np.testing.assert_allclose(found.x, [3, 1.5], rtol=1e-6)


@both_ways
def test_starts_that_stall_in_a_narrow_valley_do_not_agree(compile):
    e = 1.7e9 + np.arange(6.0)
    found = cardumen.minimize(
        lambda p: np.sum((p[0] * e + p[1] - np.arange(6.0)) ** 2), [(-10, 10), (-1e10, 1e10)], compile=compile, seed=4
    )
    assert found.x[0] == pytest.approx(1, rel=1e-5)


@both_ways
def test_a_plateau_that_fills_the_box_is_left(compile):
    u = np.linspace(0, 1, 9)
    y = 5000 + 2000 * np.exp(-2 * u)
    found = cardumen.minimize(
        lambda p: np.sum((p[2] + p[1] * np.exp(-u * p[0] / 2e-16) - y) ** 2),
        [(0, 1e-8), (0, 1e4), (0, 1e4)],
        compile=compile,
        seed=1,
    )
    np.testing.assert_allclose(found.x, [4e-16, 2000, 5000], rtol=1e-6)


@both_ways
@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("centre", [0, 3])
def test_the_widest_box(compile, centre):
    found = cardumen.minimize(lambda x: (x[0] - centre) * (x[0] - centre), [(-1e308, 1e308)], compile=compile, seed=1)
    assert found.x[0] == pytest.approx(centre, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "compile", "seed"),
    [("G13", False, 1), ("G13", False, 10), ("G05", True, 1), ("G10", True, 1), ("G17", False, 13), ("G15", True, 1)],
)
def test_cec_2006(name, compile, seed):
    problem = PROBLEMS[name]
    found = cardumen.minimize(
        problem.objective, problem.bounds, constraints=problem.constraints, compile=compile, seed=seed
    )
    assert (found.success, found.fun) == (True, pytest.approx(problem.best, abs=1e-4))


def equal_to_zero(function):
    return {"type": "eq", "fun": function}


@both_ways
def test_a_linear_equality_leaves_the_whole_front(compile):
    line = cardumen.minimize(
        lambda x: (x[0], x[1]),
        [(0, 1)] * 2,
        constraints=equal_to_zero(lambda x: x[0] + x[1] - 1),
        compile=compile,
        seed=3,
    )
    np.testing.assert_allclose(line.x.sum(axis=1), 1, rtol=1e-8)
    assert np.diff([0, *line.x[:, 0], 1]).max() < 0.05
    plane = cardumen.minimize(
        lambda x: (np.sum((x - np.array([1, 0, 0])) ** 2), np.sum((x - np.array([0, 1, 0])) ** 2)),
        [(-2, 2)] * 3,
        constraints=equal_to_zero(lambda x: x[0] - x[2]),
        compile=compile,
        seed=1,
    )
    np.testing.assert_allclose([plane.x[:, 0].min(), plane.x[:, 0].max()], [0, 0.5], atol=0.02)


@both_ways
def test_a_curved_equality_leaves_the_whole_front(compile):
    arc = cardumen.minimize(
        lambda x: (x[0], x[1]), [(0, 2)] * 2, constraints=equal_to_zero(lambda x: x @ x - 1), compile=compile, seed=1
    )
    np.testing.assert_allclose(np.hypot(*arc.x.T), 1, rtol=1e-7)
    assert np.diff([0, *np.sort(np.arctan2(*arc.x.T)), np.pi / 2]).max() < 0.1


@pytest.mark.parametrize("case", range(12))
def test_units_change_neither_what_is_feasible_nor_the_answer(case):
    """The point of a circle, and of a half plane, that is nearest to (2, 2, 1)."""
    random = np.random.default_rng(case)
    units, (of_objective, of_circle, of_plane) = 10.0 ** random.integers(-12, 13, (2, 3))
    algorithm = ["auto", "de", "auto", "cma-es", "auto", "l-shade"][case // 2]

    def objective(x):
        return of_objective * np.sum((x / units - np.array([2, 2, 1])) ** 2)

    constraints = [
        equal_to_zero(lambda x: of_circle * (np.sum((x / units)[:2] ** 2) - 2)),
        lambda x: of_plane * (x[2] / units[2] - 0.5),
    ]
    problem = {"bounds": np.outer(units, [-3, 3]), "constraints": constraints}
    found = cardumen.minimize(objective, **problem, algorithm=algorithm, compile=case % 2 == 0, seed=case)
    assert found.success
    assert found.fun / of_objective == pytest.approx(2.25, rel=1e-6)
    assert cardumen.check(objective, **problem, at=units * [1, 1, 0.5]).feasible
    assert not cardumen.check(objective, **problem, at=units * [1, 1.00001, 0.5]).feasible


@both_ways
@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_units_do_not_change_when_a_search_stops(compile, factor):
    def search(unit, weight):
        def valley(x):
            return weight * (100 * (x[1] / unit - x[0] ** 2) ** 2 + (1 - x[0]) ** 2)

        return cardumen.minimize(valley, [(-2, 2), (-2 * unit, 2 * unit)], compile=compile, seed=1)

    plain, scaled = search(1.0, 1.0), search(1 / factor, factor)
    np.testing.assert_allclose(scaled.x, [1, 1 / factor], rtol=1e-7)
    assert (scaled.stop, plain.nfev / 3 < scaled.nfev < 3 * plain.nfev) == ("converged", True)


@both_ways
def test_a_wide_box_does_not_loosen_an_equality(compile):
    found = cardumen.minimize(
        lambda x: (x[0] - 1) ** 2 + (x[1] - 2) ** 2,
        [(0, 1e6)] * 2,
        constraints=equal_to_zero(lambda x: x[0] ** 3 - x[1]),
        compile=compile,
        seed=1,
    )
    assert found.x[0] ** 3 == pytest.approx(found.x[1], rel=1e-6)
    assert found.x[0] == pytest.approx(1.2487, abs=1e-3)  # the root of 3x⁵ - 6x² + x - 1


@both_ways
def test_an_equality_of_whole_numbers_allows_for_rounding(compile):
    found = cardumen.minimize(
        lambda x: -x[0] * x[1],
        [(0, 9)] * 2,
        integrality=True,
        constraints=equal_to_zero(lambda x: 0.1 * x[0] + 0.2 * x[1] - 0.3),
        compile=compile,
        evaluations=3000,
        seed=1,
    )
    assert (found.success, list(found.x)) == (True, [1, 1])


@pytest.mark.parametrize("options", [{}, {"compile": False}])
@pytest.mark.filterwarnings("ignore::cardumen.CompileWarning")
@pytest.mark.parametrize("count", [10, 50])
def test_residuals_are_not_taken_for_objectives(options, count):
    t = np.linspace(0, 2, count)
    with pytest.raises((TypeError, ValueError), match="return the sum of their squares"):
        cardumen.minimize(lambda p: p[0] * np.exp(-p[1] * t) - 1, [(0, 5)] * 2, **options)


@both_ways
def test_two_objectives_with_nothing_feasible_keep_their_shape(compile):
    found = cardumen.minimize(
        lambda x: (x[0], 2 * x[1]), [(0, 1)] * 2, constraints=lambda x: 3 - x.sum(), compile=compile, generations=99
    )
    assert (found.success, found.front, found.warnings) == (False, [], [])
    np.testing.assert_allclose(found.fun, [[1, 2]], rtol=1e-3)
    assert "no feasible point" in repr(found)


def test_the_second_argument_of_a_callback_is_the_value():
    found = cardumen.minimize(lambda x: x @ x, [(-9, 9)] * 3, algorithm="de", callback=lambda x, f: f < 1e-3, seed=1)
    assert (found.stop, 1e-5 < found.fun < 1e-3) == ("callback", True)
