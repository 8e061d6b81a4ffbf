from pathlib import Path

import pytest
from jobs import JOBS, nist_jobs

import cardumen

NIST_JOBS = nist_jobs(Path(__file__).parents[3] / "shared" / "jobs" / "data" / "nist")


def job_named(name):
    return (JOBS | NIST_JOBS).get(name) or pytest.skip("NIST's files are not here")


def solve(job, **options):
    return cardumen.minimize(job.fun, job.bounds, constraints=job.constraints, integrality=job.integrality, **options)


@pytest.mark.parametrize("name", [*JOBS, "mgh09", "thurber", "rat43", "eckerle4"])
def test_a_job_compiles_unchanged_and_is_solved_with_no_options(name):
    job = job_named(name)
    result = solve(job, seed=1)
    assert (result.compiled, result.success) == (True, True)
    assert job.is_solved_by(result.x)
    assert result.fun == job.fun(result.x)
    assert job.constraints is None or max(job.constraints(result.x)) <= 0


@pytest.mark.parametrize("name", ["rat43", "single_diode", "welded_beam", "spring", "speed_reducer"])
def test_a_job_is_solved_without_compiling(name):
    result = solve(job_named(name), seed=1, compile=False)
    assert not result.compiled
    assert job_named(name).is_solved_by(result.x)
