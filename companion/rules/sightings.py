"""Rule from what photos show, with no game running: nobody knows whose turn it is, nor whether a gift is owed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from companion.rules.moves import Step, target
from companion.rules.rulings import Ruling, judge
from companion.rules.terms import RING_COUNT, SUPPLY, TOP, Cards, Gift, Kind, Place, Player, Position, Reason, Verdict


@dataclass(frozen=True)
class Sighting:
    """The board as one photo shows it."""

    position: Position
    unsure: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Target:
    player: Player
    origin: int
    step: Step
    gift: Gift | None


def targets(position: Position) -> Iterator[Target]:
    """Where each kind would send each pawn, if it were its player's turn."""
    for player in position.players:
        for origin in position.origins(player):
            for kind in Kind:
                if step := target(replace(position, turn=player, gift=None), origin, kind):
                    yield Target(player, origin, step, position.gift_at(player, step.to))


def with_rings_of(sighting: Sighting, other: Sighting) -> Position:
    """A ring that a pawn hides in one photo may show in the other. Ink never goes away."""
    position = sighting.position
    shown = {space: owner for space, owner in position.rings.items() if space not in position.pawns}
    return replace(position, rings={**position.rings, **other.position.rings, **shown})


def _ruled(position: Position, player: Player, origin: int, to: Place, cards: Cards) -> Ruling:
    """A pawn that leaves a ring may be taking its gift, or may have stood there since an earlier turn."""
    plain = replace(position, turn=player, gift=None)
    gift = position.gift_at(player, origin)
    starts = [plain, replace(plain, gift=gift)] if gift else [plain]
    rulings = [judge(start, player, origin, to, cards) for start in starts]
    return min(rulings, key=lambda ruling: (ruling.verdict is Verdict.ILLEGAL, ruling.reason is Reason.WRONG_DIRECTION))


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


def _with_another_ring(position: Position, origin: int) -> Iterator[Position]:
    """If a ring was not read, and no pawn that stays can hide it: the position with that ring anywhere."""
    hiding = position.pawns.keys() - position.rings.keys() - {origin}
    if len(position.rings) + len(hiding) >= RING_COUNT:
        return
    for space in set(position.spaces) - position.rings.keys():
        if not position.at(space).is_goal:
            yield from (position.ringed(owner, space) for owner in position.players)


def ruling_between(
    before: Sighting, after: Sighting, player: Player, origin: int, to: Place, kinds: tuple[Kind, ...]
) -> Ruling:
    """`kinds` are all the cards that were drawn for the move; with none, any may have been."""
    position, cards = with_rings_of(before, after), Cards(kinds, complete=bool(kinds))
    ruling = _ruled(position, player, origin, to, cards)
    if (_rests_on(position, origin, to, ruling) - {SUPPLY}) & (before.unsure | after.unsure):
        return replace(ruling, verdict=Verdict.UNSURE, reason=Reason.UNSEEN)
    if ruling.verdict is Verdict.ILLEGAL:
        others = (_ruled(other, player, origin, to, cards) for other in _with_another_ring(position, origin))
        if any(other.verdict is not Verdict.ILLEGAL for other in others):
            return replace(ruling, verdict=Verdict.UNSURE, reason=Reason.RING_UNKNOWN)
    return ruling
