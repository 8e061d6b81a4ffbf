"""Runs the program, and measures it from outside."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PROGRAM = os.environ.get("CARDUMEN_PROGRAM", str(ROOT / "build" / "cardumen"))
SECONDS_TO_COMPILE = 2.5


@dataclass
class Outcome:
    output: Any
    seconds: float
    peak_bytes: int


def cardumen(
    *words: object, cold: bool = False, as_json: bool = True, variables: dict[str, str] | None = None
) -> Outcome:
    """A cold run starts with an empty kernel cache."""
    with tempfile.TemporaryDirectory() as empty:
        environment = (
            os.environ | {"CARDUMEN_CACHE": empty if cold else str(ROOT / ".cache" / "kernels")} | (variables or {})
        )
        command = [PROGRAM, *map(str, words), *["--json"] * as_json]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as process:
            assert process.stdout is not None
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{' '.join(command)} failed")
    return Outcome(json.loads(output) if as_json else None, seconds, usage.ru_maxrss * 1024)


def times_of(runs: list[Outcome]) -> str:
    seconds = [run.seconds for run in runs]
    return f"median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s"


def seconds_per_generation(*words: object) -> float:
    """The median of three runs of about half a second, each less one of no generations, with the kernels cached."""

    def seconds(generations: int) -> float:
        return float(cardumen("run", *words, "--seed", 1, "--generations", generations).output["seconds"])

    cardumen("run", *words, "--seconds", SECONDS_TO_COMPILE)
    generations: int = max(cardumen("run", *words, "--seconds", 0.5).output["generations"], 5)
    return statistics.median((seconds(generations) - seconds(0)) / generations for _ in range(3))
