"""`cakecam check`: settle a question from photos alone."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from companion.cli.common import board_option, emit, json_option, open_board, parse_kind, players_option
from companion.cli.read import reading_json, summary
from companion.game.setup import Setup, parse_players
from companion.rules import sightings
from companion.rules.terms import Position
from companion.words import _
from companion.words.names import Names, kind_name, place_name

if TYPE_CHECKING:
    from companion.game.events import Move


def _targets_json(position: Position) -> list[dict[str, Any]]:
    return [
        {
            "player": target.player,
            "from": target.origin,
            "kind": target.step.kind,
            "to": target.step.to,
            "pending": target.gift.direction if target.gift else None,
            "skipped": target.step.skipped,
        }
        for target in sightings.targets(position)
    ]


def _targets_text(position: Position, names: Names) -> str:
    steps: dict[str, list[str]] = {}
    for target in sightings.targets(position):
        pawn = f"{names(target.player)}, {place_name(target.origin)}"
        steps.setdefault(pawn, []).append(f"{kind_name(target.step.kind)} → {place_name(target.step.to)}")
    return "\n".join(f"  {pawn}: {', '.join(ways)}" for pawn, ways in steps.items())


def _move_json(move: "Move") -> dict[str, Any]:
    expected = {} if move.expected is None else {"expected": move.expected}
    ruling = {"verdict": move.verdict, "reason": move.reason, "pending": move.pending}
    return {"player": move.player, "from": move.origin, "to": move.to, **ruling, **expected}


def _move_text(move: "Move | None", before: Position, names: Names) -> str:
    from companion.game.events import By
    from companion.game.game import Game
    from companion.words import rulings

    if move is None:
        return _("Not exactly one pawn has moved between the two photos.")
    return rulings.judged(move, Game(before), names, By.CAMERA)


@click.command(help=_("Say where each pawn must go in a photo, or judge the move between two photos."))
@click.argument("photo")
@click.argument("after", required=False)
@board_option
@players_option
@click.option("--cards", default="", help=_("All the kinds that were drawn for the move, such as heart,circle."))
@json_option
def check(photo: str, after: str | None, board: str, players: str, cards: str, as_json: bool) -> None:
    from companion.live import photos
    from vision.frames.images import load_photo

    setup, chosen = Setup(parse_players(players)), open_board(board)
    kinds, names = tuple(parse_kind(word) for word in cards.split(",") if word.strip()), Names(setup)
    reader, results, seen = photos.reader_for(chosen, setup.seats), [], []
    for image, loaded in [(image, load_photo(Path(image))) for image in (photo, after) if image is not None]:
        reading = reader.read(loaded.picture)
        results.append(reading_json(image, loaded, reading, chosen, setup.players))
        seen += [photos.sighting_of(reading, chosen, setup.players)] if reading else []
    answer: dict[str, Any]
    if lost := next((result for result in results if not result["found"]), None):
        answer, text = lost | {"targets": [], "move": None}, summary(lost, setup.players)
    elif after is None:
        answer = results[0] | {"targets": _targets_json(seen[0].position)}
        text = f"{summary(results[0], setup.players)}\n{_targets_text(seen[0].position, names)}"
    else:
        move = photos.move_between(seen[0], seen[1], kinds)
        answer = {"found": True, "move": move and _move_json(move), "unsure": sorted(seen[0].unsure | seen[1].unsure)}
        text = _move_text(move, seen[0].position, names)
    if as_json:
        emit(answer)
    else:
        click.echo(text)
