"""The functions of math and cmath, which raise where NumPy's give NaN or an infinity."""

from __future__ import annotations

import cmath
import functools
import math

import numpy as np

from cardumen._compiler.arithmetic import apply, both, either, opposite
from cardumen._compiler.casts import number
from cardumen._compiler.guards import guard, is_finite
from cardumen._compiler.number_types import COMPLEX, FLOAT
from cardumen._compiler.operators import on_numbers, real_power
from cardumen._compiler.paths import overflow, raise_if
from cardumen._compiler.rules import FUNCTIONS, Rule, Value, rule
from cardumen._compiler.scalars import Complex, as_python
from cardumen._compiler.sequences import indexed


def _overflows(result: Value, *operands: Value) -> Value:
    return functools.reduce(both, map(np.isfinite, operands), np.isinf(result))


#: Where `math` raises ValueError, and NumPy gives NaN or an infinity.
_OUTSIDE_DOMAIN: dict[str, Rule] = {
    "sqrt": lambda x: x < 0,
    **dict.fromkeys(("log", "log2", "log10"), lambda x: x <= 0),
    "log1p": lambda x: x <= -1,
    **dict.fromkeys(("arcsin", "arccos"), lambda x: abs(x) > 1),
    "arccosh": lambda x: x < 1,
    "arctanh": lambda x: abs(x) >= 1,
    **dict.fromkeys(("sin", "cos", "tan"), np.isinf),
    "power": lambda x, y: both(
        either(both(x < 0, np.floor(y) != y), both(x == 0, y < 0)), both(is_finite(x), is_finite(y))
    ),
    "fmod": lambda x, y: both(either(y == 0, np.isinf(x)), both(x == x, y == y)),
    "gamma": lambda x: both(x <= 0, np.floor(x) == x),
    "gammaln": lambda x: both(both(x <= 0, np.floor(x) == x), is_finite(x)),
}
_MAY_OVERFLOW = frozenset({"exp", "exp2", "expm1", "sinh", "cosh", "power", "gamma", "gammaln"})


def _of_math(name: str) -> Rule:
    def compute(*args: Value) -> Value:
        operands = [number(each, FLOAT) for each in args]
        if name in _OUTSIDE_DOMAIN:
            raise_if(_OUTSIDE_DOMAIN[name](*operands), ValueError)
        result = real_power(*operands) if name == "power" else apply(name, *operands)
        if name in _MAY_OVERFLOW:
            overflow(_overflows(result, *operands))
        return as_python(result)

    return compute


def _of_cmath(function: Rule) -> Rule:
    def compute(*args: Value) -> Value:
        result = function(*args)
        guard(opposite(functools.reduce(both, map(is_finite, (result, *args)))), "cmath meets an infinity or NaN")
        return as_python(result)

    return compute


for _name in (
    "sqrt cbrt exp exp2 expm1 log2 log10 log1p sin cos tan sinh cosh tanh asin acos atan atan2 asinh acosh atanh pow "
    "fabs fmod copysign degrees radians isnan isinf isfinite erf erfc gamma"
).split():
    FUNCTIONS[getattr(math, _name)] = _of_math(
        "power" if _name == "pow" else f"arc{_name[1:]}" if _name[0] == "a" else _name
    )
for _name in "exp log log10 sqrt sin cos tan sinh cosh tanh".split():
    FUNCTIONS[getattr(cmath, _name)] = _of_cmath(lambda z, *, name=_name: apply(name, number(z, COMPLEX)))
for _name in ("isnan", "isinf", "isfinite"):
    FUNCTIONS[getattr(cmath, _name)] = lambda z, *, name=_name: as_python(apply(name, number(z, COMPLEX)))


@rule(math.log)
def logarithm(x: Value, base: Value = None) -> Value:
    natural = _of_math("log")(x)
    return natural if base is None else on_numbers("truediv", natural, _of_math("log")(base))


@rule(math.hypot)
def hypotenuse(*sides: Value) -> Value:
    return functools.reduce(_of_math("hypot"), sides) if len(sides) > 1 else _of_math("fabs")(*sides)


@rule(math.isclose)
def is_close(a: Value, b: Value, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> Value:
    a, b = number(a, FLOAT), number(b, FLOAT)
    raise_if(either(rel_tol < 0, abs_tol < 0), ValueError)
    is_near = abs(a - b) <= np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol)
    return as_python(either(a == b, both(is_near, both(is_finite(a), is_finite(b)))))


FUNCTIONS[math.lgamma] = _of_math("gammaln")
FUNCTIONS[math.dist] = lambda p, q: hypotenuse(
    *(apply("subtract", number(a, FLOAT), number(b, FLOAT)) for a, b in zip(indexed(p), indexed(q), strict=True))
)
FUNCTIONS[cmath.phase] = lambda z: as_python(FUNCTIONS[np.angle](number(z, COMPLEX)))
FUNCTIONS[cmath.polar] = lambda z: (_of_cmath(abs)(number(z, COMPLEX)), FUNCTIONS[cmath.phase](z))
FUNCTIONS[cmath.rect] = _of_cmath(lambda r, phi: Complex(r * np.cos(phi), r * np.sin(phi)))
