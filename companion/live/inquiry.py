"""A question that is being settled from one or two photos. It is kept in memory, and no game is stored for it."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from calibration.board import Board
from calibration.library import Library
from common.errors import InputError
from common.names import PAWNS_EACH
from companion.game.setup import Seat, Setup
from companion.live import photos
from companion.rules.sightings import Sighting
from companion.rules.terms import Player
from vision.frames.images import fitted
from vision.locating.locate import Scene
from vision.locating.watcher import View, Visibility
from vision.pieces.reader import Reader
from vision.types import Image

_KEPT = 4
"""Inquiries: one for each player's phone. Their photos take memory. Judged."""
_LONGEST_SIDE = 2400
"""Pixels. A photo is kept so that it can be read again for other players, or taught. Judged."""
_ZOOM = 4
"""Of the straightened board that is shown, against the canvas: enough to check a thin ring by eye. Judged."""


def _with_owner(owners: Mapping[int, Player], space: int, player: Player | None) -> dict[int, Player]:
    others = {other: owner for other, owner in owners.items() if other != space}
    return others | {space: player} if player else others


@dataclass
class Shot:
    picture: Image
    straightened: bytes | None
    sighting: Sighting

    def set_pawn(self, space: int, player: Player | None) -> None:
        self._correct(space, pawns=_with_owner(self.sighting.position.pawns, space, player))

    def set_ring(self, space: int, player: Player | None) -> None:
        self._correct(space, rings=_with_owner(self.sighting.position.rings, space, player))

    def set_top(self, player: Player, count: int) -> None:
        self._correct(None, top={**self.sighting.position.top, player: count})

    def _correct(self, space: int | None, **layers: dict[int, Player] | dict[Player, int]) -> None:
        old = self.sighting.position
        new = replace(old, **layers)  # type: ignore[arg-type]
        if any(new.in_supply(player) < min(0, old.in_supply(player)) for player in new.players):
            raise InputError("A player has only %(count)d pawns. Take another one off first.", count=PAWNS_EACH)
        self.sighting = Sighting(new, self.sighting.unsure - {space})


@dataclass
class Inquiry:
    first_picture: Image
    board: Board | None = None
    """None if the photo shows no board that is known."""
    setup: Setup = field(default_factory=lambda: Setup(()))
    shots: list[Shot] = field(default_factory=list)
    """The first photo, and the one after a move."""

    def _read(self, picture: Image, seats: tuple[Seat, ...]) -> Shot:
        assert self.board
        reading = photos.reader_for(self.board, seats).read(picture)
        if reading is None:
            raise InputError("The board is not in that photo. Take it again, with the whole cake in the picture.")
        straightened = View(Visibility.CLEAR, Scene(picture), reading.look.pose).jpeg(self.board.reference, _ZOOM)
        players = tuple(seat.colour for seat in seats)
        return Shot(picture, straightened, photos.sighting_of(reading, self.board, players))

    def seat(self, seats: tuple[Seat, ...]) -> None:
        """Read the photos for these players. Corrections are lost, since they name the old ones."""
        pictures = [shot.picture for shot in self.shots] or [self.first_picture]
        self.shots, self.setup = [self._read(picture, seats) for picture in pictures], Setup(seats)

    def add_after(self, picture: Image) -> None:
        self.shots[1:] = [self._read(fitted(picture, _LONGEST_SIDE), self.setup.seats)]


class Inquiries:
    def __init__(self, library: Library) -> None:
        self._library, self._open = library, OrderedDict[str, Inquiry]()
        self.lock = threading.Lock()

    def begin(self, picture: Image) -> str:
        picture = fitted(picture, _LONGEST_SIDE)
        inquiry, scene = Inquiry(picture), Scene(picture)
        if found := self._library.recognise(scene) or self._library.recognise(scene, thorough=True):
            inquiry.board = self._library.get(found[0])
            inquiry.seat(photos.suggested_seats(Reader(inquiry.board.reference).look(picture, found[1])))
        key = secrets.token_hex(8)
        self._open[key] = inquiry
        while len(self._open) > _KEPT:
            self._open.popitem(last=False)
        return key

    def get(self, key: str) -> Inquiry:
        if key not in self._open:
            raise InputError("That photo is no longer kept. Please take it again.")
        return self._open[key]
