"""What race.py leaves out of a GPU's figures: its kernels' resources, its share of the bandwidth, and many runs.

`kernels` needs the CUDA toolkit and no GPU. The others need PyTorch, whose copy sets the bandwidth.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from program import PROGRAM, seconds_per_generation
from race import yardstick_times
from race_entrants import lap

RUNS = 4096

#: A trial reads its parent and three donors. Only one that wins is written, which is not counted.
BYTES_FOR_A_GENE = 4 * 4


def search(algorithm: str, population: int, dimension: int) -> list[object]:
    words = ["--algorithm", algorithm, "--population", population, "--dimension", dimension, "--precision", "single"]
    return ["dtlz2" if algorithm == "nsga2" else "rastrigin", *words]


def kernels(_: argparse.Namespace) -> None:
    print("| Search | Kernels | Registers of the step | Most registers | Bytes spilled | Vector loads |")
    print("|" + " --- |" * 6)
    for case in (
        *(("de", *shape) for shape in ((128, 16), (8192, 128), (16_384, 1024), (1 << 20, 32))),
        *(("pso", 8192, 128), ("open-es", 1024, 4096), ("cma-es", 512, 128), ("nsga2", 1024, 12)),
    ):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "kernels.cu")
            source.write_bytes(subprocess.check_output([PROGRAM, "check", *map(str, search(*case)), "--emit", "cuda"]))
            flags = ["-arch=sm_90", "--fmad=false", "-cubin", "--resource-usage", "-w", "--keep"]
            log = subprocess.check_output(["nvcc", *flags, source], stderr=subprocess.STDOUT, text=True, cwd=folder)
            vector_loads = len(re.findall(r"ld\.global\S*\.v\d", source.with_suffix(".ptx").read_text()))
        registers = dict(re.findall(r"entry function '(\w+)'.*?Used (\d+) registers", log, re.DOTALL))
        spilled = sum(map(int, re.findall(r"(\d+) bytes spill stores", log)))
        cells = [len(registers), registers["stage_step"], max(map(int, registers.values())), spilled, vector_loads]
        print(f"| `{case[0]}`, {case[1]:,} × {case[2]:,} | {' | '.join(map(str, cells))} |", flush=True)


def bandwidth(given: argparse.Namespace) -> None:
    import torch

    source, target = torch.ones((2, 1 << 28), device=given.device)

    def copy() -> int:
        for _ in range(10):
            target.copy_(source)
        return int(10 * target[-1].item())  # waits for the device

    copy()
    best = 2 * source.nbytes / lap(copy, 0.5)
    for size, dimension in ((16_384, 1024), (1 << 20, 32)):
        seconds = seconds_per_generation(*search("de", size, dimension), "--device", given.device)
        moved = BYTES_FOR_A_GENE * size * dimension / seconds
        print(f"de, {size:,} × {dimension:,}: {moved / 1e9:.0f} GB/s, or {moved / best:.0%} of a copy's")


def runs(given: argparse.Namespace) -> None:
    seconds = seconds_per_generation(*search("de", 128, 16), "--runs", RUNS, "--device", given.device)
    by_hand = yardstick_times(given.yardstick).get((128 * RUNS, 16))
    beside = f", or {seconds / by_hand:.2f} times the hand-written program's" if by_hand else ""
    print(f"{RUNS:,} runs of de, 128 × 16: {1e6 * seconds:,.0f} µs for a generation of all{beside}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kernels, bandwidth, runs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--yardstick", help="a hand-written program for de on Rastrigin, on that device")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments)
