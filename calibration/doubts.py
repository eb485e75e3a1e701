"""What may be wrong with a draft, though it obeys the rules."""

from enum import StrEnum
from itertools import pairwise

import numpy as np

from calibration.draft import Draft
from vision.locating.reference import spacing

_LONGEST_STEP, _LONGEST_CLIMB = 2.6, 7.0
"""In spaces: within a tier, and from one to the other."""


class Doubt(StrEnum):
    OUTSIDE = "outside"
    KINDS = "kinds"
    SPARE = "spare"
    GOALS = "goals"
    ROUTE = "route"
    LEAP = "leap"


def doubts(draft: Draft) -> list[Doubt]:
    spaces, xy = draft.spaces, draft.spaces_xy()
    steps = np.linalg.norm(np.diff(xy, axis=0), axis=1) / max(spacing(xy), 1) if len(xy) > 2 else np.zeros(0)
    limits = [_LONGEST_STEP if a.tier == b.tier else _LONGEST_CLIMB for a, b in pairwise(spaces)]
    found = {
        Doubt.OUTSIDE: ((xy < 0) | (xy > draft.size)).any(),
        Doubt.KINDS: any(space.unsure for space in spaces if len(space.kinds) == 1),
        Doubt.SPARE: bool(draft.spare),
        Doubt.GOALS: any(space.unsure for space in spaces if len(space.kinds) == 2),
        Doubt.ROUTE: draft.route_unsure,
        Doubt.LEAP: (steps > limits[: len(steps)]).any(),
    }
    return [doubt for doubt, present in found.items() if present]
