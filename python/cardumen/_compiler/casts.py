"""`float`, `int`, `complex` and `round`."""

from __future__ import annotations

import functools
import math
import warnings

import numpy as np

from cardumen._compiler.arithmetic import apply, both
from cardumen._compiler.arrays import Array, as_array
from cardumen._compiler.elementwise import rounded
from cardumen._compiler.guards import guard, guard_entry
from cardumen._compiler.number_types import COMPLEX, FLOAT, INT, UNBOUNDED, Kind, case_of, joined, python_cases
from cardumen._compiler.paths import raise_if
from cardumen._compiler.rules import Value, rule
from cardumen._compiler.scalars import NUMBERS, Complex, Scalar, as_python, cases_of, cast, kind_of, node, select, typed
from cardumen._compiler.tape import UntraceableError, tape

#: A double holds the powers of ten up to this one exactly.
_MOST_DIGITS = 22


def number(value: Value, kind: Kind) -> Value:
    """What a function of single numbers makes of its argument."""
    if type(value) not in NUMBERS:
        if type(value) not in (Array, np.ndarray):
            raise TypeError("a list or a selection is used as one number")
        array = as_array(value)
        with warnings.catch_warnings(action="ignore"):
            complex(np.ones(array.shape))  # releases of NumPy differ on an array of one element
        value = array.at(0)
    if kind_of(value) == COMPLEX and kind != COMPLEX:
        raise TypeError("a complex number is used as a real one")
    return cast(value, kind)


@rule(float)
def as_float(value: Value) -> Value:
    return as_python(number(value, FLOAT))


def as_integer(value: Value, rounding: str = "trunc") -> Value:
    if type(value) in NUMBERS and kind_of(value) <= INT:
        return as_python(cast(value, INT) if kind_of(value) < INT else value)
    real = number(value, FLOAT)
    raise_if(apply("isnan", real), ValueError)
    raise_if(apply("isinf", real), OverflowError)
    return typed(cast(real if rounding == "trunc" else apply(rounding, real), INT), python_cases(INT))


rule(int)(lambda value: as_integer(value))
for _name in ("floor", "ceil", "trunc"):
    rule(getattr(math, _name))(functools.partial(as_integer, rounding=_name))


@rule(complex)
def as_complex(real: Value, imag: Value = None) -> Value:
    return as_python(number(real, COMPLEX) if imag is None else Complex(number(real, FLOAT), number(imag, FLOAT)))


def _fma(*operands: Value) -> Value:
    return Scalar(tape().builder.operate("fma", [node(each, tape().real) for each in operands]), FLOAT)


def _rounded_in_decimal(value: Value, digits: int) -> Value:
    """Python rounds the exact value. NumPy rounds a product, whose own rounding can make a tie that is none."""
    scale = 10.0 ** abs(digits)
    scaled = value * scale if digits >= 0 else value / scale
    error = _fma(value, scale, -scaled) if digits >= 0 else _fma(-scaled, scale, value)
    nearest = np.rint(scaled)
    nearest = select(
        both(abs(scaled - nearest) == 0.5, error != 0), np.copysign(scaled + np.copysign(0.5, error), scaled), nearest
    )
    return select(abs(scaled) < 2.0**53, nearest / scale if digits >= 0 else nearest * scale, value)


@rule(round)
def round_number(value: Value, ndigits: Value = None) -> Value:
    if type(value) not in NUMBERS or type(ndigits) not in (int, type(None)) or abs(ndigits or 0) > _MOST_DIGITS:
        raise UntraceableError("round compiles for a number and a fixed number of digits")
    forms = [type(round(case.sample(), ndigits)) for case in cases_of(value)]
    if ndigits is None:
        return as_integer(value, "rint")
    if any(np.dtype(form) not in (int, float) for form in forms):
        raise UntraceableError("round compiles for int and float")
    if ndigits < 0:
        guard_entry(value, kind_of(value))
    as_numpy_does = rounded(value, ndigits)
    result = as_numpy_does if float not in forms else _rounded_in_decimal(cast(value, FLOAT), ndigits)
    if float in forms and np.float64 in forms:
        guard(
            abs(result - as_numpy_does) > 0, "Python's floats and NumPy's round this differently; put float() around it"
        )
    ranges = [case.range if case.kind <= INT and ndigits >= 0 else UNBOUNDED for case in cases_of(value)]
    return typed(result, joined(map(case_of, forms, ranges)))
