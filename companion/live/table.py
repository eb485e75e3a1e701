"""The table that all screens share: its game, its camera, and the taps that arrive."""

import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from msgspec import structs

from calibration.board import Board
from calibration.library import Library
from companion.live.errands import Errands
from companion.live.feed import Feed
from companion.live.pipeline import Pipeline
from companion.record.match import Match
from companion.record.store import Store, StoreError
from companion.referee.actions import Action, Answer, events_for, not_now
from companion.referee.questions import Question
from companion.referee.setup import Setup
from vision import advice
from vision.errors import InputError
from vision.images import encode_jpeg, fitted
from vision.shown import shown_kind
from vision.sources import Frame, VideoFile, open_source
from vision.watcher import Sight

_CHORE_SECONDS = 1.2


class Stale(InputError):
    """The tap was meant for a state of the game that has passed."""


@dataclass(frozen=True)
class Notices:
    """What the camera has to say besides the game."""

    troubles: tuple[str, ...] = ()
    glare: tuple[int, ...] = ()
    toppled: tuple[int, ...] = ()
    board_in_view: str | None = None
    shown: str | None = None
    shown_at: int = 0
    """The version of the game at which the card was shown; the offer lasts until the game moves on."""


class Table:
    def __init__(self, store: Store, library: Library) -> None:
        self.store, self.library = store, library
        self.feed = Feed(self._take)
        self.pipeline: Pipeline | None = None
        self.notices = Notices()
        self.fault: StoreError | None = None
        self.reads_cards = False
        self.suggested: str | None = None
        """The board to offer first for a new game."""
        self.waiting_video: VideoFile | None = None
        """A video that begins to play when its game does."""
        self.errands = Errands()
        self._started_by: str | None = None
        self._lock = threading.RLock()
        self._chores_at = self._choosing_at = -float("inf")
        self._jpegs: dict[bool, tuple[object, bytes]] = {}

    @property
    def match(self) -> Match | None:
        return self.pipeline.match if self.pipeline else None

    @property
    def question(self) -> Question | None:
        return self.pipeline.referee.question if self.pipeline else None

    def start(self, board: Board, setup: Setup, *, request: str | None = None, keep: bool = True) -> None:
        """Begin a game, once for each `request`. With `keep`, it is the one that the server comes back to."""
        with self._lock:
            if request and request == self._started_by:
                return
            video = self.waiting_video
            # The sheet of a finished game is likely still on the table.
            ghosts = setup.ghosts or (self.match.inked if self.match and self.match.game.position.winner else ())
            ghosts = tuple(space for space in ghosts if space <= len(board.layout.spaces))
            setup = structs.replace(setup, seed=secrets.randbits(62), ghosts=ghosts)
            self.open(self.store.create(board, setup, video.path if video else None), keep=keep)
            self._started_by, self.waiting_video = request, None
            if video:
                self.feed.use(video)

    def open(self, game: int, *, keep: bool = True) -> None:
        with self._lock:
            if self.match is None or self.match.id != game:
                pipeline = Pipeline(Match(self.store, game))
                if isinstance(self.feed.source, VideoFile):
                    self.feed.use(None)
                self.pipeline, self.notices, self.fault = pipeline, Notices(), None
            # A full disk must not keep anyone from opening a game.
            with suppress(StoreError):
                if keep:
                    self.store.mark_open(game)

    def switch_camera(self, name: str | None) -> None:
        """Use a webcam or stream, or none. A camera that cannot be opened leaves the old one running."""
        with self._lock:
            if name is None:
                self.feed.use(None)
            elif self.feed.source is None or self.feed.source.name != name:
                self.feed.use(self.errands.run(lambda: open_source(name)))

    def look_up(self, game: int) -> Match:
        match = self.match
        return match if match and match.id == game else Match(self.store, game)

    def rematch(self, game: int, *, request: str | None = None) -> None:
        old = self.look_up(game)
        self.start(old.board, structs.replace(old.setup, ghosts=old.inked), request=request)

    def delete(self, game: int) -> None:
        with self._lock:
            if self.match and self.match.id == game:
                self.pipeline = None
            self.store.delete(game)

    def act(self, action: Action, *, game: int, version: int, request: str, question: str = "") -> None:
        """Apply a tap, once, if the game is still at the `version` that the screen showed."""
        pipeline = self.pipeline
        if pipeline is None or pipeline.match.id != game:
            raise Stale("Somebody was quicker. Have another look.")
        match, referee = pipeline.match, pipeline.referee
        with match.lock:
            if match.has_done(request):
                return
            asked = referee.question
            if version != match.version or (isinstance(action, Answer) and question != question_key(asked)):
                raise Stale("Somebody was quicker. Have another look.")
            if not isinstance(action, Answer):
                batch = events_for(action, match.history, match.setup)
            elif asked and action.index < len(asked.answers):
                batch = asked.answers[action.index]
            else:
                raise not_now()
            before = match.game
            if batch:
                pipeline.record(batch, request=request)
                self.fault = None
            referee.told(before, match.game, answered=isinstance(action, Answer))

    def choosing_board(self) -> None:
        """A screen is showing the list of boards, so it is worth looking for each of them."""
        self._choosing_at = time.monotonic()

    def _take(self, frame: Frame | None) -> None:
        pipeline = self.pipeline
        try:
            if pipeline and pipeline.feed(frame):
                self.fault = None
        except StoreError as error:
            self.fault = error
        if frame is None:
            self.notices = Notices()
        elif time.monotonic() > self._chores_at:
            self.notices = self._look_around(frame, pipeline)
            self._chores_at = time.monotonic() + _CHORE_SECONDS

    def _look_around(self, frame: Frame, pipeline: Pipeline | None) -> Notices:
        choosing, lost = time.monotonic() - self._choosing_at < 3, pipeline and pipeline.glance.sight is Sight.LOST
        in_view = self.library.recognise(frame.picture) if choosing or lost else None
        if pipeline is None:
            return Notices(board_in_view=in_view)
        glance, game, version, old = pipeline.glance, pipeline.match.game, pipeline.match.version, self.notices
        wants_card = self.reads_cards and not (game.card or game.ring_turn or game.position.winner)
        shown = shown_kind(frame.picture, glance.pose.pitch if glance.pose else 0) if wants_card else None
        shown = shown or (old.shown if wants_card and old.shown_at == version else None)
        if glance.sight in (Sight.MOVING, Sight.COVERED):
            return Notices(old.troubles, old.glare, old.toppled, in_view, shown, version)
        troubles, glare = advice.troubles(pipeline.match.board.reference, frame.picture, glance.pose)
        toppled = [space for space in game.table.pawns if glance.look and glance.look.toppled[space - 1]]
        return Notices(tuple(troubles), tuple(i + 1 for i in glare), tuple(toppled), in_view, shown, version)

    def picture(self, *, straight: bool) -> bytes | None:
        """The newest frame as JPEG, whole or as the straightened card, encoded once for all screens."""
        pipeline, frame = self.pipeline, self.feed.latest
        view = pipeline.view if pipeline else None
        subject = view if straight else frame
        if subject is None:
            return None
        if self._jpegs.get(straight, (None,))[0] is not subject:
            if straight and pipeline and view:
                self._jpegs[True] = subject, view.jpeg(pipeline.match.board.reference, zoom=3)
            elif frame:
                self._jpegs[False] = subject, encode_jpeg(fitted(frame.picture, 720), 70)
        return self._jpegs[straight][1]


def question_key(question: Question | None) -> str:
    """Tells one question from the next, so that an answer cannot land on the wrong one."""
    return f"{hash(repr(question)):x}" if question else ""
