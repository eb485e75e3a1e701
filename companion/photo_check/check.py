"""The photo checks that screens have open. They are kept in memory, and no game is stored for them."""

import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from calibration.boards.board import Board
from calibration.boards.library import Library
from calibration.editing.doubts import to_check
from common.errors import InputError
from common.names import PAWNS_EACH
from companion.game.carries import carries
from companion.game.setup import Setup
from companion.photo_check import reading
from companion.photo_check.new_board import NewBoard
from companion.rules.sightings import Sighting, with_rings_of
from companion.rules.terms import HouseRules, Player, Position
from vision.frames.images import decode_photo, encode_jpeg, fitted
from vision.locating import advice
from vision.locating.advice import Trouble
from vision.locating.locate import Locator, Scene
from vision.locating.pose import Pose
from vision.locating.watcher import View, Visibility
from vision.pieces.reader import Reader
from vision.types import Image

_CHECKS_OF_A_SCREEN, _MOST_CHECKS = 3, 24
"""How many checks are kept for one screen, so that Back works, and in all. Each takes about 3 MB."""
_LONGEST_SIDE, _JPEG_QUALITY = 2400, 95
"""How a photo is kept, so that it can be read again for other players, or taught."""
_ZOOM = 4
"""Pixels of the straightened board for each pixel of the canvas: enough to check a thin ring by eye."""

Owners = dict[int, Player | None]
"""Whose pawn or ring is on each space, as the table has corrected it. None says that there is none."""
Key = TypeVar("Key")


def _corrected(read: Mapping[int, Player], said: Owners) -> dict[int, Player]:
    return {space: owner for space, owner in {**read, **said}.items() if owner}


def _renamed(said: Owners, names: Mapping[Player, Player]) -> Owners:
    return {space: owner and names[owner] for space, owner in said.items() if owner is None or owner in names}


def _read_alike(said: Mapping[Key, object], one: Mapping[Key, object], other: Mapping[Key, object]) -> list[Key]:
    return [key for key in said if one.get(key) == other.get(key)]


@dataclass(frozen=True)
class CheckedPhoto:
    """One photo as it was read, and what the table has corrected about its pawns."""

    jpeg: bytes
    straightened: bytes | None
    read: Sighting
    troubles: tuple[Trouble, ...]
    pawns: Owners = field(default_factory=dict)
    top: dict[Player, int] = field(default_factory=dict)

    @property
    def position(self) -> Position:
        read = self.read.position
        return replace(read, pawns=_corrected(read.pawns, self.pawns), top={**read.top, **self.top})

    def following(self, earlier: "CheckedPhoto") -> "CheckedPhoto":
        """Take over the earlier photo's corrections wherever this one was misread in the same way."""
        was, now = earlier.read.position, self.read.position
        pawns = {space: earlier.pawns[space] for space in _read_alike(earlier.pawns, was.pawns, now.pawns)}
        top = {player: earlier.top[player] for player in _read_alike(earlier.top, was.top, now.top)}
        moved = carries(earlier.position, self.position)
        if len(moved) == 1 and (spaces := pawns.keys() & {moved[0].origin, moved[0].to}):
            # The corrected pawn may just as well be the one that has moved, so the page asks about it.
            read = Sighting(now, self.read.unsure | spaces, self.read.unsure_of_ink - spaces)
            return replace(self, read=read, top=top)
        return replace(self, pawns=pawns, top=top)


@dataclass
class Check:
    first_jpeg: bytes
    screen: str
    board: Board | None = None
    """None if the photo shows no board that is known."""
    new_board: NewBoard | None = None
    """The board as it was learned from this photo, for as long as it is not saved."""
    setup: Setup = field(default_factory=lambda: Setup(()))
    photos: list[CheckedPhoto] = field(default_factory=list)
    """One photo, or the two on either side of a move."""
    rings: Owners = field(default_factory=dict)
    """Ink does not move, so a corrected ring holds for every photo."""

    def sighting(self, index: int) -> Sighting:
        """Return what a photo shows, with the table's corrections."""
        photo = self.photos[index]
        position = replace(photo.position, rings=_corrected(photo.position.rings, self.rings))
        unsure = photo.read.unsure - photo.pawns.keys() - self.rings.keys()
        unchecked = frozenset(to_check(self.new_board.draft) if self.new_board else ())
        return Sighting(position, unsure | unchecked, (photo.read.unsure_of_ink & unsure) - unchecked)

    def with_all_rings(self, index: int) -> Sighting:
        """Return the same, with the rings that only the other photo shows."""
        return with_rings_of(self.sighting(index), self.sighting(-1 - index % len(self.photos)))

    def set_pawn(self, index: int, space: int, player: Player | None) -> None:
        self._correct(index, replace(self.photos[index], pawns={**self.photos[index].pawns, space: player}))

    def set_top(self, index: int, player: Player, count: int) -> None:
        self._correct(index, replace(self.photos[index], top={**self.photos[index].top, player: count}))

    def _correct(self, index: int, corrected: CheckedPhoto) -> None:
        old, new = self.photos[index].position, corrected.position
        if any(new.in_supply(player) < min(0, old.in_supply(player)) for player in new.players):
            raise InputError("A player has only %(count)d pawns. Take another one off first.", count=PAWNS_EACH)
        self.photos[index] = corrected

    def _read(self, jpeg: bytes, setup: Setup) -> CheckedPhoto:
        assert self.board
        picture, reference = decode_photo(jpeg, "photo").picture, self.board.reference
        found = reading.reader_for(self.board, setup.seats).read(picture)
        if found is None:
            raise InputError("The board is not in that photo. Take it again, with the whole cake in the picture.")
        straightened = View(Visibility.CLEAR, Scene(picture), found.raw.pose).jpeg(reference, _ZOOM)
        sighting = reading.sighting_of(found, self.board, setup.players, setup.house)
        return CheckedPhoto(jpeg, straightened, sighting, tuple(advice.troubles(reference, picture, found.raw)[0]))

    def use(self, board: Board, pose: Pose | None = None, new_board: NewBoard | None = None) -> None:
        """Read the first photo on this board, for the players that it suggests. The board's `pose` may be known."""
        picture = decode_photo(self.first_jpeg, "photo").picture
        if (pose := pose or Locator(board.reference).find(Scene(picture))) is None:
            raise InputError("The board is not in that photo. Take it again, with the whole cake in the picture.")
        self.board, self.new_board, self.photos, self.rings = board, new_board, [], {}
        self.seat(Setup(reading.suggested_seats(Reader(board.reference).read(picture, pose)), self.setup.house))

    def seat(self, setup: Setup) -> None:
        """Read the photos again for these players. A correction follows its player into a new colour."""
        old, new = self.setup.players, setup.players
        replaced = zip((p for p in old if p not in new), (p for p in new if p not in old), strict=False)
        names = {player: player for player in new} | dict(replaced)
        self.photos = [
            replace(
                self._read(photo.jpeg, setup),
                pawns=_renamed(photo.pawns, names),
                top={names[player]: count for player, count in photo.top.items() if player in names},
            )
            for photo in self.photos
        ] or [self._read(self.first_jpeg, setup)]
        self.setup, self.rings = setup, _renamed(self.rings, names)

    def add_photo(self, picture: Image) -> None:
        """Add a photo after a move. It is compared with the one before it."""
        jpeg, latest = encode_jpeg(fitted(picture, _LONGEST_SIDE), _JPEG_QUALITY), self.photos[-1]
        self.photos = [latest, self._read(jpeg, self.setup).following(latest)]


class OpenChecks:
    def __init__(self, library: Library) -> None:
        self._library, self._open = library, dict[str, Check]()
        self.lock = threading.Lock()

    def begin(self, picture: Image, screen: str, house: HouseRules) -> str:
        """Find a known board in the picture and read it. Return the new check's key."""
        picture = fitted(picture, _LONGEST_SIDE)
        check, scene = Check(encode_jpeg(picture, _JPEG_QUALITY), screen, setup=Setup((), house)), Scene(picture)
        if found := self._library.recognise(scene) or self._library.recognise(scene, thorough=True):
            check.use(self._library.get(found[0]), found[1])
        self._make_room(screen)
        self._open[key := secrets.token_hex(8)] = check
        return key

    def _make_room(self, screen: str) -> None:
        """Drop one of the screen's own checks: the oldest, and rather one that shows no board."""
        own = [key for key, check in self._open.items() if check.screen == screen]
        if len(own) >= _CHECKS_OF_A_SCREEN or len(self._open) >= _MOST_CHECKS:
            del self._open[min(own or self._open, key=lambda key: self._open[key].board is not None)]

    def get(self, key: str) -> Check:
        if (check := self._open.get(key)) is None:
            raise InputError("That photo is no longer kept. Please take it again.")
        return check
