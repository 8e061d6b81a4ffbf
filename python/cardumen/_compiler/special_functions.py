"""The error and gamma functions, to about 12 digits (Abramowitz and Stegun, 1964, chapters 6 and 7)."""

from __future__ import annotations

import math

import numpy as np

from cardumen._compiler.scalars import select
from cardumen._compiler.tape import Rule, Value

_SERIES_END = 2.5
_SERIES_TERMS = 38
_FRACTION_TERMS = 44

#: Of Stirling's series: B(2k) / (2k (2k - 1)).
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156)
_STIRLING_START = 9


def _erf_near_zero(x: Value) -> Value:
    """Their 7.1.6."""
    total: Value = 1.0
    for k in range(_SERIES_TERMS, 0, -1):
        total = 1 + total * (x * x) * (2 / (2 * k + 1))
    return total * x * np.exp(-x * x) * (2 / math.sqrt(math.pi))


def _erfc_far_out(size: Value) -> Value:
    """Their 7.1.14, from the bottom up, as a ratio that needs one division."""
    inverse = 1 / (size * size)
    above: Value = 1.0
    below: Value = 1.0
    for k in range(_FRACTION_TERMS, 0, -1):
        above, below = above + below * inverse * (k / 2), above
    return np.exp(-size * size) * below / (above * size * math.sqrt(math.pi))


def _erf(x: Value) -> Value:
    return select(abs(x) < _SERIES_END, _erf_near_zero(x), np.copysign(1 - _erfc_far_out(abs(x)), x))


def _erfc(x: Value) -> Value:
    tail = _erfc_far_out(abs(x))
    return select(abs(x) < _SERIES_END, 1 - _erf_near_zero(x), select(x > 0, tail, 2 - tail))


def _log_gamma(x: Value) -> Value:
    """Their 6.1.40 after the recurrence, and below 0 their 6.1.17."""
    positive = select(x < 0, 1 - x, x)
    is_small = positive < _STIRLING_START
    shift = select(is_small, math.prod(positive + k for k in range(_STIRLING_START)), 1.0)
    z = select(is_small, positive + _STIRLING_START, positive)
    series: Value = 0.0
    for coefficient in reversed(_STIRLING):
        series = series * (1 / (z * z)) + coefficient
    logarithm = (z - 0.5) * (np.log(z) - 1) + (math.log(2 * math.pi) - 1) / 2 + series / z - np.log(shift)
    reflected = np.log(math.pi / abs(np.sin(math.pi * (x - np.rint(x))))) - logarithm
    return select(x < 0, select(x == -math.inf, math.inf, reflected), select((x == 1) | (x == 2), 0.0, logarithm))


def _gamma(x: Value) -> Value:
    size = np.exp(_log_gamma(x))
    size = select(x == 0, np.copysign(size, x), select(np.floor(x) == x, np.rint(size), size))
    return select((x < 0) & (np.floor(x) == x), math.nan, select((x < 0) & (np.floor(x) % 2 == 1), -size, size))


SPECIAL_FUNCTIONS: dict[str, Rule] = {
    "erf": _erf,
    "erfc": _erfc,
    "ndtr": lambda x: _erfc(x * -math.sqrt(0.5)) / 2,
    "gammaln": _log_gamma,
    "gamma": _gamma,
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "logit": lambda x: np.log(x / (1 - x)),
    "xlogy": lambda x, y: select((x == 0) & np.logical_not(np.isnan(y)), 0.0, x * np.log(y)),
}
