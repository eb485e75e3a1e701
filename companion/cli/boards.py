"""Teaching, keeping and printing boards."""

from itertools import chain
from pathlib import Path

import click

from common.errors import InputError
from common.files import read_bytes, write_atomically
from common.text import checked_name, tidy_name
from companion.cli.common import BOARD_HELP, PATH, complain, emit, json_option, open_board, open_library, saved_key
from companion.game.setup import track_of
from companion.rules.flaws import find_flaws
from companion.words import _
from companion.words.advice import doubt_text, flaw_text, require_playable


@click.command(help=_("Learn a board from one photo, scan or PDF of the postcard."))
@click.argument("photo", type=PATH)
@click.option("--out", type=PATH, help=_("The board's folder. Without it, the board joins the saved ones."))
@click.option("--name", help=_("What to call the board."))
@json_option
def calibrate(photo: Path, out: Path | None, name: str | None, as_json: bool) -> None:
    from calibration.boards.boardfile import save_board
    from calibration.editing.doubts import doubts, to_check
    from vision.frames.images import decode_pages

    name = checked_name(name) if name else None
    if out and photo.resolve() == (out / "board.jpg").resolve():
        raise InputError("%(file)s: that would overwrite the picture itself", file=photo)
    pages = decode_pages(read_bytes(photo), str(photo))
    first = next(pages)
    # Only now, so that SciPy and a 50-megapixel picture are not in memory together.
    from calibration.propose import best_proposal

    loaded, draft = best_proposal(chain([first], pages))
    flaws = find_flaws(track_of(draft.layout("")))
    if any(flaw.is_fatal for flaw in flaws):
        raise InputError(
            "%(file)s: no board with a whole track was found; mark it by hand in `cakecam serve`", file=photo
        )
    board = draft.board(loaded.picture, (name or tidy_name(photo.stem))[:200])
    if out:
        save_board(board, out)
    saved = str(out) if out else open_library().add(board)
    unsure, open_doubts = to_check(draft), doubts(draft)
    for text in [*map(flaw_text, flaws), *map(doubt_text, open_doubts)]:
        complain(text)
    if as_json:
        points = loaded.to_file_xy(draft.to_photo(draft.spaces_xy())).round(1).tolist()
        spaces = [
            {"photo_xy": xy, "kinds": s.kinds, "tier": s.tier} for xy, s in zip(points, draft.spaces, strict=True)
        ]
        deck = board.layout.deck
        emit({"spaces": spaces, "unsure": unsure, "board": saved, "flaws": flaws, "doubts": open_doubts, "deck": deck})
        return
    click.echo(
        _("Learned %(count)d spaces. Play with: cakecam serve --board %(board)s", count=len(draft.spaces), board=saved)
    )
    if unsure:
        click.echo(_("Not sure about: %(spaces)s", spaces=", ".join(map(str, unsure))))


@click.command(help=_("List the saved boards, or import, export or delete one."))
@click.option("--import", "source", type=PATH, help=_("Add this board file or folder."))
@click.option("--export", metavar="BOARD", help=_("Write this board as one file; needs --out."))
@click.option("--out", type=PATH, help=_("The file to write."))
@click.option("--delete", metavar="BOARD", help=_("Delete this board. Its games stay."))
@json_option
def boards(source: Path | None, export: str | None, out: Path | None, delete: str | None, as_json: bool) -> None:
    from calibration.boards.boardfile import load_board, pack

    library = open_library()
    if source:
        board = load_board(source)
        require_playable(board.layout)
        library.add(board)
    if export:
        if out is None:
            raise InputError("--export needs --out")
        write_atomically(out, pack(open_board(export)))
    if delete:
        if (key := saved_key(library, delete)) is None:
            raise InputError("There is no such board. It may have been deleted.")
        library.delete(key)
    for key in library.damaged():
        complain(_("The board %(board)s is damaged. It is kept until you delete it.", board=key))
    for key, board in library.boards().items():
        if as_json:
            emit({"board": key, "name": board.layout.name, "spaces": len(board.layout.spaces)})
        else:
            click.echo(f"{key:14}{library.names()[key]}")


@click.command("print", help=_("Make a PDF of a clean board at true size. The stand-in comes with cards and pawns."))
@click.option("--out", type=PATH, required=True, help=_("The file to write."))
@click.option("--board", metavar="DIR", help=BOARD_HELP)
@click.option(
    "--size",
    type=click.Choice(["A6", "A5", "A4"], case_sensitive=False),
    default="A5",
    help=_("The board's size; A5 if not given."),
)
@click.option(
    "--pieces/--no-pieces", default=None, help=_("Add 12 cards, the board's own if it has them, and 16 folding pawns.")
)
@click.option("--save-ink", is_flag=True, help=_("Print the board pale, with about half the ink."))
def print_kit(out: Path, board: str | None, size: str, pieces: bool | None, save_ink: bool) -> None:
    from calibration.boards.kit import blurry_sizes
    from calibration.boards.library import STANDIN
    from companion.record.printing import kit_pdf

    chosen = open_board(board or STANDIN)
    has_cards = board in (None, STANDIN) or chosen.layout.deck is not None
    write_atomically(out, kit_pdf(chosen, size, pieces=has_cards if pieces is None else pieces, saves_ink=save_ink))
    if size in blurry_sizes(chosen):
        complain(_("At %(sizes)s this board looks a little blurry.", sizes=size))
    click.echo(_("Wrote %(file)s. Print it at actual size.", file=out))
