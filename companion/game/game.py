"""A game is the fold of its events. Nothing here judges, so a stored game replays the same in any release."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from msgspec import structs

from companion.game import events as ev
from companion.game.setup import Drawing, Seat, Setup
from companion.rules.deck import Deck
from companion.rules.rings import RingTurn, next_ring
from companion.rules.terms import RING_COUNT, Cards, Direction, Position, Reason, Space, Verdict

_FIRST_MOVES, _MOVES_WITHOUT_A_CARD = 2, 8
"""A table keeps its cards out of view if the camera saw none in its first moves, or in so many later ones."""


class CorrectedCard(ev.Card, frozen=True, kw_only=True):
    """A card of the row whose kind the table has corrected. It is made by the fold, and never stored."""

    original: ev.Drawn


@dataclass(frozen=True)
class Played:
    """A move that stands, the gift of each ring that it landed on, and the cards that were seen for it."""

    move: ev.Move
    gifts: tuple[Direction, ...]
    cards: tuple[ev.Drawn, ...]
    confirmed: bool = False
    """The referee had a doubt, and the table has said that the move was right."""

    @classmethod
    def of(cls, position: Position, move: ev.Move, cards: tuple[ev.Drawn, ...]) -> "Played":
        hops = move.path if move.path[-1:] == (move.to,) else (move.to,)
        return cls(move, tuple(gift.direction for hop in hops if (gift := position.gift_at(move.player, hop))), cards)


@dataclass(frozen=True)
class Game:
    position: Position
    drawing: Drawing = Drawing.TAPPED
    seats: tuple[Seat, ...] = ()
    """Everybody who has played in this game, clockwise."""
    started: bool = False
    """Whether a pawn has been played, which ends the set-up however many rings there are."""
    ended: bool = False
    """Whether the table stopped without a winner."""
    turn_known: bool = True
    gift_known: bool = True
    """False after the pawns were simply placed: one that stands on a ring may then still owe its gift."""
    row: tuple[ev.Drawn, ...] = ()
    """The cards that are drawn and not yet played."""
    spent: tuple[ev.Drawn, ...] = ()
    """The cards that this turn has already played."""
    deck: Deck = field(default_factory=Deck)
    struck: frozenset[int] = frozenset()
    guessed: frozenset[int] = frozenset()
    """Rings that the camera only guessed at, and the table has not corrected."""
    reowned: frozenset[int] = frozenset()
    """Rings whose owner has been corrected. The camera does not change those again."""
    dispute: ev.Move | None = None
    """An illegal move whose pawn still stands where it should not."""
    challenged: tuple[ev.Ring, ...] = ()
    """Rings that were not found legal, until each is struck or allowed."""
    played: tuple[Played, ...] = field(default=(), repr=False)
    before_move: "Game | None" = field(default=None, repr=False, compare=False)
    """The game just before the last move, while that can still be taken back; and so on to the turn's first."""
    corrected: bool = False
    """Whether other pawns were corrected since the last move."""
    doubted: bool = False
    """Whether the last move waits for the table's word."""
    slips: int = field(default=0, compare=False)
    """How many calls were upheld: the pawn was put back, or the move was let stand."""

    @classmethod
    def new(cls, track: tuple[Space, ...], setup: Setup) -> "Game":
        return cls(Position(track, setup.players, setup.players[0], house=setup.house), setup.drawing, setup.seats)

    @property
    def cards(self) -> Cards:
        """Return what is known of the row.

        The row is complete unless cards are tapped, since players may skip a tap.
        """
        counted = self.drawing is Drawing.SCREEN or self.drawing.by_camera
        complete = bool(self.row) and counted and self.row[-1].in_order
        return Cards(tuple(card.kind for card in self.row), complete)

    @cached_property
    def shows_cards(self) -> bool:
        """Whether the table lays its cards where the camera reads them. At first it is taken to."""
        lately = (*self.row, *(card for played in self.played[-_MOVES_WITHOUT_A_CARD:] for card in played.cards))
        has_shown_one = len(self.played) < _FIRST_MOVES or any(card.by is ev.By.CAMERA for card in lately)
        return self.drawing is Drawing.POINTED or (self.drawing is Drawing.SEEN and has_shown_one)

    @property
    def last_move(self) -> ev.Move | None:
        """The last move, while it can still be taken back."""
        return self.played[-1].move if self.before_move else None

    @property
    def over(self) -> bool:
        return self.ended or self.position.winner is not None

    @cached_property
    def ring_turn(self) -> RingTurn | None:
        return (
            None if self.started or self.ended or len(self.position.rings) >= RING_COUNT else next_ring(self.position)
        )

    @property
    def bad_ring(self) -> ev.Ring | None:
        """The ring to settle next."""
        return self.challenged[-1] if self.challenged else None

    @property
    def held(self) -> bool:
        """Whether an illegal ring holds up the game."""
        return any(ring.verdict is Verdict.ILLEGAL for ring in self.challenged)

    @property
    def standing(self) -> Position:
        """Where the pawns really stand: the position, plus a disputed move."""
        move = self.dispute
        return self.position.moved(move.player, move.origin, move.to) if move else self.position

    def is_at_the_table_of(self, other: "Game") -> bool:
        """Whether the same players play by the same rules."""
        one, two = self.position, other.position
        return (one.players, one.away, one.house) == (two.players, two.away, two.house)

    def after(self, batch: ev.Batch) -> "Game":
        return reduce(Game._apply, batch, self)

    def _settled(self, position: Position, cards: int, left: int) -> "Game":
        """Return the game after `cards` were played. The last `left` cards of the row stay for later moves."""
        used = max(0, len(self.row) - left)
        return Game(
            position,
            self.drawing,
            self.seats,
            started=True,
            row=self.row[used:],
            spent=(*self.spent, *self.row[:used]) if position.gift else (),
            deck=self.deck.draw(max(0, cards - used)),
            struck=self.struck,
            guessed=self.guessed,
            reowned=self.reowned,
            played=self.played,
            slips=self.slips,
        )

    def _played(self, move: ev.Move, left: int) -> "Game":
        game = self._settled(self.position.moved(move.player, move.origin, move.to), move.cards or 1, left)
        row = self.row[: len(self.row) - len(game.row)]
        earlier = self.before_move if self.position.gift and not self.corrected else None
        before = replace(self, row=row, dispute=None, before_move=earlier, corrected=False, doubted=False)
        played = (*self.played, Played.of(self.position, move, row))
        return replace(game, played=played, before_move=before, doubted=move.verdict is Verdict.UNSURE)

    def _before(self, before: "Game") -> "Game":
        """Return the game as it was before the last move, but with the cards that were drawn since."""
        assumed = max(0, (self.played[-1].move.cards or 1) - len(before.row))
        # The cards that the move assumed keep their place if others were drawn or shuffled since.
        others = not self.row[0].late if self.row else not self.deck.lying
        kept = (ev.Unread("unnamed"),) * assumed if others else ()
        deck = self.deck.returned(assumed) if assumed and not kept else self.deck
        return replace(before, row=(*before.row, *kept, *self.row), deck=deck, drawing=self.drawing)

    def _apply(self, event: ev.Event) -> "Game":  # noqa: C901  # One case for each event.
        match event:
            case ev.Ring():
                return self._ringed(event)
            case ev.RingCorrected():
                return self._ring_corrected(event)
            case ev.Move(verdict=Verdict.ILLEGAL):
                return replace(self, dispute=event, doubted=False)
            case ev.Move():
                return self._played(event, event.left)
            case ev.Restored():
                return replace(self, dispute=None, slips=self.slips + (not event.misread))
            case ev.Accepted():
                return self._accepted(event)
            case ev.TakenBack() if self.before_move:
                return self._before(self.before_move)
            case ev.Overruled():
                return self._overruled()
            case ev.Confirmed():
                confirmed = (replace(played, confirmed=True) for played in self.played[-1:])
                return replace(self, doubted=False, played=(*self.played[:-1], *confirmed))
            case ev.Card() | ev.Unread():
                return self._drawn(event)
            case ev.CardsCorrected():
                return self._cards_corrected(event)
            case ev.Passed():
                return self._passed(event)
            case ev.Shuffled():
                return replace(self, deck=self.deck.shuffled())
            case ev.Placed(only_pawns=True):
                return self._pawns_corrected(event)
            case ev.Placed():
                return self._placed(event)
            case ev.DrawingChosen():
                return replace(self, drawing=event.drawing)
            case ev.Joined() | ev.Left() | ev.Renamed() | ev.LengthChosen():
                return self._table_changed(event)
            case ev.Ended():
                return replace(self, ended=True, dispute=None, challenged=(), doubted=False)
        return self

    def _table_changed(self, event: ev.TableChange) -> "Game":
        """Apply it to the game before the last move too, so that taking that move back keeps the change."""
        position, seats = self.position, self.seats
        match event:
            case ev.Joined(player) if player in position.away:
                position = replace(position, away=position.away - {player})
            case ev.Joined(player, after):
                index = position.players.index(after) + 1 if after else len(seats)
                seats = (*seats[:index], Seat(player, player), *seats[index:])
                position = replace(
                    position, players=tuple(s.colour for s in seats), ringless=position.ringless | {player}
                )
            case ev.Left(player):
                position = replace(position, away=position.away | {player})
                position = position.passed() if position.turn == player else position
            case ev.Renamed(player, name):
                seats = tuple(structs.replace(seat, name=name) if seat.colour == player else seat for seat in seats)
            case ev.LengthChosen(pawns):
                position = replace(position, house=replace(position.house, pawns_to_win=pawns))
        if not (position.rings or self.started):
            position = replace(position, ringless=position.away)
        before = self.before_move and self.before_move._table_changed(event)
        return replace(self, position=position, seats=seats, before_move=before)

    def _ringed(self, ring: ev.Ring) -> "Game":
        return replace(
            self,
            position=self.position.ringed(ring.player, ring.space),
            challenged=self.challenged + (ring,) * (ring.verdict is not Verdict.LEGAL),
            struck=self.struck - {ring.space},
            guessed=self.guessed | {ring.space} if ring.guessed else self.guessed,
        )

    def _accepted(self, event: ev.Accepted) -> "Game":
        """Let the disputed move stand, or else the ring that was challenged last."""
        if not self.dispute:
            return replace(self, challenged=self.challenged[:-1])
        game = replace(self._played(self.dispute, event.left), slips=self.slips + 1)
        if event.keeps_turn:
            return replace(game, position=replace(game.position, turn=self.position.turn, gift=self.position.gift))
        return game

    def _overruled(self) -> "Game":
        if not (self.before_move and self.last_move):
            return self
        reason = Reason.OUT_OF_TURN if self.last_move.passed else Reason.WRONG_KIND
        move = structs.replace(self.last_move, verdict=Verdict.ILLEGAL, reason=reason, pending=None, skipped=())
        return replace(self._before(self.before_move), dispute=move)

    def _cards_corrected(self, event: ev.CardsCorrected) -> "Game":
        row = tuple(ev.Card(kind, by=ev.By.TABLE) if kind else ev.Unread("unnamed") for kind in event.kinds)
        more = len(row) - len(self.row)
        kept = [_corrected(old, new, in_place=more >= 0) for old, new in zip(self.row, row, strict=False)]
        deck = self.deck.draw(more) if more >= 0 else self.deck.returned(-more)
        return replace(self, row=(*kept, *row[len(kept) :]), deck=deck)

    def _passed(self, event: ev.Passed) -> "Game":
        declined = self.position.gift and not event.cards
        game = self._settled(self.position.passed(), event.cards, event.left)
        return replace(game, before_move=self.before_move, corrected=self.corrected) if declined else game

    def _placed(self, event: ev.Placed) -> "Game":
        turn = event.turn or self.position.turn
        gift = self.position.gift_at(turn, event.gift_at) if event.gift_at else None
        cards_stay = event.turn == self.position.turn or self.drawing is Drawing.SCREEN
        position = replace(self.position, pawns=event.pawns, top=event.top, turn=turn, gift=gift)
        game = self._settled(position, 0, len(self.row) * cards_stay)
        started = bool(event.pawns or event.top or self.played) or len(position.rings) >= RING_COUNT
        return replace(game, started=started, turn_known=event.turn is not None, gift_known=gift is not None)

    def _drawn(self, card: ev.Drawn) -> "Game":
        # Format 1 named no author, held one card at a time, and let a game use any way of drawing.
        again = card.again or card.by is None
        drawing = Drawing.SCREEN if isinstance(card, ev.Card) and card.face else self.drawing
        if again and self.row:
            return replace(self, row=(*self.row[:-1], card), drawing=drawing)
        return replace(self, row=(*self.row, card), deck=self.deck.draw(), drawing=drawing)

    def _pawns_corrected(self, event: ev.Placed) -> "Game":
        """Apply a correction of the pawns, also to the game before the last move, so that taking that back keeps it."""
        old, before = self.position, self.before_move
        turn = event.turn or old.turn
        gift = old.gift_at(turn, event.gift_at) if event.gift_at else None
        position = replace(old, pawns=event.pawns, top=event.top, turn=turn, gift=gift)
        changed = {space for space, _ in old.pawns.items() ^ event.pawns.items()}
        if before and self.last_move and turn == old.turn and not changed & {self.last_move.origin, self.last_move.to}:
            pawns = {s: p for s, p in before.position.pawns.items() if s not in changed}
            pawns |= {s: p for s, p in event.pawns.items() if s in changed}
            top = {p: before.position.top.get(p, 0) + event.top.get(p, 0) - old.top.get(p, 0) for p in old.players}
            earlier = replace(before.position, pawns=pawns, top={p: n for p, n in top.items() if n})
            sound = min(top.values()) >= 0 and all(earlier.in_supply(player) >= 0 for player in old.players)
            before = replace(before, position=earlier, before_move=None) if sound else None
        else:
            before = None
        doubted = self.doubted and before is not None
        return replace(self, position=position, before_move=before, corrected=True, doubted=doubted)

    def _ring_corrected(self, event: ev.RingCorrected) -> "Game":
        rings = {space: owner for space, owner in self.position.rings.items() if space != event.space}
        position = replace(self.position, rings=rings | ({event.space: event.player} if event.player else {}))
        is_confirmed = self.position.rings.get(event.space) == event.player
        move, played = self.last_move, self.played
        if move and move.to == event.space:
            gift = position.gift_at(move.player, event.space)
            position = replace(position, gift=gift, turn=move.player if gift else position.after(move.player))
            played = (*played[:-1], Played.of(position, move, played[-1].cards))
        elif position.gift and position.gift.space == event.space:
            gift = position.gift_at(position.turn, event.space)
            position = replace(position, gift=gift) if gift else position.passed()
        return replace(
            self,
            position=position,
            played=played,
            struck=self.struck - {event.space} if event.player else self.struck | {event.space},
            guessed=self.guessed - {event.space},
            reowned=self.reowned if is_confirmed else self.reowned | {event.space},
            challenged=tuple(ring for ring in self.challenged if ring.space != event.space),
            before_move=self.before_move and self.before_move._ring_corrected(event),
        )


def _corrected(old: ev.Drawn, new: ev.Drawn, *, in_place: bool) -> ev.Drawn:
    """Return the card as it is now. Unless a card has left the row, it is still the one that lay `in_place`."""
    if old.kind == new.kind:
        return old
    return CorrectedCard(new.kind, by=new.by, original=old) if in_place and new.kind else new


def with_win(game: Game, batch: ev.Batch) -> ev.Batch:
    """Return the batch, followed by a `Win` if it ends the game."""
    winner = game.after(batch).position.winner
    return (*batch, ev.Win(winner)) if winner and winner != game.position.winner else batch
