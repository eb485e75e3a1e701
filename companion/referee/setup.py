"""Who plays, on which track, by which house rules."""

from collections.abc import Sequence

from msgspec import Struct

from calibration.layout import Layout
from companion.rules.terms import Field, HouseRules, Kind, Player, Tier
from vision.errors import InputError
from vision.names import COLOUR_NAMES

MAX_NAME = 24
_GERMAN = dict(
    zip(
        ("rot", "orange", "gelb", "grün", "blau", "lila", "rosa", "braun", "schwarz", "weiss"),
        COLOUR_NAMES,
        strict=True,
    )
)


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

    @property
    def players(self) -> tuple[Player, ...]:
        return tuple(seat.colour for seat in self.seats)


def parse_colour(word: str) -> str:
    tidy = "".join(word.split()).casefold()
    colour = _GERMAN.get(tidy, tidy)
    if colour not in COLOUR_NAMES:
        raise InputError(
            "unknown colour %(word)r; choose from %(known)s", word=word.strip(), known=", ".join(COLOUR_NAMES)
        )
    return colour


def checked(seats: Sequence[Seat]) -> tuple[Seat, ...]:
    if not 2 <= len(seats) <= 4:
        raise InputError("the game is for 2 to 4 players, not %(count)d", count=len(seats))
    colours = [seat.colour for seat in seats]
    for seat in seats:
        if colours.count(seat.colour) > 1:
            raise InputError("two players have %(colour)s pawns; each needs a colour of their own", colour=seat.colour)
        if len(seat.name) > MAX_NAME:
            raise InputError("a name may have at most %(limit)d letters", limit=MAX_NAME)
    return tuple(seats)


def parse_players(text: str) -> tuple[Seat, ...]:
    """Read "red, blue, green:black"."""
    entries = [entry.partition(":") for entry in text.split(",") if entry.strip()]
    return checked([Seat(parse_colour(pawns), parse_colour(pen if colon else pawns)) for pawns, colon, pen in entries])


def track_of(layout: Layout) -> tuple[Field, ...]:
    return tuple(Field(tuple(map(Kind, space.kinds)), Tier(space.tier)) for space in layout.spaces)
