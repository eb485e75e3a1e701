"""The blank board, prepared once for finding, aligning and reading."""

from functools import cached_property

import cv2
import numpy as np

from vision.frames.images import resized
from vision.networks.planes import READER_PITCH, space_marks
from vision.pieces import light
from vision.types import Array, Image

PAWN_REACH = 0.75 * READER_PITCH
"""A pawn stands and leans within this many canvas pixels of its space. The canvas has a margin of this width."""
SPACE_REACH = 13
"""A space and its ring reach this many canvas pixels from its middle, just short of halfway to the next."""
WIDEST_SPACING = 5
"""Spaces count as at most this many radii apart, so that the decorations of a sparse track stay large enough."""
_LEVEL_WINDOW, _CONTRAST_WINDOW = (13, 13), (21, 21)
"""Brightness and contrast are evened out over these windows, in canvas pixels. Both are smaller than a space."""
_TEXTURE_GAIN, _TEXTURE_FLOOR = 45, -2.8
"""The grey levels for each unit of local contrast, and the lowest contrast that then fits into a byte."""
_MOST_ANCHORS, _ANCHOR_QUALITY = 110, 0.01
"""At most this many anchors are tracked. The weakest has this share of the strongest one's corner response."""
_ANCHORS_APART, _ANCHOR_BLOCK, _ANCHOR_BORDER = 0.6 * READER_PITCH, 9, 19
"""In canvas pixels: the least gap between anchors, the block that measures a corner, and the border that is left out.
"""


def spacing(spaces_xy: Array) -> float:
    """Return the usual distance from a space to its nearest neighbour."""
    gaps = np.linalg.norm(spaces_xy[:, None] - spaces_xy, axis=2)
    np.fill_diagonal(gaps, np.inf)
    return float(np.median(gaps.min(axis=1)))


def transformed(xy: Array, homography: Array) -> Array:
    points = xy @ homography[:, :2].T + homography[:, 2]
    return points[..., :2] / points[..., 2:]


def scaling(x: float, y: float) -> Array:
    """Return the homography of resizing a picture by these factors, with pixel centres on whole numbers."""
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def texture(picture: Image) -> Image:
    """Return the grey detail after local contrast normalisation, which looks the same under any lamp."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    level = cv2.blur(grey, _LEVEL_WINDOW)
    detail = cv2.GaussianBlur(grey, (3, 3), 0) - level
    contrast = cv2.blur(np.abs(detail), _CONTRAST_WINDOW) + 1
    return cv2.convertScaleAbs(np.maximum(detail / contrast, _TEXTURE_FLOOR), alpha=_TEXTURE_GAIN, beta=128)


class Reference:
    """A board on the *canvas*: upright, scaled to the reader's pitch, with a margin for pawns that lean outwards.

    `picture`, `spaces_xy`, `radii` and `top_xy` are given in pixels of the board's picture.
    """

    def __init__(self, picture: Image, spaces_xy: Array, radii: Array, top_xy: Array) -> None:
        self.scale = READER_PITCH / min(spacing(spaces_xy), WIDEST_SPACING * float(np.median(radii)))
        self.radius = self.scale * float(np.median(radii))
        self.picture = light.neutral(picture)
        small = resized(self.picture, self.scale)
        height, width = small.shape[:2]
        margin = int(PAWN_REACH)
        # The reader takes sides that are multiples of eight.
        self.size = tuple(-(-(side + 2 * margin) // 8) * 8 for side in (width, height))
        border = (margin, self.size[1] - height - margin, margin, self.size[0] - width - margin)
        self.from_picture = scaling(width / picture.shape[1], height / picture.shape[0])
        self.from_picture[:2, 2] += margin
        self.blank = cv2.copyMakeBorder(small, *border, cv2.BORDER_REPLICATE)
        self.valid = cv2.copyMakeBorder(np.full((height, width), 255, np.uint8), *border, cv2.BORDER_CONSTANT)
        self.corners_xy = np.array([[0, 0], [width, 0], [width, height], [0, height]]) + margin - 0.5
        self.spaces_xy, self.top_xy = (transformed(xy, self.from_picture) for xy in (spaces_xy, top_xy))
        self.marks = space_marks(self.valid.shape, self.spaces_xy)
        self.texture = texture(self.blank)

    @cached_property
    def anchors_xy(self) -> Array:
        """Shi-Tomasi corners of the print, spread over the whole board."""
        grey = cv2.cvtColor(self.blank, cv2.COLOR_BGR2GRAY)
        inner = cv2.erode(self.valid, np.ones((_ANCHOR_BORDER, _ANCHOR_BORDER)))
        corners = cv2.goodFeaturesToTrack(
            grey, _MOST_ANCHORS, _ANCHOR_QUALITY, _ANCHORS_APART, mask=inner, blockSize=_ANCHOR_BLOCK
        )
        return np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)

    @cached_property
    def top_area(self) -> Image:
        """A mask of the cake's top."""
        return cv2.fillPoly(np.zeros_like(self.valid), [self.top_xy.round().astype(np.int32)], 255)

    @cached_property
    def cake(self) -> Image:
        """A mask of the track, the top and what lies between. Beyond it, another copy may be cut off."""
        hull = cv2.convexHull(cv2.findNonZero(self.play_area))
        return cv2.bitwise_and(cv2.fillConvexPoly(np.zeros_like(self.valid), hull, 255), self.valid)

    @cached_property
    def play_area(self) -> Image:
        """Where pawns stand: around the spaces, and the top."""
        area = self.top_area.copy()
        for x, y in self.spaces_xy:
            cv2.circle(area, (round(x), round(y)), round(PAWN_REACH), 255, -1)
        return cv2.bitwise_and(area, self.valid)
