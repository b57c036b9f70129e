"""The tables of the bin, which end the first step of the schema.

Each table in `BINNED` has a twin with the same columns after `bin_id`. A step that alters one must alter both.
"""

BINNED = ("machines", "points", "recordings", "verdicts", "upkeep", "alarms", "alarm_notes", "import_assets", "models")

BIN_TABLES = """
CREATE TABLE bin (
    id BIGINT PRIMARY KEY,
    title VARCHAR NOT NULL,
    recordings BIGINT NOT NULL,
    deleted_by VARCHAR NOT NULL,
    deleted_at VARCHAR NOT NULL,  -- ISO 8601
    time_zone VARCHAR,  -- the plant's, which the instants of these rows follow
    import_id BIGINT  -- if an import was undone
);
""" + "".join(f"CREATE TABLE binned_{name} AS SELECT 0::BIGINT AS bin_id, * FROM {name};\n" for name in BINNED)
