"""A cheap camera: perspective, lens, colour cast, blur, noise and compression."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tools.studio.paint import Array, Rng, heading, soft


@dataclass
class Sensor:
    gain: Array
    blur: float
    noise: float
    quality: int
    contrast: float = 1.0
    saturation: float = 1.0
    sharpen: float = 0.0

    @classmethod
    def pick(cls, rng: Rng, *, hard: bool) -> "Sensor":
        warmth, reach = rng.normal(0, 0.25 if hard else 0.1), 1.0 if hard else 0.5
        cast = np.exp(np.array([-warmth, rng.normal(0, 0.08 * reach), 0.7 * warmth]))
        gain = cast / cast.max() * rng.uniform(0.13 if hard else 0.4, 1.15)
        blur, noise = rng.uniform(0.4, 0.6 + reach), rng.uniform(0.5, 8 * reach)
        tone = np.exp(rng.normal(0, 0.13 * reach, 2))
        return cls(
            gain, blur, noise, int(rng.integers(45, 95)), tone[0], tone[1], rng.choice([0, 0, rng.uniform(0, 1)])
        )

    def expose(self, rng: Rng, radiance: Array) -> Array:
        """Linear light to an 8-bit picture."""
        light = cv2.transform(soft(radiance, self.blur), np.diag(self.gain))
        levels: Array = cv2.pow(np.maximum(light, 1e-5), self.contrast / 2.2) * 255
        levels = np.asarray(cv2.transform(levels, self.saturation * np.eye(3) + (1 - self.saturation) / 3), np.float32)
        if self.sharpen:
            levels += self.sharpen * (levels - soft(levels, 1.3))
        levels += self.noise * rng.standard_normal(levels.shape, np.float32)
        _, jpeg = cv2.imencode(
            ".jpg", np.clip(levels, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, self.quality]
        )
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


@dataclass
class Camera:
    """Looks at `target` on the table from `distance`, `tilt` degrees off the vertical."""

    size: tuple[int, int]
    target: Array
    distance: float
    tilt: float
    azimuth: float
    roll: float
    focal: float
    barrel: float = 0.0

    @cached_property
    def eye(self) -> Array:
        tilt = np.radians(self.tilt)
        return np.array(
            [*(self.target + heading(self.azimuth) * self.distance * np.sin(tilt)), self.distance * np.cos(tilt)]
        )

    @cached_property
    def homography(self) -> Array:
        position = self.eye * (1, 1, -1)
        forward = (np.array([*self.target, 0]) - position) / self.distance
        right = np.array([*heading(self.roll), 0])
        right -= forward * (right @ forward)
        right /= np.linalg.norm(right)
        rotation = np.stack([right, np.cross(forward, right), forward])
        lens = np.array([[self.focal, 0, self.size[0] / 2], [0, self.focal, self.size[1] / 2], [0, 0, 1]])
        return lens @ np.column_stack([rotation[:, :2], -rotation @ position])

    def _undistort(self, xy: Array) -> Array:
        middle = np.array(self.size) / 2
        spread = ((xy - middle) ** 2).sum(axis=-1, keepdims=True) / self.focal**2
        return middle + (xy - middle) * (1 + self.barrel * spread)

    def project(self, xy: Array) -> Array:
        ideal = cv2.perspectiveTransform(np.asarray(xy, float)[None], self.homography)[0]
        seen = ideal.copy()
        for _ in range(8):
            seen += ideal - self._undistort(seen)
        return seen

    @cached_property
    def _rays(self) -> Array:
        pixels = np.stack(np.meshgrid(np.arange(self.size[0]), np.arange(self.size[1])), axis=-1).astype(float)
        return cv2.perspectiveTransform(self._undistort(pixels), np.linalg.inv(self.homography)).astype(np.float32)

    def view(self, radiance: Array) -> Array:
        """The table as it falls on the sensor."""
        source = soft(radiance, 0.4 * self.distance / self.focal)
        return cv2.remap(
            source, self._rays[..., 0], self._rays[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
