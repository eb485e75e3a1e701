"""The page "Check a photo": where must a pawn go, and was that move right? It needs no game and no camera."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal
from urllib.parse import urlencode

import msgspec
from flask import Blueprint, Response, abort, render_template, request
from markupsafe import Markup

from common.names import PAWNS_EACH
from companion.game import events as ev
from companion.game.game import Game
from companion.game.setup import Drawing
from companion.live import photos
from companion.live.inquiry import Inquiry
from companion.record import drawing
from companion.record.drawing import Marks, Way
from companion.rules import sightings
from companion.rules.terms import TOP, Kind, Place, Reason, Verdict
from companion.web import teach
from companion.web.context import body, done, jpeg, kinds_in_query, seats_in_form, table, upload
from companion.words.advice import require_playable
from companion.words.names import Names
from vision.frames.images import Photo, decode_photo, encode_jpeg, fitted

pages = Blueprint("check", __name__, url_prefix="/check")


class _Correction(msgspec.Struct):
    photo: Annotated[int, msgspec.Meta(ge=0, le=1)]
    what: Literal["pawn", "ring", "top"]
    player: str | None = None
    space: int = 0
    count: Annotated[int, msgspec.Meta(ge=0, le=PAWNS_EACH)] = 0


class _Start(msgspec.Struct):
    request: str


@dataclass(frozen=True)
class Page:
    """What is asked is all in the address, so that Back works and each answer is a link."""

    key: str
    inquiry: Inquiry
    photo: int
    player: str | None
    kinds: tuple[Kind, ...]
    picked: Place | None

    @property
    def names(self) -> Names:
        return Names(self.inquiry.setup)

    @property
    def sighting(self) -> sightings.Sighting:
        return self.inquiry.shots[self.photo].sighting

    @property
    def compares(self) -> bool:
        return len(self.inquiry.shots) > 1

    def link(self, **changes: object) -> str:
        asked = {"photo": self.photo, "player": self.player, "cards": ",".join(self.kinds)} | changes
        return (
            f"/check/{self.key}?{urlencode({name: value for name, value in asked.items() if value not in (None, '')})}"
        )

    @cached_property
    def targets(self) -> list[sightings.Target]:
        asked = self.player, self.kinds[:1]
        found = () if self.compares else sightings.targets(self.sighting.position)
        return [target for target in found if (target.player, (target.step.kind,)) == asked]

    @cached_property
    def move(self) -> ev.Move | None:
        shots = self.inquiry.shots
        return photos.move_between(shots[0].sighting, shots[1].sighting, self.kinds) if self.compares else None

    @cached_property
    def before(self) -> Game:
        """The game in which the move was made."""
        first, last = (self.inquiry.shots[index].sighting for index in (0, -1))
        position = sightings.with_rings_of(first, last)
        if move := self.move:
            takes_gift = move.expected is not None and move.expected != TOP and move.expected < move.origin
            gift = position.gift_at(move.player, move.origin) if takes_gift else None
            position = replace(position, turn=move.player, gift=gift)
        return Game(position)

    def sheet(self) -> Markup:
        assert self.inquiry.board
        ways = tuple(Way.of(target.player, target.origin, (target.step,)) for target in self.targets)
        marks = Marks(ways, skipped=tuple(space for target in self.targets for space in target.step.skipped))
        if self.move and self.picked is None:
            marks = drawing.marks_of(self.move, self.before)
        marks = replace(marks, unsure=tuple(sorted(self.sighting.unsure)), picked=self.picked)
        backdrop = f"/check/{self.key}/{self.photo}.jpg?{id(self.inquiry.shots[self.photo])}"
        game = Game(self.sighting.position)
        return drawing.board_svg(self.inquiry.board, game, self.names, marks, tappable=True, zoom=False, photo=backdrop)


def _read(key: str) -> Inquiry:
    inquiry = table().inquiries.get(key)
    return inquiry if inquiry.board else abort(404)


@pages.get("")
def start() -> str:
    return render_template("check_start.html", key=None)


@pages.post("")
def begin() -> Response:
    picture = decode_photo(*upload()).picture
    with table().inquiries.lock:
        return done(f"/check/{table().inquiries.begin(picture)}")


@pages.get("/<key>")
def page(key: str) -> str:
    inquiry, asked = table().inquiries.get(key), request.args
    if inquiry.board is None:
        return render_template("check_start.html", key=key)
    last = len(inquiry.shots) - 1
    photo, player, space = (
        min(max(asked.get("photo", last, int), 0), last),
        asked.get("player"),
        asked.get("space", 0, int),
    )
    track = inquiry.shots[0].sighting.position.track
    on_track = 0 < space <= len(track)
    on_top = asked.get("space") == TOP or (on_track and track[space - 1].is_goal)
    picked: Place | None = TOP if on_top else space if on_track else None
    return render_template("check.html", page=Page(key, inquiry, photo, player, kinds_in_query("cards"), picked))


@pages.get("/<key>/board.jpg")
def board_picture(key: str) -> Response:
    board = _read(key).board
    assert board
    return jpeg(encode_jpeg(fitted(board.bright, 1200)))


@pages.get("/<key>/<int:photo>.jpg")
def picture(key: str, photo: int) -> Response:
    shots = _read(key).shots
    return jpeg(shots[photo].straightened if photo < len(shots) else abort(404))


@pages.post("/<key>/after")
def after(key: str) -> Response:
    picture = decode_photo(*upload()).picture
    with table().inquiries.lock:
        _read(key).add_after(picture)
    return done(f"/check/{key}")


@pages.post("/<key>/players")
def players(key: str) -> Response:
    with table().inquiries.lock:
        _read(key).seat(seats_in_form())
    return done(f"/check/{key}")


@pages.post("/<key>/correct")
def correct(key: str) -> Response:
    inquiry, wish = _read(key), body(_Correction)
    shot = inquiry.shots[wish.photo] if wish.photo < len(inquiry.shots) else abort(400)
    position = shot.sighting.position
    is_a_space = wish.space in position.spaces and not position.at(wish.space).is_goal
    if wish.player not in (None, *position.players):
        abort(400)
    if wish.what == "top" and wish.player:
        shot.set_top(wish.player, wish.count)
    elif wish.what == "pawn" and is_a_space:
        shot.set_pawn(wish.space, wish.player)
    elif wish.what == "ring" and is_a_space:
        for one in inquiry.shots:
            one.set_ring(wish.space, wish.player)
    else:
        abort(400)
    return done(f"/check/{key}?{request.query_string.decode('ascii', 'ignore')}")


@pages.post("/<key>/teach")
def learn(key: str) -> Response:
    return teach.begin_lesson([Photo(table().inquiries.get(key).first_picture)], "")


@pages.post("/<key>/play")
def play(key: str) -> Response:
    inquiry, wish = _read(key), body(_Start)
    assert inquiry.board
    require_playable(inquiry.board.layout)
    position = sightings.with_rings_of(inquiry.shots[-1].sighting, inquiry.shots[0].sighting)
    rings = [ev.Ring(owner, space, Verdict.LEGAL, Reason.ALREADY_THERE) for space, owner in position.rings.items()]
    top = {player: count for player, count in position.top.items() if count}
    placed = [ev.Placed(dict(position.pawns), top, turn=None)] if position.pawns or top else []
    drawing = Drawing.SEEN if table().feed.state == "live" else Drawing.TAPPED
    setup = msgspec.structs.replace(inquiry.setup, drawing=drawing)
    table().start(inquiry.board, setup, request=wish.request, opening=(*rings, *placed))
    return done("/")
