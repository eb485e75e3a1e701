"""Whose pawn and whose pen: colour names to begin with, then the colours seen at this table."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from common.names import COLOUR_NAMES
from vision.pieces.reading import Look, Reading, Things
from vision.types import Array

PAWNS_EACH = 4
NEIGHBOURS = {
    ("red", "orange"): 0.1,
    ("red", "pink"): 0.1,
    ("red", "brown"): 0.06,
    ("orange", "yellow"): 0.1,
    ("orange", "brown"): 0.1,
    ("yellow", "brown"): 0.03,
    ("blue", "purple"): 0.08,
    ("purple", "pink"): 0.1,
    ("brown", "black"): 0.08,
    ("green", "blue"): 0.02,
    ("blue", "black"): 0.02,
    ("green", "black"): 0.02,
    ("purple", "black"): 0.02,
}
"""How often a thing that one person calls by one name is called by the other."""
_SPREAD = 0.11
_STRANGER = 0.004
"""How often a die, a crumb or a mark of nobody's colour turns up, against one of a player's."""


def _kinship(name: str, in_use: Sequence[str]) -> Array:
    """A table that tells two names apart has things that are further apart than those names alone promise."""
    near = NEIGHBOURS | {(b, a): share for (a, b), share in NEIGHBOURS.items()}
    return np.array(
        [
            1.0 if other == name else near.get((name, other), 0.001) * (0.3 if other in in_use else 1)
            for other in COLOUR_NAMES
        ]
    )


def _coordinates(bgr: Array) -> Array:
    """Colour with lightness played down, since shade changes it most."""
    level = bgr.mean(axis=-1, keepdims=True)
    return np.concatenate([(bgr - level) / (level + 0.35), 0.5 * level], axis=-1)


class Swatches:
    """The players' pawns, or their pens."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._kinship = np.array([_kinship(name, names) for name in names])
        self.learned: dict[int, Array] = {}

    def learn(self, seen: Things, owners: Mapping[int, int]) -> None:
        """Take the things at the keys of `owners` as samples of those players' colours."""
        for player in set(owners.values()):
            samples = [i for i, owner in owners.items() if owner == player and seen.present[i] > 0.8]
            if samples:
                colour = np.median(_coordinates(seen.bgr[samples]), axis=0)
                self.learned[player] = 0.7 * self.learned.get(player, colour) + 0.3 * colour

    def fit(self, seen: Things) -> Array:
        """(things, players): how well each thing's colour suits each player, from 0 to about 1."""
        fit, colours = seen.names @ self._kinship.T, _coordinates(seen.bgr)
        for player, colour in self.learned.items():
            likeness = (1 + ((colours - colour) ** 2).sum(axis=1) / _SPREAD**2 / 4) ** -4
            fit[:, player] = np.sqrt((fit[:, player] + 0.1 * likeness) * (likeness + 0.02 * fit[:, player]))
        return fit

    def chances(self, seen: Things) -> Array:
        """(things, 1 + players): nobody's, then each player's."""
        fit = self.fit(seen)
        owned = fit * (seen.present / (fit.sum(axis=1) + _STRANGER))[:, None]
        return np.column_stack([1 - owned.sum(axis=1), owned])

    def alike(self) -> list[tuple[int, int]]:
        """Pairs of players whose colours the camera may confuse."""
        return [
            (a, b)
            for a, b in combinations(range(len(self.names)), 2)
            if (
                np.linalg.norm(self.learned[a] - self.learned[b]) < 1.5 * _SPREAD
                if a in self.learned and b in self.learned
                else self.names[a] == self.names[b]
            )
        ]


class Palette:
    def __init__(self, pawn_colours: Sequence[str], pen_colours: Sequence[str]) -> None:
        self.pawns, self.pens = Swatches(pawn_colours), Swatches(pen_colours)

    def read(self, look: Look) -> Reading:
        return Reading(
            look, self.pawns.chances(look.pawns), self.pens.chances(look.rings), self.pawns.chances(look.on_top)
        )
