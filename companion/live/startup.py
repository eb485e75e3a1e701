"""Decide which game is on the table when the server starts."""

from calibration.boards.board import Board
from calibration.boards.library import STANDIN
from companion.game import events as ev
from companion.game.setup import Drawing, Setup
from companion.live.session import Session
from companion.record.store import Damaged
from companion.referee.referee import Start
from vision.frames.sources import FirstFrame, Source, VideoFile


def _game_to_resume(session: Session, board: Board | None, setup: Setup | None, video: str | None) -> int | None:
    """Return the game that was open last, unless the command line describes another."""
    last = session.store.last_open()
    if last is None:
        return None
    try:
        match = session.look_up(last)
    except Damaged as damage:
        session.fault = damage
        return None
    seats = [(seat.colour, seat.pen) for seat in match.info.setup.seats]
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


def open_game(
    session: Session,
    board: Board | None,
    setup: Setup | None,
    source: Source | None,
    *,
    new: bool,
    deck: Drawing | None = None,
) -> None:
    video = source if isinstance(source, VideoFile) else None
    resumed = None if new else _game_to_resume(session, board, setup, video.path if video else None)
    if resumed is not None:
        # A video goes on where it was left, so its table cannot have been used for anything else.
        session.open(resumed, start=Start.AFTER_GAP if video and session.store.length(resumed) else None)
        if deck and session.pipeline and session.pipeline.match.game.drawing is not deck:
            session.pipeline.adjudicator.tell([(ev.DrawingChosen(deck),)])
        if video:
            video.start_at = max((entry.t or 0 for entry in session.look_up(resumed).entries), default=0)
        session.feed.use(source)
        return
    session.waiting_video, session.suggested_drawing = video, deck
    session.feed.use(FirstFrame(video) if video else source)
    if setup:
        # Starting a game clears the fault, but the last game's damage is still to be told.
        damage = session.fault
        session.start(board or session.library.get(STANDIN), setup)
        session.fault = damage
    elif board:
        session.suggested = session.library.add(board)
