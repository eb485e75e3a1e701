"""Where cards take a pawn."""

from collections.abc import Iterator
from dataclasses import dataclass

from companion.rules.terms import SUPPLY, TOP, Direction, Kind, Place, Position


@dataclass(frozen=True)
class Step:
    """One card's worth of movement. `skipped` are the occupied spaces of its kind that the pawn passes."""

    kind: Kind
    to: Place
    skipped: tuple[int, ...] = ()


Chain = tuple[Step, ...]


def direction_now(position: Position) -> Direction:
    return position.gift.direction if position.gift else Direction.FORWARD


def along(position: Position, origin: int, direction: Direction) -> range:
    """The spaces that lie ahead of a pawn, nearest first."""
    spaces = position.spaces
    if direction is Direction.FORWARD:
        return range(max(origin + 1, spaces.start), spaces.stop)
    return range(origin - 1, spaces.start - 1, -1)


def _step(position: Position, origin: int, direction: Direction, kind: Kind, vacated: int) -> Step | None:
    skipped: list[int] = []
    for space in along(position, origin, direction):
        field = position.track[space - 1]
        if kind not in field.kinds:
            continue
        if field.is_goal:
            return Step(kind, TOP, tuple(skipped))
        if space == vacated or space not in position.pawns:
            return Step(kind, space, tuple(skipped))
        skipped.append(space)
    return Step(kind, SUPPLY, tuple(skipped)) if direction is Direction.BACKWARD else None


def target(position: Position, origin: int, kind: Kind) -> Step | None:
    """Where `kind` sends the pawn at `origin` now; None if nothing of that kind lies ahead."""
    return _step(position, origin, direction_now(position), kind, origin)


def _chains(position: Position, origin: int, first: Kind | None) -> Iterator[tuple[Chain, bool]]:
    """The shortest chain to each place, and whether the pawn may end its turn there."""
    waiting: list[tuple[int, Direction, Chain]] = [(origin, direction_now(position), ())]
    reached: set[Place] = set()
    for place, direction, chain in waiting:
        for kind in [first] if first and not chain else Kind:
            step = _step(position, place, direction, kind, origin)
            if step is None or step.to in reached:
                continue
            reached.add(step.to)
            gift = position.gift_at(position.turn, step.to)
            optional = gift is not None and gift.direction is Direction.FORWARD and not position.house.must_take_gift
            yield (*chain, step), gift is None or optional
            if gift:
                waiting.append((gift.space, gift.direction, (*chain, step)))


def rests(position: Position, origin: int, card: Kind | None = None) -> dict[Place, Chain]:
    """Everywhere the cards of this turn could leave the pawn at `origin`, with the fewest cards that do it."""
    return {chain[-1].to: chain for chain, _ in _chains(position, origin, card)}


def must_pass(position: Position, card: Kind) -> bool:
    return not any(target(position, origin, card) for origin in position.movable())


def may_decline(position: Position) -> bool:
    return (
        position.gift is not None and position.gift.direction is Direction.FORWARD and not position.house.must_take_gift
    )


def traceless_turn(position: Position, card: Kind | None = None) -> int | None:
    """The fewest cards with which the turn can end and leave every pawn where it is; None if it cannot."""
    if may_decline(position):
        return 0
    if any(must_pass(position, kind) for kind in ([card] if card else Kind)):
        return 1
    returns = (
        len(chain)
        for origin in position.movable()
        for chain, ends in _chains(position, origin, card)
        if ends and chain[-1].to == origin
    )
    return min(returns, default=None)
