"""Everything on an upright board that may be a decoration, as the detector and the matcher describe it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from calibration.boards.layout import MAX_SPACES
from calibration.find_spaces.paper import on_the_paper
from vision.chances import LIKELY, expit
from vision.networks import matcher
from vision.networks.detector import Decorations, DetectorOutput
from vision.networks.planes import DETECTOR_RADIUS, DetectorPlane, MatcherPlane
from vision.types import Array, Image

_POSSIBLE = 0.06
"""A detection becomes a candidate from this probability on."""
_MOST_FAINT = 50
"""At most this many candidates are kept that are possible but not likely. This bounds the solver's work."""
_NEIGHBOUR, _SWAY = 4.5, 2.0
"""Decorations within this many radii are mostly printed on the same thing, and sway the logit of that by up to this."""
_ENLARGED = 1.08
"""The board is enlarged by this factor, since the detector then misses fewer decorations."""


@dataclass(frozen=True)
class Candidates:
    """Possible decorations, in pixels of the board.

    `detected` and `matched` hold the two networks' outputs for each.
    """

    xy: Array
    chance: Array
    size: Array
    """The radius of each, over the usual radius on this board."""
    detected: Array
    matched: Array

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, which: Array | slice) -> "Candidates":
        return Candidates(*(values[which] for values in vars(self).values()))

    def joined(self, other: "Candidates") -> "Candidates":
        return Candidates(
            *(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def _both(self, detected: int | slice, matched: int | slice) -> Array:
        return (self.detected[:, detected] + self.matched[:, matched]) / 2

    @property
    def embeddings(self) -> Array:
        return self.matched[:, MatcherPlane.EMBEDDING]

    @property
    def kinds(self) -> Array:
        """A logit for each kind."""
        return self._both(DetectorPlane.KIND, MatcherPlane.KIND)

    @property
    def goal(self) -> Array:
        return self._both(DetectorPlane.GOAL, MatcherPlane.GOAL)

    @property
    def beside(self) -> Array:
        """The chance that each is printed beside the cake."""
        return expit(self.detected[:, DetectorPlane.BESIDE])

    @property
    def under_a_pawn(self) -> Array:
        """The chance that a pawn hides the middle of each."""
        return expit(self.detected[:, DetectorPlane.PAWN])

    @property
    def on_cake(self) -> Array:
        """The chance that each is a decoration, and is printed on the cake."""
        return np.asarray(self.chance * (1 - self.beside))

    @property
    def sure_xy(self) -> Array:
        """The positions of those that are likely on the cake, or of the likelier half if few are."""
        on_cake = self.on_cake
        return np.asarray(self.xy[on_cake >= min(LIKELY, np.median(on_cake))])

    @property
    def ink(self) -> Array:
        """The chances that each is circled, and filled in."""
        circled = self._both(DetectorPlane.CIRCLED, MatcherPlane.CIRCLED)
        return expit(np.column_stack([circled, self._both(DetectorPlane.FILLED, MatcherPlane.FILLED)]))


def _swayed_by_neighbours(found: Decorations, radius: float) -> Decorations:
    """A decoration at the cake's edge may seem to lie beside it, or on a card. Its neighbours tell otherwise."""
    values, planes = found.values.copy(), [DetectorPlane.BESIDE, DetectorPlane.ON_DECK]
    votes = ((cdist(found.xy, found.xy) < _NEIGHBOUR * radius) & ~np.eye(len(found), dtype=bool)) * found.chance
    values[:, planes] += votes @ values[:, planes].clip(-_SWAY, _SWAY) / np.maximum(votes.sum(axis=1), 2)[:, None]
    return replace(found, values=values)


@dataclass(frozen=True)
class Artwork:
    """An upright board with the detector's output and the candidates that it gives."""

    picture: Image
    output: DetectorOutput
    radius: float
    candidates: Candidates

    @classmethod
    def of(cls, picture: Image, radius: float) -> "Artwork":
        """Run both networks on an upright board. `radius` is a guess at the radius of its decorations."""
        output = DetectorOutput.of(picture, _ENLARGED * DETECTOR_RADIUS / radius, careful=True)
        found = _swayed_by_neighbours(output.decorations(_POSSIBLE), radius)
        found = found[~found.on_deck]
        likely = found[found.chance > LIKELY]
        found = found[: min(len(likely), MAX_SPACES) + _MOST_FAINT]
        radius = float(np.median(likely.radius)) if len(likely) > 3 else radius
        # A ring or a pawn hides the colour around its decoration.
        is_bare = found.values[:, [DetectorPlane.CIRCLED, DetectorPlane.PAWN]].max(axis=1) < 0
        found.values[is_bare & on_the_paper(picture, found.xy, likely.xy, radius), DetectorPlane.BESIDE] = np.inf
        matched = matcher.describe(picture, found.xy, radius)
        return cls(
            picture, output, radius, Candidates(found.xy, found.chance, found.radius / radius, found.values, matched)
        )

    def at(self, xy: Array) -> Candidates:
        """Describe these points as candidates, whether or not the detector found anything there."""
        detected, matched = self.output.at(xy), matcher.describe(self.picture, xy, self.radius)
        return Candidates(xy, expit(detected[:, DetectorPlane.CENTRE]), np.ones(len(xy)), detected, matched)

    def hidden_share(self, xy: Array) -> Array:
        """Return how much of the decoration at each of these points is hidden by a pawn."""
        around = self.radius * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])[:, None]
        return np.asarray(self.along(DetectorPlane.PAWN, xy, xy + around, np.array([0.7])).mean(axis=(0, 1)))

    def along(self, plane: int, start: Array, stop: Array, shares: Array) -> Array:
        """Return one of the detector's planes as probabilities, at these `shares` of the way from each start to its
        stop.
        """
        way = start + shares.reshape(-1, *[1] * np.broadcast(start, stop).ndim) * (stop - start)
        one = DetectorOutput(self.output.planes[plane : plane + 1], self.output.zoom)
        return expit(one.at(way.reshape(-1, 2))).reshape(way.shape[:-1])
