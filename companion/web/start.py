"""From nothing to playing, and the rules."""

from flask import Blueprint, Response, render_template, request

from calibration.library import STANDIN
from companion.game.setup import Seat, Setup, checked, parse_colour
from companion.rules.terms import HouseRules
from companion.web import camera
from companion.web.context import done, if_changed, table

pages = Blueprint("start", __name__)
_USUAL_SEATS = (Seat("red", "red"), Seat("blue", "blue"))


@pages.get("/new")
def new() -> str:
    boards, earlier = table().library.boards(), table().store.games()
    setup = earlier[0].setup if earlier else Setup(_USUAL_SEATS)
    chosen = request.args.get("board") or table().suggested
    chosen = chosen if chosen in boards else next(iter(boards), STANDIN)
    return render_template(
        "new.html", boards=boards, chosen=chosen, setup=setup, camera=camera.status(), webcams=camera.webcams()
    )


@pages.get("/new/live")
def live() -> Response:
    if "waiting" in request.args and table().match:
        return done("/")
    table().choosing_board()
    status = camera.status()
    return if_changed(status, lambda: render_template("camera_live.html", camera=status))


@pages.post("/new")
def begin() -> Response:
    form = request.form
    rows = zip(form.getlist("colour"), form.getlist("pen"), form.getlist("name"), strict=False)
    seats = [
        Seat(parse_colour(pawns), parse_colour(pen or pawns), " ".join(name.split()))
        for pawns, pen, name in rows
        if pawns
    ]
    house = HouseRules(start_is_space="start_is_space" in form, must_take_gift="must_take_gift" in form)
    table().start(table().library.get(form["board"]), Setup(checked(seats), house), request=form.get("request"))
    return done("/")


@pages.get("/rules")
def rules() -> str:
    return render_template("rules.html")
