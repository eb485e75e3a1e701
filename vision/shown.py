"""Read a playing card that is held up to the camera, pinched at the chosen corner.

Three decorations of three kinds at right angles propose a card. It is straightened and looked at again: unlike on a
board, the pattern must end there and the middle be empty, and exactly one corner's paper must be hidden.
"""

from collections.abc import Iterator
from itertools import combinations, islice, permutations

import cv2
import numpy as np
from scipy.special import log_softmax

from vision import align, network
from vision.images import fitted
from vision.names import KIND_NAMES
from vision.planes import SCOUT_RADIUS
from vision.planes import ScoutPlane as Plane
from vision.scout import Decorations, Survey
from vision.types import Array, Image

_SIDES = (220, 330, 500)
_MOST_TRIED = 4
_STEP, _VIEW = 32, 144
"""In the straightened view: pixels between corners, and its side."""
_CORNERS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) / 2
_BEYOND = np.vstack([_CORNERS * (3, 1), _CORNERS * (1, 3)])
_MARGIN = np.array([[1.7, 1.7], [1.85, 1.55], [1.55, 1.85], [1.85, 1.85]])
_BETWEEN = np.array([[0, 0], [0.5, 0], [-0.5, 0], [0, 0.5], [0, -0.5], [0.85, 0], [-0.85, 0], [0, 0.85], [0, -0.85]])
_UNLIKE_PAPER = 0.12


def _squares(found: Decorations, least_step: float) -> Iterator[Array]:
    """The first three corners of each likely card, the surest first."""
    kinds, proposals = found.kinds.argmax(axis=1), []
    apart = np.linalg.norm(found.xy[:, None] - found.xy, axis=2) / found.radius[:, None]
    for first, row in enumerate(apart):
        for second, third in combinations(np.flatnonzero((row > 1.7) & (row < 4.2)), 2):
            three = np.array([first, second, third])
            a, b = found.xy[three[1:]] - found.xy[first]
            lengths = np.linalg.norm([a, b], axis=1)
            square = abs(a @ b) < 0.25 * lengths.prod() and max(lengths.max() / 1.5, least_step) < lengths.min()
            if square and len(set(kinds[three])) > 1:
                crowd = (apart[three].min(axis=0) < 4.2).sum()
                proposals.append((found.chance[three].sum() + len(set(kinds[three])) - 0.3 * crowd, three))
    return (found.xy[three] for _, three in sorted(proposals, key=lambda proposal: -proposal[0]))


def _in_view(points: Array) -> Array:
    return points * _STEP + _VIEW / 2


def _pinched(view: Image) -> int | None:
    """The one corner whose paper is hidden, judged just outside its decoration."""
    shade = np.log(cv2.blur(view, (2, 2)) + np.float32(20))
    paper = np.median(align.patches(shade, _in_view(_BETWEEN), 0)[:, 0, 0], axis=0)
    probes = [align.patches(shade, _in_view(_CORNERS * reach), 0)[:, 0, 0] for reach in _MARGIN]
    unlike = np.median(np.abs(np.array(probes) - paper).max(axis=2), axis=0)
    runner_up, best = np.argsort(unlike)[-2:]
    return int(best) if unlike[best] > max(_UNLIKE_PAPER, 2.2 * unlike[runner_up]) else None


def _read(picture: Image, three: Array) -> int | None:
    place = cv2.getAffineTransform(three.astype(np.float32), _in_view(_CORNERS[:3]).astype(np.float32))
    blur = 0.4 * float(np.linalg.norm(three[1] - three[0])) / _STEP
    view = cv2.warpAffine(
        cv2.GaussianBlur(picture, (0, 0), blur), place, (_VIEW, _VIEW), borderMode=cv2.BORDER_REPLICATE
    )
    corner = _pinched(view)
    if corner is None:
        return None
    survey = Survey.of(view, 1, careful=True)
    found = survey.decorations(least=0.6)
    alike = found.xy[np.abs(np.log(found.radius / SCOUT_RADIUS)) < 0.3]
    values, free = survey.at(_in_view(_CORNERS)), np.arange(4) != corner
    goes_on = (np.linalg.norm(_in_view(_BEYOND)[:, None] - alike, axis=2) < 0.25 * _STEP).any(axis=1).sum()
    in_the_middle = (np.linalg.norm(found.xy - _VIEW / 2, axis=1) < 0.3 * _STEP).any()
    if goes_on > 1 or in_the_middle or network.chance(values[free, Plane.CENTRE]).min() < 0.4:
        return None
    names = log_softmax(values[:, Plane.KIND], axis=1) * np.where(free, 1, 0.15)[:, None]
    odds = np.zeros(4)
    for order in permutations(range(4)):
        odds[order[corner]] += np.exp(names[np.arange(4), order].sum())
    return int(odds.argmax()) if odds.max() > max(0.9 * odds.sum(), 0.02) else None


def shown_kind(frame: Image, board_pitch: float) -> str | None:
    """The kind in the pinched corner, or None. Assumes that a card shows all four kinds, since a thumb hides one.

    `board_pitch` is the frame's pixels between spaces, or 0. A card must look larger, or it is a part of the board.
    """
    picture, votes = fitted(frame, 960), set()
    least_step = 1.25 * board_pitch * picture.shape[1] / frame.shape[1]
    for side in _SIDES:
        found = Survey.of(picture, side / max(picture.shape[:2])).decorations(least=0.35)
        votes |= {_read(picture, three) for three in islice(_squares(found, least_step), _MOST_TRIED)}
    kinds = [KIND_NAMES[vote] for vote in votes if vote is not None]
    return kinds[0] if len(kinds) == 1 else None
