"""How a loop carries a value from one turn to the next: as nodes, and in memory where it is large."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from cardumen._compiler.arrays import Selection, as_array, fresh
from cardumen._compiler.contents import SMALL, Contents, Memory, Stored, listed
from cardumen._compiler.lists import List, Rows, selected
from cardumen._compiler.merging import is_array, is_list, rebuilt
from cardumen._compiler.records import MISSING, Poison
from cardumen._compiler.scalars import COMPLEX, FLOAT, NUMBERS, Complex, Kind, Scalar, kind_of, node, parts_of, type_for
from cardumen._compiler.tape import Shape, Value


@dataclass(frozen=True)
class Number:
    kind: Kind


@dataclass(frozen=True)
class Numbers:
    shape: Shape
    kind: Kind
    is_array: bool  # and not the contents of one


@dataclass(frozen=True)
class Items:
    form: type
    parts: tuple[Layout, ...]


@dataclass(frozen=True, eq=False)
class Constant:
    """Anything else, which must be the same in every turn."""

    value: Value

    def __eq__(self, other: object) -> bool:
        return type(other) is Constant and other.value is self.value


Layout = Number | Numbers | Items | Constant


def layout_of(value: Value) -> Layout | None:
    if type(value) in NUMBERS:
        return Number(kind_of(value))
    if isinstance(value, Contents):
        return Numbers((value.size,), value.kind, False)
    if is_array(value):
        return Numbers(value.shape, as_array(value).kind, True)
    if type(value) is Rows or type(selected(value)) is Selection:
        return None
    if isinstance(value, tuple) or is_list(value):
        return _items(List if is_list(value) else type(value), [layout_of(item) for item in value])
    return None if type(value) is Poison else Constant(value)


def _items(form: type, parts: list[Layout | None]) -> Layout | None:
    sound = tuple(part for part in parts if part is not None)
    return Items(form, sound) if len(sound) == len(parts) else None


def widened(a: Layout | None, b: Layout | None) -> Layout | None:
    """One that holds the values of both, if there is one."""
    if type(a) is Number and type(b) is Number:
        return Number(max(a.kind, b.kind))
    if type(a) is Numbers and type(b) is Numbers and (a.shape, a.is_array) == (b.shape, b.is_array):
        return Numbers(a.shape, max(a.kind, b.kind), a.is_array)
    if type(a) is Items and type(b) is Items and (a.form, len(a.parts)) == (b.form, len(b.parts)):
        return _items(a.form, [widened(x, y) for x, y in zip(a.parts, b.parts, strict=True)])
    return a if a == b else None


class Flattened:
    """Values taken apart. A missing one gives zeros."""

    def __init__(self) -> None:
        self.nodes: list[int] = []
        self.memories: list[Memory] = []
        self.containers: list[Value] = []

    def add(self, layout: Layout, value: Value) -> None:
        if type(layout) is Number:
            number = 0 if value is MISSING else value
            for part in parts_of(number) if layout.kind == COMPLEX else (number,):
                self.nodes.append(node(part, type_for(layout.kind)))
        elif type(layout) is Numbers:
            self._add_numbers(layout, value)
        elif type(layout) is Items:
            if layout.form is List:
                self.containers.append(value)
            for part, item in zip(
                layout.parts, [MISSING] * len(layout.parts) if value is MISSING else value, strict=True
            ):
                self.add(part, item)

    def _add_numbers(self, layout: Numbers, value: Value) -> None:
        size = math.prod(layout.shape)
        if layout.is_array:
            self.containers.append(value)
            value = value if value is MISSING else as_array(value).frozen()
        if size <= SMALL:
            for position in range(size):
                self.add(Number(layout.kind), value if value is MISSING else value.at(position))
            return
        self.memories.append(Memory(layout.kind, size))
        if value is not MISSING:
            value.copy_to(self.memories[-1])


class Assembler:
    """Puts values together again, in the order in which they were taken apart."""

    def __init__(self, nodes: list[int], memories: list[Memory]) -> None:
        self._nodes: Iterator[int] = iter(nodes)
        self._memories = iter(memories)
        self.containers: list[Value] = []

    def make(self, layout: Layout) -> Value:
        if isinstance(layout, Number):
            if layout.kind == COMPLEX:
                return Complex(Scalar(next(self._nodes), FLOAT), Scalar(next(self._nodes), FLOAT))
            return Scalar(next(self._nodes), layout.kind)
        if isinstance(layout, Constant):
            return layout.value
        if isinstance(layout, Numbers):
            size = math.prod(layout.shape)
            if size <= SMALL:
                contents = listed([self.make(Number(layout.kind)) for _ in range(size)], layout.kind)
            else:
                contents = Stored(next(self._memories))
            if not layout.is_array:
                return contents
            self.containers.append(fresh(contents, layout.shape))
            return self.containers[-1]
        if layout.form is not List:
            return rebuilt(layout.form, [self.make(part) for part in layout.parts])
        place = len(self.containers)
        self.containers.append(None)
        self.containers[place] = List([self.make(part) for part in layout.parts])
        return self.containers[place]
