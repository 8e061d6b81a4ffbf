"""What a loop can run over."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator

import numpy as np

from cardumen._compiler.arithmetic import confined
from cardumen._compiler.arrays import VARYING_LENGTH, Array, Selection
from cardumen._compiler.contents import SHORT
from cardumen._compiler.indexing import get_item, picked
from cardumen._compiler.lists import List, Rows, selected
from cardumen._compiler.records import sound
from cardumen._compiler.scalars import INT, SYMBOLIC_NUMBERS, Index, bounded, kind_of, range_of
from cardumen._compiler.tape import RULES, Symbolic, UntraceableError, Value, rule, side_effect

#: A loop whose length depends on the variables ends after so many turns, and is then a fault.
MOST_TURNS = 1_000_000

#: Fixed items, such as the bars of a truss, fold into the code, which repays unrolling more of them.
_SHORT_LIST = 32


class Counted:
    """So many items, each of which can be had by a fixed or a symbolic number."""

    def __init__(self, count: Value, item: Callable[[Value], Value], short: int = SHORT) -> None:
        self.count = count
        self.item = item
        self.short = short  # up to this length, a loop is unrolled

    def __iter__(self) -> Iterator[Value]:
        return map(self.item, range(operator.index(self.count)))

    def __len__(self) -> int:
        return operator.index(self.count)


class Produced:
    """Items that can be had only in order, as those of a generator expression."""

    def __init__(self, each: Callable[[Callable[[Value], None]], None]) -> None:
        self._each: Value = each

    def each(self, take: Callable[[Value], None]) -> None:
        each, self._each = self._each, None
        if each is None:
            raise UntraceableError("a generator is used twice; make it a list")
        each(take)

    def collected(self) -> List:
        items = List()
        self.each(items.append)
        return items

    def __iter__(self) -> Iterator[Value]:
        return iter(self.collected())

    def as_array(self) -> Array:
        return self.collected().as_array()


def counted(value: Value) -> Counted:
    if type(value) is Counted:
        return value
    if type(selected(value)) is Selection:
        raise UntraceableError(VARYING_LENGTH)
    if type(value) is range:
        return Counted(len(value), lambda k: k * value.step + value.start)
    if type(value) is Produced:
        return counted(value.collected())
    if type(value) is Array or (type(value) is np.ndarray and value.dtype.kind in "biufc"):
        return Counted(len(value), lambda k: get_item(value, k))
    if type(value) is List and type(value.contents) is Rows:
        return Counted(value.length(), value.contents.item)
    if isinstance(sound(value), Iterator):
        raise side_effect("uses up an iterator from outside the function")
    if not isinstance(value, List | tuple | list) and type(value).__module__.partition(".")[0] not in (
        "builtins",
        "numpy",
        "pandas",
        "collections",
    ):
        raise UntraceableError(f"a loop over a {type(value).__name__} does not compile; make it a list or an array")
    items = value if isinstance(value, tuple | list) else tuple(value)
    is_flat = all(not isinstance(item, tuple | list | List) for item in items[:1])
    return Counted(
        len(items),
        lambda k: picked(items, k) if isinstance(k, Symbolic) else items[k],
        2 * SHORT if is_flat else _SHORT_LIST,
    )


@rule(range, always=True)
def symbolic_range(*ends: Value) -> Value:
    if SYMBOLIC_NUMBERS.isdisjoint(map(type, ends)):
        return range(*ends)
    start, stop, step = (0, ends[0], 1) if len(ends) == 1 else (*ends, 1)[:3]
    if any(kind_of(end) > INT for end in (start, stop)):
        raise UntraceableError("range takes whole numbers; use int()")
    step = operator.index(step)
    length = (stop - start + step - (1 if step > 0 else -1)) // step
    if type(length) is not Index:
        RULES["too_long"](length > MOST_TURNS)
    count = confined(length, 0, max(length.high, 0) if type(length) is Index else MOST_TURNS)

    def item(k: Value) -> Value:
        value = start + k * step
        if (
            type(value) is not Index
            or type(count) is int
            or any(type(end) not in (int, Index) for end in (start, stop))
        ):
            return value
        # The sum of the ranges of its terms is wider than the range that it really has.
        low, high = (
            (range_of(start)[0], range_of(stop)[1] - 1) if step > 0 else (range_of(stop)[0] + 1, range_of(start)[1])
        )
        return bounded(value.emit(), low, max(high, low + 1))

    return Counted(count, item)


@rule(enumerate, always=True)
def enumerated(iterable: Value, start: Value = 0) -> Counted:
    items = counted(iterable)
    return Counted(items.count, lambda k: (k + start, items.item(k)), items.short)


@rule(zip, always=True)
def zipped(*iterables: Value, strict: bool = False) -> Counted:
    columns = [counted(iterable) for iterable in iterables]
    counts = [len(column) for column in columns]
    if strict and len(set(counts)) > 1:
        raise ValueError("zip() arguments differ in length")
    return Counted(
        min(counts), lambda k: tuple(column.item(k) for column in columns), max(column.short for column in columns)
    )


@rule(reversed, always=True)
def backwards(iterable: Value) -> Counted:
    items = counted(iterable)
    return Counted(items.count, lambda k: items.item(items.count - 1 - k), items.short)
