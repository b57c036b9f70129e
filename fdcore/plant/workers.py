"""Choosing where joblib's workers run: on this computer's cores, or on a Dask cluster."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from fdcore.errors import BadSetting

_NICENESS = 10


@contextmanager
def computing_on(scheduler: str | None, *, workers: int = -1) -> Iterator[None]:
    """The cluster at this address, or else `workers` processes here: -1 for one on each core, and 1 for none.

    Processes start only when something is given to them.
    """
    from joblib import parallel_config

    if scheduler is None:
        with parallel_config("loky", n_jobs=workers, **in_background()):
            yield
        return
    if not find_spec("distributed"):
        raise BadSetting('A scheduler needs Dask. Install it with: pip install "fdcore[cluster]"')
    from fdcore.plant.cluster import connected

    with connected(scheduler) as backend, parallel_config(backend, n_jobs=-1):
        yield


def check_scheduler(scheduler: str | None) -> None:
    """Raises `FdError` unless it can take work now."""
    if scheduler is not None:
        with computing_on(scheduler):
            pass


def in_background() -> dict[str, Any]:
    """joblib's options for workers that give way to the dashboard, and end with this process even if it is killed."""
    return {"initializer": _start_worker, "initargs": (os.getpid(),)}


def _start_worker(parent_id: int) -> None:
    import psutil

    with suppress(psutil.Error):  # it may have inherited a lower priority still
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else _NICENESS)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent_id).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
