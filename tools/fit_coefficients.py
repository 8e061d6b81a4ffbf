"""Prints src/compiler/trace/elementary/coefficients.hpp: the constants of the elementary functions."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp

mp.mp.prec = 1500
Real = Any
NODES = 64
INVERSE_TURN_WORDS = 40


@dataclass(frozen=True)
class Series:
    """A function to approximate, and how much an error in it counts at each point."""

    name: str
    exact: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    interval: tuple[Real, Real]
    terms: tuple[int, int]  # in single and in double precision


def of_square(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    return lambda z: function(mp.sqrt(z))


HALF_LN2 = mp.log(2) / 2 * mp.mpf("1.001")
LOG_RANGE = (0, (3 - 2 * mp.sqrt(2)) ** 2 * mp.mpf("1.001"))
OCTANT = (0, (mp.pi / 4 + mp.mpf("0.004")) ** 2)
HALF_OCTANT = (0, mp.tan(mp.pi / 8) ** 2 * mp.mpf("1.001"))

SERIES = [
    Series("exp", lambda r: (mp.expm1(r) - r) / r**2, abs, (-HALF_LN2, HALF_LN2), (5, 10)),
    Series("log", of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3), abs, LOG_RANGE, (3, 7)),
    Series(
        "log_tail",
        of_square(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3) / s**5),
        lambda z: z**2,
        LOG_RANGE,
        (3, 8),
    ),
    Series("sin", of_square(lambda r: (mp.sin(r) - r) / r**3), abs, OCTANT, (3, 6)),
    Series("cos", of_square(lambda r: (mp.cos(r) - 1) / r**2), abs, OCTANT, (4, 7)),
    Series("atan", of_square(lambda t: (mp.atan(t) - t) / t**3), abs, HALF_OCTANT, (5, 11)),
]


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def fit(series: Series, terms: int, bits: int) -> list[Real]:
    """Least squares on Chebyshev nodes. Later terms make up for the rounding of earlier ones."""
    low, high = series.interval
    points = [low + (high - low) * (1 + mp.cos(mp.pi * (k + 0.5) / NODES)) / 2 for k in range(NODES)]
    left = [series.exact(x) for x in points]
    coefficients = []
    for power in range(terms):
        basis = mp.matrix([[series.weight(x) * x**k for k in range(power, terms)] for x in points])
        goal = mp.matrix([series.weight(x) * y for x, y in zip(points, left, strict=True)])
        coefficients.append(rounded(mp.lu_solve(basis, goal)[0], bits))
        left = [y - coefficients[-1] * x**power for x, y in zip(points, left, strict=True)]
    return coefficients


def split(value: Real, parts: int, bits: int) -> list[Real]:
    pieces: list[Real] = []
    for _ in range(parts):
        pieces.append(rounded(value - sum(pieces), bits))
    return pieces


def wrapped(text: str) -> str:
    return textwrap.fill(text, 120, initial_indent="    ", subsequent_indent="        ")


def initialiser(name: str, column: int, bits: int) -> str:
    fields = {series.name: fit(series, series.terms[column], bits) for series in SERIES}
    fields["half_pi"] = split(mp.pi / 2, 3, bits)
    fields["ln2"] = split(mp.log(2), 2, bits)
    fields["log2e"] = split(1 / mp.log(2), 2, bits)
    fields["log10e"] = split(1 / mp.log(10), 2, bits)
    fields["third"] = split(mp.mpf(1) / 3, 2, bits)
    rows = [wrapped(f".{key} = {{{', '.join(float(v).hex() for v in values)}}},") for key, values in fields.items()]
    return f"inline const Coefficients {name}{{\n" + "\n".join(rows) + "\n};"


def inverse_turn() -> str:
    bits = int(mp.floor(mp.ldexp(1 / (2 * mp.pi), 32 * (INVERSE_TURN_WORDS - 2))))
    words = [f"0x{(bits >> 32 * k) & 0xFFFFFFFF:08x}," for k in reversed(range(INVERSE_TURN_WORDS))]
    return textwrap.fill(" ".join(words), 120, initial_indent="    ", subsequent_indent="    ")


def main() -> None:
    print(f"""// Written by tools/fit_coefficients.py.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace cardumen::trace {{

struct Coefficients {{
  // Polynomials, lowest power first.
  std::vector<double> {", ".join(series.name for series in SERIES)};
  // Constants, as sums of ever smaller floats.
  std::vector<double> half_pi, ln2, log2e, log10e, third;
}};

// clang-format off
{initialiser("kSingleCoefficients", 0, 24)}

{initialiser("kDoubleCoefficients", 1, 53)}

/// The bits of 1 / (2 pi), with 64 zeros before the point.
inline constexpr std::array<std::uint32_t, {INVERSE_TURN_WORDS}> kInverseTurn{{
{inverse_turn()}
}};
// clang-format on

}}  // namespace cardumen::trace""")


if __name__ == "__main__":
    main()
