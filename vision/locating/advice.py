"""Say what is wrong with the camera's view."""

from enum import StrEnum

import cv2
import numpy as np

from vision.chances import LIKELY, SURE
from vision.locating import align
from vision.locating.focus import softness
from vision.locating.pose import near_edge
from vision.locating.reference import SPACE_REACH, Reference
from vision.pieces.light import BLACK_LEVEL
from vision.pieces.reading import RawReading
from vision.types import Array, Image

_LEAST_PITCH = (17, 26)
"""Spaces must be the first number of frame pixels apart, or the second if the reading is in doubt."""
_MOST_TILT = (62, 45)
"""The same for the degrees by which the camera is tilted from straight above. Pawns then hide other spaces."""
_LEAST_DOUBTS = 2
"""A reading is in doubt if it cannot tell of this many spaces whether a pawn stands there."""
_MOST_SOFTNESS = 1.8
"""Blurred by more canvas pixels than this, a card's decorations cannot be told apart. Measured."""
_LEAST_LIGHT = 70
"""The grey level that paper should reach. Below it a thin ring drowns in noise."""
_PAPER_IN_FRAME, _PAPER_IN_SPACES, _PRINT_IN_A_SPACE = 95, 80, 8
"""The percentiles of grey that stand for the paper in a frame, the paper in the spaces, and the print in one space."""
_FADED, _BRIGHTENED = 50, 1.2
"""Glare lifts a space's print by this many grey levels, and the whole space by this factor."""
_FADED_FOR_CERTAIN = 215
"""The grey level from which print has faded whatever the exposure, which glare over most of the board would pass for.

It warns before the reader gives a space up as burnt out, which takes white all over.
"""
_LEAST_GLARING = 2
"""Glare is reported from this many spaces on. A single bright space may be a light pawn."""


class Trouble(StrEnum):
    TOO_FAR = "too_far"
    TOO_STEEP = "too_steep"
    TOO_DARK = "too_dark"
    GLARE = "glare"
    BLURRED = "blurred"
    NO_COLOUR = "no_colour"
    CUT_OFF = "cut_off"
    TWO_CARDS = "two_cards"
    SLOW_CAMERA = "slow_camera"
    DAMAGED = "damaged_frames"
    NO_PICTURE = "no_picture"
    NO_CARD = "no_card"
    COVERED = "covered"
    UNSTEADY = "unsteady"
    RINGS_MISSING = "rings_missing"
    FIFTH_PAWN = "fifth_pawn"

    @property
    def is_of_the_aim(self) -> bool:
        """Whether a single picture shows it."""
        return self in ("too_far", "too_steep", "too_dark", "glare", "blurred", "no_colour", "cut_off")


def _grey_spaces(reference: Reference, canvas: Image) -> Array:
    grey = cv2.cvtColor(canvas, cv2.COLOR_BGR2GRAY)
    return align.patches(grey, reference.spaces_xy, SPACE_REACH, step=2).astype(np.float32) + BLACK_LEVEL


def _washed_out(seen: Array, blank: Array) -> Array:
    """Return whether glare has faded each space's print. Both arguments are (spaces, rows, columns)."""
    brightness = seen.mean(axis=(1, 2)) / blank.mean(axis=(1, 2))
    exposure = np.median(brightness)
    seen_print, blank_print = (np.percentile(spaces, _PRINT_IN_A_SPACE, axis=(1, 2)) for spaces in (seen, blank))
    more_than_the_rest = (seen_print / exposure > blank_print + _FADED) & (brightness > _BRIGHTENED * exposure)
    nearly_white = (seen_print > _FADED_FOR_CERTAIN) & (seen_print > blank_print + _FADED)
    return more_than_the_rest | nearly_white


def troubles(reference: Reference, frame: Image, raw: RawReading | None) -> tuple[list[Trouble], list[int]]:
    """Return the troubles, and the spaces (from 0) whose print is washed out by glare. `raw` is the frame's reading.

    A camera that is rather far away or rather low is a trouble only if the reading suffers.
    """
    if raw is None:
        is_dark = np.percentile(frame[::8, ::8], _PAPER_IN_FRAME) < _LEAST_LIGHT
        return [Trouble.TOO_DARK] if is_dark else [], []
    pose, size = raw.pose, frame.shape[1::-1]
    tilt = np.degrees(np.arctan2(np.linalg.norm(raw.eye[:2] - reference.spaces_xy.mean(axis=0)), raw.eye[2]))
    canvas = pose.warp(frame.shape, rough=True)(frame)
    seen = _grey_spaces(reference, canvas)
    washed = _washed_out(seen, _grey_spaces(reference, reference.blank))
    places = pose.to_frame(np.vstack([reference.spaces_xy, reference.top_xy.mean(axis=0)]))
    is_in_doubt = (np.abs(raw.pawns.present - LIKELY) < SURE - LIKELY)[~raw.covered].sum() >= _LEAST_DOUBTS
    is_far = pose.pitch < _LEAST_PITCH[int(is_in_doubt)]
    found = {
        Trouble.CUT_OFF: near_edge(places, size, pose).any(),
        Trouble.TOO_FAR: is_far,
        Trouble.TOO_STEEP: tilt > _MOST_TILT[int(is_in_doubt)],
        Trouble.TOO_DARK: np.percentile(seen, _PAPER_IN_SPACES) < _LEAST_LIGHT,
        Trouble.GLARE: washed.sum() >= _LEAST_GLARING,
        Trouble.BLURRED: not is_far and softness(reference, raw.canvas) > _MOST_SOFTNESS,
        Trouble.NO_COLOUR: not raw.pawns.has_colour,
    }
    glaring = np.flatnonzero(washed).tolist() if found[Trouble.GLARE] else []
    return [trouble for trouble, present in found.items() if present], glaring
