"""The rules once more, as naively as possible. It shares no code with the product, and so can check it."""

from dataclasses import dataclass, field

Place = int | str


@dataclass
class Oracle:
    kinds: list[tuple[str, ...]]
    """Of each space, from the first."""
    players: list[str]
    rings: dict[int, str] = field(default_factory=dict)
    pawns: dict[int, str] = field(default_factory=dict)
    top: dict[str, int] = field(default_factory=dict)
    turn: int = 0
    gift: int | None = None
    """The space of the pawn that owes a move."""

    @property
    def player(self) -> str:
        return self.players[self.turn % len(self.players)]

    @property
    def winner(self) -> str | None:
        return next((player for player, count in self.top.items() if count == 3), None)

    @property
    def goes_back(self) -> bool:
        return self.gift is not None and self.rings[self.gift] != self.player

    def pawns_of(self, player: str) -> list[int]:
        """0 stands for those that wait."""
        out = sorted(space for space in self.pawns if self.pawns[space] == player)
        return [0, *out] if len(out) + self.top.get(player, 0) < 4 else out

    def movable(self) -> list[int]:
        return [self.gift] if self.gift else self.pawns_of(self.player)

    def walk(self, origin: int, kind: str, *, back: bool, overlook: int = 0) -> Place | None:
        """Space by space to a free one of that kind, past as many as the player `overlook`s."""
        space = origin
        while True:
            space += -1 if back else 1
            if space < 1:
                return 0
            if space > len(self.kinds):
                return None
            if kind in self.kinds[space - 1] and space not in self.pawns:
                if overlook == 0:
                    return "top" if len(self.kinds[space - 1]) == 2 else space
                overlook -= 1

    def target(self, origin: int, kind: str) -> Place | None:
        return self.walk(origin, kind, back=self.goes_back)

    def move(self, origin: int, to: Place) -> None:
        """The pawn of the player who is due comes to rest."""
        player = self.player
        self.pawns.pop(origin, None)
        if to == "top":
            self.top[player] = self.top.get(player, 0) + 1
        elif to:
            self.pawns[int(to)] = player
        self.gift = int(to) if to in self.rings else None
        if self.gift is None:
            self.turn += 1

    def fault(self, origin: int, to: Place, kind: str) -> str:
        """What is wrong with a move of the right pawn that does not end on its target."""
        if (to != "top" and int(to) < origin) != self.goes_back:
            return "wrong_direction"
        return "wrong_kind" if isinstance(to, int) and to and kind not in self.kinds[to - 1] else "skipped_space"
