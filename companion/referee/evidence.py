"""What a reading says about where the pawns stand, weighed against what the table looked like before.

This is the border between a reading's indices, which count from 0, and the game's spaces, which count from 1.
"""

from dataclasses import dataclass, replace

import numpy as np

from companion.referee.tuning import Chance
from companion.rules.terms import PAWNS_EACH, SUPPLY, TOP, Place, Player, Position
from vision.locating.reference import Reference
from vision.pieces.changes import SpaceChanges, TopChanges
from vision.pieces.reading import Reading
from vision.types import Array

_FLOOR, _TOP_FLOOR = 1e-3, 0.04
"""No single space, and no count on top, weighs more than these odds."""
_MASKED, _REMEMBERED, _TOP_REMEMBERED = 0.3, 0.97, 0.2
"""The share of belief that goes to what was there before: where a pawn may be masked, where a space looks as it
did, and on top. Measured."""
_ARRIVED = 3.0
"""The odds for a likely pawn on a space that was seen empty and looks different now. Judged."""


def _labels(position: Position) -> Array:
    """For each space 0 if it is empty, else its pawn's column in a reading."""
    labels = np.zeros(len(position.track), int)
    for space, player in position.pawns.items():
        labels[space - 1] = 1 + position.players.index(player)
    return labels


@dataclass(frozen=True)
class Evidence:
    players: tuple[Player, ...]
    pawns: Array
    """(spaces, 1 + players), as in a reading."""
    top: Array
    """(players, 5), as in a reading."""
    hidden: Array
    top_hidden: bool
    untidy: Array
    """Spaces with a toppled or straddling pawn nearby."""
    untouched: Array
    """Spaces that look just as they did."""
    on_trust: frozenset[Player]
    """Players with a pawn that is only remembered, or was vouched for, where the camera sees none."""

    def chance(self, space: int, player: Player | None) -> float:
        return float(self.pawns[space - 1, 1 + self.players.index(player) if player else 0])

    def is_hidden(self, place: Place) -> bool:
        return self.top_hidden if place == TOP else place != SUPPLY and bool(self.hidden[place - 1])

    def is_tidy(self, space: int) -> bool:
        return not (self.untidy[space - 1] or self.hidden[space - 1])

    def holds(self, space: int, player: Player) -> bool:
        return self.chance(space, player) >= 1 - Chance.POSSIBLE

    def is_clear(self, space: int, player: Player | None) -> bool:
        """Whether the space is surely empty, or surely holds a pawn and most likely this player's."""
        empty = self.chance(space, None)
        return (
            empty > Chance.CERTAIN
            if player is None
            else (empty < 1 - Chance.CERTAIN and self.chance(space, player) > Chance.OWNER)
        )

    def stayed(self, space: int, player: Player) -> bool:
        return bool(self.untouched[space - 1]) and self.is_clear(space, player)

    def on_top_at_least(self, player: Player, count: int) -> float:
        return float(self.top[self.players.index(player), count:].sum())

    def objections(self, position: Position) -> set[Player]:
        """The players whose pawns the picture shows to be elsewhere. A pawn on top may hide behind another."""
        labels = _labels(position)
        wrong = np.flatnonzero((self.pawns[np.arange(len(labels)), labels] < Chance.POSSIBLE) & ~self.hidden)
        columns = {*labels[wrong], *self.pawns[wrong].argmax(axis=1)} - {0}
        surplus = {p for p in self.players if self.on_top_at_least(p, position.top.get(p, 0) + 1) > 1 - Chance.POSSIBLE}
        return {self.players[column - 1] for column in columns} | surplus

    def cost(self, position: Position) -> float:
        """How much less likely, in nats, the position is than whatever the picture suggests."""
        labels = _labels(position)
        odds = self.pawns[np.arange(len(labels)), labels] / self.pawns.max(axis=1)
        tops = [row[min(position.top.get(p, 0), 4)] / row.max() for p, row in zip(self.players, self.top, strict=True)]
        return float(-np.log(np.maximum(odds[~self.hidden], _FLOOR)).sum() - np.log(np.maximum(tops, _TOP_FLOOR)).sum())

    def as_seen(self, position: Position) -> Position:
        """The position with the pawns where the picture has them; what is hidden stays as it was."""
        top = {p: min(int(row.argmax()), PAWNS_EACH) for p, row in zip(self.players, self.top, strict=True)}
        pawns: dict[int, Player] = {}
        for index in np.argsort(np.where(self.hidden, 0, -self.pawns.max(axis=1))).tolist():
            column = self.pawns[index].argmax()
            player = (
                position.pawns.get(index + 1) if self.hidden[index] else self.players[column - 1] if column else None
            )
            if player and top[player] + list(pawns.values()).count(player) < PAWNS_EACH:
                pawns[index + 1] = player
        return replace(position, pawns=dict(sorted(pawns.items())), top={p: n for p, n in top.items() if n})


class Memory:
    """How each space looked when its content was last agreed on. A space that looks the same holds the same.

    This is what keeps one stubborn misreading from stopping the game, and what makes a correction stick.
    """

    def __init__(self, reference: Reference) -> None:
        self._spaces, self._top_changes = SpaceChanges(reference), TopChanges(reference)
        self._labels = np.full(len(reference.spaces_xy), -1)
        self._top: dict[Player, int] = {}
        self._top_bias: dict[Player, int] = {}

    def keep(self, reading: Reading, position: Position, *, vouched: bool) -> None:
        """Remember the spaces on which picture and position agree, or all of them if somebody `vouched` for it."""
        labels = _labels(position)
        agreed = ((reading.pawns[np.arange(len(labels)), labels] > Chance.AGREED) | vouched) & ~reading.look.covered
        self._spaces.keep(reading.look, agreed)
        self._top_changes.keep(reading.look)
        self._labels[agreed], self._top = labels[agreed], dict(position.top)
        seen = self._top_counts(reading, position).argmax(axis=1)
        self._top_bias = {
            p: position.top.get(p, 0) - int(count) for p, count in zip(position.players, seen, strict=True)
        }

    def keep_empty(self, reading: Reading, spaces: list[int]) -> None:
        """These spaces hold no pawn, whatever the reading says."""
        if spaces:
            which = np.isin(np.arange(1, len(self._labels) + 1), spaces)
            self._spaces.keep(reading.look, which)
            self._labels[which] = 0

    @staticmethod
    def _top_counts(reading: Reading, position: Position) -> Array:
        """A pawn left standing on a goal counts as on top."""
        goals = [space.is_goal for space in position.track]
        return replace(reading, on_top=np.vstack([reading.on_top, reading.pawns[goals]])).top_counts()

    def weigh(self, reading: Reading, position: Position) -> Evidence:
        look, pawns, labels = reading.look, reading.pawns.copy(), _labels(position)
        nothing = np.eye(pawns.shape[1])
        # A pawn behind a taller one, lying on its side or half off its space may well still be there.
        untidy = look.astray | look.toppled
        masked = ((labels > 0) & (look.occluded > 0.6) & (pawns[:, 0] > 0.5)) | untidy
        pawns[masked] = (1 - _MASKED) * pawns[masked] + _MASKED * nothing[labels[masked]]
        same = self._spaces.unchanged(look) & (self._labels >= 0)
        arrived = ~same & ~masked & (self._labels == 0) & (labels == 0) & (pawns[:, 0] < 0.5)
        pawns[arrived, 1:] *= _ARRIVED
        pawns[arrived] /= pawns[arrived].sum(axis=1, keepdims=True)
        pawns[same] = (1 - _REMEMBERED) * pawns[same] + _REMEMBERED * nothing[self._labels[same]]
        pawns[[space.is_goal for space in position.track]] = nothing[0]
        unseen = same & (labels > 0) & (reading.pawns[:, 0] > Chance.CERTAIN) & (look.occluded < 0.5)
        on_trust = frozenset(position.players[label - 1] for label in labels[unseen])
        top = self._weigh_top(reading, position)
        return Evidence(position.players, pawns, top, look.covered, look.top_covered, untidy, same, on_trust)

    def _weigh_top(self, reading: Reading, position: Position) -> Array:
        """Pawns crowd on top and hide each other, so what was miscounted before may be miscounted still.

        Something new there may be a pawn that was not made out; with nothing new, a higher count is doubted.
        """
        counts, one_hot = self._top_counts(reading, position), np.eye(5)
        if reading.look.top_covered:
            return one_hot[[min(position.top.get(player, 0), 4) for player in position.players]]
        goals = reading.pawns[[space.is_goal for space in position.track], 1:].sum(axis=0)
        grown, top = self._top_changes.has_grown(reading.look), 0.5 * counts
        for row, player, seen, on_goal in zip(top, position.players, counts, goals, strict=True):
            agreed = self._top.get(player, 0)
            np.add.at(row, np.clip(np.arange(5) + self._top_bias.get(player, 0), 0, 4), 0.5 * seen)
            if grown:
                row[:] = (1 - _TOP_REMEMBERED) * row + _TOP_REMEMBERED * one_hot[min(agreed + 1, 4)]
            elif grown is not None and on_goal < 0.5:
                row[:] = (1 - _TOP_REMEMBERED) * row + _TOP_REMEMBERED * one_hot[agreed]
        return top
