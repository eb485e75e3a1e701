"""The two pages that start a game, and the page with the rules."""

from flask import Blueprint, Response, render_template, request

from companion.game.setup import Drawing, Setup, track_of
from companion.rules.rings import ring_order
from companion.rules.terms import Position, Tier
from companion.web import camera
from companion.web.context import (
    FIRST_SETUP,
    done,
    family_board,
    house_in_form,
    if_changed,
    last_setup,
    seats_in_form,
    session,
)
from companion.words import error_text
from companion.words.advice import require_playable
from companion.words.names import Names

pages = Blueprint("start", __name__)


@pages.get("/new")
def new() -> str:
    """Ask for the cake. The suggested board comes first, and then the newest."""
    names, fault = session().library.names(), session().fault
    boards = sorted(names.items(), key=lambda board: board[0] == session().suggested)[::-1]
    return render_template(
        "new.html",
        boards=boards,
        camera=camera.status(),
        webcams=camera.webcams(),
        fault=error_text(fault) if fault and not session().match else None,
    )


@pages.get("/new/live")
def live() -> Response:
    """Keep the camera's state live. A screen that is `waiting` for a game goes to it once another screen starts one."""
    if "waiting" in request.args and session().match:
        return done("/")
    if "players" in request.args:
        return Response(status=204)
    session().discovery.wanted()
    status = camera.status()
    return if_changed(status, lambda: render_template("camera_live.html", camera=status, starting=True))


@pages.get("/new/<board>")
def players(board: str) -> str:
    session().library.get(board)
    setup = last_setup()
    drawing = session().suggested_drawing or (Drawing.SEEN if setup.drawing is Drawing.UNCHECKED else setup.drawing)
    return render_template("who.html", board=board, setup=setup, drawing=drawing, is_first=setup is FIRST_SETUP)


@pages.post("/new")
def begin() -> Response:
    form, seats = request.form, seats_in_form()
    board = session().library.get(form["board"])
    require_playable(board.layout)
    birthday = next((seat.colour for seat in seats if seat.colour == form.get("birthday")), None)
    setup = Setup(seats, house_in_form(), drawing=form.get("drawing", Drawing.SEEN, type=Drawing), birthday=birthday)
    session().start(board, setup, request=form.get("request"))
    return done("/")


@pages.get("/rules")
def rules() -> str:
    setup = last_setup()
    order = ring_order(Position(track_of(family_board()[0].layout), setup.players, setup.players[0]))
    tiers = {tier: [player for player, on in order if on is tier] for tier in Tier}
    return render_template("rules.html", names=Names(setup), lower=tiers[Tier.LOWER], upper=tiers[Tier.UPPER])
