"""Choosing and aiming the camera, frames from a browser, and letting phones in."""

from dataclasses import dataclass

import msgspec
import segno
from flask import Blueprint, Response, abort, render_template, request

from common.errors import InputError
from companion.web.context import body, done, if_changed, jpeg, only_at_the_computer, over_network, phones, table
from companion.words.advice import camera_text, trouble_text
from vision.images import decode_photo
from vision.sources import is_stream, list_cameras
from vision.watcher import Visibility

pages = Blueprint("camera", __name__)
_MAX_FRAME = 4 * 2**20


@dataclass(frozen=True)
class Status:
    state: str
    text: str
    advice: tuple[str, ...]
    sees_card: bool
    board_in_view: str | None
    board_name: str
    phones_address: str | None


class _Choice(msgspec.Struct):
    source: str | None = None


class _Switch(msgspec.Struct):
    on: bool
    renew: bool = False


def status() -> Status:
    notices, pipeline, state = table().notices, table().pipeline, table().feed.state
    sight = pipeline.glance.visibility if pipeline else None
    in_view = table().library.boards().get(notices.board_in_view) if notices.board_in_view else None
    return Status(
        state,
        camera_text(state, sight),
        tuple(map(trouble_text, notices.troubles)) if state == "live" else (),
        sight not in (None, Visibility.LOST),
        notices.board_in_view,
        in_view.layout.name if in_view else "",
        phones().address,
    )


def webcams() -> dict[int, str]:
    return {} if over_network() else list_cameras()


@pages.get("/camera")
def page() -> str:
    return render_template("camera.html", camera=status(), webcams=webcams())


@pages.get("/join")
def join() -> str:
    return render_template("join.html")


@pages.get("/camera/live")
def live() -> Response:
    now = status()
    return if_changed(now, lambda: render_template("camera_live.html", camera=now))


@pages.post("/camera")
def choose() -> Response:
    """The page may name a webcam or a stream, but no file; and a phone may only switch the camera off."""
    source = ((body(_Choice).source if request.is_json else request.form["source"]) or "").strip()
    if source:
        only_at_the_computer()
        if not (source.isdecimal() or is_stream(source)):
            raise InputError("A stream's address begins with http://, https:// or rtsp://.")
    table().switch_camera(source or None)
    return done()


@pages.post("/camera/frame")
def frame() -> Response:
    request.max_content_length = _MAX_FRAME
    data = request.get_data()
    if not data.startswith(b"\xff\xd8"):
        abort(415)
    picture = decode_photo(data, "frame").picture
    table().feed.post(
        request.args["sender"][:64], picture, was=request.args.get("was"), take_over="take_over" in request.args
    )
    return done()


@pages.get("/camera/<any(whole, card):part>.jpg")
def picture(part: str) -> Response:
    latest = table().feed.latest
    return if_changed(
        (latest and latest.t, id(table().pipeline)), lambda: jpeg(table().picture(straight=part == "card"))
    )


@pages.post("/phones")
def switch() -> Response:
    only_at_the_computer()
    wish = body(_Switch)
    if wish.renew:
        phones().renew_secret()
    if wish.on:
        phones().open()
    else:
        phones().close()
    return done()


@pages.get("/phones/code.svg")
def code() -> Response:
    address = phones().address or abort(404)
    markup = (
        segno.make(address)
        .svg_inline(scale=6, light="#fff")
        .replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
    )
    return Response(markup, mimetype="image/svg+xml")
