"""Measures of a set of points, each a row of costs that are to be minimised."""

from __future__ import annotations

import warnings

import numpy as np
from numpy.typing import NDArray

from cardumen import _core
from cardumen._space import numbers_in
from cardumen._types import Given, Reals


def _rows(given: Given, role: str, width: int | None = None) -> Reals:
    rows = np.ascontiguousarray(numbers_in(given, role))
    if rows.ndim != 2 or rows.shape[1] < 2 or rows.shape[1] != (width or rows.shape[1]):
        raise ValueError(
            f"{role} must have {width or 'two or more'} numbers in each row, and the shape is {rows.shape}"
        )
    if np.isnan(rows).any():
        raise ValueError(f"{role} must hold no NaN")
    return rows


def pareto_ranks(points: Given) -> NDArray[np.int64]:
    """0 for a point that no other dominates, 1 for one that only those do, and so on. Equal points have one rank."""
    distinct, places = np.unique(_rows(points, "the points"), axis=0, return_inverse=True)
    return np.array(_core.pareto_ranks(np.ascontiguousarray(distinct)), dtype=np.int64)[places.ravel()]


def hypervolume(points: Given, reference: Given) -> float:
    """The volume that the points dominate below the reference. It warns where that had to be estimated."""
    rows = _rows(points, "the points")
    limit = _rows([reference], "the reference", rows.shape[1])[0]
    if np.isinf(limit).any():
        raise ValueError("the reference must be finite")
    value, is_exact = _core.hypervolume(rows, limit.tolist())
    if not is_exact:
        warnings.warn(
            "with so many points and objectives, the hypervolume is an estimate", RuntimeWarning, stacklevel=2
        )
    return value


def igd(points: Given, true_front: Given) -> float:
    """The mean distance from a point of the true front to the nearest of the points."""
    rows = _rows(points, "the points")
    return _core.igd(rows, _rows(true_front, "the true front", rows.shape[1]))
