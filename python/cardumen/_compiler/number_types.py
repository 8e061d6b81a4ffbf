"""The types that a number may have when the function runs.

Python's numbers and NumPy's differ at the edges: 1 / 0.0 raises for one and is infinite for the other, and only
Python's integers have no limit. A branch or a loop can leave either, as `max(0, x[0])` does, so a symbolic number has a
set of cases. Each has a range, which spares most run-time checks.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from cardumen._compiler.rules import Value


class Kind(IntEnum):
    """In the order in which NumPy promotes them."""

    BOOL = 0
    INT = 1
    MIXED = 2  #: an integer on some paths, and a float on others
    FLOAT = 3
    COMPLEX = 4


BOOL, INT, MIXED, FLOAT, COMPLEX = Kind
DTYPE_KINDS = {"b": BOOL, "i": INT, "u": INT, "f": FLOAT, "c": COMPLEX}
PYTHON_TYPES: tuple[type, ...] = (bool, int, float, float, complex)
NUMPY_TYPES: tuple[type, ...] = (np.bool_, np.int64, np.float64, np.float64, np.complex128)
KINDS: dict[type, Kind] = {bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX} | {
    np.dtype(code).type: DTYPE_KINDS[np.dtype(code).kind] for code in "?bhilqBHILQefdFD"
}
#: Integers are held in doubles, which are exact up to here.
LARGEST_EXACT = 2**53 - 1

Range = tuple[float, float]
UNBOUNDED: Range = (-math.inf, math.inf)
EXACT: Range = (-LARGEST_EXACT, LARGEST_EXACT)


class Case(NamedTuple):
    type: type
    low: float = -math.inf
    high: float = math.inf
    is_array: bool = False  #: of no dimensions

    @property
    def kind(self) -> Kind:
        return KINDS[self.type]

    @property
    def range(self) -> Range:
        return self.low, self.high

    @property
    def is_python(self) -> bool:
        return self.type in PYTHON_TYPES

    def sample(self) -> Value:
        """A real object of this type, to ask Python and NumPy about."""
        return np.array(self.type(1)) if self.is_array else self.type(1)


Cases = tuple[Case, ...]


@functools.cache
def limits_of(form: type) -> Range:
    """Of the values that compiled code holds in this type."""
    if KINDS[form] == BOOL:
        return 0, 1
    if not issubclass(form, np.integer):
        return UNBOUNDED
    return max(np.iinfo(form).min, -LARGEST_EXACT), min(np.iinfo(form).max, LARGEST_EXACT)


def case_of(form: type, within: Range = UNBOUNDED, *, is_array: bool = False) -> Case:
    """NumPy's floats never raise, so their range is not followed."""
    low, high = limits_of(form)
    if KINDS[form] == INT or form is float:
        low, high = min(max(within[0], low), high), max(min(within[1], high), low)
    return Case(form, low, high, is_array)


@functools.lru_cache(maxsize=256)
def numpy_cases(kind: Kind, integers: Range = EXACT) -> Cases:
    if kind == MIXED:
        return joined([case_of(np.int64, integers), Case(np.float64)])
    return (case_of(NUMPY_TYPES[kind], integers),)


def python_cases(kind: Kind, within: Range = UNBOUNDED) -> Cases:
    return (case_of(PYTHON_TYPES[kind], within),)


def hull(ranges: Iterable[Range]) -> Range:
    lows, highs = zip(*ranges, strict=True)
    return min(lows), max(highs)


def is_within(inner: Range, outer: Range) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def joined(cases: Iterable[Case]) -> Cases:
    """One for each type, the narrowest kind first."""
    by_type: dict[tuple[Kind, bool, str, bool], Case] = {}
    for case in cases:
        known = by_type.setdefault(key := (case.kind, case.is_python, case.type.__name__, case.is_array), case)
        if known is not case:
            by_type[key] = Case(case.type, *hull((known.range, case.range)), case.is_array)
    return tuple(by_type[key] for key in sorted(by_type))


def extrapolated(known: Cases, new: Cases) -> Cases:
    """For a loop: a range that has grown is taken to grow without end, so that retracing reaches a fixed point."""
    ranges = {(case.type, case.is_array): case.range for case in known}

    def stretched(case: Case) -> Case:
        low, high = ranges.get((case.type, case.is_array), case.range)
        low = low if case.low >= low else 0 if case.low >= 0 else -math.inf
        return case_of(case.type, (low, high if case.high <= high else math.inf), is_array=case.is_array)

    return tuple(map(stretched, joined(known + new)))


def merged_kind(a: Kind, b: Kind) -> Kind:
    """Of a value that is of one kind or the other."""
    return MIXED if min(a, b) <= MIXED and max(a, b) == FLOAT else max(a, b)


def kind_for(cases: Cases) -> Kind | None:
    """None if one of NumPy's truths is among numbers: it would add up otherwise than they do."""
    kind = merged_kind(cases[0].kind, cases[-1].kind)
    return None if kind != BOOL and any(case.type is np.bool_ for case in cases) else kind


def integer_range(cases: Cases) -> Range:
    return hull([case.range for case in cases if case.kind <= INT] or [(0, 0)])


def range_after(name: str, ranges: Sequence[Range]) -> Range:
    """Holds every result of a ufunc. The last range is that of an integer, for a power, a quotient or a remainder."""
    (a, b), (c, d) = ranges[0], ranges[-1]
    size = max(-a, b)
    match name:
        case "add":
            ends = [a + c, b + d]
        case "subtract":
            ends = [a - d, b - c]
        case "multiply" | "square":
            ends = [x * y if x and y else 0 for x in (a, b) for y in (c, d)]
        case "negative":
            ends = [-a, -b]
        case "absolute":
            ends = [max(a, -b, 0), size]
        case "power" if c >= 0:
            top = max(size**d, 1) if size <= 1 or d * math.log2(size) < 1000 else math.inf
            ends = [0 if a >= 0 else -top, top]
        case "floor_divide" | "fmod":
            ends = [0 if min(a, c) >= 0 else -size, size]
        case "remainder":
            ends = [min(c, 0), max(d, 0)]
        case "minimum" | "maximum" | "fmin" | "fmax" | "positive" | "conjugate" | "floor" | "ceil" | "trunc":
            ends = [a, b, c, d]
        case "sign":
            ends = [-1, 1]
        case _:
            return UNBOUNDED
    return UNBOUNDED if any(end != end for end in ends) else (min(ends), max(ends))
