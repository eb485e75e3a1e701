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
_MOSTLY = 1
"""Its index there."""
_PRIORS = {
    Drawing.SEEN: np.array([[0.12, 0.005, 0.875], [0.04, 0.02, 0.94]]),
    Drawing.POINTED: np.array([[0.74, 0.01, 0.25], [0.6, 0.3, 0.1]]),
}
"""For the pinch and the pointing. By Ville's inequality, a random cue gets from prior odds p to the odds q that an
accusation needs with a chance of at most p / q. Set so in the simulator."""
_PLAYER_DIFFERS = 0.07
"""The chance that one player does not lay cards as the table does. Judged."""
_SLIP_STANDS, _WITNESSED_SLIP = 0.04, 0.005
"""The share of the record's moves that went to another kind than their card's, and the least that it is among those
which one cue bears out. Judged."""
_RUNS, _CHANGES = (6, 12, 24, 48, 96), 0.002
"""The numbers of samples for which a table may have kept its present ways, and the chance that they change with one.
Judged."""
_MEMORY = _RUNS[-1]
_UNREAD_SHARE = 0.3
"""Of a card whose kind is not said, this share goes evenly to its corners, so that none of them makes a slip.
Judged."""
_CONTRADICTED = 0.85
"""Below this chance of the pointed corner, the other cue speaks against it, and a table's word is not enough.
Judged."""
_OUTWEIGHED = 3.0
"""Nor is it enough if the pinch, as far as it is trusted, makes another corner this many times as likely. Judged."""
_STILL_PINCHED = 0.04
"""That corner keeps this chance however well the table has pointed so far, since anybody may forget once. Judged."""
_FORGOTTEN = 0.04
"""The pointing's likelihood ratio below which a card was pointed by another corner than was pinched and played. A
table's word counts only until then. It lies between the ratios with and without a witness."""
_MISREAD = 3e-4
"""The least chance of any kind, whatever the matcher says. Measured."""
_NAMED = 0.95
"""The chance from which a card's kind is said. Set in the simulator."""
_PLAIN_CUES = np.array([[(4, 0, 0, 0), (1, 1, 1, 1)], [(1, 1, 1, 1), (6.4, 0, 0, 0)]])
"""The likelihood ratios of a card that is only pinched, and of one that is only pointed."""
_UNPINCHED, _PRIOR_CARDS = 0.15, 4
"""The share of cards on which no pinch is seen, and how many cards that counts for. Measured."""
_UNPINCHED_ANYHOW = 0.3
"""That share at least, for a player who does not keep hold of one corner. Judged."""
_MOST_FOR_A_NUDGE = 10.0
"""The likelihood ratio of a nudge if no pinch is seen, at a table where one always is. Judged."""
_HOPELESS = 0.02
"""A cue is given up below this chance that the table gives it always. Judged."""
_LEARNING_TAKES = 12
"""Samples after which a cue that is still not trusted is unlikely to become so. Judged."""


@dataclass(frozen=True, eq=False)
class Card:
    """A drawn card, as the tracker has it."""

    chances: tuple[float, ...]
    """Of each kind, that it was the chosen one."""
    seen: CardObservation | None = None
    corner: int | None = None
    """The chosen one, if its kind is said."""
    for_a_nudge: float = 1.0
    """How the hand was seen to hold it, as a likelihood ratio that it is only the old card, moved."""
    is_tapped: bool = False

    @classmethod
    def of(cls, kind: Kind | None, *, is_tapped: bool = False) -> "Card":
        """A card of the record."""
        chances = tuple(1 - 3 * _MISREAD if other == kind else _MISREAD if kind else 1 / 4 for other in KINDS)
        return cls(chances, is_tapped=is_tapped)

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


def _by_kind(cue: Array, kinds: Array, slips: Array | float) -> Array:
    """A cue's likelihood ratio if the pawn goes to each kind. With the chance `slips`, that is not the chosen one."""
    corners = (1 - slips) * kinds + slips / len(KINDS)
    return np.asarray(cue @ (corners / corners.sum(axis=0)))


def _slips_by(witness: Array, kinds: Array) -> Array:
    """For each kind, the chance that a move to it is a slip. It hardly is if the other cue names that kind.

    Without this, a table that forgets to point now and then could not be told from one that lets slips stand.
    """
    named = _by_kind(witness / witness.mean(), kinds, _SLIP_STANDS)
    unnamed = (len(KINDS) - named) / (len(KINDS) - 1)
    if_slip, if_lawful = (_likelihoods(ratio)[:, _MOSTLY] for ratio in (unnamed, named))
    return np.asarray(np.clip(_SLIP_STANDS * if_slip / if_lawful, _WITNESSED_SLIP, _SLIP_STANDS))


def cues_of(seen: CardObservation) -> ev.Cues:
    """The cues by kind instead of by corner, as the record keeps them."""
    pairs = (seen.pinch, seen.pointing), (seen.pointing, seen.pinch)
    ratios = (_by_kind(cue, seen.kinds, _slips_by(other, seen.kinds)) for cue, other in pairs)
    return ev.Cues(*(tuple(ratio.round(2).tolist()) for ratio in ratios))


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


def _posterior(prior: Array, by_player: dict[Player, Array], player: Player | None) -> Array:
    """(cues, classes), from each player's likelihoods."""
    table = prior.copy()
    for other, likelihood in by_player.items():
        if other != player:
            table *= _seat_likelihood(prior, likelihood)
    table /= table.sum(axis=1, keepdims=True)
    own = ((1 - _PLAYER_DIFFERS) * table + _PLAYER_DIFFERS * prior) * by_player.get(player or "", 1.0)
    return own / own.sum(axis=1, keepdims=True)


def _seat_likelihood(prior: Array, likelihood: Array) -> Array:
    """Of one player's samples, for each class of the table."""
    alone = (prior * likelihood).sum(axis=1, keepdims=True)
    return (1 - _PLAYER_DIFFERS) * likelihood + _PLAYER_DIFFERS * alone


def _unpinched(samples: Sequence[Sample]) -> float:
    """The share of this table's cards on which no pinch is seen."""
    return (_UNPINCHED * _PRIOR_CARDS + sum(sample.pinch == 1 for sample in samples)) / (_PRIOR_CARDS + len(samples))


def _by_player(samples: Sequence[Sample], unpinched: float) -> dict[Player, Array]:
    """Where the pinch is nearly always seen, a card without one suggests a player who lays cards otherwise."""
    ratios = np.array([(sample.pinch, sample.pointing) for sample in samples], float).reshape(-1, 2)
    likelihoods = _likelihoods(ratios)
    likelihoods[ratios[:, 0] == 1, 0, 0] *= min(1, unpinched / _UNPINCHED_ANYHOW)
    players = np.array([sample.player for sample in samples])
    return {player: likelihoods[players == player].prod(axis=0) for player in dict.fromkeys(players.tolist())}


def _marginal(prior: Array, by_player: dict[Player, Array]) -> Array:
    """For each cue, the likelihood of all these samples."""
    seats = [_seat_likelihood(prior, likelihood) for likelihood in by_player.values()]
    return np.asarray(np.prod([prior, *seats], axis=0).sum(axis=1))


class Trust:
    """Bayesian change-point detection (Adams and MacKay 2007), over a few lengths of the present run."""

    def __init__(self, drawing: Drawing, samples: Sequence[Sample]) -> None:
        has_forgotten = any(sample.pointing < _FORGOTTEN and sample.pinch > 1 for sample in samples)
        self._agreed = drawing is Drawing.POINTED and not has_forgotten
        self._prior, self._count = _PRIORS[drawing], len(samples)
        self._unpinched = _unpinched(samples)
        self._runs = [_by_player(samples, self._unpinched)]
        weights = [_marginal(self._prior, self._runs[0])]
        for length in (length for length in _RUNS if length < len(samples)):
            before, run = (_by_player(some, self._unpinched) for some in (samples[:-length], samples[-length:]))
            weights.append(_CHANGES * length / 2 * _marginal(self._prior, before) * _marginal(self._prior, run))
            self._runs.append(run)
        self._weights = np.array(weights) / np.sum(weights, axis=0)

    def classes(self, player: Player | None) -> Array:
        """(cues, classes): the posterior for this player, or for one who has not drawn yet."""
        posteriors = np.array([_posterior(self._prior, run, player) for run in self._runs])
        return np.asarray((self._weights[..., None] * posteriors).sum(axis=0))

    def _corners(self, cues: Array, player: Player) -> Array:
        """The chance of each corner. A table that agreed to point is taken at its word while that is the likelier."""
        classes, (pinch, pointing) = self.classes(player), _likelihoods(cues)
        pinched = pinch @ classes[0]
        joint = pinched[:, None] * pointing * classes[1]
        always_points = joint[:, 0].sum() > joint[:, 1:].sum()
        pointed = joint[:, 0].argmax()
        is_outweighed = pinched.max() > _OUTWEIGHED * pinched[pointed]
        is_undisputed = joint[pointed].sum() > _CONTRADICTED * joint.sum() and not is_outweighed
        corners = joint[:, 0] if self._agreed and always_points and is_undisputed else joint.sum(axis=1)
        if is_outweighed:
            corners[pinched.argmax()] = max(corners[pinched.argmax()], _STILL_PINCHED * corners.sum())
        return np.asarray(corners / corners.sum())

    def card(self, seen: CardObservation, player: Player) -> Card:
        corners = self._corners(np.array([seen.pinch, seen.pointing]), player)
        chances = np.maximum(corners @ seen.kinds, _MISREAD)
        chances /= chances.sum()
        # A card that is only pushed about is not pinched.
        for_a_nudge = 1 if np.ptp(seen.pinch) else min(1 / self._unpinched, _MOST_FOR_A_NUDGE)
        if chances.max() >= _NAMED:
            return Card(tuple(chances.tolist()), seen, int(corners.argmax()), for_a_nudge)
        blurred = (1 - _UNREAD_SHARE) * chances + _UNREAD_SHARE * seen.kinds.mean(axis=0)
        return Card(tuple(blurred.tolist()), seen, for_a_nudge=for_a_nudge)

    def footing(self, players: Sequence[Player]) -> Footing:
        """It is checking once either cue alone, if it is plain, names every player's card."""
        if all(any(self._corners(cues, player).max() >= _NAMED for cues in _PLAIN_CUES) for player in players):
            return Footing.CHECKING
        always = np.array([self.classes(player)[:, 0] for player in players])
        hopeless = (always < _HOPELESS).all() and self._count >= _LEARNING_TAKES / 2
        return Footing.UNABLE if hopeless or self._count >= _LEARNING_TAKES else Footing.LEARNING
