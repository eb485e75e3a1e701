"""Cut the stream of observations into segments, and filter the model through them. Nothing else keeps a clock.

The latest rest stays open until the next begins, and is weighed anew with each reading of it: readings of one rest are
no independent evidence.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from companion.referee import search
from companion.referee.behaviour import Table
from companion.referee.cues import Card
from companion.referee.evidence import Evidence
from companion.referee.search import Path
from companion.referee.segment import AT_REST, PATIENCE, Explanation, Segment, Timed
from companion.referee.state import State, Stay

_UNNOTICED_GAP = 0.006
"""The probability that a segment hides as much as a lost view does."""

TimedBeam = list[Path[Timed]]


def _is_unexplained(segment: Segment, best: Path[Timed]) -> bool:
    """Return whether even the best history is far-fetched, or takes a change in the picture for a misreading."""
    evidence, standing, rare = segment.evidence, best.state.state.now.standing, math.log(_UNNOTICED_GAP)
    assert evidence
    repeated = evidence.fit_where_unchanged(standing, segment.earlier) if segment.earlier else 0
    return (best.log_p < 3 * rare and not segment.cards) or evidence.fit(standing) - repeated < rare / 2


class Tracker:
    def __init__(self, table: Table, states: list[tuple[float, State]], t: float) -> None:
        """Begin from these states with their probabilities. The table may have gone on by the first reading."""
        self.table, self.seen_until = table, t - PATIENCE
        paths = (Path(math.log(p), Timed(state, self.seen_until), table.habits.counts) for p, state in states)
        self._settled = search.normalised(paths)
        self._open: list[tuple[Segment, TimedBeam]] = []
        """The segments since the hand came that led to the latest rest, each with the beam after it."""
        self._waiting: list[Card] = []
        """The cards that have come since a hand hid the board."""

    @property
    def rest(self) -> Segment | None:
        """The segment that ended with the latest rest."""
        return self._open[0][0] if self._open else None

    @property
    def latest(self) -> TimedBeam:
        """The beam after the latest segment. It is the same object until there is news."""
        return self._open[-1][1] if self._open else self._settled

    def beam(self) -> list[Path[State]]:
        """Return the posterior at the time when the board was last seen."""
        table, t = self.table, self.seen_until
        return search.normalised(
            Path(log_p + math.log(min(1, timed.lasting(table, t))), timed.state, counts, factors)
            for log_p, timed, counts, factors in self.latest
        )

    def see_card(self, card: Card, *, is_board_in_view: bool) -> None:
        if is_board_in_view and self._open:
            self._add_card(card)
        else:
            self._waiting.append(card)

    def _add_card(self, card: Card) -> None:
        assert card.seen and self.rest
        if len(self._open) == 1 and card.seen.since < self.rest.end:
            # The pile was already covered when the hand left the board, so the card may be older than the rest.
            self._weigh([replace(self.rest, cards=(*self.rest.cards, card))])
        else:
            segment = Segment(card.seen.since, card.seen.t, cards=(card,))
            self._open.append((segment, self._after(self.latest, segment)))

    def see_board(self, evidence: Evidence, t: float, *, gap: bool) -> None:
        rest, since, self.seen_until = self.rest, self.seen_until, t
        if rest and rest.evidence and not gap and t - since < AT_REST and rest.evidence.looks_like(evidence):
            if evidence is not rest.evidence and self._would_change(rest.evidence, evidence):
                self._weigh([replace(rest, evidence=evidence), *(segment for segment, _ in self._open[1:])])
            cards, self._waiting = self._waiting, []
            for card in cards:
                self._add_card(card)
            return
        self._settle()
        earlier, cards, self._waiting = rest.evidence.board if rest and rest.evidence else None, self._waiting, []
        self._weigh([Segment(since, t, evidence, earlier, tuple(cards), gap)])

    def _would_change(self, old: Evidence, new: Evidence) -> bool:
        """Return whether a new reading of the same rest would double or halve the odds of some history."""
        standings = {path.state.state.now.standing for path in self.latest}
        standings |= {new.as_seen(standing) for standing in standings}
        return bool(np.ptp([new.fit(standing) - old.fit(standing) for standing in standings]) > math.log(2))

    def _settle(self) -> None:
        """Close the latest rest, and learn the table's habits from all that has been seen."""
        habits = self.table.habits
        self._settled = [path._replace(counts=habits.aged(path.counts)) for path in self.latest]
        weights = np.exp([path.log_p for path in self._settled])
        habits.learn(weights @ np.array([path.counts for path in self._settled]))

    def _weigh(self, segments: list[Segment]) -> None:
        self._open = []
        for segment in segments:
            self._open.append((segment, self._after(self.latest, segment)))

    def _after(self, beam: TimedBeam, segment: Segment) -> TimedBeam:
        later = self._advanced(beam, segment)
        if segment.evidence and not segment.gap and _is_unexplained(segment, later[0]):
            # Whole turns may have gone by faster than the model allows. That is searched only if nothing else fits.
            unseen = self._advanced(beam, replace(segment, gap=True))
            later += [path._replace(log_p=path.log_p + math.log(_UNNOTICED_GAP)) for path in unseen]
        return search.normalised(later)[: search.BEAM_SIZE]

    def _advanced(self, beam: TimedBeam, segment: Segment) -> TimedBeam:
        explanation, habits, begun = Explanation(self.table, segment), self.table.habits, []
        for log_p, timed, counts, _ in beam:
            # The board lay in view until the segment's start, and nothing happened on it.
            lasting = min(1, timed.lasting(self.table, segment.start))
            timed = explanation.begun(timed._replace(survived=timed.survived * lasting))
            begun.append(Path(log_p + math.log(lasting) + timed.refund, timed, counts))
        return search.advance(begun, explanation, lambda path: habits.tally(path.counts, path.factors))

    def plain_new_cards(self) -> list[Card]:
        """Return the cards that have come under a hand, up to the first that may be no new card."""
        doubtful = (index for index, card in enumerate(self._waiting) if not card.is_plainly_new)
        return self._waiting[: next(doubtful, None)]

    def is_owed_a_card(self) -> bool:
        return search.mass(self.latest, lambda timed: timed.state.stay is Stay.OWING) > 1 / 2

    def cards(self) -> list[Card]:
        """Return the cards that the likeliest history takes to have been drawn, and those that it has yet to weigh."""
        return self.latest[0].state.state.cards + self._waiting

    def forget(self, keeps: Callable[[State], State | None]) -> bool:
        """Shorten every history, and drop those that `keeps` refuses. Do nothing if it refuses a likeliest one."""
        beams = [self._settled, *(beam for _, beam in self._open)]
        if not all(keeps(beam[0].state.state) for beam in beams):
            return False
        for beam in beams:
            kept = ((path, keeps(path.state.state)) for path in beam)
            beam[:] = search.normalised(p._replace(state=p.state._replace(state=state)) for p, state in kept if state)
        return True
