"""NumPy functions with loops in them, in plain Python. The compiler traces them as it does a user's function."""

from __future__ import annotations

import numpy as np

from cardumen._compiler.tape import Value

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


def sort(values: Value, comparators: Value) -> Value:
    """In place, with NaN last. Returns where each came from; ties keep their order."""
    order = np.arange(len(values))
    for k in range(len(comparators)):
        i, j = comparators[k, 0], comparators[k, 1]
        a, b, from_a, from_b = values[i], values[j], order[i], order[j]
        is_tie = (a == b) | ((a != a) & (b != b))
        swaps = (is_tie & (from_b < from_a)) | (b < a) | ((a != a) & (b == b))
        values[i], values[j] = (b, a) if swaps else (a, b)
        order[i], order[j] = (from_b, from_a) if swaps else (from_a, from_b)
    return order


def eliminate(m: Value) -> Value:
    """Gaussian elimination with partial pivoting, in place. Returns the sign of the permutation.

    The pivot rises by exchanges with each row in turn, so that every candidate reads the same places.
    """
    n, width = m.shape
    sign = 1.0
    for k in range(n):
        for i in range(k + 1, n):
            swaps = abs(m[i, k]) > abs(m[k, k])
            sign = -sign if swaps else sign
            for j in range(k, width):
                upper, lower = m[k, j], m[i, j]
                m[k, j], m[i, j] = (lower, upper) if swaps else (upper, lower)
        for i in range(k + 1, n):
            factor = m[i, k] / m[k, k] if m[k, k] != 0 else 0.0
            for j in range(k + 1, width):
                m[i, j] -= factor * m[k, j]
    return sign


def substitute(m: Value) -> None:
    """Solves for the columns beside an upper triangle, in place."""
    n, width = m.shape
    for i in range(n - 1, -1, -1):
        for column in range(n, width):
            rest = m[i, column]
            for j in range(i + 1, n):
                rest -= m[i, j] * m[j, column]
            m[i, column] = rest / m[i, i]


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
