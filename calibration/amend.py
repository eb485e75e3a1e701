"""Mend a draft from one tap: find a decoration's look-alikes, or end the track elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from msgspec import structs

from calibration import kinds, route, tiers
from calibration.cake import LEAST_SPACES
from calibration.draft import Draft, DraftSpace, as_points
from calibration.finds import Card, Finds
from calibration.layout import MAX_SPACES
from calibration.propose import GOAL_SIZE, completed, names
from common.names import KIND_NAMES
from vision.frames.images import resized
from vision.networks import matcher
from vision.types import Array, Image

_ALIKE = 0.86
"""The cosine from which two embeddings are copies of one drawing. Measured."""
_TEMPLATE_RADIUS, _LEAST_CORRELATION, _MOST_CANDIDATES = 7, 0.55, 60
_KEPT = 50.0
"""The worth of a space that the route must not leave out."""


def _edges(picture: Image) -> Array:
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.8)
    return np.sqrt(np.sqrt((cv2.Sobel(smooth, -1, 1, 0) ** 2 + cv2.Sobel(smooth, -1, 0, 1) ** 2).sum(axis=2)))


def _correlated(card: Card, xy: Array) -> Array:
    """Where the edges around `xy` occur again at any turn. This finds drawings that the detector does not know."""
    zoom, side = _TEMPLATE_RADIUS / card.radius, 2 * _TEMPLATE_RADIUS + 3
    edges, centre = _edges(resized(card.picture, zoom)), (xy + 0.5) * zoom - 0.5
    best = np.zeros(np.array(edges.shape) - side + 1, np.float32)
    for angle in range(0, 360, 15):
        place: Array = cv2.getRotationMatrix2D(tuple(centre.tolist()), angle, 1)
        place[:, 2] += side // 2 - centre
        best = np.maximum(
            best, cv2.matchTemplate(edges, cv2.warpAffine(edges, place, (side, side)), cv2.TM_CCOEFF_NORMED)
        )
    rows, columns = np.nonzero((best >= cv2.dilate(best, np.ones((side, side)))) & (best > _LEAST_CORRELATION))
    order = np.argsort(-best[rows, columns])[:_MOST_CANDIDATES]
    return (np.column_stack([columns, rows])[order] + side // 2 + 0.5) / zoom - 0.5


def _apart(xy: Array, others: Array, least: float) -> Array:
    return np.linalg.norm(xy[:, None] - others, axis=2).min(axis=1, initial=np.inf) > least


@dataclass
class Amendment:
    card: Card
    draft: Draft

    def _snapped(self, xy: Array) -> Array:
        for near in (self.draft.spaces_xy(), self.card.finds.xy):
            gaps = np.linalg.norm(near - xy, axis=1)
            if gaps.min(initial=np.inf) < 1.3 * self.card.radius:
                return near[gaps.argmin()]
        return xy

    def _examples(self, spaces: Sequence[DraftSpace], finds: Finds) -> Array:
        return kinds.examples_of(
            finds, np.array([KIND_NAMES.index(s.kinds[0]) if len(s.kinds) == 1 else -1 for s in spaces])
        )

    def _new(self, xy: Array, kind: int, *, unsure: bool = False) -> DraftSpace:
        return DraftSpace(*as_points(xy[None])[0], round(self.card.radius, 1), "lower", names([kind]), unsure=unsure)

    def with_alike(self, tap: Array, kind: str | None) -> Draft | None:
        """The tapped decoration as a space. None if it needs a `kind`, being like none.

        Others like it are only offered, unless the track has none of that kind yet.
        """
        card, spaces, used = self.card, list(self.draft.spaces), self.draft.spaces_xy()
        xy = self._snapped(tap)[None]
        if not _apart(xy, used, card.radius)[0]:
            return self.draft
        tapped, examples = card.at(xy), self._examples(spaces, card.at(used))
        fits = examples @ tapped.embeddings[0]
        if kind is None and fits.max() < _ALIKE - 0.06:
            return None
        index = int(fits.argmax()) if kind is None else KIND_NAMES.index(kind)
        examples[index] = matcher.normalised(examples[index] + tapped.embeddings[0])
        more = _correlated(card, xy[0])
        others = card.finds.joined(card.at(more[_apart(more, card.finds.xy, 1.2 * card.radius)]))
        others = others[_apart(others.xy, np.vstack([used, xy]), 1.7 * card.radius) & (others.goal < 1)]
        fits = others.embeddings @ examples.T
        # A find that is far more like another of the four drawings is left for a tap on that one.
        like = (fits[:, index] > _ALIKE) & (fits.argmax(axis=1) == index)
        added = [self._new(xy[0], index)]
        added += [self._new(others.xy[i], index, unsure=bool(others.chance[i] < 0.4)) for i in np.flatnonzero(like)]
        added = added[: MAX_SPACES - len(spaces)]
        has_kind = any(space.kinds == names([index]) for space in spaces)
        if has_kind and len(spaces) >= LEAST_SPACES and _is_amid(added[:1], used, card.radius):
            spaces = _inserted(spaces, added[0]) if added else spaces
            draft = completed(self.draft, card, tuple(spaces), examples, keep_top=True)
            offered = others.xy[like & _apart(others.xy, np.reshape(draft.spare, (-1, 2)), card.radius)]
            return structs.replace(draft, spare=(*draft.spare, *as_points(offered)))
        return self._arranged(spaces + added)

    def with_spares(self) -> Draft:
        """All that is offered as spaces."""
        spaces, xy = list(self.draft.spaces), np.reshape(self.draft.spare, (-1, 2))
        if not len(xy):
            return self.draft
        examples = self._examples(spaces, self.card.at(self.draft.spaces_xy()))
        guesses = kinds.chances(self.card.at(xy), examples).argmax(axis=1)
        added = [self._new(place, int(kind)) for place, kind in zip(xy, guesses, strict=True)]
        return self._arranged((spaces + added)[:MAX_SPACES])

    def with_ends(self, start: Array | None, goals: Array) -> Draft:
        """The track from that `start` to those `goals`: none, one or both. What is not given stays or is guessed."""
        spaces, taps = (
            list(self.draft.spaces),
            [self._snapped(xy) for xy in (*goals, *([] if start is None else [start]))],
        )
        for xy in taps:
            if _apart(xy[None], np.array([(s.x, s.y) for s in spaces]).reshape(-1, 2), self.card.radius)[0]:
                spaces.append(self._new(xy, 0))
        at = np.array([(space.x, space.y) for space in spaces])
        chosen = [int(np.linalg.norm(at - xy, axis=1).argmin()) for xy in taps]
        old_goals = [i for i, space in enumerate(spaces) if len(space.kinds) == 2]
        return self._arranged(spaces, None if start is None else chosen[-1], chosen[: len(goals)] or old_goals[-2:])

    def _arranged(self, spaces: list[DraftSpace], first: int | None = None, goals: Sequence[int] = ()) -> Draft:
        """These spaces in track order. Unused finds may join them as goals."""
        card, xy = self.card, np.array([(space.x, space.y) for space in spaces])
        own = card.at(xy)
        examples = self._examples(spaces, own)
        if len(spaces) < LEAST_SPACES or len({space.kinds for space in spaces if len(space.kinds) == 1}) < 4:
            return structs.replace(self.draft, spaces=tuple(spaces))
        spare = card.finds[_apart(card.finds.xy, xy, 1.7 * card.radius)]
        spare = spare[kinds.goal_likeness(spare, examples) > -1] if len(spare) else spare
        finds = own.joined(spare)
        pairs = kinds.find_goals(finds, examples, tuple(dict.fromkeys(goals)))
        worth = np.where(np.arange(len(finds)) < len(own), _KEPT, 0.5)
        is_circle = np.array([space.kinds == ("circle",) for space in spaces] + [False] * len(spare))
        order, is_printed = route.find_route(card, finds.xy, worth, is_circle, pairs, first)
        if len(order) < len(spaces):
            return structs.replace(self.draft, spaces=tuple(spaces), route_unsure=True)
        track = finds[np.array(order)]
        (ends, sure), guesses = (
            kinds.goal_kinds(card, track[-2:], examples),
            kinds.chances(track, examples).argmax(axis=1),
        )
        lower, result = tiers.lower_count(card, track.xy), []
        for place, index in enumerate(order):
            space = spaces[index] if index < len(spaces) else self._new(finds.xy[index], 0)
            if place >= len(order) - 2 and (len(space.kinds) == 1 or space.unsure):
                doubt = sure < 0.95 or (index not in goals and kinds.goal_likeness(track, examples)[place] < 0)
                space = structs.replace(
                    space, kinds=names(ends[place - len(order)]), r=card.radius * GOAL_SIZE, unsure=bool(doubt)
                )
            elif place < len(order) - 2 and len(space.kinds) == 2:
                space = structs.replace(space, kinds=names([guesses[place]]), r=card.radius, unsure=False)
            result.append(structs.replace(space, tier="lower" if place < lower else "upper"))
        return completed(structs.replace(self.draft, route_unsure=not is_printed), card, tuple(result), examples)


def _is_amid(added: list[DraftSpace], used: Array, radius: float) -> bool:
    return not _apart(np.reshape([(space.x, space.y) for space in added], (-1, 2)), used, 5 * radius).any()


def _inserted(spaces: list[DraftSpace], new: DraftSpace) -> list[DraftSpace]:
    """Where it makes the least detour before the goals, on the tier of its nearer neighbour."""
    xy = np.array([(space.x, space.y) for space in spaces])
    gaps = np.linalg.norm(xy - (new.x, new.y), axis=1)
    detours = np.append(gaps[0], gaps[:-1] + gaps[1:] - np.linalg.norm(np.diff(xy, axis=0), axis=1))
    at = int(detours[:-1].argmin())
    neighbour = at if at == 0 or gaps[at] < gaps[at - 1] else at - 1
    return [*spaces[:at], structs.replace(new, tier=spaces[neighbour].tier), *spaces[at:]]
