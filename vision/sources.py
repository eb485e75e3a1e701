"""Where frames come from: a video file, a camera or stream, or a browser that posts them."""

import queue
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from common.errors import InputError
from vision.images import fitted
from vision.types import Image

MAX_SIDE = 1920
_MOST_PER_SECOND = 12
_SILENCE = 3.0
"""Seconds without a new picture after which a live source counts as gone."""
_REPEATS = 1.5
"""Seconds for which an unchanged picture is passed on, since a compressed stream repeats a still scene."""
_STREAM_SCHEMES = ("http://", "https://", "rtsp://", "rtsps://", "rtmp://")


@dataclass(frozen=True)
class Frame:
    picture: Image
    t: float
    """Seconds in the source."""
    after_damage: bool = False
    """Frames before this one could not be decoded."""


class Source(Protocol):
    name: str

    def frames(self) -> Generator[Frame | None, None, None]:
        """Frames until the source ends or is closed. None says that a live source has gone silent for now."""

    def close(self) -> None: ...


class VideoFile:
    """Decodes ahead in a thread. With a `speed`, it plays like a camera instead of as fast as it can."""

    def __init__(self, path: Path, *, speed: float | None = None) -> None:
        self.path, self.name, self.speed = str(path.resolve()), path.name, speed
        self.start_at = self.reached = 0.0
        self.damaged_at: float | None = None
        if not path.is_file():
            raise InputError("%(file)s: no such file", file=path)
        self._capture = cv2.VideoCapture(self.path, cv2.CAP_FFMPEG)
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        if not self._capture.grab():
            raise InputError("%(file)s: not a video, or a damaged one", file=path)
        self._rate = self._capture.get(cv2.CAP_PROP_FPS) or 25
        self.seconds = max(0.0, self._capture.get(cv2.CAP_PROP_FRAME_COUNT) / self._rate)
        self._closed = threading.Event()

    @property
    def is_cut_off(self) -> bool:
        """Once it has been read: whether it ended well before the length that it states."""
        return not self._closed.is_set() and self.reached < 0.97 * self.seconds - 1

    def _decode(self, ahead: "queue.Queue[Frame | None]") -> None:
        due, count = self.start_at, 0
        try:
            while not self._closed.is_set():
                # Phones vary their frame rate, so the time comes from the stream, where it has one.
                self.reached = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 or count / self._rate
                if self.reached >= due and (picture := self._capture.retrieve()[1]) is not None:
                    due = self.reached + 1 / _MOST_PER_SECOND
                    ahead.put(Frame(fitted(picture, MAX_SIDE), self.reached))
                count += 1
                if not self._capture.grab():
                    break
        finally:
            self._capture.release()
            ahead.put(None)

    def frames(self) -> Generator[Frame | None, None, None]:
        ahead: queue.Queue[Frame | None] = queue.Queue(maxsize=4)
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


class Mailbox:
    """Keeps only the newest picture, so a slow reader never falls behind. A browser's camera is just this."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._changed = threading.Condition()
        self._newest: Frame | None = None
        self._began, self._closed = time.monotonic(), False

    def post(self, picture: Image) -> None:
        with self._changed:
            self._newest = Frame(picture, time.monotonic() - self._began)
            self._changed.notify()

    def frames(self) -> Generator[Frame | None, None, None]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._newest or self._closed, _SILENCE)
                frame, self._newest = self._newest, None
            if self._closed:
                return
            due = time.monotonic() + 1 / _MOST_PER_SECOND
            yield frame and Frame(fitted(frame.picture, MAX_SIDE), frame.t)
            time.sleep(max(0, due - time.monotonic()))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()


class LiveCamera(Mailbox):
    """A webcam or stream, read in its own thread. It reconnects when pictures stop or freeze."""

    def __init__(self, name: str, connect: Callable[[], cv2.VideoCapture]) -> None:
        super().__init__(name)
        # The first open happens here, because macOS asks for permission only on the main thread.
        self._connect, capture = connect, connect()
        if not capture.isOpened() or not capture.read()[0]:
            capture.release()
            raise InputError("camera %(name)s gives no picture: it is missing, busy or not allowed", name=name)
        self._reader = threading.Thread(target=self._read, args=(capture,), daemon=True)
        self._reader.start()

    def _read(self, capture: cv2.VideoCapture) -> None:
        last: Image | None = None
        while not self._closed:
            fresh_at = time.monotonic()
            while not self._closed and time.monotonic() - fresh_at < _REPEATS + _SILENCE + 1:
                ok, picture = capture.read()
                if not ok:
                    break
                # An unplugged camera may repeat its last frame for ever; a real sensor never does.
                if last is None or not np.array_equal(picture[::7, ::7], last[::7, ::7]):
                    last, fresh_at = picture, time.monotonic()
                else:
                    time.sleep(0.01)
                if time.monotonic() - fresh_at < _REPEATS:
                    self.post(picture)
            capture.release()
            if not self._closed:
                time.sleep(1)
                capture = self._connect()
        capture.release()

    def close(self) -> None:
        super().close()
        self._reader.join(2)


def list_cameras() -> dict[int, str]:
    """Cameras by number. One back end is asked, since each lists the same cameras again."""
    from cv2_enumerate_cameras import enumerate_cameras

    with suppress(OSError, NotImplementedError):
        return {camera.index: camera.name for camera in enumerate_cameras(_back_end())}
    return {}


def _back_end() -> int:
    # DirectShow, because Media Foundation can take many seconds to open.
    return {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)


def _open_webcam(number: int) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(number, _back_end())
    # In this order: many webcams reach 1080p at a useful rate only as MJPG.
    capture.set(cv2.CAP_PROP_FPS, 30)
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, 1920)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 1080)
    return capture


def is_stream(text: str) -> bool:
    return text.lower().startswith(_STREAM_SCHEMES)


def open_source(text: str, *, speed: float | None = None) -> Source:
    """A video file, a stream's URL, or a camera's number or name."""
    if is_stream(text):
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 8000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 5000]
        without_password = text.split("://")[0] + "://" + text.split("://", 1)[1].rsplit("@", 1)[-1]
        return LiveCamera(without_password, lambda: cv2.VideoCapture(text, cv2.CAP_FFMPEG, limits))
    if text.removeprefix("/dev/video").isdecimal() and len(text) < 14 and not Path(text).is_file():
        return LiveCamera(text, lambda: _open_webcam(int(text.removeprefix("/dev/video")) % 10000))
    if not Path(text).exists():
        for number, name in list_cameras().items():
            if text.strip() and text.casefold() in name.casefold():
                return open_source(str(number))
        raise InputError("%(file)s: no such file, and no camera of that name", file=text)
    return VideoFile(Path(text), speed=speed)
