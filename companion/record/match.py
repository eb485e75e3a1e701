"""One game and its log: the only place where a game changes."""

import threading
import time
from dataclasses import dataclass

from msgspec import structs

from calibration.boards.board import Board
from companion.game import events as ev
from companion.game.carries import Carry, carries
from companion.game.game import Game, with_win
from companion.game.history import History
from companion.game.setup import Setup, track_of
from companion.record.pictures import PictureIndex
from companion.record.store import Damaged, Entry, Gone, Store, StoreError
from companion.rules.terms import Position


@dataclass(frozen=True)
class Moment:
    """An entry of the timeline with the game on either side of it."""

    entry: Entry
    before: Game
    after: Game
    undone: bool
    withdrawn: frozenset[int] = frozenset()
    """The indices of its moves that turned out to be misread."""


def undoes(entry: Entry) -> bool:
    """Whether a tap has changed the game and left the pawns where they were."""
    steering = isinstance(entry.events[0], ev.Undo | ev.Redo)
    return entry.by is ev.By.TABLE and (steering or entry.events == (ev.Restored(),))


class Match:
    def __init__(self, store: Store, game_id: int) -> None:
        self.store, self.id, self.info = store, game_id, store.info(game_id)
        self.board = store.board(self.info)
        self.lock = threading.RLock()
        self.entries: list[Entry] = []
        self.history = self._first = History.new(track_of(self.board.layout), self.info.setup)
        self.left: Position | None = None
        """Where the pawns stood when a tap took the game back, until the game goes on."""
        self.pictures = PictureIndex()
        self.catch_up()

    def _apply(self, entry: Entry) -> None:
        self.pictures.add(entry, self.history)
        if not isinstance(entry.events[0], ev.Paused | ev.Resumed):
            self.left = (self.left or self.game.standing) if undoes(entry) or self.history.set_aside else None
        self.history = self.history.after(entry.events)
        self.entries.append(entry)

    def catch_up(self) -> bool:
        """Apply the stored entries that are new here; there are some if a second cakecam has this game open."""
        with self.lock:
            if self.store.length(self.id) <= self.version:
                return False
            try:
                for entry in self.store.entries(self.id)[self.version :]:
                    self._apply(entry)
                self.game.ring_turn  # noqa: B018
            except (ValueError, LookupError):
                raise Damaged(self.id) from None
            return True

    @classmethod
    def create(cls, store: Store, board: Board, setup: Setup, video: str | None = None) -> "Match":
        return cls(store, store.create(board, setup, video))

    @property
    def game(self) -> Game:
        return self.history.game

    @property
    def setup(self) -> Setup:
        """The set-up with the players and the house rules as they are now."""
        return structs.replace(self.info.setup, seats=self.game.seats, house=self.game.position.house)

    @property
    def version(self) -> int:
        return len(self.entries)

    @property
    def pawns_to_carry(self) -> tuple[Carry, ...]:
        """The pawns to carry so that the table follows the latest Undo, Redo or "Put it back"."""
        return carries(self.left, self.game.standing) if self.left else ()

    @property
    def inked(self) -> tuple[int, ...]:
        """The spaces of this sheet that a pen may have touched, in this game or the ones before."""
        return tuple(sorted({*self.game.position.rings, *self.game.struck, *self.info.setup.ghosts}))

    @property
    def struck_ink(self) -> tuple[int, ...]:
        """The struck rings that the camera saw. One that was only tapped may never have been drawn."""
        seen = (event for entry in self.entries if entry.by is ev.By.CAMERA for event in entry.events)
        return tuple(sorted(self.game.struck & {event.space for event in seen if isinstance(event, ev.Ring)}))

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
            except Gone:
                raise
            except StoreError:
                if self.catch_up():
                    raise StoreError("A second cakecam has this game open. Close one of them.") from None
                if not entry.pictured:
                    raise
                return self.record(batch, t=t, request=request)
            self._apply(entry)
            return entry

    def has_only_drawn_since(self, version: int) -> bool:
        """Whether further cards have come since, and nothing else."""
        events = [event for entry in self.entries[version:] for event in entry.events]
        return 0 <= version < self.version and all(isinstance(e, ev.Drawn) and not e.again for e in events)

    def timeline(self) -> list[Moment]:
        with self.lock:
            entries, standing = list(self.entries), {state.entry for state in self.history.past}
        history, games, misread = self._first, [], set()
        for entry in entries:
            game = history.game
            for event in entry.events if entry.number in standing else ():
                if isinstance(event, ev.Restored | ev.TakenBack) and event.misread:
                    misread.add(id(game.dispute if isinstance(event, ev.Restored) else game.last_move))
                game = game.after((event,))
            later = history.after(entry.events)
            games.append((history.game, later.game))
            history = later
        return [
            Moment(
                entry,
                before,
                after,
                entry.number not in standing and not isinstance(entry.events[0], ev.Steering),
                frozenset(index for index, event in enumerate(entry.events) if id(event) in misread),
            )
            for entry, (before, after) in zip(entries, games, strict=True)
        ]
