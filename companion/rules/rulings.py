"""Judge a move that somebody made."""

from dataclasses import dataclass

from companion.rules.moves import Chain, along, direction_now, may_decline, rests, target, traceless_turn
from companion.rules.terms import SUPPLY, TOP, Direction, Kind, Place, Player, Position, Reason, Verdict


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: Reason
    chain: Chain = ()
    """The cards that explain a move."""
    expected: Place | None = None
    """Where an illegal move should have ended."""
    kind: Kind | None = None
    """The kind that `expected` is for."""
    skipped: tuple[int, ...] = ()
    """Occupied spaces that a legal move passed, or free ones that an illegal move should have stopped on."""
    passed: tuple[Player, ...] = ()
    """Players whose turns must have left no trace."""
    cards: int = 0
    """The fewest cards that were drawn."""


def reach_turn(
    position: Position, player: Player, card: Kind | None
) -> tuple[Position, tuple[Player, ...], int] | None:
    """Bring the turn to `player` by turns that leave no trace: the position, who is passed over, and their cards."""
    passed, cards = [], 0
    while position.turn != player:
        drawn = traceless_turn(position, card)
        if drawn is None:
            return None
        if not may_decline(position):
            passed.append(position.turn)
        position, cards, card = position.passed(), cards + drawn, None
    return position, tuple(passed), cards


def allowed(chain: Chain, passed: tuple[Player, ...] = (), cards_before: int = 0) -> Ruling:
    """The ruling on a move that `chain` explains."""
    reason = (
        Reason.CHAIN
        if len(chain) > 1
        else {TOP: Reason.GOAL, SUPPLY: Reason.FELL_OFF}.get(chain[0].to, Reason.NEXT_FREE)
    )
    return Ruling(
        Verdict.UNSURE if passed else Verdict.LEGAL,
        Reason.PASSED_OVER if passed else reason,
        chain,
        skipped=tuple(space for step in chain for space in step.skipped),
        passed=passed,
        cards=cards_before + len(chain),
    )


def judge(position: Position, player: Player, origin: int, to: Place, card: Kind | None = None) -> Ruling:
    """Rule on `player`'s pawn going from `origin` to `to`. `card` is the drawn kind, where it is known."""
    reached = reach_turn(position, player, card)
    if reached is None:
        return Ruling(Verdict.ILLEGAL, Reason.GIFT_PENDING if position.gift else Reason.OUT_OF_TURN)
    theirs, passed, cards = reached
    card = card if player == position.turn else None
    if origin not in theirs.movable():
        return Ruling(Verdict.ILLEGAL, Reason.GIFT_PENDING)
    if chain := rests(theirs, origin, card).get(to):
        return allowed(chain, passed, cards)
    return Ruling(Verdict.ILLEGAL, Reason.OUT_OF_TURN) if passed else _fault(theirs, origin, to, card)


def _fault(position: Position, origin: int, to: Place, card: Kind | None) -> Ruling:
    direction = direction_now(position)
    forwards = to == TOP or to > origin
    landed = () if to in (TOP, SUPPLY) else position.at(int(to)).kinds
    if to not in (TOP, SUPPLY) and to not in position.spaces:
        reason = Reason.NOT_A_SPACE
    elif forwards != (direction is Direction.FORWARD):
        reason = Reason.WRONG_DIRECTION
    elif card and landed and card not in landed:
        reason = Reason.WRONG_KIND
    else:
        reason = Reason.SKIPPED_SPACE
    steps = [step for kind in ([card] if card else landed or Kind) if (step := target(position, origin, kind))]
    if not steps:
        return Ruling(Verdict.ILLEGAL, reason)
    # With no card and no kind to go by, give the player the benefit of the card that would have taken them furthest.
    ahead = list(along(position, origin, direction))
    step = max(steps, key=lambda step: ahead.index(int(step.to)) if step.to in ahead else len(ahead))
    passed_by = ahead[: ahead.index(int(to))] if to in ahead else ahead
    skipped = tuple(
        space
        for space in passed_by
        if reason is Reason.SKIPPED_SPACE and position.at(space).kinds == (step.kind,) and space not in position.pawns
    )
    return Ruling(Verdict.ILLEGAL, reason, expected=step.to, kind=step.kind, skipped=skipped)
