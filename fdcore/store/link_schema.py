"""The tables of the links to other systems, which are part of the first step of the schema."""

LINK_TABLES = """
CREATE TABLE api_tokens (
    name VARCHAR PRIMARY KEY,  -- a revoked one keeps its name, so that the logs stay unambiguous
    digest VARCHAR NOT NULL,
    can_write BOOLEAN NOT NULL,
    added_by VARCHAR NOT NULL,
    added_s DOUBLE NOT NULL,
    used_s DOUBLE,
    revoked_by VARCHAR,
    revoked_s DOUBLE
);

-- Addresses and passwords are in files under receivers/, so that no copy of the database holds them.
CREATE TABLE receivers (
    key VARCHAR PRIMARY KEY,
    name VARCHAR NOT NULL,
    shown VARCHAR NOT NULL,
    level VARCHAR NOT NULL,
    added_by VARCHAR NOT NULL,
    added_s DOUBLE NOT NULL
);

-- What each receiver knows or is about to be told. Rows outlive their alarms, which a recomputation may make anew.
CREATE TABLE outbox (
    receiver VARCHAR NOT NULL,
    alarm_id BIGINT NOT NULL,
    level VARCHAR NOT NULL,
    machine_id BIGINT NOT NULL,
    machine VARCHAR NOT NULL,
    point VARCHAR NOT NULL,
    heard BIGINT[] NOT NULL,
    fault VARCHAR NOT NULL,
    raised_s DOUBLE NOT NULL,
    last_seen_s DOUBLE NOT NULL,
    escalated BOOLEAN NOT NULL,
    queued_s DOUBLE  -- NULL once it is in a message, and for one that was open when the receiver was added
);

CREATE TABLE messages (
    id VARCHAR PRIMARY KEY,
    receiver VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    alarms VARCHAR NOT NULL,  -- JSON
    made_s DOUBLE NOT NULL,
    state VARCHAR NOT NULL,
    attempts INTEGER NOT NULL,
    due_s DOUBLE NOT NULL,
    error VARCHAR
);
"""
