"""A problem report: the board, the game, the last half minute of frames and the referee's trace, in one file."""

import io
import json
import threading
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from calibration.boardfile import pack, unpack
from common.archive import Archive
from common.errors import InputError
from common.files import read_bytes
from companion.game import events as ev
from companion.game.setup import Setup, checked
from companion.live.pipeline import Pipeline
from companion.record.match import Match
from companion.record.store import Entry, Store
from companion.referee.referee import Start
from vision.frames.images import decode_photo, encode_jpeg
from vision.frames.sources import Frame

_SECONDS, _MOST_BYTES, _MOST_TRACED = 30, 45 * 2**20, 400


class _Shot(msgspec.Struct):
    t: float
    version: int
    """How many entries the game had before this frame."""
    agreed: bool


class _Contents(msgspec.Struct):
    format: int
    cakecam: str
    setup: Setup
    entries: list[Entry]
    shots: list[_Shot]


class Recorder:
    """Keeps the latest frames that a pipeline has looked at, and its trace."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._lock = pipeline, threading.Lock()
        self._shots: deque[tuple[_Shot, bytes]] = deque()
        self._trace: deque[dict[str, Any]] = deque(maxlen=_MOST_TRACED)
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
        contents = _Contents(1, version("cakecam"), match.setup, entries, [shot for shot, _ in shots])
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("game.json", msgspec.json.encode(contents))
            archive.writestr("board.cakecam", pack(match.board))
            archive.writestr("trace.jsonl", "".join(json.dumps(line) + "\n" for line in trace))
            for number, (_, jpeg) in enumerate(shots):
                archive.writestr(f"frames/{number:04}.jpg", jpeg)
        return buffer.getvalue()


def _gist(entries: list[Entry]) -> list[ev.Event]:
    return [event for entry in entries for event in entry.events]


@dataclass
class Replay:
    """The game is loaded up to the first frame on which table and game agreed. From there on, the camera's rulings
    are made anew and the taps are repeated.
    """

    pipeline: Pipeline
    _archive: Archive
    _contents: _Contents
    _first: int

    @classmethod
    def open(cls, path: Path) -> "Replay":
        damaged = InputError("%(file)s: not a problem report, or a damaged one", file=path)
        archive = Archive(read_bytes(path), damaged)
        try:
            contents = msgspec.json.decode(archive.read("game.json"), type=_Contents)
            checked(contents.setup.seats)
            match = Match.create(
                Store(Path(":memory:")), unpack(archive.read("board.cakecam"), str(path)), contents.setup
            )
            first = next((i for i, shot in enumerate(contents.shots) if shot.agreed or not shot.version), 0)
            for entry in contents.entries[: contents.shots[first].version if contents.shots else None]:
                match.record(tuple(event for event in entry.events if not isinstance(event, ev.Win)), t=entry.t)
        except (msgspec.DecodeError, ValueError, LookupError):
            raise damaged from None
        return cls(Pipeline(match, Start.FOLLOWING if match.entries else Start.NEW), archive, contents, first)

    def frames(self) -> Iterator[Frame]:
        pipeline, entries, shots = self.pipeline, self._contents.entries, self._contents.shots
        done = pipeline.match.version
        with closing(pipeline.match.store):
            for number in range(self._first, len(shots) + 1):
                upto = shots[number].version if number < len(shots) else len(entries)
                for entry in (entry for entry in entries[done:upto] if entry.t is None):
                    pipeline.tell([tuple(event for event in entry.events if not isinstance(event, ev.Win))])
                done = max(done, upto)
                if number < len(shots):
                    name = f"frames/{number:04}.jpg"
                    yield Frame(decode_photo(self._archive.read(name), name).picture, shots[number].t)

    @property
    def is_faithful(self) -> bool:
        """Once it has been played: whether it gave the events that were recorded."""
        return _gist(self.pipeline.match.entries) == _gist(self._contents.entries)
