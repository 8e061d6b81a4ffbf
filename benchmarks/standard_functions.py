"""Functions along the last axis, for NumPy, PyTorch and JAX alike. Their optima are off the centre of [-5, 5]."""

import math
from collections.abc import Callable
from types import ModuleType
from typing import Any

Array = Any
OFFSET = 1.3


def sphere(x: Array, _: ModuleType) -> Array:
    return ((x - OFFSET) ** 2).sum(-1)


def ellipsoid(x: Array, arrays: ModuleType) -> Array:
    return (10 ** arrays.linspace(0, 6, x.shape[-1]) * (x - OFFSET) ** 2).sum(-1)


def rastrigin(x: Array, arrays: ModuleType) -> Array:
    return ((x - OFFSET) ** 2 + 10 - 10 * arrays.cos(2 * math.pi * (x - OFFSET))).sum(-1)


def rosenbrock(x: Array, _: ModuleType) -> Array:
    return (100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (1 - x[..., :-1]) ** 2).sum(-1)


def ackley(x: Array, arrays: ModuleType) -> Array:
    ripple = arrays.exp(arrays.cos(2 * math.pi * (x - OFFSET)).mean(-1))
    return 20 + math.e - 20 * arrays.exp(-0.2 * arrays.sqrt(((x - OFFSET) ** 2).mean(-1))) - ripple


FUNCTIONS: dict[str, Callable[[Array, ModuleType], Array]] = {
    each.__name__: each for each in (sphere, ellipsoid, rastrigin, rosenbrock, ackley)
}
