"""Running many episodes on every core, or on a cluster."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import Any, TypeVar

from beliefscope.episodes.steps import Progress
from beliefscope.errors import InputError, SetupError

MAX_EPISODES = 1_000_000
WORTH_SHARING = 4.0  # s of work: starting other processes takes one or two
Result = TypeVar("Result")


def check_count(episodes: object) -> int:
    if not (isinstance(episodes, Integral) and 1 <= int(episodes) <= MAX_EPISODES):
        raise InputError(f"episodes: should be a whole number from 1 to {MAX_EPISODES:,}, not {episodes!r}.")
    return int(episodes)


def each(
    job: Callable[[Any], Result],
    items: Sequence[Any],
    progress: Progress | None = None,
    cluster: str | None = None,
) -> list[Result]:
    """`job` of each item, in order, on a Dask cluster or else here. The first ones run in this process, so
    that a mistake shows at once and only it compiles, until the rest look worth a process for each core."""
    results: list[Result] = []
    for result in stream(job, items, cluster):
        results.append(result)
        if progress:
            progress(len(results), len(items))
    return results


def stream(
    job: Callable[[Any], Result], items: Sequence[Any], cluster: str | None = None
) -> Iterator[Result]:
    return _remotely(job, items, cluster) if cluster else _locally(job, items)


def _locally(job: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
    import joblib

    started = 0.0
    for done, item in enumerate(items, 1):
        yield job(item)
        started = started or time.perf_counter()  # the first may have compiled
        if done > 1 and (time.perf_counter() - started) / (done - 1) * (len(items) - done) > WORTH_SHARING:
            with _deaf_children():
                results = joblib.Parallel(-1, return_as="generator")(map(joblib.delayed(job), items[done:]))
            yield from results
            return


@contextmanager
def _deaf_children() -> Iterator[None]:
    """A terminal sends Ctrl-C to workers too, and each would print a traceback. Their parent stops them."""
    if sys.platform == "win32":  # which has no signal masks
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as joblibs_tracker

    for tracker in (resource_tracker, joblibs_tracker):
        tracker.ensure_running()  # starting one clears the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _remotely(job: Callable[[Any], Result], items: Sequence[Any], address: str) -> Iterator[Result]:
    try:
        from distributed import Client
    except ImportError:
        raise SetupError(
            "A cluster needs Dask. In a clone of beliefscope: pip install '.[cluster]'"
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cluster: no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            raise InputError(f"cluster: the scheduler at {address} has no workers.")
        # Closed over, since Dask would take a tuple among the items for a task of its own.
        yield from (
            future.result() for future in [client.submit(partial(job, item), pure=False) for item in items]
        )
