"""Propose a board from one photo, by running the steps of teaching in order. Lengths and scores are in spaces."""

from collections.abc import Callable, Iterable
from typing import cast

import cv2
import numpy as np
from msgspec import structs
from scipy.spatial.distance import cdist

from calibration.boards.layout import MAX_SPACES, kind_names
from calibration.editing import doubts
from calibration.editing.draft import Corners, Draft, DraftSpace, as_points
from calibration.find_board import outline
from calibration.find_board.corners import find_board
from calibration.find_route import tiers
from calibration.find_route.route import Stops, find_route, other_way
from calibration.find_spaces import goals, kinds
from calibration.find_spaces.candidates import Artwork, Candidates
from calibration.find_spaces.deck import find_deck
from common.errors import InputError
from vision.chances import LIKELY, SURE
from vision.frames.images import Photo
from vision.locating.reference import spacing
from vision.networks.detector import LEAST_SPACES, PYRAMID, DetectorOutput, pawns_in
from vision.networks.planes import DETECTOR_RADIUS
from vision.types import Array, Image

Progress = Callable[[float], object]
"""It is told which share of the steps is done."""

GOAL_SIZE = 1.35
"""A goal's radius, over that of a plain space."""
_ROUTE_SECONDS = 8.0
"""The solver gets at most this many seconds. An ordinary board needs a tenth of that."""
_RINGS, _SOME_RINGS, _PRINTED_RIMS = 12, 3, 0.7
"""A used board has `_RINGS` rings, and `_SOME_RINGS` clear ones show that it is used.

If more than the share `_PRINTED_RIMS` of the spaces seem ringed, those rings are printed.
"""
_LONE_INK, _PLAIN_INK, _FAINT_INK, _ABOVE_PRINT = 0.97, 0.9, 0.01, 3
"""On an unused board a space counts as inked from the probability `_LONE_INK`.

On a used one, `_PLAIN_INK` is always enough. The likeliest twelve also count if they reach `_FAINT_INK`, and
`_ABOVE_PRINT` times the median.
"""
_FOUND, _ALIKE, _USUAL_LIKENESS, _MOST_LIKENESS = 4.5, 7.0, 0.75, 0.95
"""The weights of the detector's probability and of the likeness to the four drawings.

A likeness above the usual one adds to the score, up to the most.
"""
_USUAL_SIZE, _ODD_SIZE, _USUAL_GAP, _LONELY, _BESIDE = 0.12, 4.0, 1.5, 2.0, 8.0
"""Penalties: `_ODD_SIZE` for the log of a size beyond `_USUAL_SIZE`, `_LONELY` for a second neighbour further away than
`_USUAL_GAP`, and `_BESIDE` for lying beside the cake.
"""
_IN_STEP, _OUT_OF_STEP, _FAINT, _NEAREST = 1.3, 0.45, 0.25, 24
"""A candidate gains `_IN_STEP` for each row or column that it continues to within `_OUT_OF_STEP`.

The gain shrinks below the probability `_FAINT`. Only the `_NEAREST` decorations are tried.
"""
_LEAST_LIKENESS, _MAYBE_BESIDE, _MAYBE_FILLED, _SURE_UNDER_INK = 0.55, 0.2, 0.1, 0.999
"""The owner is asked to check a space whose likeness is below the first value.

So too if it may be beside the cake or filled in, or is circled and its kind is less sure than the last value.
"""
_PARTLY_HIDDEN = 0.2
"""A decoration is drawn anew if pawns hide this share of it. With twice as much, the owner is asked for its kind."""
_LEAST_SIDE = 200
"""A smaller picture, in pixels of its longer side, cannot show a board."""
_UNUSED, _OFFERED_SCORE = 0.7, 1.0
"""A candidate further than this from every space is unused. It is offered to the owner from this score on."""


def _pen_marks(track: Candidates) -> Array:
    """Return which spaces are circled and which are filled, as (spaces, 2). A board has no rings, or about twelve.

    What every decoration has, such as the rim of a plaque, is print.
    """
    chances = track.ink
    chances[-2:] = 0
    inked = chances.max(axis=1)
    clear = (inked > LIKELY).sum()
    faintest = max(_FAINT_INK, _ABOVE_PRINT * float(np.median(inked)))
    least = _LONE_INK if clear < _SOME_RINGS else min(max(np.sort(inked)[-_RINGS], faintest), _PLAIN_INK)
    return (chances >= least) & (chances == inked[:, None]) & (clear < _PRINTED_RIMS * len(inked))


def _in_step(xy: Array, sure_xy: Array) -> Array:
    """Count the lines, up to two, in which each point continues two sure points or lies midway between them."""
    offsets = (sure_xy - xy[:, None]) @ np.array([1, 1j]) / spacing(sure_xy)
    near = np.take_along_axis(offsets, np.argsort(np.abs(offsets), axis=1)[:, :_NEAREST], axis=1)
    is_next = (np.abs(near) > _UNUSED) & (np.abs(near) < _USUAL_GAP)
    misses = np.minimum(*(np.abs(factor * near[..., None] - near[:, None]).min(axis=2) for factor in (2, -1)))
    in_line, is_level = is_next & (misses < _OUT_OF_STEP), np.abs(near.real) > np.abs(near.imag)
    return np.asarray((in_line & is_level).any(axis=1).astype(int) + (in_line & ~is_level).any(axis=1))


def score(candidates: Candidates, examples: Array) -> Array:
    """Score each candidate by the detour that the route should make for it.

    A good one lies on the cake, is evenly spaced, and looks like the others.
    """
    is_altered = np.maximum.reduce([candidates.ink.max(axis=1), candidates.goal > 0, candidates.under_a_pawn])
    alike = np.maximum(kinds.likeness(candidates, examples), _USUAL_LIKENESS * is_altered).clip(0, _MOST_LIKENESS)
    by_looks = _FOUND * candidates.chance + _ALIKE * (alike - _USUAL_LIKENESS)
    sure = candidates.sure_xy
    apart = np.sort(cdist(candidates.xy, sure), axis=1)[:, min(2, len(sure) - 1)] / spacing(sure)
    odd_size = np.maximum(np.abs(np.log(candidates.size)) - _USUAL_SIZE, 0) * (1 - is_altered)
    by_looks += _IN_STEP * _in_step(candidates.xy, sure) * np.minimum(candidates.on_cake / _FAINT, 1)
    return by_looks - _ODD_SIZE * odd_size - _LONELY * np.clip(apart - _USUAL_GAP, 0, 1) - _BESIDE * candidates.beside


def _spaces(art: Artwork, track: Candidates, examples: Array, pawns_xy: Array) -> tuple[DraftSpace, ...]:
    """Turn the candidates, which are in track order and end with the goals, into spaces."""
    chances, (pairs, goals_right) = kinds.chances(track[:-2], examples), goals.kinds_of(track[-2:], examples)
    lower, (circled, filled) = tiers.lower_count(art, track.xy), _pen_marks(track).T
    pitch = spacing(track.xy)
    behind = art.hidden_share(track.xy)
    # A scribble can pass for a pawn, so nothing counts as hidden unless a plain pawn shows that a race is on.
    behind *= (cdist(track.xy[behind > _PARTLY_HIDDEN], pawns_xy) < _USUAL_GAP * pitch).any()
    hidden = (behind > _PARTLY_HIDDEN) & (np.arange(len(track)) < len(track) - 2)
    circled, filled = circled & ~hidden, filled & ~hidden
    named = [(int(kind),) for kind in chances.argmax(axis=1)] + pairs
    is_plain = (chances.max(axis=1) > np.where((circled | hidden)[:-2], _SURE_UNDER_INK, SURE)) & (
        kinds.likeness(track, examples)[:-2] > _LEAST_LIKENESS
    )
    sure = np.append(is_plain, [goals_right > SURE] * 2) & ~filled & (behind < 2 * _PARTLY_HIDDEN)
    sure[:-2] &= (track.ink[:-2, 1] < _MAYBE_FILLED) | ~(circled | filled).any()
    sure &= (track.chance > LIKELY) & (track.beside < _MAYBE_BESIDE)
    is_goal, looks_like_one = np.arange(len(track)) >= len(track) - 2, track.goal > 0
    sure &= looks_like_one == is_goal
    # A false goal has taken the place of one nearby.
    sure &= cdist(track.xy, track.xy[is_goal & ~looks_like_one]).min(axis=1, initial=np.inf) > _USUAL_GAP * pitch
    sure &= kinds.named_surely(track[:-2], chances.argmax(axis=1))
    return tuple(
        DraftSpace(
            x,
            y,
            round(art.radius * (1 if len(named[i]) == 1 else GOAL_SIZE), 1),
            "lower" if i < lower else "upper",
            kind_names(named[i]),
            unsure=not sure[i],
            circled=bool(circled[i]),
            filled=bool(filled[i]),
            hidden=bool(hidden[i]),
        )
        for i, (x, y) in enumerate(as_points(track.xy.clip(0, art.picture.shape[1::-1])))
    )


def completed(draft: Draft, art: Artwork, examples: Array) -> Draft:
    """Give the draft a top, and offer what its track may lack: unused look-alikes, and gaps in the route."""
    xy, candidates, pitch = draft.spaces_xy(), art.candidates, draft.pitch
    spare = doubts.gaps(xy, draft.is_upper())
    if len(candidates) > 1:
        is_unused = cdist(candidates.xy, xy).min(axis=1, initial=np.inf) > _UNUSED * pitch
        unused = candidates.xy[is_unused & (score(candidates, examples) > _OFFERED_SCORE)]
        spare = np.vstack([unused, spare[cdist(spare, unused).min(axis=1, initial=np.inf) > _UNUSED * pitch]])
    spare = spare[cdist(spare, np.reshape(draft.dismissed, (-1, 2))).min(axis=1, initial=np.inf) > art.radius]
    top = draft.top if draft.top_by_hand else as_points(tiers.top_above(xy[draft.is_upper()], pitch, draft.size))
    return structs.replace(draft, top=top, spare=as_points(spare[:MAX_SPACES]))


def with_track(draft: Draft, art: Artwork) -> tuple[Draft, Array]:
    """Return the draft with its track, and the four drawings. The draft is unchanged if the board shows no track."""
    candidates, nothing = art.candidates, np.zeros(0)
    likely = int((candidates.chance > LIKELY).sum())
    if likely < LEAST_SPACES:
        return draft, nothing
    if likely > MAX_SPACES:
        raise InputError(
            "I see more decorations than the limit of %(limit)d. Photograph one board by itself, on a plain table.",
            limit=MAX_SPACES,
        )
    examples = kinds.find_examples(candidates)
    is_circle = kinds.chances(candidates, examples)[:, 0]
    stops = Stops(candidates.xy, score(candidates, examples), is_circle, goals.likely_pairs(candidates))
    route = find_route(art, stops, _ROUTE_SECONDS)
    if not LEAST_SPACES <= len(route.order) <= MAX_SPACES:
        return draft, nothing
    track = candidates[np.array(route.order)]
    examples = kinds.find_examples(track[:-2])
    pawns_xy = np.reshape([points.mean(axis=0) for points in pawns_in(art.output)], (-1, 2))
    spaces = _spaces(art, track, examples, pawns_xy)
    lower = sum(space.tier == "lower" for space in spaces)
    draft = structs.replace(
        draft,
        spaces=spaces,
        route_unsure=not route.is_sure,
        other_way=as_points(other_way(art, candidates.xy, route, lower, _ROUTE_SECONDS / 4)),
    )
    draft = completed(draft, art, examples)
    # A balloon beside the cake may pass for a pawn, and so may a figure on top of one that is not in play.
    cake = cv2.convexHull(np.vstack([track.xy, draft.top]).astype(np.float32))
    on_the_cake = [cv2.pointPolygonTest(cake, xy, True) > -draft.pitch for xy in pawns_xy.tolist()]
    is_in_play = any(space.hidden for space in spaces)
    return structs.replace(draft, pawns=as_points(pawns_xy[on_the_cake][:MAX_SPACES]) if is_in_play else ()), examples


def detect_artwork(picture: Image, radius: float | None) -> Artwork:
    """Run the networks on an upright board. If the `radius` of its decorations is not given, a few sizes are tried."""
    if radius is None:
        tried = [DetectorOutput.of(picture, side / max(picture.shape)).decorations(LIKELY) for side in PYRAMID]
        best = max(tried, key=lambda found: found.chance.sum())
        radius = float(np.median(best.radius)) if len(best) else DETECTOR_RADIUS * max(picture.shape) / PYRAMID[1]
    return Artwork.of(picture, radius)


def propose(photo: Image, corners: Array | None = None, progress: Progress = lambda _: None) -> Draft:
    """Find the board, unless its `corners` are given, and its track. The draft has no spaces if none were found."""
    progress(0)
    photo_size, found = photo.shape[1::-1], find_board(photo) if corners is None else None
    outer = found.corners if found else outline.photo_corners(photo_size) if corners is None else corners
    size = outline.board_size(outer, photo_size)
    empty = Draft(cast(Corners, as_points(outer)), size, (), as_points(tiers.top_above(np.zeros((0, 2)), 1, size)))
    if found is None and corners is None:
        return empty
    progress(1 / 4)
    radius = found.radius * float(np.hypot(*size)) if found else None
    art = detect_artwork(outline.straightened(photo, outer, size), radius)
    progress(2 / 4)
    draft, examples = with_track(empty, art)
    progress(3 / 4)
    return structs.replace(draft, deck=find_deck(photo, draft, art.radius, examples)) if draft.spaces else draft


def best_proposal(pages: Iterable[Photo], progress: Progress = lambda _: None) -> tuple[Photo, Draft]:
    """Propose a board from the first page that shows a track, or else from the first page."""
    first = None
    for page in pages:
        draft = propose(page.picture, None, progress)
        if draft.spaces:
            return page, draft
        first = first or (page, draft)
    assert first is not None
    if max(size := first[0].picture.shape[1::-1]) < _LEAST_SIDE:
        raise InputError(
            "The picture is too small: it has only %(width)d × %(height)d pixels.", width=size[0], height=size[1]
        )
    return first
