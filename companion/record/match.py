"""One game and its log: the only place where a game changes."""

import threading
import time
from dataclasses import dataclass

from calibration.board import Board
from companion.record.store import Entry, Store, StoreError
from companion.referee import events as ev
from companion.referee.game import Game, History, with_win
from companion.referee.setup import Setup, track_of


@dataclass(frozen=True)
class Moment:
    """An entry of the timeline with the game on either side of it."""

    entry: Entry
    before: Game
    after: Game
    undone: bool


class Match:
    def __init__(self, store: Store, game_id: int) -> None:
        self.store, self.id, self.info = store, game_id, store.info(game_id)
        self.board, self.setup = store.board(self.info), self.info.setup
        self.lock = threading.RLock()
        self.entries: list[Entry] = []
        self.history = self._first = History.new(track_of(self.board.layout), self.setup)
        self._catch_up()

    def _catch_up(self) -> bool:
        """Apply the stored entries that are new here; there are some if a second cakecam has this game open."""
        news = self.store.entries(self.id)[self.version :]
        for entry in news:
            self.history = self.history.after(entry.events)
        self.entries += news
        return bool(news)

    @classmethod
    def create(cls, store: Store, board: Board, setup: Setup, video: str | None = None) -> "Match":
        return cls(store, store.create(board, setup, video))

    @property
    def game(self) -> Game:
        return self.history.game

    @property
    def version(self) -> int:
        return len(self.entries)

    @property
    def inked(self) -> tuple[int, ...]:
        """The spaces of this sheet that a pen has touched, in this game or the ones before."""
        return tuple(sorted({*self.game.position.rings, *self.game.struck, *self.setup.ghosts}))

    def has_done(self, request: str) -> bool:
        return any(entry.request == request for entry in self.entries)

    def record(
        self,
        batch: ev.Batch,
        *,
        t: float | None = None,
        request: str | None = None,
        before: bytes | None = None,
        after: bytes | None = None,
    ) -> Entry:
        """Store the batch, then apply it. If the pictures do not fit on the disk, the events go without them."""
        with self.lock:
            entry = Entry(self.version + 1, time.time(), t, with_win(self.game, batch), after is not None, request)
            try:
                self.store.append(self.id, entry, before, after)
            except StoreError:
                if self._catch_up():
                    raise StoreError("A second cakecam has this game open. Close one of them.") from None
                if not entry.pictured:
                    raise
                return self.record(batch, t=t, request=request)
            self.history = self.history.after(entry.events)
            self.entries.append(entry)
            return entry

    def timeline(self) -> list[Moment]:
        with self.lock:
            entries, standing = list(self.entries), {id(batch) for _, batch in self.history.past}
        history, moments = self._first, []
        for entry in entries:
            later = history.after(entry.events)
            steering = isinstance(entry.events[0], ev.Undo | ev.Redo | ev.Paused | ev.Resumed)
            moments.append(Moment(entry, history.game, later.game, not steering and id(entry.events) not in standing))
            history = later
        return moments
