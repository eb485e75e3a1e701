"""What the views share."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast
from urllib.parse import quote

import msgspec
from flask import Response, abort, current_app, jsonify, request, send_file

from calibration.boards.board import Board
from common.errors import InputError
from common.text import checked_name
from companion.game.setup import Drawing, Seat, Setup, checked, parse_colour
from companion.live.session import Session
from companion.rules.terms import PAWNS_TO_WIN, HouseRules, Kind
from companion.web.phones import Phones
from companion.words import language

MAX_UPLOAD = 80 * 2**20
FIRST_SETUP = Setup((Seat("red", "red"), Seat("blue", "blue")), drawing=Drawing.SEEN)
"""This is suggested to a family that has not played yet."""
T = TypeVar("T")


def session() -> Session:
    return cast(Session, current_app.extensions["session"])


def phones() -> Phones:
    return cast(Phones, current_app.extensions["phones"])


def family_board() -> tuple[Board, str]:
    """Return the board of the running game or else the newest one, and the address of its picture."""
    if match := session().match:
        return match.board, f"/games/{match.id}/card.jpg"
    key, board = next(iter(session().library.boards().items()))
    return board, f"/boards/{quote(key)}/picture.jpg?large"


def last_setup() -> Setup:
    """Return the set-up of the running game, or else of the latest one."""
    if match := session().match:
        present = tuple(seat for seat in match.game.seats if seat.colour in match.game.position.present)
        return msgspec.structs.replace(match.setup, seats=present)
    for game in session().store.ids()[:1]:
        with suppress(InputError):
            return session().store.info(game).setup
    return FIRST_SETUP


def over_network() -> bool:
    """Whether the request comes from a phone.

    Only the phones' listener speaks HTTPS, and no header can change the scheme.
    """
    return request.scheme == "https"


def only_at_the_computer() -> None:
    if over_network():
        abort(403)


def body(shape: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data(), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise InputError("That is not a valid request.") from None


def upload() -> tuple[bytes, str]:
    """Return the posted file and its name."""
    request.max_content_length = MAX_UPLOAD
    file = request.files.get("file")
    if file is None or not file.filename:
        raise InputError("Choose a file first.")
    return file.read(), file.filename[-200:]


def kinds_in_query(name: str) -> tuple[Kind, ...]:
    try:
        return tuple(Kind(word) for word in request.args.get(name, "").split(",")[:12] if word)
    except ValueError:
        abort(404)


def seats_in_form() -> tuple[Seat, ...]:
    form = request.form
    rows = zip(form.getlist("colour"), form.getlist("pen"), form.getlist("name"), strict=False)
    return checked(
        [
            Seat(parse_colour(pawns), parse_colour(pen or pawns), checked_name(name) if name.strip() else "")
            for pawns, pen, name in rows
            if pawns
        ]
    )


def house_in_form() -> HouseRules:
    form = request.form
    pawns = min(max(form.get("pawns_to_win", PAWNS_TO_WIN, int), 1), PAWNS_TO_WIN)
    return HouseRules("start_is_space" in form, "must_take_gift" in form, pawns)


def done(go: str | None = None, say: str | None = None) -> Response:
    """Tell the page to go somewhere, and why, or just to look again."""
    return jsonify(go=go, say=say)


def if_changed(state: object, render: Callable[[], str | Response]) -> Response:
    """Render a response only if `state` differs from the ETag that the screen has.

    Screens poll, since streams would use up a browser's six connections to a host.
    """
    tag = hashlib.sha256(repr((state, language.get())).encode()).hexdigest()[:20]
    response = Response(status=304) if tag in request.if_none_match else current_app.make_response(render())
    response.set_etag(tag)
    return response


def jpeg(data: bytes | None) -> Response:
    return Response(data, mimetype="image/jpeg") if data else Response(status=204)


def download(data: bytes, name: str, mimetype: str) -> Response:
    return send_file(io.BytesIO(data), mimetype, as_attachment=True, download_name=name)
