"""Running tasks through joblib, on whichever backend is active, while the caller uses their results in order."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from typing import TypeVar

Task = TypeVar("Task")
Done = TypeVar("Done")

_ROUND_BYTES_PER_WORKER = 16 * 2**20
_MOST_WORKERS = 8  # one writer keeps no more than this busy


def spread(
    work: Callable[[Task], Done], tasks: Iterable[tuple[Task, int]], *, workers: int, instead: Callable[[Task], Done]
) -> Iterator[Done]:
    """`work(task)` for each task, which comes with its size in bytes. `workers` is -1 for one on each core.

    joblib would run ahead of a slow consumer without bound. So tasks go out in rounds, and the next round is worked on
    while the caller uses this one. The tasks that were lost with a worker are given to `instead`.
    """
    if workers != 1:
        from joblib import effective_n_jobs

        workers = min(effective_n_jobs(-1), _MOST_WORKERS) if workers < 0 else workers
    if workers == 1:
        yield from (work(task) for task, _ in tasks)
        return
    ready: list[Done] = []
    for group in _rounds(tasks, workers * _ROUND_BYTES_PER_WORKER):
        with closing(_started(work, group, workers)) as results:
            yield from ready
            ready = []
            try:
                for result in results:
                    ready.append(result)
            except BrokenExecutor:
                ready += [instead(task) for task in group[len(ready) :]]
    yield from ready


def _started(work: Callable[[Task], Done], group: list[Task], workers: int) -> Generator[Done, None, None]:
    from joblib import Parallel, delayed

    parallel = Parallel(workers, return_as="generator", pre_dispatch="all", batch_size=1, max_nbytes=None)
    results: Generator[Done, None, None] = parallel(delayed(work)(task) for task in group)
    return results


def _rounds(tasks: Iterable[tuple[Task, int]], most_bytes: int) -> Iterator[list[Task]]:
    group, size = [], 0
    for task, its_size in tasks:
        group.append(task)
        size += its_size
        if size >= most_bytes:
            yield group
            group, size = [], 0
    if group:
        yield group
