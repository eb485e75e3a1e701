"""Light a sheet with pawns on it."""

import cv2
import numpy as np

from tools.studio.paint import Array, Rng, clouds, disc, heading, soft
from tools.studio.pawns import Lamp, Pawn

_LINEAR = ((np.arange(256) / 255) ** 2.2).astype(np.float32)


def lean_at(xy: Array, eye: Array) -> Array:
    """How far a point above `xy` seems to shift for each unit of height, seen from `eye` (x, y, height)."""
    return (xy - eye[:2]) / eye[2]


def _bounced(shape: tuple[int, ...], pawns: list[Pawn], lamp: Lamp, pitch: float) -> Array:
    """The tint that a pawn's lit side throws on the paper. It looks much like a ring in the pawn's own colour."""
    shrink = 4
    glow = np.zeros((shape[0] // shrink, shape[1] // shrink, 3), np.float32)
    towards_lamp = -lamp.throw / max(1, float(np.linalg.norm(lamp.throw)))
    for pawn in pawns:
        tint = pawn.colour**2.2 - 0.55 * (pawn.colour**2.2).max()
        disc(glow, (pawn.xy + 0.15 * pitch * towards_lamp) / shrink, 0.48 * pitch / shrink, tint.tolist())
    return cv2.resize(np.exp(lamp.bounce * soft(glow, 0.17 * pitch / shrink)), shape[1::-1])


def stand(sheet: Array, pawns: list[Pawn], eye: Array, lamp: Lamp, pitch: float, sky: Array) -> tuple[Array, Array]:
    """The sheet in linear light with pawns and shadows, and which pawn (from 1) each pixel shows.

    `sky` tints the shadows.
    """
    radiance: Array = cv2.LUT(sheet, _LINEAR)
    owner = np.zeros(sheet.shape[:2], np.uint8)
    if not pawns:
        return radiance, owner
    shadow, contact = owner.copy(), owner.copy()
    for pawn in pawns:
        pawn.silhouette(shadow, lamp.throw)
        pawn.silhouette(contact, np.zeros(2))
    dark = soft(shadow, lamp.softness * pitch).astype(np.float32) * np.float32((1 - lamp.ambient) / 255)
    radiance *= 1 - cv2.merge([dark * float(min(1 / s, 1.2)) for s in sky])
    near = soft(contact, 0.14 * pitch).astype(np.float32) * np.float32(min(lamp.contact * lamp.ambient, 0.95) / 255)
    radiance *= 1 - cv2.merge([near] * 3)
    if lamp.bounce:
        radiance *= _bounced(sheet.shape, pawns, lamp, pitch)
    for i in np.argsort([-np.linalg.norm(p.xy - eye[:2]) for p in pawns]):
        owner[pawns[i].draw(radiance, lean_at(pawns[i].xy, eye), lamp)] = i + 1
    return radiance, owner


def uneven(rng: Rng, radiance: Array, pitch: float) -> None:
    """Fall-off across the table and, at times, the shadow of something outside the picture."""
    shape = radiance.shape
    gain = np.exp(rng.uniform(0, 0.15) * clouds(rng, shape, pitch * 6))
    shadow = np.zeros_like(gain)
    if rng.random() < 0.3:
        edge = clouds(rng, shape, pitch * rng.uniform(0.8, 6)) - rng.uniform(0, 1.2)
        shadow = rng.uniform(0.2, 0.7) * np.clip(edge * rng.uniform(2, 20), 0, 1)
    # A shadow is lit by another lamp, or by the window.
    radiance *= cv2.merge([gain * (1 - shadow * float(tint)) for tint in np.exp(rng.normal(0, 0.07, 3))])


def glare(rng: Rng, shape: tuple[int, ...], xy: Array, pitch: float, strength: float) -> Array:
    """The lamp's reflection in a laminate, to add to linear light."""
    axis, reach = heading(rng.uniform(0, 7)), pitch * rng.uniform(0.6, 3)
    x, y = np.arange(shape[1], dtype=np.float32) - xy[0], np.arange(shape[0], dtype=np.float32)[:, None] - xy[1]
    spread = ((x * axis[0] + y * axis[1]) / rng.uniform(1, 2.5)) ** 2 + (y * axis[0] - x * axis[1]) ** 2
    shine = np.exp(-((spread / reach**2) ** rng.uniform(0.8, 2.5))) * (1 + 0.08 * clouds(rng, shape, pitch / 3))
    return (strength * shine).astype(np.float32)
