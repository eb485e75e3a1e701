"""Boards on disk: a folder with board.json and a picture, or both in one zip file."""

import io
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import asdict, replace

from calibration.board import Board
from calibration.layout import MAX_JSON, layout_file, parse_layout
from vision.errors import InputError
from vision.files import ignoring_case, read_bytes, write_whole
from vision.images import decode_photo, encode_jpeg

SUFFIX = ".cakecam"
_MAX_PICTURE = 64 * 2**20


def _assemble(data: bytes, file: str, fallback_name: str, fetch: Callable[[str], bytes]) -> Board:
    layout = parse_layout(data, file)
    image = PurePosixPath(layout.image.replace("\\", "/"))
    if image.is_absolute() or ".." in image.parts or not image.name or "\0" in layout.image:
        raise InputError("%(file)s: the field image must name a picture in the board's folder", file=file)
    photo = decode_photo(fetch(str(image)), f"{file}: {image}")
    shrink = 1 / photo.scale
    spaces = tuple(replace(s, x=s.x * shrink, y=s.y * shrink, r=max(1, s.r * shrink)) for s in layout.spaces)
    top = tuple((x * shrink, y * shrink) for x, y in layout.top)
    board = Board(replace(layout, name=layout.name or fallback_name, spaces=spaces, top=top), photo.picture)
    board.check(file)
    return board


def load_board(path: Path) -> Board:
    """Open a board's folder, its board.json or an exported file."""
    file = layout_file(path)
    if file is None:
        return unpack(read_bytes(path, _MAX_PICTURE), str(path))
    data = read_bytes(file, MAX_JSON)
    return _assemble(data, str(file), file.parent.name, lambda name: read_bytes(ignoring_case(file.parent / name)))


def _files(board: Board) -> dict[str, bytes]:
    fields = asdict(replace(board.layout, image="board.jpg"))
    layout = msgspec.json.format(msgspec.json.encode({k: v for k, v in fields.items() if v is not None}), indent=1)
    return {"board.jpg": encode_jpeg(board.picture, 94), "board.json": layout}


def save_board(board: Board, folder: Path) -> None:
    for name, data in _files(board).items():
        write_whole(folder / name, data)


def pack(board: Board) -> bytes:
    """The board as one file. The same board always gives the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in _files(board).items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def unpack(data: bytes, file: str) -> Board:
    """Open an exported board, or a board's folder that somebody zipped."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {PurePosixPath(info.filename.lower()): info for info in archive.infolist()}
            inner = min(name for name in members if name.name == "board.json")

            def fetch(name: str, limit: int = _MAX_PICTURE) -> bytes:
                member = members[inner.parent / name.lower()]
                if member.file_size > limit:
                    raise InputError("%(file)s: larger than the limit of %(limit)d MB", file=file, limit=limit // 2**20)
                return archive.read(member)

            return _assemble(fetch("board.json", MAX_JSON), file, Path(file).stem, fetch)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, RuntimeError, EOFError):
        raise InputError("%(file)s: not a board file, or a damaged one", file=file) from None
