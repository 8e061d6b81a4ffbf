"""How often a run with no options reaches NIST's certified sums of squares, from bounds that say little."""

import argparse
import math
import tempfile
from pathlib import Path

from program import NIST, cardumen

EXPONENTIALS = "b1*exp(-b2*x) + b3*exp(-b4*x) + b5*exp(-b6*x)"
PEAKS = "b1*exp(-b2*x) + b3*exp(-(x - b4)^2/b5^2) + b6*exp(-(x - b7)^2/b8^2)"
CUBICS = "(b1 + b2*x + b3*x^2 + b4*x^3) / (1 + b5*x + b6*x^2 + b7*x^3)"
CYCLES = "b1 + " + " + ".join(
    f"{a}*cos(2*pi*x/{period}) + {b}*sin(2*pi*x/{period})"
    for a, b, period in (("b2", "b3", "12"), ("b5", "b6", "b4"), ("b8", "b9", "b7"))
)

# Lanczos1 is left out: its sum of squares, 1.4e-25, is below what doubles resolve to six digits.
MODELS = {
    "Bennett5": "b1*(b2 + x)^(-1/b3)",
    "BoxBOD": "b1*(1 - exp(-b2*x))",
    "Chwirut1": "exp(-b1*x)/(b2 + b3*x)",
    "Chwirut2": "exp(-b1*x)/(b2 + b3*x)",
    "DanWood": "b1*x^b2",
    "ENSO": CYCLES,
    "Eckerle4": "b1/b2*exp(-0.5*((x - b3)/b2)^2)",
    "Gauss1": PEAKS,
    "Gauss2": PEAKS,
    "Gauss3": PEAKS,
    "Hahn1": CUBICS,
    "Kirby2": "(b1 + b2*x + b3*x^2)/(1 + b4*x + b5*x^2)",
    "Lanczos2": EXPONENTIALS,
    "Lanczos3": EXPONENTIALS,
    "MGH09": "b1*(x^2 + x*b2)/(x^2 + x*b3 + b4)",
    "MGH10": "b1*exp(b2/(x + b3))",
    "MGH17": "b1 + b2*exp(-x*b4) + b3*exp(-x*b5)",
    "Misra1a": "b1*(1 - exp(-b2*x))",
    "Misra1b": "b1*(1 - (1 + b2*x/2)^-2)",
    "Misra1c": "b1*(1 - (1 + 2*b2*x)^-0.5)",
    "Misra1d": "b1*b2*x/(1 + b2*x)",
    "Nelson": "b1 - b2*x1*exp(-b3*x2)",
    "Rat42": "b1/(1 + exp(b2 - b3*x))",
    "Rat43": "b1/(1 + exp(b2 - b3*x))^(1/b4)",
    "Roszman1": "b1 - b2*x - arctan(b3/(x - b4))/pi",
    "Thurber": CUBICS,
}


def problem_for(data: Path, decades: int) -> tuple[str, float]:
    """Each bound runs from 0 to the parameter's sign times a power of ten, `decades` above its leading digit."""
    lines = [line.split() for line in data.read_text().splitlines()]
    observed = "log(y)" if data.stem == "Nelson" else "y"
    text = f"data = '{data.resolve()}'\nminimize = 'sum(({observed} - ({MODELS[data.stem]}))^2)'\n[variables]\n"
    for name, _, _, _, certified, _ in (words for words in lines if len(words) == 6 and words[1] == "="):
        reach = math.copysign(10 ** (math.floor(math.log10(abs(float(certified)))) + decades), float(certified))
        text += f"{name} = {sorted([0, reach])}\n"
    return text, next(float(words[-1]) for words in lines if words[:2] == ["Residual", "Sum"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=NIST, help="where NIST's .dat files are")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--decades", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    files = [path for path in sorted(options.folder.glob("*.dat")) if path.stem in MODELS]
    if not files:
        return print(f"Skipped: {options.folder} has none of NIST's files.")
    for decades in options.decades:
        total = 0
        for data in files:
            text, certified = problem_for(data, decades)
            with tempfile.NamedTemporaryFile("w", suffix=".toml") as problem:
                print(text, file=problem, flush=True)
                runs = [cardumen("run", problem.name, "--seed", seed + 1) for seed in range(options.seeds)]
            solved = sum(run.output["best"]["value"] <= certified * (1 + 1e-6) for run in runs)
            total += solved
            print(
                f"  {data.stem:10} {solved} of {len(runs)}, at most {max(run.seconds for run in runs):.2f} s",
                flush=True,
            )
        print(f"Bounds of up to {10**decades} times each parameter: {total} of {len(files) * options.seeds} solved")


if __name__ == "__main__":
    main()
