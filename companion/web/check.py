"""The page "Check a photo": where must a pawn go, and was that move right? It needs no game and no camera."""

import secrets
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
import numpy as np
from flask import Blueprint, Response, abort, render_template, request

from calibration.boards.layout import KindName
from calibration.editing.doubts import doubts
from calibration.editing.saved_drafts import SavedDraft
from calibration.find_board import outline
from common.errors import InputError
from common.names import PAWNS_EACH
from companion.game.setup import Drawing, Setup
from companion.photo_check import dispute
from companion.photo_check.check import Check
from companion.photo_check.new_board import NewBoard
from companion.web import teach
from companion.web.check_view import CheckView
from companion.web.context import body, done, house_in_form, jpeg, last_setup, seats_in_form, session, upload
from companion.words import _
from companion.words.advice import require_playable
from vision.frames.images import Photo, decode_photo, encode_jpeg, fitted
from vision.types import Image

pages = Blueprint("check", __name__, url_prefix="/check")
_SCREEN_COOKIE = "cakecam_screen"


class _Correction(msgspec.Struct):
    photo: Annotated[int, msgspec.Meta(ge=0, le=1)]
    what: Literal["pawn", "ring", "top"]
    player: str | None = None
    space: int = 0
    count: Annotated[int, msgspec.Meta(ge=0, le=PAWNS_EACH)] = 0


class _Hidden(msgspec.Struct):
    space: int
    kind: KindName | None = None
    undo: bool = False


class _Start(msgspec.Struct):
    request: str


def _read(key: str) -> Check:
    check = session().checks.get(key)
    return check if check.board else abort(404)


def _same_question(key: str) -> Response:
    return done(f"/check/{key}?{request.query_string.decode('ascii', 'ignore')}")


def _photo(check: Check) -> Image:
    return decode_photo(check.first_jpeg, "photo").picture


def _once_learned(key: str, check: Check) -> Response:
    """Go on to the ruling, once no pawn hides a kind. A board with no doubt left is saved."""
    new = check.new_board
    if check.board is None and new and not new.open:
        if not new.is_playable:
            return learn(key)
        board = new.draft.board(_photo(check), _("Our board"))
        check.use(board, new_board=new if doubts(new.draft) else None)
        if check.new_board is None:
            session().suggested = session().library.add(board)
    return done(f"/check/{key}")


@pages.get("")
def start() -> str:
    return render_template("check_start.html", key=None)


@pages.post("")
def begin() -> Response:
    picture = decode_photo(*upload()).picture
    screen = request.cookies.get(_SCREEN_COOKIE, "")[:32] or secrets.token_hex(8)
    with session().checks.lock:
        check = session().checks.get(key := session().checks.begin(picture, screen, last_setup().house))
        if check.board is None:
            with suppress(InputError):
                draft = teach.proposal([Photo(_photo(check))])[1]
                check.new_board = NewBoard(draft) if draft.spaces else None
        response = _once_learned(key, check)
    response.set_cookie(_SCREEN_COOKIE, screen, httponly=True, samesite="Strict")
    return response


@pages.get("/<key>")
def page(key: str) -> str:
    check = session().checks.get(key)
    if check.board is None and (new := check.new_board) and new.open:
        return render_template("check_hidden.html", key=key, new=new)
    if check.board is None:
        return render_template("check_start.html", key=key)
    return render_template("check.html", page=CheckView(key, check))


@pages.get("/<key>/upright.jpg")
def upright(key: str) -> Response:
    check = session().checks.get(key)
    draft = (check.new_board or abort(404)).proposed
    return jpeg(encode_jpeg(outline.straightened(_photo(check), np.array(draft.corners), draft.size)))


@pages.post("/<key>/hidden")
def name_hidden(key: str) -> Response:
    check, said = session().checks.get(key), body(_Hidden)
    with session().checks.lock:
        if check.board is None and (new := check.new_board):
            if said.space in new.open:
                new.answers[said.space] = said.kind
            elif said.undo:
                new.answers.pop(said.space, None)
        return _once_learned(key, check)


@pages.get("/<key>/board.jpg")
def board_picture(key: str) -> Response:
    board = _read(key).board
    assert board
    return jpeg(encode_jpeg(fitted(board.bright, 1200)))


@pages.get("/<key>/<int:photo>.jpg")
def picture(key: str, photo: int) -> Response:
    photos = _read(key).photos
    return jpeg(photos[photo].straightened if photo < len(photos) else abort(404))


@pages.post("/<key>/after")
def after(key: str) -> Response:
    picture = decode_photo(*upload()).picture
    with session().checks.lock:
        _read(key).add_photo(picture)
    return done(f"/check/{key}")


@pages.post("/<key>/players")
def players(key: str) -> Response:
    with session().checks.lock:
        _read(key).seat(Setup(seats_in_form(), house_in_form()))
    return _same_question(key)


@pages.post("/<key>/correct")
def correct(key: str) -> Response:
    check, correction = _read(key), body(_Correction)
    photo, space, player = correction.photo, correction.space, correction.player
    if photo >= len(check.photos) or player not in (None, *check.setup.players):
        abort(400)
    position = check.photos[photo].position
    is_a_space = 0 < space <= len(position.track) and not position.at(space).is_goal
    if correction.what == "top" and player:
        check.set_top(photo, player, correction.count)
    elif correction.what == "pawn" and is_a_space:
        check.set_pawn(photo, space, player)
    elif correction.what == "ring" and is_a_space:
        check.rings[space] = player
    else:
        abort(400)
    return _same_question(key)


@pages.post("/<key>/teach")
def learn(key: str) -> Response:
    """Open the editor on this photo. Saving the board leads back to the check."""
    check = session().checks.get(key)
    photo, new = _photo(check), check.new_board
    draft = new.draft if new else teach.proposal([Photo(photo)])[1]
    return teach.open_editor(photo, SavedDraft(draft, "", by_hand=bool(new and new.answers), for_check=key))


@pages.post("/<key>/play")
def play(key: str) -> Response:
    """Begin a game from the latest photo. The query holds the move that was judged, as on the page."""
    check, start = _read(key), body(_Start)
    assert check.board
    require_playable(check.board.layout)
    opening = dispute.opening(check.with_all_rings(-1), CheckView(key, check).dispute)
    drawing = Drawing.SEEN if session().feed.state == "live" else Drawing.TAPPED
    setup = msgspec.structs.replace(check.setup, drawing=drawing)
    session().start(check.board, setup, request=start.request, opening=opening)
    return done("/")
