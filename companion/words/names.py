"""Names for colours, kinds, places and players."""

from dataclasses import dataclass

from companion.referee.setup import Setup
from companion.rules.terms import SUPPLY, TOP, Place, Player
from companion.words import _


def colour_names() -> dict[str, str]:
    return {
        "red": _("Red"),
        "orange": _("Orange"),
        "yellow": _("Yellow"),
        "green": _("Green"),
        "blue": _("Blue"),
        "purple": _("Purple"),
        "pink": _("Pink"),
        "brown": _("Brown"),
        "black": _("Black"),
        "white": _("White"),
    }


def kind_name(kind: str) -> str:
    return {"circle": _("circle"), "flower": _("flower"), "heart": _("heart"), "butterfly": _("butterfly")}[kind]


def place_name(place: Place) -> str:
    return _("the top") if place == TOP else _("supply") if place == SUPPLY else str(place)


def numbers(spaces: tuple[int, ...]) -> str:
    return ", ".join(map(str, spaces))


@dataclass(frozen=True)
class Names:
    """Calling it gives a player's name, or their colour if they gave none."""

    setup: Setup

    def __call__(self, player: Player) -> str:
        return next(seat.name for seat in self.setup.seats if seat.colour == player) or colour_names()[player]

    def initials(self, player: Player) -> str:
        """The shortest start of the name that no other player shares, so that nothing rests on colour alone."""
        others = [self(other).casefold() for other in self.setup.players if other != player]
        for length in (1, 2, 3):
            if not any(other.startswith(self(player)[:length].casefold()) for other in others):
                return self(player)[:length]
        return f"{self(player)[0]}{self.setup.players.index(player) + 1}"
