"""Everything that can happen in a game. These are stored, so a field is only ever added, with a default."""

from msgspec import Struct, field

from companion.rules.deck import Face
from companion.rules.rulings import Ruling
from companion.rules.terms import Direction, Kind, Place, Player, Position, Reason, Verdict


class _Event(Struct, frozen=True, omit_defaults=True, tag_field="event"):
    pass


class Ring(_Event, frozen=True, tag="ring"):
    player: Player
    space: int
    verdict: Verdict
    reason: Reason


class Move(_Event, frozen=True, tag="move"):
    """One pawn came to rest. The fields from `kinds` on are those of its `Ruling`."""

    player: Player
    origin: int = field(name="from")
    to: Place
    verdict: Verdict
    pending: Direction | None
    reason: Reason
    kinds: tuple[Kind, ...] = ()
    path: tuple[Place, ...] = ()
    expected: Place | None = None
    skipped: tuple[int, ...] = ()
    passed: tuple[Player, ...] = ()
    cards: int = 0

    @classmethod
    def ruled(cls, position: Position, player: Player, origin: int, to: Place, ruling: Ruling) -> "Move":
        gift = position.gift_at(player, to) if ruling.verdict is not Verdict.ILLEGAL else None
        return cls(
            player,
            origin,
            to,
            ruling.verdict,
            gift.direction if gift else None,
            ruling.reason,
            kinds=(ruling.kind,) if ruling.kind else tuple(step.kind for step in ruling.chain),
            path=tuple(step.to for step in ruling.chain),
            expected=ruling.expected,
            skipped=ruling.skipped,
            passed=ruling.passed,
            cards=ruling.cards,
        )


class Restored(_Event, frozen=True, tag="restored"):
    """The pawn of an illegal move is back."""


class Accepted(_Event, frozen=True, tag="accepted"):
    """An illegal move or ring stands. With `keeps_turn`, play goes on with the player who was due."""

    keeps_turn: bool = False


class TakenBack(_Event, frozen=True, tag="taken_back"):
    """The last move was only a trial."""


class Overruled(_Event, frozen=True, tag="overruled"):
    """The table says that the last move was not allowed after all."""


class Confirmed(_Event, frozen=True, tag="confirmed"):
    """The table agrees with a move that the referee was unsure of."""


class Win(_Event, frozen=True, tag="win"):
    player: Player


class Card(_Event, frozen=True, tag="card"):
    """A kind was drawn, or corrected. `face` and `corner` are set for the deck on screen."""

    kind: Kind
    face: Face = ()
    corner: int | None = None


class Passed(_Event, frozen=True, tag="passed"):
    """The turn ended with every pawn where it was."""

    player: Player
    cards: int = 0


class Shuffled(_Event, frozen=True, tag="shuffled"):
    pass


class RingCorrected(_Event, frozen=True, tag="ring_corrected"):
    """The ring on `space` is `player`'s. With no player it is struck: it may stay on the paper, and is ignored."""

    space: int
    player: Player | None


class Placed(_Event, frozen=True, tag="placed"):
    """The pawns stand like this, however they got there. With no `turn`, the next move shows whose it is."""

    pawns: dict[int, Player]
    top: dict[Player, int]
    turn: Player | None
    gift_at: int | None = None


class Undo(_Event, frozen=True, tag="undo"):
    pass


class Redo(_Event, frozen=True, tag="redo"):
    pass


class Paused(_Event, frozen=True, tag="paused"):
    pass


class Resumed(_Event, frozen=True, tag="resumed"):
    pass


Event = (
    Ring | Move | Restored | Accepted | TakenBack | Overruled | Confirmed | Win | Card | Passed | Shuffled
    | RingCorrected | Placed | Undo | Redo | Paused | Resumed
)  # fmt: skip
Batch = tuple[Event, ...]
"""Events that are stored, undone and redone together."""
