"""What the page "Check a photo" shows. The question is all in the address, so Back works and each answer is a link."""

from dataclasses import replace
from functools import cached_property
from urllib.parse import urlencode

from flask import request
from markupsafe import Markup

from common.errors import InputError
from companion.game.carries import Carry, carries
from companion.game.game import Game
from companion.photo_check import dispute
from companion.photo_check.check import Check
from companion.photo_check.dispute import Dispute
from companion.record import drawing
from companion.record.drawing import Marks, Way
from companion.rules import sightings
from companion.rules.terms import SUPPLY, TOP, Cards, Place, Player
from companion.web.context import kinds_in_query
from companion.words import checks, error_text
from companion.words.advice import trouble_text
from companion.words.names import Names


class CheckView:
    """The query may have these keys.

    photo    which of two photos is shown
    space    the place that is being corrected
    player   who drew the card, or whose pawn has moved
    cards    the kinds that were drawn; with `all`, no further card was
    moved    a move is judged from one photo: the pawn now stands on `to`, and came `from` there
    """

    def __init__(self, key: str, check: Check) -> None:
        asked, last = request.args, len(check.photos) - 1
        self.key, self.check, self.names = key, check, Names(check.setup)
        self.compares = last > 0
        self.photo = min(max(asked.get("photo", last, int), 0), last)
        self.sighting = check.with_all_rings(self.photo)
        self.position = self.sighting.position
        self.player, self.kinds, self.all_cards = asked.get("player"), kinds_in_query("cards"), "all" in asked
        self.picked = self._place("space") or None
        self.asks_about_a_move = "moved" in asked and not self.compares
        self.to, self.origin = (self._place(name) if self.asks_about_a_move else None for name in ("to", "from"))
        self.mistake = ""
        """Why the last tap names no move."""
        self.dispute = self._dispute()

    def _place(self, name: str) -> Place | None:
        """Read a place from the query. A goal stands for the top."""
        track, space = self.position.track, request.args.get(name, -1, int)
        if request.args.get(name) == TOP or (0 < space <= len(track) and track[space - 1].is_goal):
            return TOP
        return space if SUPPLY <= space <= len(track) else None

    @property
    def mover(self) -> Player | None:
        """Whose pawn was tapped as the one that has moved."""
        players = self.movers(self.to) if self.to is not None else []
        return players[0] if len(players) == 1 else self.player if self.player in players else None

    def movers(self, to: Place) -> list[Player]:
        return dispute.movers(self.position, to)

    def _dispute(self) -> Dispute | None:
        cards = Cards(self.kinds, complete=self.all_cards and bool(self.kinds))
        if self.compares:
            return dispute.between(self.check.sighting(0), self.check.sighting(1), cards)
        if self.to is None or self.mover is None or self.origin is None:
            return None
        try:
            return dispute.told(self.sighting, Carry(self.mover, self.origin, self.to), cards)
        except InputError as error:
            self.mistake, self.origin = error_text(error), None
            return None

    def query(self, **changes: object) -> str:
        asked = {
            "photo": self.photo,
            "player": self.player,
            "cards": ",".join(self.kinds),
            "all": self.all_cards or None,
            "moved": self.asks_about_a_move or None,
            "to": self.to,
            "from": self.origin,
        }
        return urlencode({name: value for name, value in (asked | changes).items() if value not in (None, "")})

    def link(self, **changes: object) -> str:
        return f"/check/{self.key}?{self.query(**changes)}"

    @property
    def tap_means(self) -> str:
        """The key of the query that a tap on the photo sets."""
        if not self.asks_about_a_move or self.dispute:
            return "space"
        return "from" if self.mover else "to"

    @cached_property
    def targets(self) -> list[sightings.Target]:
        if self.compares or self.asks_about_a_move:
            return []
        own = [target for target in sightings.targets(self.position) if target.player == self.player]
        # A gift is taken with the pawn that stands on the ring, so the player's other pawns have to wait.
        owing = sightings.owing(self.sighting)
        waits = owing and owing.gift and owing.turn == self.player and owing.gift.space not in self.sighting.unsure
        return [target for target in own if (target.step.kind,) == self.kinds[:1] and (target.owed or not waits)]

    @property
    def differences(self) -> tuple[Carry, ...]:
        return carries(*(photo.position for photo in self.check.photos)) if self.compares else ()

    @property
    def notices(self) -> list[str]:
        """What is wrong with the photos, and which gifts are owed."""
        troubles = dict.fromkeys(trouble for photo in self.check.photos for trouble in photo.troubles)
        lines = [trouble_text(trouble) for trouble in troubles]
        return lines + checks.gifts(self.sighting, self.names, self.dispute) + checks.missing_rings(self.position)

    def _marks(self) -> Marks:
        if self.dispute and self.picked is None:
            return drawing.marks_of(self.dispute.move, self.dispute.game)
        if self.mover:
            return Marks(alerts=(self.to,) if self.to else ())
        changed = {place for carry in self.differences for place in (carry.origin, carry.to)} - {SUPPLY}
        return Marks(
            tuple(Way.of(target.player, target.origin, (target.step,)) for target in self.targets),
            skipped=tuple(space for target in self.targets for space in target.step.skipped),
            alerts=tuple(changed),
        )

    def sheet(self) -> Markup:
        assert self.check.board
        marks = replace(self._marks(), unsure=tuple(sorted(self.sighting.unsure)), picked=self.picked)
        owing = None if self.compares or self.asks_about_a_move else sightings.owing(self.sighting)
        backdrop = f"/check/{self.key}/{self.photo}.jpg?{id(self.check.photos[self.photo].jpeg)}"
        game = Game(owing or self.position)
        return drawing.board_svg(self.check.board, game, self.names, marks, tappable=True, photo=backdrop)
