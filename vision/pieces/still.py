"""Read a lone picture, with no earlier frames to lean on."""

from collections.abc import Sequence

import numpy as np

from vision.locating.locate import Locator, Scene
from vision.locating.reference import Reference
from vision.pieces.counts import count_distribution
from vision.pieces.palette import PAWNS_EACH, Palette, Swatches
from vision.pieces.reader import Reader
from vision.pieces.reading import SURE, Look, Reading, Things
from vision.types import Array, Image

_ONE_TOO_MANY, _A_FIFTH_PAWN = 0.02, 0.005
"""The prior odds of each ring beyond a player's share, and of each pawn beyond four. Judged."""
_FILLED_RING, _PLAIN_COLOUR = 3.0, 0.6
"""A filled ring can pass for a flat token of no plain colour: the factor on its odds, below this chance of a name."""
_AGAINST_THE_RULES = 0.1
_ALL_DRAWN = 4.0
_TRACE = 0.01
_STRAY_RING = 0.05
"""Pawns come out once all rings are drawn, so beside pawns a ring or two alone are more likely shadows."""


def _with_counts(chances: Array, weights: Array) -> Array:
    """Reweigh (things, 1 + players) by `weights`, the prior for a player having 0, 1, 2... of them.

    Each player's count is a constraint over all things; a few rounds of belief propagation settle them together.
    """
    open_rows = np.flatnonzero(chances[:, 1:].sum(axis=1) > 0.003)
    odds, factors = chances[open_rows], np.ones((len(open_rows), chances.shape[1]))
    for _ in range(3):
        for player in range(1, chances.shape[1]):
            mine = odds[:, player] / (odds[:, player] + np.delete(odds * factors, player, axis=1).sum(axis=1) + 1e-9)
            others = count_distribution(mine[:, None] * (1 - np.eye(len(mine))), len(weights) - 1)
            factors[:, player] = (others @ weights[1:]) / (others @ weights[:-1])
    result = chances.copy()
    result[open_rows] = odds * factors / (odds * factors).sum(axis=1, keepdims=True)
    return result


def _at_most(count: int, bonus: float = 1, each_more: float = _ONE_TOO_MANY) -> Array:
    """A soft limit: a clear extra ring or pawn is still read."""
    return np.array([*[1.0] * count, *(bonus * each_more ** np.arange(12))])


def _teach_from(swatches: Swatches, seen: Things) -> None:
    """The picture's clearest things show what this table's colours look like."""
    chances = swatches.chances(seen)[:, 1:]
    swatches.learn(seen, {i: int(row.argmax()) for i, row in enumerate(chances) if row.max() > 0.85})


def _traces(look: Look, rings: Array, expected: int) -> Array:
    """When a few rings are missing: the open spaces that look far more inked than the rest, and merit a question."""
    missing = expected - np.count_nonzero(rings.argmax(axis=1))
    inked = look.rings.present * ((rings.argmax(axis=1) == 0) & (look.occluded < 0.3) & (look.pawns.present < 0.5))
    if not 0 < missing <= min(4, len(inked) - 1):
        return np.zeros(len(inked), bool)
    return inked > max(_TRACE, 10 * np.sort(inked)[-missing - 1])


class StillReader:
    def __init__(
        self,
        reference: Reference,
        pawn_colours: Sequence[str],
        pen_colours: Sequence[str],
        rings_each: int,
        limits: Sequence[tuple[Sequence[int], int]] = (),
    ) -> None:
        """`limits` are groups of spaces, each with the most rings that one player should have among them."""
        self._limits = limits
        self._locator, self._reader = Locator(reference), Reader(reference)
        self._colours, self._rings_each = (pawn_colours, pen_colours), rings_each

    def read(self, picture: Image) -> Reading | None:
        pose = self._locator.find(Scene(picture))
        if pose is None:
            return None
        for look in self._reader.looks(picture, pose):
            reading = self._weigh(look)
            if min(reading.confidence().min(), reading.top_counts().max(axis=1).min()) > SURE:
                break
        return reading

    def _weigh(self, look: Look) -> Reading:
        palette = Palette(*self._colours)
        _teach_from(palette.pawns, look.pawns)
        _teach_from(palette.pens, look.rings)
        plain = palette.read(look)
        pawns = _with_counts(np.vstack([plain.pawns, plain.on_top]), _at_most(PAWNS_EACH, each_more=_A_FIFTH_PAWN))
        rings = plain.rings.copy()
        rings[(look.pawns.present > 0.5) & (look.pawns.names.max(axis=1) < _PLAIN_COLOUR), 1:] *= _FILLED_RING
        if plain.pawns[:, 1:].sum() > 0.9 and (rings[:, 0] < 0.05).sum() < 4:
            rings[:, 1:] *= _STRAY_RING
        rings = _with_counts(rings / rings.sum(axis=1, keepdims=True), _at_most(self._rings_each, _ALL_DRAWN))
        for spaces, most in self._limits:
            # These say whose a ring is, not whether there is one.
            owned = _with_counts(rings[list(spaces)], _at_most(most, each_more=_AGAINST_THE_RULES))[:, 1:] + 1e-9
            rings[list(spaces), 1:] = owned / owned.sum(axis=1, keepdims=True) * (1 - rings[list(spaces), :1])
        traces = _traces(look, rings, self._rings_each * (rings.shape[1] - 1))
        rings[traces] = 0.8 * rings[traces] + 0.2 / rings.shape[1]
        return Reading(look, pawns[: len(rings)], rings, pawns[len(rings) :])
