"""Decorations as an illustrator draws them: shaded, patterned, seen from the side, and in several hues."""

import cv2
import numpy as np

from tools.studio import glyphs
from tools.studio.glyphs import KINDS, SIDE, Glyph, IconShelf
from tools.studio.paint import Array, Rng, clouds, disc, fill, heading, ink, soft, stroke, turned, vivid

_XY = np.stack(np.meshgrid(*[np.linspace(-1, 1, SIDE, dtype=np.float32)] * 2), axis=-1)
_TURN = np.linspace(0, 2 * np.pi, 48)


def _squared(sprite: Array) -> Array:
    """The sprite, cropped to its drawing and filling its square again."""
    left, top, wide, high = cv2.boundingRect(sprite[..., 3].copy())
    side = max(wide, high) + 4
    square = np.zeros((side, side, 4), np.uint8)
    square[(side - high) // 2 :, (side - wide) // 2 :][:high, :wide] = sprite[top : top + high, left : left + wide]
    return cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _insect(rng: Rng) -> Array:
    """A butterfly or moth as in a field guide: veined, spotted, and at times at rest or at a slant."""
    u, sprite = rng.uniform, np.zeros((192, 192, 4), np.uint8)
    ground = vivid(rng) * u(0.5, 1) if rng.random() < 0.75 else np.full(3, rng.choice([0.15, 0.9]))
    dark = (*ink(rng.uniform(0.03, 0.25, 3)), 255)
    rim, slim, veins = rng.choice([0, 3, 8, 12]), u(0.22, 0.7), rng.choice([0, 4, 7])
    for angle, length in ((u(0.5, 1.15), u(45, 75)), (-u(0.25, 0.9), u(65, 88))):
        along = (1 - np.cos(_TURN)) / 2
        across = np.sin(_TURN) * along ** u(0.2, 0.8) * slim * (1 + u(0, 0.12) * np.sin(_TURN * rng.integers(3, 14)))
        wing = turned(np.stack([along, across], axis=1) * length, angle) + 96
        fill(sprite, wing, (*ink(ground if rng.random() < 0.7 else vivid(rng)), 255))
        for tip in wing[np.linspace(12, 36, veins).astype(int)]:
            stroke(sprite, [(96, 96), tip], dark, u(1, 4))
        if rim:
            stroke(sprite, wing, dark, rim, closed=True)
        spot = (*ink(vivid(rng) if rng.random() < 0.5 else np.ones(3)), 255)
        for edge in wing[rng.integers(12, 36, rng.choice([0, 1, 3, 8]))]:
            disc(sprite, 96 + (edge - 96) * u(0.6, 0.95), u(2, 8), spot)
    stroke(sprite, [(96, 84), (96 + u(8, 25), u(35, 55))], dark, u(1, 3))
    if rng.random() < 0.72:
        sprite = np.maximum(sprite, sprite[:, ::-1])
    stroke(sprite, [(96, u(70, 85)), (96, u(112, 145))], dark if rng.random() < 0.7 else (*ink(ground), 255), u(4, 13))
    slant = cv2.getRotationMatrix2D((96, 96), rng.choice([0, rng.normal(0, 35)]), 0.8)
    slant[0] = slant[0] * (squeeze := rng.choice([1, u(0.65, 1)])) + (0, 0, 96 * (1 - squeeze))
    return _squared(cv2.warpAffine(sprite, slant, (192, 192)))


def _rehued(sprite: Array) -> Glyph:
    """The drawing with its main hue turned to the one asked for."""
    shades = cv2.cvtColor(np.ascontiguousarray(sprite[..., :3]), cv2.COLOR_BGR2HSV_FULL)
    weight = shades[..., 1] * (shades[..., 2] / 255)
    own = np.angle((weight * np.exp(2j * np.pi * shades[..., 0] / 256)).sum()) / (2 * np.pi) * 256

    def paint(colour: Array) -> Array:
        wanted = cv2.cvtColor(np.array([[ink(colour)]], np.uint8), cv2.COLOR_BGR2HSV_FULL)[0, 0, 0]
        turned_hues = shades + np.array([round(wanted - own) % 256, 0, 0], np.uint8)
        return np.dstack([cv2.cvtColor(turned_hues, cv2.COLOR_HSV2BGR_FULL), sprite[..., 3]])

    return paint


def _shaded(rng: Rng, glyph: Glyph) -> Glyph:
    """Rounded by light from one side, with a gleam, a grain or a drop shadow."""
    u, alpha = rng.uniform, glyph(np.ones(3))[..., 3] / np.float32(255)
    lamp = heading(rng.normal(-2.2, 0.6)) * u(0.2, 0.55)
    away = np.linalg.norm(_XY - lamp, axis=2)
    gain = 1.1 - u(0, 0.55) * away ** u(1, 2) * (rng.random() < 0.7)
    gain *= 1 - rng.choice([0, u(0, 0.9)]) * (1 - soft(alpha, u(2, 9)))
    gain *= 1 + rng.choice([0, 0, 0.2]) * clouds(rng, alpha.shape, u(4, 20))
    gleam = rng.choice([0, u(0.3, 0.95)]) * np.exp(-((away / u(0.15, 0.55)) ** u(1.5, 6))) * alpha
    shadow = rng.choice([0, 0, 0.4]) * soft(np.roll(alpha, (3, 3), (0, 1)), 2)
    factor, white = (gain.clip(0.15) * (1 - gleam))[..., None].astype(np.float32), 255 * gleam[..., None]
    opaque = 255 * np.maximum(alpha, shadow)[..., None]
    return lambda colour: np.dstack([np.minimum(glyph(colour)[..., :3] * factor + white, opaque), opaque]).astype(
        np.uint8
    )


def _whitened(glyph: Glyph, share: float) -> Glyph:
    return lambda colour: glyph(colour + (0.97 - colour) * share)


def drawing(rng: Rng, kind: str, shelf: IconShelf | None) -> Glyph:
    """One drawing of `kind`, which may also be "other", or with a shelf "any"."""
    borrowed = shelf and (kind == "any" or rng.random() < (0.12 if kind == "circle" else 0.4))
    icon = shelf.pick(rng, kind) if shelf and borrowed else None
    if icon is not None:
        glyph = _rehued(icon(vivid(rng)))
    elif kind == "butterfly" and rng.random() < 0.65:
        glyph = _rehued(_insect(rng))
    else:
        hollow = rng.random() < 0.07
        outline = rng.uniform(4, 9) if hollow else rng.choice([0, rng.uniform(1, 5)])
        glyph = glyphs.drawn(rng, "other" if kind == "any" else kind, outline, hollow)
        if outline and not hollow and rng.random() < 0.2:
            glyph = _whitened(glyph, rng.uniform(0.6, 1))
    return _shaded(rng, glyph) if rng.random() < 0.65 else glyph


def _moulded(rng: Rng, glyph: Glyph) -> Glyph:
    """Raised from the ground like sugar paste: lit by the slope of its own outline, and throwing a shadow."""
    alpha = glyph(np.ones(3))[..., 3]
    height = soft(np.sqrt(cv2.distanceTransform((alpha > 127).astype(np.uint8), cv2.DIST_L2, 3)), rng.uniform(1, 3))
    lamp = heading(rng.normal(-2.2, 0.6))
    lit = -sum(towards * slope for towards, slope in zip(lamp[::-1], np.gradient(height), strict=True))
    gain = np.clip(0.9 + rng.uniform(0.6, 2) * lit, 0.35, 1.35)[..., None]
    shadow = rng.uniform(0.1, 0.5) * soft(np.roll(alpha, tuple((-5 * lamp[::-1]).astype(int)), (0, 1)), 3)
    opaque = np.maximum(alpha, shadow)[..., None]
    return lambda colour: np.dstack([np.minimum(glyph(colour)[..., :3] * gain, opaque), opaque]).astype(np.uint8)


def of_one_hand(rng: Rng) -> dict[str, Glyph]:
    """Plain drawings in one manner, all inked and tinted or all moulded, so that only their shapes differ."""
    is_inked, tint = rng.random() < 0.55, rng.uniform(0, 0.45)
    outline = rng.uniform(1.5, 4.5) * is_inked
    plain = {kind: _whitened(glyphs.drawn(rng, kind, outline, False), tint) for kind in (*KINDS, "other")}
    return plain if is_inked else {kind: _moulded(rng, glyph) for kind, glyph in plain.items()}


def style(rng: Rng, shelf: IconShelf | None, odd: str | None = None) -> dict[str, Glyph]:
    """A drawing for each kind. That of the `odd` kind shows anything at all, as an unforeseen style might."""
    return {kind: drawing(rng, "any" if kind == odd else kind, shelf) for kind in (*KINDS, "other")}
