"""Turn what lies on the pile into events."""

from dataclasses import dataclass
from enum import StrEnum

from companion.game import events as ev
from companion.game import turns
from companion.game.game import Game
from companion.referee.tuning import Wait
from companion.rules.terms import Kind
from vision.cards.pile import Laid, Pile


class Why(StrEnum):
    """Why a card was not read."""

    SQUARE = "square"
    UNCLEAR = "unclear"
    ELSEWHERE = "elsewhere"
    LATE = "late"


@dataclass(frozen=True)
class _Turned:
    laid: Laid
    card: ev.Drawn


class CardWatch:
    def __init__(self) -> None:
        self.ignored: Why | None = None
        """Why the latest card has given no event at all."""
        self._handled: Laid | None = None
        self._last: _Turned | None = None
        self._blind_move_at = -float("inf")

    def saw(self, events: ev.Batch, t: float) -> None:
        """These moves were found at `t`."""
        for move in (event for event in events if isinstance(event, ev.Move)):
            self.ignored = None
            self._blind_move_at = self._blind_move_at if move.known else t

    def skip(self, pile: Pile) -> None:
        """Whatever lies there now is no card of this game."""
        self._handled = pile.laid

    def news(self, game: Game, pile: Pile, *, table_agrees: bool) -> ev.Batch:
        """The same news is given until `done` is called. While a move may be unseen, no turn is taken to have ended."""
        laid = pile.laid
        if laid is None or laid is self._handled:
            gathered = pile.bare or (pile.gone and game.deck.shuffle_due)
            return (ev.Shuffled(),) if gathered and game.deck.lying else ()
        late = self._blind_move_at - laid.since > Wait.TURN
        if late or (laid.elsewhere and not game.row):
            self.ignored, self._handled = Why.LATE if late else Why.ELSEWHERE, laid
            return ()
        last = self._last if self._last and game.row and game.row[-1] == self._last.card else None
        no_use = not turns.can_draw(game) and not turns.passing(game) and table_agrees
        # A card that was only straightened, or one that may have been none, is replaced.
        again = last is not None and (
            (laid.alike and (last.laid.kind is None or no_use)) or (last.laid.alike and no_use)
        )
        if laid.kind is None or laid.elsewhere:
            why = Why.ELSEWHERE if laid.elsewhere else Why.SQUARE if laid.square else Why.UNCLEAR
            card: ev.Drawn = ev.Unread(why, again)
        else:
            card = ev.Card(Kind(laid.kind), by=ev.By.CAMERA, again=again, after_gap=laid.hidden_for > Wait.TWO_CARDS)
        return turns.with_card(game, card) if table_agrees else (card,)

    def done(self, pile: Pile, events: ev.Batch) -> None:
        if pile.laid and isinstance(card := events[-1], ev.Card | ev.Unread):
            self._handled, self._last, self.ignored = pile.laid, _Turned(pile.laid, card), None
