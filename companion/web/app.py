"""The app factory."""

import mimetypes
import secrets

from flask import Flask, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from common.errors import InputError
from companion.live.feed import CameraTaken
from companion.live.session import Session, Stale
from companion.record import drawing, report
from companion.record.store import StoreError
from companion.web import boards, camera, check, context, games, guard, play, practice, review, start, teach
from companion.web.phones import Phones
from companion.words import LANGUAGES, _, error_text, language, system_language
from companion.words.names import colour_names, drawing_choices

_MAX_BODY = 2**17


def _choose_language() -> None:
    chosen = request.cookies.get("cakecam_language")
    wishes = (tag.lower()[:2] for tag, _quality in request.accept_languages)
    fallback = "en" if request.accept_languages else system_language()
    language.set(chosen if chosen in LANGUAGES else next((code for code in wishes if code in LANGUAGES), fallback))


def _failure(text: str, status: int) -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("error.html", text=text), status
    return jsonify(error=text), status


def _bad_input(error: InputError) -> ResponseReturnValue:
    usual = 404 if request.method == "GET" else 400
    status = 409 if isinstance(error, Stale | CameraTaken) else 507 if isinstance(error, StoreError) else usual
    return _failure(error_text(error), status)


def _http_error(error: HTTPException) -> ResponseReturnValue:
    texts = {
        403: _("That can only be done at the computer."),
        404: _("There is no such page."),
        413: _("That is too large. A file may have up to %(limit)d MB.", limit=context.MAX_UPLOAD // 2**20),
        500: _("Something went wrong in cakecam. The game so far is safe."),
    }
    return _failure(texts.get(error.code or 500, _("That is not possible right now.")), error.code or 500)


def create_app(session: Session, phones: Phones) -> Flask:
    # Windows' registry may give any of these another type, and browsers then refuse them.
    for ending, mimetype in ((".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml")):
        mimetypes.add_type(mimetype, ending)
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = _MAX_BODY
    app.extensions.update(session=session, phones=phones)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        drawing.TEMPLATE_NAMES,
        LANGUAGES=LANGUAGES,
        MAX_UPLOAD=context.MAX_UPLOAD,
        colour_names=colour_names,
        drawing_choices=drawing_choices,
        running_game=lambda: session.match,
        date_text=report.date_text,
        title_of=report.title_of,
        symbols=drawing.symbols_svg,
        card=drawing.card_svg,
        over_network=context.over_network,
        zip=zip,
        token=secrets.token_hex,
    )
    app.before_request(_choose_language)
    guard.protect(app)
    app.register_error_handler(InputError, _bad_input)
    app.register_error_handler(HTTPException, _http_error)
    for module in (start, check, play, review, practice, camera, games, boards, teach):
        app.register_blueprint(module.pages)
    return app
