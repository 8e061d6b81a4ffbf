"""Reads compiled code at chosen points, which no public call does: every result is the real function's."""

import numpy as np

from cardumen._minimize import stated
from cardumen._verification import Compiled

BOUNDS = [(-2.0, 2.0)] * 6


def compiled(fun, bounds=BOUNDS, args=()):
    return Compiled(stated(fun, bounds, args, (), None, False, {}))


def assert_agrees_with_numpy(fun, bounds=BOUNDS, args=(), count=60, rtol=1e-10):
    points = np.random.default_rng(1).uniform(*np.transpose(bounds), (count, len(bounds)))
    points[::7] = points[::7].round()  # ties, zeros and ends
    with np.errstate(all="ignore"):
        expected = [float(fun(x.copy(), *args)) for x in points]
    got = np.reshape(compiled(fun, bounds, args).trace.recorded.evaluate(points), (count, -1))[:, 0]
    np.testing.assert_allclose(got, expected, rtol=rtol, atol=1e-11)
