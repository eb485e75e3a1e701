"""Family life in mid-game: somebody joins, leaves or gets another name, or the game is cut short."""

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
    joined = _with_sound_seats(game, ev.Joined(player, None if player in game.position.away else after))
    return joined + renaming(game.after(joined), player, name) if name.strip() else joined


def renaming(game: Game, player: Player, name: str) -> ev.Batch:
    """With no name, the player goes by their colour again."""
    return _with_sound_seats(game, ev.Renamed(player, checked_name(name) if name.strip() else ""))


def _with_sound_seats(game: Game, event: ev.Joined | ev.Renamed) -> ev.Batch:
    checked(game.after((event,)).seats)
    return (event,)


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
