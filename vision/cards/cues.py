"""Likelihoods from how a card lies: which corner points at the cake, and whether it is the old card moved."""

import numpy as np

from vision.types import Array, Image

_AIM, _AIM_BLUR = 28.0, 2.5
"""Degrees: a corner that is meant to point does so within the first, give or take the second. Measured."""
_NUDGE_TURN, _NUDGE_SHIFT = 20.0, 0.15
"""The spread of a nudge, in degrees and in the card's diagonals. Judged."""
_ANY_TURN = 0.1
"""The share of nudges that turn the card anyhow, as when the pile is squared up. Judged."""
_SHIFT_OF_A_NEW_CARD = 0.25
"""How far a new card usually lands from the one before, in its diagonals. Judged."""
_DISTURBED, UNDISTURBED, _SURROUNDING_RATIOS = 0.3, 0.7, (15, 0.02)
"""Correlations of the pile around its top card, and the likelihood ratio of a nudge at each. Measured."""
_LEAST_SURROUNDINGS = 36
"""Values, three for each pixel, below which a correlation is mostly chance. Judged."""
_LAID_SQUARE = 0.08
"""The likelihood ratio that a table which points lays a card with no corner to the cake. Judged."""
_ALIKE_BY_CHANCE = 1 / 24
"""That another card shows the same four kinds in the same places."""


def pointing(angles: Array) -> Array:
    """For each corner, `angles` degrees off the way to the cake: how much likelier that is if it was aimed."""
    misses = np.abs((angles + 180) % 360 - 180)
    aimed = 1 / (1 + np.exp(np.minimum((misses - _AIM) / _AIM_BLUR, 50)))
    return np.asarray(180 / _AIM * aimed + _LAID_SQUARE * (1 - aimed.max()) ** 4)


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


def surroundings_alike(before: Array, now: Array, mask: Image) -> float | None:
    """The correlation of two pictures' detail around a card, or None if too little shows there."""
    one, other = before[mask > 0].ravel(), now[mask > 0].ravel()
    return float(np.corrcoef(one, other)[0, 1]) if len(one) >= _LEAST_SURROUNDINGS and one.std() * other.std() else None


def sameness_by_surroundings(alike: float | None) -> float:
    """A further factor. A new card leaves what shows of the pile as it was, and a nudge does not."""
    return (
        1.0
        if alike is None
        else float(np.exp(np.interp(alike, (_DISTURBED, UNDISTURBED), np.log(_SURROUNDING_RATIOS))))
    )
