"""The boards that a family has taught, and the stand-in that ships."""

import hashlib
import re
from collections import Counter
from contextlib import suppress
from importlib import resources
from pathlib import Path

import cv2
from msgspec import structs

from calibration.boards.board import Board
from calibration.boards.boardfile import load_board, pack, rename_board, save_board
from common.errors import InputError
from common.files import atomic_path, remove_atomically
from common.text import tidy_name
from vision.locating.locate import Locator, Scene
from vision.locating.pose import Pose

STANDIN = "standin"
_KEY = re.compile(r"\w[\w .-]{0,59}")
_RECOMPRESSED = 2
"""Saving a picture again changes it by fewer grey levels than this."""


def standin_folder() -> Path:
    return Path(str(resources.files("samples"))) / "standin"


def _is_a_copy(board: Board, other: Board) -> bool:
    """Return whether one is the other, exported and imported. That compresses its picture once more."""
    is_alike = structs.replace(board.layout, image=other.layout.image) == other.layout and board.size == other.size
    return is_alike and cv2.absdiff(board.picture, other.picture).mean() < _RECOMPRESSED


class Library:
    """Each board has a folder named by its content, so importing one twice keeps one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._opened: dict[str, Board] = {}
        self._locators: dict[str, Locator] = {}

    def _path(self, key: str) -> Path:
        if not _KEY.fullmatch(key):
            raise InputError("There is no such board. It may have been deleted.")
        return standin_folder() if key == STANDIN else self.folder / key

    def get(self, key: str) -> Board:
        if not self._path(key).is_dir():
            raise InputError("There is no such board. It may have been deleted.")
        if key not in self._opened:
            self._opened[key] = load_board(self._path(key))
        return self._opened[key]

    def _keys(self) -> list[str]:
        folders = sorted(self.folder.glob("*/"), key=lambda folder: -folder.stat().st_mtime)
        return [folder.name for folder in folders if _KEY.fullmatch(folder.name)]

    def boards(self) -> dict[str, Board]:
        """Return every board that opens, the newest first and the stand-in last."""
        found = {}
        for key in [*self._keys(), STANDIN]:
            with suppress(InputError):
                found[key] = self.get(key)
        return found

    def key_of(self, board: Board) -> str | None:
        """Return the saved board that has the same spaces, if any."""
        return next((key for key, other in self.boards().items() if other.layout.spaces == board.layout.spaces), None)

    def damaged(self) -> list[str]:
        """Return the boards that do not open. They are kept until somebody deletes them."""
        whole = self.boards()
        return [key for key in self._keys() if key not in whole]

    def names(self) -> dict[str, str]:
        """Return each board's name. Boards that share a name are numbered, the oldest first."""
        seen: Counter[str] = Counter()
        names = {}
        for key, board in reversed(self.boards().items()):
            seen[name := board.layout.name] += 1
            names[key] = name if seen[name] == 1 else f"{name} ({seen[name]})"
        return names

    def add(self, board: Board) -> str:
        known = self.boards()
        copies = (key for key, other in known.items() if _is_a_copy(board, other))
        key = next(copies, None) or hashlib.sha256(pack(board)).hexdigest()[:12]
        if key == STANDIN:
            return key
        if key in known:
            # It keeps the name that it has been given since, and becomes the newest.
            with suppress(OSError):
                self._path(key).touch()
            return key
        if self._path(key).exists():
            save_board(board, self._path(key))
        else:
            with atomic_path(self._path(key)) as folder:
                save_board(board, folder)
        self._opened.pop(key, None)
        return key

    def update(self, key: str, board: Board) -> None:
        """Replace a board's picture with a better one of the same track."""
        save_board(board, self._path(key))
        self._opened[key] = board
        self._locators.pop(key, None)

    def rename(self, key: str, name: str) -> None:
        board, name = self.get(key), tidy_name(name)[:200]
        if key == STANDIN:
            raise InputError("The stand-in cannot be changed.")
        if not name:
            raise InputError("Give the board a name.")
        rename_board(self._path(key), name)
        self._opened[key] = Board(structs.replace(board.layout, name=name), board.picture)

    def delete(self, key: str) -> None:
        if key == STANDIN:
            raise InputError("The stand-in cannot be changed.")
        if not self._path(key).exists():
            raise InputError("There is no such board. It may have been deleted.")
        remove_atomically(self._path(key))
        self._opened.pop(key, None)
        self._locators.pop(key, None)

    def recognise(self, scene: Scene, *, thorough: bool = False) -> tuple[str, Pose] | None:
        """Return the board that lies in view, if any, and where."""
        for key, board in self.boards().items():
            if key not in self._locators:
                self._locators[key] = Locator(board.reference)
            if pose := self._locators[key].find(scene, thorough=thorough):
                return key, pose
        return None
