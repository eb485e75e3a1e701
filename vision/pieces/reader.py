"""Read rings and pawns off a frame whose pose is known.

The network sees the straightened frame in the blank board's light, its difference from the blank board, where the
spaces are, and the direction in which upright things lean. It never sees the print alone, so it knows no artwork.
"""

from typing import NamedTuple

import cv2
import numpy as np

from vision.chances import LIKELY, SURE, expit, softmax
from vision.locating.pose import Pose, eye_position, grid, near_edge
from vision.locating.reference import PAWN_REACH, Reference
from vision.networks import network
from vision.networks.planes import READER_PITCH, STRIDE, at_cells, mirrored_input, reader_input
from vision.networks.planes import ReaderPlane as Plane
from vision.pieces import light
from vision.pieces.own_blank import OwnBlank, with_own_hues
from vision.pieces.reading import A_HAND, Detections, RawReading
from vision.types import Array, Image

_NOTHING = -10.0
"""The logit that stands for the network's output where it has not looked."""
_WHITE = 240
"""The grey level from which all three channels are burnt out."""
_CONTEXT = 44
"""A closer look takes in this many canvas pixels on each side of its place."""
_FAINT_FOOT = 0.1
"""A peak may be a pawn's foot from this probability on."""
_OFF_CENTRE, _ON_A_SPACE, _OFF_THE_TRACK, _HALF_ON = 0.38, 0.45, 0.55, 0.7
"""Distances of a pawn's foot from a space, in spaces.

Beyond them, in order, the pawn is off centre, is no longer on that space, may be on top, and no longer touches it.
"""
_SOME_INK, _PLAIN_PAWN, _HIDES_NOTHING = 0.1, 0.98, 0.05
"""A scribble can pass for a pawn. These probabilities, of a ring, of a pawn and of occlusion, tell them apart."""


def _scribbles(pawn: Array, ring: Array, occluded: Array) -> Array:
    """Return how much of a pawn's probability is a ring's. Where the network wavers, what hides nothing is ink."""
    return np.asarray(SURE * pawn * ((ring > _SOME_INK) & (pawn < _PLAIN_PAWN) & (occluded < _HIDES_NOTHING)))


class Look(NamedTuple):
    """One frame, with the network's input and output."""

    pose: Pose
    eye: Array
    canvas: Image
    blank: Image
    in_frame: Array | None
    outside: Array
    has_colour: bool
    planes: Array
    out: Array

    def detections(self, present: Array, values: Array, names: slice, bgr: slice) -> Detections:
        return Detections(present, softmax(values[:, names]), values[:, bgr].clip(0, 1), self.has_colour)


def _in_eights(start: int, length: int) -> slice:
    """Return the range widened to multiples of eight, as the network needs."""
    return slice(start // 8 * 8, -(-(start + length) // 8) * 8)


class Reader:
    def __init__(self, reference: Reference) -> None:
        self.reference, self.blank = reference, OwnBlank(reference)
        self._is_grey = not light.has_coloured_print(reference.blank, reference.blank, reference.cake)
        self._pixels = grid(reference.size[0], reference.size[1], 1).astype(np.float32)
        # The network sees only where pawns stand, and as far around as they lean.
        reach = np.ones((int(2 * PAWN_REACH),) * 2, np.uint8)
        left, top, width, height = cv2.boundingRect(cv2.dilate(reference.play_area, reach))
        self._one_space = np.ones((int(READER_PITCH / STRIDE),) * 2, np.uint8)
        self._box = _in_eights(top, height), _in_eights(left, width)
        self._cells = tuple(slice(s.start // STRIDE, s.stop // STRIDE) for s in self._box)
        self._play_area, self._top = at_cells(reference.play_area) > 0, at_cells(reference.top_area) > 0

    def _in_frame(self, pose: Pose, frame_size: tuple[int, ...]) -> Array | None:
        """Return which pixels of the canvas the frame shows, or None if it shows the whole board."""
        if not near_edge(pose.to_frame(self.reference.corners_xy), frame_size, pose).any():
            return None
        xy = pose.to_frame(at_cells(self._pixels))
        inside = np.asarray(((xy >= 0) & (xy < frame_size)).all(axis=-1), np.uint8)
        return cv2.resize(inside, self.reference.size, interpolation=cv2.INTER_NEAREST) > 0

    def _burnt_out(self, seen: Image) -> Array | None:
        """Return a mask of where glare has left nothing but white over whole spaces, or None."""
        white = (np.minimum.reduce(cv2.split(seen[::STRIDE, ::STRIDE])) >= _WHITE).astype(np.uint8)
        _, blots = cv2.connectedComponents(cv2.morphologyEx(white, cv2.MORPH_OPEN, self._one_space))
        on_spaces = np.setdiff1d(blots[*(self.reference.spaces_xy // STRIDE).astype(int).T[::-1]], 0)
        if not len(on_spaces):
            return None
        burnt = cv2.dilate(np.isin(blots, on_spaces).astype(np.uint8), self._one_space)
        return cv2.resize(burnt, self.reference.size, interpolation=cv2.INTER_NEAREST) > 0

    def _prepare(self, seen: Image, in_frame: Array | None, eye: Array) -> tuple[Image, Image, Array]:
        """Return the canvas and the blank board in one light, and the network's input."""
        reference, blank = self.reference, self.blank.picture
        valid = reference.cake if in_frame is None else reference.cake * in_frame
        has_gained_colour = self._is_grey and light.has_coloured_print(seen, reference.blank, valid)
        seen, blank = light.matched(seen, light.as_printed(blank, seen, valid), valid)
        if has_gained_colour:
            blank = with_own_hues(reference, seen, blank)
        if in_frame is not None:
            seen[~in_frame] = blank[~in_frame]
        box = self._box
        lean = cv2.transform(self._pixels[box], np.column_stack([np.eye(2), -eye[:2]]) / eye[2])
        planes = reader_input(seen[box], cv2.copyTo(blank, reference.valid)[box], reference.marks[box], lean)
        return seen, blank, planes

    def read(self, frame: Image, pose: Pose) -> RawReading:
        return self.interpret(self.look(frame, pose))

    def look(self, frame: Image, pose: Pose) -> Look:
        spaces_xy, frame_size = self.reference.spaces_xy, frame.shape[1::-1]
        eye = eye_position(pose.homography, frame_size)
        seen, in_frame = pose.straighten(frame), self._in_frame(pose, frame_size)
        outside = near_edge(pose.to_frame(spaces_xy), frame_size, pose)
        if (burnt := self._burnt_out(seen)) is not None:
            in_frame = ~burnt if in_frame is None else in_frame & ~burnt
            outside |= burnt[*spaces_xy.astype(int).T[::-1]]
        canvas, blank, planes = self._prepare(seen, in_frame, eye)
        out = np.full((Plane.COUNT, *self._top.shape), _NOTHING, np.float32)
        out[:, *self._cells] = network.run("reader", planes)
        return Look(pose, eye, canvas, blank, in_frame, outside, light.has_colour(frame), planes, out)

    def closer(self, look: Look, places_xy: Array) -> Look:
        """Return the look with these places averaged over mirror images. This is test-time augmentation."""
        out, (rows, columns), is_done = look.out.copy(), self._box, np.zeros(look.out.shape[1:], bool)
        inner, done = out[:, *self._cells], is_done[self._cells]
        for xy in (places_xy - (columns.start, rows.start)).clip(0, np.array(look.planes.shape[:0:-1]) - 1).astype(int):
            if done[*xy[::-1] // STRIDE]:
                continue
            crop = [_in_eights(start := max(0, at - _CONTEXT), at + _CONTEXT - start) for at in xy[::-1].tolist()]
            planes, cells = look.planes[:, *crop], tuple(slice(s.start // STRIDE, s.stop // STRIDE) for s in crop)
            mirrors = network.mirrors()[1:]
            others = sum(network.run("reader", mirrored_input(planes, y, x))[:, ::y, ::x] for y, x in mirrors)
            gaps = np.hypot(*(STRIDE * np.indices(done.shape) - xy[::-1, None, None]))
            near = (gaps < PAWN_REACH)[cells] & ~done[cells]
            inner[:, *cells][:, near] = ((inner[:, *cells] + others) / (len(mirrors) + 1))[:, near]
            done[cells] |= near
        return look._replace(out=out)

    def _is_on_top(self, feet_xy: Array) -> Array:
        """Return which feet are on the top. They may be as far outside its outline as a pawn may be off its space."""
        outline = self.reference.top_xy.astype(np.float32)
        depth = np.array([cv2.pointPolygonTest(outline, (x, y), True) for x, y in feet_xy.tolist()])
        return depth > -_OFF_CENTRE * READER_PITCH

    def interpret(self, look: Look) -> RawReading:
        spaces_xy, in_frame, outside, out = self.reference.spaces_xy, look.in_frame, look.outside, look.out
        values = network.at(out, spaces_xy)
        chances = expit(values[:, : Plane.OCCLUDED + 1])
        pawn, ring, occluded = (chances[:, plane] for plane in (Plane.OCCUPIED, Plane.RING, Plane.OCCLUDED))
        flat = _scribbles(pawn, ring, occluded)
        pawn, ring = pawn - flat, np.minimum(ring + flat, np.maximum(ring, _PLAIN_PAWN))

        feet_xy, feet = network.peaks(out[Plane.FOOT], least=_FAINT_FOOT, apart=_ON_A_SPACE * READER_PITCH)
        feet_values = network.at(out, feet_xy)
        gaps = np.linalg.norm(spaces_xy[:, None] - feet_xy, axis=2) / READER_PITCH
        nearest = gaps.min(axis=0)
        on_top = self._is_on_top(feet_xy) & (nearest > _OFF_THE_TRACK)
        between = (feet > LIKELY) & (nearest > _OFF_CENTRE) & ~on_top
        # A pawn's colour is clearest at its own foot, which need not be the middle of its space.
        pawn_values = values.copy()
        for foot in np.flatnonzero(nearest < _ON_A_SPACE)[::-1]:
            pawn_values[gaps[:, foot].argmin()] = feet_values[foot]
        # A pawn that stands only half on a space may be claimed by none. It is the nearest one's.
        for foot in np.flatnonzero(between & (nearest < _HALF_ON)):
            if pawn[gaps[:, foot] < _HALF_ON].max() < LIKELY:
                space = gaps[:, foot].argmin()
                pawn[space], pawn_values[space] = feet[foot], feet_values[foot]

        covered_cells = out[Plane.COVER] > 0
        unseen_cells = covered_cells if in_frame is None else covered_cells | ~at_cells(in_frame)
        cover = float((covered_cells & self._play_area).sum() * (STRIDE / READER_PITCH) ** 2)
        # The middle of something large and plain has no edge to show it, but hides the print all the same.
        under_it = (occluded > LIKELY) & (pawn < LIKELY) & (cover >= A_HAND)
        lying = cv2.dilate(cv2.blur(out[Plane.TOPPLED], (3, 3)), self._one_space)
        return RawReading(
            pose=look.pose,
            eye=look.eye,
            canvas=look.canvas,
            blank=look.blank,
            pawns=look.detections(pawn * ~outside, pawn_values, Plane.PAWN_NAME, Plane.PAWN_BGR),
            rings=look.detections(ring * ~outside, values, Plane.PEN_NAME, Plane.PEN_BGR),
            on_top=look.detections(feet[on_top], feet_values[on_top], Plane.PAWN_NAME, Plane.PAWN_BGR),
            on_top_xy=feet_xy[on_top],
            covered=(chances[:, Plane.COVER] > LIKELY) | under_it | outside,
            occluded=occluded,
            astray=(gaps[:, between] < _HALF_ON).any(axis=1),
            toppled=network.at(lying[None], spaces_xy)[:, 0] > 0,
            cover=cover,
            outside=outside,
            flat_pawns=flat * ~outside,
            top_covered=bool((unseen_cells & self._top).sum() > (~unseen_cells & self._top).sum()),
        )
