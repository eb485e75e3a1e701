"""Whole games, as lists of what hands do and of what a referee should then say."""

from dataclasses import dataclass, replace
from typing import Any

from companion.rules.moves import rests, target
from companion.rules.rings import next_ring
from companion.rules.terms import TOP, Field, Kind, Place, Position, Tier
from samples.studio.layouts import Layout
from samples.studio.paint import Rng


@dataclass(frozen=True)
class Deed:
    """A ring on `to` if there is no `origin`, else a pawn carried there. `truth` is the event that it should cause."""

    player: str
    origin: int | None
    to: Place
    truth: dict[str, Any]


def _move(position: Position, origin: int, to: Place) -> Deed:
    gift = position.gift_at(position.turn, to)
    truth = {"event": "move", "player": position.turn, "from": origin, "to": to, "verdict": "legal"}
    return Deed(position.turn, origin, to, truth | {"pending": gift and gift.direction.value})


def _cheat(rng: Rng, position: Position) -> list[Deed]:
    """A pawn goes a little further than any card allows, and is put back."""
    origin = position.movable()[-1]
    reach = rests(position, origin)
    beyond = [s for s in range(origin + 1, len(position.track) - 1) if s not in reach and s not in position.pawns]
    if position.gift or not beyond:
        return []
    deed = _move(position, origin, beyond[rng.integers(min(3, len(beyond)))])
    wrong = replace(deed, truth=deed.truth | {"verdict": "illegal", "reason": "skipped_space", "pending": None})
    return [wrong, Deed(position.turn, int(deed.to), origin, {"event": "restored"})]


def play(rng: Rng, layout: Layout, players: tuple[str, ...], *, cheats: float = 0.05, luck: float = 0) -> list[Deed]:
    """From the first ring to the win. `luck` is how often the front pawn gets its best card, for a short game."""
    tiers = [Tier.LOWER if i < layout.lower_count else Tier.UPPER for i in range(len(layout.kinds))]
    track = tuple(Field(tuple(map(Kind, kinds)), tier) for kinds, tier in zip(layout.kinds, tiers, strict=True))
    position, deeds = Position(track, players, players[0]), []
    while turn := next_ring(position):
        space = int(rng.choice(turn.spaces))
        position = replace(position, rings={**position.rings, space: turn.player})
        deeds.append(
            Deed(turn.player, None, space, {"event": "ring", "player": turn.player, "space": space, "verdict": "legal"})
        )
    while not position.winner:
        if rng.random() < cheats:
            deeds += _cheat(rng, position)
        origins = position.movable()
        lucky = rng.random() < luck
        origin = origins[-1] if lucky or rng.random() < 0.6 else origins[rng.integers(len(origins))]
        steps = [step for kind in Kind if (step := target(position, origin, kind))]
        step = (
            max(steps, key=lambda s: len(track) if s.to == TOP else s.to) if lucky else steps[rng.integers(len(steps))]
        )
        deeds.append(_move(position, origin, step.to))
        position = position.moved(position.turn, origin, step.to)
    return deeds
