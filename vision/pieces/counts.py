"""How many there are of things that are each only likely."""

import numpy as np

from vision.types import Array


def count_distribution(chances: Array, size: int) -> Array:
    """The Poisson binomial distribution of each column of (things, columns), as (columns, size).

    The last count stands for that many and more.
    """
    counts = np.zeros((chances.shape[1], size))
    counts[:, 0] = 1
    for thing in chances:
        grown = counts[:, :-1] * thing[:, None]
        counts[:, :-1] -= grown
        counts[:, 1:] += grown
    return counts
