"""The functions of math and cmath, which raise where NumPy's give NaN or an infinity."""

from __future__ import annotations

import cmath
import functools
import math

import numpy as np

from cardumen._compiler.arithmetic import apply, both, either
from cardumen._compiler.arrays import as_array
from cardumen._compiler.paths import fault
from cardumen._compiler.python_functions import number
from cardumen._compiler.scalars import COMPLEX, FLOAT, INT, Complex, cast
from cardumen._compiler.tape import RULES, Rule, Value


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
    "power": lambda x, y: either(both(x < 0, np.floor(y) != y), both(x == 0, y < 0)),
    "fmod": lambda _, y: y == 0,
    **dict.fromkeys(("gamma", "gammaln"), lambda x: both(x <= 0, np.floor(x) == x)),
}
_MAY_OVERFLOW = frozenset({"exp", "exp2", "expm1", "sinh", "cosh", "power", "gamma"})


def _of_math(name: str) -> Rule:
    def compute(*args: Value) -> Value:
        operands = [number(each, FLOAT) for each in args]
        if name in _OUTSIDE_DOMAIN:
            fault(_OUTSIDE_DOMAIN[name](*operands), ValueError)
        result = apply(name, *operands)
        if name in _MAY_OVERFLOW:
            fault(_overflows(result, *operands), OverflowError)
        return cast(result, INT) if name in ("floor", "ceil", "trunc") else result

    return compute


for _name in (
    "sqrt cbrt exp exp2 expm1 log2 log10 log1p sin cos tan sinh cosh tanh asin acos atan atan2 asinh acosh atanh pow "
    "fabs fmod copysign floor ceil trunc degrees radians isnan isinf isfinite erf erfc gamma"
).split():
    RULES[getattr(math, _name)] = _of_math(
        "power" if _name == "pow" else f"arc{_name[1:]}" if _name[0] == "a" else _name
    )
for _name in "exp log log10 sqrt sin cos tan sinh cosh tanh isnan isinf isfinite".split():
    RULES[getattr(cmath, _name)] = lambda z, name=_name: apply(name, number(z, COMPLEX))

RULES[math.lgamma] = _of_math("gammaln")
RULES[math.log] = (
    lambda x, base=None: _of_math("log")(x) if base is None else _of_math("log")(x) / _of_math("log")(base)
)
RULES[math.hypot] = lambda *sides: abs(functools.reduce(_of_math("hypot"), sides))
RULES[math.dist] = lambda p, q: RULES[np.linalg.norm](as_array(p) - as_array(q))
RULES[math.isclose] = lambda a, b, rel_tol=1e-9, abs_tol=0.0: either(
    a == b, abs(a - b) <= np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol)
)
RULES[cmath.phase] = RULES[np.angle]
RULES[cmath.polar] = lambda z: (abs(z), RULES[np.angle](z))
RULES[cmath.rect] = lambda r, phi: Complex(r * np.cos(phi), r * np.sin(phi))
