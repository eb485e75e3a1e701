"""Teaching a card on the page. The browser holds the draft; the server holds only the photo."""

import secrets
import threading
from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated

import cv2
import msgspec
import numpy as np
from flask import Blueprint, Response, abort, current_app, jsonify, render_template, request

from calibration import outline
from calibration.draft import Corners, Draft
from common.errors import InputError
from companion.game.setup import track_of
from companion.rules.survey import survey
from companion.web import camera
from companion.web.context import body, done, jpeg, table, upload
from companion.words.advice import flaw_text, require_playable
from vision.images import decode_photo, encode_jpeg, fitted
from vision.types import Array, Image

pages = Blueprint("teach", __name__, url_prefix="/teach")
_KEPT = 3
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class _Lesson:
    photo: Image
    draft: Draft
    name: str


class _Recut(msgspec.Struct):
    draft: Draft
    corners: Corners
    afresh: bool = False


class _Save(msgspec.Struct):
    draft: Draft
    name: Annotated[str, msgspec.Meta(max_length=200)]


def _lessons() -> dict[str, _Lesson]:
    return current_app.extensions.setdefault("lessons", {})


def _lesson(key: str) -> _Lesson:
    if lesson := _lessons().get(key):
        return lesson
    raise InputError("That photo is no longer here. Please choose it again.")


def _proposal(photo: Image, corners: Array | None = None) -> Draft:
    from calibration.propose import propose

    with _ONE_AT_A_TIME:
        return propose(photo, corners)


def _begin(lesson: _Lesson) -> Response:
    key, lessons = secrets.token_hex(8), _lessons()
    for old in list(lessons)[: 1 - _KEPT]:
        lessons.pop(old, None)
    lessons[key] = lesson
    return done(f"/teach/{key}")


def _checked(corners: Corners) -> Array:
    points = np.array(corners, np.float32)
    if not cv2.isContourConvex(points) or cv2.contourArea(points, oriented=True) < 400:
        raise InputError("The corners must go clockwise around the card, without crossing.")
    return points


@pages.get("")
def page() -> str:
    return render_template("teach.html", camera=camera.status())


@pages.post("")
def from_file() -> Response:
    data, name = upload()
    photo = decode_photo(data, name).picture
    return _begin(_Lesson(photo, _proposal(photo), PurePath(name).stem))


@pages.post("/snapshot")
def from_camera() -> Response:
    frame = table().feed.latest
    if frame is None:
        raise InputError("No camera is sending pictures.")
    return _begin(_Lesson(frame.picture, _proposal(frame.picture), ""))


@pages.post("/board/<key>")
def from_board(key: str) -> Response:
    board = table().library.get(key)
    return _begin(_Lesson(board.picture, Draft.of(board), board.layout.name))


@pages.get("/<key>")
def editor(key: str) -> str:
    lesson = _lesson(key)
    return render_template("editor.html", key=key, lesson=lesson, draft=msgspec.to_builtins(lesson.draft))


@pages.get("/<key>/photo.jpg")
def photo(key: str) -> Response:
    return jpeg(encode_jpeg(fitted(_lesson(key).photo, 1600)))


@pages.get("/<key>/card.jpg")
def card(key: str) -> Response:
    try:
        corners = _checked(msgspec.json.decode(request.args["corners"], type=Corners))
    except msgspec.DecodeError:
        abort(400)
    picture = _lesson(key).photo
    return jpeg(encode_jpeg(outline.straightened(picture, corners, outline.card_size(corners, picture.shape[1::-1]))))


@pages.post("/<key>/recut")
def recut(key: str) -> Response:
    wish, picture = body(_Recut), _lesson(key).photo
    corners = _checked(wish.corners)
    _checked(wish.draft.corners)
    draft = _proposal(picture, corners) if wish.afresh else wish.draft.recut(corners, picture.shape[1::-1])
    return jsonify(draft=msgspec.to_builtins(draft))


@pages.post("/check")
def check() -> Response:
    flaws = survey(track_of(body(Draft).layout("")))
    return jsonify(flaws=[{"text": flaw_text(flaw), "fatal": flaw.is_fatal} for flaw in flaws])


@pages.post("/<key>/save")
def save(key: str) -> Response:
    wish = body(_Save)
    _checked(wish.draft.corners)
    name = " ".join(wish.name.split())
    if not name:
        raise InputError("Give the board a name.")
    require_playable(wish.draft.layout(name))
    return done(f"/new?board={table().library.add(wish.draft.board(_lesson(key).photo, name))}")
