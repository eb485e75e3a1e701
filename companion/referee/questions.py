"""What the referee asks when picture and rules cannot decide."""

from dataclasses import dataclass
from enum import StrEnum

from companion.referee import events as ev


class Topic(StrEnum):
    WHICH_MOVE = "which_move"
    PAWN_GONE = "pawn_gone"
    TABLE_DIFFERS = "table_differs"
    RING = "ring"
    RINGS_MISSING = "rings_missing"


@dataclass(frozen=True)
class Question:
    """Each answer is the batch that it would record; an empty one says that nothing has changed."""

    topic: Topic
    answers: tuple[ev.Batch, ...]
    spaces: tuple[int, ...] = ()
