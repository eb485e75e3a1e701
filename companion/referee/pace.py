"""How long this table takes over things. It is learned while watching, and begins anew with a restart."""

import statistics
from collections import deque
from collections.abc import Sized
from dataclasses import dataclass

USUAL_REACH = 2.0
"""Seconds for which a move hides the board, until the table has shown its own pace."""
_REACHES_KEPT, _WAITS_KEPT = 15, 30
"""The latest of each are the table's pace. Judged."""
_FEWEST_WAITS = 5
"""With fewer, no wait is known to be long and no pause to be short. Judged."""
_SHORTEST_LULL, _LULL_MARGIN = 1.5, 1.15
"""A lull lasts so many seconds at least, and outlasts the waits that are so many times shorter. Judged."""
_USUAL_WAIT, _LONG_THINK = 0.25, 0.06
"""The chance of so long a wait from which it is no lull; and the least, since anybody may stop and think. Judged."""
_HASTE_MARGIN, _HASTY_PAUSES = 0.8, 0.05
"""A card comes in haste after less than this share of the table's pauses, but for that share of them. Judged."""
_INTERRUPTED = 0.5
"""Seconds without a view of the table that end a wait. Judged."""


@dataclass
class _Wait:
    """From a card until the next hand comes."""

    began: float
    ended: float
    is_for_a_move: bool
    """Whether the card is likeliest one that has yet to be played."""
    chance: float = 1.0
    """That it lasts so long if the card is yet to be played, as far as that has been said."""

    @property
    def seconds(self) -> float:
        return self.ended - self.began


def _rank(beyond: int, times: Sized) -> float:
    """A conformal p-value: the chance of a time with only so many of the table's own beyond it, whatever their law."""
    return (1 + beyond) / (1 + len(times))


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
        hasty = int(_HASTY_PAUSES * len(self._pauses))
        if len(self._pauses) < _FEWEST_WAITS or seconds >= _HASTE_MARGIN * sorted(self._pauses)[hasty]:
            return None
        return _rank(hasty, self._pauses)

    def lull(self, t: float) -> float | None:
        """Board and pile lie open. If that has just grown less likely for an unplayed card, returns by what factor."""
        wait = self._wait
        if wait is None or not 0 <= t - wait.ended <= _INTERRUPTED:
            return None
        wait.ended = t
        if len(self._waits) < _FEWEST_WAITS or wait.seconds < _SHORTEST_LULL:
            return None
        as_long = sum(_LULL_MARGIN * seconds > wait.seconds for seconds in self._waits)
        chance = max(_LONG_THINK, _rank(as_long, self._waits))
        if chance >= min(_USUAL_WAIT, wait.chance):
            return None
        factor, wait.chance = chance / wait.chance, chance
        return factor
