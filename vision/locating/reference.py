"""The blank board, prepared once for finding, aligning and reading."""

from functools import cached_property

import cv2
import numpy as np

from vision.frames.images import resized
from vision.networks.planes import READER_PITCH, space_marks
from vision.pieces import light
from vision.types import Array, Image

_MARGIN = 0.75 * READER_PITCH
"""Canvas pixels around the board, for pawns that lean outwards. Judged."""
WIDEST_SPACING = 5
"""Radii of a decoration. A sparser track is scaled by its decorations, which would else be too small. Judged."""
_AROUND_A_SPACE = 0.8 * READER_PITCH
"""Canvas pixels from a space within which its pawn may stand. Judged."""
_LEVEL_WINDOW, _CONTRAST_WINDOW = (13, 13), (21, 21)
"""Canvas pixels over which brightness and contrast are evened out: less than a space. Judged."""
_NOISE_SHARE = 0.02
"""Contrast below this share of the brightness is noise, and is not amplified. Judged."""
_TEXTURE_GAIN, _TEXTURE_FLOOR = 45, -2.8
"""Grey levels for each unit of local contrast, and the units that then fit below mid-grey. Judged."""
_MOST_ANCHORS, _ANCHOR_QUALITY = 110, 0.01
"""Each costs time in every tracked frame. The weakest has this share of the best one's response. Judged."""
_ANCHORS_APART, _ANCHOR_BLOCK, _ANCHOR_BORDER = 0.6 * READER_PITCH, 9, 19
"""Canvas pixels: between anchors, over which a corner is measured, and the erosion that keeps out the table. Judged."""


def spacing(spaces_xy: Array) -> float:
    """The usual distance from a space to its nearest neighbour."""
    gaps = np.linalg.norm(spaces_xy[:, None] - spaces_xy, axis=2)
    np.fill_diagonal(gaps, np.inf)
    return float(np.median(gaps.min(axis=1)))


def transformed(xy: Array, homography: Array) -> Array:
    points = xy @ homography[:, :2].T + homography[:, 2]
    return points[..., :2] / points[..., 2:]


def scaling(x: float, y: float) -> Array:
    """The homography of resizing a picture by these factors, with pixel centres on whole numbers."""
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def texture(picture: Image) -> Image:
    """Local contrast normalisation: grey detail which looks the same under any lamp."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    level = cv2.blur(grey, _LEVEL_WINDOW)
    detail = cv2.GaussianBlur(grey, (3, 3), 0) - level
    contrast = cv2.blur(np.abs(detail), _CONTRAST_WINDOW) + _NOISE_SHARE * level + 1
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
        margin = int(_MARGIN)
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
    def play_area(self) -> Image:
        """Where pawns stand: around the spaces, and the top."""
        area = self.top_area.copy()
        for x, y in self.spaces_xy:
            cv2.circle(area, (round(x), round(y)), round(_AROUND_A_SPACE), 255, -1)
        return cv2.bitwise_and(area, self.valid)
