"""Likelihoods from how a card lies: which corner points at the cake, and whether it is the old card moved."""

from collections.abc import Collection

import numpy as np

from vision.types import Array

_AIM, _AIM_BLUR = 27.0, 2.5
"""Degrees: a corner that is meant to point does so within the first, give or take the second. Measured."""
_NUDGE_TURN, _NUDGE_SHIFT = 20.0, 0.15
"""The spread of a nudge, in degrees and in the card's diagonals. Judged."""
_ANY_TURN = 0.1
"""The share of nudges that turn the card anyhow, as when the pile is squared up."""
_SHIFT_OF_A_NEW_CARD = 0.25
_NUDGE_LOOKS_HELD = 0.25
_ALIKE_BY_CHANCE = 1 / 24
"""That another card shows the same four kinds in the same places."""


def pointing(angles: Array) -> Array:
    """For each corner, `angles` degrees off the way to the cake: how much likelier that is if it was aimed."""
    misses = np.abs((angles + 180) % 360 - 180)
    return 180 / _AIM / (1 + np.exp(np.minimum((misses - _AIM) / _AIM_BLUR, 50)))


def sameness(kinds: Array, angles: Array, old_kinds: Array, old_angles: Array, shift: float) -> float:
    """The likelihood ratio that the old card has only moved, by `shift` diagonals. Corners are in order around each."""
    ratio = 0.0
    for turn in range(4):
        alike = (kinds * np.roll(old_kinds, turn, axis=0)).sum(axis=1).prod()
        turned = np.abs((angles - np.roll(old_angles, turn) + 180) % 360 - 180).mean()
        ratio += (
            alike / _ALIKE_BY_CHANCE * ((1 - _ANY_TURN) * np.exp(-((turned / _NUDGE_TURN) ** 2) / 2) + _ANY_TURN / 4)
        )
    near, far = (np.exp(-shift / spread) / spread for spread in (_NUDGE_SHIFT, _SHIFT_OF_A_NEW_CARD))
    return float(ratio * near / far)


def sameness_by_grip(earlier: Collection[bool], *, held: bool) -> float:
    """A further factor: where new cards are seen to land under a hand, one that just lies otherwise was nudged."""
    usual = (sum(earlier) + 2 * _NUDGE_LOOKS_HELD) / (len(earlier) + 2)
    return _NUDGE_LOOKS_HELD / usual if held else (1 - _NUDGE_LOOKS_HELD) / (1 - usual)
