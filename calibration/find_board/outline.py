"""Find the board's four edges around its decorations, by a Hough transform for each side, and straighten it."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from vision.frames.images import resized
from vision.locating import lens
from vision.locating.reference import spacing
from vision.motion import BLACK_LEVEL
from vision.types import Array, Image

_SLOPES = np.linspace(-0.3, 0.3, 61)
"""The slopes of the lines that are tried. Perspective turns an edge by up to 17 degrees."""
_STEP, _OFFSET_STEP = 4, 1.5
"""The pixels between samples along a line, and between one line and the next."""
_PEAKS_APART, _CANDIDATES = 4, 6
"""A line suppresses others within this many cells of the Hough transform, and each side keeps this many lines."""
_LONGEST_SIDE, WIDEST_MARGIN, _LEAST_MARGIN = 28, 8, 0.5
"""In spaces: the board's longest side, and the most and the least room between its edge and the track."""
_DETECTOR_SHARE, _FULL_CONTRAST, _NOISE = 0.7, 0.2, 1.2
"""The detector's share of the evidence for an edge, the contrast that counts in full, and the smoothing in pixels."""
_NEAR_BORDER, _CUT_BY_BORDER, _FAR_BORDER = 4.5, 0.36, 0.1
"""The photo's own border counts as an edge too.

Within the first number of spaces from the track it has the second value as its support, and further out the third.
"""
_ODD_SHAPE, _NOT_PARALLEL, _LARGER = 0.8, 0.6, 0.15
"""Weights beside the support of four edges: against an odd shape, against skewed sides, and for a larger area."""
_POSTCARD, _NEARLY = 148 / 105, 0.04
"""The ratio of an A6 sheet's sides. A board whose ratio is within the second share of it is taken to be A6."""
_MOST_OBLONG, _OVERSAMPLING = 4, 1.3
"""A board is at most this many widths long. A photo that is more than this much finer is shrunk, against aliasing."""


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
    from scipy.ndimage import map_coordinates

    return np.asarray(map_coordinates(plane, [xy[..., 1], xy[..., 0]], order=1))


def _evidence(picture: Image, edges: Array, out: Array) -> Array:
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), _NOISE)
    change = out[0] * cv2.Sobel(smooth, -1, 1, 0) + out[1] * cv2.Sobel(smooth, -1, 0, 1)
    contrast = np.linalg.norm(change, axis=2) / (smooth.mean(axis=2) + BLACK_LEVEL)
    return (_DETECTOR_SHARE * edges + (1 - _DETECTOR_SHARE) * np.minimum(contrast / _FULL_CONTRAST, 1)).astype("f4")


def _side_candidates(evidence: Array, spaces_xy: Array, copies_xy: Array, along: Array, out: Array) -> list[_Edge]:
    """Return lines that could be the board's edge in the direction `out` from the middle of the spaces."""
    from skimage.feature import peak_local_max

    middle, pitch = spaces_xy.mean(axis=0), spacing(spaces_xy)
    reach_along, reach_out = (spaces_xy - middle) @ along, (spaces_xy - middle) @ out
    half = int(_LONGEST_SIDE / 2 * pitch / _STEP)
    ticks = np.arange(-half, half + 1) * _STEP
    core = (ticks > reach_along.min() - pitch) & (ticks < reach_along.max() + pitch)
    offsets = np.arange(reach_out.max(), reach_out.max() + WIDEST_MARGIN * pitch, _OFFSET_STEP)
    copies_along = (copies_xy - middle) @ along
    copies_out = ((copies_xy - middle) @ out)[(copies_along > reach_along.min()) & (copies_along < reach_along.max())]
    next_copy = copies_out[copies_out > reach_out.max() + pitch].min(initial=np.inf) - _LEAST_MARGIN * pitch

    def points(offset: Array | float, slope: float, where: Array) -> Array:
        return middle + where[:, None] * along + (np.asarray(offset)[..., None] + slope * where)[..., None] * out

    scores = np.array([_sample(evidence, points(offsets, slope, ticks[core])).mean(axis=1) for slope in _SLOPES])
    clearance = (reach_out - _SLOPES[:, None] * reach_along).max(axis=1) + _LEAST_MARGIN * pitch
    scores[(offsets < clearance[:, None]) | (offsets > next_copy)] = 0
    found = [
        _Edge(offsets[o], _SLOPES[s], np.cumsum(_sample(evidence, points(offsets[o], _SLOPES[s], ticks))))
        for s, o in peak_local_max(scores, _PEAKS_APART, num_peaks=_CANDIDATES, exclude_border=False)
    ]
    if np.isfinite(next_copy):
        return [*found, _Edge(next_copy, 0, np.arange(len(ticks)) * _FAR_BORDER)]
    # A scan is cut along the board's edge, and a close photo may cut some of the board off.
    axis = int(np.abs(out).argmax())
    border = (evidence.shape[1 - axis] if out[axis] > 0 else 0) - 0.5
    offset = (border - middle[axis]) / out[axis]
    support = _CUT_BY_BORDER if offset < reach_out.max() + _NEAR_BORDER * pitch else _FAR_BORDER
    return [*found, _Edge(offset, -along[axis] / out[axis], np.arange(len(ticks)) * support)]


def _edge_direction(edges: Array) -> float:
    """Return the angle, modulo a quarter turn, in which the detector's edges run."""
    smooth = cv2.GaussianBlur(edges, (0, 0), 2)
    slope = cv2.Sobel(smooth, -1, 1, 0)[::2, ::2] + 1j * cv2.Sobel(smooth, -1, 0, 1)[::2, ::2]
    return float(np.angle((slope**4 / (np.abs(slope) + 1e-6)).sum()) / 4)


def _ends(lines: tuple[_Edge, ...], side: int) -> tuple[float, float]:
    """Return where this side meets the one before and the one after, as positions along it."""
    before, line, after = lines[side - 1], lines[side], lines[(side + 1) % 4]
    start = -(before.offset + before.slope * line.offset) / (1 + before.slope * line.slope)
    return start, (after.offset - after.slope * line.offset) / (1 + after.slope * line.slope)


def _merit(lines: tuple[_Edge, ...]) -> float:
    """Score four lines as the board's outline: each should be supported from corner to corner."""
    merit = sum(line.support(*_ends(lines, side)) for side, line in enumerate(lines))
    width, height = lines[1].offset + lines[3].offset, lines[0].offset + lines[2].offset
    # A board that was cut from its deck may be squarer than the postcard.
    merit -= _ODD_SHAPE * abs(abs(np.log(width / height)) - np.log(_POSTCARD))
    merit -= _NOT_PARALLEL * (abs(lines[0].slope - lines[2].slope) + abs(lines[1].slope - lines[3].slope))
    return float(merit + _LARGER * np.log(width * height))


def find_corners(picture: Image, edges: Array, spaces_xy: Array, copies_xy: Array) -> Array:
    """Return the board's corners, clockwise. `edges` is the detector's chance of a board's edge at each pixel.

    The decorations at `copies_xy` stay outside.
    """
    turn, middle = _edge_direction(edges), spaces_xy.mean(axis=0)
    axes = [np.array([np.cos(turn + i * np.pi / 2), np.sin(turn + i * np.pi / 2)]) for i in range(4)]
    evidence = [_evidence(picture, edges, axis) for axis in axes[:2]]
    sides = [_side_candidates(evidence[(i - 1) % 2], spaces_xy, copies_xy, axes[i], axes[i - 1]) for i in range(4)]
    lines = max(product(*sides), key=_merit)
    corners = []
    for side, line in enumerate(lines):
        start = _ends(lines, side)[0]
        corners.append(middle + start * axes[side] + (line.offset + line.slope * start) * axes[side - 1])
    return np.array(corners)


def aspect(corners: Array, photo_size: tuple[int, ...]) -> float:
    """Return width over height of the rectangle that a camera sees as `corners`. Nearly A6 counts as exactly A6."""
    view = np.linalg.inv(to_board(corners, (1, 1)))
    width, height = np.linalg.norm(lens.calibrated(view, photo_size, equal_axes=False)[:, :2], axis=0)
    ratio = float(width / height)
    return next((exact for exact in (_POSTCARD, 1 / _POSTCARD) if abs(np.log(ratio / exact)) < _NEARLY), ratio)


def photo_corners(photo_size: tuple[int, ...]) -> Array:
    """Return the corners of the photo itself."""
    width, height = photo_size
    return np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5


def board_size(corners: Array, photo_size: tuple[int, ...], side: int = 1400) -> tuple[int, int]:
    ratio = float(np.clip(aspect(corners, photo_size), 1 / _MOST_OBLONG, _MOST_OBLONG))
    return (side, round(side / ratio)) if ratio > 1 else (round(side * ratio), side)


def to_board(corners: Array, size: tuple[int, int]) -> Array:
    """Return the homography from the photo to the straightened board."""
    return cv2.getPerspectiveTransform(corners.astype(np.float32), photo_corners(size).astype(np.float32))


def straightened(photo: Image, corners: Array, size: tuple[int, int]) -> Image:
    shrink = min(1.0, _OVERSAMPLING * np.sqrt(size[0] * size[1] / cv2.contourArea(corners.astype(np.float32))))
    homography = to_board((corners + 0.5) * shrink - 0.5, size)
    return cv2.warpPerspective(
        resized(photo, shrink), homography, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
