"""From one photo to a proposed board."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.sparse.csgraph import connected_components

from calibration import kinds, outline, route
from calibration.draft import Corners, Draft, DraftSpace, Point, as_points
from calibration.layout import KindName
from common.names import KIND_NAMES
from vision import network
from vision.images import resized
from vision.planes import SCOUT_RADIUS
from vision.planes import ScoutPlane as Plane
from vision.reference import spacing, transformed
from vision.scout import Decorations, Survey
from vision.types import Array, Image

_FIRST_LOOKS = (340, 500, 740, 1100)
_LEAST_SPACES = _RINGS = 12


@dataclass(frozen=True)
class _Sighting:
    found: Decorations
    merit: float


def _track_among(found: Decorations) -> _Sighting:
    """The group of neighbours with the most hearts, flowers and butterflies. A spotted cloth has only circles."""
    if len(found) < 3:
        return _Sighting(found, 0)
    reach = 6.5 * np.minimum(found.radius[:, None], found.radius)
    _, group = connected_components(np.linalg.norm(found.xy[:, None] - found.xy, axis=2) < reach)
    merits = np.bincount(group, found.chance * found.kinds[:, 1:].max(axis=1))
    return _Sighting(found[group == merits.argmax()], float(merits.max()))


def _without_strays(found: Decorations) -> Decorations:
    """Drop lone dots of the tablecloth that lie near the card, for finding its edges."""
    fancy = found.kinds[:, 1:].max(axis=1) > 0.5
    if fancy.sum() < 3:
        return found
    gaps = np.linalg.norm(found.xy[:, None] - found.xy[fancy], axis=2)
    return found[np.sort(gaps, axis=1)[:, 1] < 1.7 * spacing(found.xy)]


def _upright(corners: Array, found: Decorations, photo_size: tuple[int, ...]) -> Array:
    """Turn the corners so that the drawings stand up, the goals are at the top and the cake is widest below."""

    def merit(turned: Array) -> float:
        size = outline.card_size(turned, photo_size)
        xy, tip = (
            transformed(p, outline.to_card(turned, size)) for p in (found.xy, found.xy + found.values[:, Plane.UP])
        )
        x, y = ((xy - xy.mean(axis=0)) / xy.std(axis=0)).T
        stands = (xy - tip)[:, 1].mean() * spacing(found.xy) / spacing(xy)
        goals = -y[list(np.argsort(-found.values[:, Plane.GOAL])[:2])].mean()
        return float(3 * stands + 0.5 * goals + 2 * (np.abs(x) * y).mean() + 4 * (xy[:, 1].mean() / size[1] - 0.5))

    return max((np.roll(corners, turn, axis=0) for turn in range(4)), key=merit)


def _find_card(photo: Image) -> tuple[Array, float] | None:
    """The card's corners, upright, and the radius of its decorations as a share of the card's diagonal."""
    looks = [_track_among(Survey.of(photo, side / max(photo.shape[:2])).decorations(0.5)) for side in _FIRST_LOOKS]
    best = max(looks, key=lambda look: look.merit)
    if best.merit < _LEAST_SPACES / 2:
        return None
    zoom = SCOUT_RADIUS / float(np.median(best.found.radius))
    margin = 8 * spacing(best.found.xy)
    low, high = (
        np.maximum(best.found.xy.min(axis=0) - margin, 0).astype(int),
        (best.found.xy.max(axis=0) + margin).astype(int),
    )
    close = resized(photo[low[1] : high[1], low[0] : high[0]], zoom)
    survey = Survey.of(close, 1, careful=True)
    found = _without_strays(_track_among(survey.decorations(0.5)).found)
    if len(found) < _LEAST_SPACES:
        return None
    corners = outline.find_corners(close, survey.plane(Plane.EDGE, close.shape[1::-1]), found.xy)
    corners = _upright(corners, found, close.shape[1::-1])
    share = float(np.median(found.radius) / np.linalg.norm(corners[2:] - corners[:2], axis=1).mean())
    return (corners + 0.5) / zoom - 0.5 + low, share


def _pen_marks(track: Decorations) -> Array:
    """(spaces, 2): which are circled, and which filled. A card mostly has no rings, or all twelve."""
    chances = network.chance(track.values[:, Plane.CIRCLED : Plane.FILLED + 1])
    chances[-2:] = 0
    inked = chances.max(axis=1)
    clear = (inked > 0.5).sum()
    least = 0.95 if clear < 3 else 0.5 if clear < 8 else np.clip(np.sort(inked)[-_RINGS], 0.002, 0.5)
    return (chances >= least) & (chances == inked[:, None])


def _spaces_on(card: Image, radius: float) -> tuple[DraftSpace, ...]:
    survey = Survey.of(card, 1.08 * SCOUT_RADIUS / radius, careful=True)
    found = _track_among(survey.decorations(0.12)).found
    found = found[np.argsort(-found.chance)[:120]]
    if (found.chance > 0.5).sum() < _LEAST_SPACES:
        return ()
    alike, radius = kinds.likeness(card, found), float(np.median(found.radius))
    twins = np.sort(alike, axis=1)[:, -3]
    worth = 0.5 + 4 * found.chance + 4 * np.clip(twins - 0.6, -0.1, 0.3) - 4 * np.abs(np.log(found.radius / radius))
    goals = kinds.find_goals(found)
    # A goal's two drawings are sometimes found again on their own.
    to_goal = np.linalg.norm(found.xy[:, None] - found.xy[list(goals)], axis=2).min(axis=1)
    worth[(to_goal > 0) & (to_goal < 0.72 * spacing(found.xy))] = -10
    links = survey.plane(Plane.LINK, card.shape[1::-1])
    order = np.array(route.find_route(found.xy, worth, found.kinds[:, 0], goals, links), int)
    if len(order) < _LEAST_SPACES:
        return ()
    found = found[order]
    named, sure = kinds.name_kinds(card, found, alike[np.ix_(order, order)])
    lower, (circled, filled) = route.lower_tier_count(card, found.xy), _pen_marks(found).T
    return tuple(
        DraftSpace(
            x,
            y,
            round(radius * (1 if len(named[i]) == 1 else 1.35), 1),
            "lower" if i < lower else "upper",
            tuple(cast(KindName, KIND_NAMES[kind]) for kind in named[i]),
            unsure=bool(min(sure[i], found.chance[i] + 0.3) < 0.9 or filled[i]),
            circled=bool(circled[i]),
            filled=bool(filled[i]),
        )
        for i, (x, y) in enumerate(as_points(found.xy.clip(0, card.shape[1::-1])))
    )


def _top_above(spaces: tuple[DraftSpace, ...], size: tuple[int, int]) -> tuple[Point, ...]:
    """A generous box over the upper tier: too large a top costs nothing, too small a one loses a pawn."""
    if spaces:
        pitch = spacing(np.array([(s.x, s.y) for s in spaces]))
        upper = np.array([(s.x, s.y) for s in spaces if s.tier == "upper"])
        left, bottom = upper.min(axis=0) - (0.8 * pitch, 0.55 * pitch)
        right, top = upper[:, 0].max() + 0.8 * pitch, bottom - 2.4 * pitch
    else:
        left, top, right, bottom = np.array([0.3, 0.03, 0.7, 0.25]) * (*size, *size)
    return as_points(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]).clip(0, size))


def propose(photo: Image, corners: Array | None = None) -> Draft:
    """Find the card, unless its `corners` are given, and its track. The draft has no spaces if none were found."""
    photo_size, shares = photo.shape[1::-1], [0.015, 0.021, 0.03]
    if corners is None and (card := _find_card(photo)):
        corners, shares = card[0], [card[1]]
    elif corners is None:
        corners, shares = outline.whole(photo_size), []
    size = outline.card_size(corners, photo_size)
    picture = outline.straightened(photo, corners, size)
    attempts = [_spaces_on(picture, share * float(np.hypot(*size))) for share in shares]
    spaces = max(attempts, key=lambda spaces: sum(not space.unsure for space in spaces), default=())
    return Draft(cast(Corners, as_points(corners)), size, spaces, _top_above(spaces, size))
