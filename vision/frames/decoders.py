"""FFmpeg, which reads files and streams: OpenCV's own, or PyAV's where OpenCV was built without it."""

import os
import threading
from collections import deque
from importlib.util import find_spec
from typing import Any, Protocol

import cv2
import numpy as np

from common.environment import set_variable
from common.errors import InputError
from vision.types import Image

_OPEN_WITHIN, _READ_WITHIN = 8, 5
"""A stream may take this many seconds to open, and this many to give a frame. A camera on Wi-Fi wakes up slowly."""
_LIGHT_WORK = 15e6
"""Below this many pixels a second, one thread decodes fast enough. More threads would only take the referee's core."""
_FORGIVING_PYAV = 19
"""The first version that takes tags in any encoding unasked, and has no option for it. It needs Python 3.12."""
_OPTIONS = "OPENCV_FFMPEG_CAPTURE_OPTIONS"
"""OpenCV takes options for FFmpeg only from this variable, which all threads share."""
_OPTIONS_LOCK = threading.Lock()


class Capture(Protocol):
    """The part of cv2.VideoCapture that this package uses."""

    def isOpened(self) -> bool: ...

    def grab(self) -> bool: ...

    def retrieve(self) -> tuple[bool, Any]: ...

    def get(self, name: int, /) -> float: ...

    def release(self) -> None: ...


class _PyAvCapture:
    """PyAV behind OpenCV's interface. It raises nothing: what cannot be opened or decoded gives no picture."""

    def __init__(self, address: str, **how: Any) -> None:
        import av

        self._errors = (av.FFmpegError, OSError, ValueError, IndexError)
        self._container: av.container.InputContainer | None = None
        self._frame: av.VideoFrame | None = None
        self._decoded: deque[av.VideoFrame] = deque()
        if int(av.__version__.partition(".")[0]) < _FORGIVING_PYAV:
            how["metadata_errors"] = "ignore"
        try:
            self._container = av.open(address, "r", **how)
            self._stream = self._container.streams.video[0]
            self._packets = self._container.demux(self._stream)
        except self._errors:
            self.release()

    def isOpened(self) -> bool:
        return self._container is not None

    def grab(self) -> bool:
        try:
            while self._container and not self._decoded:
                self._decoded.extend(self._stream.decode(next(self._packets)))
            self._frame = self._decoded.popleft()
        except (StopIteration, *self._errors):
            return False
        return True

    def retrieve(self) -> tuple[bool, Image | None]:
        if self._frame is None:
            return False, None
        upright = np.rot90(self._frame.to_ndarray(format="bgr24"), round(self._frame.rotation / 90))
        return True, np.ascontiguousarray(upright, np.uint8)

    def get(self, name: int, /) -> float:
        """Return one of OpenCV's properties for the frame that was grabbed last."""
        if self._container is None or (frame := self._frame) is None:
            return 0
        stream = self._stream
        tick, rate = float(stream.time_base or 0), float(stream.average_rate or stream.guessed_rate or 0)
        seconds = (stream.duration or 0) * tick or (self._container.duration or 0) / 1e6
        return {
            cv2.CAP_PROP_FRAME_WIDTH: frame.width,
            cv2.CAP_PROP_FRAME_HEIGHT: frame.height,
            cv2.CAP_PROP_FPS: rate,
            cv2.CAP_PROP_FRAME_COUNT: stream.frames or seconds * rate,
            cv2.CAP_PROP_POS_MSEC: 0 if frame.pts is None else 1000 * tick * (frame.pts - (stream.start_time or 0)),
            cv2.CAP_PROP_FRAME_TYPE: ord("I" if frame.key_frame else "P"),
        }[name]

    def release(self) -> None:
        if self._container:
            self._container.close()
        self._container = None


def _opencv_has_ffmpeg() -> bool:
    """Return whether OpenCV was built with FFmpeg. Its wheels for Intel Macs and for Windows on ARM are not."""
    return cv2.videoio_registry.hasBackend(cv2.CAP_FFMPEG)


def require_video_back_end() -> None:
    if not _opencv_has_ffmpeg() and find_spec("av") is None:
        raise InputError(
            "Videos and streams need an extra on this computer. Run “python3 run.py video” once, "
            "or use a webcam or a phone."
        )


def open_file(path: str) -> Capture:
    """Open a video file so that its pictures come upright."""
    require_video_back_end()
    if not _opencv_has_ffmpeg():
        return _PyAvCapture(path)
    capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG)
    pixels = capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    if 0 < pixels * capture.get(cv2.CAP_PROP_FPS) < _LIGHT_WORK:
        capture.open(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return capture


def open_stream(address: str, *, check_certificate: bool) -> Capture:
    require_video_back_end()
    # RTSP over TCP is OpenCV's default too, but only while it is given no options at all.
    options = {"rtsp_flags": "prefer_tcp", "tls_verify": str(int(check_certificate))}
    if not _opencv_has_ffmpeg():
        return _PyAvCapture(address, container_options=options, timeout=(_OPEN_WITHIN, _READ_WITHIN))
    limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * _OPEN_WITHIN, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * _READ_WITHIN]
    with _OPTIONS_LOCK:
        theirs = os.environ.get(_OPTIONS)
        # The later of two values counts, so whoever has set the variable has the last word.
        set_variable(_OPTIONS, "|".join([*map(";".join, options.items()), *filter(None, [theirs])]))
        try:
            return cv2.VideoCapture(address, cv2.CAP_FFMPEG, limits)
        finally:
            set_variable(_OPTIONS, theirs)
