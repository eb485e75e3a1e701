"""Read a playing card that is held up to the camera, pinched at the chosen corner."""

from itertools import combinations

import cv2
import numpy as np

from vision import align
from vision.images import fitted
from vision.names import KIND_NAMES
from vision.scout import Decorations, Survey
from vision.types import Array, Image

_SIDES = (260, 400, 620)
_UNLIKE_PAPER = 38


def _corners(found: Decorations) -> tuple[Array, Array] | None:
    """Four corners, the first three seen and of three kinds, if the finds hold such a square with nothing around it."""
    kinds = found.kinds.argmax(axis=1)
    reach = np.linalg.norm(found.xy[:, None] - found.xy, axis=2) < 5.5 * found.radius[:, None]
    for first, near in enumerate(reach):
        for second, third in combinations(np.flatnonzero(near), 2) if near.sum() <= 4 else ():
            a, b = found.xy[second] - found.xy[first], found.xy[third] - found.xy[first]
            lengths = np.linalg.norm([a, b], axis=1)
            if len({kinds[first], kinds[second], kinds[third]}) < 3 or lengths.max() > 1.6 * lengths.min():
                continue
            if abs(a @ b) < 0.3 * lengths.prod() and reach[[first, second, third]].any(axis=0).sum() <= 4:
                return found.xy[first] + np.array([0 * a, a, b, a + b]), kinds[[first, second, third]]
    return None


def _pinched(picture: Image, corners: Array) -> int | None:
    """The one corner whose paper is hidden, judged just beside its decoration."""
    middle = corners.mean(axis=0)
    across, down = corners[1] - corners[0], corners[2] - corners[0]
    signs = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
    probes = [middle + (signs * reach) @ np.array([across, down]) for reach in ((0.9, 0.9), (0.95, 0.6), (0.6, 0.95))]
    between = middle + np.array([[0, 0], [0.5, 0], [-0.5, 0], [0, 0.5], [0, -0.5]]) @ np.array([across, down])
    smooth = cv2.blur(picture, (3, 3)).astype(np.float32)
    paper = np.median(align.patches(smooth, between, 0)[:, 0, 0], axis=0)
    unlike = np.min([np.abs(align.patches(smooth, xy, 0)[:, 0, 0] - paper).max(axis=1) for xy in probes], axis=0)
    runner_up, best = np.argsort(unlike)[-2:]
    return int(best) if unlike[best] > max(_UNLIKE_PAPER * paper.max() / 200, 1.8 * unlike[runner_up]) else None


def shown_kind(frame: Image) -> str | None:
    """The kind in the pinched corner, or None. Assumes that a card shows all four kinds, since a thumb hides one."""
    picture, votes = fitted(frame, 960), set()
    for side in _SIDES:
        found = Survey.of(picture, side / max(picture.shape[:2])).decorations(least=0.35)
        square = _corners(found[found.kinds.max(axis=1) > 0.6])
        if square and (corner := _pinched(picture, square[0])) is not None:
            kinds = square[1].tolist()
            votes.add(KIND_NAMES[[*kinds, 6 - sum(kinds)][corner]])
    return votes.pop() if len(votes) == 1 else None
