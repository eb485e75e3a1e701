"""One source at a time, read in one thread however many screens are watching."""

import logging
import threading
import time
from collections.abc import Callable

from common.errors import InputError
from vision.frames.browser import BrowserCamera, Patch
from vision.frames.sources import Frame, Source, VideoFile

_log = logging.getLogger(__name__)
_STILL_SENDING = 4.0


class CameraTaken(InputError):
    """A browser offered frames while something else is the camera."""


class Feed:
    def __init__(self, take: Callable[[Frame | None], None]) -> None:
        self._take = take
        self._lock = threading.RLock()
        self._thread: threading.Thread | None = None
        self._sender: str | None = None
        self._dismissed: str | None = None
        self._sent_at = 0.0
        self.source: Source | None = None
        self.latest: Frame | None = None
        self.state = "none"
        """One of none, live, silent, ended, cut_off and failed."""

    def use(self, source: Source | None) -> None:
        with self._lock:
            if self.source and self._thread:
                self.source.close()
                self._thread.join()
            self._dismissed, self._sender = self._sender, None
            self.source, self.latest, self.state = source, None, "live" if source else "none"
            self._take(None)
            if source:
                self._thread = threading.Thread(target=self._run, args=(source,), daemon=True)
                self._thread.start()

    def _run(self, source: Source) -> None:
        for frame in source.frames():
            failed = self.state == "failed"
            self.latest = frame
            try:
                self._take(frame)
                self.state = "live" if frame else "silent"
            except Exception:
                # One bad frame must not end the game's only camera; the page says so and the log says why, once.
                self.state = "failed"
                if not failed:
                    _log.exception("A frame could not be read")
        self._take(None)
        self.state = "cut_off" if isinstance(source, VideoFile) and source.is_cut_off else "ended"

    def stop(self, sender: str) -> None:
        """That browser has stopped filming on purpose, so nobody waits for it to come back."""
        with self._lock:
            if sender == self._sender:
                self.use(None)

    def post(self, sender: str, patches: list[Patch], *, was: str | None, take_over: bool) -> None:
        """Take frames from a browser. The first sender is the camera until it falls silent or another takes over.

        `was` is the name under which the same browser sent before it was reloaded or stopped.
        """
        parts = [patch.picture() for patch in patches]
        with self._lock:
            take_over = take_over or (was is not None and was == self._sender)
            if sender != self._sender:
                in_use = time.monotonic() - self._sent_at < _STILL_SENDING if self._sender else self.state == "live"
                if not take_over and in_use:
                    raise CameraTaken("Another camera is already filming the board.")
                if not take_over and sender == self._dismissed:
                    raise CameraTaken("This camera was switched off on another screen.")
                self.use(BrowserCamera())
                self._sender = sender
            assert isinstance(self.source, BrowserCamera)
            self._sent_at = time.monotonic()
            for patch, part in zip(patches, parts, strict=True):
                self.source.take(patch, part)
