"""What the referee asks when picture and rules cannot decide."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from msgspec import structs

from companion.game import events as ev
from companion.game.carries import Carry, carries
from companion.game.game import Game
from companion.game.turns import lawful_moves, ruled_move, taking_back
from companion.referee.evidence import Evidence
from companion.referee.state import Standing, Step
from companion.referee.telling import taking
from companion.rules.rings import judge_ring
from companion.rules.terms import SUPPLY, TOP, Cards, Place, Reason, Verdict

_MOST_OFFERS = 3
"""How many moves are offered. More would not be read at a glance."""


class Topic(StrEnum):
    SLIP = "slip"
    WHICH_MOVE = "which_move"
    PAWN_GONE = "pawn_gone"
    TABLE_DIFFERS = "table_differs"
    RING = "ring"
    RINGS_MISSING = "rings_missing"
    PUT_BACK = "put_back"
    RESUMED = "resumed"


@dataclass(frozen=True)
class Question:
    topic: Topic
    offers: tuple[ev.Batch, ...] = field(default=(), compare=False)
    """What may have happened. A question stays the same one when only these change."""
    takeover: ev.Batch = ()
    """The events that take the table as the camera sees it."""
    spaces: tuple[int, ...] = ()
    carries: tuple[Carry, ...] = ()
    """What would make the table agree with the game."""
    move: ev.Move | None = field(default=None, compare=False)
    """The move that is asked about, as it would be called."""
    step: Step | None = field(default=None, compare=False, repr=False)

    @property
    def expected(self) -> Place | None:
        """Where the pawn of that move would belong. One that was not due belongs where it came from."""
        if self.move is None:
            return None
        return self.move.origin if self.move.expected is None else self.move.expected

    @property
    def answers(self) -> tuple[ev.Batch, ...]:
        """Each is the batch that it would record. The empty one says that the game is right as it is."""
        if self.topic is Topic.SLIP:
            return self.offers
        return (*self.offers, *([self.takeover] if self.takeover else []), ())


def about_slip(game: Game, step: Step) -> Question | None:
    """Ask whether the last move was this slip. The answers are yes, which calls it, and no, which confirms it."""
    last = game.last_move
    if last is None or last.carry != step.carry or game.dispute or game.played[-1].confirmed:
        return None
    if last.reason is Reason.RING_UNKNOWN:
        return None
    kinds = tuple(draw.likeliest(last.player) for draw in step.draws)
    events: ev.Batch = (*taking_back(game, misread=True), ev.CardsCorrected((*kinds, *game.cards.kinds)))
    move = ruled_move(game.after(events), last.player, last.origin, last.to, Cards(kinds, complete=True))
    if move.verdict is not Verdict.ILLEGAL:
        return None
    move = structs.replace(move, known=kinds)
    asked = Question(Topic.SLIP, ((*events, move), (ev.Confirmed(),)), move=move, step=step)
    return replace(asked, spaces=tuple(place for place in (last.to, asked.expected) if place and place != TOP))


def about_ring(game: Game, space: int) -> Question:
    rings = [(ev.Ring(p, space, *judge_ring(game.position, p, space)),) for p in game.position.players]
    return Question(Topic.RING, tuple(rings), spaces=(space,))


def about_table(topic: Topic, game: Game, evidence: Evidence, offers: tuple[ev.Batch, ...]) -> Question:
    recorded = Standing.of(game.standing)
    seen, offers = evidence.as_seen(recorded), tuple(filter(None, offers))[:_MOST_OFFERS]
    rivals = [seen, *(Standing.of(game.after(offer).standing) for offer in offers)]
    spaces = tuple(sorted({space for rival in rivals for space, _ in recorded.pawns ^ rival.pawns}))
    takeover = (taking(game, seen),) if seen != recorded else ()
    return Question(topic, offers, takeover, spaces, carries(seen.on(game.position), game.standing))


def about_resuming(game: Game, evidence: Evidence, offers: tuple[ev.Batch, ...], rings: ev.Batch) -> Question:
    asked = about_table(Topic.RESUMED, game, evidence, offers)
    spaces = {*asked.spaces, *(ring.space for ring in rings if isinstance(ring, ev.Ring))}
    return replace(asked, takeover=rings + asked.takeover, spaces=tuple(sorted(spaces)))


def about_change(game: Game, evidence: Evidence, offers: tuple[ev.Batch, ...]) -> Question:
    topic = Topic.WHICH_MOVE if offers else Topic.TABLE_DIFFERS
    if game.ring_turn:
        topic = Topic.RINGS_MISSING
    question = about_table(topic, game, evidence, offers)
    # The carries would put the table right, so a pawn that has gone is one to fetch from the supply.
    one_pawn_gone = len(question.carries) == 1 and question.carries[0].origin == SUPPLY
    if not one_pawn_gone or game.dispute:
        return question
    player, origin = question.carries[0].player, question.carries[0].to
    if origin == TOP:
        return question
    places: list[Place] = [to for to in lawful_moves(game, player, origin) if evidence.is_hidden(to) and to != TOP]
    places = [*places[:_MOST_OFFERS], TOP, SUPPLY]
    moves = tuple((ruled_move(game, player, origin, to),) for to in places)
    return Question(Topic.PAWN_GONE, moves, question.takeover, (origin,), question.carries)
