"""Taps and keys. Each becomes the same events that the camera would give."""

from dataclasses import replace
from typing import Annotated

from msgspec import Meta, Struct, field

from companion.referee import events as ev
from companion.referee.explain import ruled_move
from companion.referee.game import Game, History
from companion.referee.setup import Setup
from companion.rules.moves import traceless_turn
from companion.rules.rings import judge_ring
from companion.rules.terms import PAWNS_EACH, SUPPLY, TOP, Kind, Place, Player, Position
from vision.errors import InputError


class _Action(Struct, frozen=True, tag_field="do"):
    pass


class DrawRing(_Action, frozen=True, tag="ring"):
    space: int


class MovePawn(_Action, frozen=True, tag="move"):
    """With a `kind`, the tap names the card as well."""

    origin: int = field(name="from")
    to: Place
    kind: Kind | None = None


class NameCard(_Action, frozen=True, tag="card"):
    kind: Kind


class TurnCard(_Action, frozen=True, tag="draw"):
    corner: Annotated[int, Meta(ge=0, le=3)]


class SetRing(_Action, frozen=True, tag="set_ring"):
    space: int
    player: Player | None = None


class SetPawn(_Action, frozen=True, tag="set_pawn"):
    space: int
    player: Player | None = None


class SetTop(_Action, frozen=True, tag="set_top"):
    player: Player
    count: Annotated[int, Meta(ge=0, le=PAWNS_EACH)]


class SetTurn(_Action, frozen=True, tag="set_turn"):
    player: Player


class Say(_Action, frozen=True, tag="say"):
    """One of the words in `_spoken`."""

    word: str


class Answer(_Action, frozen=True, tag="answer"):
    index: Annotated[int, Meta(ge=0)]


Action = DrawRing | MovePawn | NameCard | TurnCard | SetRing | SetPawn | SetTop | SetTurn | Say | Answer


def not_now() -> InputError:
    return InputError("That is not possible right now.")


def _spoken(history: History) -> dict[str, ev.Event | None]:
    game = history.game
    cards = None if game.ring_turn or game.dispute or game.position.winner else traceless_turn(game.position, game.kind)
    revocable = game.before_move is not None and not game.dispute
    return {
        "undo": ev.Undo() if history.can_undo else None,
        "redo": ev.Redo() if history.future else None,
        "pause": None if history.paused else ev.Paused(),
        "resume": ev.Resumed() if history.paused else None,
        "put_back": ev.Restored() if game.dispute else None,
        "allow": ev.Accepted() if game.dispute or game.bad_ring else None,
        "confirm": ev.Confirmed() if game.doubted else None,
        "overrule": ev.Overruled() if revocable else None,
        "shuffle": ev.Shuffled(),
        "pass": None if cards is None else ev.Passed(game.position.turn, cards),
    }


def available_words(history: History) -> set[str]:
    return {word for word, event in _spoken(history).items() if event}


def _placed(game: Game, position: Position) -> ev.Placed:
    if any(position.in_supply(player) < 0 for player in position.players):
        raise InputError("Each player has only four pawns. Take one off first.")
    gift = position.gift
    gift_at = gift.space if gift and position.pawns.get(gift.space) == position.turn else None
    top = {player: count for player, count in position.top.items() if count}
    return ev.Placed(dict(position.pawns), top, position.turn if game.turn_known else None, gift_at)


def _move(game: Game, origin: int, to: Place) -> ev.Batch:
    position = game.position
    if to not in (TOP, SUPPLY) and position.at(int(to)).is_goal:
        to = TOP
    player = position.pawns.get(origin) if origin else position.turn
    if player is None or origin not in position.origins(player) or to == origin or to in position.pawns:
        raise not_now()
    return (*([ev.Restored()] if game.dispute else []), ruled_move(game, player, origin, to))


def _judged_again(game: Game, news: ev.Card | ev.Placed) -> ev.Batch:
    """Correcting the card, or whose turn it is, may clear a disputed move."""
    move, corrected = game.dispute, game.after((news,))
    if move is None or move.player != corrected.position.turn:
        return (news,)
    return (news, *_move(corrected, move.origin, move.to))


def _corrected(game: Game, action: SetPawn | SetTop | SetTurn) -> ev.Batch:
    """People correct what they see, so a disputed pawn counts where it stands."""
    due = game.position
    shown = replace(due, pawns=game.table.pawns, top=game.table.top)
    match action:
        case SetPawn(space, player) if not due.at(space).is_goal:
            others = {s: owner for s, owner in shown.pawns.items() if s != space}
            return (_placed(game, replace(shown, pawns=others | ({space: player} if player else {}))),)
        case SetTop(player, count):
            return (_placed(game, replace(shown, top={**shown.top, player: count})),)
        case SetTurn(player):
            base = due if game.dispute and game.dispute.player == player else shown
            position = replace(base, turn=player, gift=due.gift if player == due.turn else None)
            return _judged_again(game, _placed(replace(game, turn_known=True), position))
    raise not_now()


def events_for(action: Action, history: History, setup: Setup) -> ev.Batch:
    """What the action would record. An answer is not handled here, since it belongs to the referee's question."""
    game = history.game
    position = game.position
    places = [getattr(action, name) for name in ("space", "origin", "to") if hasattr(action, name)]
    lowest = 1 if hasattr(action, "space") else SUPPLY
    if any(place != TOP and not lowest <= place <= len(position.track) for place in places):
        raise not_now()
    if getattr(action, "player", None) not in (None, *position.players):
        raise not_now()
    playing = not (game.ring_turn or position.winner or history.paused)
    match action:
        case Say(word) if event := _spoken(history).get(word):
            return (event,)
        case DrawRing(space) if (turn := game.ring_turn) and space not in position.rings and not history.paused:
            return (ev.Ring(turn.player, space, *judge_ring(position, turn.player, space)),)
        case MovePawn(origin, to, kind) if playing and kind and not game.card:
            return (ev.Card(kind), *_move(game.after((ev.Card(kind),)), origin, to))
        case MovePawn(origin, to) if playing:
            return _move(game, origin, to)
        case NameCard(kind) if playing and not (game.card and game.card.face):
            return _judged_again(game, ev.Card(kind))
        case TurnCard(corner) if playing and not game.card and not game.dispute:
            face = game.deck.top_face(setup.seed)
            return (ev.Card(face[corner], face, corner),)
        case SetRing(space, player) if player is None or not position.at(space).is_goal:
            return (ev.RingCorrected(space, player),)
        case SetPawn() | SetTop() | SetTurn() if not game.ring_turn:
            return _corrected(game, action)
    raise not_now()
