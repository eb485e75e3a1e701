"""The game's screen and the taps on it."""

from typing import Annotated

import msgspec
from flask import Blueprint, Response, render_template, request

from companion.game.actions import Action
from companion.web import camera, start
from companion.web.context import body, done, if_changed, table
from companion.web.screen import Screen

pages = Blueprint("play", __name__)


class _Tap(msgspec.Struct):
    action: Action
    game: int
    version: int
    request: Annotated[str, msgspec.Meta(min_length=1, max_length=64)]
    question: str = ""


class _Switch(msgspec.Struct):
    on: bool


def _screen() -> Screen | None:
    match = table().match
    return Screen(table(), match, with_hints=request.cookies.get("cakecam_hints") == "on") if match else None


@pages.get("/")
def page() -> str:
    screen = _screen()
    return render_template("play.html", screen=screen, camera=camera.status()) if screen else start.new()


@pages.get("/live/<int:game>")
def live(game: int) -> Response:
    screen, status = _screen(), camera.status()
    if screen is None or screen.match.id != game:
        return done("/")
    return if_changed((screen.state, status), lambda: render_template("play_live.html", screen=screen, camera=status))


@pages.post("/act")
def act() -> Response:
    tap = body(_Tap)
    table().act(tap.action, game=tap.game, version=tap.version, request=tap.request, question=tap.question)
    return done()


@pages.post("/shown-cards")
def shown_cards() -> Response:
    table().reads_cards = body(_Switch).on
    return done()
