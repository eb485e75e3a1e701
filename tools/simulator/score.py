"""Referee a party, and count what was right."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from companion.game import events as ev
from companion.game.game import Game, with_win
from companion.game.setup import Drawing, Setup, parse_players
from companion.referee.policy import basis_of
from companion.referee.questions import Question
from companion.referee.referee import Referee
from companion.rules.terms import Verdict
from tools.simulator.camera import Camera, Lost
from tools.simulator.party import MOST_MOVES, Draw, Party, Slip
from tools.simulator.tables import CUSTOMS, Family
from tools.studio import layouts, routes, script
from vision.observations import Observation

_AFTER_A_HABIT = 10.0
"""Seconds for which what follows a habit is put down to it."""
_AFTER_A_LONG_HABIT = {
    "thinks after drawing, hands off": 20.0,
    "thinks with a hand over the board": 20.0,
    "rings drawn in one go": np.inf,
    "smudge": np.inf,
}
"""The same for one that itself takes as long, and for those whose ink stays for the whole game."""
_FOLLOWED_WITHIN, _CARD_READ_WITHIN = 6.0, 2.5
"""Seconds."""


@dataclass
class Record:
    """What a referee said, and the game after each batch."""

    events: list[tuple[float, ev.Event]] = field(default_factory=list)
    games: list[tuple[float, Game]] = field(default_factory=list)
    questions: list[tuple[float, Question]] = field(default_factory=list)
    suspicions: list[tuple[float, ev.Move, float]] = field(default_factory=list)
    """Each move as it was recorded, with the referee's probability that it is a slip."""


def party_of(
    seed: int, custom: str = "", most_moves: int = MOST_MOVES, *, held_out: bool = False
) -> tuple[Party, Iterator[Observation | Lost]]:
    """Play a party, and return it with what the camera gives. The customs that begin with `custom` take turns."""
    rng, customs = np.random.default_rng([seed, 15]), [name for name in CUSTOMS if name.startswith(custom)]
    layout = layouts.cake(rng, 64) if seed % 2 else routes.round_cake(rng, 64)[0]
    family = Family.drawn(rng, customs[seed // 2 % len(customs)], held_out=held_out)
    party = Party(rng, layout, family).play(most_moves)
    camera = Camera(rng, party)
    party.view = camera.quality
    return party, camera.observations()


def setup_of(party: Party) -> Setup:
    drawing = Drawing(CUSTOMS[party.table.custom].deck or Drawing.UNCHECKED)
    return Setup(parse_players(",".join(party.table.players)), drawing=drawing)


def referee_of(party: Party, **options: Any) -> tuple[Referee, Game]:
    setup = setup_of(party)
    game = Game.new(script.track_of(party.layout), setup)
    return Referee(setup, game, party.layout.xy, **options), game


def refereed(referee: Referee, game: Game, observations: Iterable[Observation | Lost]) -> Record:
    record, asked = Record(), None
    for observation in observations:
        if isinstance(observation, Lost):
            referee.lose_sight(observation.pile)
            continue
        referee.see(game, observation)
        while telling := referee.propose(observation):
            batch = with_win(game, telling.events)
            game = game.after(batch)
            referee.recorded(telling, game)
            record.events += [(observation.t, event) for event in batch]
            record.games.append((observation.t, game))
            moves = [event for event in batch if isinstance(event, ev.Move)]
            record.suspicions += [(observation.t, move, referee.suspicion) for move in moves[-1:]]
        if referee.question and referee.question != asked:
            record.questions.append((observation.t, referee.question))
        asked = referee.question
    return record


def _is_about(slip: Slip, t: float, move: ev.Move | None) -> bool:
    return move is not None and (move.player, move.to) == (slip.player, slip.to) and slip.t - 1 < t < slip.until + 1


class Prediction(NamedTuple):
    chance: float
    """The referee's probability that a move is a slip."""
    was_a_slip: bool
    basis: str


def predictions(party: Party, record: Record) -> list[Prediction]:
    games = dict(record.games)
    return [
        Prediction(chance, any(_is_about(slip, t, move) for slip in party.slips), basis_of(games[t], move.known))
        for t, move, chance in record.suspicions
    ]


def _followed(party: Party, record: Record) -> Iterator[bool]:
    times = [t for t, _ in record.games]
    for t, pawns, top in party.turns:
        first, last = np.searchsorted(times, [t, t + _FOLLOWED_WITHIN])
        standings = (game.standing for _, game in record.games[max(0, first - 1) : last])
        yield any((s.pawns, {p: n for p, n in s.top.items() if n}) == (pawns, top) for s in standings)


def _was_read(draw: Draw | None, cards: list[tuple[float, str]]) -> bool:
    return draw is not None and any(0 < t - draw.t < _CARD_READ_WITHIN and kind == draw.kind for t, kind in cards)


class _Tally:
    """Counts each figure for each group. The groups are kinds of table, each habit and each slip."""

    def __init__(self, party: Party, record: Record, note: Callable[[str], None]) -> None:
        self.total = Counter[tuple[str, str]]()
        self._party, self._record, self._note = party, record, note
        self._cards: list[tuple[float, str]] = [(t, e.kind) for t, e in record.events if isinstance(e, ev.Card)]

    def _add(self, figure: str, t: float, *groups: str) -> None:
        habits = {
            habit
            for when, habit in self._party.habits
            if -1 < t - when < _AFTER_A_LONG_HABIT.get(habit, _AFTER_A_HABIT)
        }
        custom = self._party.table.custom
        tables = ["all", custom] + ["cards in view", self._party.view] * (CUSTOMS[custom].deck is not None)
        self.total.update((group, figure) for group in (*tables, *habits, *groups))

    def count_calls(self) -> None:
        """Count each slip, each other call, and each doubt that is not about a slip."""
        verdicts = [(t, e) for t, e in self._record.events if isinstance(e, ev.Move | ev.Ring)]
        calls = [(t, e) for t, e in verdicts if isinstance(e, ev.Move) and e.verdict is Verdict.ILLEGAL]
        asked = [(t, question.move) for t, question in self._record.questions]
        unsure = [(t, e if isinstance(e, ev.Move) else None) for t, e in verdicts if e.verdict is Verdict.UNSURE]
        slips = self._party.slips
        for slip in slips:
            caught, queried = (any(_is_about(slip, *said) for said in some) for some in (calls, asked))
            self._count_slip(slip, caught=caught, raised=caught or queried)
        for t, call in calls:
            if not any(_is_about(slip, t, call) for slip in slips):
                self._count_other_call(t, call)
        for t, move in asked + unsure:
            if not any(_is_about(slip, t, move) for slip in slips):
                self._add("questions", t)

    def _count_slip(self, slip: Slip, *, caught: bool, raised: bool) -> None:
        read = _was_read(slip.card, self._cards)
        for figure in ["slips"] + ["slips, card read"] * read:
            self._add(figure, slip.t, slip.name)
            for outcome in ["caught"] * caught + ["raised"] * raised:
                self._add(f"{figure}: {outcome}", slip.t, slip.name)
        if not raised:
            self._note(f"{slip.t:.1f} s: not raised: {slip.name}, {slip.player} to {slip.to}" + ", card read" * read)

    def _count_other_call(self, t: float, call: ev.Move) -> None:
        """Every call on a move that was no slip is false, even one that the contract demands."""
        self._add("false accusations", t)
        self._note(f"{t:.1f} s: false accusation: {call.player} {call.origin} to {call.to}, {call.reason}")

    def count_play(self) -> None:
        party, record = self._party, self._record
        for t in party.moves:
            self._add("moves", t)
        for (t, *_), followed in zip(party.turns, _followed(party, record), strict=True):
            self._add("turns", t)
            if followed:
                self._add("turns followed", t)
            else:
                self._note(f"{t:.1f} s: turn not followed")
        for draw in party.draws:
            self._add("cards", draw.t)
            if _was_read(draw, self._cards):
                self._add("cards read", draw.t)


def counted(party: Party, record: Record, note: Callable[[str], None] = lambda _: None) -> Counter[tuple[str, str]]:
    tally = _Tally(party, record, note)
    tally.count_calls()
    tally.count_play()
    return tally.total
