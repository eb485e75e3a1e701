"""Keep the rings of a used card out of its saved picture."""

from collections.abc import Collection

import cv2
import numpy as np

from calibration.board import Board
from calibration.layout import Space
from vision.types import Array, Image


def _disc(radius: int) -> Image:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def _around(picture: Image, space: Space, half: int) -> Image:
    return cv2.getRectSubPix(picture, (2 * half + 1,) * 2, (round(space.x), round(space.y)))


def _paper(patch: Image, space: Space) -> Array:
    half = len(patch) // 2
    return np.median(patch[np.pad(_disc(int(space.r)), half - int(space.r)) == 0], axis=0)


def erase_rings(board: Board, circled: Collection[int], filled: Collection[int], unsure: Collection[int] = ()) -> Board:
    """Paint over the spaces at these indices. A ring is covered with the surroundings of a clean space of its kind,
    and a filling with that whole space, since the print under it is lost.
    """
    picture, spaces, half = board.picture.copy(), board.layout.spaces, int(0.62 * board.pitch)
    clean = [
        s for i, s in enumerate(spaces) if i not in {*circled, *filled, *unsure} and len(s.kinds) == 1 and s.r < half
    ]
    distance = np.hypot(*np.mgrid[-half : half + 1, -half : half + 1])
    for index in sorted({*circled, *filled}):
        space = spaces[index]
        if not clean or space.r >= half:
            continue
        patch = _around(picture, space, half)
        paper = _paper(patch, space)
        others = np.array([_around(board.picture, s, half) for s in clean], np.float32)
        others *= np.array([(paper + 1) / (_paper(other, space) + 1) for other in others])[:, None, None]
        alike = [s.kinds == space.kinds for s in clean]
        # With no clean space of its kind, the drawing is better left under its ink than swapped for another.
        twins, redrawn = others[alike] if any(alike) else others, index in filled and any(alike)
        typical = np.median(twins, axis=0)
        twin = min(twins, key=lambda twin: float(np.abs(twin - typical).mean()))
        surroundings = np.where((distance < 1.25 * space.r)[..., None], typical, np.median(others, axis=0))
        stained = (np.abs(patch - surroundings).max(axis=2) > 14) & (distance < 0.58 * board.pitch)
        wiped = cv2.dilate(stained.astype(np.uint8), _disc(max(2, half // 16))) > 0
        wiped = wiped | (distance < space.r) if redrawn else wiped & (distance > 1.04 * space.r)
        alpha = cv2.GaussianBlur(wiped.astype(np.float32), (0, 0), 1)[..., None]
        cover = np.where((distance < 1.25 * space.r)[..., None] & redrawn, twin, surroundings)
        left, top = round(space.x) - half, round(space.y) - half
        x, y = max(left, 0), max(top, 0)
        target = picture[y : top + len(patch), x : left + len(patch)]
        mended = np.clip(patch * (1 - alpha) + cover * alpha, 0, 255)[y - top :, x - left :]
        target[:] = mended[: target.shape[0], : target.shape[1]]
    return Board(board.layout, picture)
