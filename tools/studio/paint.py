"""Colours, noise and sprites."""

import colorsys
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rng = np.random.Generator

# Hue in degrees, saturation, value: what people would call by each name.
NAMED_HSV = {
    "red": ((-12, 8), (0.7, 0.97), (0.6, 0.95)),
    "orange": ((18, 33), (0.72, 1), (0.85, 1)),
    "yellow": ((43, 58), (0.6, 1), (0.8, 1)),
    "green": ((95, 162), (0.55, 0.97), (0.35, 0.8)),
    "blue": ((192, 235), (0.6, 0.97), (0.45, 0.92)),
    "purple": ((264, 296), (0.5, 0.88), (0.4, 0.78)),
    "pink": ((315, 345), (0.3, 0.68), (0.85, 1)),
    "brown": ((16, 32), (0.5, 0.82), (0.32, 0.56)),
    "black": ((0, 360), (0, 0.22), (0.08, 0.25)),
    "white": ((20, 60), (0, 0.08), (0.9, 1)),
}


def hsv(hue_degrees: float, saturation: float, value: float) -> Array:
    return np.array(colorsys.hsv_to_rgb(hue_degrees / 360 % 1, saturation, value)[::-1], np.float32)


def named(rng: Rng, name: str) -> Array:
    return hsv(*(rng.uniform(*span) for span in NAMED_HSV[name]))


def material(rng: Rng, name: str) -> Array:
    """A pawn's colour. Those called white are often bare wood or grey, and those called black dark wood."""
    draw = rng.random()
    if name == "white" and draw < 0.4:
        return hsv(rng.uniform(25, 45), rng.uniform(0.15, 0.45), rng.uniform(0.62, 0.95))
    if name == "white" and draw < 0.7:
        return hsv(rng.uniform(0, 360), rng.uniform(0, 0.08), rng.uniform(0.55, 0.88))
    if name == "black" and draw < 0.25:
        return hsv(rng.uniform(0, 30), rng.uniform(0.2, 0.6), rng.uniform(0.12, 0.26))
    return named(rng, name)


def vivid(rng: Rng) -> Array:
    return hsv(rng.uniform(0, 360), rng.uniform(0.45, 0.92), rng.uniform(0.5, 0.97))


def pale(rng: Rng) -> Array:
    return hsv(rng.uniform(0, 360), rng.uniform(0, 0.3), rng.uniform(0.86, 1))


def ink(colour: Array) -> tuple[float, ...]:
    """A colour as OpenCV's drawing functions want it."""
    return tuple(float(c) * 255 for c in colour)


def fixed(points: Array) -> Array:
    """Points for OpenCV's drawing functions with `shift=4`."""
    return np.round(np.asarray(points) * 16).astype(np.int32)


def disc(picture: Array, xy: Any, radius: float, colour: Any, thickness: int = -1) -> None:
    cv2.circle(picture, (round(xy[0] * 16), round(xy[1] * 16)), round(radius * 16), colour, thickness, cv2.LINE_AA, 4)


def stroke(picture: Array, points: Any, colour: Any, width: float, closed: bool = False) -> None:
    cv2.polylines(picture, [fixed(points)], closed, colour, max(1, round(width)), cv2.LINE_AA, 4)


def fill(picture: Array, points: Any, colour: Any) -> None:
    cv2.fillPoly(picture, [fixed(points)], colour, cv2.LINE_AA, 4)


def heading(angle: Any) -> Array:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def turned(points: Array, angle: float) -> Array:
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def clouds(rng: Rng, shape: tuple[int, ...], size: float) -> Array:
    """Smooth noise of unit strength with features about `size` pixels wide."""
    coarse = rng.standard_normal((int(shape[0] / size) + 2, int(shape[1] / size) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def soft(picture: Array, sigma: float) -> Array:
    """A Gaussian blur, or a cheap likeness of one when it is wide."""
    if sigma < 2.5:
        return cv2.GaussianBlur(picture, (0, 0), max(sigma, 0.1))
    box = (int(sigma * 2.45) | 1,) * 2
    return cv2.blur(cv2.blur(picture, box), box)


def stamp(picture: Array, sprite: Array, xy: Any, radius: float, angle: float = 0, narrowed: float = 1) -> None:
    """Draw a square BGRA sprite, with premultiplied alpha, around `xy`. Its width is then `narrowed` by this factor."""
    side = max(3, round(radius * 2))
    small = cv2.resize(sprite, (side, side), interpolation=cv2.INTER_AREA)
    left, top = (max(0, int(c - side * 0.75)) for c in xy)
    target = picture[top : max(0, int(xy[1] + side * 0.75) + 1), left : max(0, int(xy[0] + side * 0.75) + 1)]
    if target.size:
        middle = (side - 1) / 2
        place = cv2.getRotationMatrix2D((middle, middle), -np.degrees(angle), 1)
        place[0] = narrowed * place[0] + (0, 0, (1 - narrowed) * middle)
        place[:, 2] += (xy[0] - left - middle, xy[1] - top - middle)
        small = cv2.warpAffine(small, place, (target.shape[1], target.shape[0]))
        target[:] = np.minimum(target * (1 - small[..., 3:] / np.float32(255)) + small[..., :3], 255)
