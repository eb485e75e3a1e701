"""The printable kit with our deck and our words on it."""

from calibration.boards.board import Board
from calibration.boards.kit import Pieces, make_kit
from companion.game.setup import faces_of
from companion.words import _


def kit_pdf(board: Board, size: str, *, pieces: bool, saves_ink: bool = False) -> bytes:
    extras = Pieces(
        faces_of(board.layout),
        _("Your twelve cards. Glue them to cardboard, so that nothing shows through.")
        if board.layout.deck
        else _("Twelve stand-in cards. Glue them to cardboard, so that nothing shows through."),
        _("Sixteen pawns. Fold at the dashes into a tent, colour outside, and glue the ends together."),
    )
    caption = _("Print at actual size: this line is 10 cm long.")
    return make_kit(board, size, caption, extras if pieces else None, saves_ink=saves_ink)
