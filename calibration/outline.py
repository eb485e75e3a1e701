"""Find the card's four edges around its decorations, and straighten it."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from scipy.ndimage import maximum_filter

from vision.frames.images import resized
from vision.locating.reference import spacing
from vision.types import Array, Image

_SLOPES = np.linspace(-0.3, 0.3, 61)
_STEP = 4
_PEAK_WINDOW = 9
_CANDIDATES = 6
_POSTCARD = 148 / 105
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


@dataclass(frozen=True)
class _Edge:
    """The line out = offset + slope * along, in one side's own axes, and the evidence summed along it."""

    offset: float
    slope: float
    sums: Array

    def support(self, start: float, stop: float) -> float:
        a, b = (min(max(round(v / _STEP) + len(self.sums) // 2, 0), len(self.sums) - 1) for v in (start, stop))
        return float(self.sums[b] - self.sums[a]) / max(b - a, 1)


def _sample(plane: Array, xy: Array) -> Array:
    flat = xy.reshape(-1, xy.shape[-2], 2).astype(np.float32)
    return cv2.remap(plane, flat[..., 0], flat[..., 1], cv2.INTER_LINEAR).reshape(xy.shape[:-1])


def _peaks(scores: Array) -> Array:
    """The highest local maxima, by non-maximum suppression."""
    found = np.argwhere((scores == maximum_filter(scores, _PEAK_WINDOW, mode="nearest")) & (scores > scores.min()))
    return found[np.argsort(-scores[*found.T], kind="stable")[:_CANDIDATES]]


def _side_candidates(picture: Image, edges: Array, spaces_xy: Array, along: Array, out: Array) -> list[_Edge]:
    """Lines that could be the card's edge in the direction `out` from the middle of the spaces."""
    middle, pitch = spaces_xy.mean(axis=0), spacing(spaces_xy)
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 1.2)
    change = out[0] * cv2.Sobel(smooth, -1, 1, 0) + out[1] * cv2.Sobel(smooth, -1, 0, 1)
    contrast = np.linalg.norm(change, axis=2) / (smooth.mean(axis=2) + 20)
    evidence = (0.7 * edges + 0.3 * np.minimum(contrast / 0.2, 1)).astype(np.float32)
    reach_along, reach_out = (spaces_xy - middle) @ along, (spaces_xy - middle) @ out
    ticks = np.arange(-int(14 * pitch / _STEP), int(14 * pitch / _STEP) + 1) * _STEP
    core = (ticks > reach_along.min() - pitch) & (ticks < reach_along.max() + pitch)
    offsets = np.arange(reach_out.max(), reach_out.max() + 7 * pitch, 1.5)

    def points(offset: Array | float, slope: float, where: Array) -> Array:
        return middle + where[:, None] * along + (np.asarray(offset)[..., None] + slope * where)[..., None] * out

    scores = np.array([_sample(evidence, points(offsets, slope, ticks[core])).mean(axis=1) for slope in _SLOPES])
    clearance = (reach_out - _SLOPES[:, None] * reach_along).max(axis=1) + 0.5 * pitch
    scores[offsets < clearance[:, None]] = 0
    found = [
        _Edge(offsets[o], _SLOPES[s], np.cumsum(_sample(evidence, points(offsets[o], _SLOPES[s], ticks)[None])[0]))
        for s, o in _peaks(scores)
    ]
    # A scan is cut along the card's edge, and a close photo may cut some of the card off.
    axis = int(np.abs(out).argmax())
    border = (picture.shape[1 - axis] if out[axis] > 0 else 0) - 0.5
    offset = (border - middle[axis]) / out[axis]
    worth = 0.36 if offset < reach_out.max() + 4.5 * pitch else 0.1
    return [*found, _Edge(offset, -along[axis] / out[axis], np.arange(len(ticks)) * worth)]


def _edge_direction(edges: Array) -> float:
    """The angle, modulo a quarter turn, in which the detector's edges run."""
    smooth = cv2.GaussianBlur(edges, (0, 0), 2)
    slope = cv2.Sobel(smooth, -1, 1, 0)[::2, ::2] + 1j * cv2.Sobel(smooth, -1, 0, 1)[::2, ::2]
    return float(np.angle((slope**4 / (np.abs(slope) + 1e-6)).sum()) / 4)


def find_corners(picture: Image, edges: Array, spaces_xy: Array) -> Array:
    """The card's corners, clockwise. `edges` is the detector's chance of a card's edge at each pixel.

    An edge is good if it is supported from corner to corner and no further, which a tablecloth's lines are not.
    """
    turn, middle, pitch = _edge_direction(edges), spaces_xy.mean(axis=0), spacing(spaces_xy)
    axes = [np.array([np.cos(turn + i * np.pi / 2), np.sin(turn + i * np.pi / 2)]) for i in range(4)]
    sides = [_side_candidates(picture, edges, spaces_xy, axes[i], axes[i - 1]) for i in range(4)]
    best_score, best = -np.inf, np.zeros((4, 2))
    for lines in product(*sides):
        corners, score = [], 0.0
        for i, line in enumerate(lines):
            before, after = lines[i - 1], lines[(i + 1) % 4]
            start = -(before.offset + before.slope * line.offset) / (1 + before.slope * line.slope)
            stop = (after.offset - after.slope * line.offset) / (1 + after.slope * line.slope)
            corners.append(middle + start * axes[i] + (line.offset + line.slope * start) * axes[i - 1])
            beyond = line.support(start - 1.5 * pitch, start - 0.4 * pitch) + line.support(
                stop + 0.4 * pitch, stop + 1.5 * pitch
            )
            score += line.support(start, stop) - 0.12 * beyond
        width, height = lines[1].offset + lines[3].offset, lines[0].offset + lines[2].offset
        score -= 0.8 * abs(abs(np.log(width / height)) - np.log(_POSTCARD))
        score -= 0.6 * (abs(lines[0].slope - lines[2].slope) + abs(lines[1].slope - lines[3].slope))
        score += 0.15 * np.log(width * height)
        if score > best_score:
            best_score, best = score, np.array(corners)
    return best


def aspect(corners: Array, photo_size: tuple[int, ...]) -> float:
    """Width over height of the rectangle that a camera sees as `corners`; a postcard's, if it is nearly that."""
    view = cv2.getPerspectiveTransform(_UNIT_SQUARE, (corners - np.array(photo_size) / 2).astype(np.float32))
    guesses = np.linspace(-0.8, 1.5, 47)
    sides: Array = np.tile(view[:, :2], (len(guesses), 1, 1))
    sides[:, :2] /= (0.9 * max(photo_size) * np.exp(guesses))[:, None, None]
    lengths = np.linalg.norm(sides, axis=1)
    skew = (sides[..., 0] * sides[..., 1]).sum(axis=1) / lengths.prod(axis=1)
    width, height = lengths[np.argmin((skew / 0.02) ** 2 + (guesses / 0.35) ** 2)]
    return next(
        (r for r in (_POSTCARD, 1 / _POSTCARD) if abs(np.log(width / height / r)) < 0.04), float(width / height)
    )


def whole(photo_size: tuple[int, ...]) -> Array:
    """The corners of the photo itself."""
    return _UNIT_SQUARE * photo_size - 0.5


def card_size(corners: Array, photo_size: tuple[int, ...], side: int = 1400) -> tuple[int, int]:
    ratio = float(np.clip(aspect(corners, photo_size), 0.25, 4))
    return (side, round(side / ratio)) if ratio > 1 else (round(side * ratio), side)


def to_card(corners: Array, size: tuple[int, int]) -> Array:
    """The homography from the photo to the straightened card."""
    return cv2.getPerspectiveTransform(corners.astype(np.float32), whole(size).astype(np.float32))


def straightened(photo: Image, corners: Array, size: tuple[int, int]) -> Image:
    shrink = min(1.0, 1.3 * np.sqrt(size[0] * size[1] / cv2.contourArea(corners.astype(np.float32))))
    homography = to_card((corners + 0.5) * shrink - 0.5, size)
    return cv2.warpPerspective(
        resized(photo, shrink), homography, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
