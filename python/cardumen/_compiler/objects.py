"""Ordinary Python objects: which may be run for real, and which the traced function may change."""

from __future__ import annotations

import dataclasses
import inspect
import operator
import types
from collections.abc import Iterable, Iterator

import numpy as np

from cardumen._compiler.arrays import Array, Selection, owned
from cardumen._compiler.lists import LIST_METHODS, List
from cardumen._compiler.merging import rebuilt
from cardumen._compiler.records import MISSING, Record, put, sound
from cardumen._compiler.scalars import KINDS
from cardumen._compiler.sequences import Counted, Produced
from cardumen._compiler.tape import RULES, NotFixedError, Symbolic, UntraceableError, Value, side_effect, tape

#: Packages whose objects are data, and whose operators and attributes change nothing.
_DATA_PACKAGES = frozenset({"builtins", "numpy", "pandas", "collections", "fractions", "decimal", "types"})


def package_of(thing: Value) -> str:
    return (getattr(thing, "__module__", None) or "").partition(".")[0]


def is_data(value: Value) -> bool:
    return package_of(type(value)) in _DATA_PACKAGES


def fixed(value: Value) -> Value:
    """The real object, for a call that is run for real. Arrays cannot be changed through it."""
    if type(value) in KINDS or value is None:
        return value
    if type(value) is Array and (numbers := value.known()) is not None:
        return numbers
    if type(value) is np.ndarray:
        view = value.view()
        view.flags.writeable = False
        return view
    is_code = callable(value) and not isinstance(value, type | np.ufunc | np.poly1d)
    if is_code or isinstance(sound(value), Symbolic | Produced):
        raise NotFixedError
    if type(value) is List or (type(value) is Counted and type(value.count) is int):
        if type(value) is List and type(value.contents) is not tuple:
            raise NotFixedError
        return [fixed(item) for item in value]
    if isinstance(value, tuple):
        return rebuilt(type(value), [fixed(item) for item in value])
    if type(value) is slice:
        return slice(fixed(value.start), fixed(value.stop), fixed(value.step))
    if id(value) in tape().own and type(value) is dict:
        return {key: fixed(item) for key, item in value.items()}
    if type(value) is Counted or id(value) in tape().own or isinstance(value, Iterator):
        raise NotFixedError
    return value


def adopted(result: Value) -> Value:
    """What a real call has made is the function's own. A view of an argument is not: it is read-only, as they were."""
    if type(result) is np.ndarray and result.dtype.kind in "biufc" and result.flags.writeable:
        return owned(np.ascontiguousarray(result).reshape(result.shape)) if result.shape else result[()]
    if type(result) is list:
        return List(map(adopted, result))
    return tuple(map(adopted, result)) if type(result) is tuple else result


def own_dictionary(pairs: Iterable[tuple[Value, Value]]) -> dict[Value, Value]:
    record = Record({})
    for key, value in pairs:
        put(record, key, value)
    tape().own[id(record.fields)] = record
    return record.fields


def change_dictionary(dictionary: dict[Value, Value], method: str, *args: Value, **options: Value) -> Value:
    if method == "setdefault":
        if args[0] not in dictionary:
            set_item(dictionary, *args)
        return dictionary[args[0]]
    if method != "update":
        raise UntraceableError(f"dict.{method} does not compile")
    for key, value in dict(*args, **options).items():
        set_item(dictionary, key, value)
    return None


def instantiated(form: type, args: tuple[Value, ...], options: dict[str, Value]) -> Value:
    if issubclass(form, tuple) and hasattr(form, "_fields"):
        return form(*args, **options)
    hooks = {name for base in form.__mro__[:-1] for name in vars(base)} & {"__new__", "__setattr__", "__slots__"}
    if hooks - ({"__setattr__"} if dataclasses.is_dataclass(form) else set()):
        raise UntraceableError(f"making a {form.__name__} does not compile; make it beforehand, and pass it in")
    instance: Value = object.__new__(form)
    record = tape().own[id(instance)] = Record(instance.__dict__)
    tape().remembered("instance", instance, lambda: None)
    initialiser = instance.__init__
    if dataclasses.is_dataclass(form) and initialiser.__code__.co_filename == "<string>":
        given = inspect.signature(form).bind(*args, **options).arguments
        for field in dataclasses.fields(form):
            if field.name not in given and field.default_factory is not dataclasses.MISSING:
                given[field.name] = RULES["call"](field.default_factory, (), {})
            put(record, field.name, given.get(field.name, field.default))
        args, options, initialiser = (), {}, getattr(instance, "__post_init__", None)
    if isinstance(initialiser, types.MethodType):
        RULES["call"](initialiser, args, options)
    return instance


def attribute(owner: Value, name: str) -> Value:
    if type(owner) is List and name not in LIST_METHODS:
        raise UntraceableError(f"list.{name} does not compile")
    if isinstance(sound(owner), super | types.ModuleType | Symbolic | List | type) or is_data(owner):
        return getattr(owner, name)
    found = inspect.getattr_static(owner, name, MISSING)
    if isinstance(found, property):
        return RULES["call"](found.fget, (owner,), {})
    if found is MISSING and hasattr(type(owner), "__getattr__"):
        return RULES["call"](type(owner).__getattr__, (owner, name), {})
    return sound(getattr(owner, name))


def set_attribute(owner: Value, name: str, value: Value) -> None:
    if id(owner) not in tape().own:
        raise side_effect(f"assigns to '{name}' of an object from outside the function")
    put(tape().own[id(owner)], name, value)


def item(container: Value, key: Value) -> Value:
    if isinstance(container, Array | Selection | List | list | tuple):
        return RULES[operator.getitem](container, key)
    if container is np.r_ or container is np.c_:
        parts = [RULES[np.atleast_1d](RULES[np.asarray](part)) for part in (key if type(key) is tuple else (key,))]
        return RULES[np.concatenate if container is np.r_ else np.column_stack](parts)
    if not is_data(sound(container)) and not isinstance(container, Symbolic):
        return RULES["call"](type(container).__getitem__, (container, key), {})
    try:
        found = container[fixed(key)] if not isinstance(container, Symbolic) else fixed(container)
    except NotFixedError:
        return RULES[operator.getitem](container, key)
    is_copy = type(container) is np.ndarray and type(found) is np.ndarray and not np.may_share_memory(found, container)
    return adopted(found) if is_copy else sound(found)


def set_item(container: Value, key: Value, value: Value) -> None:
    if type(container) is Array or type(container) is List:
        RULES[operator.setitem](container, key, value)
    elif id(container) in tape().own and type(container) is dict:
        put(tape().own[id(container)], key, value)
    else:
        raise side_effect(f"changes a {type(sound(container)).__name__} from outside the function")
