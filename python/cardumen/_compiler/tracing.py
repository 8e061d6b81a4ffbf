"""From a problem's Python functions to a recording."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from cardumen import _core
from cardumen._compiler import (  # noqa: F401: their rules
    composites,
    math_functions,
    python_functions,
    shapes,
    sourceless,
)
from cardumen._compiler.arrays import as_array, fresh
from cardumen._compiler.calls import call
from cardumen._compiler.contents import Memory, Stored
from cardumen._compiler.elementwise import where
from cardumen._compiler.paths import RAISES, UNDEFINED, WORK, Junction, attempt
from cardumen._compiler.records import MISSING, Record, sound
from cardumen._compiler.scalars import COMPLEX, FLOAT, NUMBERS, node, select
from cardumen._compiler.tape import Rule, UntraceableError, Value, as_untraceable, recording, tape
from cardumen._constraints import Gaps
from cardumen._statement import Statement, is_a_list_of_objectives


@dataclass
class Trace:
    """At a point, `recorded` gives the outcome, and then the operations done in loops of unknown length."""

    recorded: _core.Recorded
    gaps: Gaps
    may_raise: bool


def _result_of(function: Rule, args: tuple[Value, ...], point: Stored) -> Value:
    own = tape()
    own.ending = Junction()
    result = own.ending.join(attempt(lambda: call(function, (fresh(point, (point.size,)), *args), {})))
    if result is MISSING:
        raise UntraceableError("it raises an exception at every point")
    return sound(result)


def _objectives_in(result: Value) -> list[Value]:
    if type(result) not in NUMBERS and is_a_list_of_objectives((array := as_array(result)).shape):
        return [python_functions.number(array.at(k), FLOAT) for k in range(array.size)]
    return [python_functions.number(result, FLOAT)]


def trace(statement: Statement, real: int) -> Trace:
    """Raises UntraceableError."""
    with recording(real, statement.dimension) as own, np.errstate(all="ignore"):
        own.status = Record({RAISES: False, UNDEFINED: False, WORK: 0.0})
        point = Stored(Memory(FLOAT, statement.dimension, buffer=own.pen.point))
        function = statement.objective
        try:
            objectives = _objectives_in(_result_of(function, statement.args, point))
            values: list[Value] = []
            for constraint in statement.constraints:
                function = constraint.function
                values.append(np.ravel(as_array(_result_of(function, constraint.args, point))))
                if values[-1].kind == COMPLEX:
                    raise TypeError("a constraint's values must be real")
        except Exception as error:
            failure = as_untraceable(error)
            if failure.place is None and hasattr(function, "__code__"):
                failure.place = (function.__code__.co_filename, function.__code__.co_firstlineno)
            raise failure from None
        return _finished(statement, objectives, values)


def _finished(statement: Statement, objectives: list[Value], values: list[Value]) -> Trace:
    own, gaps = tape(), Gaps(statement.constraints, [each.size for each in values], len(objectives))
    raises, undefined, work = (own.status.fields[name] for name in (RAISES, UNDEFINED, WORK))
    results = Memory(FLOAT, gaps.size + len(objectives), buffer=own.pen.results(gaps.size + len(objectives)))
    if gaps.size:
        own_gaps = gaps.of(values[0] if len(values) == 1 else np.concatenate(values))
        (own_gaps if raises is False else where(raises, 0.0, own_gaps)).frozen().copy_to(results)
    # A point at which the function would raise beats all others, so that the function itself is then called there.
    first, *others = (
        select(raises, math.inf if statement.maximize else -math.inf, select(undefined, math.nan, each))
        for each in objectives
    )
    for place, value in enumerate([*others, work], gaps.size):
        results.store(place, value)
    return Trace(own.pen.finish(node(first, own.real), *gaps.counts), gaps, raises is not False)
