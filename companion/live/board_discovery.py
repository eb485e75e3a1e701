"""Find out which saved board lies under the camera, or whether it is a new one, while no game follows it."""

import time

from calibration.boards.library import Library
from companion.live import preview_overlay
from companion.pipeline.pipeline import Pipeline
from vision.frames.sources import Frame
from vision.locating.locate import Scene
from vision.locating.pose import Pose
from vision.locating.watcher import Visibility
from vision.networks.detector import shows_a_track

_EVERY, _WANTED_FOR = 1.0, 3.0
"""Seconds between searches, and how long a screen's request for them stays in force. Judged."""
_THOROUGH_EVERY = 4
"""Every fourth search is a thorough one, beginning with the second. It is too slow to make every time. Judged."""
_GONE_AFTER = 2
"""After this many failed searches in a row, the board has gone. A single one may be a passing hand. Judged."""
_DETECT_EVERY = 2
"""After every second failed search, the detector looks for a board that is not saved. Judged."""


class BoardDiscovery:
    def __init__(self, library: Library) -> None:
        self.board: str | None = None
        """The saved board that lies in view."""
        self.new_cake = False
        """A board lies there that is none of the saved ones."""
        self.overlay: preview_overlay.PreviewOverlay | None = None
        self._library = library
        self._looked_at = self._wanted_at = -float("inf")
        self._misses = 0

    def wanted(self) -> None:
        """A screen is showing the list of boards or the camera's aim, so it is worth looking for each board."""
        self._wanted_at = time.monotonic()

    def see(self, frame: Frame | None, pipeline: Pipeline | None) -> None:
        view = pipeline.perception.view if pipeline else None
        wanted = time.monotonic() - self._wanted_at < _WANTED_FOR
        lost = view and view.visibility is Visibility.LOST
        if frame is None or not (wanted or lost):
            self.board, self.new_cake, self.overlay, self._misses = None, False, None, 0
            return
        if pipeline and view and view.pose is not None and not lost:
            self._see_game(frame, pipeline, view.pose)
            return
        # While the board is lost, the watcher's own searches are shared, so that features are found once a frame.
        scene = view.scene if view and view.scene and view.scene.frame is frame.picture else Scene(frame.picture)
        too_soon = 0 <= frame.t - self._looked_at < _EVERY
        if not too_soon and (wanted or scene.is_searched):
            self._search(frame, scene, wanted)

    def _search(self, frame: Frame, scene: Scene, wanted: bool) -> None:
        self._looked_at = frame.t
        if found := self._library.recognise(scene, thorough=self._misses % _THOROUGH_EVERY == 1):
            key, pose = found
            self.board, self.new_cake, self._misses = key, False, 0
            self.overlay = (
                preview_overlay.outside_a_game(self._library.get(key).reference, frame, pose) if wanted else None
            )
            return
        self._misses += 1
        if self._misses >= _GONE_AFTER:
            self.board, self.overlay = None, None
            if self._misses % _DETECT_EVERY == 0:
                self.new_cake = shows_a_track(frame.picture)

    def _see_game(self, frame: Frame, pipeline: Pipeline, pose: Pose) -> None:
        """The running game's board is in view. It need not be a saved one."""
        self.board, self.new_cake, self._misses = self._library.key_of(pipeline.match.board), False, 0
        self.overlay = preview_overlay.in_a_game(pipeline, frame, pose)
