"""Which ink is whose? The rules give out twelve rings by player and tier, so this is an assignment problem.

The referee needs each owner's probability, and not only the best assignment. Loopy belief propagation gives that
(Williams and Lau, "Approximate evaluation of marginal association probabilities with belief propagation", 2014).
"""

import numpy as np

from companion.rules.rings import ring_order
from companion.rules.terms import Position
from vision.types import Array

_UNSEEN = 0.04
"""The weight of one of the twelve rings that shows nowhere, against 1 for one that shows plainly."""
_ROUNDS = 12


def assigned(position: Position, chances: Array, pens: Array) -> Array:
    """Return the probability that each space holds one of the twelve rings of each player, as (spaces, players).

    `chances` are those of any ring on each space, and `pens` say how likely its ink is each player's.
    """
    order, tiers = ring_order(position), np.array([space.tier for space in position.track])
    seats = [position.players.index(player) for player, _ in order]
    weights = np.array([tiers == tier for _, tier in order]) * chances * pens.T[seats] / _UNSEEN
    is_free = np.ones_like(weights)
    for _ in range(_ROUNDS):
        offers = weights * is_free
        claims = weights / (1 + offers.sum(axis=1, keepdims=True) - offers)
        is_free = 1 / (1 + claims.sum(axis=0) - claims)
    return np.asarray((claims / (1 + claims.sum(axis=0))).T @ np.eye(len(position.players))[seats])
