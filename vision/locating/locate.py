"""Find the board in a frame by its artwork.

A board repeats four shapes dozens of times, so a ratio test would discard most true matches. Each feature keeps
several partners instead; every match proposes a rough pose, the others vote on it, and the winners are checked
against the whole picture.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import cv2
import numpy as np

from vision.frames.images import fitted, resized
from vision.locating import align
from vision.locating.pose import Pose
from vision.locating.reference import Reference, transformed
from vision.types import Array, Image

_PARTNERS = 3
_SEEDS = 250
_CANDIDATES = 6
_SEARCHES = ((640, False), (1120, False), (1120, True))
"""The longer side of the frame in each search, and whether the board is tried at a slant."""
_OVERLAP = 32
_GLANCE = 440
"""The same for a first search, which is enough where the board is large and plain to see."""


@dataclass(frozen=True)
class Features:
    xy: Array
    """Complex numbers, x + iy."""
    arrow: Array
    """Size and direction as one complex number."""
    descriptors: Array

    @classmethod
    def of(cls, shade: Image, to_plane: Array, most: int, mask: Image | None = None) -> "Features":
        """SIFT features of `shade`, moved by the affine map `to_plane`."""
        sift = cv2.SIFT.create(nfeatures=most, contrastThreshold=0.02, enable_precise_upscale=True)
        points, descriptors = sift.detectAndCompute(shade, mask)
        if not points:
            return cls(np.zeros(0, np.complex64), np.zeros(0, np.complex64), np.zeros((0, 128), np.float32))
        angle, size = np.radians([p.angle for p in points]), np.array([p.size for p in points])
        xy = np.array([p.pt for p in points]) @ to_plane[:2, :2].T + to_plane[:2, 2]
        arrow = (np.stack([np.cos(angle), np.sin(angle)], axis=1) * size[:, None]) @ to_plane[:2, :2].T
        rooted = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-6))
        return cls(_complex(xy), _complex(arrow), rooted)


def _in_strips(shade: Image, to_plane: Array, most: int) -> Features:
    """SIFT needs over 200 bytes for each pixel, so a large picture is taken a third at a time."""
    parts, cuts = [], np.linspace(0, shade.shape[1], 4).astype(int)
    for start, stop in pairwise(cuts):
        left = max(0, start - _OVERLAP)
        strip = shade[:, left : stop + _OVERLAP]
        own = np.zeros_like(strip)
        own[:, start - left : stop - left] = 255
        parts.append(Features.of(strip, to_plane @ np.array([[1, 0, left], [0, 1, 0], [0, 0, 1]]), most // 2, own))
    return Features(*(np.concatenate(values) for values in zip(*(vars(part).values() for part in parts), strict=True)))


def _complex(xy: Array) -> Array:
    return (xy[:, 0] + 1j * xy[:, 1]).astype(np.complex64)


def _real(points: Array) -> Array:
    return np.stack([points.real, points.imag], axis=1)


def _shade(picture: Image) -> Image:
    """Grey with the exposure taken out, so that a dim corner gives as many features as a bright one."""
    shade = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    return cv2.divide(shade, cv2.add(cv2.blur(shade, (61, 61)), np.array([6.0])), scale=150)


def _scaling(factor: float) -> Array:
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])


def _proposals(board: Features, frame: Features) -> Iterator[Array]:
    """Homographies from the board to the frame, the best supported first."""
    if min(len(board.xy), len(frame.xy)) < 8:
        return
    similar = frame.descriptors @ board.descriptors.T
    everyone, partners, scores = np.arange(len(similar)), [], []
    for _ in range(_PARTNERS + 1):
        partners.append(similar.argmax(axis=1))
        scores.append(similar[everyone, partners[-1]])
        similar[everyone, partners[-1]] = -1
    score = np.concatenate(scores[:-1])
    lead = (1 - score) / (1.001 - np.tile(scores[-1], _PARTNERS))
    order = np.argsort(lead + 2 * (1 - score))[:2000]
    theirs, ours = np.tile(everyone, _PARTNERS)[order], np.concatenate(partners[:-1])[order]
    source, target, turn = board.xy[ours], frame.xy[theirs], frame.arrow[theirs] / board.arrow[ours]
    seeds = slice(_SEEDS)
    seed, other = np.nonzero(np.abs(turn / turn[seeds, None] - 1) < 0.45)
    reach = (source[other] - source[seed]) * turn[seed]
    agrees = np.abs(target[other] - target[seed] - reach) < 0.3 * np.abs(reach) + 3 * np.abs(turn[seed])
    votes = np.zeros((len(turn[seeds]), len(turn)), np.float32)
    votes[seed[agrees], other[agrees]] = 1
    weight = (1.15 - lead[order]).astype(np.float32)
    source, target = _real(source), _real(target)
    for _ in range(_CANDIDATES):
        best = int(np.argmax(votes @ weight))
        backers = votes[best] > 0
        votes[best] = 0
        if backers.sum() < 6:
            return
        grown = _grow(source, target, turn, backers, 3 * float(np.abs(turn[best])))
        if grown is not None:
            weight[grown[1]] = 0
            votes[grown[1][seeds]] = 0
            yield grown[0]


def _grow(source: Array, target: Array, turn: Array, backers: Array, tolerance: float) -> tuple[Array, Array] | None:
    """Fit the backers, then take in every other match that the fit explains."""
    affine, _ = cv2.estimateAffine2D(
        source[backers], target[backers], ransacReprojThreshold=1.5 * tolerance, maxIters=400
    )
    if affine is None:
        return None
    homography, alike = np.vstack([affine, [0, 0, 1]]), np.abs(turn / np.median(turn[backers]) - 1) < 0.8
    for slack in (3.0, 3.0, 2.0):
        backers = alike & (np.linalg.norm(transformed(source, homography) - target, axis=1) < slack * tolerance)
        if len(np.unique(target[backers][:, 0])) < 7:
            return None
        homography, _ = cv2.findHomography(source[backers], target[backers], cv2.RANSAC, tolerance, maxIters=200)
        if homography is None:
            return None
    return homography, backers


class Scene:
    """A frame and its features, found once for each size, however many boards are looked for."""

    def __init__(self, frame: Image) -> None:
        self.frame = frame
        self._features: dict[int, Features] = {}

    @property
    def is_searched(self) -> bool:
        return bool(self._features)

    def features(self, side: int) -> Features:
        side = min(side, max(self.frame.shape[:2]))
        if side not in self._features:
            small = fitted(self.frame, side)
            shade, to_frame = _shade(small), _scaling(self.frame.shape[1] / small.shape[1])
            self._features[side] = (Features.of if side <= _SEARCHES[0][0] else _in_strips)(shade, to_frame, 2 * side)
        return self._features[side]


class Locator:
    def __init__(self, reference: Reference) -> None:
        self.reference = reference

    def _view(self, linear: Array) -> Features:
        """The board's features as seen through the 2 x 2 map `linear`, in canvas coordinates."""
        reference = self.reference
        corners = reference.corners_xy @ linear.T
        place = np.vstack([np.column_stack([linear, -corners.min(axis=0)]), [0, 0, 1]])
        size = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
        source = resized(reference.picture, reference.scale * 1.5)
        to_canvas = reference.from_picture @ _scaling(reference.picture.shape[1] / source.shape[1])
        view = cv2.warpAffine(cv2.blur(source, (2, 2)), (place @ to_canvas)[:2], size, borderMode=cv2.BORDER_REPLICATE)
        mask = cv2.warpAffine(reference.valid, place[:2], size)
        return Features.of(_shade(view), np.linalg.inv(place), 900, mask)

    def _views(self, maps: list[Array]) -> list[tuple[Features, Array]]:
        """Each view plain and mirrored, with the map that undoes the mirroring."""
        views = []
        for linear in maps:
            views.append((self._view(linear), np.eye(3)))
            seen = self._view(linear * (-1, 1))
            views.append((Features(-seen.xy.conj(), -seen.arrow.conj(), seen.descriptors), np.diag([-1.0, 1, 1])))
        return views

    @cached_property
    def _upright(self) -> list[tuple[Features, Array]]:
        return self._views([np.eye(2)])

    @cached_property
    def _slanted(self) -> list[tuple[Features, Array]]:
        turns = [np.array([[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]]) for a in np.arange(4) * np.pi / 4]
        return self._views([np.diag([1.1, 0.7]) @ turn for turn in turns])

    def lies_at(self, frame: Image, pose: Pose) -> bool:
        return align.likeness(self.reference, pose.straighten(frame)).is_this_card

    def find(self, scene: Scene, *, thorough: bool = True, side: int = _SEARCHES[0][0]) -> Pose | None:
        """The board's pose, or None. Small and cheap searches come first; `thorough` adds large and slanted ones."""
        best: tuple[float, Pose | None] = (0, None)
        for longer_side, slanted in [(_GLANCE, False), *_SEARCHES] if thorough else [(side, False)]:
            for board, mirror in self._slanted if slanted else self._upright:
                for homography in islice(_proposals(board, scene.features(longer_side)), 2 if slanted else None):
                    pose = align.refine(self.reference, scene.frame, Pose(homography @ mirror, self.reference.size))
                    likeness = pose and align.likeness(self.reference, pose.straighten(scene.frame))
                    if likeness and likeness.is_beyond_doubt:
                        return pose
                    if likeness and likeness.is_this_card and likeness.score > best[0]:
                        best = likeness.score, pose
            if best[1] and longer_side != _GLANCE:
                break
        return best[1]
