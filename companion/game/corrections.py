"""Turn the table's corrections into events. The turn, the gift, the cards and the record follow from them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from msgspec import structs

from common.errors import InputError
from companion.game import events as ev
from companion.game.game import Game
from companion.game.history import History
from companion.game.setup import Drawing
from companion.game.turns import placed, ruled_move, taking_back
from companion.rules.terms import NO_CARDS, SUPPLY, TOP, Cards, Place, Player, Position, Verdict

Fate = Literal["swap", "supply"]
"""What becomes of a pawn on whose space another is set."""


def rejudged(game: Game, news: ev.Batch, cards: Cards | None = None) -> ev.Batch:
    """Return `news`, followed by a new ruling on the disputed move if the old one no longer holds."""
    old, later = game.dispute, game.after(news)
    if old is None or later.dispute is None:
        return news
    new = ruled_move(later, old.player, old.origin, old.to, cards)
    same = (new.verdict, new.reason, new.expected) == (old.verdict, old.reason, old.expected)
    return news if same else (*news, ev.Restored(misread=True), new)


def _carried(position: Position, player: Player, origin: Place, to: Place) -> Position:
    """Return the position with one pawn moved. If it owed a gift, it now owes that of the ring under it, if any."""
    pawns, top = {space: owner for space, owner in position.pawns.items() if space != origin}, dict(position.top)
    top[player] = top.get(player, 0) + (to == TOP) - (origin == TOP)
    later = replace(position, pawns=pawns if to in (TOP, SUPPLY) else {**pawns, int(to): player}, top=top)
    if position.gift and position.gift.space == origin:
        gift = position.gift_at(player, to)
        return replace(later, gift=gift) if gift else later.passed()
    return later


def _placing(game: Game, position: Position) -> ev.Placed:
    return structs.replace(placed(position), turn=position.turn if game.turn_known else None)


def _ended_elsewhere(game: Game, player: Player, origin: Place, to: Place) -> tuple[ev.Batch, ev.Move] | None:
    """If this pawn made the latest move, return the events that withdraw that move, and the move itself."""
    move = game.dispute or game.last_move
    if move is None or (move.player, move.to) != (player, origin):
        return None
    withdrawal = (ev.Restored(misread=True),) if game.dispute else taking_back(game, misread=True)
    # Pawns in the supply are all alike, so a fall is reopened only where the move could have ended there instead.
    if origin == SUPPLY and not game.dispute and to != move.origin:
        again = ruled_move(game.after(withdrawal), player, move.origin, to)
        return None if again.verdict is Verdict.ILLEGAL else (withdrawal, move)
    return withdrawal, move


def pawn_is_at(game: Game, player: Player, origin: Place, to: Place, other: Fate | None) -> ev.Batch:
    """Return the events that put the pawn which the game has on `origin` where it really stands."""
    shown, dispute = game.standing, game.dispute
    has_one = shown.top.get(player, 0) > 0 if origin == TOP else origin in shown.origins(player)
    if not has_one or origin == to:
        raise InputError("That pawn is not there. Tap the pawn first, then where it really is.")
    rival = None if to == TOP else shown.pawns.get(to)
    if rival and other is None:
        raise InputError("Another pawn stands there. Say whether the two swap places or it goes back to its player.")
    latest = _ended_elsewhere(game, player, origin, to)
    if dispute and not latest and to in {dispute.origin, dispute.to} - {SUPPLY, TOP}:
        raise InputError("That space belongs to the move in question. Settle that move first.")
    batch, move = latest or ((), None)
    position = game.after(batch).position
    rival_to = origin if other == "swap" else SUPPLY
    if move is None:
        position = _carried(position, rival, to, SUPPLY) if rival else position
        position = _carried(position, player, origin, to)
        position = _carried(position, rival, SUPPLY, rival_to) if rival else position
        if dispute and dispute.origin not in position.origins(dispute.player):
            raise InputError("That space belongs to the move in question. Settle that move first.")
        return rejudged(game, (_placing(game, position),))
    if rival:
        batch += (_placing(game.after(batch), _carried(position, rival, to, rival_to)),)
    if to == move.origin:
        return batch
    # Cards that were drawn after the move say nothing about it.
    later, now = 0 if dispute else len(game.row), game.after(batch)
    again = ruled_move(replace(now, row=now.row[: len(now.row) - later]), player, move.origin, to)
    return (*batch, structs.replace(again, left=again.left + later))


def turn_is(game: Game, player: Player) -> ev.Batch:
    due = game.position
    event = placed(replace(due, turn=player, gift=due.gift if player == due.turn else None))
    if not game.dispute:
        return (structs.replace(event, only_pawns=False),)
    # Paper cards that were meant for somebody else's turn must not convict this player.
    stale = game.row and player != due.turn and game.drawing is not Drawing.SCREEN
    return rejudged(game, (event,), NO_CARDS if stale else None)


@dataclass(frozen=True)
class Case:
    """One move of the log, and the game in which it was made."""

    entry: int
    index: int
    move: ev.Move
    before: Game
    fixes: ev.Batch = ()
    """Rings that were corrected after the move. They are a part of `before`."""

    def as_known_in(self, game: Game) -> "Case":
        """Return this case with later corrections applied: all of them for the latest move, and only rings for an older
        one.
        """
        if game.dispute is self.move:
            return replace(self, before=replace(game, dispute=None))
        if game.before_move and game.last_move is self.move:
            return replace(self, before=game.before_move)
        old, new = self.before.position.rings, game.position.rings
        fixes = tuple(ev.RingCorrected(s, new.get(s)) for s in sorted({*old, *new}) if old.get(s) != new.get(s))
        return replace(self, before=self.before.after(fixes), fixes=fixes)

    def with_cards(self, cards: Cards) -> ev.Batch:
        """Return the events that this move would have given with these cards."""
        told, move = ev.CardsCorrected(cards.kinds), self.move
        return told, ruled_move(self.before.after((told,)), move.player, move.origin, move.to, cards)


def cases_in(game: Game, batch: ev.Batch, entry: int) -> list[Case]:
    moves = [(index, event) for index, event in enumerate(batch) if isinstance(event, ev.Move)]
    return [Case(entry, index, move, game.after(batch[:index])) for index, move in moves]


def latest_case(history: History) -> Case | None:
    """Return the latest move that has not been undone."""
    for earlier, later in reversed(list(pairwise(history.past))):
        if cases := cases_in(earlier.game, later.batch, later.entry):
            return cases[-1]
    return None


def reopened(history: History, entry: int, index: int, cards: Cards) -> list[ev.Batch]:
    """Return the batches that take play back to a move.

    It is judged again by `cards`, or as before if there are none.
    """
    depth = next((i for i, state in enumerate(history.past) if state.entry == entry and i), None)
    batch = history.past[depth].batch if depth else ()
    cases = cases_in(history.past[depth - 1].game, batch, entry) if depth else []
    case, game = next((case for case in cases if case.index == index), None), history.game
    if case is None or depth is None:
        raise InputError("That move is no longer a part of the game.")
    case, kinds = case.as_known_in(game), cards.kinds
    *told, move = case.with_cards(cards) if kinds else (case.move,)
    assert isinstance(move, ev.Move)
    if game.dispute is case.move:
        return [rejudged(game, tuple(told), cards)] if kinds else []
    if game.last_move is case.move and not (game.dispute or game.ended):
        told = [ev.CardsCorrected((*kinds, *game.cards.kinds))] if kinds else []
        left = len(game.row) + (move.left if kinds else 0)
        return [(*taking_back(game, misread=True), *told, structs.replace(move, left=left))]
    return [(ev.Undo(len(history.past) - depth, replaced=True),), (*batch[:index], *case.fixes, *told, move)]
