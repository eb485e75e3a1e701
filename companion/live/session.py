"""The session that all screens share: its game, its camera, and the taps that arrive."""

import secrets
import threading
import time
import weakref
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from calibration.boards.board import Board
from calibration.boards.library import Library
from calibration.editing.fill_in import filled_in
from common.errors import InputError
from companion.game import events as ev
from companion.game.actions import Action, Answer, SetCard, TableAction, batches_for, not_now
from companion.game.setup import Drawing, Setup, faces_of
from companion.live.board_discovery import BoardDiscovery
from companion.live.feed import Feed
from companion.photo_check.check import OpenChecks
from companion.pipeline.pipeline import Pipeline
from companion.problem_report.recorder import Recorder
from companion.record.match import Match
from companion.record.store import Gone, Store, StoreError
from companion.referee.cues import samples_of
from companion.referee.questions import Question
from companion.referee.referee import Start
from companion.rules.terms import Reason, Verdict
from vision.frames import main_thread
from vision.frames.cameras import open_source
from vision.frames.images import encode_jpeg, fitted
from vision.frames.sources import FirstFrame, Frame, VideoFile
from vision.pieces.reading import RawReading

_PREVIEW_SIDE, _PREVIEW_QUALITY, _PREVIEW_ZOOM = 960, 70, 3
"""The longer side and the JPEG quality of the preview, and the zoom of the straightened board. They are enough to aim
by, and small enough to send three times a second.
"""
A_BREAK = 30 * 60
"""After this many seconds without play, the table may have been cleared, and is to be set up again."""


class Stale(InputError):
    """The tap was meant for a state of the game that has passed."""


class Session:
    def __init__(self, store: Store, library: Library) -> None:
        self.store, self.library = store, library
        self.feed, self.discovery = Feed(self.see), BoardDiscovery(library)
        self.checks = OpenChecks(library)
        self.is_ready = True
        """False while a server that has just started is looking for its game."""
        self.pipeline: Pipeline | None = None
        self.recorder: Recorder | None = None
        self.fault: InputError | None = None
        self.suggested: str | None = None
        """The board to offer first for a new game."""
        self.suggested_drawing: Drawing | None = None
        self.waiting_video: VideoFile | None = None
        """A video that begins to play when its game does."""
        self._started_by: str | None = None
        self._board_seen_at: float | None = None
        self._filled_from: RawReading | None = None
        self._lock = threading.RLock()
        self._jpegs: dict[bool, tuple[weakref.ref[object], bytes | None]] = {}
        """The references are weak, so that a preview that was closed keeps no frame alive."""

    @property
    def match(self) -> Match | None:
        return self.pipeline.match if self.pipeline else None

    @property
    def question(self) -> Question | None:
        return self.pipeline.referee.question if self.pipeline and self.feed.state == "live" else None

    def start(
        self, board: Board, setup: Setup, *, request: str | None = None, keep: bool = True, opening: ev.Batch = ()
    ) -> bool:
        """Begin a game, once for each idempotency key `request`.

        With `keep`, the server comes back to it after a restart.
        """
        with self._lock:
            if request and request == self._started_by:
                return False
            video = self.waiting_video
            # The sheet of a finished game is likely still on the table.
            ghosts = setup.ghosts or (self.match.inked if self.match and self.match.game.over else ())
            ghosts = tuple(space for space in ghosts if space <= len(board.layout.spaces))
            setup = structs.replace(setup, seed=secrets.randbits(62), ghosts=ghosts, has_opening=bool(opening))
            self.open(self.store.create(board, setup, video.path if video else None), keep=keep)
            self._started_by, self.waiting_video = request, None
            if opening and self.pipeline:
                with self.pipeline.match.lock:
                    self.pipeline.adjudicator.tell([opening])
            if video:
                self.feed.use(video)
            return True

    def open(self, game: int, *, keep: bool = True, start: Start | None = None) -> None:
        with self._lock:
            if self.match is None or self.match.id != game:
                pipeline = Pipeline(Match(self.store, game), start)
                if isinstance(self.feed.source, VideoFile | FirstFrame):
                    self.feed.use(None)
                self._use(pipeline)
            # A full disk must not keep anyone from opening a game.
            with suppress(StoreError):
                if keep:
                    self.store.mark_open(game)

    def _use(self, pipeline: Pipeline) -> None:
        self.pipeline, self.recorder, self.fault, self._board_seen_at = pipeline, Recorder(pipeline), None, None

    def _look_anew(self, old: Pipeline) -> None:
        """Follow the same game as if it had just been opened, so that the table is compared with it first."""
        with old.match.lock:
            if self.pipeline is old:
                self._use(Pipeline(old.match))

    def switch_camera(self, name: str | None) -> None:
        """Use a webcam or stream, or none. A camera that cannot be opened leaves the old one running."""
        with self._lock:
            if name is None:
                self.feed.use(None)
            elif self.feed.source is None or self.feed.source.name != name or self.feed.state != "live":
                self.feed.use(main_thread.run(lambda: open_source(name)))

    def look_up(self, game: int) -> Match:
        match = self.match
        return match if match and match.id == game else Match(self.store, game)

    def rematch(self, game: int, *, request: str | None = None, same_rings: bool = False) -> None:
        """Begin a rematch, in which the next player starts. With `same_rings`, the old sheet is played again."""
        with self._lock:
            old = self.look_up(game)
            position = old.game.position
            seats = tuple(seat for seat in old.game.seats if seat.colour in position.present)
            if same_rings and position.present != position.ringers:
                raise not_now()
            wins = (*old.setup.wins, *([position.winner] if position.winner else []))
            setup = structs.replace(old.setup, seats=(*seats[1:], seats[0]), ghosts=old.inked, wins=wins)
            setup = structs.replace(setup, drawing=old.game.drawing, rematches=setup.rematches + 1)
            setup = structs.replace(setup, samples=samples_of(old.game, old.setup))
            kept = position.rings.items() if same_rings else ()
            rings = tuple(ev.Ring(player, space, Verdict.LEGAL, Reason.ALREADY_THERE) for space, player in kept)
            if self.start(old.board, setup, request=request, opening=rings) and rings and self.pipeline:
                with self.pipeline.match.lock:
                    self.pipeline.adjudicator.restore(old.game.standing)

    def delete(self, game: int) -> None:
        with self._lock:
            self.store.delete(game)
            if self.match and self.match.id == game:
                self.pipeline = self.recorder = None

    def keep_up(self) -> None:
        """Notice what another cakecam, or the command line, has done to the game on the table."""
        pipeline = self.pipeline
        with suppress(StoreError):
            if pipeline and not self.store.has(pipeline.match.id):
                self.pipeline, self.recorder, self.fault = None, None, Gone(pipeline.match.id)
            elif pipeline and pipeline.match.catch_up():
                if pipeline.adjudicator.is_outdated:
                    self._look_anew(pipeline)
                self.fault = StoreError("A second cakecam has this game open. Close one of them.")

    def act(self, action: Action, *, game: int, version: int, request: str, question: str = "") -> None:
        """Apply a tap, once, if the game is still at the `version` that the screen showed."""
        pipeline = self.pipeline
        if pipeline is None or pipeline.match.id != game:
            raise Stale("Somebody was quicker. Have another look.")
        match = pipeline.match
        with match.lock:
            if match.has_done(request):
                return
            asked = self.question
            still_meant = (
                version == match.version
                or isinstance(action, TableAction)
                or (isinstance(action, SetCard) and match.has_only_drawn_since(version))
            )
            if not still_meant or (isinstance(action, Answer) and question != question_key(asked)):
                raise Stale("Somebody was quicker. Have another look.")
            if not isinstance(action, Answer):
                batches = batches_for(action, match.history, match.setup, faces_of(match.board.layout))
            elif asked and action.index < len(asked.answers) and not match.history.paused:
                batches = [asked.answers[action.index]]
            else:
                raise not_now()
            pipeline.adjudicator.tell(batches, request=request, answered=isinstance(action, Answer))
            self.fault = None
            if pipeline.adjudicator.is_outdated:
                self._look_anew(pipeline)

    def see(self, frame: Frame | None) -> None:
        """Take the next frame, or None if the camera has stopped or gone silent."""
        had_a_break = self._board_seen_at and time.time() - self._board_seen_at > A_BREAK
        if self.pipeline and (had_a_break or self.pipeline.adjudicator.is_outdated):
            self._look_anew(self.pipeline)
        pipeline, recorder = self.pipeline, self.recorder
        try:
            if recorder and recorder.feed(frame):
                self.fault = None
        except StoreError as error:
            self.fault = error
        if pipeline and pipeline.perception.view.raw and not pipeline.match.history.paused:
            self._board_seen_at = time.time()
        self.discovery.see(frame, pipeline)
        if frame and pipeline and pipeline.match.board.layout.painted and pipeline.referee.agrees:
            self._fill_in(frame, pipeline)

    def _fill_in(self, frame: Frame, pipeline: Pipeline) -> None:
        """Complete the saved picture of a board that was taught with pawns on it."""
        view, position = pipeline.perception.view, pipeline.match.game.standing
        raw = view.legible
        if raw is None or raw is self._filled_from or not (view.scene and view.scene.frame is frame.picture):
            return
        self._filled_from, key = raw, self.library.key_of(pipeline.match.board)
        if key is None:
            return
        saved = self.library.get(key)
        pawns, rings = ([space - 1 for space in spaces] for spaces in (position.pawns, pipeline.match.inked))
        if (board := filled_in(saved, frame.picture, raw, pawns, rings)) is not saved:
            # On a full disk it is tried again with the next reading.
            with suppress(InputError):
                self.library.update(key, board)

    def picture(self, *, straight: bool) -> bytes | None:
        """Return the newest frame as JPEG, whole or as the straightened board. It is encoded once for all screens."""
        pipeline, frame = self.pipeline, self.feed.latest
        subject = (pipeline.perception.view if pipeline else None) if straight else frame
        if subject is None:
            return None
        shown, jpeg = self._jpegs.get(straight, (None, None))
        if shown is None or shown() is not subject:
            if isinstance(subject, Frame):
                jpeg = encode_jpeg(fitted(subject.picture, _PREVIEW_SIDE), _PREVIEW_QUALITY)
            elif pipeline:
                # A pose keeps each warp that is made of it, and this one takes up to 20 MB. So a copy is used.
                copy = replace(subject, pose=subject.pose and replace(subject.pose))
                jpeg = copy.jpeg(pipeline.match.board.reference, _PREVIEW_ZOOM)
            self._jpegs[straight] = weakref.ref(subject), jpeg
        return jpeg


def question_key(question: Question | None) -> str:
    """Return a key for this question, so that an answer cannot land on a later one."""
    return f"{hash(repr(question)):x}" if question else ""
