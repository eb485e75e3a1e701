"""How long the referee watches before it speaks. The times were set on rendered games."""


class Wait:
    """Seconds for which an outcome must have been seen."""

    MOVE = 0.09
    """A second frame."""
    ACCUSATION = 0.48
    """A pawn that is parked, or hops along, is gone again by then."""
    HOP = 0.6
    """A pawn that stood on a ring for less may only have been counting the spaces, and then owes no gift."""
    ONE_SPACE = 1.6
    """A player who knocks their own pawn on by a space, or shows how it would win, has set it back by then."""
    TRIAL = 3.5
    """A move that stood for less was only tried, or was a hop on the way."""
    BESIDE_A_HAND = 1.0
    CARD = 3.5
    """For a card that is laid after its move; this one runs while the board is hidden too."""
    OWN_CARD = 2.5
    """If the card that makes a move a slip may be the late one of the move before, its own has come by then."""
    SUSPICION = 3.2
    """A pawn that was brushed is back by then, and a move that may be a slip is called or recorded as unsure."""
    IN_THE_HAND = 5.5
    """The same, while it is still possible that the pawn is about to come back."""
    TOO_LATE = 6.0
    """Since a slip and its card were seen. By then the pawn may have been put right and moved here again."""
    TOO_LATE_FOR_A_TURN = 3.7
    """The same once the next card is drawn, since its pawn is about to move."""
    QUESTION, QUESTION_BESIDE_A_HAND = 2.0, 12.0
