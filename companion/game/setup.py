"""Who plays, on which track, by which house rules."""

import unicodedata
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct

from common.errors import InputError
from common.names import COLOUR_NAMES
from companion.rules.deck import FACES, Face
from companion.rules.terms import HouseRules, Kind, Player, Space, Tier

if TYPE_CHECKING:
    from calibration.boards.layout import Layout

MAX_NAME = 24
_GERMAN = dict(
    zip(
        ("rot", "orange", "gelb", "grün", "blau", "lila", "rosa", "braun", "schwarz", "weiss"),
        COLOUR_NAMES,
        strict=True,
    )
)


class Drawing(StrEnum):
    """How a table draws its cards."""

    SEEN = "seen"
    """The camera reads them, and finds out how this table shows the chosen corner."""
    POINTED = "pointed"
    """The camera reads them, and the table has agreed to lay the chosen corner towards the cake."""
    TAPPED = "tapped"
    SCREEN = "screen"
    UNCHECKED = "unchecked"

    @property
    def by_camera(self) -> bool:
        return self in (Drawing.SEEN, Drawing.POINTED)


class Sample(Struct, frozen=True):
    """One played card, with each cue's likelihood ratio for the kind that the pawn went to.

    A ratio of 1 says nothing.
    """

    player: Player
    pinch: float
    pointing: float
    confirmed: bool = False
    """The table has said that the move was right."""
    fingertip: float | None = None


class Seat(Struct, frozen=True):
    colour: Player
    pen: str
    name: str = ""


class Setup(Struct, frozen=True):
    seats: tuple[Seat, ...]
    house: HouseRules = HouseRules()
    seed: int = 0
    """Orders the deck on screen."""
    ghosts: tuple[int, ...] = ()
    """Spaces that were ringed in earlier games. That sheet may still lie there, or have been wiped."""
    drawing: Drawing = Drawing.TAPPED
    wins: tuple[Player, ...] = ()
    """The winners of the games that led to this rematch."""
    rematches: int = 0
    """How often the start has been passed on."""
    samples: tuple[Sample, ...] = ()
    """What the games before this rematch showed of how the table draws."""
    birthday: Player | None = None
    """The birthday child."""
    has_opening: bool = False
    """The first entry sets up the position that the game begins from, and cannot be undone."""

    @property
    def players(self) -> tuple[Player, ...]:
        return tuple(seat.colour for seat in self.seats)


def parse_colour(word: str) -> str:
    tidy = "".join(word.split()).casefold()
    colour = _GERMAN.get(tidy, tidy)
    if colour not in COLOUR_NAMES:
        raise InputError(
            "unknown colour %(word)r; choose from %(colours)s", word=word.strip(), colours=", ".join(COLOUR_NAMES)
        )
    return colour


def checked(seats: Sequence[Seat]) -> tuple[Seat, ...]:
    if not 2 <= len(seats) <= 4:
        raise InputError("the game is for 2 to 4 players, not %(count)d", count=len(seats))
    colours = [seat.colour for seat in seats]
    names = [unicodedata.normalize("NFKC", seat.name).casefold() for seat in seats]
    for seat, name in zip(seats, names, strict=True):
        # A player without a name goes by their colour.
        nameless = [other.colour for other in seats if not other.name]
        if name and (names.count(name) > 1 or _GERMAN.get(name, name) in nameless):
            raise InputError("two players are called %(name)s; each needs a name of their own", name=seat.name)
        if colours.count(seat.colour) > 1:
            raise InputError("two players have %(colour)s pawns; each needs a colour of their own", colour=seat.colour)
        if len(seat.name) > MAX_NAME:
            raise InputError("a name may have at most %(limit)d letters", limit=MAX_NAME)
    return tuple(seats)


def parse_players(text: str) -> tuple[Seat, ...]:
    """Read "red, blue, green:black"."""
    entries = [entry.partition(":") for entry in text.split(",") if entry.strip()]
    return checked([Seat(parse_colour(pawns), parse_colour(pen if colon else pawns)) for pawns, colon, pen in entries])


def track_of(layout: "Layout") -> tuple[Space, ...]:
    return tuple(Space(tuple(map(Kind, space.kinds)), Tier(space.tier)) for space in layout.spaces)


def faces_of(layout: "Layout") -> tuple[Face, ...]:
    """Return the board's own deck, or else the stand-in's."""
    return tuple(tuple(map(Kind, face)) for face in layout.deck) if layout.deck else FACES
