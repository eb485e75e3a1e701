"""Make a picture and a time-lapse of a finished game, to send to others. Neither shows a slip."""

import io
from datetime import datetime

import cv2
import numpy as np
from babel.dates import format_date
from msgspec import structs
from PIL import Image as Pillow
from PIL import ImageDraw

from companion.game.history import State
from companion.record import lettering
from companion.record.drawing import PAINT
from companion.record.match import Match
from companion.record.report import title_of
from companion.words import calls, language
from companion.words.names import Names
from vision.frames.images import decode_photo

MOST_BYTES = 4_800_000
_MOST_FRAMES = 70
"""The most frames in the time-lapse: few enough to send, and to watch at four frames a second."""
_INK, _CREAM, _BERRY = "#46283c", "#fff8ec", "#b81f55"


def _drawn(match: Match, state: State) -> Pillow.Image:
    board, position = match.board, state.game.position
    picture = Pillow.fromarray(cv2.cvtColor(board.bright, cv2.COLOR_BGR2RGB))
    draw, unit = ImageDraw.Draw(picture), board.pitch
    pens = {seat.colour: seat.pen for seat in match.setup.seats}
    for space, player in position.rings.items():
        draw.circle(
            tuple(board.spaces_xy[space - 1]), 0.43 * unit, None, PAINT[pens.get(player, player)][0], round(0.07 * unit)
        )
    finished = [player for player in position.players for _ in range(position.top.get(player, 0))]
    top = np.array(board.layout.top)
    step = min(0.7 * unit, np.ptp(top[:, 0]) / max(len(finished), 1))
    pawns = [(board.spaces_xy[space - 1], player) for space, player in position.pawns.items()]
    pawns += [(top.mean(axis=0) + (step * (i - (len(finished) - 1) / 2), 0), p) for i, p in enumerate(finished)]
    for xy, player in pawns:
        body = [tuple(xy + unit * np.array(offset)) for offset in ((-0.29, 0.3), (0, -0.3), (0.29, 0.3))]
        draw.polygon(body, PAINT[player][0], "#fff", max(1, round(0.03 * unit)))
        draw.circle(tuple(xy - (0, 0.24 * unit)), 0.18 * unit, PAINT[player][0], "#fff", max(1, round(0.03 * unit)))
    return picture


def _cake(match: Match, state: State, width: int) -> Pillow.Image:
    """Return the cake as the camera saw it in this state, or else as a drawing."""
    filmed = state.entry and match.entries[state.entry - 1].t is not None
    jpeg = match.store.pictures(match.id, state.entry)[1] if filmed else None
    picture = Pillow.fromarray(decode_photo(jpeg, "picture").picture[..., ::-1]) if jpeg else _drawn(match, state)
    scale = width / max(match.board.size)
    return picture.resize(
        (round(match.board.size[0] * scale), round(match.board.size[1] * scale)), Pillow.Resampling.LANCZOS
    )


def _states(match: Match) -> list[State]:
    """Return each position that stood, once."""
    states, rings = list(match.history.past[:1]), match.game.position.rings
    for state in match.history.past:
        old, new = states[-1].game.position, state.game.position
        is_slip = state.game.dispute or (not state.game.started and not new.rings.items() <= rings.items())
        if not is_slip and (old.rings, old.pawns, old.top) != (new.rings, new.pawns, new.top):
            states.append(state)
    return states


def picture(match: Match) -> bytes:
    """Return a JPEG of the final cake with the result, the names and the date. A colour replaces an illegible name."""
    fonts = lettering.installed_fonts()
    seats = tuple(structs.replace(seat, name=fonts.legible(seat.name)) for seat in match.setup.seats)
    setup, game = structs.replace(match.setup, seats=seats), match.game
    cake, margin = _cake(match, _states(match)[-1], 1300), 50
    page = Pillow.new("RGB", (cake.width + 2 * margin, cake.height + 330), _CREAM)
    page.paste(cake, (margin, 160))
    result = calls.sentence(game, Names(setup)) if game.over else title_of(setup)
    date = format_date(datetime.fromtimestamp(match.info.started), "long", locale=language.get())
    lines = (
        (result, 82, 85, _BERRY),
        (title_of(setup), 50, page.height - 115, _INK),
        (f"{calls.greeting(Names(setup))} {date}".strip(), 36, page.height - 50, _INK),
    )
    for text, size, y, colour in lines:
        line = fonts.line(text, colour, size, cake.width)
        page.paste(line, ((page.width - line.width) // 2, y - line.height // 2), line)
    buffer = io.BytesIO()
    page.save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def thumbnail(match: Match) -> bytes:
    """Return a small JPEG of the cake as the game left it."""
    buffer = io.BytesIO()
    _cake(match, _states(match)[-1], 520).save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def time_lapse(match: Match) -> bytes:
    """Return the game as a GIF, which every phone plays and sends."""
    states = _states(match)
    chosen = [states[i] for i in np.unique(np.linspace(0, len(states) - 1, _MOST_FRAMES).round().astype(int))]
    width = 560
    while True:
        palette = _cake(match, chosen[-1], width).quantize(128)
        frames = [_cake(match, s, width).quantize(palette=palette, dither=Pillow.Dither.NONE) for s in chosen]
        buffer, times = io.BytesIO(), [250] * (len(frames) - 1) + [2500]
        frames[0].save(buffer, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0)
        if buffer.tell() < MOST_BYTES:
            return buffer.getvalue()
        width = int(0.95 * width * (MOST_BYTES / buffer.tell()) ** 0.5)
