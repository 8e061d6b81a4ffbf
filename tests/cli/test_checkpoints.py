"""Searches that are stopped, killed and resumed, and their logs."""

import csv
import random
import resource
import shutil
import signal
import subprocess
import time

import cbor2
import numpy as np
import pytest
from program import (
    ALGORITHMS,
    ENVIRONMENT,
    EXAMPLES,
    PROGRAM,
    ROOT,
    SOLAR_CELL,
    ask,
    call,
    outcome,
    parse,
    refusal,
    start,
    wait_for,
)

SEARCHES = {
    "de": ["rastrigin", "--algorithm", "de", "--population", 33],
    "l-shade": ["rastrigin", "--algorithm", "l-shade", "--runs", 3],
    "nsga3": ["dtlz2", "--algorithm", "nsga3", "--population", 20],
    "auto": [EXAMPLES / "welded_beam.toml"],
    "auto runs": [SOLAR_CELL, "--runs", 3],
}


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "search.ckpt"


def written_at(path):
    return path.stat().st_mtime_ns if path.exists() else 0


@pytest.mark.slow
@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_that_is_killed_at_twenty_random_moments_ends_with_the_same_bits(name, saved):
    evaluations = {"de": 1_500_003, "nsga3": 80_003, "auto": 800_003}.get(name, 300_003)
    words = ["run", *SEARCHES[name], "--seed", 1, "--evaluations", evaluations, "--device", "interpreter"]
    expected = ask(*words)
    moments, kills = random.Random(1), 0
    while kills < 20:
        before = written_at(saved)
        with start(*words, "--checkpoint", saved, "--checkpoint-every", 0.002, "--json") as process:
            wait_for(lambda: process.poll() is not None or written_at(saved) != before)  # noqa: B023
            time.sleep(moments.random() * expected["seconds"] / 40)
            process.kill()
            printed = process.stdout.read()
        kills += process.returncode == -signal.SIGKILL
        if process.returncode != -signal.SIGKILL:  # it ended first, so another begins
            assert outcome(parse(printed)) == outcome(expected)
            saved.unlink()
    assert outcome(ask(*words, "--checkpoint", saved, "--device", "cpu")) == outcome(expected)


@pytest.mark.algorithms(quick=ALGORITHMS)
def test_every_algorithm_resumes_on_another_device(algorithm, saved):
    words = ["run", "rastrigin", "--algorithm", algorithm, "--dimension", 3, "--seed", 1, "--evaluations", 5003]
    first = ask(*words, "--checkpoint", saved, "--device", "interpreter", "--target", 3)
    found = ask(*words, "--checkpoint", saved, "--device", "opencl" if algorithm == "de" else "cpu")
    assert first["evaluations"] <= found["evaluations"] == 5003
    assert outcome(found) == outcome(ask(*words))


@pytest.mark.parametrize("name", SEARCHES)
def test_a_finished_search_repeats_its_result_and_a_larger_budget_extends_it(name, saved):
    words = ["run", *SEARCHES[name], "--checkpoint", saved, "--evaluations"]
    first = ask(*words, 1001)
    assert outcome(ask(*words, 1001)) == outcome(first)
    longer = ask(*words, 3001)
    assert (longer["seed"], longer["evaluations"]) == (first["seed"], 3001 * len(first.get("runs", [0])))
    assert name == "nsga3" or longer["best"]["value"] <= first["best"]["value"]
    if name in ("de", "nsga3"):  # they have no schedule
        assert outcome(longer) == outcome(ask("run", *SEARCHES[name], "--evaluations", 3001, "--seed", first["seed"]))
    assert "past this budget" in refusal(*words, 500)


@pytest.mark.parametrize("target", [1e-2, 1e-5, 1e-9])
def test_a_search_that_reached_its_target_goes_on_from_that_very_generation(target, saved):
    words = ["run", "sphere", "--algorithm", "de", "--dimension", 2, "--seed", 1]
    last = ask(*words, "--checkpoint", saved, "--target", target)["generations"]
    assert f"at generation {last}," in refusal(*words, "--checkpoint", saved, "--generations", last - 1)
    words += ["--generations", last + 1]
    assert outcome(ask(*words, "--checkpoint", saved)) == outcome(ask(*words))


def test_seconds_add_up_over_sittings(saved):
    words = ["run", "sphere", "--algorithm", "de", "--dimension", 2, "--checkpoint", saved]
    spent = ask(*words, "--seconds", 0.2)
    assert ask(*words, "--seconds", 0.2)["generations"] == spent["generations"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_prints_the_best_so_far(number, saved, tmp_path):
    words = ["run", *SEARCHES["de"], "--seed", 1, "--checkpoint", saved]
    with start(*words, "--seconds", 100, "--log", tmp_path / "log.csv", "--json") as process:
        wait_for((tmp_path / "log.csv").exists)
        process.send_signal(number)
        stopped = parse(process.stdout.read())
    assert (process.returncode, stopped["stop"]) == (130, "interrupted")
    assert ask(*words, "--generations", stopped["generations"])["fingerprint"] == stopped["fingerprint"]
    assert stopped["generations"] == 0 or "past this budget" in refusal(*words, "--generations", 0)


def test_what_is_not_this_searchs_whole_checkpoint_is_refused_and_left_alone(saved, problem):
    path = problem("(a - 1)^2", "a = [0, 2]")
    words = ["--algorithm", "de", "--generations", 3, "--checkpoint", saved]
    ask("run", path, *words, "--seed", 1)
    sound = saved.read_bytes()
    for damaged, cause in [
        (sound[: len(sound) // 2], "cut short or damaged"),
        (sound[:25], "cut short or damaged"),
        (sound[:-9] + b"?" + sound[-8:], "cut short or damaged"),
        (sound.replace(b"checkpoint 2", b"checkpoint 3"), "a later release"),
        (b"my notes", "not a checkpoint"),
    ]:
        saved.write_bytes(damaged)
        assert f"{saved}: " in (message := refusal("run", path, *words))
        assert (cause in message, saved.read_bytes()) == (True, damaged)
    saved.write_bytes(sound)
    assert "seed is 1 and not 2" in refusal("run", path, *words, "--seed", 2)
    assert "algorithm is de and not pso" in refusal("run", path, *words, "--algorithm", "pso")
    assert "give other values" in refusal("run", problem("(a - 1.001)^2", "a = [0, 2]"), *words)
    assert "differs in its variables" in refusal("run", problem("(a - 1)^2", "a = [0, 3]"), *words)
    assert saved.read_bytes() == sound


def test_a_full_disk_leaves_the_last_good_checkpoint(saved):
    words = ["run", *SEARCHES["de"], "--checkpoint", saved, "--generations"]
    ask(*words, 5)
    sound = saved.read_bytes()
    done = subprocess.run(
        [PROGRAM, *map(str, words), "50"],
        capture_output=True,
        text=True,
        env=ENVIRONMENT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert "the last good checkpoint, if any, stays" in done.stderr
    assert (done.returncode, saved.read_bytes(), list(saved.parent.iterdir())) == (0, sound, [saved])


#: The evaluations and the value that the version which wrote each file read from it.
STORED = {
    "1-l-shade": (2185, 0),
    "1-nsga3": (680, 0.5393530969037176),
    "1-auto": (2262, 0),
    "2-l-shade": (200, 3.5275931046188465),
    "2-nsga3": (200, 0.5241506550899591),
    "2-auto": (30, 0.0022675201287771785),
}


@pytest.mark.parametrize("name", STORED)
def test_a_checkpoint_of_another_version_gives_its_result_and_goes_on(name, saved):
    shutil.copy(ROOT / "tests" / "formats" / f"checkpoint-{name}.ckpt", saved)
    algorithm = name[2:]
    words = ["run", "dtlz2" if algorithm == "nsga3" else "rastrigin", "--dimension", 3, "--algorithm", algorithm]
    words += ["--population", 8, "--checkpoint", saved, "--evaluations"]

    def figure(result):
        return result["hypervolume"] if algorithm == "nsga3" else result["best"]["value"]

    evaluations, value = STORED[name]
    assert "past this budget" in refusal(*words, evaluations - 1)
    stored = ask(*words, evaluations)
    assert (stored["resumed"], stored["evaluations"], figure(stored)) == (True, evaluations, value)
    longer = ask(*words, evaluations + 3001)
    assert longer["evaluations"] == evaluations + 3001
    assert figure(longer) > 0.98 * value if algorithm == "nsga3" else figure(longer) <= value / 2
    assert outcome(ask(*words, evaluations + 3001)) == outcome(longer)


def test_the_stable_part_is_plain_cbor(saved):
    found = ask("run", "sphere", "--dimension", 2, "--algorithm", "de", "--generations", 3, "--checkpoint", saved)
    run = cbor2.loads(saved.read_bytes().split(b"\n", 1)[1])["runs"]["0"]
    assert (run["evaluations"], run["best_cost"], run["stop"]) == (256, found["best"]["value"], "generations")
    points, costs = (np.frombuffer(run["population"][name].value) for name in ("points", "costs"))
    np.testing.assert_allclose((points.reshape(64, 2) ** 2).sum(axis=1), costs, rtol=1e-15)


def rows_of(path):
    return [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(path.read_text().splitlines())]


@pytest.mark.parametrize("name", ["auto", "de", "snes"])
def test_the_logs_have_each_generation_and_each_evaluation_and_change_nothing(name, problem, tmp_path):
    path = problem(
        "(a - 1)^2 + n", "a = [0, 2]\nn = { bounds = [1, 5], type = 'integer' }", "subject_to = ['a <= 0.5']"
    )
    words = ["run", path, "--algorithm", name, "--seed", 1, "--evaluations", 9001]
    found = ask(*words, "--log", tmp_path / "log.csv", "--log-evaluations", tmp_path / "all.csv")
    assert outcome(found) == outcome(ask(*words))
    generations, evaluations = rows_of(tmp_path / "log.csv"), rows_of(tmp_path / "all.csv")
    assert (generations[-1]["evaluations"], generations[-1]["best"]) == (9001, found["best"]["value"])
    assert name == "auto" or [row["generation"] for row in generations] == list(range(found["generations"] + 1))
    assert len(evaluations) == 9001
    assert all(row["value"] == (row["a"] - 1) * (row["a"] - 1) + row["n"] for row in evaluations)
    assert all(row["violation"] == max(row["a"] - 0.5, 0) for row in evaluations)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["de", "l-shade", "auto runs"])
def test_the_logs_have_each_row_once_after_kills_and_after_the_end(name, saved, tmp_path):
    logs = [tmp_path / "log.csv", tmp_path / "all.csv"]
    words = ["run", *SEARCHES[name], "--seed", 1, "--evaluations", 20_003, "--log", logs[0]]
    words += ["--log-evaluations", logs[1]]
    ask(*words)
    expected = sorted(logs[1].read_text().splitlines())
    generations = [row["evaluations"] for row in rows_of(logs[0])]
    words += ["--checkpoint", saved]
    for _ in range(4):
        before = written_at(saved)
        with start(*words, "--checkpoint-every", 0.004) as process:
            wait_for(lambda: process.poll() is not None or written_at(saved) != before)  # noqa: B023
            time.sleep(0.002)
            process.kill()
        with logs[1].open("a") as log:
            log.write("1.5,half a ro")
    for _ in range(2):
        ask(*words)
        assert sorted(logs[1].read_text().splitlines()) == expected
    assert name == "auto runs" or [row["evaluations"] for row in rows_of(logs[0])] == generations


def test_a_resumed_search_cuts_nothing_from_another_log(saved, write):
    words = ["run", *SEARCHES["de"], "--checkpoint", saved, "--generations"]
    ask(*words, 1, "--log", write("", "log.csv"))
    other = write("my,notes\n" * 999, "other.csv")
    ask(*words, 2, "--log", other)
    assert other.read_text().count("my,notes") == 999


@pytest.mark.parametrize("flag", ["--checkpoint", "--log", "--front"])
def test_a_full_disk_is_found_before_the_search(flag, tmp_path):
    done = subprocess.run(
        [PROGRAM, "run", "zdt1", flag, tmp_path / "out.csv"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: (
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        ),
        restore_signals=False,
    )
    assert (done.returncode, "cannot write" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_two_outputs_cannot_share_a_file(tmp_path):
    assert "two different files" in refusal(
        "run", "sphere", "--log", tmp_path / "a.csv", "--log-evaluations", tmp_path / "a.csv"
    )
    assert "needs a checkpoint" in call("run", "sphere", "--checkpoint-every", 5, status=2).stderr


@pytest.mark.slow
def test_a_change_that_no_sample_shows_is_refused(saved, problem, write):
    sites = "site\n" + "".join(f"{k}\n" for k in range(11) if k != 5)
    write(sites, "sites.csv")
    words = [
        "run",
        problem("min(abs(x - site))", "x = [0, 10]", "data = 'sites.csv'", "maximize"),
        "--checkpoint",
        saved,
    ]
    assert "resumed" not in ask(*words)
    assert ask(*words)["resumed"]
    assert f"Resumed from {saved}." in call(*words).stdout
    sound = saved.read_bytes()
    write(sites + "5\n", "sites.csv")
    assert "another problem" in refusal(*words)
    assert saved.read_bytes() == sound
    saved.unlink()
    ask("run", problem("(x - 3)^2", "x = [0, 10]"), "--checkpoint", saved)
    changed = problem("(x - 3)^2 + 100 * (abs(x - 3) < 0.001)", "x = [0, 10]")
    assert "differs in its formulas" in refusal("run", changed, "--checkpoint", saved)


def test_an_old_checkpoint_whose_answer_has_another_value_is_refused(saved, problem):
    shutil.copy(ROOT / "tests" / "formats" / "checkpoint-1-l-shade.ckpt", saved)
    sound = saved.read_bytes()
    rastrigin = "sum(x^2 - 10*cos(2*pi*x) + 10)"
    path = problem(f"{rastrigin} + 100 * (sum(x^2) < 6)", "x = { bounds = [-5.12, 5.12], size = 3 }")
    words = ["--algorithm", "l-shade", "--population", 8, "--evaluations", 3000, "--checkpoint", saved]
    assert "at its best point was" in refusal("run", path, *words)
    assert saved.read_bytes() == sound


def test_a_checkpoint_that_a_running_search_holds_is_refused(saved):
    words = ["run", "rastrigin", "--algorithm", "de", "--checkpoint", saved, "--seconds"]
    with start(*words, 60, "--checkpoint-every", 0.01) as first:
        wait_for(saved.exists)
        message = refusal(*words, 0.01)
        first.kill()
    assert "in use by a search that is still running" in message
    assert ask(*words, 0.01)["resumed"]
    assert not list(saved.parent.glob("*.lock"))


def test_a_log_has_no_two_columns_of_one_name(problem, tmp_path):
    path = problem("value + violation", "value = [1, 2]\nviolation = [3, 4]")
    ask("run", path, "--evaluations", 9, "--log-evaluations", tmp_path / "log.csv")
    row = rows_of(tmp_path / "log.csv")[0]
    assert (row["value_"], row["violation_"]) == (row["value"] + row["violation"], 0)
