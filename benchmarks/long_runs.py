"""What workers and ranks gain, and what a program's pipes and checkpoints cost."""

import json
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from program import PROGRAM

VARIABLES = "\n[variables]\nx = { bounds = [-5, 5], size = 10 }\n"
SEARCH = ["--algorithm", "de", "--seed", 1, "--population", 64]

#: With MAIN, a program. It keeps a core busy for BUSY microseconds.
MODEL = r"""
#include <stdio.h>
#include <time.h>
static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}
double objective(const double *x, int n) {
  for (double end = BUSY ? now() + BUSY : 0; BUSY && now() < end;) {}
  double sum = 0;
  for (int k = 0; k < n; ++k) sum += x[k] * x[k];
  return sum;
}
#ifdef MAIN
int main(void) {
  for (double x[10];; fflush(stdout)) {
    for (int k = 0; k < 10; ++k) if (scanf("%lf", x + k) != 1) return 0;
    printf("%.17g\n", objective(x, 10));
  }
}
#endif
"""


def problem(folder: Path, kind: str, microseconds: int) -> Path:
    source = folder / f"{kind}{microseconds}.c"
    source.write_text(f"#define BUSY {microseconds}\n{MODEL}")
    if kind == "command":
        subprocess.run(["cc", "-O2", "-DMAIN", source, "-o", source.with_suffix("")], check=True)
    named = f'["./{source.stem}"]' if kind == "command" else f'"{source.name}"'
    source.with_suffix(".toml").write_text(f"{kind} = {named}{VARIABLES}")
    return source.with_suffix(".toml")


def seconds(*words: object, ranks: int = 1) -> float:
    launcher = ["mpirun", "--allow-run-as-root", "-n", str(ranks)] if ranks > 1 else []
    command = [*launcher, PROGRAM, "run", *map(str, words), "--json"]
    return float(json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["seconds"])


def main(folder: Path) -> None:
    for kind in ("source", "command"):
        words = [problem(folder, kind, 10_000), *SEARCH, "--generations", 3, "--workers"]
        one, two, on_ranks = seconds(*words, 1), seconds(*words, 2), seconds(*words, 1, ranks=2)
        print(f"{kind}, 10 ms: 2 workers are {one / two:.2f} times one, and 2 ranks {one / on_ranks:.2f} times")
    quick = seconds(problem(folder, "command", 0), *SEARCH, "--evaluations", 50_000, "--workers", 1)
    print(f"A program that stays up and does nothing: {quick / 0.05:.1f} µs for each evaluation, its own time included")

    for population, dimension in ((1024, 32), (16_384, 1024)):
        words = ["rastrigin", *SEARCH, "--population", population, "--dimension", dimension, "--generations", 0]
        costs = [seconds(*words, "--checkpoint", folder / f"{dimension}-{k}") - seconds(*words) for k in range(3)]
        size = (folder / f"{dimension}-0").stat().st_size / 1e6
        print(f"A checkpoint of {size:.1f} MB: {median(costs):.3f} s, or {median(costs) / 60:.2%} of a minute")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
