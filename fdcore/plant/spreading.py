"""Running tasks through joblib, on whichever backend is active, while the caller uses their results in order."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from functools import cache
from typing import Protocol, Self, TypeVar

from fdcore.plant.workers import in_background

Done = TypeVar("Done", covariant=True)

_ROUND_BYTES_PER_WORKER = 16 * 2**20
_ROUNDS_AHEAD = 2
_MOST_WORKERS = 8  # one writer keeps no more than this busy


class Task(Protocol[Done]):
    @property
    def size(self) -> int:
        """About how many bytes it or its results take."""

    def run(self) -> Sequence[Done]: ...

    def parts(self) -> Sequence[Self]:
        """The smallest tasks that do the same together."""

    def lost(self) -> Sequence[Done]:
        """What stands for the results of a part that kills its worker."""


def spread(tasks: Iterable[Task[Done]], *, workers: int) -> Iterator[Done]:
    """The tasks' results. `workers` is -1 for one on each core.

    joblib would run ahead of a slow consumer without bound. So tasks go out in rounds, one at a time, from a thread
    that works on the next ones while the caller uses this one.
    """
    if workers != 1:
        import joblib

        workers = min(joblib.effective_n_jobs(-1), _MOST_WORKERS) if workers < 0 else workers
    if workers == 1:
        yield from (done for task in tasks for done in task.run())
        return
    backend = joblib.parallel.get_active_backend()[0]  # the other thread would not see this one's choice

    def run(group: Sequence[Task[Done]]) -> list[Done]:
        parallel = joblib.Parallel(
            workers, backend=backend, pre_dispatch="all", batch_size=1, max_nbytes=None, **in_background()
        )
        return [done for results in parallel(joblib.delayed(_in_worker)(task) for task in group) for done in results]

    running: deque[Future[list[Done]]] = deque()
    sender = ThreadPoolExecutor(1)
    try:
        for group in _rounds(tasks, workers * _ROUND_BYTES_PER_WORKER):
            running.append(sender.submit(_surviving, run, group))
            if len(running) > _ROUNDS_AHEAD:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    finally:
        sender.shutdown(cancel_futures=True)


def shares_files() -> bool:
    """Whether the workers are on this computer."""
    from joblib.parallel import LokyBackend, get_active_backend

    return isinstance(get_active_backend()[0], LokyBackend)


def _surviving(run: Callable[[Sequence[Task[Done]]], list[Done]], group: Sequence[Task[Done]]) -> list[Done]:
    """If a worker dies, each part is tried alone, so that only the one that kills it is lost."""
    try:
        return run(group)
    except BrokenExecutor:
        done: list[Done] = []
    for part in (part for task in group for part in task.parts()):
        try:
            done += run([part])
        except BrokenExecutor:
            done += part.lost()
    return done


def _in_worker(task: Task[Done]) -> Sequence[Done]:
    _tune()
    return task.run()


@cache
def _tune() -> None:
    # joblib collects garbage every second, and would go through all the loaded modules each time.
    gc.freeze()
    # Once glibc has freed a block this large, it keeps freed memory instead of faulting it in again for every task.
    bytes(30_000_000)


def _rounds(tasks: Iterable[Task[Done]], most_bytes: int) -> Iterator[list[Task[Done]]]:
    group: list[Task[Done]] = []
    for task in tasks:
        group.append(task)
        if sum(one.size for one in group) >= most_bytes:
            yield group
            group = []
    if group:
        yield group
