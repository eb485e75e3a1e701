"""A minute's practice on the family's own board. No game is stored or changed."""

from dataclasses import dataclass, replace

from flask import Blueprint, abort, render_template, request

from companion.game import events as ev
from companion.game.game import Game
from companion.game.setup import Setup, track_of
from companion.game.turns import targets
from companion.record import drawing
from companion.record.drawing import Marks, Way
from companion.rules.terms import TOP, Kind, Place, Position
from companion.web.context import family_board, last_setup
from companion.words import _, calls
from companion.words.names import Names

pages = Blueprint("practice", __name__)


@dataclass(frozen=True)
class Exercise:
    rule: str
    game: Game


def exercises(new: Game) -> list[Exercise]:
    """Return the exercises: a ring, a move, a skip, both gifts, a fall and a goal."""
    empty = new.position
    me, other = empty.players[:2]
    goal, kind_at = len(empty.track) - 1, lambda space: empty.at(space).kinds[0]

    def lesson(rule: str, position: Position, kind: Kind, gift_at: int | None = None) -> Exercise:
        position = replace(position, gift=position.gift_at(me, gift_at) if gift_at else None)
        return Exercise(rule, replace(new, position=position, started=True, row=(ev.Card(kind),)))

    def on(space: int, ring: str | None = None) -> Position:
        return replace(empty, pawns={space: me}, rings={space: ring} if ring else {})

    nowhere_behind = next(kind for kind in Kind if kind not in (kind_at(1), kind_at(2)))
    return [
        Exercise(_("Each player rings a few spaces before the race. A pawn that lands on a ring gets a gift."), new),
        lesson(_("Move a new pawn, or one that is on its way."), empty, kind_at(3)),
        lesson(_("A space that is taken is skipped."), replace(empty, pawns={2: other}), kind_at(2)),
        lesson(_("Your own ring sends your pawn forward."), on(6, me), kind_at(8), 6),
        lesson(_("Another player's ring sends a pawn back."), on(8, other), kind_at(6), 8),
        lesson(
            _("A pawn that falls off goes back to its player, and may start again."), on(3, other), nowhere_behind, 3
        ),
        lesson(
            _("A pawn that reaches a goal goes on top. Three on top win."),
            replace(on(goal - 1), top={me: 2}),
            kind_at(goal),
        ),
    ]


def _solution(game: Game) -> tuple[Marks, list[Place]]:
    """Return what glows, and where a tap is right. Of the two goals, only the one that shows the card's kind is."""
    position = game.position
    if game.ring_turn:
        return Marks(offers=game.ring_turn.spaces), list(game.ring_turn.spaces)
    origin, chain = max(targets(game).items(), default=(0, ()))
    if not chain:
        return Marks(), []
    last = chain[-1]
    goals = [space for space in position.spaces if position.at(space).is_goal and last.kind in position.at(space).kinds]
    return Marks((Way.of(position.turn, origin, chain),)), [last.to, *(goals if last.to == TOP else ())]


@pages.get("/practice")
def page() -> str:
    board, picture = family_board()
    setup = Setup(last_setup().seats)
    names, step = Names(setup), request.args.get("step", 0, type=int)
    ringing, *racing = exercises(Game.new(track_of(board.layout), setup))
    steps: list[Exercise | str] = [ringing, "pinch", "lay", *racing, "done"]
    count = len(steps) - 1
    if not 0 <= step <= count:
        abort(404)
    values = {"board": board, "picture": picture, "step": step, "count": count, "names": names, "right": []}
    if not isinstance(lesson := steps[step], Exercise):
        return render_template("practice.html", shows=lesson, **values)
    game = lesson.game
    marks, right = _solution(game)
    values["right"] = [str(place) for place in right]
    sheet = drawing.board_svg(board, game, names, marks, tappable=True)
    return render_template(
        "practice.html", shows="board", sheet=sheet, lesson=lesson, sentence=calls.sentence(game, names), **values
    )
