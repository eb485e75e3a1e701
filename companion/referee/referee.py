"""Decide, reading by reading, what has happened at the table and when to say so."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from companion.game import events as ev
from companion.game import turns
from companion.game.game import Game
from companion.game.setup import Setup
from companion.referee import questions
from companion.referee.evidence import Evidence, Memory
from companion.referee.explain import Inquiry, Story, is_proven, top_chance
from companion.referee.inkwatch import InkWatch
from companion.referee.questions import Question, Topic
from companion.referee.tuning import Chance, Price, Wait
from companion.rules.terms import RING_COUNT, SUPPLY, Direction, Player, Position
from vision.locating.reference import Reference
from vision.pieces.palette import Palette
from vision.pieces.reading import Look, Reading


class State(StrEnum):
    FIRST_VIEW = "first_view"
    """A new game: whatever is on the card is taken as it is."""
    RESUMING = "resuming"
    """An old game: nothing is taken over unasked."""
    FOLLOWING = "following"
    CATCHING_UP = "catching_up"
    """The view was lost: turns may have been missed, so nobody is accused."""
    RESTORING = "restoring"
    """A tap took the game back, and the pawns have yet to follow."""


class _Cue(StrEnum):
    LOOKED = "looked"
    AGREED = "agreed"
    VIEW_LOST = "view_lost"
    TAKEN_BACK = "taken_back"
    ANSWERED = "answered"


_NEXT = {
    (State.FIRST_VIEW, _Cue.LOOKED): State.FOLLOWING,
    (State.FOLLOWING, _Cue.VIEW_LOST): State.CATCHING_UP,
    **{(state, _Cue.TAKEN_BACK): State.RESTORING for state in State},
    **{(state, cue): State.FOLLOWING for state in State for cue in (_Cue.AGREED, _Cue.ANSWERED)},
}
"""A cue that is not listed leaves the state as it is."""


@dataclass(frozen=True)
class Finding:
    events: ev.Batch = ()
    question: Question | None = None
    wait: float = 0.0
    accuses: bool = False
    plain: bool = field(default=False, compare=False)
    """Whether it is so clear that a second reading of the same scene would be wasted."""


Trace = Callable[[float, State, Reading, list[Story], Finding], None]


def _by_index(owners: Mapping[int, Player], players: tuple[Player, ...]) -> dict[int, int]:
    """Spaces and players as a reading counts them."""
    return {space - 1: players.index(player) for space, player in owners.items()}


class Referee:
    """Proposes events and keeps no game of its own, so one that could not be stored is simply proposed again."""

    def __init__(self, setup: Setup, reference: Reference, state: State = State.FIRST_VIEW) -> None:
        self.state = state
        self.palette = Palette(setup.players, [seat.pen for seat in setup.seats])
        self.question: Question | None = None
        self.reading: Reading | None = None
        self.trace: Trace | None = None
        self.found_at = 0.0
        self.gap = Wait.GAP
        self.patched = False
        """Whether the picture is pieced together after damage, and may show a pawn twice."""
        self.ink = InkWatch(self.palette.pens, reference, setup.ghosts)
        self._memory = Memory(reference)
        self._finding = Finding()
        self._asked: tuple[Game, bool] | None = None
        self._stories: list[Story] = []
        self._unexplained: ev.Placed | None = None
        """The pawns as they stood when the table was last asked about them."""
        self._clear_at: float | None = None
        self._card_may_be_later = False
        """Whether a whole move may have been made, unseen, before the first card of the row was laid."""
        self._cardless_at = -math.inf
        """When the pile was last seen without that card."""

    @property
    def agrees(self) -> bool:
        """Whether the latest look showed the game as it stands."""
        return self._asked is not None and self._finding == Finding()

    @property
    def is_settled(self) -> bool:
        """Whether reading the same scene again would bring nothing."""
        return self.agrees or self._finding.plain

    def _on(self, cue: _Cue) -> None:
        self._card_may_be_later &= cue is not _Cue.AGREED
        self.state = _NEXT.get((self.state, cue), self.state)

    def change_sheet(self, reference: Reference) -> None:
        """The camera follows another copy of the card from now on."""
        self._memory, self.ink = Memory(reference), InkWatch(self.palette.pens, reference, ())

    def lose_sight(self) -> None:
        self._on(_Cue.VIEW_LOST)

    def card_laid(self, game: Game, t: float, since: float) -> None:
        if len(game.row) == 1:
            self._cardless_at = since
            self._card_may_be_later = self._clear_at is None or t - self._clear_at > Wait.MOVE_AND_CARD

    def restore(self, left: Position) -> None:
        """The pawns are `left` like this, and are to be put where the game has them."""
        self._unexplained = questions.taking(left)
        self._on(_Cue.TAKEN_BACK)

    def told(self, before: Game, game: Game, *, answered: bool = False, undone: bool = False) -> None:
        """A tap has turned `before` into `game`.

        What the table says of the pawns outweighs what the camera makes of them. But if it has only `undone`
        something, the pawns are still where they were.
        """
        was, now = before.standing, game.standing
        moved = (was.pawns, was.top) != (now.pawns, now.top)
        if undone and moved:
            if self.state is not State.RESTORING:
                self.restore(was)
        elif answered or moved:
            if self.reading:
                self._memory.keep(self.reading, now, vouched=True)
            self._unexplained = None
            self._on(_Cue.ANSWERED)
        self.ink.ignore(before.position.rings.keys() - game.position.rings.keys())
        if answered and self.question and self.question.topic in (Topic.RING, Topic.RESUMED):
            self.ink.ignore(set(self.question.spaces) - game.position.rings.keys())
        self.question, self._asked = None, None

    def observe(self, game: Game, look: Look | None, t: float, *, pile_seen: bool = True) -> ev.Batch:
        """Take one frame's clear `look`, or None, and return whatever has become certain."""
        if look is None:
            self._finding, self._asked = Finding(), None
            return ()
        if self._clear_at is not None and not 0 <= t - self._clear_at <= self.gap:
            self.found_at = t
            self._on(_Cue.VIEW_LOST)
        self._clear_at = t
        same_case = self._asked is not None and self._asked[0] is game and self._asked[1] == pile_seen
        if self.reading is None or look is not self.reading.look or not same_case:
            self.reading, self._asked, self._stories = self.palette.read(look), (game, pile_seen), []
            self._card_may_be_later |= 0 <= t - self._cardless_at < Wait.TURN
            finding = self._find(turns.after_gap(game) if self._card_may_be_later else game, self.reading, pile_seen)
            if finding != self._finding:
                self._finding, self.found_at = finding, t
            if self.trace:
                self.trace(t, self.state, self.reading, self._stories, finding)
        finding = self._finding
        if t - self.found_at < finding.wait:
            return ()
        self.question = finding.question
        if finding.question and finding.question.takeover and self.state is not State.RESTORING:
            placed = finding.question.takeover[-1]
            self._unexplained = placed if isinstance(placed, ev.Placed) else None
        if finding.events:
            self._unexplained = None
        return finding.events

    def _find(self, game: Game, reading: Reading, pile_seen: bool) -> Finding:
        if game.over:
            return Finding()
        first_view = self.state is State.FIRST_VIEW and not game.position.rings and not game.started
        evidence = self._memory.weigh(reading, game.standing)
        seen = evidence.as_seen(game.standing)
        scribbles = self.ink.scribbles(game, reading.look)
        racing = any(evidence.is_clear(s, player) and not scribbles[s - 1] for s, player in seen.pawns.items())
        ink = self.ink.news(game, reading.look, first_view=first_view, racing=racing)
        inquiry = Inquiry(evidence, gap=self.state in (State.CATCHING_UP, State.RESUMING), pile_seen=pile_seen)
        if first_view and seen.winner:
            self.ink.ignore(ring.space for ring in ink.rings)
            return Finding()
        if first_view and (seen.pawns or seen.top) and len(ink.rings) >= RING_COUNT // 2:
            return Finding((*ink.rings, questions.taking(seen)), wait=Wait.INK)
        if self.state is State.RESUMING and (question := self._resuming(game, inquiry, seen, ink.rings)):
            return Finding(question=question, wait=Wait.INK)
        if ink.rings:
            self._memory.keep_empty(reading, [r.space for r in ink.rings if scribbles[r.space - 1] and not racing])
            return Finding(ink.rings, wait=Wait.LEGAL if ink.plain else Wait.INK)
        self._on(_Cue.LOOKED)
        self.palette.pens.learn(reading.look.rings, _by_index(game.position.rings, game.position.players))
        if game.ring_turn and seen.pawns and (missing := self.ink.missing(game, reading.look)):
            return Finding(missing, wait=Wait.LEGAL)
        if game.ring_turn and ink.doubtful and not racing:
            return Finding(question=questions.about_ring(game, ink.doubtful), wait=Wait.QUESTION)
        if game.ring_turn and len(game.position.rings) < RING_COUNT // 2 and not evidence.hidden.any():
            self._on(_Cue.AGREED)
            return Finding()
        return self._find_moves(game, reading, inquiry, seen)

    def _resuming(self, game: Game, inquiry: Inquiry, seen: Position, rings: tuple[ev.Ring, ...]) -> Question | None:
        stories = self._stories = inquiry.stories(game)
        if stories and not stories[0].events and not rings:
            return None
        lawful = [] if rings else [story for story in stories[:1] if not story.accuses]
        asked = questions.about_table(Topic.RESUMED, game, seen, lawful)
        takeover = rings + (asked.takeover if asked.carries else ())
        spaces = tuple(sorted({*asked.spaces, *(ring.space for ring in rings)}))
        return Question(Topic.RESUMED, asked.stories, takeover, spaces, asked.carries)

    def _find_moves(self, game: Game, reading: Reading, inquiry: Inquiry, seen: Position) -> Finding:
        stories = self._stories = inquiry.stories(game)
        if stories and not stories[0].events:
            self._memory.keep(reading, game.standing, vouched=False)
            self.palette.pawns.learn(reading.look.pawns, _by_index(game.standing.pawns, game.position.players))
            self._unexplained = None
            self._on(_Cue.AGREED)
            return Finding()
        decided, left = self._decide(game, stories, inquiry.evidence), self._unexplained
        if self.state is State.RESTORING:
            untouched = left is not None and not inquiry.evidence.objections(game.after((left,)).position)
            if decided and not (untouched or decided.accuses) and stories[0].moves:
                return decided
            errand = Finding(question=questions.about_table(Topic.PUT_BACK, game, seen, []))
            return self._follow_table(game, inquiry.evidence) or errand
        # A pawn that was merely in somebody's hand is judged from where it stood.
        lifted = left is not None and left.pawns.items() < game.standing.pawns.items()
        open_to_doubt = decided is None or (decided.accuses and not lifted)
        if open_to_doubt and (followed := self._follow_table(game, inquiry.evidence)):
            return followed
        asking = questions.about_change(game, seen, stories, inquiry.evidence)
        return decided or Finding(question=asking, wait=Wait.QUESTION)

    def _decide(self, game: Game, stories: list[Story], evidence: Evidence) -> Finding | None:
        if not stories or (len(stories) > 1 and stories[1].cost - stories[0].cost < Price.CLOSE_CALL):
            return None
        story, gift = stories[0], game.position.gift
        if game.ring_turn and (story.accuses or not (self._unexplained or evidence.hidden.any())):
            return None
        if story.accuses:
            may_be_a_copy = self.patched and story.moves[-1].origin == SUPPLY
            proven = self.state is not State.CATCHING_UP and not may_be_a_copy and is_proven(story, evidence)
            return Finding(story.events, wait=Wait.ACCUSATION, accuses=True) if proven else None
        going_back = gift is not None and gift.direction is Direction.BACKWARD
        last = story.moves[-1] if story.moves else None
        vanished = last and ((last.to == SUPPLY and not going_back) or top_chance(story, evidence) < Chance.LIKELY)
        plain = (
            last is not None and not vanished and evidence.cost(story.game.standing) == 0 and is_proven(story, evidence)
        )
        return Finding(story.events, wait=Wait.PAWN_GONE if vanished else Wait.LEGAL, plain=plain)

    def _follow_table(self, game: Game, evidence: Evidence) -> Finding | None:
        """Nobody answered, and the table has played a lawful move from where it stood: go with it."""
        if self._unexplained is None:
            return None
        stories = Inquiry(evidence, pile_seen=False).stories(game.after((self._unexplained,)))
        if stories and stories[0].moves and not stories[0].accuses and stories[0].moves[-1].to != SUPPLY:
            return Finding((self._unexplained, *stories[0].events), wait=Wait.ACCUSATION)
        return None
