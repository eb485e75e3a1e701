"""The transition model: every act that a table may do next, and its probability.

An act is the end of a short chain of choices, each of which is a table in `habits.json`:

    interruption -> late card -> after (the last step) -> card -> card order
                                                       -> another card -> hand -> aim -> on a ring

The probabilities of all acts from one state sum to one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from companion.game.carries import Carry
from companion.referee.aims import Track
from companion.referee.cues import KINDS, Card, Shares
from companion.referee.habits import Habits, of_player
from companion.referee.search import Factor
from companion.referee.state import Doubts, Draw, Owners, Situation, Standing, State, Stay, Step, decided
from companion.rules.moves import may_decline
from companion.rules.terms import SUPPLY, TOP, Direction, Gift

_BY_THE_RIGHT_PAWN = 0.75
"""This share of the slips that may end anywhere are made with a pawn that is due."""


class Sign(Enum):
    """What an act shows to the camera."""

    NOTHING = auto()
    PAWN = auto()
    CARD = auto()


class Odds(NamedTuple):
    """The probability of the choices so far. A chain that falls below `least` is not followed."""

    chance: float
    least: float
    factors: tuple[Factor, ...] = ()

    def times(self, name: str, outcome: str, chance: float) -> "Odds | None":
        product = self.chance * chance
        return Odds(product, self.least, (*self.factors, (name, outcome, chance))) if product > self.least else None


Act = tuple[Odds, State, Sign]


class _Aimed(NamedTuple):
    """A move, whatever the card."""

    row: str
    """Its row of "aim"."""
    fits: Shares
    """Its probability for each kind of card."""
    step: Step
    rings: Owners
    promise: float


@dataclass(frozen=True)
class Table:
    """What is known of a table, whatever its state."""

    track: Track
    habits: Habits
    watched: bool
    """The camera reads the cards."""
    doubts: Doubts
    racing: float = 1.0
    """The probability that the first pawn may be moved. It is small while the rings are being drawn."""
    called: Carry | None = None
    """The move that the table has been told is a slip."""


@dataclass(frozen=True)
class Behaviour:
    """The acts that could explain what comes next. Leaving out the others only saves time."""

    table: Table
    card: Card | None
    """The next card that the camera reported."""
    carries: Callable[[Standing], list[Carry]]
    """The ways to carry one pawn that the next picture speaks for."""
    promise: Callable[[Standing], float] | None
    """The most that pawns which stand like this can gain from that picture. None if no hand is over the board."""
    blind: bool = False
    """The camera is not watching, so every card is missed. A slip that nobody saw counts as unforeseen."""
    _aimed_at: dict[tuple[Situation, Owners], list[_Aimed]] = field(default_factory=dict)

    def _pick(self, odds: Odds | None, choice: str, row: str, share: float = 1) -> Odds | None:
        return odds and odds.times(choice, row, self.table.habits.rates[choice][row] * share)

    def acts(self, state: State, odds: Odds) -> Iterator[Act]:
        yield from self._interruptions(state, odds)
        going_on = self._pick(odds, "interruption", "none")
        if state.stay is Stay.OWING:
            if self.card and (laid := self._pick(going_on, "late card", "laid")):
                yield from self._late_card(state, self.card, laid)
            going_on = self._pick(going_on, "late card", "not yet")
        if going_on:
            yield from self._after_the_last_step(state, going_on)

    def _interruptions(self, state: State, odds: Odds) -> Iterator[Act]:
        """Yield what may happen at any time: the pile is touched, the reader errs, or a pawn strays."""
        if card := self.card:
            assert card.seen
            last = state.row[-1].card if state.row else None
            is_clearer = last is not None and card.is_clearer_than(last)
            nudged = state._replace(row=(*state.row[:-1], Draw(card))) if is_clearer else state
            if o := self._seen(self._pick(odds, "interruption", "card nudged", card.seen.same), "nudged card"):
                yield o, nudged, Sign.CARD
            if o := self._seen(self._pick(odds, "interruption", "card invented"), "invented card"):
                yield o, state, Sign.CARD
        standing = state.now.standing
        may_stray = self._pick(odds, "interruption", "pawn picked up") or self._pick(odds, "interruption", "brushed on")
        for carry in self.carries(standing) if may_stray else ():
            if (origin := int(carry.origin)) == SUPPLY:
                continue
            # With no cards to go by, the contract makes a move of any pawn that rests further off than the next space.
            is_far = not self.table.watched and carry.to not in (SUPPLY, TOP, origin - 1, origin + 1)
            pushes = {} if is_far else self.table.track.pushes(standing, origin)
            shares = {row: 1 / len(places) for row, places in pushes.items() if carry.to in places}
            shares["pawn picked up"] = carry.to == SUPPLY
            shares["pawn put elsewhere"] = self.table.track.scatter(standing, origin, carry.to)
            for row, share in shares.items():
                if o := self._pick(odds, "interruption", row, share / len(standing.pawns)):
                    yield o, _shifted(state, carry, Stay.PARKED if is_far else Stay.STRAYED), Sign.PAWN

    def _seen(self, odds: Odds | None, what: str) -> Odds | None:
        """Weigh how the next card looks, if it is a new, a nudged or an invented one."""
        assert self.card
        return self._pick(odds, f"look of a {what}", self.card.look)

    def _late_card(self, state: State, card: Card, odds: Odds) -> Iterator[Act]:
        """The card is that of the earliest move in a run of moves that still owe theirs."""
        story, index = list(state.story), len(state.story) - 1
        while index > len(story) - state.open and story[index].draws[0].is_owed and _owes(story[index - 1]):
            index -= 1
        draws, carry = list(story[index].draws), story[index].carry
        assert carry
        slot = next(slot for slot, draw in enumerate(draws) if draw.is_owed)
        fits, draws[slot] = draws[slot].fits, draws[slot]._replace(card=card)
        story[index] = story[index]._replace(draws=tuple(draws))
        ratio = len(KINDS) * _dot(card.chances[carry.player], fits) / sum(fits)
        if o := self._seen(odds.times("kind of the late card", "", ratio), "new card"):
            stay = Stay.OWING if _owes(story[-1]) else Stay.MOVED
            yield o, state._replace(story=tuple(story), stay=stay), Sign.CARD

    def _after_the_last_step(self, state: State, odds: Odds) -> Iterator[Act]:
        """The table lets the last step stand, puts it back, or changes it to another without letting go."""
        if (last := state.last) is None:
            yield from self._turn(state, odds)
            return
        if last.is_move:
            # A mend that nobody saw is assumed only for a slip that was called.
            is_noticed = last.is_slip and (not self.blind or last.carry == self.table.called)
            choice = ("after a slip" if is_noticed else "after a move") + " and the next card" * bool(state.row)
        else:
            choice = f"after a pawn is {last.stay}" if state.stay is last.stay else "after a pawn is left astray"
        if o := self._pick(odds, choice, "stands"):
            yield from self._turn(state, o)
        row = (*last.draws, *state.row)
        stay = Stay.UNDONE if last.draws else Stay.DRAWN if row else Stay.MOVED
        undone = State(last.before, state.rings, row, state.story[:-1], state.open - 1, stay)
        changed = self._pick(odds, choice, "changed")
        # With no card in play, a pawn that is changed can only go back.
        for o in (self._pick(odds, choice, "put back"), None if row else changed):
            if o and self._may_be_a_mend(last, undone):
                yield o, undone, Sign.NOTHING if last.is_pass else Sign.PAWN
        if changed and row:
            changes = self._hand(undone, changed, is_changing=True)
            yield from ((o, later, Sign.PAWN) for o, later, _ in changes if self._may_be_a_mend(last, later))

    def _may_be_a_mend(self, last: Step, later: State) -> bool:
        """With no cards to go by, a pawn that goes against its gift is taken to do just that. The contract says so."""
        if self.table.watched or not (last.is_move and last.after.gift) or last.carry == self.table.called:
            return True
        arrived = later.now.standing.pawns - last.after.standing.pawns
        if (last.after.gift, last.after.turn) in later.now.standing.pawns or not arrived or later.is_passing:
            return True
        return (max(arrived)[0] > last.after.gift) == (last.after.direction(later.rings) is Direction.FORWARD)

    def _turn(self, state: State, odds: Odds) -> Iterator[Act]:
        now = state.now
        if state.row:
            yield from self._with_a_card(state, odds)
            return
        if now.gift and self._may_decline(state):
            if not (half := odds.times("optional gift", "", 1 / 2)):
                return
            odds, passed = half, Situation(now.standing, self.table.track.empty.after(now.turn))
            step = Step(Stay.MOVED, Carry(now.turn, now.gift, now.gift), now, passed)
            yield odds, moved(state, step, ()), Sign.NOTHING
        yield from self._draws(state, (), odds)

    def _may_decline(self, state: State) -> bool:
        now, rings, track = state.now, dict(state.rings), self.table.track
        direction = now.direction(state.rings)
        if track.empty.house.must_take_gift and set(track.aims(now.standing, now.gift, direction).lawful) - set(rings):
            return False
        gift = Gift(now.gift, direction, rings.get(now.gift, now.turn))
        return may_decline(replace(track.position(now.standing), rings=rings, turn=now.turn, gift=gift))

    def _draws(self, state: State, row: tuple[Draw, ...], odds: Odds) -> Iterator[Act]:
        """A card is drawn, and joins this row."""

        def drawn(draw: Draw) -> State:
            return State(state.now, state.rings, (*row, draw), state.story, state.open, Stay.DRAWN)

        if self.blind or not self.table.watched:
            yield odds, drawn(Draw()), Sign.NOTHING
            return
        if o := self._pick(odds, "card", "is never seen"):
            yield o, drawn(Draw()), Sign.NOTHING
        seen, order = self._pick(odds, "card", "is seen"), of_player("card order", state.now.turn)
        if o := self._pick(seen, order, "after the move"):
            yield o, drawn(Draw(late=True)), Sign.NOTHING
        if self.card and (o := self._seen(self._pick(seen, order, "before the move"), "new card")):
            yield o, drawn(Draw(self.card)), Sign.CARD

    def _with_a_card(self, state: State, odds: Odds) -> Iterator[Act]:
        """A card lies ready. Another may be drawn before it is played, or in its place."""
        turn, choice = state.now.turn, "another card" + " after a move was put back" * (state.stay is Stay.UNDONE)
        if (last := state.row[-1].card) and last.is_tapped and self.card:
            fit = len(KINDS) * _dot(self.card.chances[turn], last.chances[turn])
            if o := self._seen(odds.times("tapped card", "is laid", fit / 2), "new card"):
                yield o, state, Sign.CARD
        for row, kept in (("ahead", state.row), ("instead", ())):
            if o := self._pick(odds, choice, row):
                yield from self._draws(state, kept, o)
        if o := self._pick(odds, choice, "none"):
            yield from self._hand(state, o, is_changing=False)

    def _hand(self, state: State, odds: Odds, *, is_changing: bool) -> Iterator[Act]:
        """A player takes a pawn, to move it or only to try something."""
        now, movable, choice = state.now, state.now.movable, "hand" + " that changes its move" * is_changing
        if now.standing.is_won(self.table.track.empty):
            return
        if not (now.standing.pawns or now.standing.top):
            odds = odds._replace(chance=odds.chance * self.table.racing)
        may_shift = self._pick(odds, choice, "lifts a pawn") or self._pick(odds, choice, "parks a pawn")
        for carry in self.carries(now.standing) if may_shift else ():
            if now.is_due(carry):
                stay, row = (Stay.LIFTED, "lifts a pawn") if carry.to == SUPPLY else (Stay.PARKED, "parks a pawn")
                share = carry.to == SUPPLY or self.table.track.scatter(now.standing, int(carry.origin), carry.to)
                if o := self._pick(odds, choice, row, share / len(movable)):
                    yield o, _shifted(state, carry, stay), Sign.PAWN
        if o := self._pick(odds, choice, "moves"):
            yield from self._moves(state, o, may_draw=not is_changing)

    def _moves(self, state: State, odds: Odds, begun: Step | None = None, *, may_draw: bool = False) -> Iterator[Act]:
        """The first card of the row is played. A chain may have `begun` in the same sweep of the hand."""
        now, draw = state.now, state.row[0]
        if (now, state.rings) not in self._aimed_at:
            self._aimed_at[now, state.rings] = list(self._aimed(now, state.rings))
        choice, aims, total = _aim(now, state.rings), self._aimed_at[now, state.rings], 1.0
        if draw.aimed:
            aims, choice = [aim for aim in aims if aim.row == "lawful" and aim.step.carry == draw.aimed], "as aimed"
        elif begun and draw.card is None:
            # A slip is never made up of a stop and a card that nobody saw. It is told as a single move.
            aims = [aim for aim in aims if aim.row == "lawful"]
            total = sum(_dot(aim.fits, draw.belief(now.turn)) for aim in aims)
        for row, fits, step, rings, promise in aims:
            assert step.carry
            may_go_on = step.after.gift and not step.is_slip
            if may_go_on:
                # The pawn may be carried on, or not be moved yet, so the picture says nothing against it.
                promise = 1
            elif self.promise is None:
                promise = step.after.standing == (begun or step).before.standing
            chance = 1 if draw.aimed else promise and _dot(fits, draw.belief(step.carry.player)) / total
            if odds.chance * promise * chance <= odds.least or not (o := odds.times(choice, row, chance)):
                continue
            known = [a * b for a, b in zip(draw.fits, fits, strict=True)]
            played = Draw(draw.card, draw.late, tuple(round(fit / max(known), 3) for fit in known))
            later = state if rings is state.rings else state._replace(rings=rings)
            if may_go_on and may_draw and len(state.row) == 1 and not draw.aimed:
                if ahead := self._pick(o, "aiming at a ring", "the gift's card is drawn first"):
                    yield from self._draws(later, (played._replace(aimed=step.carry),), ahead)
                o = self._pick(o, "aiming at a ring", "the pawn is moved first")
            step = Step(Stay.MOVED, carry := step.carry, now, step.after, (played,), step.is_slip)
            if begun and now.is_due(carry):
                step = chained(begun, step)
            elif begun:
                later = later._replace(story=(*state.story, begun))
            yield from self._landed(later, step, o)

    def _landed(self, state: State, step: Step, odds: Odds | None) -> Iterator[Act]:
        assert step.carry
        row = state.row[1:]
        if step.after.gift and row and not step.is_slip:
            if o := self._pick(odds, "on a ring", "carried on"):
                yield from self._moves(state._replace(now=step.after, row=row), o, step)
            odds = self._pick(odds, "on a ring", "set down")
        if step.carry.player != step.before.turn:
            if o := self._pick(odds, "after a move out of turn", "the turn is kept"):
                kept = step._replace(after=step.before._replace(standing=step.after.standing))
                yield o, moved(state, kept, row), Sign.PAWN
            odds = self._pick(odds, "after a move out of turn", "the turn passes on")
        if odds and (self.promise or step.is_pass):
            yield odds, moved(state, step, row), Sign.NOTHING if step.is_pass else Sign.PAWN

    def _aimed(self, now: Situation, rings: Owners) -> Iterator[_Aimed]:
        """Yield each lawful move, and each slip that the picture speaks for."""
        track, rates, movable = self.table.track, self.table.habits.rates[_aim(now, rings)], now.movable

        def aimed(carry: Carry, row: str, fits: list[float]) -> Iterator[_Aimed]:
            standing = now.standing.carried(carry)
            promise = self.promise(standing) if self.promise else 0
            for chance, known in decided(rings, self.table.doubts, carry.to):
                after = Situation.landed(standing, carry, known, track.empty)
                step = Step(Stay.MOVED, carry, now, after, is_slip=row != "lawful")
                yield _Aimed(row, tuple(chance * fit for fit in fits), step, known, promise)

        for origin in movable:
            aims = track.aims(now.standing, origin, now.direction(rings))
            rights = [
                rates["lawful"] + rates["anywhere"] * _BY_THE_RIGHT_PAWN * track.scatter(now.standing, origin, to)
                for to in aims.lawful
            ]
            for slip, shares in aims.harmless.items():
                rights = [right + rates.get(slip, 0) * share for right, share in zip(rights, shares, strict=True)]
            for to in dict.fromkeys(aims.lawful):
                fits = [right / len(movable) * (aim == to) for right, aim in zip(rights, aims.lawful, strict=True)]
                yield from aimed(Carry(now.turn, origin, to), "lawful", fits)
        for carry in () if self.blind else self.carries(now.standing):
            for row, shares in self._slips(now, rings, carry).items():
                if rates.get(row) and any(shares):
                    yield from aimed(carry, row, [rates[row] * share for share in shares])

    def _slips(self, now: Situation, rings: Owners, carry: Carry) -> dict[str, Shares]:
        """Return, for each slip and each kind of card, the probability that the slip is just this carry."""
        track, origin = self.table.track, int(carry.origin)
        pawns, anywhere = len(now.standing.origins(carry.player)), track.scatter(now.standing, origin, carry.to)
        if now.is_due(carry):
            aims = track.aims(now.standing, origin, now.direction(rings))
            shares = tuple(anywhere * _BY_THE_RIGHT_PAWN * (to != carry.to) for to in aims.lawful)
            slips = aims.slips.get(carry.to, {}) | {"anywhere": shares}
            return {row: tuple(share / len(now.movable) for share in shares) for row, shares in slips.items()}
        if carry.player == now.turn:
            whose = {"another pawn": 1 / (pawns - 1)}
        else:
            whose = {"any rival": 1 / pawns / (len(track.empty.players) - 1)}
            whose["the next player"] = (carry.player == track.empty.after(now.turn)) / pawns
        targets = track.aims(now.standing, origin, Direction.FORWARD).lawful
        others = sum(len(now.standing.origins(player)) for player in track.empty.players) - len(now.movable)
        slips = {row: tuple(share * (to == carry.to) for to in targets) for row, share in whose.items()}
        return slips | {"anywhere": (anywhere * (1 - _BY_THE_RIGHT_PAWN) / others,) * len(KINDS)}


def _aim(now: Situation, rings: Owners) -> str:
    """Return the name of the choice between the lawful move and each slip."""
    return f"aim in a {now.direction(rings)} gift" if now.gift else "aim"


def _dot(one: Shares | list[float], other: Shares | list[float]) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2] + one[3] * other[3]


def _owes(step: Step) -> bool:
    return any(draw.is_owed for draw in step.draws)


def _shifted(state: State, carry: Carry, stay: Stay) -> State:
    """Return the state after a pawn has been carried somewhere, but not as a move."""
    gift = state.now.gift
    if gift and gift == carry.origin:
        gift = SUPPLY if carry.to == TOP else carry.to
    after = Situation(state.now.standing.carried(carry), state.now.turn, gift)
    row = tuple(draw._replace(aimed=None) if draw.aimed else draw for draw in state.row)
    step = Step(stay, carry, state.now, after)
    return State(after, state.rings, row, (*state.story, step), state.open + 1, stay)


def moved(state: State, step: Step, row: tuple[Draw, ...]) -> State:
    goes_on = bool(step.before.gift) and state.last is not None and state.last.is_move and not step.is_slip
    stay = Stay.OWING if _owes(step) else Stay.DRAWN if row else Stay.MOVED
    return State(step.after, state.rings, row, (*state.story, step), 1 + goes_on * state.open, stay)


def chained(first: Step, second: Step) -> Step:
    """Return two moves of one pawn as one."""
    assert first.carry and second.carry
    carry = Carry(first.carry.player, first.carry.origin, second.carry.to)
    return second._replace(carry=carry, before=first.before, draws=first.draws + second.draws)
