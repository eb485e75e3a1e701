"""Teaching a board on the page. The browser edits the draft; the server keeps it, checks it and looks for it."""

import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

import cv2
import msgspec
import numpy as np
from flask import Blueprint, Response, abort, jsonify, render_template, request
from msgspec import structs

from calibration.boards.layout import KindName
from calibration.editing.doubts import doubts
from calibration.editing.draft import Corners, Draft, Point, as_points
from calibration.editing.missed import watch_of
from calibration.editing.saved_drafts import SavedDraft, SavedDrafts
from calibration.find_board import outline
from common.errors import InputError
from common.text import tidy_name
from companion.game.setup import track_of
from companion.rules.flaws import find_flaws
from companion.web import camera
from companion.web.context import body, done, jpeg, only_at_the_computer, session, upload
from companion.words import _
from companion.words.advice import doubt_text, flaw_text, require_playable
from vision.frames.images import Photo, decode_pages, encode_jpeg, fitted
from vision.types import Array, Image

if TYPE_CHECKING:
    from calibration.editing.amend import Amendment
    from calibration.find_spaces.candidates import Artwork

pages = Blueprint("teach", __name__, url_prefix="/teach")
_ONE_AT_A_TIME = threading.Lock()
"""The networks' buffers are large, and no piece of work takes long."""
_PROGRESS = deque([0.0], maxlen=1)
"""How far the latest proposal has come."""
_STEPS = {
    "corners": ("outside",),
    "kinds": ("pawns", "kinds", "gap", "spare", "kind_missing"),
    "ends": ("goals", "start", "goal_kinds"),
    "route": ("route", "leap", "top", "tier_order", "too_few"),
    "deck": ("deck",),
}
"""The flaws and doubts that each step of the editor settles."""
_SAVING = threading.Lock()
_LEAST_RADIUS, _LARGEST_RADIUS, _LEAST_AREA = 12, 1 / 6, 400
"""The least radius of a decoration in pixels, its largest in widths of the board, and the board's least area in the
photo.
"""


class _Edit(msgspec.Struct):
    draft: Draft
    name: Annotated[str, msgspec.Meta(max_length=200)] = ""
    by_hand: bool = False
    corners: Corners | None = None
    at: Point | None = None
    kind: KindName | None = None
    goals: Annotated[tuple[Point, ...], msgspec.Meta(max_length=2)] = ()
    revision: int = 0
    editor: Annotated[str, msgspec.Meta(max_length=64)] = ""


def _drafts() -> SavedDrafts:
    return SavedDrafts(session().library.folder.with_name("lessons"))


def proposal(photos: Iterable[Photo]) -> tuple[Image, Draft]:
    from calibration.propose import best_proposal

    with _ONE_AT_A_TIME:
        photo, draft = best_proposal(photos, _PROGRESS.append)
    return photo.picture, draft


def open_editor(photo: Image, saved: SavedDraft, step: str = "") -> Response:
    return done(f"/teach/{_drafts().begin(photo, saved)}{step}")


def _teach(photos: Iterable[Photo]) -> Response:
    photo, draft = proposal(photos)
    return open_editor(photo, SavedDraft(draft, ""))


def _checked(corners: Corners) -> Array:
    points = np.array(corners, np.float32)
    if not cv2.isContourConvex(points) or cv2.contourArea(points, oriented=True) < _LEAST_AREA:
        raise InputError("The corners must go clockwise around the board, without crossing.")
    return points


def _edit() -> _Edit:
    asked = body(_Edit)
    _checked(asked.draft.corners)
    return asked


@lru_cache(maxsize=1)
def _artwork(key: str, corners: Corners, size: tuple[int, int], radius: int | None) -> "Artwork":
    from calibration.propose import detect_artwork

    return detect_artwork(outline.straightened(_drafts().photo(key), np.array(corners), size), radius)


def _amendment(key: str, draft: Draft) -> "Amendment":
    from calibration.editing.amend import Amendment

    radii = [space.r for space in draft.spaces]
    radius = round(np.clip(np.median(radii), _LEAST_RADIUS, min(draft.size) * _LARGEST_RADIUS)) if radii else None
    return Amendment(_artwork(key, draft.corners, draft.size, radius), draft)


def _overtaken(saved: SavedDraft, asked: _Edit) -> Response | None:
    """Return the answer for a screen that has not seen another screen's changes, with the draft as it is now."""
    if saved.revision == asked.revision or saved.editor == asked.editor or saved.draft == asked.draft:
        return None
    say = _("Another screen has changed this board, and you now see its version. Undo brings back yours.")
    return jsonify(draft=msgspec.to_builtins(saved.draft), revision=saved.revision, say=say)


def _flaws(draft: Draft) -> list[dict[str, object]]:
    """Return the draft's flaws and doubts, each with the step that settles it."""
    found = [(flaw, flaw_text(flaw), flaw.is_fatal) for flaw in find_flaws(track_of(draft.layout("")))]
    found_doubts = [(doubt, doubt_text(doubt), doubt.is_fatal) for doubt in doubts(draft)]
    step_of = {name: step for step, names in _STEPS.items() for name in names}
    return [
        {"text": text, "fatal": is_fatal, "step": step_of[name]} for name, text, is_fatal in (*found, *found_doubts)
    ]


def _answer(draft: Draft | None, say: str | None = None) -> Response:
    return jsonify(draft=msgspec.to_builtins(draft), say=say)


@pages.get("")
def page() -> str:
    return render_template("teach.html", camera=camera.status(), unfinished=_drafts().unfinished())


@pages.get("/progress")
def progress() -> Response:
    return jsonify(_PROGRESS[0] if _ONE_AT_A_TIME.locked() else 0)


@pages.post("")
def from_file() -> Response:
    data, name = upload()
    return _teach(decode_pages(data, name))


@pages.post("/snapshot")
def from_camera() -> Response:
    frame = session().feed.latest
    if frame is None:
        raise InputError("No camera is sending pictures.")
    return _teach([Photo(frame.picture)])


@pages.post("/board/<key>")
def from_board(key: str) -> Response:
    board = session().library.get(key)
    return open_editor(board.picture, SavedDraft(Draft.of(board), board.layout.name, by_hand=True))


@pages.post("/missed")
def from_game() -> Response:
    """Edit a copy of the game's board.

    The places where pawns or rings rest beside its spaces are offered as new ones.
    """
    pipeline = session().pipeline or abort(404)
    board, draft = pipeline.match.board, Draft.of(pipeline.match.board)
    places = watch_of(board).places * draft.size[0] / board.size[0]
    draft = structs.replace(draft, spare=as_points(places))
    saved = SavedDraft(draft, board.layout.name, by_hand=True, for_the_game=True)
    return open_editor(board.picture, saved, "#kinds")


@pages.get("/<key>")
def steps(key: str) -> str:
    saved, size = _drafts().get(key), _drafts().photo(key).shape[1::-1]
    draft = msgspec.to_builtins(saved.draft)
    in_doubt = [flaw["step"] for flaw in _flaws(saved.draft)] if saved.draft.spaces and not saved.by_hand else None
    return render_template("steps.html", key=key, saved=saved, size=size, draft=draft, in_doubt=in_doubt)


@pages.get("/<key>/photo.jpg")
def photo(key: str) -> Response:
    return jpeg(encode_jpeg(fitted(_drafts().photo(key), 1600)))


@pages.get("/<key>/upright.jpg")
def upright(key: str) -> Response:
    try:
        corners = _checked(msgspec.json.decode(request.args["corners"], type=Corners))
    except msgspec.DecodeError:
        abort(400)
    picture = _drafts().photo(key)
    return jpeg(encode_jpeg(outline.straightened(picture, corners, outline.board_size(corners, picture.shape[1::-1]))))


@pages.get("/<key>/clean.jpg")
def clean(key: str) -> Response:
    return jpeg(encode_jpeg(_drafts().get(key).draft.board(_drafts().photo(key), _("Our board")).picture))


@pages.post("/<key>/recut")
def recut(key: str) -> Response:
    asked = _edit()
    return _answer(asked.draft.recut(_checked(asked.corners or abort(400)), _drafts().photo(key).shape[1::-1]))


@pages.post("/<key>/again")
def again(key: str) -> Response:
    from calibration.propose import propose

    old = _edit().draft
    with _ONE_AT_A_TIME:
        new = propose(_drafts().photo(key), _checked(old.corners), _PROGRESS.append)
    if not new.spaces:
        return _answer(None, _("I found no track this time, so nothing has changed."))
    say = _("I found %(count)d spaces. Undo brings back what you had.", count=len(new.spaces))
    return _answer(
        structs.replace(new, width_mm=old.width_mm, deck=old.deck or new.deck, saved_deck=old.saved_deck), say
    )


@pages.post("/<key>/prepare")
def prepare(key: str) -> Response:
    """Run the detector while the owner looks at the board, so that the first tap need not wait for it."""
    with _ONE_AT_A_TIME:
        _amendment(key, _edit().draft)
    return _answer(None)


@pages.post("/<key>/top")
def top(key: str) -> Response:
    from calibration.find_route.tiers import top_above

    draft = _edit().draft
    box = as_points(top_above(draft.spaces_xy()[draft.is_upper()], draft.pitch, draft.size))
    return _answer(structs.replace(draft, top=box, top_by_hand=False))


@pages.post("/<key>/alike")
def alike(key: str) -> Response:
    asked = _edit()
    with _ONE_AT_A_TIME:
        return _answer(_amendment(key, asked.draft).with_alike(np.array(asked.at or abort(400)), asked.kind))


@pages.post("/<key>/spares")
def spares(key: str) -> Response:
    asked = _edit()
    with _ONE_AT_A_TIME:
        return _answer(_amendment(key, asked.draft).with_spares())


@pages.post("/<key>/ends")
def ends(key: str) -> Response:
    asked = _edit()
    if not (asked.at or asked.goals):
        abort(400)
    with _ONE_AT_A_TIME:
        return _answer(_amendment(key, asked.draft).with_ends(asked.at and np.array(asked.at), np.array(asked.goals)))


@pages.post("/<key>/keep")
def keep(key: str) -> Response:
    """Save the draft, and return its flaws and doubts."""
    asked = _edit()
    with _SAVING:
        saved = _drafts().get(key)
        if answer := _overtaken(saved, asked):
            return answer
        if saved.draft != asked.draft:
            saved = structs.replace(saved, draft=asked.draft, revision=saved.revision + 1, editor=asked.editor)
        _drafts().keep(key, structs.replace(saved, name=asked.name, by_hand=asked.by_hand))
    return jsonify(flaws=_flaws(asked.draft), revision=saved.revision)


@pages.post("/<key>/save")
def save(key: str) -> Response:
    asked, kept = _edit(), _drafts().get(key)
    if answer := _overtaken(kept, asked):
        return answer
    name = tidy_name(asked.name)
    if not name:
        raise InputError("Give the board a name.")
    require_playable(asked.draft.layout(name))
    if fatal := [doubt for doubt in doubts(asked.draft) if doubt.is_fatal]:
        raise InputError("This board cannot be played. %(why)s", why=doubt_text(fatal[0]))
    session().suggested = saved = session().library.add(asked.draft.board(_drafts().photo(key), name))
    with suppress(InputError):
        _drafts().drop(key)
    with suppress(InputError), session().checks.lock:
        session().checks.get(kept.for_check).use(session().library.get(saved))
        return done(f"/check/{kept.for_check}")
    return done(f"/new/{saved}" + "?mended" * kept.for_the_game)


@pages.post("/<key>/drop")
def drop(key: str) -> Response:
    only_at_the_computer()
    _drafts().drop(key)
    return done("/teach")
