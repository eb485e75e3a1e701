"""Saved games: the list, the timeline, single moments and exports."""

import json

import msgspec
from flask import Blueprint, Response, abort, render_template, request

from companion.record import drawing, report
from companion.record.match import Match, Moment
from companion.rules.moves import target
from companion.rules.terms import Kind
from companion.web.context import body, done, download, jpeg, table
from companion.words.names import Names
from vision.images import encode_jpeg, fitted

pages = Blueprint("games", __name__, url_prefix="/games")


class _Rematch(msgspec.Struct):
    request: str | None = None


def _moment(match: Match, number: int) -> Moment:
    return match.timeline()[number - 1] if 1 <= number <= match.version else abort(404)


@pages.get("")
def listing() -> str:
    games = [(info, Names(info.setup), table().look_up(info.id).game) for info in table().store.games()]
    return render_template("games.html", games=games)


@pages.get("/<int:game>")
def timeline(game: int) -> str:
    match = table().look_up(game)
    names = Names(match.setup)
    moments = [(moment, report.lines_of(moment, names)) for moment in match.timeline()]
    return render_template("timeline.html", match=match, names=names, moments=moments)


@pages.get("/<int:game>/<int:number>")
def moment(game: int, number: int) -> str:
    """With ?kind=heart, also where that kind would have taken each pawn instead."""
    match = table().look_up(game)
    moment, names, kind = _moment(match, number), Names(match.setup), request.args.get("kind", type=Kind)
    before, kinds = moment.before, [kind] if kind else []
    origins = [] if before.ring_turn else before.position.movable()
    return render_template(
        "moment.html",
        match=match,
        moment=moment,
        names=names,
        lines=report.lines_of(moment, names),
        sheet=report.sheet_of(match, moment),
        can_ask=bool(origins),
        kind=kind,
        answers=[(origin, target(before.position, origin, kind)) for origin in origins for kind in kinds],
        what_if=drawing.board_svg(match.board, before, names, arrows=drawing.targets(before, kinds)),
    )


@pages.get("/<int:game>/<int:number>/<any(before, after):side>.jpg")
def evidence(game: int, number: int, side: str) -> Response:
    return jpeg(table().store.pictures(min(game, 2**62), min(number, 2**62))[side == "after"] or abort(404))


@pages.get("/<int:game>/card.jpg")
def card(game: int) -> Response:
    return jpeg(encode_jpeg(fitted(table().look_up(game).board.picture, 1400)))


@pages.get("/<int:game>/report.<any(html, json):form>")
def export(game: int, form: str) -> Response:
    match, name = table().look_up(game), f"cakecam-game-{game}.{form}"
    if form == "html":
        return download(report.as_html(match).encode(), name, "text/html")
    return download(json.dumps(report.as_json(match)).encode(), name, "application/json")


@pages.post("/<int:game>/open")
def resume(game: int) -> Response:
    table().open(game)
    return done("/")


@pages.post("/<int:game>/rematch")
def rematch(game: int) -> Response:
    table().rematch(game, request=body(_Rematch).request)
    return done("/")


@pages.post("/<int:game>/delete")
def delete(game: int) -> Response:
    table().delete(table().store.info(game).id)
    return done("/games")
