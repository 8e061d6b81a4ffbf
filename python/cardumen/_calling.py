"""A function that is called for each candidate: here, or by workers."""

from __future__ import annotations

import contextlib
import functools
import multiprocessing
import os
import pickle
import signal
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor

import cloudpickle
import numpy as np

from cardumen import _core
from cardumen._constraints import ConstraintLayout
from cardumen._spec import ProblemSpec, one_number
from cardumen._types import Function, Given, Reals

_CHUNKS_PER_WORKER = 4


class Outcome:
    def __init__(self, spec: ProblemSpec, layout: ConstraintLayout) -> None:
        self._spec, self._layout = spec, layout

    def __call__(self, x: Reals) -> list[float]:
        return self._spec.outcome_at(x, self._layout)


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


def _start_worker(function: Function) -> None:
    global _inherited
    _inherited = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides


def _call_inherited(x: Reals) -> Given:
    return _inherited(x)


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
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_worker, (function,))
    try:
        yield lambda points: pool.map(
            _call_inherited, points, chunksize=-(-len(points) // (_CHUNKS_PER_WORKER * count))
        )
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
        self._seconds = seconds
        self._deadline: float | None = None  # from the first call

    def __call__(self, batch: _core.Batch) -> None:
        spec = self._spec
        if self._deadline is None and self._seconds is not None:
            self._deadline = time.perf_counter() + self._seconds
        points = np.empty((batch.count, spec.dimension))
        batch.read(points)
        numbers: list[float] = []
        try:
            if self._mapped is None and self._deadline is None and not spec.constraints and spec.objectives == 1:
                objective, args = spec.objective, spec.args
                for x in points:
                    value = objective(x, *args)
                    numbers.append(value if isinstance(value, float) else one_number(value))
            else:
                self._collect(
                    self._mapped(list(points)) if self._mapped else map(self._outcome, points), numbers, len(points)
                )
        finally:
            batch.write_list(numbers)

    def _collect(self, outcomes: Iterable[Given], numbers: list[float], count: int) -> None:
        for outcome in outcomes:
            numbers += outcome if type(outcome) is list else outcome.result()  # Dask's map gives futures
            count -= 1
            if self._deadline is not None and time.perf_counter() > self._deadline:
                return
        if count:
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
