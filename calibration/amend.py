"""Mend a draft from one tap: add a decoration and find its look-alikes, or end the track elsewhere.

What the owner has drawn by hand stays. Lengths are in radii of a decoration.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from msgspec import structs
from scipy.spatial.distance import cdist

from calibration import goals, kinds, tiers
from calibration.crowd import LEAST_SPACES
from calibration.draft import Draft, DraftSpace, as_points
from calibration.finds import LIKELY, Artwork, Finds
from calibration.layout import MAX_SPACES, kind_names
from calibration.propose import GOAL_SIZE, SURE, completed
from calibration.route import Stops, find_route
from common.errors import InputError
from common.names import KIND_NAMES
from vision.frames.images import resized
from vision.networks import matcher
from vision.types import Array, Image

_ALIKE, _RECOGNISED = 0.86, 0.8
"""The cosine from which two embeddings are copies of one drawing, and from which a tapped one is named. Measured."""
_TEMPLATE_RADIUS, _TEMPLATE_TURN, _LEAST_CORRELATION, _MOST_CANDIDATES = 7, 15, 0.55, 60
"""Pixels, degrees between the turns that are tried, and what counts as a match. Judged."""
_TAP, _DISTINCT, _AMID = 1.3, 1.7, 5.0
"""Within these, a tap means a decoration; two finds are one; and a new space belongs between the others."""
_MAY_BE_A_GOAL, _SURELY_A_GOAL = -1.0, 1.0
"""Logits."""
_KEPT, _OPTIONAL = 50.0, 0.5
"""The worth of a space that the route must not leave out, and of a find that it may end on."""
_ROUTE_SECONDS = 0.4


def _edges(picture: Image) -> Array:
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.8)
    return np.sqrt(np.sqrt((cv2.Sobel(smooth, -1, 1, 0) ** 2 + cv2.Sobel(smooth, -1, 0, 1) ** 2).sum(axis=2)))


def _correlated(art: Artwork, xy: Array) -> Array:
    """Where the edges around `xy` occur again at any turn. This finds drawings that the detector does not know."""
    zoom, side = _TEMPLATE_RADIUS / art.radius, 2 * _TEMPLATE_RADIUS + 3
    edges, centre = _edges(resized(art.picture, zoom)), (xy + 0.5) * zoom - 0.5
    best = np.zeros(np.array(edges.shape) - side + 1, np.float32)
    for angle in range(0, 360, _TEMPLATE_TURN):
        place: Array = cv2.getRotationMatrix2D(tuple(centre.tolist()), angle, 1)
        place[:, 2] += side // 2 - centre
        template = cv2.warpAffine(edges, place, (side, side))
        best = np.maximum(best, cv2.matchTemplate(edges, template, cv2.TM_CCOEFF_NORMED))
    rows, columns = np.nonzero((best >= cv2.dilate(best, np.ones((side, side)))) & (best > _LEAST_CORRELATION))
    order = np.argsort(-best[rows, columns])[:_MOST_CANDIDATES]
    return (np.column_stack([columns, rows])[order] + side // 2 + 0.5) / zoom - 0.5


def _xy(spaces: Sequence[DraftSpace]) -> Array:
    return np.reshape([(space.x, space.y) for space in spaces], (-1, 2))


def _inserted(spaces: list[DraftSpace], new: DraftSpace) -> list[DraftSpace]:
    """Where it makes the least detour before the goals, on the tier of its nearer neighbour."""
    xy = _xy(spaces)
    gaps = np.linalg.norm(xy - (new.x, new.y), axis=1)
    detours = np.append(gaps[0], gaps[:-1] + gaps[1:] - np.linalg.norm(np.diff(xy, axis=0), axis=1))
    at = int(detours[:-1].argmin())
    neighbour = at if at == 0 or gaps[at] < gaps[at - 1] else at - 1
    return [*spaces[:at], structs.replace(new, tier=spaces[neighbour].tier), *spaces[at:]]


def _with_ends_moved(xy: Array, first: int | None, last: Sequence[int]) -> list[int]:
    """The order as it is, but for these ends. The nearer goal comes first."""
    order = [index for index in range(len(xy)) if index != first and index not in last]
    ends = sorted(last, key=lambda goal: float(np.linalg.norm(xy[goal] - xy[order[-1]])))
    return [*([] if first is None or first in last else [first]), *order, *ends]


@dataclass
class Amendment:
    art: Artwork
    draft: Draft

    def _apart(self, xy: Array, others: Array, radii: float) -> Array:
        return cdist(xy, others).min(axis=1, initial=np.inf) > radii * self.art.radius

    def _snapped(self, xy: Array) -> Array:
        for near in (self.draft.spaces_xy(), self.art.finds.xy):
            gaps = np.linalg.norm(near - xy, axis=1)
            if gaps.min(initial=np.inf) < _TAP * self.art.radius:
                return near[gaps.argmin()]
        return xy

    def _examples(self, spaces: Sequence[DraftSpace], finds: Finds) -> Array:
        plain = [KIND_NAMES.index(space.kinds[0]) if len(space.kinds) == 1 else -1 for space in spaces]
        return kinds.examples_of(finds, np.array(plain))

    def _new(self, xy: Array, kind: int, *, unsure: bool = False) -> DraftSpace:
        x, y = as_points(xy[None])[0]
        return DraftSpace(x, y, round(self.art.radius, 1), "lower", kind_names([kind]), unsure=unsure)

    def _look_alikes(self, xy: Array, examples: Array, kind: int) -> Finds:
        art, more = self.art, _correlated(self.art, xy[0])
        others = art.finds.joined(art.at(more[self._apart(more, art.finds.xy, _TAP)]))
        taken = np.reshape([*self.draft.spaces_xy(), *xy, *self.draft.dismissed], (-1, 2))
        others = others[self._apart(others.xy, taken, _DISTINCT) & (others.goal < _SURELY_A_GOAL)]
        fits = others.embeddings @ examples.T
        # A find that is more like another of the four drawings is left for a tap on that one.
        return others[(fits[:, kind] > _ALIKE) & (fits.argmax(axis=1) == kind) & (others.beside < LIKELY)]

    def _with_more(self, added: list[DraftSpace], examples: Array) -> Draft:
        """A few spaces go between their neighbours. For more, or far ones, the route is found anew."""
        spaces = list(self.draft.spaces)
        if len(spaces) + len(added) > MAX_SPACES:
            raise InputError("A board can have %(limit)d spaces at most.", limit=MAX_SPACES)
        fits_in = len(added) == 1 and not self._apart(_xy(added), _xy(spaces), _AMID).any()
        if len(spaces) < LEAST_SPACES or not (fits_in or self.draft.route_by_hand):
            return self._arranged(spaces + added)
        for space in added:
            spaces = _inserted(spaces, space)
        return completed(structs.replace(self.draft, spaces=tuple(spaces)), self.art, examples)

    def with_alike(self, tap: Array, kind: str | None) -> Draft | None:
        """The tapped decoration as a space. None if it needs a `kind`, being like none.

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
        draft = self._with_more([new], examples)
        offered = others.xy[self._apart(others.xy, np.reshape([*draft.spare, *_xy(draft.spaces)], (-1, 2)), 1)]
        return structs.replace(draft, spare=(*draft.spare, *as_points(offered))[:MAX_SPACES])

    def with_spares(self) -> Draft:
        """All that is offered as spaces."""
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
        """The track from that `start` to those goals: none, one or both. What is not given stays or is guessed."""
        spaces = list(self.draft.spaces)
        taps = [self._snapped(xy) for xy in (*ends, *([] if start is None else [start]))]
        for xy in taps:
            if self._apart(xy[None], _xy(spaces), 1)[0]:
                spaces.append(self._new(xy, 0))
        if len(spaces) > MAX_SPACES:
            raise InputError("A board can have %(limit)d spaces at most.", limit=MAX_SPACES)
        chosen = cdist(taps, _xy(spaces)).argmin(axis=1).tolist()
        old_goals = [index for index, space in enumerate(spaces) if len(space.kinds) == 2]
        return self._arranged(spaces, None if start is None else chosen[-1], chosen[: len(ends)] or old_goals[-2:])

    def _arranged(self, spaces: list[DraftSpace], first: int | None = None, given: Sequence[int] = ()) -> Draft:
        """These spaces in track order. Unused finds may join them as goals, unless both are `given`."""
        art, draft, own = self.art, self.draft, self.art.at(_xy(spaces))
        examples = self._examples(spaces, own)
        if len(spaces) < LEAST_SPACES or len({space.kinds for space in spaces if len(space.kinds) == 1}) < 4:
            return structs.replace(draft, spaces=tuple(spaces))
        spare = art.finds[self._apart(art.finds.xy, own.xy, _DISTINCT)]
        spare = spare[goals.likeness(spare, examples) > _MAY_BE_A_GOAL]
        spare = spare if len(spaces) <= MAX_SPACES - 2 else spare[:0]
        finds = own.joined(spare)
        pairs = goals.candidates(finds, examples, tuple(dict.fromkeys(given)))
        if draft.route_by_hand and len(draft.spaces) >= LEAST_SPACES:
            last = max(pairs, key=pairs.__getitem__)
            order = [i for i in _with_ends_moved(finds.xy, first, last) if i < len(own) or i in last]
            lower = sum(index < len(draft.spaces) and spaces[index].tier == "lower" for index in order[:-2])
        else:
            worth = np.where(np.arange(len(finds)) < len(own), _KEPT, _OPTIONAL)
            is_circle = np.array([space.kinds == ("circle",) for space in spaces] + [False] * len(spare))
            route = find_route(art, Stops(finds.xy, worth, is_circle, pairs, first), _ROUTE_SECONDS)
            if not set(route.order) >= set(range(len(spaces))):
                return structs.replace(draft, spaces=tuple(spaces), route_unsure=True)
            order, lower = route.order, tiers.lower_count(art, finds.xy[route.order])
            draft = structs.replace(draft, route_unsure=not route.is_sure, other_way=as_points(finds.xy[route.rival]))
        track = [spaces[index] if index < len(spaces) else self._new(finds.xy[index], 0) for index in order]
        track = self._with_goals(track, finds[np.array(order)], examples, [index in given for index in order[-2:]])
        track = [structs.replace(space, tier="lower" if i < lower else "upper") for i, space in enumerate(track)]
        return completed(structs.replace(draft, spaces=tuple(track)), art, examples)

    def _with_goals(
        self, track: list[DraftSpace], finds: Finds, examples: Array, given: list[bool]
    ) -> list[DraftSpace]:
        """The last two spaces as goals, and no others."""
        radius, guesses = round(self.art.radius, 1), kinds.chances(finds, examples).argmax(axis=1)
        plain = [
            space if len(space.kinds) == 1 else structs.replace(space, kinds=kind_names([kind]), r=radius, unsure=False)
            for space, kind in zip(track[:-2], guesses, strict=False)
        ]
        pairs, chance = goals.kinds_of(self.art, finds[-2:], examples)
        is_goal = (goals.likeness(finds[-2:], examples) > 0) | given
        ends = [
            space
            if len(space.kinds) == 2 and not space.unsure
            else structs.replace(space, kinds=kind_names(pair), r=radius * GOAL_SIZE, unsure=chance < SURE or not sure)
            for space, pair, sure in zip(track[-2:], pairs, is_goal.tolist(), strict=True)
        ]
        return plain + ends
