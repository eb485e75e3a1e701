"""What goes into and comes out of the small networks. Shared by the product and by training."""

import cv2
import numpy as np

from vision.types import Array, Image

STRIDE = 4
"""Input pixels for each output cell."""
SIDE_MULTIPLE = 8
"""The sides of the reader's and the detector's inputs are multiples of it, since they are halved three times."""
LARGEST_SIDE = 1400
"""A picture for the reader or the detector has at most this many pixels a side. This bounds time and memory."""
READER_PITCH = 28.0
"""Pixels between neighbouring spaces in the reader's input."""
DETECTOR_RADIUS = 11.0
"""The radius of a decoration, in pixels, that the detector knows best."""
PATCH, PATCH_RADIUS = 40, 12.0
"""The side of the matcher's input, and the radius of the decoration in its middle, in pixels."""
PINCH_SIDE, PINCH_RADIUS = 64, 4.0
"""The side of the pinch network's input, which has a card in its middle, and the radius of that card's decorations."""

# The weights were trained with these, so a change to any of them needs new training.
_MARK_RADIUS, _MARK_BLUR = 0.25 * READER_PITCH, (5, 5)
"""The radius and the blur, in pixels, of the dot that marks a space."""
_MID_GREY, _SEEN_UNIT, _DIFFERENCE_UNIT, _MARK_UNIT = 140, 64, 40, 128
"""The grey level that is 0 in the reader's input, and the number of levels that is 1 in each of its planes."""
_LEAN_GAIN = 2
"""Brings the lean to about the range of the other planes."""
_PATCH_NOISE, _BLACK_LEVEL = 4, 15
"""Grey levels added to a divisor, so that noise is not amplified: in a flat patch, and in the dark."""
_LIGHT_WINDOW, _CONTRAST_GAIN = (49, 49), 3
"""Pixels over which the light is averaged, about two decorations; and the gain on what differs from it."""


class ReaderPlane:
    """Output planes of the reader. All are logits, except the two colours (BGR, 0 to 1)."""

    FOOT, OCCUPIED, RING, COVER, TOPPLED, OCCLUDED = range(6)
    PAWN_NAME, PEN_NAME = slice(6, 16), slice(16, 26)
    PAWN_BGR, PEN_BGR = slice(26, 29), slice(29, 32)
    COUNT = 32


class DetectorPlane:
    """The detector's output planes. Logits, but for RADIUS (log of its share of DETECTOR_RADIUS) and UP (a vector)."""

    CENTRE, GOAL, LINK, CIRCLED, FILLED, RADIUS, EDGE = range(7)
    KIND, UP = slice(7, 11), slice(11, 13)
    ON_DECK, LEDGE, FACE = 13, 14, 15
    """A decoration is a playing card's; the upper tier stands here; the middle of a playing card that lies open."""
    TOPMOST = 16
    """A decoration is on the top card of a pile."""
    BESIDE, PAWN = 17, 18
    """A decoration is printed beside the cake; a pawn stands in the way."""
    COUNT = 19


class MatcherPlane:
    """Outputs of the matcher. Logits, and an EMBEDDING whose direction is the same for copies of one drawing."""

    GOAL, CIRCLED, FILLED = range(3)
    KIND, EMBEDDING = slice(3, 7), slice(7, 39)
    COUNT = 39
    SHARPNESS = 14.0
    """Turns the cosine between two embeddings into a logit."""


class PinchPlane:
    """The pinch network's output planes, both logits: the card is held here, and this frame shows where it is held."""

    HELD, TELLING = range(2)
    COUNT = 2


def space_marks(shape: tuple[int, int], spaces_xy: Array) -> Image:
    """Return a soft dot on each space, which tells the reader where to look."""
    marks = np.zeros(shape, np.uint8)
    for x, y in spaces_xy:
        cv2.circle(marks, (round(x * 16), round(y * 16)), round(_MARK_RADIUS * 16), 255, -1, cv2.LINE_AA, 4)
    return cv2.blur(marks, _MARK_BLUR)


def reader_input(seen: Image, blank: Image, marks: Image, lean_xy: Array) -> Array:
    """Stack the reader's planes, (9, rows, columns). `lean_xy` is the shift of a point for each unit of height."""
    planes = np.empty((9, *marks.shape), np.float32)
    planes[0:3], planes[3:6] = seen.transpose(2, 0, 1), blank.transpose(2, 0, 1)
    planes[3:6] = (planes[0:3] - planes[3:6]) * np.float32(1 / _DIFFERENCE_UNIT)
    planes[0:3] = (planes[0:3] - _MID_GREY) * np.float32(1 / _SEEN_UNIT)
    planes[6] = marks * np.float32(1 / _MARK_UNIT)
    planes[7:9] = _LEAN_GAIN * lean_xy.transpose(2, 0, 1)
    return planes


def mirrored_input(planes: Array, y: int, x: int) -> Array:
    """Mirror the reader's input where `y` or `x` is -1. The direction in which things lean is mirrored too."""
    mirrored = planes[:, ::y, ::x].copy()
    mirrored[7:9] *= np.array([x, y], np.float32)[:, None, None]
    return mirrored


def at_cells(picture: Array) -> Array:
    """Return the input pixel in the middle of each output cell."""
    return picture[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]


def matcher_input(patches: Array) -> Array:
    """Convert (patches, side, side, 3) to the matcher's (patches, 3, side, side), free of exposure and contrast."""
    levels = patches.astype(np.float32).transpose(0, 3, 1, 2)
    levels -= levels.mean(axis=(2, 3), keepdims=True)
    return np.ascontiguousarray(levels / (levels.std(axis=(1, 2, 3), keepdims=True) + _PATCH_NOISE))


def pinch_input(pictures: Array, corners_xy: Array) -> Array:
    """Stack the pinch network's planes, (frames, 8, side, side), for all `pictures` but the last.

    That one shows the card lying open. Each frame comes with what differs from it, and from the frame after.
    """
    levels = pictures.astype(np.float32).transpose(0, 3, 1, 2)
    levels = _CONTRAST_GAIN * levels / (levels[-1].mean(axis=(1, 2), keepdims=True) + _BLACK_LEVEL)
    movement = np.abs(np.diff(levels, axis=0)).mean(axis=1, keepdims=True)
    marks = np.zeros((PINCH_SIDE, PINCH_SIDE), np.uint8)
    for x, y in corners_xy:
        cv2.circle(marks, (round(x * 16), round(y * 16)), round(PINCH_RADIUS * 8), 255, -1, cv2.LINE_AA, 4)
    marks = np.broadcast_to(marks / np.float32(_MARK_UNIT), movement.shape)
    return np.concatenate([levels[:-1] - _CONTRAST_GAIN, 2 * (levels[:-1] - levels[-1]), 2 * movement, marks], axis=1)


def detector_input(picture: Image) -> Array:
    """Stack the detector's planes, (3, rows, columns), free of exposure and colour cast."""
    levels = picture.astype(np.float32)
    local = cv2.blur(cv2.blur(levels, _LIGHT_WINDOW), _LIGHT_WINDOW)
    contrast = _CONTRAST_GAIN * (levels - local) / (local.mean(axis=2, keepdims=True) + _BLACK_LEVEL)
    return np.ascontiguousarray(contrast.transpose(2, 0, 1))
