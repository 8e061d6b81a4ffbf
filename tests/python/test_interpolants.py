"""SciPy's interpolants in compiled code, against SciPy."""

import functools

import numpy as np
import pytest
from scipy import interpolate

import cardumen

KNOTS = np.array([0, 1, 2.5, 3, 5, 6])
VALUES = np.array([1, 4, -2, 0.5, 3, 1])
POINTS = np.array([-1, 0, 0.3, 0.5, 1, 2.75, 4.9, 6, 7])
KINDS = ("linear", "previous", "next", "nearest", "nearest-up", "zero", "quadratic", "cubic")


@pytest.mark.parametrize(
    "make",
    [
        *(
            functools.partial(interpolate.interp1d, kind=kind, bounds_error=False, fill_value=fill)
            for kind in KINDS
            for fill in ("extrapolate", (7, 8))
        ),
        interpolate.CubicSpline,
        functools.partial(interpolate.CubicSpline, bc_type="periodic"),
        interpolate.PchipInterpolator,
        interpolate.Akima1DInterpolator,
    ],
)
def test_an_interpolant_has_scipys_values_at_its_knots_between_them_and_beyond(make):
    def digest(p):
        curve = make(KNOTS, VALUES)
        return np.nan_to_num(curve(POINTS * p[0]), nan=100) @ np.sqrt(POINTS + 2) + curve(p[0])

    found = cardumen.check(digest, [(0.5, 2)], at=[1])
    assert found.batchable, found.reason
    assert found.value == pytest.approx(digest([1.0]), rel=1e-12)


def test_interp1d_raises_beyond_its_data():
    curve = interpolate.interp1d(KNOTS, -KNOTS)
    with pytest.raises(ValueError, match="above the interpolation range"):
        cardumen.minimize(lambda p: float(curve(p[0])), [(0, 6.001)], seed=1, compile=True)
