"""Put the decorations of an upright card in track order, and split them into tiers."""

import cv2
import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from vision import align
from vision.reference import spacing
from vision.types import Array, Image

_NEIGHBOURS = 11


def _step_costs(xy: Array, links: Array) -> Array:
    """Short, level steps along a printed path are cheap."""
    offsets = (xy[:, None] - xy) / spacing(xy)
    lengths = np.linalg.norm(offsets, axis=2) + 1e-6
    way = xy[:, None] + np.linspace(0.25, 0.75, 5)[:, None, None, None] * (xy - xy[:, None])
    printed = align.patches(links, way.reshape(-1, 2), 0).reshape(5, len(xy), len(xy)).mean(axis=0)
    return lengths + 0.8 * (offsets[..., 1] / lengths) ** 2 + 1.6 * (1 - printed) + 1.5 * np.maximum(0.75 - lengths, 0)


def find_route(xy: Array, worth: Array, is_circle: Array, goals: tuple[int, int], links: Array) -> list[int]:
    """The cheapest path from a circle at the bottom left to the two goals, as indices into `xy`.

    A find is left out if visiting it costs more than its `worth`. `links` is the chance of a printed path at each
    pixel. This is a small travelling-salesman problem, closed through an extra node and solved exactly.
    """
    count, costs, pitch = len(xy), _step_costs(xy, links), spacing(xy)
    near = np.argsort(np.linalg.norm(xy[:, None] - xy, axis=2), axis=1)[:, 1 : _NEIGHBOURS + 1]
    steps = sorted(
        {(min(a, b), max(a, b)) for a in range(count) for b in near[a].tolist()} | {(min(goals), max(goals))}
    )
    start = (0.25 * (xy[:, 0] - xy[:, 0].min()) + 1.2 * (xy[:, 1].max() - xy[:, 1])) / pitch + 2 * (1 - is_circle)
    start[list(goals)] = 0
    edges = np.array(steps + [(a, count) for a in range(count)])
    price = np.concatenate([costs[tuple(np.array(steps).T)], start, -worth, [0]])
    unknowns, everyone = len(price), np.arange(count + 1)
    degree = np.zeros((count + 1, unknowns))
    for end in edges.T:
        degree[end, np.arange(len(edges))] = 1
    degree[everyone, len(edges) + everyone] = -2
    finish = np.zeros(unknowns)
    finish[len(steps) + np.array(goals)] = 1
    low = np.zeros(unknowns)
    low[[steps.index((min(goals), max(goals))), -1]] = 1
    constraints = [LinearConstraint(degree, 0, 0), LinearConstraint(finish, 1, 1)]
    for _ in range(60):
        solution = milp(
            price, constraints=constraints, integrality=1, bounds=Bounds(low, 1), options={"time_limit": 2}
        ).x
        if solution is None:
            return []
        used = edges[solution[: len(edges)] > 0.5]
        _, group = connected_components(coo_array((np.ones(len(used)), used.T), (count + 1,) * 2), directed=False)
        loops = set(group[used[:, 0]]) - {group[count]}
        if not loops:
            break
        for loop in loops:
            inside = np.concatenate([(group[edges] == loop).all(axis=1), np.zeros(count + 1)])
            constraints.append(LinearConstraint(inside, 0, (group == loop).sum() - 1))
    path = [count, next(a for a, b in used.tolist() if b == count and a not in goals)]
    while path[-1] != count:
        path.append(next(a + b - path[-1] for a, b in used.tolist() if path[-1] in (a, b) and path[-2] not in (a, b)))
    return path[1:-1]


def lower_tier_count(picture: Image, xy: Array) -> int:
    """How many spaces the lower tier has: the cake narrows there, the icing changes, and the rows lie further apart."""
    pitch = spacing(xy)
    shade = np.log(cv2.medianBlur(picture, 7) + np.float32(20))
    around = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [1.3, 0.5], [-1.3, 0.5], [1.3, -0.5], [-1.3, -0.5]]) * 0.36
    icing = np.median([align.patches(shade, xy + offset * pitch, 0)[:, 0, 0] for offset in around], axis=0)
    scores = {}
    for cut in range(min(9, len(xy) // 2), max(len(xy) - 5, len(xy) // 2 + 1)):
        lower, upper = xy[:cut], xy[cut:]
        above = np.abs(lower[:, None, 0] - upper[:, 0]) < 0.75 * pitch
        rise = np.where(above, lower[:, None, 1] - upper[:, 1], np.inf) / pitch
        touching = rise < rise.min() + 0.5
        if not above.any() or rise.min() < 0.3:
            continue
        below_row, above_row = touching.any(axis=1), touching.any(axis=0)
        step = np.median(icing[:cut][below_row], axis=0) - np.median(icing[cut:][above_row], axis=0)
        level = np.abs(lower[:, None, 1] - upper[:, 1]) < 0.35 * pitch
        scores[cut] = (
            min((np.ptp(lower[:, 0]) - np.ptp(upper[:, 0])) / pitch, 1)
            + min(8 * float(np.abs(step).max()), 1)
            + min(2 * float(np.median(rise[touching]) - 1), 1)
            - 3 * abs(cut / len(xy) - 0.66)
            - 2 * level.any()
        )
    return max(scores, key=lambda cut: scores[cut], default=round(0.66 * len(xy)))
