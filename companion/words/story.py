"""The story of a race, for the winner's screen and the report."""

from itertools import pairwise

from companion.game import events as ev
from companion.game.history import History
from companion.rules.terms import SUPPLY, TOP, Direction, Place, Player, Position
from companion.words import _, ngettext
from companion.words.names import Names


def _distance(position: Position, place: Place) -> int:
    return len(position.track) if place == TOP else place


def race(history: History) -> dict[Player, list[float]]:
    """Return each player's progress after every move."""
    positions = [
        s.game.position for s in history.past if any(isinstance(e, ev.Move | ev.Placed | ev.Accepted) for e in s.batch)
    ]
    return {player: [0, *(p.progress(player) for p in positions)] for player in history.game.position.players}


def story(history: History, names: Names) -> list[str]:
    position = history.game.position
    played = history.game.played
    moves = [one.move for one in played]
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
        own = [one for one in played if one.move.player == player]
        lines.append(
            _(
                "%(player)s: gifts forward %(forward)d, gifts back %(back)d, fallen off %(falls)d.",
                player=names(player),
                forward=sum(one.gifts.count(Direction.FORWARD) for one in own),
                back=sum(one.gifts.count(Direction.BACKWARD) for one in own),
                falls=sum(one.move.to == SUPPLY for one in own),
            )
        )
    return lines
