"""What was deleted, until someone restores it or empties the bin."""

from collections.abc import Collection

from fdcore.plant.labels import who
from fdcore.plant.monitoring.histories import catch_up
from fdcore.plant.progress import Progress, no_progress
from fdcore.plant.verdicts import Verdicts
from fdcore.store import bin, unbinning
from fdcore.store.bin import Deletion
from fdcore.store.store import Store


class Bin:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Deletion]:
        """Newest first."""
        with self._store.read() as tx:
            return bin.listing(tx)

    def restore(self, bin_id: int, *, progress: Progress = no_progress, by: str | None = None) -> Deletion | None:
        """Put an entry back with its labels, verdicts, alarms and notes, under its old ids.

        A machine or point whose name has been used again joins the new one, and fills its blank facts. Copies of the
        same samples that were imported meanwhile go to the bin instead, in the entry that is returned.
        """
        with self._store.write() as tx:
            ids, displaced = unbinning.restore(tx, bin.get(tx, bin_id), who(by))
        # The history comes last, or it would drop the alarms that rest on a model's answers.
        verdicts = Verdicts(self._store)
        verdicts.refresh(with_history=False, progress=progress)
        verdicts.answers.fill(ids)
        catch_up(self._store)
        return displaced

    def empty(self, bin_ids: Collection[int]) -> int:
        """Remove these entries and their files for good, and return how many there were."""
        with self._store.write() as tx:
            found = [bin.get(tx, one).id for one in set(bin_ids)]
            waveforms, models = bin.drop(tx, found)
        self._store.waveforms.remove(waveforms)
        for name in models:
            self._store.model_files.remove(name)
        return len(found)
