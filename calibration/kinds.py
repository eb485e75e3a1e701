"""Name the decorations of one card.

A card repeats four drawings, so its decorations are sorted into four groups by likeness and named together. That
holds even where the networks, which see one at a time, take a butterfly for a flower.
"""

from itertools import combinations, product

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import log_softmax, softmax

from calibration.finds import Card, Finds
from vision.locating.reference import spacing
from vision.networks import matcher
from vision.networks.planes import MatcherPlane
from vision.types import Array

_GROUPS = 7
_LIKENESS, _NAME = 22.0, 0.5
"""What a decoration's likeness to its group weighs, and the log of the chance of its name. Measured."""
_ALL_FOUR = 5.0
"""The logit by which goals that cover all four kinds are expected. The rules do not promise it."""
_GOAL_PAIRS, _GOAL_WEIGHT = 12, 0.6
"""How many pairs the route may end on, and how many spaces of detour a logit of their merit is worth. Measured."""
_AS_A_MIX, _BY_SIDES, _BY_NAME = 42.0, 20.0, 0.2
"""What each kind of evidence on a goal's two kinds weighs. Measured."""
_PAIRS = list(combinations(range(4), 2))


def find_goals(finds: Finds, examples: Array, given: tuple[int, ...] = ()) -> dict[tuple[int, int], float]:
    """The neighbours, high up beside the plain spaces, that look most like pairs of decorations, and their merit."""
    plain = finds.xy[finds.chance >= min(0.6, np.median(finds.chance))]
    pitch = spacing(plain)
    apart = np.linalg.norm(finds.xy[:, None] - finds.xy, axis=2) / pitch
    to_plain = np.sort(np.linalg.norm(finds.xy[:, None] - plain, axis=2), axis=1) / pitch
    height = (finds.xy[:, 1] - np.sort(plain[:, 1])[2]) / pitch
    merit = goal_likeness(finds, examples) + 1.5 * np.log(finds.chance + 0.02) - np.maximum(np.abs(height) - 1.3, 0)
    merit -= 5 * np.maximum(to_plain[:, 2] - 2.2, 0)
    pairs = merit[:, None] + merit - 4 * np.maximum(apart - 1.6, 0) - 25 * np.maximum(0.8 - apart, 0)
    firsts, seconds = np.triu_indices(len(finds), 1)
    fitting = np.isin(firsts, given).astype(int) + np.isin(seconds, given) == len(given)
    firsts, seconds = firsts[fitting], seconds[fitting]
    merits = pairs[firsts, seconds]
    best = np.argsort(-merits)[:_GOAL_PAIRS]
    return {(int(firsts[i]), int(seconds[i])): _GOAL_WEIGHT * float(merits[i] - merits.max()) for i in best}


def _mixes(examples: Array) -> Array:
    return matcher.normalised(np.array([examples[a] + examples[b] for a, b in _PAIRS]))


def goal_likeness(finds: Finds, examples: Array) -> Array:
    """A logit. A goal is nearer to a mix of two of the card's drawings than to any one of them."""
    lead = (finds.embeddings @ _mixes(examples).T).max(axis=1) - (finds.embeddings @ examples.T).max(axis=1)
    return finds.goal + 20 * (lead + 0.02).clip(-0.15, 0.1)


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
    scores = (namings * (member.T @ names)).sum(axis=(1, 2)) + (_LIKENESS * together - 6 * scarce).sum(axis=1)
    return namings[scores.argmax()].argmax(axis=1)[groups]


def examples_of(finds: Finds, kinds: Array) -> Array:
    """(4, embedding): each kind's mean embedding. Ink hides a drawing, so filled spaces count for little."""
    return matcher.normalised(((kinds == np.arange(4)[:, None]) * (1.05 - finds.ink[:, 1])) @ finds.embeddings)


def find_examples(finds: Finds) -> Array:
    """The four drawings among the surest plain finds."""
    plainness = finds.chance * (finds.goal < 0) * (finds.ink[:, 1] < 0.5)
    sure = finds[np.argsort(-plainness)[: max(8, int((plainness > 0.6).sum()))]]
    names = _NAME * log_softmax(sure.kinds, axis=1)
    examples = examples_of(sure, _grouped(names, sure.embeddings @ sure.embeddings.T))
    for _ in range(2):
        examples = examples_of(sure, chances(sure, examples).argmax(axis=1))
    return examples


def chances(finds: Finds, examples: Array) -> Array:
    """(finds, 4), if each is one of the plain drawings. A kind's name helps as far as it fits that kind's group."""
    alike = np.log(matcher.chances(finds.embeddings, examples) + 1e-9)
    groups = np.eye(4)[alike.argmax(axis=1)]
    named = softmax(finds.kinds, axis=1)
    usual = (groups.T @ named + 0.25) / (groups.sum(axis=0) + 1)[:, None]
    return softmax(alike + _NAME * np.log(named @ usual.T), axis=1)


def _side_by_side(card: Card, xy: Array, examples: Array) -> Array:
    """For each pair of kinds, how well two opposite sides of a goal show them, drawn smaller."""
    sides = xy + 0.5 * card.radius * np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(8) * np.pi / 4])
    fits = matcher.describe(card.picture, sides, 0.62 * card.radius, turns=2)[:, MatcherPlane.EMBEDDING] @ examples.T
    fits -= fits.mean(axis=1, keepdims=True)
    return np.array([(fits[:, a] + np.roll(fits[:, b], 4)).max() for a, b in _PAIRS])


def goal_kinds(card: Card, goals: Finds, examples: Array) -> tuple[list[tuple[int, ...]], float]:
    """The kinds of two goals, and the chance that both are right."""
    fits = _AS_A_MIX * goals.embeddings @ _mixes(examples).T
    fits += _BY_NAME * np.array([goals.kinds[:, list(pair)].sum(axis=1) for pair in _PAIRS]).T
    fits += _BY_SIDES * np.array([_side_by_side(card, xy, examples) for xy in goals.xy])
    scores = fits[0][:, None] + fits[1] + _ALL_FOUR * np.array([[len({*a, *b}) == 4 for b in _PAIRS] for a in _PAIRS])
    first, second = np.unravel_index(scores.argmax(), scores.shape)
    return [_PAIRS[first], _PAIRS[second]], float(softmax(scores / 2).max())
