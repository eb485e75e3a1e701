"""A beam search over the paths of a hidden Markov model. It knows nothing of the game.

This is the forward algorithm, except that unlikely states are dropped and that one stretch of observations may hold any
number of steps. The steps are tried best first.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import count
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from vision.types import Array

S = TypeVar("S")

BEAM_SIZE = 24
_WIDTH = 7.5
"""A path is dropped if its log-probability is this far below the best."""
_MOST_EXPANDED = 30
"""At most this many nodes are expanded at each stage of a stretch, which bounds the time."""

Factor = tuple[str, str | float, float]
"""One term of a path's probability: what was at stake, how it came out, and the probability of that."""


class Path(NamedTuple, Generic[S]):
    log_p: float
    state: S
    counts: Array
    """How often each outcome has occurred, averaged over all the paths that were merged into this one."""
    factors: tuple[Factor, ...] = ()
    """The terms of the latest stretch."""


class Stretch(Protocol[S]):
    """The model, for one stretch of observations."""

    def steps(self, state: S, least: float) -> Iterable[tuple[float, S, tuple[Factor, ...]]]:
        """Yield each next state with its probability. Those below `least` may be left out."""

    def stage(self, state: S) -> Hashable:
        """Return how much of the stretch the state has explained. Some step must lead on from each stage."""

    def is_end(self, state: S) -> bool:
        """Return whether the state has explained the whole stretch."""

    def outlook(self, state: S) -> float:
        """Estimate the log-probability of what is still to come: the rest of the stretch, or the time after its end."""

    def is_protected(self, state: S) -> bool:
        """Return whether the state belongs to those for which a share of the beam is kept."""

    def key(self, state: S) -> Hashable:
        """Return a value that is equal for states with the same future."""


def advance(beam: list[Path[S]], stretch: Stretch[S], tally: Callable[[Path[S]], Array]) -> list[Path[S]]:
    """Return the beam after the stretch, not yet normalised. `tally` adds a path's factors to its counts."""
    order, ends, waiting = count(), list[Path[S]](), list[tuple[float, int, float, Path[S]]]()

    def put_off(path: Path[S], outlook: float) -> None:
        # The outlook counts twice in the order, so that a good end is found early and the floor rises.
        heapq.heappush(waiting, (-path.log_p - 2 * outlook, next(order), path.log_p + outlook, path))

    for path in beam:
        put_off(path._replace(factors=()), stretch.outlook(path.state))
    best = best_protected = -math.inf
    expanded = Counter[Hashable]()
    while waiting:
        _, _, promise, path = heapq.heappop(waiting)
        floor = best - _WIDTH
        if stretch.is_protected(path.state):
            floor = min(floor, max(best_protected, floor - _WIDTH / 3))
        if promise < floor or expanded[stage := stretch.stage(path.state)] >= _MOST_EXPANDED:
            continue
        expanded[stage] += 1
        for chance, state, factors in stretch.steps(path.state, math.exp(floor - path.log_p)):
            if not chance or (log_p := path.log_p + math.log(chance)) < floor:
                continue
            later, outlook = Path(log_p, state, path.counts, path.factors + factors), stretch.outlook(state)
            if stretch.is_end(state):
                ends.append(later)
                best = max(best, log_p + outlook)
                best_protected = max(best_protected, log_p) if stretch.is_protected(state) else best_protected
            elif log_p + outlook > floor:
                put_off(later, outlook)
    return _kept(ends, best - _WIDTH, stretch, tally)


def _kept(ends: list[Path[S]], floor: float, stretch: Stretch[S], tally: Callable[[Path[S]], Array]) -> list[Path[S]]:
    """Merge the paths that end in one state, and return the likeliest of all and of the protected ones."""
    groups = defaultdict[Hashable, list[Path[S]]](list)
    for path in sorted(ends, key=lambda path: -path.log_p):
        groups[stretch.key(path.state)].append(path)
    ranked = sorted(((_log_sum(group), group) for group in groups.values()), key=lambda pair: -pair[0])
    protected = [group for _, group in ranked if stretch.is_protected(group[0].state)][: BEAM_SIZE // 8]
    beam = []
    for rank, (log_p, group) in enumerate(ranked):
        if (rank < BEAM_SIZE and log_p > floor) or any(group is other for other in protected):
            counts = np.sum([math.exp(path.log_p - log_p) * tally(path) for path in group], axis=0)
            beam.append(group[0]._replace(log_p=log_p, counts=counts))
    return beam


def _log_sum(paths: list[Path[S]]) -> float:
    """Return the log of the total probability of these paths, of which the first is the likeliest."""
    return paths[0].log_p + math.log(sum(math.exp(path.log_p - paths[0].log_p) for path in paths))


def normalised(paths: Iterable[Path[S]]) -> list[Path[S]]:
    """Return the paths with probabilities that sum to one, the likeliest first."""
    ranked = sorted(paths, key=lambda path: -path.log_p)
    total = _log_sum(ranked)
    return [Path(log_p - total, state, counts, factors) for log_p, state, counts, factors in ranked]


def mass(beam: Iterable[Path[S]], holds: Callable[[S], object]) -> float:
    """Return the probability of the states for which something holds."""
    return sum(math.exp(path.log_p) for path in beam if holds(path.state))
