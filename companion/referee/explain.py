"""Rival stories for a changed table: nothing, legal moves, a move taken back or mended, an illegal move.

Each costs its prior, in nats, plus its misfit to the picture. None may contradict what the picture clearly shows,
so the rules settle what is doubtful and never explain a cheat away.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from companion.game import events as ev
from companion.game import turns
from companion.game.game import Game
from companion.game.setup import Drawing
from companion.referee.evidence import Evidence
from companion.referee.tuning import Chance, Price
from companion.rules.terms import SUPPLY, TOP, Cards, Direction, Place, Player, Reason, Verdict

_MOST_TRIED = 2500
_MOST_MOVES, _MOST_MOVES_AFTER_GAP = 3, 4


@dataclass(frozen=True)
class Story:
    """Events that would lead to `game`, and their cost."""

    events: ev.Batch
    game: Game
    cost: float = 0.0

    def then(self, cost: float, *events: ev.Event) -> "Story":
        return Story((*self.events, *events), self.game.after(events), self.cost + cost)

    @property
    def moves(self) -> list[ev.Move]:
        return [event for event in self.events if isinstance(event, ev.Move)]

    @property
    def accuses(self) -> bool:
        return any(move.verdict is Verdict.ILLEGAL for move in self.moves)


def _price(move: ev.Move) -> float:
    unseen = move.reason in (Reason.UNSEEN, Reason.SPARE_CARD, Reason.RING_UNKNOWN)
    return Price.MOVE + Price.CARD * len(move.kinds) + Price.PASS * len(move.passed) + Price.UNSEEN * unseen


def top_chance(story: Story, evidence: Evidence) -> float:
    """How well a last move onto the top shows there. An earlier one is vouched for by the play that followed."""
    last = story.moves[-1] if story.moves else None
    return evidence.on_top_at_least(last.player, story.game.standing.top[last.player]) if last and last.to == TOP else 1


@dataclass(frozen=True)
class Inquiry:
    """One picture, and how much may have happened unseen."""

    evidence: Evidence
    gap: bool = False
    """Whole turns may have been missed."""
    pile_seen: bool = True
    """Whether a further card would have been noticed."""

    def _cards(self, game: Game) -> Cards:
        return replace(game.cards, complete=False) if self.gap or not self.pile_seen else game.cards

    def _may_have_left(self, player: Player, origin: int) -> bool:
        return origin == SUPPLY or self.evidence.is_hidden(origin) or not self.evidence.holds(origin, player)

    def _may_be_at(self, player: Player, place: Place) -> bool:
        evidence = self.evidence
        if isinstance(place, str) or place == SUPPLY:
            return not evidence.is_hidden(place)
        return evidence.chance(place, player) >= Chance.POSSIBLE and not evidence.is_hidden(place)

    def _fits(self, story: Story) -> bool:
        return top_chance(story, self.evidence) >= Chance.ON_TOP and not self.evidence.objections(story.game.standing)

    def _legal_next(self, story: Story, *, gap: bool) -> Iterator[Story]:
        """The story and one more lawful move. Without a `gap` in the view, every move must leave its own trace."""
        game, earlier = story.game, story.moves
        for player in () if game.over else game.position.players:
            again = any(move.player == player for move in earlier)
            for origin in game.position.origins(player):
                same_pawn = origin != SUPPLY and any(move.to == origin for move in earlier)
                if (same_pawn and (not gap or game.position.gift)) or not self._may_have_left(player, origin):
                    continue
                moves = turns.lawful_moves(game, player, origin, self._cards(game))
                may_be_hidden = any(self.evidence.is_hidden(to) for to in moves)
                for to, move in moves.items():
                    if to == origin or (again and move.passed and not gap) or (to == SUPPLY and may_be_hidden):
                        continue
                    if self._may_be_at(player, to) or (gap and to not in (TOP, SUPPLY)):
                        told = turns.unseen(move) if same_pawn else move
                        yield story.then(_price(told) + Price.UNSEEN * self.evidence.is_hidden(origin), told)

    def _legal_stories(self, start: Story) -> Iterator[Story]:
        """`start` and its lawful sequels, shortest first, until some fit the picture."""
        layer, tried = [start], 0
        for left in range(_MOST_MOVES_AFTER_GAP if self.gap else _MOST_MOVES, -1, -1):
            objections = [self.evidence.objections(story.game.position) for story in layer]
            yield from layer
            if not left or (layer[0] is not start and not all(objections)):
                return
            sequels = []
            for story, players in zip(layer, objections, strict=True):
                if len(players) <= left and tried < _MOST_TRIED:
                    found = list(self._legal_next(story, gap=self.gap and bool(players)))
                    sequels += [s for s in found if not players or s.moves[-1].player in players]
                    tried += len(found)
            if not (layer := sequels):
                return

    def _rests_on_hidden(self, game: Game, move: ev.Move) -> bool:
        """Whether something that happened out of view could make this move lawful."""
        position, hidden = game.position, self.evidence.is_hidden
        if move.reason in (Reason.OUT_OF_TURN, Reason.GIFT_PENDING):
            due = [p for p in position.players if p != move.player or position.gift]
            origins = [(player, origin) for player in due for origin in position.origins(player)]
            return any(hidden(origin) for _, origin in origins) or any(
                hidden(to) for player, origin in origins for to in turns.lawful_moves(game, player, origin, Cards())
            )
        places = [len(position.track) if place == TOP else place for place in (move.origin, move.to, *move.path)]
        may_be_another = move.origin == SUPPLY and any(map(hidden, position.origins(move.player)))
        return may_be_another or any(map(hidden, range(min(places), max(places) + 1)))

    def _other_next(self, story: Story) -> Iterator[Story]:
        """The story and one move that is not lawful, as far as can be told."""
        game, position = story.game, story.game.position
        objections = self.evidence.objections(position)
        if len(objections) != 1 or game.over:
            return
        player = objections.pop()
        places: list[Place] = [SUPPLY, TOP, *(s for s in range(1, len(position.track) + 1) if s not in position.pawns)]
        for origin in position.origins(player):
            if not self._may_have_left(player, origin) or any(move.to == origin != SUPPLY for move in story.moves):
                continue
            for to in places:
                after = position.moved(player, origin, to)
                if to == origin or not self._may_be_at(player, to) or self.evidence.objections(after):
                    continue
                move = turns.ruled_move(game, player, origin, to, self._cards(game))
                if move.verdict is Verdict.ILLEGAL or move.reason is Reason.RING_UNKNOWN:
                    unseen = to != SUPPLY and self._rests_on_hidden(game, move)
                    yield story.then(Price.ILLEGAL, turns.unchecked(position, move) if unseen else move)

    def _second_thoughts(self, start: Story) -> Iterator[Story]:
        """The last move was a trial, or a slip that the table has mended.

        A pawn that goes against a pending gift is not taken for one: people mistake the direction more often. It
        is one if it then goes on to where its turn could have ended, or if the pile shows no card for the gift.
        """
        game, last = start.game, start.game.last_move
        if last is None or (last.to not in (TOP, SUPPLY) and self.evidence.stayed(int(last.to), last.player)):
            return
        if last.pending and game.row:
            return  # Whoever has drawn the gift's card has settled on the move.

        may_have_drawn = game.drawing is not Drawing.POINTED or not (self.pile_seen and last.assumes)

        def against_gift(to: Place) -> bool:
            forward = to == TOP or (last.to != TOP and to > last.to)
            return may_have_drawn and last.pending is not None and forward != (last.pending is Direction.FORWARD)

        if not (against_gift(last.origin) or start.events):
            # A move that needed somebody to be passed over was more likely made out of turn.
            yield start.then(Price.PUT_BACK if last.passed else Price.TAKE_BACK, *turns.taking_back(game))
        for undoing, move in turns.mendings(game):
            steps = sum(isinstance(event, ev.TakenBack) for event in undoing)
            same_pawn = steps > 1 or move.origin == last.origin
            if not (self._may_be_at(last.player, move.to) and self._may_have_left(last.player, move.origin)):
                continue
            if same_pawn and (start.events or not against_gift(move.to)):
                gift_is_likelier = Price.TAKE_BACK * (last.pending is not None and not start.events)
                yield start.then(Price.MEND * steps + Price.MOVE + gift_is_likelier, *undoing, move)
            elif not same_pawn and move.to != last.origin and not against_gift(last.origin):
                yield start.then(Price.TAKE_BACK + _price(move), *undoing, move)

    def stories(self, game: Game) -> list[Story]:
        """Every story that fits the picture, the cheapest first, one for each resulting table."""
        evidence, now = self.evidence, Story((), game)
        if self._fits(now) and evidence.cost(game.standing) < Price.MOVE:
            return [now]
        dispute = game.dispute
        base = now.then(Price.PUT_BACK, ev.Restored()) if dispute else now
        stories = [now, *self._legal_stories(base)]
        if dispute is None or (game.last_move and dispute.origin == game.last_move.to):
            mended = list(self._second_thoughts(base))
            stories += mended
            if not any(map(self._fits, stories)):
                stories += [sequel for story in mended if story.moves for sequel in self._legal_next(story, gap=False)]
        if dispute:
            starts = [now.then(Price.PLAY_ON, turns.accepting(game))]
            if dispute.reason in (Reason.OUT_OF_TURN, Reason.GIFT_PENDING):
                starts.append(now.then(Price.PLAY_ON + Price.TURN_KEPT, turns.accepting(game, keeps_turn=True)))
            stories += [story for start in starts for story in self._legal_stories(start) if story.moves]
        if not any(map(self._fits, stories)):
            openings = [base, *(s for s in self._legal_next(base, gap=False) if s.moves[0].verdict is Verdict.LEGAL)]
            stories += [story for start in openings for story in self._other_next(start)]
        best: dict[object, Story] = {}
        priced = [replace(s, cost=s.cost + evidence.cost(s.game.standing)) for s in stories if self._fits(s)]
        for story in sorted(priced, key=lambda story: story.cost):
            standing = story.game.standing
            best.setdefault((frozenset(standing.pawns.items()), frozenset(standing.top.items())), story)
        return list(best.values())


def is_proven(story: Story, evidence: Evidence) -> bool:
    """Whether the picture is clear enough to accuse on. A pawn that is merely gone may be in somebody's hand."""
    move, standing = story.moves[-1], story.game.standing
    if move.to == SUPPLY or (move.to, move.origin) == (TOP, SUPPLY) or move.player in evidence.on_trust:
        return False
    spaces = [place for place in (move.origin, move.to) if place != TOP and place != SUPPLY]
    clear = (evidence.is_clear(space, standing.pawns.get(space)) and evidence.is_tidy(space) for space in spaces)
    return top_chance(story, evidence) > Chance.CERTAIN and all(clear)
