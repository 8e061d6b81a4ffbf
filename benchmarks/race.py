"""Cardumen beside its peers, in one run: on one core, or with --device cuda on a GPU.

Writes race.json, race.md and race.svg. Cardumen's objective is the formula of its built-in problem, which is compiled
like any user's.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from program import ROOT, cardumen, seconds_per_generation
from race_entrants import Heat

LONGEST_ENTRY = 150
Result = dict[str, Any]


def heats_on(device: str) -> list[tuple[Heat, list[str]]]:
    evox = ["EvoX", "EvoX, compiled", *(["EvoX, CUDA graphs"] if device == "cuda" else [])]
    shapes = [(128, 16), (1024, 32), (8192, 128), (16_384, 1024), *([(1 << 20, 32)] if device == "cuda" else [])]
    # evosax's de takes time in the square of the population.
    heats = [
        (Heat("de", *shape, "single", device), [*evox, "JAX", *["evosax"] * (shape[0] <= 1024)]) for shape in shapes
    ]
    for algorithm, large in (("pso", (8192, 128)), ("open-es", (1024, 4096)), ("cma-es", (512, 128))):
        heats += [(Heat(algorithm, *shape, "single", device), [*evox, "evosax"]) for shape in ((128, 16), large)]
    on_cpu = ["pygmo", "pymoo"] if device == "cpu" else []
    heats.append((Heat("nsga2", 1024, 12, "double", device), [*evox, *on_cpu]))
    return heats + ([(Heat("de", 1024, 32, "double", device), ["pygmo", "fcmaes"])] if device == "cpu" else [])


def own_times(heat: Heat) -> Result:
    words: list[object] = ["dtlz2" if heat.algorithm == "nsga2" else "rastrigin", "--threads", 1]
    words += [word for name, value in heat._asdict().items() for word in (f"--{name}", value)]
    first_call = cardumen("run", *words, "--generations", 1, cold=True).output["seconds"]
    return {"first_call": first_call, "generation": seconds_per_generation(*words)}


def peers_times(name: str, heat: Heat) -> Result | None:
    command = [sys.executable, str(Path(__file__).with_name("race_entrants.py")), name, json.dumps(heat)]
    variables = os.environ | {"JAX_PLATFORMS": heat.device, "OMP_NUM_THREADS": "1"}
    try:
        done = subprocess.run(command, capture_output=True, text=True, env=variables, timeout=LONGEST_ENTRY, check=True)
    except subprocess.SubprocessError as error:
        print(f"{name} failed on {heat}: {str(getattr(error, 'stderr', None) or error)[-300:]}", file=sys.stderr)
        return None
    return dict(json.loads(done.stdout.splitlines()[-1]))


def yardstick_times(program: str | None, seconds: float | None = None) -> dict[tuple[int, int], float]:
    """The best of its modes, from lines such as `simd threads=1 N=8192 D=128 960.1 us`."""
    with tempfile.TemporaryDirectory() as folder:
        if program and program.endswith(".cu"):
            flags = ["-std=c++20", "-O3", "-arch=native", "--fmad=false", "-Xcompiler", "-ffp-contract=off"]
            source, program = program, f"{folder}/yardstick"
            subprocess.run(["nvcc", *flags, source, "-o", program], check=True)
        text = subprocess.check_output([program], text=True, timeout=seconds) if program else ""
    print(text, file=sys.stderr, flush=True)  # it has the program's own fingerprints
    best: dict[tuple[int, int], float] = {}
    for size, dimension, time in re.findall(r"N=(\d+) +D=(\d+) +([\d.]+) us", text):
        shape = int(size), int(dimension)
        best[shape] = min(best.get(shape, float("inf")), float(time) / 1e6)
    return best


def label_of(result: Result) -> str:
    return f"{result['algorithm']}, {result['population']:,} × {result['dimension']:,}, {result['precision']}"


def fastest_peer(result: Result) -> tuple[str, Result]:
    finishers = [(name, times) for name, times in result["peers"].items() if times]
    nobody = "none", dict.fromkeys(("generation", "first_call"), math.nan)
    return min(finishers, key=lambda pair: pair[1]["generation"], default=nobody)


def row_of(result: Result) -> str:
    def shown(times: Result | None) -> str:
        return f"{1e6 * times['generation']:,.{0 if times['generation'] > 1e-4 else 1}f}" if times else "failed"

    own, (name, best) = result["cardumen"], fastest_peer(result)
    others = "; ".join(f"{other} {shown(times)}" for other, times in result["peers"].items() if other != name)
    by_hand = f"{own['generation'] / result['yardstick']:.2f}" if result["yardstick"] else ""
    cells = [label_of(result), shown(own), f"{name} {shown(best)}", f"**{best['generation'] / own['generation']:.1f}**"]
    return f"| {' | '.join(cells)} | {others} | {by_hand} | {own['first_call']:.2f} and {best['first_call']:.2f} |"


def plot(results: list[Result], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(7.5, 0.27 * len(results) + 0.8), layout="constrained")
    ratios = [fastest_peer(each)[1]["generation"] / each["cardumen"]["generation"] for each in results]
    bars = axes.barh(list(map(label_of, results)), ratios, color="#0072b2")
    labels = [f"{ratio:.1f}× {fastest_peer(each)[0]}" for ratio, each in zip(ratios, results, strict=True)]
    axes.bar_label(bars, labels, padding=4)
    axes.axvline(1, color="#d55e00")
    axes.margins(x=0.4)
    axes.set(xlabel="times as fast as the fastest peer, per generation")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--yardstick", help="a hand-written program for de on Rastrigin, on that device")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "benchmarks")
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)
    if given.device == "cpu":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    by_hand = yardstick_times(given.yardstick)
    lines = [
        "| Search | Cardumen | Fastest peer | Ratio | Other peers | Over hand-written | First calls, s |",
        "|" + " --- |" * 7,
    ]
    results: list[Result] = []
    for heat, peers in heats_on(given.device):
        is_the_yardsticks = (heat.algorithm, heat.precision) == ("de", "single")
        result = heat._asdict() | {
            "cardumen": own_times(heat),
            "peers": {name: peers_times(name, heat) for name in peers},
        }
        results.append(result | {"yardstick": by_hand.get(heat[1:3]) if is_the_yardsticks else None})
        (given.output / "race.json").write_text(json.dumps(results, indent=1))
        lines.append(row_of(results[-1]))
        print(lines[-1], flush=True)
    (given.output / "race.md").write_text("\n".join(lines) + "\n")
    plot(results, given.output / "race.svg")


if __name__ == "__main__":
    main()
