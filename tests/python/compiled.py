"""Reads compiled code at many points at once, as `check(at=...)` does at one."""

import linecache
import math

import numpy as np

from cardumen import _core
from cardumen._compiler.tracing import trace
from cardumen._minimize import spec_of
from cardumen._verification import Compiled

BOUNDS = [(-2.0, 2.0)] * 6


def compiled(fun, bounds=BOUNDS, args=()):
    return Compiled(spec_of(fun, bounds, args, (), None, False, {}))


def defined(text, name, **names):
    """The `fun` of a text, with its source where the compiler looks for it."""
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    names |= {"np": np, "math": math}
    exec(compile(text, name, "exec"), names)
    return names["fun"]


def values_and_guards(fun, points):
    """With no check at sample points, which could hide a fault of the compiler."""
    spec = spec_of(fun, [(0, 1)] * points.shape[1], (), (), None, False, {})
    rows = np.reshape(trace(spec, _core.F64).recorded.evaluate(points), (len(points), -1))
    return rows[:, 0], rows[:, -1] != 0


def assert_agrees_with_numpy(fun, bounds=BOUNDS, args=(), count=60, rtol=1e-10):
    points = np.random.default_rng(1).uniform(*np.transpose(bounds), (count, len(bounds)))
    points[::7] = points[::7].round()  # ties, zeros and ends
    with np.errstate(all="ignore"):
        expected = [float(fun(x.copy(), *args)) for x in points]
    got = np.reshape(compiled(fun, bounds, args).trace.recorded.evaluate(points), (count, -1))[:, 0]
    np.testing.assert_allclose(got, expected, rtol=rtol, atol=1e-11)
