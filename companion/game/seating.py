"""Family life in mid-game: somebody joins, leaves or gets another name, or the game is cut short."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from common.errors import InputError
from common.text import checked_name
from companion.game import events as ev
from companion.game.game import Game
from companion.game.setup import checked, parse_colour
from companion.game.turns import placed
from companion.rules.terms import PAWNS_TO_WIN, Player


def joining(game: Game, colour: str, name: str, after: Player | None) -> ev.Batch:
    player = parse_colour(colour)
    if player in game.position.present:
        raise InputError("two players have %(colour)s pawns; each needs a colour of their own", colour=player)
    joined = (ev.Joined(player, None if player in game.position.away else after),)
    return joined + renaming(game.after(joined), {player: name} if name.strip() else {})


def renaming(game: Game, names: Mapping[Player, str]) -> ev.Batch:
    """Return an event for each name that is new. With no name, a player goes by their colour again."""
    tidy = {player: checked_name(name) if name.strip() else "" for player, name in names.items()}
    batch = tuple(ev.Renamed(s.colour, tidy[s.colour]) for s in game.seats if tidy.get(s.colour, s.name) != s.name)
    checked([seat for seat in game.after(batch).seats if seat.colour in game.position.present])
    return batch


def leaving(game: Game, player: Player) -> ev.Batch:
    """The player's pawns leave the cake. If it was their turn, their cards are put aside and the next player is due."""
    position = game.position
    if len(position.present) <= 2:
        raise InputError("The race needs two players. You can end it under “More”.")
    if game.dispute:
        raise InputError("Put the last move right first, or allow it.")
    pawns = {space: owner for space, owner in position.pawns.items() if owner != player}
    position = replace(position, pawns=pawns, top={**position.top, player: 0})
    position = position.passed() if position.turn == player else position
    without = structs.replace(placed(position), turn=position.turn if game.turn_known else None, only_pawns=False)
    return (ev.Left(player),) if game.ring_turn else (without, ev.Left(player))


def lengths(game: Game) -> range:
    """Return the numbers of pawns on top with which the game may end. Nobody wins just by that choice."""
    return range(max(game.position.top.values(), default=0) + 1, PAWNS_TO_WIN + 1)
