"""A browser's camera. It sends only the part of each frame that has changed, so the frames are put together here."""

from typing import Annotated

import msgspec
import numpy as np

from common.errors import InputError
from vision.frames.images import decode_photo
from vision.frames.sources import MAX_SIDE, Mailbox
from vision.types import Image

MOST_AT_ONCE = 8
"""A request holds at most this many frames, and as many may wait for the referee. That is half a second of motion."""

Pixels = Annotated[int, msgspec.Meta(ge=0, le=MAX_SIDE)]


class Patch(msgspec.Struct, frozen=True):
    """One frame, as what differs from the frame before. With no `jpeg`, nothing does."""

    t: Annotated[float, msgspec.Meta(ge=0, le=1e8)]
    """The second at which the camera took it, on the browser's clock."""
    jpeg: bytes = b""
    at: tuple[Pixels, Pixels] | None = None
    """The top left corner of the JPEG in the frame, or None if the JPEG is the whole frame."""

    def picture(self) -> Image | None:
        if self.jpeg and not self.jpeg.startswith(b"\xff\xd8"):
            raise InputError("That is not a valid request.")
        return decode_photo(self.jpeg, "frame").picture if self.jpeg else None


class BrowserCamera(Mailbox):
    def __init__(self) -> None:
        super().__init__(type(self).__name__, depth=MOST_AT_ONCE)
        self._whole: Image = np.zeros((0, 0, 3), np.uint8)
        self._first_t: float | None = None

    def take(self, patch: Patch, part: Image | None) -> None:
        """Take the next frame. `part` is the patch's picture."""
        if part is not None and patch.at is None:
            self._whole = part
        elif part is not None and patch.at:
            (x, y), whole = patch.at, self._whole.copy()
            target = whole[y : y + part.shape[0], x : x + part.shape[1]]
            if target.shape != part.shape:
                raise InputError("That is not a valid request.")
            target[:], self._whole = part, whole
        if not self._whole.size:
            raise InputError("That is not a valid request.")
        self._first_t = patch.t if self._first_t is None else self._first_t
        self.post(self._whole, patch.t - self._first_t)
