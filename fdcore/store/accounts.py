"""Users, their sessions and what they changed.

These have a SQLite file of their own. Every request reads it, so it must never wait behind an import for the plant's
database, and only the owner of the workspace may read it.
"""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from fdcore.errors import StoreError
from fdcore.store.clock import now

FILE = "accounts.sqlite"
_VERSION = 1
_SCHEMA = (
    "CREATE TABLE users (name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, password_hash TEXT NOT NULL)",
    "CREATE TABLE sessions (digest TEXT PRIMARY KEY, name TEXT NOT NULL COLLATE NOCASE, started_s REAL NOT NULL)",
    "CREATE TABLE activity (id INTEGER PRIMARY KEY, at TEXT NOT NULL, name TEXT NOT NULL, action TEXT, subject TEXT)",
    "CREATE TABLE signing (secret TEXT NOT NULL)",
    f"PRAGMA user_version = {_VERSION}",
)


class Role(StrEnum):
    VIEWER = "viewer"
    TECHNICIAN = "technician"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


@dataclass(frozen=True)
class User:
    name: str
    role: Role


@dataclass(frozen=True)
class Activity:
    at: datetime
    name: str
    action: str
    subject: str


class Tables:
    """One transaction. Names match whatever their case."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def users(self) -> list[User]:
        return [User(name, Role(role)) for name, role in self._run("SELECT name, role FROM users ORDER BY name")]

    def find(self, name: str) -> tuple[User, str] | None:
        """The user and their password's hash."""
        row = self._run("SELECT name, role, password_hash FROM users WHERE name = ?", [name]).fetchone()
        return (User(row[0], Role(row[1])), row[2]) if row else None

    def put(self, user: User, password_hash: str) -> None:
        self._run("INSERT OR REPLACE INTO users VALUES (?, ?, ?)", [user.name, user.role.value, password_hash])

    def remove(self, name: str) -> None:
        self._run("DELETE FROM users WHERE name = ?", [name])
        self.end_sessions(name)

    def secret(self) -> str:
        return self._run("SELECT secret FROM signing").fetchone()[0]

    def start_session(self, digest: str, name: str, *, lifetime_s: float) -> None:
        now_s = now().timestamp()
        self._run("DELETE FROM sessions WHERE started_s < ?", [now_s - lifetime_s])
        self._run("INSERT INTO sessions VALUES (?, ?, ?)", [digest, name, now_s])

    def user_of(self, digest: str) -> User | None:
        row = self._run("SELECT name, role FROM users JOIN sessions USING (name) WHERE digest = ?", [digest]).fetchone()
        return User(row[0], Role(row[1])) if row else None

    def end_session(self, digest: str) -> None:
        self._run("DELETE FROM sessions WHERE digest = ?", [digest])

    def end_sessions(self, name: str) -> None:
        self._run("DELETE FROM sessions WHERE name = ?", [name])

    def sign_out_everyone(self) -> None:
        """With a new key, so that no cookie can be made from a copy of the file either."""
        self._run("DELETE FROM sessions")
        self._run("UPDATE signing SET secret = ?", [secrets.token_urlsafe(32)])

    def log(self, name: str, action: str, subject: str) -> None:
        self._run("INSERT INTO activity VALUES (NULL, ?, ?, ?, ?)", [now().isoformat(), name, action, subject])

    def activity(self, count: int) -> list[Activity]:
        rows = self._run("SELECT at, name, action, subject FROM activity ORDER BY id DESC LIMIT ?", [count])
        return [Activity(datetime.fromisoformat(at), *rest) for at, *rest in rows]


class AccountFile:
    """The first write creates it. One that is there but cannot be read is an error, never "no accounts"."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE

    @contextmanager
    def open(self, *, write: bool = False) -> Iterator[Tables]:
        try:
            if write:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)
                self.path.chmod(0o600)  # a copied or restored file may have come back readable by all
            place = self.path if self.path.exists() else ":memory:"
            with closing(sqlite3.connect(place, timeout=10, isolation_level=None)) as connection:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                self._prepare(connection)
                yield Tables(connection)
                connection.execute("COMMIT")
        except (OSError, sqlite3.Error) as error:
            raise StoreError(
                f"Cannot use {self.path}: {error}. Check that it can be written and that the disk has room. If it is "
                "damaged, restore it, or delete it and add the users again."
            ) from error

    def _prepare(self, connection: sqlite3.Connection) -> None:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > _VERSION:
            raise StoreError(f"{self.path} was written by a newer fdcore. Upgrade fdcore. Nothing was changed.")
        if version == 0:
            for statement in _SCHEMA:
                connection.execute(statement)
            connection.execute("INSERT INTO signing VALUES (?)", [secrets.token_urlsafe(32)])
