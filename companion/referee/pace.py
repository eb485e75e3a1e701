"""How long this table takes over things. It is learned while watching, and begins anew with a restart."""

import statistics
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

USUAL_REACH = 2.0
"""Seconds for which a move hides the board, until the table has shown its own pace."""
_REACHES_KEPT, _WAITS_KEPT = 15, 30
"""The latest of each are the table's pace. Judged."""
_FEWEST_WAITS = 5
"""With fewer, no wait is known to be long and no pause to be short. Judged."""
_SHORTEST_LULL, _LULL_MARGIN = 1.5, 1.15
"""A lull lasts so many seconds at least, and so many times as long as the table's long waits. Judged."""
_HASTE_MARGIN = 0.8
"""A card comes in haste after less than this share of the table's short pauses. Judged."""
_OUTLIERS = 0.05
"""The share of waits that may be longer than a lull, and of pauses that may be shorter than haste."""
_INTERRUPTED = 0.5
"""Seconds without a view of the table that end a wait. Judged."""


@dataclass
class _Wait:
    """From a card until the next hand comes."""

    began: float
    ended: float
    is_for_a_move: bool
    """Whether the card is likeliest one that has yet to be played."""
    was_lull: bool = False

    @property
    def seconds(self) -> float:
        return self.ended - self.began


def _tail(times: Iterable[float], *, longest: bool) -> tuple[float, float] | None:
    """The time beyond which lie only outliers, and the chance that one more does. None if too few are known.

    That chance is a conformal p-value: a rank among this table's own times, whatever their distribution.
    """
    ranked = sorted(times, reverse=longest)
    beyond = int(_OUTLIERS * len(ranked))
    return (ranked[beyond], (1 + beyond) / (1 + len(ranked))) if len(ranked) >= _FEWEST_WAITS else None


class Pace:
    def __init__(self) -> None:
        self._reaches = deque([USUAL_REACH], _REACHES_KEPT)
        self._waits: deque[float] = deque(maxlen=_WAITS_KEPT)
        self._wait: _Wait | None = None
        self._pauses: deque[float] = deque(maxlen=_WAITS_KEPT)

    @property
    def usual_reach(self) -> float:
        return statistics.median_high(self._reaches)

    def see_reach(self, seconds: float) -> None:
        """A move has hidden the board for so long."""
        self._reaches.append(seconds)

    def see_card(self, t: float, *, to_be_played: bool) -> None:
        if self._wait and self._wait.is_for_a_move:
            self._waits.append(self._wait.seconds)
        self._wait = _Wait(t, t, to_be_played)

    def see_pause(self, seconds: float) -> None:
        """So long after a move, a hand came to the pile with the card for the next."""
        self._pauses.append(seconds)

    def haste(self, seconds: float) -> float | None:
        """If a card that comes so soon after a move is in haste, returns its chance for one yet to be played."""
        tail = _tail(self._pauses, longest=False)
        return tail[1] if tail and seconds < _HASTE_MARGIN * tail[0] else None

    def lull(self, t: float) -> float | None:
        """Board and pile lie open. If that has just become a lull, returns its chance for a card yet to be played."""
        wait = self._wait
        if wait is None or not 0 <= t - wait.ended <= _INTERRUPTED:
            return None
        wait.ended = t
        tail = None if wait.was_lull else _tail(self._waits, longest=True)
        if tail is None or wait.seconds < max(_SHORTEST_LULL, _LULL_MARGIN * tail[0]):
            return None
        wait.was_lull = True
        return tail[1]
