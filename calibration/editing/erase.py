"""Keep the rings and pawns of a used board out of its saved picture. Lengths are in radii of the decoration.

A ring is traced as the cheapest closed path in polar coordinates, and inpainted (Telea) from the icing beside it. What
lies under ink is lost, so it is taken from a clean space of its kind, where the board prints them alike.
"""

from collections.abc import Collection

import cv2
import numpy as np

from calibration.boards.board import Board
from calibration.boards.layout import WITH_ITS_RIM, Space
from vision.frames.images import resized
from vision.networks.detector import DetectorOutput
from vision.networks.planes import DETECTOR_RADIUS, DetectorPlane
from vision.pieces.light import BLACK_LEVEL
from vision.types import Array, Image

_MAY_BE_A_PAWN = 0.25
"""A pixel next to a pawn is painted over from this probability on."""
_REACH, _WIDEST_RING = 0.68, 2.2
"""A pen stays within this many spaces of a decoration's middle, and within this many radii."""
_INNERMOST, _CLEAR_OF_PRINT = 0.8, 1.1
"""A ring comes no nearer to the middle than `_INNERMOST`. A printed decoration ends before `_CLEAR_OF_PRINT`."""
_SAMPLE_STEP, _GROUND_AREA = 4, 2.0
"""The icing is sampled every so many pixels, over this many square spaces. Ink covers less than half of that area."""
_INKED, _BARE, _SAME_PRINT = 0.15, 0.08, 0.16
"""Ink absorbs at least the first value and bare icing at most the second, as logarithms of the light.

Two copies of one drawing differ by less than the third.
"""
_SAME_PEN, _FAINTEST = 0.88, 0.22
"""Two pixels show the same ink above this cosine. The edge of a stroke has this share of the ink's usual strength."""
_ANGLES, _SWERVE = 96, 0.08
"""A ring is traced in this many steps. To move one pixel in or out, the trace must gain this much ink."""
_NEARLY_ALL, _LEAST_INKED = 0.8, 0.05
"""Print that this share of the clean spaces has in common is no ink.

Ink darkens at least the second share of the icing around a ringed space.
"""


def _disc(radius: float) -> Image:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(1, round(radius)) + 1,) * 2)


def _inpainted(picture: Image, mask: Array) -> Image:
    return cv2.inpaint(picture, mask.astype(np.uint8), 3, cv2.INPAINT_TELEA)


def _blended(patch: Image, cover: Array, mask: Array) -> Image:
    alpha = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1)[..., None]
    return np.clip(patch * (1 - alpha) + cover * alpha, 0, 255).astype(np.uint8)


class _Spaces:
    """Cuts out and measures the squares around the spaces of one picture."""

    def __init__(self, board: Board) -> None:
        self.picture, self._spaces_xy = board.picture, board.spaces_xy
        self.radius = float(np.median([space.r for space in board.layout.spaces]))
        self.half = int(np.clip(_REACH * board.pitch, 1.5 * self.radius, _WIDEST_RING * self.radius)) + 2
        self.distance = np.hypot(*np.mgrid[-self.half : self.half + 1, -self.half : self.half + 1]) / self.radius
        bare = np.zeros(board.picture.shape[:2], np.uint8)
        cv2.fillConvexPoly(bare, cv2.convexHull(board.spaces_xy.astype(np.int32)), 1)
        for x, y in board.spaces_xy.astype(int).tolist():
            cv2.circle(bare, (x, y), round(WITH_ITS_RIM * self.radius), 0, -1)
        self._bare_xy = np.argwhere(bare[::_SAMPLE_STEP, ::_SAMPLE_STEP])[:, ::-1] * _SAMPLE_STEP
        tiers = np.array([space.tier for space in board.layout.spaces])
        self._tiers = {tier: board.spaces_xy[tiers == tier].astype(np.int32) for tier in set(tiers.tolist())}
        self._ground_samples = round(_GROUND_AREA * (board.pitch / _SAMPLE_STEP) ** 2)

    def _ground(self, space: Space) -> Array:
        """Return the colour of the icing: a median of what lies nearest between the decorations."""
        nearest = np.argsort(np.linalg.norm(self._bare_xy - (space.x, space.y), axis=1))[: self._ground_samples]
        samples = self.picture[*self._bare_xy[nearest].T[::-1]] if len(nearest) else self.picture[0]
        return np.asarray(np.median(samples, axis=0) + BLACK_LEVEL)

    def around(self, picture: Image, space: Space) -> Image:
        return cv2.getRectSubPix(picture, (2 * self.half + 1,) * 2, (round(space.x), round(space.y)))

    def absorbance(self, space: Space) -> Array:
        """Return how much of each colour the print and the ink take from the icing."""
        return np.asarray(np.log(self._ground(space) / (self.around(self.picture, space) + BLACK_LEVEL)), np.float32)

    def printed(self, space: Space, icing: Array, absorbance: Array) -> Array:
        """Return a clean space's decoration on this icing."""
        is_print = (np.linalg.norm(absorbance, axis=2) > _BARE) & (self.distance < WITH_ITS_RIM)
        return np.where(is_print[..., None], self._on_the_ground(space, absorbance), icing)

    def _on_the_ground(self, space: Space, absorbance: Array) -> Array:
        return self._ground(space) * np.exp(-absorbance) - BLACK_LEVEL

    def icing(self, space: Space, ink: Array, usual: Array) -> Array:
        """Return the square with neither its decoration nor this ink.

        Inpainting keeps the shading and the cake's outline, but smears other print. So among the spaces of a tier,
        where that print is, the icing's own colour takes the place of what does not fit it.
        """
        inpainted = _inpainted(self.around(self.picture, space), ink | (self.distance < WITH_ITS_RIM))
        expected = self._on_the_ground(space, usual)
        misfit = np.linalg.norm(np.log((inpainted + BLACK_LEVEL) / (expected + BLACK_LEVEL)), axis=2, keepdims=True)
        among = cv2.GaussianBlur(self.on_the_tier(space), (0, 0), self.radius / 8)
        return np.asarray(inpainted + (expected - inpainted) * np.clip(misfit / _BARE - 1, 0, 1) * among[..., None])

    def on_the_tier(self, space: Space) -> Array:
        """Return a mask that is 1 among the spaces of this tier, and 0 beyond them, where the cake may have ended."""
        inside = np.zeros(self.distance.shape, np.float32)
        outline = cv2.convexHull(self._tiers[space.tier]) - (round(space.x), round(space.y)) + self.half
        cv2.fillConvexPoly(inside, outline.astype(np.int32), 1)
        return cv2.dilate(inside, _disc(_CLEAR_OF_PRINT * self.radius))

    def off_the_print(self, space: Space) -> Array:
        """Return a mask of the pixels that belong neither to this decoration nor to a neighbour."""
        free = np.ones(self.distance.shape, np.uint8)
        for x, y in (self._spaces_xy - (round(space.x), round(space.y)) + self.half).round().astype(int).tolist():
            cv2.circle(free, (x, y), round(_CLEAR_OF_PRINT * self.radius), 0, -1)
        return (free > 0) & (self.distance * self.radius < self.half - 1)


def _pen_share(change: Array, free: Array) -> Array:
    """Return how much of the pen's ink each pixel shows. That is about 1 on the stroke."""
    strength = np.linalg.norm(change, axis=2)
    marked = free & (strength > _INKED)
    # Most pens only darken, so what is brighter than the icing is rather the plate or the piping.
    darkened = marked & (change.sum(axis=2) > 0)
    marked = darkened if darkened.sum() > _LEAST_INKED * free.sum() else marked
    if not marked.any():
        return np.zeros_like(strength)
    pen = np.median(change[marked & (strength >= np.median(strength[marked]))], axis=0)
    share = change @ pen / (pen @ pen + 1e-6)
    return np.asarray(share * (share * np.linalg.norm(pen) > _SAME_PEN * strength))


def _traced(ink: Array, radius: float) -> tuple[Array, float]:
    """Return the ring's middle line and its width, in pixels. The line is found by dynamic programming."""
    from skimage.transform import warp_polar

    half = len(ink) // 2
    angles, reaches = np.arange(_ANGLES) * 2 * np.pi / _ANGLES, np.arange(round(_INNERMOST * radius), half)
    xy = half + reaches[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)[:, None]
    polar = warp_polar(ink.clip(0, 1), (half, half), radius=half, output_shape=(_ANGLES, half))[:, reaches]
    gains = cv2.blur(polar, (max(1, round(radius / 5)) | 1, 1))
    swerves = _SWERVE * np.abs(reaches[:, None] - reaches) ** 2
    best, came_from = np.zeros(len(reaches)), []
    for gain in (*gains, *gains):
        came_from.append((best - swerves).argmax(axis=1))
        best = (best - swerves).max(axis=1) + gain
    path = [int(best.argmax())]
    for choices in came_from[:0:-1]:
        path.append(int(choices[path[-1]]))
    middle = np.roll(path[::-1][_ANGLES // 2 :][:_ANGLES], _ANGLES // 2)
    near = np.abs(np.arange(len(reaches)) - middle[:, None]) < radius / 3
    return xy[np.arange(_ANGLES), middle], float(np.median(((polar > _FAINTEST) & near).sum(axis=1)))


def _ink(spaces: _Spaces, space: Space, usual: Array, *, is_ring: bool) -> Array:
    """Return a mask of the pen's marks. `usual` is the absorbance that all clean spaces share, such as a plaque's."""
    free = spaces.off_the_print(space)
    on_icing = spaces.on_the_tier(space) > 0
    share = _pen_share(spaces.absorbance(space) - usual * free[..., None], free & on_icing)
    mask = cv2.morphologyEx(((share > _FAINTEST) & free).astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
    if is_ring:
        line, width = _traced(share, spaces.radius)
        cv2.polylines(mask, [line.round().astype(np.int32)], True, 1, max(1, round(width)))
    else:
        mask[spaces.distance < WITH_ITS_RIM] = 1
    # What does not touch the stroke is print of the pen's colour.
    _, parts = cv2.connectedComponents(mask)
    return np.asarray(parts == np.bincount(parts[mask > 0]).argmax())


def _copy_among(twins: Array, own: Array, showing: Array, radius: float) -> Array | None:
    """Return the clean twin that matches the `showing` part of this space, shifted onto it, or None."""
    slack, side = round((WITH_ITS_RIM - 1) * radius), len(own)
    padded = np.pad(twins, ((0, 0), (slack, slack), (slack, slack), (0, 0)))
    errors = np.array([cv2.matchTemplate(one, own, cv2.TM_SQDIFF, mask=showing.astype(np.uint8)) for one in padded])
    if not errors.size or errors.min() > _SAME_PRINT**2 * own[showing].size:
        return None
    twin, y, x = np.unravel_index(errors.argmin(), errors.shape)
    return np.asarray(padded[twin, y : y + side, x : x + side])


def _without_ring(spaces: _Spaces, space: Space, patch: Image, ink: Array, icing: Array, twins: Array) -> Image:
    middle = spaces.distance < _INNERMOST
    if (twin := _copy_among(twins, spaces.absorbance(space), middle & ~ink, spaces.radius)) is not None:
        return _blended(patch, spaces.printed(space, icing, twin), ink | (spaces.distance < WITH_ITS_RIM))
    return _blended(patch, np.where(middle[..., None], _inpainted(patch, ink), icing), ink)


def _without_filling(spaces: _Spaces, space: Space, patch: Image, ink: Array, icing: Array, twins: Array) -> Image:
    """Redraw a filled space from a clean one of its kind. If there is none, leave it as it is."""
    if not len(twins):
        return patch
    twin = twins[np.abs(twins - np.median(twins, axis=0)).mean(axis=(1, 2, 3)).argmin()]
    return _blended(patch, spaces.printed(space, icing, twin), ink)


def erase_pawns(board: Board, pawns_xy: Array) -> Board:
    """Return the board with the pawns at these places inpainted from the icing around them."""
    radius = float(np.median([space.r for space in board.layout.spaces]))
    output = DetectorOutput.of(board.picture, DETECTOR_RADIUS / radius)
    _, parts = cv2.connectedComponents((output.plane(DetectorPlane.PAWN, board.size) > _MAY_BE_A_PAWN).astype(np.uint8))
    near = np.zeros(parts.shape, np.uint8)
    for centre in pawns_xy.astype(int).tolist():
        cv2.circle(near, centre, round(radius), 1, -1)
    mask = cv2.dilate(np.isin(parts, parts[(near > 0) & (parts > 0)]).astype(np.uint8), _disc(radius / 3))
    # Inpainting is slow, and what it makes up has no detail anyway.
    small = resized(board.picture, output.zoom)
    icing = cv2.resize(_inpainted(small, cv2.resize(mask * 255, small.shape[1::-1])), board.size)
    return Board(board.layout, _blended(board.picture, icing, mask))


def erase_rings(
    board: Board,
    circled: Collection[int],
    filled: Collection[int],
    unsure: Collection[int] = (),
    hidden: Collection[int] = (),
) -> Board:
    """Return the board with the pen marks painted over on the spaces at these indices.

    The `hidden` ones are drawn anew as a whole, since a pawn may hide a ring too.
    """
    spaces, picture, doubtful = _Spaces(board), board.picture.copy(), {*circled, *filled, *unsure, *hidden}
    clean = [space for i, space in enumerate(board.layout.spaces) if i not in doubtful and len(space.kinds) == 1]
    if not clean:
        return board
    looks = np.array([spaces.absorbance(space) for space in clean])
    usual = np.median(looks, axis=0)
    usual *= np.quantile(np.linalg.norm(looks - usual, axis=3), _NEARLY_ALL, axis=0)[..., None] < 2 * _SAME_PRINT
    for index in sorted({*circled, *filled, *hidden}):
        space = board.layout.spaces[index]
        patch, twins = spaces.around(picture, space), looks[[other.kinds == space.kinds for other in clean]]
        if index in hidden:
            ink = spaces.off_the_print(space) * (spaces.on_the_tier(space) > 0) | (spaces.distance < WITH_ITS_RIM)
        else:
            ink = _ink(spaces, space, usual, is_ring=index not in filled)
        wipe = _without_filling if index in filled or index in hidden else _without_ring
        patch = wipe(spaces, space, patch, ink, spaces.icing(space, ink, usual), twins)
        left, top = round(space.x) - spaces.half, round(space.y) - spaces.half
        x, y = max(left, 0), max(top, 0)
        target = picture[y : top + len(patch), x : left + len(patch)]
        target[:] = patch[y - top :, x - left :][: target.shape[0], : target.shape[1]]
    return Board(board.layout, picture)
