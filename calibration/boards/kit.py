"""The printable kit: a clean sheet of a board, its cards or our own, and folding pawns."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import cv2
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import inch, mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from calibration.boards import symbols
from calibration.boards.board import Board
from calibration.boards.layout import WITH_ITS_RIM
from vision.frames.images import encode_jpeg

MARGIN_MM = 7
"""Printers leave up to a quarter of an inch blank."""
SIZES_MM = {
    "A6": (297 / 2 - MARGIN_MM, 210 / 2 - MARGIN_MM),
    "A5": (210, 148),
    "A4": (297 - 2 * MARGIN_MM, 210 - 2 * MARGIN_MM),
}
"""The room for a board. Four A6 sheets, or one of A4, would reach the paper's edge, and are a little smaller."""
_SHARP_DPI = 150
"""With fewer of the picture's pixels to an inch, a print looks blurry."""
_PALE = 0.55
"""A print that saves ink is this share as dark."""
_PAWN_COLOURS = ("#d7263d", "#1f5fd0", "#1d9a4e", "#f6c915")
_CARD = 40 * mm
"""The length of a printed card's side."""
_CORNERS, _DECORATION = ((0.26, 0.74), (0.74, 0.74), (0.74, 0.26), (0.26, 0.26)), 0.17 * _CARD
"""The places of a card's four decorations, as shares of its side, and their radius."""
_PAWN_WIDTH, _WIDEST_PAWN_MM, _PANEL = 0.62, 12.5, 1.15
"""A pawn is this many spaces wide, and at most this many millimetres, so that it hides no neighbour.

Each of its four panels is this many widths high.
"""


@dataclass(frozen=True)
class Pieces:
    """The second sheet: each card's corners, clockwise from the top left, and the words printed around them."""

    faces: Sequence[Sequence[str]]
    cards_caption: str
    pawns_caption: str


def printed_size_mm(board: Board, size: str) -> tuple[float, float]:
    """Return the largest size at which the board fits on a sheet of `size`, in its own proportions."""
    scale = min(SIZES_MM[size][0] / max(board.size), SIZES_MM[size][1] / min(board.size))
    return board.size[0] * scale, board.size[1] * scale


def blurry_sizes(board: Board) -> list[str]:
    return [size for size in SIZES_MM if board.size[0] * inch / (printed_size_mm(board, size)[0] * mm) < _SHARP_DPI]


def _board_page(pdf: Canvas, board: Board, size: str, caption: str, *, saves_ink: bool) -> None:
    width, height = (side * mm for side in printed_size_mm(board, size))
    page = A4[::-1] if width > height else A4
    pdf.setPageSize(page)
    printed = cv2.convertScaleAbs(board.bright, alpha=_PALE, beta=255 * (1 - _PALE)) if saves_ink else board.bright
    picture, across = ImageReader(io.BytesIO(encode_jpeg(printed, 94))), 2 if size == "A6" else 1
    pdf.setLineWidth(0.3)
    for column, row in product(range(across), repeat=2):
        left, bottom = page[0] / 2 + (column - across / 2) * width, page[1] / 2 + (row - across / 2) * height
        pdf.drawImage(picture, left, bottom, width, height)
        pdf.rect(left, bottom, width, height)
    if size == "A5":
        pdf.setFont("Helvetica", 9)
        pdf.drawString(20 * mm, 16 * mm, caption)
        pdf.setLineWidth(1.5)
        pdf.line(20 * mm, 13 * mm, 120 * mm, 13 * mm)
    pdf.showPage()


def _symbol(pdf: Canvas, kind: str, x: float, y: float, radius: float) -> None:
    pdf.setStrokeColor(symbols.INK)
    for outline, fill in symbols.shapes(kind):
        path = pdf.beginPath()
        for i, (u, v) in enumerate(outline * (radius, -radius) + (x, y)):
            (path.lineTo if i else path.moveTo)(u, v)
        path.close()
        pdf.setFillColor(fill)
        pdf.drawPath(path, fill=1)


def _cut_out(pdf: Canvas, board: Board, kind: str, x: float, y: float, radius: float) -> None:
    """Draw a decoration of this kind, cut out of the board's own picture."""
    space = board.examples[kind]
    square = cv2.getRectSubPix(board.bright, (round(2 * WITH_ITS_RIM * space.r),) * 2, (space.x, space.y))
    disc, reach = pdf.beginPath(), WITH_ITS_RIM * radius
    disc.circle(x, y, reach)
    pdf.saveState()
    pdf.clipPath(disc, stroke=0)
    pdf.drawImage(ImageReader(io.BytesIO(encode_jpeg(square, 94))), x - reach, y - reach, 2 * reach, 2 * reach)
    pdf.restoreState()


def _pieces_page(pdf: Canvas, board: Board, pieces: Pieces, pawn_width: float) -> None:
    pdf.setPageSize(A4)
    pdf.setFont("Helvetica", 10)
    pdf.setLineWidth(0.5)
    left = (A4[0] - 4 * _CARD) / 2
    pdf.drawString(left, 280 * mm, pieces.cards_caption)
    pdf.drawString(left, 143 * mm, pieces.pawns_caption)
    draw = partial(_cut_out, pdf, board) if board.layout.deck else partial(_symbol, pdf)
    for i, face in enumerate(pieces.faces):
        x, y = left + i % 4 * _CARD, 276 * mm - (i // 4 + 1) * _CARD
        pdf.rect(x, y, _CARD, _CARD)
        for kind, (u, v) in zip(face, _CORNERS, strict=True):
            draw(kind, x + u * _CARD, y + v * _CARD, _DECORATION)
    panel = _PANEL * pawn_width
    for i in range(16):
        x, y = left + i % 8 * 20 * mm, 139 * mm - (i // 8 + 1) * (4 * panel + 4 * mm) + 4 * mm
        pdf.setFillColor(_PAWN_COLOURS[i // 4])
        pdf.rect(x, y, pawn_width, 4 * panel, fill=1)
        pdf.setDash(2, 2)
        for fold in (1, 2, 3):
            pdf.line(x, y + fold * panel, x + pawn_width, y + fold * panel)
        pdf.setDash()
    pdf.showPage()


def make_kit(board: Board, size: str, caption: str, pieces: Pieces | None = None, *, saves_ink: bool = False) -> bytes:
    """Return a PDF of A4 pages. `caption` goes over a ruler of 100 mm, where the page has room for it."""
    buffer = io.BytesIO()
    pdf = Canvas(buffer)
    pdf.setTitle(board.layout.name)
    pdf.setViewerPreference("PrintScaling", "None")
    _board_page(pdf, board, size, caption, saves_ink=saves_ink)
    if pieces:
        pitch_mm = board.pitch / board.size[0] * printed_size_mm(board, size)[0]
        _pieces_page(pdf, board, pieces, min(_PAWN_WIDTH * pitch_mm, _WIDEST_PAWN_MM) * mm)
    pdf.save()
    return buffer.getvalue()
