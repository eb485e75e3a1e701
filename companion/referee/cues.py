"""Which corner of a card was chosen? Two cues say so, the pinch and the pointing, and each must earn its trust.

A table gives each cue always, mostly or never. One player may differ from the others, and a table may change its ways.
This is a small hidden Markov model of its own. Each played card is a sample for it: did the cues name the kind that the
pawn went to? The samples are read from the record, so trust follows undo and outlives a restart.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from itertools import product

import numpy as np

from common.names import DECK_SIZE
from companion.game import events as ev
from companion.game.game import CorrectedCard, Game
from companion.game.setup import Drawing, Sample, Setup
from companion.rules.terms import SUPPLY, TOP, Kind, Player
from vision.chances import LIKELY, SURE
from vision.observations import CardObservation
from vision.types import Array

KINDS = tuple(Kind)
Shares = tuple[float, ...]
"""A number for each kind."""

_RELIABILITY = np.array([0.999, 0.85, 0.0])
"""How often a cue marks the chosen corner at a table that gives it always, mostly and never."""
_PINCHES = np.array([0, 1, 0, 1, 2])
"""The pinch has these reliabilities. With the first two, the fingertip tells apart the corners that a thumb covers."""
_PRIORS = {
    Drawing.SEEN: ([0.2, 0.04, 0.1, 0.02, 0.64], [0.05, 0.02, 0.93]),
    Drawing.POINTED: ([0.02, 0.002, 0.68, 0.02, 0.278], [0.983, 0.015, 0.002]),
}
"""The prior of those, for the pinch and for the pointing."""
_ONE_DIFFERS = 0.05
"""The probability that one player does not lay cards as the others do."""
_CHANGES = 0.002
"""The probability that a table changes its ways with a card."""
_SLIP_STANDS = 0.02
"""The share of the record's moves that went to another kind than their card's, unless the table has confirmed them."""
_MEMORY = 96
"""How many samples count."""
_MISREAD = 2e-4
"""The least probability of any kind, whatever the reader says."""
_NAMED = 0.95
"""The probability from which a card's kind is said."""


@dataclass(frozen=True, eq=False)
class Card:
    """A drawn card, as the model has it."""

    chances: Mapping[Player, Shares]
    """The probability that each kind was the chosen one, by who drew the card."""
    kind: Kind | None = None
    """The kind that is said, if any."""
    seen: CardObservation | None = None
    corner: int | None = None
    """The chosen one, if its kind is said."""
    is_tapped: bool = False

    @classmethod
    def of(cls, event: ev.Drawn, players: Sequence[Player]) -> "Card":
        """Return a card of the record, which is taken at its word."""
        weights = np.array([1 if event.kind in (kind, None) else _MISREAD for kind in KINDS])
        chances = dict.fromkeys(players, tuple((weights / weights.sum()).tolist()))
        return cls(chances, event.kind, is_tapped=event.by is ev.By.TABLE)

    @cached_property
    def look(self) -> str:
        """A card that is only pushed about is seldom pinched, and one that is invented is seldom clear."""
        assert self.seen
        return "unclear" if not self.seen.is_clear else "pinched" if self.seen.pinch.max() > 3 / 2 else "not pinched"

    @property
    def is_plainly_new(self) -> bool:
        return self.seen is not None and self.seen.is_clear and self.seen.same < 1 - SURE

    def is_clearer_than(self, before: "Card") -> bool:
        """Return whether this is that card, turned so that it can be read. A straightened pile may point anywhere."""
        had_pointed = before.seen is not None and before.seen.is_clear and before.seen.pointing.max() > 1
        if before.kind or not self.kind or had_pointed:
            return False
        return min(chances[KINDS.index(self.kind)] for chances in before.chances.values()) > LIKELY / len(KINDS)


class Footing(StrEnum):
    """Where the referee stands with this table's cards."""

    LEARNING = "learning"
    CHECKING = "checking"
    UNABLE = "unable"


def _ratios(seen: CardObservation) -> tuple[Array, Array, Array]:
    return seen.pinch, seen.pointing, seen.pinch if seen.fingertip is None else seen.fingertip


def cues_of(seen: CardObservation) -> ev.Cues:
    """Return the cues by kind instead of by corner, as the record keeps them."""
    corners = (seen.kinds + _MISREAD) / (seen.kinds + _MISREAD).sum(axis=0)
    return ev.Cues(*(tuple((cue @ corners).round(2).tolist()) for cue in _ratios(seen)))


def samples_of(game: Game, setup: Setup) -> tuple[Sample, ...]:
    """Return the latest samples. A move that was mended counts as it now stands, and so does a corrected card."""
    samples = []
    for played in game.played[-_MEMORY:]:
        move, card = played.move, played.cards[-1] if played.cards else None
        cues = (card.original if isinstance(card, CorrectedCard) else card).cues if card else None
        if cues and move.to != TOP and move.to != SUPPLY:
            kind = KINDS.index(game.position.at(move.to).kinds[0])
            tip = cues.fingertip[kind] if cues.fingertip else None
            samples.append(Sample(move.player, cues.pinch[kind], cues.pointing[kind], played.confirmed, tip))
    return (*setup.samples, *samples)[-_MEMORY:]


def _likelihoods(pinch: Array, pointing: Array, fingertip: Array) -> Array:
    """Return the likelihood of each set of these ratios for each pair of reliabilities, as (sets, pairs)."""
    one = (
        np.column_stack([fingertip, fingertip, pinch, pinch, pinch]) * _RELIABILITY[_PINCHES]
        + 1
        - _RELIABILITY[_PINCHES]
    )
    other = np.outer(pointing, _RELIABILITY) + 1 - _RELIABILITY
    return np.asarray((one[:, :, None] * other[:, None]).reshape(len(one), len(_PINCHES) * len(_RELIABILITY)))


@cache
def _tables(drawing: Drawing, seats: int) -> tuple[Array, Array]:
    """Return every way that a table may be, as each seat's pair of reliabilities, and the prior of each."""
    prior = np.outer(*_PRIORS[drawing]).ravel()
    tables = [([usual] * seats, (1 - _ONE_DIFFERS) * chance) for usual, chance in enumerate(prior)]
    for usual, odd, seat in product(range(len(prior)), range(len(prior)), range(seats)):
        ways = [odd if other == seat else usual for other in range(seats)]
        tables.append((ways, _ONE_DIFFERS / seats * prior[usual] * prior[odd]))
    return np.array([ways for ways, _ in tables]).T, np.array([chance for _, chance in tables])


class Trust:
    def __init__(self, drawing: Drawing, players: Sequence[Player], samples: Sequence[Sample]) -> None:
        ways, prior = _tables(drawing, len(players))
        samples, belief = [sample for sample in samples if sample.player in players], prior
        rows = [(one.pinch, one.pointing, one.pinch if one.fingertip is None else one.fingertip) for one in samples]
        ratios = np.array(rows, float).reshape(-1, 3).T
        slips = np.array([0 if sample.confirmed else _SLIP_STANDS for sample in samples])[:, None]
        of_another_kind = np.maximum(len(KINDS) - ratios, 0) / (len(KINDS) - 1)
        likelihoods = (1 - slips) * _likelihoods(*ratios) + slips * _likelihoods(*of_another_kind)
        for sample, likelihood in zip(samples, likelihoods, strict=True):
            belief = belief * likelihood[ways[players.index(sample.player)]]
            belief = (1 - _CHANGES) * belief / belief.sum() + _CHANGES * prior
        self._beliefs = {player: np.bincount(way, belief) for player, way in zip(players, ways, strict=True)}
        self._count = len(samples)

    def _corners(self, ratios: tuple[Array, Array, Array], player: Player) -> Array:
        corners = _likelihoods(*ratios) @ self._beliefs[player]
        return np.asarray(corners / corners.sum())

    def card(self, seen: CardObservation, drawers: Sequence[Player]) -> Card:
        """Weigh a card's cues. Its kind is said if it is plain whichever of the `drawers` has drawn it."""
        corners = {player: self._corners(_ratios(seen), player) for player in self._beliefs}
        # The reader is too sure of a card that it calls unclear.
        shown = seen.kinds if seen.is_clear else _NAMED * seen.kinds + (1 - _NAMED) / len(KINDS)
        kinds = {player: np.maximum(chances @ shown, _MISREAD) for player, chances in corners.items()}
        chances = {player: tuple((row / row.sum()).tolist()) for player, row in kinds.items()}
        least = np.min([chances[player] for player in drawers], axis=0)
        if least.max() < _NAMED:
            return Card(chances, None, seen)
        return Card(chances, KINDS[least.argmax()], seen, int(corners[drawers[0]].argmax()))

    def footing(self, before: Footing) -> Footing:
        """Return the footing now. It changes only when the evidence is well past the threshold, so it is steady."""
        plain, blank = np.eye(len(KINDS))[0] * len(KINDS), np.ones(len(KINDS))
        cues = (plain, blank, plain), (blank, plain, blank)
        trust = min(max(self._corners(ratios, player)[0] for ratios in cues) for player in self._beliefs)
        needed = {Footing.LEARNING: _NAMED, Footing.CHECKING: SURE, Footing.UNABLE: (1 + _NAMED) / 2}[before]
        if trust >= needed:
            return Footing.CHECKING
        return Footing.LEARNING if before is Footing.LEARNING and self._count < DECK_SIZE else Footing.UNABLE
