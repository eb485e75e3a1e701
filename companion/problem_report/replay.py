"""Referee a problem report again: from what the camera read, or from its pictures."""

import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from calibration.boards.boardfile import unpack
from common.archive import Archive
from common.errors import InputError
from common.files import read_bytes
from common.names import COLOUR_NAMES
from companion.game import events as ev
from companion.game.setup import checked
from companion.pipeline import journal
from companion.pipeline.pipeline import Pipeline
from companion.problem_report.recorder import FORMAT, Contents
from companion.record.match import Match
from companion.record.store import Entry, Store
from companion.referee.referee import Start
from companion.rules.terms import SUPPLY, TOP, Position
from vision.frames.images import decode_photo
from vision.frames.sources import Frame

_DAMAGE = (msgspec.DecodeError, zlib.error, ValueError, LookupError, EOFError)


class _Format(msgspec.Struct):
    format: int


def _batch(entry: Entry) -> ev.Batch:
    """Return an entry's events without a win, which is added again when they are recorded."""
    return tuple(event for event in entry.events if not isinstance(event, ev.Win))


def _rulings(entry: Entry) -> list[ev.Event]:
    """Return an entry's events without the cues, whose last digits depend on how the pictures were compressed."""
    return [msgspec.structs.replace(e, cues=None) if isinstance(e, ev.Drawn) else e for e in entry.events]


def _fits(event: ev.Event, position: Position, joined: set[str]) -> bool:
    """Whether an event names only this game's spaces, and its players or those who have `joined`."""
    places = [getattr(event, name) for name in ("space", "origin", "to") if hasattr(event, name)]
    players = [getattr(event, name, None) for name in ("player", "turn")]
    if isinstance(event, ev.Placed):
        places, players = [*event.pawns], [*players, *event.pawns.values(), *event.top]
    on_board = all(place == TOP or SUPPLY <= place <= len(position.track) for place in places)
    return on_board and set(players) <= {None, *position.players, *joined}


@dataclass
class Replay:
    pipeline: Pipeline
    _archive: Archive
    _contents: Contents
    _pages: journal.StoredJournal | None
    _first_shot: int
    _damaged: InputError

    @classmethod
    def open(cls, path: Path, *, pictures: bool = False) -> "Replay":
        """Open a report.

        With `pictures`, or with no journal, the replay begins at the first frame that agreed with the game.
        """
        damaged = InputError("%(file)s: not a problem report, or a damaged one", file=path)
        archive = Archive(read_bytes(path), str(path), damaged)
        archive.enter("game.json")
        try:
            if (found := msgspec.json.decode(game := archive.read("game.json"), type=_Format).format) > FORMAT:
                raise InputError(
                    "%(file)s: a problem report of format %(format)d needs a newer cakecam", file=path, format=found
                )
            contents = msgspec.json.decode(game, type=Contents)
            checked(contents.setup.seats)
            board, shots = unpack(archive.read("board.cakecam"), str(path)), contents.shots
            match = Match.create(Store(Path(":memory:")), board, contents.setup)
            events = [event for entry in contents.entries for event in entry.events]
            joined = {event.player for event in events if isinstance(event, ev.Joined)} & set(COLOUR_NAMES)
            if not all(_fits(event, match.game.position, joined) for event in events):
                raise damaged
            journaled = contents.journaled and not pictures
            pages = (
                msgspec.msgpack.decode(archive.read("journal.msgpack"), type=journal.StoredJournal)
                if journaled
                else None
            )
            if not (any(isinstance(step, journal.Saw) for step in pages.steps) if pages else shots):
                raise InputError("%(file)s: no camera was filming, so there is nothing to replay", file=path)
            first = next((i for i, shot in enumerate(shots) if shot.agreed or not shot.version), 0)
            for entry in contents.entries[: pages.version if pages else shots[first].version]:
                match.record(_batch(entry), t=entry.t)
            start = pages.start if pages else Start.FOLLOWING if match.entries else Start.NEW
            return cls(Pipeline(match, start), archive, contents, pages, first, damaged)
        except _DAMAGE:
            raise damaged from None

    def steps(self) -> Iterator[tuple[float | None, list[Entry]]]:
        """Yield each time, and the entries that the camera led to then. Taps are repeated in between."""
        with closing(self.pipeline.match.store):
            try:
                yield from self._from_journal(self._pages) if self._pages else self._from_pictures()
            except _DAMAGE:
                raise self._damaged from None

    def _from_journal(self, pages: journal.StoredJournal) -> Iterator[tuple[float | None, list[Entry]]]:
        pipeline, readings = self.pipeline, journal.ReadingDecoder(pages)
        for step in pages.steps:
            match step:
                case journal.Saw():
                    pipeline.referee.is_slow = step.is_slow
                    yield step.t, pipeline.adjudicator.consider(readings.observation(step))
                case journal.LostSight():
                    pipeline.adjudicator.lose_sight(readings.pile(step.card))
                case journal.ChangedSheet():
                    pipeline.adjudicator.change_sheet()
                case journal.Left():
                    pipeline.adjudicator.restore(replace(pipeline.match.game.position, pawns=step.pawns, top=step.top))
                case journal.Tapped():
                    pipeline.adjudicator.tell(
                        list(map(_batch, self._contents.entries[step.first : step.stop])), answered=step.answered
                    )
                    yield None, []

    def _from_pictures(self) -> Iterator[tuple[float | None, list[Entry]]]:
        pipeline, entries, shots = self.pipeline, self._contents.entries, self._contents.shots
        done = pipeline.match.version
        for number in range(self._first_shot, len(shots) + 1):
            upto = shots[number].version if number < len(shots) else len(entries)
            for entry in (entry for entry in entries[done:upto] if entry.t is None):
                pipeline.adjudicator.tell([_batch(entry)])
                yield None, []
            done = max(done, upto)
            if number < len(shots):
                name, t = f"frames/{number:04}.jpg", shots[number].t
                yield t, pipeline.feed(Frame(decode_photo(self._archive.read(name), name).picture, t))

    @property
    def is_faithful(self) -> bool:
        """Whether the replay, once it has run, gave the events that were recorded."""
        again, recorded = self.pipeline.match.entries, self._contents.entries
        return list(map(_rulings, again)) == list(map(_rulings, recorded))
