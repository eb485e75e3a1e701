"""Which corner was chosen? Two cues say so, the pinch and the pointing, and each must earn its trust at this table.

A cue's reliability is latent: the table gives it always, mostly or never, and a player may differ from the table.
Each played card is a sample: did the cue name the kind that the pawn then went to? The samples are read from the
record, so trust follows undo and outlives a restart.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from companion.game import events as ev
from companion.game.game import Game
from companion.game.setup import Drawing, Sample, Setup
from companion.rules.terms import SUPPLY, TOP, Kind, Player
from vision.observations import CardObservation
from vision.types import Array

KINDS = tuple(Kind)
_RELIABILITY = np.array([0.999, 0.85, 0.0])
"""How often the cue marks the chosen corner at a table that gives it always, mostly and never. Judged."""
_PRIORS = {
    Drawing.SEEN: np.array([[0.12, 0.005, 0.875], [0.04, 0.02, 0.94]]),
    Drawing.POINTED: np.array([[0.74, 0.01, 0.25], [0.6, 0.3, 0.1]]),
}
"""For the pinch and the pointing. By Ville's inequality, a random cue gets from prior odds p to the odds q that an
accusation needs with a chance of at most p / q. Set so in the simulator."""
_PLAYER_DIFFERS = 0.03
_SLIP_STANDS = 0.04
"""The share of the record's moves that went to another kind than their card's. Judged."""
_MEMORY = 24
"""Samples. Two rounds of the deck, so that a table which changes its ways is soon doubted."""
_MISREAD = 3e-4
"""The least chance of any kind, whatever the matcher says. Measured."""
_NAMED = 0.985
"""The chance from which a card's kind is said. Set in the simulator."""
_PLAIN_CUES = np.array([[(4, 0, 0, 0), (1, 1, 1, 1)], [(1, 1, 1, 1), (6.4, 0, 0, 0)]])
"""The likelihood ratios of a card that is only pinched, and of one that is only pointed."""
_HOPELESS = 0.02
"""A cue is given up below this chance that the table gives it always."""
_LEARNING_TAKES = 12
"""Samples after which a cue that is still not trusted is unlikely to become so."""


@dataclass(frozen=True, eq=False)
class Card:
    """A drawn card, as the tracker has it."""

    chances: tuple[float, ...]
    """Of each kind, that it was the chosen one."""
    seen: CardObservation | None = None
    corner: int | None = None
    """The chosen one, if its kind is said."""

    @classmethod
    def of(cls, kind: Kind | None) -> "Card":
        """A card of the record."""
        return cls(tuple(1 - 3 * _MISREAD if other == kind else _MISREAD if kind else 1 / 4 for other in KINDS))

    @property
    def likeliest(self) -> Kind:
        return KINDS[self.chances.index(max(self.chances))]

    @property
    def kind(self) -> Kind | None:
        return self.likeliest if max(self.chances) >= _NAMED else None


class Footing(StrEnum):
    """Where the referee stands with this table's cards."""

    LEARNING = "learning"
    CHECKING = "checking"
    UNABLE = "unable"


def cues_of(seen: CardObservation) -> ev.Cues:
    """The cues by kind instead of by corner, as the record keeps them."""
    corners = (1 - _SLIP_STANDS) * seen.kinds + _SLIP_STANDS / len(KINDS)
    corners = corners / corners.sum(axis=0)
    return ev.Cues(*(tuple((cue @ corners).round(2).tolist()) for cue in (seen.pinch, seen.pointing)))


def samples_of(game: Game, setup: Setup) -> tuple[Sample, ...]:
    samples = []
    for played in game.played[-2 * _MEMORY :]:
        move, cues = played.move, played.cards[-1].cues if played.cards else None
        if cues and move.to != TOP and move.to != SUPPLY:
            kind = KINDS.index(game.position.at(move.to).kinds[0])
            samples.append(Sample(move.player, cues.pinch[kind], cues.pointing[kind]))
    return (*setup.samples, *samples)[-_MEMORY:]


def _likelihoods(ratios: Array) -> Array:
    """(..., classes) of reliability, from a cue's likelihood ratios."""
    return ratios[..., None] * _RELIABILITY + 1 - _RELIABILITY


class Trust:
    def __init__(self, drawing: Drawing, samples: Sequence[Sample]) -> None:
        self._agreed, self._prior, self._count = drawing is Drawing.POINTED, _PRIORS[drawing], len(samples)
        self._by_player: dict[Player, Array] = {}
        for sample in samples:
            so_far = self._by_player.get(sample.player, 1.0)
            self._by_player[sample.player] = so_far * _likelihoods(np.array([sample.pinch, sample.pointing]))

    def classes(self, player: Player | None) -> Array:
        """(cues, classes): the posterior for this player, or for one who has not drawn yet."""
        table = self._prior.copy()
        for other, likelihood in self._by_player.items():
            if other != player:
                alone = (self._prior * likelihood).sum(axis=1, keepdims=True)
                table *= (1 - _PLAYER_DIFFERS) * likelihood + _PLAYER_DIFFERS * alone
        table /= table.sum(axis=1, keepdims=True)
        own = ((1 - _PLAYER_DIFFERS) * table + _PLAYER_DIFFERS * self._prior) * self._by_player.get(player or "", 1.0)
        return own / own.sum(axis=1, keepdims=True)

    def _corners(self, cues: Array, player: Player) -> Array:
        """The chance of each corner. A table that agreed to point is taken at its word while that is the likelier."""
        classes, (pinch, pointing) = self.classes(player), _likelihoods(cues)
        joint = (pinch @ classes[0])[:, None] * pointing * classes[1]
        always_points = joint[:, 0].sum() > joint[:, 1:].sum()
        corners = joint[:, 0] if self._agreed and always_points else joint.sum(axis=1)
        return np.asarray(corners / corners.sum())

    def card(self, seen: CardObservation, player: Player) -> Card:
        corners = self._corners(np.array([seen.pinch, seen.pointing]), player)
        chances = np.maximum(corners @ seen.kinds, _MISREAD)
        chances /= chances.sum()
        return Card(tuple(chances.tolist()), seen, int(corners.argmax()) if chances.max() >= _NAMED else None)

    def footing(self, players: Sequence[Player]) -> Footing:
        """It is checking once either cue alone, if it is plain, names every player's card."""
        if all(any(self._corners(cues, player).max() >= _NAMED for cues in _PLAIN_CUES) for player in players):
            return Footing.CHECKING
        always = np.array([self.classes(player)[:, 0] for player in players])
        hopeless = (always < _HOPELESS).all() and self._count >= _LEARNING_TAKES / 2
        return Footing.UNABLE if hopeless or self._count >= _LEARNING_TAKES else Footing.LEARNING
