"""Which corner was under the fingers as the card landed?

Once a card lies open, its four corners are templates. In the frames before, normalised cross-correlation says which
of them already lay there and showed; a corner that showed was not the one held. It knows nothing of what a hand looks
like, and a shadow does not fool it. Weak where the card is dropped, or a hand hides most of it until it lets go.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from vision.types import Array, Image

_SHOWS, _CHANCE = 0.75, 0.45
"""A corner shows above the first correlation. Unrelated patches reach the second. Measured."""
_AS_GOOD, _COVERED = 0.85, 0.62
"""A corner that shows has the first share of the best corner's correlation, and a covered one the second. Measured."""
_LEAST_HELD, _MOST_HELD = 0.15, 0.45
"""A corner must be held for the first number of seconds, and only the second number are used.

A hand that only sweeps off the card is gone sooner, and a later one is on its way elsewhere.
"""
_SHARPNESS = 7.0
"""A covered corner is likelier to be the held one than a visible corner by this many nats. Measured."""


def _correlations(picture: Image, templates: Image, xy: Array, radius: float) -> Array:
    """Return how well each corner of `templates` matches the picture at each small shift, as (corners, shifts)."""
    # Under the fingers, a card may still slide by a decoration's radius.
    slack = max(2, round(radius))
    side = 2 * slack + 1
    maps = [
        cv2.matchTemplate(
            cv2.getRectSubPix(picture, (side + 2 * slack,) * 2, corner),
            cv2.getRectSubPix(templates, (side, side), corner),
            cv2.TM_CCOEFF_NORMED,
        )
        for corner in xy.tolist()
    ]
    # A card that is still held may be turned a little, which shifts each corner in its own way.
    return np.array([cv2.dilate(one, np.ones((3, 3))).ravel() for one in maps])


def _likeness(picture: Image, final: Image, xy: Array, radius: float) -> Array:
    """Return each corner's correlation at the one shift that suits all four best."""
    maps = _correlations(picture, final, xy, radius)
    return np.asarray(maps[:, (maps.clip(_CHANCE) ** 2).sum(axis=0).argmax()])


def shows(picture: Image, final: Image, xy: Array, radius: float) -> int:
    """Count the corners of the card in `final` that show in the picture."""
    return int((_likeness(picture, final, xy, radius) > (1 + _SHOWS) / 2).sum())


def pinch(frames: Sequence[tuple[float, Image]], before: Image, xy: Array, radius: float) -> Array:
    """Return each corner's likelihood ratio of having been held. The last frame shows the card lying open."""
    held: dict[float, Array] = {}
    for t, picture in frames[:-1]:
        matches = _likeness(picture, frames[-1][1], xy, radius)
        if matches.max() < _SHOWS:
            continue
        # What matches the pile as it was may be the card before.
        old = _correlations(picture, before, xy, radius)
        is_new = matches > old[:, old.shape[1] // 2]
        showing = np.interp(matches / matches.max(), (_COVERED, _AS_GOOD), (0, 1)) * is_new
        if showing.min() == 1:
            break
        if showing.max() == 1:
            held[t] = showing
    if not held or max(held) - min(held) < _LEAST_HELD:
        return np.ones(len(xy))
    # An arm that passes later uncovers the corners one by one, so a corner is ruled out only if it always showed.
    odds = np.exp(-_SHARPNESS * np.min([one for t, one in held.items() if t < min(held) + _MOST_HELD], axis=0))
    return np.asarray(odds / odds.mean())
