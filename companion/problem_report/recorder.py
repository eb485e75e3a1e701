"""Keep what a problem report needs: the last half minute of frames, and the referee's journal and trace."""

import io
import json
import sqlite3
import threading
import weakref
import zipfile
import zlib
from collections import deque
from contextlib import suppress
from importlib.metadata import version

import msgspec

from calibration.boards.boardfile import pack
from companion.game.setup import Setup
from companion.pipeline.pipeline import Pipeline
from companion.record.store import Entry
from vision.frames.images import encode_jpeg
from vision.frames.sources import Frame

FORMAT = 2
_SECONDS, _MOST_BYTES, _QUALITY = 30, 30 * 2**20, 88
"""Seconds, bytes and JPEG quality of the frames that are kept: a turn or two, in a file that can still be sent."""
_MOST_TRACED = 400
"""Lines of the trace that are kept: some minutes of play."""


class KeptFrame(msgspec.Struct):
    t: float
    version: int
    """How many entries the game had before this frame."""
    agreed: bool


class Contents(msgspec.Struct):
    format: int
    cakecam: str
    setup: Setup
    entries: list[Entry]
    shots: list[KeptFrame]
    journaled: bool = False


class FrameBuffer:
    """The latest frames as JPEG. They lie in SQLite's nameless temporary file, which ends with this object."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute("CREATE TABLE frames (jpeg BLOB)")
        self._kept: deque[tuple[KeptFrame, int | None, int]] = deque()
        """Each kept frame, with its row in the database and its size in bytes."""

    def add(self, shot: KeptFrame, jpeg: bytes) -> None:
        """Keep a frame, and drop the oldest. On a full disk the frame is left out, and the game goes on."""
        with self._lock, suppress(sqlite3.Error):
            kept = self._kept
            while kept and (
                not 0 <= shot.t - kept[0][0].t <= _SECONDS or sum(size for *_, size in kept) + len(jpeg) > _MOST_BYTES
            ):
                self._db.execute("DELETE FROM frames WHERE rowid = ?", (kept.popleft()[1],))
            kept.append((shot, self._db.execute("INSERT INTO frames VALUES (?)", (jpeg,)).lastrowid, len(jpeg)))

    def shots(self) -> list[tuple[KeptFrame, bytes]]:
        with self._lock, suppress(sqlite3.Error):
            jpegs = dict(self._db.execute("SELECT rowid, jpeg FROM frames"))
            return [(shot, jpegs[row]) for shot, row, _ in self._kept if row in jpegs]
        return []


class Recorder:
    """Keeps the latest frames that a pipeline has looked at, and its trace.

    A camera that does not see the board may see the room. So only frames of the board are kept, and only while the
    camera runs.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._frames, self._jpeg = pipeline, FrameBuffer(), b""
        self._trace = trace = deque[bytes](maxlen=_MOST_TRACED)
        self._journal = pipeline.adjudicator.keep_journal()
        pipeline.referee.trace = lambda line: trace.append(zlib.compress(json.dumps(line).encode(), 1))

    def feed(self, frame: Frame | None) -> list[Entry]:
        pipeline = self._pipeline
        version, view, pile = pipeline.match.version, pipeline.perception.view, pipeline.perception.pile
        entries = pipeline.feed(frame)
        if frame is None:
            self._frames, self._jpeg = FrameBuffer(), b""
        elif pipeline.perception.view is not view and pipeline.perception.view.shows_board:
            shot = KeptFrame(frame.t, version, pipeline.referee.agrees and not entries)
            perception = pipeline.perception
            # While neither the board nor the pile has changed, one picture stands for all.
            is_same = view.raw and view.raw is perception.view.raw and pile == perception.pile
            if not (is_same and self._jpeg and not perception.may_miss_a_card):
                self._jpeg = encode_jpeg(frame.picture, _QUALITY)
            self._frames.add(shot, self._jpeg)
        return entries

    def report(self) -> bytes:
        match, buffer = self._pipeline.match, io.BytesIO()
        with match.lock:
            shots, trace, entries = self._frames.shots(), list(self._trace), list(match.entries)
            pages = self._journal.pages and msgspec.msgpack.encode(self._journal.pages)
        kept = [shot for shot, _ in shots]
        contents = Contents(FORMAT, version("cakecam"), match.info.setup, entries, kept, bool(pages))
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("game.json", msgspec.json.encode(contents))
            archive.writestr("board.cakecam", pack(match.board))
            archive.writestr("trace.jsonl", b"".join(zlib.decompress(line) + b"\n" for line in trace))
            if pages:
                archive.writestr("journal.msgpack", pages, zipfile.ZIP_DEFLATED)
            for number, (_, jpeg) in enumerate(shots):
                archive.writestr(f"frames/{number:04}.jpg", jpeg)
        return buffer.getvalue()
