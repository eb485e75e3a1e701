"""Games in SQLite. A batch is on disk before anyone is told of it, and is never changed afterwards."""

import hashlib
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from calibration.board import Board
from calibration.boardfile import pack, unpack
from companion.referee import events as ev
from companion.referee.setup import Setup
from vision.errors import InputError

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS boards (digest TEXT PRIMARY KEY, name TEXT NOT NULL, file BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS games (
    id INTEGER PRIMARY KEY AUTOINCREMENT, started REAL NOT NULL, board TEXT NOT NULL REFERENCES boards,
    setup TEXT NOT NULL, video TEXT, opened REAL);
CREATE TABLE IF NOT EXISTS entries (
    game INTEGER NOT NULL REFERENCES games ON DELETE CASCADE, number INTEGER NOT NULL, time REAL NOT NULL, t REAL,
    request TEXT, events TEXT NOT NULL, before BLOB, after BLOB,
    PRIMARY KEY (game, number), UNIQUE (game, request));
CREATE TRIGGER IF NOT EXISTS entries_stay BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'append only'); END;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_EVENTS = msgspec.json.Decoder(ev.Batch)


class StoreError(InputError):
    """The store cannot be read or written just now. What it held is still there."""


@dataclass(frozen=True)
class Entry:
    """One batch of a game's log. `t` is its time in the camera's source, or None for a tap."""

    number: int
    time: float
    t: float | None
    events: ev.Batch
    pictured: bool = False
    request: str | None = None


@dataclass(frozen=True)
class GameInfo:
    id: int
    started: float
    setup: Setup
    board_name: str
    board_digest: str
    video: str | None


class Store:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        self._latest_board: tuple[str, Board] | None = None
        with self._guard():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=10, check_same_thread=False)
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                self._db.close()
                raise StoreError("%(file)s: format %(format)s needs a newer cakecam", file=path, format=version)
            self._db.executescript("PRAGMA auto_vacuum = FULL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")
            if version < FORMAT:
                self._db.executescript(_SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise StoreError(
                    "%(file)s: the disk is full. Free some space; the game so far is safe.", file=self.path
                ) from None
            raise StoreError("%(file)s: the saved games cannot be used (%(why)s)", file=self.path, why=error) from None

    def _rows(self, query: str, *values: object) -> list[tuple]:
        with self._guard():
            return self._db.execute(query, values).fetchall()

    def create(self, board: Board, setup: Setup, video: str | None = None) -> int:
        """A game keeps its own copy of the board, so deleting a board breaks no game."""
        packed = pack(board)
        digest = hashlib.sha256(packed).hexdigest()
        with self._guard(), self._db:
            self._db.execute("INSERT OR IGNORE INTO boards VALUES (?, ?, ?)", (digest, board.layout.name, packed))
            values = (time.time(), digest, msgspec.json.encode(setup).decode(), video)
            return (
                self._db.execute(
                    "INSERT INTO games (started, board, setup, video) VALUES (?, ?, ?, ?)", values
                ).lastrowid
                or 0
            )

    def append(self, game: int, entry: Entry, before: bytes | None, after: bytes | None) -> None:
        values = (game, entry.number, entry.time, entry.t, entry.request, msgspec.json.encode(entry.events).decode())
        with self._guard(), self._db:
            self._db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*values, before, after))

    def mark_open(self, game: int) -> None:
        """Note that this game is on the table, so that the server comes back to it."""
        with self._guard(), self._db:
            self._db.execute("UPDATE games SET opened = CASE id WHEN ? THEN ? END", (game, time.time()))

    def last_open(self) -> int | None:
        return next((row[0] for row in self._rows("SELECT id FROM games WHERE opened IS NOT NULL")), None)

    def delete(self, game: int) -> None:
        with self._guard(), self._db:
            self._db.execute("DELETE FROM games WHERE id = ?", (game,))
            self._db.execute("DELETE FROM boards WHERE digest NOT IN (SELECT board FROM games)")

    def games(self) -> list[GameInfo]:
        """The newest first."""
        query = (
            "SELECT id, started, setup, name, digest, video FROM games JOIN boards ON board = digest ORDER BY id DESC"
        )
        with self._guard():
            return [
                GameInfo(number, started, msgspec.json.decode(setup, type=Setup), name, digest, video)
                for number, started, setup, name, digest, video in self._rows(query)
            ]

    def info(self, game: int) -> GameInfo:
        for info in self.games():
            if info.id == game:
                return info
        raise InputError("There is no game %(game)s.", game=game)

    def board(self, info: GameInfo) -> Board:
        """The latest one is kept open, since most games of a family are on one board."""
        with self._lock:
            if self._latest_board is None or self._latest_board[0] != info.board_digest:
                packed = self._rows("SELECT file FROM boards WHERE digest = ?", info.board_digest)[0][0]
                self._latest_board = info.board_digest, unpack(packed, str(self.path))
            return self._latest_board[1]

    def entries(self, game: int) -> list[Entry]:
        query = "SELECT number, time, t, events, after IS NOT NULL, request FROM entries WHERE game = ? ORDER BY number"
        with self._guard():
            return [
                Entry(number, at, t, _EVENTS.decode(events), bool(pictured), request)
                for number, at, t, events, pictured, request in self._rows(query, game)
            ]

    def pictures(self, game: int, number: int) -> tuple[bytes | None, bytes | None]:
        """The table before and after an entry, as JPEG."""
        rows = self._rows("SELECT before, after FROM entries WHERE game = ? AND number = ?", game, number)
        return rows[0] if rows else (None, None)
