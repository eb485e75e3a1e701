"""Rival explanations for a changed table: nothing, legal moves, a move taken back, an illegal move.

Each costs its prior, in nats, plus its misfit to the picture. None may contradict what the picture clearly shows,
so the rules settle what is doubtful and never explain a cheat away.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from msgspec import structs

from companion.referee import events as ev
from companion.referee.evidence import CERTAIN, POSSIBLE, Evidence
from companion.referee.game import Game
from companion.rules.moves import Chain, rests
from companion.rules.rulings import allowed, judge, reach_turn
from companion.rules.terms import SUPPLY, TOP, Direction, Place, Player, Position, Reason, Verdict

MOVE, _PASS, _TURN_UNSEEN, _TAKE_BACK, _PLAY_ON, _ILLEGAL = 2.5, 2.0, 2.0, 3.0, 1.0, 7.0
_MOST_TRIED = 2500


@dataclass(frozen=True)
class Story:
    """Events that would lead to `game`, and their cost."""

    events: ev.Batch
    game: Game
    cost: float = 0.0

    def then(self, event: ev.Event, cost: float) -> "Story":
        return Story((*self.events, event), self.game.after((event,)), self.cost + cost)

    @property
    def moves(self) -> list[ev.Move]:
        return [event for event in self.events if isinstance(event, ev.Move)]

    @property
    def accuses(self) -> bool:
        return any(move.verdict is Verdict.ILLEGAL for move in self.moves)


def turn_for(game: Game, player: Player) -> Position:
    """The position to judge a move in. While nobody knows whose turn it is, it is the mover's."""
    if game.turn_known:
        return game.position
    return replace(game.position, turn=player, gift=None)


def _chains(game: Game, position: Position, origin: int) -> dict[Place, Chain]:
    """Where the pawn may come to rest, with the benefit of every doubt that the game leaves."""
    due = position.turn == game.position.turn
    chains = rests(position, origin, game.kind if due else None)
    if due and game.first_kind:
        chains = {
            to: chain for to, chain in rests(position, origin, game.first_kind).items() if len(chain) > 1
        } | chains
    if not game.gift_known and (gift := position.gift_at(position.turn, origin)):
        chains = rests(replace(position, gift=gift), origin, game.kind if due else None) | chains
    return chains


def ruled_move(game: Game, player: Player, origin: int, to: Place) -> ev.Move:
    position = turn_for(game, player)
    ruling = judge(position, player, origin, to, game.kind)
    may_move = player == position.turn and origin in position.movable()
    if ruling.verdict is Verdict.ILLEGAL and may_move and (chain := _chains(game, position, origin).get(to)):
        ruling = allowed(chain)
    return ev.Move.ruled(position, player, origin, to, ruling)


def _may_have_left(evidence: Evidence, player: Player, origin: int) -> bool:
    return origin == SUPPLY or (evidence.chance(origin, player) < 1 - POSSIBLE and not evidence.hidden[origin - 1])


def _may_be_at(evidence: Evidence, player: Player, place: Place) -> bool:
    if isinstance(place, str) or place == SUPPLY:
        return not evidence.hidden.any()
    return evidence.chance(place, player) >= POSSIBLE and not evidence.hidden[place - 1]


def _legal_next(story: Story, evidence: Evidence, *, gap: bool) -> Iterator[Story]:
    """The story and one more legal move. Without a `gap` in the view, every move must leave its own trace."""
    game, earlier = story.game, story.moves
    for player in game.position.players:
        reached = reach_turn(turn_for(game, player), player, game.kind)
        if reached is None or game.position.winner:
            continue
        position, passed, cards = reached
        again = any(move.player == player for move in earlier)
        if again and passed and not gap:
            continue
        for origin in position.movable():
            same_pawn = origin != SUPPLY and any(move.to == origin for move in earlier)
            if (same_pawn and (not gap or position.gift)) or not _may_have_left(evidence, player, origin):
                continue
            for to, chain in _chains(game, position, origin).items():
                if to == origin or not (_may_be_at(evidence, player, to) or (gap and to not in (TOP, SUPPLY))):
                    continue
                move = ev.Move.ruled(position, player, origin, to, allowed(chain, passed, cards))
                if same_pawn:
                    move = structs.replace(move, verdict=Verdict.UNSURE, reason=Reason.UNSEEN)
                yield story.then(move, MOVE + 0.2 * len(chain) + _PASS * len(passed) + _TURN_UNSEEN * same_pawn)


def _legal_stories(start: Story, evidence: Evidence, *, gap: bool, depth: int) -> Iterator[Story]:
    """`start` and its legal sequels, shortest first, until some fit the picture."""
    layer, tried = [start], 0
    for left in range(depth, -1, -1):
        objections = [evidence.objections(story.game.position) for story in layer]
        yield from layer
        if not left or (layer[0] is not start and not all(objections)):
            return
        sequels = []
        for story, players in zip(layer, objections, strict=True):
            if len(players) <= left and tried < _MOST_TRIED:
                found = list(_legal_next(story, evidence, gap=gap and bool(players)))
                sequels += [s for s in found if not players or s.moves[-1].player in players]
                tried += len(found)
        if not (layer := sequels):
            return


def _illegal_next(story: Story, evidence: Evidence) -> Iterator[Story]:
    position = story.game.position
    objections = evidence.objections(position)
    if len(objections) != 1 or position.winner:
        return
    player = objections.pop()
    free = [s for s in range(1, len(position.track) + 1) if s not in position.pawns]
    places: list[Place] = [SUPPLY, TOP, *free]
    for origin in position.origins(player):
        if not _may_have_left(evidence, player, origin) or any(move.to == origin != SUPPLY for move in story.moves):
            continue
        for to in places:
            if to != origin and _may_be_at(evidence, player, to):
                move = ruled_move(story.game, player, origin, to)
                if move.verdict is Verdict.ILLEGAL:
                    yield story.then(move, _ILLEGAL)


def _second_thoughts(game: Game, evidence: Evidence) -> Iterator[Story]:
    """The last move was a trial. A pawn that only walks on from where it was put does not count as one.

    Nor does one that returns against a pending gift: people mistake the direction far more often than they take
    back a move onto their own ring, or a step of a chain, in which there was no pawn to choose.
    """
    last = game.last_move
    if game.before_move is None or last is None or last.pending is Direction.FORWARD:
        return
    if last.pending and isinstance(last.to, int) and last.to < last.origin:
        return
    if isinstance(last.to, int) and last.to != SUPPLY and evidence.stayed(last.to, last.player):
        return
    undone = Story((), game).then(ev.TakenBack(), _TAKE_BACK)
    yield undone
    for story in _legal_next(undone, evidence, gap=False):
        move = story.moves[0]
        was_in_hand = last.to == SUPPLY
        if move.player == last.player and ((move.origin != last.origin and move.to != last.origin) or was_in_hand):
            yield story


def top_chance(story: Story, evidence: Evidence) -> float:
    """How well a last move onto the top shows there. An earlier one is vouched for by the play that followed."""
    last = story.moves[-1] if story.moves else None
    return evidence.on_top_at_least(last.player, story.game.table.top[last.player]) if last and last.to == TOP else 1


def _fits(story: Story, evidence: Evidence) -> bool:
    return top_chance(story, evidence) >= 0.15 and not evidence.objections(story.game.table)


def explain(game: Game, evidence: Evidence, *, gap: bool) -> list[Story]:
    """Every story that fits the picture, the cheapest first, one for each resulting table."""
    now = Story((), game)
    if _fits(now, evidence) and evidence.cost(game.table) < MOVE:
        return [now]
    depth = 4 if gap else 3
    base = now.then(ev.Restored(), 0.5) if game.dispute else now
    stories = [now]
    stories += _legal_stories(base, evidence, gap=gap, depth=depth)
    stories += [] if game.dispute else _second_thoughts(game, evidence)
    starts = [base]
    if game.dispute:
        starts.append(now.then(ev.Accepted(), _PLAY_ON))
        if game.dispute.reason in (Reason.OUT_OF_TURN, Reason.GIFT_PENDING):
            starts.append(now.then(ev.Accepted(keeps_turn=True), _PLAY_ON + 0.5))
        stories += [s for start in starts[1:] for s in _legal_stories(start, evidence, gap=gap, depth=depth) if s.moves]
    if not any(_fits(story, evidence) for story in stories):
        openings = [base, *(story for story in _legal_next(base, evidence, gap=False) if not story.moves[0].passed)]
        stories += [story for start in openings for story in _illegal_next(start, evidence)]
    best: dict[object, Story] = {}
    priced = [replace(s, cost=s.cost + evidence.cost(s.game.table)) for s in stories if _fits(s, evidence)]
    for story in sorted(priced, key=lambda story: story.cost):
        table = story.game.table
        best.setdefault((frozenset(table.pawns.items()), frozenset(table.top.items())), story)
    return list(best.values())


def is_proven(story: Story, evidence: Evidence) -> bool:
    """Whether the picture is clear enough to accuse on. A pawn that is merely gone may be in somebody's hand."""
    move, table = story.moves[-1], story.game.table
    if move.to == SUPPLY or (move.to, move.origin) == (TOP, SUPPLY) or evidence.hidden.any():
        return False
    if move.player in evidence.on_trust:
        return False
    spaces = [place for place in (move.origin, move.to) if place != TOP and place != SUPPLY]
    clear = (evidence.is_clear(space, table.pawns.get(space)) and not evidence.untidy[space - 1] for space in spaces)
    return top_chance(story, evidence) > CERTAIN and all(clear)
