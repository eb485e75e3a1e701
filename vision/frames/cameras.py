"""Webcams, streams and snapshot addresses."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote, urlsplit

import cv2
import numpy as np

from common.errors import InputError
from vision.frames.decoders import Capture, open_stream, require_video_back_end
from vision.frames.sources import LEAST_STEP, SILENCE, Mailbox, Source, VideoFile
from vision.frames.webcams import Webcam, list_cameras
from vision.types import Image

_RECONNECT_AFTER, _SNAPSHOT_STEP = 1.0, 0.08
"""A lost camera is tried again after this many seconds. Single pictures are fetched this many seconds apart."""
_PERMISSION_TRIES = 20
"""A Mac refuses the camera while it shows its permission prompt, so it is tried once a second for a while."""
_LOGIN = re.compile(r"(?:(?P<login>(?![^/?@]*[/?][^@]*=).*?)@(?![^/?]*@))?(?P<place>.*)", re.DOTALL)
"""A password may hold any sign, an @ too. But an @ is a part of a value if a path or a query with = comes before it."""
_HAS_VALUES = re.compile(r"(\?|/[^/?]*=).*", re.DOTALL)
"""Matches the query of an address, or values in its path, where some cameras want their password."""
_STREAM_SCHEMES = ("http://", "https://", "rtsp://", "rtsps://", "rtmp://")
_HOME_DOMAINS = (".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain", ".fritz.box")


def _picture_of(capture: Capture, due: float = 0) -> Image | None:
    """Return the first picture from the time `due` on, or None. Those before it are not decoded.

    Some drivers raise an error where others return no picture.
    """
    with suppress(cv2.error):
        while capture.grab():
            if time.monotonic() >= due:
                ok, picture = capture.retrieve()
                return picture if ok else None
    return None


class LiveCamera(Mailbox):
    """A camera that is read in its own thread, and reconnected when its pictures stop or freeze.

    An address that gives one picture for each connection is asked again at once.
    """

    def __init__(self, name: str, connect: Callable[[], Capture], tries: int = 1, silence: float = SILENCE) -> None:
        super().__init__(name, silence)
        self._connect = connect
        # The first open happens here, because macOS asks for permission only on the main thread.
        for left in reversed(range(tries)):
            capture = connect()
            if capture.isOpened() and _picture_of(capture) is not None:
                break
            capture.release()
            if not left:
                raise InputError("camera %(name)s gives no picture: it is missing, busy or not allowed", name=name)
            time.sleep(_RECONNECT_AFTER)
        self._reader = threading.Thread(target=self._read, args=(capture,), daemon=True)
        self._reader.start()

    def _read(self, capture: Capture) -> None:
        last: Image | None = None
        count, opened_at = 1, time.monotonic()
        while not self._closed:
            fresh_at = began = due = time.monotonic()
            while not self._closed and time.monotonic() - fresh_at < 2 * self.silence:
                if (picture := _picture_of(capture, due)) is None:
                    break
                count, due = count + 1, time.monotonic() + LEAST_STEP
                # An unplugged camera may repeat its last frame for ever; a real sensor never does.
                if last is None or not np.array_equal(picture[::7, ::7], last[::7, ::7]):
                    last, fresh_at = picture, time.monotonic()
                # A compressed stream does repeat a still scene, so a picture is passed on for a while.
                if time.monotonic() - fresh_at < self.silence / 2:
                    self.post(picture, time.monotonic() - opened_at)
            capture.release()
            if not self._closed:
                time.sleep(max(0, began + _SNAPSHOT_STEP - time.monotonic()) if count == 1 else _RECONNECT_AFTER)
                capture, count = self._connect(), 0
        capture.release()

    def close(self) -> None:
        super().close()
        self._reader.join(2)


def is_stream(text: str) -> bool:
    return text.lower().startswith(_STREAM_SCHEMES)


def _addresses(text: str) -> tuple[str, str]:
    """Return the address as FFmpeg needs it, and as it may be shown: without the login and the query."""
    scheme, rest = text.split("://", 1)
    parts = _LOGIN.fullmatch(rest)
    assert parts
    login = quote(parts["login"], safe=":%") + "@" if parts["login"] else ""
    return f"{scheme.lower()}://{login}{parts['place']}", f"{scheme.lower()}://{_HAS_VALUES.sub('', parts['place'])}"


def is_at_home(address: str) -> bool:
    """Return whether the address looks like one in a home network, where a camera signs its own certificate."""
    try:
        host = urlsplit(address).hostname or ""
    except ValueError:
        return False
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_HOME_DOMAINS)


def _stream(address: str, name: str) -> LiveCamera:
    require_video_back_end()
    checked = not is_at_home(address)
    try:
        return LiveCamera(name, lambda: open_stream(address, check_certificate=checked))
    except InputError:
        if checked and address.startswith(("https:", "rtsps:")):
            raise InputError(
                "camera %(name)s gives no picture. If its certificate is its own, use its address in the home network",
                name=name,
            ) from None
        raise


def open_source(text: str, *, speed: float | None = None) -> Source:
    """Open a video file, a stream's URL, or a camera by its number or name."""
    if is_stream(text):
        return _stream(*_addresses(text))
    # Unlike Path's, this takes a name that is too long for the system as one that does not exist.
    exists = os.path.exists(text)  # noqa: PTH110
    if (numbered := re.fullmatch(r"(?:/dev/video)?([0-9]{1,4})", text)) and not Path(text).is_file():
        webcam = Webcam(int(numbered[1]))
        may_be_asking = sys.platform == "darwin" and webcam.device is not None
        return LiveCamera(text, webcam.open, _PERMISSION_TRIES if may_be_asking else 1)
    if not exists:
        for number, name in list_cameras().items():
            if text.strip() and text.casefold() in name.casefold():
                return open_source(str(number))
        raise InputError("%(file)s: no such file, and no camera of that name", file=text)
    return VideoFile(Path(text), speed=speed)
