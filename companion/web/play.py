"""The game's screen and the taps on it."""

from typing import Annotated

import msgspec
from flask import Blueprint, Response, abort, render_template, request

from companion.game import seating
from companion.game.actions import Action
from companion.web import camera, start
from companion.web.context import body, done, download, if_changed, only_at_the_computer, session
from companion.web.screen import Screen, Settings
from companion.words import _, error_text
from companion.words.names import Names

pages = Blueprint("play", __name__)


class _Tap(msgspec.Struct):
    action: Action
    game: int
    version: int
    request: Annotated[str, msgspec.Meta(min_length=1, max_length=64)]
    question: str = ""


def _screen(*, correcting: bool) -> Screen | None:
    session().keep_up()
    pipeline = session().pipeline
    return Screen(session(), pipeline, Settings.of(request.cookies), correcting=correcting) if pipeline else None


@pages.get("/")
@pages.get("/correct")
def page() -> str:
    screen = _screen(correcting=request.path == "/correct")
    return render_template("play.html", screen=screen, camera=camera.status()) if screen else start.new()


@pages.get("/players")
def players() -> str:
    match = session().match or abort(404)
    return render_template("players.html", match=match, names=Names(match.setup), lengths=seating.lengths(match.game))


@pages.get("/live/<int:game>")
def live(game: int) -> Response:
    if not session().is_ready:
        return Response(status=204)
    screen, status, fault = _screen(correcting="correcting" in request.args), camera.status(), session().fault
    if screen is None:
        deleted = None if session().store.has(game) else _("This game was deleted on another screen.")
        return done("/", error_text(fault) if fault else deleted)
    if screen.match.id != game:
        return done("/", _("Another game is on the table now. The one before is kept under “Games”."))
    state = screen.state, status.new_cake, status.board_in_view
    return if_changed(state, lambda: render_template("play_live.html", screen=screen, camera=status))


@pages.post("/act")
def act() -> Response:
    tap = body(_Tap)
    session().act(tap.action, game=tap.game, version=tap.version, request=tap.request, question=tap.question)
    return done()


@pages.post("/setup-check/<any(begin, skip, stop):step>")
def setup_check(step: str) -> Response:
    pipeline = session().pipeline or abort(400)
    with pipeline.match.lock:
        if step == "skip" and pipeline.setup_check:
            pipeline.setup_check.skip()
        else:
            pipeline.check_setup(begin=step == "begin")
    return done()


@pages.get("/problem.zip")
def problem() -> Response:
    only_at_the_computer()
    recorder = session().recorder or abort(404)
    return download(recorder.report(), "cakecam-problem.zip", "application/zip")
