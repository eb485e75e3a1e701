"""Multi-hypothesis tracking (Reid 1979) of a game, as a beam search with merging of equal states.

The board alternates between rests and intervals under a hand. Each rest expands the beam once, best first, however
often it is read: readings of one rest are no independent evidence. Each card expands it too. The latest rest stays
open, and is weighed anew with each reading, until the next begins.
"""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from companion.game.carries import Carry
from companion.referee.behaviour import TIME_TO_MOVE, Behaviour
from companion.referee.cues import Card
from companion.referee.evidence import Evidence
from companion.referee.habits import CARD_TO_COME
from companion.referee.hypothesis import Excursion, Hypothesis, Standing, State, Step
from companion.referee.pace import Pace
from companion.referee.setting import Interval, Table
from companion.referee.ways import CONCEIVABLE
from companion.rules.terms import Player
from vision.observations import BoardObservation

BEAM_SIZE = 50
"""Hypotheses. Judged."""
_BEAM_WIDTH = 9.5
"""Nats below the best at which a hypothesis is dropped. Judged."""
_MOST_EXPANDED, _MOST_EXPANDED_AFTER_GAP = 150, 1500
"""Nodes in the search of one interval. They bound the work. Judged."""
_MOST_MOVES = 4
"""In one interval: a round of four players."""
_FURTHER_MOVE = 0.3
"""That a further move is made before the board is seen again. Judged."""
_CHEAPEST_MOVE, _PLAYED_ON, _LIKELIEST_EXCURSION = -2.5, -5.0, 0.1
"""Bounds for the search, in nats and as a chance. They are nearly always true."""
_EXPLAINED = -0.5
"""Nats of misfit below which a picture needs no further move. Judged."""
_VISIBLE, _HARMLESS = 0.3, -2.0
"""The least gain in fit, in nats: of an excursion, and of a lawful move that a later one may complete. Judged."""
_REPEATED = 0.85
"""A misreading repeats while a space looks the same, so this share of its misfit is not counted again. Judged."""
_FADED = -6.0
"""Nats below which a hypothesis that only loses with time is no longer weighed for each frame. Judged."""
_LONG_REST = 5.0
"""Seconds for which an excursion must be able to last, if it is to set the search's bound. Judged."""
_TWO_CARRIES, _THERE_AND_BACK = 1.4, 2.5
"""Usual reaches that it takes at least to shift a pawn twice; and to do so with a card laid in between. Judged."""
_GLIMPSE = 0.15
"""Seconds. A shorter rest is forgotten, unless it shows just the move that a card asks for. Judged."""


def normalised(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    """The beam, likeliest first."""
    ranked = sorted(hypotheses, key=lambda hypothesis: -hypothesis.log_p)[:BEAM_SIZE]
    kept = [hypothesis for hypothesis in ranked if hypothesis.log_p > ranked[0].log_p - _BEAM_WIDTH]
    total = ranked[0].log_p + math.log(sum(math.exp(hypothesis.log_p - ranked[0].log_p) for hypothesis in kept))
    return [Hypothesis(log_p - total, state, steps, factors) for log_p, state, steps, factors in kept]


def _is_fading(beam: list[Hypothesis]) -> bool:
    """Whether time alone can still change it."""
    return any(hypothesis.is_fleeting and hypothesis.log_p > _FADED for hypothesis in beam)


def merged(hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
    """Equal states add up, and keep the likeliest one's steps."""
    best: dict[object, Hypothesis] = {}
    for hypothesis in sorted(hypotheses, key=lambda hypothesis: -hypothesis.log_p):
        if (first := best.setdefault(key := hypothesis.state.key, hypothesis)) is not hypothesis:
            log_p = first.log_p + math.log1p(math.exp(hypothesis.log_p - first.log_p))
            best[key] = first._replace(log_p=log_p)
    return normalised(list(best.values()))


class _Node(NamedTuple):
    """A hypothesis part of the way through an interval."""

    hypothesis: Hypothesis
    undone: Excursion | None = None
    """The excursion that was put back at its start."""
    owes_move: bool = False
    """What it has assumed so far shows only in a move that follows."""
    moves: int = 0
    finished: frozenset[Player] = frozenset()
    """The players whose turns have ended in it."""
    excused: float = 0.0
    """Nats that it was let off at its start, for misreadings that only repeat."""

    @property
    def bound(self) -> float:
        """Nothing that follows from it is likelier, since an excuse only cancels a misfit."""
        return self.hypothesis.log_p - self.excused


class _Expansion:
    """Everything that may have happened in one interval, by branch and bound: no fit is above 0."""

    def __init__(self, behaviour: Behaviour, evidence: Evidence, earlier: BoardObservation | None = None) -> None:
        self._earlier = earlier
        self._excuses: dict[Standing, float] = {}
        self._behaviour, self._evidence, self._interval = behaviour, evidence, behaviour.interval
        self._after = [replace(behaviour, moves_before=moves) for moves in range(_MOST_MOVES)]
        self._found: list[Hypothesis] = []
        self._best = -math.inf
        self._open: list[tuple[float, int, _Node]] = []
        self._order = count()
        self._carries: dict[Standing, list[Carry]] = {}
        self._lawful: dict[State, list[tuple[Carry, float]]] = {}

    def of(self, beam: list[Hypothesis]) -> list[Hypothesis]:
        for hypothesis in beam:
            self._begin(hypothesis)
        for _ in range(_MOST_EXPANDED_AFTER_GAP if self._interval.gap or self._interval.is_long else _MOST_EXPANDED):
            if not self._open or -self._open[0][0] + _CHEAPEST_MOVE / 2 < self._best - _BEAM_WIDTH:
                break
            self._expand(heapq.heappop(self._open)[2])
        return self._found

    def _begin(self, hypothesis: Hypothesis) -> None:
        state, excursion, excused = hypothesis.state, hypothesis.state.excursion, self._excuse(hypothesis.state.shown)
        hypothesis = hypothesis.weighed("seen before", excused)
        self._offer(node := _Node(hypothesis, excused=excused))
        if self._evidence.fit(state.shown) > _EXPLAINED:
            return
        seen = self._evidence.as_seen(state.shown)
        if seen not in (state.standing, state.shown):
            self._offer(node._replace(hypothesis=self._behaviour.disorder(hypothesis, seen)))
        if excursion:
            self._push(node._replace(hypothesis=self._behaviour.put_back(hypothesis), undone=excursion))
            for later in self._behaviour.plays_on(hypothesis):
                self._push(node._replace(hypothesis=later, owes_move=True))
        else:
            heapq.heappush(self._open, (-node.bound, next(self._order), node))

    def _excuse(self, shown: Standing) -> float:
        """The part of its misfit that was already counted at the rest before."""
        if self._earlier and shown not in self._excuses:
            unchanged = self._evidence.fit_where_unchanged(shown, self._earlier, self._behaviour.table.position)
            self._excuses[shown] = -_REPEATED * unchanged
        return self._excuses.get(shown, 0.0)

    def _offer(self, node: _Node) -> None:
        """The interval may have ended here."""
        hypothesis, shown = node.hypothesis, node.hypothesis.state.shown
        if node.owes_move or (node.undone and shown == node.undone.standing):
            return
        fit = self._evidence.fit(shown)
        if hypothesis.log_p + fit < self._best - _BEAM_WIDTH:
            return
        if node.excused:
            # A history that comes round to the reading has no misreading to be excused for.
            hypothesis = hypothesis.weighed("not misread after all", min(self._excuse(shown) - node.excused, 0))
        if node.undone:
            hypothesis = hypothesis.weighed("instead", math.log(self._behaviour.instead(node.undone, hypothesis.state)))
        if node.moves:
            hypothesis = hypothesis.weighed("idle hand", math.log(self._behaviour.idling(hypothesis.state)))
        elif trial := node.undone or hypothesis.state.excursion:
            hypothesis = self._behaviour.unchanged(hypothesis, trial)
        self._found.append(hypothesis.weighed("picture", fit))
        # An excursion that cannot last must not crowd out what will replace it.
        excursion = hypothesis.state.excursion
        fades = max(excursion.habit.log_survival(_LONG_REST), -_BEAM_WIDTH / 2) if excursion else 0
        self._best = max(self._best, self._found[-1].log_p + fades)

    def _push(self, node: _Node) -> None:
        if node.bound < self._best - _BEAM_WIDTH:
            return
        self._offer(node)
        if node.moves < _MOST_MOVES and self._evidence.fit(node.hypothesis.state.standing) <= _EXPLAINED:
            heapq.heappush(self._open, (-node.bound, next(self._order), node))

    def _lawful_carries(self, state: State) -> Iterator[tuple[Carry, float]]:
        """Each with its gain in fit. Under a slow hand, a pawn seen one space on may have been brushed there."""
        was_slow = self._interval.end - self._interval.start > _TWO_CARRIES * self._interval.usual
        arrived = set(self._evidence.sighted) - state.standing.pawns if was_slow else set()
        for origin in state.movable:
            for to in self._behaviour.table.ways.of(state, origin):
                carry = Carry(state.turn, origin, to)
                may_go_on = isinstance(to, int) and (self._interval.gap or (to + 1, state.turn) in arrived)
                if to != origin and ((gain := self._evidence.gain(state.standing, carry)) > _HARMLESS or may_go_on):
                    yield carry, gain

    def _expand(self, node: _Node) -> None:
        behaviour, hypothesis, state = self._after[node.moves], node.hypothesis, node.hypothesis.state
        if node.moves and not self._interval.gap:
            hypothesis = hypothesis.weighed("further move", math.log(_FURTHER_MOVE))
        moved = node._replace(owes_move=False, moves=node.moves + 1)

        def finished(later: Hypothesis) -> frozenset[Player]:
            return node.finished if later.state.gift else node.finished | {state.turn}

        # With no card and no gap to show for it, a second turn must leave its own trace: else most cheats would pass.
        free = state.turn not in node.finished or self._interval.gap or bool(state.row)
        misfit = self._evidence.fit(state.standing)
        if state not in self._lawful:
            self._lawful[state] = list(self._lawful_carries(state))
        for carry, gain in self._lawful[state]:
            if free or self._is_evident(hypothesis, carry):
                for later in behaviour.moves(
                    hypothesis, carry, self._least(hypothesis, max(misfit + gain, _CHEAPEST_MOVE))
                ):
                    self._push(moved._replace(hypothesis=later, finished=finished(later)))
        for later in behaviour.passes(node.hypothesis, self._least(node.hypothesis, _CHEAPEST_MOVE)) if free else ():
            self._push(node._replace(hypothesis=later, owes_move=True, finished=finished(later)))
        for later in behaviour.discards(node.hypothesis):
            self._push(node._replace(hypothesis=later, owes_move=True))
        for carry in self._visible_carries(state.standing):
            fit = misfit + self._evidence.gain(state.standing, carry)
            # Only a slip is played on from, and that is rare.
            least = self._least(hypothesis, max(fit, _PLAYED_ON))
            if least < _LIKELIEST_EXCURSION:
                self._excursions(moved._replace(hypothesis=hypothesis), carry, fit, least)

    def _least(self, hypothesis: Hypothesis, fit: float) -> float:
        """The chance that a step needs to stay in the beam, if what follows it costs at least `fit`."""
        return math.exp(min(0, self._best - _BEAM_WIDTH - hypothesis.log_p - fit))

    def _is_evident(self, hypothesis: Hypothesis, carry: Carry) -> bool:
        """Whether the carry is of another pawn than that player's turn before, which did leave a trace."""
        earlier = next(step for step in reversed(hypothesis.steps) if step.carry and step.carry.player == carry.player)
        assert earlier.carry
        shows = self._evidence.gain(hypothesis.state.standing, carry) > _VISIBLE
        return shows and not earlier.is_pass and earlier.carry.to != carry.origin

    def _visible_carries(self, standing: Standing) -> list[Carry]:
        if standing not in self._carries:
            self._carries[standing] = self._evidence.carries(standing, _VISIBLE)
        return self._carries[standing]

    def _excursions(self, node: _Node, carry: Carry, fit: float, least: float) -> None:
        in_a_chain = node.moves > 1 and bool(node.hypothesis.state.gift)
        for later in self._after[node.moves - 1].excursions(node.hypothesis, carry, least):
            excursion = later.state.excursion
            # A chain ahead of its cards has been counted as one carry.
            if in_a_chain and excursion and excursion.habit is CARD_TO_COME:
                continue
            self._offer(node._replace(hypothesis=later))
            # A slip and the next move may both be made under one hand.
            if excursion and excursion.habit.is_slip and fit <= _EXPLAINED:
                for stood in self._behaviour.plays_on(later):
                    self._push(node._replace(hypothesis=stood, owes_move=True, finished=node.finished | {carry.player}))


class Laid(NamedTuple):
    """A card, with the time since the board was last seen."""

    card: Card
    interval: Interval


class Untimely(NamedTuple):
    """The latest card came in haste, or no hand has come for it: with this chance, if it is yet to be played."""

    chance: float


@dataclass
class Rest:
    """A time in which the pawns stand still."""

    interval: Interval
    """The one before it."""
    evidence: Evidence
    seen_until: float
    news: list[Laid | Untimely] = field(default_factory=list)
    """Of the pile, since it began."""
    relied_on: bool = False
    """Whether the record rests on it or the next rest bears it out, so that it must not be forgotten."""


class Tracker:
    def __init__(self, table: Table, beam: list[Hypothesis], pace: Pace | None = None) -> None:
        self.table, self._pace = table, pace or Pace()
        self.rest: Rest | None = None
        self.cards: deque[Card] = deque(maxlen=_MOST_MOVES)
        """The latest that were seen, whatever the histories make of them."""
        self.spent: Card | None = None
        """One that may have been played without a trace: a hand stayed long after it came, and changed nothing."""
        self._settled = self._open = merged(beam)
        """The beam as the rest before left it, and as the open rest and its cards make it."""
        self._earlier: BoardObservation | None = None
        self._earlier_until = self._last_card = self._moved_at = self._shown_since = -math.inf
        self._visits: deque[float] = deque(maxlen=_MOST_MOVES)
        self._aged: tuple[float, list[Hypothesis]] | None = None

    @property
    def beam(self) -> list[Hypothesis]:
        """With each excursion weighed by how long it has lasted."""
        until = self.rest.seen_until if self.rest else self._earlier_until
        if self._aged is None or (self._aged[0] != until and _is_fading(self._aged[1])):
            self._aged = until, self._at(until)
        return self._aged[1]

    def _at(self, t: float) -> list[Hypothesis]:
        return normalised([self._survived(hypothesis, t) for hypothesis in self._open])

    def _survived(self, hypothesis: Hypothesis, until: float) -> Hypothesis:
        if not (excursion := hypothesis.state.excursion):
            return hypothesis
        before, now = (excursion.habit.log_survival(t - excursion.since) for t in (self._earlier_until, until))
        return hypothesis.weighed("has lasted", now - before)

    def see_board(self, evidence: Evidence, t: float, pile_hidden_for: float, *, gap: bool) -> None:
        rest = self.rest
        if rest and self._may_have_played(rest, t) and set(rest.evidence.sighted) == set(evidence.sighted):
            self.spent = self.cards[-1]
        if rest and not gap and _is_same_rest(rest.evidence, evidence):
            rest.seen_until = t
            if evidence is not rest.evidence:
                rest.evidence = evidence
                self._weigh(rest)
            return
        if rest:
            rest.relied_on |= set(rest.evidence.sighted) == set(evidence.sighted)
            gap = self._close(rest) or gap
        start, usual = min(self._earlier_until, t), self._pace.usual_reach
        visited = any(self._moved_at < visit < t - TIME_TO_MOVE for visit in self._visits)
        laid = [news for news in (rest.news if rest else ()) if isinstance(news, Laid)]
        cards = tuple(card for card, interval in laid if interval.end > start)
        pause = start - rest.interval.end if rest and len(cards) == len(laid) else 0.0
        interval = Interval(start, t, pile_hidden_for, gap, self._last_card, visited, usual, cards, pause)
        self.rest = Rest(interval, evidence, t)
        self._weigh(self.rest)

    def _may_have_played(self, rest: Rest, t: float) -> bool:
        """Whether the hand that has hidden the board until now had a card to play, and time to go there and back."""
        was_long = t - rest.seen_until > _THERE_AND_BACK * self._pace.usual_reach
        if not (was_long and self.cards and self._last_card < t - TIME_TO_MOVE):
            return False
        return rest.seen_until < self._last_card or self._could_be_played_in_place(self._open[0].state)

    def _could_be_played_in_place(self, state: State) -> bool:
        """Whether the latest card waits, and a chain that begins with it could end where it began."""
        if self.cards[-1] not in state.waiting:
            return False
        chains = self.table.ways.without_trace(state)
        return any(way.cards[0] is self.cards[-1] and way.chance > CONCEIVABLE for way in chains)

    def _close(self, rest: Rest) -> bool:
        """Returns whether a gap is still to be accounted for."""
        if rest.seen_until - rest.interval.end < _GLIMPSE and not (rest.relied_on or self._shows_a_card_played()):
            self._settled = self._with_news(self._settled, rest.news)
            return rest.interval.gap
        shown, interval = self._settled[0].state.shown, rest.interval
        self._settled = [hypothesis._replace(factors=()) for hypothesis in self._at(rest.seen_until)]
        if self._settled[0].state.shown != shown:
            self._shown_since = interval.end
            self._moved_at = self._moved_at if self._settled[0].is_fleeting else interval.end + _GLIMPSE
            if -math.inf < interval.last_card < interval.start:
                self._pace.see_reach(max(interval.end - interval.start, _GLIMPSE))
        self._earlier, self._earlier_until = rest.evidence.board, rest.seen_until
        return False

    def _shows_a_card_played(self) -> bool:
        before, now = self._settled[0], self._open[0]
        return len(now.steps) > len(before.steps) and now.steps[-1].has_a_read_card and not now.state.excursion

    def _weigh(self, rest: Rest) -> None:
        expanded = _Expansion(Behaviour(self.table, rest.interval), rest.evidence, self._earlier).of(self._settled)
        self._open, self._aged = self._with_news(merged(expanded), rest.news), None

    def _with_news(self, beam: list[Hypothesis], news: Iterable[Laid | Untimely]) -> list[Hypothesis]:
        for one in news:
            if isinstance(one, Untimely):
                beam = normalised([h.weighed("timing", math.log(one.chance)) if h.state.waiting else h for h in beam])
            else:
                behaviour = Behaviour(self.table, one.interval)
                beam = merged(later for h in beam for later in self._with_card(h, one.card, behaviour))
        return beam

    def _with_card(self, hypothesis: Hypothesis, card: Card, behaviour: Behaviour) -> Iterator[Hypothesis]:
        """An excursion that the card ends is weighed now by how long it has lasted, since `beam` no longer will.

        The wait for a card ends when a hand comes to the pile, however long the card then takes to be read.
        """
        until, excursion = behaviour.interval.start, hypothesis.state.excursion
        if card.seen and excursion and excursion.habit is CARD_TO_COME:
            until = min(until, card.seen.since)
        lasted = self._survived(hypothesis, max(until, self._earlier_until)).log_p - hypothesis.log_p
        for later in behaviour.card_laid(hypothesis, card):
            yield later if later.state.excursion is hypothesis.state.excursion else later.weighed("has lasted", lasted)

    def see_visit(self, t: float) -> None:
        """A hand has left the pile, which shows no other card."""
        self._visits.append(t)

    def see_card(self, card: Card, t: float) -> None:
        pause, self._last_card = self._pause_before(card), t
        self.cards.append(card)
        if rest := self.rest:
            laid = Laid(card, replace(rest.interval, start=rest.seen_until, end=t, gap=False))
            rest.news.append(laid)
        else:
            laid = Laid(card, Interval(-math.inf, t))
            self._settled = self._with_news(self._settled, [laid])
        self._open, self._aged = self._with_news(self._open, [laid]), None
        if pause is not None:
            self._see_timing(self._pace.haste(pause))
        to_be_played = bool(self._open[0].state.waiting)
        self._pace.see_card(t, to_be_played=to_be_played)
        if pause is not None and to_be_played:
            self._pace.see_pause(pause)

    def _pause_before(self, card: Card) -> float | None:
        """Seconds for which a move lay in view until a hand came with this card, if it is the first one since."""
        if self.rest is None or card.seen is None:
            return None
        is_new = self._open[0].state.shown != self._settled[0].state.shown
        shown_since = self.rest.interval.end if is_new else self._shown_since
        return card.seen.since - shown_since if self._last_card < shown_since <= card.seen.since else None

    def see_no_hand(self, t: float) -> None:
        """The board and the pile are both in full view."""
        self._see_timing(self._pace.lull(t))

    def _see_timing(self, chance: float | None) -> None:
        if self.rest and chance:
            self.rest.news.append(untimely := Untimely(chance))
            self._open, self._aged = self._with_news(self._open, [untimely]), None

    def forget(self, steps: tuple[Step, ...]) -> None:
        """N-scan pruning: the record has settled these first steps, so they and all rivals to them are dropped."""
        settled, opened = (_after(beam, steps) for beam in (self._settled, self._open))
        self._settled, self._open, self._aged = merged(settled), merged(opened), None

    def shares(self, steps: tuple[Step, ...]) -> bool:
        """Whether the likeliest hypothesis has begun with these steps since before the open rest."""
        return all(_after(beam[:1], steps) for beam in (self._settled, self._open))


def _after(beam: list[Hypothesis], steps: tuple[Step, ...]) -> list[Hypothesis]:
    gists = [step.gist for step in steps]
    kept = []
    for hypothesis in beam:
        told = [index for index, step in enumerate(hypothesis.steps) if step.is_told][: len(steps)]
        if [hypothesis.steps[index].gist for index in told] == gists:
            kept.append(hypothesis._replace(steps=hypothesis.steps[told[-1] + 1 :]))
    return kept


def _is_same_rest(one: Evidence, other: Evidence) -> bool:
    if one is other:
        return True
    alike = np.array_equal(one.board.appearance, other.board.appearance)
    return alike and one.board.top_appearance == other.board.top_appearance
