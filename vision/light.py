"""Bring a straightened frame and the blank card into the same light."""

import cv2
import numpy as np

from vision.types import Array, Image

PAPER_LEVEL = 205.0
"""White paper is mapped here, which leaves room for pawns that are brighter than the card."""
_SHRINK = 4
_LOG = np.log(np.arange(256, dtype=np.float32) + 6)


def neutral(card: Image) -> Image:
    """Take the photo's colour cast and exposure out of a blank card, by its brightest patches."""
    small = cv2.resize(card, (96, 96), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    white = np.maximum(np.percentile(small, 98, axis=0), 20)
    return cv2.transform(card, np.diag(PAPER_LEVEL / white))


def grey(picture: Image) -> Image:
    """The picture as a photocopier would print it, still with three channels."""
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def _small_log(picture: Image) -> Array:
    height, width = picture.shape[:2]
    small = cv2.resize(picture, (width // _SHRINK, height // _SHRINK), interpolation=cv2.INTER_AREA)
    return cv2.LUT(small, _LOG)


def match_light(seen: Image, blank: Image, valid: Image, *, pitch: float) -> Image:
    """Relight `seen` so that its untouched paper looks like `blank`.

    The gain is smooth over about one `pitch` (pixels between spaces) and is fitted robustly where `valid` is set,
    so pawns, ink and hands do not bend it. Sharp shadows and glare stay in the picture.
    """
    ratio = _small_log(seen) - _small_log(blank)
    size = ratio.shape[1], ratio.shape[0]
    inside = (cv2.resize(valid, size, interpolation=cv2.INTER_AREA) > 250).astype(np.float32)
    if inside.sum() < 16:
        return seen
    gain = np.empty_like(ratio)
    gain[:] = np.median(ratio[::2, ::2][inside[::2, ::2] > 0], axis=0)
    for reach, tolerance in ((3.5, 1.6), (2.2, 1.0), (1.6, 0.8)):
        miss = ratio - gain
        level = cv2.transform(miss, np.full((1, 3), 1 / 3))
        tint = cv2.transform(miss * miss, np.full((1, 3), 1 / 3)) - level * level
        error = (level * level / 0.12**2 + tint / 0.04**2) / tolerance**2
        weight = inside / (1 + error) ** 2
        box = (int(reach * pitch / _SHRINK) | 1,) * 2
        pull = cv2.blur(cv2.blur(miss * weight[..., None], box), box)
        gain += pull / (cv2.blur(cv2.blur(weight, box), box)[..., None] + 0.01)
    factor = cv2.resize(np.exp(-gain), (seen.shape[1], seen.shape[0]), interpolation=cv2.INTER_LINEAR)
    return cv2.multiply(seen, factor, dtype=cv2.CV_8U)


def is_grey_copy(seen: Image, blank: Image, valid: Image) -> bool:
    """Whether `blank` is printed in colour while the card in `seen` is not."""
    inside = cv2.resize(valid, (valid.shape[1] // _SHRINK, valid.shape[0] // _SHRINK)) > 250
    details = []
    for picture in (seen, blank):
        tint = cv2.transform(_small_log(picture), np.array([[1.0, -1, 0], [0, -1, 1]]))
        details.append((tint - cv2.blur(tint, (7, 7)))[inside])
    strength = np.linalg.norm(details[1], axis=1)
    coloured = strength > 0.15
    if coloured.sum() < 0.02 * len(strength) + 1:
        return False
    kept = (details[0] * details[1]).sum(axis=1)[coloured] / strength[coloured] ** 2
    return bool(np.median(kept) < 0.15)
