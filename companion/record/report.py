"""A game as one self-contained HTML file, or as JSON."""

import base64
from datetime import datetime
from typing import Any

import msgspec
from babel.dates import format_datetime
from markupsafe import Markup

from companion.record import drawing
from companion.record.match import Match, Moment
from companion.record.store import FORMAT
from companion.referee import events as ev
from companion.referee.setup import Setup
from companion.rules.terms import Verdict
from companion.words import language, rulings
from companion.words.names import Names
from companion.words.story import story
from vision.images import encode_jpeg, fitted


def date_text(seconds: float) -> str:
    return format_datetime(datetime.fromtimestamp(seconds), "short", locale=language.get())


def title_of(setup: Setup) -> str:
    return " · ".join(map(Names(setup), setup.players))


def lines_of(moment: Moment, names: Names) -> list[str]:
    game, lines = moment.before, []
    for event in moment.entry.events:
        lines.append(rulings.judged(event, game, names))
        if isinstance(event, ev.Move | ev.Ring) and event.verdict is Verdict.ILLEGAL:
            lines.append(rulings.rule(event))
        game = game.after((event,))
    return lines


def sheet_of(match: Match, moment: Moment) -> Markup:
    """The position after a moment, with its moves drawn in."""
    moves = [event for event in moment.entry.events if isinstance(event, ev.Move)]
    alerts = [space for move in moves if move.verdict is Verdict.ILLEGAL for space in move.skipped]
    alerts += [
        event.space
        for event in moment.entry.events
        if isinstance(event, ev.Ring) and event.verdict is not Verdict.LEGAL
    ]
    arrows = [arrow for move in moves for arrow in drawing.arrows_of(move)]
    return drawing.board_svg(match.board, moment.after, Names(match.setup), arrows=arrows, alerts=alerts)


def _inline(jpeg: bytes | None) -> str | None:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode() if jpeg else None


def as_html(match: Match) -> str:
    names = Names(match.setup)
    moments = [
        (
            moment,
            lines_of(moment, names),
            sheet_of(match, moment) if moment.entry.pictured or moment.before.table != moment.after.table else None,
            [_inline(picture) for picture in match.store.pictures(match.id, moment.entry.number)],
        )
        for moment in match.timeline()
    ]
    return drawing.templates.get_template("report.html").render(
        match=match,
        names=names,
        title=title_of(match.setup),
        date=date_text(match.info.started),
        symbols=drawing.symbols_svg(),
        card=_inline(encode_jpeg(fitted(match.board.picture, 800))),
        size=match.board.size,
        story=story(match.history, names),
        race=drawing.race_svg(match.history, names),
        moments=moments,
    )


def event_json(event: ev.Event, t: float | None) -> dict[str, Any]:
    return {"t": None if t is None else round(t, 2), **msgspec.to_builtins(event, str_keys=True)}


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
            event_json(event, moment.entry.t) | {"entry": moment.entry.number, "undone": moment.undone}
            for moment in match.timeline()
            for event in moment.entry.events
        ],
    }
