"""Tables that only a full export shows, with names in place of ids."""

from fdcore.store.transaction import Row, Transaction

_UPKEEP = """
    SELECT m.name AS machine, (SELECT list(name ORDER BY name) FROM points WHERE list_contains(u.point_ids, id))
        AS points, u.kind, u.done_at, u.until_at, u.note, u.logged_by, u.logged_at
    FROM upkeep u JOIN machines m ON m.id = u.machine_id WHERE u.kind = '{}' ORDER BY machine, u.time_s, u.id"""
QUERIES = {
    "points": """SELECT m.name AS machine, p.name AS point, p.direction, p.sensor, p.bearing, p.override AS own_limits,
        p.retired FROM points p JOIN machines m ON m.id = p.machine_id ORDER BY 1, 2""",
    "labels": """SELECT m.name AS machine, p.name AS point, r.taken_at, r.file, r.channel, r.label, r.severity,
        r.labelled_by, r.labelled_at FROM recordings r JOIN points p ON p.id = r.point_id
        JOIN machines m ON m.id = p.machine_id WHERE r.labelled_at IS NOT NULL ORDER BY 1, 2, r.instant, r.id""",
    "notes": """SELECT m.name AS machine, p.name AS point, a.raised_at, n.* EXCLUDE (id) FROM alarm_notes n
        JOIN alarms a ON a.id = n.alarm_id JOIN machines m ON m.id = a.machine_id JOIN points p ON p.id = a.point_id
        ORDER BY n.id""",
    "repairs": _UPKEEP.format("repair"),
    "baselines": _UPKEEP.format("baseline"),
    "bearings": "SELECT * FROM bearings ORDER BY name",
    "models": "SELECT name, version, added_by, added_at FROM models WHERE file IS NOT NULL ORDER BY id",
    "activations": """SELECT a.machine_type, a.change, m.name || '@' || m.version AS model, a.changed_by, a.changed_at
        FROM activations a LEFT JOIN models m ON m.id = a.model_id ORDER BY a.id""",
    "imports": "SELECT * EXCLUDE (key) FROM imports ORDER BY id",
    "profiles": "SELECT * FROM profiles ORDER BY name",
    "settings": "SELECT * FROM settings",
}


def read(tx: Transaction, name: str) -> tuple[list[str], list[Row]]:
    """Its columns and its rows."""
    return tx.column(f"DESCRIBE {QUERIES[name]}"), tx.rows(QUERIES[name])


def recording_ids(tx: Transaction) -> list[int]:
    return tx.column("SELECT id FROM recordings ORDER BY id")
