"""Where the upper tier begins, and the top above it."""

import cv2
import numpy as np

from calibration.finds import Card
from vision.locating import align
from vision.locating.reference import spacing
from vision.networks.planes import DetectorPlane
from vision.types import Array

_AROUND = 0.36 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [1.3, 0.5], [-1.3, 0.5], [1.3, -0.5], [-1.3, -0.5]])


def below_the_ledge(card: Card, xy: Array, spaces_xy: Array) -> Array | None:
    """Which points are below the upper tier's foot, carried on to either side; None if no foot parts the spaces."""
    pitch, (low, high) = spacing(spaces_xy), np.quantile(spaces_xy, [0.05, 0.95], axis=0)
    columns, rows = (np.arange(a, b, pitch / 8) for a, b in zip(low, high, strict=True))
    if min(len(columns), len(rows)) < 8:
        return None
    grid = np.stack(np.meshgrid(columns, rows), axis=-1)
    seen = card.along(DetectorPlane.LEDGE, grid, grid, np.zeros(1))[0]
    # Of several bands, such as ribbons round the cake, the strongest is the foot.
    band = np.abs(rows - rows[cv2.blur(seen.sum(axis=1), (1, 5)).argmax()]) < 0.8 * pitch
    seen = seen * band[:, None]
    clear = seen.max(axis=0) > 0.5
    if clear.sum() < 16:
        return None
    x = columns[clear]
    curve = np.polynomial.Polynomial.fit(x, rows[seen.argmax(axis=0)][clear], 2)
    is_below = spaces_xy[:, 1] > curve(spaces_xy[:, 0].clip(x[0], x[-1]))
    return xy[:, 1] > curve(xy[:, 0].clip(x[0], x[-1])) if 0.4 < is_below.mean() < 0.92 else None


def lower_count(card: Card, xy: Array) -> int:
    """Between the tiers lies a ledge, the cake narrows, the icing may change, and the rows lie further apart."""
    pitch = spacing(xy)
    shade = np.log(cv2.blur(card.picture, (7, 7)) + np.float32(20))
    icing = np.median([align.patches(shade, xy + offset * pitch, 0)[:, 0, 0] for offset in _AROUND], axis=0)
    scores = {}
    for cut in range(min(9, len(xy) // 2), max(len(xy) - 5, len(xy) // 2 + 1)):
        lower, upper = xy[:cut], xy[cut:]
        above = np.abs(lower[:, None, 0] - upper[:, 0]) < 0.75 * pitch
        rise = np.where(above, lower[:, None, 1] - upper[:, 1], np.inf) / pitch
        if not above.any() or rise.min() < 0.3:
            continue
        below, over = np.nonzero(rise < rise.min() + 0.6)
        step = np.median(icing[below], axis=0) - np.median(icing[cut + over], axis=0)
        ledge = card.along(DetectorPlane.LEDGE, lower[below], upper[over], np.linspace(0.1, 0.9, 15)).max(axis=0)
        beside = np.abs(lower[:, None] - upper) / pitch < (1.6, 0.35)
        scores[cut] = (
            3 * float(ledge.mean())
            + min(1.5 * (float(np.linalg.norm(lower[-1] - upper[0])) / pitch - 1), 1.5)
            + min((np.ptp(lower[:, 0]) - np.ptp(upper[:, 0])) / pitch, 1)
            + min(8 * float(np.abs(step).max()), 1)
            + min(2 * float(np.median(rise[below, over]) - 1), 1.5)
            - 3 * abs(cut / len(xy) - 0.66)
            - 2 * beside.all(axis=2).any()
        )
    return max(scores, key=lambda cut: scores[cut], default=round(0.66 * len(xy)))


def top_above(upper: Array, pitch: float, size: tuple[int, ...]) -> Array:
    """A box over the upper tier, as four corners. Too small a top loses a pawn; too large a one counts those that
    wait on the card.
    """
    if len(upper):
        left, right = upper[:, 0].min() - 0.6 * pitch, upper[:, 0].max() + 0.6 * pitch
        # On a round cake the rows sag in the middle, and the top with them.
        middle = upper[
            np.abs(upper[:, 0] - (left + right) / 2) <= np.quantile(np.abs(upper[:, 0] - (left + right) / 2), 0.4)
        ]
        bottom = middle[:, 1].min() - 0.55 * pitch
        top = upper[:, 1].min() - 2.9 * pitch
    else:
        left, top, right, bottom = np.array([0.3, 0.03, 0.7, 0.25]) * (*size, *size)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]]).clip(0, size)
