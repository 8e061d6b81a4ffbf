"""Differential equations, against their closed forms."""

import math

import pytest
from program import ask, refusal

TIMES = [0.5, 1, 1, 2.5, 3]


@pytest.fixture
def model(problem, write):
    def write_model(ode, objective="y[-1]", define=""):
        write("t,dose\n" + "".join(f"{time},{2 * time}\n" for time in TIMES), "table.csv")
        return problem(objective, f"k = [0, 2]\n[ode]\n{ode}\n[define]\n{define}", "data = 'table.csv'")

    return write_model


def value(path):
    return ask("check", path, "--at", "k=0.8")["value"]


def test_a_state_has_an_element_for_each_time_however_they_are_spaced(model):
    path = model("times = 't'\nsteps = 200\ny = { initial = '2*k', rate = '-k*y' }", "y @ t")
    assert value(path) == pytest.approx(sum(1.6 * math.exp(-0.8 * (time - 0.5)) * time for time in TIMES), rel=1e-9)


def test_the_start_may_come_before_the_first_observation(model):
    path = model("times = 't'\nstart = 0\nsteps = 100\ny = { initial = 1, rate = '-k*y' }", "y[0] + len(y)")
    assert value(path) == pytest.approx(math.exp(-0.4) + 5, rel=1e-10)


def test_rates_use_the_time_other_states_and_definitions(model):
    ode = "times = [0, 2]\nsteps = 400\ny = { initial = 0, rate = 'v' }\nv = { initial = 0, rate = 'force' }"
    expected = (math.sin(1.6) - 0.8 * math.sin(2)) / (1 - 0.8**2)
    assert value(model(ode, define="force = 'sin(k*t) - y'")) == pytest.approx(expected, rel=1e-9)


def test_a_column_drives_a_rate_through_interp(model):
    assert value(model("times = 't'\ny = { initial = 0, rate = 'interp(t, times, dose)' }")) == pytest.approx(
        3**2 - 0.5**2
    )


def test_one_step_is_the_classical_runge_kutta_step(model):
    path = model("times = [0, 1]\nsteps = 1\ny = { initial = 1, rate = 'k*y' }")
    assert value(path) == pytest.approx(sum(0.8**n / math.factorial(n) for n in range(5)), rel=1e-15)


@pytest.mark.parametrize(
    ("ode", "cause"),
    [
        ("y = { initial = 1, rate = 0 }", "needs the times"),
        ("times = 't'", "needs a state"),
        ("times = 't'\nrtol = 0", "rtol must be positive"),
        ("times = 't'\nsteps = 3\natol = 1", "give one of them"),
        ("times = 't'\natol = [1, 2]\ny = { initial = 1, rate = 0 }", "atol has 2 numbers, and there are 1 states"),
        ("times = 't'\ny = { initial = 1, rate = 0, doses = 1 }", "give its times"),
        ("times = 't'\ny = { initial = 1, rate = 0, doses = 1, at = 0 }", "write start = 0"),
        ("times = 't'\ny = { initial = 1, rate = 0, doses = [1, 2], at = [1, 2, 3] }", "each of the 3 times"),
        ("times = 't'\ny = { initial = 1, rate = 0, doses = 'y', at = 1 }", "cannot depend on t or on a state"),
        ("times = 't'\nsteps = 3\ny = { initial = 1, rate = 0, doses = 1, at = 1 }", "need error control"),
        ("times = 't'\ny = { initial = 1, rate = 0 }\nu = { steps = 1, linear = 1 }", "either steps or linear"),
        ("times = 't'\nexperiments = 'run'\ny = { initial = 1, rate = 0 }", "has no column 'run'"),
        ("time = 't'", "did you mean 'times'?"),
        ("times = 't'\ny = { initial = 1 }", "both initial and rate"),
        ("times = 't'\ny = { initial = 1, rate = 'z' }", "problem.toml:7:28: unknown name 'z'"),
        ("times = 't'\ny = { initial = 1, rate = 'dose' }", "becomes an input"),
        ("times = 't'\ny = { initial = 'dose', rate = 0 }", "must be one number"),
        ("times = '-t'\ny = { initial = 1, rate = 0 }", "must not go back"),
        ("times = 'k*t'\ny = { initial = 1, rate = 0 }", "depends on no variable"),
        ("times = 't'\nstart = 1\ny = { initial = 1, rate = 0 }", "after the first time"),
        ("times = 't'\ndose = { initial = 1, rate = '-dose' }", "both a column of the data and a state"),
        ("times = 't'\nk = { initial = 1, rate = 0 }", "both a variable and a state"),
    ],
)
def test_a_mistake_says_what_to_change(model, ode, cause):
    assert cause in refusal("check", model(ode))


def test_a_stiff_state_of_tiny_size_is_accurate_by_default(model):
    path = model("times = [0, 3]\ny = { initial = 1e-15, rate = '1e7*k * (1e-15*cos(t) - y) - 1e-15*sin(t)' }")
    assert value(path) == pytest.approx(1e-15 * math.cos(3), rel=1e-7, abs=0)


OSCILLATOR = "times = 't'\ny = { initial = 1, rate = 'v' }\nv = { initial = 0, rate = '-(9*k)^2 * y' }\n"


def test_too_few_fixed_steps_are_no_success(model):
    def failure(steps, status):
        path = model(f"{OSCILLATOR}steps = {steps}", "sum((y - cos(9*(t - 0.5)))^2)")
        return ask("run", path, "--evaluations", 60, "--x0", "k=1", status=status)["failure"]

    assert "fixed steps are too few" in failure(6, 1)
    assert failure(300, 0) is None


def test_running_out_of_steps_gives_nan(model):
    assert value(model(OSCILLATOR + "max_steps = 10")) is None
    assert value(model(OSCILLATOR + "rtol = 1e-11\natol = [1e-12, 1e-11]")) == pytest.approx(math.cos(18), abs=1e-9)


def test_doses_add_to_a_state_after_the_observation_at_their_time(model):
    path = model(
        "times = 't'\ny = { initial = 0, rate = '-k*y', doses = '[5, k, 1.5, 0.5]', at = '[2*k, 0.5, 1, 1]' }", "y @ t"
    )
    doses = [(0.5, 0.8), (1, 2), (1.6, 5)]
    expected = sum(t * size * math.exp(-0.8 * (t - at)) for t in TIMES for at, size in doses if at < t)
    assert value(path) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    ("schedule", "integral"),
    [
        ("linear = 'dose'", 8.75),
        ("steps = 'k * dose'", 0.8 * (0.5 + 3 + 2.5)),
        ("steps = '[1000*k, 0]', at = [2, 2.0001]", 0.08),
        ("linear = [1, 3], at = [1, 2]", 0.5 + 2 + 3),
    ],
)
def test_an_input_is_integrated_exactly(model, schedule, integral):
    path = model(f"times = 't'\ny = {{ initial = 0, rate = 'u' }}\nu = {{ {schedule} }}")
    assert value(path) == pytest.approx(integral, rel=1e-9)


EXPERIMENTS = """batch,hour,heat,feed,a,b
cold,0,1,,4,
hot,1,3,,2,7
cold,1,,10,,1
hot,3,3,,5,6
cold,2,1,,3,2
"""


@pytest.fixture
def experiments(problem, write):
    def write_experiments(objective, state):
        write(EXPERIMENTS, "table.csv")
        ode = f"times = 'hour'\nexperiments = 'batch'\ny = {{ {state} }}"
        return problem(objective, f"k = [0, 2]\n[ode]\n{ode}\n[define]\ngain = [1, 2]", "data = 'table.csv'")

    return write_experiments


def test_experiments_have_their_own_conditions_doses_and_gaps(experiments):
    state = "initial = 'a', rate = '-k * heat * gain[experiment] * y', doses = 'feed'"
    found = ask("check", experiments("sum((y - a)^2) + mean(y * b)", state), "--at", "k=0.1")
    y = [4, 2, 4 * math.exp(-0.1), 2 * math.exp(-1.2), 4 * math.exp(-0.2) + 10 * math.exp(-0.1)]
    expected = (y[3] - 5) ** 2 + (y[4] - 3) ** 2 + (7 * y[1] + y[2] + 6 * y[3] + 2 * y[4]) / 4
    assert found["value"] == pytest.approx(expected, rel=1e-7)
    assert found["values_left_out"] == 2


@pytest.mark.parametrize(
    ("objective", "state", "cause"),
    [
        ("sum(y)", "initial = 'b', rate = 'k'", "row 2, column 6 ('b'): the value is missing"),
        ("sum(diff(y - a))", "initial = 1, rate = 'k'", "row 4, column 5 ('a'): the value is missing"),
        ("sum(y)", "initial = 1, rate = 'k * a'", "'a' is not one number in each experiment"),
    ],
)
def test_what_experiments_cannot_mean_is_refused(experiments, objective, state, cause):
    assert cause in refusal("check", experiments(objective, state))


@pytest.mark.parametrize(("first", "second"), [("cold", "Cold"), ("1", "1.0"), ("cold", "co\u200bld")])
def test_labels_that_may_mean_one_experiment_are_refused(experiments, write, first, second):
    path = experiments("sum(y)", "initial = 1, rate = 'k'")
    write(f"batch,hour\n{first},0\n{second},1\n", "table.csv")
    assert "may or may not be the experiment" in refusal("check", path)
