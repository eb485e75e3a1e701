"""Advice for children: what a card may bring, and which pawn to move."""

from collections import defaultdict
from functools import lru_cache

from companion.rules.deck import EVEN, Shares
from companion.rules.moves import rests, target
from companion.rules.terms import (
    SUPPLY,
    TOP,
    Cards,
    Gift,
    HouseRules,
    Kind,
    Place,
    Player,
    Position,
    Space,
)

_CHAIN_DEPTH, _LONGEST_CHAIN, _SWEEPS = 3, 40, 25


@lru_cache(maxsize=16)
def _turns_left(
    track: tuple[Space, ...], rings: tuple[tuple[int, Player], ...], house: HouseRules, player: Player, shares: Shares
) -> dict[Place, float]:
    """Estimate the turns that a lone pawn on each place still needs, by value iteration."""
    empty = Position(track, (player,), player, dict(rings), house=house)
    places = range(len(track), -1, -1)

    def landings(place: int, gift: Gift | None) -> list[tuple[Place, float]]:
        position = Position(track, (player,), player, gift=gift, house=house)
        return [(step.to if (step := target(position, place, kind)) else place, share) for kind, share in shares]

    fresh = {place: landings(place, None) for place in places}
    gifted = {place: landings(place, empty.gift_at(player, place)) for place, _ in rings}
    resting: dict[Place, float] = dict.fromkeys([*places, TOP], 0.0)
    landing = dict(resting)
    for _ in range(_SWEEPS):
        for place in places:
            resting[place] = 1 + sum(share * landing[to] for to, share in fresh[place])
            onward = sum(share * landing[to] for to, share in gifted.get(place, ()))
            landing[place] = onward if place in gifted else resting[place]
    return resting


def _effort(position: Position, player: Player, depth: int, shares: Shares) -> float:
    """Estimate the turns that the player's best pawns still need, averaged over the cards of a pending gift."""
    if position.gift and depth:
        origin = position.gift.space
        steps = [(target(position, origin, kind), share) for kind, share in shares]
        after = [
            (position.moved(player, origin, step.to) if step else position.passed(), share) for step, share in steps
        ]
        return sum(share * _effort(later, player, depth - 1, shares) for later, share in after)
    turns = _turns_left(position.track, tuple(position.rings.items()), position.house, player, shares)
    pawns = [turns[s] for s, owner in position.pawns.items() if owner == player] + [turns[SUPPLY]] * position.in_supply(
        player
    )
    return sum(sorted(pawns)[: position.house.pawns_to_win - position.top.get(player, 0)])


def best_pawn(position: Position, *kinds: Kind, shares: Shares = EVEN) -> int | None:
    """Return the origin of the pawn that gains most from these cards, or None if no pawn can play them."""
    efforts = {
        origin: _effort(position.moved(position.turn, origin, to), position.turn, _CHAIN_DEPTH, shares)
        for origin in position.movable()
        for to in rests(position, origin, Cards(kinds, complete=True))
    }
    return min(efforts, key=lambda origin: (efforts[origin], -origin), default=None)


def outcomes(position: Position, origin: int, card: Kind | None = None, shares: Shares = EVEN) -> dict[Place, float]:
    """Return the chance of each place at which this pawn's turn may end."""
    ends: defaultdict[Place, float] = defaultdict(float)
    moving: dict[int, float] = {origin: 1.0}
    player, start = position.turn, position
    for depth in range(_LONGEST_CHAIN):
        onward: dict[int, float] = {}
        for place, share in moving.items():
            position = start.moved(player, origin, place) if depth else start
            for kind, chance in ((card, 1.0),) if card and not depth else shares:
                step = target(position, place, kind)
                if step and (gift := position.gift_at(player, step.to)):
                    onward[gift.space] = onward.get(gift.space, 0) + share * chance
                else:
                    ends[step.to if step else place] += share * chance
        moving = onward
    return dict(sorted(ends.items(), key=lambda end: -end[1]))
