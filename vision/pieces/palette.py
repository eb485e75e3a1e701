"""Decide whose pawn and whose pen: by colour names at first, then by the colours seen at this table."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from common.names import COLOUR_NAMES
from vision.chances import SURE
from vision.pieces.reading import Detections, RawReading, Reading
from vision.types import Array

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
_STRANGER = 0.004
"""How often a die, a crumb or a mark of nobody's colour turns up, against one of a player's."""
_BLACK_LEVEL, _LIGHTNESS_WEIGHT = 0.35, 0.5
"""The first is added to lightness before it divides a tint. The second is the weight of lightness itself."""
_SPREAD, _TAILS = 0.11, 4
"""One colour strays by about this much in those coordinates. The second value is the exponent of its kernel."""
_TOO_ALIKE = 1.5 * _SPREAD
"""Two players' colours that are nearer than this get confused."""
_LEARNING_RATE = 0.3
"""The weight of a new reading in the moving average of a colour, which follows the lamp."""
_WITHOUT_NAME, _WITHOUT_LIKENESS = 0.1, 0.02
"""The share that a thing keeps of its fit if only its learned colour suits a player, and if only its name does."""


def _kinship(name: str) -> Array:
    """Return how often a thing of this colour gets each name."""
    near = NEIGHBOURS | {(b, a): share for (a, b), share in NEIGHBOURS.items()}
    # A thing of an unrelated colour is likelier nobody's than this player's.
    shares = np.array([near.get((name, other), _STRANGER / len(COLOUR_NAMES)) for other in COLOUR_NAMES])
    shares[np.equal(COLOUR_NAMES, name)] = 1
    return shares


def _coordinates(bgr: Array) -> Array:
    """Return colour coordinates in which lightness counts for less, since shade changes it most."""
    level = bgr.mean(axis=-1, keepdims=True)
    return np.concatenate([(bgr - level) / (level + _BLACK_LEVEL), _LIGHTNESS_WEIGHT * level], axis=-1)


class Swatches:
    """The players' pawns, or their pens."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._kinship = np.array([_kinship(name) for name in names])
        self.learned: dict[int, Array] = {}

    def learn(self, seen: Detections, owners: Mapping[int, int]) -> None:
        """Take the things at the keys of `owners` as samples of those players' colours."""
        for player in set(owners.values()) if seen.has_colour else ():
            samples = [i for i, owner in owners.items() if owner == player and seen.present[i] > SURE]
            if samples:
                colour = np.median(_coordinates(seen.bgr[samples]), axis=0)
                earlier = self.learned.get(player, colour)
                self.learned[player] = (1 - _LEARNING_RATE) * earlier + _LEARNING_RATE * colour

    def fit(self, seen: Detections) -> Array:
        """Return how well each thing's colour suits each player, from 0 to about 1, as (things, players)."""
        if not seen.has_colour:
            return np.ones((len(seen.present), len(self.names)))
        fit, colours = seen.names @ self._kinship.T, _coordinates(seen.bgr)
        for player, colour in self.learned.items():
            # The geometric mean of a Student's t kernel and the fit by name. Neither alone can rule a player out.
            likeness = (1 + ((colours - colour) ** 2).sum(axis=1) / _SPREAD**2 / _TAILS) ** -_TAILS
            by_name = fit[:, player]
            fit[:, player] = np.sqrt((by_name + _WITHOUT_NAME * likeness) * (likeness + _WITHOUT_LIKENESS * by_name))
        return fit

    def chances(self, seen: Detections) -> Array:
        """Return the probability that each thing is nobody's, and then each player's, as (things, 1 + players)."""
        fit = self.fit(seen)
        owned = fit * (seen.present / (fit.sum(axis=1) + _STRANGER))[:, None]
        return np.column_stack([1 - owned.sum(axis=1), owned])

    def _are_alike(self, a: int, b: int) -> bool:
        if a in self.learned and b in self.learned:
            return bool(np.linalg.norm(self.learned[a] - self.learned[b]) < _TOO_ALIKE)
        return self.names[a] == self.names[b]

    def alike(self) -> list[tuple[int, int]]:
        """Return the pairs of players whose colours the camera may confuse."""
        return [(a, b) for a, b in combinations(range(len(self.names)), 2) if self._are_alike(a, b)]


class Palette:
    def __init__(self, pawn_colours: Sequence[str], pen_colours: Sequence[str]) -> None:
        self.pawns, self.pens = Swatches(pawn_colours), Swatches(pen_colours)

    def read(self, raw: RawReading) -> Reading:
        return Reading(raw, self.pawns.chances(raw.pawns), self.pens.chances(raw.rings), self.pawns.chances(raw.on_top))
