"""Keeping exactly one worker alive while there are jobs.

A worker holds a file lock, which the system frees however it dies. The lock is taken, tested and given up only inside
transactions. So a job is either seen by the worker before it leaves, or finds the lock free and starts another.
"""

import os
import subprocess
import sys
import threading
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from fdcore.store import jobs
from fdcore.store.records import JobState
from fdcore.store.store import Store
from fdcore.store.transaction import Transaction

_PACKAGE_PARENT = Path(__file__).resolve().parents[3]
_LARGEST_LOG_BYTES = 2**20
# On busy cores, more threads are far slower than one, and the dashboard needs a core too.
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    "OMP_WAIT_POLICY": "PASSIVE",
    "PYTHONFAULTHANDLER": "1",
}
# By workspace: the worker that this process started last, and the job that it was started for.
_started: dict[Path, tuple[subprocess.Popen[bytes], int]] = {}


def log_path(store: Store) -> Path:
    return store.folder / "worker.log"


def take_lock(store: Store, name: str = "worker") -> BaseFileLock | None:
    """None while a worker lives. Call inside a transaction."""
    lock = FileLock(store.folder / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


def fail_abandoned(tx: Transaction) -> None:
    """Call only with the lock in hand."""
    for job in jobs.unfinished(tx):
        if job.state is JobState.RUNNING:
            error = (
                "The worker process died: it was killed, the computer ran out of memory, or the computer restarted. "
                "Start the job again."
            )
            jobs.finish(tx, job.id, JobState.FAILED, error=error)


def tend(store: Store, *, new_job: bool = False) -> None:
    """Start a worker if jobs wait and none lives. Without `new_job`, one that is still starting up is waited for."""
    with store.read() as tx:
        if not jobs.unfinished(tx) or not (lock := take_lock(store)):
            return
        lock.release()
    with store.write() as tx:
        if not (lock := take_lock(store)):
            return
        lock.release()
        fail_abandoned(tx)
        process, meant_for = _started.get(store.folder, (None, 0))
        if process and process.returncode is None and not new_job:
            return
        # Starting one worker after another for a job that none can reach would leave it queued for ever.
        if process and process.returncode and any(job.id == meant_for for job in jobs.unfinished(tx)):
            error = f"The worker process could not start (exit code {process.returncode}). See {log_path(store)}."
            jobs.finish(tx, meant_for, JobState.FAILED, error=error)
        if waiting := jobs.unfinished(tx):
            try:
                _started[store.folder] = start(store, "fdcore.plant.jobs.worker"), waiting[0].id
            except OSError as cause:
                error = f"The worker process could not start: {cause}."
                jobs.finish(tx, waiting[0].id, JobState.FAILED, error=error)


def start(store: Store, module: str) -> subprocess.Popen[bytes]:
    """Run a module on this workspace, in a process that outlives this one."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        flags |= subprocess.BELOW_NORMAL_PRIORITY_CLASS
    path = log_path(store)
    with path.open("wb" if path.exists() and path.stat().st_size > _LARGEST_LOG_BYTES else "ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", module, str(store.folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=_PACKAGE_PARENT,  # so that it runs this very code, installed or not
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,
            creationflags=flags,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # sets `returncode`, and leaves no zombie
    return process
