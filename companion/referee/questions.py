"""What the referee asks when picture and rules cannot decide."""

from dataclasses import dataclass
from enum import StrEnum

from companion.game import events as ev
from companion.game.carries import Carry, carries
from companion.game.game import Game
from companion.game.turns import lawful_moves, ruled_move
from companion.referee.evidence import Evidence
from companion.referee.explain import Story
from companion.rules.rings import judge_ring
from companion.rules.terms import SUPPLY, TOP, Place, Position

_MOST_STORIES = 3


class Topic(StrEnum):
    WHICH_MOVE = "which_move"
    PAWN_GONE = "pawn_gone"
    TABLE_DIFFERS = "table_differs"
    RING = "ring"
    RINGS_MISSING = "rings_missing"
    PUT_BACK = "put_back"
    RESUMED = "resumed"


@dataclass(frozen=True)
class Question:
    topic: Topic
    stories: tuple[ev.Batch, ...] = ()
    """What may have happened."""
    takeover: ev.Batch = ()
    """The events that take the table as the camera sees it."""
    spaces: tuple[int, ...] = ()
    carries: tuple[Carry, ...] = ()
    """What would make the table agree with the game."""

    @property
    def answers(self) -> tuple[ev.Batch, ...]:
        """Each is the batch that it would record. The empty one says that the game is right as it is."""
        return (*self.stories, *([self.takeover] if self.takeover else []), ())


def taking(seen: Position) -> ev.Placed:
    return ev.Placed(dict(seen.pawns), dict(seen.top), turn=None)


def about_ring(game: Game, space: int) -> Question:
    rings = [(ev.Ring(p, space, *judge_ring(game.position, p, space)),) for p in game.position.players]
    return Question(Topic.RING, tuple(rings), spaces=(space,))


def about_table(topic: Topic, game: Game, seen: Position, stories: list[Story]) -> Question:
    spaces = tuple(sorted({space for space, _ in game.standing.pawns.items() ^ seen.pawns.items()}))
    told = tuple(story.events for story in stories[:_MOST_STORIES] if story.events)
    return Question(topic, told, (taking(seen),), spaces, carries(seen, game.standing))


def about_change(game: Game, seen: Position, stories: list[Story], evidence: Evidence) -> Question:
    topic = Topic.RINGS_MISSING if game.ring_turn else Topic.WHICH_MOVE if stories else Topic.TABLE_DIFFERS
    question, standing = about_table(topic, game, seen, stories), game.standing
    if len(question.spaces) != 1 or question.spaces[0] in seen.pawns or seen.top != standing.top or game.dispute:
        return question
    origin = question.spaces[0]
    player = standing.pawns[origin]
    places: list[Place] = [to for to in lawful_moves(game, player, origin) if evidence.is_hidden(to) and to != TOP]
    places = [*places[:_MOST_STORIES], TOP, SUPPLY]
    moves = tuple((ruled_move(game, player, origin, to),) for to in places)
    return Question(Topic.PAWN_GONE, moves, question.takeover, question.spaces, question.carries)
