"""Listing, deleting and exporting games."""

import json
from pathlib import Path

import click

from companion.cli.common import PATH, emit, json_option, open_store
from companion.words import _
from vision.errors import InputError
from vision.files import write_whole


@click.command(help=_("List the saved games, or delete one."))
@click.option("--delete", type=int, metavar="GAME", help=_("Delete the game with this number."))
@json_option
def games(delete: int | None, as_json: bool) -> None:
    from companion.record.match import Match
    from companion.record.report import date_text, title_of
    from companion.words.names import Names
    from companion.words.rulings import prompt

    store = open_store()
    if delete is not None:
        store.delete(store.info(delete).id)
    for info in store.games():
        game = Match(store, info.id).game
        if as_json:
            emit(
                {
                    "game": info.id,
                    "board": info.board_name,
                    "players": info.setup.players,
                    "winner": game.position.winner,
                }
            )
        else:
            click.echo(
                f"{info.id:4}  {date_text(info.started)}  {title_of(info.setup)}  ({prompt(game, Names(info.setup))})"
            )


@click.command(help=_("Export a game, by default the latest, as one HTML file or as JSON."))
@click.argument("game", type=int, required=False)
@click.option("--out", type=PATH, help=_("The file to write."))
@json_option
def report(game: int | None, out: Path | None, as_json: bool) -> None:
    from companion.record import report
    from companion.record.match import Match

    store = open_store()
    if game is None and not store.games():
        raise InputError("No game has been saved yet.")
    match = Match(store, store.games()[0].id if game is None else game)
    if as_json and out is None:
        emit(report.as_json(match))
        return
    out = out or Path(f"cakecam-game-{match.id}.html")
    wants_json = as_json or out.suffix.lower() == ".json"
    write_whole(out, (json.dumps(report.as_json(match)) if wants_json else report.as_html(match)).encode())
    click.echo(_("Wrote %(file)s.", file=out), err=as_json)
