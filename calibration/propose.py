"""From one photo to a proposed board."""

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
from msgspec import structs

from calibration import kinds, outline, route, tiers
from calibration.cake import LEAST_SPACES, find_card
from calibration.draft import Corners, Draft, DraftSpace, as_points
from calibration.finds import MOST_FINDS, Card, Finds
from calibration.layout import KindName
from common.errors import InputError
from common.names import KIND_NAMES
from vision.frames.images import Photo
from vision.locating.reference import spacing
from vision.networks.detector import Survey
from vision.networks.planes import DETECTOR_RADIUS
from vision.types import Array, Image

GOAL_SIZE = 1.35
_RINGS = 12
_SURE = 0.95
_SHARES = (0.015, 0.021, 0.03)
"""The radius of a decoration over the card's diagonal, where nothing is known of it."""


def names(indices: Sequence[int]) -> tuple[KindName, ...]:
    return tuple(cast(KindName, KIND_NAMES[index]) for index in indices)


def _pen_marks(track: Finds) -> Array:
    """(spaces, 2): which are circled, and which filled. A card has no rings, or about twelve.

    What every decoration has, such as the rim of a plaque, is print.
    """
    chances = track.ink
    chances[-2:] = 0
    inked = chances.max(axis=1)
    clear = (inked > 0.5).sum()
    faintest = min(0.01, 5 * float(np.median(inked)))
    least = 0.97 if clear < 3 else 0.6 if clear < 7 else np.clip(np.sort(inked)[-_RINGS], faintest, 0.9)
    return (chances >= least) & (chances == inked[:, None]) & (clear < 0.7 * len(inked))


def likeness(finds: Finds, examples: Array) -> Array:
    """How like one of the four drawings each is: 1 as most are, 0 as the drawings are like each other."""
    fits = (finds.embeddings @ examples.T).max(axis=1)
    usual, stranger = np.quantile(fits, 0.7), (examples @ examples.T)[np.triu_indices(4, 1)].mean()
    return (fits - stranger) / max(usual - stranger, 0.1)


def worth(finds: Finds, examples: Array) -> Array:
    """How long a detour, in spaces, the route should make for each."""
    changed = np.maximum(finds.ink.max(axis=1), finds.goal > 0)
    alike = np.maximum(likeness(finds, examples), 0.75 * changed).clip(0, 0.95)
    sure = finds.xy[finds.chance >= min(0.5, np.median(finds.chance))]
    apart = np.sort(np.linalg.norm(finds.xy[:, None] - sure, axis=2), axis=1)[:, min(2, len(sure) - 1)] / spacing(sure)
    strange = 4 * np.maximum(np.abs(np.log(finds.size)) - 0.12, 0) + 2 * np.clip(apart - 1.5, 0, 1)
    return 4.5 * finds.chance + 7 * (alike - 0.75) - strange


def spaces_of(card: Card, track: Finds, examples: Array) -> tuple[DraftSpace, ...]:
    """The finds, which are in track order and end with the goals, as spaces."""
    chances, (pairs, goals_right) = kinds.chances(track[:-2], examples), kinds.goal_kinds(card, track[-2:], examples)
    lower, (circled, filled) = tiers.lower_count(card, track.xy), _pen_marks(track).T
    named = [(int(kind),) for kind in chances.argmax(axis=1)] + pairs
    alike, looks_like_goal = likeness(track, examples), kinds.goal_likeness(track, examples) > 0
    sure = np.append((chances.max(axis=1) > _SURE) & (alike[:-2] > 0.55), [goals_right > _SURE] * 2)
    sure &= (track.chance > 0.4) & ~filled & (looks_like_goal == (np.arange(len(track)) >= len(track) - 2))
    return tuple(
        DraftSpace(
            x,
            y,
            round(card.radius * (1 if len(named[i]) == 1 else GOAL_SIZE), 1),
            "lower" if i < lower else "upper",
            names(named[i]),
            unsure=not sure[i],
            circled=bool(circled[i]),
            filled=bool(filled[i]),
        )
        for i, (x, y) in enumerate(as_points(track.xy.clip(0, card.picture.shape[1::-1])))
    )


def completed(
    draft: Draft, card: Card, spaces: tuple[DraftSpace, ...], examples: Array, *, keep_top: bool = False
) -> Draft:
    """The draft with these spaces, a top over them, and the look-alikes that they leave unused."""
    xy = np.array([(space.x, space.y) for space in spaces]).reshape(-1, 2)
    pitch, finds, spare = spacing(xy) if len(xy) > 1 else 3 * card.radius, card.finds, np.zeros((0, 2))
    if len(xy) and len(finds):
        apart = np.linalg.norm(finds.xy[:, None] - xy, axis=2).min(axis=1) / pitch
        spare = finds.xy[(apart > 0.7) & (finds.chance > 0.4) & (worth(finds, examples) > 2.5)]
    top = tiers.top_above(xy[[space.tier == "upper" for space in spaces]], pitch, draft.size)
    return structs.replace(draft, spaces=spaces, top=draft.top if keep_top else as_points(top), spare=as_points(spare))


def _with_track(draft: Draft, card: Card) -> Draft:
    finds = card.finds
    if (finds.chance > 0.5).sum() < LEAST_SPACES:
        return draft
    if (finds.chance > 0.5).sum() >= MOST_FINDS:
        raise InputError(
            "I see more decorations than the limit of %(limit)d. Photograph one board by itself, on a plain table.",
            limit=MOST_FINDS,
        )
    examples = kinds.find_examples(finds)
    goals, worths = kinds.find_goals(finds, examples), worth(finds, examples)
    order, is_printed = route.find_route(card, finds.xy, worths, kinds.chances(finds, examples)[:, 0], goals)
    if len(order) < LEAST_SPACES:
        return draft
    track = finds[np.array(order)]
    examples = kinds.find_examples(track[:-2])
    return completed(
        structs.replace(draft, route_unsure=not is_printed), card, spaces_of(card, track, examples), examples
    )


def survey_card(picture: Image, radius: float | None) -> Card:
    """With no `radius` for its decorations, a few are tried."""
    if radius is None:
        diagonal = float(np.hypot(*picture.shape[:2]))
        tried = [Survey.of(picture, DETECTOR_RADIUS / (share * diagonal)).decorations(0.5) for share in _SHARES]
        best = max(tried, key=lambda found: found.chance.sum())
        radius = float(np.median(best.radius)) if len(best) else _SHARES[1] * diagonal
    return Card.of(picture, radius)


def propose(photo: Image, corners: Array | None = None) -> Draft:
    """Find the card, unless its `corners` are given, and its track. The draft has no spaces if none were found."""
    photo_size, found = photo.shape[1::-1], find_card(photo) if corners is None else None
    outer = found[0] if found else outline.whole(photo_size) if corners is None else corners
    size = outline.card_size(outer, photo_size)
    empty = Draft(cast(Corners, as_points(outer)), size, (), as_points(tiers.top_above(np.zeros((0, 2)), 1, size)))
    if found is None and corners is None:
        return empty
    radius = found[1] * float(np.hypot(*size)) if found else None
    return _with_track(empty, survey_card(outline.straightened(photo, outer, size), radius))


def best_proposal(pages: Iterable[Photo]) -> tuple[Photo, Draft]:
    """From the first page that shows a track, or else the first."""
    first = None
    for page in pages:
        draft = propose(page.picture)
        if draft.spaces:
            return page, draft
        first = first or (page, draft)
    assert first is not None
    return first
