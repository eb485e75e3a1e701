"""The blank board, prepared once for finding, aligning and reading."""

from functools import cached_property

import cv2
import numpy as np

from vision.frames.images import resized
from vision.networks.planes import READER_PITCH, space_marks
from vision.pieces import light
from vision.types import Array, Image

_MARGIN = 0.75 * READER_PITCH


def spacing(spaces_xy: Array) -> float:
    """The usual distance from a space to its nearest neighbour."""
    gaps = np.linalg.norm(spaces_xy[:, None] - spaces_xy, axis=2)
    np.fill_diagonal(gaps, np.inf)
    return float(np.median(gaps.min(axis=1)))


def transformed(xy: Array, homography: Array) -> Array:
    points = xy @ homography[:, :2].T + homography[:, 2]
    return points[..., :2] / points[..., 2:]


def texture(picture: Image) -> Image:
    """Grey detail of even contrast, which looks the same under any lamp."""
    shade = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    level = cv2.blur(shade, (13, 13))
    detail = cv2.GaussianBlur(shade, (3, 3), 0) - level
    swing = cv2.blur(np.abs(detail), (21, 21)) + 0.02 * level + 1
    return cv2.convertScaleAbs(np.maximum(detail / swing, -2.8), alpha=45, beta=128)


class Reference:
    """A board on the *canvas*: upright, scaled to the reader's pitch, with a margin for pawns that lean outwards.

    `picture`, `spaces_xy`, `radii` and `top_xy` are given in pixels of the board's picture.
    """

    def __init__(self, picture: Image, spaces_xy: Array, radii: Array, top_xy: Array) -> None:
        self.scale = READER_PITCH / min(spacing(spaces_xy), 5 * float(np.median(radii)))
        self.radius = self.scale * float(np.median(radii))
        self.picture = light.neutral(picture)
        small = resized(self.picture, self.scale)
        height, width = small.shape[:2]
        margin = int(_MARGIN)
        self.size = tuple(-(-(side + 2 * margin) // 8) * 8 for side in (width, height))
        border = (margin, self.size[1] - height - margin, margin, self.size[0] - width - margin)
        sx, sy = width / picture.shape[1], height / picture.shape[0]
        self.from_picture = np.array([[sx, 0, margin + (sx - 1) / 2], [0, sy, margin + (sy - 1) / 2], [0, 0, 1]])
        self.blank = cv2.copyMakeBorder(small, *border, cv2.BORDER_REPLICATE)
        self.valid = cv2.copyMakeBorder(np.full((height, width), 255, np.uint8), *border, cv2.BORDER_CONSTANT)
        self.corners_xy = np.array([[0, 0], [width, 0], [width, height], [0, height]]) + margin - 0.5
        self.spaces_xy, self.top_xy = (transformed(xy, self.from_picture) for xy in (spaces_xy, top_xy))
        self.marks = space_marks(self.valid.shape, self.spaces_xy)
        self.texture = texture(self.blank)

    @cached_property
    def anchors_xy(self) -> Array:
        """Points of the print that can be followed, spread over the whole board."""
        shade = cv2.cvtColor(self.blank, cv2.COLOR_BGR2GRAY)
        inner = cv2.erode(self.valid, np.ones((19, 19)))
        corners = cv2.goodFeaturesToTrack(shade, 110, 0.01, 0.6 * READER_PITCH, mask=inner, blockSize=9)
        return np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)

    @cached_property
    def play_area(self) -> Image:
        """Where pawns stand: around the spaces, and the top."""
        area = np.zeros_like(self.valid)
        cv2.fillPoly(area, [self.top_xy.round().astype(np.int32)], 255)
        for x, y in self.spaces_xy:
            cv2.circle(area, (round(x), round(y)), round(0.8 * READER_PITCH), 255, -1)
        return cv2.bitwise_and(area, self.valid)
