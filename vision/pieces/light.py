"""Bring a straightened frame and the blank board into the same light.

IRLS is iteratively reweighted least squares: what misses one fit, such as a pawn, weighs less in the next.
"""

import cv2
import numpy as np

from vision.networks.planes import READER_PITCH
from vision.types import Array, Image

PAPER_LEVEL = 205.0
"""The grey level of white paper, which leaves room for pawns that are brighter than the board."""
_SHRINK = 4
"""Light is smooth, so it is estimated in cells this many pixels wide."""
BLACK_LEVEL = 6.0
"""Grey levels that are added before taking a logarithm or a ratio, so that both stay finite in black."""

_WHITE_GRID, _WHITE_PERCENTILE, _DARKEST_WHITE = (96, 96), 98, 20
"""White is this percentile of a grid of patches, which leaves out glints. It is at least this grey level."""

_GAIN_ROUNDS = ((3.5, 1.6), (2.2, 1.0), (1.6, 0.8))
"""Each round of IRLS has a width in spaces over which the gain is smooth, and a factor on the two scales below."""
_LEVEL_SCALE, _TINT_SCALE = 0.12, 0.04
"""Bare paper misses the gain by about this much in brightness and in tint, as logarithms of the light."""
_GAIN_PRIOR = 0.01
"""This weight, as a share of bare paper's, keeps the gain as it is under a hand."""

_PRINT_WINDOW, _GLOSS_WINDOW = 1.3, 2.6
"""The print's contrast is measured over the first number of spaces. Gloss is smooth over the second."""
_CONTRAST_PRIOR = 40
"""This much unchanged print, in squared grey levels, is assumed everywhere, since plain paper shows no gloss."""
_SOFT_FOCUS, _LEAST_CONTRAST = 0.1, 0.5
"""Soft focus alone takes this share of the contrast. The contrast is restored from the second share upwards."""

_BIN_LEVELS, _BIN_SAMPLES = 36, 25
"""Colours are sorted into bins of this many grey levels, and this many cells stand for each bin."""
_COLOUR_SCALES = (30, 18, 12)
"""The scale of the Cauchy weights in each round of IRLS, in grey levels."""
_COLOUR_RIDGE, _OFFSET_UNIT = 1500, 64.0
"""The penalty on changing colours, in squared grey levels, and the offset that costs as much as a gain of 1."""

_COLOURED, _LEAST_COLOURED = 0.15, 0.02
"""A board is in colour if its tint is this strong, in log ratios, over this share of it."""
_LEAST_TINT_KEPT = 0.15
"""A copy that keeps a smaller share of that tint is grey."""
_MOST_PRINT, _COLOURED_PRINT = 0.85, 0.1
"""Cells above this quantile of contrast are print. In colour, their usual tint is stronger than this. Measured."""
_TINTED, _LEAST_TINTED = 6, 0.001
"""A camera shows colour if this share of its picture differs from grey by this many levels."""
_HUE_WINDOW, _HUE_SCALES, _HUE_RIDGE = 1.6, (0.5, 0.15), 60
"""A grey board borrows hues from this many spaces around, with these scales of IRLS, in log ratios.

The third value is the penalty, in squared grey levels, on a hue that varies with the grey of the print.
"""


def has_colour(frame: Image) -> bool:
    """Return whether the camera shows any colour. Even around a grey copy, the pens and the pawns have some."""
    step = max(1, min(frame.shape[:2]) // _WHITE_GRID[0])
    blue, green, red = cv2.split(frame[::step, ::step].astype(np.float32))
    # A night mode tints the whole picture, so what counts is how far the colours lie off one line.
    off = [
        colour - green * (float((colour * green).sum()) / float((green * green).sum() + 1)) for colour in (blue, red)
    ]
    return bool((np.abs(off) > _TINTED).mean() > _LEAST_TINTED)


def white_point(board: Image) -> Array:
    """Return the colour of a blank board's paper, by the white-patch method."""
    patches = cv2.resize(board, _WHITE_GRID, interpolation=cv2.INTER_AREA).reshape(-1, 3)
    return np.maximum(np.percentile(patches, _WHITE_PERCENTILE, axis=0), _DARKEST_WHITE)


def neutral(board: Image) -> Image:
    """Take the photo's colour cast and exposure out of a blank board."""
    return cv2.transform(board, np.diag(PAPER_LEVEL / white_point(board)))


def grey(picture: Image) -> Image:
    """Return the picture as a photocopier would print it, still with three channels."""
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def _cells(picture: Image) -> Image:
    size = picture.shape[1] // _SHRINK, picture.shape[0] // _SHRINK
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def _levels(picture: Image) -> Array:
    return _cells(picture).astype(np.float32)


def _logs(picture: Image) -> Array:
    return cv2.log(_levels(picture) + BLACK_LEVEL)


def _channel_sum(cells: Array) -> Array:
    return cv2.transform(cells, np.ones((1, 3)))


def _inside(valid: Image) -> Array:
    return _cells(valid) == 255


def _smooth(cells: Array, pixels: float) -> Array:
    box = (int(pixels / _SHRINK) | 1,) * 2
    return cv2.blur(cv2.blur(cells, box), box)


def match_light(seen: Image, blank: Image, valid: Image) -> Image:
    """Relight `seen` so that its untouched paper looks like `blank`.

    The gain is smooth over about one space. It is fitted where `valid` is set, by normalised
    convolution and IRLS with Geman-McClure weights, so pawns, ink and hands do not bend it. Small shadows and glare
    stay in the picture.
    """
    ratio = _logs(seen) - _logs(blank)
    inside = _inside(valid).astype(np.float32)
    if not inside[::2, ::2].any():
        return seen
    gain = np.empty_like(ratio)
    gain[:] = np.median(ratio[::2, ::2][inside[::2, ::2] > 0], axis=0)
    for reach, tolerance in _GAIN_ROUNDS:
        miss = ratio - gain
        level = _channel_sum(miss) / 3
        tint_variance = _channel_sum(miss * miss) / 3 - level * level
        error = (level * level / _LEVEL_SCALE**2 + tint_variance / _TINT_SCALE**2) / tolerance**2
        weight = inside / (1 + error) ** 2
        pull = _smooth(miss * weight[..., None], reach * READER_PITCH)
        gain += pull / (_smooth(weight, reach * READER_PITCH)[..., None] + _GAIN_PRIOR)
    factor = cv2.resize(np.exp(-gain), (seen.shape[1], seen.shape[0]), interpolation=cv2.INTER_LINEAR)
    return cv2.multiply(seen, factor, dtype=cv2.CV_8U)


def lift_gloss(seen: Image, blank: Image, valid: Image) -> Image:
    """Give `seen`, which is in the light of `blank`, back the contrast that a sheen has taken.

    Gloss adds light, and so flattens the print over several spaces at once, which neither a pawn nor a ring does.
    The share of contrast that is kept is the slope of a local regression of `seen` on `blank`, with robust weights.
    """
    inside, printed = _inside(valid).astype(np.float32), _levels(blank)
    level = _smooth(printed, _PRINT_WINDOW * READER_PITCH)
    shown, printed = _levels(seen) - level, printed - level
    both, printed_squared = _channel_sum(shown * printed), _channel_sum(printed * printed)
    miss = _channel_sum((shown - printed) ** 2)
    weight = inside / (1 + miss / (printed_squared + _CONTRAST_PRIOR)) ** 2
    covariance = _smooth(weight * both, _GLOSS_WINDOW * READER_PITCH) + _CONTRAST_PRIOR
    variance = _smooth(weight * printed_squared, _GLOSS_WINDOW * READER_PITCH) + _CONTRAST_PRIOR
    boost = 1 / np.clip(covariance / variance + _SOFT_FOCUS, _LEAST_CONTRAST, 1) - 1
    size = seen.shape[1], seen.shape[0]
    lift = cv2.resize(cv2.merge([boost] * 3), size) * (seen - cv2.resize(level, size))
    return cv2.add(seen, lift, dtype=cv2.CV_8U)


def match_colours(seen: Image, blank: Image, valid: Image) -> Image:
    """Return `blank` as the camera of `seen` would show it. Cameras differ in how strong and warm their colours are.

    One affine map serves the whole board, fitted by ridge regression and IRLS. Rare colours weigh more, and so the
    median of each is what is fitted: that holds while less than half of a colour lies under pawns and ink.
    """
    inside = _inside(valid)
    shown, printed = _levels(seen)[inside], _levels(blank)[inside]
    if not len(shown):
        return blank
    bins = (printed // _BIN_LEVELS).astype(int) @ np.array([64, 8, 1])
    counts = np.bincount(bins)
    common = np.flatnonzero(counts)
    order, starts = np.argsort(bins, kind="stable"), np.cumsum(counts) - counts
    spread_evenly = (np.linspace(0, 0.999, _BIN_SAMPLES) * counts[common, None]).astype(int)
    samples = order[starts[common, None] + spread_evenly]
    colours = np.column_stack([printed[samples].mean(axis=1) - 128, np.full(len(common), _OFFSET_UNIT)])
    shifts = np.median((shown - printed)[samples], axis=1)
    trust = weight = np.minimum(counts[common] / _BIN_SAMPLES, 1) ** 2
    for scale in _COLOUR_SCALES:
        weighted = colours.T * weight
        change = np.linalg.solve(weighted @ colours + _COLOUR_RIDGE * np.eye(4), weighted @ shifts)
        weight = trust / (1 + ((shifts - colours @ change) ** 2).sum(axis=1) / scale**2)
    offset = _OFFSET_UNIT * change[3] - 128 * change[:3].sum(axis=0)
    return cv2.transform(blank, np.column_stack([np.eye(3) + change[:3].T, offset]))


def _coloured_like(blank: Image, seen: Image, valid: Image) -> Image:
    """Give a grey board the hues that its colour print has in `seen`.

    This is a guided filter: the hue is a local regression on the grey of the print, so it keeps the print's edges.
    It is too smooth to take in a ring or a pawn, and its weights are robust.
    """
    logs, inside, guide = _logs(neutral(seen)), _inside(valid).astype(np.float32)[..., None], _levels(blank)
    hue, weight, size = logs - logs.mean(axis=2, keepdims=True), inside, blank.shape[1::-1]
    for scale in (*_HUE_SCALES, 1):
        total, x, y, xx, xy = (
            _smooth(np.ones_like(guide) * weight * term, _HUE_WINDOW * READER_PITCH)
            for term in (1, guide, hue, guide * guide, guide * hue)
        )
        total += _GAIN_PRIOR**2
        slope = (xy - x * y / total) / (xx - x * x / total + _HUE_RIDGE * total)
        offset = (y - slope * x) / total
        weight = inside / (1 + ((hue - slope * guide - offset) ** 2).sum(axis=2, keepdims=True) / scale**2) ** 2
    factor = np.exp((cv2.resize(slope, size) * blank + cv2.resize(offset, size)).clip(-1, 1))
    return cv2.multiply(blank, factor / grey(factor), dtype=cv2.CV_8U)


def as_printed(blank: Image, seen: Image, valid: Image) -> Image:
    """Return the blank board in grey if `seen` shows a grey copy, and in colour if it was taught from one."""
    if _is_grey_copy(seen, blank, valid):
        return neutral(grey(blank))
    is_another_print = not has_coloured_print(blank, blank, valid) and has_coloured_print(seen, blank, valid)
    return _coloured_like(grey(blank), seen, valid) if is_another_print else blank


def matched(seen: Image, blank: Image, valid: Image) -> tuple[Image, Image]:
    """Return both pictures, made as alike as light and camera explain."""
    seen = lift_gloss(match_light(seen, blank, valid), blank, valid)
    return seen, match_colours(seen, blank, valid)


def tints(picture: Image, valid: Image) -> Array:
    """Return how the hue of each valid cell differs from the hue around it, which takes out the lamp's colour."""
    # Brightness cancels in the differences between the logarithms of the three colours.
    tint = np.diff(_logs(picture), axis=2)
    return np.asarray((tint - _smooth(tint, READER_PITCH))[_inside(valid)])


def has_coloured_print(picture: Image, blank: Image, valid: Image) -> bool:
    """Return whether the picture is in colour where the blank board has most print. Pawns and ink hide little of it."""
    logs = _logs(blank).mean(axis=2)
    contrast = np.abs(logs - _smooth(logs, READER_PITCH))[_inside(valid)]
    if not len(contrast):
        return False
    on_the_print = tints(picture, valid)[contrast >= np.quantile(contrast, _MOST_PRINT)]
    return bool(np.median(np.linalg.norm(on_the_print, axis=1)) > _COLOURED_PRINT)


def _is_grey_copy(seen: Image, blank: Image, valid: Image) -> bool:
    """Return whether `blank` is printed in colour while the board in `seen` is not."""
    shown, printed = tints(seen, valid), tints(blank, valid)
    strength = np.linalg.norm(printed, axis=1)
    coloured = strength > _COLOURED
    if coloured.sum() < _LEAST_COLOURED * len(strength) + 1:
        return False
    kept = (shown * printed).sum(axis=1)[coloured] / strength[coloured] ** 2
    return bool(np.median(kept) < _LEAST_TINT_KEPT)
