"""Three systems of differential equations, and the solvers that are timed on them.

A solver takes a system and a relative tolerance. It returns a function from rows of parameters to the final states.
"""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import diffrax
import jax
import numba
import numbalsoda
import numpy as np
from scipy.integrate import solve_ivp

jax.config.update("jax_enable_x64", True)


Array: TypeAlias = Any  # or one number: NumPy's, JAX's, Numba's or symbolic
Function = Callable[..., Array]


class System(NamedTuple):
    rates: Callable[[Function], Function]  # given the exponential function
    initial: list[float]
    end: float
    box: Array
    watched: int  # the state whose error counts
    scale: float  # atol over rtol
    is_stiff: bool


def lorenz(_exp: Function) -> Function:
    return lambda t, y, p: (p[0] * (y[1] - y[0]), y[0] * (p[1] - y[2]) - y[1], y[0] * y[1] - p[2] * y[2])


def robertson(_exp: Function) -> Function:
    def rates(t: Array, y: Array, k: Array) -> Array:
        first, third = k[2] * y[1] * y[2] - k[0] * y[0], k[1] * y[1] * y[1]
        return first, -first - third, third

    return rates


def stat5(exp: Function) -> Function:
    """Boehm et al. (2014)."""

    def rates(t: Array, y: Array, k: Array) -> Array:
        drive, back = 1.25e-7 * exp(-k[0] * t) * k[5], 0.45 / 1.4
        return (
            -drive * y[0] * (2 * y[0] + y[1]) + back * (2 * k[2] * y[5] + k[1] * y[6]),
            -drive * y[1] * (2 * y[1] + y[0]) + back * (2 * k[2] * y[7] + k[1] * y[6]),
            drive * y[0] * y[1] - k[3] * y[2],
            drive * y[0] * y[0] - k[4] * y[3],
            drive * y[1] * y[1] - k[4] * y[4],
            k[4] * y[3] / back - k[2] * y[5],
            k[3] * y[2] / back - k[1] * y[6],
            k[4] * y[4] / back - k[2] * y[7],
        )

    return rates


def around(*values: float) -> list[tuple[float, float]]:
    return [(value / 2, 2 * value) for value in values]


SYSTEMS = {
    "Lorenz": System(lorenz, [1.0, 0, 0], 3.0, [(8, 12), (15, 30), (2, 3)], 2, 1, False),
    "Robertson": System(robertson, [1.0, 0, 0], 1e5, around(0.04, 3e7, 1e4), 0, 1e-3, True),
    "stat5": System(
        stat5, [143.9, 63.7, 0, 0, 0, 0, 0, 0], 240.0, around(0.027, 1e-5, 0.0062, 0.016, 97749, 15766), 2, 1, True
    ),
}

Batch = Callable[[Array], Array]


def scipy(method: str, system: System, rtol: float) -> Batch:
    options = {"method": method, "rtol": rtol, "atol": rtol * system.scale}
    solve = functools.partial(solve_ivp, system.rates(np.exp), (0, system.end), system.initial, **options)
    return lambda rows: np.array([solve(args=(row.tolist(),)).y[:, -1] for row in rows])


def with_diffrax(method: str, system: System, rtol: float) -> Batch:
    return lambda rows: np.asarray(
        _vmapped(method, system.rates, system.end)(rows, np.array(system.initial), rtol, rtol * system.scale)
    )


@functools.cache
def _vmapped(method: str, rates: Function, end: float) -> Function:
    term = diffrax.ODETerm(lambda t, y, p: jax.numpy.stack(rates(jax.numpy.exp)(t, y, p)))

    def solve(row: Array, initial: Array, rtol: float, atol: float) -> Array:
        options = {"stepsize_controller": diffrax.PIDController(rtol, atol), "max_steps": 100_000, "throw": False}
        solver = getattr(diffrax, method)()
        return diffrax.diffeqsolve(
            term, solver, 0, end, None, initial, row, adjoint=diffrax.ForwardMode(), **options
        ).ys[0]

    return jax.jit(jax.vmap(solve, (0, None, None, None)))  # type: ignore[no-any-return]


@functools.cache
def _machine_code(rates: Function) -> Array:
    inner = numba.njit(rates(np.exp), fastmath=True)

    def function(t: float, y: Array, slopes: Array, parameters: Array) -> None:
        for k, slope in enumerate(inner(t, y, parameters)):
            slopes[k] = slope

    return numba.cfunc(numbalsoda.lsoda_sig)(function)


@functools.cache
def _numba_loop(method: str) -> Function:
    solve = getattr(numbalsoda, method)

    def each(address: int, initial: Array, end: float, rtol: float, atol: float, rows: Array) -> Array:
        ends, times = np.empty((len(rows), len(initial))), np.array([0, end])
        for k in range(len(rows)):
            ends[k] = solve(address, initial, times, rows[k], rtol, atol, 100_000)[0][-1]
        return ends

    return numba.njit(each)  # type: ignore[no-any-return]


def with_numbalsoda(method: str, system: System, rtol: float) -> Batch:
    address = _machine_code(system.rates).address
    return functools.partial(
        _numba_loop(method), address, np.array(system.initial), system.end, rtol, rtol * system.scale
    )


@functools.cache
def _cvode() -> Function:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("cvode.c"), f"{folder}/cvode.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library, "-lsundials_cvode"], check=True)
        solve = ctypes.CDLL(library).solve
    array, whole, real = np.ctypeslib.ndpointer(float, flags="C"), ctypes.c_int, ctypes.c_double
    solve.argtypes = [ctypes.c_void_p, whole, whole, array, real, real, real, whole, whole, array, array]
    return solve


def cvode(method: str, system: System, rtol: float) -> Batch:
    def batch(rows: Array) -> Array:
        ends = np.empty((len(rows), len(system.initial)))
        start = (_machine_code(system.rates).address, method == "BDF", ends.shape[1], np.array(system.initial))
        _cvode()(*start, system.end, rtol, rtol * system.scale, *rows.shape, rows, ends)
        return ends

    return batch


def peers_for(system: System) -> dict[str, Callable[[float], Batch]]:
    methods = {
        ("solve_ivp", scipy): ["LSODA", "Radau"] if system.is_stiff else ["LSODA", "DOP853"],
        ("diffrax", with_diffrax): ["Kvaerno5"] if system.is_stiff else ["Tsit5", "Dopri8"],
        ("numbalsoda", with_numbalsoda): ["lsoda"] if system.is_stiff else ["lsoda", "dop853"],
        ("CVODE", cvode): ["BDF"] if system.is_stiff else ["Adams"],
    }
    return {
        f"{name} {method}": functools.partial(solver, method, system)
        for (name, solver), own in methods.items()
        for method in own
    }
