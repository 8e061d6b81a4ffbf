"""Seeded random programs, compiled and held against Python and NumPy themselves."""

import os
import random

import numpy as np
import pytest
from compiled import BOUNDS, assert_agrees_with_numpy, defined

import cardumen

CASES = 50 * int(os.environ.get("CARDUMEN_CASES", "4"))
NUMBERS, SHORT, LONG = ("a", "b", "c"), ("u", "v"), ("p", "q")


class Writer:
    """Values stay small, and conditions are far from ties that rounding could turn."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters = []

    def pick(self, *makers):
        return self.random.choice(makers)()

    def name(self, names):
        return self.random.choice(names)

    def index(self, length):
        fixed = self.random.randrange(-length, length)
        counted = [lambda: f"({self.name(self.counters)} * 2 + {fixed}) % {length}"] * 3 if self.counters else []
        return self.pick(lambda: str(fixed), lambda: f"int(x[{fixed % 6}] * 1.3)", *counted)

    def number(self, depth=2):
        if depth == 0:
            return self.pick(
                lambda: self.name(NUMBERS),
                lambda: self.name([*self.counters, "1", "0.37", "-2"]),
                lambda: f"x[{self.index(6)}]",
                lambda: f"{self.name(SHORT)}[{self.index(6)}]",
                lambda: f"{self.name(LONG)}[{self.index(24)}]",
                lambda: self.name(["items[-1]", "len(items)", "pair[0]", "pair[1]"]),
            )
        a, b = self.number(depth - 1), self.number(depth - 1)
        return self.pick(
            lambda: f"({a} {self.name('+-*')} {b})",
            lambda: f"{self.name(['max', 'min', 'np.maximum', 'math.hypot', 'helper'])}({a}, {b})",
            lambda: f"{self.name(['abs', 'math.sin', 'np.tanh', 'float'])}({a})",
            lambda: f"({a} if {self.condition()} else {b})",
            lambda: f"np.{self.name(['mean', 'max', 'min'])}({self.array(self.name([SHORT, LONG]), depth - 1)})",
            lambda: f"np.sum({(name := self.name(LONG))}[{name} > 0.123])",
            lambda: f"sum(w * {a} for w in {self.name(SHORT)} if w < 0.321)",
        )

    def array(self, names, depth=2):
        if depth == 0:
            other = "x" if names is SHORT else "np.tile(u, 4)"
            return self.name([*names, *names, other, f"DATA[:{6 if names is SHORT else 24}]"])
        a, b = self.array(names, depth - 1), self.array(names, depth - 1)
        return self.pick(
            lambda: f"({a} {self.name('+-*')} {self.name([b, self.number(0)])})",
            lambda: f"np.{self.name(['cos', 'sort', 'flip', 'cumsum'])}({a})",
            lambda: f"np.roll({a}, {self.random.randrange(-3, 4)})",
            lambda: f"np.where({a} > 0.123, {b}, {self.number(0)})",
            lambda: f"{a}.reshape(2, -1).T.ravel()",
        )

    def condition(self):
        def test():
            return f"{self.number(0)} {self.name('<>')} {self.name(['0.123', '-0.456', '0.789'])}"

        return self.pick(test, test, lambda: f"({test()} {self.name(['and', 'or', 'and not'])} {test()})")

    def simple(self):
        names = self.name([SHORT, LONG])
        target, length = self.name(names), 6 if names is SHORT else 24
        return self.pick(
            lambda: f"{self.name(NUMBERS)} {self.name(['=', '+='])} math.sin({self.number()})",
            lambda: f"{self.name(NUMBERS)} = {self.name(['0', '2', 'True'])} + 0",
            lambda: f"{target} {self.name(['=', '+='])} np.sin({self.array(names)})",
            lambda: f"{target}[{self.index(length)}] {self.name(['=', '-='])} np.tanh({self.number()})",
            lambda: f"{target}[1::2] = np.cos({self.array(names)}[::2])",
            lambda: f"{target}[{target} > 0.456] *= 0.5",
            lambda: self.name(
                [f"{names[0]}, {names[1]} = {names[1]}, {names[0]}", f"{names[0]} = {names[1]}", "u = p[3:9]"]
            ),
            lambda: f"items.append(np.sin({self.number()}))" if self.random.random() < 0.3 else "pass",
            lambda: f"pair[{self.index(2) if self.counters else 1}] = np.cos({self.number()})".replace(
                "* 1.3", "* 0.6"
            ),
        )

    def block(self, depth, in_loop=False):
        return [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        def indented(head, lines):
            return [head, *(f"    {line}" for line in lines)]

        def branch():
            otherwise = indented("else:", self.block(depth - 1, in_loop)) if self.random.random() < 0.5 else []
            return indented(f"if {self.condition()}:", self.block(depth - 1, in_loop)) + otherwise

        def leave():
            way = self.name([f"return {self.number(1)} + p.sum()", *(["break", "continue"] * 2 if in_loop else [])])
            return indented(f"if {self.condition()} and {self.condition()}:", [way])

        def loop():
            counter = f"i{len(self.counters)}"
            count = self.name(["2", "5", "7", "int(abs(x[0]) * 3.3)", *(f"{each} + 1" for each in self.counters)])
            self.counters.append(counter)
            body = self.block(depth - 1, True)
            self.counters.pop()
            if self.random.random() < 0.7:
                return indented(f"for {counter} in range({count}):", body)
            return [f"{counter} = 0", *indented(f"while {counter} < {count}:", [f"{counter} += 1", *body])]

        return self.pick(*[lambda: [self.simple()]] * 3, *([branch, leave, loop, loop] if depth else []))

    def function(self):
        lines = ["a, b, c = x[0], 0, 1.5", "u, v, p, q = x * 1.1, np.zeros(6), DATA * x[1], np.ones(24)"]
        lines += ["items, pair = [x[2]], [0.5, x[3]]", *self.block(3), *self.block(3)]
        lines += [
            "return a + 2 * b + 3 * c + (u + 2 * v) @ DATA[:6] + (p + 2 * q) @ DATA + sum(items) + pair[0] - pair[1]"
        ]
        helper = "def helper(a, b):\n    if a > 0.123:\n        return b\n    return a - b\n"
        return helper + "def fun(x):\n" + "".join(f"    {line}\n" for line in lines)


def generated(seed):
    text = Writer(seed).function()
    return defined(text, f"<generated {seed}>", DATA=np.cos(np.arange(24) * 1.7)), text


@pytest.mark.parametrize("first", range(0, CASES, 50))
def test_a_generated_function_compiles_to_what_numpy_computes(first):
    refusals = {}
    for seed in range(first, first + 50):
        fun, text = generated(seed)
        try:
            assert_agrees_with_numpy(fun, count=30, rtol=1e-8)
        except cardumen.CompileError as error:
            refusals[seed] = error.reason
        except AssertionError as error:
            raise AssertionError(f"seed {seed}\n{text}") from error
    # These programs give arrays second names and lists varying lengths, which compiled code cannot always follow.
    assert {seed: reason for seed, reason in refusals.items() if "copy" not in reason and "length" not in reason} == {}
    assert len(refusals) <= 20


@pytest.mark.parametrize("first", range(0, CASES, 100))
def test_a_generated_function_has_the_same_bits_on_every_device(first):
    candidates = (generated(seed) for seed in range(first, first + 100))
    fun = next(fun for fun, text in candidates if "for i1" in text and cardumen.check(fun, BOUNDS))
    options = {"algorithm": "de", "population": 37, "generations": 3, "seed": 1}
    fingerprints = {row.fingerprint for row in cardumen.compare(fun, BOUNDS, **options).rows}
    assert fingerprints == {None, cardumen.minimize(fun, BOUNDS, device="interpreter", **options).fingerprint}
