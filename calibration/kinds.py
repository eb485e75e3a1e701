"""Name the decorations of one card. A card repeats its four drawings, so look-alikes vote together."""

from itertools import combinations

import cv2
import numpy as np

from vision import network
from vision.planes import ScoutPlane as Plane
from vision.reference import spacing
from vision.scout import Decorations
from vision.types import Array, Image

_SIDE = 24


def find_goals(found: Decorations) -> tuple[int, int]:
    """The two neighbours that look most like pairs of decorations."""
    apart = np.linalg.norm(found.xy[:, None] - found.xy, axis=2) / spacing(found.xy)
    height = (found.xy[:, 1] - found.xy[:, 1].min()) / spacing(found.xy)
    merit = found.values[:, Plane.GOAL].clip(-7, 4) + 2 * np.log(found.chance) - 0.5 * height
    pairs = merit[:, None] + merit - 3 * np.maximum(apart - 1.6, 0) - 100 * (apart < 0.6)
    first, second = np.unravel_index(pairs.argmax(), pairs.shape)
    return int(first), int(second)


def _shapes(picture: Image, xy: Array, radius: float, angle: float) -> Array:
    """Unit vectors of each decoration's edges, which do not depend on its colour."""
    rows = []
    for centre in xy:
        place = cv2.getRotationMatrix2D(tuple(centre), angle, _SIDE / (1.15 * radius))
        place[:, 2] += _SIDE - centre
        patch = cv2.GaussianBlur(cv2.warpAffine(picture, place, (2 * _SIDE,) * 2).astype(np.float32), (0, 0), 1)
        edges = np.sqrt((cv2.Sobel(patch, -1, 1, 0) ** 2 + cv2.Sobel(patch, -1, 0, 1) ** 2).sum(axis=2))
        row = cv2.GaussianBlur(edges, (0, 0), 1.4)[::2, ::2].ravel()
        rows.append((row - row.mean()) / (np.linalg.norm(row - row.mean()) + 1e-6))
    return np.array(rows)


def likeness(picture: Image, found: Decorations) -> Array:
    """How alike each two decorations are, up to a small turn; 1 at most."""
    radius = float(np.median(found.radius))
    turned = [_shapes(picture, found.xy, radius, angle) for angle in (0, -24, -12, 12, 24)]
    return np.max([turned[0] @ other.T for other in turned], axis=0)


def name_kinds(found: Decorations, alike: Array) -> tuple[list[tuple[int, ...]], Array]:
    """The kinds of each decoration in track order, the last two being goals, and the chance that each is right."""
    logits = found.values[:, Plane.KIND].clip(-7, 7)
    alike = alike[:-2, :-2] - 2 * np.eye(len(found) - 2)
    weights = np.exp((alike - alike.max(axis=1, keepdims=True)) / 0.04) * (alike > 0.6)
    votes = 0.5 * logits[:-2] + weights @ logits[:-2] / (weights.sum(axis=1, keepdims=True) + 0.5)
    odds = np.exp(votes - votes.max(axis=1, keepdims=True))
    pairs = list(combinations(range(4), 2))
    # The goals are expected to cover all four kinds, but the rules do not promise it.
    choices = {
        (a, b): logits[-2, list(a)].sum() + logits[-1, list(b)].sum() + 4 * (len({*a, *b}) == 4)
        for a in pairs
        for b in pairs
    }
    runner_up, best = sorted(choices, key=lambda choice: choices[choice])[-2:]
    margin = network.chance(np.full(2, choices[best] - choices[runner_up]))
    return [(int(kind),) for kind in votes.argmax(axis=1)] + list(best), np.concatenate([1 / odds.sum(axis=1), margin])
