"""What is wrong with the camera's aim."""

from enum import StrEnum

import cv2
import numpy as np

from vision.locating import align
from vision.locating.pose import Pose, eye_position, near_edge
from vision.locating.reference import Reference
from vision.types import Image

_LEAST_PITCH, _MOST_TILT, _LEAST_LIGHT = 26, 45, 70
_BURNT_OUT = 215
"""Print that is this light is lost. Glare over most of the board would otherwise pass for a bright exposure."""


class Trouble(StrEnum):
    TOO_FAR = "too_far"
    TOO_STEEP = "too_steep"
    TOO_DARK = "too_dark"
    GLARE = "glare"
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


def troubles(reference: Reference, frame: Image, pose: Pose | None) -> tuple[list[Trouble], list[int]]:
    """The troubles, and the spaces (from 0) whose print is washed out by glare."""
    if pose is None:
        return [Trouble.TOO_DARK] * bool(np.percentile(frame[::8, ::8], 95) < _LEAST_LIGHT), []
    size, eye = frame.shape[1::-1], eye_position(pose.homography, frame.shape[1::-1])
    tilt = np.degrees(np.arctan2(np.linalg.norm(eye[:2] - reference.spaces_xy.mean(axis=0)), eye[2]))
    seen, blank = (
        align.patches(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), reference.spaces_xy, 12, 2).astype(np.float32) + 5
        for picture in (pose.warp(frame.shape, rough=True)(frame), reference.blank)
    )
    exposure = np.median(seen.mean(axis=(1, 2)) / blank.mean(axis=(1, 2)))
    darkest = [np.percentile(p, 8, axis=(1, 2)) for p in (seen / exposure, blank)]
    washed = (darkest[0] > darkest[1] + 50) & (seen.mean(axis=(1, 2)) / exposure > 1.2 * blank.mean(axis=(1, 2)))
    washed |= (darkest[0] * exposure > _BURNT_OUT) & (darkest[0] * exposure > darkest[1] + 50)
    in_frame = pose.to_frame(np.vstack([reference.spaces_xy, reference.top_xy.mean(axis=0)]))
    found = {
        Trouble.CUT_OFF: near_edge(in_frame, size, pose).any(),
        Trouble.TOO_FAR: pose.pitch < _LEAST_PITCH,
        Trouble.TOO_STEEP: tilt > _MOST_TILT,
        Trouble.TOO_DARK: np.percentile(seen, 80) < _LEAST_LIGHT,
        Trouble.GLARE: washed.sum() >= 2,
    }
    glaring = np.flatnonzero(washed).tolist() if found[Trouble.GLARE] else []
    return [trouble for trouble, present in found.items() if present], glaring
