"""Name the decorations of one board.

A board repeats four drawings, so its decorations are sorted into four groups by likeness (Ward's clustering) and named
together. That holds even where the networks, which see one at a time, take a butterfly for a flower.
"""

from itertools import permutations, product

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import log_softmax, softmax

from calibration.find_spaces.candidates import Candidates
from vision.chances import LIKELY
from vision.networks import matcher
from vision.networks.detector import LEAST_SPACES
from vision.types import Array

_GROUPS = 7
"""The decorations are cut into this many clusters, since one kind may come in several colours."""
_LIKENESS, _NAME = 22.0, 0.5
"""The weights of a decoration's likeness to its group, and of the log probability of its name. Measured."""
_USUAL_FIT, _LEAST_CONTRAST = 0.7, 0.1
"""This quantile of the candidates is taken to fit a drawing as well as a true copy does.

Its cosine is taken to be at least the second value above that of another drawing.
"""
_BEST_NAMING, _ANY_NAME = 0.6, 0.02
"""The kinds are surely named if the best assignment has this probability. Any group may have any name with the second.
"""


def _grouped(names: Array, alike: Array) -> Array:
    """Cut the decorations into a few groups of look-alikes, and try every way of naming the groups."""
    unlike = (1 - alike)[np.triu_indices(len(alike), 1)].clip(0)
    groups = fcluster(linkage(np.sqrt(unlike), "ward"), _GROUPS, "maxclust") - 1
    member = np.eye(groups.max() + 1)[groups]
    namings = np.eye(4)[np.array(list(product(range(4), repeat=member.shape[1])))]
    sizes = member.sum(axis=0) @ namings
    between = member.T @ (alike * (1 - np.eye(len(alike)))) @ member
    together = (namings * (between @ namings)).sum(axis=1) / np.maximum(sizes - 1, 1)
    named = (namings * (member.T @ names)).sum(axis=(1, 2))
    scores = named + _LIKENESS * together.sum(axis=1)
    return namings[scores.argmax()].argmax(axis=1)[groups]


def examples_of(candidates: Candidates, kinds: Array) -> Array:
    """Return each kind's mean embedding. A drawing that ink or a pawn hides counts for little."""
    weights = (kinds == np.arange(4)[:, None]) * (1 - candidates.ink[:, 1]) * (1 - candidates.under_a_pawn)
    return matcher.normalised(weights @ candidates.embeddings)


def find_examples(candidates: Candidates) -> Array:
    """Return the embeddings of the board's four drawings, taken from its surest plain decorations."""
    plainness = candidates.on_cake * (candidates.goal < 0) * (candidates.ink[:, 1] < LIKELY)
    plainness *= 1 - candidates.under_a_pawn
    sure = candidates[np.argsort(-plainness)[: max(LEAST_SPACES, int((plainness > LIKELY).sum()))]]
    names = _NAME * log_softmax(sure.kinds, axis=1)
    examples = examples_of(sure, _grouped(names, sure.embeddings @ sure.embeddings.T))
    for _ in range(2):
        examples = examples_of(sure, chances(sure, examples).argmax(axis=1))
    return examples


def chances(candidates: Candidates, examples: Array) -> Array:
    """Return the probability of each kind for each candidate, assuming that it is one of the four plain drawings.

    The name that the networks give it counts as far as it agrees with the names in that kind's group.
    """
    alike = np.log(matcher.chances(candidates.embeddings, examples) + 1e-9)
    groups = np.eye(4)[alike.argmax(axis=1)]
    named = softmax(candidates.kinds, axis=1)
    usual = (groups.T @ named + 1 / 4) / (groups.sum(axis=0) + 1)[:, None]
    return softmax(alike + _NAME * np.log(named @ usual.T), axis=1)


def named_surely(candidates: Candidates, kinds: Array) -> bool:
    """Return whether the four groups fit their names better than any other assignment of the four names."""
    members = (kinds == np.arange(4)[:, None]) & (np.maximum(candidates.ink[:, 1], candidates.under_a_pawn) < LIKELY)
    looks_like = members @ softmax(candidates.kinds, axis=1) / np.maximum(members.sum(axis=1, keepdims=True), 1)
    namings = (looks_like + _ANY_NAME)[np.arange(4), list(permutations(range(4)))].prod(axis=1)
    return bool(namings[0] > _BEST_NAMING * namings.sum())


def likeness(candidates: Candidates, examples: Array) -> Array:
    """Return how much each candidate is like one of the four drawings.

    That is 1 for a typical copy, and 0 for one that is only as like as the drawings are to each other.
    """
    fits = (candidates.embeddings @ examples.T).max(axis=1)
    usual, stranger = np.quantile(fits, _USUAL_FIT), (examples @ examples.T)[np.triu_indices(4, 1)].mean()
    return (fits - stranger) / max(usual - stranger, _LEAST_CONTRAST)
