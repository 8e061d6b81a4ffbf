"""Functions whose meaning is easy to get wrong, at a point where that shows. CPython gives the right value."""

import enum
import math
import warnings

import numpy as np
import pandas as pd
import pytest
from compiled import defined, values_and_guards

import cardumen
from cardumen._compiler.tape import UntraceableError


class Mode(enum.StrEnum):
    FAST = "fast"


NAMES = {
    "s": pd.Series([1.0, 2, 3, 4]),
    "backwards": pd.Series([1.0, 2, 3, 4], index=[3, 2, 1, 0]),
    "table": pd.DataFrame({"a": [1.0, math.nan], "b": [3.0, 4]}),
    "small": np.array([200, 1], dtype=np.uint8),
    "singles": np.array([0.1, 0.7], dtype=np.float32),
    "stamps": np.array([2**62 + 1, 2**62 + 3]),
    "mode": Mode.FAST,
    "y": 5.0,
}

#: Each is a body, with `;` for a new line, and the value of `v`, which is `x[0]`.
EXACT = {
    "late binding": ("fs = [lambda: k for k in range(3)];return 1.5 - fs[0]() if v > 0.99 else v", 1),
    "pandas skips NaN": ("return np.sqrt(s - v).sum() + np.mean(np.sqrt(s - v)) + (s * v).std() + np.std(s * v)", 1.5),
    "a table times a vector": ("return (table @ np.array([v, 1])).sum()", 2),
    "a column as an array": ("return np.dot(s, s * v) + np.sum(np.asarray(s - v)) + sum(s * v) + len(s * v)", 2),
    "a NaN made an integer": ("try:; return int(np.sqrt(v - 0.01) * 10);except ValueError:; return -1", 0),
    "an overflow": ("try:; return float(v) ** 400;except OverflowError:; return -1", 7),
    "no overflow in NumPy": ("try:; return min(v ** 400, 3);except OverflowError:; return -1", 7),
    "a division by zero": ("try:; return 1 / math.sin(v);except ZeroDivisionError:; return -1", 0),
    "Python's rounding": ("return round(float(v), 2)", 1.115),
    "NumPy's rounding": ("return round(v, 2)", 1.115),
    "an exact power": ("return 3 ** abs(int(v)) % 7", 33),
    "a negative power": ("return 10 ** int(v)", -2),
    "too few for a deviation": ("return np.std(x[x > 1], ddof=1)", 0),
    "an integer divided by zero": ("return (np.array([5, 6]) // int(v))[0]", 0),
    "an element that is NumPy's": ("a = np.zeros(2);a[1] = -1;return a[1] ** (v + 0.0) + 0 * a[0]", 0.5),
    "Python's truths add up": ("return (float(v) > 0) + (float(v) > 1)", 2),
    "a list changed in its loop": (
        "a = [v, 1, 2];t = 0;for i, w in enumerate(a):; t += w; a[(i + 1) % 3] += w;return t",
        2,
    ),
    "rows that are lists": ("r = [];for i in range(40):; r.append([v, i]);return len(r[3] * 2) + r[5][1]", 2),
    "a list repeated in place": ("a = [v];b = a;a *= 3;return len(b)", 2),
    "a generator that waits": ("t = 1;for _, w in enumerate(t * v for _ in range(3)):; t = w;return t", 2),
    "text that is an enum": ("return v if mode == 'fast' else -v", 2),
    "a median of infinities": ("return np.median([-np.inf, v])", 2),
    "a compensated sum": ("return math.fsum([1e100, v, -1e100])", 2),
    "a vectorized function": ("return np.vectorize(lambda t: t * 0.5 if t > 1 else -t)(x).sum()", 2),
    "float32 data": ("return np.sum((singles - v) ** 2) + singles @ np.array([v, v])", 2),
    "large integers as floats": ("return (stamps * v)[0] + 10**30 * (v + 1)", 2),
    "a cell of no dimensions": ("t = np.array(1.0);u = t;u += v;return t", 2),
}
#: These may be refused, or fail a guard.
INEXACT = {
    "an empty mean": (
        "u = [a for a in x if a > 0.1];try:; return sum(u) / len(u);except ZeroDivisionError:; return 0",
        0,
    ),
    "a complex power": ("return abs(float(v) ** 0.5)", -4),
    "a zip read twice": ("z = zip(x, x);return sum(a for a, _ in z) + sum(b for _, b in z)", 2),
    "a generator read in a loop": ("g = (w for w in x);t = 0;for _ in range(40):; t += sum(g);return t", 2),
    "a large integer": ("return 3 ** int(v) % 7", 55),
    "an integer that wraps": ("return (np.array([3, 3]) ** int(v))[0] * 1.0", 55),
    "bytes that wrap": ("return (small + (v > 0) * small)[0]", 2),
    "float32 arithmetic": ("return (singles * float(v))[0]", 3),
    "the last digits of data": ("return (stamps - int(v))[1] - (stamps - int(v))[0]", 2),
    "labels that align": ("return ((s * v) * backwards).sum()", 2),
    "an index that is a label": ("return backwards[int(v)]", 0),
    "a key on one path": ("d = {};if v > 0:; d['k'] = v;return len(d) + d.get('k', 7)", -1),
    "a list that grows in its loop": ("a = [v, 1];for w in a:; if len(a) < 4:;  a.append(w);return len(a)", 2),
    "an array of integers": ("a = np.array([max(0, v), 1]);a[0] = 0.5;return a[0]", -1),
    "the type of a first result": ("return np.vectorize(lambda t: max(0, t))(np.array([v, 0.5])).sum()", -1),
    "a view of known numbers": ("a = np.eye(2);d = np.diag(a);a[0, 0] = v;return d[0]", 2),
    "a view of real parts": ("z = x * (1 + 0j);z.real[0] = 5;return z[0].real", 2),
    "a copy in another order": ("m = np.outer(x, [1, 2]).T.repeat(2, 1).T * 2;m.ravel()[0] = 9;return m[0, 0]", 2),
    "knots out of order": ("return np.interp(0.7, [0, v, 1, 0.2, 2], [1, 2, 3, 4, 5])", 1.5),
    "NaN among keys": ("return sorted([2, np.sqrt(v), 1])[0]", -1),
    "the sum of two truths": ("t = v > 0 if v > 1 else 2.0;return t + t", 2),
    "the type of a number": ("return 1 if isinstance(max(0, v), int) else 2", -1),
    "the same object": ("a = x * 2;b = a if v > 0 else x * 3;return 1 if a is b else 2", 2),
}
RAISING = {
    "an unbound variable": ("if v > 0.01:; y = (v - 0.5) ** 2;return y", 0, UnboundLocalError),
    "a loop with no turn": ("for i in range(int(v * 3)):; y = v * i;return y", 0, UnboundLocalError),
    "a division by zero": ("return 1 / max(0, v - 0.001)", 0, ZeroDivisionError),
    "weights that cancel": ("return np.average([1, 2], weights=[v, v])", 0, ZeroDivisionError),
    "an overflow": ("return -math.exp(710 * v)", 1, OverflowError),
    "a sine of infinity": ("return math.sin(1 / v)", 0, ValueError),
    "a singular matrix": ("return np.linalg.solve([[v, 0], [0, 1]], [1, 1])[1]", 0, np.linalg.LinAlgError),
}


def function_of(name, body):
    lines = [line.replace(" ", "    ", len(line) - len(line.lstrip())) for line in ["v = x[0]", *body.split(";")]]
    return defined("def fun(x):\n" + "".join(f"    {line}\n" for line in lines), f"<{name}>", **NAMES)


@pytest.fixture(autouse=True)
def _quiet():
    with warnings.catch_warnings(action="ignore"):
        yield


@pytest.mark.parametrize("name", EXACT)
def test_it_compiles_to_the_same(name):
    fun, x = function_of(name, EXACT[name][0]), np.array([EXACT[name][1]], dtype=float)
    values, guards = values_and_guards(fun, x[None])
    assert (values[0], guards[0]) == (pytest.approx(fun(x), rel=1e-12, nan_ok=True), False)


@pytest.mark.parametrize("name", INEXACT)
def test_it_is_not_compiled_to_anything_else(name):
    fun, x = function_of(name, INEXACT[name][0]), np.array([INEXACT[name][1]], dtype=float)
    assert cardumen.check(fun, [(x[0] - 1e-3, x[0] + 1)], at=x).value == pytest.approx(fun(x), rel=1e-12)
    try:
        values, guards = values_and_guards(fun, x[None])
    except UntraceableError:
        return
    assert guards[0] or values[0] == pytest.approx(fun(x), rel=1e-12)


@pytest.mark.parametrize("name", RAISING)
def test_it_raises_where_python_does(name):
    body, at, error = RAISING[name]
    with pytest.raises(error):
        cardumen.check(function_of(name, body), [(0.5, 0.9)], at=[at])


@pytest.mark.parametrize(
    ("body", "bounds", "least"),
    [
        ("return np.sqrt(s - v).sum()", [(-20, 1.5)], math.sqrt(0.5) + math.sqrt(1.5) + math.sqrt(2.5)),
        (INEXACT["an empty mean"][0], [(0, 1)] * 2, 0),
        (EXACT["a NaN made an integer"][0], [(0, 1)], -1),
        (EXACT["late binding"][0], [(0, 1)], -0.5),
    ],
)
def test_the_search_finds_the_optimum_of_the_real_function(body, bounds, least):
    assert cardumen.minimize(function_of(body, body), bounds, seed=1).fun == pytest.approx(least, abs=1e-9)


@pytest.mark.parametrize("algorithm", ["auto", "de"])
def test_the_search_raises_where_python_does(algorithm):
    with pytest.raises(UnboundLocalError):
        cardumen.minimize(
            function_of("unbound", RAISING["an unbound variable"][0]), [(0, 1)], algorithm=algorithm, seed=1
        )


def test_a_guard_that_fails_in_the_search_names_its_line():
    fun = function_of("root", "u = float(v);return abs(u ** 0.5) + u")
    with pytest.warns(cardumen.CompileWarning, match=r"line 4: at x = \[-.*is complex"):
        result = cardumen.minimize(fun, [(-4, 1000)], seed=1)
    assert (result.compiled, result.fun) == (False, pytest.approx(-2))


def test_numpy_that_is_set_to_raise_is_obeyed():
    fun = function_of("raising", "try:; return np.log(v);except Exception:; return -9")
    with np.errstate(all="raise"):
        assert cardumen.check(fun, [(0.5, 1)], at=[-1]).value == -9
    with warnings.catch_warnings(action="error"):
        assert cardumen.check(fun, [(0.5, 1)], at=[-1]).value == -9
