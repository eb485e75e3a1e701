"""Mend a draft from one tap: add a decoration and find its look-alikes, or end the track elsewhere.

What the owner has drawn by hand stays. Lengths are in radii of a decoration.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np
from msgspec import structs
from scipy.spatial.distance import cdist
from skimage.feature import peak_local_max

from calibration.boards.layout import MAX_SPACES, kind_names
from calibration.editing.draft import Draft, DraftSpace, as_points
from calibration.find_route import tiers
from calibration.find_route.route import KEPT, Stops, find_route, other_way
from calibration.find_spaces import goals, kinds
from calibration.find_spaces.candidates import Artwork, Candidates
from calibration.find_spaces.paper import on_the_paper
from calibration.propose import GOAL_SIZE, completed
from common.errors import InputError
from common.names import KIND_NAMES
from vision.chances import LIKELY, SURE
from vision.frames.images import resized
from vision.networks import matcher
from vision.networks.detector import LEAST_SPACES
from vision.types import Array, Image

_ALIKE, _RECOGNISED = 0.86, 0.8
"""Two embeddings are copies of one drawing above the first cosine. A tapped decoration is named above the second.

Both were measured.
"""
_TEMPLATE_RADIUS, _TEMPLATE_TURN, _LEAST_CORRELATION, _MOST_CANDIDATES = 7, 15, 0.55, 60
"""The template has a radius of this many pixels, and is turned in steps of this many degrees.

A match needs this correlation, and this many of the best matches are kept.
"""
_TAP, _DISTINCT, _AMID = 1.3, 1.7, 5.0
"""A tap means a decoration within `_TAP`, and two candidates are the same one within `_DISTINCT`.

A new space within `_AMID` of the track is inserted between its neighbours.
"""
_ROUTE_SECONDS = 0.4
"""The solver gets this many seconds, so that a tap is answered within a second."""


def _edges(picture: Image) -> Array:
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.8)
    return np.sqrt(np.sqrt((cv2.Sobel(smooth, -1, 1, 0) ** 2 + cv2.Sobel(smooth, -1, 0, 1) ** 2).sum(axis=2)))


def _correlated(art: Artwork, xy: Array) -> Array:
    """Return the places where the edges around `xy` occur again, at any rotation.

    This finds drawings that the detector does not know.
    """
    zoom, side = _TEMPLATE_RADIUS / art.radius, 2 * _TEMPLATE_RADIUS + 3
    edges, centre = _edges(resized(art.picture, zoom)), (xy + 0.5) * zoom - 0.5
    best = np.zeros(np.array(edges.shape) - side + 1, np.float32)
    for angle in range(0, 360, _TEMPLATE_TURN):
        place: Array = cv2.getRotationMatrix2D(tuple(centre.tolist()), angle, 1)
        place[:, 2] += side // 2 - centre
        template = cv2.warpAffine(edges, place, (side, side))
        best = np.maximum(best, cv2.matchTemplate(edges, template, cv2.TM_CCOEFF_NORMED))
    peaks = peak_local_max(best, side // 2, _LEAST_CORRELATION, num_peaks=_MOST_CANDIDATES, exclude_border=False)
    return np.asarray((peaks[:, ::-1] + side // 2 + 0.5) / zoom - 0.5)


def _xy(spaces: Sequence[DraftSpace]) -> Array:
    return np.reshape([(space.x, space.y) for space in spaces], (-1, 2))


def _least_detour(xy: Array, new: Array, first: int = 0) -> tuple[int, int]:
    """Return the index at which a point lengthens the track least, and its nearer neighbour there.

    The index is `first` or later, and comes before the goals.
    """
    gaps = np.linalg.norm(xy - new, axis=1)
    detours = np.append(gaps[0], gaps[:-1] + gaps[1:] - np.linalg.norm(np.diff(xy, axis=0), axis=1))
    at = first + int(detours[first:-1].argmin())
    return at, at if at == 0 or gaps[at] < gaps[at - 1] else at - 1


def _inserted(spaces: list[DraftSpace], new: DraftSpace) -> list[DraftSpace]:
    """Insert a space where it lengthens the track least, on the tier of its nearer neighbour."""
    at, neighbour = _least_detour(_xy(spaces), _xy([new])[0])
    return [*spaces[:at], structs.replace(new, tier=spaces[neighbour].tier), *spaces[at:]]


def _with_ends_moved(
    spaces: list[DraftSpace], xy: Array, first: int | None, last: Sequence[int]
) -> tuple[list[int], int]:
    """Return the track's order with a new start and new goals, and the number of its spaces on the lower tier.

    The nearer goal comes first. A space that is an end no longer goes back between its neighbours.
    """
    start = [] if first is None or first in last else [first]
    plain = [index for index in range(len(spaces)) if index not in (*start, *last)]
    old_goals = [index for index, space in enumerate(spaces) if len(space.kinds) == 2]
    # A start that is new to the track comes after them in `spaces`, and only goes before the old one.
    displaces_start = bool(start) and start[0] < max(old_goals, default=len(spaces))
    former = [index for index in plain if index in old_goals or (displaces_start and index == 0)]
    kept = [index for index in plain if index not in former]
    order = [*start, *kept, *sorted(last, key=lambda goal: float(np.linalg.norm(xy[goal] - xy[kept[-1]])))]
    lower = {*start, *(index for index in kept if spaces[index].tier == "lower")}
    for index in former:
        at, neighbour = _least_detour(xy[order], xy[index], first=1)
        lower |= {index} if order[neighbour] in lower else set()
        order.insert(at, index)
    return order, len(lower)


@dataclass
class Amendment:
    art: Artwork
    draft: Draft

    def _apart(self, xy: Array, others: Array, radii: float) -> Array:
        return cdist(xy, others).min(axis=1, initial=np.inf) > radii * self.art.radius

    def _snapped(self, xy: Array) -> Array:
        for near in (self.draft.spaces_xy(), self.art.candidates.xy):
            gaps = np.linalg.norm(near - xy, axis=1)
            if gaps.min(initial=np.inf) < _TAP * self.art.radius:
                return near[gaps.argmin()]
        return xy

    def _examples(self, spaces: Sequence[DraftSpace], candidates: Candidates) -> Array:
        plain = [KIND_NAMES.index(space.kinds[0]) if len(space.kinds) == 1 else -1 for space in spaces]
        return kinds.examples_of(candidates, np.array(plain))

    def _new(self, xy: Array, kind: int, *, unsure: bool = False) -> DraftSpace:
        x, y = as_points(xy[None])[0]
        return DraftSpace(x, y, round(self.art.radius, 1), "lower", kind_names([kind]), unsure=unsure)

    def _look_alikes(self, xy: Array, examples: Array, kind: int) -> Candidates:
        art, more = self.art, _correlated(self.art, xy[0])
        others = art.candidates.joined(art.at(more[self._apart(more, art.candidates.xy, _TAP)]))
        taken = np.reshape([*self.draft.spaces_xy(), *xy, *self.draft.dismissed], (-1, 2))
        others = others[self._apart(others.xy, taken, _DISTINCT) & (others.goal < 0)]
        likely = art.candidates.xy[art.candidates.chance > LIKELY]
        others = others[~on_the_paper(art.picture, others.xy, likely, art.radius)]
        fits = others.embeddings @ examples.T
        # A candidate that is more like another of the four drawings is left for a tap on that one.
        return others[(fits[:, kind] > _ALIKE) & (fits.argmax(axis=1) == kind) & (others.beside < LIKELY)]

    def _with_more(self, added: list[DraftSpace], examples: Array) -> Draft:
        """Add spaces to the draft.

        A single near one goes between its neighbours; otherwise the route is found again.
        """
        spaces = list(self.draft.spaces)
        if len(spaces) + len(added) > MAX_SPACES:
            raise InputError("A board can have %(limit)d spaces at most.", limit=MAX_SPACES)
        fits_in = len(added) == 1 and not self._apart(_xy(added), _xy(spaces), _AMID).any()
        if len(spaces) < LEAST_SPACES or not (fits_in or self.draft.route_by_hand):
            draft = self._arranged(spaces + added)
        else:
            draft = structs.replace(self.draft, spaces=tuple(reduce(_inserted, added, spaces)))
            draft = completed(draft, self.art, examples)
        return self._offering(draft, np.reshape(self.draft.spare, (-1, 2)))

    def _offering(self, draft: Draft, xy: Array) -> Draft:
        """Offer these places too, unless the draft has a space or an offer there."""
        new = xy[self._apart(xy, np.reshape([*draft.spare, *draft.spaces_xy()], (-1, 2)), _DISTINCT)]
        return structs.replace(draft, spare=(*draft.spare, *as_points(new))[:MAX_SPACES])

    def with_alike(self, tap: Array, kind: str | None) -> Draft | None:
        """Add the tapped decoration as a space. Return None if it is like no known drawing and no `kind` is given.

        Others like it are only offered, unless the track has none of that kind yet.
        """
        art, spaces, xy = self.art, self.draft.spaces, self._snapped(tap)[None]
        if not self._apart(xy, _xy(spaces), 1)[0]:
            return self.draft
        tapped, examples = art.at(xy), self._examples(spaces, art.at(_xy(spaces)))
        fits = examples @ tapped.embeddings[0]
        if kind is None and fits.max() < _RECOGNISED:
            return None
        index = int(fits.argmax()) if kind is None else KIND_NAMES.index(kind)
        examples[index] = matcher.normalised(examples[index] + tapped.embeddings[0])
        others, new = self._look_alikes(xy, examples, index), self._new(xy[0], index)
        if not any(space.kinds == new.kinds for space in spaces):
            alike = [
                self._new(at, index, unsure=bool(p < LIKELY)) for at, p in zip(others.xy, others.chance, strict=True)
            ]
            return self._with_more([new, *alike], examples)
        return self._offering(self._with_more([new], examples), others.xy)

    def with_spares(self) -> Draft:
        """Add every decoration that the draft offers as a space."""
        if not self.draft.spare:
            return self.draft
        spare = self.art.at(np.array(self.draft.spare))
        examples = self._examples(self.draft.spaces, self.art.at(self.draft.spaces_xy()))
        chances = kinds.chances(spare, examples)
        unsure = (chances.max(axis=1) < SURE) | (spare.chance < LIKELY)
        added = [
            self._new(xy, int(kind), unsure=bool(doubt))
            for xy, kind, doubt in zip(spare.xy, chances.argmax(axis=1), unsure, strict=True)
        ]
        return self._with_more(added, examples)

    def with_ends(self, start: Array | None, ends: Array) -> Draft:
        """Make the track run from `start` to the goals at `ends`, of which none, one or both may be given.

        An end that is not given stays as it is, or is guessed.
        """
        taps = [self._snapped(xy) for xy in (*ends, *([] if start is None else [start]))]
        spaces = self._without_stray_ends(np.array(taps), start=start is not None, goals=len(ends) > 0)
        for xy in taps:
            if self._apart(xy[None], _xy(spaces), 1)[0]:
                new = self._new(xy, 0, unsure=bool(self._is_unseen(xy[None])[0]))
                spaces.append(structs.replace(new, is_new_end=True))
        if len(spaces) > MAX_SPACES:
            raise InputError("A board can have %(limit)d spaces at most.", limit=MAX_SPACES)
        chosen = cdist(taps, _xy(spaces)).argmin(axis=1).tolist()
        return self._arranged(spaces, None if start is None else chosen[-1], chosen[: len(ends)])

    def _is_unseen(self, xy: Array) -> Array:
        return self._apart(xy, self.art.candidates.xy, _TAP)

    def _without_stray_ends(self, taps: Array, *, start: bool, goals: bool) -> list[DraftSpace]:
        """Return the spaces without any that only a tap on an end has added, if that end now moves elsewhere."""
        spaces, xy = self.draft.spaces, self.draft.spaces_xy()
        is_replaced = [goals if len(space.kinds) == 2 else start and index == 0 for index, space in enumerate(spaces)]
        is_stray = self._apart(xy, taps, 1) & np.array(is_replaced, bool)
        return [space for space, stray in zip(spaces, is_stray, strict=True) if not (stray and space.is_new_end)]

    def _arranged(self, spaces: list[DraftSpace], first: int | None = None, tapped: Sequence[int] = ()) -> Draft:
        """Put these spaces in track order.

        Unused candidates may join them as goals, unless two goals were `tapped` or only the `first` space is new.
        """
        old_goals = [index for index, space in enumerate(spaces) if len(space.kinds) == 2]
        given = tapped or (old_goals[-2:] if first is not None else ())
        art, draft, own = self.art, self.draft, self.art.at(_xy(spaces))
        examples = self._examples(spaces, own)
        if len(spaces) < LEAST_SPACES or len({space.kinds for space in spaces if len(space.kinds) == 1}) < 4:
            return structs.replace(draft, spaces=tuple(spaces))
        spare = art.candidates[self._apart(art.candidates.xy, own.xy, _DISTINCT)]
        spare = spare[spare.goal > 0]
        spare = spare if len(spaces) <= MAX_SPACES - 2 else spare[:0]
        candidates = own.joined(spare)
        pairs = goals.likely_pairs(candidates, tuple(dict.fromkeys(given)))
        if draft.route_by_hand and len(draft.spaces) >= LEAST_SPACES:
            order, lower = _with_ends_moved(spaces, candidates.xy, first, max(pairs, key=pairs.__getitem__))
        else:
            score = np.append(np.full(len(own), KEPT), spare.chance)
            is_circle = np.array([space.kinds == ("circle",) for space in spaces] + [False] * len(spare))
            route = find_route(art, Stops(candidates.xy, score, is_circle, pairs, first), _ROUTE_SECONDS)
            if not set(route.order) >= set(range(len(spaces))):
                return structs.replace(draft, spaces=tuple(spaces), route_unsure=True)
            order, lower = route.order, tiers.lower_count(art, candidates.xy[route.order])
            rival = other_way(art, candidates.xy, route, lower, _ROUTE_SECONDS / 4)
            draft = structs.replace(draft, route_unsure=not route.is_sure, other_way=as_points(rival))
        track = [spaces[index] if index < len(spaces) else self._new(candidates.xy[index], 0) for index in order]
        if tapped or sorted(order[-2:]) != old_goals:
            is_tapped = np.isin(order[-2:], tapped) & ~self._is_unseen(candidates.xy[order[-2:]])
            track = self._with_goals(track, candidates[np.array(order)], examples, is_tapped)
        track = [structs.replace(space, tier="lower" if i < lower else "upper") for i, space in enumerate(track)]
        return completed(structs.replace(draft, spaces=tuple(track)), art, examples)

    def _with_goals(
        self, track: list[DraftSpace], candidates: Candidates, examples: Array, given: Array
    ) -> list[DraftSpace]:
        """Make the last two spaces goals, and all others plain spaces."""
        radius, chances = round(self.art.radius, 1), kinds.chances(candidates, examples)
        is_unsure = (chances.max(axis=1) < SURE) | (candidates.chance < LIKELY)
        plain = [
            space if len(space.kinds) == 1 else structs.replace(space, kinds=kind_names([kind]), r=radius, unsure=doubt)
            for space, kind, doubt in zip(track[:-2], chances.argmax(axis=1), is_unsure.tolist(), strict=False)
        ]
        pairs, chance = goals.kinds_of(candidates[-2:], examples)
        is_goal = ((candidates[-2:].goal > 0) & ~self._is_unseen(candidates.xy[-2:])) | given
        ends = [
            space
            if len(space.kinds) == 2 and not space.unsure
            else structs.replace(space, kinds=kind_names(pair), r=radius * GOAL_SIZE, unsure=chance < SURE or not sure)
            for space, pair, sure in zip(track[-2:], pairs, is_goal.tolist(), strict=True)
        ]
        return plain + ends
