"""Keeping one sender alive while anything waits to be sent.

It is a process of its own, so its retries outlast a command and wait for no import or training job. Its lock follows
the rule of the worker's: it is taken, tested and freed only inside transactions.
"""

import time
from contextlib import suppress
from pathlib import Path

from fdcore.errors import StoreError
from fdcore.plant.jobs import launcher
from fdcore.store import outbox
from fdcore.store.store import Store

_START_UP_S = 30


def starting_mark(store: Store) -> Path:
    """Exists from the start of a sender until it has its lock, so that a burst of alarms starts only one."""
    return store.folder / "sender.starting"


def wake(store: Store) -> None:
    """Never fails: what waits stays in the outbox for the next call."""
    with suppress(OSError, StoreError), store.read() as tx:
        if not outbox.has_work(tx) or not (lock := launcher.take_lock(store, "sender")):
            return
        lock.release()
        mark = starting_mark(store)
        if not mark.exists() or abs(time.time() - mark.stat().st_mtime) > _START_UP_S:
            mark.touch()
            launcher.start(store, "fdcore.plant.notifying.sender")
