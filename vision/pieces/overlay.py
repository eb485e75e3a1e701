"""Draw a reading onto its picture."""

from collections.abc import Sequence

import cv2

from vision.locating.reference import Reference
from vision.pieces.reading import Reading
from vision.types import Array, Image


def _label(picture: Image, text: str, xy: Array, size: float) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    x, y = round(xy[0] - width / 2), round(xy[1] + height / 2)
    cv2.rectangle(picture, (x - 2, y - height - 1), (x + width + 2, y + 3), (30, 30, 30), -1)
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, (255, 255, 255), 1, cv2.LINE_AA)


def annotated(frame: Image, reference: Reference, reading: Reading, players: Sequence[str]) -> Image:
    """The straightened board. Each space has its number, "o" and the ring's owner, "^" and the pawn's, and "?"."""
    zoom = 4
    picture, unsure = reading.look.pose.straighten(frame, zoom), reading.unsure()
    cv2.polylines(picture, [(reference.top_xy * zoom).astype("int32")], True, (255, 255, 255), 2, cv2.LINE_AA)
    for i, xy in enumerate(reference.spaces_xy * zoom):
        _label(picture, f"{i + 1}{' ?' * (i in unsure)}", xy + (-38, -42), 0.5)
        for row, (sign, chances) in enumerate((("^", reading.pawns[i]), ("o", reading.rings[i]))):
            if owner := int(chances.argmax()):
                _label(picture, f"{sign} {players[owner - 1]} {chances[owner]:.0%}", xy + (0, 20 + 19 * row), 0.45)
    for xy, chances in zip(reading.look.on_top_xy * zoom, reading.on_top, strict=True):
        if owner := int(chances.argmax()):
            _label(picture, f"^ {players[owner - 1]} {chances[owner]:.0%}", xy + (0, 20), 0.45)
    return picture
