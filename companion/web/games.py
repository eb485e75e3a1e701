"""Saved games: the list, the replay and exports. Only a POST changes which game is running."""

import json

import msgspec
from flask import Blueprint, Response, abort, render_template, request, stream_with_context

from companion.record import drawing, keepsake, report
from companion.record.game_list import list_games
from companion.web.context import body, done, download, jpeg, only_at_the_computer, session
from companion.web.replay import scenes_of
from companion.web.screen import Settings
from companion.words import story
from companion.words.names import Names
from vision.frames.images import encode_jpeg, fitted

pages = Blueprint("games", __name__, url_prefix="/games")


class _Rematch(msgspec.Struct):
    request: str | None = None
    same_rings: bool = False


@pages.get("")
def listing() -> str:
    session().keep_up()
    return render_template("games.html", games=list_games(session().store), Names=Names)


@pages.get("/<int:game>")
@pages.get("/<int:game>/scene")
def replay(game: int) -> str:
    """Show the scene `at` which the slider stands, as a whole page or by itself."""
    match = session().look_up(game)
    names, scenes = Names(match.setup), scenes_of(match)
    at = min(max(request.args.get("at", len(scenes), int), 0), len(scenes) - 1)
    values = {"match": match, "names": names, "scene": scenes[at], "turns": Settings.of(request.cookies).turns}
    if request.path.endswith("/scene"):
        return render_template("scene.html", **values)
    lines, race = story.story(match.history, names), drawing.race_svg(match.history, names)
    return render_template("replay.html", scenes=scenes, at=at, story=lines, race=race, **values)


@pages.get("/<int:game>/<int:number>/<any(before, after):side>.jpg")
def evidence(game: int, number: int, side: str) -> Response:
    return jpeg(session().store.pictures(min(game, 2**62), min(number, 2**62))[side == "after"] or abort(404))


@pages.get("/<int:game>/card.jpg")
def board(game: int) -> Response:
    return jpeg(encode_jpeg(fitted(session().look_up(game).board.bright, 1800)))


@pages.get("/<int:game>/thumbnail.jpg")
def thumbnail(game: int) -> Response:
    return jpeg(keepsake.thumbnail(session().look_up(game)))


@pages.get("/<int:game>/report.<any(html, json):form>")
def export(game: int, form: str) -> Response:
    match, name = session().look_up(game), f"cakecam-game-{game}.{form}"
    if form == "json":
        return download(json.dumps(report.as_json(match)).encode(), name, "application/json")
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(stream_with_context(report.as_html(match)), mimetype="text/html", headers=headers)


@pages.get("/<int:game>/cake.<any(jpg, gif):form>")
def memento(game: int, form: str) -> Response:
    make, mimetype = (keepsake.picture, "image/jpeg") if form == "jpg" else (keepsake.time_lapse, "image/gif")
    return download(make(session().look_up(game)), f"cakecam-game-{game}.{form}", mimetype)


@pages.get("/<int:game>/sheet.pdf")
def sheet(game: int) -> Response:
    from companion.record.printing import kit_pdf

    return download(kit_pdf(session().look_up(game).board, "A5", pieces=False), "cakecam-A5.pdf", "application/pdf")


@pages.post("/<int:game>/open")
def resume(game: int) -> Response:
    session().open(game)
    return done("/")


@pages.post("/<int:game>/rematch")
def rematch(game: int) -> Response:
    asked = body(_Rematch)
    session().rematch(game, request=asked.request, same_rings=asked.same_rings)
    return done("/")


@pages.post("/<int:game>/delete")
def delete(game: int) -> Response:
    only_at_the_computer()
    session().delete(game)
    return done("/games")
