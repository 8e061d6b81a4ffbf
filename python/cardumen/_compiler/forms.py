"""The type and shape of a value, apart from its numbers. Loops and lists keep it beside the numbers."""

from __future__ import annotations

from dataclasses import dataclass

from cardumen._compiler.number_types import BOOL, COMPLEX, Cases, Kind, extrapolated, joined, kind_for, merged_kind
from cardumen._compiler.rules import Value
from cardumen._compiler.tape import Shape


@dataclass(frozen=True)
class Number:
    cases: Cases
    kind: Kind


@dataclass(frozen=True)
class Numbers:
    shape: Shape
    kind: Kind
    is_array: bool  # and not the contents of one


@dataclass(frozen=True)
class Items:
    container: type
    parts: tuple[Form, ...]


@dataclass(frozen=True)
class Unbound:
    """Of a variable that may have no value."""

    form: Form


@dataclass(frozen=True, eq=False)
class Constant:
    """Anything else, which must always be the same."""

    value: Value

    def __eq__(self, other: object) -> bool:
        return type(other) is Constant and other.value is self.value


Form = Number | Numbers | Items | Unbound | Constant


def items_form(container: type, parts: list[Form | None]) -> Form | None:
    known = tuple(part for part in parts if part is not None)
    return Items(container, known) if len(known) == len(parts) else None


def array_kind(a: Kind, b: Kind) -> Kind | None:
    """Of an array that is of one kind or the other. Truths and complex numbers follow rules of their own."""
    return merged_kind(a, b) if a == b or {a, b}.isdisjoint((BOOL, COMPLEX)) else None


def widened(a: Form | None, b: Form | None, *, in_loop: bool = False) -> Form | None:
    """One that holds the values of both, if there is one."""
    if type(a) is Unbound or type(b) is Unbound:
        form = widened(*(each.form if type(each) is Unbound else each for each in (a, b)), in_loop=in_loop)
        return form and Unbound(form)
    if type(a) is Number and type(b) is Number:
        cases = extrapolated(a.cases, b.cases) if in_loop else joined(a.cases + b.cases)
        return None if (kind := kind_for(cases)) is None else Number(cases, kind)
    if type(a) is Numbers and type(b) is Numbers and (a.shape, a.is_array) == (b.shape, b.is_array):
        return None if (kind := array_kind(a.kind, b.kind)) is None else Numbers(a.shape, kind, a.is_array)
    if type(a) is Items and type(b) is Items and (a.container, len(a.parts)) == (b.container, len(b.parts)):
        return items_form(a.container, [widened(x, y, in_loop=in_loop) for x, y in zip(a.parts, b.parts, strict=True)])
    return a if a == b else None
