"""The draft: a board that is being taught and has not been saved yet."""

from typing import Annotated, cast

import cv2
import numpy as np
from msgspec import Meta, Struct, structs

from calibration.boards.board import Board
from calibration.boards.layout import MAX_SPACES, Coordinate, Face, KindName, Layout, Space
from calibration.editing.erase import erase_pawns, erase_rings
from calibration.find_board import outline
from common.names import DECK_SIZE
from vision.locating.reference import spacing, transformed
from vision.types import Array, Image

Point = tuple[Coordinate, Coordinate]
Corners = tuple[Point, Point, Point, Point]
Points = Annotated[tuple[Point, ...], Meta(max_length=MAX_SPACES)]
_ON_THE_BOARD = ("top", "spare", "other_way", "dismissed", "pawns")
_SPACES_ACROSS = 12
"""A draft with no spaces yet is taken to be this many spaces across."""


class DraftSpace(Space, frozen=True):
    unsure: bool = False
    circled: bool = False
    filled: bool = False
    hidden: bool = False
    """A pawn stands on it or leans over it."""
    is_new_end: bool = False
    """It is on the track only because it was tapped as the start or as a goal."""


class DeckCorner(Struct, frozen=True):
    """One decoration of an uncut deck, in the photo."""

    x: Coordinate
    y: Coordinate
    kind: KindName
    unsure: bool = False


class Draft(Struct, frozen=True):
    """A board that is being taught.

    `corners` are in the photo, clockwise from the board's top left. All other points are on the straightened board.
    """

    corners: Corners
    size: tuple[Annotated[int, Meta(ge=100, le=2000)], Annotated[int, Meta(ge=100, le=2000)]]
    spaces: Annotated[tuple[DraftSpace, ...], Meta(max_length=MAX_SPACES)]
    top: Annotated[tuple[Point, ...], Meta(min_length=3, max_length=200)]
    spare: Points = ()
    """Decorations that look like spaces and are not on the track, and gaps where one may be missing."""
    width_mm: Annotated[float, Meta(ge=20, le=2000)] | None = None
    route_unsure: bool = False
    other_way: Points = ()
    """The same spaces in an order that is nearly as likely."""
    dismissed: Points = ()
    """The owner has said that these are no spaces."""
    pawns: Points = ()
    """Where something seems to stand on the board. It is painted over in the saved picture."""
    deck: Annotated[tuple[DeckCorner, ...], Meta(max_length=4 * DECK_SIZE)] = ()
    """The decorations of an uncut deck, card by card, each clockwise."""
    saved_deck: Annotated[tuple[Face, ...], Meta(min_length=DECK_SIZE, max_length=DECK_SIZE)] | None = None
    """The deck of the saved board that this draft was made from."""
    route_by_hand: bool = False
    top_by_hand: bool = False

    @classmethod
    def of(cls, board: Board) -> "Draft":
        """Make a draft from a saved board, with its own picture as the photo."""
        corners = outline.photo_corners(board.size)
        spaces = tuple(
            DraftSpace(**structs.asdict(space), hidden=number in (board.layout.painted or ()))
            for number, space in enumerate(board.layout.spaces, 1)
        )
        own = cls(cast(Corners, as_points(corners)), board.size, spaces, board.layout.top, (), board.layout.width_mm)
        own = structs.replace(own, saved_deck=board.layout.deck, route_by_hand=True, top_by_hand=True)
        return own.recut(corners, board.size)

    def to_photo(self, xy: Array) -> Array:
        return transformed(xy, np.linalg.inv(outline.to_board(np.array(self.corners), self.size)))

    def spaces_xy(self) -> Array:
        return np.array([(space.x, space.y) for space in self.spaces]).reshape(-1, 2)

    def is_upper(self) -> Array:
        return np.array([space.tier == "upper" for space in self.spaces], bool)

    @property
    def pitch(self) -> float:
        return max(1.0, spacing(self.spaces_xy())) if len(self.spaces) > 2 else max(self.size) / _SPACES_ACROSS

    def layout(self, name: str) -> Layout:
        spaces = tuple(Space(s.x, s.y, s.r, s.tier, s.kinds) for s in self.spaces)
        kinds = [corner.kind for corner in self.deck]
        faces = tuple(cast(Face, tuple(kinds[first : first + 4])) for first in range(0, len(kinds), 4))
        deck = faces if len(kinds) == 4 * DECK_SIZE else self.saved_deck
        painted = tuple(number for number, space in enumerate(self.spaces, 1) if space.hidden) or None
        return Layout(name=name, spaces=spaces, top=self.top, width_mm=self.width_mm, deck=deck, painted=painted)

    def board(self, photo: Image, name: str) -> Board:
        board = Board(self.layout(name), outline.straightened(photo, np.array(self.corners), self.size))
        board.check(name)
        circled, filled, unsure, hidden = (
            {index for index, space in enumerate(self.spaces) if getattr(space, how)}
            for how in ("circled", "filled", "unsure", "hidden")
        )
        if self.pawns:
            board = erase_pawns(board, np.array(self.pawns))
        hidden = hidden if self.pawns else set()
        return erase_rings(board, circled, filled, unsure, hidden) if circled or filled or hidden else board

    def recut(self, corners: Array, photo_size: tuple[int, ...]) -> "Draft":
        """Return the draft with other corners, and its spaces at the same places in the photo.

        Spaces that now lie outside the board are kept, so that a corner can be dragged back.
        """
        size = outline.board_size(corners, photo_size)

        def moved(xy: Array) -> Array:
            return transformed(self.to_photo(xy.reshape(-1, 2)), outline.to_board(corners, size)).clip(-1e5, 1e5)

        square = moved(np.array(self.size) / 2 + np.array([[0, 0], [10, 0], [10, 10], [0, 10]]))
        scale = float(np.sqrt(cv2.contourArea(square.astype(np.float32)))) / 10
        spaces = tuple(
            structs.replace(s, x=x, y=y, r=float(np.clip(round(s.r * scale, 2), 1, 1e4)))
            for s, (x, y) in zip(self.spaces, as_points(moved(self.spaces_xy())), strict=True)
        )
        width_mm = self.width_mm and float(np.clip(round(self.width_mm * size[0] / self.size[0] / scale, 1), 20, 2000))
        points = {name: as_points(moved(np.array(getattr(self, name)))) for name in _ON_THE_BOARD}
        return structs.replace(self, corners=as_points(corners), size=size, spaces=spaces, width_mm=width_mm, **points)


def as_points(xy: Array) -> tuple[Point, ...]:
    return tuple((round(x, 1), round(y, 1)) for x, y in xy.tolist())
