"""`cakecam doctor`: say what is wrong with a set-up."""

import importlib.util
import platform
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import click

from common.errors import InputError
from companion.cli.common import BOARD_HELP, emit, home, json_option, open_board, open_library, open_store
from companion.words import _, error_text
from companion.words.advice import trouble_text

Finding = tuple[bool | None, str]
"""Fine, wrong, or None for a remark."""
_LEAST_FREE_MB = 50
"""Room for a few games. Judged."""


def _storage() -> Iterator[Finding]:
    from companion.record.game_list import list_games
    from companion.record.store import Damaged

    store, library = open_store(), open_library()
    games = list_games(store)
    yield True, _("Saved games: %(count)d, in %(folder)s", count=len(games), folder=home())
    yield from ((False, error_text(Damaged(game.id))) for game in games if game.info is None)
    if not store.is_sound():
        yield False, _("%(file)s is damaged. Export the games that still open, then move it away.", file=store.path)
    yield from ((True, _("Board: %(name)s", name=name)) for name in library.names().values())
    for key in library.damaged():
        yield False, _("The board %(board)s is damaged. It is kept until you delete it.", board=key)
    try:
        tempfile.TemporaryFile(dir=home()).close()
    except OSError as error:
        raise InputError("%(file)s: cannot be written (%(why)s)", file=home(), why=error.strerror) from None
    free = shutil.disk_usage(home()).free // 2**20
    yield free > _LEAST_FREE_MB, _("Free disk space: %(free)d MB; a game needs about 10", free=free)


def _surroundings() -> Iterator[Finding]:
    import cv2

    from companion.web.phones import home_addresses
    from vision.frames.decoders import require_video_back_end
    from vision.frames.webcams import list_cameras

    yield True, f"Python {platform.python_version()}, OpenCV {cv2.__version__}"
    cameras = list_cameras()
    for number, name in cameras.items():
        yield True, _("Camera %(number)d: %(name)s", number=number, name=name)
    if not cameras:
        yield None, _("No camera found. A phone can be the camera (cakecam serve --phones), or play by tapping.")
    if addresses := home_addresses():
        yield (
            None,
            _(
                "This computer's address is %(address)s. Whether phones get through was not checked.",
                address=", ".join(addresses),
            ),
        )
    else:
        yield None, _("This computer is in no home network, so phones cannot join.")
    if importlib.util.find_spec("pillow_heif") is None:
        yield None, _("HEIC photos need an extra: python3 run.py heic")
    require_video_back_end()


def _aim(source: str | None, board: str | None) -> Iterator[Finding]:
    from vision.frames.cameras import open_source
    from vision.locating import advice
    from vision.locating.locate import Locator, Scene
    from vision.pieces.reader import Reader

    boards = [open_board(board)] if board else list(open_library().boards().values())
    if source is None:
        return
    with closing(open_source(source)) as camera, closing(camera.frames()) as frames:
        pictures = [frame.picture for frame in islice(frames, 4) if frame]
    if not pictures:
        raise InputError("camera %(name)s gives no picture: it is missing, busy or not allowed", name=source)
    picture, scene = pictures[-1], Scene(pictures[-1])
    yield True, _("The picture is %(width)d × %(height)d", width=picture.shape[1], height=picture.shape[0])
    pose, seen = next(((p, b) for b in boards if (p := Locator(b.reference).find(scene))), (None, boards[0]))
    yield pose is not None, _("Board: %(name)s", name=seen.layout.name) if pose else _("I cannot see the board.")
    raw = Reader(seen.reference).read(picture, pose) if pose else None
    for trouble in advice.troubles(seen.reference, picture, raw)[0]:
        yield False, trouble_text(trouble)


@click.command(help=_("List the cameras, and say what is wrong with a set-up."))
@click.option("--source", help=_("A camera's number or name, a stream URL or a video file."))
@click.option("--board", metavar="DIR", help=BOARD_HELP)
@json_option
def doctor(source: str | None, board: str | None, as_json: bool) -> None:
    findings: list[Finding] = []
    for check in (_surroundings(), _storage(), _aim(source, board)):
        try:
            for finding in check:
                findings.append(finding)
        except InputError as error:
            findings.append((False, error_text(error)))
    for fine, text in findings:
        if as_json:
            emit({"fine": fine, "text": text})
        else:
            click.echo({None: _("note"), True: _("ok"), False: _("PROBLEM")}[fine].ljust(9) + text)
    raise click.exceptions.Exit(int(any(fine is False for fine, _text in findings)))
