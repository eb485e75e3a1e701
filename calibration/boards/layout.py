"""board.json: what is where on a board. Reading it needs no picture library."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec import Meta, Struct

from common.errors import InputError
from common.files import ignoring_case
from common.names import DECK_SIZE, KIND_NAMES
from common.text import printable

FORMAT = 1
MAX_SPACES = 200
MAX_JSON = 2**20
WITH_ITS_RIM = 1.25
"""A disc of this many radii holds a whole decoration, even one that is printed a little off its middle."""
KindName = Literal["circle", "flower", "heart", "butterfly"]
Coordinate = Annotated[float, Meta(ge=-1e5, le=1e5)]
Face = tuple[KindName, KindName, KindName, KindName]
"""A card's corners, clockwise."""


def kind_names(indices: Iterable[int]) -> tuple[KindName, ...]:
    return tuple(cast(KindName, KIND_NAMES[index]) for index in indices)


class Space(Struct, frozen=True):
    x: Coordinate
    y: Coordinate
    r: Annotated[float, Meta(ge=1, le=1e4)]
    tier: Literal["lower", "upper"]
    kinds: Annotated[tuple[KindName, ...], Meta(min_length=1, max_length=2)]


class Layout(Struct, frozen=True, kw_only=True):
    """The content of board.json."""

    format: int = FORMAT
    name: Annotated[str, Meta(max_length=200)] = ""
    image: str = "board.jpg"
    width_mm: Annotated[float, Meta(ge=20, le=2000)] | None = None
    spaces: Annotated[tuple[Space, ...], Meta(min_length=3, max_length=MAX_SPACES)]
    top: Annotated[tuple[tuple[Coordinate, Coordinate], ...], Meta(min_length=3, max_length=200)]
    deck: Annotated[tuple[Face, ...], Meta(min_length=DECK_SIZE, max_length=DECK_SIZE)] | None = None
    painted: Annotated[tuple[int, ...], Meta(max_length=MAX_SPACES)] | None = None
    """The numbers of the spaces that pawns hid in the photo. The picture has a copy of another space there."""


def _tidy(value: Any, key: str = "") -> Any:
    """Forgive letter case and stray spaces everywhere but in the name and the picture's file name."""
    if isinstance(value, dict):
        return {printable(k).strip().lower(): _tidy(v, k.strip().lower()) for k, v in value.items()}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    if isinstance(value, str):
        word = printable(value if key == "name" else value.strip() if key == "image" else value.strip().lower())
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
        missing, where = (re.search(p, str(error)) for p in (r"missing required field `(\w+)`", r"at `\$\.?(.*)`"))
        field = ".".join(found[1] for found in (where, missing) if found)
        if missing:
            raise InputError("%(file)s: the field %(field)s is missing", file=file, field=field) from None
        if not field:
            raise InputError("%(file)s: not a board file, or a damaged one", file=file) from None
        raise InputError("%(file)s: the field %(field)s has a wrong value", file=file, field=field) from None


def layout_file(path: Path) -> Path | None:
    """Return the board.json that `path` means, or None if it is an exported board."""
    if os.path.isfile(path):  # noqa: PTH113 - it does not raise on a name that is too long
        return path if path.suffix.lower() == ".json" else None
    return ignoring_case(path / "board.json")
