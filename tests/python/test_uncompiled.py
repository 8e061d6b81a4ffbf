import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

import cardumen

BOX = [(-5, 5)] * 3
OPTIONS = {"algorithm": "de", "population": 12, "generations": 6, "seed": 1}
HERE = Path(__file__).parent

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def searched(workers, **options):
    centre = np.array([1.0, 2.0, 3.0])
    return cardumen.minimize(
        lambda x: float(np.sum((x - centre) ** 2)),
        BOX,
        constraints=lambda x: x[0],
        workers=workers,
        **OPTIONS,
        **options,
    )


class Cluster:
    """Gives futures, as Dask's client does."""

    def __init__(self, threads):
        self.map = lambda function, points: [threads.submit(function, x) for x in points]


def test_any_workers_give_the_same_search_for_a_closure():
    expected = searched(1, compile=False).fingerprint
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(1, spawn) as processes, spawn.Pool(1) as pool:
        for workers in (map, threads.map, processes, pool.map, pool.imap, Cluster(threads)):
            result = searched(workers)
            assert (result.compiled, result.fingerprint) == (False, expected)
    assert searched(2, compile=False).fingerprint == searched(-1, compile=False).fingerprint == expected


def test_a_number_of_workers_is_other_processes_which_end_with_the_search(tmp_path):
    def noted(x):
        (tmp_path / str(os.getpid())).touch()
        return x[0]

    with pytest.warns(cardumen.CompileWarning):
        cardumen.minimize(noted, BOX, workers=2, **OPTIONS)
    processes = [int(path.name) for path in tmp_path.iterdir()]
    assert 1 <= len(processes) <= 2
    assert not any(Path(f"/proc/{process}").exists() for process in processes)


def test_an_exception_in_a_worker_reaches_the_caller():
    def fragile(x):
        return {}["missing"] if x[0] < -4.99 else x[0]

    with pytest.raises(KeyError, match="missing") as caught:
        cardumen.minimize(fragile, BOX, workers=2, compile=False, algorithm="de", seed=1)
    assert caught.value.cardumen_result.fun < -4


@pytest.mark.parametrize("workers", [1, 2, map, "threads"])
def test_after_an_exception_no_evaluation_is_lost_or_made_again(workers, tmp_path):
    calls, broken = tmp_path / "calls", tmp_path / "broken"

    def fragile(x):
        with calls.open("a") as file:
            print(x[0], file=file)
        if broken.exists() and x[0] == fatal:
            raise OSError("the licence server is down")
        return x[0]

    def search(**options):
        calls.write_text("")
        with ThreadPoolExecutor(2) as threads:
            given = threads if workers == "threads" else workers
            return cardumen.minimize(fragile, BOX, compile=False, workers=given, **OPTIONS, **options)

    files = {"log_evaluations": tmp_path / "log.csv", "checkpoint": tmp_path / "saved"}
    expected = search(log_evaluations=tmp_path / "log.csv")
    fatal = np.loadtxt(tmp_path / "log.csv", delimiter=",", skiprows=1)[20, 2]
    broken.touch()
    with pytest.raises(OSError, match="licence") as caught:
        search(**files)
    rows, made = np.loadtxt(tmp_path / "log.csv", delimiter=",", skiprows=1), np.loadtxt(calls)[1:]
    assert sorted(rows[:, 2]) == sorted(made)
    assert (np.isnan(rows[:, 0]).sum(), caught.value.cardumen_result.nfev) == (1, len(made) - 1)

    broken.unlink()
    assert search(**files).fingerprint == expected.fingerprint
    checks = 2  # the calls that count the objectives and recognise the function
    assert len(np.loadtxt(calls)) - checks == expected.nfev - (len(made) - 1)
    assert len(np.loadtxt(tmp_path / "log.csv", delimiter=",", skiprows=1)) == expected.nfev + 1


def test_a_map_that_loses_results_is_named():
    with pytest.raises(ValueError, match="one result for each point"):
        searched(lambda function, points: map(function, points[1:]))


@pytest.mark.parametrize(("vectorized", "axis"), [(True, 0), ("numpy", 1)])
def test_a_batch_is_the_search_of_single_calls(vectorized, axis):
    limits = [optimize.LinearConstraint([[1, 0, 0]], 0.5), lambda x: [x.take(1, axis) - 1, x.take(2, axis)]]
    batched = cardumen.minimize(lambda x: abs(x).max(axis), BOX, constraints=limits, vectorized=vectorized, **OPTIONS)
    limits[1] = lambda x: [x[1] - 1, x[2]]
    single = cardumen.minimize(lambda x: abs(x).max(), BOX, constraints=limits, compile=False, **OPTIONS)
    assert batched.fingerprint == single.fingerprint


def test_a_batch_read_the_wrong_way_is_named():
    with pytest.raises(ValueError, match="candidate in each column.*vectorized='numpy'"):
        cardumen.minimize(lambda x: x.sum(axis=1), BOX, vectorized=True)


@pytest.mark.parametrize("library", ["numpy", "jax", "torch"])
def test_auto_with_the_arrays_of_a_library(library):
    arrays = pytest.importorskip("jax.numpy" if library == "jax" else library)
    kinds, sizes = set(), []

    def fun(x):
        kinds.add(type(x))
        sizes.append(len(x))
        return ((x - 1) ** 2).sum(axis=1)

    limit = optimize.NonlinearConstraint(lambda x: x[:, :2], -9, [0, 9])
    result = cardumen.minimize(fun, BOX, constraints=limit, vectorized=library, evaluations=4000, seed=1)
    assert kinds == {type(arrays.zeros(1))}
    assert sum(sizes) == result.nfev == 4000
    assert np.mean(sizes) > 30
    np.testing.assert_allclose(result.x, [0, 1, 1], atol=0.01)


def on_a_gpu(library, arrays):
    try:
        return arrays.cuda.is_available() if library == "torch" else arrays.zeros(1).__dlpack_device__()[0] == 2
    except Exception:
        return False


@pytest.mark.parametrize("library", ["torch", "jax", "cupy"])
def test_a_batch_stays_on_a_real_gpu(library):
    arrays = pytest.importorskip("jax.numpy" if library == "jax" else library)
    if not on_a_gpu(library, arrays):
        pytest.skip(f"{library} has no GPU here")
    places = set()

    def fun(x):
        places.add(int(x.__dlpack_device__()[0]))
        return abs(x[:, 0]) + abs(x[:, 1] - 1)

    options = OPTIONS | {"population": 100_000, "precision": "single"}
    result = cardumen.minimize(fun, BOX, vectorized=library, device="cuda", **options)
    assert places == {2}
    expected = cardumen.minimize(lambda x: abs(x[:, 0]) + abs(x[:, 1] - 1), BOX, vectorized="numpy", **options)
    assert result.fingerprint == expected.fingerprint


@pytest.mark.parametrize(("device", "rank"), [("cuda:1", 0), ("cuda", 1)])
def test_a_batch_crosses_by_dlpack_in_stream_order_on_the_double_of_a_second_gpu(device, rank):
    doubles = HERE.parents[1] / "build" / "tests" / "doubles"
    environment = os.environ | {"LD_LIBRARY_PATH": str(doubles), "CARDUMEN_NVRTC": str(doubles / "libnvrtc.so.13")}
    environment |= {"GPU_DOUBLE_COUNT": "2", "OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_RANK": str(rank)}
    environment |= {"OMPI_COMM_WORLD_LOCAL_RANK": str(rank)}
    done = subprocess.run(
        [sys.executable, HERE / "gpu_arrays.py", device], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    on_gpu, on_host = done.stdout.split()
    assert on_gpu == on_host
    assert "not released" not in done.stderr
