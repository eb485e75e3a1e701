"""What one frame shows. Spaces are indexed from 0 here, and players by their place in the palette."""

from dataclasses import dataclass

import numpy as np

from common.names import PAWNS_EACH
from vision.chances import LIKELY, SURE, count_distribution
from vision.locating.pose import Pose
from vision.types import Array, Image

A_HAND = 0.5
"""The board counts as covered once this many square spaces of it are hidden."""


@dataclass(frozen=True)
class Detections:
    """Things of one sort (pawns or rings), before anyone has said whose they are."""

    present: Array
    """The chance that each is there."""
    names: Array
    """(things, colour names): the chance that people would call it by each name."""
    bgr: Array
    """Its colour under white light, from 0 to 1."""
    has_colour: bool = True
    """False if the camera shows everything in grey. Names and colours then mean nothing."""


@dataclass(frozen=True)
class RawReading:
    """A straightened frame, read but not yet matched to the players."""

    pose: Pose
    eye: Array
    """The camera's place over the canvas: x, y and height."""
    canvas: Image
    """The straightened frame, in the blank board's light."""
    blank: Image
    """The blank board that it was compared with, in this camera's colours."""
    pawns: Detections
    rings: Detections
    on_top: Detections
    on_top_xy: Array
    covered: Array
    """For each space, whether a hand or a thing lies on it, or it is out of the picture."""
    occluded: Array
    """For each space, the chance that a pawn, a hand or glare hides most of it."""
    astray: Array
    """For each space, whether a pawn stands half on it."""
    toppled: Array
    """For each space, whether a fallen pawn lies near it."""
    cover: float
    """The area of the track and the top that is covered, in squares one space wide."""
    outside: Array
    """For each space, whether it is out of the picture, too near its edge to be read, or burnt out by glare."""
    top_covered: bool = False
    """Whether most of the top is covered or out of the picture."""
    flat_pawns: Array | float = 0.0
    """For each space, the chance of a pawn that was counted as a scribble instead, because it is flat."""

    @property
    def is_covered(self) -> bool:
        return self.cover >= A_HAND


@dataclass(frozen=True)
class Reading:
    raw: RawReading
    pawns: Array
    """(spaces, 1 + players): the chance of no pawn, then of each player's."""
    rings: Array
    on_top: Array
    """The same probabilities for each pawn on top, as (pawns on top, 1 + players)."""

    def top_counts(self) -> Array:
        """Return the probability that each player has 0, 1, 2, 3, or 4 and more pawns on top, as (players, 5)."""
        return count_distribution(self.on_top[:, 1:], PAWNS_EACH + 1)

    def pawn_confidence(self) -> Array:
        """Return, for each space, the chance that what stands on it is read right."""
        doubtful = self.raw.covered | self.raw.astray | self.raw.toppled
        return np.minimum(self.pawns.max(axis=1), np.where(doubtful, LIKELY, 1))

    def confidence(self) -> Array:
        """Return, for each space, the chance of its less certain half, ring or pawn."""
        return np.minimum(self.pawn_confidence(), self.rings.max(axis=1))

    def unsure(self) -> list[int]:
        return np.flatnonzero(self.confidence() < SURE).tolist()
