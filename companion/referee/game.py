"""A game is the fold of its events. Nothing here judges, so a stored game replays the same in any release."""

from dataclasses import dataclass, field, replace
from functools import reduce

from msgspec import structs

from companion.referee import events as ev
from companion.referee.setup import Setup
from companion.rules.deck import Deck
from companion.rules.rings import RingTurn, next_ring
from companion.rules.terms import Field, Kind, Position, Reason, Verdict


@dataclass(frozen=True)
class Game:
    position: Position
    started: bool = False
    """Whether a pawn has been played, which ends the set-up however many rings there are."""
    turn_known: bool = True
    gift_known: bool = True
    """False after the pawns were simply placed: one that stands on a ring may then still owe its gift."""
    card: ev.Card | None = None
    first_kind: Kind | None = None
    """The first card tapped, if another followed with no move between: a correction, or a chain played in one go."""
    deck: Deck = field(default_factory=Deck)
    struck: frozenset[int] = frozenset()
    dispute: ev.Move | None = None
    """An illegal move whose pawn still stands where it should not."""
    bad_ring: ev.Ring | None = None
    last_move: ev.Move | None = None
    before_move: "Game | None" = field(default=None, repr=False, compare=False)
    """The game just before `last_move`, while that can still be taken back."""
    doubted: bool = False
    """Whether `last_move` waits for the table's word."""

    @classmethod
    def new(cls, track: tuple[Field, ...], setup: Setup) -> "Game":
        return cls(Position(track, setup.players, setup.players[0], house=setup.house))

    @property
    def kind(self) -> Kind | None:
        return self.card.kind if self.card else None

    @property
    def ring_turn(self) -> RingTurn | None:
        return None if self.started else next_ring(self.position)

    @property
    def table(self) -> Position:
        """Where the pawns really stand: the position, plus a disputed move."""
        move = self.dispute
        return self.position.moved(move.player, move.origin, move.to) if move else self.position

    def after(self, batch: ev.Batch) -> "Game":
        return reduce(Game._apply, batch, self)

    def _settled(self, position: Position, cards: int) -> "Game":
        deck = self.deck.draw(max(0, cards - (self.card is not None)))
        return Game(position, started=True, deck=deck, struck=self.struck)

    def _played(self, move: ev.Move) -> "Game":
        game = self._settled(self.position.moved(move.player, move.origin, move.to), move.cards or 1)
        before = replace(self, dispute=None, last_move=None, before_move=None, doubted=False)
        return replace(game, last_move=move, before_move=before, doubted=move.verdict is Verdict.UNSURE)

    def _apply(self, event: ev.Event) -> "Game":
        position = self.position
        match event:
            case ev.Ring():
                position = position.ringed(event.player, event.space)
                bad_ring = self.bad_ring if event.verdict is Verdict.LEGAL else event
                return replace(self, position=position, bad_ring=bad_ring, struck=self.struck - {event.space})
            case ev.RingCorrected():
                return self._ring_corrected(event)
            case ev.Move(verdict=Verdict.ILLEGAL):
                return replace(self, dispute=event, doubted=False)
            case ev.Move():
                return self._played(event)
            case ev.Restored():
                return replace(self, dispute=None)
            case ev.Accepted() if self.dispute:
                game = self._played(self.dispute)
                if event.keeps_turn:
                    return replace(game, position=replace(game.position, turn=position.turn, gift=position.gift))
                return game
            case ev.Accepted():
                return replace(self, bad_ring=None)
            case ev.TakenBack() if self.before_move:
                return self.before_move
            case ev.Overruled() if self.before_move and self.last_move:
                reason = Reason.OUT_OF_TURN if self.last_move.passed else Reason.WRONG_KIND
                move = structs.replace(self.last_move, verdict=Verdict.ILLEGAL, reason=reason, pending=None, skipped=())
                return replace(self.before_move, dispute=move)
            case ev.Confirmed():
                return replace(self, doubted=False)
            case ev.Card():
                deck = self.deck if self.card else self.deck.draw()
                return replace(self, card=event, first_kind=self.first_kind or self.kind, deck=deck)
            case ev.Passed():
                return self._settled(position.passed(), event.cards)
            case ev.Shuffled():
                return replace(self, deck=self.deck.shuffled())
            case ev.Placed():
                turn = event.turn or position.turn
                gift = position.gift_at(turn, event.gift_at) if event.gift_at else None
                position = replace(position, pawns=event.pawns, top=event.top, turn=turn, gift=gift)
                card = self.card if event.turn == self.position.turn else None
                known = event.turn is not None
                return replace(self._settled(position, 0), turn_known=known, gift_known=gift is not None, card=card)
        return self

    def _ring_corrected(self, event: ev.RingCorrected) -> "Game":
        rings = {space: owner for space, owner in self.position.rings.items() if space != event.space}
        position = replace(self.position, rings=rings | ({event.space: event.player} if event.player else {}))
        move = self.last_move
        if move and move.to == event.space:
            gift = position.gift_at(move.player, event.space)
            position = replace(position, gift=gift, turn=move.player if gift else position.after(move.player))
        elif position.gift and position.gift.space == event.space:
            gift = position.gift_at(position.turn, event.space)
            position = replace(position, gift=gift) if gift else position.passed()
        return replace(
            self,
            position=position,
            struck=self.struck - {event.space} if event.player else self.struck | {event.space},
            bad_ring=None if self.bad_ring and self.bad_ring.space == event.space else self.bad_ring,
            before_move=self.before_move and self.before_move._ring_corrected(event),
        )


@dataclass(frozen=True)
class History:
    """The game with its undo and redo stacks. Each entry carries the batch that led to it."""

    past: tuple[tuple[Game, ev.Batch], ...]
    future: tuple[tuple[Game, ev.Batch], ...] = ()
    paused: bool = False

    @classmethod
    def new(cls, track: tuple[Field, ...], setup: Setup) -> "History":
        return cls(((Game.new(track, setup), ()),))

    @property
    def game(self) -> Game:
        return self.past[-1][0]

    @property
    def can_undo(self) -> bool:
        return len(self.past) > 1

    def after(self, batch: ev.Batch) -> "History":
        match batch:
            case (ev.Undo(),):
                return (
                    replace(self, past=self.past[:-1], future=(*self.future, self.past[-1])) if self.can_undo else self
                )
            case (ev.Redo(),):
                return replace(self, past=self.past + self.future[-1:], future=self.future[:-1])
            case (ev.Paused() | ev.Resumed() as event,):
                return replace(self, paused=isinstance(event, ev.Paused))
        return replace(self, past=(*self.past, (self.game.after(batch), batch)), future=())


def with_win(game: Game, batch: ev.Batch) -> ev.Batch:
    """The batch, followed by the win if it brings one."""
    winner = game.after(batch).position.winner
    return (*batch, ev.Win(winner)) if winner and not game.position.winner else batch
