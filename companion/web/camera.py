"""Choosing and aiming the camera, frames from a browser, and letting phones in."""

import zlib
from dataclasses import dataclass
from typing import Annotated

import msgspec
import segno
from flask import Blueprint, Response, abort, render_template, request

from common.errors import InputError
from companion.live.preview_overlay import PreviewOverlay
from companion.web.context import body, done, if_changed, jpeg, only_at_the_computer, over_network, phones, session
from companion.words.advice import camera_text, trouble_text
from vision.frames.browser import MOST_AT_ONCE, Patch
from vision.frames.cameras import is_stream
from vision.frames.webcams import list_cameras
from vision.locating.watcher import Visibility

pages = Blueprint("camera", __name__)
_MAX_FRAMES = 4 * 2**20


@dataclass(frozen=True)
class Status:
    state: str
    text: str
    advice: str | None
    """What to do about the view's most pressing trouble."""
    is_poor: bool
    """The view has a trouble that `cakecam doctor` would report too."""
    board_in_view: str | None
    board_name: str
    new_cake: bool
    overlay: PreviewOverlay | None
    phones_address: str | None
    phone_came: bool
    other_addresses: tuple[str, ...]

    @property
    def code(self) -> str:
        """A checksum that changes with the QR code, so that browsers load it anew."""
        return f"{zlib.crc32((self.phones_address or '').encode()):x}"


class _Choice(msgspec.Struct):
    source: str | None = None


class _Frames(msgspec.Struct):
    patches: Annotated[list[Patch], msgspec.Meta(min_length=1, max_length=MOST_AT_ONCE)]


class _Switch(msgspec.Struct):
    on: bool
    renew: bool = False
    host: str | None = None


def status() -> Status:
    discovery, pipeline, state = session().discovery, session().pipeline, session().feed.state
    visibility = pipeline.perception.view.visibility if pipeline else None
    # The board in view need not be the running game's.
    visibility = Visibility.CLEAR if discovery.board and visibility in (None, Visibility.LOST) else visibility
    troubles = (
        discovery.overlay.troubles if discovery.overlay else pipeline.perception.health.troubles if pipeline else ()
    )
    is_poor = state == "live" and visibility not in (None, Visibility.LOST) and any(t.is_of_the_aim for t in troubles)
    return Status(
        state,
        camera_text(state, visibility),
        next((trouble_text(trouble) for trouble in troubles if trouble != "no_card" and state == "live"), None),
        is_poor,
        discovery.board,
        session().library.names().get(discovery.board, "") if discovery.board else "",
        discovery.new_cake,
        discovery.overlay,
        None if over_network() else phones().address,
        phones().came,
        phones().others,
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
    session().discovery.wanted()
    now = status()
    return if_changed(now, lambda: render_template("camera_live.html", camera=now))


@pages.post("/camera")
def choose() -> Response:
    """Switch the camera. The page may name a webcam or a stream, but no file. A phone may only switch it off."""
    source = ((body(_Choice).source if request.is_json else request.form["source"]) or "").strip()
    if source:
        only_at_the_computer()
        if not (source.isdecimal() or is_stream(source)):
            raise InputError("A stream's address begins with http://, https:// or rtsp://.")
    session().switch_camera(source or None)
    return done()


@pages.post("/camera/frames")
def frames() -> Response:
    request.max_content_length = _MAX_FRAMES
    asked = request.args
    session().feed.post(
        asked["sender"][:64], body(_Frames).patches, was=asked.get("was"), take_over="take_over" in asked
    )
    return done()


@pages.post("/camera/stop")
def stop() -> Response:
    session().feed.stop(request.args["sender"][:64])
    return done()


@pages.get("/camera/<any(whole, card):part>.jpg")
def picture(part: str) -> Response:
    latest = session().feed.latest
    return if_changed(
        (latest and latest.t, id(session().pipeline)), lambda: jpeg(session().picture(straight=part == "card"))
    )


@pages.post("/phones")
def switch() -> Response:
    only_at_the_computer()
    asked = body(_Switch)
    if asked.renew:
        phones().renew_secret()
    if asked.host or not asked.on:
        phones().close()
    if asked.on:
        phones().open(asked.host)
    return done()


@pages.get("/phones/code.svg")
def code() -> Response:
    only_at_the_computer()
    address = phones().address or abort(404)
    markup = (
        segno.make(address)
        .svg_inline(scale=6, light="#fff")
        .replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
    )
    return Response(markup, mimetype="image/svg+xml")
