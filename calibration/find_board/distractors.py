"""Tell the track's decorations from those of the deck, of wrapping paper, and of further copies of the board."""

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from skimage.transform import AffineTransform

from calibration.find_spaces.paper import grounds
from vision.locating.reference import spacing
from vision.networks.detector import LEAST_SPACES, Decorations
from vision.types import Array, Image

_FEWEST_IN_A_PATTERN = 24
"""A wrapping paper shows at least this many motifs."""
_NEXT_MOTIF, _SAME_GROUND = 1.6, 8.0
"""Its motifs lie within this many times their usual distance, on colours whose CIE76 difference is below the second."""
_BETWEEN_COPIES, _COINCIDES = 0.9, 0.35
"""Two copies are at least this many spaces apart. Laid on each other, their decorations meet within the second."""
_SAME_TRACK = 0.7
"""A copy repeats at least this share of the decorations in place and kind. By chance it would be a quarter."""
_NEIGHBOUR_RADII, _NEXT_TIER = 6.5, 2.2
"""Decorations are neighbours within this many radii. The other tier may be this many times as far away."""
_NO_CIRCLE, _NON_CIRCLES_IN_A_TIER, _FEWEST_IN_A_TIER = 0.4, 1.8, 5
"""A decoration is no circle from this probability on.

A tier has at least the second number of such decorations, and the third number in all.
"""


def not_a_circle(found: Decorations) -> Array:
    """Return how surely each decoration is a heart, flower or butterfly. A spotted cloth has only circles."""
    return found.chance * found.kinds[:, 1:].max(axis=1)


def _on_one_ground(found: Decorations, picture: Image) -> Array:
    """Return a label for each decoration. Neighbours share it if the colour around them is the same."""
    gaps, colours = cdist(found.xy, found.xy), grounds(picture, found.xy, found.radius)
    nearest = np.sort(gaps, axis=1)[:, min(2, len(found) - 1)]
    is_near = gaps < _NEXT_MOTIF * np.minimum(nearest, nearest[:, None])
    return np.asarray(connected_components(is_near & (cdist(colours, colours) < _SAME_GROUND))[1])


def _is_paper(xy: Array, others_xy: Array, size: tuple[int, ...]) -> bool:
    """Return whether motifs at these places run off the picture on every side, or lie all around a card's."""
    pitch, outline = spacing(xy), cv2.convexHull(xy.astype(np.float32))
    if max(*xy.min(axis=0), *(size - xy.max(axis=0))) < pitch:
        return True
    is_inside = np.array([cv2.pointPolygonTest(outline, point, False) > 0 for point in others_xy.tolist()], bool)
    return bool((cdist(others_xy[is_inside], xy).min(axis=1) > _NEXT_MOTIF * pitch).sum() >= LEAST_SPACES)


def in_a_pattern(found: Decorations, picture: Image) -> Array:
    """Return which decorations belong to a cloth or a wrapping paper, whatever its motifs."""
    labels, pattern = _on_one_ground(found, picture), np.zeros(len(found), bool)
    for label in np.flatnonzero(np.bincount(labels) >= _FEWEST_IN_A_PATTERN):
        own = labels == label
        pattern |= own & _is_paper(found.xy[own], found.xy[~own], picture.shape[1::-1])
    if not pattern.any():
        return pattern
    # A motif that the card's edge cuts has another colour around it, but still lies among the others.
    nearest = np.argsort(cdist(found.xy, found.xy), axis=1)[:, 1:3]
    return np.asarray(pattern | pattern[nearest].all(axis=1))


def _repeats(one: Decorations, other: Decorations, pitch: float) -> bool:
    """Return whether `other` is a copy of `one`, after one step of iterative closest points with an affine map."""
    gaps = cdist(one.xy - one.xy.mean(axis=0) + other.xy.mean(axis=0), other.xy)
    nearer = gaps.min(axis=1) <= np.quantile(gaps.min(axis=1), _SAME_TRACK)
    fit = AffineTransform.from_estimate(one.xy[nearer], other.xy[gaps.argmin(axis=1)][nearer])
    if not fit:
        return False
    gaps = cdist(fit(one.xy), other.xy)
    same_kind = one.kinds.argmax(axis=1) == other.kinds.argmax(axis=1)[gaps.argmin(axis=1)]
    return bool((same_kind & (gaps.min(axis=1) < _COINCIDES * pitch)).sum() > _SAME_TRACK * max(len(one), len(other)))


def _first_copy(found: Decorations, along: Array) -> Array | None:
    """Return which decorations belong to the first of several copies side by side in this direction, or None."""
    places, pitch = found.xy @ along, spacing(found.xy)
    ranked = np.sort(places)
    for copies in range(2, len(found) // (2 * LEAST_SPACES) + 1):
        size = len(found) // copies
        slack = size // 5
        cut = size - slack + int(np.diff(ranked)[size - slack : size + slack].argmax())
        first = places <= ranked[cut]
        second = ~first & (places <= ranked[min(2 * cut + 1, len(found) - 1)])
        if ranked[cut + 1] - ranked[cut] > _BETWEEN_COPIES * pitch and _repeats(found[first], found[second], pitch):
            return first
    return None


def one_copy(found: Decorations) -> Array:
    """Return which decorations belong to one board, on a sheet that may hold several copies."""
    kept = np.ones(len(found), bool)
    if len(found) < 4 * LEAST_SPACES:
        return kept
    turn = np.radians(cv2.minAreaRect(found.xy.astype(np.float32))[2])
    for along in np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]):
        if (first := _first_copy(found[kept], along)) is not None:
            kept[kept] = first
    return kept


def on_one_cake(found: Decorations) -> Decorations:
    """Return the largest group of neighbours, and those near it that may be the other tier."""
    if len(found) < 3:
        return found
    gaps, chances = cdist(found.xy, found.xy), not_a_circle(found)
    radius, is_no_circle = float(np.median(found.radius[chances >= np.median(chances)])), chances > _NO_CIRCLE
    reach = _NEIGHBOUR_RADII * radius
    # A circle belongs to the track only between other kinds.
    amid = np.sort(np.where(is_no_circle, gaps, np.inf), axis=1)[:, 1] < reach
    _, group = connected_components((gaps < reach) & amid & amid[:, None] & (is_no_circle | is_no_circle[:, None]))
    merits = np.bincount(group, chances)
    main = group == merits.argmax()
    near = np.unique(group[gaps[main].min(axis=0) < _NEXT_TIER * reach])
    tiers = near[(merits[near] > _NON_CIRCLES_IN_A_TIER) & (np.bincount(group)[near] >= _FEWEST_IN_A_TIER)]
    return found[main | np.isin(group, tiers)]
