"""Awkward values of the objective, for every algorithm."""

import pytest
from program import ask, at, call

BOX = "x = { bounds = [-4, 5], size = 3 }"
BOWL = "sum((x - 1)^2)"


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("nan", ["sqrt(x[0] - 1)", "-sqrt(x[0] - 1)"])
def test_nan_beside_the_optimum_ranks_worst_and_is_counted(problem, solve, nan, precision):
    result = solve(problem(f"{BOWL} + 0 * {nan}", BOX), "--precision", precision)
    assert result["best"]["value"] < 1e-6
    assert result["best"]["variables"]["x"][0] >= 1
    assert 0 < result["nan_evaluations"] < result["evaluations"]
    assert any("NaN" in warning for warning in result["warnings"])


def test_nan_everywhere_fails(problem, solve, algorithm):
    path = problem("log(-1 - x[0]^2)", BOX)
    result = solve(path, "--target", "inf", status=1)
    assert result["best"]["value"] is None
    assert not result["best"]["feasible"]
    assert result["nan_evaluations"] == result["evaluations"]
    assert "gave NaN" in call("run", path, "--algorithm", algorithm, "--evaluations", 500, status=1).stderr


def test_infinity_ranks_above_nan(problem, solve):
    assert solve(problem("where(x[0] > 4, inf, nan)", BOX), "--population", 200)["best"]["variables"]["x"][0] > 4


@pytest.mark.parametrize(
    "objective",
    [f"where(x[0] > 0, {BOWL}, inf)", f"1e300 * {BOWL}", f"1e307 * ({BOWL} - 17)", f"1e9 + {BOWL}", f"1e-9 * {BOWL}"],
)
def test_penalties_offsets_and_scales_leave_the_answer(problem, solve, objective):
    result = solve(problem(objective, BOX))
    assert result["best"]["variables"]["x"] == pytest.approx([1, 1, 1], abs=1e-3 if "1e9 +" in objective else 1e-6)
    assert result["nan_evaluations"] == 0


def test_a_constant_objective_ends_by_itself(problem, solve):
    result = solve(problem("7", BOX))
    assert (result["best"]["value"], result["stop"]) == (7, "converged")


@pytest.mark.parametrize("precision", ["single", "double"])
def test_the_returned_point_gives_exactly_the_returned_value(problem, solve, precision):
    path = problem("sum(x^2 - 10*cos(9*x)) + log(r)^2", f"{BOX}\nr = {{ bounds = [0.3, 7], scale = 'log' }}")
    best = solve(path, "--evaluations", 700, "--precision", precision)["best"]
    assert ask("check", path, "--at", at(best["variables"]), "--precision", precision)["value"] == best["value"]


@pytest.mark.parametrize("target", [12, 3])
def test_the_best_point_ever_seen_is_returned(problem, solve, target):
    """A target stops a run at the first point so good, so the same run without one must end no worse."""
    path = problem("sum(x^2 + 10 - 10*cos(999*x))", BOX)
    assert (
        solve(path, "--evaluations", 20_000)["best"]["value"]
        <= solve(path, "--evaluations", 20_000, "--target", target)["best"]["value"]
    )


@pytest.mark.parametrize("objective", ["sum(x^2)", "0", "x[0]", "sin(1e9 * x[0])"])
def test_a_run_far_past_convergence_stays_finite(problem, solve, objective):
    result = solve(problem(objective, BOX), "--evaluations", 300_000)
    assert result["nan_evaluations"] == 0
    assert all(-4 <= x <= 5 for x in result["best"]["variables"]["x"])


def test_maximising_and_a_target(problem, solve):
    result = solve(problem(f"3 - {BOWL}", BOX, goal="maximize"), "--target", 2.999)
    assert result["stop"] == "target"
    assert 2.999 <= result["best"]["value"] <= 3


@pytest.mark.parametrize("budget", [1, 7, 1003, 20_011])
def test_an_evaluation_budget_is_spent_exactly(problem, solve, budget):
    """Every evaluation gives NaN, and those are counted where they happen."""
    result = solve(problem("nan", BOX), "--evaluations", budget, status=1)
    assert (result["evaluations"], result["nan_evaluations"], result["stop"]) == (budget, budget, "evaluations")
