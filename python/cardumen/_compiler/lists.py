"""Lists that the traced function makes. One that a loop fills or assigns to lives in an array."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cardumen._compiler.arrays import Array, as_array, fresh, stacked
from cardumen._compiler.contents import SMALL
from cardumen._compiler.records import CONTENTS, Record, RetryError, loops_around, note_change, put, sound
from cardumen._compiler.scalars import NUMBERS, Kind, combined
from cardumen._compiler.tape import RULES, Shape, UntraceableError, Value


class Rows:
    """In place of a tuple of items: the first `length` rows of an array."""

    def __init__(self, array: Array, length: Value) -> None:
        self.array = array
        self.length = length

    def item(self, number: Value) -> Value:
        row = self.array[number]
        # Python's item is an object of its own, so a change to this copy would be lost.
        return fresh(row.frozen(), row.shape, is_foreign=True) if type(row) is Array else row


@dataclass
class Growth:
    """What a loop does to a list."""

    shape: Shape
    kind: Kind
    appends: int  # in each turn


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
        contents = self.contents
        return contents.length if type(contents) is Rows else len(contents)

    def items(self) -> tuple[Value, ...]:
        contents = self.contents
        return tuple(map(contents.item, range(contents.length))) if type(contents) is Rows else contents

    def as_array(self) -> Array:
        contents = self.contents
        if type(contents) is not Rows:
            return stacked(contents)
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
                loop.growths[self.record] = Growth(row.shape, row.kind, growth.appends if growth else appends)
                raise RetryError(loop)
            if growth.shape != row.shape:
                raise UntraceableError("the items of this list differ in shape")
            if type(item) is Array or type(item) is List:
                loop.kept.append(item.storage if type(item) is Array else item.record)
        return self.contents  # type: ignore[no-any-return]

    def append(self, item: Value) -> None:
        rows = self.rows_for(item, 1)
        if rows is None:
            return self.replace((*self.items(), item))
        RULES["store"](rows.array, rows.length, item)
        return self.replace(Rows(rows.array, combined(rows.length, 1, 1)))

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

    def copy(self) -> List:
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


LIST_METHODS = frozenset({"append", "extend", "insert", "pop", "reverse", "sort", "copy"})
