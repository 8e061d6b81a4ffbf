"""The constrained problems of CEC 2006 (Liang et al., 2006), without G20, which has no known feasible point.

The report lets an equality be off by 1e-4. Here it holds exactly, so some optima are a little higher than the report's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy import cos, log, sin

Numbers: TypeAlias = Any  # arrays or lists
Function = Callable[[Numbers], Numbers]


@dataclass
class Problem:
    best: float
    bounds: Sequence[tuple[float, float]]
    objective: Function
    inequalities: Function | None = None  #: at most 0
    equalities: Function | None = None

    @property
    def constraints(self) -> list[Any]:
        equalities = [{"type": "eq", "fun": self.equalities}] if self.equalities else []
        return [self.inequalities, *equalities] if self.inequalities else equalities


def g01(x: Numbers) -> Numbers:
    a, b, c, d, e, f, g, h, i, j, k, m, _ = x
    pairs = [2 * a + 2 * b + j + k - 10, 2 * a + 2 * c + j + m - 10, 2 * b + 2 * c + k + m - 10]
    return [*pairs, j - 8 * a, k - 8 * b, m - 8 * c, j - 2 * d - e, k - 2 * f - g, m - 2 * h - i]


def f02(x: Numbers) -> Numbers:
    squares = cos(x) ** 2
    return -abs((np.sum(squares**2) - 2 * np.prod(squares)) / np.sqrt(np.sum(np.arange(1, 21) * x**2)))


def g04(x: Numbers) -> Numbers:
    a, b, c, d, e = x
    u = 85.334407 + 0.0056858 * b * e + 0.0006262 * a * d - 0.0022053 * c * e
    v = 80.51249 + 0.0071317 * b * e + 0.0029955 * a * b + 0.0021813 * c * c
    w = 9.300961 + 0.0047026 * c * e + 0.0012547 * a * c + 0.0019085 * c * d
    return [-u, u - 92, 90 - v, v - 110, 20 - w, w - 25]


def h05(x: Numbers) -> Numbers:
    a, b, c, d = x
    return [
        1000 * (sin(-c - 0.25) + sin(-d - 0.25)) + 894.8 - a,
        1000 * (sin(c - 0.25) + sin(c - d - 0.25)) + 894.8 - b,
        1000 * (sin(d - 0.25) + sin(d - c - 0.25)) + 1294.8,
    ]


def f07(x: Numbers) -> Numbers:
    a, b = x[:2]
    rest = np.array([1, 4, 1, 2, 5, 7, 2, 1]) * (x[2:] - np.array([10, 5, 3, 1, 0, 11, 10, 7])) ** 2
    return a * a + b * b + a * b - 14 * a - 16 * b + np.sum(rest) + 45


def g07(x: Numbers) -> Numbers:
    a, b, c, d, e, f, g, h, i, j = x
    return [
        4 * a + 5 * b - 3 * g + 9 * h - 105,
        10 * a - 8 * b - 17 * g + 2 * h,
        -8 * a + 2 * b + 5 * i - 2 * j - 12,
        3 * (a - 2) ** 2 + 4 * (b - 3) ** 2 + 2 * c * c - 7 * d - 120,
        5 * a * a + 8 * b + (c - 6) ** 2 - 2 * d - 40,
        a * a + 2 * (b - 2) ** 2 - 2 * a * b + 14 * e - 6 * f,
        0.5 * (a - 8) ** 2 + 2 * (b - 4) ** 2 + 3 * e * e - f - 30,
        -3 * a + 6 * b + 12 * (i - 8) ** 2 - 7 * j,
    ]


def f09(x: Numbers) -> Numbers:
    a, b, c, d, e, f, g = x
    first = (a - 10) ** 2 + 5 * (b - 12) ** 2 + c**4 + 3 * (d - 11) ** 2
    return first + 10 * e**6 + 7 * f * f + g**4 - 4 * f * g - 10 * f - 8 * g


def g09(x: Numbers) -> Numbers:
    a, b, c, d, e, f, g = x
    return [
        2 * a * a + 3 * b**4 + c + 4 * d * d + 5 * e - 127,
        7 * a + 3 * b + 10 * c * c + d - e - 282,
        23 * a + b * b + 6 * f * f - 8 * g - 196,
        4 * a * a + b * b - 3 * a * b + 2 * c * c + 5 * f - 11 * g,
    ]


def g10(x: Numbers) -> Numbers:
    a, b, c, d, e, f, g, h = x
    return [
        0.0025 * (d + f) - 1,
        0.0025 * (e + g - d) - 1,
        0.01 * (h - e) - 1,
        833.33252 * d + 100 * a - a * f - 83333.333,
        1250 * (e - d) + b * (d - g),
        1250000 + c * (e - h) - 2500 * e,
    ]


ENERGIES = np.array([-6.089, -17.164, -34.054, -5.914, -24.721, -14.986, -24.1, -10.708, -26.662, -22.179])
ATOMS = np.array(
    [[1, 2, 2, 0, 0, 1, 0, 0, 0, 1], [0, 0, 0, 1, 2, 1, 1, 0, 0, 0], [0, 0, 1, 0, 0, 0, 1, 1, 2, 1]], float
)

#: The least and the most of y1 to y17.
LIMITS_16 = np.array(
    [
        *[(213.1, 405.23), (17.505, 1053.6667), (11.275, 35.03), (214.228, 665.585), (7.458, 584.463)],
        *[(0.961, 265.916), (1.612, 7.046), (0.146, 0.222), (107.99, 273.366), (922.693, 1286.105)],
        *[(926.832, 1444.046), (18.766, 537.141), (1072.163, 3247.039), (8961.448, 26844.086), (0.063, 0.386)],
        *[(71084.33, 140000), (2802713, 12146108)],
    ]
)


def model_16(x: Numbers) -> Numbers:
    """The objective and the constraints."""
    a, b, c, d, e = x
    y1 = b + c + 41.6
    y2 = 12.5 / (0.024 * d - 4.62) + 12
    y3 = a * (0.0003535 * a + 0.5311 + 0.08705 * y2) / (0.052 * a + 78 + 0.002377 * y2 * a)
    y4 = 19 * y3
    loss = 0.04782 * (a - y3) + 0.1956 * (a - y3) ** 2 / b + 0.6376 * y4 + 1.594 * y3
    y5 = (a - y3 - y4) * (0.95 - loss / (100 * b))
    y6 = a - y5 - y4 - y3
    y7, y8 = 0.995 * (y5 + y4) / y1, 0.995 * (y5 + y4) / 3798
    y9 = 96.82 / (y7 - 0.0663 * y7 / y8 - 0.3153) + 0.321 * y1
    y10 = 1.29 * y5 + 1.258 * y4 + 2.29 * y3 + 1.71 * y6
    y11 = 1.71 * a - 0.452 * y4 + 0.58 * y3
    c12 = 0.995 * y10 + 1998
    y12 = 12.3 / 752.3 * a + 1.75 * y2 * 0.995 * a / c12
    y13 = c12 - 1.75 * y2
    y14 = 3623 + 64.4 * b + 58.4 * c + 146312 / (y9 + e)
    y15 = y13 / (0.995 * y10 + 60.8 * b + 48 * d - 0.1121 * y14 - 5095)
    y16 = 148000 - 331000 * y15 + 40 * y13 - 61 * y15 * y13
    y17 = 14130000 - 1328 * y10 - 531 * y11 + (2324 * y10 - 28740000 * y2) / c12
    cost = 0.000117 * y14 + 0.1365 + 0.00002358 * y13 + 0.000001502 * y16 + 0.0321 * y12 + 0.004324 * y5
    cost += 0.0001 * (y13 / y15 - y13 / 0.52) / (1.104 - 0.72 * y15) + 37.48 * y2 / c12 - 0.0000005843 * y17
    y = np.array([y1, y2, y3, y4, y5, y6, y7, y8, y9, y10, y11, y12, y13, y14, y15, y16, y17])
    first = np.array([0.28 / 0.72 * y5 - y4, c - 1.5 * b, 3496 * y2 / c12 - 21, 110.6 + y1 - 62212 / (y9 + e)])
    return cost, np.concatenate([first, LIMITS_16[:, 0] - y, y - LIMITS_16[:, 1]])


def f17(x: Numbers) -> Numbers:
    return (30 if x[0] < 300 else 31) * x[0] + (28 if x[1] < 100 else 29 if x[1] < 200 else 30) * x[1]


def h17(x: Numbers) -> Numbers:
    a, b, c, d, e, f = x
    both, first, second = c * d / 131.078, 0.90798 * c * c / 131.078, 0.90798 * d * d / 131.078
    return [
        300 - a - both * cos(1.48477 - f) + first * cos(1.47588),
        -b - both * cos(1.48477 + f) + second * cos(1.47588),
        -e - both * sin(1.48477 + f) + second * sin(1.47588),
        200 - both * sin(1.48477 - f) + first * sin(1.47588),
    ]


def f18(x: Numbers) -> Numbers:
    a, b, c, d, e, f, g, h, i = x
    return -0.5 * (a * d - b * c + c * i - e * i + e * h - f * g)


def g18(x: Numbers) -> Numbers:
    a, b, c, d, e, f, g, h, i = x
    across = np.array([c, i, e, a, a - e, a - g, c - e, c - g, g])
    up = np.array([d, 0.0, f, b - i, b - f, b - h, d - f, d - h, h - i])
    return np.concatenate([across**2 + up**2 - 1, np.array([b * c - a * d, -c * i, e * i, f * g - e * h])])


A_19 = np.array(
    [
        *[(-16, 2, 0, 1, 0), (0, -2, 0, 0.4, 2), (-3.5, 0, 2, 0, 0), (0, -2, 0, -4, -1), (0, -9, -2, 1, -2.8)],
        *[(2, 0, -4, 0, 0), (-1, -1, -1, -1, -1), (-1, -2, -3, -2, -1), (1, 2, 3, 4, 5), (1, 1, 1, 1, 1)],
    ]
)
B_19 = np.array([-40, -2, -0.25, -4, -4, -1, -40, -60, 5, 1])
C_19 = np.array(
    [
        *[(30, -20, -10, 32, -10), (-20, 39, -6, -31, 32), (-10, -6, 10, -6, -10)],
        *[(32, -31, -6, 39, -20), (-10, 32, -10, -20, 30)],
    ],
    float,
)
D_19, E_19 = np.array([4.0, 8, 10, 6, 2]), np.array([-15.0, -27, -36, -18, -12])


def h21(x: Numbers) -> Numbers:
    _, b, c, d, e, f, g = x
    return [
        c * (d - 300) + (7500 - 25 * d) * (e - f),
        (100 - d) * (b + 25 * g) + 155.365 * d - 15536.5,
        log(900 - d) - e,
        log(d + 300) - f,
        log(700 - 2 * d) - g,
    ]


def h22(x: Numbers) -> Numbers:
    areas, heat, (s, t), (u, v, w), means, (p, q), logs = x[1:4], x[4:7], x[7:9], x[9:12], x[12:15], x[15:17], x[17:]
    return np.concatenate(
        [
            heat - 1e5 * np.array([s - 100, t - s, 500 - t]),
            heat - 1e5 * np.array([330 - u, 440 - v, 660 - w]),
            heat - np.array([120, 80, 40]) * areas * means,
            np.array([s - v + p, t - w + q]),
            log(np.array([u - 100, 300 - s, p, 400 - t, q])) - logs,
            means * np.array([logs[0] - logs[1], logs[2] - logs[3], logs[4] - 4.60517])
            + np.array([400 - s - u, 400 + s - t - v, 100 + t - w]),
        ]
    )


def g24(x: Numbers) -> Numbers:
    a, b = x
    return [b - 2 * (a * (a - 2)) ** 2 - 2, b - 4 * ((a - 1) * (a - 3)) ** 2]


PROBLEMS = {
    "G01": Problem(
        -15, [(0, 1)] * 9 + [(0, 100)] * 3 + [(0, 1)], lambda x: 5 * np.sum(x[:4] - x[:4] ** 2) - np.sum(x[4:]), g01
    ),
    "G02": Problem(-0.8036191, [(1e-16, 10)] * 20, f02, lambda x: [0.75 - np.prod(x), np.sum(x) - 150]),
    "G03": Problem(-1, [(0, 1)] * 10, lambda x: -1e5 * np.prod(x), None, lambda x: x @ x - 1),
    "G04": Problem(
        -30665.5386718,
        [(78, 102), (33, 45)] + [(27, 45)] * 3,
        lambda x: 5.3578547 * x[2] ** 2 + 0.8356891 * x[0] * x[4] + 37.293239 * x[0] - 40792.141,
        g04,
    ),
    "G05": Problem(
        5126.4981096,
        [(0, 1200)] * 2 + [(-0.55, 0.55)] * 2,
        lambda x: 3 * x[0] + 1e-6 * x[0] ** 3 + 2 * x[1] + 2e-6 / 3 * x[1] ** 3,
        lambda x: [x[2] - x[3] - 0.55, x[3] - x[2] - 0.55],
        h05,
    ),
    "G06": Problem(
        -6961.8138756,
        [(13, 100), (0, 100)],
        lambda x: (x[0] - 10) ** 3 + (x[1] - 20) ** 3,
        lambda x: [100 - (x[0] - 5) ** 2 - (x[1] - 5) ** 2, (x[0] - 6) ** 2 + (x[1] - 5) ** 2 - 82.81],
    ),
    "G07": Problem(24.3062091, [(-10, 10)] * 10, f07, g07),
    "G08": Problem(
        -0.0958250,
        [(1e-5, 10)] * 2,
        lambda x: -(sin(2 * np.pi * x[0]) ** 3) * sin(2 * np.pi * x[1]) / (x[0] ** 3 * (x[0] + x[1])),
        lambda x: [x[0] ** 2 - x[1] + 1, 1 - x[0] + (x[1] - 4) ** 2],
    ),
    "G09": Problem(680.6300574, [(-10, 10)] * 7, f09, g09),
    "G10": Problem(7049.2480205, [(100, 1e4)] + [(1000, 1e4)] * 2 + [(10, 1000)] * 5, lambda x: np.sum(x[:3]), g10),
    "G11": Problem(0.75, [(-1, 1)] * 2, lambda x: x[0] ** 2 + (x[1] - 1) ** 2, None, lambda x: x[1] - x[0] ** 2),
    "G12": Problem(
        -1,
        [(0, 10)] * 3,
        lambda x: np.sum((x - 5) ** 2) / 100 - 1,
        lambda x: np.sum((x - np.clip(np.rint(x), 1, 9)) ** 2) - 0.0625,
    ),
    "G13": Problem(
        0.0539498,
        [(-2.3, 2.3)] * 2 + [(-3.2, 3.2)] * 3,
        lambda x: np.exp(np.prod(x)),
        None,
        lambda x: [x @ x - 10, x[1] * x[2] - 5 * x[3] * x[4], x[0] ** 3 + x[1] ** 3 + 1],
    ),
    "G14": Problem(
        -47.7610909,
        [(1e-6, 10)] * 10,
        lambda x: x @ (ENERGIES + log(x / np.sum(x))),
        None,
        lambda x: ATOMS @ x - np.array([2, 1, 1]),
    ),
    "G15": Problem(
        961.7151721,
        [(0, 10)] * 3,
        lambda x: 1000 - x @ x - x[1] ** 2 - x[0] * (x[1] + x[2]),
        None,
        lambda x: [x @ x - 25, 8 * x[0] + 14 * x[1] + 7 * x[2] - 56],
    ),
    "G16": Problem(
        -1.9051553,
        [(704.4148, 906.3855), (68.6, 288.88), (0, 134.75), (193, 287.0966), (25, 84.1988)],
        lambda x: model_16(x)[0],
        lambda x: model_16(x)[1],
    ),
    "G17": Problem(8853.5398748, [(0, 400), (0, 1000), *[(340, 420)] * 2, (-1000, 1000), (0, 0.5236)], f17, None, h17),
    "G18": Problem(-0.8660254, [(-10, 10)] * 8 + [(0, 20)], f18, g18),
    "G19": Problem(
        32.6555930,
        [(0, 10)] * 15,
        lambda x: x[10:] @ C_19 @ x[10:] + 2 * D_19 @ x[10:] ** 3 - B_19 @ x[:10],
        lambda x: x[:10] @ A_19 - 2 * C_19 @ x[10:] - 3 * D_19 * x[10:] ** 2 - E_19,
    ),
    "G21": Problem(
        193.7869253,
        [(0, 1000), (0, 40), (0, 40), (100, 300), (6.3, 6.7), (5.9, 6.4), (4.5, 6.25)],
        lambda x: x[0],
        lambda x: 35 * (x[1] ** 0.6 + x[2] ** 0.6) - x[0],
        h21,
    ),
    "G22": Problem(
        236.3703133,
        [(0, 2e4), *[(0, 1e6)] * 3, *[(0, 4e7)] * 3, (100, 299.99), (100, 399.99), (100.01, 300), (100, 400)]
        + [(100, 600), *[(0, 500)] * 3, (0.01, 300), (0.01, 400), *[(-4.7, 6.25)] * 5],
        lambda x: x[0],
        lambda x: np.sum(x[1:4] ** 0.6) - x[0],
        h22,
    ),
    "G23": Problem(
        -400,
        [(0, 300), (0, 300), (0, 100), (0, 200), (0, 100), (0, 300), (0, 100), (0, 200), (0.01, 0.03)],
        lambda x: 6 * x[0] + 16 * x[1] - 9 * x[4] + 10 * (x[5] + x[6]) - 15 * x[7],
        lambda x: [x[8] * x[2] + 0.02 * x[5] - 0.025 * x[4], x[8] * x[3] + 0.02 * x[6] - 0.015 * x[7]],
        lambda x: [
            x[0] + x[1] - x[2] - x[3],
            0.03 * x[0] + 0.01 * x[1] - x[8] * (x[2] + x[3]),
            x[2] + x[5] - x[4],
            x[3] + x[6] - x[7],
        ],
    ),
    "G24": Problem(-5.5080133, [(0, 3), (0, 4)], lambda x: -x[0] - x[1], g24),
}
