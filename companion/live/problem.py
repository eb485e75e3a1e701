"""A problem report: the board, the game, the last half minute of frames, and the referee's journal and trace."""

import io
import json
import threading
import zipfile
from collections import deque
from importlib.metadata import version
from typing import Any

import msgspec

from calibration.boardfile import pack
from companion.game.setup import Setup
from companion.live.pipeline import Pipeline
from companion.record.store import Entry
from vision.frames.images import encode_jpeg
from vision.frames.sources import Frame

FORMAT = 2
_SECONDS, _MOST_BYTES, _MOST_TRACED = 30, 30 * 2**20, 400


class _Shot(msgspec.Struct):
    t: float
    version: int
    """How many entries the game had before this frame."""
    agreed: bool


class Contents(msgspec.Struct):
    format: int
    cakecam: str
    setup: Setup
    entries: list[Entry]
    shots: list[_Shot]
    journaled: bool = False


class Recorder:
    """Keeps the latest frames that a pipeline has looked at, and its trace."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._lock = pipeline, threading.Lock()
        self._shots: deque[tuple[_Shot, bytes]] = deque()
        self._trace: deque[dict[str, Any]] = deque(maxlen=_MOST_TRACED)
        self._journal = pipeline.keep_journal()
        pipeline.trace_to(self._trace.append)

    def feed(self, frame: Frame | None) -> list[Entry]:
        pipeline = self._pipeline
        version, view = pipeline.match.version, pipeline.view
        entries = pipeline.feed(frame)
        if frame and pipeline.view is not view:
            shot = _Shot(frame.t, version, pipeline.referee.agrees and not entries), encode_jpeg(frame.picture, 88)
            with self._lock:
                shots = self._shots
                shots.append(shot)
                while not 0 <= frame.t - shots[0][0].t <= _SECONDS or sum(len(s[1]) for s in shots) > _MOST_BYTES:
                    shots.popleft()
        return entries

    def report(self) -> bytes:
        match, buffer = self._pipeline.match, io.BytesIO()
        with match.lock, self._lock:
            shots, trace, entries = list(self._shots), list(self._trace), list(match.entries)
            pages = self._journal.pages and msgspec.msgpack.encode(self._journal.pages)
        contents = Contents(FORMAT, version("cakecam"), match.setup, entries, [shot for shot, _ in shots], bool(pages))
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("game.json", msgspec.json.encode(contents))
            archive.writestr("board.cakecam", pack(match.board))
            archive.writestr("trace.jsonl", "".join(json.dumps(line) + "\n" for line in trace))
            if pages:
                archive.writestr("journal.msgpack", pages, zipfile.ZIP_DEFLATED)
            for number, (_, jpeg) in enumerate(shots):
                archive.writestr(f"frames/{number:04}.jpg", jpeg)
        return buffer.getvalue()
