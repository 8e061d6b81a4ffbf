"""`cardumen.odeint` and SciPy's integrators in compiled code, against closed forms."""

import math

import numpy as np
import pytest
from scipy import integrate, linalg

import cardumen

pytestmark = pytest.mark.filterwarnings("error::cardumen.CompileWarning")

TIMES = np.linspace(0, 10, 8)


def compiled_at(function, x):
    found = cardumen.check(function, [(value / 2, 2 * value) for value in x], at=x)
    assert found.batchable, found.reason
    return found.value


def oscillator(y, t, frequency, damping):
    return [y[1], -frequency * frequency * y[0] - 2 * damping * y[1]]


def swing(frequency, damping):
    rate = math.sqrt(frequency**2 - damping**2)
    return np.exp(-damping * TIMES) * (np.cos(rate * TIMES) + damping / rate * np.sin(rate * TIMES))


def misfit(p, **options):
    return np.sum((cardumen.odeint(oscillator, [1, 0], TIMES, args=(p[0], p[1]), **options)[:, 0] - SWING) ** 2)


SWING = swing(9, 0.05)


def test_a_coarsely_sampled_oscillator_is_fitted():
    found = cardumen.minimize(misfit, [(7, 10.5), (0, 1)], seed=1, target=1e-10)
    assert found.compiled
    assert swing(*found.x) == pytest.approx(SWING, abs=1e-4)


@pytest.mark.parametrize("compile", [True, False])
def test_an_answer_that_fixed_steps_have_made_is_no_success(compile):
    def fit(steps):
        options = {"x0": [9, 0.05], "evaluations": 20, "seed": 1, "compile": compile}
        return cardumen.minimize(lambda p: misfit(p, steps=steps), [(8.9, 9.1), (0, 0.1)], **options)

    assert "fixed steps are too few" in fit(10).message
    assert (fit(10).success, fit(400).success) == (False, True)


def decay(t, y, rate):
    return -rate * y


def by_solve_ivp(p):
    solution = integrate.solve_ivp(decay, (0, 3), [p[0]], t_eval=[1, 2], args=(p[1],), rtol=1e-9, atol=1e-12)
    if not solution.success:
        raise RuntimeError("no solution")
    return solution.y[0, -1] * solution.t[0]


def backwards(p):
    return integrate.solve_ivp(lambda t, y: p[1] * y, (2, 0), [p[0]], "LSODA", [0], max_step=0.1).y[0, 0]


def time_first(p):
    return integrate.odeint(decay, p[0], [0, 2], (p[1],), tfirst=True)[1, 0]


def in_a_loop(p):
    state = np.array([p[0]])
    for k in range(20):
        state = integrate.odeint(lambda y, t: -p[1] * y, state, [k / 10, (k + 1) / 10])[-1]
    return state[0]


def until_a_variable_time(p):
    return cardumen.odeint(lambda y, t: -y, p[0], np.array([0, 2 * p[1]]))[1, 0]


def with_an_input(p):
    return cardumen.odeint(lambda y, t: -p[1] * np.interp(t, [0, 1, 2], [0, 2, 0]) * y, p[0], [0, 2])[1, 0]


def in_complex_numbers(p):
    return abs(cardumen.odeint(lambda y, t: (3j - p[1]) * y, p[0] + 0j, [0, 2])[1, 0])


def in_a_branch(p):
    return cardumen.odeint(lambda y, t: -p[1] * y if t < 2 else 0 * y, p[0], [0, 3])[1, 0] if p[0] > 2 else 0.0


TIGHT = {"rtol": 1e-9, "atol": 1e-12}


def at_its_last_step(p):
    state = np.array([p[0] / 2])
    for start in (0, 1):
        state = integrate.solve_ivp(decay, (start, start + 1), state, args=(p[1],), **TIGHT).y[:, -1]
        state[0] *= 2**0.5
    return state[0]


def by_dense_output(p):
    solution = integrate.solve_ivp(decay, (0, 9 * p[1]), [p[0]], dense_output=True, args=(p[1],), **TIGHT)
    (level,) = solution.y
    return solution.sol([3, 0.5])[0, 0] / solution.sol(1)[0] * level[0]


@pytest.mark.parametrize(
    "function",
    [
        by_solve_ivp,
        at_its_last_step,
        by_dense_output,
        backwards,
        time_first,
        in_a_loop,
        until_a_variable_time,
        with_an_input,
        in_complex_numbers,
        in_a_branch,
    ],
)
def test_each_way_of_calling_gives_the_closed_form(function):
    assert compiled_at(function, [3, 0.7]) == pytest.approx(3 * math.exp(-1.4), rel=1e-6)
    assert function(np.array([3, 0.7])) == pytest.approx(
        3 * math.exp(-1.4), rel=1e-2 if function is backwards else 1e-6
    )


def throw(p, **options):
    def lands(t, y):
        return y[0]

    lands.terminal, lands.direction = True, -1
    events = [is_too_high, lands]
    return integrate.solve_ivp(lambda t, y: [y[1], -2], (0, 9), [0, p[0]], events=events, **options, **TIGHT)


def is_too_high(t, y):
    return y[0] - 100


is_too_high.terminal = True
SECONDS = np.arange(10.0)


@pytest.mark.parametrize(
    ("read", "speed", "expected"),
    [
        (lambda p: throw(p).t_events[1][0], 3.5, 3.5),
        (lambda p: throw(p).y_events[1][0][1], 3.5, -3.5),
        (lambda p: throw(p).t[-1] + throw(p).status, 25, 6),
        (lambda p: len(throw(p).t_events[1]) + throw(p).y_events[0].size + throw(p).y[1, -1], 10, -8),
        (lambda p: throw(p, t_eval=SECONDS).y[0, -1] + throw(p, t_eval=SECONDS).y.shape[1], 3.5, 5.5),
        (lambda p: throw(p, t_eval=SECONDS).y[0].max() + len(throw(p, t_eval=SECONDS).t), 3.5, 7),
        (lambda p: np.sum(s.y[1] - SECONDS) if (s := throw(p, t_eval=SECONDS)).status == 0 else 0, 10, -35),
    ],
)
def test_a_terminal_event_ends_the_integration(read, speed, expected):
    assert [compiled_at(read, [speed]), read([speed])] == pytest.approx([expected] * 2, rel=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_stiff_network_of_any_size_is_its_matrix_exponential(seed):
    generator = np.random.default_rng(seed)
    matrix = 10 ** generator.uniform(-2, 5, (6, 6))
    matrix -= np.diag(matrix.sum(axis=0))
    start = np.eye(6)[0] * 10 ** generator.uniform(-20, 20)

    def last(p):
        return cardumen.odeint(lambda y, t: p[0] * matrix @ y, start, [0, 1e-4, 1])[1:, -1].sum()

    expected = sum((linalg.expm(matrix * time) @ start)[-1] for time in (1e-4, 1))
    assert [compiled_at(last, [1]), last([1])] == pytest.approx([expected] * 2, rel=1e-6, abs=0)


def test_a_candidate_that_blows_up_is_counted():
    def end(p):
        return (cardumen.odeint(lambda y, t: y * y, p[0], [0, 1])[1, 0] - 1) ** 2

    found = cardumen.minimize(end, [(0, 2)], seed=1, evaluations=300)
    assert found.x[0] == pytest.approx(0.5, abs=1e-4)
    assert (found.nan_evaluations > 0, np.isnan(end([1.5]))) == (True, True)


def test_an_exception_in_the_rates_reaches_the_caller():
    def end(p):
        return -integrate.odeint(lambda y, t: [math.sqrt(1.99 - p[0] * t)], 0, [0, 1], hmax=0.01)[1, 0] - 10 * p[0]

    with pytest.raises(ValueError, match="domain"):
        cardumen.minimize(end, [(0, 2)], seed=1, evaluations=500)


def clips_its_state(p):
    def rates(t, y):
        y[0] = max(y[0], 0)
        return -p[0] * y

    return integrate.solve_ivp(rates, (0, 1), [1], t_eval=[1]).y[0, 0]


def fills_one_array(p):
    slopes = np.zeros(1)

    def rates(y, t):
        slopes[0] += p[0]
        return slopes

    return integrate.odeint(rates, 1, [0, 1])[1, 0]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (clips_its_state, "changes an array"),
        (fills_one_array, "changes something outside"),
        (lambda p: integrate.solve_ivp(decay, (0, 1), [1], args=(p[0],)).y[0, 1], "give it t_eval"),
        (lambda p: integrate.odeint(decay, 1, [0, 1], (p[0],), tfirst=True, full_output=True)[0][1, 0], "full_output"),
        (lambda p: cardumen.odeint(lambda y, t: -p[0] * y, np.ones(201), [0, 1])[1, 0], "at most 200 states"),
    ],
)
def test_what_is_not_reproduced_is_not_compiled(function, cause):
    assert cause in cardumen.check(function, [(0, 1)]).reason


def test_fifty_stiff_states_diffuse_whether_written_as_a_loop_or_as_a_matrix():
    size = 50
    laplacian = np.eye(size, k=1) - 2 * np.eye(size) + np.eye(size, k=-1)
    mode = np.sin(np.pi * np.arange(1, size + 1) / (size + 1))

    def looped(y, t, rate):
        slopes = -2 * y
        for k in range(size - 1):
            slopes[k] += y[k + 1]
            slopes[k + 1] += y[k]
        return rate * slopes

    for rates in (looped, lambda y, t, rate: rate * (laplacian @ y)):

        def middle(x, rates=rates):
            return cardumen.odeint(rates, mode, [0, 1], (x[0],))[1, 25]

        decay = 4 * np.sin(np.pi / (size + 1) / 2) ** 2
        assert cardumen.check(middle, [(1, 2e3)], at=[1e3]).value == pytest.approx(
            mode[25] * np.exp(-1e3 * decay), 1e-7
        )


def test_the_plain_integrator_goes_on_where_lsoda_misses_the_stiffness():
    """STAT5's dimerisation (Boehm et al., 2014), so slow that almost nothing happens. LSODA runs out of steps."""
    decay, mixed, same, into_mixed, into_same, gain = 10 ** np.array(
        [3.9472065, -2.28094238, 4.8667793, -1.09585977, -0.02787456, -3.19676268]
    )

    def rates(y, t):
        a, b, *dimers = y[:5]
        formed = 1.25e-7 * np.exp(-decay * t) * gain * np.array([a * b, a * a, b * b])
        entering, leaving = np.array([into_mixed, into_same, into_same]) * dimers, [mixed, same, same] * y[5:]
        freed = leaving - formed
        return [freed[0] + 2 * freed[1], freed[0] + 2 * freed[2], *(formed - entering), *(entering - leaving)]

    start = [143.9, 63.7, 0, 0, 0, 0, 0, 0]
    assert cardumen.odeint(rates, start, [0, 240], atol=1e-8)[1] == pytest.approx(start, abs=1e-6)


def test_the_jacobian_sees_the_variables_that_a_loop_in_the_rates_reads():
    def rates(y, t, k):
        return [k[i] * (np.cos(t) - y[i]) - np.sin(t) for i in range(len(y))]

    def mean_at_the_end(x):
        return cardumen.odeint(rates, np.ones(40), [0, 3], (x,), max_steps=500)[1].mean()

    found = cardumen.check(mean_at_the_end, [(1e5, 1e7)] * 40, at=np.geomspace(1e5, 1e7, 40))
    assert found.value == pytest.approx(np.cos(3), 1e-7)
