"""What the camera sees outside a game: which board lies there, whether it is a new one, and how well it is aimed."""

import time
from dataclasses import dataclass

import numpy as np

from calibration.library import Library
from common.names import COLOUR_NAMES
from companion.live.pipeline import Pipeline
from vision.frames.sources import Frame
from vision.locating import advice
from vision.locating.advice import Trouble
from vision.locating.locate import Scene
from vision.locating.pose import Pose
from vision.locating.reference import Reference
from vision.locating.watcher import Visibility
from vision.networks.detector import shows_a_track
from vision.pieces.reader import Reader
from vision.pieces.reading import SURE
from vision.types import Array

_EVERY, _WANTED_FOR = 1.0, 3.0
"""Seconds of the source between looks, and of the clock for which a screen's wish for them lasts."""

Point = tuple[int, int]


@dataclass(frozen=True)
class Aim:
    """In pixels of the frame."""

    size: Point
    pitch: int
    spaces: tuple[Point, ...]
    pile: Point | None
    """A good place for the turned cards, if the picture has room for them."""
    pawns: tuple[tuple[Point, str], ...]
    """Each with the name of its colour."""
    troubles: tuple[Trouble, ...]


def _points(xy: Array) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in (3 * np.round(xy / 3)).astype(int).tolist())


def _aim(reference: Reference, frame: Frame, pose: Pose) -> Aim:
    size, corners = np.array(frame.picture.shape[1::-1]), pose.to_frame(reference.corners_xy)
    sides = (corners + np.roll(corners, 1, axis=0)) / 2
    outwards = sides - corners.mean(axis=0)
    places = sides + 2 * pose.pitch * outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
    room = np.minimum(places, size - places).min(axis=1)
    look, spaces = Reader(reference).look(frame.picture, pose), _points(pose.to_frame(reference.spaces_xy))
    pawns = np.flatnonzero(look.pawns.present > SURE)
    return Aim(
        (int(size[0]), int(size[1])),
        round(pose.pitch),
        spaces,
        _points(places)[int(room.argmax())] if room.max() > 1.3 * pose.pitch else None,
        tuple((spaces[i], COLOUR_NAMES[look.pawns.names[i].argmax()]) for i in pawns),
        tuple(advice.troubles(reference, frame.picture, pose)[0]),
    )


class Lookout:
    def __init__(self, library: Library) -> None:
        self.board: str | None = None
        """The saved board that lies in view."""
        self.new_cake = False
        """A card lies there that is none of the saved boards."""
        self.aim: Aim | None = None
        self._library = library
        self._looked_at = self._wanted_at = -float("inf")
        self._misses = 0

    def wanted(self) -> None:
        """A screen is showing the list of boards or the camera's aim, so it is worth looking for each board."""
        self._wanted_at = time.monotonic()

    def see(self, frame: Frame | None, pipeline: Pipeline | None) -> None:
        view = pipeline.view if pipeline else None
        wanted, lost = time.monotonic() - self._wanted_at < _WANTED_FOR, view and view.visibility is Visibility.LOST
        if frame is None or not (wanted or lost):
            self.board, self.new_cake, self.aim, self._misses = None, False, None, 0
            return
        # While the card is lost, the watcher's own searches are shared, so that features are found once a frame.
        scene = view.scene if view and view.scene and view.scene.frame is frame.picture else Scene(frame.picture)
        if 0 <= frame.t - self._looked_at < _EVERY or not (wanted or scene.is_searched):
            return
        self._looked_at = frame.t
        found = self._library.recognise(scene, thorough=self._misses % 4 == 1)
        self._misses = 0 if found else self._misses + 1
        if found:
            self.board, self.new_cake = found[0], False
            self.aim = _aim(self._library.get(found[0]).reference, frame, found[1]) if wanted else None
        elif self._misses > 1:
            self.board, self.aim = None, None
            self.new_cake = shows_a_track(frame.picture) if self._misses % 2 == 0 else self.new_cake
