"""The referee's numbers. *Measured* ones were set on rendered games; *judged* ones were not measured."""


class Price:
    """What a story costs before the picture is weighed, in nats. All judged: only their order matters much."""

    MOVE = 2.5
    CARD = 0.2
    """For each card of a move, so that the shortest chain wins."""
    PASS = 2.0
    """For each turn that must have left no trace."""
    UNSEEN = 2.0
    """For a second turn of one pawn, or a card that went unused."""
    PUT_BACK = 0.5
    TAKE_BACK = 3.0
    MEND = 1.0
    """For moving the same pawn to where its turn could have gone instead. Cheaper than a turn without trace."""
    PLAY_ON = 1.0
    TURN_KEPT = 0.5
    """On top of PLAY_ON, if the player who was due still takes their turn."""
    ILLEGAL = 7.0
    CLOSE_CALL = 1.2
    """Two stories nearer than this are asked about."""


class Wait:
    """Seconds for which a finding must hold before it is spoken."""

    LEGAL = 0.14
    """Long enough for a second reading of anything that is not plain. Measured."""
    ACCUSATION = 0.28
    """Measured: a pawn that is set down in passing is gone again by then."""
    INK = 0.38
    """For rings that are faint, unlawful or were there before. Measured."""
    PAWN_GONE = 0.9
    """A pawn that has vanished may be in somebody's hand. Judged."""
    PILE = 1.5
    """The longest that a move waits for a hand to leave the pile. Judged."""
    QUESTION = 2.0
    """Judged."""
    GAP = 9.0
    """Without a clear view for this long, whole turns may have been missed. Judged."""
    SLOW_GAP = 3.5
    """The same for a slow camera, which can miss the rest between two moves. Judged."""
    MOVE_AND_CARD = 2.5
    """A pawn can be moved and the next card laid in this time. Judged."""
    TWO_CARDS = 5.0
    """If the pile was hidden for longer, two cards may have been laid. Judged."""
    TURN = 1.5
    """Laying a card and moving a pawn take at least this long. Judged."""


class Chance:
    """Thresholds on the reader's chances. All measured."""

    POSSIBLE = 0.06
    """Below this the picture rules something out."""
    CERTAIN = 0.92
    """Above this an accusation may rest on it."""
    OWNER = 0.8
    """Above this a pawn is surely that player's."""
    AGREED = 0.7
    """Above this a space is remembered as it looks."""
    ON_TOP = 0.15
    """A pawn on top may hide behind others, so little is asked."""
    TRACE, FAINT, LIKELY, BEYOND_DOUBT = 0.02, 0.3, 0.6, 0.99
    """Of a ring."""


class Odds:
    """Priors on rings, as factors. All judged."""

    DUE = 12
    """A new ring is by the player who is due rather than another."""
    FRESH = 8
    """A ring is on a space that has just grown darker."""
    SURPLUS = 0.03
    """A player has drawn more rings on a tier than the rules give them."""
