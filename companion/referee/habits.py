"""The rates and durations of one table. They begin as `habits.json` has them, and the game updates them.

Each choice has a Dirichlet prior, and the logarithm of each stay's median a normal one. `python -m tools.simulator.fit`
writes the file.
"""

import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from companion.referee.search import Factor
from companion.rules.terms import Player
from vision.types import Array

FILE = Path(__file__).with_name("habits.json")
_RETAINED = 0.997
"""Counts shrink by this factor with each rest, so that the last hundred moves or so say what a table is like."""
_HASTY = 0.05
"""This share of all stays is cut short, as when two hands or two players act at once."""


class Choice(msgspec.Struct):
    strength: float
    """How many of a table's own cases the prior counts for."""
    rows: dict[str, float]
    each_player: bool = False
    """The players of one table differ in this."""


class Duration(msgspec.Struct):
    strength: float
    median: float
    """Seconds."""
    spread: float
    """The standard deviation of its logarithm."""


class Priors(msgspec.Struct):
    fitted_on: str
    choices: dict[str, Choice]
    durations: dict[str, Duration]
    calibration: dict[str, tuple[float, float]]
    """For each basis of a ruling, the slope and intercept that turn the model's log-odds into the observed ones."""


@cache
def fitted() -> Priors:
    return msgspec.json.decode(FILE.read_bytes(), type=Priors)


class Lifetime(NamedTuple):
    """A distribution of seconds: a log-logistic, and a small share that is exponential and short.

    The log-logistic is much like the log-normal, but its tails are heavy, so no pause proves anything.
    """

    median: float
    shape: float

    def survival(self, seconds: float) -> float:
        """Return the probability of lasting longer."""
        usual, hasty = self._survivals(seconds)
        return (1 - _HASTY) * usual + _HASTY * hasty

    def _survivals(self, seconds: float) -> tuple[float, float]:
        ratio = max(0, seconds / self.median)
        return 1 / (1 + ratio**self.shape), math.exp(-4 * ratio)

    def density(self, seconds: float) -> float:
        usual, hasty = self._survivals(seconds)
        slope = self.shape * usual * (1 - usual) / seconds if seconds > 0 else 0
        return (1 - _HASTY) * slope + _HASTY * hasty * 4 / self.median

    def lasting(self, survival: float) -> float:
        """Return about the duration that is outlasted with this probability."""
        return self.median * float((1 / survival - 1) ** (1 / self.shape))


class Habits:
    def __init__(self, players: Iterable[Player], priors: Priors | None = None, retained: float = _RETAINED) -> None:
        self._priors, self._retained = priors or fitted(), retained
        self._choices = {
            of_player(name, player) if choice.each_player else name: choice
            for player in players
            for name, choice in self._priors.choices.items()
        }
        rows: list[tuple[str, str | int]] = [
            (name, row) for name, choice in self._choices.items() for row in choice.rows
        ]
        rows += [(name, power) for name in self._priors.durations for power in range(3)]
        self.index = {key: index for index, key in enumerate(rows)}
        """Where the counts hold each row of a choice, and each moment of the logarithms of a duration."""
        self.learn(np.zeros(len(self.index)))

    def learn(self, counts: Array) -> None:
        """Set the rates and durations to their posterior means, given these counts."""
        self.counts = counts
        seen = dict(zip(self.index, counts.tolist(), strict=True))
        self.rates: dict[str, dict[str, float]] = {}
        for name, choice in self._choices.items():
            weights = {row: choice.strength * rate + seen[name, row] for row, rate in choice.rows.items()}
            total = sum(weights.values())
            self.rates[name] = {row: weight / total for row, weight in weights.items()}
        self.durations: dict[str, Lifetime] = {}
        for name, prior in self._priors.durations.items():
            mean = (prior.strength * math.log(prior.median) + seen[name, 1]) / (prior.strength + seen[name, 0])
            self.durations[name] = Lifetime(math.exp(mean), math.pi / math.sqrt(3) / prior.spread)

    def calibrated(self, chance: float, basis: str) -> float:
        """Return the share of moves that are slips, among those to which the model gives this probability."""
        slope, intercept = self._priors.calibration[basis]
        weight = math.exp(intercept) * chance**slope
        return float(weight / (weight + max(0, 1 - chance) ** slope))

    def aged(self, counts: Array) -> Array:
        return counts * self._retained

    def tally(self, counts: Array, factors: Iterable[Factor]) -> Array:
        """Return the counts with these outcomes added. Those that are not learned are passed over."""
        counts = counts.copy()
        for name, outcome, _ in factors:
            if isinstance(outcome, str):
                if (index := self.index.get((name, outcome))) is not None:
                    counts[index] += 1
            elif outcome > 0:
                first, logarithm = self.index[name, 0], math.log(outcome)
                counts[first] += 1
                counts[first + 1] += logarithm
                counts[first + 2] += logarithm**2
        return counts


def of_player(choice: str, player: Player) -> str:
    return f"{choice}: {player}"
