"""The observation model and the model of time: how well each act of the table explains one segment of the stream.

A segment is a time in which a hand hides the board, with the reading that ends it and the cards that were reported
meanwhile; or it is one card that comes while the board is in view.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from companion.referee import unforeseen
from companion.referee.behaviour import Behaviour, Odds, Sign, Table
from companion.referee.cues import Card
from companion.referee.evidence import Evidence
from companion.referee.search import Factor
from companion.referee.state import Standing, State
from vision.observations import BoardObservation

GLIMPSE = 0.09
"""The seconds from one frame to the next, at least. A rest of one frame may show a finger as a pawn."""
AT_REST = 0.45
"""A hand takes more seconds than this to move a pawn, and a pawn or ink that shows for less may be gone again."""
PATIENCE = 3.0
"""The referee waits at most this many seconds for a pawn to be put back or a doubt to pass."""
_UNFORESEEN = 3e-4
"""The probability, at each act, that something happens for which the model has no row."""
_UNFORESEEN_IN_A_GAP = 0.1
"""The same if play has gone on while the view was lost."""
_REPEATED = 0.85
"""A misreading repeats while a space looks the same, so this share of its misfit is not counted again."""
_MOST_CARRIES = 4
"""At most this many moves are assumed under one hand, besides those whose cards were seen."""
_STILL_TO_PAY = 0.2
"""The acts that explain a misfit cost at least about this share of it. This guides the search."""


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    evidence: Evidence | None = None
    """The reading at its end, or None if the board was in view throughout."""
    earlier: BoardObservation | None = None
    """The reading before its start."""
    cards: tuple[Card, ...] = ()
    """The last of them may have been laid after `end`."""
    gap: bool = False
    """The view was lost, so whole turns may have been missed, in an unknown time."""


class Timed(NamedTuple):
    """A state, with the clock that makes the model semi-Markov."""

    state: State
    clock: float
    """When the latest act was made."""
    survived: float = 1.0
    """The probability that its stay has lasted so far. The path's probability includes it."""
    cards: int = 0
    """How many of the segment's cards it has explained."""
    is_read: bool = True
    """Whether it has explained the segment's reading."""
    is_unseen: bool = False
    """The latest act showed nothing, or a hand hid it. Such an act is assumed only when a later one shows."""
    carries: int = 0
    """How many times a pawn was carried under the present hand."""
    refund: float = 0.0
    """The log-probability that it was given in advance, for a misreading that repeats."""

    def lasting(self, table: Table, t: float) -> float:
        """Return the probability of no further act until then."""
        return table.habits.durations[self.state.stay].survival(t - self.clock) / self.survived


class Timing(NamedTuple):
    """An act that begins at some time within a window."""

    chance: float
    """The probability that the stay before it ends in that window."""
    began: float
    """The time from which the clock goes on, in place of the whole distribution."""
    until: float
    """The end of the window."""
    factor: Factor
    ending: float = 0.0
    """For a pawn, the density of the hand's leaving just at the window's end."""


Steps = Iterator[tuple[float, Timed, tuple[Factor, ...]]]


class Explanation:
    """Scores the acts of one segment for the search."""

    def __init__(self, table: Table, segment: Segment) -> None:
        self._table, self._segment, self._rates = table, segment, table.habits.rates
        self._reach = table.habits.durations["reach"]
        self._idle = self._rates["hand over the board"]["leaves it as it is"] / self._reach.median
        # A move in a gap costs less, since neither its time nor its card counts.
        self._to_pay = _STILL_TO_PAY / 3 if segment.gap else _STILL_TO_PAY
        self._refunds: dict[Standing, float] = {}
        self._behaviours: dict[tuple[int, bool], Behaviour] = {}

    def begun(self, timed: Timed) -> Timed:
        """Return a state of the segment before as one of this."""
        is_read, refund = self._segment.evidence is None, self._refund(timed.state.now.standing)
        return Timed(timed.state, timed.clock, timed.survived, is_read=is_read, refund=refund)

    def _refund(self, standing: Standing) -> float:
        """Return the part of a misfit that the reading before has already cost."""
        evidence, earlier = self._segment.evidence, self._segment.earlier
        if evidence and earlier and standing not in self._refunds:
            self._refunds[standing] = -_REPEATED * evidence.fit_where_unchanged(standing, earlier)
        return self._refunds.get(standing, 0.0)

    def stage(self, timed: Timed) -> Hashable:
        return timed.cards, timed.is_read, timed.carries

    def is_end(self, timed: Timed) -> bool:
        return timed.is_read and timed.cards == len(self._segment.cards)

    def outlook(self, timed: Timed) -> float:
        evidence = self._segment.evidence
        if not self.is_end(timed):
            misfit = evidence.fit(timed.state.now.standing) if evidence and not timed.is_read else 0
            return self._to_pay * misfit - (len(self._segment.cards) - timed.cards) - (not timed.is_read)
        # A state that cannot last must not crowd out those that will replace it.
        return math.log(timed.lasting(self._table, self._segment.end + PATIENCE)) if timed.state.is_passing else 0.0

    def is_protected(self, timed: Timed) -> bool:
        """Keep a share of the beam for innocent explanations that can last."""
        state = timed.state
        return not state.open or (state.story[-1].is_move and not state.story[-1].is_slip)

    def key(self, timed: Timed) -> Hashable:
        return timed.state.key

    def _behaviour(self, timed: Timed) -> Behaviour:
        segment, which = self._segment, (timed.cards, timed.is_read)
        if which not in self._behaviours:
            card = segment.cards[timed.cards] if timed.cards < len(segment.cards) else None
            evidence, blind = None if timed.is_read else segment.evidence, segment.gap and not timed.is_read
            carries = evidence.carries if evidence else lambda _: []
            self._behaviours[which] = Behaviour(self._table, card, carries, self._promise if evidence else None, blind)
        return self._behaviours[which]

    def _promise(self, standing: Standing) -> float:
        assert self._segment.evidence
        fit = self._segment.evidence.fit(standing)
        hidden = 1 if self._segment.gap else self._rates["pawn"]["is hidden until the next act"]
        return max(math.exp(fit), hidden * math.exp(self._to_pay * fit))

    def steps(self, timed: Timed, least: float) -> Steps:
        segment, state, behaviour = self._segment, timed.state, self._behaviour(timed)
        card = behaviour.card.seen if behaviour.card else None
        may_read = not timed.is_read and (card is None or card.t > segment.end)
        if may_read and not timed.is_unseen:
            yield from self._idle_hand(timed)
        if card is None and segment.evidence and not segment.gap and segment.evidence.is_plain(state.now.standing):
            # Nothing is left to explain.
            return
        seen = None if timed.is_read or not segment.evidence else segment.evidence.as_seen(state.now.standing)
        has_played = seen != state.now.standing or (state.last is not None and not state.last.rested)
        surprise = _UNFORESEEN_IN_A_GAP if behaviour.blind and has_played else _UNFORESEEN
        timings: dict[Sign, Timing | None] = {}
        # Each card and reading that is still to be explained costs at least a factor of e.
        odds = Odds(1, least * math.exp(len(segment.cards) - timed.cards + (not timed.is_read and not segment.gap)))
        for odds, later, sign in unforeseen.acts(behaviour, state, seen, surprise, odds):  # noqa: B020
            if sign not in timings:
                timings[sign] = self._timing(timed, sign)
            if not (timing := timings[sign]):
                continue
            if sign is Sign.PAWN and may_read and not segment.gap:
                yield from self._set_down(timed, odds, later, timing)
            for chance, unread, factors in self._unwatched(timed, odds, later, sign, timing):
                yield chance, unread, factors
                if may_read and segment.gap and sign is not Sign.CARD:
                    # A gap may end after any act.
                    yield from self._read(unread, chance, factors)

    def _likelihood(self, state: State) -> float:
        assert self._segment.evidence
        return math.exp(self._segment.evidence.fit(state.now.standing))

    def _read(self, timed: Timed, chance: float, factors: tuple[Factor, ...]) -> Steps:
        """The hand has gone, and the board is read."""
        state = timed.state
        # The refund is lost where the pawns have since come to fit.
        fit = self._likelihood(state) * math.exp(min(0, self._refund(state.now.standing) - timed.refund))
        if state.story and not state.story[-1].rested:
            state = state._replace(story=(*state.story[:-1], state.story[-1]._replace(rested=True)))
        read = Timed(state, timed.clock, timed.survived, timed.cards)
        yield chance * fit, read, (*factors, ("picture", "", fit))

    def _idle_hand(self, timed: Timed) -> Steps:
        """The hand leaves with no further act."""
        segment = self._segment
        if segment.gap:
            yield from self._read(timed._replace(clock=segment.end, survived=1.0), 1.0, ())
            return
        lasting = timed.lasting(self._table, segment.end)
        factors = ("hand over the board", "leaves it as it is", self._idle), ("no act", "", lasting)
        yield from self._read(timed._replace(survived=timed.survived * lasting), self._idle * lasting, factors)

    def _set_down(self, timed: Timed, odds: Odds, later: State, timing: Timing) -> Steps:
        """The hand leaves as it has carried a pawn, so that act ends with the segment."""
        end, rates = self._segment.end, self._rates
        density = timing.ending
        seen = rates["pawn"]["is seen at rest"] * rates["hand over the board"]["carries a pawn"]
        if (chance := odds.chance * timing.chance * density * seen) and self._likelihood(
            later
        ) * odds.chance > odds.least:
            factors: tuple[Factor, ...] = (
                timing.factor,
                ("reach", end - timing.began, density),
                ("pawn", "is seen at rest", seen),
                ("hand over the board", "carries a pawn", 1.0),
            )
            # The pawn came down a little before the hand had gone.
            down = max(timing.began, end - self._reach.median / 3)
            yield from self._read(
                Timed(later, down, 1.0, timed.cards, refund=timed.refund), chance, odds.factors + factors
            )

    def _window(self, timed: Timed, sign: Sign) -> tuple[float, float]:
        """Return the times between which the next act began."""
        segment = self._segment
        card = segment.cards[timed.cards].seen if timed.cards < len(segment.cards) else None
        first = max(timed.clock, segment.end if timed.is_read and segment.evidence else -math.inf)
        last = min(card.t if card else math.inf, math.inf if timed.is_read else segment.end)
        if sign is Sign.CARD and card:
            # A card that was reported is always given a moment in which it can have come.
            return max(first, card.since), max(last, first + GLIMPSE, card.since + GLIMPSE)
        return max(first, segment.start) if sign is Sign.PAWN else first, last

    def _timing(self, timed: Timed, sign: Sign) -> Timing | None:
        """Return when the next act began, if there was time for it. In a gap any time will do."""
        segment, stay = self._segment, timed.state.stay
        if segment.gap and not timed.is_read:
            return Timing(1.0, segment.end, segment.end, ("gap", "", 1.0))
        (first, last), duration = self._window(timed, sign), self._table.habits.durations[stay]
        if first >= last or (sign is Sign.PAWN and timed.is_read):
            return None
        early, late = duration.survival(first - timed.clock), duration.survival(last - timed.clock)
        began = min(timed.clock + duration.lasting((early + late) / 2), (first + last) / 2)
        if sign is Sign.PAWN and timed.clock < segment.start:
            # The hand has come for this act.
            began = first
        chance = (early - late) / timed.survived
        ending = self._ending(timed, first, last) / (early - late) if sign is Sign.PAWN and chance else 0
        return Timing(chance, began, last, (stay, began - timed.clock, chance), ending)

    def _ending(self, timed: Timed, first: float, last: float) -> float:
        """Convolve the stay with the reach that follows it, over four slices of this window."""
        duration, width = self._table.habits.durations[timed.state.stay], (last - first) / 4
        left = [duration.survival(first + index * width - timed.clock) for index in range(5)]
        return sum((left[i] - left[i + 1]) * self._reach.density(last - first - (i + 1 / 4) * width) for i in range(4))

    def _unwatched(self, timed: Timed, odds: Odds, later: State, sign: Sign, timing: Timing) -> Steps:
        """The act is followed by another before the board is read, or is a card that comes after the reading."""
        segment, cards = self._segment, timed.cards + (sign is Sign.CARD)
        t, chance, factors = timing.began, odds.chance * timing.chance, (*odds.factors, timing.factor)
        if sign is Sign.PAWN and not segment.gap:
            hidden = self._rates["pawn"]["is hidden until the next act"] * (1 - self._reach.survival(timing.until - t))
            chance, factors = chance * hidden, (*factors, ("pawn", "is hidden until the next act", hidden))
            t = min(t + self._reach.median, (t + timing.until) / 2)
        if chance and (sign is not Sign.PAWN or timed.carries < _MOST_CARRIES + len(segment.cards)):
            carries = timed.carries + (sign is Sign.PAWN)
            known_until = timing.until if timed.is_read and cards == len(segment.cards) else segment.start
            survived = self._table.habits.durations[later.stay].survival(known_until - t)
            yield (
                chance * survived,
                Timed(later, t, survived, cards, timed.is_read, sign is not Sign.CARD, carries, timed.refund),
                factors,
            )
