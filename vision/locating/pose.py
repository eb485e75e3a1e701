"""Where the board lies in a frame."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vision.locating import lens
from vision.locating.reference import transformed
from vision.networks.planes import READER_PITCH
from vision.types import Array, Image

_LEAST_STRETCH, _MOST_STRETCH = 0.25, 30
"""The range of frame pixels for each canvas pixel. Outside it, a fit has collapsed or blown up."""
_EDGE_MARGIN = 0.3
"""The picture must reach this many spaces beyond the middle of a space."""
_COARSE = 8
"""A warp is computed every this many canvas pixels. The bend is smooth, so the rest is interpolated."""
_ALIASES_FROM = 1.3
"""From this stretch on, a warp would alias, so it is made twice as large and then halved."""
_HALVE_FROM, _HALVE_ROUGH_FROM = 3, 4.5
"""From this stretch on that is not enough, so the frame is halved first. The second value is for rough warps."""
_LEAST_CROP = 4
"""This many frame pixels are always left to sample from, even when the board lies outside the frame."""


def bend_terms(xy: Array, size: tuple[int, ...]) -> Array:
    """Return the cubic polynomials over the canvas in which a bowed board and a cheap lens are described."""
    x, y = np.moveaxis(2 * xy / np.array(size) - 1, -1, 0)
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y], axis=-1)


def grid(columns: int, rows: int, step: float) -> Array:
    """Return the centres of cells that are `step` pixels wide, as (rows, columns, xy)."""
    return (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5) * step - 0.5


def eye_position(homography: Array, frame_size: tuple[int, ...]) -> Array:
    """Return the camera's place (x, y, height) over the plane that `homography` maps into the frame."""
    rays = lens.calibrated(homography, frame_size, equal_axes=True)
    x, y, origin = (rays / np.sqrt(np.linalg.norm(rays[:, :2], axis=0).prod())).T
    eye = -np.linalg.solve(np.column_stack([x, y, np.cross(x, y)]), origin)
    return np.array([eye[0], eye[1], abs(eye[2])])


@dataclass(frozen=True)
class Pose:
    """Maps the canvas into the frame: a smooth `bend` within the canvas, then a `homography`."""

    homography: Array
    size: tuple[int, ...]
    bend: Array | None = None

    def bent(self, xy: Array) -> Array:
        return xy if self.bend is None else xy + bend_terms(xy, self.size) @ self.bend

    def to_frame(self, xy: Array) -> Array:
        return transformed(self.bent(xy), self.homography)

    @cached_property
    def stretches(self) -> Array:
        """Frame pixels for each canvas pixel in the middle of the board: the most and the least."""
        points = self.to_frame(np.array(self.size) / 2 + np.array([[0, 0], [1, 0], [0, 1]]))
        return np.linalg.svd(points[1:] - points[0], compute_uv=False)

    @property
    def pitch(self) -> float:
        """Frame pixels between spaces."""
        return float(np.sqrt(self.stretches.prod())) * READER_PITCH

    def is_plausible(self) -> bool:
        """Return whether a camera could see a board this way, and large enough to read."""
        corners = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]) * (*self.size, 1)
        depth = corners @ self.homography[2]
        depth = depth * np.sign(depth[0])
        if not np.isfinite(self.homography).all() or depth.min() <= 0:
            return False
        most, least = self.stretches
        return bool(least > _LEAST_STRETCH and most < _MOST_STRETCH)

    def straighten(self, frame: Image, zoom: float = 1) -> Image:
        """Return the canvas as `frame` shows it, `zoom` times as large, without aliasing."""
        return self.warp(frame.shape, zoom)(frame)

    def warp(self, shape: tuple[int, ...], zoom: float = 1, *, rough: bool = False) -> "Warp":
        if (key := (shape, zoom, rough)) not in self._warps:
            self._warps[key] = Warp(self, shape, zoom, rough=rough)
        return self._warps[key]

    @cached_property
    def _warps(self) -> dict[object, "Warp"]:
        return {}


def near_edge(frame_xy: Array, frame_size: tuple[int, ...], pose: Pose) -> Array:
    """Return whether a space at each of these points would be partly out of the picture."""
    margin = _EDGE_MARGIN * pose.pitch
    return ((frame_xy < margin) | (frame_xy >= np.array(frame_size) - margin)).any(axis=-1)


class Warp:
    """Straightens frames of one `shape` by one pose. A `rough` one aliases a little, and is good enough to track by."""

    def __init__(self, pose: Pose, shape: tuple[int, ...], zoom: float = 1, *, rough: bool = False) -> None:
        self._size = size = round(pose.size[0] * zoom), round(pose.size[1] * zoom)
        stretch = pose.stretches[0] / zoom
        oversampling = 2 if stretch > _ALIASES_FROM and not rough else 1
        # One more cell on each side, because resizing holds the border still.
        cells = grid(-(-size[0] // _COARSE) + 2, -(-size[1] // _COARSE) + 2, _COARSE) - _COARSE
        source = pose.to_frame((cells + 0.5) / zoom - 0.5)
        frame_size = np.array(shape[1::-1])
        low = np.clip(source.min(axis=(0, 1)), 0, np.maximum(frame_size - _LEAST_CROP, 0)).astype(int)
        high = np.clip(source.max(axis=(0, 1)) + 2, low + _LEAST_CROP, frame_size).astype(int)
        self._crop = np.s_[low[1] : high[1], low[0] : high[0]]
        source = source - low
        self._halvings = 0
        most_stretch = _HALVE_ROUGH_FROM if rough else _HALVE_FROM
        while stretch > most_stretch and min(high - low) >> self._halvings > 2 * _LEAST_CROP:
            source, stretch = (source - 0.5) / 2, stretch / 2
            self._halvings += 1
        step = _COARSE * oversampling
        inner = np.s_[step : step + size[1] * oversampling, step : step + size[0] * oversampling]
        fine = cv2.resize(source.astype(np.float32), None, fx=step, fy=step)[inner]
        self._maps = cv2.convertMaps(fine, np.empty(0, np.float32), cv2.CV_16SC2)

    def __call__(self, frame: Image) -> Image:
        frame = frame[self._crop]
        for _ in range(self._halvings):
            frame = cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        canvas = cv2.remap(frame, *self._maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if canvas.shape[1] == self._size[0]:
            return canvas
        return cv2.resize(canvas, self._size, interpolation=cv2.INTER_AREA)
