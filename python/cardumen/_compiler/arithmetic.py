"""NumPy's ufuncs, on single numbers."""

from __future__ import annotations

import math
import operator

import numpy as np

from cardumen import _core
from cardumen._compiler.complex_numbers import COMPLEX_FUNCTIONS
from cardumen._compiler.scalars import (
    BOOL,
    COMPLEX,
    FLOAT,
    INT,
    KINDS,
    NARROW,
    Index,
    Kind,
    Scalar,
    bounded,
    cast,
    combined,
    divided,
    kind_of,
    narrow,
    node,
    range_of,
    select,
    type_for,
)
from cardumen._compiler.special_functions import SPECIAL_FUNCTIONS
from cardumen._compiler.tape import Rule, UntraceableError, Value, tape

_COMPARISONS = {
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
}
_BITWISE = {"bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor", "left_shift": "shl", "right_shift": "shr"}
_LOGICAL = {"logical_and": "and", "logical_or": "or", "logical_xor": "xor", "logical_not": "not"}
_ON_TRUTHS = {"add": "or", "maximum": "or", "multiply": "and", "minimum": "and", "invert": "not", **_BITWISE}
_KEEP_WHOLE = {
    *("add", "subtract", "multiply", "floor_divide", "remainder", "power", "negative", "positive", "absolute"),
    *("square", "sign", "minimum", "maximum", "fmin", "fmax", "fmod", "conjugate", "invert", *_BITWISE),
}
_GIVE_TRUTHS = {*_COMPARISONS, *_LOGICAL, "isnan", "isinf", "isfinite"}
_ENGINE_NAMES = {"absolute": "abs", "fabs": "abs", "float_power": "power", "deg2rad": "radians", "rad2deg": "degrees"}

#: Made of the engine's own.
_COMPOSED: dict[str, Rule] = {
    "positive": lambda x: x,
    "conjugate": lambda x: x,
    "reciprocal": lambda x: 1 / x,
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
    "fmin": lambda a, b: select((a < b) | np.isnan(b), a, b),
    "fmax": lambda a, b: select((a > b) | np.isnan(b), a, b),
    "fmod": lambda a, b: np.copysign(abs(a) % abs(b), a),
    "heaviside": lambda x, at_zero: select(x == 0, at_zero, np.maximum(np.sign(x), 0.0)),
    "logaddexp": lambda a, b: select(a == b, a + math.log(2), np.maximum(a, b) + np.log1p(np.exp(-abs(a - b)))),
    **SPECIAL_FUNCTIONS,
}

CHEAP = frozenset({*_KEEP_WHOLE, *_GIVE_TRUTHS} - {"floor_divide", "remainder", "power", "fmod"})
NAMES = frozenset({*_KEEP_WHOLE, *_GIVE_TRUTHS, *_ENGINE_NAMES, *_COMPOSED, *_core.function_names} - {"abs"})


def result_kind(name: str, kind: Kind) -> Kind:
    """Of a function whose operands are at most of `kind`."""
    if name in _GIVE_TRUTHS or (kind == BOOL and name in _ON_TRUTHS):
        return BOOL
    if kind == COMPLEX:
        return FLOAT if name == "absolute" else COMPLEX
    return INT if kind <= INT and name in _KEEP_WHOLE else FLOAT


def apply(name: str, *operands: Value) -> Value:
    kinds = [KINDS.get(type(operand)) for operand in operands]
    if None not in kinds:
        if name in SPECIAL_FUNCTIONS:
            return float(SPECIAL_FUNCTIONS[name](*map(np.float64, operands)))
        return getattr(np, name)(*operands).item()
    kind = max(map(kind_of, operands))
    if name in _LOGICAL or (kind == BOOL and name in _ON_TRUTHS):
        return _logic(_LOGICAL.get(name) or _ON_TRUTHS[name], [cast(operand, BOOL) for operand in operands])
    if kind == COMPLEX:
        if name not in COMPLEX_FUNCTIONS:
            raise UntraceableError(f"{name} does not compile for complex numbers; use the real and imaginary parts")
        return COMPLEX_FUNCTIONS[name](*operands)
    if kind <= INT and (name in _KEEP_WHOLE or name in _COMPARISONS):
        small = [narrow(operand) for operand in operands]
        if all(each is not None for each in small) and (found := _on_indices(name, *small)) is not None:
            return found
    if name in _BITWISE or name == "invert":
        raise UntraceableError(
            "bit operations compile only for truths, and for whole numbers that are known to be small"
        )
    result = result_kind(name, kind)
    if name in _COMPOSED:
        return cast(_COMPOSED[name](*(cast(operand, FLOAT) for operand in operands)), result)
    wanted = type_for(max(kind, INT) if result == BOOL else result)
    return Scalar(tape().pen.apply(_ENGINE_NAMES.get(name, name), [node(each, wanted) for each in operands]), result)


def _logic(name: str, truths: list[Value]) -> Value:
    for fixed, other in (truths, truths[::-1]) if name in ("and", "or") else ():
        if type(fixed) is bool:
            return other if fixed == (name == "and") else fixed
    return Scalar(tape().pen.operate(name, [node(truth, _core.BOOL) for truth in truths]), BOOL)


def _on_indices(name: str, a: Value, b: Value = 0) -> Value:
    """None where the result may be too large for an Index."""
    (a_low, a_high), (b_low, b_high) = range_of(a), range_of(b)

    def opaque(operation: str, low: int, high: int) -> Value:
        if max(-low, high) > NARROW:
            return None
        return bounded(tape().pen.operate(operation, (node(a, _core.I32), node(b, _core.I32))), low, high)

    found = None
    if name in _COMPARISONS:
        return _compared(name, a, b)
    if name in ("add", "subtract"):
        found = combined(b, 1 if name == "add" else -1, a)
    elif name == "negative":
        found = combined(a, -1)
    elif name == "multiply" and (type(a) is int or type(b) is int):
        found = combined(a, b) if type(b) is int else combined(b, a)
    elif name == "multiply":
        corners = (a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high)
        found = opaque("mul", min(corners), max(corners))
    elif name in ("floor_divide", "remainder") and type(b) is int and b > 0:
        found = divided(a, b)[name == "remainder"]
    elif name == "minimum":
        found = opaque("min", min(a_low, b_low), min(a_high, b_high))
    elif name == "maximum":
        found = opaque("max", max(a_low, b_low), max(a_high, b_high))
    elif name == "absolute":
        found = _on_indices("maximum", a, combined(a, -1))
    elif name in _BITWISE and min(a_low, b_low) >= 0 and (b_high < 31 or not name.endswith("shift")):
        high = a_high << b_high if name == "left_shift" else (1 << max(a_high, b_high).bit_length()) - 1
        found = opaque(_BITWISE[name], 0, high)
    return None if type(found) is Index and max(-found.low, found.high) > NARROW else found


def _compared(name: str, a: Value, b: Value) -> Value:
    low, high = range_of(combined(b, -1, a))
    outcomes = {_COMPARISONS[name](difference, 0) for difference in (low, min(max(0, low), high), high)}
    if len(outcomes) == 1:
        return outcomes.pop()
    return Scalar(tape().pen.apply(name, (node(a, _core.I32), node(b, _core.I32))), BOOL)


def both(a: Value, b: Value) -> Value:
    return apply("logical_and", a, b)


def either(a: Value, b: Value) -> Value:
    return apply("logical_or", a, b)


def opposite(truth: Value) -> Value:
    return apply("logical_not", truth)


def confined(whole: Value, low: int, high: int) -> Value:
    """A whole number as an int or an Index within the range, whatever it holds."""
    if type(whole) in KINDS:
        return min(max(int(whole), low), high)
    pen, small = tape().pen, narrow(whole)
    if small is not None and low <= small.low and small.high <= high:
        return small
    own = _core.F64 if small is None else _core.I32
    raised = pen.operate("max", (node(whole, own), pen.constant(own, low)))
    inside = pen.convert(pen.operate("min", (raised, pen.constant(own, high))), _core.I32)
    if small is not None:
        low, high = min(max(small.low, low), high), min(max(small.high, low), high)
    return bounded(inside, low, high)
