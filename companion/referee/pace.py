"""How long this table takes over things. It is learned while watching, and begins anew with a restart."""

import statistics
from collections import deque
from dataclasses import dataclass

USUAL_REACH = 2.0
"""Seconds for which a move hides the board, until the table has shown its own pace."""
_REACHES_KEPT, _WAITS_KEPT = 15, 30
"""The latest of each are the table's pace. Judged."""
_FEWEST_WAITS = 5
"""With fewer, no wait is known to be long. Judged."""
_SHORTEST_LULL, _LULL_MARGIN = 1.5, 1.15
"""A lull lasts so many seconds at least, and so many times as long as the table's long waits. Judged."""
_LONG_THINKS = 0.05
"""The share of waits that may be longer than a lull."""
_LEAST_CHANCE = 0.05
"""That a lull is only thinking: anybody may stop and think. Judged."""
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


class Pace:
    def __init__(self) -> None:
        self._reaches = deque([USUAL_REACH], _REACHES_KEPT)
        self._waits: deque[float] = deque(maxlen=_WAITS_KEPT)
        self._wait: _Wait | None = None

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

    def lull(self, t: float) -> float | None:
        """Board and pile lie open. If the wait has just become a lull, returns its chance for a card yet to be played.

        That is a conformal p-value: the wait's rank among this table's own, whatever their distribution.
        """
        wait = self._wait
        if wait is None or not 0 <= t - wait.ended <= _INTERRUPTED:
            return None
        wait.ended = t
        if wait.was_lull or len(self._waits) < _FEWEST_WAITS:
            return None
        longer = int(_LONG_THINKS * len(self._waits))
        if wait.seconds < max(_SHORTEST_LULL, _LULL_MARGIN * sorted(self._waits)[-1 - longer]):
            return None
        wait.was_lull = True
        return max(_LEAST_CHANCE, (1 + longer) / (1 + len(self._waits)))
