"""The transition model: what a table may do next, and how likely that is.

A lawful move leads to a new position. Anything else is an excursion: the pawns stand away from the position until
they are put back, or until the table plays on from there.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from companion.game.carries import Carry
from companion.referee.cues import KINDS, Card
from companion.referee.habits import (
    CARD_TO_COME,
    DISORDER,
    DISORDER_AFTER_GAP,
    ERRAND,
    HABITS,
    OTHER_SLIP,
    TRIAL,
    Act,
)
from companion.referee.hypothesis import Excursion, Habit, Hypothesis, Standing, State, Step
from companion.referee.setting import Interval, Table
from companion.referee.ways import Ways
from companion.rules.terms import SUPPLY, TOP, Direction, Player

_NUDGE, _TURNED_AS_ASKED = 0.06, 0.6
"""The top card is moved, against a card being drawn; the same for one that the page has said it cannot read."""
_NO_CARD_AT_ALL = 0.02
"""An unclear card is fingers and corners of old cards, against a card being drawn."""
_UNUSED_CARD, _TAPPED_AMISS = 0.003, 1e-4
"""That a card which the camera saw is never played, and one that was tapped."""
_ONLY_THE_GIFT_TAPPED = 0.01
"""That a chain's first card is not tapped, and a later one is. Judged."""
_TAPPED_AND_SEEN = 0.5
"""A card that was tapped is then seen by the camera as well, against another being drawn. Judged."""
_DRAWN_ANEW = 0.05
"""That a player whose move was taken back draws another card instead of playing the old one. Judged."""
_DECLINED_GIFT = 0.3
"""That a gift is not taken, where the rules allow that."""
_AHEAD_OF_TURN, _OVERLAPPING, _STRAIGHT_AFTER = 0.01, 0.1, 0.6
"""The next move's card is laid: while the board is in view; while a hand hides it; just as the hand leaves."""
TIME_TO_MOVE = 1.0
"""Seconds that it takes at least to carry a pawn and take the hand away."""
_PILE_HIDDEN, _TWO_AT_ONCE = 0.5, 0.015
"""A card lies on a pile that is covered; another lies under it, if there was time for two."""
_IDLE_HAND = 0.15
"""A hand stays over the board for as long as a move takes after a card, and does not play it. Judged."""
_SPARE_TIMES, _SPARE_TIME_RATIOS = (0.4, 1.5), (0.03, 15.0)
"""In usual reaches: time that nothing else accounts for, and the likelihood ratio of an unseen card at each. Judged."""
_LAYING, _LINGERING = 0.4, 0.5
"""Usual reaches that it takes to lay a card, and for which a hand stays after that."""
_DRAWN_BEFORE = 0.7
"""Usual reaches that a chain saves whose unseen card is its first: that was drawn while the board was in view."""
_LONG_PAUSE, _DRAWN_IN_A_PAUSE = 1.3, 4.0
"""Usual reaches for which the board lay in view with no card; and how much likelier such a chain is then. Judged."""
_OFTEN_UNSEEN = 0.3
"""From this chance of an unseen card, the time that one would have taken is no evidence."""
_STILL_HELD = 0.5
"""That the card of a move which was taken back is played, and stays out of view as before. Judged."""
_NOT_RULED_OUT = 0.2
"""The chance that an unread card must have given a kind, to be named so once it has been turned. Judged."""
_BEFORE_A_MOVE = 0.2
"""A gift's card is drawn before the pawn has been seen on its ring."""
_FURTHER_LATE_CARD = 0.3
"""That a chain is played before a second of its cards is laid, and so on."""
_MEND_AGAINST_GIFT = 0.003
"""With no card to tell them apart, a pawn that goes against its gift is taken to do just that, and not to be mended."""
_SLIP_AGAIN = 0.1
"""Whoever mends a slip takes more care."""
_KEEPS_TURN = 0.2
"""After a move out of turn, the player who was due still moves."""
_STRAY_ON_TOP = 0.01
"""That disorder takes a pawn off the top, or puts one there that was not on the track. Pawns crowd there, and are far
more often miscounted. Judged."""
_NEGLIGIBLE = 1e-6
"""The chance below which a step is not followed up."""


@dataclass(frozen=True)
class Behaviour:
    table: Table
    interval: Interval
    late: bool = False
    """The moves were made before their cards were laid, and the chance of that has been weighed."""
    moves_before: int = 0
    """In this interval."""

    def _racing(self, state: State) -> float:
        return 1.0 if state.standing.pawns or state.standing.top else self.table.racing

    def _early(self, card: Card) -> float:
        """That this card was laid in the interval, and is not for its move but for the next."""
        if not self.table.watched:
            return _TAPPED_AMISS
        if card.seen is None or card.seen.t - self.interval.start < TIME_TO_MOVE:
            return _AHEAD_OF_TURN
        return _STRAIGHT_AFTER if self.interval.end - card.seen.t < TIME_TO_MOVE else _OVERLAPPING

    def idling(self, state: State) -> float:
        """That the interval went on as it did after the last card that was laid in it, if that is still waiting."""
        last = next(reversed(state.waiting), None)
        if last is None or last.seen is None or last not in self.interval.cards:
            return 1.0
        was_used = state.excursion is not None and not state.excursion.habit.is_move
        return _IDLE_HAND if self.interval.end - last.seen.t > self.interval.usual and not was_used else 1.0

    @staticmethod
    def unchanged(hypothesis: Hypothesis, trial: Excursion) -> Hypothesis:
        """No move has taken the trial's place, so a card that was laid while it stood was drawn ahead after all."""
        state = hypothesis.state
        since = sum(
            card.seen is not None and card.seen.t > trial.since for card in state.row if card not in trial.step.cards
        )
        if trial.habit is not TRIAL or since <= state.ahead:
            return hypothesis
        return hypothesis.then("card drawn ahead", _AHEAD_OF_TURN, state._replace(ahead=since))

    def _unseen(self, state: State) -> float:
        long_hidden = self.interval.may_hide_a_card(state.row)
        chance = self.table.unseen_card + _TWO_AT_ONCE * long_hidden + self.table.missed_card * self.interval.visited
        return 1.0 if self.interval.gap else min(1.0, chance)

    def _late(self, player: Player, hidden_for: float) -> float:
        """That a move's card is yet to be seen, if the pile had been hidden for so long when the move showed."""
        hidden = hidden_for > TIME_TO_MOVE
        return self.table.late_card.get(player, 0.0) + _PILE_HIDDEN * hidden * self.table.watched

    def _use_of(self, state: State, cards: tuple[Card | None, ...], player: Player) -> float:
        """That a move which plays these cards leaves the row as it is, and at these times."""
        used, chance = len(cards) - cards.count(None), 1.0
        if state.holds_a_card and cards[0] is None:
            cards, chance = cards[1:], _STILL_HELD
        if unseen := cards.count(None):
            chance *= self._unseen(state) ** unseen
        if used and cards[0] is None and not self.table.watched:
            chance *= _ONLY_THE_GIFT_TAPPED
        if unseen and self.table.unseen_card < _OFTEN_UNSEEN and not (self.interval.gap or self.late):
            chance = min(1.0, chance * self._time_for_unseen(cards, state.row[used:]))
        for card in state.row[used : len(state.row) - state.ahead]:
            chance *= self._early(card)
        if not self.late and self._is_late(state.row[:used]):
            chance *= self.table.late_card.get(player, 1.0)
        return chance

    def _time_for_unseen(self, played: tuple[Card | None, ...], left: tuple[Card, ...]) -> float:
        """A likelihood ratio. To draw a card out of sight and play it keeps the hand over the board for longer."""
        interval, index, cards = self.interval, played.index(None), (*played, *left)
        earlier, later = (
            [card.seen.t for card in some if card and card.seen] for some in (cards[:index], cards[index:])
        )
        if not (index or later or self.moves_before):
            # It may have been drawn while the board was in view.
            return 1.0
        began = max(interval.start, *earlier[-1:], -math.inf if later else interval.last_card)
        ended = min([interval.end, *later[:1]])
        accounted_for = 1 + (_LINGERING if began > interval.start else self.moves_before * bool(index or later))
        if later and (index or self.moves_before):
            accounted_for += _LAYING
        begins_a_chain = any(played) and not (index or self.moves_before)
        if begins_a_chain:
            accounted_for -= _DRAWN_BEFORE
        spare = (ended - began) / interval.usual - accounted_for
        share = min(max((spare - _SPARE_TIMES[0]) / (_SPARE_TIMES[1] - _SPARE_TIMES[0]), 0), 1)
        ratio = float(_SPARE_TIME_RATIOS[0] ** (1 - share) * _SPARE_TIME_RATIOS[1] ** share)
        return ratio * (_DRAWN_IN_A_PAUSE if begins_a_chain and interval.pause > _LONG_PAUSE * interval.usual else 1)

    def _is_late(self, cards: tuple[Card | None, ...]) -> bool:
        """Whether the last of them came too late for a move to have followed it in the interval."""
        last = cards[-1].seen if cards and cards[-1] else None
        return self.late or (last is not None and self.interval.end - last.since < TIME_TO_MOVE)

    def _landed(self, state: State, step: Step, through: frozenset[int]) -> Iterator[tuple[float, State]]:
        """The state after a step. A pawn that lands on a doubtful ring settles it, one way or the other."""
        carry, chance = step.carry, 1.0
        assert carry
        for space in through:
            chance *= self.table.doubtful_rings[space]
        row = state.row[len(step.cards) - step.cards.count(None) :]
        standing = state.standing if step.is_pass else state.standing.carried(carry)
        plain = State(
            standing, self.table.position.after(carry.player), 0, state.rings, state.open_rings - through, row, len(row)
        )
        ring = next((ring for ring in state.rings if ring[0] == carry.to), None)
        if ring is None:
            yield chance, plain
            return
        there = self.table.doubtful_rings[ring[0]] if ring[0] in plain.open_rings else 1.0
        plain = plain._replace(open_rings=plain.open_rings - {ring[0]})
        yield chance * there, plain._replace(turn=carry.player, gift=ring[0])
        if there < 1:
            yield chance * (1 - there), plain._replace(rings=state.rings - {ring})

    def moves(self, hypothesis: Hypothesis, carry: Carry, least: float) -> Iterator[Hypothesis]:
        """The carry as a lawful move that stands, in each way that has at least this chance."""
        state = hypothesis.state
        choice = self._racing(state) / len(state.movable or [0])
        for way in self.table.ways.of(state, int(carry.origin)).get(carry.to, ()) if state.is_due(carry) else ():
            if (chance := choice * way.chance) < least or (
                chance := chance * self._use_of(state, way.cards, carry.player)
            ) < least:
                continue
            step = Step(carry, way.cards, late=self._is_late(way.cards))
            for ringed, later in self._landed(state, step, way.through):
                yield hypothesis.then("lawful move", chance * ringed, later, step)

    def passes(self, hypothesis: Hypothesis, least: float) -> Iterator[Hypothesis]:
        """The turn ends with every pawn where it was."""
        state, player = hypothesis.state, hypothesis.state.turn
        for origin in state.movable:
            passed = self.moves(hypothesis, Carry(player, origin, origin), least)
            yield from (later for later in passed if not later.state.gift)
        if state.gift and self.table.ways.may_decline(state):
            declined = state._replace(turn=self.table.position.after(player), gift=0)
            yield hypothesis.then(
                "declined gift", _DECLINED_GIFT, declined, Step(Carry(player, state.gift, state.gift))
            )

    def discards(self, hypothesis: Hypothesis) -> Iterator[Hypothesis]:
        state = hypothesis.state
        if state.row:
            rest = state._replace(row=state.row[1:], ahead=min(state.ahead, len(state.row) - 1))
            yield hypothesis.then("unused card", _UNUSED_CARD if self.table.watched else _TAPPED_AMISS, rest)

    def excursions(self, hypothesis: Hypothesis, carry: Carry, least: float) -> Iterator[Hypothesis]:
        """The carry as anything that may yet be undone, and has at least this chance."""
        state = hypothesis.state
        act, standing = Act(self.table, state, carry), state.standing.carried(carry)
        found = [*self._provisional(act), *self._by_habit(act)]
        uncarded = sum(chance for _, _, chance, awaits in found if awaits)
        for habit, cards, chance, awaits in found:
            if (chance := chance * (self._racing(state) if habit.is_move else 1)) < least:
                continue
            step = Step(carry, cards, habit.is_slip, late=self._is_late(cards))
            excursion = Excursion(habit, step, standing, self.interval.end, uncarded * awaits)
            yield hypothesis.then(habit.name, chance, state._replace(excursion=excursion))

    def _provisional(self, act: Act) -> Iterator[tuple[Habit, tuple[Card | None, ...], float, bool]]:
        """A lawful move as a trial, or ahead of its card. The last says whether a card is awaited."""
        state, player = act.state, act.carry.player
        late = self._late(player, self.interval.pile_hidden_for)
        uses = {way.cards: way.chance * self._use_of(state, way.cards, player) for way in act.ways}
        if uses:
            yield TRIAL, max(uses, key=uses.__getitem__), TRIAL.prior * act.choice * sum(uses.values()), False
        row_first = {
            way.cards: way.chance * _FURTHER_LATE_CARD ** (len(way.cards) - 1)
            for way in act.ways
            if way.cards[: len(state.row)] == state.row and len(way.cards) > len(state.row)
        }
        if row_first and self.table.watched:
            chance = late * act.choice * sum(row_first.values())
            yield CARD_TO_COME, max(row_first, key=row_first.__getitem__), chance, True

    def _by_habit(self, act: Act) -> Iterator[tuple[Habit, tuple[Card | None, ...], float, bool]]:
        state, player = act.state, act.carry.player
        for habit, share_of in HABITS:
            if not (chance := habit.prior * share_of(act)):
                continue
            if not habit.is_move:
                yield habit, (), chance, False
                continue
            # The slip that goes anywhere only keeps a plain picture from being disbelieved, at any table.
            chance *= 1 if habit is OTHER_SLIP else self.table.carelessness
            if state.row:
                # A chain that goes wrong somewhere has played all its cards.
                cards = state.row if habit is OTHER_SLIP else state.row[:1]
                yield habit, cards, chance * self._use_of(state, cards, player), False
            else:
                unseen = _STILL_HELD if state.holds_a_card else self._unseen(state)
                late = self._late(player, self.interval.pile_hidden_for)
                yield habit, (None,), chance * min(1.0, unseen + late), self.table.watched

    def disorder(self, hypothesis: Hypothesis, seen: Standing) -> Hypothesis:
        """The pawns stand as they are seen, for no known reason or on their way to where a tap has put them."""
        state, habit = hypothesis.state, DISORDER_AFTER_GAP if self.interval.gap else DISORDER
        was_restoring = state.excursion is not None and state.excursion.habit is ERRAND
        if was_restoring and _distance(seen, state.standing) < _distance(state.shown, state.standing):
            habit = ERRAND
        excursion = Excursion(habit, Step(None, placed=seen), seen, self.interval.end)
        strays = 0 if habit is ERRAND else _strays_on_top(state.standing, seen, may_enter=self.interval.gap)
        return hypothesis.then(habit.name, habit.prior * _STRAY_ON_TOP**strays, state._replace(excursion=excursion))

    def put_back(self, hypothesis: Hypothesis) -> Hypothesis:
        excursion = hypothesis.state.excursion
        assert excursion
        chance = TRIAL.prior if excursion.habit is CARD_TO_COME else 1 - excursion.habit.stands
        state = hypothesis.state._replace(excursion=None)
        if state.row and (excursion.habit.is_slip or excursion.habit is ERRAND):
            state = state._replace(may_draw_anew=True)
        if excursion.step.cards[:1] == (None,) and self.table.unseen_card < _OFTEN_UNSEEN:
            state = state._replace(holds_a_card=True)
        return hypothesis.then("put back", chance, state)

    def instead(self, excursion: Excursion, later: State) -> float:
        """How the excursion that was just undone bears on where the pawns have gone instead."""
        carry, again = excursion.step.carry, later.excursion
        chance = _SLIP_AGAIN if again and again.habit.is_slip and excursion.habit.is_slip else 1.0
        if self.table.watched or not excursion.habit.is_move or carry is None or carry.to == TOP:
            return chance
        if not any(space == carry.to for space, _ in later.rings) or carry == self.table.called:
            return chance
        arrived = {space for space, owner in later.shown.pawns - excursion.standing.pawns if owner == carry.player}
        forward = max(arrived, default=SUPPLY) > carry.to or later.shown.top != excursion.standing.top
        against_gift = forward != (Ways.direction(later.rings, carry.player, carry.to) is Direction.FORWARD)
        return chance * (_MEND_AGAINST_GIFT if against_gift and (arrived or forward) else 1)

    def plays_on(self, hypothesis: Hypothesis) -> Iterator[Hypothesis]:
        """The table goes on from the excursion."""
        state, excursion = hypothesis.state._replace(excursion=None), hypothesis.state.excursion
        if excursion is None or not (chance := excursion.habit.stands):
            return
        carry = excursion.step.carry
        if carry is None or not excursion.habit.is_move:
            yield from self._placed(hypothesis, excursion)
            return
        in_turn = state.is_due(carry)
        for ringed, later in self._landed(state, excursion.step, frozenset()):
            yield hypothesis.then("stands", chance * ringed, later, excursion.step)
            if not in_turn and state.gift != carry.origin:
                kept = later._replace(turn=state.turn, gift=state.gift)
                yield hypothesis.then(
                    "stands, and the turn is kept", chance * ringed * _KEEPS_TURN, kept, excursion.step
                )

    def _placed(self, hypothesis: Hypothesis, excursion: Excursion) -> Iterator[Hypothesis]:
        """Nobody knows whose turn it is, nor which of the cards are still to be played."""
        state, standing, players = hypothesis.state, excursion.standing, self.table.position.players
        fresh = tuple(card for card in state.row if card.seen and card.seen.t > excursion.since)
        for turn in players:
            gift = state.gift if turn == state.turn and (state.gift, turn) in standing.pawns else 0
            for row in {fresh, state.row if turn == state.turn else fresh}:
                later = State(standing, turn, gift, state.rings, state.open_rings, row)
                step = Step(None, placed=standing)
                yield hypothesis.then("stands", excursion.habit.stands / len(players), later, step)

    def _has_use_for_card(self, state: State) -> bool:
        if state.excursion or state.standing.is_won:
            return False
        ringed = {space for space, _ in state.rings}
        return not state.row or any(
            way.cards == state.row and way.chance > _AHEAD_OF_TURN
            for origin in state.movable
            for to, ways in self.table.ways.of(state, origin).items()
            if to in ringed
            for way in ways
        )

    def _laid_late(self, hypothesis: Hypothesis, excursion: Excursion, card: Card) -> Iterator[Hypothesis]:
        """The excursion's move is weighed again, now with its card."""
        state, carry = hypothesis.state, excursion.step.carry
        assert carry and card.seen
        before = state._replace(row=(*state.row, card), excursion=None)
        chance = self._late(carry.player, hidden_for=excursion.since - card.seen.since)
        late = hypothesis.then("late card", chance / excursion.uncarded, before)
        if excursion.habit is not CARD_TO_COME:
            late = late.weighed("so late", CARD_TO_COME.log_survival(card.seen.since - excursion.since))
        earlier = Behaviour(self.table, Interval(excursion.since, excursion.since), late=True)
        yield from earlier.moves(late, carry, _NEGLIGIBLE)
        yield from (h for h in earlier.excursions(late, carry, _NEGLIGIBLE) if _is_move(h))

    def card_laid(self, hypothesis: Hypothesis, card: Card) -> Iterator[Hypothesis]:
        """The card is the old one moved; the late card of the move just made; or the next to be played."""
        state, excursion = hypothesis.state, hypothesis.state.excursion
        assert card.seen
        if card.seen.same:
            # A card that could not be read may have been turned so that it can.
            improves = bool(state.row) and not excursion and _is_clearer(card, state.row[-1])
            nudged = state._replace(row=(*state.row[:-1], card)) if improves else state
            chance = (_TURNED_AS_ASKED if improves else _NUDGE) * card.seen.same * card.for_a_nudge
            yield hypothesis.then("nudged card", chance, nudged)
        if not card.seen.is_clear:
            yield hypothesis.then("no card at all", _NO_CARD_AT_ALL, state)
        if state.row and not excursion:
            yield from self._in_place_of_the_last(hypothesis, card)
        if excursion and excursion.uncarded:
            yield from self._laid_late(hypothesis, excursion, card)
            if excursion.habit is CARD_TO_COME:
                return
        ended = self.plays_on(hypothesis) if excursion else self.passes(hypothesis, _NEGLIGIBLE) if state.row else ()
        was_hidden = card.seen.t - self.interval.start > TIME_TO_MOVE
        for start in (hypothesis, *ended):
            yield self._drawn(start, card, was_hidden=was_hidden)

    @staticmethod
    def _in_place_of_the_last(hypothesis: Hypothesis, card: Card) -> Iterator[Hypothesis]:
        """The row grows no longer: the card is the one that was tapped, or the turn is begun again with it."""
        state, last = hypothesis.state, hypothesis.state.row[-1]
        if last.is_tapped:
            fit = len(KINDS) * card.chances[KINDS.index(last.likeliest)]
            yield hypothesis.then("the tapped card", _TAPPED_AND_SEEN * fit, state)
        if state.may_draw_anew:
            yield hypothesis.then(
                "card drawn anew", _DRAWN_ANEW, state._replace(row=(card,), ahead=0, may_draw_anew=False)
            )

    def _drawn(self, hypothesis: Hypothesis, card: Card, *, was_hidden: bool) -> Hypothesis:
        """If the board `was_hidden`, a move may have been made or changed meanwhile, and this card be due after it."""
        state = hypothesis.state
        drawn = state._replace(row=(*state.row, card), ahead=0)
        if self._has_use_for_card(state):
            return hypothesis.then("card drawn", _BEFORE_A_MOVE if state.row else 1, drawn)
        if was_hidden and _is_move(hypothesis) and not state.waiting:
            return hypothesis.then("card drawn after a changed move", 1, drawn)
        ahead = drawn._replace(ahead=state.ahead + 1)
        return hypothesis.then("card drawn ahead", _OVERLAPPING if was_hidden else _AHEAD_OF_TURN, ahead)


def _is_clearer(card: Card, before: Card) -> bool:
    """A pile that is straightened may point anywhere, so the card must not contradict what was seen of it before."""
    if before.kind or not card.kind or (before.seen and before.seen.is_clear and before.seen.pointing.max() > 1):
        return False
    return before.chances[KINDS.index(card.kind)] > _NOT_RULED_OUT


def _distance(one: Standing, other: Standing) -> int:
    return len(one.pawns ^ other.pawns) + abs(len(one.top) - len(other.top))


def _strays_on_top(before: Standing, after: Standing, *, may_enter: bool) -> int:
    """How many pawns have left the top, or have come there without leaving the track."""
    gone, come = Counter(before.top) - Counter(after.top), Counter(after.top) - Counter(before.top)
    left_the_track = Counter(player for _, player in before.pawns - after.pawns)
    return gone.total() + (0 if may_enter else (come - left_the_track).total())


def _is_move(hypothesis: Hypothesis) -> bool:
    return hypothesis.state.excursion is not None and hypothesis.state.excursion.habit.is_move
