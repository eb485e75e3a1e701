"""Find the card in a photo: its decorations first, then the edges around all of them, then which way is up."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from calibration import outline
from vision.frames.images import resized
from vision.locating.reference import spacing, transformed
from vision.networks import network
from vision.networks.detector import Decorations, Survey
from vision.networks.planes import DETECTOR_RADIUS
from vision.networks.planes import DetectorPlane as Plane
from vision.types import Array, Image

LEAST_SPACES = 12
_FIRST_LOOKS = (400, 620, 950, 1400)
"""The photo's longer side in each. The detector knows decorations from about 0.7 to 1.4 times its usual size.
The last is tried only if the others show little."""
_NEIGHBOURS, _NEXT_TIER = 6.5, 2.2
"""Radii within which decorations are neighbours, and how many times that far a second group may be the other tier."""
_AMID = 1.6
"""Spaces within which a decoration has two neighbours on the track, if it is one of them."""


def off_the_deck(found: Decorations) -> Decorations:
    """Without the playing cards' decorations. Each one's nearest neighbours have a say.

    Four spaces in a square can look like a playing card, but no playing card lies in the midst of the track.
    """
    if len(found) < 5:
        return found
    gaps = np.linalg.norm(found.xy[:, None] - found.xy, axis=2)
    off = found.values[:, Plane.ON_DECK].clip(-3, 3)[np.argsort(gaps, axis=1)[:, :4]] @ np.array([2, 1, 1, 1]) < 0
    if (track := off & (found.chance > 0.8)).sum() >= LEAST_SPACES:
        off |= (gaps[:, track] < _AMID * spacing(found.xy[track])).sum(axis=1) >= 2
    return found[off]


def _fancy(found: Decorations) -> Array:
    """How surely each is a heart, flower or butterfly. A spotted cloth has only circles."""
    return found.chance * found.kinds[:, 1:].max(axis=1)


def _on_the_cake(found: Decorations) -> Decorations:
    found = off_the_deck(found)
    if len(found) < 3:
        return found
    gaps = np.linalg.norm(found.xy[:, None] - found.xy, axis=2)
    radius = float(np.median(found.radius[_fancy(found) >= np.median(_fancy(found))]))
    fancy = _fancy(found) > 0.4
    reach = max(_NEIGHBOURS * radius, 1.6 * spacing(found.xy[fancy]) if fancy.sum() > 5 else 0)
    # A circle belongs to the track only between other kinds.
    amid = np.sort(np.where(fancy, gaps, np.inf), axis=1)[:, 1] < reach
    linked = (gaps < reach) & amid & amid[:, None] & (fancy | fancy[:, None])
    _, group = connected_components(linked)
    merits = np.bincount(group, _fancy(found))
    main = group == merits.argmax()
    near = np.unique(group[gaps[main].min(axis=0) < _NEXT_TIER * reach])
    return found[main | np.isin(group, near[(merits[near] > 1.8) & (np.bincount(group)[near] > 4)])]


def _upright(corners: Array, found: Decorations, photo_size: tuple[int, ...]) -> Array:
    """Turn the corners so that the drawings stand up, the goals are at the top and the cake is widest below."""

    def merit(turned: Array) -> float:
        size = outline.card_size(turned, photo_size)
        xy, tip = (
            transformed(p, outline.to_card(turned, size)) for p in (found.xy, found.xy + found.values[:, Plane.UP])
        )
        x, y = ((xy - xy.mean(axis=0)) / xy.std(axis=0)).T
        stands = (xy - tip)[:, 1].mean() * spacing(found.xy) / spacing(xy)
        goals = -float(np.average(y, weights=network.chance(found.values[:, Plane.GOAL]) ** 2 + 1e-4))
        return float(3 * stands + 0.5 * goals + 4 * (np.abs(x) * y).mean() + 6 * (xy[:, 1].mean() / size[1] - 0.5))

    return max((np.roll(corners, turn, axis=0) for turn in range(4)), key=merit)


def find_card(photo: Image) -> tuple[Array, float] | None:
    """The card's corners, upright, and the radius of its decorations as a share of the card's diagonal."""
    looks: list[Decorations] = []
    for side in _FIRST_LOOKS:
        if len(looks) < 3 or max(_fancy(look).sum() for look in looks) < LEAST_SPACES:
            looks.append(_on_the_cake(Survey.of(photo, side / max(photo.shape[:2])).decorations(0.5)))
    best = max(looks, key=lambda look: _fancy(look).sum())
    if _fancy(best).sum() < LEAST_SPACES / 2:
        return None
    radius = float(np.median(best.radius))
    zoom, margin = DETECTOR_RADIUS / radius, 8 * spacing(best.xy)
    low, high = np.maximum(best.xy.min(axis=0) - margin, 0).astype(int), (best.xy.max(axis=0) + margin).astype(int)
    close = resized(photo[low[1] : high[1], low[0] : high[0]], zoom)
    survey = Survey.of(close, 1, careful=True)
    found = _on_the_cake(survey.decorations(0.5))
    if len(found) < LEAST_SPACES:
        return None
    corners = outline.find_corners(close, survey.plane(Plane.EDGE, close.shape[1::-1]), found.xy)
    corners = _upright(corners, found, close.shape[1::-1])
    share = float(np.median(found.radius) / np.linalg.norm(corners[2:] - corners[:2], axis=1).mean())
    return (corners + 0.5) / zoom - 0.5 + low, share
