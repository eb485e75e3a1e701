"""Find what may be wrong with a draft that obeys the rules. Lengths are in spaces."""

from enum import StrEnum
from itertools import pairwise

import cv2
import numpy as np

from calibration.editing.draft import Draft
from vision.locating.reference import spacing
from vision.types import Array

_LONGEST_STEP, LONGEST_CLIMB = 2.6, 7.0
"""A longer step is suspect: the first limit holds within a tier, and the second from one tier to the other."""
_GAP, _NEIGHBOURING_STEPS, _STRAIGHT_ON = 1.5, 2, 0.7
"""A step may have skipped a space if it is `_GAP` times as long as the steps before and after it.

This many steps on either side are compared, if their direction agrees with this cosine.
"""
_AT_A_GAP, _NEXT_TO = 0.4, 1.7
"""Two points are the same place within the first distance. A space is next to a missing one within the second."""
_LEAST_TOP_DEPTH, _LEAST_TOP_AREA = 0.7, 2.0
"""The top needs this depth and this area, so that three pawns have room on it."""


class Doubt(StrEnum):
    OUTSIDE = "outside"
    PAWNS = "pawns"
    KINDS = "kinds"
    GAP = "gap"
    SPARE = "spare"
    GOALS = "goals"
    ROUTE = "route"
    LEAP = "leap"
    TOP = "top"
    DECK = "deck"

    @property
    def is_fatal(self) -> bool:
        return self in (Doubt.OUTSIDE, Doubt.TOP)


def gaps(xy: Array, is_upper: Array) -> Array:
    """Return the middles of the steps, along a track, that have room for one more space."""
    steps, found = np.diff(xy, axis=0), []
    lengths = np.linalg.norm(steps, axis=1) + 1e-6
    within_a_tier = np.flatnonzero(is_upper[:-1] == is_upper[1:])
    for step in within_a_tier:
        around = within_a_tier[(np.abs(within_a_tier - step) <= _NEIGHBOURING_STEPS) & (within_a_tier != step)]
        in_line = np.abs(steps[around] @ steps[step]) > _STRAIGHT_ON * lengths[around] * lengths[step]
        if in_line.any() and lengths[step] > _GAP * np.median(lengths[around[in_line]]):
            found.append(xy[step] + steps[step] / 2)
    return np.reshape(found, (-1, 2))


def _leaps(draft: Draft) -> Array:
    xy = draft.spaces_xy()
    limits = [_LONGEST_STEP if a.tier == b.tier else LONGEST_CLIMB for a, b in pairwise(draft.spaces)]
    return np.linalg.norm(np.diff(xy, axis=0), axis=1) > np.multiply(limits, draft.pitch)


def _spares_in_gaps(draft: Draft) -> Array:
    spare = np.reshape(draft.spare, (-1, 1, 2))
    apart = np.linalg.norm(spare - gaps(draft.spaces_xy(), draft.is_upper()), axis=2)
    return (apart < _AT_A_GAP * draft.pitch).any(axis=1)


def _has_no_top(draft: Draft) -> bool:
    """Return whether the top is too small for the winner's pawns, or lies on the track."""
    top = (np.array(draft.top) / draft.pitch).astype(np.float32)
    plain = [(space.x / draft.pitch, space.y / draft.pitch) for space in draft.spaces if len(space.kinds) == 1]
    on_track = any(cv2.pointPolygonTest(top, xy, True) > _AT_A_GAP for xy in plain)
    return on_track or min(cv2.minAreaRect(top)[1]) < _LEAST_TOP_DEPTH or cv2.contourArea(top) < _LEAST_TOP_AREA


def doubts(draft: Draft) -> list[Doubt]:
    spaces, xy, in_gaps = draft.spaces, draft.spaces_xy(), _spares_in_gaps(draft)
    found = {
        Doubt.OUTSIDE: ((xy < 0) | (xy > draft.size)).any(),
        Doubt.PAWNS: any(space.hidden and space.unsure for space in spaces),
        Doubt.KINDS: any(space.unsure and not space.hidden for space in spaces if len(space.kinds) == 1),
        Doubt.GAP: in_gaps.any(),
        Doubt.SPARE: not in_gaps.all(),
        Doubt.GOALS: any(space.unsure for space in spaces if len(space.kinds) == 2),
        Doubt.ROUTE: draft.route_unsure,
        Doubt.LEAP: _leaps(draft).any(),
        Doubt.TOP: _has_no_top(draft),
        Doubt.DECK: any(corner.unsure for corner in draft.deck),
    }
    return [doubt for doubt, present in found.items() if present]


def to_check(draft: Draft) -> list[int]:
    """Return the numbers of the spaces that the owner should check: unsure ones, and those beside a possible gap."""
    xy, leaps = draft.spaces_xy(), _leaps(draft)
    marked = np.array([space.unsure for space in draft.spaces]) | np.append(leaps, False) | np.append(False, leaps)
    missing = np.reshape(draft.spare, (-1, 2))
    marked |= (np.linalg.norm(xy[:, None] - missing, axis=2) < _NEXT_TO * spacing(xy)).any(axis=1)
    if len(draft.other_way) == len(xy):
        parted = np.linalg.norm(xy - draft.other_way, axis=1) > _AT_A_GAP * draft.pitch
        marked[np.flatnonzero(parted)[:1]] = True
    return list((np.flatnonzero(marked) + 1).tolist())
