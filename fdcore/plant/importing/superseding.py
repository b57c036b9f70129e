"""A watched file can change after its import. What was stored of it then goes, if it was only a part or a draft.

A logger that writes each new measurement over the last one loses nothing: those have other times and other samples.
"""

from collections import defaultdict
from pathlib import PurePath

import numpy as np

from fdcore.errors import StoreError
from fdcore.plant.counting import count
from fdcore.plant.monitoring.histories import catch_up
from fdcore.store import import_log, recordings
from fdcore.store.import_log import SeenFile
from fdcore.store.records import Recording
from fdcore.store.store import Store

_LABEL_FIELDS = ("label", "severity", "labelled_by", "labelled_at")


def remove_superseded(store: Store, key: str) -> list[str]:
    """Returns notes for the user. The work is found in the store, so after a crash the next call finishes it."""
    versions = defaultdict(list)
    with store.read() as tx:
        for file in import_log.seen_files(tx, key):
            versions[file.path].append(file)
    notes = [_settle(store, key, files[:-1], files[-1]) for files in versions.values() if len(files) > 1]
    return list(filter(None, notes))


def _settle(store: Store, key: str, earlier: list[SeenFile], latest: SeenFile) -> str | None:
    with store.read() as tx:
        new = recordings.get(tx, latest.recording_ids)
        old = recordings.get(tx, {one for file in earlier for one in file.recording_ids} - set(latest.recording_ids))
    pairs = [(one, heir) for one in old if (heir := next((n for n in new if _replaces(store, n, one)), None))]
    with store.write() as tx:
        for one, heir in pairs:
            present = {found.id: found for found in recordings.get(tx, [one.id, heir.id])}
            if len(present) == 2 and present[one.id].labelled_at and not present[heir.id].labelled_at:
                recordings.update(tx, [heir], {name: getattr(present[one.id], name) for name in _LABEL_FIELDS})
        replaced, files = recordings.delete(tx, [one.id for one, _ in pairs])
        unsettled = not latest.whole and len(pairs) < len(old)
        if not unsettled:
            import_log.forget_files(tx, key, [file.id for file in earlier])
    store.waveforms.remove(files)
    catch_up(store)
    if unsettled:
        return (
            f"{PurePath(old[0].file).name} changed after its import and is now refused. What was stored of it before "
            "still stands: if that was only a part, delete it on its machine's page."
        )
    if not replaced:
        return None
    return f"{old[0].file} changed after its import. It replaces {count(replaced, 'earlier recording')}."


def _replaces(store: Store, new: Recording, old: Recording) -> bool:
    if new.point_id == old.point_id and new.taken_at and new.instant == old.instant:
        return True
    if new.point_id != old.point_id and (new.channel != old.channel or new.n_samples <= old.n_samples):
        return False
    try:
        part, whole = store.waveforms.load(old.waveform), store.waveforms.load(new.waveform)
    except StoreError:
        return False
    # A file may have been laid out with zeros, and its last number cut short.
    part = np.trim_zeros(part, "b")[:-1]
    return 0 < part.size <= whole.size and np.allclose(part, whole[: part.size], rtol=1e-6, atol=0, equal_nan=True)
