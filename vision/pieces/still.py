"""Read a lone picture, with no earlier frames to lean on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from common.names import COLOUR_NAMES, PAWNS_EACH
from vision.chances import LIKELY, SURE, count_distribution
from vision.locating.locate import Locator, Scene
from vision.locating.reference import Reference
from vision.pieces.palette import Palette, Swatches
from vision.pieces.reader import Reader
from vision.pieces.reading import Detections, RawReading, Reading
from vision.types import Array, Image

_WRONG_COUNT, _A_FIFTH_PAWN = 0.02, 0.005
"""The prior odds of each ring more or less than a player's share, and of each pawn beyond four."""
_AGAINST_THE_RULES = 0.1
"""The prior odds of a ring that the rules do not allow, such as one beyond a limit on tiers or kinds."""
_ALL_DRAWN = 4.0
"""The prior odds that a player has drawn all their rings, against any one smaller count."""
_NEGLIGIBLE, _ROUNDS = 0.003, 3
"""For speed, a thing below this probability is left out of the counts. Belief propagation runs this many rounds."""
_PLAIN_COLOUR = 0.6
"""A mark is no shadow if one colour name other than black has this probability."""
_A_TOKEN = 1 / 3
"""One picture cannot tell a scribble from a flat token. This share of the token's probability keeps the doubt alive."""
_FEW_RINGS = 4
"""With fewer rings than this on the board, it is played without any. With more missing, some are yet to be drawn."""
_HIDDEN = 0.8
"""From this probability of occlusion on, a space says nothing of its ring. A ring found by elimination is no surer."""


def _with_counts(chances: Array, most: int, each_more: float, bonus: float = 1) -> Array:
    """Reweigh (things, 1 + players) by a soft limit of `most` things for each player. A clear extra one is still read.

    Having just that many has the prior odds `bonus`, and each further thing multiplies them by `each_more`.
    Each player's count is a constraint over all things; loopy belief propagation settles them together.
    """
    open_rows = np.flatnonzero(chances[:, 1:].sum(axis=1) > _NEGLIGIBLE)
    odds, factors = chances[open_rows], np.ones((len(open_rows), chances.shape[1]))
    weights = np.append(np.ones(most), bonus * each_more ** np.arange(len(open_rows) + 1)) + np.finfo(float).tiny
    for _ in range(_ROUNDS):
        for player in range(1, chances.shape[1]):
            not_mine = np.delete(odds * factors, player, axis=1).sum(axis=1)
            mine = odds[:, player] / (odds[:, player] + not_mine + 1e-9)
            others = count_distribution(mine[:, None] * (1 - np.eye(len(mine))), len(weights) - 1)
            factors[:, player] = (others @ weights[1:]) / (others @ weights[:-1])
    result = chances.copy()
    result[open_rows] = odds * factors / (odds * factors).sum(axis=1, keepdims=True)
    return result


def _teach_from(swatches: Swatches, seen: Detections) -> None:
    """Learn this table's colours from the clearest things in the picture."""
    chances = swatches.chances(seen)[:, 1:]
    swatches.learn(seen, {i: int(row.argmax()) for i, row in enumerate(chances) if row.max() > SURE})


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
        reader = self._reader
        plain = self._named(reader.interpret(look := reader.look(picture, pose)))
        # A closer look helps only where the network itself wavers.
        wavers = plain.confidence() < SURE, plain.on_top.max(axis=1) < SURE
        doubts = np.vstack([reader.reference.spaces_xy[wavers[0]], plain.raw.on_top_xy[wavers[1]]])
        return self._weigh(self._named(reader.interpret(reader.closer(look, doubts))) if len(doubts) else plain)

    def _named(self, raw: RawReading) -> Reading:
        palette = Palette(*self._colours)
        raw = replace(raw, pawns=replace(raw.pawns, present=raw.pawns.present + _A_TOKEN * raw.flat_pawns))
        _teach_from(palette.pawns, raw.pawns)
        _teach_from(palette.pens, raw.rings)
        return palette.read(raw)

    def _weigh(self, plain: Reading) -> Reading:
        pawns = _with_counts(np.vstack([plain.pawns, plain.on_top]), PAWNS_EACH, _A_FIFTH_PAWN)
        rings = self._weigh_rings(plain)
        return Reading(plain.raw, pawns[: len(rings)], rings, pawns[len(rings) :])

    def _without_shadows(self, rings: Array, raw: RawReading) -> Array:
        """Weaken dark arcs beside pawns on spaces where the rules allow no ring, since they are likely shadows."""
        has_a_hue = np.delete(raw.rings.names, COLOUR_NAMES.index("black"), axis=1).max(axis=1) > _PLAIN_COLOUR
        may_be_shadow, rings = (raw.pawns.present > LIKELY) & ~has_a_hue, rings.copy()
        for spaces, most in self._limits:
            rows = list(spaces)
            limited = _with_counts(rings[rows], most, _AGAINST_THE_RULES)
            rings[rows] = np.where(may_be_shadow[rows, None], limited, rings[rows])
        return rings

    def _weigh_rings(self, plain: Reading) -> Array:
        raw, rings = plain.raw, plain.rings.copy()
        has_pawns = plain.pawns[:, 1:].sum() > SURE
        if has_pawns and (1 - rings[:, 0] > SURE).sum() < _FEW_RINGS:
            # Pawns come out once all rings are drawn, so a few rings beside pawns are likely shadows.
            rings[:, 1:] *= _AGAINST_THE_RULES
        rings = self._without_shadows(rings / rings.sum(axis=1, keepdims=True), raw)
        rings = _with_counts(rings, self._rings_each, _WRONG_COUNT, _ALL_DRAWN)
        for spaces, most in self._limits:
            # These say whose a ring is, not whether there is one.
            rows = list(spaces)
            owned = _with_counts(rings[rows], most, _AGAINST_THE_RULES)[:, 1:] + 1e-9
            rings[rows, 1:] = owned / owned.sum(axis=1, keepdims=True) * (1 - rings[rows, :1])
        return self._with_missing(rings, raw) if has_pawns else rings

    def _with_missing(self, rings: Array, raw: RawReading) -> Array:
        """Find missing rings by elimination. Pawns come out once all rings are drawn, and a large one hides its ring.

        Each missing ring is spread over the spaces that the limits leave its owner: those that look inked, and those
        that are hidden. It is the best guess only where one of them is left.
        """
        missing = self._rings_each - np.bincount(rings.argmax(axis=1), minlength=rings.shape[1])[1:]
        if missing.min() < 0 or missing.sum() > _FEW_RINGS:
            return rings
        for player in np.repeat(np.arange(1, rings.shape[1]), missing):
            owners, allowed = rings.argmax(axis=1), np.zeros(len(rings), bool)
            allowed[[space for spaces, _ in self._limits for space in spaces]] = True
            for spaces, most in self._limits:
                allowed[list(spaces)] &= (owners[list(spaces)] == player).sum() < most
            weights = np.maximum(raw.rings.present, raw.occluded > _HIDDEN) * allowed * (owners == 0)
            shares = _HIDDEN * weights / (weights.sum() + _WRONG_COUNT)
            rings = rings * (1 - shares[:, None])
            rings[:, player] += shares
        return rings
