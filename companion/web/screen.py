"""What the game's screen shows, worked out for the template."""

from dataclasses import dataclass
from itertools import pairwise

from markupsafe import Markup

from companion.game import events as ev
from companion.game.actions import available_words
from companion.game.game import Game
from companion.live.table import Table, question_key
from companion.record import drawing
from companion.record.match import Match
from companion.rules import hints
from companion.rules.moves import Step, target
from companion.rules.terms import Gift, Kind, Place, Player
from companion.words import _, error_text, story
from companion.words.names import Names, numbers


@dataclass(frozen=True)
class Option:
    """Where one kind takes one pawn."""

    step: Step
    gift: Gift | None
    best: bool


@dataclass(frozen=True)
class Row:
    origin: int
    options: list[Option | None]
    chances: list[tuple[Place, float]]


class Screen:
    """A snapshot, so that the camera cannot change the game halfway through a page."""

    def __init__(self, table: Table, match: Match, *, with_hints: bool) -> None:
        with match.lock:
            self.history, self.version, self.question = match.history, match.version, table.question
        self.match, self.game, self.names = match, self.history.game, Names(match.setup)
        self.with_hints, self.notices, self.reads_cards = with_hints, table.notices, table.reads_cards
        self.question_key = question_key(self.question)
        self.warnings = self._warnings(table)

    @property
    def state(self) -> object:
        """Everything that the markup depends on."""
        return (
            self.match.id,
            self.version,
            self.question_key,
            self.with_hints,
            self.notices,
            self.reads_cards,
            self.warnings,
        )

    def _warnings(self, table: Table) -> list[str]:
        warnings = [error_text(table.fault)] if table.fault else []
        if table.feed.state != "live" or table.pipeline is None or self.game.position.winner:
            return warnings
        palette, players = table.pipeline.referee.palette, [self.names(p) for p in self.match.setup.players]
        for a, b in palette.pawns.alike():
            warnings.append(
                _(
                    "The pawns of %(one)s and %(other)s look alike. Swap one set if you can.",
                    one=players[a],
                    other=players[b],
                )
            )
        for a, b in palette.pens.alike() if self.game.ring_turn else ():
            warnings.append(
                _(
                    "The pens of %(one)s and %(other)s look alike, so I go by whose turn it is.",
                    one=players[a],
                    other=players[b],
                )
            )
        if self.notices.toppled:
            warnings.append(_("A pawn has fallen over near space %(spaces)s.", spaces=numbers(self.notices.toppled)))
        return warnings

    @property
    def words(self) -> set[str]:
        return available_words(self.history)

    @property
    def player(self) -> Player | None:
        """Who has to do something now."""
        game = self.game
        if game.dispute:
            return game.dispute.player
        return game.position.winner or (
            game.ring_turn.player if game.ring_turn else game.position.turn if game.turn_known else None
        )

    @property
    def racing(self) -> bool:
        game = self.game
        return not (game.ring_turn or game.position.winner or self.history.paused) and game.turn_known

    @property
    def kinds(self) -> list[Kind]:
        return [self.game.kind] if self.game.kind else list(Kind)

    @property
    def shown(self) -> str | None:
        return self.notices.shown if self.notices.shown_at == self.version and not self.game.card else None

    def rows(self) -> list[Row]:
        position = self.game.position
        choice = self.with_hints and len(position.movable()) > 1
        best = {kind: hints.best_pawn(position, kind) if choice else None for kind in self.kinds}
        return [
            Row(
                origin,
                [
                    Option(step, position.gift_at(position.turn, step.to), best[kind] == origin) if step else None
                    for kind, step in ((kind, target(position, origin, kind)) for kind in self.kinds)
                ],
                list(hints.outcomes(position, origin, self.game.kind).items()) if self.with_hints else [],
            )
            for origin in position.movable()
        ]

    def latest(self) -> tuple[ev.Event, Game] | None:
        """The latest event that stands, and the game before it."""
        return next(reversed(_told(self.history.past[-8:])), None)

    @property
    def disputed_entry(self) -> int:
        """The latest entry with a move, which has the pictures."""
        entries = self.match.entries[: self.version]
        return max((e.number for e in entries if any(isinstance(event, ev.Move) for event in e.events)), default=1)

    def before(self, event: ev.Event) -> Game:
        """The game on which an event that stands was judged."""
        return next((game for told, game in _told(self.history.past) if told is event), self.game)

    def story(self) -> tuple[list[str], Markup]:
        return story.story(self.history, self.names), drawing.race_svg(self.history, self.names)

    def sheet(self) -> Markup:
        game, arrows = self.game, []
        spots: list[Place] = list(game.ring_turn.spaces) if game.ring_turn else []
        alerts = [*self.notices.glare, *(self.question.spaces if self.question else ())]
        if game.bad_ring:
            alerts.append(game.bad_ring.space)
        if game.dispute:
            arrows, alerts = drawing.arrows_of(game.dispute), [*alerts, *game.dispute.skipped]
        elif self.racing:
            options = drawing.targets(game, self.kinds)
            spots = [arrow.to for arrow in options]
            arrows = options if game.kind else drawing.arrows_of(game.last_move) if game.last_move else []
        return drawing.board_svg(
            self.match.board, game, self.names, arrows=arrows, spots=spots, alerts=alerts, tappable=True
        )


def _told(past: tuple[tuple[Game, ev.Batch], ...]) -> list[tuple[ev.Event, Game]]:
    told: list[tuple[ev.Event, Game]] = []
    for (game, _earlier), (_later, batch) in pairwise(past):
        for event in batch:
            if not isinstance(event, ev.Card | ev.Win):
                told.append((event, game))
            game = game.after((event,))
    return told
