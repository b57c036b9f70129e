"""Importing recordings: read, place, judge and store them, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from fdcore.diagnosis.verdict import Verdict
from fdcore.errors import FdError
from fdcore.plant import sources
from fdcore.plant.batch import DEFERRED, Outcome, store_batch
from fdcore.plant.drafts import Draft, draft
from fdcore.plant.modelling.examples import read_all
from fdcore.plant.monitoring.histories import catch_up
from fdcore.plant.progress import Progress, no_progress
from fdcore.plant.sources import Refusal, Sources, Upload
from fdcore.readers import Settings, read_manifest
from fdcore.store import assets
from fdcore.store.store import Store

# A batch shares two transactions, and is all that an import holds in memory.
BATCH_CHANNELS = 256
BATCH_BYTES = 32 * 2**20


class Imports:
    """Machines and points are found by the names in the settings, and made if they are new.

    One bad file never stops the rest. `progress` counts files, uploads or manifest rows.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def paths(
        self, paths: Iterable[str | Path], settings: Settings, *, progress: Progress = no_progress
    ) -> list[Outcome]:
        """Files, and folders of them."""
        return self._all(sources.from_paths(paths, settings), progress)

    def uploads(self, uploads: Sequence[Upload], *, progress: Progress = no_progress) -> list[Outcome]:
        return self._all(sources.from_uploads(uploads), progress)

    def manifest(
        self, path: str | Path, defaults: Settings | None = None, *, progress: Progress = no_progress
    ) -> list[Outcome]:
        """`defaults` fill in what a row leaves out."""
        found = sources.from_manifest(read_manifest(Path(path)), defaults or Settings())
        return self._all(found, progress)

    def stream(self, found: Sources, *, progress: Progress = no_progress, simulated: bool = False) -> Iterator[Outcome]:
        """Import while being iterated, in constant memory. An outcome is yielded only after its batch has committed.

        Its verdict is the one of that moment: an earlier reading in a later batch can still change it.
        """
        started: set[int] = set()

        def step(position: int) -> None:
            started.add(position)
            progress(len(started) - 1, found.total)

        for items, last in self._batches(found, simulated):
            yield from store_batch(self._store, items, step, last=last)
        catch_up(self._store)
        progress(found.total, found.total)

    def _all(self, found: Sources, progress: Progress) -> list[Outcome]:
        """With the verdicts as they stand when the whole import is in."""
        outcomes = list(self.stream(found, progress=progress))
        if len(outcomes) < 2:
            return outcomes
        ids = [one.recording_id for one in outcomes if one.recording_id]
        final: dict[int | None, Verdict] = {one.recording.id: one.verdict for one in read_all(self._store, ids)}
        return [
            replace(one, verdict=final[one.recording_id], notes=tuple(note for note in one.notes if note != DEFERRED))
            if one.recording_id in final
            else one
            for one in outcomes
        ]

    def _batches(self, found: Sources, simulated: bool) -> Iterator[tuple[list[Draft | Refusal], bool]]:
        """Each with whether it is known to be the last."""
        with self._store.read() as tx:
            own_bearings = assets.bearings(tx)
        # One time for the whole import: of several undated files, none can then pass for later than a worse one.
        imported_at = datetime.now().astimezone()
        batch: list[Draft | Refusal] = []
        size = 0
        for item in found.items:
            if isinstance(item, Refusal):
                batch.append(item)
                continue
            try:
                with sources.contained():
                    batch.append(draft(item, own_bearings, imported_at=imported_at, simulated=simulated))
            except FdError as error:
                batch.append(item.refused(error))
            size += item.channel.values.nbytes
            if len(batch) >= BATCH_CHANNELS or size >= BATCH_BYTES:
                yield batch, False
                batch, size = [], 0
        if batch:
            yield batch, True
