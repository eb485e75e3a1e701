"""Work out what is drawn over the live picture: where the board and the pile are, and what is read there."""

from dataclasses import dataclass, replace

import numpy as np

from common.names import COLOUR_NAMES
from companion.pipeline.pipeline import Pipeline
from vision.chances import SURE
from vision.frames.sources import Frame
from vision.locating import advice
from vision.locating.advice import Trouble
from vision.locating.pose import Pose
from vision.locating.reference import Reference, transformed
from vision.pieces.reader import Reader
from vision.types import Array

_STEADY = 3
"""Pixels to which points are rounded, so that the overlay does not tremble. Judged."""
_PILE_AWAY, _ROOM_FOR_A_PILE = 2, 1.3
"""How far from the board's edge the pile is suggested, and how much room it needs in the frame. In spacings. Judged."""

Point = tuple[int, int]
Coloured = tuple[tuple[Point, str], ...]


@dataclass(frozen=True)
class PreviewOverlay:
    """What is drawn over the live picture, in pixels of the frame."""

    size: Point
    pitch: int
    outline: tuple[Point, ...]
    spaces: tuple[Point, ...]
    troubles: tuple[Trouble, ...]
    room: Point | None = None
    """A good place for the turned cards, if the picture has one and no card lies yet."""
    pawns: Coloured = ()
    rings: Coloured = ()
    doubtful: tuple[Point, ...] = ()
    card: tuple[Point, ...] = ()
    """The corners of the top card."""
    chosen: Point | None = None
    in_game: bool = False


def _points(xy: Array) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in (_STEADY * np.round(xy / _STEADY)).astype(int).tolist())


def _room_for_a_pile(corners: Array, pitch: float, frame_size: Array) -> Point | None:
    """Return a place for the pile beside the board's side that has most room in the frame, if there is enough."""
    sides = (corners + np.roll(corners, 1, axis=0)) / 2
    outwards = sides - corners.mean(axis=0)
    places = sides + _PILE_AWAY * pitch * outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
    room = np.minimum(places, frame_size - places).min(axis=1)
    return _points(places)[int(room.argmax())] if room.max() > _ROOM_FOR_A_PILE * pitch else None


def _framed(reference: Reference, frame: Frame, pose: Pose, troubles: tuple[Trouble, ...]) -> PreviewOverlay:
    height, width = frame.picture.shape[:2]
    corners, spaces = pose.to_frame(reference.corners_xy), pose.to_frame(reference.spaces_xy)
    room = _room_for_a_pile(corners, pose.pitch, np.array([width, height]))
    return PreviewOverlay((width, height), round(pose.pitch), _points(corners), _points(spaces), troubles, room)


def outside_a_game(reference: Reference, frame: Frame, pose: Pose) -> PreviewOverlay:
    raw = Reader(reference).read(frame.picture, pose)
    overlay = _framed(reference, frame, pose, tuple(advice.troubles(reference, frame.picture, raw)[0]))
    pawns, rings = (
        tuple(
            (overlay.spaces[i], COLOUR_NAMES[things.names[i].argmax()]) for i in np.flatnonzero(things.present > SURE)
        )
        for things in (raw.pawns, raw.rings)
    )
    return replace(overlay, pawns=pawns, rings=rings)


def in_a_game(pipeline: Pipeline, frame: Frame, pose: Pose) -> PreviewOverlay:
    """Return the overlay for a running game, from that game's own latest reading."""
    overlay = _framed(pipeline.match.board.reference, frame, pose, pipeline.perception.health.troubles)
    game, raw = pipeline.match.game, pipeline.perception.observer.raw
    overlay = replace(overlay, in_game=bool(game.position.rings) or game.started)
    if raw:
        reading, players = pipeline.perception.observer.palette.read(raw), game.position.players
        pawns, rings = (
            tuple((overlay.spaces[i], players[row.argmax() - 1]) for i, row in enumerate(chances) if row.argmax())
            for chances in (reading.pawns, reading.rings)
        )
        overlay = replace(
            overlay, pawns=pawns, rings=rings, doubtful=tuple(overlay.spaces[i] for i in reading.unsure())
        )
    card = pipeline.referee.top_card
    if card and card.seen and card.seen.xy is not None and not pipeline.perception.pile.gone:
        corners = _points(transformed(card.seen.xy, pose.homography))
        overlay = replace(
            overlay, room=None, card=corners, chosen=None if card.corner is None else corners[card.corner]
        )
    return overlay
