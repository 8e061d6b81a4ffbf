"""NumPy functions with loops in them, in plain Python. The compiler traces them as it does a user's function."""

from __future__ import annotations

import numpy as np

from cardumen._compiler.rules import Value

_JACOBI_SWEEPS = 12


def running(combine: Value, rows: Value) -> Value:
    """In place, along the first axis."""
    for k in range(1, len(rows)):
        rows[k] = combine(rows[k - 1], rows[k])
    return rows


def place_of_least(values: Value) -> Value:
    """The first, or that of the first NaN."""
    best, least = 0, values[0]
    for k in range(1, len(values)):
        if least == least and not values[k] >= least:
            best, least = k, values[k]
    return best


def cholesky(m: Value) -> None:
    """The lower triangle, in place."""
    for i in range(len(m)):
        for j in range(i + 1):
            rest = m[i, j]
            for k in range(j):
                rest -= m[i, k] * m[j, k]
            m[i, j] = np.sqrt(rest) if i == j else rest / m[j, j]


def diagonalise(m: Value) -> None:
    """A symmetric matrix, in place, by Jacobi's rotations."""
    n = len(m)
    for _ in range(_JACOBI_SWEEPS):
        for p in range(n):
            for q in range(p + 1, n):
                half_gap = (m[q, q] - m[p, p]) / 2
                tangent = (
                    0.0 if m[p, q] == 0 else m[p, q] / (half_gap + np.copysign(np.hypot(half_gap, m[p, q]), half_gap))
                )
                cosine = 1 / np.sqrt(1 + tangent * tangent)
                sine = tangent * cosine
                for k in range(n):
                    m[k, p], m[k, q] = cosine * m[k, p] - sine * m[k, q], sine * m[k, p] + cosine * m[k, q]
                for k in range(n):
                    m[p, k], m[q, k] = cosine * m[p, k] - sine * m[q, k], sine * m[p, k] + cosine * m[q, k]
