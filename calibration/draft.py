"""A board in the making."""

from typing import Annotated, cast

import cv2
import numpy as np
from msgspec import Meta, Struct, structs

from calibration import outline
from calibration.board import Board
from calibration.erase import erase_rings
from calibration.layout import MAX_SPACES, Coordinate, Layout, Space
from vision.locating.reference import transformed
from vision.types import Array, Image

Point = tuple[Coordinate, Coordinate]
Corners = tuple[Point, Point, Point, Point]


class DraftSpace(Space, frozen=True):
    unsure: bool = False
    circled: bool = False
    filled: bool = False


class Draft(Struct, frozen=True):
    """`corners` are in the photo, clockwise from the card's top left; the rest is on the card."""

    corners: Corners
    size: tuple[Annotated[int, Meta(ge=100, le=2000)], Annotated[int, Meta(ge=100, le=2000)]]
    spaces: Annotated[tuple[DraftSpace, ...], Meta(max_length=MAX_SPACES)]
    top: Annotated[tuple[Point, ...], Meta(min_length=3, max_length=200)]
    spare: Annotated[tuple[Point, ...], Meta(max_length=MAX_SPACES)] = ()
    """Decorations that look like spaces, and are not on the track."""
    width_mm: Annotated[float, Meta(ge=20, le=2000)] | None = None
    route_unsure: bool = False

    @classmethod
    def of(cls, board: Board) -> "Draft":
        """A saved board, with its own picture as the photo."""
        corners = outline.whole(board.size)
        spaces = tuple(DraftSpace(*structs.astuple(space)) for space in board.layout.spaces)
        own = cls(cast(Corners, as_points(corners)), board.size, spaces, board.layout.top, (), board.layout.width_mm)
        return own.recut(corners, board.size)

    def to_photo(self, xy: Array) -> Array:
        return transformed(xy, np.linalg.inv(outline.to_card(np.array(self.corners), self.size)))

    def spaces_xy(self) -> Array:
        return np.array([(space.x, space.y) for space in self.spaces]).reshape(-1, 2)

    def layout(self, name: str) -> Layout:
        spaces = tuple(Space(s.x, s.y, s.r, s.tier, s.kinds) for s in self.spaces)
        return Layout(name=name, spaces=spaces, top=self.top, width_mm=self.width_mm)

    def board(self, photo: Image, name: str) -> Board:
        board = Board(self.layout(name), outline.straightened(photo, np.array(self.corners), self.size))
        board.check(name)
        circled, filled, unsure = (
            {i for i, space in enumerate(self.spaces) if getattr(space, how)} for how in ("circled", "filled", "unsure")
        )
        return erase_rings(board, circled, filled, unsure) if circled or filled else board

    def recut(self, corners: Array, photo_size: tuple[int, ...]) -> "Draft":
        """The same spaces on a card with other corners. Those that now lie outside it keep their place there, so
        that a corner can be dragged back.
        """
        size = outline.card_size(corners, photo_size)

        def moved(xy: Array) -> Array:
            return transformed(self.to_photo(xy.reshape(-1, 2)), outline.to_card(corners, size)).clip(-1e5, 1e5)

        square = moved(np.array(self.size) / 2 + np.array([[0, 0], [10, 0], [10, 10], [0, 10]]))
        scale = float(np.sqrt(cv2.contourArea(square.astype(np.float32)))) / 10
        spaces = tuple(
            structs.replace(s, x=x, y=y, r=float(np.clip(round(s.r * scale, 2), 1, 1e4)))
            for s, (x, y) in zip(self.spaces, as_points(moved(self.spaces_xy())), strict=True)
        )
        width_mm = self.width_mm and float(np.clip(round(self.width_mm * size[0] / self.size[0] / scale, 1), 20, 2000))
        top, spare = (as_points(moved(np.array(points))) for points in (self.top, self.spare))
        return Draft(cast(Corners, as_points(corners)), size, spaces, top, spare, width_mm, self.route_unsure)


def as_points(xy: Array) -> tuple[Point, ...]:
    return tuple((round(x, 1), round(y, 1)) for x, y in xy.tolist())
