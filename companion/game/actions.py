"""Taps and keys. Each becomes the same events that the camera would give."""

import random
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct, field, structs

from common.errors import InputError
from companion.game import corrections, seating, turns
from companion.game import events as ev
from companion.game.game import Game
from companion.game.history import History
from companion.game.setup import Drawing, Setup
from companion.rules.deck import FACES, Face
from companion.rules.rings import judge_ring, next_ring
from companion.rules.terms import SUPPLY, TOP, Cards, Kind, Place, Player, Position, Reason, Verdict

Index = Annotated[int, Meta(ge=0)]


class _Action(Struct, frozen=True, tag_field="do"):
    pass


class DrawRing(_Action, frozen=True, tag="ring"):
    space: int


class MovePawn(_Action, frozen=True, tag="move"):
    origin: int = field(name="from")
    to: Place


class NameCard(_Action, frozen=True, tag="card"):
    """The next paper card was drawn."""

    kind: Kind


class SetCard(_Action, frozen=True, tag="set_card"):
    """Correct the kind of a card in the row. With no kind, that card was never drawn."""

    index: Index
    kind: Kind | None = None


class TurnCard(_Action, frozen=True, tag="draw"):
    corner: Annotated[int, Meta(ge=0, le=3)]


class SetRing(_Action, frozen=True, tag="set_ring"):
    space: int
    player: Player | None = None


class SetPawn(_Action, frozen=True, tag="set_pawn"):
    player: Player
    origin: Place = field(name="from")
    to: Place
    other: corrections.Fate | None = None


class SetTurn(_Action, frozen=True, tag="set_turn"):
    player: Player


class SetDrawing(_Action, frozen=True, tag="set_drawing"):
    drawing: Drawing


class DealRings(_Action, frozen=True, tag="deal_rings"):
    """The screen places the rings that are still missing."""


class Join(_Action, frozen=True, tag="join"):
    colour: str
    name: str = ""
    after: Player | None = None


class Leave(_Action, frozen=True, tag="leave"):
    player: Player


class Rename(_Action, frozen=True, tag="rename"):
    names: dict[Player, str]


class SetLength(_Action, frozen=True, tag="set_length"):
    pawns: int


class Reopen(_Action, frozen=True, tag="reopen"):
    entry: Index
    index: Index
    kinds: Annotated[tuple[Kind, ...], Meta(max_length=12)] = ()
    all_cards: bool = False
    """No further card was drawn."""


class Say(_Action, frozen=True, tag="say"):
    """A button that needs no further data, such as "undo". `_spoken` lists them."""

    word: str


class Answer(_Action, frozen=True, tag="answer"):
    index: Index


TableAction = Join | Leave | Rename | SetLength
"""These mean the same whatever has been played meanwhile."""
Action = (
    DrawRing | MovePawn | NameCard | SetCard | TurnCard | SetRing | SetPawn | SetTurn | SetDrawing
    | DealRings | TableAction | Reopen | Say | Answer
)  # fmt: skip


def not_now() -> InputError:
    return InputError("That is not possible right now.")


def _changed_mind(game: Game) -> ev.Batch | None:
    """Return the events for "I was changing my move", if the disputed pawn may have been correcting its last move."""
    move, last = game.dispute, game.last_move
    if move is None or last is None or move.reason is not Reason.WRONG_DIRECTION or move.origin != last.to:
        return None
    if any(game.cards.kinds):
        return None
    restored = (ev.Restored(misread=True),)
    if move.to == last.origin:
        return (*restored, *turns.taking_back(game))
    if not last.assumes:
        return None
    for undoing, again in turns.mendings(game.after(restored)):
        if (again.origin, again.to) == (last.origin, move.to):
            return (*restored, *undoing, again)
    return None


def _objection(game: Game) -> ev.Batch | None:
    """Return the events for "It was out of turn", if the last move passed only by assuming a traceless turn."""
    return (ev.Overruled(),) if game.doubted and game.last_move and game.last_move.passed else None


def _without_gift_card(game: Game) -> ev.Batch | None:
    """Judge the last move again, now that the table has said that no further card was drawn for it."""
    move = game.last_move
    if not (game.doubted and move and move.lacks_a_gift_card):
        return None
    withdrawal = turns.taking_back(game, misread=True)
    cards = Cards(move.known or (None,), complete=True)
    return (*withdrawal, turns.ruled_move(game.after(withdrawal), move.player, move.origin, move.to, cards))


def _spoken(history: History) -> dict[str, ev.Batch | ev.Event | None]:
    game = history.game
    if history.paused:
        return {"resume": ev.Resumed()}
    racing = not (game.ring_turn or game.over or game.held)
    return {
        "undo": ev.Undo() if history.can_undo else None,
        "redo": ev.Redo() if history.future else None,
        "pause": None if game.over else ev.Paused(),
        "put_back": ev.Restored() if game.dispute else None,
        "allow": turns.accepting(game) if game.dispute or game.bad_ring else None,
        "changing": _changed_mind(game),
        "confirm": ev.Confirmed() if game.doubted else None,
        "overrule": _objection(game),
        "no_gift": _without_gift_card(game),
        "shuffle": ev.Shuffled() if racing and game.drawing is not Drawing.SCREEN else None,
        "decline": turns.declining(game) if racing else None,
        "pass": turns.passing(game) if racing and game.row else None,
        "end": None if game.over else ev.Ended(),
    }


def available_words(history: History) -> set[str]:
    return {word for word, event in _spoken(history).items() if event}


def _move(game: Game, origin: int, to: Place) -> ev.Batch:
    position = game.position
    player = position.pawns.get(origin) if origin else game.dispute.player if game.dispute else position.turn
    if player is None or origin not in position.origins(player) or (to in position.pawns and to != origin):
        raise not_now()
    if game.drawing is Drawing.SCREEN and not game.row:
        raise InputError("Turn a card first: tap one of its corners.")
    restored = (ev.Restored(),) if game.dispute else ()
    if to == origin:
        if passed := turns.passing(game.after(restored)):
            return (*restored, passed)
        raise not_now()
    move = turns.ruled_move(game, player, origin, to)
    if move.left and move.pending:
        raise InputError("The gift's card is drawn too, so the pawn goes all the way.")
    if move.verdict is Verdict.LEGAL and len(move.kinds) > max(len(move.known), 1):
        # A finger that misses its target lands on such a space far more often than a player who took a gift.
        move = structs.replace(move, verdict=Verdict.UNSURE, reason=Reason.NO_CARD)
    return (*restored, move)


def _draw(game: Game, card: ev.Card) -> ev.Batch:
    batch = turns.with_card(game, card)
    if game.dispute and turns.can_draw(game):
        return corrections.rejudged(game, batch)
    if len(batch) == 1 and not turns.can_draw(game):
        raise InputError("Move a pawn first. To change a card, tap that card.")
    return batch


def _turned(history: History, setup: Setup, faces: Sequence[Face], corner: int) -> ev.Card:
    deck = history.game.deck
    face = deck.top_face(setup.seed, faces)
    seen = history.turned.get(deck.drawn)
    return structs.replace(seen or ev.Card(face[corner], face, corner), by=ev.By.TABLE)


def _check(action: Action, game: Game) -> None:
    position = game.position
    places = [getattr(action, name) for name in ("space", "origin", "to") if hasattr(action, name)]
    lowest = 1 if hasattr(action, "space") else SUPPLY
    if any(place != TOP and not lowest <= place <= len(position.track) for place in places):
        raise not_now()
    if {getattr(action, "player", None), getattr(action, "after", None)} - {None, *position.players}:
        raise not_now()
    if isinstance(action, SetPawn | SetTurn | Leave) and action.player in position.away:
        raise not_now()
    if game.held and isinstance(action, DrawRing | DealRings | MovePawn | NameCard | TurnCard):
        raise InputError("Settle the last ring first: strike it or allow it.")


def _or_top(game: Game, place: Place) -> Place:
    return TOP if place not in (TOP, SUPPLY) and game.position.at(int(place)).is_goal else place


def batches_for(action: Action, history: History, setup: Setup, faces: Sequence[Face] = FACES) -> list[ev.Batch]:
    """Return the batches that an action records.

    An answer is not handled here, since it belongs to the referee's question.
    """
    game = history.game
    if isinstance(action, Say) and (said := _spoken(history).get(action.word)):
        return [said if isinstance(said, tuple) else (said,)]
    _check(action, game)
    if isinstance(action, TableAction):
        return [_table_changed(action, game)]
    if history.paused:
        raise InputError("The game is paused.")
    if isinstance(action, Reopen):
        return corrections.reopened(history, action.entry, action.index, Cards(action.kinds, action.all_cards))
    if isinstance(action, DrawRing | DealRings | MovePawn | NameCard | TurnCard):
        return [_played(action, history, setup, faces)]
    return [_corrected(action, game)]


def _table_changed(action: TableAction, game: Game) -> ev.Batch:
    match action:
        case Rename(names):
            return seating.renaming(game, names)
        case Join(colour, name, after) if not game.over:
            return seating.joining(game, colour, name, after)
        case Leave(player) if not game.over:
            return seating.leaving(game, player)
        case SetLength(pawns) if not game.over and pawns in seating.lengths(game):
            return (ev.LengthChosen(pawns),)
    raise not_now()


def _dealt_rings(position: Position, lots: random.Random) -> ev.Batch:
    rings = []
    while turn := next_ring(position):
        space = lots.choice(turn.spaces)
        rings.append(ev.Ring(turn.player, space, *judge_ring(position, turn.player, space)))
        position = position.ringed(turn.player, space)
    return tuple(rings)


def _played(action: Action, history: History, setup: Setup, faces: Sequence[Face]) -> ev.Batch:
    game, position = history.game, history.game.position
    racing, paper = not (game.ring_turn or game.over), game.drawing is not Drawing.SCREEN
    match action:
        case DrawRing(space) if (turn := game.ring_turn) and space not in position.rings:
            return (ev.Ring(turn.player, space, *judge_ring(position, turn.player, space)),)
        case DealRings() if game.ring_turn:
            return _dealt_rings(position, random.Random(setup.seed + history.entries))
        case MovePawn(origin, to) if racing:
            return _move(game, origin, _or_top(game, to))
        case NameCard(kind) if racing and paper:
            return _draw(game, ev.Card(kind, by=ev.By.TABLE))
        case TurnCard(corner) if racing and not paper:
            return _draw(game, _turned(history, setup, faces, corner))
    raise not_now()


def _can_set_ring(game: Game, action: SetRing) -> bool:
    is_news = action.player != game.position.rings.get(action.space) or action.space in game.guessed
    return is_news and not (action.player and _or_top(game, action.space) == TOP)


def _corrected(action: Action, game: Game) -> ev.Batch:
    racing, paper = not (game.ring_turn or game.over), game.drawing is not Drawing.SCREEN
    match action:
        case SetCard(index, kind) if racing and paper and index < len(game.row):
            kinds = game.cards.kinds
            told = ev.CardsCorrected((*kinds[:index], *([kind] if kind else []), *kinds[index + 1 :]))
            return corrections.rejudged(game, (told,))
        case SetRing(space, player) if _can_set_ring(game, action):
            return corrections.rejudged(game, (ev.RingCorrected(space, player),))
        case SetPawn(player, origin, to, other) if not (game.ring_turn or game.ended):
            return corrections.pawn_is_at(game, player, origin, _or_top(game, to), other)
        case SetTurn(player) if racing:
            return corrections.turn_is(game, player)
        case SetDrawing(drawing) if drawing is not game.drawing:
            return (ev.DrawingChosen(drawing),)
    raise not_now()
