"""Fit the referee's rates and durations to simulated parties, and write them to its habits.json.

This is expectation maximisation. The referee follows each party with the numbers that it has, and counts how often it
expects each row to have been taken. The simulator's own account of the slips is used only for the calibration.
"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np
from scipy import optimize, special

from companion.referee import habits
from companion.referee.habits import Choice, Duration, Habits, Priors
from companion.referee.policy import ASK
from tools.simulator import score
from tools.simulator.camera import LEGIBLE
from vision.types import Array

_STRENGTHS = (2.0, 25.0)
"""The least and the most that a prior counts for. Real tables differ more than simulated ones."""

_LEAST_SPREAD = 0.3
"""Stays that are too short to be seen are not counted, so a spread would otherwise come out too small."""

_OF_THE_CAMERA = ("card", "late card", "look of a new card", "look of a nudged card")
_MOST_MOVES = 100

Counts = dict[tuple[str, str | int], float]


class Followed(NamedTuple):
    """What the referee made of one party."""

    counts: Counts
    is_legible: bool
    predictions: list[score.Prediction]


def followed(priors: Priors, seed: int) -> Followed:
    party, observations = score.party_of(seed, most_moves=_MOST_MOVES)
    learned = Habits(party.table.players, priors, retained=1)
    referee, game = score.referee_of(party, habits=learned)
    record = score.refereed(referee, game, observations)
    counts = dict(zip(learned.index, learned.counts.tolist(), strict=True))
    return Followed(counts, party.view == LEGIBLE and referee.footing is not None, score.predictions(party, record))


def _choice(name: str, old: Choice, parties: list[Counts]) -> Choice:
    """Return the pooled rates, and the strength at which a Dirichlet prior explains the tables' counts best."""
    tables = [
        [counts[one, row] for row in old.rows]
        for counts in parties
        for one in dict.fromkeys(key for key, _ in counts)
        if one.partition(":")[0] == name
    ]
    cases: Array = np.array(tables)
    # Half a case for each row is Jeffreys's prior, which leaves nothing impossible.
    rates = (cases.sum(axis=0) + 1 / 2) / (cases.sum() + len(old.rows) / 2)

    def misfit(strength: float) -> float:
        rows = special.gammaln(cases + strength * rates) - special.gammaln(strength * rates)
        totals = special.gammaln(cases.sum(axis=1) + strength) - special.gammaln(strength)
        return float(totals.sum() - rows.sum())

    strength = optimize.minimize_scalar(misfit, bounds=_STRENGTHS).x
    rows = {row: float(f"{rate:.3g}") for row, rate in zip(old.rows, rates, strict=True)}
    return Choice(round(float(strength), 1), rows, old.each_player)


def _duration(name: str, old: Duration, parties: list[Counts]) -> Duration:
    """Return the pooled median and spread. The strength is the variance within a table over that between tables."""
    number, sums, squares = (np.array([counts[name, power] for counts in parties]) for power in range(3))
    if (number > 1).sum() < 2:
        return old
    mean = sums.sum() / number.sum()
    variance = squares.sum() / number.sum() - mean**2
    between = ((sums - number * mean) ** 2 - number * variance).sum() / (number**2).sum()
    strength = np.clip(variance / max(between, 1e-9), *_STRENGTHS)
    spread = max(math.sqrt(variance), _LEAST_SPREAD)
    return Duration(round(float(strength), 1), round(math.exp(mean), 2), round(spread, 2))


def _calibration(old: tuple[float, float], predictions: list[score.Prediction]) -> tuple[float, float]:
    """Return Platt's scaling: a logistic regression of the true slips on the model's log-odds.

    It is fitted on the moves that come near to being asked about, since only there does it decide anything.
    """
    chances, slips = np.array([prediction[:2] for prediction in predictions if prediction[0] > ASK / 2]).T
    log_odds = special.logit(np.clip(chances, 1e-3, 1 - 1e-3))

    def misfit(line: Array) -> float:
        scaled = line[0] * log_odds + line[1]
        return float((np.logaddexp(0, scaled) - slips * scaled).sum())

    slope, intercept = optimize.minimize(misfit, (1, 0)).x
    return round(float(slope * old[0]), 3), round(float(slope * old[1] + intercept), 3)


def refitted(priors: Priors, parties: list[Followed], source: str) -> Priors:
    """Return new priors. What players do is counted only where the cards were legible, since errors pass for habits."""
    everywhere, legible = [party.counts for party in parties], [party.counts for party in parties if party.is_legible]
    choices = {
        name: _choice(name, old, everywhere if name in _OF_THE_CAMERA else legible)
        for name, old in priors.choices.items()
    }
    durations = {name: _duration(name, old, legible) for name, old in priors.durations.items()}
    predictions = [prediction for party in parties for prediction in party.predictions]
    calibration = {
        basis: _calibration(old, [prediction for prediction in predictions if prediction.basis == basis])
        for basis, old in priors.calibration.items()
    }
    return Priors(source, choices, durations, calibration)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 1048), help="first, and one past the last")
    parser.add_argument("--rounds", type=int, default=1, help="each begins from what the one before has written")
    args = parser.parse_args()
    priors, source = habits.fitted(), "python -m tools.simulator.fit --seeds {} {}".format(*args.seeds)
    for _ in range(args.rounds):
        with ProcessPoolExecutor() as pool:
            parties = list(pool.map(partial(followed, priors), range(*args.seeds)))
        priors = refitted(priors, parties, source)
        habits.FILE.write_bytes(msgspec.json.format(msgspec.json.encode(priors)) + b"\n")


if __name__ == "__main__":
    main()
