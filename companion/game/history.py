"""A game with its undo and redo stacks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from companion.game import events as ev
from companion.game.game import Game
from companion.game.setup import Setup
from companion.rules.terms import Space


@dataclass(frozen=True)
class State:
    """A game, the batch that led to it, and that batch's number in the log."""

    game: Game
    batch: ev.Batch = ()
    entry: int = 0


@dataclass(frozen=True)
class History:
    past: tuple[State, ...]
    future: tuple[State, ...] = ()
    paused: bool = False
    entries: int = 0
    turned: Mapping[int, ev.Card] = field(default_factory=dict)
    """Each card of the deck on screen that has been seen, by its place in the deck. Undo does not unsee it."""

    @classmethod
    def new(cls, track: tuple[Space, ...], setup: Setup) -> "History":
        return cls((State(Game.new(track, setup)),))

    @property
    def game(self) -> Game:
        return self.past[-1].game

    @property
    def can_undo(self) -> bool:
        return len(self.past) > 1

    def after(self, batch: ev.Batch) -> "History":
        later = replace(self, entries=self.entries + 1)
        match batch:
            case (ev.Undo(steps),):
                kept = max(1, len(self.past) - steps)
                return replace(later, past=self.past[:kept], future=(*self.future, *reversed(self.past[kept:])))
            case (ev.Redo(),):
                return replace(later, past=self.past + self.future[-1:], future=self.future[:-1])
            case (ev.Paused() | ev.Resumed() as event,):
                return replace(later, paused=isinstance(event, ev.Paused))
        game = self.game.after(batch)
        card = batch[-1]
        seen = {game.deck.drawn - 1: card} if isinstance(card, ev.Card) and card.face else {}
        state = State(game, batch, later.entries)
        return replace(later, past=(*self.past, state), future=(), turned={**seen, **self.turned})
