"""Many small computations on stored recordings, here or on workers, with their results back in batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from fdcore.errors import FdError
from fdcore.plant.spreading import spread

Key = TypeVar("Key")
Done = TypeVar("Done")

_TASK_BYTES, _TASK_CALLS = 4 * 2**20, 64


@dataclass(frozen=True)
class Call(Generic[Key, Done]):
    """`work` carries all that it needs, about `size` bytes, since it may run on another computer. `key` stays here."""

    key: Key
    work: Callable[[], Done]
    size: int = 0


def in_batches(calls: Iterable[Call[Key, Done]], *, size: int, workers: int) -> Iterator[list[tuple[Key, Done]]]:
    """Each call's key and result, in order. `workers` is as for `spread`."""
    keys: deque[Key] = deque()

    def tasks() -> Iterator[_Task[Done]]:
        group: list[Callable[[], Done]] = []
        n_bytes = 0
        for call in calls:
            keys.append(call.key)
            group.append(call.work)
            n_bytes += call.size
            if n_bytes >= _TASK_BYTES or len(group) >= _TASK_CALLS:
                yield _Task(group, max(n_bytes, _TASK_BYTES))
                group, n_bytes = [], 0
        if group:
            yield _Task(group, n_bytes)

    results = ((keys.popleft(), done) for done in spread(tasks(), workers=workers))
    while batch := list(islice(results, size)):
        yield batch


@dataclass(frozen=True)
class _Task(Generic[Done]):
    works: Sequence[Callable[[], Done]]
    size: int

    def run(self) -> list[Done]:
        return [work() for work in self.works]

    def parts(self) -> list["_Task[Done]"]:
        return [_Task([work], 0) for work in self.works]

    def lost(self) -> list[Done]:
        raise FdError(
            "Workers keep dying on one recording, which usually means that they ran out of memory. "
            "What was finished is stored. Give them more memory, and start again."
        )
