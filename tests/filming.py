"""A studio table under a camera whose frames the test hands over one by one. No clock is involved."""

import hashlib
import pickle
from dataclasses import astuple, replace
from typing import ClassVar

import numpy as np

from tests.pretend import gist
from tests.user import RINGS
from tools.studio import film
from tools.studio.camera import Sensor
from tools.studio.pawns import Make
from tools.studio.scene import Scene
from tools.studio.script import Deed, Draw
from tools.studio.standin import standin, standin_deck
from vision.frames.sources import Frame

PLAYERS = ["red", "blue"]
PAWNS = {2: "red", 13: "blue", 22: "red", 29: "blue"}


class RememberedScene(Scene):
    """Many tests begin with the same moves on the same seeded table, so their pictures are rendered only once."""

    pictures: ClassVar[dict] = {}

    def photograph(self):
        things = (self.sheet, self.pawns, self.waiting, self.pile, self.shine, self.pen, self.lamp, self.sensor)
        key = hashlib.sha1(pickle.dumps((things, astuple(self.camera), self.rng.bit_generator.state))).digest()
        picture, state = self.pictures.pop(key, None) or (super().photograph(), self.rng.bit_generator.state)
        self.pictures[key] = picture, state
        if len(self.pictures) > 150:
            del self.pictures[next(iter(self.pictures))]
        self.rng.bit_generator.state = state
        return picture.copy()


def set_table(card=None, *, rings=RINGS, pawns=PAWNS, shape="halma", scribbled=False, **options):
    scene = RememberedScene.set_up(np.random.default_rng(3), card or standin(), PLAYERS, **{"roll": 0.1} | options)
    scene.make = Make.pick(scene.rng, 64, shape, 0.3)
    scene.sensor = Sensor(np.full(3, 0.85), 0.7, 2, 85)
    scene.pens = {player: replace(pen, fills=scribbled) for player, pen in scene.pens.items()}
    for space, player in rings.items():
        scene.ring(space, player)
    for place, player in pawns.items():
        scene.put(place, player)
    return scene


class Filming:
    """Films the game of `user`, who can tap and read the page meanwhile. Each method returns what the camera said."""

    def __init__(self, user, *, deck=None, start=True, **options):
        self.user, self.scene, self.t, self.step = user, set_table(**{"pawns": {}} | options), 0.0, 0.1
        self.shape, self.troubles = np.copy, set()
        if deck:
            self.scene.deal(standin_deck(self.scene.scale))
        if start:
            user.start(rings=False, drawing=deck or "tapped")
        user.session.feed.state = "live"

    @property
    def pipeline(self):
        return self.user.session.pipeline

    @property
    def question(self):
        return self.user.session.question

    def show(self, pictures):
        match = self.pipeline.match
        known = match.version
        for picture in pictures:
            self.t += self.step
            self.user.session.feed.latest = frame = Frame(np.ascontiguousarray(self.shape(picture)), self.t)
            self.user.session.see(frame)
            self.troubles |= set(self.pipeline.perception.health.troubles)
        return [gist(event) for entry in match.entries[known:] for event in entry.events]

    def rest(self, seconds=1.5):
        return self.show([self.scene.photograph()] * round(seconds / self.step))

    def act(self, deed, seconds=1.5):
        hand, _ = film.act(self.scene, deed, self.scene.photograph())
        return self.show(hand[4 :: round(10 * self.step)] if self.step > 0.1 else hand) + self.rest(seconds)

    def do(self, player, origin, to, seconds=1.5):
        return self.act(Deed(player, origin, to), seconds)

    def draw(self, kind, how="pointed", seconds=1.5, **who):
        return self.act(Draw(kind, how, **who), seconds)

    def move_and_draw(self, deed, kind, linger):
        """The card comes just as the hand leaves the pawn, after it has stayed for so many frames."""
        scene, before = self.scene, self.scene.photograph()
        way, moved = film.enact(scene, deed), scene.photograph()
        film.enact(scene, Draw(kind))
        films = []
        for after in (moved, scene.photograph()):
            scene.rng = np.random.default_rng(1)
            films.append(list(film.reach(scene, before, after, *way, linger=linger)))
        return self.show(films[0][:-5] + films[1][-5:]) + self.rest(3)


def doubting(user):
    """Blue has gone to a flower, and a butterfly came as the hand left. It may be red's card, so the table is asked."""
    filming = racing(user, deck="pointed", fills=0.72)
    filming.draw("circle")
    filming.do("red", 0, 1)
    assert filming.move_and_draw(Deed("blue", 0, 2), "butterfly", linger=26)[-1] == ("blue", 0, 2, "unsure")
    return filming


def racing(user, *moves, **options):
    """A filmed game with all its rings, and these lawful moves made."""
    filming = Filming(user, **options)
    assert len(filming.rest()) == 12
    for move in moves:
        assert filming.do(*move) == [(*move, "legal")]
    return filming
