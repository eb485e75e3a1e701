"""A game as one self-contained HTML file, or as JSON."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

import msgspec
from babel.dates import format_datetime
from markupsafe import Markup

from companion.game import events as ev
from companion.game.carries import carries
from companion.game.game import Game
from companion.game.setup import Setup
from companion.record import drawing
from companion.record.match import Match, Moment
from companion.rules.terms import Verdict
from companion.words import _, language, rulings
from companion.words.names import Names
from companion.words.story import story
from vision.frames.images import encode_jpeg, fitted

FORMAT = 1


def date_text(seconds: float) -> str:
    return format_datetime(datetime.fromtimestamp(seconds), "short", locale=language.get())


def title_of(setup: Setup) -> str:
    return " · ".join(map(Names(setup), setup.players))


def _steps(moment: Moment) -> Iterator[tuple[int, ev.Event, Game]]:
    game = moment.before
    for index, event in enumerate(moment.entry.events):
        yield index, event, game
        game = game.after((event,))


def lines_of(moment: Moment, names: Names) -> list[str]:
    return [
        rulings.judged(event, game, names, moment.entry.by) + f" ({_('withdrawn')})" * (index in moment.withdrawn)
        for index, event, game in _steps(moment)
    ]


def sheet_of(match: Match, moment: Moment) -> Markup:
    """Draw the position after a moment, with its last move."""
    marks = drawing.Marks()
    for _index, event, game in _steps(moment):
        if isinstance(event, ev.Move):
            marks = drawing.marks_of(event, game)
        elif isinstance(event, ev.Ring) and event.verdict is not Verdict.LEGAL:
            marks = replace(marks, alerts=(*marks.alerts, event.space))
    return drawing.board_svg(match.board, moment.after, Names(match.setup), marks, numbered=True)


def _inline(jpeg: bytes | None) -> str | None:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode() if jpeg else None


def as_html(match: Match) -> Iterator[str]:
    """Yield the report in pieces, since a filmed game's pictures come to many megabytes."""
    names = Names(match.setup)
    moments = (
        (
            moment,
            lines_of(moment, names),
            sheet_of(match, moment) if moment.before.standing != moment.after.standing else None,
            [_inline(picture) for picture in match.store.pictures(match.id, moment.entry.number)],
        )
        for moment in match.timeline()
    )
    return drawing.templates.get_template("report.html").generate(
        match=match,
        names=names,
        title=title_of(match.setup),
        date=date_text(match.info.started),
        symbols=drawing.symbols_svg(),
        card=drawing.card_svg(match.board, _inline(encode_jpeg(fitted(match.board.picture, 800))) or ""),
        story=story(match.history, names),
        race=drawing.race_svg(match.history, names),
        moments=moments,
    )


def event_json(event: ev.Event, t: float | None) -> dict[str, Any]:
    return {"t": None if t is None else round(t, 2), **msgspec.to_builtins(event, str_keys=True)}


def _was(event: ev.Event, before: Game) -> dict[str, Any]:
    """Return the JSON keys that say what a correction replaced."""
    match event:
        case ev.Placed():
            moved = carries(before.position, before.after((event,)).position)
            return {"changes": [{"player": c.player, "from": c.origin, "to": c.to} for c in moved]}
        case ev.RingCorrected():
            return {"was": before.position.rings.get(event.space)}
        case ev.CardsCorrected():
            return {"was": list(before.cards.kinds)}
    return {}


def as_json(match: Match) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "game": match.id,
        "started": datetime.fromtimestamp(match.info.started).astimezone().isoformat(timespec="seconds"),
        "board": msgspec.to_builtins(match.board.layout),
        "players": msgspec.to_builtins(match.setup.seats),
        "house_rules": msgspec.to_builtins(match.setup.house),
        "winner": match.game.position.winner,
        "events": [
            event_json(event, moment.entry.t)
            | {"entry": moment.entry.number, "undone": moment.undone, "by": moment.entry.by.value}
            | ({"withdrawn": True} if index in moment.withdrawn else {})
            | _was(event, game)
            for moment in match.timeline()
            for index, event, game in _steps(moment)
        ],
    }
