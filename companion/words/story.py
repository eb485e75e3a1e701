"""The story of a race, for the winner's screen and the report."""

from itertools import pairwise

from companion.referee import events as ev
from companion.referee.game import History
from companion.rules.terms import PAWNS_TO_WIN, SUPPLY, TOP, Direction, Place, Player, Position, Verdict
from companion.words import _, ngettext
from companion.words.names import Names


def _distance(position: Position, place: Place) -> int:
    return len(position.track) if place == TOP else place


def progress(position: Position, player: Player) -> float:
    """How far the player's three best pawns have come, from 0 to 1."""
    places = [len(position.track)] * position.top.get(player, 0) + position.origins(player)[::-1]
    return sum(places[:PAWNS_TO_WIN]) / (PAWNS_TO_WIN * len(position.track))


def race(history: History) -> dict[Player, list[float]]:
    """Each player's progress after every move."""
    positions = [
        game.position for game, batch in history.past if any(isinstance(e, ev.Move | ev.Placed) for e in batch)
    ]
    return {player: [0, *(progress(p, player) for p in positions)] for player in history.game.position.players}


def story(history: History, names: Names) -> list[str]:
    position = history.game.position
    moves: list[ev.Move] = []
    for event in (event for _game, batch in history.past for event in batch):
        if isinstance(event, ev.Move) and event.verdict is not Verdict.ILLEGAL:
            moves.append(event)
        elif isinstance(event, ev.TakenBack | ev.Overruled):
            moves = moves[:-1]
    if not moves:
        return []
    lines = [ngettext("The race took %(count)d move.", "The race took %(count)d moves.", len(moves))]
    curves = race(history)
    leaders = [max(curves, key=lambda player: curves[player][i]) for i in range(1, len(curves[position.turn]))]
    if changes := sum(a != b for a, b in pairwise(leaders)):
        lines.append(ngettext("The lead changed %(count)d time.", "The lead changed %(count)d times.", changes))
    leap = max(moves, key=lambda move: _distance(position, move.to) - move.origin)
    length = _distance(position, leap.to) - leap.origin
    lines.append(_("The longest leap: %(player)s, over %(count)d spaces.", player=names(leap.player), count=length))
    for player in position.players:
        own = [move for move in moves if move.player == player]
        lines.append(
            _(
                "%(player)s: gifts forward %(forward)d, gifts back %(back)d, fallen off %(falls)d.",
                player=names(player),
                forward=sum(move.pending is Direction.FORWARD for move in own),
                back=sum(move.pending is Direction.BACKWARD for move in own),
                falls=sum(move.to == SUPPLY for move in own),
            )
        )
    return lines
