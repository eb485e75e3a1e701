"""Everything on an upright card that may be a decoration, as the detector and the matcher describe it."""

from dataclasses import dataclass

import numpy as np

from calibration.cake import off_the_deck
from vision.networks import matcher, network
from vision.networks.detector import Survey
from vision.networks.planes import DETECTOR_RADIUS, DetectorPlane, MatcherPlane
from vision.types import Array, Image

_LEAST_CHANCE, MOST_FINDS = 0.06, 110


@dataclass(frozen=True)
class Finds:
    """In pixels of the card. `detected` and `matched` are the two networks' outputs at each find."""

    xy: Array
    chance: Array
    size: Array
    """Its radius over the card's usual one."""
    detected: Array
    matched: Array

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, which: Array | slice) -> "Finds":
        return Finds(*(values[which] for values in vars(self).values()))

    def joined(self, other: "Finds") -> "Finds":
        return Finds(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))

    def _both(self, detected: int | slice, matched: int | slice) -> Array:
        return (self.detected[:, detected].clip(-7, 7) + self.matched[:, matched].clip(-7, 7)) / 2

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
    def ink(self) -> Array:
        """The chances that each is circled, and filled in."""
        circled = self._both(DetectorPlane.CIRCLED, MatcherPlane.CIRCLED)
        return network.chance(np.column_stack([circled, self._both(DetectorPlane.FILLED, MatcherPlane.FILLED)]))


@dataclass(frozen=True)
class Card:
    """An upright card and the detector's survey of it."""

    picture: Image
    survey: Survey
    radius: float
    finds: Finds

    @classmethod
    def of(cls, picture: Image, radius: float) -> "Card":
        """`radius` is a guess at a decoration's."""
        survey = Survey.of(picture, 1.08 * DETECTOR_RADIUS / radius, careful=True)
        found = off_the_deck(survey.decorations(_LEAST_CHANCE))[:MOST_FINDS]
        radius = float(np.median(found.radius[found.chance > 0.5])) if (found.chance > 0.5).sum() > 3 else radius
        matched = matcher.describe(picture, found.xy, radius)
        return cls(picture, survey, radius, Finds(found.xy, found.chance, found.radius / radius, found.values, matched))

    def at(self, xy: Array) -> Finds:
        """As finds, whether or not the detector made anything of these points."""
        detected, matched = self.survey.at(xy), matcher.describe(self.picture, xy, self.radius)
        return Finds(xy, network.chance(detected[:, DetectorPlane.CENTRE]), np.ones(len(xy)), detected, matched)

    def along(self, plane: int, start: Array, stop: Array, shares: Array) -> Array:
        """(shares, ...): the chances of one of the detector's planes on the way from each `start` to its `stop`."""
        way = start + shares.reshape(-1, *[1] * np.broadcast(start, stop).ndim) * (stop - start)
        one = Survey(self.survey.planes[plane : plane + 1], self.survey.zoom)
        return network.chance(one.at(way.reshape(-1, 2))).reshape(way.shape[:-1])
