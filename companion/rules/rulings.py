"""Judge a move that somebody made. `judge` is the one test of legality behind taps, the camera, hints and `move`."""

from collections.abc import Iterator
from dataclasses import dataclass

from companion.rules.moves import Chain, along, direction_now, known_chain, rests, target, traceless_turns
from companion.rules.terms import (
    NO_CARDS,
    SUPPLY,
    TOP,
    Cards,
    Direction,
    Kind,
    Place,
    Player,
    Position,
    Reason,
    Verdict,
)


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: Reason
    chain: Chain = ()
    """The cards that explain a move; for an illegal one, the way that it should have gone."""
    skipped: tuple[int, ...] = ()
    """Occupied spaces that a legal move passed, or free ones that an illegal move should have stopped on."""
    passed: tuple[Player, ...] = ()
    """Players whose turns must have left no trace, though no known card shows that."""
    cards: int = 0
    """The fewest cards that were drawn."""
    known: tuple[Kind | None, ...] = ()
    """What was known of the cards of `chain`."""

    @property
    def expected(self) -> Place | None:
        return self.chain[-1].to if self.chain and self.verdict is Verdict.ILLEGAL else None


@dataclass(frozen=True)
class Handover:
    """The game after some turns that left no trace, the cards that remain, and how many those turns took."""

    position: Position
    cards: Cards
    passed: tuple[Player, ...] = ()
    spent: int = 0


def handovers(position: Position, cards: Cards) -> Iterator[Handover]:
    """Yield the position itself, then each that turns without trace lead to.

    No player is passed over twice on a guess.
    """
    waiting = [Handover(position, cards)]
    for now in waiting:
        yield now
        left = len(now.cards.kinds)
        counts = traceless_turns(now.position, now.cards)
        for count in [c for c in counts if c <= left] + [c for c in counts if c > left][:1]:
            shown = count <= left and None not in now.cards.kinds[:count]
            passed = now.passed if shown else (*now.passed, now.position.turn)
            if len(passed) < len(position.present):
                waiting.append(Handover(now.position.passed(), now.cards.after(count), passed, now.spent + count))


def _allowed(chain: Chain, handover: Handover) -> Ruling:
    ending = {TOP: Reason.GOAL, SUPPLY: Reason.FELL_OFF}.get(chain[0].to, Reason.NEXT_FREE)
    return Ruling(
        Verdict.UNSURE if handover.passed else Verdict.LEGAL,
        Reason.PASSED_OVER if handover.passed else Reason.CHAIN if len(chain) > 1 else ending,
        chain,
        skipped=tuple(space for step in chain for space in step.skipped),
        passed=handover.passed,
        cards=handover.spent + len(chain),
        known=handover.cards.kinds,
    )


def _turns_of(position: Position, player: Player, origin: int, cards: Cards) -> list[Handover]:
    """Return the handovers after which this pawn may move, the surest first.

    A pawn that may move now gets no second turn on a guess, or most cheats could be explained away.
    """
    theirs = [h for h in handovers(position, cards) if h.position.turn == player and origin in h.position.movable()]
    if theirs and theirs[0].position is position:
        return theirs[:1] + [h for h in theirs[1:] if h.cards.kinds and not h.passed]
    return sorted(theirs, key=lambda handover: len(handover.passed))


def lawful(position: Position, player: Player, origin: int, cards: Cards = NO_CARDS) -> dict[Place, Ruling]:
    """Return every place where this pawn may come to rest, each with the ruling that assumes least."""
    found: dict[Place, Ruling] = {}
    for handover in _turns_of(position, player, origin, cards):
        for to, chain in rests(handover.position, origin, handover.cards).items():
            if to not in found:
                found[to] = _allowed(chain, handover)
    return found


def judge(position: Position, player: Player, origin: int, to: Place, cards: Cards = NO_CARDS) -> Ruling:
    """Rule on `player`'s pawn going from `origin` to `to`, with all of `cards` played."""
    if ruling := lawful(position, player, origin, cards).get(to):
        return ruling
    theirs = [handover for handover in _turns_of(position, player, origin, cards) if not handover.passed]
    if not theirs:
        return Ruling(Verdict.ILLEGAL, Reason.GIFT_PENDING if position.gift else Reason.OUT_OF_TURN)
    return _fault(theirs[0].position, origin, to, theirs[0].cards)


def _reason(position: Position, origin: int, to: Place, card: Kind | None) -> Reason:
    """Return why a single step is not lawful."""
    is_a_space = to not in (TOP, SUPPLY)
    if is_a_space and to not in position.spaces:
        return Reason.NOT_A_SPACE
    if to != origin and (to == TOP or to > origin) != (direction_now(position) is Direction.FORWARD):
        return Reason.WRONG_DIRECTION
    if card and is_a_space and card not in position.at(int(to)).kinds:
        return Reason.WRONG_KIND
    return Reason.SKIPPED_SPACE


def _fault(position: Position, origin: int, to: Place, cards: Cards) -> Ruling:
    """Return the ruling on an illegal move. In a chain, the fault is measured from the start of the last known step."""
    chain = known_chain(position, origin, cards)
    if len(chain) > 1:
        position, origin = position.moved(position.turn, origin, chain[-2].to), int(chain[-2].to)
    direction, card = direction_now(position), chain[-1].kind if chain else next(iter(cards.kinds), None)
    landed = () if to in (TOP, SUPPLY) else position.at(int(to)).kinds
    reason = _reason(position, origin, to, card)
    steps = [step for kind in ([card] if card else landed or Kind) if (step := target(position, origin, kind))]
    if not steps:
        return Ruling(Verdict.ILLEGAL, reason, known=cards.kinds)
    # With no card and no kind to go by, give the player the benefit of the card that would have taken them furthest.
    ahead = list(along(position, origin, direction))
    step = max(steps, key=lambda step: ahead.index(int(step.to)) if step.to in ahead else len(ahead))
    passed_by = ahead[: ahead.index(int(to))] if to in ahead else ahead
    skipped = tuple(
        space
        for space in passed_by
        if reason is Reason.SKIPPED_SPACE and position.at(space).kinds == (step.kind,) and space not in position.pawns
    )
    return Ruling(Verdict.ILLEGAL, reason, (*chain[:-1], step), skipped, known=cards.kinds)
