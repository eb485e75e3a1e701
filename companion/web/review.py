"""The page "Was that right?": one move, looked at again. Looking changes nothing."""

from dataclasses import dataclass, replace
from itertools import takewhile

from flask import Blueprint, abort, render_template, request
from markupsafe import Markup

from companion.game import events as ev
from companion.game.corrections import Case, cases_in, latest_case
from companion.game.game import Game
from companion.game.setup import Drawing
from companion.record import drawing
from companion.record.drawing import Marks, Way
from companion.record.match import Match
from companion.rules.moves import target
from companion.rules.terms import Cards, Kind, Position, Verdict
from companion.web.context import kinds_in_query, session
from companion.web.screen import Settings
from companion.words import rulings
from companion.words.names import Names

pages = Blueprint("review", __name__, url_prefix="/games/<int:game>")


@dataclass(frozen=True)
class Review:
    match: Match
    case: Case
    told: tuple[Kind, ...]
    """The cards, as the table remembers them."""
    all_told: bool
    """No further card was drawn."""

    @property
    def move(self) -> ev.Move:
        """The move as it was recorded, or as it is judged with the cards that the table has named."""
        move = self.case.with_cards(Cards(self.told, self.all_told))[-1] if self.told else self.case.move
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
        """The index of the move's first card that nobody has seen, if there is one."""
        move = self.move
        if move.verdict is Verdict.UNSURE and not (self.told or move.lacks_a_gift_card):
            return 0
        return (*move.known, None).index(None) if move.assumes else None

    def choices(self) -> list[tuple[Kind, ...]]:
        """For each card that the table may name, return the cards before it.

        It may name any known card, and the first unknown one.
        """
        known = tuple(kind for kind in takewhile(bool, self.move.known) if kind)
        count = max(len(known), 1) if self.open_card is None else self.open_card + 1
        return [known[:index] for index in range(count)]

    def hops(self) -> list[tuple[Kind, str, bool]]:
        """Return each card, what it did in words, and whether it is only assumed."""
        move, rings, names = self.move, self.case.before.position.rings, Names(self.match.setup)
        known = (*move.known, *[None] * len(move.kinds))
        return [
            (kind, rulings.hop_words(kind, to, names(rings[int(to)]) if to in rings else None), seen is None)
            for kind, to, seen in zip(move.kinds, move.path, known, strict=False)
        ]

    @property
    def sequel(self) -> str:
        """What became of a slip: it is "open", was "mended", or "stands"."""
        game, move = self.match.game, self.case.move
        return "open" if game.dispute is move else "stands" if any(p.move is move for p in game.played) else "mended"

    @property
    def moves_since(self) -> int:
        """How many moves would be undone by playing this one again."""
        later = (state.batch for state in self.match.history.past if state.entry > self.case.entry)
        return sum(isinstance(e, ev.Move) and e.verdict is not Verdict.ILLEGAL for batch in later for e in batch)

    def _sheet(self, game: Game, marks: Marks, side: str | None = None) -> Markup:
        """Draw the board. With a `side`, it shows the move's way, on the camera's picture of that side if any."""
        settings, match = Settings.of(request.cookies), self.match
        entry = side and getattr(match.pictures.of_move(self.case.move), side)
        photo = f"/games/{match.id}/{entry}/{side}.jpg" if entry else None
        return drawing.board_svg(
            match.board,
            game,
            Names(match.setup),
            marks,
            focus=self._marks if side else None,
            turns=settings.turns,
            photo=photo,
            pawns=photo is None,
        )

    @property
    def _marks(self) -> Marks:
        return drawing.marks_of(self.move, self.case.before)

    def before(self) -> Markup:
        return self._sheet(self.case.before, Marks(alerts=(self.move.origin,)), "before")

    def after(self) -> Markup:
        return self._sheet(replace(self.case.before, dispute=self.move), self._marks, "after")

    def _movers(self) -> Position:
        position, player = self.case.before.position, self.case.move.player
        return position if position.turn == player else replace(position, turn=player, gift=None)

    def what_if(self, kind: Kind) -> tuple[Markup, str | None]:
        """Draw where that card would have taken each pawn, and say it in words for the one that was moved."""
        position, origin, names = self._movers(), self.case.move.origin, Names(self.match.setup)
        steps = {o: step for o in position.movable() if (step := target(position, o, kind))}
        ways = tuple(Way.of(position.turn, o, (step,)) for o, step in steps.items())
        step = steps.get(origin) or next(iter(steps.values()), None)
        ring = position.rings.get(step.to) if step and isinstance(step.to, int) else None
        words = rulings.hop_words(kind, step.to, names(ring) if ring else None) if step else None
        return self._sheet(replace(self.case.before, position=position), Marks(ways)), words


@pages.get("/right")
@pages.get("/right/<int:entry>/<int:index>")
def page(game: int, entry: int | None = None, index: int = 0) -> str:
    match = session().look_up(game)
    moments = match.timeline()
    if entry is None:
        case = latest_case(match.history) or abort(404)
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
        review=Review(
            match,
            case if moment.undone else case.as_known_in(match.game),
            kinds_in_query("cards"),
            "all" in request.args,
        ),
        pawns_corrected=any(isinstance(e, ev.Placed) for m in moments[case.entry :] for e in m.entry.events),
        withdrawn=moment.undone or case.index in moment.withdrawn,
        running=match is session().match,
        other=next(iter(kinds_in_query("if")), None),
    )
