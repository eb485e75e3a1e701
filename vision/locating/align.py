"""Sharpen a pose against the blank board, and check that it is this board and no other."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from vision.locating.pose import BEND_TERMS, Pose, bend_terms
from vision.locating.reference import Reference, texture, transformed
from vision.types import Array, Image

_LEAST_ANCHORS = 10
_STIFFNESS = np.array([0.01, 0.01, 0.01, *[0.03] * 3, *[0.08] * 4])


def patches(picture: Image, xy: Array, half: int, step: int = 1) -> Array:
    """Squares around each point, as (points, side, side[, channels])."""
    offsets = np.arange(-half, half + 1, step)
    x, y = np.round(xy).astype(int).T
    rows = np.clip(y[:, None, None] + offsets[:, None], 0, picture.shape[0] - 1)
    return picture[rows, np.clip(x[:, None, None] + offsets, 0, picture.shape[1] - 1)]


def unit(squares: Array) -> Array:
    """Rows whose dot products are the correlations of the squares."""
    flat = squares.reshape(len(squares), -1).astype(np.float32)
    flat -= flat.mean(axis=1, keepdims=True)
    return flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-3)


@dataclass(frozen=True)
class Matches:
    """Anchors of the blank board that were found again on a straightened frame."""

    blank_xy: Array
    seen_xy: Array
    share: float

    @property
    def drift(self) -> float:
        """How far, in canvas pixels, the board has moved from the pose."""
        return float(np.median(np.linalg.norm(self.seen_xy - self.blank_xy, axis=1))) if len(self.seen_xy) else np.inf


def match(reference: Reference, canvas: Image, *, levels: int = 1) -> Matches:
    anchors = reference.anchors_xy
    if len(anchors) < _LEAST_ANCHORS:
        return Matches(anchors[:0], anchors[:0], 0)
    seen = texture(canvas)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        reference.texture, seen, anchors, anchors.copy(), winSize=(17, 17), maxLevel=levels, criteria=stop
    )
    moved = moved.reshape(-1, 2)
    likeness = (unit(patches(reference.texture, anchors, 8, 2)) * unit(patches(seen, moved, 8, 2))).sum(axis=1)
    good = (found.ravel() > 0) & (likeness > 0.65)
    return Matches(anchors[good], moved[good], float(good.mean()))


def corrected(pose: Pose, matches: Matches, *, bend: bool) -> Pose | None:
    """The pose that explains `matches`. Without `bend`, the board keeps its shape and only moves."""
    if len(matches.seen_xy) < _LEAST_ANCHORS:
        return None
    terms = bend_terms(matches.blank_xy, pose.size)
    frame_xy = pose.to_frame(matches.seen_xy)
    source = matches.blank_xy if bend else matches.blank_xy + terms @ pose.bend
    tolerance = (2.5 if bend else 1.2) * pose.stretches[0]
    homography, inliers = cv2.findHomography(source, frame_xy, cv2.RANSAC, tolerance, maxIters=200)
    if homography is None or inliers.sum() < _LEAST_ANCHORS:
        return None
    better = replace(pose, homography=homography)
    if not better.is_plausible():
        return None
    if not bend:
        return better
    left = transformed(frame_xy, np.linalg.inv(homography)) - matches.blank_xy
    shape = np.zeros((BEND_TERMS, 2))
    for reach in (3.0, 1.5, 0.8, 0.6):
        weight = 1 / (1 + ((left - terms @ shape) ** 2).sum(axis=1) / reach**2) ** 2
        weighted = terms.T * weight
        shape = np.linalg.solve(weighted @ terms + np.diag(_STIFFNESS), weighted @ left)
    return replace(better, bend=shape)


def refine(reference: Reference, frame: Image, pose: Pose) -> Pose | None:
    """Pull a pose that is right to within a third of a space onto the print."""
    if not pose.is_plausible():
        return None
    for levels in (2, 1, 0, 0, 0):
        matches = match(reference, pose.straighten(frame), levels=levels)
        better = corrected(pose, matches, bend=True)
        if better is None or matches.share < 0.15:
            return None
        moved = np.abs(better.to_frame(reference.spaces_xy) - pose.to_frame(reference.spaces_xy)).max()
        pose = better
        if moved < 0.7 * pose.stretches[0]:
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
    def is_this_card(self) -> bool:
        return self.anchors >= 0.25 and self.spaces >= (0.87 if self.anchors >= 0.42 else 0.97)

    @property
    def is_beyond_doubt(self) -> bool:
        """Whether looking for a better pose would be wasted time."""
        return self.spaces >= 0.97 and (
            self.anchors >= 0.6 if self.colour is None else self.anchors >= 0.45 and self.colour >= 0.3
        )

    @property
    def score(self) -> float:
        return self.anchors + self.spaces + (self.colour or 0)


def _hues(picture: Image, inside: Array) -> Array:
    small = cv2.resize(picture, inside.shape[::-1], interpolation=cv2.INTER_AREA)
    tint = cv2.transform(np.log(small + np.float32(12)), np.array([[1.0, -1, 0], [0, -1, 1]]))
    return (tint - cv2.blur(tint, (21, 21)))[inside].ravel()


def likeness(reference: Reference, canvas: Image) -> Likeness:
    matches = match(reference, canvas, levels=0)
    close = np.linalg.norm(matches.seen_xy - matches.blank_xy, axis=1) < 1.5
    # Out of focus every decoration tends to a circle, so the blank board is also tried a little blurred.
    blanks = (reference.blank, cv2.GaussianBlur(reference.blank, (0, 0), 1.2))
    seen, *own = (unit(patches(_fine(p), reference.spaces_xy, 8)) for p in (canvas, *blanks))
    table = max((seen @ spaces.T for spaces in own), key=np.trace)
    best = table.max(axis=1)
    clear = best >= max(np.quantile(best, 0.6), 0.55)
    itself = (np.diag(table) >= best - 0.4 * (1 - best) - 0.03)[clear]
    inside = cv2.erode(reference.valid, np.ones((9, 9)))[2::4, 2::4] > 0
    hues = [_hues(picture, inside) for picture in (reference.blank, canvas)]
    colour = float(hues[0] @ hues[1] / len(hues[0]) / np.prod([h.std() + 0.02 for h in hues]))
    return Likeness(
        anchors=matches.share * float(close.mean() if len(close) else 0),
        spaces=itself.sum() / max(len(itself), min(6, len(best))),
        colour=colour if min(h.std() for h in hues) > 0.03 else None,
    )


def _fine(picture: Image) -> Array:
    shade = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.GaussianBlur(shade, (0, 0), 0.9) - cv2.GaussianBlur(shade, (0, 0), 2.5)
