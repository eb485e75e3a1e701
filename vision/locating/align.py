"""Sharpen a pose against the blank board, and check that it is this board and no other.

Pyramidal Lucas-Kanade flow follows the print's corners, the anchors. RANSAC fits a homography to them, and iteratively
reweighted least squares (IRLS) a cubic bend. Patches are compared by normalised cross-correlation (NCC).
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from vision.locating.pose import BEND_TERMS, Pose, bend_terms
from vision.locating.reference import Reference, texture, transformed
from vision.pieces.light import OPPONENT_COLOURS
from vision.types import Array, Image

_LEAST_ANCHORS = 10
"""With fewer, a wrong homography can fit them all. Judged."""
_PATCH_REACH = 8
"""Canvas pixels from the middle of a patch to its edge: most of a decoration, and none of the next. Judged."""
_FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
"""The flow stops after so many steps, or at a step of so many canvas pixels. Judged."""
_SAME_PATCH = 0.65
"""The NCC from which an anchor is found again, and not under a pawn or a hand. Judged."""
_RIGID_TOLERANCE, _BENT_TOLERANCE = 1.2, 2.5
"""Canvas pixels by which an inlier may miss: if the bend is known, and if it is yet to be fitted. Judged."""
RANSAC_ROUNDS = 200
"""Enough where most matches are right, as they are after voting or flow. Judged."""
_BEND_SCALES = (3.0, 1.5, 0.8, 0.6)
"""Canvas pixels: the scale of the Geman-McClure weights in each round of IRLS. Judged."""
_STIFFNESS = np.array([0.01, 0.01, 0.01, *[0.03] * 3, *[0.08] * 4])
"""The ridge penalty on each term of the bend, in anchors. It keeps a hidden part of the board flat. Judged."""
_PYRAMID_LEVELS = (2, 1, 0, 0, 0)
"""Of the flow in each round of refining, from coarse to fine. Judged."""
_LEAST_SHARE = 0.15
"""Of the anchors. With fewer found, a pose is not worth refining. Judged."""
_CONVERGED = 0.7
"""Canvas pixels. Refining ends when no space has moved further. Judged."""

_IN_PLACE = 1.5
"""Canvas pixels within which an anchor lies where it should. Judged."""
_SOFT_FOCUS = 1.2
"""The Gaussian width, in canvas pixels, of a camera that is a little out of focus. Judged."""
_FINE_DETAIL = (0.9, 2.5)
"""Gaussian widths in canvas pixels. Their difference keeps a decoration's lines, without noise or shade. Judged."""
_CLEAR_QUANTILE, _CLEAR_SPACE = 0.6, 0.55
"""A space is clearly visible if its best NCC reaches this quantile of all spaces', and this value. Judged."""
_TIE_SHARE, _TIE = 0.4, 0.03
"""Copies of a drawing tie: a space may trail its best NCC by this share of what that lacks, and this much. Judged."""
_LEAST_SPACES = 6
"""With fewer clearly visible, the missing ones count against the board. Judged."""
_HUE_SHRINK, _HUE_SMOOTH, _HUE_BORDER = 4, 21, 9
"""Hues are compared in cells of so many pixels, less their mean over so many cells, inside such an erosion. Judged."""
_HUE_BLACK_LEVEL = 12
"""Grey levels added before the logarithm, so that noise in the dark has no hue. Judged."""
_HUE_NOISE, _LEAST_HUE = 0.02, 0.03
"""Standard deviations of log colour ratios: of noise, and below which a picture is grey. Judged."""

_FEW_ANCHORS, _MANY_ANCHORS = 0.25, 0.42
"""Shares of the print's anchors that are found again. Judged."""
_MOST_SPACES, _ALL_SPACES = 0.87, 0.97
"""Shares. It is this board if many anchors and most spaces agree, or few anchors and all spaces. Judged."""
_SURE_ANCHORS_IN_GREY, _SURE_ANCHORS, _SURE_COLOUR = 0.6, 0.45, 0.3
"""Beyond doubt are all spaces with this share of anchors, or with a smaller one and this NCC of hues. Judged."""


def patches(picture: Image, xy: Array, half: int, step: int = 1) -> Array:
    """Squares around each point, as (points, side, side[, channels])."""
    offsets = np.arange(-half, half + 1, step)
    x, y = np.round(xy).astype(int).T
    rows = np.clip(y[:, None, None] + offsets[:, None], 0, picture.shape[0] - 1)
    return picture[rows, np.clip(x[:, None, None] + offsets, 0, picture.shape[1] - 1)]


def unit(squares: Array) -> Array:
    """Rows whose dot products are the NCC of the squares."""
    flat = squares.reshape(len(squares), -1).astype(np.float32)
    flat -= flat.mean(axis=1, keepdims=True)
    return flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-3)


@dataclass(frozen=True)
class Matches:
    """Anchors of the blank board that were found again on a straightened frame."""

    blank_xy: Array
    seen_xy: Array
    share: float
    """Of all anchors."""

    @property
    def drift(self) -> float:
        """How far, in canvas pixels, the board has moved from the pose."""
        return float(np.median(np.linalg.norm(self.seen_xy - self.blank_xy, axis=1))) if len(self.seen_xy) else np.inf


def match(reference: Reference, canvas: Image, *, levels: int = 1) -> Matches:
    anchors = reference.anchors_xy
    if len(anchors) < _LEAST_ANCHORS:
        return Matches(anchors[:0], anchors[:0], 0)
    seen = texture(canvas)
    window = (2 * _PATCH_REACH + 1,) * 2
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        reference.texture, seen, anchors, anchors.copy(), winSize=window, maxLevel=levels, criteria=_FLOW_STOP
    )
    moved = moved.reshape(-1, 2)
    blank_patches = unit(patches(reference.texture, anchors, _PATCH_REACH, step=2))
    seen_patches = unit(patches(seen, moved, _PATCH_REACH, step=2))
    good = (found.ravel() > 0) & ((blank_patches * seen_patches).sum(axis=1) > _SAME_PATCH)
    return Matches(anchors[good], moved[good], float(good.mean()))


def _fitted_bend(terms: Array, residuals: Array) -> Array:
    """Ridge regression by IRLS, so that an anchor which a pawn has dragged along does not bend the board."""
    bend = np.zeros((BEND_TERMS, 2))
    for scale in _BEND_SCALES:
        weight = 1 / (1 + ((residuals - terms @ bend) ** 2).sum(axis=1) / scale**2) ** 2
        weighted = terms.T * weight
        bend = np.linalg.solve(weighted @ terms + np.diag(_STIFFNESS), weighted @ residuals)
    return bend


def corrected(pose: Pose, matches: Matches, *, bend: bool) -> Pose | None:
    """The pose that explains `matches`. Without `bend`, the board keeps its shape and only moves."""
    if len(matches.seen_xy) < _LEAST_ANCHORS:
        return None
    terms = bend_terms(matches.blank_xy, pose.size)
    frame_xy = pose.to_frame(matches.seen_xy)
    source = matches.blank_xy if bend else matches.blank_xy + terms @ pose.bend
    tolerance = (_BENT_TOLERANCE if bend else _RIGID_TOLERANCE) * pose.stretches[0]
    homography, inliers = cv2.findHomography(source, frame_xy, cv2.RANSAC, tolerance, maxIters=RANSAC_ROUNDS)
    if homography is None or inliers.sum() < _LEAST_ANCHORS:
        return None
    better = replace(pose, homography=homography)
    if not better.is_plausible():
        return None
    if not bend:
        return better
    residuals = transformed(frame_xy, np.linalg.inv(homography)) - matches.blank_xy
    return replace(better, bend=_fitted_bend(terms, residuals))


def refine(reference: Reference, frame: Image, pose: Pose) -> Pose | None:
    """Pull a pose that is right to within a third of a space onto the print."""
    if not pose.is_plausible():
        return None
    for levels in _PYRAMID_LEVELS:
        matches = match(reference, pose.straighten(frame), levels=levels)
        better = corrected(pose, matches, bend=True)
        if better is None or matches.share < _LEAST_SHARE:
            return None
        moved = np.abs(better.to_frame(reference.spaces_xy) - pose.to_frame(reference.spaces_xy)).max()
        pose = better
        if moved < _CONVERGED * pose.stretches[0]:
            break
    return pose


@dataclass(frozen=True)
class Likeness:
    """How well a straightened frame agrees with the blank board. Each figure is 1 at best."""

    anchors: float
    """The share of the print's corners that lie where they should."""
    spaces: float
    """Of the clearly visible spaces, the share that look more like themselves than like any other space."""
    colour: float | None
    """The correlation of hues, which tells apart the turns of a symmetric print; None if either side is grey."""

    @property
    def is_this_board(self) -> bool:
        if self.anchors >= _MANY_ANCHORS:
            return self.spaces >= _MOST_SPACES
        return self.anchors >= _FEW_ANCHORS and self.spaces >= _ALL_SPACES

    @property
    def is_beyond_doubt(self) -> bool:
        """Whether looking for a better pose would be wasted time."""
        if self.spaces < _ALL_SPACES:
            return False
        if self.colour is None:
            return self.anchors >= _SURE_ANCHORS_IN_GREY
        return self.anchors >= _SURE_ANCHORS and self.colour >= _SURE_COLOUR

    @property
    def score(self) -> float:
        return self.anchors + self.spaces + (self.colour or 0)


def likeness(reference: Reference, canvas: Image) -> Likeness:
    return Likeness(
        anchors=_anchors_in_place(reference, canvas),
        spaces=_spaces_like_themselves(reference, canvas),
        colour=_hue_correlation(reference, canvas),
    )


def _anchors_in_place(reference: Reference, canvas: Image) -> float:
    matches = match(reference, canvas, levels=0)
    in_place = np.linalg.norm(matches.seen_xy - matches.blank_xy, axis=1) < _IN_PLACE
    return matches.share * float(in_place.mean() if len(in_place) else 0)


def _fine(picture: Image) -> Array:
    """A difference of Gaussians."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    narrow, wide = (cv2.GaussianBlur(grey, (0, 0), width) for width in _FINE_DETAIL)
    return narrow - wide


def _spaces_like_themselves(reference: Reference, canvas: Image) -> float:
    # Out of focus every decoration tends to a circle, so the blank board is also tried a little blurred.
    blanks = (reference.blank, cv2.GaussianBlur(reference.blank, (0, 0), _SOFT_FOCUS))
    seen, *own = (unit(patches(_fine(p), reference.spaces_xy, _PATCH_REACH)) for p in (canvas, *blanks))
    correlations = max((seen @ spaces.T for spaces in own), key=np.trace)
    best = correlations.max(axis=1)
    clear = best >= max(np.quantile(best, _CLEAR_QUANTILE), _CLEAR_SPACE)
    like_itself = np.diag(correlations) >= best - _TIE_SHARE * (1 - best) - _TIE
    return like_itself[clear].sum() / max(clear.sum(), min(_LEAST_SPACES, len(best)))


def _hues(picture: Image, inside: Array) -> Array:
    small = cv2.resize(picture, inside.shape[::-1], interpolation=cv2.INTER_AREA)
    tint = cv2.transform(np.log(small + np.float32(_HUE_BLACK_LEVEL)), OPPONENT_COLOURS)
    return (tint - cv2.blur(tint, (_HUE_SMOOTH, _HUE_SMOOTH)))[inside].ravel()


def _hue_correlation(reference: Reference, canvas: Image) -> float | None:
    middles = slice(_HUE_SHRINK // 2, None, _HUE_SHRINK)
    inside = cv2.erode(reference.valid, np.ones((_HUE_BORDER, _HUE_BORDER)))[middles, middles] > 0
    blank, seen = _hues(reference.blank, inside), _hues(canvas, inside)
    spreads = np.array([blank.std(), seen.std()])
    if spreads.min() > _LEAST_HUE:
        return float(blank @ seen / len(blank) / np.prod(spreads + _HUE_NOISE))
    return None
