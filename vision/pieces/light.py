"""Bring a straightened frame and the blank board into the same light.

IRLS is iteratively reweighted least squares: what misses one fit, such as a pawn, weighs less in the next.
"""

import cv2
import numpy as np

from vision.types import Array, Image

PAPER_LEVEL = 205.0
"""The grey level of white paper, which leaves room for pawns that are brighter than the board. Judged."""
OPPONENT_COLOURS = np.array([[1.0, -1, 0], [0, -1, 1]])
"""Blue and red less green. Of logarithms, that is a tint which brightness does not change."""
_CHANNEL_MEAN = np.full((1, 3), 1 / 3)
_SHRINK = 4
"""Light is smooth, so it is estimated in cells this many pixels wide. Judged."""
_WHOLLY_VALID = 250
"""A cell of a mask that is above this, of 255, has no pixel outside."""
_BLACK_LEVEL = 6
"""Grey levels added before the logarithm, so that black has one. Judged."""
_LOG = np.log(np.arange(256, dtype=np.float32) + _BLACK_LEVEL)

_WHITE_GRID, _WHITE_PERCENTILE, _DARKEST_WHITE = (96, 96), 98, 20
"""White is this percentile of so many patches, which leaves out glints, and at least this grey level. Judged."""

_LEAST_CELLS = 16
"""With fewer of the board in view, there is no light to fit. Judged."""
_SHADOW_WINDOW = 3
"""Spacings. A median over this keeps a shadow and drops a pawn. Judged."""
_FAINTEST_SHADOW, _DEEPEST_SHADOW, _SHADOW_STEPS = 0.1, 1.25, 100
"""In the logarithm of the light, and the steps for each unit of that in which it fits a byte. Judged."""
_GAIN_ROUNDS = ((3.5, 1.6), (2.2, 1.0), (1.6, 0.8))
"""For each round of IRLS: the spacings over which the gain is smooth, and a factor on the scales below. Judged."""
_LEVEL_SCALE, _TINT_SCALE = 0.12, 0.04
"""By how much bare paper misses the gain, in the logarithm of the light. A lamp changes tint less. Judged."""
_GAIN_PRIOR = 0.01
"""The weight, as a share of bare paper's, that keeps the gain as it is under a hand. Judged."""

_PRINT_WINDOW, _GLOSS_WINDOW = 1.3, 2.6
"""Spacings: over which the print's contrast is taken, and over which gloss is smooth. Judged."""
_USUAL_CONTRAST, _GLOSS_ROUNDS = 0.85, 2
"""The share of the print's contrast from which IRLS starts, and its rounds. Judged."""
_MISS_SHARE, _MISS_NOISE = 0.3, 300
"""Bare print misses by this share of its squared contrast, and by this many squared grey levels. Judged."""
_CONTRAST_PRIOR = 40
"""Squared grey levels of unchanged print that are assumed everywhere, since plain paper shows no gloss. Judged."""
_SOFT_FOCUS, _LEAST_CONTRAST = 0.1, 0.5
"""Shares of the contrast: what soft focus takes, which is no sheen, and the least that is made up for. Judged."""
_LEAST_BOOST = 0.05
"""A smaller share of contrast is not worth giving back. Judged."""

_LEAST_COLOUR_CELLS = 200
"""With fewer of the board in view, pawns could outvote the print. Judged."""
_BIN_LEVELS, _BIN_SAMPLES = 36, 25
"""Colours are binned by this many grey levels, eight bins a channel, and so many cells stand for a bin. Judged."""
_LEAST_IN_A_BIN, _TRUSTED_BIN = 8, 40
"""Cells from which a colour counts at all, and in full. Judged."""
_LEAST_BINS = 4
"""An affine map of colours has four unknowns for each channel."""
_COLOUR_SCALES = (30, 18, 12)
"""Grey levels: the scale of the Cauchy weights in each round of IRLS. Judged."""
_COLOUR_RIDGE, _OFFSET_UNIT = 1500, 64.0
"""The penalty on changing colours, in squared grey levels, and the offset that costs as much as a gain of 1. Judged."""

_TINT_WINDOW = (7, 7)
"""Cells, about a space, over which a tint is the lamp's. Judged."""
_COLOURED, _LEAST_COLOURED = 0.15, 0.02
"""A board is in colour if its tint is this strong, in log ratios, over this share of it. Judged."""
_LEAST_TINT_KEPT = 0.15
"""A copy that keeps a smaller share of that tint is grey. Judged."""


def white_point(board: Image) -> Array:
    """The colour of a blank board's paper, by the white-patch method."""
    patches = cv2.resize(board, _WHITE_GRID, interpolation=cv2.INTER_AREA).reshape(-1, 3)
    return np.maximum(np.percentile(patches, _WHITE_PERCENTILE, axis=0), _DARKEST_WHITE)


def neutral(board: Image) -> Image:
    """Take the photo's colour cast and exposure out of a blank board."""
    return cv2.transform(board, np.diag(PAPER_LEVEL / white_point(board)))


def grey(picture: Image) -> Image:
    """The picture as a photocopier would print it, still with three channels."""
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def _cells(picture: Image) -> Image:
    size = picture.shape[1] // _SHRINK, picture.shape[0] // _SHRINK
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def _levels(picture: Image) -> Array:
    return _cells(picture).astype(np.float32)


def _logs(picture: Image) -> Array:
    return cv2.LUT(_cells(picture), _LOG)


def _inside(valid: Image) -> Array:
    return _cells(valid) > _WHOLLY_VALID


def _smooth(cells: Array, pixels: float) -> Array:
    box = (int(pixels / _SHRINK) | 1,) * 2
    return cv2.blur(cv2.blur(cells, box), box)


def _shadow(level: Array, pitch: float) -> Array:
    """What is lighter or darker over several spaces at once. A median filter keeps its edge sharp."""
    steps = cv2.convertScaleAbs(np.clip(level, -_DEEPEST_SHADOW, _DEEPEST_SHADOW), alpha=_SHADOW_STEPS, beta=128)
    window = int(_SHADOW_WINDOW * pitch / _SHRINK) | 1
    shadow = (cv2.medianBlur(steps, window).astype(np.float32) - 128) / _SHADOW_STEPS
    return shadow * np.clip(np.abs(shadow) / _FAINTEST_SHADOW - 1, 0, 1)


def match_light(seen: Image, blank: Image, valid: Image, *, pitch: float) -> Image:
    """Relight `seen` so that its untouched paper looks like `blank`.

    The gain is smooth over about one `pitch` (pixels between spaces). It is fitted where `valid` is set, by normalised
    convolution and IRLS with Geman-McClure weights, so pawns, ink and hands do not bend it. Small shadows and glare
    stay in the picture.
    """
    ratio = _logs(seen) - _logs(blank)
    inside = _inside(valid).astype(np.float32)
    if inside.sum() < _LEAST_CELLS:
        return seen
    gain = np.empty_like(ratio)
    gain[:] = np.median(ratio[::2, ::2][inside[::2, ::2] > 0], axis=0)
    gain += _shadow(cv2.transform(ratio - gain, _CHANNEL_MEAN) * inside, pitch)[..., None]
    for reach, tolerance in _GAIN_ROUNDS:
        miss = ratio - gain
        level = cv2.transform(miss, _CHANNEL_MEAN)
        tint_variance = cv2.transform(miss * miss, _CHANNEL_MEAN) - level * level
        error = (level * level / _LEVEL_SCALE**2 + tint_variance / _TINT_SCALE**2) / tolerance**2
        weight = inside / (1 + error) ** 2
        pull = _smooth(miss * weight[..., None], reach * pitch)
        gain += pull / (_smooth(weight, reach * pitch)[..., None] + _GAIN_PRIOR)
    factor = cv2.resize(np.exp(-gain), (seen.shape[1], seen.shape[0]), interpolation=cv2.INTER_LINEAR)
    return cv2.multiply(seen, factor, dtype=cv2.CV_8U)


def _dot(one: Array, other: Array) -> Array:
    """Of each cell's colours."""
    return cv2.transform(one * other, np.ones((1, 3)))


def lift_gloss(seen: Image, blank: Image, valid: Image, *, pitch: float) -> Image:
    """Give `seen`, which is in the light of `blank`, back the contrast that a sheen has taken.

    Gloss adds light, and so flattens the print over several spaces at once, which neither a pawn nor a ring does.
    The share of contrast that is kept is the slope of a local regression of `seen` on `blank`, by IRLS.
    """
    inside, printed = _inside(valid).astype(np.float32), _levels(blank)
    level = _smooth(printed, _PRINT_WINDOW * pitch)
    shown, printed = _levels(seen) - level, printed - level
    both, printed_squared, shown_squared = _dot(shown, printed), _dot(printed, printed), _dot(shown, shown)
    kept, window = np.full_like(both, _USUAL_CONTRAST), _GLOSS_WINDOW * pitch
    for _ in range(_GLOSS_ROUNDS):
        miss = shown_squared - 2 * kept * both + kept * kept * printed_squared
        weight = inside / (1 + miss / (_MISS_SHARE * printed_squared + _MISS_NOISE)) ** 2
        covariance = _smooth(weight * both, window) + _CONTRAST_PRIOR
        variance = _smooth(weight * printed_squared, window) + _CONTRAST_PRIOR
        kept = covariance / variance
    boost = 1 / np.clip(kept + _SOFT_FOCUS, _LEAST_CONTRAST, 1) - 1
    if boost.max() < _LEAST_BOOST:
        return seen
    size = seen.shape[1], seen.shape[0]
    lift = cv2.resize(cv2.merge([boost] * 3), size) * (seen - cv2.resize(level, size))
    return cv2.add(seen, lift, dtype=cv2.CV_8U)


def match_colours(seen: Image, blank: Image, valid: Image) -> Image:
    """`blank` as the camera of `seen` would show it: cameras differ in how strong and how warm they make colours.

    One affine map serves the whole board, fitted by ridge regression and IRLS. Rare colours weigh more, and so the
    median of each is what is fitted: that holds while less than half of a colour lies under pawns and ink.
    """
    inside = _inside(valid)
    shown, printed = _levels(seen)[inside], _levels(blank)[inside]
    if len(shown) < _LEAST_COLOUR_CELLS:
        return blank
    bins = (printed // _BIN_LEVELS).astype(int) @ np.array([64, 8, 1])
    counts = np.bincount(bins)
    common = np.flatnonzero(counts >= _LEAST_IN_A_BIN)
    if len(common) < _LEAST_BINS:
        return blank
    order, starts = np.argsort(bins, kind="stable"), np.cumsum(counts) - counts
    spread_evenly = (np.linspace(0, 0.999, _BIN_SAMPLES) * counts[common, None]).astype(int)
    samples = order[starts[common, None] + spread_evenly]
    colours = np.column_stack([printed[samples].mean(axis=1) - 128, np.full(len(common), _OFFSET_UNIT)])
    shifts = np.median((shown - printed)[samples], axis=1)
    trust = weight = np.minimum(counts[common] / _TRUSTED_BIN, 1)
    for scale in _COLOUR_SCALES:
        weighted = colours.T * weight
        change = np.linalg.solve(weighted @ colours + _COLOUR_RIDGE * np.eye(4), weighted @ shifts)
        weight = trust / (1 + ((shifts - colours @ change) ** 2).sum(axis=1) / scale**2)
    offset = _OFFSET_UNIT * change[3] - 128 * change[:3].sum(axis=0)
    return cv2.transform(blank, np.column_stack([np.eye(3) + change[:3].T, offset]))


def matched(seen: Image, blank: Image, valid: Image, *, pitch: float) -> tuple[Image, Image]:
    """Both pictures, made as alike as light and camera explain."""
    seen = lift_gloss(match_light(seen, blank, valid, pitch=pitch), blank, valid, pitch=pitch)
    return seen, match_colours(seen, blank, valid)


def _tint(picture: Image) -> Array:
    tint = cv2.transform(_logs(picture), OPPONENT_COLOURS)
    return tint - cv2.blur(tint, _TINT_WINDOW)


def is_grey_copy(seen: Image, blank: Image, valid: Image) -> bool:
    """Whether `blank` is printed in colour while the board in `seen` is not."""
    inside = cv2.resize(valid, (valid.shape[1] // _SHRINK, valid.shape[0] // _SHRINK)) > _WHOLLY_VALID
    shown, printed = _tint(seen)[inside], _tint(blank)[inside]
    strength = np.linalg.norm(printed, axis=1)
    coloured = strength > _COLOURED
    if coloured.sum() < _LEAST_COLOURED * len(strength) + 1:
        return False
    kept = (shown * printed).sum(axis=1)[coloured] / strength[coloured] ** 2
    return bool(np.median(kept) < _LEAST_TINT_KEPT)
