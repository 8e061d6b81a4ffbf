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
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cbor2
import xxhash

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
TOKENS = b"""( ) [ ] , : ^ ** @ - " ' = { } 1e999 -0 nan inf 0 -1 2147483648 1e18
x sum( [0] [::-1] None axis= size \x00 \xff"""
LEAVES = "x x x x n x[0] x[:,None] x[1:1] 0 1 2 -1 4 0.5 1e18 -2147483649 inf nan [] [1,0] [[1,2],[3,4]]"
FORMS = """(_+_) (_//_) (_%_) (_^_) (_@_) (_<_) (_&_) (~_) _[_] _[_,_] _[_:_] _[::_] _[None] [_,_] round(_) exp(_)
clip(_,_,_) where(_,_,_) max(_) min(_,axis=_) prod(_,axis=_) std(_) norm(_) any(_) cumsum(_) diff(_) roll(_,_)
append(_,_) reshape(_,[_,_]) reshape(_,_) transpose(_) dot(_,_) interp(_,_,_) len(_) arange(_) arange(_,_,_)
linspace(_,_,_) zeros(_) ones([_,_])"""
Trial = Callable[[random.Random, Path], list[object]]


def mutated(generator: random.Random, sample: bytes) -> bytes:
    pieces = re.findall(rb"\w+|.", sample, re.DOTALL)
    for _ in range(generator.randint(1, 3)):
        place = generator.randrange(len(pieces) + 1)
        start = generator.randrange(len(pieces) + 1)
        choices = [
            [generator.choice(TOKENS.split())],
            pieces[start : start + generator.randint(1, 6)],
            [generator.randbytes(1)],
            [],
        ]
        pieces[place : place + generator.randint(0, 2)] = generator.choice(choices)
    return b"".join(pieces)


def expression(generator: random.Random, depth: int) -> str:
    if depth == 0 or generator.random() < 0.15:
        return generator.choice(LEAVES.split())
    return re.sub("_", lambda _: expression(generator, depth - 1), generator.choice(FORMS.split()))


def formula(generator: random.Random, folder: Path) -> list[object]:
    """Most are well formed, so that they get past the parser."""
    text = f"sum({expression(generator, generator.randint(1, 3))}) + x[0]".encode()
    variables = b"'\n[variables]\nx = { bounds = [0, 3], size = 4 }\nn = { choices = [0, 9] }"
    (folder / "case.toml").write_bytes(
        b"minimize = '" + generator.choice([text, text, mutated(generator, text)]) + variables
    )
    return ["run", "case.toml", "--evaluations", 20, "--algorithm", "de", "--device", "interpreter"]


def problem(generator: random.Random, folder: Path) -> list[object]:
    (folder / "case.toml").write_bytes(
        mutated(generator, generator.choice(sorted(EXAMPLES.glob("*.toml"))).read_bytes())
    )
    return ["check", "case.toml"]


def table(generator: random.Random, folder: Path) -> list[object]:
    (folder / "case.csv").write_bytes(mutated(generator, (EXAMPLES / "data" / "rtc_france.csv").read_bytes()))
    return ["check", EXAMPLES / "solar_cell.toml", "--data", "case.csv"]


def damaged_format_1(generator: random.Random, body: bytes) -> bytes:
    texts = []
    while body:
        end = 8 + struct.unpack_from("<Q", body)[0]
        texts.append(body[8:end])
        body = body[end:]
    k = generator.randrange(len(texts))
    texts[k] = generator.choice([b"", texts[k][:-8], texts[k][:-1], texts[k] * 2])
    return b"".join(struct.pack("<Q", len(text)) + text for text in texts)


def damaged_format_2(generator: random.Random, body: bytes) -> bytes:
    part = whole = cbor2.loads(body)
    del whole["engine"]
    while isinstance(part[key := generator.choice(list(part))], dict) and part[key] and generator.random() < 0.9:
        part = part[key]
    choices: list[object] = [None, "", -1, 2**40, float("nan"), {}, []]
    if isinstance(array := part.pop(key), cbor2.CBORTag):
        choices = [
            cbor2.CBORTag(array.tag, each) for each in (b"", array.value[:-8], array.value[:-1], array.value * 2)
        ]
    if generator.random() < 0.8:
        part[key] = generator.choice(choices)
    return bytes(cbor2.dumps(whole))


def checkpoint(generator: random.Random, folder: Path) -> list[object]:
    """Its checksum is right, and a field is missing, or of another length or type."""
    name, number = generator.choice(["l-shade", "nsga3", "auto"]), generator.choice([1, 2])
    body = (ROOT / "tests" / "formats" / f"checkpoint-{number}-{name}.ckpt").read_bytes().split(b"\n", 1)[1]
    body = (damaged_format_1 if number == 1 else damaged_format_2)(generator, body)[
        : generator.choice([None] * 9 + [-5])
    ]
    (folder / "case.ckpt").write_bytes(
        f"cardumen checkpoint {number} {xxhash.xxh3_128_hexdigest(body)}\n".encode() + body
    )
    words = ["--dimension", 3, "--algorithm", name, "--population", 8, "--evaluations", 3000, "--device", "interpreter"]
    return ["run", "dtlz2" if name == "nsga3" else "rastrigin", *words, "--checkpoint", "case.ckpt"]


def outcome_of(command: list[object], folder: Path) -> str:
    try:
        done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, timeout=10)
    except subprocess.TimeoutExpired:
        return "faulty"
    if done.returncode not in (0, 1, 2) or re.search(rb"Sanitizer|runtime error", done.stderr):
        return "faulty"
    return "refused" if done.returncode else "accepted"


def main() -> None:
    trials: dict[str, Trial] = {each.__name__: each for each in (formula, problem, table, checkpoint)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=trials)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--program", type=Path, default=ROOT / "build-sanitize" / "cardumen")
    given = parser.parse_args()
    folder, end = Path(tempfile.mkdtemp()), time.monotonic() + given.seconds
    outcomes: Counter[str] = Counter()
    (folder / "data").symlink_to(EXAMPLES / "data")
    while time.monotonic() < end:
        words = trials[given.reader](random.Random(seed := outcomes.total()), folder)
        outcomes[outcome := outcome_of([given.program.resolve(), *words], folder)] += 1
        if outcome == "faulty":
            print(shutil.copytree(folder, f"{folder}-{seed}", symlinks=True), *words, flush=True)
    shutil.rmtree(folder)
    print(f"{given.reader}: {dict(outcomes)}")
    raise SystemExit("faulty" in outcomes)


if __name__ == "__main__":
    main()
