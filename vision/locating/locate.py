"""Find the board in a frame by its artwork.

Features are RootSIFT. A board repeats four shapes dozens of times, so Lowe's ratio test would discard most true
matches. Each feature keeps several partners instead. Every match proposes a similarity transform and the others vote
on it, as in Hough voting but without bins. RANSAC grows the winners into homographies, which are checked against the
whole picture. For steep views the board is also described at a slant, as in ASIFT.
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
from vision.locating.reference import Reference, scaling, transformed
from vision.types import Array, Image

_GLANCE, _SMALL, _LARGE = 440, 640, 1120
"""Pixels of the frame's longer side in a search. A glance is enough where the board is large and plain. Judged."""
_SEARCHES = ((_GLANCE, False), (_SMALL, False), (_LARGE, False), (_LARGE, True))
"""A thorough search, cheapest first: the longer side, and whether the board is tried at a slant."""
_SLANT, _SLANT_DIRECTIONS = (1.1, 0.7), 4
"""The stretch along and across in a slanted view, about 50 degrees, and in how many directions. Judged."""
_SLANTED_CANDIDATES = 2
"""Poses that are checked for each slanted view, of which there are many. Judged."""

_LEAST_CONTRAST = 0.02
"""SIFT's contrast threshold: half its default, for pastel print. Judged."""
_BOARD_FEATURES, _FEATURES_PER_PIXEL = 900, 2
"""The most that are kept: of a view of the board, and of a frame for each pixel of its longer side. Judged."""
_BOARD_DETAIL = 1.5
"""Views of the board are made from a picture this many times as large as the canvas. Judged."""
_STRIPS, _OVERLAP = 3, 32
"""A large frame's strips, and the pixels by which each reaches into the next, for a descriptor's sake. Judged."""
_FLAT_WINDOW, _FLAT_BLACK_LEVEL, _FLAT_LEVEL = (61, 61), 6.0, 150
"""Pixels over which light is evened out, grey levels added against noise, and the grey that results. Judged."""

_LEAST_FEATURES = 8
"""With fewer in the frame or on the board, there is nothing to vote on. Judged."""
_PARTNERS = 3
"""Nearest neighbours that each feature of the frame keeps. Judged."""
_DISTANCE_WEIGHT = 2
"""Matches are ranked by Lowe's ratio plus this many times their distance. Judged."""
_MOST_MATCHES, _SEEDS, _CANDIDATES = 2000, 250, 6
"""So many of the best matches vote, so many of them propose a pose, and so many poses are tried. Judged."""
_NO_VOTE_AT = 1.15
"""A vote weighs this less its ratio, so that a match on a repeated shape still counts a little. Judged."""
_VOTER_TURN, _INLIER_TURN = 0.45, 0.8
"""By what share a match's scale and rotation, as a complex number, may differ from the pose's. Judged."""
_TOLERANCE, _PERSPECTIVE = 3, 0.3
"""A match may miss by this many canvas pixels, and a voter also by this share of its way from the seed. Judged."""
_LEAST_VOTES, _LEAST_POINTS = 6, 7
"""Matches behind a proposal, and distinct points behind a homography. Four would fit anything. Judged."""
_AFFINE_SLACK, _AFFINE_ROUNDS = 1.5, 400
"""Tolerances allowed to the first fit, which has no perspective, and its rounds of RANSAC. Judged."""
_GROWING_SLACK = (3.0, 3.0, 2.0)
"""Tolerances within which matches are taken in, in each round of growing. Judged."""


@dataclass(frozen=True)
class Features:
    xy: Array
    """Complex numbers, x + iy."""
    arrow: Array
    """Size and direction as one complex number."""
    descriptors: Array

    @classmethod
    def of(cls, grey: Image, to_plane: Array, most: int, mask: Image | None = None) -> "Features":
        """RootSIFT features of `grey`, moved by the affine map `to_plane`."""
        sift = cv2.SIFT.create(nfeatures=most, contrastThreshold=_LEAST_CONTRAST, enable_precise_upscale=True)
        points, descriptors = sift.detectAndCompute(grey, mask)
        if not points:
            return cls(np.zeros(0, np.complex64), np.zeros(0, np.complex64), np.zeros((0, 128), np.float32))
        angle, size = np.radians([p.angle for p in points]), np.array([p.size for p in points])
        xy = np.array([p.pt for p in points]) @ to_plane[:2, :2].T + to_plane[:2, 2]
        arrow = (np.stack([np.cos(angle), np.sin(angle)], axis=1) * size[:, None]) @ to_plane[:2, :2].T
        rooted = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-6))
        return cls(_complex(xy), _complex(arrow), rooted)


def _in_strips(grey: Image, to_plane: Array, most: int) -> Features:
    """SIFT needs over 200 bytes for each pixel, so a large picture is taken a strip at a time."""
    parts, cuts = [], np.linspace(0, grey.shape[1], _STRIPS + 1).astype(int)
    for start, stop in pairwise(cuts):
        left = max(0, start - _OVERLAP)
        strip = grey[:, left : stop + _OVERLAP]
        own = np.zeros_like(strip)
        own[:, start - left : stop - left] = 255
        from_strip = np.array([[1, 0, left], [0, 1, 0], [0, 0, 1]])
        parts.append(Features.of(strip, to_plane @ from_strip, most // 2, own))
    return Features(*(np.concatenate(values) for values in zip(*(vars(part).values() for part in parts), strict=True)))


def _complex(xy: Array) -> Array:
    return (xy[:, 0] + 1j * xy[:, 1]).astype(np.complex64)


def _real(points: Array) -> Array:
    return np.stack([points.real, points.imag], axis=1)


def _flat_grey(picture: Image) -> Image:
    """Flat-field correction, so that a dim corner gives as many features as a bright one."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    light = cv2.add(cv2.blur(grey, _FLAT_WINDOW), np.array([_FLAT_BLACK_LEVEL]))
    return cv2.divide(grey, light, scale=_FLAT_LEVEL)


def _matches(board: Features, frame: Features) -> tuple[Array, Array, Array]:
    """Indices into each, best first, and Lowe's ratio against the nearest neighbour that is no partner."""
    cosines = frame.descriptors @ board.descriptors.T
    everyone, partners, scores = np.arange(len(cosines)), [], []
    for _ in range(_PARTNERS + 1):
        partners.append(cosines.argmax(axis=1))
        scores.append(cosines[everyone, partners[-1]])
        cosines[everyone, partners[-1]] = -1
    distance = 1 - np.concatenate(scores[:-1])
    ratio = distance / (1.001 - np.tile(scores[-1], _PARTNERS))
    order = np.argsort(ratio + _DISTANCE_WEIGHT * distance)[:_MOST_MATCHES]
    return np.concatenate(partners[:-1])[order], np.tile(everyone, _PARTNERS)[order], ratio[order]


def _votes(source: Array, target: Array, turn: Array) -> Array:
    """(seeds, matches): 1 where a match agrees with the similarity transform of a seed. All three are complex."""
    seed_turns = turn[:_SEEDS]
    seed, voter = np.nonzero(np.abs(turn / seed_turns[:, None] - 1) < _VOTER_TURN)
    expected = (source[voter] - source[seed]) * turn[seed]
    miss = np.abs(target[voter] - target[seed] - expected)
    agrees = miss < _PERSPECTIVE * np.abs(expected) + _TOLERANCE * np.abs(turn[seed])
    votes = np.zeros((len(seed_turns), len(turn)), np.float32)
    votes[seed[agrees], voter[agrees]] = 1
    return votes


def _proposals(board: Features, frame: Features) -> Iterator[Array]:
    """Homographies from the board to the frame, the best supported first."""
    if min(len(board.xy), len(frame.xy)) < _LEAST_FEATURES:
        return
    on_board, in_frame, ratio = _matches(board, frame)
    source, target = board.xy[on_board], frame.xy[in_frame]
    turn = frame.arrow[in_frame] / board.arrow[on_board]
    votes = _votes(source, target, turn)
    weight = (_NO_VOTE_AT - ratio).astype(np.float32)
    source, target = _real(source), _real(target)
    for _ in range(_CANDIDATES):
        best = int(np.argmax(votes @ weight))
        voters = votes[best] > 0
        votes[best] = 0
        if voters.sum() < _LEAST_VOTES:
            return
        if grown := _grow(source, target, turn, voters, _TOLERANCE * float(np.abs(turn[best]))):
            homography, inliers = grown
            # These matches are explained, so the next proposal is another pose.
            weight[inliers] = 0
            votes[inliers[:_SEEDS]] = 0
            yield homography


def _grow(source: Array, target: Array, turn: Array, voters: Array, tolerance: float) -> tuple[Array, Array] | None:
    """Guided matching: fit the voters, then take in every match that the fit explains. Gives those with the fit."""
    affine, _ = cv2.estimateAffine2D(
        source[voters], target[voters], ransacReprojThreshold=_AFFINE_SLACK * tolerance, maxIters=_AFFINE_ROUNDS
    )
    if affine is None:
        return None
    homography = np.vstack([affine, [0, 0, 1]])
    turned_alike = np.abs(turn / np.median(turn[voters]) - 1) < _INLIER_TURN
    for slack in _GROWING_SLACK:
        miss = np.linalg.norm(transformed(source, homography) - target, axis=1)
        inliers = turned_alike & (miss < slack * tolerance)
        if len(np.unique(target[inliers][:, 0])) < _LEAST_POINTS:
            return None
        homography, _ = cv2.findHomography(
            source[inliers], target[inliers], cv2.RANSAC, tolerance, maxIters=align.RANSAC_ROUNDS
        )
        if homography is None:
            return None
    return homography, inliers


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
            factor = self.frame.shape[1] / small.shape[1]
            describe = Features.of if side <= _SMALL else _in_strips
            self._features[side] = describe(_flat_grey(small), scaling(factor, factor), _FEATURES_PER_PIXEL * side)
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
        source = resized(reference.picture, reference.scale * _BOARD_DETAIL)
        factor = reference.picture.shape[1] / source.shape[1]
        to_canvas = reference.from_picture @ scaling(factor, factor)
        view = cv2.warpAffine(cv2.blur(source, (2, 2)), (place @ to_canvas)[:2], size, borderMode=cv2.BORDER_REPLICATE)
        mask = cv2.warpAffine(reference.valid, place[:2], size)
        return Features.of(_flat_grey(view), np.linalg.inv(place), _BOARD_FEATURES, mask)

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
        angles = np.arange(_SLANT_DIRECTIONS) * np.pi / _SLANT_DIRECTIONS
        turns = [np.array([[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]]) for a in angles]
        return self._views([np.diag(_SLANT) @ turn for turn in turns])

    def lies_at(self, frame: Image, pose: Pose) -> bool:
        return align.likeness(self.reference, pose.straighten(frame)).is_this_board

    def _candidates(self, scene: Scene, side: int, slanted: bool) -> Iterator[tuple[Pose, align.Likeness]]:
        for board, mirror in self._slanted if slanted else self._upright:
            proposals = _proposals(board, scene.features(side))
            for homography in islice(proposals, _SLANTED_CANDIDATES if slanted else None):
                if pose := align.refine(self.reference, scene.frame, Pose(homography @ mirror, self.reference.size)):
                    yield pose, align.likeness(self.reference, pose.straighten(scene.frame))

    def find(self, scene: Scene, *, thorough: bool = True, side: int = _SMALL) -> Pose | None:
        """The board's pose, or None. Small and cheap searches come first; `thorough` adds large and slanted ones."""
        best, best_score = None, 0.0
        for longer_side, slanted in _SEARCHES if thorough else [(side, False)]:
            for pose, likeness in self._candidates(scene, longer_side, slanted):
                if likeness.is_beyond_doubt:
                    return pose
                if likeness.is_this_board and likeness.score > best_score:
                    best, best_score = pose, likeness.score
            if best and longer_side != _GLANCE:
                break
        return best
