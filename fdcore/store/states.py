"""Each point's present state, kept at write time so that the overview costs the same whatever the history."""

from collections.abc import Collection

from fdcore.diagnosis.verdict import Status
from fdcore.store.codec import from_row
from fdcore.store.records import PointState
from fdcore.store.schema import SHOWN_VERDICTS
from fdcore.store.transaction import Transaction, id_list

TREND_LENGTH = 24


def rebuild(tx: Transaction, point_ids: Collection[int]) -> None:
    """Call after any write to these points' recordings, verdicts, answers or revisions.

    The worst of the readings that could be the latest stands for the point. A reading with no time was taken at some
    moment before its import, so it competes with the latest dated one until a reading is dated after that import.
    """
    if not point_ids:
        return
    ids = id_list(point_ids)
    tx.run(f"DELETE FROM point_states WHERE point_id IN {ids}")
    rows = tx.rows(
        f"""
        WITH history AS (
            SELECT r.id, r.point_id, r.instant, r.taken_at, v.status, v.health, v.rules_version,
                v.revision <> greatest(r.revision, p.revision) AS outdated,
                r.instant = max(r.instant) OVER point
                    OR r.taken_at IS NOT NULL AND r.instant = max(r.instant) FILTER (r.taken_at IS NOT NULL) OVER point
                    AS latest
            FROM recordings r JOIN points p ON p.id = r.point_id JOIN {SHOWN_VERDICTS} v ON v.recording_id = r.id
            WHERE r.point_id IN {ids}
            WINDOW point AS (PARTITION BY r.point_id)
        )
        SELECT point_id, count(*) AS readings, count(*) FILTER (outdated) AS outdated,
            min(rules_version) AS oldest_rules, list(id) FILTER (latest) AS latest_ids,
            arg_max(taken_at, instant) AS last_taken_at,
            list(health ORDER BY instant, id)[-{TREND_LENGTH}:] AS trend,
            last(id ORDER BY list_position(?, status), health DESC, instant, id) FILTER (latest) AS recording_id
        FROM history GROUP BY point_id
        """,
        [status.value for status in Status],
    )
    verdicts = tx.rows(f"""
        SELECT recording_id, status, fault, health, summary, action, iso_zone, velocity_mm_s
        FROM {SHOWN_VERDICTS} WHERE recording_id IN {id_list(row["recording_id"] for row in rows)}
    """)
    by_recording = {verdict["recording_id"]: verdict for verdict in verdicts}
    tx.insert("point_states", [row | by_recording[row["recording_id"]] for row in rows])


def by_point(tx: Transaction, point_ids: Collection[int] | None = None) -> dict[int, PointState]:
    """A point with no recordings has no state."""
    where = "" if point_ids is None else f"WHERE point_id IN {id_list(point_ids)}"
    rows = tx.rows(f"SELECT * EXCLUDE (outdated, oldest_rules, latest_ids) FROM point_states {where}")
    return {row["point_id"]: from_row(PointState, row) for row in rows}


def outdated_points(tx: Transaction, rules_version: int) -> dict[int, list[int]]:
    """The points that have an outdated verdict, each with the recordings that decide its present state."""
    rows = tx.rows(
        "SELECT point_id, latest_ids FROM point_states WHERE outdated > 0 OR oldest_rules < ?", rules_version
    )
    return {row["point_id"]: row["latest_ids"] for row in rows}
