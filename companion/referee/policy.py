"""From the beam to what is said: wait, commit, ask or accuse.

The chances were set in the simulator.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from companion.game import events as ev
from companion.game.carries import Carry
from companion.game.game import Game
from companion.referee import excuses, questions
from companion.referee.cues import Card
from companion.referee.evidence import Evidence
from companion.referee.habits import ERRAND
from companion.referee.hypothesis import Hypothesis, Standing
from companion.referee.questions import Question
from companion.referee.recent import Recent
from companion.referee.telling import Teller, Telling
from companion.referee.tracker import Tracker
from companion.referee.waits import Wait
from companion.referee.ways import Ways
from companion.rules.terms import RING_COUNT, SUPPLY, TOP, Player, Reason, Verdict

_COMMIT = 0.8
"""The chance of where the pawns stand from which a move is recorded."""
_ACCUSE, _SUSPECT = 0.85, 0.3
"""The chance of a slip from which it is called, and from which its move is not said to be fine at once."""
_ACCUSE_UNREAD = 0.98
"""The first of those, if the camera watches the cards and has not read this move's. Little then pins a history down,
and a mend or a chain under one hand is likelier than the beam makes it."""
_PAWNS_STAND_SO = 0.9
"""The chance that the pawns have been put where a slip has them, from which it is called."""
_STILL_OPEN = 0.15
"""Below this chance that a slip still waits for the table's word, the table has played on from it."""
_FLEETING = 0.01
"""A call waits while a pawn that will soon be put back is this likely: waiting costs little."""
_PLAIN_PAWN = 0.9
"""The reader's own chance of the pawn that a call is about."""
_OTHER_CARDS = 0.075
"""Nobody is accused while it is this likely that the move was lawful with other cards than it seems to have: one that
was not seen, or that is another move's. Those chances are less well known than that of a misreading."""
_CARD_TO_COME = 0.015
"""A call waits while it is this likely that the move's own card is yet to be laid."""
_FIRM_AFTER = 3
"""Moves after an unsure one for which nobody is said to be out of turn."""
_WORTH_OFFERING = 0.04
"""The chance from which a history is one of a question's answers."""
_NEW_CARD = 0.9
"""The chance from which a card is recorded as drawn, and not the old one moved."""
_SETTLED = 0.97
"""From this chance, another reading of the same rest would bring nothing, and a doubtful ring is settled; and a
move that is already in the record as lawful is called after all."""
_MOVES_IN_ANY_ORDER = 3
"""The last of so many moves under one hand needs that chance too, since nobody saw which came first."""
_MOST_RINGS_MISSING = 2
"""With more, nearly any move could be lawful."""


@dataclass(frozen=True)
class Decision:
    telling: Telling | None = None
    question: Question | None = None
    agrees: bool = False
    """The board shows the game as it is recorded."""
    settled: bool = False


@dataclass(frozen=True)
class Circumstances:
    t: float
    pile_in_view: bool
    patched: bool
    why_unread: Callable[[Card], str]
    is_as_sure: Callable[[Card, Player], bool]
    """Whether a card would have been read the same, had it been known that this player drew it."""


@dataclass(frozen=True)
class _Case:
    """The histories that leave the pawns where the best one does."""

    alike: list[Hypothesis]
    slips: list[Hypothesis]
    """Those of them in which a slip stands."""
    suspicion: float
    """The chance that the last move was a slip."""
    is_new: bool
    """The record has the pawns elsewhere."""


@dataclass
class Policy:
    teller: Teller = field(default_factory=Teller)
    recent: Recent = field(default_factory=Recent)
    restoring: bool = False
    """A tap took the game back, and the pawns have yet to follow."""
    _at_ease: tuple[list[Hypothesis], Game, Decision] | None = None
    """A beam and a game that agree, and so need no further thought."""

    def decide(self, game: Game, tracker: Tracker, now: Circumstances) -> Decision:
        beam = tracker.beam
        if tracker.rest:
            self.recent.see_shown(beam[0].state.shown, tracker.rest.seen_until)
        self.recent.see_record(game, now.t)
        if self._at_ease and self._at_ease[0] is beam and self._at_ease[1] is game:
            return self._at_ease[2]
        decision = self._decide(game, tracker, now)
        if decision.agrees and not beam[0].slip:
            self._at_ease = beam, game, decision
        return decision

    def _decide(self, game: Game, tracker: Tracker, now: Circumstances) -> Decision:
        beam, rest = tracker.beam, tracker.rest
        rivals = _by_outcome(beam)
        chance, best = rivals[0]
        if rest is None:
            return Decision(self._card(game, beam, best, now))
        self.recent.see_outcome(game, best, rest)
        held = rest.seen_until - self.recent.since
        telling = self._moves(game, tracker, best, now, held) if chance >= _COMMIT else None
        if telling and (telling.events or telling.told != self.teller.told):
            untold = self.teller.untold([card for step in best.history for card in step.cards if card])
            return Decision(self.teller.card(game, best, untold[0], now.why_unread(untold[0])) if untold else telling)
        if card := self._card(game, beam, best, now):
            return Decision(card)
        settled = chance >= _SETTLED
        if chance >= _COMMIT and best.standing == best.state.shown:
            agrees = best.standing == Standing.of(game.standing)
            self.restoring &= not agrees
            return Decision(agrees=agrees, settled=settled)
        return Decision(question=self._question(game, tracker, rivals, held), settled=settled)

    def _card(self, game: Game, beam: list[Hypothesis], best: Hypothesis, now: Circumstances) -> Telling | None:
        untold = self.teller.untold(best.cards)
        if not any(mass(beam, lambda h, card=card: card in h.cards) >= _NEW_CARD for card in untold):  # type: ignore[misc]
            return None
        return self.teller.card(game, best, untold[0], now.why_unread(untold[0]))

    def _moves(self, game: Game, tracker: Tracker, best: Hypothesis, now: Circumstances, held: float) -> Telling | None:
        """The events that bring the record up to the best hypothesis, unless it is too early for them."""
        assert tracker.rest
        case = self._case(game, tracker.beam, best, now)
        self.recent.see_change(self.teller.told, case.slips[0] if case.slips else best)
        if case.is_new and not _has_come_to_rest(best, tracker, held):
            return None
        may_accuse = case.suspicion >= _SUSPECT and self._has_no_excuse(game, tracker, case, now)
        hidden_for = self.recent.hidden_for
        # Under a hand, the pawn may have been put right already.
        is_ripe = may_accuse and tracker.rest.seen_until == now.t and _is_ripe(case.slips[0], tracker, held, hidden_for)
        if is_ripe and _is_proven(game, case, tracker, len(case.slips[0].history) - len(self.teller.told)):
            return self.teller.moves(game, case.slips[0], accuse=True)
        if case.is_new and self._is_too_early(tracker, case, now, held, may_accuse):
            return None
        if game.dispute and case.slips and case.suspicion >= _SUSPECT:
            best = case.slips[0]
        telling = self.teller.moves(game, best, accuse=False, no_card=_expects_cards(tracker) and now.pile_in_view)
        only_undoes = all(isinstance(event, ev.TakenBack | ev.Move) for event in telling.events)
        return telling if only_undoes or not game.over else None

    def _case(self, game: Game, beam: list[Hypothesis], best: Hypothesis, now: Circumstances) -> _Case:
        alike = [h for h in beam if h.standing == best.standing]
        slips = [h for h in alike if h.slip]
        suspicion = self._suspicion(alike, slips[0], now) if slips else 0.0
        return _Case(alike, slips, suspicion, is_new=best.standing != Standing.of(game.standing))

    def _suspicion(self, alike: list[Hypothesis], likeliest: Hypothesis, now: Circumstances) -> float:
        """Histories that blame another pawn do not add to it."""
        slip = likeliest.slip
        assert slip
        still_open = mass(alike, lambda h: h.slip is not None and (h.slip.player, h.slip.to) == (slip.player, slip.to))
        # Once the next card is drawn, the table has played on. Only a move out of turn is worth calling even then.
        is_in_time = now.t - self.recent.since < Wait.QUESTION or likeliest.is_out_of_turn
        if still_open < _STILL_OPEN or not is_in_time:
            return still_open
        return still_open + mass(alike, lambda h: _is_played_on_from(h, slip))

    def _has_no_excuse(self, game: Game, tracker: Tracker, case: _Case, now: Circumstances) -> bool:
        """Whether nothing speaks against a call that the chances in the beam would not show."""
        assert tracker.rest
        best = case.slips[0]
        return (
            self._may_accuse(game, best, tracker.rest.evidence, now)
            and self._is_on_firm_ground(game, best, tracker.table.ways)
            and _with_other_cards([h for h in case.alike if not h.is_fleeting], case.slips) < _OTHER_CARDS
            and not excuses.may_set_back_a_brushed_pawn(best)
            and not excuses.may_have_skipped_a_pawn(best, tracker)
            and not excuses.may_have_another_card(best, tracker)
            and not excuses.may_be_anothers_ring(game, best, tracker.rest.evidence)
            and not excuses.may_have_missed_a_turn(best, len(self.teller.told), self.recent.came_in, tracker.table)
            and not excuses.may_follow_a_turn_without_trace(best, tracker, self.recent)
            and not excuses.may_have_mended_first(best, self.recent.came_in)
            and not (_expects_cards(tracker) and excuses.lacks_a_card(best))
        )

    def _is_too_early(self, tracker: Tracker, case: _Case, now: Circumstances, held: float, may_accuse: bool) -> bool:
        """Whether a new move waits to be recorded: it may yet be called or put back, or its card may yet come."""
        patience = Wait.SUSPICION if mass(tracker.beam, lambda h: h.is_fleeting) < _FLEETING else Wait.IN_THE_HAND
        if case.suspicion >= _SUSPECT and held < (patience if may_accuse else Wait.ACCUSATION):
            return True
        awaited = mass(tracker.beam, lambda h: bool(h.state.excursion and h.state.excursion.uncarded))
        return _expects_cards(tracker) and awaited > _SUSPECT and now.t - self.recent.since < Wait.CARD

    def _may_accuse(self, game: Game, best: Hypothesis, evidence: Evidence, now: Circumstances) -> bool:
        carry = best.slip
        assert carry
        if self.restoring or len(game.position.rings) < RING_COUNT - _MOST_RINGS_MISSING:
            return False
        cards = () if best.is_out_of_turn else best.history[-1].cards
        if not all(now.is_as_sure(card, carry.player) for card in cards if card):
            return False
        may_be_a_copy = now.patched and carry.origin == SUPPLY
        if may_be_a_copy or evidence.lacks_a_pawn(best.standing, carry.player):
            return False
        plain = carry.to in (TOP, SUPPLY) or evidence.board.pawns[int(carry.to) - 1, 0] < 1 - _PLAIN_PAWN
        return plain and evidence.is_tidy(carry.origin) and evidence.is_tidy(carry.to)

    def _is_on_firm_ground(self, game: Game, best: Hypothesis, ways: Ways) -> bool:
        """The beam compares only the histories that it has kept. These are signs that the true one may not be there."""
        step, state = best.history[-1], best.state
        assert step.carry
        if any(earlier.placed for earlier in best.history[-2:]) and game.played:
            return False
        is_recorded = len(self.teller.told) == len(best.history)
        moves_before = len(game.played) - is_recorded
        if self.recent.casts_doubt(best, moves_before, is_recorded=is_recorded):
            return False
        if moves_before == self.recent.moves_before_gap and excuses.may_rest_on_unwatched_cards(best, ways):
            return False
        if len(set(state.row) - excuses.drawn_since(best, state.row)) > 1 and not _plays_a_chain(best, ways):
            # More has happened than shows, such as turns that left no trace.
            return False
        if state.gift == step.carry.origin and not step.has_a_read_card and self.recent.shown_before < Wait.HOP:
            return False
        if best.is_out_of_turn:
            earlier = game.played[:-1] if is_recorded else game.played
            moves = [played.move for played in earlier[-(1 if any(step.cards) else _FIRM_AFTER) :]]
            doubted = any(move.verdict is Verdict.UNSURE and move.reason is not Reason.NO_CARD for move in moves)
            # Some of a chain's cards may have been another player's, whose turn left no trace.
            doubted |= not step.has_a_read_card and any(len(before.cards) > 1 for before in best.steps[-1:])
            return not doubted and len(best.history) <= len(self.teller.told) + 1 + bool(game.dispute)
        return True

    def _question(
        self, game: Game, tracker: Tracker, rivals: list[tuple[float, Hypothesis]], held: float
    ) -> Question | None:
        assert tracker.rest
        excursion, evidence = rivals[0][1].state.excursion, tracker.rest.evidence
        if excursion and excursion.habit is ERRAND:
            return questions.about_table(questions.Topic.PUT_BACK, game, evidence, ())
        patience = Wait.SUSPICION if rivals[0][1].is_fleeting else Wait.QUESTION
        if game.over or held < (Wait.QUESTION_BESIDE_A_HAND if evidence.is_partly_covered else patience):
            return None
        return questions.about_change(game, evidence, self._offers(game, tracker, rivals))

    def _offers(self, game: Game, tracker: Tracker, rivals: list[tuple[float, Hypothesis]]) -> tuple[ev.Batch, ...]:
        """What may have happened, for the table to choose from."""
        likely = [hypothesis for chance, hypothesis in rivals if chance >= _WORTH_OFFERING]
        moved = [h for h in likely if h.standing != Standing.of(game.standing) and h.standing == h.state.shown]
        no_card = _expects_cards(tracker)
        return tuple(self.teller.moves(game, h, accuse=h.slip is not None, no_card=no_card).events for h in moved)

    def resuming(self, game: Game, tracker: Tracker, rings: tuple[ev.Ring, ...]) -> Question | None:
        """Nothing is taken over unasked from a table that is not as the game left it."""
        assert tracker.rest
        rivals = _by_outcome(tracker.beam)
        if rivals[0][1].state.shown == Standing.of(game.standing) and not rings:
            return None
        lawful = [rival for rival in rivals[:1] if rival[1].slip is None and not rings]
        return questions.about_resuming(game, tracker.rest.evidence, self._offers(game, tracker, lawful), rings)


def mass(beam: list[Hypothesis], holds: Callable[[Hypothesis], bool] = lambda _: True) -> float:
    return sum(math.exp(hypothesis.log_p) for hypothesis in beam if holds(hypothesis))


def _expects_cards(tracker: Tracker) -> bool:
    return tracker.table.watched and tracker.table.unseen_card < _SUSPECT


def _is_proven(game: Game, case: _Case, tracker: Tracker, new_moves: int) -> bool:
    was_passed = not (case.is_new or game.dispute) and game.last_move and game.last_move.verdict is Verdict.LEGAL
    needed = _SETTLED if was_passed or new_moves >= _MOVES_IN_ANY_ORDER else _ACCUSE
    is_called_already = game.dispute is not None and not case.is_new
    if tracker.table.watched and not (is_called_already or case.slips[0].history[-1].has_a_read_card):
        needed = _ACCUSE_UNREAD
    is_sure = case.suspicion >= needed and mass(case.alike) >= _PAWNS_STAND_SO
    return is_sure and _with_other_cards([h for h in case.alike if h.is_fleeting], case.slips) < _CARD_TO_COME


def _with_other_cards(alike: list[Hypothesis], slips: list[Hypothesis]) -> float:
    played = slips[0].history[-1][:2] if slips else None
    return mass(alike, lambda h: not any(step.slip or step[:2] == played for step in h.history[-1:]))


def _has_come_to_rest(best: Hypothesis, tracker: Tracker, held: float) -> bool:
    """Whether the last pawn that moved has been seen standing where it went."""
    assert tracker.rest
    evidence = tracker.rest.evidence
    if held < (Wait.BESIDE_A_HAND if evidence.is_partly_covered else Wait.MOVE):
        return False
    if not (best.history and (last := best.history[-1].carry)):
        return True
    is_under_a_hand = evidence.is_hidden(last.to) and not _is_outside(evidence, last.to)
    return not (is_under_a_hand or evidence.is_toppled(last) or excuses.may_be_a_fingertip(best, tracker))


def _is_ripe(best: Hypothesis, tracker: Tracker, held: float, hidden_for: float) -> bool:
    """Whether a slip has stood for long enough to be called, and not for too long."""
    rest, carry, excursion = tracker.rest, best.slip, best.state.excursion
    assert rest and carry and excursion
    known_since = max([excursion.since, *(card.seen.t for card in excursion.step.cards if card and card.seen)])
    if rest.seen_until - known_since > (Wait.TOO_LATE_FOR_A_TURN if best.state.waiting else Wait.TOO_LATE):
        return False
    if carry.to == SUPPLY:
        # The pawn may be under a hand that lies there, or have been lifted again just now.
        return not rest.evidence.is_partly_covered and rest.seen_until - rest.interval.end >= Wait.SUSPICION
    by_one_space = carry.to != TOP and carry.origin != SUPPLY and abs(carry.to - int(carry.origin)) == 1
    may_be_set_back = held - hidden_for < Wait.ONE_SPACE and held < Wait.SUSPICION
    if (by_one_space or best.standing.is_won) and may_be_set_back:
        return False
    if _expects_cards(tracker) and excuses.may_have_taken_a_late_card(best) and held < Wait.OWN_CARD:
        return False
    fleeting = mass(tracker.beam, lambda h: h.is_fleeting and h.standing != best.standing)
    return held >= (Wait.ACCUSATION if fleeting < _FLEETING else Wait.SUSPICION)


def _is_played_on_from(hypothesis: Hypothesis, slip: Carry) -> bool:
    return not hypothesis.slip and any(step.slip and step.carry == slip for step in hypothesis.history[-1:])


def _plays_a_chain(best: Hypothesis, ways: Ways) -> bool:
    """Whether the cards that lie unplayed would take this very pawn from gift to gift."""
    step, state = best.history[-1], best.state
    if step.carry is None or step.carry.player != state.turn or step.cards != state.row:
        return False
    lawful = (way for options in ways.of(state, int(step.carry.origin)).values() for way in options)
    return any(way.cards == state.row and way.chance > _WORTH_OFFERING for way in lawful)


def _by_outcome(beam: list[Hypothesis]) -> list[tuple[float, Hypothesis]]:
    """For each way that a record would have the pawns: its chance, and its likeliest hypothesis. Likeliest first."""
    groups: defaultdict[Standing, list[Hypothesis]] = defaultdict(list)
    for hypothesis in beam:
        groups[hypothesis.standing].append(hypothesis)
    outcomes = [(mass(group), group[0]) for group in groups.values()]
    return sorted(outcomes, key=lambda outcome: -outcome[0])


def _is_outside(evidence: Evidence, place: object) -> bool:
    return isinstance(place, int) and bool(evidence.board.outside[place - 1])


def settled_ring(game: Game, tracker: Tracker) -> ev.Batch:
    """Play has shown that a doubtful ring is there, or that a guessed one is not."""
    for space, owner in tracker.beam[0].state.rings | set(game.position.rings.items()):
        if space not in tracker.table.doubtful_rings:
            continue
        ring = space, owner
        there = mass(tracker.beam, lambda h, r=ring: r in h.state.rings and r[0] not in h.state.open_rings)  # type: ignore[misc]
        absent = mass(tracker.beam, lambda h, r=ring: r not in h.state.rings)  # type: ignore[misc]
        if there >= _SETTLED:
            found = () if space in game.guessed else (ev.Ring(owner, space, Verdict.LEGAL, Reason.ALREADY_THERE),)
            return (*found, ev.RingCorrected(space, owner))
        if absent >= _SETTLED and space in game.guessed:
            return (ev.RingCorrected(space, None),)
    return ()
