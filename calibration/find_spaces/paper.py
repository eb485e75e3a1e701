"""Tell which decorations lie on the paper beside the cake, by the colour around them.

The detector sees only three spaces across, so it cannot tell a plain background from plain icing.
"""

import numpy as np
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab

from calibration.boards.layout import WITH_ITS_RIM
from vision.locating.reference import spacing
from vision.types import Array, Image

_NEXT_TO, _WITNESSES = 1.5, 3
"""A decoration of the track has two others within this many spaces. This many samples must bear a colour out."""
_SAME_COLOUR, _OTHER_COLOUR = 6.0, 12.0
"""Two colours are the same below the first CIE76 difference, and clearly different above the second."""


def grounds(picture: Image, xy: Array, radius: Array | float) -> Array:
    """Return the median colour just outside each decoration, in CIELAB."""
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ring = WITH_ITS_RIM * np.reshape(radius, (-1, 1, 1)) * np.column_stack([np.cos(turn), np.sin(turn)])
    x, y = (xy[:, None] + ring).astype(int).clip(0, np.array(picture.shape[1::-1]) - 1).T
    return np.asarray(np.median(rgb2lab(picture[y, x, ::-1]), axis=0))


def _margin(picture: Image, radius: float) -> Array:
    """Return the colours down both sides and along the top, in CIELAB. The plate may reach the bottom."""
    step = max(1, round(radius))
    samples = picture[step:-step:step, step:-step:step, ::-1]
    return np.asarray(rgb2lab(np.vstack([samples[:, 0], samples[:, -1], samples[0]])))


def on_the_paper(picture: Image, xy: Array, sure_xy: Array, radius: float) -> Array:
    """Return, for each of `xy`, whether its ground has the margin's colour and not that of any part of the track."""
    if len(sure_xy) <= _WITNESSES or not len(xy):
        return np.zeros(len(xy), bool)
    track_xy = sure_xy[np.sort(cdist(sure_xy, sure_xy), axis=1)[:, 2] < _NEXT_TO * spacing(sure_xy)]
    if len(track_xy) <= _WITNESSES:
        return np.zeros(len(xy), bool)
    own = grounds(picture, xy, radius)
    to_paper, to_icing = (
        np.sort(cdist(own, colours), axis=1)[:, _WITNESSES - 1]
        for colours in (_margin(picture, radius), grounds(picture, track_xy, radius))
    )
    return np.asarray((to_paper < _SAME_COLOUR) & (to_icing > _OTHER_COLOUR))
