"""Read rings and pawns off a frame whose pose is known.

The network sees the straightened frame in the blank board's light, its difference from the blank board, where the
spaces are, and the direction in which upright things lean. It never sees the print alone, so it knows no artwork.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from vision.locating.pose import Pose, eye_position, grid, near_edge
from vision.locating.reference import Reference
from vision.networks import network
from vision.networks.planes import READER_PITCH, STRIDE, reader_input
from vision.networks.planes import ReaderPlane as Plane
from vision.pieces import light
from vision.pieces.reading import Look, Things
from vision.types import Array, Image

_AROUND = int(1.5 * READER_PITCH)
_NOTHING = -10.0
_WHITE = 240
_LARGE_COVER = 6
"""In squares one space wide. Judged."""
_SOME_INK, _PLAIN_PAWN, _HIDES_NOTHING, _TO_THE_RING = 0.1, 0.98, 0.05, 0.9
"""The chances of a ring, a pawn and occlusion, and the share of the pawn's chance that goes to the ring. Judged."""


def _things(present: Array, values: Array, names: slice, bgr: slice) -> Things:
    odds = np.exp(values[:, names] - values[:, names].max(axis=1, keepdims=True))
    return Things(present, odds / odds.sum(axis=1, keepdims=True), values[:, bgr].clip(0, 1))


def _without_scribbles(chances: Array) -> tuple[Array, Array]:
    """The chances of a pawn and of a ring. Where the network wavers between the two, what hides nothing is ink."""
    pawn, ring = chances[:, Plane.OCCUPIED], chances[:, Plane.RING]
    wavers = (ring > _SOME_INK) & (pawn < _PLAIN_PAWN) & (chances[:, Plane.OCCLUDED] < _HIDES_NOTHING)
    moved = wavers * _TO_THE_RING * pawn
    return pawn - moved, np.minimum(ring + moved, np.maximum(ring, _PLAIN_PAWN))


class Reader:
    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self._pixels = grid(reference.size[0], reference.size[1], 1).astype(np.float32)
        # The network sees only where pawns stand, and as far around as they lean.
        left, top_, width, height = cv2.boundingRect(cv2.dilate(reference.play_area, np.ones((_AROUND,) * 2, np.uint8)))
        self._box = np.s_[top_ // 8 * 8 : -(-(top_ + height) // 8) * 8, left // 8 * 8 : -(-(left + width) // 8) * 8]
        self._play_area = reference.play_area[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE] > 0
        top = cv2.fillPoly(0 * reference.valid, [reference.top_xy.round().astype(np.int32)], 1)
        self._top = top[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE] > 0

    def _in_frame(self, pose: Pose, frame_size: tuple[int, ...]) -> Array | None:
        """Which pixels of the canvas the frame shows; None if it shows all of the board."""
        if not near_edge(pose.to_frame(self.reference.corners_xy), frame_size, pose).any():
            return None
        xy = pose.to_frame(self._pixels[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE])
        inside = ((xy >= 2) & (xy < np.array(frame_size) - 2)).all(axis=-1).astype(np.uint8)
        return cv2.resize(inside, self.reference.size, interpolation=cv2.INTER_NEAREST) > 0

    def _burnt_out(self, seen: Image) -> Array | None:
        """Where glare has left nothing but white over whole spaces; None if nowhere."""
        white = cv2.inRange(seen[::STRIDE, ::STRIDE], (_WHITE,) * 3, (255,) * 3)
        space = np.ones((int(READER_PITCH / STRIDE),) * 2, np.uint8)
        _, blots = cv2.connectedComponents(cv2.morphologyEx(white, cv2.MORPH_OPEN, space))
        on_spaces = np.setdiff1d(blots[*(self.reference.spaces_xy // STRIDE).astype(int).T[::-1]], 0)
        if not len(on_spaces):
            return None
        burnt = cv2.dilate(np.isin(blots, on_spaces).astype(np.uint8), space)
        return cv2.resize(burnt, self.reference.size, interpolation=cv2.INTER_NEAREST) > 0

    def _prepare(self, seen: Image, in_frame: Array | None, eye: Array) -> tuple[Image, Array]:
        """The canvas in the blank board's light, and the network's input."""
        reference, blank = self.reference, self.reference.blank
        valid = reference.valid if in_frame is None else reference.valid * in_frame
        if light.is_grey_copy(seen, blank, valid):
            blank = light.neutral(light.grey(blank))
        seen, blank = light.matched(seen, blank, valid, pitch=READER_PITCH)
        if in_frame is not None:
            seen[~in_frame] = blank[~in_frame]
        box = self._box
        lean = cv2.transform(self._pixels[box], np.column_stack([np.eye(2), -eye[:2]]) / eye[2]).clip(-1.7, 1.7)
        return seen, reader_input(seen[box], cv2.copyTo(blank, reference.valid)[box], reference.marks[box], lean)

    def look(self, frame: Image, pose: Pose) -> Look:
        return next(self.looks(frame, pose))

    def looks(self, frame: Image, pose: Pose) -> Iterator[Look]:
        """A quick one, and then a careful one that takes in the picture's mirror images."""
        spaces_xy, frame_size = self.reference.spaces_xy, frame.shape[1::-1]
        eye = eye_position(pose.homography, frame_size)
        seen, in_frame = pose.straighten(frame), self._in_frame(pose, frame_size)
        outside = near_edge(pose.to_frame(spaces_xy), frame_size, pose)
        if (burnt := self._burnt_out(seen)) is not None:
            in_frame = ~burnt if in_frame is None else in_frame & ~burnt
            outside |= burnt[*spaces_xy.astype(int).T[::-1]]
        canvas, planes = self._prepare(seen, in_frame, eye)
        outs = []
        for y, x in ((1, 1), (-1, -1), (-1, 1), (1, -1)):
            mirrored = planes[:, ::y, ::x].copy()
            mirrored[7:9] *= np.array([x, y], np.float32)[:, None, None]
            outs.append(network.run("reader", mirrored)[:, ::y, ::x])
            if len(outs) in (1, 4):
                out = np.full((Plane.COUNT, *self._top.shape), _NOTHING, np.float32)
                out[:, *(slice(s.start // STRIDE, s.stop // STRIDE) for s in self._box)] = sum(outs) / len(outs)
                yield self._interpret(out, pose, eye, canvas, in_frame, outside)

    def _interpret(
        self, out: Array, pose: Pose, eye: Array, canvas: Image, in_frame: Array | None, outside: Array
    ) -> Look:
        spaces_xy = self.reference.spaces_xy
        values = network.at(out, spaces_xy)
        chances = network.chance(values[:, : Plane.OCCLUDED + 1])
        feet_xy, feet = network.peaks(out[Plane.FOOT], least=0.1, apart=0.45 * READER_PITCH)
        feet_values = network.at(out, feet_xy)
        gaps = np.linalg.norm(spaces_xy[:, None] - feet_xy, axis=2) / READER_PITCH

        # A pawn's colour is clearest at its own foot, which need not be the middle of its space.
        pawn_values, nearest = values.copy(), gaps.min(axis=0)
        for foot in np.flatnonzero(nearest < 0.45)[::-1]:
            pawn_values[gaps[:, foot].argmin()] = feet_values[foot]
        outline = self.reference.top_xy.astype(np.float32)
        depth = np.array([cv2.pointPolygonTest(outline, (x, y), True) for x, y in feet_xy.tolist()])
        on_top = (depth > -0.25 * READER_PITCH) & (nearest > 0.55)
        between = (feet > 0.6) & (nearest > 0.38) & ~on_top

        pawn, ring = _without_scribbles(chances)
        unseen = out[Plane.COVER] > 0
        unseen = unseen if in_frame is None else unseen | ~in_frame[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
        cover = float(((out[Plane.COVER] > 0) & self._play_area).sum() * (STRIDE / READER_PITCH) ** 2)
        # The middle of something large and plain has no edge to show it, but hides the print all the same.
        under_it = (cover > _LARGE_COVER) & (chances[:, Plane.OCCLUDED] > 0.5) & (pawn < 0.5)
        lying = cv2.dilate(cv2.blur(out[Plane.TOPPLED], (3, 3)), np.ones((7, 7)))
        return Look(
            pose=pose,
            eye=eye,
            canvas=canvas,
            pawns=_things(pawn * ~outside, pawn_values, Plane.PAWN_NAME, Plane.PAWN_BGR),
            rings=_things(ring * ~outside, values, Plane.PEN_NAME, Plane.PEN_BGR),
            on_top=_things(feet[on_top], feet_values[on_top], Plane.PAWN_NAME, Plane.PAWN_BGR),
            on_top_xy=feet_xy[on_top],
            covered=(chances[:, Plane.COVER] > 0.5) | under_it | outside,
            occluded=chances[:, Plane.OCCLUDED],
            astray=(gaps[:, between] < 0.7).any(axis=1),
            toppled=network.at(lying[None], spaces_xy)[:, 0] > 0,
            cover=cover,
            outside=outside,
            top_covered=bool((unseen & self._top).sum() > 0.4 * self._top.sum()),
        )
