"""A board in the making."""

from typing import Annotated, cast

import numpy as np
from msgspec import Meta, Struct, structs

from calibration import outline
from calibration.board import Board
from calibration.erase import erase_rings
from calibration.layout import MAX_SPACES, Coordinate, Layout, Space
from vision.reference import transformed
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

    @classmethod
    def of(cls, board: Board) -> "Draft":
        """A saved board, with its own picture as the photo."""
        corners = outline.whole(board.size)
        spaces = tuple(DraftSpace(*structs.astuple(space)) for space in board.layout.spaces)
        return cls(cast(Corners, as_points(corners)), board.size, spaces, board.layout.top).recut(corners, board.size)

    def to_photo(self, xy: Array) -> Array:
        return transformed(xy, np.linalg.inv(outline.to_card(np.array(self.corners), self.size)))

    def spaces_xy(self) -> Array:
        return np.array([(space.x, space.y) for space in self.spaces]).reshape(-1, 2)

    def layout(self, name: str) -> Layout:
        spaces = tuple(Space(s.x, s.y, s.r, s.tier, s.kinds) for s in self.spaces)
        return Layout(name=name, spaces=spaces, top=self.top)

    def board(self, photo: Image, name: str) -> Board:
        board = Board(self.layout(name), outline.straightened(photo, np.array(self.corners), self.size))
        board.check(name)
        circled, filled = ({i for i, s in enumerate(self.spaces) if getattr(s, how)} for how in ("circled", "filled"))
        return erase_rings(board, circled, filled) if circled or filled else board

    def recut(self, corners: Array, photo_size: tuple[int, ...]) -> "Draft":
        """The same spaces on a card with other corners."""
        size = outline.card_size(corners, photo_size)
        spaces_xy, top = (
            transformed(self.to_photo(xy), outline.to_card(corners, size)).clip(0, size)
            for xy in (self.spaces_xy(), np.array(self.top))
        )
        spaces = tuple(
            structs.replace(s, x=x, y=y) for s, (x, y) in zip(self.spaces, as_points(spaces_xy), strict=True)
        )
        return Draft(cast(Corners, as_points(corners)), size, spaces, as_points(top))


def as_points(xy: Array) -> tuple[Point, ...]:
    return tuple((round(x, 1), round(y, 1)) for x, y in xy.tolist())
