"""Symbolic arrays. Each is a view, which NumPy itself works out on an array of positions, of a storage."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from cardumen._compiler.contents import (
    SMALL,
    Contents,
    Joined,
    Known,
    Memory,
    View,
    computed_now,
    listed,
    shallow,
)
from cardumen._compiler.records import CONTENTS, Record, sound
from cardumen._compiler.scalars import (
    DTYPE_KINDS,
    KINDS,
    NUMBERS,
    PYTHON_TYPES,
    SYMBOLIC_NUMBERS,
    Kind,
    combined,
    divided,
    kind_of,
)
from cardumen._compiler.tape import RULES, Shape, Symbolic, UntraceableError, Value, tape


class Pinned:
    """In place of contents, while a loop assigns to the elements: memory that changes."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def at(self, position: Value) -> Value:
        return self.memory.load(position)


class Storage(Record):
    def __init__(self, contents: Contents, *, is_foreign: bool = False) -> None:
        super().__init__({CONTENTS: contents}, is_foreign=is_foreign)
        self.size = contents.size
        self.kind = contents.kind

    @property
    def contents(self) -> Value:
        return sound(self.fields[CONTENTS])


def _in_place(name: str) -> Value:
    def operate(self: Array, other: Value) -> Array:
        result = RULES[name](self, other)
        if result.kind > self.kind:
            raise UntraceableError("NumPy cannot put this result back into an array of a narrower type")
        self[...] = result
        return self

    return operate


class Array(Symbolic):
    __slots__ = ("kind", "positions", "shape", "shift", "storage")

    def __init__(self, storage: Storage, positions: Value, shift: Value = 0) -> None:
        self.storage = storage
        self.positions = positions
        self.shift = shift  # of all the positions, after a symbolic index
        self.shape: Shape = positions.shape
        self.kind: Kind = storage.kind

    __iadd__, __isub__, __imul__ = _in_place("add"), _in_place("subtract"), _in_place("multiply")
    __itruediv__, __ifloordiv__, __imod__ = _in_place("divide"), _in_place("floor_divide"), _in_place("remainder")
    __ipow__, __iand__, __ior__ = _in_place("power"), _in_place("bitwise_and"), _in_place("bitwise_or")
    __ixor__, __imatmul__ = _in_place("bitwise_xor"), _in_place("matmul")
    __ilshift__, __irshift__ = _in_place("left_shift"), _in_place("right_shift")

    @property
    def size(self) -> int:
        return self.positions.size  # type: ignore[no-any-return]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> Value:
        return np.dtype(PYTHON_TYPES[self.kind])

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[Value]:  # type: ignore[override]
        return (self[k] for k in range(len(self)))

    def view(self, positions: Value) -> Array:
        return Array(self.storage, positions, self.shift)

    def is_whole(self) -> bool:
        """Whether it shows all of its storage, in order."""
        return self.size == self.storage.size and self.positions.flags.c_contiguous and type(self.shift) is int

    def locate(self, position: Value) -> Value:
        """Where an element lies in the storage."""
        if type(position) is int:
            return combined(self.shift, 1, self.positions.item(position))
        return affine_place(self.positions, position, self.shift)

    def at(self, position: Value) -> Value:
        return self.storage.contents.at(self.locate(position))

    def known(self) -> Value:
        """The numbers, which must not be changed, if none depends on a variable; otherwise None."""
        contents = self.storage.contents
        if type(contents) is not Known or type(self.shift) is not int:
            return None
        numbers = (
            contents.numbers.reshape(self.shape) if self.is_whole() else contents.numbers[self.positions + self.shift]
        )
        numbers = np.asarray(numbers)
        numbers.flags.writeable = False
        return numbers

    def frozen(self, shape: Shape | None = None) -> Contents:
        """The elements as they are now, broadcast to a shape."""
        contents = self.storage.contents
        if type(contents) is Pinned:
            return fresh(computed_now(self.shape, self.kind, self.at), self.shape).frozen(shape)
        if shape is not None and shape != self.shape:
            spread = self.view(np.broadcast_to(self.positions, shape))
            return View(spread.size, contents, spread.locate)
        return contents if self.is_whole() else View(self.size, contents, self.locate)


def affine_place(positions: Value, position: Value, shift: Value = 0) -> Value:
    """`positions.flat[position] + shift`, for positions that are a view of a ramp."""
    place = combined(shift, 1, positions.item(0))
    if positions.flags.c_contiguous:
        return combined(position, 1, place)
    for axis in range(positions.ndim - 1, -1, -1):
        position, along = divided(position, positions.shape[axis]) if axis else (0, position)
        place = combined(along, positions.strides[axis] // positions.itemsize, place)
    return place


def fresh(contents: Contents, shape: Shape, *, is_foreign: bool = False) -> Array:
    return Array(Storage(shallow(contents), is_foreign=is_foreign), tape().ramp(contents.size).reshape(shape))


def array_or_number(contents: Contents, shape: Shape) -> Value:
    return fresh(contents, shape) if shape else contents.at(0)


def owned(numbers: Value) -> Array:
    """An array that the function has made itself, and so may change."""
    return fresh(Known(numbers), numbers.shape)


def _foreign(source: Value) -> Array:
    def wrap() -> Array:
        numbers = np.asarray(source)
        if numbers.dtype.kind not in DTYPE_KINDS or type(source).__name__ in ("MaskedArray", "matrix"):
            raise UntraceableError(
                f"this {type(source).__name__} is not a plain array of numbers; make it one beforehand"
            )
        own = tape()
        return own.outside(own.root, lambda: fresh(Known(numbers), numbers.shape, is_foreign=True))

    return tape().remembered("array", source, wrap)  # type: ignore[no-any-return]


def as_array(value: Value) -> Array:
    """As `np.asarray` does it."""
    if type(value) is Array:
        return value
    if type(value) in SYMBOLIC_NUMBERS:
        return fresh(listed([value], value.kind), ())
    if type(value) in KINDS or type(value) is range:
        return owned(np.array(value))
    if isinstance(value, list | tuple):
        return stacked(value)
    if type(value).__module__.startswith(__package__ or ""):
        return sound(value).as_array()  # type: ignore[no-any-return]
    if type(value).__module__.partition(".")[0] not in ("numpy", "pandas"):
        raise UntraceableError(f"a {type(value).__name__} is used as an array of numbers; make it one beforehand")
    return _foreign(value)


def stacked(items: Sequence[Value]) -> Array:
    types = set(map(type, items))
    if types <= KINDS.keys():
        return owned(np.array(items))
    if types <= NUMBERS:
        return fresh(listed(items, max(map(kind_of, items))), (len(items),))
    rows = [as_array(item) for item in items]
    if any(row.shape != rows[0].shape for row in rows):
        raise UntraceableError("the items of this list differ in shape, and so make no array")
    known = [row.known() for row in rows]
    if all(numbers is not None for numbers in known):
        return owned(np.array(known))
    return fresh(Joined([row.frozen() for row in rows]), (len(rows), *rows[0].shape))


def gathered(contents: Contents, positions: Value, shift: Value = 0) -> Contents:
    """The elements at any fixed positions."""
    if type(contents) is Known and type(shift) is int:
        return Known(contents.numbers[positions + shift])
    table = position_table(positions)
    return View(positions.size, contents, lambda at: combined(table(at), 1, shift))


def position_table(positions: Value) -> Value:
    """Reads fixed positions by arithmetic where they are evenly spaced, and otherwise from data."""
    flat = positions.reshape(-1)
    if flat.size > SMALL and (np.diff(flat) == (step := int(flat[1] - flat[0]))).all():
        return lambda at: combined(at, step, flat.item(0))
    return Known(flat).at


VARYING_LENGTH = (
    "the length of an array or a list here depends on the variables; "
    "sum or average it as it is, or use np.where to keep its length"
)


class Selection(Symbolic):
    """`values[mask]`, whose length depends on the variables. Both are flat, and of the whole length."""

    __slots__ = ("is_of_places", "mask", "values")

    def __init__(self, values: Array, mask: Array, *, is_of_places: bool = False) -> None:
        self.is_of_places = is_of_places  # the values are 0, 1, 2, ...
        self.values = values
        self.mask = mask

    def as_array(self) -> Array:
        raise UntraceableError(VARYING_LENGTH)
