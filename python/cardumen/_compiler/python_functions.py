"""Python's own functions: the built-in ones, and those of operator, functools and itertools."""

from __future__ import annotations

import copy
import functools
import itertools
import math
import operator
import statistics

import numpy as np

from cardumen._compiler import objects
from cardumen._compiler.arithmetic import apply, opposite
from cardumen._compiler.arrays import Array, Selection, as_array
from cardumen._compiler.calls import call
from cardumen._compiler.contents import SMALL
from cardumen._compiler.elementwise import rounded
from cardumen._compiler.expressions import OPERATORS, operate
from cardumen._compiler.frames import Closure
from cardumen._compiler.lists import List, Rows
from cardumen._compiler.loops import for_each
from cardumen._compiler.ordering import argsort, sort
from cardumen._compiler.paths import Junction, attempt, branch, fault, reached, throw, truth
from cardumen._compiler.records import MISSING, Record, put, sound
from cardumen._compiler.reductions import total
from cardumen._compiler.scalars import (
    COMPLEX,
    FLOAT,
    INT,
    NUMBERS,
    PYTHON_TYPES,
    SYMBOLIC_NUMBERS,
    Complex,
    Kind,
    cast,
    kind_of,
    select,
)
from cardumen._compiler.sequences import Counted, Produced, counted, zipped
from cardumen._compiler.tape import ALWAYS, RULES, Rule, UntraceableError, Value, rule, tape
from cardumen._simulation import takes_two


def number(value: Value, kind: Kind) -> Value:
    if type(value) not in NUMBERS:
        array = as_array(value)
        if array.size != 1:
            raise TypeError(f"an array of shape {array.shape} is used as one number")
        value = array.at(0)
    if kind_of(value) == COMPLEX and kind != COMPLEX:
        raise TypeError("a complex number is used as a real one")
    return cast(value, kind)


def _folded(step: Rule, iterable: Value, start: Value) -> Value:
    so_far = Record({0: start})
    for_each(iterable, lambda item: put(so_far, 0, step(sound(so_far.fields[0]), item)))
    return sound(so_far.fields[0])


def _is_vector(value: Value) -> bool:
    return type(value) is Selection or (type(value) is Array and value.ndim == 1)


@rule(sum, math.fsum)
def added(iterable: Value, start: Value = 0) -> Value:
    return (
        start + total(iterable) if _is_vector(iterable) else _folded(functools.partial(operate, "add"), iterable, start)
    )


def _extreme(stem: str) -> Rule:
    def find(*args: Value, key: Value = None, default: Value = MISSING) -> Value:
        def better(best: Value, item: Value) -> Value:
            if key is None and type(best) in NUMBERS and type(item) in NUMBERS:
                if max(kind_of(best), kind_of(item)) == INT:
                    return apply("minimum" if stem == "lt" else "maximum", best, item)
                return select(operate(stem, item, best), item, best)
            ranks = (item, best) if key is None else (call(key, (item,), {}), call(key, (best,), {}))
            return branch(truth(operate(stem, *ranks)), lambda: item, lambda: best)

        if len(args) > 1:
            return functools.reduce(better, args)
        if key is None and type(args[0]) in (Produced, Selection):
            # Whether any item comes may depend on the variables.
            is_empty, best = _folded(
                lambda state, item: (False, branch(truth(state[0]), lambda: item, lambda: better(state[1], item))),
                args[0],
                (True, 0),
            )
            if default is MISSING:
                fault(is_empty, ValueError)
            return best if default is MISSING else branch(truth(is_empty), lambda: default, lambda: best)
        items = counted(args[0])
        if len(items) == 0 and default is not MISSING:
            return default
        return _folded(better, Counted(items.count - 1, lambda k: items.item(k + 1), items.short), items.item(0))

    return find


def _search(wanted: bool) -> Rule:
    """any() or all(), which stop at the first item that settles it."""

    def find(iterable: Value) -> Value:
        if _is_vector(iterable):
            return RULES[np.any if wanted else np.all](iterable)
        end = Junction()
        attempt(
            lambda: for_each(
                iterable,
                lambda item: branch(truth(item) if wanted else opposite(truth(item)), lambda: end.arrive(wanted)),
            )
        )
        return reached(end.join(not wanted))

    return find


@rule(len, always=True)
def length(value: Value) -> Value:
    if type(value) is Selection:
        return total(value.mask)
    if type(value) in (List, Counted):
        return value.length() if type(value) is List else value.count
    return len(value) if type(value) is Array or objects.is_data(sound(value)) else call(value.__len__, (), {})


@rule(list, always=True)
def as_list(iterable: Value = ()) -> List:
    if type(iterable) in (List, Produced):
        return iterable.copy() if type(iterable) is List else iterable.collected()
    if type(iterable) is Selection:
        return List(Rows(iterable.values, len(iterable.values), iterable.mask))
    if _is_vector(iterable) and iterable.known() is None and len(iterable) > SMALL:
        return List(Rows(RULES[np.copy](iterable), len(iterable)))
    return List(counted(iterable))


@rule(sorted)
def in_order(iterable: Value, *, key: Value = None, reverse: bool = False) -> List:
    items = as_list(iterable)
    keys = as_array(items if key is None else as_list(mapped(key, items)))
    if keys.ndim != 1:
        raise UntraceableError("sorted compiles for single numbers; give it a key")
    if key is None:
        return as_list(sort(keys)[:: -1 if reverse else 1])
    return List(items[place] for place in argsort(0 - keys if reverse else keys))


@rule(map, always=True)
def mapped(function: Value, *iterables: Value) -> Produced:
    return Produced(lambda take: for_each(zipped(*iterables), lambda args: take(call(function, args, {}))))


@rule(filter, always=True)
def filtered(test: Value, iterable: Value) -> Produced:
    def each(take: Rule) -> None:
        for_each(iterable, lambda item: branch(truth(call(test or bool, (item,), {})), lambda: take(item)))

    return Produced(each)


@rule(functools.reduce, always=True)
def folded(function: Value, iterable: Value, start: Value = MISSING) -> Value:
    items = counted(iterable)
    if start is MISSING:
        return folded(function, Counted(items.count - 1, lambda k: items.item(k + 1), items.short), items.item(0))
    return _folded(lambda *pair: call(function, pair, {}), items, start)


@rule(isinstance, always=True)
def is_instance(value: Value, form: Value) -> bool:
    if type(value) in SYMBOLIC_NUMBERS:
        # An element of an array is NumPy's, and whatever `math` or a cast gives is Python's.
        plain = PYTHON_TYPES[value.kind]
        answers = {issubclass(each, form) for each in (plain, np.dtype(plain).type)}
        if len(answers) > 1:
            raise UntraceableError("the exact type of a number is not known in compiled code; use numbers.Real")
        return answers.pop()
    return issubclass(type_of(value), form)


def _copy(value: Value, *, is_deep: bool) -> Value:
    if type(value) in NUMBERS or isinstance(value, Array | np.ndarray):
        return call(np.array, (value,), {})
    if not isinstance(value, List | list):
        raise UntraceableError("copy compiles for numbers, arrays and lists")
    return List(_copy(item, is_deep=True) for item in value) if is_deep else as_list(value)


def _combinatoric(function: Rule) -> Rule:
    def combine(*args: Value, **options: Value) -> Counted:
        return counted(
            list(function(*(each if type(each) is int else list(counted(each)) for each in args), **options))
        )

    return combine


_FOR_SYMBOLIC_ARGUMENTS: dict[object, Rule] = {
    min: _extreme("lt"),
    max: _extreme("gt"),
    any: _search(True),
    all: _search(False),
    abs: operator.abs,
    pow: functools.partial(operate, "pow"),
    divmod: lambda a, b: (a // b, a % b),
    bool: truth,
    float: lambda value: number(value, FLOAT),
    int: lambda value: number(value, INT),
    complex: lambda real, imag=0: real + 0j
    if kind_of(real) == COMPLEX
    else Complex(number(real, FLOAT), number(imag, FLOAT)),
    round: lambda value, digits=None: number(rounded(value), INT) if digits is None else rounded(value, digits),
    math.prod: lambda iterable, start=1: _folded(functools.partial(operate, "mul"), iterable, start),
}
RULES.update(_FOR_SYMBOLIC_ARGUMENTS)

_FOR_ALL_ARGUMENTS: dict[object, Rule] = {
    tuple: lambda iterable=(): tuple(counted(iterable)),
    dict: lambda pairs=(), **more: objects.own_dictionary(
        [*(pairs.items() if isinstance(pairs, dict) else counted(pairs)), *more.items()]
    ),
    getattr: lambda owner, name, *default: objects.attribute(owner, name)
    if not default or hasattr(owner, name)
    else default[0],
    hasattr: lambda owner, name: hasattr(
        {Array: np.zeros(1), List: []}.get(type(owner), 0.0 if type(owner) in SYMBOLIC_NUMBERS else owner), name
    ),
    functools.partial: functools.partial,
    copy.copy: functools.partial(_copy, is_deep=False),
    copy.deepcopy: functools.partial(_copy, is_deep=True),
    **{getattr(operator, f"__{stem}__"): functools.partial(operate, stem) for stem in OPERATORS.values()},
    **{each: _combinatoric(each) for each in (itertools.product, itertools.combinations, itertools.permutations)},
    **{each: _combinatoric(each) for each in (itertools.pairwise, itertools.chain)},
}
RULES.update(_FOR_ALL_ARGUMENTS)
ALWAYS.update(_FOR_ALL_ARGUMENTS)


@rule(takes_two, always=True)
def _takes_two(function: Value) -> bool:
    if type(function) is not Closure:
        return takes_two(function)
    return len(function.node.args.posonlyargs) + len(function.node.args.args) - len(function.defaults) > 1


@rule(next, always=True)
def first(items: Value, default: Value = MISSING) -> Value:
    if type(items) is not Produced:
        raise UntraceableError("next compiles only for a generator expression")
    end = Junction()
    attempt(lambda: items.each(end.arrive))
    if default is MISSING and tape().active is not None:
        throw(StopIteration)
    return reached(end.join(default))


@rule("place_in_list")
def place_in_list(items: List, wanted: Value) -> Value:
    matches = RULES["equal"](items.as_array(), wanted)
    fault(opposite(RULES[np.any](matches)), ValueError)
    return RULES[np.argmax](matches)


@rule(type, always=True)
def type_of(value: Value) -> type:
    if type(value) in SYMBOLIC_NUMBERS:
        raise UntraceableError("the exact type of a number is not known in compiled code; use numbers.Real")
    return {Array: np.ndarray, Selection: np.ndarray, List: list}.get(type(sound(value)), type(value))


RULES[itertools.accumulate] = lambda items: as_list(RULES[np.cumsum](as_array(as_list(items))))
RULES[statistics.mean] = RULES[statistics.fmean] = RULES[np.mean]
RULES[statistics.median] = RULES[np.median]
RULES[statistics.stdev] = functools.partial(RULES[np.std], ddof=1)
