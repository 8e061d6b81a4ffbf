"""Ufuncs of complex numbers, from those of their parts."""

from __future__ import annotations

import numpy as np

from cardumen._compiler.scalars import COMPLEX, KINDS, Complex, kind_of, parts_of, select
from cardumen._compiler.tape import Rule, Value

_LARGEST_MULTIPLIED_POWER = 100


def _of_parts(function: Rule) -> Rule:
    return lambda *numbers: function(*(part for number in numbers for part in parts_of(number)))


def _multiply(z: Value, w: Value) -> Complex:
    (a, b), (c, d) = parts_of(z), parts_of(w)
    if kind_of(z) != COMPLEX:
        return Complex(a * c, a * d)
    return Complex(a * c, b * c) if kind_of(w) != COMPLEX else Complex(a * c - b * d, a * d + b * c)


def _divide(a: Value, b: Value, c: Value, d: Value) -> Complex:
    """Scaled by the divisor's larger part, so that its square cannot overflow."""
    size = np.maximum(abs(c), abs(d))
    c, d = np.divide(c, size), np.divide(d, size)
    square = (c * c + d * d) * size
    return Complex((a * c + b * d) / square, (b * c - a * d) / square)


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
    "divide": _divide,
    "negative": lambda a, b: Complex(-a, -b),
    "positive": Complex,
    "conjugate": lambda a, b: Complex(a, -b),
    "absolute": np.hypot,
    "sqrt": _sqrt,
    "exp": lambda a, b: Complex(np.exp(a) * np.cos(b), np.exp(a) * np.sin(b)),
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
    "multiply": _multiply,
    "power": _power,
    "square": lambda z: z * z,
    "reciprocal": lambda z: 1 / z,
    "log10": lambda z: np.log(z) / np.log(10),
    "tan": lambda z: -1j * np.tanh(1j * z),
}
