"""Objectives of six variables, with Python's statements and objects. Every public function here must compile."""

import collections
import copy
import dataclasses
import functools
import itertools
import math
import operator
import statistics
import warnings

import numpy as np

import cardumen

_TIMES = np.linspace(0, 3, 40)
_DATA = np.sin(_TIMES).tolist()
_EDGES = [(k % 6, (k * k + 1) % 6, 0.1 * k) for k in range(50)]
_SETTINGS = {"gain": 2.0, "mode": "square", "weights": [1, 2, 3, 4, 5, 6]}
_Point = collections.namedtuple("_Point", "a b")


def early_returns(x):
    if x[0] < -1:
        return 100.0
    if x[1] > 0 and not x[2] > 0 or x[3] > 1.5:
        return x[1] ** 2
    elif -1 <= x[4] < 1:
        if x[5] > 0:
            return 7
        x = x * 2
    return x.sum()


def return_inside_a_loop(x):
    total = 0
    for i in range(100):
        total += x[i % 6] * 0.1
        if total > 3:
            return total + i
    return -total


def break_continue_and_else(x):
    total = 0.0
    for i in range(30):
        if x[i % 6] < -1:
            continue
        if total > 5:
            break
        total += x[i % 6] + 1
    else:
        total = -total
    return total + i


def leaves_two_loops(x):
    for i in range(12):
        for j in range(12):
            if x[i // 2] * x[j // 2] < -2:
                return 10 * i + j
            if j > i:
                break
    return -1.0


def newton(x):
    a = 1 + x[0] ** 2
    root, steps = a, 0
    while abs(root * root - a) > 1e-12:
        root = (root + a / root) / 2
        steps += 1
    return root + steps


def while_true(x):
    height, speed, time = 1.0, abs(x[0]), 0.0
    while True:
        speed -= 9.81 * 0.01
        height += speed * 0.01
        time += 0.01
        if height <= 0:
            break
    return time


def while_in_a_branch(x):
    n = 0
    if x[0] > 0.1:
        value = x[0]
        while value < 50:
            value *= 1 + x[0]
            n += 1
    return n


def while_with_a_counter(x):
    i, total = 0, 0
    while i < len(x):
        total += i * x[i]
        i += 1
    return total


def while_that_appends(x):
    time, path = 0.0, [x[0]]
    while time < 200:
        path.append(path[-1] * 0.9 + x[1])
        time += 0.01
    return sum(path)


def length_from_a_variable(x):
    total = 0.0
    for k in range(int(abs(x[0]) * 10)):
        total += x[1] / (k + 1)
    return total


def triangle(x):
    total = 0
    for i in range(len(x)):
        inner = 0
        for j in range(i + 1):
            inner += x[j]
        total += inner**2
    return total


def growing_slices(x):
    return sum(np.sum(x[: i + 1]) ** 2 for i in range(len(x)))


def moving_window(x):
    long = np.tile(x, 5)
    return sum(np.prod(long[3 * i : 3 * (i + 1)]) for i in range(10))


def previous_is_none(x):
    previous, total = None, 0.0
    for t in _TIMES:
        value = math.sin(x[0] * t)
        if previous is not None:
            total += abs(value - previous)
        previous = value
    return total


def number_becomes_an_array(x):
    total = 0
    for t in _TIMES:
        total = total + x * t
    return total[2]


def best_of_a_loop(x):
    best, where = float("inf"), -1
    for i, (t, y) in enumerate(zip(_TIMES, _DATA, strict=True)):
        error = abs(x[0] * t - y)
        if error < best:
            best, where = error, i
    return best + _TIMES[where]


def fills_lists(x):
    ys, pairs = [x[0]], []
    for t in _TIMES:
        ys.append(ys[-1] + 0.1 * (x[1] - ys[-1]) * t)
        pairs.append([t, ys[-1]])
    return np.sum(np.array(pairs)[:, 1] ** 2) + max(ys) - min(ys[5:]) + len(ys)


def fills_a_list_in_two_loops(x):
    values = []
    for i in range(6):
        for j in range(6):
            values.append(x[i] * j - x[j])
    return values[17] + sum(values) + np.std(values)


def assigns_to_lists(x):
    state, table = [0.0, 1.0], [0] * 40
    for i in range(1, 40):
        state[0], state[1] = state[1], 0.5 * state[0] + x[0]
        table[i] = table[i - 1] + state[0]
    rows = [[0.0] * 3 for _ in range(3)]
    for i in range(3):
        for j in range(3):
            rows[i][j] = x[i] * x[j + 3]
    state[int(x[1] > 0)] += 5
    return table[-1] + state[0] - state[1] + rows[1][2]


def fills_arrays(x):
    y, grid = np.zeros(40), np.empty((8, 9))
    y[0] = x[0]
    for i in range(1, len(y)):
        y[i] = y[i - 1] * 0.9 + x[1]
        if y[i] > 3:
            y[i] = 3
    for i in range(8):
        for j in range(9):
            grid[i, j] = y[i] * j
        grid[i][0] += x[2]
    return y @ y + grid.sum(axis=0)[0] + grid[3, 4]


def heat_equation(x):
    u = np.full(30, x[0])
    u[0] = x[1]
    for _ in range(50):
        u[1:-1] += 0.2 * (u[2:] - 2 * u[1:-1] + u[:-2])
    return u[7]


def swaps_buffers(x):
    old, new = np.linspace(x[0], x[1], 20) ** 2, np.zeros(20)
    for _ in range(9):
        for i in range(1, 19):
            new[i] = (old[i - 1] + old[i + 1]) / 2
        old, new = new, old
    return old[4] + new[9]


def views_share_their_elements(x):
    a = np.zeros((3, 4))
    row, flat, same = a[1], a.ravel(), a
    row += x[:4]
    before = a * 2
    flat[5] = 9
    same.T[0] = x[3:]
    x[0] = 1
    return np.sum(a * np.arange(12).reshape(3, 4)) + before.sum() + x[0]


def appends_one_array_again_and_again(x):
    state, path = x[:2].copy(), []
    for _ in range(10):
        state += 0.1
        path.append(state)
    return np.sum(np.array(path)[0])


def second_name_in_a_loop(x):
    now = x.copy()
    before, total = now, 0.0
    for _ in range(10):
        now[0] += 1
        total += before[0]
        before = now
    return total


def arrays_by_branch(x):
    direction = x[:3]
    if np.linalg.norm(direction) > 1:
        direction = direction / np.linalg.norm(direction)
    costs = np.ones(3)
    if x[3] > 0:
        costs[1] = x[4]
        extra = [x[5], 1.0]
    else:
        extra = []
        extra.append(2.0)
        extra += [x[0]]
    return direction @ costs + extra[0] * extra[1]


def scatters(x):
    counts, big = np.zeros(5), np.zeros(50)
    for value in x:
        counts[int(value + 2)] += 1
    big[int(x[0] * 10)] = 3
    return counts @ np.arange(5) + big @ np.arange(50)


def over_fixed_tuples(x):
    return sum(weight * abs(x[i] - x[j]) for i, j, weight in _EDGES)


def comprehensions(x):
    squares = [value**2 for value in x]
    above = sum(value for value in x if value > 0) + sum([1 for value in x if value < -1])
    nested = sum(x[i] * x[j] for i in range(6) for j in range(i))
    named = {name: x[k] for k, name in enumerate("abc")}
    return squares[3] + above + nested + named["b"] + max((v for v in x if v < 0), default=-9)


def built_in_functions(x):
    a, *middle, b = x
    extremes = max(a, b, 0) - min(x) + max(map(abs, middle)) + max(x, key=lambda v: -v * v)
    casts = int(a * 3) + round(b * 2) + round(a, 1) + float(b) + bool(a > 0) + divmod(a, 0.7)[0] + pow(b, 2)
    tests = any(v > 1.5 for v in x) + 2 * all(abs(v) < 1.8 for v in x) + (int(a) in (0, 1)) * 4 if a > 0 else 0
    return extremes + casts + tests + sorted(x)[1] + sorted(middle, reverse=True)[0] + list(reversed(x))[0]


def functions_of_math(x):
    a, b = x[0], abs(x[1]) + 0.5
    total = math.sqrt(b) + math.log(b) + math.log(b, 3) + math.exp(a) + math.atan2(a, b) + math.hypot(a, b, 1)
    total += math.floor(a) + math.ceil(a) + math.fmod(a, b) + math.pow(b, a) + math.acos(a / 2) + math.tanh(a)
    return total + math.prod(x) + math.fsum(x) + math.dist(x[:3], x[3:]) + math.factorial(4) + math.copysign(1, a)


def whole_numbers(x):
    n, total = int(x[0] * 5), 0
    for i in range(-7, 40, 3):
        total += i // 4 + i % 5 + (-1) ** (i % 2) * i**3 + abs(i) + min(i, 9) + ((i + 7) & 5)
    return total + n // 3 + n % -4 + n * 100_000 * 100_000


def tools(x):
    pairs = sum(abs(a - b) for a, b in itertools.combinations(x, 2))
    grid = sum(x[i] * x[j] for i, j in itertools.product(range(6), repeat=2))
    scaled = functools.partial(operator.mul, 3)
    other = copy.deepcopy([[x[0]], [x[1]]])
    other[0][0] = 1
    return pairs + grid + scaled(x[0]) + functools.reduce(lambda a, b: a * 0.5 + b, x) + other[0][0] + other[1][0]


def _helper(value, power=2, *more, scale=1.0, **rest):
    return scale * value**power + sum(more) + rest.get("shift", 0), value


def calls_helpers(x):
    count = 0

    def bump(by):
        nonlocal count
        count += by
        return count

    def factorial(n):
        return 1 if n == 0 else n * factorial(n - 1)

    for value in x:
        bump(value)
    first, _ = _helper(x[0], 3, x[1], x[2], scale=2, shift=x[3])
    return first + _helper(*x[:1])[0] + bump(1) + factorial(5) + (lambda a, b=2: a * b)(x[4])


def reads_settings(x):
    total = _SETTINGS["gain"] * np.dot(_SETTINGS["weights"], x)
    if _SETTINGS.get("verbose"):
        print(total)
    results = {"cost": total}
    results["cost"] += 1
    return results["cost"] ** 2 if _SETTINGS["mode"] == "square" else 0


class _Controller:
    limit = 1.5

    def __init__(self, gain):
        self.gain = gain
        self.integral = 0

    @property
    def doubled(self):
        return 2 * self.gain

    def __call__(self, error):
        self.integral += error * 0.05
        return max(-self.limit, min(self.limit, self.doubled * error + self.integral))


@dataclasses.dataclass
class _Plant:
    rate: float
    level: float = 0.0


def uses_its_own_objects(x):
    controller, plant, point = _Controller(x[0]), _Plant(rate=0.1), _Point(x[1], b=x[2])
    for _ in range(60):
        plant.level += plant.rate * controller(point.a - plant.level)
    return plant.level + point.b


class _Model:
    def __init__(self):
        self.times = _TIMES

    def predict(self, x):
        return x[0] * np.exp(-x[1] * self.times)

    def __call__(self, x):
        return np.mean((self.predict(x) - _DATA) ** 2)


callable_object = _Model()
bound_method = _Model().__call__
partial_function = functools.partial(lambda scale, x: scale * x[0], 3.0)
first_lambda, second_lambda = (lambda x: x[0] + 1), (lambda x: (x[1] * 2))


def blanket_except(x):
    try:
        return math.sqrt(x[0]) + math.log(x[1] + 1.5)
    except Exception:
        return 1e100


def handlers_by_type(x):
    total = 0.0
    for i in range(10):
        try:
            if x[i % 6] > 1.5:
                raise KeyError("too large")
            total += [1.0, 2.0][int(x[0] * 1.4)] + math.acos(x[1])
        except KeyError:
            total += 100
        except (ValueError, IndexError):
            break
        else:
            total += 0.5
    return total


def guards_that_never_fire(x):
    assert len(x) == 6
    x = np.asarray(x, dtype=float)
    if not isinstance(x, np.ndarray) or np.any(abs(x) > 5):
        raise ValueError(f"out of range: {x}")
    with np.errstate(over="ignore"):
        if (size := x @ x) > 4:
            return size
    from math import cos

    return cos(size)


def _oscillator(y, t, stiffness, damping):
    return [y[1], -stiffness * y[0] - damping * y[1] + math.sin(t)]


def integrates(x):
    path = cardumen.odeint(_oscillator, [x[0], 0], _TIMES, args=(x[1] + 3, 0.3), steps=3)
    return np.sum((path[:, 0] - _DATA) ** 2)


def steps_a_state(x):
    a, b = cardumen.loop(50, (x[0], 0), lambda i, s: (s[0] * 0.9 + x[1], s[1] + i * s[0]))
    return a + b + cardumen.loop(20, x, lambda s: np.roll(s, 1) * 0.9)[0]


def appends_under_conditions(x):
    penalties = []
    if x[0] > 0:
        penalties.append(x[0])
    if x[1] > 0:
        penalties += [x[1], 2.0]
    penalties.append(0.5)
    for t in _TIMES:
        if x[2] * t > 1:
            penalties.append(t)
        if x[3] * t > 2:
            break
    kept = [value**2 for value in x if value > 0]
    return sum(penalties) + len(penalties) + max(penalties) + penalties[-1] + (np.mean(kept) if kept else -1)


def finds_the_first(x):
    values = list(x)
    return next((i for i, value in enumerate(x) if value > 1), -1) + values.index(max(values))


class _Shifted(_Controller):
    def __init__(self, gain):
        super().__init__(gain + self.shift())

    @staticmethod
    def shift():
        return 0.5


def odds_and_ends(x):
    settings, doubled = {"a": 1}, x * 2
    settings.update(b=doubled[0])
    del doubled
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        x = np.array(x) if type(x) is list else x
    totals = list(itertools.accumulate(x))
    return _Shifted(x[0])(x[1]) + settings.setdefault("c", 3) * settings["b"] + totals[2] + statistics.mean(totals)
