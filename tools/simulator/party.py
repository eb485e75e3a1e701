"""One game, as what lies on the table and what hides it, moment by moment."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tools.simulator.tables import CUSTOMS, Family
from tools.studio import script
from tools.studio.glyphs import KINDS
from tools.studio.layouts import Layout
from tools.studio.oracle import Oracle, Place
from tools.studio.paint import Rng

_DECK = 12
_LEAST_SPREAD = 0.4
"""The least standard deviation of a duration's logarithm."""
_STANDS_FOR = 15.0
"""Seconds for which a call counts as being about a slip that the table has not mended yet."""
MOST_MOVES = 400
"""Some rings let nobody win."""

Carry = tuple[str, Place, Place]
"""Whose pawn goes from where to where."""


@dataclass(frozen=True, eq=False)
class Laid:
    """A card on the pile. Corners count around it."""

    face: tuple[str, ...]
    held_by: int | None
    """The corner under the fingers as it landed."""
    turn: float
    """Degrees from its first corner to the cake."""
    moved_only: bool = False


@dataclass(frozen=True)
class Moment:
    seconds: float
    pawns: dict[int, str]
    top: tuple[str, ...]
    rings: dict[int, str]
    card: Laid | None
    board_hidden: bool = False
    pile_hidden: bool = False
    covered: frozenset[int] = frozenset()
    """Spaces under a hand that lies still."""
    toppled: int | None = None
    smudge: int | None = None
    view_lost: bool = False


@dataclass
class Slip:
    name: str
    player: str
    to: Place
    t: float
    card: "Draw | None"
    until: float = np.inf


@dataclass
class Draw:
    kind: str
    t: float = np.inf
    """When it was laid, if ever."""


def _space(place: Place | None) -> int:
    """Return the place if it is a space, and else 0."""
    return place if isinstance(place, int) else 0


@dataclass
class Party:
    rng: Rng
    layout: Layout
    table: Family
    view: str = ""
    """How well the camera sees the cards."""
    t: float = 0.0
    moments: list[Moment] = field(default_factory=list)
    habits: list[tuple[float, str]] = field(default_factory=list)
    slips: list[Slip] = field(default_factory=list)
    draws: list[Draw] = field(default_factory=list)
    moves: list[float] = field(default_factory=list)
    turns: list[tuple[float, dict[int, str], dict[str, int]]] = field(default_factory=list)
    """Those after which the board was left in view: when each ended, with the pawns on the track and on top."""

    def __post_init__(self) -> None:
        self.game = Oracle(self.layout.kinds, list(self.table.players))
        self._pawns: dict[int, str] = {}
        self._top: list[str] = []
        self._card: Laid | None = None
        self._smudge: int | None = None
        repeats = self.rng.random() < 0.3
        self._faces = [tuple(map(str, self.rng.choice(KINDS, 4, replace=repeats))) for _ in range(_DECK)]
        self._deck: list[int] = list(self.rng.permutation(_DECK))
        self._hurried = False
        self._put_off: list[Carry] = []
        """Carries that the game has had, and that the next hand makes."""
        self._blocked_until = 0.0

    def _does(self, habit: str, rate: float | None = None) -> bool:
        if does := self.rng.random() < (self.table.rates[habit] if rate is None else rate):
            self.habits.append((self.t, habit))
        return bool(does)

    def _pass(self, low: float, high: float, *, paced: bool = True, **view: object) -> None:
        """Let time pass. It is log-normal around the middle of the range, and often falls outside it."""
        middle = (low + high) / 2
        spread = max(_LEAST_SPREAD, np.log(high / middle))
        seconds = self.rng.lognormal(np.log(middle), spread) * (self.table.pace if paced else 1)
        view |= {"smudge": self._smudge, "view_lost": self.t < self._blocked_until}
        state = dict(self._pawns), tuple(self._top), dict(self.game.rings), self._card
        self.moments.append(Moment(seconds, *state, **view))  # type: ignore[arg-type]
        self.t += seconds

    def _rest(self, low: float = 0.6, high: float = 2.0, *, paced: bool = True) -> None:
        self._pass(low, high, paced=paced)

    def _reach(self, *carries: Carry) -> None:
        """A hand comes over the board and carries pawns. Its arm may hide the pile."""
        over_the_pile = bool(self.rng.random() < 0.25)
        self._pass(0.6, 1.2, board_hidden=True, pile_hidden=over_the_pile)
        carries, self._put_off = (*self._put_off, *carries), []
        for player, origin, to in carries:
            if origin == "top":
                self._top.remove(player)
            self._pawns.pop(origin, None)  # type: ignore[arg-type]
            if to == "top":
                self._top.append(player)
            elif to:
                self._pawns[int(to)] = player
        self._pass(0.4, 0.8, board_hidden=True, pile_hidden=over_the_pile)

    def _near(self, space: int, spacings: float) -> list[int]:
        gaps = np.linalg.norm(self.layout.xy - self.layout.xy[space - 1], axis=1) / self.layout.pitch
        return list((np.flatnonzero(gaps < spacings) + 1).tolist())

    def _free(self, spaces: list[int]) -> list[int]:
        return [space for space in spaces if space not in self._pawns and 0 < space <= len(self.layout.kinds) - 2]

    def _pick(self, options: list[int]) -> int:
        return options[self.rng.integers(len(options))]

    def _draw_rings(self) -> None:
        deeds = script.draw_rings(self.rng, self.layout, self.table.players, ())
        if self._does("rings drawn in one go"):
            deeds.sort(key=lambda deed: self.table.players.index(deed.player))
        clean = sorted(set(self._free(self._near(1, 99))) - {deed.to for deed in deeds})
        smudged_at = self.rng.integers(len(deeds)) if clean and self._does("smudge") else None
        self._rest(2, 3)
        for index, deed in enumerate(deeds):
            if index == smudged_at:
                self._smudge = self._pick(clean)
                self._reach()
                self._rest()
            self._pass(1, 2, board_hidden=True)
            self.game.rings[int(deed.to)] = deed.player
            self._rest()

    def _lay(self, draw: Draw, face: tuple[str, ...], corner: int, player: str, *, hand_stays: bool) -> None:
        custom, rng = CUSTOMS[self.table.custom], self.rng
        signed = (corner + int(rng.integers(1, 4))) % 4 if custom.contrary else corner
        if self._does("card laid down by another corner", custom.regrips):
            signed = (corner + int(rng.integers(1, 4))) % 4
        pinches = rng.random() < custom.pinches and not (custom.odd_one_out and player == self.table.players[-1])
        # Laid anyhow, a card is as often slid off the palm as held by some other corner.
        held_by = signed if pinches else int(rng.integers(4)) if custom.deck == "seen" and rng.random() < 0.7 else None
        points = rng.random() < custom.points
        if not points:
            self.habits.append((self.t, "card laid anyhow"))
        turn = 90 * signed + rng.uniform(-22, 22) if points else rng.uniform(0, 360)
        arm = hand_stays or bool(rng.random() < 0.4)
        self._pass(0.4, 0.8, pile_hidden=True, board_hidden=arm)
        self._card, draw.t = Laid(face, held_by, turn), self.t
        self._pass(0.4, 0.8, pile_hidden=True, board_hidden=arm)
        self._pass(0.5, 1.5, board_hidden=hand_stays)

    def _draw(self) -> tuple[Draw, Callable[[bool], None]]:
        """The card, and how to lay it."""
        if not self._deck:
            self._deck, self._card = list(self.rng.permutation(_DECK)), None
            self._pass(1, 2, pile_hidden=True, board_hidden=self._hurried)
            self._rest(2, 4)
        face, corner, player = self._faces[self._deck.pop()], int(self.rng.integers(4)), self.game.player
        self.draws.append(draw := Draw(face[corner]))
        if self._does("card kept out of view"):
            return draw, lambda hand_stays: self._pass(1.5, 3, board_hidden=hand_stays)
        return draw, lambda hand_stays: self._lay(draw, face, corner, player, hand_stays=hand_stays)

    def _fidget(self, *, may_go_unnoticed: bool = False) -> None:
        """Act out what may happen at any time."""
        on_track = sorted(self._pawns)
        if self._card and self._does("pile straightened", self.table.rates["pile straightened"] / 2):
            self._pass(0.8, 2, pile_hidden=True)
            held_by = int(self.rng.integers(4)) if self.rng.random() < 0.2 else None
            self._card = Laid(self._card.face, held_by, self._card.turn + self.rng.normal(0, 15), moved_only=True)
            self._rest()
        if self._card and self._does("held out: the top card is picked up and laid back anyhow"):
            self._pass(2, 4, pile_hidden=True)
            self._card = Laid(self._card.face, int(self.rng.integers(4)), self.rng.uniform(0, 360))
            self._rest()
        if self._does("a break for cake", self.table.rates["a break for cake"] / 2):
            self._rest(10, 40, paced=False)
        if not on_track:
            return
        space = self._pick(on_track)
        player, beside = self._pawns[space], self._free(self._near(space, 1.4))
        if beside and self._does("pawn brushed by a sleeve", self.table.rates["pawn brushed by a sleeve"] / 2):
            # A hand that carries pawns along a row often pushes them the same way.
            to = space + 1 if space + 1 in beside and self.rng.random() < 0.4 else self._pick(beside)
            if may_go_unnoticed and to not in self.game.rings and self._does("a brushed pawn stays", 0.05):
                self._reach((player, space, to))
                self.game.pawns[to] = self.game.pawns.pop(space)
                self._rest()
                return
            self._stray((player, space, to))
        if self._does("somebody fiddles with a pawn", self.table.rates["somebody fiddles with a pawn"] / 2):
            self._stray(
                (player, space, 0 if self.rng.random() < 0.7 else self._pick(self._free(self._near(space, 99))))
            )
        if len(on_track) > 1 and self._does("held out: a sleeve sweeps two pawns aside"):
            self._sweep(space, min(set(on_track) - {space}, key=lambda other: abs(other - space)))
        if self._does("pawn toppled", self.table.rates["pawn toppled"] / 2):
            self._reach()
            self._pass(1, 6, toppled=space)
            self._reach()
            self._rest()

    def _stray(self, *carries: Carry) -> None:
        """Pawns are moved for no good reason, and then put back one by one."""
        self._reach(*carries)
        for player, origin, to in carries:
            self._rest(0.3, 2.8, paced=False)
            self._reach((player, to, origin))
        self._rest()

    def _sweep(self, *spaces: int) -> None:
        carries: list[Carry] = []
        for space in spaces:
            if beside := [to for to in self._free(self._near(space, 2.2)) if to not in [c[2] for c in carries]]:
                carries.append((self._pawns[space], space, self._pick(beside)))
        self._stray(*carries)

    def _hesitate(self, origin: int, kind: str) -> None:
        """What a player may do between the card and the move."""
        game, player = self.game, self.game.player
        ahead = self._free(list(range(origin + 1, origin + 8)))
        if self._does("thinks after drawing, hands off"):
            self._rest(2, 10, paced=False)
        if self._does("thinks with a hand over the board"):
            self._reach()
            self._pass(7, 12, paced=False, covered=frozenset(self._near(self._pick(self._near(1, 99)), 2.6)))
        if ahead and self._does("finger on a pawn tried elsewhere"):
            to = self._pick(ahead)
            self._reach((player, origin, to))
            self._pass(1, 4, covered=frozenset(self._near(to, 1.6)))
            self._reach((player, to, origin))
        others = [(o, end) for o in game.movable() if o != origin and isinstance(end := game.target(o, kind), int)]
        if others and self._does("another pawn tried first"):
            other, to = others[self.rng.integers(len(others))]
            self._reach((player, other, to))
            self._rest(0.7, 3)
            self._reach((player, to, other))
            self._rest(0.01, 1)
        has_a_spare = origin and 0 in game.pawns_of(player) and self._free([_space(game.target(origin, kind))])
        if has_a_spare and self._does("held out: a spare pawn marks the target"):
            self._stray((player, 0, has_a_spare[0]))
        if origin and self._does("pawn held in the hand"):
            self._reach((player, origin, 0))
            self._rest(0.5, 3, paced=False)
            self._pass(0.3, 0.6, board_hidden=True)
            self._pawns[origin] = player
        for habit, spaces in (("hops along, counting", ahead[:2]), ("pawn parked", ahead[-1:])):
            for to in spaces if spaces and self._does(habit) else ():
                self._reach((player, origin, to))
                self._rest(0.1, 0.5, paced=False)
                self._pass(0.3, 0.6, board_hidden=True)
                self._pawns.pop(to)
                self._pawns |= {origin: player} if origin else {}

    def _show_off(self, origin: int) -> None:
        player = self.game.player
        if self._top.count(player) == 2 and self._does("third pawn shown on top"):
            self._reach((player, origin, "top"))
            self._rest(0.6, 1.2, paced=False)
            self._reach((player, "top", origin))
            self._rest()

    def _slips(self, origin: int, kind: str) -> dict[str, tuple[str, int, Place | None]]:
        """Each slip that could be made now: whose pawn goes from where to where."""
        game, player = self.game, self.game.player
        back, other = game.goes_back, str(self.rng.choice([k for k in KINDS if k != kind]))
        seats_on = 1 if game.gift or self.rng.random() < 0.5 else self.rng.integers(1, len(game.players))
        following = game.players[(game.turn + seats_on) % len(game.players)]
        theirs = self._pick(game.pawns_of(following))
        jumps_in = following, theirs, game.walk(theirs, kind, back=False)
        slips = {
            "wrong kind": (player, origin, game.target(origin, other)),
            "skipped space": (player, origin, game.walk(origin, kind, back=back, overlook=1)),
            "forgotten gift" if game.gift else "out of turn": jumps_in,
        }
        if game.gift:
            slips["wrong direction"] = player, origin, game.walk(origin, kind, back=not back)
        if game.gift and (own := [space for space in game.pawns_of(player) if space != origin]):
            wrong = self._pick(own)
            slips["gift with the wrong pawn"] = player, wrong, game.walk(wrong, kind, back=False)
        right = _space(game.target(origin, kind))
        if anywhere := self._free(self._near(right, 1.6 if self.rng.random() < 0.5 else 99)) if right else []:
            slips["any other space"] = player, origin, self._pick(anywhere)
        if back:
            slips["wrong fall"] = player, origin, 0
        elif origin > len(game.kinds) - 8:
            slips["wrong step onto the top"] = player, origin, "top"
        return slips

    def _slip(self, origin: int, draw: Draw) -> tuple[Slip, int] | None:
        game = self.game
        for name, (player, start, to) in self._slips(origin, draw.kind).items():
            lawful = player == game.player and start in game.movable() and to == game.target(start, draw.kind)
            if to is not None and to != start and not lawful and self.rng.random() < self.table.rates[name]:
                name = "wrong fall" if to == 0 else "wrong step onto the top" if to == "top" else name
                return Slip(name, player, to, self.t, draw), start
        return None

    def _make_slip(self, slip: Slip, start: int, right: Carry, lay: Callable[[], None]) -> None:
        """Make a slip, and then let it stand or mend it."""
        game, back = self.game, (slip.player, slip.to, start)
        self._reach((slip.player, start, slip.to))
        slip.t = self.t
        self.slips.append(slip)
        lay()
        if self._does("a slip stands", 0.6 if slip.name == "forgotten gift" else self.table.lets_stand):
            due, slip.until = (game.turn, game.gift), self.t + _STANDS_FOR
            game.turn, game.gift = game.players.index(slip.player), None
            game.move(start, slip.to)
            if slip.name == "out of turn" and self._does("the turn is kept", 0.3):
                game.turn, game.gift = due
            return
        if self._does("slip mended after the next card"):
            self._put_off, slip.until = [back, right], self.t + _STANDS_FOR
            game.move(*right[1:])  # type: ignore[arg-type]
            self._rest()
            return
        self._rest(3, 7)
        slip.until = self.t
        if slip.to and self._does("pawn lifted on its way back"):
            self._reach((slip.player, slip.to, 0))
            self._rest(0.5, 3, paced=False)
            back = slip.player, 0, start
        if self._does("a slip mended straight", 0.5):
            self._reach(back, right)
        else:
            self._reach(back)
            self._rest()
            if self._does("card drawn anew after a slip"):
                self._move()
                return
            self._reach(right)
        game.move(*right[1:])  # type: ignore[arg-type]

    def _move(self) -> None:
        game, player, rng = self.game, self.game.player, self.rng
        draw, lay = self._draw()
        origins = [origin for origin in game.movable() if game.target(origin, draw.kind) is not None]
        origin = origins[-1] if rng.random() < 0.6 else self._pick(origins)
        to = game.target(origin, draw.kind)
        assert to is not None
        is_ahead = bool(self._put_off)
        late = not (self._hurried or is_ahead) and self._does("card laid after the move", self.table.late[player])

        def lay_late() -> None:
            if late:
                self._rest(*((0.7, 2.0) if self._does("late card takes a while") else (0.1, 0.7)))
                lay(False)

        if late:
            self._rest(0.8, 1.5)
        else:
            lay(self._hurried or self._does("hand over the board while the card is turned"))
        if is_ahead and (len(self._put_off) > 1 or not game.gift):
            self._reach()
            self._rest()
        if not (late or self._hurried or self._put_off):
            self._fidget()
            self._hesitate(origin, draw.kind)
        if slipped := None if self._hurried and game.gift else self._slip(origin, draw):
            self._make_slip(*slipped, (player, origin, to), lay_late)
            return
        early = "gift's card" if to in game.rings else "next card"
        if not (late or self._put_off or to == "top") and self._does(f"{early} drawn before the pawn is moved"):
            self._put_off = [(player, origin, to)]
        else:
            self._carry_out(player, origin, to)
            lay_late()
        game.move(origin, to)

    def _carry_out(self, player: str, origin: int, to: Place) -> None:
        if to == "top" and self._does("rest on the goal"):
            goal = len(self.layout.kinds) - int(self.rng.integers(2))
            self._reach((player, origin, goal))
            self._rest(0.5, 2.5)
            origin = goal
        self._reach((player, origin, to))

    def play(self, most_moves: int) -> "Party":
        game = self.game
        self._draw_rings()
        while not game.winner and len(self.moves) < most_moves:
            if self._does("somebody stands in front of the camera"):
                self._blocked_until = self.t + self.rng.lognormal(np.log(8), 0.6)
            self._move()
            self.moves.append(self.t)
            self._hurried = self._does("chain without letting go" if game.gift else "next player does not wait")
            if not (game.gift or self._hurried or self._put_off):
                self.turns.append((self.t, dict(game.pawns), dict(game.top)))
            if not (self._hurried or self._put_off or game.winner):
                self._rest(*((0.1, 0.6) if self._does("next card is ready at once") else (0.6, 2.0)))
                self._fidget(may_go_unnoticed=not game.gift)
                self._show_off(game.movable()[-1])
        if self._put_off:
            self._reach()
        self._rest(6, 8)
        return self
