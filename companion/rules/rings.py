"""The set-up: who rings next, and where they may."""

from collections import Counter
from dataclasses import dataclass

from companion.rules.terms import Kind, Player, Position, Reason, Space, Tier, Verdict

_LOWER_ORDER = {2: "ABABABAB", 3: "ABCCBAABC", 4: "ABCDDCBA"}


@dataclass(frozen=True)
class RingTurn:
    player: Player
    tier: Tier
    spaces: tuple[int, ...]
    waived: bool
    """The limit on kinds left no space, so it does not hold for this ring."""


def ring_order(position: Position) -> list[tuple[Player, Tier]]:
    """Return the owner and tier of all twelve rings, in order.

    The upper tier's order is final once the lower is done.
    """
    players = position.ringers
    lower = [players[ord(letter) - ord("A")] for letter in _LOWER_ORDER[len(players)]]
    if len(players) == 2:
        upper: tuple[Player, ...] = players * 2
    else:
        owners = [owner for _, owner in sorted(position.rings.items()) if owner in players]
        first = players.index(owners[0]) if owners else 0
        upper = players[first:] + players[:first]
    return [(player, Tier.LOWER) for player in lower] + [(player, Tier.UPPER) for player in upper]


def within_limit(position: Position, player: Player, space: int) -> bool:
    """Whether the limit on kinds lets the player ring this space."""
    ringed = position.at(space)
    own = [position.at(s) for s, owner in position.rings.items() if owner == player]
    same = [other.tier for other in own if other.kinds == ringed.kinds]
    if len(position.ringers) > 2:
        return not same
    return len(same) < 2 and not (ringed.tier is Tier.LOWER and Tier.LOWER in same)


def ring_limits(track: tuple[Space, ...], players: tuple[Player, ...]) -> list[tuple[list[int], int]]:
    """Return groups of spaces, each with the most rings that one player may draw in it."""
    order, plain = (
        ring_order(Position(track, players, players[0])),
        [(n, s) for n, s in enumerate(track, 1) if not s.is_goal],
    )
    tiers = [([n for n, s in plain if s.tier is tier], order.count((players[0], tier))) for tier in Tier]
    # Two players may repeat a kind on the upper tier, but only once.
    limited = [(n, s) for n, s in plain if len(players) > 2 or s.tier is Tier.LOWER]
    once = [([n for n, s in limited if s.kinds == (kind,)], 1) for kind in Kind]
    twice = [([n for n, s in plain if s.kinds == (kind,)], 2) for kind in Kind] if len(players) == 2 else []
    return tiers + once + twice


def next_ring(position: Position) -> RingTurn | None:
    """Return who rings next, and where. Even a wrong ring uses up its owner's turn, so one slip is blamed only once."""
    drawn = Counter(position.rings.values())
    order = ring_order(position)
    for player, tier in order:
        drawn[player] -= 1
        if drawn[player] >= 0:
            continue
        tiers = {tier}
        # A lower ring that was struck late, or drawn on the wrong tier, may still be made good.
        own = [position.at(space).tier for space, owner in position.rings.items() if owner == player]
        if own.count(Tier.LOWER) < order.count((player, Tier.LOWER)):
            tiers.add(Tier.LOWER)
        free = [s for s in position.spaces if position.at(s).tier in tiers and not position.at(s).is_goal]
        free = [s for s in free if s not in position.rings]
        limited = [s for s in free if within_limit(position, player, s)]
        if free:
            return RingTurn(player, min(tiers, key=list(Tier).index), tuple(limited or free), waived=not limited)
    return None


def judge_ring(position: Position, player: Player, space: int) -> tuple[Verdict, Reason]:
    turn = next_ring(position)
    if position.at(space).is_goal:
        return Verdict.ILLEGAL, Reason.GOAL_RINGED
    if space not in position.spaces:
        return Verdict.ILLEGAL, Reason.NOT_A_SPACE
    if turn is None:
        return Verdict.ILLEGAL, Reason.TOO_MANY_RINGS
    if player != turn.player:
        return Verdict.ILLEGAL, Reason.OUT_OF_TURN
    if space not in turn.spaces:
        return Verdict.ILLEGAL, Reason.KIND_TWICE if position.at(space).tier is turn.tier else Reason.WRONG_TIER
    return Verdict.LEGAL, Reason.LIMIT_WAIVED if turn.waived else Reason.RING_IN_ORDER
