"""Where frames come from: a video file, or a mailbox that a camera or a browser fills."""

import queue
import threading
import time
from collections import deque
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2

from common.errors import InputError
from vision.frames.decoders import open_file
from vision.frames.images import fitted
from vision.types import Image

MAX_SIDE = 1920
"""Frames are shrunk to this many pixels a side. The networks work at a much smaller scale."""
LEAST_STEP = 1 / 12
"""A file's or a webcam's frames are used at least this many seconds apart. That is enough to see a card land."""
SILENCE = 3.0
"""A live source counts as gone after this many seconds without a new picture."""
_WORST_DAMAGE = 1.0
"""This many seconds are skipped after a damaged frame, since they are smeared most."""
_PIXELS_AHEAD = 6e6
"""Pixels that are decoded ahead: 18 MB, which keep the decoder busy while the networks read a move."""
_MOST_BAD_READS = 300
"""A video has ended once this many reads in a row have failed."""
_NEARLY_ALL, _LAST_SECONDS = 0.97, 1.0
"""A whole file reaches this share of the length that it states, less these seconds: containers round up."""


@dataclass(frozen=True)
class Frame:
    picture: Image
    t: float
    """Seconds in the source."""
    after_damage: bool = False
    """Frames before this one could not be decoded, so parts of it may be out of date."""


class Source(Protocol):
    name: str

    def frames(self) -> Generator[Frame | None, None, None]:
        """Yield frames until the source ends or is closed. None means that a live source has gone silent for now."""

    def close(self) -> None: ...


class VideoFile:
    """Decodes ahead in a thread. With a `speed`, it plays like a camera instead of as fast as it can."""

    def __init__(self, path: Path, *, speed: float | None = None) -> None:
        self.path, self.name, self.speed = str(path.resolve()), path.name, speed
        self.start_at = self.reached = 0.0
        self.damaged_at: float | None = None
        if not path.is_file():
            raise InputError("%(file)s: no such file", file=path)
        self._capture = open_file(self.path)
        if not self._capture.grab():
            raise InputError("%(file)s: not a video, or a damaged one", file=path)
        pixels = self._capture.get(cv2.CAP_PROP_FRAME_WIDTH) * self._capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        self._ahead = int(max(2, _PIXELS_AHEAD // min(max(pixels, 3e5), MAX_SIDE**2)))
        self._rate = self._capture.get(cv2.CAP_PROP_FPS) or 25
        self.seconds = max(0.0, self._capture.get(cv2.CAP_PROP_FRAME_COUNT) / self._rate)
        self._closed = threading.Event()

    @property
    def is_cut_off(self) -> bool:
        """Whether the video ended well before the length that it states. This is known once it has been read."""
        return not self._closed.is_set() and self.reached < _NEARLY_ALL * self.seconds - _LAST_SECONDS

    def _decode(self, ahead: "queue.Queue[Frame | None]") -> None:
        due, count, damaged, untold = self.start_at, 0, False, False
        try:
            while not self._closed.is_set():
                # Phones vary their frame rate, so the time comes from the stream, where it has one.
                self.reached = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 or count / self._rate
                if self.reached >= due and (picture := self._capture.retrieve()[1]) is not None:
                    due = self.reached + LEAST_STEP
                    ahead.put(Frame(fitted(picture, MAX_SIDE), self.reached, damaged or untold))
                    untold = False
                count += 1
                failures = next((n for n in range(_MOST_BAD_READS) if self._capture.grab()), None)
                if failures is None:
                    break
                if failures:
                    damaged, untold, self.damaged_at = True, True, self.damaged_at or self.reached
                    due = self.reached + _WORST_DAMAGE
                # What follows a damaged frame is patched together, up to the next key frame.
                damaged = damaged and self._capture.get(cv2.CAP_PROP_FRAME_TYPE) != ord("I")
        finally:
            self._capture.release()
            ahead.put(None)

    def frames(self) -> Generator[Frame | None, None, None]:
        ahead: queue.Queue[Frame | None] = queue.Queue(maxsize=self._ahead)
        decoder = threading.Thread(target=self._decode, args=(ahead,), daemon=True)
        decoder.start()
        began, ended = time.monotonic(), False
        try:
            while (frame := ahead.get()) is not None:
                wait = began + (frame.t - self.start_at) / self.speed - time.monotonic() if self.speed else 0
                if self._closed.wait(max(0, wait)):
                    return
                yield frame
            ended = True
        finally:
            if not ended:
                self.close()
                while ahead.get() is not None:
                    pass
            decoder.join()

    def close(self) -> None:
        self._closed.set()


class FirstFrame:
    """A video's first picture as a camera on a table at rest, so that its board can be taught before it plays."""

    def __init__(self, video: VideoFile) -> None:
        self.name, self._closed = video.name, threading.Event()
        with closing(VideoFile(Path(video.path)).frames()) as frames:
            self._frame = next(frames, None)

    def frames(self) -> Generator[Frame | None, None, None]:
        began = time.monotonic()
        while self._frame and not self._closed.wait(0.25):
            yield Frame(self._frame.picture, time.monotonic() - began)

    def close(self) -> None:
        self._closed.set()


class Mailbox:
    """Keeps only the newest pictures, so a slow reader never falls further behind than its `depth`."""

    def __init__(self, name: str, silence: float = SILENCE, depth: int = 1) -> None:
        self.name, self.silence = name, silence
        self._changed = threading.Condition()
        self._waiting: deque[Frame] = deque(maxlen=depth)
        self._closed = False

    def post(self, picture: Image, t: float) -> None:
        with self._changed:
            self._waiting.append(Frame(picture, t))
            self._changed.notify()

    def frames(self) -> Generator[Frame | None, None, None]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed, self.silence)
                frame = self._waiting.popleft() if self._waiting else None
            if self._closed:
                return
            yield frame and Frame(fitted(frame.picture, MAX_SIDE), frame.t)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
