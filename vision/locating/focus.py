"""Notice when an autofocus hunts. In such a frame a pawn can melt into its space."""

import cv2

from vision.types import Image

_FINE, _COARSE = 1.0, 4.0
"""Gaussian widths, in canvas pixels: a pen's line, and a decoration. Judged."""
_LEAST_SHARE = 0.45
"""Of the sharpness of the last picture that was read. With less, the focus hunts. Judged."""
_LONGEST_HUNT = 2.0
"""Seconds after which a soft picture is the best that there is. Judged."""


def _sharpness(canvas: Image) -> float:
    """The ratio of two Laplacians of Gaussians, fine to coarse, which exposure does not change."""
    grey = cv2.cvtColor(canvas, cv2.COLOR_BGR2GRAY).astype("float32")
    fine, coarse = (cv2.norm(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), width), -1)) for width in (_FINE, _COARSE))
    return fine / (coarse + 1)


class Focus:
    def __init__(self) -> None:
        self._usual = 0.0
        self._soft_since: float | None = None

    def hunts(self, canvas: Image, t: float) -> bool:
        sharpness = _sharpness(canvas)
        if sharpness < _LEAST_SHARE * self._usual:
            if self._soft_since is None:
                self._soft_since = t
            if 0 <= t - self._soft_since < _LONGEST_HUNT:
                return True
        self._usual, self._soft_since = sharpness, None
        return False
