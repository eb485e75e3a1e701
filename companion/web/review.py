"""The page "Was that right?": one move, looked at again. Looking changes nothing."""

from dataclasses import dataclass, replace
from itertools import takewhile

from flask import Blueprint, abort, render_template, request
from markupsafe import Markup

from companion.game import events as ev
from companion.game.corrections import Case, cases_in, recent_cases
from companion.game.game import Game
from companion.game.setup import Drawing
from companion.record import drawing
from companion.record.drawing import Marks, Way
from companion.record.match import Match
from companion.rules.moves import target
from companion.rules.terms import Kind, Position, Verdict
from companion.web.context import table
from companion.web.screen import Settings
from companion.words import rulings
from companion.words.names import Names

pages = Blueprint("review", __name__, url_prefix="/games/<int:game>")
_RECENT = 8


@dataclass(frozen=True)
class Review:
    match: Match
    case: Case
    told: tuple[Kind, ...]
    """The cards, as the table remembers them."""

    @property
    def move(self) -> ev.Move:
        """As it was recorded, or as the told cards make it."""
        move = self.case.with_cards(self.told)[-1] if self.told else self.case.move
        assert isinstance(move, ev.Move)
        return move

    @property
    def cards(self) -> tuple[ev.Drawn, ...]:
        row = self.case.before.row
        return row[: len(row) - self.case.move.left]

    @property
    def may_tell(self) -> bool:
        return self.case.before.drawing is not Drawing.SCREEN

    @property
    def open_card(self) -> int | None:
        """Which card of the move, from 0, is the first that nobody has seen."""
        move = self.move
        if move.verdict is Verdict.UNSURE and not self.told:
            return 0
        return (*move.known, None).index(None) if move.assumes else None

    def choices(self) -> list[tuple[Kind, ...]]:
        """For each card that can be told, those before it: every known one, and the first that is open."""
        known = tuple(kind for kind in takewhile(bool, self.move.known) if kind)
        count = max(len(known), 1) if self.open_card is None else self.open_card + 1
        return [known[:index] for index in range(count)]

    def hops(self) -> list[tuple[Kind, str, bool]]:
        """Each card, what it did, and whether it is only assumed."""
        move, rings, names = self.move, self.case.before.position.rings, Names(self.match.setup)
        known = (*move.known, *[None] * len(move.kinds))
        return [
            (kind, rulings.hop_words(kind, to, names(rings[int(to)]) if to in rings else None), seen is None)
            for kind, to, seen in zip(move.kinds, move.path, known, strict=False)
        ]

    def _sheet(self, game: Game, marks: Marks) -> Markup:
        settings = Settings.of(request.cookies)
        return drawing.board_svg(
            self.match.board,
            game,
            Names(self.match.setup),
            marks,
            numbered=settings.numbers,
            turns=settings.turns,
            zoom=False,
        )

    def before(self) -> Markup:
        return self._sheet(self.case.before, Marks(alerts=(self.move.origin,)))

    def after(self) -> Markup:
        move, before = self.move, self.case.before
        return self._sheet(replace(before, dispute=move), drawing.marks_of(move, before))

    def _movers(self) -> Position:
        position, player = self.case.before.position, self.case.move.player
        return position if position.turn == player else replace(position, turn=player, gift=None)

    def what_if(self, kind: Kind) -> tuple[Markup, str | None]:
        """Where that card would have taken each pawn, and in words the one that was moved."""
        position, origin, names = self._movers(), self.case.move.origin, Names(self.match.setup)
        steps = {o: step for o in position.movable() if (step := target(position, o, kind))}
        ways = tuple(Way.of(position.turn, o, (step,)) for o, step in steps.items())
        step = steps.get(origin) or next(iter(steps.values()), None)
        ring = position.rings.get(step.to) if step and isinstance(step.to, int) else None
        words = rulings.hop_words(kind, step.to, names(ring) if ring else None) if step else None
        return self._sheet(replace(self.case.before, position=position), Marks(ways)), words


def _kinds(name: str) -> tuple[Kind, ...]:
    try:
        return tuple(Kind(word) for word in request.args.get(name, "").split(",")[:12] if word)
    except ValueError:
        abort(404)


@pages.get("/right")
@pages.get("/right/<int:entry>/<int:index>")
def page(game: int, entry: int | None = None, index: int = 0) -> str:
    match = table().look_up(game)
    recent, moments = recent_cases(match.history, _RECENT), match.timeline()
    if entry is None:
        case = recent[-1] if recent else abort(404)
    else:
        moment = moments[entry - 1] if 1 <= entry <= len(moments) else abort(404)
        case = next(
            (c for c in cases_in(moment.before, moment.entry.events, entry) if c.index == index), None
        ) or abort(404)
    moment = moments[case.entry - 1]
    return render_template(
        "review.html",
        match=match,
        names=Names(match.setup),
        review=Review(match, case if moment.undone else case.as_known_in(match.game), _kinds("cards")),
        pawns_corrected=any(isinstance(e, ev.Placed) for m in moments[case.entry :] for e in m.entry.events),
        recent=recent,
        pictured=moment.entry.pictured,
        is_withdrawn=lambda one: moments[one.entry - 1].undone or one.index in moments[one.entry - 1].withdrawn,
        running=match is table().match,
        other=next(iter(_kinds("if")), None),
    )
