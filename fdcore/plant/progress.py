"""How slow work reports on itself."""

from collections.abc import Callable

# Called with how much is done and how much there is in all, on the caller's thread and outside any transaction.
Progress = Callable[[int, int], object]


def no_progress(done: int, total: int) -> None:
    """The default `Progress`."""
