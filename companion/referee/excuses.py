"""Innocent explanations of a seeming slip, which the beam may have pruned or cannot hold."""

import math
from collections.abc import Iterable

from companion.game.game import Game
from companion.referee.cues import KINDS, Card
from companion.referee.evidence import Evidence
from companion.referee.habits import OTHER_SLIP
from companion.referee.hypothesis import Hypothesis, Step
from companion.referee.recent import Recent
from companion.referee.rings import may_be_in_another_pen
from companion.referee.setting import Interval, Table
from companion.referee.tracker import Tracker
from companion.referee.ways import CONCEIVABLE, Ways
from companion.rules.terms import SUPPLY, TOP

_FAINT_PAWN = 0.02
"""The reader's own chance of a pawn that a move may rightly have skipped. Set in the simulator."""
_SLOW_TURN = 3.3
"""Usual reaches in which even a slow player has drawn a card and played it. Judged."""
_OFTEN_MISSED = 0.1
"""The chance that a card was laid unseen, from which a whole turn may hide behind it. Judged."""


def drawn_since(best: Hypothesis, cards: Iterable[Card]) -> set[Card]:
    """Those that were drawn while a move out of turn stood. They say nothing of what led to it."""
    excursion = best.state.excursion
    if excursion is None or not best.is_out_of_turn:
        return set()
    return {card for card in cards if card.seen and card.seen.since > excursion.since} - set(excursion.step.cards)


def lacks_a_card(best: Hypothesis) -> bool:
    """Whether the player who is due has moved with no card, which may be a mend; or with an unread one, after a move
    that had none.
    """
    step = best.history[-1]
    if best.is_out_of_turn or step.has_a_read_card:
        return False
    return any(one.is_cardless for one in best.history[-2:])


def may_have_taken_a_late_card(best: Hypothesis) -> bool:
    """Whether the move before has no card, so that the one which this move is judged by may be that one's."""
    return not best.is_out_of_turn and any(before.is_cardless for before in best.history[-2:-1])


def may_set_back_a_brushed_pawn(best: Hypothesis) -> bool:
    """Whether the pawn goes back the one space that it has just come, with no card for either step."""
    *earlier, step = best.history
    carry, before = step.carry, earlier[-1].carry if earlier else None
    if not (carry and before and isinstance(carry.to, int)) or any((*step.cards, *earlier[-1].cards)):
        return False
    is_reversed = (before.to, before.origin) == (carry.origin, carry.to)
    return is_reversed and carry.to != SUPPLY and abs(carry.to - int(carry.origin)) == 1


def may_have_mended_first(best: Hypothesis, interval: Interval) -> bool:
    """Whether the pawn came to its ring with no card seen, and one hand laid the gift's card and moved it on.

    That hand may first have put the pawn right, onto another ring.
    """
    *earlier, step = best.history
    if not (earlier and step.carry and best.state.gift and step.carry.origin == best.state.gift):
        return False
    return not any(earlier[-1].cards) and any(card in interval.cards for card in step.cards)


def may_have_another_card(best: Hypothesis, tracker: Tracker) -> bool:
    """Whether the move's card may have been played already, or may be the late one of the move before.

    A history in which that card's turn left no trace has allowed for this.
    """
    moves = [step for step in best.history[-2:] if not step.is_pass]
    return tracker.spent is not None and any(tracker.spent in step.cards for step in moves)


def may_be_anothers_ring(game: Game, best: Hypothesis, evidence: Evidence) -> bool:
    """Whether the pawn has left a ring whose ink contradicts the record, so that its gift may run the other way."""
    gift = best.state.gift
    is_open_to_doubt = gift in game.position.rings and gift not in game.reowned
    return is_open_to_doubt and may_be_in_another_pen(game.position, evidence.board, gift)


def may_be_a_fingertip(best: Hypothesis, tracker: Tracker) -> bool:
    """Whether the pawn that has slipped stands at the edge of a hand that lies on the board."""
    if best.slip is None or best.slip.to == TOP or tracker.rest is None:
        return False
    under_a_hand = tracker.rest.evidence.under_a_hand
    return any(place != TOP and under_a_hand[place - 1] for place in tracker.table.neighbours.get(best.slip.to, ()))


def _may_hide_cards(interval: Interval, table: Table) -> bool:
    """Not if the pile lay in view and hardly changed, at a table whose cards are seen."""
    was_busy = interval.visited or len(interval.cards) > 1 or interval.may_hide_a_card(interval.cards)
    return was_busy or interval.gap or table.unseen_card >= _OFTEN_MISSED


def _has_time_to_spare(interval: Interval, cards: int, table: Table) -> bool:
    """For more cards than these. The first interval after a tap has no known start."""
    return (
        _may_hide_cards(interval, table)
        and _SLOW_TURN * interval.usual * cards < interval.end - interval.start < math.inf
    )


def _cards_played_in(interval: Interval, last: Step, best: Hypothesis) -> int:
    """Those of its `last` step, and those that were laid in it for earlier ones."""
    played = {card for step in best.history for card in step.cards}
    return len(last.cards) + len(played.intersection(interval.cards) - set(last.cards))


def may_have_missed_a_turn(best: Hypothesis, told: int, interval: Interval, table: Table) -> bool:
    """Whether the board was hidden for long, and the steps after the `told` ones do not account for the time; or a card
    came meanwhile that is taken for the old one, nudged.
    """
    played = sum(len(step.cards) for step in best.history[told:] if not step.is_pass)
    has_a_spare_card = len(interval.cards) > 1 and not set(interval.cards) <= set(best.cards)
    return interval.is_long and (_has_time_to_spare(interval, played, table) or has_a_spare_card)


def may_follow_a_turn_without_trace(best: Hypothesis, tracker: Tracker, recent: Recent) -> bool:
    """Whether the player who seems to be passed over could have gone onto a ring and back, and the pile saw more than
    this history accounts for, or its card does not fit the move.
    """
    step, state, ways = best.history[-1], best.state, tracker.table.ways
    excursion, interval = state.excursion, recent.came_in
    if excursion is None or step.carry is None or step.carry.player == state.turn or state.gift:
        return False
    before = [card.seen.t for earlier in best.history[-2:-1] for card in earlier.cards if card and card.seen]
    since = [card for card in tracker.cards if card.seen and card.seen.t > max(before, default=math.inf)]
    may_have_missed_one = interval.visited and tracker.table.missed_card >= _OFTEN_MISSED
    has_a_spare_card = not set(since) - drawn_since(best, since) <= set(step.cards)
    has_time_to_spare = any(
        _has_time_to_spare(hidden, _cards_played_in(hidden, made, best), tracker.table)
        for hidden, made in zip((interval, recent.came_in_before), reversed(best.history), strict=False)
    )
    fits_no_card = excursion.habit is OTHER_SLIP and any(card and card.seen for card in step.cards)
    is_unaccounted = may_have_missed_one or has_a_spare_card or has_time_to_spare or fits_no_card
    return is_unaccounted and bool(ways.without_trace(state))


def may_rest_on_unwatched_cards(best: Hypothesis, ways: Ways) -> bool:
    """Whether cards that were turned while the camera did not watch could make the move lawful: a further one of its
    chain, or those of a turn without trace by the player who seems to be passed over.
    """
    carry, state = best.slip, best.state
    assert carry
    if best.is_out_of_turn:
        return carry.player != state.turn and bool(ways.without_trace(state))
    lawful = ways.of(state, int(carry.origin)).get(carry.to, ())
    return any(None in way.cards and set(state.row) <= set(way.cards) and way.chance > CONCEIVABLE for way in lawful)


def may_have_skipped_a_pawn(best: Hypothesis, tracker: Tracker) -> bool:
    """Whether something shows, however faintly, where the card would have sent the pawn."""
    step, state = best.history[-1], best.state
    if not (step.carry and tracker.rest and step.cards and (card := step.cards[0])):
        return False
    origin, direction = int(step.carry.origin), Ways.direction(state.rings, step.carry.player, state.gift)
    targets = tracker.table.ways.targets(state.standing, origin, origin, direction)
    target = targets[KINDS.index(card.likeliest)]
    if not isinstance(target, int) or target == SUPPLY or tracker.rest.evidence.is_hidden(target):
        return False
    onward = tracker.table.ways.targets(state.standing, origin, target, direction)[KINDS.index(card.likeliest)]
    return onward == step.carry.to and bool(tracker.rest.evidence.board.pawns[target - 1, 0] < 1 - _FAINT_PAWN)
