"""Things that cover the card: hands, sleeves, pens and paper."""

import cv2
import numpy as np

from tools.studio.paint import Array, Rng, clouds, disc, fill, heading, hsv, soft, stroke, turned, vivid


def skin(rng: Rng) -> Array:
    return hsv(rng.uniform(5, 32), rng.uniform(0.15, 0.6), rng.uniform(0.3, 0.97))


def hand_mask(rng: Rng, shape: tuple[int, ...], tip: Array, angle: float, pitch: float) -> Array:
    """A hand whose first finger ends at `tip` and whose arm leaves in the direction `angle`."""
    mask = np.zeros(shape[:2], np.uint8)
    scale = pitch * rng.uniform(0.8, 2.2)

    def at(along: float, across: float) -> Array:
        return turned(np.array([along, across]) * scale, angle) + tip

    for across, short in ((0, 0.4), (1.1, 0), (2.1, 0.5), (3, 1.5), (-1.6, 2.6)):
        start = 0.45 if across == 0 else short + rng.uniform(0, 1.2)
        stroke(mask, [at(start, across), at(5.5, 0.3 + across * 0.65)], 255, scale * rng.uniform(0.8, 1.05))
    disc(mask, at(6, 1), scale * 2.4, 255)
    stroke(mask, [at(7, 1), at(40, 1)], 255, scale * 3.8)
    return mask


def pinching_mask(shape: tuple[int, ...], tip: Array, angle: float, finger: float, *, left: bool) -> Array:
    """A hand whose thumb, `finger` pixels wide, ends on `tip`. The fingers are curled behind it."""
    mask = np.zeros(shape[:2], np.uint8)

    def at(along: float, across: float) -> Array:
        return turned(np.array([along, -across if left else across]) * finger, angle) + tip

    stroke(mask, [at(0, 0), at(3.5, 0.3)], 255, finger)
    stroke(mask, [at(1.2, 1.1), at(2.2, 2.2), at(4.5, 2.4)], 255, 0.9 * finger)
    disc(mask, at(5, 1.2), 2.1 * finger, 255)
    stroke(mask, [at(6, 1.2), at(40, 1.2)], 255, 3.3 * finger)
    return mask


def thing_mask(rng: Rng, shape: tuple[int, ...], xy: Array, pitch: float) -> Array:
    """A pen, or a slip of paper."""
    mask, angle = np.zeros(shape[:2], np.uint8), rng.uniform(0, 7)
    if rng.random() < 0.6:
        stroke(mask, [xy, xy + heading(angle) * pitch * 11], 255, pitch * rng.uniform(0.45, 0.8))
    else:
        fill(mask, heading(angle + np.arange(4) * np.pi / 2) * pitch * rng.uniform(1.3, 3) + xy, 255)
    return mask


def pen_mask(rng: Rng, shape: tuple[int, ...], xy: Array, pitch: float) -> Array:
    """A pen or a pencil whose tip or blunt end lies at `xy`, or which runs across it."""
    mask, half = np.zeros(shape[:2], np.uint8), rng.uniform(0.15, 0.5)
    point, length = half * rng.uniform(2, 5), rng.uniform(8, 14)
    outline = np.array([(0, 0), (point, half), (length, half), (length, -half), (point, -half)])
    outline -= (rng.choice([0, length, rng.uniform(0, length)]), 0)
    fill(mask, turned(outline * pitch, rng.uniform(0, 7)) + xy, 255)
    return mask


def cover(rng: Rng, radiance: Array, mask: Array, colour: Array | None, throw: Array, pitch: float) -> None:
    """Lay a rounded thing with the outline `mask`, and its shadow, over a picture of linear light."""
    colour = vivid(rng) * rng.uniform(0.3, 1) if colour is None else colour
    alpha = mask / np.float32(255)
    shift = np.column_stack([np.eye(2), np.clip(throw, -1, 1) * pitch * rng.uniform(0.3, 1.5)])
    shadow = soft(cv2.warpAffine(alpha, shift, mask.shape[::-1]), pitch * rng.uniform(0.1, 0.5))
    radiance *= (1 - rng.uniform(0.2, 0.6) * shadow)[..., None]
    rim = rng.uniform(0.1, 0.8)
    relief = 1 - rim + rim * np.clip(2 * soft(alpha, pitch * rng.uniform(0.05, 0.25)) - 1, 0, 1)
    relief *= 1 + rng.uniform(0, 0.15) * clouds(rng, mask.shape, pitch * rng.uniform(0.2, 1))
    alpha = soft(alpha, pitch * rng.choice([0.01, 0.02, 0.1]))[..., None]
    radiance += alpha * (relief[..., None] * colour**2.2 - radiance)
