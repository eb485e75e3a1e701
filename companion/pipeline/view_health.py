"""Track what is wrong with the view over time, so that the page can say why the referee is silent."""

from collections import deque
from collections.abc import Mapping
from statistics import median

import numpy as np

from vision.chances import SURE
from vision.frames.sources import Frame
from vision.locating import advice
from vision.locating.advice import Trouble
from vision.locating.reference import Reference
from vision.locating.watcher import SLOW_STEP, View, Visibility
from vision.pieces.reading import RawReading
from vision.types import Array

_CHECK_EVERY, _CHECK_CALM_EVERY = 1.0, 4.0
"""Seconds between checks of the aim: while its troubles change, and while they do not. Judged."""
_MAJORITY = 2
"""A trouble needs this many of three votes: this check, the one before, and what is shown now."""
_SILENT_AFTER = {Visibility.LOST: 3.0, Visibility.COVERED: 8.0, Visibility.MOVING: 8.0}
"""Seconds without a clear view after which the table is told. A turn keeps hands over the board for a few. Judged."""
_WHY = {Visibility.LOST: Trouble.NO_CARD, Visibility.COVERED: Trouble.COVERED, Visibility.MOVING: Trouble.UNSTEADY}
_BRISK = 0.3
"""Seconds between frames below which a camera stops being slow. It is under `SLOW_STEP`, as hysteresis. Judged."""
_STEPS_KEPT, _LEAST_STEPS = 5, 3
"""The camera's pace is the median of the latest steps between frames, so that one stall does not count. Judged."""
_TIME_LAPSE, _REACHES_KEPT = 0.65, 7
"""A recording runs faster than life if all but one of this many changes took fewer seconds than this.

It stays so while most of them do. Measured.
"""
_SIGHTS_KEPT = 20
"""The commonest visibility among this many frames is given as the reason for silence. Judged."""
_DAMAGE_SHOWN = 3.0
"""Seconds for which a damaged frame is named: long enough to read. Judged."""


class ViewHealth:
    def __init__(self, reference: Reference) -> None:
        self.troubles: tuple[Trouble, ...] = ()
        self.glare: tuple[int, ...] = ()
        """Spaces that are washed out."""
        self._reference = reference
        self._steps: deque[float] = deque(maxlen=_STEPS_KEPT)
        self._reaches: deque[float] = deque([np.inf] * _REACHES_KEPT, maxlen=_REACHES_KEPT)
        """How long the board was hidden for each of the latest changes."""
        self._things: Array | None = None
        self._hidden_at: float | None = None
        self._sights: deque[Visibility] = deque(maxlen=_SIGHTS_KEPT)
        self._of_aim: list[Trouble] = []
        self._lately: list[Trouble] | None = None
        self._t: float | None = None
        self._clear_at = self._check_at = 0.0
        self._damaged_at = -float("inf")

    def arrived(self, frame: Frame) -> None:
        if self._t is None or frame.t < self._t:
            self._clear_at = self._check_at = frame.t
            self._damaged_at = -float("inf")
        elif not frame.after_damage:
            self._steps.append(frame.t - self._t)
        self._t = frame.t
        if frame.after_damage:
            self._damaged_at = frame.t

    def silenced(self) -> None:
        self.troubles, self.glare, self._t = (Trouble.NO_PICTURE,), (), None

    def seen(self, frame: Frame, view: View, of_game: Mapping[Trouble, bool]) -> None:
        """Update the troubles after a frame. `of_game` holds those that only the game can tell."""
        self._sights.append(view.visibility)
        if frame.t >= self._check_at and view.visibility in (Visibility.CLEAR, Visibility.LOST):
            self._check_aim(frame, view)
        self._time_hands(frame.t, view.raw)
        usual = max(_WHY, key=self._sights.count)
        was_slow = Trouble.SLOW_CAMERA in self.troubles
        has_few_frames = len(self._steps) >= _LEAST_STEPS and median(self._steps) > (_BRISK if was_slow else SLOW_STEP)
        is_sped_up = (median(self._reaches) if was_slow else sorted(self._reaches)[-2]) < _TIME_LAPSE
        found = {
            _WHY[usual]: frame.t - self._clear_at >= _SILENT_AFTER[usual],
            **of_game,
            Trouble.SLOW_CAMERA: has_few_frames or is_sped_up,
            Trouble.DAMAGED: frame.t - self._damaged_at < _DAMAGE_SHOWN,
        }
        self.troubles = tuple(trouble for trouble in Trouble if found.get(trouble) or trouble in self._of_aim)

    def _time_hands(self, t: float, raw: RawReading | None) -> None:
        if raw is None:
            self._hidden_at = t if self._hidden_at is None else self._hidden_at
            return
        things = np.stack([raw.pawns.present, raw.rings.present])
        if self._things is not None and self._hidden_at is not None and np.abs(things - self._things).max() > SURE:
            self._reaches.append(abs(t - self._hidden_at))
        self._things, self._clear_at, self._hidden_at = things, t, None

    def _check_aim(self, frame: Frame, view: View) -> None:
        """A trouble comes or goes only when two checks in a row agree."""
        now, glare = advice.troubles(self._reference, frame.picture, view.raw)
        if self._lately is not None:
            votes = [*now, *self._lately, *self._of_aim]
            self._of_aim = [trouble for trouble in Trouble if votes.count(trouble) >= _MAJORITY]
        self.glare = tuple(index + 1 for index in glare) if Trouble.GLARE in self._of_aim else ()
        calm = self._lately is not None and set(now) == set(self._of_aim)
        self._lately, self._check_at = now, frame.t + (_CHECK_CALM_EVERY if calm else _CHECK_EVERY)
