import pytest
from jobs import JOBS

import cardumen


def solve(job, **options):
    return cardumen.minimize(job.fun, job.bounds, constraints=job.constraints, integrality=job.integrality, **options)


@pytest.mark.parametrize("name", JOBS)
def test_a_job_compiles_unchanged_and_is_solved_with_no_options(name):
    job = JOBS[name]
    result = solve(job, seed=1)
    assert (result.compiled, result.success) == (True, True)
    assert job.is_solved_by(result.x)
    assert result.fun == job.fun(result.x)
    assert job.constraints is None or max(job.constraints(result.x)) <= 0


@pytest.mark.parametrize("name", ["rat43", "single_diode", "welded_beam", "spring", "speed_reducer"])
def test_a_job_is_solved_without_compiling(name):
    result = solve(JOBS[name], seed=1, compile=False)
    assert not result.compiled
    assert JOBS[name].is_solved_by(result.x)
