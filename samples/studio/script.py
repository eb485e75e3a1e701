"""Whole games, as lists of what hands do and of what a referee should then say."""

from dataclasses import dataclass, replace
from typing import Any

from companion.rules.moves import rests, target, traceless_turn
from companion.rules.rings import next_ring
from companion.rules.terms import TOP, Direction, Gift, Kind, Place, Position, Space, Tier
from samples.studio.layouts import Layout
from samples.studio.paint import Rng


@dataclass(frozen=True)
class Deed:
    """A ring on `to` if there is no `origin`, else a pawn carried there. `truth` is the event that it should cause."""

    player: str
    origin: int | None
    to: Place
    truth: dict[str, Any]
    hurried: bool = False
    """The hand stays over the card for the next deed."""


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


def _untidy_cheat(rng: Rng, position: Position) -> list[Deed]:
    """The wrong player, pawn or direction, where no turn that leaves no trace could excuse it."""
    player = str(rng.choice([position.turn, position.after(position.turn)]))
    origin = int(rng.choice(position.origins(player)))
    owing = position.gift is not None and origin == position.gift.space
    if (player == position.turn and not position.gift) or traceless_turn(position) is not None:
        return []
    backwards = owing and position.gift is not None and position.gift.direction is Direction.FORWARD
    wrong_way = replace(position, gift=Gift(origin, Direction.BACKWARD, player) if backwards else None)
    step = target(wrong_way, origin, list(Kind)[rng.integers(4)])
    if step is None or step.to in (TOP, 0) or (owing and step.to in rests(position, origin)):
        return []
    reason = "wrong_direction" if owing else "gift_pending" if position.gift else "out_of_turn"
    truth = _move(replace(position, turn=player), origin, step.to).truth
    wrong = Deed(player, origin, step.to, truth | {"verdict": "illegal", "reason": reason, "pending": None})
    return [wrong, Deed(player, int(step.to), origin, {"event": "restored"})]


def play(
    rng: Rng, layout: Layout, players: tuple[str, ...], *, cheats: float = 0.05, luck: float = 0, untidy: float = 0
) -> list[Deed]:
    """From the first ring to the win. `luck` is how often the front pawn gets its best card, for a short game."""
    tiers = [Tier.LOWER if i < layout.lower_count else Tier.UPPER for i in range(len(layout.kinds))]
    track = tuple(Space(tuple(map(Kind, kinds)), tier) for kinds, tier in zip(layout.kinds, tiers, strict=True))
    position, deeds = Position(track, players, players[0]), []
    while turn := next_ring(position):
        space = int(rng.choice(turn.spaces))
        position = position.ringed(turn.player, space)
        deeds.append(
            Deed(turn.player, None, space, {"event": "ring", "player": turn.player, "space": space, "verdict": "legal"})
        )
    while not position.winner:
        if rng.random() < cheats:
            deeds += _cheat(rng, position)
        elif untidy and rng.random() < untidy:
            deeds += _untidy_cheat(rng, position)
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


def hurry(rng: Rng, deeds: list[Deed], share: float) -> list[Deed]:
    """Play some chains without letting go, and some pairs of turns under one hand."""
    result = deeds[:1]
    for deed in deeds[1:]:
        last = result[-1]
        lawful = all(d.truth["event"] == "move" and d.truth["verdict"] == "legal" for d in (last, deed))
        rested = len(result) > 1 and not result[-2].hurried
        if lawful and rested and rng.random() < share:
            if last.truth["pending"] and deed.to != last.origin:
                result[-1] = replace(deed, origin=last.origin, truth=deed.truth | {"from": last.origin})
                continue
            if not last.truth["pending"]:
                result[-1] = replace(last, hurried=True)
        result.append(deed)
    return result
