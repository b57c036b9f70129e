"""Submitting, watching and cancelling jobs."""

import time
from collections.abc import Callable

import msgspec

from fdcore.plant.jobs import launcher
from fdcore.plant.jobs.requests import Request
from fdcore.plant.jobs.tasks import TASKS
from fdcore.plant.labels import who
from fdcore.store import jobs
from fdcore.store.records import Job, JobState
from fdcore.store.store import Store

_POLL_S = 0.4


class Jobs:
    """Jobs run one at a time, in a process that outlives this one.

    Looking at them also fails the job of a worker that has died, and starts a worker for those that wait.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def submit(self, request: Request, *, by: str | None = None) -> Job:
        """Raises `FdError` for an impossible request. One that equals a queued or running job returns that job."""
        kind, task = next((kind, task) for kind, task in TASKS.items() if isinstance(request, task.request))
        request, title = task.check(self._store, request)
        text = msgspec.json.encode(request).decode()
        launcher.tend(self._store)
        with self._store.write() as tx:
            for job in jobs.unfinished(tx):
                if (job.kind, job.request) == (kind, text):
                    return job
            job = jobs.add(tx, kind, text, title, who(by))
        launcher.tend(self._store, new_job=True)
        return job

    def get(self, job_id: int) -> Job:
        launcher.tend(self._store)
        with self._store.read() as tx:
            return jobs.get(tx, job_id)

    def recent(self, kind: str | None = None, *, count: int = 10) -> list[Job]:
        """All queued and running jobs and the last `count` finished ones, newest first. Cheap enough to poll."""
        launcher.tend(self._store)
        with self._store.read() as tx:
            return jobs.recent(tx, kind, count)

    def cancel(self, job_id: int) -> bool:
        """Takes effect at once, and no model is stored. Returns False if the job had finished already."""
        with self._store.write() as tx:
            return jobs.finish(tx, job_id, JobState.CANCELLED)

    def wait(self, job_id: int, watch: Callable[[Job], object] = lambda job: None) -> Job:
        """Until it is done, failed or cancelled. `watch` sees it a few times a second meanwhile."""
        while not (job := self.get(job_id)).finished:
            watch(job)
            time.sleep(_POLL_S)
        return job
