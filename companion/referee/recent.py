"""What the table was seen to do lately. The beam forgets a move that was taken back, and how long anything stood."""

import math
from typing import NamedTuple

from companion.game.carries import Carry
from companion.game.game import Game
from companion.referee.hypothesis import Hypothesis, Standing, Step
from companion.referee.setting import Interval
from companion.referee.tracker import Rest
from companion.referee.waits import Wait
from companion.rules.terms import Verdict


class _Unsure(NamedTuple):
    """A move that stood for a while, and could not be checked."""

    carry: Carry
    moves_before: int
    until: float


class Recent:
    def __init__(self) -> None:
        self.since = 0.0
        """When the likeliest outcome was first seen."""
        self.came_in = self.came_in_before = Interval(0, 0)
        """The intervals that led to it, and to the last outcome that the record agreed with before."""
        self.shown_before = math.inf
        """Seconds for which the pawns were seen as they stood before they last changed."""
        self._outcome: tuple[Standing, Standing] | None = None
        self._interruptions: dict[float, float] = {}
        """When a hand hid that outcome, and for how many seconds."""
        self._shown: tuple[Standing, float, float] | None = None
        """Where the pawns are seen, from when and until when."""
        self._stood_for = math.inf
        """Seconds for which the pawns last stood as they are recorded, before they left."""
        self._changed: Carry | None = None
        """The latest move that took the place of one which had passed, and was more than a hop or a trial."""
        self._unsure: _Unsure | None = None
        self._withdrawn: _Unsure | None = None
        """The latest such move that the record still has, and the latest that it has lost."""
        self.moves_before_gap: int | None = None
        """How many the record had when the camera last did not watch: in a pause, say, or before a restart."""

    @property
    def hidden_for(self) -> float:
        """Seconds, `since` the outcome was first seen."""
        return sum(self._interruptions.values())

    def see_shown(self, shown: Standing, t: float) -> None:
        before, began, ended = self._shown or (shown, -math.inf, t)
        if shown != before:
            self.shown_before, began = ended - began, t
        self._shown = shown, began, t

    def see_outcome(self, game: Game, best: Hypothesis, rest: Rest) -> None:
        if self._outcome != (outcome := (best.standing, best.state.shown)):
            if self._outcome == (Standing.of(game.standing),) * 2:
                self._stood_for, self.came_in_before = rest.interval.start - self.since, self.came_in
            self._outcome, self.since, self.came_in = outcome, rest.seen_until, rest.interval
            self._interruptions = {}
        elif rest.interval.start >= self.since:
            self._interruptions[rest.interval.start] = rest.interval.end - rest.interval.start

    def see_change(self, told: tuple[Step, ...], hypothesis: Hypothesis) -> None:
        history = hypothesis.history
        if not told or len(told) != len(history) or told[-1].carry == history[-1].carry:
            return
        if self._stood_for >= Wait.TRIAL or not history[-1].has_a_read_card:
            self._changed = history[-1].carry

    def see_record(self, game: Game, t: float) -> None:
        last = game.dispute or (game.played[-1].move if game.played else None)
        carry, moves_before = last and last.carry, len(game.played) - 1
        if self._unsure and self._unsure.moves_before >= moves_before and self._unsure.carry != carry:
            self._withdrawn, self._unsure = self._unsure._replace(until=t), None
        if game.dispute and self._unsure and self._unsure.carry == carry:
            # A table that mends a move once it is called knows no more than the referee.
            self._unsure = None
        if last and carry and last.verdict is Verdict.UNSURE and t - self.since >= Wait.TRIAL:
            self._unsure = _Unsure(carry, moves_before, t)

    def see_tap(self) -> None:
        """The table has said what happened."""
        self._unsure = self._withdrawn = None

    def casts_doubt(self, best: Hypothesis, moves_before: int, *, is_recorded: bool) -> bool:
        """Whether the table has just mended something, and so knows more against the record than the referee does."""
        step = best.history[-1]
        if is_recorded and self._changed == step.carry:
            return True
        if self._withdrawn is None or moves_before > self._withdrawn.moves_before + 1:
            return False
        if best.is_out_of_turn or not step.has_a_read_card:
            return True
        # A card is plainly this move's own if it was laid after the mending, and the board was seen once more.
        times = [card.seen.t for card in step.cards if card and card.seen]
        has_its_own_card = all(self._withdrawn.until < t <= self.came_in.start for t in times)
        return moves_before <= self._withdrawn.moves_before and not has_its_own_card
