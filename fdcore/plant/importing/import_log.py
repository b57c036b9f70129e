"""Looking back at imports, and undoing one."""

from dataclasses import dataclass

from fdcore.errors import BadSetting
from fdcore.plant.labels import who
from fdcore.plant.monitoring.histories import catch_up
from fdcore.store import bin, import_log
from fdcore.store.import_log import LoggedImport
from fdcore.store.store import Store
from fdcore.store.transaction import Transaction


@dataclass(frozen=True)
class Undoing:
    """How much goes when an import is undone. `labels` and `notes` (on alarms) are people's work: say so first."""

    recordings: int
    machines: int
    points: int
    labels: int
    notes: int

    @property
    def words(self) -> str:
        """Such as `8 recordings, 1 machine and 2 points`."""
        return _listed({"recording": self.recordings, "machine": self.machines, "point": self.points}) or "nothing"

    @property
    def warning(self) -> str | None:
        lost = _listed({"label": self.labels, "alarm note": self.notes})
        return f"{lost} would go with it." if lost else None


class ImportLog:
    def __init__(self, store: Store) -> None:
        self._store = store

    def recent(self, limit: int = 50) -> list[LoggedImport]:
        """Newest first. The demo's imports are not logged."""
        with self._store.read() as tx:
            return import_log.recent(tx, limit)

    def get(self, import_id: int) -> LoggedImport:
        with self._store.read() as tx:
            return import_log.get(tx, import_id)

    def preview_undo(self, import_id: int) -> Undoing:
        with self._store.read() as tx:
            return _plan(tx, import_id)[0]

    def undo(self, import_id: int, *, even_labelled: bool = False, by: str | None = None) -> Undoing:
        """Bin the import's recordings, and the machines and points that it made if they are then empty and unedited.

        It is all or nothing. Raises `BadSetting` if labels or notes would go too, unless `even_labelled` is set.
        """
        with self._store.write() as tx:
            undoing, recording_ids, asset_ids = _plan(tx, import_id)
            if undoing.warning and not even_labelled:
                raise BadSetting(f"Import {import_id} was not undone: {undoing.warning} Confirm that first.")
            if recording_ids or asset_ids:
                title = f"Import of {import_log.get(tx, import_id).title}"
                bin.take(tx, title, who(by), recording_ids=recording_ids, asset_ids=asset_ids, import_id=import_id)
            import_log.mark_undone(tx, import_id, who(by))
        catch_up(self._store)
        return undoing


def _plan(tx: Transaction, import_id: int) -> tuple[Undoing, list[int], list[int]]:
    import_log.get(tx, import_id)
    rows = import_log.recordings_of(tx, import_id)
    machines, points = import_log.left_empty(tx, import_id)
    labels, notes = sum(row["labelled"] for row in rows), import_log.notes_at(tx, points)
    undoing = Undoing(len(rows), len(machines), len(points), labels, notes)
    return undoing, [row["id"] for row in rows], [*machines, *points]


def _listed(counts: dict[str, int]) -> str:
    parts = [f"{count:,} {what}{'s' * (count > 1)}" for what, count in counts.items() if count]
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
