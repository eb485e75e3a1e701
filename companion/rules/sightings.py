"""Rule from photos alone, with no game running.

Nobody knows whose turn it is. But no turn ends on a ring, so a pawn that stands on one owes its gift.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from companion.rules.moves import Step, known_chain, may_decline, target
from companion.rules.rulings import Ruling, judge
from companion.rules.terms import (
    RING_COUNT,
    TOP,
    Cards,
    Gift,
    Kind,
    Place,
    Player,
    Position,
    Reason,
    Verdict,
)


@dataclass(frozen=True)
class Sighting:
    """The board as one photo shows it."""

    position: Position
    unsure: frozenset[int] = frozenset()
    unsure_of_ink: frozenset[int] = frozenset()
    """Those of the unsure spaces on which only the ring is in doubt, as it often is under a pawn."""


@dataclass(frozen=True)
class Target:
    """Where one kind sends one pawn."""

    player: Player
    origin: int
    step: Step
    owed: Gift | None
    """The gift that the pawn takes with this step."""
    pending: Gift | None
    """The gift that it gets where it lands."""


def to_move(position: Position, player: Player, origin: int) -> Position:
    """Return the position in which this pawn is next, with the gift of the ring that it stands on."""
    return replace(position, turn=player, gift=position.gift_at(player, origin))


def on_rings(position: Position) -> list[Position]:
    """Return one position for each pawn that stands on a ring, in which that pawn has its gift to take."""
    pawns = sorted(position.pawns.items())
    return [to_move(position, player, space) for space, player in pawns if space in position.rings]


def owing(sighting: Sighting) -> Position | None:
    """Return the position with its turn and gift, if exactly one pawn owes one.

    A gift that may be declined says nothing about the turn, since its pawn may have stood there for long.
    """
    owed = [position for position in on_rings(sighting.position) if not may_decline(position)]
    return owed[0] if len(owed) == 1 else None


def targets(position: Position) -> Iterator[Target]:
    """Yield where each kind would send each pawn, if that pawn were next."""
    for player in position.players:
        for origin in position.origins(player):
            start = to_move(position, player, origin)
            for kind in Kind:
                if step := target(start, origin, kind):
                    yield Target(player, origin, step, start.gift, position.gift_at(player, step.to))


def with_rings_of(sighting: Sighting, other: Sighting) -> Sighting:
    """Return the sighting, completed by another photo of the same game. A ring that a pawn hides may show there.

    Ink never goes away, so a ring counts that either photo shows. Only a doubtful one gives way to a bare space.
    """
    position, plain, plain_here = sighting.position, _in_plain_view(other), _in_plain_view(sighting)
    rings = {space: owner for space, owner in other.position.rings.items() if space not in other.unsure}
    rings |= {s: owner for s, owner in position.rings.items() if s not in plain or s in plain_here}
    doubts = {s for s in other.unsure & other.position.rings.keys() - plain_here if s not in rings}
    rings |= {space: other.position.rings[space] for space in doubts}
    settled = sighting.unsure_of_ink & plain
    return Sighting(
        replace(position, rings=rings),
        (sighting.unsure - settled) | doubts,
        (sighting.unsure_of_ink - settled) | (doubts - sighting.unsure),
    )


def _in_plain_view(sighting: Sighting) -> set[int]:
    position = sighting.position
    return set(range(1, len(position.track) + 1)) - sighting.unsure - position.pawns.keys()


def _ruled(position: Position, player: Player, origin: int, to: Place, cards: Cards) -> Ruling:
    """Whose turn it was is not judged, and so neither is whether somebody had won already."""
    top = {other: min(count, position.house.pawns_to_win - 1) for other, count in position.top.items()}
    return judge(to_move(replace(position, top=top), player, origin), player, origin, to, cards)


def spare_cards(position: Position, player: Player, origin: int, kinds: tuple[Kind, ...]) -> tuple[Kind, ...]:
    """Return the cards that come after this pawn's turn had ended."""
    played = known_chain(to_move(position, player, origin), origin, Cards(kinds))
    return kinds[max(len(played), 1) :]


def _rests_on(position: Position, origin: int, to: Place, ruling: Ruling) -> set[Place]:
    """The spaces that the ruling depends on: the ends, each stop, and every space of a card's kind on the way."""
    places: set[Place] = {origin, to, *ruling.skipped}
    start = origin
    for step in ruling.chain:
        stop = len(position.track) if step.to == TOP else step.to
        between = range(min(start, stop) + 1, max(start, stop))
        places |= {step.to, *(space for space in between if step.kind in position.at(space).kinds)}
        start = stop
    return places


def _with_another_ring(sighting: Sighting, origin: int) -> Iterator[Position]:
    """Yield the position with a ring that may have been misread: a doubtful one changed, or a missing one anywhere.

    No ring counts as missing that a pawn which stays can hide.
    """
    position, staying = sighting.position, sighting.position.pawns.keys() - {origin}
    sure = position.rings.keys() - sighting.unsure
    is_missing = len(sure | staying) < RING_COUNT
    for space in set(position.spaces) - sure - staying:
        if (is_missing or space in sighting.unsure) and not position.at(space).is_goal:
            yield from (position.ringed(owner, space) for owner in position.players)


def _with_doubts(before: Sighting, player: Player, origin: int, to: Place, cards: Cards) -> Ruling:
    """Judge the move, but call it illegal only if no unread ring and no card too many could be the cause."""
    position = before.position
    ruling = _ruled(position, player, origin, to, cards)
    if ruling.verdict is not Verdict.ILLEGAL:
        return ruling
    kinds = tuple(filter(None, cards.kinds))
    if spare := spare_cards(position, player, origin, kinds):
        ruling = _ruled(position, player, origin, to, Cards(kinds[: -len(spare)], complete=True))
        if ruling.verdict is not Verdict.ILLEGAL:
            return ruling
    others = (_ruled(other, player, origin, to, cards) for other in _with_another_ring(before, origin))
    if any(other.verdict is not Verdict.ILLEGAL for other in others):
        return replace(ruling, verdict=Verdict.UNSURE, reason=Reason.RING_UNKNOWN)
    return replace(ruling, verdict=Verdict.UNSURE, reason=Reason.SPARE_CARD) if spare else ruling


def ruling_between(before: Sighting, after: Sighting, player: Player, origin: int, to: Place, cards: Cards) -> Ruling:
    """Judge one pawn's move between two photos. The verdict is unsure if it rests on a space that either is."""
    before, after = with_rings_of(before, after), with_rings_of(after, before)
    ruling = _with_doubts(before, player, origin, to, cards)
    # A ring matters only where the pawn sets off: at its origin, and at each stop that is not the move's end.
    starts = {origin, *(step.to for step in ruling.chain)} - {to}
    doubts = (before.unsure - before.unsure_of_ink) | (after.unsure - after.unsure_of_ink)
    if (_rests_on(before.position, origin, to, ruling) & doubts) or starts & before.unsure:
        return replace(ruling, verdict=Verdict.UNSURE, reason=Reason.UNSEEN)
    return ruling
