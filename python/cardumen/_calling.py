"""A function that is called for each candidate: here, or by workers."""

from __future__ import annotations

import contextlib
import functools
import multiprocessing
import os
import pickle
import signal
import time
import traceback
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import cloudpickle
import numpy as np

from cardumen import _core
from cardumen._constraints import ConstraintLayout
from cardumen._spec import ProblemSpec, SeveralValuesError, one_number
from cardumen._types import Function, Given, Reals

_CHUNKS_PER_WORKER = 4
#: Ctrl-C ends the workers at once, and loses the finished calls of each one's chunk.
_SECONDS_PER_CHUNK = 0.05


@dataclass
class _Failure:
    error: Exception


class Outcome:
    """An exception comes back as a value, so that a `map` still gives the results of the other points."""

    def __init__(self, spec: ProblemSpec, layout: ConstraintLayout) -> None:
        self._spec, self._layout, self._process = spec, layout, os.getpid()

    def __call__(self, x: Reals) -> list[float] | _Failure:
        try:
            return self._spec.outcome_at(x, self._layout)
        except Exception as error:
            if os.getpid() != self._process:  # a pickled exception has no traceback
                error.add_note("In a worker:\n" + "".join(traceback.format_tb(error.__traceback__)).rstrip())
            return _Failure(error)


class _Portable:
    """Goes to other processes by value, so that a lambda or a closure can too. Threads use it as it is."""

    def __init__(self, function: Function) -> None:
        self._function = function

    def __call__(self, x: Reals) -> Given:
        return self._function(x)

    @functools.cached_property
    def _pickled(self) -> bytes:
        return cloudpickle.dumps(self._function)  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Function, tuple[bytes]]:
        return _unpickled, (self._pickled,)


@functools.lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> _Portable:
    return _Portable(pickle.loads(pickled))


_inherited: Function
_is_stopping: Given


def _start_worker(function: Function, is_stopping: Given) -> None:
    global _inherited, _is_stopping
    _inherited, _is_stopping = function, is_stopping
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides


def _call_inherited(x: Reals) -> Given:
    """None once any worker has met an exception."""
    outcome = None if _is_stopping.value else _inherited(x)
    if isinstance(outcome, _Failure):
        _is_stopping.value = True
    return outcome


def worker_count(workers: Given) -> int | None:
    """None for a `map`, or an object that has one."""
    if callable(getattr(workers, "map", workers)):
        return None
    if not isinstance(workers, int | np.integer) or not (workers == -1 or 1 <= workers <= 1024):
        raise ValueError(f"workers must be a number from 1 to 1024, -1 for every core, or a map, not {workers!r}")
    return len(os.sched_getaffinity(0)) if workers == -1 else int(workers)


@contextlib.contextmanager
def _mapping(function: Function, workers: Given) -> Iterator[Function]:
    count = worker_count(workers)
    if count is None:
        yield functools.partial(workers.map if hasattr(workers, "map") else workers, _Portable(function))
        return
    # Forked workers inherit the function, whatever it holds, and a script needs no guard around its main part.
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(count, context, _start_worker, (function, context.RawValue("b", False)))
    longest_chunk = 1

    def mapped(points: list[Reals]) -> Iterator[Given]:
        nonlocal longest_chunk
        began, even_chunk = time.perf_counter(), -(-len(points) // (_CHUNKS_PER_WORKER * count))
        yield from pool.map(_call_inherited, points, chunksize=min(even_chunk, longest_chunk))
        longest_chunk = 1 + int(_SECONDS_PER_CHUNK * len(points) / count / (time.perf_counter() - began))

    try:
        yield mapped
    finally:
        for process in list(pool._processes.values()):  # one may be deep in a long evaluation
            process.kill()
        pool.shutdown(cancel_futures=True)


def layout_of(spec: ProblemSpec) -> ConstraintLayout:
    """Calls the constraints once, to count their values."""
    values = spec.constraint_values_at(spec.space.samples(1)[0]) if spec.constraints else []
    return ConstraintLayout(spec.constraints, [each.size for each in values], spec.objectives)


class PointEvaluator:
    """Evaluates a batch. What is done by the time of an exception or a deadline still counts."""

    def __init__(
        self, spec: ProblemSpec, layout: ConstraintLayout, seconds: float | None, mapped: Function | None = None
    ) -> None:
        self._spec, self._outcome, self._mapped = spec, Outcome(spec, layout), mapped
        self._seconds, self._width = seconds, spec.objectives + layout.size
        self._deadline: float | None = None  # from the first call

    def __call__(self, batch: _core.Batch) -> None:
        spec = self._spec
        if self._deadline is None and self._seconds is not None:
            self._deadline = time.perf_counter() + self._seconds
        points = np.empty((batch.count, spec.dimension))
        batch.read(points)
        if self._mapped is not None or self._deadline is not None or spec.constraints or spec.objectives > 1:
            self._collect(batch, self._mapped(list(points)) if self._mapped else map(self._outcome, points))
            return
        objective, args, numbers = spec.objective, spec.args, []
        try:
            for x in points:
                value = objective(x, *args)
                numbers.append(value if isinstance(value, float) else one_number(value))
        except Exception as error:
            batch.write_list(numbers)
            batch.mark(len(numbers), not isinstance(error, SeveralValuesError))
            raise
        except BaseException:
            batch.write_list(numbers)
            raise
        batch.write_list(numbers)

    def _collect(self, batch: _core.Batch, outcomes: Iterable[Given]) -> None:
        """After an exception, only a `map` that makes each call on demand leaves the rest of the batch."""
        numbers: list[float] = []
        undone: dict[int, _Failure | None] = {}
        count, is_cut_short = 0, False
        try:
            for given in outcomes:
                outcome = given.result() if hasattr(given, "result") else given  # Dask's map gives futures
                if type(outcome) is not list:
                    undone[count], outcome = outcome, [np.nan] * self._width
                numbers += outcome
                count += 1
                is_late = self._deadline is not None and time.perf_counter() > self._deadline
                if is_cut_short := is_late or (bool(undone) and isinstance(outcomes, map)):
                    break
        finally:
            batch.write_list(numbers)
            for row, failure in undone.items():
                batch.mark(row, failure is not None and not isinstance(failure.error, SeveralValuesError))
        for failure in filter(None, undone.values()):
            raise failure.error
        if count != batch.count and not is_cut_short:
            raise ValueError("the map given as workers must return one result for each point, in order")


@contextlib.contextmanager
def point_evaluator(spec: ProblemSpec, layout: ConstraintLayout, workers: Given) -> Iterator[PointEvaluator]:
    given = spec.options.engine.get("seconds")
    seconds = None if given is None else float(given)
    if worker_count(workers) == 1:
        yield PointEvaluator(spec, layout, seconds)
        return
    with _mapping(Outcome(spec, layout), workers) as mapped:
        yield PointEvaluator(spec, layout, seconds, mapped)
