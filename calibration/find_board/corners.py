"""Find the board in a photo: its decorations first, then the edges around all of them, then which way is up."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from calibration.find_board import distractors, outline
from calibration.find_board.distractors import not_a_circle
from vision.chances import LIKELY, expit
from vision.frames.images import resized
from vision.locating.reference import spacing, transformed
from vision.networks.detector import LEAST_SPACES, PYRAMID, Decorations, DetectorOutput
from vision.networks.planes import DETECTOR_RADIUS, LARGEST_SIDE
from vision.networks.planes import DetectorPlane as Plane
from vision.types import Array, Image

_STANDS, _GOALS_ON_TOP, _WIDEST_BELOW, _ROOM_ABOVE = 3.0, 0.5, 4.0, 6.0
"""The weights of four signs of which way is up: upright drawings, high goals, a wide base and room above the track."""


class Found(NamedTuple):
    corners: Array
    """The board's corners in the photo, clockwise from its top left."""
    radius: float
    """The radius of the board's decorations, as a share of its diagonal."""


def _on_cakes(output: DetectorOutput, picture: Image) -> tuple[Decorations, Array]:
    """Return the decorations that may be spaces, and the positions of a wrapping paper's motifs."""
    found = output.decorations(LIKELY)
    if len(found) < LEAST_SPACES / 2:
        return found, found.xy[:0]
    is_motif = distractors.in_a_pattern(found, picture)
    found, motifs_xy = found[~is_motif & ~found.on_deck], found.xy[is_motif]
    on_cakes = found[found.values[:, Plane.BESIDE] < 0]
    return on_cakes if len(on_cakes) > len(found) / 2 else found, motifs_xy


def _upright(corners: Array, found: Decorations, photo_size: tuple[int, ...]) -> Array:
    """Turn the corners so that the drawings stand up, the goals are at the top and the cake is widest below."""

    def merit(turned: Array) -> float:
        size = outline.board_size(turned, photo_size)
        to_board = outline.to_board(turned, size)
        xy, tip = transformed(found.xy, to_board), transformed(found.xy + found.values[:, Plane.UP], to_board)
        x, y = ((xy - xy.mean(axis=0)) / xy.std(axis=0)).T
        is_goal = expit(found.values[:, Plane.GOAL]) ** 2 + 1e-4
        return float(
            _STANDS * (xy - tip)[:, 1].mean() * spacing(found.xy) / spacing(xy)
            - _GOALS_ON_TOP * np.average(y, weights=is_goal)
            + _WIDEST_BELOW * (np.abs(x) * y).mean()
            + _ROOM_ABOVE * (xy[:, 1].mean() / size[1] - 1 / 2)
        )

    return max((np.roll(corners, turn, axis=0) for turn in range(4)), key=merit)


def _first_look(photo: Image) -> tuple[Decorations, Array]:
    """Return the decorations of one cake, and the positions of those on any copies of it."""

    def look(side: int) -> tuple[Decorations, Array]:
        found, _ = _on_cakes(DetectorOutput.of(photo, side / max(photo.shape[:2])), photo)
        ours = distractors.one_copy(found)
        return distractors.on_one_cake(found[ours]), found.xy[~ours]

    def merit(looked: tuple[Decorations, Array]) -> float:
        """Score a search. One that tells copies apart has seen more than one that joins parts of them into one cake."""
        return float(not_a_circle(looked[0]).sum()) + len(looked[1])

    best = max(map(look, PYRAMID), key=merit)
    return best if merit(best) >= LEAST_SPACES else max(best, look(LARGEST_SIDE), key=merit)


def find_board(photo: Image) -> Found | None:
    rough, copies_xy = _first_look(photo)
    if not_a_circle(rough).sum() < LEAST_SPACES / 2:
        return None
    zoom, margin = DETECTOR_RADIUS / float(np.median(rough.radius)), outline.WIDEST_MARGIN * spacing(rough.xy)
    low, high = np.maximum(rough.xy.min(axis=0) - margin, 0).astype(int), (rough.xy.max(axis=0) + margin).astype(int)
    close = resized(photo[low[1] : high[1], low[0] : high[0]], zoom)
    output = DetectorOutput.of(close, 1, careful=True)
    found, motifs_xy = _on_cakes(output, close)
    ours_xy, copies_xy = (rough.xy - low) * zoom, (copies_xy - low) * zoom
    to_ours, to_copies = (cdist(found.xy, xy).min(axis=1, initial=np.inf) for xy in (ours_xy, copies_xy))
    found = distractors.on_one_cake(found[to_ours < to_copies])
    if len(found) < LEAST_SPACES:
        return None
    edges = output.plane(Plane.EDGE, close.shape[1::-1])
    corners = outline.find_corners(close, edges, found.xy, np.vstack([copies_xy, motifs_xy]))
    corners = _upright(corners, found, close.shape[1::-1])
    share = float(np.median(found.radius) / np.linalg.norm(corners[2:] - corners[:2], axis=1).mean())
    return Found((corners + 0.5) / zoom - 0.5 + low, share)
