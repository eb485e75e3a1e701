"""Decide, reading by reading, what has happened at the table and when to say so."""

from collections.abc import Mapping
from dataclasses import dataclass

from companion.referee import events as ev
from companion.referee.evidence import Evidence, Memory
from companion.referee.explain import Story, explain, is_proven, ruled_move, top_chance
from companion.referee.game import Game
from companion.referee.inkwatch import InkWatch
from companion.referee.questions import Question, Topic
from companion.referee.setup import Setup
from companion.rules.rings import judge_ring, next_ring
from companion.rules.terms import RING_COUNT, SUPPLY, TOP, Direction, Player, Position
from vision.palette import Palette
from vision.reading import Look, Reading
from vision.reference import Reference

# Seconds for which a conclusion must hold before it is spoken.
_LEGAL, _ACCUSATION, _PAWN_GONE, _QUESTION = 0.14, 0.38, 0.9, 2.0
GAP = 9.0
"""Seconds without a clear view after which whole turns may have been missed."""
_CLOSE_CALL = 1.2


@dataclass(frozen=True)
class _Finding:
    events: ev.Batch = ()
    question: Question | None = None
    wait: float = 0.0


def _placed(position: Position) -> ev.Placed:
    return ev.Placed(dict(position.pawns), dict(position.top), turn=None)


def _by_index(owners: Mapping[int, Player], players: tuple[Player, ...]) -> dict[int, int]:
    """Spaces and players as a reading counts them."""
    return {space - 1: players.index(player) for space, player in owners.items()}


class Referee:
    """Proposes events and keeps no game of its own, so one that could not be stored is simply proposed again."""

    def __init__(self, setup: Setup, reference: Reference, *, fresh: bool) -> None:
        """A game that is not `fresh` was resumed, and may have gone on unseen."""
        self.palette = Palette(setup.players, [seat.pen for seat in setup.seats])
        self.question: Question | None = None
        self.reading: Reading | None = None
        self._memory, self._ink = Memory(reference), InkWatch(self.palette.pens, reference.spaces_xy, setup.ghosts)
        self._first_view, self._gap = fresh, not fresh
        self._finding, self._found_at = _Finding(), 0.0
        self._game: Game | None = None
        self._unexplained: ev.Placed | None = None
        self._clear_at: float | None = None

    @property
    def agrees(self) -> bool:
        """Whether the latest look showed the game as it stands."""
        return self._game is not None and self._finding == _Finding()

    def lose_sight(self) -> None:
        self._gap = True

    def told(self, before: Game, game: Game, *, answered: bool) -> None:
        """A tap has turned `before` into `game`. What the table says outweighs what the camera makes of it."""
        moved = (before.table.pawns, before.table.top) != (game.table.pawns, game.table.top)
        if self.reading and (answered or moved):
            self._memory.keep(self.reading, game.table, vouched=True)
            self._unexplained = None
        self._ink.ignore(before.position.rings.keys() - game.position.rings.keys())
        if answered and self.question and self.question.topic is Topic.RING:
            self._ink.ignore(set(self.question.spaces) - game.position.rings.keys())
        self.question, self._game = None, None

    def observe(self, game: Game, look: Look | None, t: float) -> ev.Batch:
        """Take one frame's clear `look`, or None, and return whatever has become certain."""
        if look is None:
            self._finding, self._game = _Finding(), None
            return ()
        if self._clear_at is not None and not 0 <= t - self._clear_at <= GAP:
            self._gap, self._found_at = True, t
        self._clear_at = t
        if self.reading is None or look is not self.reading.look or game is not self._game:
            self.reading, self._game = self.palette.read(look), game
            finding = self._find(game, self.reading)
            if finding != self._finding:
                self._finding, self._found_at = finding, t
        finding = self._finding
        if t - self._found_at < finding.wait:
            return ()
        self.question = finding.question
        if finding.question and isinstance(seen := next(iter(finding.question.answers[-2]), None), ev.Placed):
            self._unexplained = seen
        if finding.events:
            self._unexplained = None
        return finding.events

    def _find(self, game: Game, reading: Reading) -> _Finding:
        if game.position.winner:
            return _Finding()
        first_view = self._first_view and not game.position.rings and not game.started
        evidence = self._memory.weigh(reading, game.table)
        ink = self._ink.news(game, reading.look, first_view=first_view)
        seen = evidence.as_seen(game.table)
        if first_view and seen.winner:
            self._ink.ignore(ring.space for ring in ink.rings)
            return _Finding()
        if first_view and (seen.pawns or seen.top) and len(ink.rings) >= RING_COUNT // 2:
            return _Finding((*ink.rings, _placed(seen)), wait=_ACCUSATION)
        if ink.rings:
            return _Finding(ink.rings, wait=_LEGAL if ink.plain else _ACCUSATION)
        self._first_view = False
        self.palette.pens.learn(reading.look.rings, _by_index(game.position.rings, game.position.players))
        if game.ring_turn and seen.pawns and (missing := self._ink.missing(game, reading.look)):
            return _Finding(missing, wait=_LEGAL)
        if game.ring_turn and ink.doubtful and not seen.pawns:
            return _Finding(question=self._ring_question(game, ink.doubtful), wait=_QUESTION)
        if game.ring_turn and len(game.position.rings) < RING_COUNT // 2:
            return _Finding()
        return self._find_moves(game, reading, evidence, seen)

    def _find_moves(self, game: Game, reading: Reading, evidence: Evidence, seen: Position) -> _Finding:
        stories = explain(game, evidence, gap=self._gap)
        if stories and not stories[0].events:
            self._memory.keep(reading, game.table, vouched=False)
            self.palette.pawns.learn(reading.look.pawns, _by_index(game.table.pawns, game.position.players))
            self._gap, self._unexplained = False, None
            return _Finding()
        decided = self._decide(game, stories, evidence)
        # A pawn that was merely in somebody's hand is judged from where it stood.
        lifted = self._unexplained is not None and self._unexplained.pawns.items() < game.table.pawns.items()
        open_to_doubt = decided is None or (decided.wait == _ACCUSATION and not lifted)
        if open_to_doubt and (followed := self._follow_table(game, evidence)):
            return followed
        return decided or _Finding(question=self._table_question(game, stories, seen), wait=_QUESTION)

    def _decide(self, game: Game, stories: list[Story], evidence: Evidence) -> _Finding | None:
        if not stories or (len(stories) > 1 and stories[1].cost - stories[0].cost < _CLOSE_CALL):
            return None
        story, position = stories[0], game.position
        if game.ring_turn and (story.accuses or self._unexplained is None):
            return None
        if story.accuses:
            # A ring that was never seen, or turns played out of sight, could make the move lawful.
            informed = next_ring(position) is None and not self._gap
            return _Finding(story.events, wait=_ACCUSATION) if informed and is_proven(story, evidence) else None
        going_back = position.gift is not None and position.gift.direction is Direction.BACKWARD
        last = story.moves[-1] if story.moves else None
        vanished = last and ((last.to == SUPPLY and not going_back) or top_chance(story, evidence) < 0.5)
        return _Finding(story.events, wait=_PAWN_GONE if vanished else _LEGAL)

    def _follow_table(self, game: Game, evidence: Evidence) -> _Finding | None:
        """Nobody answered, and the table has played a lawful move from where it stood: go with it."""
        if self._unexplained is None:
            return None
        stories = explain(game.after((self._unexplained,)), evidence, gap=False)
        if stories and stories[0].moves and not stories[0].accuses and stories[0].moves[-1].to != SUPPLY:
            return _Finding((self._unexplained, *stories[0].events), wait=_ACCUSATION)
        return None

    @staticmethod
    def _ring_question(game: Game, space: int) -> Question:
        answers = [(ev.Ring(p, space, *judge_ring(game.position, p, space)),) for p in game.position.players]
        return Question(Topic.RING, (*answers, ()), (space,))

    @staticmethod
    def _table_question(game: Game, stories: list[Story], seen: Position) -> Question:
        """The last two answers are always "take the table as it is" and "nothing has changed"."""
        table = game.table
        spaces = tuple(sorted({space for space, _ in table.pawns.items() ^ seen.pawns.items()}))
        answers = [story.events for story in stories[:3] if story.events]
        topic = Topic.RINGS_MISSING if game.ring_turn else Topic.WHICH_MOVE if answers else Topic.TABLE_DIFFERS
        if len(spaces) == 1 and spaces[0] not in seen.pawns and seen.top == table.top and not game.dispute:
            player, topic = table.pawns[spaces[0]], Topic.PAWN_GONE
            answers = [(ruled_move(game, player, spaces[0], TOP),), (ruled_move(game, player, spaces[0], SUPPLY),)]
        return Question(topic, (*answers, (_placed(seen),), ()), spaces)
