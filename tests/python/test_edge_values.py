"""Seeded random programs at edge values. Compiled code must give what CPython gives, or fail a guard.

Only exactly rounded operations feed the variables, so that the two can be compared to the last digits.
"""

import collections
import linecache
import math
import os
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from compiled import defined, values_and_guards

from cardumen._compiler.tape import UntraceableError

CASES = 100 * int(os.environ.get("CARDUMEN_CASES", "4"))
EDGES = [0.0, 0.0, 1.0, -1.0, 2.0, 3.0, 0.5, -0.5, 1.115, 2.675, -2.5, 7.0, 40.0, 55.0, 800.0, 0.1, 1e-300]
EXTREMES = [1e9, 2.0**53, 1e17, -1e200, 1e308, math.inf, -math.inf, math.nan]
NAMES = ("a", "b", "c", "d")
ERRORS = ("ZeroDivisionError", "ValueError", "OverflowError", "IndexError", "ArithmeticError", "Exception", "NameError")
DATA = {
    "SERIES": pd.Series([1.0, 2, math.nan, 4], index=[3, 1, 0, 2]),
    "BYTES": np.array([200, 3, 100], dtype=np.uint8),
    "SINGLES": np.array([0.1, 3e38, 2], dtype=np.float32),
    "TABLE": [1, 2.5, 0, 3, -1.0, 7, 2, 0.0, 4, 5],
}


class Writer:
    def __init__(self, seed, has_source=True):
        self.has_source = has_source
        self.random = random.Random(seed)
        self.counters = []

    def one(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def atom(self):
        place = self.random.randrange(4)
        return self.one(
            *(lambda: self.one(*NAMES, *self.counters),) * 4,
            *(f"x[{place}]", f"float(x[{place}])", f"float(x[{place}])"),
            lambda: self.one("0", "1", "2", "3", "0.0", "0.5", "(-1)", "True", "10**9", "10**20", "np.float64(2)"),
            lambda: self.one("items[-1]", "len(items)", "whole[0]", "v[1]", "late", "table['k']", "int(x[3])"),
        )

    def number(self, depth=2):
        if depth == 0:
            return self.atom()
        a, b = self.number(depth - 1), self.number(self.random.randrange(depth))
        return self.one(
            *(lambda: f"({a} {self.one('+', '-', '*', '/', '//', '%')} {b})",) * 5,
            lambda: f"({a} ** {self.one('2', '2', '-1', '1', '0')})",
            lambda: f"({self.one('3', '-2')} ** min(abs(int({a})), 70) % 7)",
            lambda: f"{self.one('max', 'min', 'np.maximum', 'np.multiply', 'np.fmod', 'math.fmod')}({a}, {b})",
            lambda: f"{self.one('abs', 'float', 'int', 'round', 'bool', '-', 'math.floor', 'math.sqrt')}({a})",
            lambda: f"{self.one('np.floor', 'np.sqrt', 'np.sign', 'np.float64', 'np.square', 'math.ceil')}({a})",
            lambda: f"round({a}, {self.one(2, 1, 0, -1)})",
            lambda: f"({a} if {self.condition()} else {b})",
            lambda: f"({a} {self.one('<', '==', 'or', 'and', '>=')} {b})",
            lambda: self.reduction(a, b),
            lambda: self.one(f"TABLE[int({a})]", f"v[int({a})]", f"({a}, {b}, 1)[int(x[3])]", f"BYTES[int({a})]"),
        )

    def reduction(self, a, b):
        pair, test = f"[{a}, {b}]", f"w > {self.atom()}"
        return self.one(
            lambda: f"{self.one('sum', 'min', 'np.sum', 'np.max', 'np.median', 'math.prod', 'np.argmin')}({pair})",
            lambda: f"{self.one('sum', 'max', 'len', 'np.size')}([w for w in ({a}, {b}) if {test}])",
            lambda: f"{self.one('min', 'any', 'all', 'next')}({a} / w for w in items if {test})",
            lambda: f"{self.one('np.max', 'max', 'len', 'np.min')}(v[v > {a}])",
            lambda: f"sorted({pair})[0]",
            lambda: f"(np.array({pair}) {self.one('//', '*', '%', '+')} {self.atom()})[1]",
            lambda: f"np.where(x[0] > 0, {a}, {b})",
            lambda: f"(SERIES * {a}).{self.one('max', 'min')}()",
            lambda: f"({self.one('BYTES', 'SINGLES', 'whole')} {self.one('+', '*', '//')} {a})[1]",
            lambda: f"(v * {a}).astype(int)[2]",
        )

    def inexact(self):
        a, b = self.number(1), self.number(0)
        return self.one(
            lambda: f"math.{self.one('exp', 'log', 'atan', 'acos', 'cosh', 'log1p', 'atanh', 'lgamma', 'erf')}({a})",
            lambda: f"math.{self.one('pow', 'hypot', 'log', 'isclose')}({a}, {b})",
            lambda: f"({a} ** {self.one(b, '0.5', '1.5', '3')})",
            lambda: f"np.{self.one('exp', 'log', 'tanh')}({a})",
            lambda: f"np.{self.one('std', 'var')}(x[x > {a}], ddof=1)",
            lambda: f"np.{self.one('sum', 'mean', 'std')}(np.sqrt(SERIES - {a}))",
            lambda: f"(SERIES / {a}).{self.one('sum', 'mean', 'prod')}()",
            lambda: f"np.{self.one('percentile', 'quantile')}(abs(x), 0.7)",
            lambda: f"np.interp({a}, [0, 1, 2], abs(x[:3]))",
        )

    def condition(self):
        return self.one(
            *(lambda: f"{self.atom()} {self.one('<', '>', '==', '!=')} {self.atom()}",) * 3,
            lambda: f"0 < {self.atom()} < 3 or not {self.atom()}",
            lambda: f"isinstance({self.atom()}, (int, float, np.number, np.bool_))",
        )

    def simple(self):
        name = self.one(*NAMES)
        return self.one(
            *(lambda: f"{name} {self.one('=', '=', '+=', '*=', '-=')} {self.number()}",) * 6,
            *(lambda: f"loose += np.arctan(abs({self.inexact()}) * 1.0)",) * 2,
            lambda: f"late = {self.number(1)}",
            lambda: f"items.append({self.number(1)})" if not self.counters else f"items[0] = {self.number(1)}",
            lambda: f"{self.one('whole[0]', 'v[1]', 'v[1:]', 'items[-1]')} {self.one('=', '+=')} {self.number(1)}",
            lambda: f"table[{self.one(*map(repr, 'kkkn'))}] = {self.number(1)}",
            lambda: self.one(
                f"{name} = len(table)",
                f"{name} = [lambda: k for k in range(3)][0]()",
                f"{name} = sum(p for p, _ in pairs)",
                f"{name} = read()",
                f"{name} = sum(k * w for k, w in enumerate(w + {name} for w in x[:2]))",
                f"{name} = sum(k * w for k, w in zip((1, 2), (1 / float(w) for w in x)))",
            ),
        )

    def block(self, depth):
        return [line for _ in range(self.random.randint(1, 2)) for line in self.statement(depth)]

    def statement(self, depth):
        def nested(head):
            return [head, *(f"    {line}" for line in self.block(depth - 1))]

        def loop():
            counter = f"i{len(self.counters)}"
            over = self.one("range(2)", "range(6)", "range(min(int(x[3]), 9))", "TABLE", "items", "v.tolist()")
            self.counters.append(counter)
            lines = nested(f"for {counter} in {over}:")
            self.counters.pop()
            return lines + self.one([], [], [f"    if {self.condition()}:", "        break"])

        simple = [lambda: [self.simple()]]
        return self.one(
            *simple * 3,
            *simple * 3
            if depth == 0
            else (
                lambda: nested(f"if {self.condition()}:") + self.one([], lambda: nested("else:")),
                *[lambda: nested("try:") + nested(f"except {self.one(*ERRORS)}:")] * self.has_source,
                loop,
            ),
        )

    def function(self):
        lines = ["a, b, c, d, loose = x[0], 0, 1.5, float(x[1]), 0.0", "v, whole = x * 2, np.array([1, 2])"]
        lines += ["items, table, pairs = [x[2], 1], {'k': 2}, zip(x, x)", "read = lambda: a"]
        lines += ["if x[0] != 7:" if self.has_source else "if True:", "    late = 1", *self.block(2), *self.block(2)]
        results = "float(a), float(b), float(c), float(d), float(late), float(items[-1]), v[1], whole[0] * 1.0, loose"
        return "def fun(x):\n" + "".join(
            f"    {line}\n" for line in [*lines, f"return np.array([{results}])[int(x[4])]"]
        )


def points_for(seed):
    """The last variable picks the result to be read."""
    draw = random.Random(seed)
    rows = [[draw.choice(EXTREMES if draw.random() < 0.1 else EDGES) for _ in range(4)] for _ in range(24)]
    return np.array([[*row, k] for row in rows for k in range(9)])


def in_cpython(fun, x):
    try:
        return fun(x.copy())
    except Exception as error:
        return error


def outcomes_of(seed, name):
    """For each point: "same", "raises" where both do, "guard" where only compiled code gives up, or else "refused"."""
    text = Writer(seed, name != "<stdin>").function()
    fun, points = defined(text, name, **DATA), points_for(seed)
    if name == "<stdin>":
        del linecache.cache[name]
    try:
        values, guards = values_and_guards(fun, points)
    except UntraceableError:
        return ["refused"] * len(points)
    outcomes = []
    for x, value, has_failed in zip(points, values, guards, strict=True):
        expected = in_cpython(fun, x)
        raises = isinstance(expected, Exception)
        is_same = not raises and value == pytest.approx(
            expected, rel=1e-9 if x[4] == 8 else 1e-14, abs=1e-9 * (x[4] == 8), nan_ok=True
        )
        assert has_failed or is_same, f"seed {seed}: at {x.tolist()}, {value!r} for {expected!r}\n{text}"
        outcomes.append("same" if not has_failed else "raises" if raises else "guard")
    return outcomes


@pytest.mark.parametrize("has_source", [True, False])
@pytest.mark.parametrize("first", range(0, CASES, 200))
def test_compiled_code_gives_what_cpython_gives_or_fails_a_guard(first, has_source):
    outcomes = collections.Counter()
    with warnings.catch_warnings(action="ignore"):
        for seed in range(first, first + (200 if has_source else 50)):
            outcomes.update(outcomes_of(seed, f"<edges {seed}>" if has_source else "<stdin>"))
    # A compiler that refused everything, or whose guards always failed, would pass the rest.
    assert outcomes["same"] > outcomes.total() * (0.3 if has_source else 0.1)
    assert outcomes["guard"] < outcomes["same"] / 5
