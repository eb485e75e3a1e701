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

from calibration.boards.board import Board
from calibration.boards.boardfile import pack, unpack, unpack_layout
from calibration.boards.layout import Layout
from common.errors import InputError
from companion.game import events as ev
from companion.game.setup import Setup

FORMAT = 4
"""The store's format. Later formats keep the tables of the first, and only add values. The first write raises the mark.
"""
_SCHEMA = """
CREATE TABLE IF NOT EXISTS boards (digest TEXT PRIMARY KEY, name TEXT NOT NULL, file BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS games (
    id INTEGER PRIMARY KEY AUTOINCREMENT, started REAL NOT NULL, board TEXT NOT NULL REFERENCES boards,
    setup TEXT NOT NULL, video TEXT, opened REAL);
CREATE TABLE IF NOT EXISTS entries (
    game INTEGER NOT NULL REFERENCES games ON DELETE CASCADE, number INTEGER NOT NULL, time REAL NOT NULL, t REAL,
    request TEXT, events TEXT NOT NULL, before BLOB, after BLOB,
    PRIMARY KEY (game, number), UNIQUE (game, request));
CREATE TRIGGER IF NOT EXISTS entries_stay BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'append only'); END;
"""
_EVENTS = msgspec.json.Decoder(ev.Batch)
_UNREADABLE = (msgspec.DecodeError, UnicodeError, TypeError)


class StoreError(InputError):
    """The store cannot be read or written just now. What it held is still there."""


class Damaged(InputError):
    """One game cannot be read. It is kept, and the others are not affected."""

    def __init__(self, game: int) -> None:
        super().__init__("Game %(game)s is damaged and cannot be opened. It is kept until you delete it.", game=game)


class Gone(StoreError):
    def __init__(self, game: int) -> None:
        super().__init__("Game %(game)s was deleted elsewhere.", game=game)


@dataclass(frozen=True)
class Entry:
    """One batch of a game's log. `t` is its time in the camera's source, or None for a tap."""

    number: int
    time: float
    t: float | None
    events: ev.Batch
    pictured: bool = False
    request: str | None = None

    @property
    def by(self) -> ev.By:
        return ev.By.TABLE if self.t is None else ev.By.CAMERA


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
        """Opening writes nothing, so that games can be read from a full or read-only disk."""
        self.path, self._lock = path, threading.RLock()
        self._latest_board: tuple[str, Board] | None = None
        with self._guard():
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=10, check_same_thread=False)
            self._db.text_factory = lambda data: data.decode(errors="replace")
            self._version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if self._version > FORMAT:
                self._db.close()
                raise StoreError("%(file)s: format %(format)s needs a newer cakecam", file=path, format=self._version)
            # macOS syncs to the disk itself only with fullfsync.
            self._db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_FULL:
                raise StoreError(
                    "%(file)s: the disk is full. Free some space; the game so far is safe.", file=self.path
                ) from None
            if getattr(error, "sqlite_errorname", "") == "SQLITE_READONLY_DBMOVED":
                moved = StoreError(
                    "%(file)s: it was moved or deleted. Put it back, or start cakecam again.", file=self.path
                )
                raise moved from None
            if code == sqlite3.SQLITE_READONLY:
                raise StoreError("%(file)s: the disk is read-only. Games can only be read.", file=self.path) from None
            raise StoreError("%(file)s: the saved games cannot be used (%(why)s)", file=self.path, why=error) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Run one transaction that adds to a game."""
        with self._guard():
            if not self._version:
                self._db.executescript(f"PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                if self._version < FORMAT:
                    self._db.execute(f"PRAGMA user_version = {FORMAT}")
                yield
            self._version = FORMAT

    def _rows(self, query: str, *values: object) -> list[tuple]:
        with self._guard():
            self._version = self._version or self._db.execute("PRAGMA user_version").fetchone()[0]
            return self._db.execute(query, values).fetchall() if self._version else []

    def create(self, board: Board, setup: Setup, video: str | None = None) -> int:
        """Store a new game with its own copy of the board, so that deleting a board breaks no game.

        A damaged copy is replaced.
        """
        packed = pack(board)
        digest = hashlib.sha256(packed).hexdigest()
        mend = "ON CONFLICT (digest) DO UPDATE SET file = excluded.file WHERE file IS NOT excluded.file"
        with self._writing():
            self._db.execute(f"INSERT INTO boards VALUES (?, ?, ?) {mend}", (digest, board.layout.name, packed))
            values = (time.time(), digest, msgspec.json.encode(setup).decode(), video)
            added = self._db.execute("INSERT INTO games (started, board, setup, video) VALUES (?, ?, ?, ?)", values)
        return added.lastrowid or 0

    def append(self, game: int, entry: Entry, before: bytes | None, after: bytes | None) -> None:
        values = (game, entry.number, entry.time, entry.t, entry.request, msgspec.json.encode(entry.events).decode())
        with self._writing():
            if not self.has(game):
                raise Gone(game)
            self._db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*values, before, after))

    def mark_open(self, game: int) -> None:
        """Note that this game is on the table, so that the server comes back to it."""
        with self._guard(), self._db:
            self._db.execute("UPDATE games SET opened = CASE id WHEN ? THEN ? END", (game, time.time()))

    def last_open(self) -> int | None:
        return next((row[0] for row in self._rows("SELECT id FROM games WHERE opened IS NOT NULL")), None)

    def delete(self, game: int) -> None:
        self._require(game)
        with self._guard(), self._db:
            self._db.execute("DELETE FROM games WHERE id = ?", (game,))
            self._db.execute("DELETE FROM boards WHERE digest NOT IN (SELECT board FROM games)")

    def ids(self) -> list[int]:
        """Return the numbers of all games, the newest first."""
        return [row[0] for row in self._rows("SELECT id FROM games ORDER BY id DESC")]

    def has(self, game: int) -> bool:
        return abs(game) < 2**62 and bool(self._rows("SELECT 1 FROM games WHERE id = ?", game))

    def _require(self, game: int) -> None:
        if not self.has(game):
            raise InputError("There is no game %(game)s.", game=game)

    def length(self, game: int) -> int:
        return self._rows("SELECT count(*) FROM entries WHERE game = ?", game)[0][0]

    def info(self, game: int) -> GameInfo:
        self._require(game)
        query = "SELECT started, setup, name, digest, video FROM games JOIN boards ON board = digest WHERE id = ?"
        try:
            ((started, setup, name, digest, video),) = self._rows(query, game)
            return GameInfo(game, started, msgspec.json.decode(setup, type=Setup), name, digest, video)
        except (*_UNREADABLE, ValueError):
            raise Damaged(game) from None

    def _board_file(self, digest: str) -> bytes | None:
        """Return a stored board, or None if it is damaged."""
        packed = self._rows("SELECT file FROM boards WHERE digest = ?", digest)[0][0]
        return packed if isinstance(packed, bytes) and hashlib.sha256(packed).hexdigest() == digest else None

    def layout(self, digest: str) -> Layout | None:
        """Return a stored board's layout, or None if the board is damaged."""
        packed = self._board_file(digest)
        return unpack_layout(packed, str(self.path)) if packed else None

    def board(self, info: GameInfo) -> Board:
        """Return a game's board. The latest one is cached, since most games of a family are on one board."""
        with self._lock:
            if self._latest_board is None or self._latest_board[0] != info.board_digest:
                if (packed := self._board_file(info.board_digest)) is None:
                    raise Damaged(info.id)
                self._latest_board = info.board_digest, unpack(packed, str(self.path))
            return self._latest_board[1]

    def entries(self, game: int) -> list[Entry]:
        query = "SELECT number, time, t, events, length(after) > 0, request FROM entries WHERE game = ? ORDER BY number"
        try:
            return [
                Entry(number, at, t, _EVENTS.decode(events), bool(pictured), request)
                for number, at, t, events, pictured, request in self._rows(query, game)
            ]
        except _UNREADABLE:
            raise Damaged(game) from None

    def pictures(self, game: int, number: int) -> tuple[bytes | None, bytes | None]:
        """Return the JPEGs of the table before and after an entry. For a card, the second shows the card."""
        rows = self._rows("SELECT before, after FROM entries WHERE game = ? AND number = ?", game, number)
        return rows[0] if rows else (None, None)

    def is_sound(self) -> bool:
        """Whether SQLite finds its own structure whole."""
        return self._rows("PRAGMA quick_check(1)") in ([("ok",)], [])
