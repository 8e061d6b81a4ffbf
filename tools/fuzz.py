"""Feeds the program damaged formulas, problem files, tables or checkpoints, and keeps any that it does not survive.

It must end each with a status of 0, 1 or 2, within seconds. Run it on the build with the sanitizers.
"""

import argparse
import random
import re
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import xxhash

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
TOKENS = b"""( ) [ ] , : ^ ** @ - " ' = { } 1e999 -0 nan inf 0 -1 2147483648 1e18
x sum( [0] [::-1] None axis= size \x00 \xff"""
Trial = Callable[[random.Random, Path], list[object]]


def mutated(dice: random.Random, sample: bytes) -> bytes:
    pieces = re.findall(rb"\w+|.", sample, re.DOTALL)
    for _ in range(dice.randint(1, 3)):
        place = dice.randrange(len(pieces) + 1)
        start = dice.randrange(len(pieces) + 1)
        choices = [[dice.choice(TOKENS.split())], pieces[start : start + dice.randint(1, 6)], [dice.randbytes(1)], []]
        pieces[place : place + dice.randint(0, 2)] = dice.choice(choices)
    return b"".join(pieces)


def formula(dice: random.Random, folder: Path) -> list[object]:
    samples = [
        b"sum(100*(x[1:] - x[:-1]^2)^2)",
        b"max(cumsum(roll(x, 1)) @ x[::-1], axis=0)",
        b"x[n] % interp(n, x, x)",
    ]
    samples.append(b"mean(where(x[:, None] < x, reshape(arange(16), [4, 4]), norm(x)))")
    variables = b"'\n[variables]\nx = { bounds = [0, 3], size = 4 }\nn = { choices = [0, 9] }"
    (folder / "case.toml").write_bytes(b"minimize = '" + mutated(dice, dice.choice(samples)) + variables)
    return ["run", "case.toml", "--evaluations", 20, "--algorithm", "de", "--device", "interpreter"]


def problem(dice: random.Random, folder: Path) -> list[object]:
    (folder / "case.toml").write_bytes(mutated(dice, dice.choice(sorted(EXAMPLES.glob("*.toml"))).read_bytes()))
    return ["check", "case.toml"]


def table(dice: random.Random, folder: Path) -> list[object]:
    (folder / "case.csv").write_bytes(mutated(dice, (EXAMPLES / "data" / "rtc_france.csv").read_bytes()))
    return ["check", EXAMPLES / "solar_cell.toml", "--data", "case.csv"]


def checkpoint(dice: random.Random, folder: Path) -> list[object]:
    """Its checksum is right, and a field is missing or of another length."""
    name = dice.choice(["l-shade", "nsga3", "auto"])
    body, texts = (ROOT / "tests" / "formats" / f"checkpoint-1-{name}.ckpt").read_bytes().split(b"\n", 1)[1], []
    while body:
        end = 8 + struct.unpack_from("<Q", body)[0]
        texts.append(body[8:end])
        body = body[end:]
    k = dice.randrange(len(texts))
    texts[k] = dice.choice([b"", texts[k][:-8], texts[k][:-1], texts[k] * 2])
    body = b"".join(struct.pack("<Q", len(text)) + text for text in texts)[: dice.choice([None] * 9 + [-5])]
    (folder / "case.ckpt").write_bytes(f"cardumen checkpoint 1 {xxhash.xxh3_128_hexdigest(body)}\n".encode() + body)
    words = ["--dimension", 3, "--algorithm", name, "--population", 8, "--evaluations", 3000, "--device", "interpreter"]
    return ["run", "dtlz2" if name == "nsga3" else "rastrigin", *words, "--checkpoint", "case.ckpt"]


def survives(command: list[object], folder: Path) -> bool:
    try:
        done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, timeout=10)
    except subprocess.TimeoutExpired:
        return False
    return done.returncode in (0, 1, 2) and not re.search(rb"Sanitizer|runtime error", done.stderr)


def main() -> None:
    trials: dict[str, Trial] = {each.__name__: each for each in (formula, problem, table, checkpoint)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=trials)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--program", type=Path, default=ROOT / "build-sanitize" / "cardumen")
    given = parser.parse_args()
    folder, end, seed, faults = Path(tempfile.mkdtemp()), time.monotonic() + given.seconds, 0, 0
    (folder / "data").symlink_to(EXAMPLES / "data")
    while time.monotonic() < end:
        words = trials[given.reader](random.Random(seed := seed + 1), folder)
        if not survives([given.program.resolve(), *words], folder):
            faults += 1
            print(shutil.copytree(folder, f"{folder}-{seed}", symlinks=True), *words, flush=True)
    shutil.rmtree(folder)
    print(f"{given.reader}: {faults} faults in {seed} cases")
    raise SystemExit(faults > 0)


if __name__ == "__main__":
    main()
