"""Boards that are being taught: each photo and its draft, kept on disk until it is saved or thrown away."""

import re
import secrets
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from calibration.editing.draft import Draft
from common.errors import InputError
from common.files import atomic_path, read_bytes, remove_atomically, write_atomically
from vision.frames.images import encode_jpeg, load_photo
from vision.types import Image


class SavedDraft(msgspec.Struct, frozen=True):
    draft: Draft
    name: str
    by_hand: bool = False
    """Whether somebody has worked on the spaces, so that looking again would lose something."""
    for_the_game: bool = False
    """Whether it mends the board of a game that is under way."""
    for_check: str = ""
    """The key of the photo check that waits for this board."""
    revision: int = 0
    editor: str = ""
    """The screen that made this revision. Another screen must have seen it before it makes the next."""


@lru_cache(maxsize=2)
def _photo(file: Path) -> Image:
    return load_photo(file).picture


class SavedDrafts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, key: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{16}", key) or not (self._folder / key).is_dir():
            raise InputError("That photo is no longer here. Please choose it again.")
        return self._folder / key

    def begin(self, photo: Image, saved: SavedDraft) -> str:
        key = secrets.token_hex(8)
        with atomic_path(self._folder / key) as folder:
            write_atomically(folder / "photo.jpg", encode_jpeg(photo, 96))
            write_atomically(folder / "lesson.json", msgspec.json.encode(saved))
        return key

    def keep(self, key: str, saved: SavedDraft) -> None:
        write_atomically(self._path(key) / "lesson.json", msgspec.json.encode(saved))

    def get(self, key: str) -> SavedDraft:
        try:
            return msgspec.json.decode(read_bytes(self._path(key) / "lesson.json"), type=SavedDraft)
        except (msgspec.DecodeError, UnicodeError):
            raise InputError("That photo is no longer here. Please choose it again.") from None

    def photo(self, key: str) -> Image:
        return _photo(self._path(key) / "photo.jpg")

    def unfinished(self) -> dict[str, SavedDraft]:
        """Return the drafts that were neither saved nor thrown away, the newest first."""
        found = {}
        for file in sorted(self._folder.glob("*/lesson.json"), key=lambda file: -file.stat().st_mtime):
            with suppress(InputError):
                found[file.parent.name] = self.get(file.parent.name)
        return found

    def drop(self, key: str) -> None:
        remove_atomically(self._path(key))
