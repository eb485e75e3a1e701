"""Read rings and pawns off a frame whose pose is known.

The network sees the straightened frame in the blank card's light, its difference from the blank card, where the
spaces are, and the direction in which upright things lean. It never sees the print alone, so it knows no artwork.
"""

import cv2
import numpy as np

from vision import light, network
from vision.planes import READER_PITCH, STRIDE, reader_input
from vision.planes import ReaderPlane as Plane
from vision.pose import Pose, eye_position, grid
from vision.reading import Look, Sightings
from vision.reference import Reference
from vision.types import Array, Image


def _sightings(present: Array, values: Array, names: slice, bgr: slice) -> Sightings:
    odds = np.exp(values[:, names] - values[:, names].max(axis=1, keepdims=True))
    return Sightings(present, odds / odds.sum(axis=1, keepdims=True), values[:, bgr].clip(0, 1))


class Reader:
    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self._pixels = grid(reference.size[0], reference.size[1], 1).astype(np.float32)
        self._play_area = reference.play_area[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE] > 0

    def _infer(self, seen: Image, eye: Array, careful: bool) -> tuple[Image, Array]:
        reference, blank = self.reference, self.reference.blank
        if light.is_grey_copy(seen, blank, reference.valid):
            blank = light.neutral(light.grey(blank))
        seen = light.match_light(seen, blank, reference.valid, pitch=READER_PITCH)
        lean = cv2.transform(self._pixels, np.column_stack([np.eye(2), -eye[:2]]) / eye[2]).clip(-1.7, 1.7)
        planes = reader_input(seen, cv2.copyTo(blank, reference.valid), reference.marks, lean)
        out = network.run("reader", planes)
        if careful:
            planes[7:9] *= -1
            out = (out + network.run("reader", np.ascontiguousarray(planes[:, ::-1, ::-1]))[:, ::-1, ::-1]) / 2
        return seen, out

    def look(self, frame: Image, pose: Pose, *, careful: bool = False) -> Look:
        """`careful` also reads it upside down, for a lone picture."""
        spaces_xy, frame_size = self.reference.spaces_xy, frame.shape[1::-1]
        eye = eye_position(pose.homography, frame_size)
        canvas, out = self._infer(pose.straighten(frame), eye, careful)
        values = network.at(out, spaces_xy)
        chances = network.chance(values[:, : Plane.VEILED + 1])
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

        in_frame = pose.to_frame(spaces_xy)
        outside = ((in_frame < 0) | (in_frame >= frame_size)).any(axis=1)
        lying = cv2.dilate(cv2.blur(out[Plane.TOPPLED], (3, 3)), np.ones((7, 7)))
        return Look(
            pose=pose,
            eye=eye,
            canvas=canvas,
            pawns=_sightings(chances[:, Plane.OCCUPIED] * ~outside, pawn_values, Plane.PAWN_NAME, Plane.PAWN_BGR),
            rings=_sightings(chances[:, Plane.RING] * ~outside, values, Plane.PEN_NAME, Plane.PEN_BGR),
            on_top=_sightings(feet[on_top], feet_values[on_top], Plane.PAWN_NAME, Plane.PAWN_BGR),
            on_top_xy=feet_xy[on_top],
            covered=(chances[:, Plane.COVER] > 0.5) | outside,
            veiled=chances[:, Plane.VEILED],
            astray=(gaps[:, between] < 0.7).any(axis=1),
            toppled=network.at(lying[None], spaces_xy)[:, 0] > 0,
            cover=float(((out[Plane.COVER] > 0) & self._play_area).sum() * (STRIDE / READER_PITCH) ** 2),
        )
