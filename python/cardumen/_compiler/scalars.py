"""Symbolic numbers, and how they become values of the IR."""

from __future__ import annotations

import numpy as np

from cardumen import _core
from cardumen._compiler.number_types import (
    BOOL,
    COMPLEX,
    EXACT,
    FLOAT,
    INT,
    KINDS,
    MIXED,
    NUMPY_TYPES,
    PYTHON_TYPES,
    Case,
    Cases,
    Kind,
    Range,
    case_of,
    joined,
    kind_for,
    numpy_cases,
)
from cardumen._compiler.rules import UFUNCS, Value
from cardumen._compiler.tape import Symbolic, UntraceableError, tape

#: The largest size of a whole number that is kept in 32 bits.
NARROW = 2**30


class Scalar(Symbolic):
    """A truth, a real, or a whole number of unknown size, which is held in a double. With no cases, it is NumPy's."""

    __slots__ = ("cases", "id", "kind")

    def __init__(self, node: int, kind: Kind, cases: Cases | None = None) -> None:
        self.id = node
        self.kind = kind
        self.cases = cases


class Complex(Symbolic):
    __slots__ = ("cases", "imag", "real")
    kind = COMPLEX

    def __init__(self, real: Value, imag: Value, *, cases: Cases | None = None) -> None:
        self.cases = cases
        self.real = real
        self.imag = imag


#: A node, its factor, and the least and greatest value of the node.
Term = tuple[int, int, int, int]


class Index(Symbolic):
    """A whole number in a known range, kept as a sum of multiples of nodes.

    That form lets reshapes cancel, gives `x[i : i + 3]` its length, and spares most checks of a bound. With no cases,
    it is Python's.
    """

    __slots__ = ("cases", "high", "low", "offset", "terms")
    kind = INT

    def __init__(self, terms: tuple[Term, ...], offset: int, cases: Cases | None = None) -> None:
        self.cases = cases
        self.terms = terms
        self.offset = self.low = self.high = offset
        for _, factor, low, high in terms:
            self.low += factor * (low if factor > 0 else high)
            self.high += factor * (high if factor > 0 else low)

    def emit(self) -> int:
        builder = tape().builder
        parts = [
            node if factor == 1 else builder.operate("mul", (node, builder.constant(_core.I32, factor)))
            for node, factor, _, _ in self.terms
        ]
        if self.offset:
            parts.append(builder.constant(_core.I32, self.offset))
        total = parts[0]
        for part in parts[1:]:
            total = builder.operate("add", (total, part))
        return total


def bounded(node: int, low: int, high: int) -> Value:
    return low if low == high else Index(((node, 1, low, high),), 0)


def combined(a: Value, factor: int, b: Value = 0) -> Value:
    """a * factor + b, for whole numbers that are fixed or Indexes."""
    if type(a) is not Index or factor == 0:
        fixed = a * factor if factor else 0
        return fixed + b if type(b) is not Index else Index(b.terms, b.offset + fixed) if fixed else b
    terms = a.terms if factor == 1 else tuple((node, own * factor, low, high) for node, own, low, high in a.terms)
    if type(b) is not Index:
        return a if factor == 1 and b == 0 else Index(terms, a.offset * factor + b)
    by_node = {term[0]: term for term in terms}
    for node, own, low, high in b.terms:
        by_node[node] = (node, own + (by_node[node][1] if node in by_node else 0), low, high)
    terms = tuple(sorted(term for term in by_node.values() if term[1]))
    offset = a.offset * factor + b.offset
    return Index(terms, offset) if terms else offset


def divided(index: Value, divisor: int) -> tuple[Value, Value]:
    """divmod, for a fixed positive divisor."""
    if type(index) is not Index:
        return divmod(index, divisor)  # type: ignore[no-any-return]
    multiples = tuple(
        (node, factor // divisor, low, high) for node, factor, low, high in index.terms if factor % divisor == 0
    )
    rest = Index(tuple(term for term in index.terms if term[1] % divisor), index.offset)
    carried = rest.low // divisor
    rest = Index(rest.terms, rest.offset - carried * divisor)
    quotient = Index(multiples, carried) if multiples else carried
    if rest.high < divisor:
        return quotient, rest if rest.terms else rest.offset
    builder = tape().builder
    more = bounded(builder.operate("div", (rest.emit(), builder.constant(_core.I32, divisor))), 0, rest.high // divisor)
    return combined(more, 1, quotient), bounded(combined(more, -divisor, rest).emit(), 0, divisor - 1)


SYMBOLIC_NUMBERS = frozenset({Scalar, Index, Complex})
NUMBERS = SYMBOLIC_NUMBERS | KINDS.keys()


def kind_of(number: Value) -> Kind:
    kind = KINDS.get(type(number))
    return number.kind if kind is None else kind


def cases_of(number: Value) -> Cases:
    if type(number) in KINDS:
        if KINDS[type(number)] == COMPLEX or number != number:
            return (Case(type(number)),)
        value = number if type(number) in PYTHON_TYPES else number.item()
        return (case_of(np.float64) if type(number) is np.float64 else Case(type(number), value, value),)
    if number.cases is not None:
        return number.cases  # type: ignore[no-any-return]
    return (Case(int, number.low, number.high),) if type(number) is Index else numpy_cases(number.kind)


def typed(number: Value, cases: Cases) -> Value:
    """The same value, as an object of these types."""
    kind = kind_for(cases)
    if kind is None:
        raise UntraceableError(
            "this is one of NumPy's truths on some paths and a number on others; put int() around it"
        )
    if type(number) in KINDS and len(cases) == 1 and not cases[0].is_array:
        return cases[0].type(number)
    number = cast(number, kind)
    if kind == COMPLEX:
        return Complex(number.real, number.imag, cases=cases)
    if type(number) is Index:
        within = number.low, number.high
        return Index(
            number.terms, number.offset, tuple(case_of(case.type, within, is_array=case.is_array) for case in cases)
        )
    return Scalar(node(number, type_for(kind)), kind, cases)


def as_numpy(number: Value, kind: Kind, integers: Range = EXACT) -> Value:
    """An element of an array of this kind, as indexing gives it."""
    if type(number) is Scalar and number.cases is None and number.kind == kind == FLOAT:
        return number
    return (
        NUMPY_TYPES[kind](number)
        if type(number) in KINDS and kind != MIXED
        else typed(number, numpy_cases(kind, integers))
    )


def as_python(number: Value) -> Value:
    """As `item` gives it."""
    if type(number) in KINDS:
        return PYTHON_TYPES[KINDS[type(number)]](number)
    return typed(number, joined(case_of(PYTHON_TYPES[case.kind], case.range) for case in cases_of(number)))


def type_for(kind: Kind) -> int:
    return tape().real if kind >= MIXED else _core.F64 if kind == INT else _core.BOOL


def node(number: Value, wanted: int) -> int:
    """A real or whole number or a truth, as a node of the wanted type."""
    builder = tape().builder
    if type(number) is Scalar:
        return builder.convert(number.id, wanted)
    if type(number) is Index:
        return builder.convert(number.emit(), wanted)
    return builder.constant(wanted, bool(number) if wanted == _core.BOOL else float(number))


def narrow(number: Value) -> Value:
    """An int or an Index for a whole number or truth of known, small range; otherwise None."""
    if type(number) is Index:
        return number
    if type(number) is Scalar:
        return bounded(node(number, _core.I32), 0, 1) if number.kind == BOOL else None
    return int(number) if abs(int(number)) <= NARROW else None


def range_of(index: Value) -> tuple[int, int]:
    return (index.low, index.high) if type(index) is Index else (index, index)


def parts_of(number: Value) -> tuple[Value, Value]:
    if type(number) is Complex or type(number) in KINDS:
        return number.real, number.imag
    return number, 0.0


def cast(number: Value, kind: Kind) -> Value:
    """As `astype` does it."""
    if type(number) in KINDS:
        return PYTHON_TYPES[kind](number)
    if number.kind == kind:
        return number
    if kind == COMPLEX:
        return Complex(cast(number, FLOAT), 0.0)
    if kind == BOOL:
        return UFUNCS["not_equal"](number, 0)
    if type(number) is Complex:
        return cast(number.real, kind)
    if number.kind == BOOL and kind == INT:
        return narrow(number)
    own = node(number, type_for(kind))
    return whole(tape().builder.apply("trunc", (own,))) if kind == INT else Scalar(own, kind)


def whole(double: int) -> Scalar:
    """Integers have no negative zero."""
    builder = tape().builder
    return Scalar(builder.operate("add", (double, builder.constant(_core.F64, 0))), INT)


def select(condition: Value, a: Value, b: Value) -> Value:
    kind = max(kind_of(a), kind_of(b))
    if type(condition) in KINDS:
        return cast(a if condition else b, kind)
    if kind == COMPLEX:
        (a_real, a_imag), (b_real, b_imag) = parts_of(a), parts_of(b)
        return Complex(select(condition, a_real, b_real), select(condition, a_imag, b_imag))
    builder, test = tape().builder, node(cast(condition, BOOL), _core.BOOL)
    if kind == INT and (left := narrow(a)) is not None and (right := narrow(b)) is not None:
        ends = (*range_of(left), *range_of(right))
        return bounded(
            builder.operate("select", (test, node(left, _core.I32), node(right, _core.I32))), min(ends), max(ends)
        )
    wanted = type_for(kind)
    return Scalar(builder.operate("select", (test, node(a, wanted), node(b, wanted))), kind)
