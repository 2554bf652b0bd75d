"""The `jobs` option of a study: counting its workers, and waiting for them."""

from collections.abc import Collection
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from typing import Any

from neurosim._support import checks


def check_jobs(jobs: object) -> int:
    count = checks.whole_number("jobs", jobs, least=-1)
    if not count:
        raise ValueError("jobs must be a number of workers, or -1 for all cores; got 0")
    return count


def count_workers(jobs: object) -> int:
    if (count := check_jobs(jobs)) > 0:
        return count
    import joblib  # imported late, because it is slow to load

    return joblib.cpu_count()


def have_finished(futures: Collection[Future[Any]], seconds: float) -> bool:
    """Wait up to `seconds` for all the futures. If one fails, its error is raised at once."""
    done, working = wait(futures, seconds, FIRST_EXCEPTION)
    for future in done:
        future.result()
    return not working
