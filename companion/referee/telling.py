"""Bring the record up to a history: take back what they do not share, then tell the rest as events."""

from collections import deque
from dataclasses import dataclass, replace
from weakref import WeakSet

from msgspec import structs

from common.names import DECK_SIZE
from companion.game import events as ev
from companion.game import turns
from companion.game.carries import Carry
from companion.game.game import Game
from companion.referee.behaviour import chained
from companion.referee.cues import Card, cues_of
from companion.referee.state import Standing, State, Step
from companion.rules.terms import SUPPLY, Cards, Reason, Verdict

History = tuple[Step, ...]


@dataclass(frozen=True)
class Telling:
    events: ev.Batch = ()
    told: History = ()
    """The steps that the record has once these events are in it."""
    card: Card | None = None
    """The card that they tell of."""


def taking(game: Game, standing: Standing) -> ev.Placed:
    """Return the event that takes over the pawns as they stand."""
    position = standing.on(game.position)
    return ev.Placed(dict(position.pawns), dict(position.top), turn=None)


def history_of(story: History) -> History:
    """Return the steps as a record has them.

    A chain in which the pawn was never seen at rest is one move. Pawns that were only shifted count once play goes on
    from there. A record has no word for a turn that left no trace, unless its cards were seen.
    """
    steps: list[Step] = []
    for step in story:
        last = steps[-1] if steps else None
        if last and not (last.is_move or step.is_move):
            steps[-1] = step
        elif last and last.is_move and step.is_move and not last.rested and _takes_the_gift(last, step):
            steps[-1] = chained(last, step)
        else:
            steps.append(step)
    steps = steps[:-1] if steps and not steps[-1].is_move else steps
    return tuple(step for step in steps if not step.is_pass or (step.cards and all(step.cards) and not step.after.gift))


def after(state: State, old: History) -> State | None:
    """Return the state with these first steps left out of its story, or None if it began otherwise."""
    gists, story = [step.gist for step in old], state.story
    if [step.gist for step in history_of(story)[: len(old)]] != gists:
        return None
    # The cut is made just before the next step of the history, so that it parts no chain.
    length = next((n for n in range(len(old), len(story)) if len(history_of(story[: n + 1])) > len(old)), None)
    while length and not story[length - 1].is_move and old[-1].is_move:
        length -= 1
    return None if length is None else state._replace(story=story[length:], open=min(state.open, len(story) - length))


def _takes_the_gift(first: Step, second: Step) -> bool:
    return second.carry is not None and second.carry.origin == first.after.gift != SUPPLY


def _shared(told: History, history: History) -> int:
    pairs = enumerate(zip(told, history, strict=False))
    return next((index for index, (one, other) in pairs if one.gist != other.gist), min(len(told), len(history)))


def _back_where_it_was(game: Game, history: History, first: int) -> int | None:
    """Return the index after some moves that were seen and came to nothing. The record has had its word on those."""
    for index in range(first + 1, len(history)):
        if not history[index - 1].rested or history[index - 1].is_pass:
            return None
        if history[index].before[:2] == (Standing.of(game.position), game.position.turn):
            return index
    return None


def _passes_its_card_on(step: Step, later: History) -> bool:
    """Return whether a card that the record gave to this move belongs to a later one."""
    cards = {card for one in later for card in one.cards if card}
    return not step.is_pass and not cards.isdisjoint(step.cards)


def _follows_a_loss(game: Game, events: ev.Batch, move: ev.Move) -> bool:
    """Return whether a pawn comes on just after one went missing. They may be the same pawn, moved wrongly."""
    if not (events and isinstance(events[-1], ev.Placed) and move.origin == SUPPLY):
        return False
    return game.after(events).position.in_supply(move.player) > game.position.in_supply(move.player)


class Teller:
    def __init__(self) -> None:
        self.told: History = ()
        """The latest steps of the record, without a disputed move."""
        self._cards: deque[tuple[ev.Drawn, Card]] = deque(maxlen=3 * DECK_SIZE)
        self._known = WeakSet[Card]()
        """The cards of the record, for as long as any history holds them."""

    def _noted(self, event: ev.Drawn) -> Card | None:
        return next((card for told, card in self._cards if told is event), None)

    def card_of(self, event: ev.Drawn, game: Game) -> Card:
        """Return the model's card for one of the record."""
        card = self._noted(event)
        if card is None:
            self._note(event, card := Card.of(event, game.position.players))
        return card

    def _note(self, event: ev.Drawn, card: Card) -> None:
        self._cards.append((event, card))
        self._known.add(card)

    def untold(self, cards: list[Card]) -> list[Card]:
        return [card for card in cards if card not in self._known]

    def recorded(self, telling: Telling) -> None:
        self.told = telling.told
        if telling.card and isinstance(event := telling.events[-1], ev.Card | ev.Unread):
            self._note(event, telling.card)

    def card(self, game: Game, card: Card, state: State, why_unread: str, *, late: bool) -> Telling:
        """Tell of a card. It may take the place of the row's last, if that is no longer a part of the history."""
        assert card.seen
        again = bool(game.row) and card in state.cards and self._noted(game.row[-1]) not in state.cards
        if card.kind is None:
            return Telling((ev.Unread(why_unread, again, late, cues_of(card.seen)),), self.told, card)
        event = ev.Card(card.kind, by=ev.By.CAMERA, again=again, late=late, cues=cues_of(card.seen))
        return Telling((event,), self.told, card)

    def moves(self, game: Game, state: State, *, call: bool, no_card: bool = False) -> Telling:
        """With `call` the last move is called; with `no_card`, a move whose card was not seen is said to lack it."""
        history, told, events = history_of(state.story), self.told, ev.Batch()
        shared = _shared(told, history)
        if dispute := game.dispute:
            disputed = history[len(told) : len(told) + 1] if shared == len(told) else ()
            if not disputed or disputed[0].gist != dispute.carry:
                events = (ev.Restored(),)
            elif len(history) == len(told) + 1:
                if disputed[0].is_slip:
                    return Telling((), told)
                events = (ev.Restored(misread=True),)
            else:
                keeps_turn = _is_due(game, history[len(told) + 1].carry) and game.position.turn != dispute.player
                events = (ev.Accepted(keeps_turn, self._left(game, state, history, len(told))),)
                shared += 1
                told = (*told, *disputed)
        elif shared == len(told) and (again := _back_where_it_was(game, history, shared)):
            told, shared = history[:again], again
        elif shared == len(told) > 0 and game.last_move:
            later = history[shared:]
            shared -= _passes_its_card_on(told[-1], later) if later else self._is_outdated(game, history[-1], call)
        for step in reversed(told[shared:]):
            now = game.after(events)
            if step.is_pass or not step.is_move or now.last_move is None:
                return _placing(game, state, history, events)
            events += turns.taking_back(now)
        for index in range(shared, len(history)):
            called = call and index == len(history) - 1
            event = self._event(now := game.after(events), state, history, index, called=called, no_card=no_card)
            if isinstance(event, ev.Move) and not called and _follows_a_loss(game, events, event):
                event = structs.replace(turns.unchecked(now.position, event), left=event.left)
            events += (event,)
        return Telling(events, history[:-1] if events and game.after(events).dispute else history)

    def _is_outdated(self, game: Game, step: Step, call: bool) -> bool:
        """Return whether the last move is to be judged again: it has turned out a slip, or its card has come."""
        last = game.last_move
        if last is None or not step.is_move or step.is_pass:
            return False
        if call and last.reason is Reason.RING_UNKNOWN:
            # Taking it back would forget the move before, whose space may hold the missing ring.
            return False
        if call and _ruled(game.after(turns.taking_back(game)), step, called=True).verdict is Verdict.ILLEGAL:
            return True
        return any(draw.late for draw in step.draws) and None in self.told[-1].cards and None not in step.cards

    def _left(self, game: Game, state: State, history: History, index: int) -> int:
        """Return how many cards of the record's row come after that step."""
        own = {card for step in history[: index + 1] for card in step.cards}
        cards = [card for card in state.cards if card not in own]
        passed_over = {card for step in state.story if step.is_pass and step not in history for card in step.cards}
        return sum(self._noted(event) in set(cards) - passed_over for event in game.row)

    def _event(
        self, game: Game, state: State, history: History, index: int, *, called: bool, no_card: bool
    ) -> ev.Event:
        step, left = history[index], self._left(game, state, history, index)
        if not step.is_move:
            _, turn, gift = history[index + 1].before if index + 1 < len(history) else state.now
            return structs.replace(taking(game, step.after.standing), turn=turn, gift_at=gift or None)
        if step.is_pass:
            return ev.Passed(step.before.turn, len(step.cards), left)
        move = _ruled(game, step, called=called)
        if move.verdict is Verdict.ILLEGAL and not called:
            move = turns.unchecked(game.position, move)
        elif move.verdict is Verdict.LEGAL and no_card and not all(step.cards):
            move = structs.replace(move, verdict=Verdict.UNSURE, reason=Reason.NO_CARD)
        return structs.replace(move, left=left)


def _is_due(game: Game, carry: Carry | None) -> bool:
    """Return whether it is the move that the game waits for."""
    gift = game.position.gift
    return carry is not None and carry.player == game.position.turn and (gift is None or gift.space == carry.origin)


def _placing(game: Game, state: State, history: History, events: ev.Batch) -> Telling:
    """What differs lies too far back to be taken back, so the pawns are put where the history has them."""
    now = game.after(events)
    if state.recorded == Standing.of(now.position):
        return Telling(events, history)
    placed = taking(now, state.recorded)
    if state.recorded == state.now.standing:
        placed = structs.replace(placed, turn=state.now.turn, gift_at=state.now.gift or None)
    return Telling((*events, placed), history)


def _known(game: Game, step: Step, *, likeliest: bool) -> Cards:
    """Return the kinds that were said, or the likeliest ones. Cards that nobody saw at a move's end are left open."""
    assert step.carry
    seen = max((index + 1 for index, card in enumerate(step.cards) if card), default=0)
    guesses = tuple(draw.likeliest(step.carry.player) if draw.card else None for draw in step.draws)
    cards = Cards((guesses if likeliest else step.kinds)[:seen], complete=seen == len(step.cards))
    return cards if game.drawing.by_camera else replace(cards, complete=game.cards.complete)


def _ruled(game: Game, step: Step, *, called: bool) -> ev.Move:
    """Return the rules' word on a move. A card whose corner is not known still rules out the kinds that it lacks."""
    assert step.carry
    player, origin, to, cards = (
        step.carry.player,
        int(step.carry.origin),
        step.carry.to,
        _known(game, step, likeliest=False),
    )
    move = turns.ruled_move(game, player, origin, to, cards)
    if not called or move.verdict is Verdict.ILLEGAL or not (move.assumes or move.passed):
        return move
    ruled = turns.ruled_move(game, player, origin, to, _known(game, step, likeliest=True))
    if ruled.verdict is not Verdict.ILLEGAL:
        return move
    return ev.Move(player, origin, to, Verdict.ILLEGAL, None, ruled.reason, known=cards.kinds)
