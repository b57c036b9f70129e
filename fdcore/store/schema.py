"""The schema, as the steps that build it. A workspace at version N has had the first N steps.

A released step never changes: add another. There are no foreign keys, because DuckDB's block most later ALTERs.
"""

_FIRST = """
CREATE SEQUENCE ids;

-- An edit that can change a verdict stamps its point or recording with the next revision. A verdict keeps the
-- greater of the two revisions that it was made from, so it is outdated exactly when that no longer matches.
CREATE SEQUENCE revisions;

CREATE TABLE machines (
    id BIGINT PRIMARY KEY DEFAULT nextval('ids'),
    name VARCHAR NOT NULL UNIQUE,
    machine_type VARCHAR,
    iso_class VARCHAR,
    mains_hz DOUBLE,
    vanes INTEGER,
    gear_teeth INTEGER[] NOT NULL DEFAULT [],
    retired BOOLEAN NOT NULL DEFAULT false,
    demo_key VARCHAR  -- set on simulated machines only
);

CREATE TABLE points (
    id BIGINT PRIMARY KEY DEFAULT nextval('ids'),
    machine_id BIGINT NOT NULL,
    name VARCHAR NOT NULL,
    direction VARCHAR,
    sensor VARCHAR,
    bearing VARCHAR,  -- JSON: the four orders, with the catalogue name if they came from there
    remembered VARCHAR NOT NULL DEFAULT '{}',  -- JSON: the settings of the last import
    retired BOOLEAN NOT NULL DEFAULT false,
    revision BIGINT NOT NULL DEFAULT 0,
    UNIQUE (machine_id, name)
);

CREATE TABLE bearings (
    name VARCHAR PRIMARY KEY,
    bpfo DOUBLE NOT NULL,
    bpfi DOUBLE NOT NULL,
    bsf DOUBLE NOT NULL,
    ftf DOUBLE NOT NULL,
    source VARCHAR NOT NULL
);

CREATE TABLE recordings (
    id BIGINT PRIMARY KEY,
    point_id BIGINT NOT NULL,
    fingerprint VARCHAR NOT NULL,  -- equal for duplicates
    waveform VARCHAR NOT NULL,  -- a file under waveforms/
    taken_at VARCHAR,  -- ISO 8601 as given, with or without a zone; NULL when not known
    imported_at VARCHAR NOT NULL,  -- ISO 8601
    instant TIMESTAMP NOT NULL,  -- for ordering: taken_at, else imported_at, in UTC
    n_samples BIGINT NOT NULL,
    rate_hz DOUBLE NOT NULL,
    unit VARCHAR NOT NULL,
    scale DOUBLE NOT NULL,
    rpm DOUBLE,
    condition VARCHAR,
    label VARCHAR,
    severity VARCHAR,
    labelled_by VARCHAR,
    labelled_at VARCHAR,  -- ISO 8601
    file VARCHAR NOT NULL,
    channel VARCHAR NOT NULL,
    gaps BIGINT[] NOT NULL,
    notes VARCHAR[] NOT NULL,
    simulated BOOLEAN NOT NULL,
    revision BIGINT NOT NULL
);

CREATE TABLE verdicts (
    recording_id BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL,
    rules_version INTEGER NOT NULL,
    status VARCHAR NOT NULL,
    fault VARCHAR NOT NULL,
    health INTEGER,
    summary VARCHAR NOT NULL,
    action VARCHAR NOT NULL,
    iso_zone VARCHAR,
    findings VARCHAR NOT NULL,  -- JSON
    rms DOUBLE,
    velocity_mm_s DOUBLE,
    accel_rms DOUBLE,
    accel_peak DOUBLE,
    crest_factor DOUBLE,
    kurtosis DOUBLE,
    envelope_rms DOUBLE,
    shaft_hz DOUBLE,
    outer_race_depth DOUBLE,
    inner_race_depth DOUBLE,
    rolling_element_depth DOUBLE,
    cage_depth DOUBLE
);

-- Derived from the tables above on every write, so that the overview never reads the history.
CREATE TABLE point_states (
    point_id BIGINT NOT NULL,
    readings BIGINT NOT NULL,
    outdated BIGINT NOT NULL,
    oldest_rules INTEGER NOT NULL,
    latest_ids BIGINT[] NOT NULL,
    last_taken_at VARCHAR,
    trend INTEGER[] NOT NULL,
    recording_id BIGINT NOT NULL,
    status VARCHAR NOT NULL,
    fault VARCHAR NOT NULL,
    health INTEGER,
    summary VARCHAR NOT NULL,
    action VARCHAR NOT NULL,
    iso_zone VARCHAR,
    velocity_mm_s DOUBLE
);
"""

MIGRATIONS: tuple[str, ...] = (_FIRST,)
