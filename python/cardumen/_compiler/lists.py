"""Lists that the traced function makes. One that a loop fills or assigns to lives in an array."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from cardumen._compiler.arrays import VARYING_LENGTH, Array, Selection, as_array, fresh, stacked
from cardumen._compiler.contents import SMALL
from cardumen._compiler.records import CONTENTS, Record, RetryError, loops_around, note_change, put, sound
from cardumen._compiler.scalars import NUMBERS, Kind, combined
from cardumen._compiler.tape import RULES, Shape, UntraceableError, Value


class Rows:
    """In place of a tuple of items: the first `length` rows of an array, or those of them that `present` marks."""

    def __init__(self, array: Array, length: Value, present: Array | None = None) -> None:
        self.array = array
        self.length = length
        self.present = present

    def with_length(self, length: Value) -> Rows:
        return Rows(self.array, length, self.present)

    def item(self, number: Value) -> Value:
        if self.present is not None:
            raise UntraceableError(VARYING_LENGTH)
        row = self.array[number]
        # Python's item is an object of its own, so a change to this copy would be lost.
        return fresh(row.frozen(), row.shape, is_foreign=True) if type(row) is Array else row


@dataclass
class Growth:
    """What a loop does to a list."""

    shape: Shape
    kind: Kind
    appends: int  # in each turn, at most
    is_conditional: bool = False


def slots_of(contents: Value) -> tuple[list[Value], list[Value]] | None:
    """The numbers that a list may hold, and whether it holds each. None for a list of anything else."""
    if type(contents) is not Rows:
        return (list(contents), [True] * len(contents)) if NUMBERS.issuperset(map(type, contents)) else None
    if contents.array.ndim != 1 or type(contents.length) is not int:
        return None
    places = range(contents.length)
    return [contents.array[k] for k in places], [contents.present is None or contents.present[k] for k in places]


def conditional(numbers: list[Value], present: list[Value]) -> Rows:
    return Rows(stacked(numbers), len(numbers), stacked(present))


class List:
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, items: Iterable[Value] | Rows = ()) -> None:
        self.record = Record({})
        # Journalled, so that a path on which the list was never made has no say in its length.
        put(self.record, CONTENTS, items if isinstance(items, Rows) else tuple(items))

    @property
    def contents(self) -> Value:
        return sound(self.record.fields[CONTENTS])

    def length(self) -> Value:
        if (selection := self.selection()) is not None:
            return np.sum(selection.mask)
        contents = self.contents
        return contents.length if type(contents) is Rows else len(contents)

    def selection(self) -> Selection | None:
        """The items, if which of them there are depends on the variables."""
        rows = self.contents
        if type(rows) is not Rows or rows.present is None:
            return None
        values, mask = (whole[: operator.index(rows.length)] for whole in (rows.array, rows.present))
        return Selection(fresh(values.frozen(), values.shape), fresh(mask.frozen(), mask.shape))

    def items(self) -> tuple[Value, ...]:
        contents = self.contents
        return tuple(map(contents.item, range(contents.length))) if type(contents) is Rows else contents

    def as_array(self) -> Array:
        contents = self.contents
        if type(contents) is not Rows:
            return stacked(contents)
        if contents.present is not None:
            raise UntraceableError(VARYING_LENGTH)
        rows = contents.array[: operator.index(contents.length)]
        return fresh(rows.frozen(), rows.shape)

    def replace(self, contents: Value) -> None:
        note_change(self.record)
        put(self.record, CONTENTS, contents)

    def rows_for(self, item: Value, appends: int) -> Rows | None:
        """Asks the loops around a change to keep the list in an array. None outside loops."""
        loops = loops_around(self.record)
        if not loops:
            return None
        row = as_array(item)
        for loop in loops:
            growth = loop.growths.get(self.record)
            if growth is None or row.kind > growth.kind:
                loop.growths[self.record] = (
                    replace(growth, kind=row.kind) if growth else Growth(row.shape, row.kind, appends)
                )
                raise RetryError(loop)
            if growth.shape != row.shape:
                raise UntraceableError("the items of this list differ in shape")
            if type(item) is Array or type(item) is List:
                loop.kept.append(item.storage if type(item) is Array else item.record)
        return self.contents  # type: ignore[no-any-return]

    def append(self, item: Value) -> None:
        rows = self.rows_for(item, 1)
        if (
            rows is None
            and self.selection() is not None
            and type(item) in NUMBERS
            and (slots := slots_of(self.contents))
        ):
            return self.replace(conditional([*slots[0], item], [*slots[1], True]))
        if rows is None:
            return self.replace((*self.items(), item))
        RULES["store"](rows.array, rows.length, item)
        if rows.present is not None:
            RULES["store"](rows.present, rows.length, True)
        return self.replace(rows.with_length(combined(rows.length, 1, 1)))

    def extend(self, items: Iterable[Value]) -> None:
        for item in tuple(items):
            self.append(item)

    def insert(self, number: int, item: Value) -> None:
        items = list(self.items())
        items.insert(number, item)
        self.replace(tuple(items))

    def pop(self, number: int = -1) -> Value:
        items = list(self.items())
        item = items.pop(number)
        self.replace(tuple(items))
        return item

    def reverse(self) -> None:
        self.replace(self.items()[::-1])

    def sort(self, **options: Value) -> None:
        self.replace(RULES[sorted](self, **options).contents)

    def index(self, item: Value) -> Value:
        return RULES["place_in_list"](self, item)

    def copy(self) -> List:
        if (selection := self.selection()) is not None:
            return List(Rows(selection.values, len(selection.values), selection.mask))
        return List(Rows(self.as_array(), self.length()) if type(self.contents) is Rows else self.contents)

    def wants_rows(self, item: Value) -> bool:
        """For an assignment at a fixed place: a short list can be carried through a loop as single numbers."""
        return type(self.contents) is Rows or (len(self.contents) > SMALL and type(item) in NUMBERS)

    def __len__(self) -> int:
        return operator.index(self.length())

    def __iter__(self) -> Iterator[Value]:
        return iter(self.items())

    def __getitem__(self, key: Value) -> Value:
        return RULES[operator.getitem](self, key)

    def __add__(self, other: Value) -> Value:
        return List((*self, *other)) if isinstance(other, List | list) else RULES["add"](self, other)

    def __radd__(self, other: Value) -> Value:
        return List((*other, *self)) if isinstance(other, list) else RULES["add"](other, self)

    def __iadd__(self, other: Value) -> List:
        self.extend(other)
        return self

    def __mul__(self, other: Value) -> Value:
        return RULES["multiply"](self, other) if type(other) is Array else List(self.items() * operator.index(other))

    __rmul__ = __mul__

    def __eq__(self, other: object) -> bool:
        return list(self) == (list(other) if type(other) is List else other)


def selected(value: Value) -> Value:
    """A list whose length depends on the variables as a Selection, and anything else as it is."""
    selection = value.selection() if type(value) is List else None
    return value if selection is None else selection


LIST_METHODS = frozenset({"append", "extend", "insert", "pop", "reverse", "sort", "copy", "index"})
