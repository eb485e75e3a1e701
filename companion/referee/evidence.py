"""How likely a reading of the board is, for any way that the pawns might stand.

This is the border between an observation's indices, which count from 0, and the game's spaces, which count from 1.
"""

from functools import cached_property

import numpy as np

from common.names import PAWNS_EACH
from companion.game.carries import Carry
from companion.referee.state import Standing
from companion.rules.terms import SUPPLY, TOP, Place, Player, Position
from vision.chances import LIKELY, SURE, count_distribution
from vision.observations import UNSEEN, BoardObservation
from vision.types import Array

_SHARPNESS = 1.9
"""The reader learned on far harder pictures than a game's, so its log-odds are too timid by this factor."""
_FLOOR = -15.0
"""No single space has a lower log-likelihood. This is the clutter term: any pawn may be missed or invented."""
_WEAK_FLOOR = -5.0
"""The same for a count on top, where pawns hide each other, and for a frame that is pieced together after damage."""
_OTHER_COLOUR = 0.02
"""The least share of a pawn's probability that goes to each other player."""
_MASKED = 0.3
"""Where a pawn may be masked, this share of the belief goes to what was there before."""
_REMEMBERED = 0.97
"""Where a space looks as it once did, this share of the belief goes to what it held then."""
_CHANGED_ODDS = 8.0
"""The odds of a pawn rise by this factor on an empty space that no longer looks as it did."""
_REMEMBERED_LOOKS = 4
"""Several looks of each space are remembered, since a shadow comes and goes."""
_HINTED = -3.5
"""A pawn is looked for wherever its log-likelihood is at least this, against an empty space."""


def _labels(standing: Standing, position: Position) -> Array:
    """Return for each space 0 if it is empty, else its pawn's column in an observation."""
    labels = np.zeros(len(position.track), int)
    for space, player in standing.pawns:
        labels[space - 1] = 1 + position.players.index(player)
    return labels


def _top_counts(board: BoardObservation, goals: Array) -> Array:
    """Return the distribution of each player's count on top. A pawn that rests on a goal counts as on top."""
    return count_distribution(np.vstack([board.on_top, board.pawns[goals]])[:, 1:], PAWNS_EACH + 1)


def _under_a_hand(board: BoardObservation) -> Array:
    return np.asarray(board.covered & ~board.outside)


def _log_odds(chances: Array, floor: float) -> Array:
    return np.maximum(_SHARPNESS * np.log(chances / chances.max(axis=1, keepdims=True) + 1e-9), floor)


class Evidence:
    """One reading. Log-likelihoods are relative to whatever the picture suggests most, so none is above 0."""

    def __init__(self, board: BoardObservation, position: Position, pawns: Array, top: Array, floor: float) -> None:
        self.board, self._position, self._chances, self._top_chances = board, position, pawns, top
        self._players = players = position.players
        self._log_pawns = _log_odds(pawns, floor) * ~board.covered[:, None]
        self._log_top = _log_odds(top, _WEAK_FLOOR) * (board.top_appearance != UNSEEN)
        self._empty = float(self._log_pawns[:, 0].sum())
        gains = self._log_pawns[:, 1:] - self._log_pawns[:, :1]
        self._gains = {player: [0.0, *column] for player, column in zip(players, gains.T.tolist(), strict=True)}
        self._tops = dict(zip(players, self._log_top.tolist(), strict=True))
        self._fits: dict[Standing, float] = {}
        self._carries: dict[Standing, list[Carry]] = {}
        self._seen: dict[Standing, Standing] = {}

    def fit(self, standing: Standing) -> float:
        """Return the log-likelihood of the reading if the pawns stand like this."""
        if (known := self._fits.get(standing)) is None:
            on_track = sum(self._gains[player][space] for space, player in standing.pawns)
            known = self._fits[standing] = self._empty + on_track + self._fit_on_top(standing)
        return known

    def _fit_on_top(self, standing: Standing) -> float:
        return float(sum(row[standing.top.count(player)] for player, row in self._tops.items()))

    def fit_where_unchanged(self, standing: Standing, earlier: BoardObservation) -> float:
        """Return the part of the fit that comes from what looks just as it did in the earlier reading."""
        same = self.board.appearance == earlier.appearance
        on_track = float(self._log_pawns[same, _labels(standing, self._position)[same]].sum())
        return on_track + self._fit_on_top(standing) * (self.board.top_appearance == earlier.top_appearance)

    def looks_like(self, other: "Evidence") -> bool:
        one, two = self.board, other.board
        return one is two or (
            one.top_appearance == two.top_appearance and bool((one.appearance == two.appearance).all())
        )

    def _gain(self, standing: Standing, carry: Carry) -> float:
        """Return how much better the pawns fit after this carry."""
        gains, left = self._gains[carry.player], self._gains[carry.player][int(carry.origin)]
        if carry.to != TOP:
            return float(gains[carry.to] - left)
        row, count = self._tops[carry.player], standing.top.count(carry.player)
        return float(row[count + 1] - row[count] - left)

    @cached_property
    def _hinted(self) -> dict[Player, list[Place]]:
        return {
            player: [
                SUPPLY,
                TOP,
                *(s for s, gain in enumerate(gains) if s and gain > _HINTED and not self.is_hidden(s)),
            ]
            for player, gains in self._gains.items()
        }

    def is_plain(self, standing: Standing) -> bool:
        """Return whether the picture shows just these pawns, with no hint of another."""
        hints = ((space, player) for player, places in self._hinted.items() for space in places[2:])
        return self.fit(standing) > -1 and all(hint in standing.pawns for hint in hints)

    def carries(self, standing: Standing) -> list[Carry]:
        """Return every way to carry one pawn that the picture speaks for, lawful or not."""
        if standing not in self._carries:
            taken = {space for space, _ in standing.pawns}
            tried = (
                Carry(player, origin, to)
                for player, places in self._hinted.items()
                for origin in standing.origins(player)
                if origin == SUPPLY or self._gains[player][origin] < -_HINTED
                for to in places
                if to not in taken and to != origin
            )
            self._carries[standing] = [carry for carry in tried if self._gain(standing, carry) > 0]
        return self._carries[standing]

    def chance(self, space: int, player: Player | None) -> float:
        return float(self._chances[space - 1, 1 + self._players.index(player) if player else 0])

    def is_hidden(self, place: Place) -> bool:
        if place == TOP:
            return self.board.top_appearance == UNSEEN
        return place != SUPPLY and bool(self.board.covered[place - 1])

    @cached_property
    def is_partly_covered(self) -> bool:
        return bool(_under_a_hand(self.board).any())

    def shows(self, standing: Standing, carry: Carry) -> bool:
        """Return whether the picture itself has this player's pawns upright where they are, the carried one plainly."""
        board, spaces = self.board, [space - 1 for space, owner in standing.pawns if owner == carry.player]
        if carry.to != TOP and carry.to != SUPPLY and board.pawns[carry.to - 1, 0] > 1 - SURE:
            return False
        is_there = (board.pawns[:, 0] < SURE) | (board.occluded > LIKELY) | board.covered
        return bool((is_there & ~board.toppled)[spaces].all())

    @cached_property
    def sighted(self) -> list[tuple[int, Player]]:
        """The pawns that the picture suggests on the track, the clearest first."""
        columns, order = self._chances.argmax(axis=1), np.argsort(-self._chances.max(axis=1), kind="stable")
        shown = order[(columns[order] > 0) & ~self.board.covered[order]]
        return [(index + 1, self._players[columns[index] - 1]) for index in shown.tolist()]

    def rivals(self, standing: Standing) -> list[Standing]:
        """Return the other ways that the pawns may stand, on the three spaces that are least plain."""
        standings = [standing]
        for index in np.argsort(self._chances.max(axis=1))[:3].tolist():
            labels = [None, *self._players]
            options = [label for label, fit in zip(labels, self._log_pawns[index], strict=True) if fit > _FLOOR / 2]
            standings += [
                Standing(frozenset({pawn for pawn in one.pawns if pawn[0] != index + 1} | set(pawn)), one.top)
                for one in standings
                for pawn in ([(index + 1, label)] if label else [] for label in options)
            ]
        possible = (
            one for one in dict.fromkeys(standings) if all(one.on_the_cake(p) <= PAWNS_EACH for p in self._players)
        )
        return [one for one in possible if one != standing]

    def as_seen(self, standing: Standing) -> Standing:
        """Return the pawns where the picture has them, four of a colour at most; what is hidden stays as it was."""
        if standing in self._seen:
            return self._seen[standing]
        counts = zip(self._players, self._top_chances.argmax(axis=1).tolist(), strict=True)
        top = standing.top if self.is_hidden(TOP) else tuple(sorted(p for p, count in counts for _ in range(count)))
        pawns, owners = set(), list(top)
        for space, player in self.sighted + sorted(pawn for pawn in standing.pawns if self.is_hidden(pawn[0])):
            if owners.count(player) < PAWNS_EACH:
                pawns.add((space, player))
                owners.append(player)
        return self._seen.setdefault(standing, Standing(frozenset(pawns), top))


class Memory:
    """Remembers what each space held when it last looked so, by the word of a game that agreed with the picture.

    This keeps one stubborn misreading from stopping the game, and makes a correction stick.
    """

    def __init__(self, position: Position, is_near: Array) -> None:
        self._position, self._is_near = position, is_near
        self._goals = np.array([space.is_goal for space in position.track])
        self._looks = np.full((len(position.track), _REMEMBERED_LOOKS), UNSEEN - 1)
        self._labels = np.zeros_like(self._looks)
        """The latest first."""
        self._top: tuple[Player, ...] = ()
        self._top_clutter: int | None = None
        self._top_bias = np.zeros(len(position.players), int)

    def keep(self, board: BoardObservation, standing: Standing, *, vouched: bool) -> None:
        """Remember the spaces on which picture and game agree, or all of them if somebody `vouched` for the game."""
        labels = _labels(standing, self._position)
        agreed = (board.pawns[np.arange(len(labels)), labels] > 1 - _MASKED) | vouched
        self._keep(board, labels, agreed & ~board.covered)
        if board.top_appearance != UNSEEN:
            counts = [standing.top.count(player) for player in self._position.players]
            self._top, self._top_clutter = standing.top, board.top_clutter
            self._top_bias = counts - _top_counts(board, self._goals).argmax(axis=1)

    def keep_empty(self, board: BoardObservation, spaces: list[int]) -> None:
        """These spaces hold no pawn, whatever the reader says."""
        numbers = np.arange(1, len(self._goals) + 1)
        self._keep(board, 0 * numbers, np.isin(numbers, spaces))

    def _keep(self, board: BoardObservation, labels: Array, which: Array) -> None:
        other = which & (self._looks[:, 0] != board.appearance)
        for table in (self._looks, self._labels):
            table[other, 1:] = table[other, :-1]
        self._looks[which, 0], self._labels[which, 0] = board.appearance[which], labels[which]

    def weigh(self, board: BoardObservation, standing: Standing, *, patched: bool) -> Evidence:
        """Return a reading as evidence. `standing` is where the record has the pawns."""
        pawns, labels = board.pawns.copy(), _labels(standing, self._position)
        spaces, one_hot = np.arange(len(labels)), np.eye(pawns.shape[1])
        pawns[:, 1:] = np.maximum(pawns[:, 1:], _OTHER_COLOUR * (1 - pawns[:, :1]))
        # A pawn behind a taller one, lying on its side or half off its space may well still be there.
        masked = ((labels > 0) & (board.occluded > LIKELY) & (pawns[:, 0] > LIKELY)) | board.untidy
        # Beside a hand, a fingertip may pass for a pawn.
        masked |= self._is_near[_under_a_hand(board)].any(axis=0)
        pawns[masked] = (1 - _MASKED) * pawns[masked] + _MASKED * one_hot[labels[masked]]
        matches = self._looks == board.appearance[:, None]
        known, remembered = matches.any(axis=1), self._labels[spaces, matches.argmax(axis=1)]
        # A pawn that lies on its side shows where it has fallen, and not where it belongs.
        known, remembered = known | board.toppled, np.where(board.toppled, labels, remembered)
        changed = ~known & ~masked & (self._looks[:, 0] > UNSEEN) & (self._labels[:, 0] == 0) & (labels == 0)
        pawns[changed, 1:] = np.maximum(_CHANGED_ODDS * pawns[changed, 1:], _OTHER_COLOUR / 2)
        pawns[known] = (1 - _REMEMBERED) * pawns[known] + _REMEMBERED * one_hot[remembered[known]]
        pawns[self._goals] = one_hot[0]
        # In a picture with no colour all owners tie, and the record decides.
        pawns[spaces, labels] *= 1 + 1e-6
        pawns /= pawns.sum(axis=1, keepdims=True)
        return Evidence(board, self._position, pawns, self._weigh_top(board), _WEAK_FLOOR if patched else _FLOOR)

    def _weigh_top(self, board: BoardObservation) -> Array:
        """Pawns crowd on top and hide each other, so what was miscounted before may be miscounted still.

        Something new there may be a pawn that was not made out; with nothing new, a higher count is doubted.
        """
        counts = _top_counts(board, self._goals)
        if self._top_clutter is None:
            return counts
        grown, top = board.top_clutter > self._top_clutter, counts / 2
        on_goal = board.pawns[self._goals, 1:].sum(axis=0) > 1 / 2
        for seat, (row, player) in enumerate(zip(top, self._position.players, strict=True)):
            np.add.at(row, np.clip(np.arange(PAWNS_EACH + 1) + self._top_bias[seat], 0, PAWNS_EACH), counts[seat] / 2)
            if grown or not on_goal[seat]:
                row *= 1 - _MASKED
                row[min(self._top.count(player) + grown, PAWNS_EACH)] += _MASKED
        return top
