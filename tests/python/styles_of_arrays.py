"""Objectives of six variables, written with NumPy. Every public function here must compile."""

import cmath
import math

import numpy as np
from scipy import linalg, special, stats
from scipy.spatial import distance

_RANDOM = np.random.default_rng(3)
_TIMES = np.linspace(0.1, 3, 50)
_LONG = np.linspace(0, 1, 10_000)
_DATA = _RANDOM.normal(size=50)
_MATRIX = _RANDOM.normal(size=(6, 6))
_FEATURES = _RANDOM.normal(size=(50, 6))
_LABELS = _RANDOM.integers(0, 3, 50)


def _weighed(array):
    """A number that any misplaced element changes."""
    flat = np.ravel(array)
    return np.sum(flat * np.cos(np.arange(flat.size)))


def rosenbrock(x):
    return np.sum(100.0 * (x[1:] - x[:-1] ** 2.0) ** 2.0 + (1 - x[:-1]) ** 2.0)


def ackley(x):
    return -20 * np.exp(-0.2 * np.sqrt((x**2).mean())) - np.exp(np.cos(2 * np.pi * x).mean()) + 20 + np.e


def griewank(x):
    return 1 + x @ x / 4000 - np.prod(np.cos(x / np.sqrt(np.arange(1, len(x) + 1))))


def long_data(x):
    residual = x[0] * np.exp(-x[1] * _LONG) - _LONG
    return np.mean(residual**2) + residual.max() + np.var(residual)


def ufuncs(x):
    a, b = x[:3], x[3:]
    total = np.arctan2(a, b) + np.hypot(a, b) + np.logaddexp(a, b) + np.fmod(a, 0.7) + np.heaviside(a, 0.5) + np.sign(a)
    total += (
        np.fmax(a, np.sqrt(b))
        + np.cbrt(a)
        + np.sinc(a)
        + np.deg2rad(b)
        + special.expit(a)
        + np.nan_to_num(np.log(a), neginf=-9)
    )
    return _weighed(total + np.round(a, 1) + np.clip(b, -1, a + 3) + np.isclose(a, b) + np.square(a) + np.ceil(a))


def as_numpy_rounds(x):
    a, b = x[:3] * 3, x[3:] + 2.5
    return (
        _weighed(
            a % -b
            + a // b
            + np.rint(a / 2)
            + np.round(a * 2 + 0.5)
            + (-b) ** 3
            + a**-2.0 * (a != 0).all() * 0
            + x[-1]
            + x[-6]
        )
        if a.all()
        else 0
    )


def nan_wins(x):
    return (
        np.isnan(np.maximum(np.sqrt(x[0]), 1))
        + 2 * np.isnan(np.min(np.sqrt(x)))
        + np.argmax(np.sqrt(x))
        + np.nansum(np.sqrt(x))
    )


def reductions_along_axes(x):
    cube = (x[:, None] * _TIMES[:20]).reshape(2, 6, 10)
    parts = [cube.sum(axis=1), cube.mean(axis=(0, 2)), np.max(cube, -1), cube.std(0, ddof=1), np.ptp(cube, axis=1)]
    parts += [cube - cube.min(axis=2, keepdims=True), np.prod(cube[..., :3], axis=2), (cube > 1).any(axis=1)]
    parts += [np.cumsum(cube, axis=1), np.argmin(cube, axis=1), np.add.reduce(cube), np.count_nonzero(cube > 0, axis=0)]
    return sum(map(_weighed, parts)) + np.average(x, weights=_TIMES[:6]) + np.trapezoid(x[0] * _DATA, _TIMES)


def running_totals(x):
    wealth = np.cumprod(1 + 0.01 * _FEATURES @ x)
    return np.max(1 - wealth / np.maximum.accumulate(wealth)) + _weighed(np.diff(wealth, 2)) + np.cumsum(x)[3]


def slices_and_shapes(x):
    grid = np.outer(x, _TIMES[:8])
    parts = [grid[::-2, 1:7:3], grid.T.reshape(4, -1), grid[None, ..., 2], np.swapaxes(grid, 0, 1).flatten()]
    parts += [np.flip(grid), np.roll(grid, 3, axis=1), np.triu(grid), np.diag(x), np.diag(grid), np.repeat(x, 2)]
    parts += [np.pad(x, 2), np.pad(x, 1, mode="edge"), np.delete(x, 2), np.insert(x, 1, x[0] * 2), np.tile(x, (2, 2))]
    return sum(map(_weighed, parts)) + np.split(x, 3)[1][0] + np.squeeze(grid[:1, :1]) + np.trace(grid)


def joins(x):
    a, b = x[:3], x[3:]
    parts = [
        np.concatenate([a, [0, 1], b]),
        np.stack([a, b], axis=1),
        np.vstack((a, _TIMES[:3])),
        np.append(a, 1 - a.sum()),
    ]
    parts += [
        np.column_stack([a, b]),
        np.r_[0, a, b[0]],
        np.array([[x[0], 1], [0, x[1]]]),
        np.block([[np.diag(a), np.eye(3)]]),
    ]
    across, down = np.meshgrid(a, b)
    return sum(map(_weighed, parts)) + _weighed(across - 2 * down) + _weighed(np.hstack([x[0] * _TIMES, b]))


def fixed_indices(x):
    grid = x[:, None] - x
    parts = [x[[5, 0, 0, -2]], x[_LABELS], grid[np.triu_indices(6, 1)], grid[np.ix_([0, 2], [1, 5])], grid[1:, [0, 3]]]
    parts += [(x[0] * _TIMES)[_DATA > 0], grid[np.eye(6, dtype=bool)], np.take(x, [1, 2])]
    return sum(map(_weighed, parts))


def computed_indices(x):
    order, bins = np.argsort(x, kind="stable"), np.floor(x).astype(int)
    tour = _MATRIX[order, np.roll(order, -1)].sum() + _MATRIX[order[0]][order[1]]
    return tour + _weighed(_DATA[bins]) + _weighed(_FEATURES[:3, bins]) + x[np.argmax(x) - 1] + _weighed(_MATRIX[order])


def masks(x):
    y = x[0] * _TIMES + x[1] * _DATA
    above = y > 0
    total = y[above].sum() + np.sum((y[above] - _DATA[above]) ** 2) + len(y[y > 1]) + np.sum(x[x < 0] * x[x < 0])
    if above.any():
        total += y[above].mean() + np.min(y[above])
    y[y > 2] = 2
    y[~above & (_TIMES > 1)] *= -0.5
    y[above] = np.sqrt(y[above])
    return total + _weighed(y) + _weighed(np.where(x > 0, x, 0.1)) + _weighed(np.select([x < -1, x > 1], [x, 1], 0))


def assignments(x):
    a = np.ones((6, 6))
    a[2], a[:, 1] = x, 3
    a[[0, 0], [3, 3]] += x[:2]
    a[np.argsort(x, kind="stable")[:2], 5] = x[:2]
    np.fill_diagonal(a, x[0])
    np.multiply(a, 2, out=a)
    whole, long = np.zeros(3, dtype=int), np.zeros(200)
    whole[1] = x[0] * 3
    long[::2] = x[1]
    return _weighed(a) + whole[1] + _weighed(long) + _weighed(np.zeros_like(x) + np.full_like(x, x[2]))


def sorting(x):
    y = x[0] * _DATA + x[1] * _TIMES
    grid = np.sort(np.outer(x, _DATA[:5]), axis=0)
    own = x.copy()
    own.sort()
    return (
        _weighed(np.sort(y)) + np.median(abs(y)) + np.percentile(y, 30) + _weighed(grid) + _weighed(own) + np.median(x)
    )


def interpolation(x):
    curve = np.interp(_TIMES, np.linspace(0.5, 2.5, 6), x)
    return _weighed(curve) + np.interp(x[0] + 1, _TIMES, _DATA, left=-5) + _weighed(np.searchsorted(_TIMES, x))


def polynomials_and_filters(x):
    smooth = np.convolve(x[0] * _DATA, x[1:4], mode="same")
    return (
        _weighed(np.polyval(x, _TIMES))
        + np.poly1d([1, 2, 3])(x[0])
        + _weighed(smooth)
        + _weighed(np.convolve(x, x[:2]))
    )


def products(x):
    small = x.reshape(2, 3)
    parts = [
        _FEATURES @ x,
        small @ small.T,
        x.dot(_MATRIX),
        np.cross(small[0], small[1]),
        np.einsum("ij,j,ik->k", _FEATURES, x, _FEATURES),
    ]
    return sum(map(_weighed, parts)) + np.inner(x, x) + np.einsum("ii", np.outer(x, x))


def norms(x):
    points = x.reshape(3, 2)
    distances = np.linalg.norm(points[:, None] - points[None], axis=-1)
    return _weighed(distances) + sum(np.linalg.norm(x, order) for order in (1, 3, np.inf)) + np.linalg.norm(points)


def systems(x):
    large, small = _MATRIX + np.diag(x), x[:4].reshape(2, 2) + [[0, 5], [5, 0]]
    parts = [np.linalg.solve(large, x) * np.linalg.det(large), np.linalg.inv(small), np.linalg.matrix_power(small, 3)]
    return sum(map(_weighed, parts)) + np.linalg.slogdet(small)[1] + np.linalg.slogdet(small)[0]


def symmetric_matrices(x):
    covariance = np.outer(x, x) + np.eye(6) + 0.1 * _MATRIX @ _MATRIX.T
    return _weighed(np.linalg.cholesky(covariance)) + _weighed(np.linalg.eigvalsh(covariance))


def failed_factorisation(x):
    try:
        return np.linalg.cholesky(np.array([[1, x[0]], [x[0], 1.1]]))[1, 1]
    except np.linalg.LinAlgError:
        return 1e6


def complex_numbers(x):
    s = 1j * _TIMES
    impedance = x[0] + (x[1] + 3) / (1 + (s * (x[2] + 2.5)) ** 0.8) + np.tanh(np.sqrt(s * x[3] + 1)) / s**2
    field = np.sum(np.exp(1j * x[:, None] * _TIMES), axis=0)
    z = complex(x[4], x[5]) + 3
    single = cmath.log(z).imag + abs(z.conjugate() * z) + cmath.phase(cmath.exp(z))
    matrix = np.array([[z, 1j], [x[0], 9]])
    return (
        _weighed(abs(impedance) + np.angle(impedance))
        + _weighed(field.real - field.imag)
        + single
        + np.linalg.solve(matrix, [1, 2])[0].imag
    )


def small_network(x):
    hidden = np.tanh(_FEATURES[:, :2] @ x.reshape(2, 3))
    odds = np.exp(hidden - hidden.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1)[:, None]
    return -np.mean(np.log(odds[np.arange(50), _LABELS])) + np.mean(hidden.argmax(axis=1) == _LABELS)


def long_chain(x):
    y = x[0] * _TIMES
    for name in "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz":
        y = 0.5 * (y + np.roll(y, 1)) + 0.01 * ord(name)
    return _weighed(y)


def vectorized_helper(x):
    return _weighed(np.vectorize(lambda t, a: a * t if t > 1 else -a)(_TIMES, x[0]))


def places_of_a_condition(x):
    (late,) = np.where(x[0] + 2 < _TIMES)
    y = x * 2
    y[np.where(y > 1)] = 1
    return (_DATA[late[0]] + _DATA[late].sum() if len(late) else 0) + np.sum(x[np.where(x > 0)]) + _weighed(y)


def slices_of_varying_length(x):
    k = int(x[0] * 9)
    total = np.sum(_TIMES[:k] * _DATA[:k]) + np.sum(_DATA[k:])
    for i in range(6):
        total += _MATRIX[i, :i] @ x[:i]
    return total


def special_functions(x):
    wide = x * 4.1 + 0.01
    total = special.erf(wide) + np.log(special.erfc(wide)) + special.gammaln(wide * 3) + np.tanh(special.gamma(wide))
    normal = stats.norm.logpdf(_DATA, x[0], x[1] + 3).sum() + stats.norm.cdf(x[2]) + stats.norm.pdf(1.0, scale=x[3] + 3)
    return (
        _weighed(total) + math.erf(x[0]) + math.lgamma(x[1] + 3) + normal + special.logsumexp(x) + special.softmax(x)[1]
    )


def composites(x):
    y, grid, sums = np.sin(x[0] * _TIMES) + _DATA, x.reshape(3, 2), np.zeros(3)
    np.add.at(sums, _LABELS, y)
    parts = [
        np.corrcoef(y, _TIMES),
        np.cov(_FEATURES * x, rowvar=False),
        np.gradient(y, _TIMES**2),
        np.kron(grid, grid.T),
    ]
    parts += [np.unwrap(np.angle(np.exp(3j * x[1] * _TIMES))), np.apply_along_axis(np.cumsum, 0, grid), np.c_[x, x * 2]]
    parts += [
        np.piecewise(y, [y < 0, y > 1], [np.sin, 2.0]),
        distance.pdist(grid),
        linalg.inv(np.eye(2) * 9 + grid[:2]),
    ]
    return sum(map(_weighed, parts)) + _weighed(sums) + np.nanmax(np.sqrt(np.append(x, 0))) + grid.flat[3]
