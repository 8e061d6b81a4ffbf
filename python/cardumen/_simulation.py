"""Loops for simulations. They are plain Python, which works on numbers and which the compiler traces."""

from __future__ import annotations

import inspect

import numpy as np

from cardumen import _core
from cardumen._types import Function, Given


def loop(n: int, state: Given, step: Function) -> Given:
    """Steps a state `n` times, with `state = step(i, state)`; or `step(state)`, if that is all that it takes."""
    takes_index = takes_two(step)
    for i in range(n):
        state = step(i, state) if takes_index else step(state)
    return state


def takes_two(function: Function) -> bool:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return True
    return False


def odeint(
    func: Function, y0: Given, t: Given, args: tuple[Given, ...] = (), *, steps: int = 10, tfirst: bool = False
) -> Given:
    """Integrates dy/dt = func(y, t, *args), and returns a row of the states for each of the times, as SciPy's does.

    It takes `steps` classical Runge-Kutta steps from each time to the next, and controls no error: a stiff equation, or
    times far apart, need more steps.
    """
    if steps < 1:
        raise ValueError("steps must be at least 1")

    def rates(y: Given, time: Given) -> Given:
        return np.reshape(np.asarray(func(time, y, *args) if tfirst else func(y, time, *args)), y.shape)

    times = np.asarray(t)
    y = np.ravel(np.asarray(y0)) * 1.0
    path = np.zeros((len(times), len(y)), dtype=y.dtype)
    path[0] = y
    for k in range(1, len(times)):
        span = (times[k] - times[k - 1]) / steps
        for step in range(steps):
            y = _core.runge_kutta_step(rates, times[k - 1] + step * span, y, span)
        path[k] = y
    return path
