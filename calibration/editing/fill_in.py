"""Fill in a saved board's picture where pawns hid it when it was taught, once a camera sees those spaces bare."""

from collections.abc import Collection

import cv2
import numpy as np
from msgspec import structs

from calibration.boards.board import Board
from vision.chances import LIKELY
from vision.locating.reference import transformed
from vision.networks.planes import READER_PITCH
from vision.pieces import light
from vision.pieces.own_blank import bare_spaces, surroundings
from vision.pieces.reading import RawReading
from vision.types import Image


def filled_in(board: Board, frame: Image, raw: RawReading, pawns: Collection[int], rings: Collection[int]) -> Board:
    """Return the board with what this frame shows of its painted spaces, or the board itself if it shows none.

    `raw` is the frame's reading. The game has `pawns` and `rings` on these spaces, which count from 0.
    """
    if not board.layout.painted:
        return board
    reference, numbers = board.reference, np.arange(1, len(board.layout.spaces) + 1)
    is_bare = bare_spaces(reference, raw, pawns, rings, LIKELY)
    if not (new := is_bare & np.isin(numbers, board.layout.painted)).any():
        return board

    def on_the_picture(canvas: Image) -> Image:
        return cv2.warpPerspective(canvas, np.linalg.inv(reference.from_picture), board.size)

    seen, window = raw.pose.straighten(frame), (round(READER_PITCH),) * 2
    gain = cv2.blur(raw.canvas, window) / (cv2.blur(seen, window) + np.float32(1))
    gain *= light.white_point(board.picture) / light.PAPER_LEVEL
    rows, columns = np.indices(board.picture.shape[:2], np.float32)
    xy = raw.pose.to_frame(transformed(np.dstack([columns, rows])[::8, ::8], reference.from_picture))
    maps = cv2.warpAffine(xy.astype(np.float32), np.eye(2, 3) * 8, board.size, borderMode=cv2.BORDER_REPLICATE)
    sharp = cv2.remap(frame, maps[..., 0], maps[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    share = on_the_picture(cv2.blur(surroundings(reference, new, ~is_bare), (3, 3))) / np.float32(255)
    relit = cv2.multiply(sharp, on_the_picture(gain), dtype=cv2.CV_8U)
    painted = tuple(sorted(set(board.layout.painted) - set(numbers[new].tolist())))
    picture = cv2.blendLinear(relit, board.picture, share, 1 - share)
    return Board(structs.replace(board.layout, painted=painted or None), picture)
