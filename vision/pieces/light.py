"""Bring a straightened frame and the blank board into the same light."""

import cv2
import numpy as np

from vision.types import Array, Image

PAPER_LEVEL = 205.0
"""White paper is mapped here, which leaves room for pawns that are brighter than the board."""
_SHRINK = 4
_LOG = np.log(np.arange(256, dtype=np.float32) + 6)


def neutral(board: Image) -> Image:
    """Take the photo's colour cast and exposure out of a blank board, by its brightest patches."""
    small = cv2.resize(board, (96, 96), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    white = np.maximum(np.percentile(small, 98, axis=0), 20)
    return cv2.transform(board, np.diag(PAPER_LEVEL / white))


def grey(picture: Image) -> Image:
    """The picture as a photocopier would print it, still with three channels."""
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def _small_log(picture: Image) -> Array:
    height, width = picture.shape[:2]
    small = cv2.resize(picture, (width // _SHRINK, height // _SHRINK), interpolation=cv2.INTER_AREA)
    return cv2.LUT(small, _LOG)


def _shade(level: Array, pitch: float) -> Array:
    """What is lighter or darker over several spaces at once, with its edge kept sharp: a shadow, not a pawn."""
    steps = cv2.convertScaleAbs(np.clip(level, -1.25, 1.25), alpha=100, beta=128)
    shade = (cv2.medianBlur(steps, int(3 * pitch) | 1).astype(np.float32) - 128) / 100
    return shade * np.clip(np.abs(shade) / 0.1 - 1, 0, 1)


def match_light(seen: Image, blank: Image, valid: Image, *, pitch: float) -> Image:
    """Relight `seen` so that its untouched paper looks like `blank`.

    The gain is smooth over about one `pitch` (pixels between spaces) and is fitted robustly where `valid` is set,
    so pawns, ink and hands do not bend it. Small shadows and glare stay in the picture.
    """
    ratio = _small_log(seen) - _small_log(blank)
    size = ratio.shape[1], ratio.shape[0]
    inside = (cv2.resize(valid, size, interpolation=cv2.INTER_AREA) > 250).astype(np.float32)
    if inside.sum() < 16:
        return seen
    gain = np.empty_like(ratio)
    gain[:] = np.median(ratio[::2, ::2][inside[::2, ::2] > 0], axis=0)
    gain += _shade(cv2.transform(ratio - gain, np.full((1, 3), 1 / 3)) * inside, pitch / _SHRINK)[..., None]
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


def _small(picture: Image) -> Array:
    size = picture.shape[1] // _SHRINK, picture.shape[0] // _SHRINK
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def _smooth(plane: Array, pixels: float) -> Array:
    box = (int(pixels / _SHRINK) | 1,) * 2
    return cv2.blur(cv2.blur(plane, box), box)


def lift_gloss(seen: Image, blank: Image, valid: Image, *, pitch: float) -> Image:
    """Give `seen`, which is in the light of `blank`, back the contrast that a sheen has taken.

    Gloss adds light, and so flattens the print over several spaces at once, which neither a pawn nor a ring does.
    """
    ours, theirs, inside = _small(seen), _small(blank), (_small(valid) > 250).astype(np.float32)
    level = _smooth(theirs, 1.3 * pitch)
    ours, theirs, channels = ours - level, theirs - level, np.ones((1, 3))
    both, print_, sight = (cv2.transform(a * b, channels) for a, b in ((ours, theirs), (theirs, theirs), (ours, ours)))
    kept = np.full_like(print_, 0.85)
    for _ in range(2):
        miss = sight - 2 * kept * both + kept * kept * print_
        weight = inside / (1 + miss / (0.3 * print_ + 300)) ** 2
        kept = (_smooth(weight * both, 2.6 * pitch) + 40) / (_smooth(weight * print_, 2.6 * pitch) + 40)
    # Soft focus takes a little contrast too, and that is no sheen.
    boost = 1 / np.clip(kept + 0.1, 0.5, 1) - 1
    if boost.max() < 0.05:
        return seen
    size = seen.shape[1], seen.shape[0]
    lift = cv2.resize(cv2.merge([boost] * 3), size) * (seen - cv2.resize(level, size))
    return cv2.add(seen, lift, dtype=cv2.CV_8U)


def match_colours(seen: Image, blank: Image, valid: Image) -> Image:
    """`blank` as the camera of `seen` would show it: cameras differ in how strong and how warm they make colours.

    One affine map serves the whole board. Rare colours weigh more, and so the median of each is what is fitted:
    that holds while less than half of a colour lies under pawns and ink.
    """
    inside = _small(valid) > 250
    ours, theirs = _small(seen)[inside], _small(blank)[inside]
    if len(ours) < 200:
        return blank
    bins = (theirs // 36).astype(int) @ np.array([64, 8, 1])
    counts = np.bincount(bins)
    common = np.flatnonzero(counts >= 8)
    if len(common) < 4:
        return blank
    order, starts = np.argsort(bins, kind="stable"), np.cumsum(counts) - counts
    samples = order[starts[common, None] + (np.linspace(0, 0.999, 25) * counts[common, None]).astype(int)]
    colours = np.column_stack([theirs[samples].mean(axis=1) - 128, np.full(len(common), 64.0)])
    shifts = np.median((ours - theirs)[samples], axis=1)
    trust = weight = np.minimum(counts[common] / 40, 1)
    for tolerance in (30, 18, 12):
        weighted = colours.T * weight
        change = np.linalg.solve(weighted @ colours + 1500 * np.eye(4), weighted @ shifts)
        weight = trust / (1 + ((shifts - colours @ change) ** 2).sum(axis=1) / tolerance**2)
    offset = 64 * change[3] - 128 * change[:3].sum(axis=0)
    return cv2.transform(blank, np.column_stack([np.eye(3) + change[:3].T, offset]))


def matched(seen: Image, blank: Image, valid: Image, *, pitch: float) -> tuple[Image, Image]:
    """Both pictures, made as alike as light and camera explain."""
    seen = lift_gloss(match_light(seen, blank, valid, pitch=pitch), blank, valid, pitch=pitch)
    return seen, match_colours(seen, blank, valid)


def is_grey_copy(seen: Image, blank: Image, valid: Image) -> bool:
    """Whether `blank` is printed in colour while the board in `seen` is not."""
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
