"""The shelf of boards: list, import, export, print, rename and delete."""

import re

from flask import Blueprint, Response, abort, render_template, request

from calibration.boards.boardfile import SUFFIX, pack, unpack
from calibration.boards.library import STANDIN
from companion.web.context import done, download, jpeg, only_at_the_computer, session, upload
from companion.words.advice import require_playable
from vision.frames.images import encode_jpeg, fitted

pages = Blueprint("boards", __name__, url_prefix="/boards")


@pages.get("")
def listing() -> str:
    from calibration.boards.kit import blurry_sizes

    library = session().library
    blurry = {key: blurry_sizes(board) for key, board in library.boards().items()}
    return render_template(
        "boards.html", names=library.names(), blurry=blurry, damaged=library.damaged(), standin=STANDIN
    )


@pages.post("/<key>/rename")
def rename(key: str) -> Response:
    session().library.rename(key, request.form["name"])
    return done("/boards")


@pages.get("/<key>/picture.jpg")
def picture(key: str) -> Response:
    return jpeg(encode_jpeg(fitted(session().library.get(key).bright, 1800 if "large" in request.args else 520)))


@pages.get("/<key>/export")
def export(key: str) -> Response:
    board = session().library.get(key)
    stem = re.sub(r"\W+", "-", board.layout.name).strip("-")[:60] or "board"
    return download(pack(board), stem + SUFFIX, "application/zip")


@pages.get("/<key>/kit.pdf")
def kit(key: str) -> Response:
    from calibration.boards.kit import SIZES_MM
    from companion.record.printing import kit_pdf

    size = request.args.get("size", "A5")
    if size not in SIZES_MM:
        abort(404)
    board = session().library.get(key)
    pdf = kit_pdf(board, size, pieces=key == STANDIN or board.layout.deck is not None, saves_ink="pale" in request.args)
    return download(pdf, f"cakecam-{size}.pdf", "application/pdf")


@pages.post("/import")
def bring_in() -> Response:
    board = unpack(*upload())
    require_playable(board.layout)
    session().library.add(board)
    return done("/boards")


@pages.post("/<key>/delete")
def delete(key: str) -> Response:
    only_at_the_computer()
    session().library.delete(key)
    return done("/boards")
