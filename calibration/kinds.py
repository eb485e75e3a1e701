"""Name the decorations of one card.

A card repeats four drawings, so its decorations are sorted into four groups by likeness and named together. That
holds even where the scout, which sees one at a time, takes a butterfly for a flower.
"""

from itertools import combinations, product

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import log_softmax, softmax

from vision import align, network
from vision.planes import ScoutPlane as Plane
from vision.reference import spacing
from vision.scout import Decorations
from vision.types import Array, Image

_SIDE = 24
_GROUPS = 7
_LIKENESS_WEIGHT = 14
_GOAL_SIZES = (0.6, 0.68, 0.77, 0.87, 0.98)


def find_goals(found: Decorations) -> tuple[int, int]:
    """The two neighbours, high up beside the plain spaces, that look most like pairs of decorations."""
    plain = found.xy[found.chance >= min(0.6, np.median(found.chance))]
    pitch = spacing(plain)
    apart = np.linalg.norm(found.xy[:, None] - found.xy, axis=2) / pitch
    to_plain = np.sort(np.linalg.norm(found.xy[:, None] - plain, axis=2), axis=1) / pitch
    height = np.abs(found.xy[:, 1] - np.sort(plain[:, 1])[2]) / pitch
    merit = found.values[:, Plane.GOAL].clip(-7, 3) + 2 * np.log(found.chance) - height
    merit -= 5 * np.maximum(to_plain[:, 2] - 2, 0)
    pairs = merit[:, None] + merit - 4 * np.maximum(apart - 1.5, 0) - 25 * np.maximum(0.85 - apart, 0)
    first, second = np.unravel_index((pairs - 100 * np.eye(len(found))).argmax(), pairs.shape)
    return int(first), int(second)


def _edges(picture: Image, centre: Array, radius: float, angle: float = 0, half: int = _SIDE) -> Array:
    """A decoration's edges, which do not depend on its colour, at a fixed size."""
    place = cv2.getRotationMatrix2D(tuple(centre), angle, _SIDE / (1.15 * radius))
    place[:, 2] += half - centre
    patch = cv2.warpAffine(picture, place, (2 * half,) * 2, borderMode=cv2.BORDER_REPLICATE)
    patch = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), 1)
    strength = np.sqrt((cv2.Sobel(patch, -1, 1, 0) ** 2 + cv2.Sobel(patch, -1, 0, 1) ** 2).sum(axis=2))
    return cv2.GaussianBlur(strength, (0, 0), 1.4)[::2, ::2]


def likeness(picture: Image, found: Decorations) -> Array:
    """How alike each two decorations are, up to a small turn and shift; 1 at most."""
    radius = float(np.median(found.radius))

    def shapes(angle: float, shift: tuple[int, int] = (0, 0)) -> Array:
        centres = found.xy + np.array(shift) * 0.08 * radius
        return align.unit(np.array([_edges(picture, xy, radius, angle) for xy in centres]))

    moved = [shapes(angle, shift) for angle in (0, -14, 14, -28, 28) for shift in ((0, 0), (1, 0), (0, 1))]
    alike = np.max([moved[0] @ other.T for other in moved], axis=0)
    return np.maximum(alike, alike.T)


def _kinship(picture: Image, found: Decorations, alike: Array, kinds: Array, clean: Array) -> Array:
    """(decorations, 4): how well each fits the `clean` others of a kind, in shape and, if kinds keep one, colour."""
    members = (kinds == np.arange(4)[:, None, None]) & clean & ~np.eye(len(kinds), dtype=bool)
    counts = np.maximum(members.sum(axis=2), 1).T
    half = max(1, round(0.7 * float(np.median(found.radius))))
    colours = align.patches(picture, found.xy, half, max(1, half // 6)).mean(axis=(1, 2))
    gaps = np.linalg.norm(colours[:, None] - np.einsum("kij,jc->ikc", members, colours) / counts[..., None], axis=2)
    spread = np.median(gaps[np.arange(len(kinds)), kinds]) + 6
    return _LIKENESS_WEIGHT * (members * alike).sum(axis=2).T / counts - 1.5 * np.log1p((gaps / spread / 2) ** 2)


def _grouped(names: Array, alike: Array) -> Array:
    """Cut the decorations into a few groups of look-alikes, and try every way of naming the groups."""
    unlike = (1 - alike)[np.triu_indices(len(alike), 1)].clip(0)
    groups = fcluster(linkage(np.sqrt(unlike), "ward"), _GROUPS, "maxclust") - 1
    member = np.eye(groups.max() + 1)[groups]
    namings = np.eye(4)[np.array(list(product(range(4), repeat=member.shape[1])))]
    sizes = member.sum(axis=0) @ namings
    between = member.T @ (alike * (1 - np.eye(len(alike)))) @ member
    together = (namings * (between @ namings)).sum(axis=1) / np.maximum(sizes - 1, 1)
    scarce = np.maximum(0.14 * len(alike) - sizes, 0)
    scores = (namings * (member.T @ names)).sum(axis=(1, 2)) + (_LIKENESS_WEIGHT * together - 6 * scarce).sum(axis=1)
    return namings[scores.argmax()].argmax(axis=1)[groups]


def _goal_evidence(picture: Image, found: Decorations, kinds: Array) -> Array:
    """(2, 4): how well the card's own drawing of each kind fits somewhere in each goal, at a smaller size."""
    radius = float(np.median(found.radius))
    drawings = np.array([_edges(picture, xy, radius) for xy in found.xy[:-2]])[:, 2:-2, 2:-2]
    fits = np.zeros((len(_GOAL_SIZES), 2, 4))
    for (s, size), goal in product(enumerate(_GOAL_SIZES), range(2)):
        window = _edges(picture, found.xy[goal - 2], radius * size, half=int(2.1 * _SIDE))
        for kind in set(kinds.tolist()):
            drawing = drawings[kinds == kind].mean(axis=0)
            fits[s, goal, kind] = cv2.matchTemplate(np.ascontiguousarray(window), drawing, cv2.TM_CCOEFF_NORMED).max()
    best = fits.max(axis=0)
    return best - best.mean(axis=0)


def name_kinds(picture: Image, found: Decorations, alike: Array) -> tuple[list[tuple[int, ...]], Array]:
    """The kinds of each decoration in track order, the last two being goals, and the chance that each is right."""
    logits, plain = found.values[:, Plane.KIND].clip(-7, 7), np.arange(len(found) - 2)
    names, alike = 0.5 * log_softmax(logits[:-2], axis=1).clip(-8), alike[:-2, :-2]
    clean = found.values[:-2, Plane.FILLED] < max(-0.8, np.median(found.values[:-2, Plane.FILLED]) + 0.01)
    kinds = names.argmax(axis=1)
    kinds[clean] = _grouped(names[clean], alike[np.ix_(clean, clean)])
    for _ in range(3):
        votes = names + _kinship(picture, found[plain], alike, kinds, clean) * np.where(clean, 1, 0.3)[:, None]
        kinds = votes.argmax(axis=1)
    goals = logits[-2:] + 20 * _goal_evidence(picture, found, kinds)
    # The goals are expected to cover all four kinds, but the rules do not promise it.
    choices = {
        (a, b): goals[0, list(a)].sum() + goals[1, list(b)].sum() + 6 * (len({*a, *b}) == 4)
        for a, b in product(combinations(range(4), 2), repeat=2)
    }
    runner_up, best = sorted(choices, key=lambda choice: choices[choice])[-2:]
    margin = network.chance(np.full(2, choices[best] - choices[runner_up]))
    return [(int(kind),) for kind in kinds] + list(best), np.concatenate([softmax(votes, axis=1).max(axis=1), margin])
