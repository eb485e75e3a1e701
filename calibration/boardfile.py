"""Boards on disk: a folder with board.json and a picture, or both in one zip file."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
from msgspec.structs import replace

from calibration.board import FORMAT, Board, Layout
from vision.errors import InputError
from vision.images import decode_photo, encode_jpeg, read_bytes

SUFFIX = ".cakecam"
_MAX_JSON = 2**20
_MAX_PICTURE = 64 * 2**20


def _tidy(value: Any, key: str = "") -> Any:
    """Forgive letter case and stray spaces everywhere but in the name and the picture's file name."""
    if isinstance(value, dict):
        return {k.strip().lower(): _tidy(v, k.strip().lower()) for k, v in value.items()}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    if isinstance(value, str) and key != "name":
        word = value.strip() if key == "image" else value.strip().lower()
        return [word] if key == "kinds" else word
    return value


def parse_layout(data: bytes, file: str) -> Layout:
    try:
        try:
            text = data.decode(json.detect_encoding(data))
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
        content = _tidy(json.loads(text))
    except json.JSONDecodeError as error:
        raise InputError("%(file)s: not valid JSON at line %(line)d", file=file, line=error.lineno) from None
    except (RecursionError, ValueError):
        raise InputError("%(file)s: not valid JSON at line %(line)d", file=file, line=1) from None
    if isinstance(content, dict) and isinstance(content.get("format"), int | float) and content["format"] > FORMAT:
        raise InputError("%(file)s: format %(format)s needs a newer cakecam", file=file, format=content["format"])
    try:
        return msgspec.convert(content, Layout, strict=False)
    except msgspec.ValidationError as error:
        raise InputError("%(file)s: a field is wrong: %(why)s", file=file, why=str(error).replace("$.", "")) from None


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


def _ignoring_case(path: Path) -> Path:
    if path.exists() or not path.parent.is_dir():
        return path
    return next((other for other in path.parent.iterdir() if other.name.lower() == path.name.lower()), path)


def load_board(path: Path) -> Board:
    """Open a board's folder, its board.json or an exported file."""
    if path.is_file() and path.suffix.lower() != ".json":
        return unpack(read_bytes(path, _MAX_PICTURE), str(path))
    file = path if path.is_file() else _ignoring_case(path / "board.json")
    data = read_bytes(file, _MAX_JSON)
    return _assemble(data, str(file), file.parent.name, lambda name: read_bytes(_ignoring_case(file.parent / name)))


def _files(board: Board) -> dict[str, bytes]:
    layout = msgspec.json.format(msgspec.json.encode(replace(board.layout, image="board.jpg")), indent=1)
    return {"board.jpg": encode_jpeg(board.picture, 94), "board.json": layout}


def write_whole(path: Path, data: bytes) -> None:
    """Write all of `data` or leave `path` as it was."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError("%(file)s: cannot be written (%(why)s)", file=path, why=error.strerror) from None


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

            return _assemble(fetch("board.json", _MAX_JSON), file, Path(file).stem, fetch)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, RuntimeError, EOFError):
        raise InputError("%(file)s: not a board file, or a damaged one", file=file) from None
