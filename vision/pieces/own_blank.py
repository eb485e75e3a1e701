"""The blank board as this table's camera sees this table's copy. It is a better reference than the taught photo.

Each space is taken over once, when the game and the reading agree that nothing is on it or beside it.
"""

from collections.abc import Collection

import cv2
import numpy as np

from vision.locating import align
from vision.locating.reference import PAWN_REACH, Reference
from vision.networks.planes import READER_PITCH
from vision.pieces.reading import RawReading
from vision.types import Array, Image

_BARE = 0.02
"""A space is bare if a pawn, a ring and glare each have less than this probability."""
_CLEAR_OF_A_PAWN = 1.6 * READER_PITCH
"""A pawn leans and throws its shadow this many canvas pixels from its space."""
_SAME_DRAWING = 0.7
"""Nothing hides a decoration if its greys correlate so well with those of the blank board."""
_SAME_PRINT = 30
"""Between the decorations, what differs by more grey levels than this is no print, but a pen or a waiting pawn."""


def bare_spaces(
    reference: Reference, raw: RawReading, pawns: Collection[int], rings: Collection[int], most_doubt: float
) -> Array:
    """Return which spaces show bare and in colour, with no pawn or hand near.

    The game has `pawns` and `rings` on these spaces. Pawn, ring and glare must be less likely than `most_doubt`.
    """
    xy, doubt = reference.spaces_xy, np.maximum.reduce([raw.pawns.present, raw.rings.present, raw.occluded])
    things = np.vstack([xy[list(pawns)], xy[raw.covered], raw.on_top_xy])
    is_clear = np.linalg.norm(xy[:, None] - things, axis=2).min(axis=1, initial=np.inf) > _CLEAR_OF_A_PAWN
    return np.asarray(
        is_clear & ~np.isin(np.arange(len(xy)), list(rings)) & (doubt < most_doubt) & raw.pawns.has_colour
    )


def surroundings(reference: Reference, which: Array, others: Array) -> Image:
    """Return a mask of the canvas around these spaces, without what a ring on one of the `others` could reach."""
    mask = np.zeros_like(reference.valid)
    for spaces, level, reach in ((which, 255, PAWN_REACH), (others, 0, PAWN_REACH), (which, 255, reference.radius + 1)):
        for centre in reference.spaces_xy[spaces].round().astype(int).tolist():
            cv2.circle(mask, centre, round(reach), level, -1)
    return mask


def with_own_hues(reference: Reference, seen: Image, blank: Image) -> Image:
    """Give each decoration of a grey board the hues that it has in `seen`, unless its drawing is hidden there."""
    greys = [cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (seen, blank)]
    shown, printed = (align.unit(align.patches(one, reference.spaces_xy, round(reference.radius))) for one in greys)
    is_open = (shown * printed).sum(axis=1) > _SAME_DRAWING
    share = cv2.blur(surroundings(reference, is_open, is_open), (3, 3)) / np.float32(255)
    hues = cv2.add(seen, cv2.merge([greys[1].astype(np.int16) - greys[0]] * 3), dtype=cv2.CV_8U)
    return cv2.blendLinear(hues, blank, share, 1 - share)


class OwnBlank:
    def __init__(self, reference: Reference) -> None:
        self.picture = reference.blank
        self._reference, self._is_known = reference, np.zeros(len(reference.spaces_xy), bool)

    def learn(self, raw: RawReading, pawns: Collection[int], rings: Collection[int]) -> None:
        """Take over the spaces that this reading is the first to show bare."""
        is_bare = bare_spaces(self._reference, raw, pawns, rings, _BARE)
        if not (new := is_bare & ~self._is_known).any():
            return
        change = cv2.absdiff(*(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (raw.canvas, raw.blank)))
        is_print = cv2.dilate(cv2.blur(change, (3, 3)), np.ones((3, 3))) < _SAME_PRINT
        decorations = surroundings(self._reference, new, new)
        mask = (surroundings(self._reference, new, ~is_bare) * is_print | decorations) & self._reference.valid
        share = cv2.blur(mask, (3, 3)) / np.float32(255)
        self.picture = cv2.blendLinear(raw.canvas, raw.blank, share, 1 - share)
        self._is_known |= new
