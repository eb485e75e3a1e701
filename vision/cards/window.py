"""A piece of the table, straightened by the board's pose, so that it holds still however the camera moves."""

from collections import deque
from dataclasses import dataclass, field

import cv2
import numpy as np

from vision.locating.pose import Pose, Warp
from vision.locating.reference import transformed
from vision.types import Array, Image

_LOOK_BACK, _LEAST_APART = 40, 0.06
"""This many frames are kept, so many seconds apart or more. An arm may go on hiding a card that it has laid."""


@dataclass(eq=False)
class Window:
    """A rectangle of the table. `low` is its top left corner on the canvas, and `zoom` its pixels per canvas pixel."""

    low: Array
    size: tuple[int, ...]
    zoom: float
    frames: deque[tuple[float, Image]] = field(default_factory=lambda: deque(maxlen=_LOOK_BACK))
    """The latest pictures, each with its time."""
    _warp: tuple[Pose, tuple[int, ...], Warp] | None = None

    @classmethod
    def between(cls, low: Array, high: Array, zoom: float, multiple: int = 2) -> "Window":
        size = np.maximum(np.ceil((high - low) * zoom / multiple), 1).astype(int) * multiple
        return cls(low, tuple(size.tolist()), zoom)

    @classmethod
    def of_table(cls, pose: Pose, shape: tuple[int, ...], zoom: float, reach: float) -> "Window":
        """Return a window on all of the table that the frame shows, up to `reach` canvas pixels from the board."""
        to_canvas = np.linalg.inv(pose.homography)
        rays = np.array([[x, y, 1] for x in (0, shape[1]) for y in (0, shape[0])]) @ to_canvas.T
        rays /= np.array([*pose.to_frame(np.array([pose.size]) / 2)[0], 1]) @ to_canvas[2]
        # A ray above the horizon meets the table infinitely far away.
        xy = (rays[:, :2] / np.maximum(rays[:, 2:], np.finfo(float).eps)).clip(-reach, np.array(pose.size) + reach)
        return cls.between(xy.min(axis=0), xy.max(axis=0), zoom)

    @property
    def to_canvas(self) -> Array:
        return np.array([[1 / self.zoom, 0, self.low[0]], [0, 1 / self.zoom, self.low[1]], [0, 0, 1]])

    def on_canvas(self, xy: Array) -> Array:
        return transformed(xy, self.to_canvas)

    def within(self, canvas_xy: Array) -> Array:
        return (canvas_xy - self.low) * self.zoom

    def picture(self, frame: Image, pose: Pose, *, rough: bool = True) -> Image:
        if self._warp is None or self._warp[0] is not pose or self._warp[1] != frame.shape:
            plane = Pose(pose.homography @ self.to_canvas, self.size)
            self._warp = pose, frame.shape, Warp(plane, frame.shape, rough=rough)
        return self._warp[2](frame)

    def keep(self, t: float, picture: Image) -> None:
        if len(self.frames) > 1 and self.frames[-1][0] - self.frames[-2][0] < _LEAST_APART:
            self.frames.pop()
        self.frames.append((t, picture))

    def disc(self, canvas_xy: Array, radius: float) -> Image:
        """Return a mask of a disc that is given in canvas pixels."""
        middle = self.within(canvas_xy).round().astype(int).tolist()
        return cv2.circle(np.zeros(self.size[::-1], np.uint8), middle, round(radius * self.zoom), 255, -1)
