"""The arrays of `solve_ivp` whose length depends on the variables."""

from __future__ import annotations

import numpy as np

from cardumen._compiler.arrays import Array, Selection, as_array
from cardumen._compiler.guards import guard
from cardumen._compiler.indexing import get_item
from cardumen._compiler.paths import raise_if
from cardumen._compiler.rules import Value
from cardumen._compiler.scalars import as_python
from cardumen._compiler.tape import Symbolic, UntraceableError

_OWN_STEPS = "solve_ivp's own steps are not reproduced, so only the first and the last compile; give it t_eval"


class Trajectory(Symbolic):
    """Its last axis is the time, and ends where `mask` does.

    With no mask that axis has SciPy's own steps, and `values` has the first and the last of them.
    """

    __slots__ = ("mask", "values")

    def __init__(self, values: Array, mask: Array | None) -> None:
        self.values = values
        self.mask = mask

    def _count(self) -> Value:
        if self.mask is None:
            raise UntraceableError(_OWN_STEPS, final=True)
        return as_python(np.sum(self.mask))

    def as_array(self) -> Array:
        guard(self._count() < self.values.shape[-1], "an event ends the integration early, and all the times are used")
        return self.values

    def length(self) -> Value:
        return len(self.values) if self.values.ndim == 2 else self._count()

    def attribute(self, name: str) -> Value:
        if name == "shape":
            return (*self.values.shape[:-1], self._count())
        return (
            self._count() * len(self.values)
            if name == "size" and self.values.ndim == 2
            else getattr(self.as_array(), name)
        )

    def item(self, key: Value) -> Value:
        parts = key if type(key) is tuple else (key,)
        if any(part is None or part is Ellipsis for part in parts) or len(parts) > self.values.ndim:
            return get_item(self.as_array(), key, is_seen=True)
        *rows, time = (*parts, slice(None))[: self.values.ndim]
        if type(time) is slice and all(each is None for each in (time.start, time.stop, time.step)):
            values = get_item(self.values, tuple(rows))
            return (
                Selection(values, self.mask)
                if values.ndim == 1 and self.mask is not None
                else Trajectory(values, self.mask)
            )
        if type(time) is not int or (self.mask is None and time not in (0, -1)):
            return get_item(self.as_array(), key, is_seen=True)
        if self.mask is not None:
            raise_if(self._count() <= max(time, -time - 1), IndexError)
            time = time if time >= 0 else self._count() + time
        return get_item(self.values, (*rows, time), is_seen=True)


class EventStates(Symbolic):
    """An element of `y_events`: one row if the event has happened, and none otherwise."""

    __slots__ = ("has_happened", "values")

    def __init__(self, values: Array, has_happened: Value) -> None:
        self.values = values
        self.has_happened = has_happened

    def as_array(self) -> Array:
        guard(np.logical_not(self.has_happened), "an event has not happened, and its state is used")
        return self.values

    def length(self) -> Value:
        return as_python(np.sum(as_array([self.has_happened])))

    def attribute(self, name: str) -> Value:
        return self.length() * self.values.size if name == "size" else getattr(self.as_array(), name)

    def item(self, key: Value) -> Value:
        if type(key) is int or type(key) is tuple:
            raise_if(np.logical_not(self.has_happened), IndexError)
            return get_item(self.values, key, is_seen=True)
        return get_item(self.as_array(), key, is_seen=True)


VARYING = (Trajectory, EventStates)
