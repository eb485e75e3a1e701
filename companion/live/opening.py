"""Which game is on the table when the server starts."""

from calibration.board import Board
from calibration.library import STANDIN
from companion.game import events as ev
from companion.game.setup import Drawing, Setup
from companion.live.table import Table
from companion.record.store import Damaged
from companion.referee.referee import Start
from vision.frames.sources import FirstFrame, Source, VideoFile


def _game_to_resume(table: Table, board: Board | None, setup: Setup | None, video: str | None) -> int | None:
    """The game that was open last, unless the command line describes another."""
    last = table.store.last_open()
    if last is None:
        return None
    try:
        match = table.look_up(last)
    except Damaged as damage:
        table.fault = damage
        return None
    seats = [(seat.colour, seat.pen) for seat in match.setup.seats]
    # Each rematch moves the seats on by one, and the command line still has the first game's order.
    first = -match.setup.rematches % len(seats)
    orders = [seats, seats[first:] + seats[:first]]
    other_board = board and board.layout.spaces != match.board.layout.spaces
    other_players = setup and [(s.colour, s.pen) for s in setup.seats] not in orders
    other_video = video and video != match.info.video
    wants_to_play = board or setup or video
    if other_board or other_players or other_video or (wants_to_play and match.game.over):
        return None
    return last


def lay_table(
    table: Table,
    board: Board | None,
    setup: Setup | None,
    source: Source | None,
    *,
    new: bool,
    deck: Drawing | None = None,
) -> None:
    video = source if isinstance(source, VideoFile) else None
    resumed = None if new else _game_to_resume(table, board, setup, video.path if video else None)
    if resumed is not None:
        # A video goes on where it was left, so its table cannot have been used for anything else.
        table.open(resumed, start=Start.AFTER_GAP if video and table.store.length(resumed) else None)
        if deck and table.pipeline and table.pipeline.match.game.drawing is not deck:
            table.pipeline.tell([(ev.DrawingChosen(deck),)])
        if video:
            video.start_at = max((entry.t or 0 for entry in table.look_up(resumed).entries), default=0)
        table.feed.use(source)
        return
    table.waiting_video, table.suggested_drawing = video, deck
    table.feed.use(FirstFrame(video) if video else source)
    if setup:
        # Starting a game clears the fault, but the last game's damage is still to be told.
        damage = table.fault
        table.start(board or table.library.get(STANDIN), setup)
        table.fault = damage
    elif board:
        table.suggested = table.library.add(board)
