"""The boards that a family has taught, and the stand-in that ships."""

import hashlib
import re
import shutil
from contextlib import suppress
from importlib import resources
from pathlib import Path

from calibration.board import Board
from calibration.boardfile import load_board, pack, save_board
from vision.errors import InputError
from vision.locate import Locator, Scene
from vision.types import Image

STANDIN = "standin"


def standin_folder() -> Path:
    return Path(str(resources.files("samples"))) / "standin"


class Library:
    """Each board has a folder named by its content, so importing one twice keeps one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened: dict[str, Board] = {}
        self._locators: dict[str, Locator] = {}

    def _path(self, key: str) -> Path:
        if not re.fullmatch(r"[\w][\w .-]{0,99}", key):
            raise InputError("There is no such board.")
        return standin_folder() if key == STANDIN else self._folder / key

    def get(self, key: str) -> Board:
        if key not in self._opened:
            self._opened[key] = load_board(self._path(key))
        return self._opened[key]

    def boards(self) -> dict[str, Board]:
        """Every board that opens, the newest first and the stand-in last."""
        files = sorted(self._folder.glob("*/board.json"), key=lambda file: -file.stat().st_mtime)
        found = {}
        for key in [*(file.parent.name for file in files), STANDIN]:
            with suppress(InputError):
                found[key] = self.get(key)
        return found

    def add(self, board: Board) -> str:
        if board is self._opened.get(STANDIN):
            return STANDIN
        key = hashlib.sha256(pack(board)).hexdigest()[:12]
        save_board(board, self._path(key))
        return key

    def delete(self, key: str) -> None:
        if key != STANDIN:
            shutil.rmtree(self._path(key), ignore_errors=True)
            self._opened.pop(key, None)
            self._locators.pop(key, None)

    def recognise(self, frame: Image) -> str | None:
        """The board that lies in view, if any."""
        scene = Scene(frame)
        for key, board in self.boards().items():
            if key not in self._locators:
                self._locators[key] = Locator(board.reference)
            if self._locators[key].find(scene, thorough=False):
                return key
        return None
