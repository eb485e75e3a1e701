"""Which corner was under the fingers as the card landed?

Once a card lies open, its four corners are templates. In the frames before, normalised cross-correlation says which
of them already lay there and showed; a corner that showed was not the one held. It knows nothing of what a hand looks
like, and a shadow does not fool it. Weak where the card is dropped, or a hand hides most of it until it lets go.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from vision.types import Array, Image

_PATCH = 1.05
"""Half a template's side, in radii of a decoration. Judged."""
_SLACK = 0.9
"""Radii by which a card may still slide under the fingers, or the camera sway. Judged."""
_SHOWS, _CHANCE = 0.75, 0.45
"""The correlation above which a corner shows, and the one that unrelated patches reach. Measured."""
_AS_GOOD, _COVERED = 0.85, 0.62
"""A corner's correlation as a share of the best corner's, if it shows too and if it is covered. Measured."""
_OPEN, _OTHER_CARD = 0.9, 0.12
"""How far all corners show on a card that lies open, and by what correlation another card matches worse. Judged."""
_LEAST_FRAMES, _MOST_FRAMES = 3, 5
"""A hand that only sweeps off the card is gone sooner than the first; after the second it is on its way elsewhere.
Judged."""
_SHARPNESS = 7.0
"""Nats between a corner that was covered and one that showed. Measured."""


def _correlations(picture: Image, templates: Image, xy: Array, radius: float) -> Array:
    """(corners, shifts): how well what `templates` has at each corner matches the picture."""
    side, slack = 2 * max(2, round(_PATCH * radius)) + 1, max(1, round(_SLACK * radius))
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
    """For each corner, at the one shift that suits them best."""
    maps = _correlations(picture, final, xy, radius)
    return np.asarray(maps[:, (maps.clip(_CHANCE) ** 2).sum(axis=0).argmax()])


def shows(picture: Image, final: Image, xy: Array, radius: float) -> int:
    """How many corners of the card in `final` show in the picture."""
    return int((_likeness(picture, final, xy, radius) > (1 + _SHOWS) / 2).sum())


def pinch(pictures: Sequence[Image], before: Image, xy: Array, radius: float) -> Array:
    """For each corner, the likelihood ratio if the card was held there. The last picture shows it open."""
    seen: list[tuple[Array, float]] = []
    for picture in pictures[:-1]:
        matches = _likeness(picture, pictures[-1], xy, radius)
        if matches.max() < _SHOWS:
            continue
        # What matches the pile as it was may be the card before.
        old = _correlations(picture, before, xy, radius)
        is_new = matches > old[:, old.shape[1] // 2]
        showing = np.interp(matches / matches.max(), (_COVERED, _AS_GOOD), (0, 1)) * is_new
        if showing.min() > _OPEN:
            break
        if showing.max() == 1:
            seen.append((showing, float(matches.max())))
    # A card that was missed may have lain there in between, and looked a little like this one.
    best = min(sorted(match for _, match in seen)[-_LEAST_FRAMES:], default=0)
    held = [showing for showing, match in seen if match > best - _OTHER_CARD][:_MOST_FRAMES]
    if len(held) < _LEAST_FRAMES:
        return np.ones(len(xy))
    # An arm that passes later uncovers the corners one by one, so a corner is ruled out only if it always showed.
    odds = np.exp(-_SHARPNESS * np.min(held, axis=0))
    return np.asarray(odds / odds.mean())
