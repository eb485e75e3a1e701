"""Everything that can happen in a game. These are stored, so a field is only ever added, with a default."""

from enum import StrEnum
from typing import ClassVar

from msgspec import Struct, field

from companion.game.carries import Carry
from companion.game.setup import Drawing
from companion.rules.deck import Face
from companion.rules.rulings import Ruling
from companion.rules.terms import Direction, Kind, Place, Player, Position, Reason, Verdict


class By(StrEnum):
    """Who said so."""

    CAMERA = "camera"
    TABLE = "table"


class _Event(Struct, frozen=True, omit_defaults=True, tag_field="event"):
    pass


class Ring(_Event, frozen=True, tag="ring"):
    player: Player
    space: int
    verdict: Verdict
    reason: Reason
    guessed: bool = False
    """It was too faint to read, and is only the best trace of a ring that had to be somewhere."""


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
    known: tuple[Kind | None, ...] = ()
    left: int = 0
    """How many cards of the row belong to later moves."""

    @property
    def carry(self) -> Carry:
        return Carry(self.player, self.origin, self.to)

    @property
    def assumes(self) -> bool:
        """Whether the ruling rests on a card that nobody saw."""
        return len(self.kinds) > len(self.known) or None in self.known[: len(self.kinds)]

    @property
    def lacks_a_gift_card(self) -> bool:
        """Whether the move went through a gift, and is unsure because nobody saw a card drawn for it."""
        return self.reason is Reason.NO_CARD and len(self.kinds) > 1

    @classmethod
    def ruled(cls, position: Position, player: Player, origin: int, to: Place, ruling: Ruling, left: int = 0) -> "Move":
        gift = position.gift_at(player, to) if ruling.verdict is not Verdict.ILLEGAL else None
        return cls(
            player,
            origin,
            to,
            ruling.verdict,
            gift.direction if gift else None,
            ruling.reason,
            kinds=tuple(step.kind for step in ruling.chain),
            path=tuple(step.to for step in ruling.chain),
            expected=ruling.expected,
            skipped=ruling.skipped,
            passed=ruling.passed,
            cards=ruling.cards,
            known=ruling.known,
            left=left,
        )


class Restored(_Event, frozen=True, tag="restored"):
    """The pawn of an illegal move is back. With `misread`, the call is withdrawn: it was not as the referee thought."""

    misread: bool = False


class Accepted(_Event, frozen=True, tag="accepted"):
    """An illegal move or ring stands. With `keeps_turn`, play goes on with the player who was due."""

    keeps_turn: bool = False
    left: int = 0


class TakenBack(_Event, frozen=True, tag="taken_back"):
    """The last move was only a trial or, with `misread`, not as it was recorded."""

    misread: bool = False


class Overruled(_Event, frozen=True, tag="overruled"):
    """The table says that a move which the referee was unsure of was not allowed."""


class Confirmed(_Event, frozen=True, tag="confirmed"):
    """The table agrees with a move that the referee was unsure of, or asked about."""


class Win(_Event, frozen=True, tag="win"):
    player: Player


class Cues(Struct, frozen=True, omit_defaults=True):
    """For each kind, the likelihood ratio of what the camera saw if that kind's corner was pinched, or pointed."""

    pinch: tuple[float, ...]
    pointing: tuple[float, ...]
    fingertip: tuple[float, ...] = ()


class Card(_Event, frozen=True, tag="card"):
    """A card was drawn. `face` and `corner` are set for the deck on screen."""

    kind: Kind
    face: Face = ()
    corner: int | None = None
    by: By | None = None
    again: bool = False
    """This is the last card of the row once more, now laid so that it can be read."""
    after_gap: bool = False
    """Only in stored games: another card may have lain under this one unseen."""
    late: bool = False
    """It was laid after its move."""
    cues: Cues | None = None

    @property
    def in_order(self) -> bool:
        """Whether a card after this one would have been noticed too."""
        return bool(self.face) or self.by is By.CAMERA


class Unread(_Event, frozen=True, tag="card_unread"):
    """A card was drawn, and its kind is not known."""

    why: str
    again: bool = False
    late: bool = False
    cues: Cues | None = None
    kind: ClassVar[None] = None
    by: ClassVar[By] = By.CAMERA
    in_order: ClassVar[bool] = False


class CardsCorrected(_Event, frozen=True, tag="cards_corrected"):
    """The table says that the row of cards is this."""

    kinds: tuple[Kind | None, ...]


class DrawingChosen(_Event, frozen=True, tag="drawing_chosen"):
    drawing: Drawing


class Ended(_Event, frozen=True, tag="ended"):
    """The table stops before anybody has won."""


class Passed(_Event, frozen=True, tag="passed"):
    """The turn ended with every pawn where it was."""

    player: Player
    cards: int = 0
    left: int = 0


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
    only_pawns: bool = False
    """The cards, the last move and an open dispute stay as they are."""


class Joined(_Event, frozen=True, tag="joined"):
    """A player joins, and plays `after` that player. One who had left has their old seat."""

    player: Player
    after: Player | None = None


class Left(_Event, frozen=True, tag="left"):
    """A player leaves. A `Placed` before this has taken their pawns off."""

    player: Player


class Renamed(_Event, frozen=True, tag="renamed"):
    player: Player
    name: str


class LengthChosen(_Event, frozen=True, tag="length_chosen"):
    pawns_to_win: int


class Undo(_Event, frozen=True, tag="undo"):
    steps: int = 1
    replaced: bool = False
    """The next batch takes the place of these steps. Undoing that one brings them all back."""


class Redo(_Event, frozen=True, tag="redo"):
    pass


class Paused(_Event, frozen=True, tag="paused"):
    pass


class Resumed(_Event, frozen=True, tag="resumed"):
    pass


Event = (
    Ring | Move | Restored | Accepted | TakenBack | Overruled | Confirmed | Win | Card | Passed | Shuffled
    | RingCorrected | Placed | Undo | Redo | Paused | Resumed | Unread | CardsCorrected | DrawingChosen | Ended
    | Joined | Left | Renamed | LengthChosen
)  # fmt: skip
Drawn = Card | Unread
TableChange = Joined | Left | Renamed | LengthChosen
Steering = Undo | Redo | Paused | Resumed
Batch = tuple[Event, ...]
"""Events that are stored, undone and redone together."""
