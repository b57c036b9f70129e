"""The tables of bulk import, which are part of the first step of the schema."""

IMPORT_TABLES = """
CREATE TABLE imports (
    id BIGINT NOT NULL,
    key VARCHAR NOT NULL,  -- the same when the same import is run again
    title VARCHAR NOT NULL,
    started_by VARCHAR NOT NULL,
    started_at VARCHAR NOT NULL,  -- ISO 8601, like the next two
    finished_at VARCHAR,
    undone_at VARCHAR,
    undone_by VARCHAR,
    imported BIGINT NOT NULL,
    duplicate BIGINT NOT NULL,
    refused BIGINT NOT NULL
);

-- The machines and points that an import made, until someone edits them.
CREATE TABLE import_assets (import_id BIGINT NOT NULL, asset_id BIGINT NOT NULL);

-- The files that an unfinished import or a watched folder has dealt with, so that they are not read again.
CREATE TABLE import_files (
    id BIGINT NOT NULL DEFAULT nextval('ids'),
    key VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    stamp VARCHAR NOT NULL,
    recording_ids BIGINT[] NOT NULL,
    whole BOOLEAN NOT NULL  -- no channel was refused
);

CREATE TABLE profiles (name VARCHAR PRIMARY KEY, pattern VARCHAR, settings VARCHAR NOT NULL);  -- settings are JSON
"""
