"""Notice a picture that is soft, or an autofocus that hunts. In such a frame a pawn can melt into its space."""

import cv2
import numpy as np

from vision.locating import align
from vision.locating.reference import SPACE_REACH, Reference
from vision.types import Image

_FINE, _COARSE = 1.0, 4.0
"""Two Gaussian widths in canvas pixels: that of a pen's line, and that of a decoration."""
_WIDTHS = np.array([0.5, 1, 1.5, 2, 3])
"""The blurs that are tried."""
_SAME_FOCUS = 0.1
"""The blur is measured again once the sharpness has changed by this share."""
_LEAST_SHARE = 0.45
"""The focus is hunting if a picture has less than this share of the last read picture's sharpness."""


def _sharpness(canvas: Image) -> float:
    """Return the ratio of fine to coarse detail, as Laplacians of Gaussians. Exposure does not change it."""
    grey = cv2.cvtColor(canvas, cv2.COLOR_BGR2GRAY).astype("float32")
    fine, coarse = (cv2.norm(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), width), -1)) for width in (_FINE, _COARSE))
    return fine / (coarse + 1)


def softness(reference: Reference, canvas: Image) -> float:
    """Return the Gaussian width, in canvas pixels, by which the blank board must be blurred to look most like this."""

    def spaces(picture: Image) -> Image:
        return align.unit(align.patches(picture, reference.spaces_xy, SPACE_REACH, step=2))

    seen, blank = (cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (canvas, reference.blank))
    shown, blurred = spaces(seen), (cv2.GaussianBlur(blank, (0, 0), width) for width in _WIDTHS)
    return float(_WIDTHS[np.argmax([np.median((shown * spaces(one)).sum(axis=1)) for one in blurred])])


class Focus:
    def __init__(self, reference: Reference, patience: float) -> None:
        """After `patience` seconds, a soft picture is accepted as the best that there is."""
        self.is_too_soft = False
        """The latest picture that was accepted has the widest blur that is tried. Its print then passes for pawns."""
        self._reference, self._patience, self._usual, self._measured_at = reference, patience, 0.0, 0.0
        self._soft_since: float | None = None

    def hunts(self, canvas: Image, t: float) -> bool:
        sharpness = _sharpness(canvas)
        if sharpness < _LEAST_SHARE * self._usual:
            if self._soft_since is None:
                self._soft_since = t
            if 0 <= t - self._soft_since < self._patience:
                return True
        self._usual, self._soft_since = sharpness, None
        if abs(sharpness - self._measured_at) > _SAME_FOCUS * sharpness:
            self.is_too_soft, self._measured_at = softness(self._reference, canvas) >= _WIDTHS[-1], sharpness
        return False
