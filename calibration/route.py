"""Put the decorations of an upright card in track order."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from calibration.finds import Card
from calibration.tiers import below_the_ledge
from vision.locating.reference import spacing
from vision.networks.planes import DetectorPlane
from vision.types import Array

_NEIGHBOURS, _CLIMBS, _LONGEST = 8, 6, 7.0
"""A step goes to one of the nearest or, over the ledge, to one of the cheapest no further than so many spaces."""
_UNPRINTED, _OVER_THE_LEDGE, _TURN = 2.2, 2.0, 0.45
"""What a step costs, in spaces, with no printed path and for changing tier; and what a right angle costs. Measured."""
_ROWS, _STYLES = 0.25, (0.0, 1.6, -1.1)
"""What a step straight up costs, since most tracks run in rows; and on top of that for any route, rows, columns."""
_CLIMB, _GAP, _TURN_TO_CLIMB = 0.65, 1.0, 0.3
"""What each further space of length costs between tiers, what it costs extra within one, and the share of a turn's
price that is paid at either end of a climb."""
_CLEAR_LEAD, _CLEARLY_PRINTED = 2.0, 0.7
_TOO_CLOSE = 0.66
"""Of two finds nearer than so many spaces, one is a part of the other."""

_BATCH, _MOST_CHANGES = 200_000, 500_000
"""Spaces of all the routes that are priced at once, and of all that are tried for one kind of change."""

Goals = Mapping[tuple[int, int], float]
"""Pairs that may be the goals, and what each is worth."""


@dataclass(frozen=True)
class _Tour:
    """A small travelling-salesman problem, closed through an extra node and solved exactly."""

    steps: list[tuple[int, int]]
    start: Array
    worth: Array
    goals: Goals
    clashes: Array

    def solve(self, costs: Array) -> list[int]:
        count, pairs = len(self.worth), list(self.goals)
        # Unknowns: each step, each start, each way to finish (a pair of goals, in one order), each visit.
        endings = [(a, b) for pair in pairs for a, b in (pair, pair[::-1])]
        edges = np.array([*self.steps, *((a, count) for a in range(count)), *((b, count) for _, b in endings)])
        merits = np.repeat([self.goals[pair] for pair in pairs], 2)
        price = np.concatenate([costs[tuple(np.array(self.steps).T)], self.start, -merits, -self.worth])
        unknowns, starts, ends, visits = len(price), len(self.steps), len(self.steps) + count, len(edges)
        degree = np.zeros((count + 1, unknowns))
        for end in edges.T:
            degree[end, np.arange(visits)] = 1
        degree[np.arange(count), visits + np.arange(count)] = -2
        once, at_most = np.zeros((2, unknowns)), np.zeros((len(endings) + len(self.clashes), unknowns))
        once[0, starts:ends] = once[1, ends:visits] = 1
        for row, (a, b) in enumerate(endings):
            at_most[row, [ends + row, self.steps.index((min(a, b), max(a, b)))]] = 1, -1
        for row, clash in enumerate(self.clashes, len(endings)):
            at_most[row, visits + clash] = 1
        limits = np.arange(len(at_most)) >= len(endings)
        rules = [
            LinearConstraint(degree[:count], 0, 0),
            LinearConstraint(once, 1, 1),
            LinearConstraint(at_most, ub=limits),
        ]
        for _ in range(40):
            solution = milp(price, constraints=rules, integrality=1, bounds=Bounds(0, 1), options={"node_limit": 200}).x
            if solution is None:
                return []
            used = edges[solution[:visits] > 0.5]
            _, group = connected_components(coo_array((np.ones(len(used)), used.T), (count + 1,) * 2), directed=False)
            loops = set(group[used[:, 0]]) - {group[count]}
            if not loops:
                break
            for loop in loops:
                # Among these, there are fewer steps than visits.
                members = np.flatnonzero(group == loop)
                inside = np.concatenate([(group[edges] == loop).all(axis=1), np.zeros(count)])
                inside[visits + members[1:]] = -1
                rules.append(LinearConstraint(inside, ub=0))
        path = [count, int(solution[starts:ends].argmax())]
        while path[-1] != count:
            onward = (a + b - path[-1] for a, b in used.tolist() if path[-1] in (a, b) and path[-2] not in (a, b))
            path.append(next(onward, count))
        return path[1:-1]


def _straightened(path: list[int], prices: Callable[[Array], Array]) -> tuple[float, tuple[int, ...]]:
    """The route and its price, once no reversal of a stretch and no move of one space makes it cheaper."""
    route, at = np.array(path), np.arange(len(path))
    pairs = np.transpose(np.triu_indices(len(path), 1))
    first, last = pairs[np.ptp(pairs, axis=1) <= _MOST_CHANGES // len(path) ** 2].T[..., None]
    stretch = (at >= first) & (at <= last)
    orders = (first + last - at, np.where(at == last, first, at + 1), np.where(at == first, last, at - 1))
    changes = np.vstack([at, *(np.where(stretch, order, at) for order in orders)])
    batches = np.array_split(changes, -(-changes.size // _BATCH))
    while best := int((found := np.concatenate([prices(route[batch]) for batch in batches]).round(6)).argmin()):
        route = route[changes[best]]
    return float(found[0]), tuple(route.tolist())


def _runs_over_itself(xy: Array) -> bool:
    """Whether a step goes straight through a third space. In units of one space."""
    gaps = np.linalg.norm(xy[:, None] - xy, axis=2)
    steps = gaps.diagonal(1)[:, None]
    is_third = np.minimum(gaps[:-1], gaps[1:]) > _TOO_CLOSE
    return bool((is_third & ((gaps[:-1] + gaps[1:] - steps) * steps < 0.3)).any())


def find_route(
    card: Card, xy: Array, worth: Array, is_circle: Array, goals: Goals, first: int | None = None
) -> tuple[list[int], bool]:
    """The best path to two goals from the `first` space, or else from a circle at the bottom left, as indices, and
    whether a printed path bears it out.

    A find is left out if visiting it costs more than its `worth`. Turns cannot be priced step by step, so the
    cheapest route is found in a few styles, and the one that is also straightest wins. Weak where nothing is printed
    between the spaces and they lie in an even grid: rows are then assumed.
    """
    likely = xy[worth >= min(2, np.median(worth))]
    count, pitch = len(xy), spacing(likely)
    offsets = (xy[:, None] - xy) / pitch
    lengths = np.linalg.norm(offsets, axis=2) + 1e-6
    printed = card.along(DetectorPlane.LINK, xy[:, None], xy[None], np.linspace(0.25, 0.75, 5)).mean(axis=0)
    ledge = card.along(DetectorPlane.LEDGE, xy[:, None], xy[None], np.linspace(0.2, 0.8, 9)).max(axis=0)
    if (below := below_the_ledge(card, xy, likely)) is not None:
        ledge = (below[:, None] != below).astype(float)
    near = np.argsort(lengths, axis=1)[:, 1 : _NEIGHBOURS + 1]
    # Where no path is printed, the detector only guesses at one.
    is_printed = np.clip(2.5 * np.median(np.sort(np.take_along_axis(printed, near[:, :4], 1))[:, -2:]) - 1, 0.25, 1)
    upright = (offsets[..., 1] / lengths) ** 2
    # The way from one tier to the other may be long, and must not tempt the route to props beside it.
    climbs = (ledge > 0.3) & (np.minimum(worth[:, None], worth) > 2) & (lengths < _LONGEST)
    plain = lengths + _GAP * np.maximum(lengths - 1.5, 0) + _OVER_THE_LEDGE * ledge
    costs = np.where(climbs & (lengths > 1), 1 + _CLIMB * (lengths - 1) + _OVER_THE_LEDGE, plain)
    costs += _UNPRINTED * is_printed * (1 - printed) + _ROWS * upright
    cheapest_climbs = np.argsort(np.where(climbs, costs, np.inf), axis=1)[:, :_CLIMBS]
    pairs = [
        *goals,
        *np.transpose(minimum_spanning_tree(costs).nonzero()).tolist(),
        *((a, b) for a in range(count) for b in cheapest_climbs[a].tolist() if climbs[a, b]),
        *((a, b) for a in range(count) for b in near[a].tolist() if min(worth[a], worth[b]) > 0 or lengths[a, b] < 1.5),
    ]
    start = (0.5 * (xy[:, 0] - likely[:, 0].min()) + 0.8 * np.abs(likely[:, 1].max() - xy[:, 1])) / pitch
    start = start + 2 * (1 - is_circle) if first is None else 1000.0 * (np.arange(count) != first)
    clashes = np.argwhere(np.triu(lengths < _TOO_CLOSE, 1) & (np.minimum(worth[:, None], worth) < 20))
    steps = sorted({(min(a, b), max(a, b)) for a, b in pairs if a != b})

    merits = np.full((count, count), -np.inf)
    for (a, b), merit in goals.items():
        merits[a, b] = merits[b, a] = merit

    def prices(paths: Array) -> Array:
        """Of routes of one length, with their turns."""
        heading = np.diff(xy[paths], axis=1) @ np.array([1, 1j])
        turns = 1 - np.cos(np.angle(heading[:, 1:] * heading[:, :-1].conj()))
        within_a_tier = ~climbs[paths[:, :-1], paths[:, 1:]]
        turns *= np.where(within_a_tier[:, 1:] & within_a_tier[:, :-1], 1, _TURN_TO_CLIMB)
        way = costs[paths[:, :-1], paths[:, 1:]].sum(axis=1) + _TURN * turns.sum(axis=1)
        return way + start[paths[:, 0]] - worth[paths].sum(axis=1) - merits[paths[:, -2], paths[:, -1]]

    # In an even grid with no printed path, the free style only follows the detector's noise, and takes long over it.
    is_grid = np.median((lengths[worth > 2][:, worth > 2] < 1.35).sum(axis=1)) >= 4 if (worth > 2).any() else False
    styles = _STYLES[1:] if is_grid and is_printed < _CLEARLY_PRINTED else _STYLES

    def attempt(style: float) -> list[int]:
        """What a style adds to an ordinary step is added to each find's worth, so that it leaves none out."""
        tour = _Tour(steps, start, worth + 0.3 * abs(style), goals, clashes)
        return tour.solve(costs + style * upright - min(style, 0))

    with ThreadPoolExecutor(2) as pool:
        attempts = list(pool.map(attempt, styles))
    priced = sorted({_straightened(path, prices) for path in attempts if len(path) > 4})
    if not priced:
        return [], False
    best, lead = list(priced[0][1]), priced[1][0] - priced[0][0] if len(priced) > 1 else np.inf
    is_shown = np.quantile(printed[best[:-1], best[1:]], 0.1) > 0.3 and not _runs_over_itself(xy[best] / pitch)
    return best, bool(lead > _CLEAR_LEAD and is_shown)
