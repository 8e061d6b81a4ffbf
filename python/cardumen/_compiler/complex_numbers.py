"""Ufuncs of complex numbers, from those of their parts."""

from __future__ import annotations

import numpy as np

from cardumen._compiler.number_types import KINDS
from cardumen._compiler.rules import Rule, Value
from cardumen._compiler.scalars import Complex, parts_of, select

_LARGEST_MULTIPLIED_POWER = 100


def _of_parts(function: Rule) -> Rule:
    return lambda *numbers: function(*(part for number in numbers for part in parts_of(number)))


def _multiply(a: Value, b: Value, c: Value, d: Value) -> Complex:
    """A real factor counts as complex, as in NumPy. That decides the sign of a zero, and so the branch of a root."""
    return Complex(a * c - b * d, a * d + b * c)


def _divide(a: Value, b: Value, c: Value, d: Value) -> Complex:
    """Smith's method (1962), as in NumPy, so that infinite parts give what they do there."""
    is_wide = abs(c) >= abs(d)
    larger, smaller = select(is_wide, c, d), select(is_wide, d, c)
    ratio = np.divide(smaller, larger)
    scale = np.divide(1, larger + smaller * ratio)
    real, imag = select(is_wide, a + b * ratio, a * ratio + b), select(is_wide, b - a * ratio, b * ratio - a)
    is_zero = (c == 0) & (d == 0)
    return Complex(select(is_zero, a * np.inf, real * scale), select(is_zero, b * np.inf, imag * scale))


def _power(z: Value, w: Value) -> Value:
    if type(w) in KINDS and w.imag == 0 and float(w.real).is_integer() and abs(w) <= _LARGEST_MULTIPLIED_POWER:
        n = int(w.real)
        if n <= 1:
            return 1 / _power(z, -n) if n < 0 else z if n else complex(1)
        half = _power(z, n // 2)
        return half * half * z if n % 2 else half * half
    return select(z == 0, select(w == 0, complex(1), complex(0)), np.exp(w * np.log(z + 0j)))


def _sqrt(a: Value, b: Value) -> Complex:
    larger = np.sqrt((np.hypot(a, b) + abs(a)) / 2)
    smaller = select(larger == 0, 0.0, abs(b) / (2 * larger))
    return Complex(select(a >= 0, larger, smaller), np.copysign(select(a >= 0, smaller, larger), b))


def _tanh(a: Value, b: Value) -> Value:
    real, imag = np.tanh(a), np.tan(b)
    return _divide(real, imag, 1.0, real * imag)


_OF_PARTS: dict[str, Rule] = {
    "add": lambda a, b, c, d: Complex(a + c, b + d),
    "subtract": lambda a, b, c, d: Complex(a - c, b - d),
    "multiply": _multiply,
    "divide": _divide,
    "negative": lambda a, b: Complex(-a, -b),
    "positive": Complex,
    "conjugate": lambda a, b: Complex(a, -b),
    "absolute": np.hypot,
    "sqrt": _sqrt,
    "exp": lambda a, b: Complex(np.exp(a) * np.cos(b), select(b == 0, b, np.exp(a) * np.sin(b))),
    "log": lambda a, b: Complex(np.log(np.hypot(a, b)), np.arctan2(b, a)),
    "sin": lambda a, b: Complex(np.sin(a) * np.cosh(b), np.cos(a) * np.sinh(b)),
    "cos": lambda a, b: Complex(np.cos(a) * np.cosh(b), -np.sin(a) * np.sinh(b)),
    "sinh": lambda a, b: Complex(np.sinh(a) * np.cos(b), np.cosh(a) * np.sin(b)),
    "cosh": lambda a, b: Complex(np.cosh(a) * np.cos(b), np.sinh(a) * np.sin(b)),
    "tanh": _tanh,
    "equal": lambda a, b, c, d: (a == c) & (b == d),
    "not_equal": lambda a, b, c, d: (a != c) | (b != d),
    "isnan": lambda a, b: np.isnan(a) | np.isnan(b),
    "isinf": lambda a, b: np.isinf(a) | np.isinf(b),
    "isfinite": lambda a, b: np.isfinite(a) & np.isfinite(b),
}

COMPLEX_FUNCTIONS: dict[str, Rule] = {name: _of_parts(function) for name, function in _OF_PARTS.items()} | {
    "power": _power,
    "square": lambda z: z * z,
    "reciprocal": lambda z: 1 / z,
    "log10": lambda z: np.log(z) / np.log(10),
    "tan": lambda z: -1j * np.tanh(1j * z),
}
