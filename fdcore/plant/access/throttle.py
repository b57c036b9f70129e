"""Slowing down the guessing of passwords."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fdcore.errors import TooManyTries

_FORGET_S = 3600.0


@dataclass(frozen=True)
class _Count:
    """After `free` failures each further one doubles the wait, from a second up to `longest_s`."""

    of: tuple[str, ...]
    free: int
    longest_s: float


class Throttle:
    """Names count whether or not they exist. A refused try does not count, so hammering makes no wait longer."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._failures: dict[_Count, list[float]] = {}

    @contextmanager
    def attempt(self, name: str, address: str, known_browser: str | None = None) -> Iterator[None]:
        """A block that raises is a failure. Raises `TooManyTries` instead of running it too soon.

        A browser that has signed in under this name before counts alone, so that strangers cannot keep it out.
        """
        if known_browser:
            counts = [_Count(("browser", known_browser), 5, 300)]
        else:
            # One address waits longer than the account does, so it cannot hold the account shut.
            counts = [
                _Count(("name at address", name, address), 5, 300),
                _Count(("name", name), 10, 60),
                _Count(("address", address), 20, 60),
            ]
        with self._lock:
            now_s = self._clock()
            self._failures = {one: at for one, at in self._failures.items() if at and now_s - at[-1] < _FORGET_S}
            if (wait_s := max(self._opens_s(one) for one in counts) - now_s) > 0:
                raise TooManyTries(math.ceil(wait_s))
            # Counted beforehand, or tries sent all at once would all get through.
            for one in counts:
                self._failures.setdefault(one, []).append(now_s)
        yield
        with self._lock:
            self._failures.pop(counts[0], None)
            for one in counts[1:]:
                if now_s in self._failures.get(one, []):
                    self._failures[one].remove(now_s)

    def _opens_s(self, count: _Count) -> float:
        times = self._failures.get(count, [])
        if len(times) < count.free:
            return -math.inf
        return times[-1] + min(2 ** (len(times) - count.free), count.longest_s)
