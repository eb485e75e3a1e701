"""Names for colours, kinds, places and players."""

import unicodedata
from dataclasses import dataclass

import regex

from companion.game.setup import Drawing, Setup
from companion.rules.terms import SUPPLY, TOP, Place, Player, Verdict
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


def this_kind(kind: str) -> str:
    return {
        "circle": _("this circle"),
        "flower": _("this flower"),
        "heart": _("this heart"),
        "butterfly": _("this butterfly"),
    }[kind]


def drawing_names() -> dict[Drawing, str]:
    return {
        Drawing.SEEN: _("The camera reads them, or we tap them"),
        Drawing.POINTED: _("The camera reads the corner that points at the cake"),
        Drawing.TAPPED: _("We tap them, and the camera does not look"),
        Drawing.SCREEN: _("We draw on the screen"),
        Drawing.UNCHECKED: _("They are not checked"),
    }


def drawing_choices(chosen: Drawing) -> dict[Drawing, str]:
    """Return the ways of drawing to offer. A table that agreed to point keeps that in place of the first."""
    ways = (chosen if chosen.by_camera else Drawing.SEEN, Drawing.TAPPED, Drawing.SCREEN)
    return {way: drawing_names()[way] for way in ways}


def isolated(text: str) -> str:
    """Isolate text that runs from right to left, which would otherwise take the numbers and arrows after it along."""
    return (
        f"\u2068{text}\u2069" if {"R", "AL", "RLO", "RLE", "RLI"} & set(map(unicodedata.bidirectional, text)) else text
    )


def place_name(place: Place) -> str:
    return _("the top") if place == TOP else _("supply") if place == SUPPLY else str(place)


def numbers(spaces: tuple[int, ...]) -> str:
    return ", ".join(map(str, spaces))


@dataclass(frozen=True)
class Names:
    """Calling it gives a player's name, or their colour if they gave none."""

    setup: Setup

    def _plain(self, player: Player) -> str:
        return next((seat.name for seat in self.setup.seats if seat.colour == player), "") or colour_names()[player]

    def __call__(self, player: Player) -> str:
        return isolated(self._plain(player))

    def initials(self, player: Player) -> str:
        """Return the shortest start of the name that no other player shares, so that nothing rests on colour alone."""
        letters = regex.findall(r"\X", self._plain(player))
        others = [self._plain(other).casefold() for other in self.setup.players if other != player]
        for start in ("".join(letters[:length]) for length in (1, 2, 3)):
            if not any(other.startswith(start.casefold()) for other in others):
                return start
        # "Oma" and "Oma Ida" become "Om" and "OI"; "Marie" and "Maria" become "Me" and "Ma".
        alike = [other for other in others if other.startswith("".join(letters[:3]).casefold())]
        for index, letter in enumerate(letters):
            start = "".join(letters[: index + 1]).casefold()
            if letter.strip() and not any(other.startswith(start.rstrip()) for other in alike):
                return letters[0] + letter
        return "".join(letters[:2])


def verdict_name(verdict: Verdict) -> str:
    return {Verdict.LEGAL: _("Fine"), Verdict.ILLEGAL: _("Not allowed"), Verdict.UNSURE: _("Not sure")}[verdict]
