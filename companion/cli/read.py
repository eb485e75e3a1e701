"""`cakecam read`: what single pictures show."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from common.errors import InputError
from companion.cli.common import PATH, board_option, complain, emit, json_option, open_board, players_option
from companion.game.setup import parse_players
from companion.words import _, error_text
from companion.words.advice import trouble_text
from companion.words.names import colour_names

if TYPE_CHECKING:
    from calibration.boards.board import Board
    from vision.frames.images import Photo
    from vision.pieces.reading import Reading


def reading_json(
    image: str, photo: "Photo", reading: "Reading | None", board: "Board", players: Sequence[str]
) -> dict[str, Any]:
    from companion.photo_check.reading import on_top, owners
    from vision.locating import advice

    if reading is None:
        return {"image": image, "found": False}
    pose, reference = reading.raw.pose, board.reference
    return {
        "image": image,
        "found": True,
        "spaces_xy": photo.to_file_xy(pose.to_frame(reference.spaces_xy)).round(1).tolist(),
        "rings": owners(reading.rings, players),
        "pawns": owners(reading.pawns, players),
        "top": on_top(reading, players),
        "unsure": [index + 1 for index in reading.unsure()],
        "confidence": [round(float(chance), 3) for chance in reading.confidence()],
        "top_confidence": round(float(reading.top_counts().max(axis=1).min()), 3),
        "advice": advice.troubles(reference, photo.picture, reading.raw)[0],
    }


def summary(result: dict[str, Any], players: Sequence[str]) -> str:
    if not result["found"]:
        return _("%(file)s: this board is not in the picture", file=result["image"])
    lines = [f"{result['image']}:"]
    for player in players:
        rings, pawns = (
            ", ".join(str(s) for s, p in result[layer].items() if p == player) or "-" for layer in ("rings", "pawns")
        )
        text = _(
            "rings %(rings)s; pawns %(pawns)s; on top %(top)d",
            rings=rings,
            pawns=pawns,
            top=result["top"].get(player, 0),
        )
        lines.append(f"  {colour_names()[player]}: {text}")
    if result["unsure"]:
        lines.append("  " + _("Not sure about: %(spaces)s", spaces=", ".join(map(str, result["unsure"]))))
    return "\n".join(lines + [f"  {trouble_text(trouble)}" for trouble in result["advice"]])


@click.command(help=_("Read the rings and pawns in pictures."))
@click.argument("images", nargs=-1, required=True)
@board_option
@players_option
@click.option(
    "--annotate", type=PATH, help=_("Write an annotated picture to this .jpg or .png file, or into this folder.")
)
@json_option
def read(images: tuple[str, ...], board: str, players: str, annotate: Path | None, as_json: bool) -> None:
    import cv2

    from common.files import write_atomically
    from companion.photo_check.reading import reader_for
    from vision.frames.images import load_photo
    from vision.pieces import overlay

    seats = parse_players(players)
    colours, chosen, failed = [seat.colour for seat in seats], open_board(board), False
    reference, reader = chosen.reference, reader_for(chosen, seats)
    to_file = annotate is not None and annotate.suffix.lower() in (".jpg", ".jpeg", ".png")
    if to_file and len(images) > 1:
        raise InputError("with several pictures, --annotate needs a folder")
    for number, image in enumerate(images, 1):
        try:
            photo = load_photo(Path(image))
        except InputError as error:
            complain(error_text(error))
            failed = True
            continue
        reading = reader.read(photo.picture)
        result = reading_json(image, photo, reading, chosen, colours)
        if reading and annotate:
            out = annotate if to_file else annotate / f"{number}-{Path(image).stem}-read.jpg"
            if out.resolve() == Path(image).resolve():
                raise InputError("%(file)s: that would overwrite the picture itself", file=out)
            write_atomically(
                out,
                cv2.imencode(out.suffix, overlay.annotated(photo.picture, reference, reading, colours))[1].tobytes(),
            )
        if as_json:
            emit(result)
        else:
            click.echo(summary(result, colours))
    if failed:
        raise click.exceptions.Exit(2)
