"""A function with no source to read, as one typed at a prompt, is run for real on symbolic values.

It gets stand-ins for what it captures, so that its calls go through the compiler and it can change nothing. Each test
of a symbolic truth is answered both ways, in separate runs. Loops are unrolled.
"""

from __future__ import annotations

import builtins
import dis
import functools
import types

import numpy as np

from cardumen._compiler import objects
from cardumen._compiler.arithmetic import opposite
from cardumen._compiler.arrays import as_array
from cardumen._compiler.calls import call
from cardumen._compiler.lists import List
from cardumen._compiler.paths import Junction, attempt, reached, truth
from cardumen._compiler.scalars import KINDS
from cardumen._compiler.sequences import Produced
from cardumen._compiler.source import with_nested
from cardumen._compiler.tape import Builtin, Symbolic, UntraceableError, Value, rule, side_effect, tape

_MOST_PATHS = 256
_ADVICE = "its source cannot be read, and {}; define it in a file or a notebook"


class _StandIn:
    """For a module, a callable or an instance from outside."""

    def __init__(self, real: Value) -> None:
        vars(self)["_real"] = real

    def __getattr__(self, name: str) -> Value:
        return _guarded(objects.attribute(self._real, name))

    def __setattr__(self, name: str, value: Value) -> None:
        objects.set_attribute(self._real, name, value)

    def __getitem__(self, key: Value) -> Value:
        return _guarded(objects.item(self._real, _real(key)))

    def __call__(self, *args: Value, **options: Value) -> Value:
        result = call(self._real, tuple(map(_real, args)), {name: _real(value) for name, value in options.items()})
        return list(result) if type(result) in (List, Produced) else result

    @property
    def dtype(self) -> Value:
        """NumPy reads this where it is given a type, as in `x.astype(float)`."""
        return np.dtype(self._real) if isinstance(self._real, type) else self.__getattr__("dtype")

    def __bool__(self) -> bool:
        return bool(self._real)


def _real(value: Value) -> Value:
    if type(value) is _StandIn:
        return value._real
    if isinstance(value, types.FunctionType) and value.__globals__.get("__builtins__") is _guarded_builtins():
        return Builtin(value)  # made during this run, and so guarded already
    if isinstance(value, types.GeneratorType) or type(value) is list:
        return List(map(_real, value))
    return tuple(map(_real, value)) if type(value) is tuple else value


def _guarded(value: Value) -> Value:
    if type(value) in KINDS or value is None or isinstance(value, str | range | slice | np.dtype | Symbolic | List):
        return value
    if isinstance(value, np.ndarray) or type(value).__name__ == "Series":
        return as_array(value)
    if type(value) in (list, tuple):
        return tuple(map(_guarded, value))
    if isinstance(value, dict):
        return types.MappingProxyType({key: _guarded(item) for key, item in value.items()})
    return _StandIn(value)


@functools.cache
def _guarded_builtins() -> dict[str, Value]:
    return {name: _StandIn(value) if callable(value) else value for name, value in vars(builtins).items()}


def _check_code(code: types.CodeType) -> None:
    for own in with_nested(code):
        for instruction in dis.get_instructions(own):
            name = instruction.opname
            if name == "STORE_GLOBAL" or (name == "STORE_DEREF" and instruction.argval in code.co_freevars):
                raise side_effect(f"assigns to '{instruction.argval}' outside the function")
            if name in ("PUSH_EXC_INFO", "IMPORT_NAME"):
                raise UntraceableError(_ADVICE.format("it has a `try`, a `with` or an `import`"), final=True)


def _guarded_copy(function: types.FunctionType) -> types.FunctionType:
    code = function.__code__
    names = {name for own in with_nested(code) for name in own.co_names} & function.__globals__.keys()
    outside = {name: _guarded(function.__globals__[name]) for name in names} | {"__builtins__": _guarded_builtins()}
    cells = tuple(types.CellType(_guarded(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = types.FunctionType(code, outside, None, _guarded(function.__defaults__), cells)
    copy.__kwdefaults__ = dict(_guarded(function.__kwdefaults__ or {}))
    return copy


@rule("sourceless")
def run(function: types.FunctionType, args: tuple[Value, ...], options: dict[str, Value]) -> Value:
    try:
        _check_code(function.__code__)
        return _run_every_path(_guarded_copy(function), args, options)
    except UntraceableError as error:
        error.place = error.place or (function.__code__.co_filename, _line_of(error, function.__code__))
        raise
    except Exception as error:
        failure = UntraceableError(
            _ADVICE.format(f"running it on symbolic values gave {type(error).__name__}: {error}"), final=True
        )
        failure.place = (function.__code__.co_filename, _line_of(error, function.__code__))
        raise failure from None


def _line_of(error: Exception, code: types.CodeType) -> int:
    step = error.__traceback__
    while step is not None and step.tb_frame.f_code is not code:
        step = step.tb_next
    return code.co_firstlineno if step is None else step.tb_lineno


def _run_every_path(function: types.FunctionType, args: tuple[Value, ...], options: dict[str, Value]) -> Value:
    own, end = tape(), Junction()
    outer_decide = own.decide
    waiting: list[list[bool]] = [[]]
    answers: list[bool] = []
    asked = 0

    def decide(value: Value) -> bool:
        nonlocal asked
        condition = truth(value)
        if type(condition) is bool:
            return condition
        if asked == len(answers):
            waiting.append([*answers, False])
            answers.append(True)
        if len(waiting) > _MOST_PATHS:
            raise UntraceableError(_ADVICE.format("it branches too often"), final=True)
        asked += 1
        assert own.active is not None
        own.active += (condition if answers[asked - 1] else opposite(condition),)
        return answers[asked - 1]

    own.decide = decide
    try:
        for _ in range(_MOST_PATHS):
            answers[:], asked = waiting.pop(), 0
            given = {name: _guarded(value) for name, value in options.items()}
            result = _real(attempt(lambda given=given: function(*map(_guarded, args), **given)))  # type: ignore[misc]
            if not waiting:
                return reached(end.join(result))
            end.arrive(result)
            end.fork()
    finally:
        own.decide = outer_decide
    raise UntraceableError(_ADVICE.format("it branches too often"), final=True)
