"""A table seen by a pretend camera, whose readings are what a test says they are."""

import cv2
import numpy as np

from common.names import COLOUR_NAMES, KIND_NAMES
from companion.game import events as ev
from companion.game.game import Game, with_win
from companion.game.setup import Drawing, Setup, parse_players, track_of
from companion.referee.referee import Referee
from tests.user import RINGS
from tools.studio.paint import NAMED_HSV, hsv
from vision.cards import cues
from vision.observations import CardObservation, Observation, PileObservation
from vision.pieces.observer import Observer
from vision.pieces.reading import Detections, RawReading

OPENING = (
    ("flower", "red", 0, 2),
    ("circle", "blue", 0, 1),
    ("flower", "red", 2, 8),
    ("butterfly", "blue", 1, 4),
    ("butterfly", "blue", 4, 7),
)


def paint(name):
    return hsv(*np.mean(NAMED_HSV.get(name, NAMED_HSV["white"]), axis=1))


def things_of(colours, present):
    names = np.array([[0.991 if name == colour else 0.001 for name in COLOUR_NAMES] for colour in colours])
    return Detections(np.array(present), names.reshape(-1, 10), np.array([paint(c) for c in colours]).reshape(-1, 3))


def gist(event):
    if isinstance(event, ev.Move):
        return event.player, event.origin, event.to, event.reason if event.verdict == "illegal" else event.verdict
    if isinstance(event, ev.Ring):
        return event.player, event.space, event.reason if event.verdict == "illegal" else event.verdict
    if isinstance(event, ev.Card):
        return "card", event.kind
    return type(event).__name__


class Pretend:
    def __init__(
        self,
        board,
        players="red,blue",
        rings=RINGS,
        pawns=(),
        top=(),
        ghosts=(),
        faint_rings=(),
        drawing=Drawing.TAPPED,
        samples=(),
    ):
        setup = Setup(parse_players(players), ghosts=ghosts, drawing=drawing, samples=samples)
        self.xy, self.size = board.reference.spaces_xy, board.reference.size
        self.game = Game.new(track_of(board.layout), setup)
        self.setup, self.referee = setup, Referee(setup, self.game, self.xy)
        self.observer = Observer(board.reference, setup.players, setup.players)
        self.pile = PileObservation(in_view=drawing.by_camera)
        self.rings, self.pawns, self.top, self.t = dict(rings), dict(pawns), list(top), 0.0
        self.faint, self.faint_rings, self.covered, self.toppled = {}, dict(faint_rings), set(), set()
        self.flat = set()
        self.log, self.blots, self.top_xy = [], 0, board.reference.top_xy.mean(axis=0).astype(int)
        self.first = self.wait()

    def raw(self):
        spaces = range(1, len(self.xy) + 1)
        canvas = np.full((*self.size[::-1], 3), 200, np.uint8)
        for things, thickness in ((self.rings, 3), (self.pawns, -1)):
            for space, colour in things.items():
                cv2.circle(canvas, self.xy[space - 1].round().astype(int), 9, (paint(colour) * 200).tolist(), thickness)
        for i in range(len(self.top) + self.blots):
            cv2.circle(canvas, self.top_xy + (i % 4 * 20 - 30, i // 4 * 12 - 12), 7, (30, 30, 30), -1)

        def layer(things, faint):
            return things_of(
                [things.get(s) for s in spaces], [faint.get(s, 0.999 if s in things else 0.001) for s in spaces]
            )

        def flags(chosen):
            return np.isin(spaces, list(chosen))

        on_top = things_of(self.top, [0.98] * len(self.top))
        pawns, rings = layer(self.pawns, self.faint), layer(self.rings, self.faint_rings)
        occluded, top_xy = flags(self.pawns.keys() - self.flat) * 0.7, np.zeros((len(self.top), 2))
        return RawReading(
            None,
            None,
            canvas,
            canvas,
            pawns,
            rings,
            on_top,
            top_xy,
            flags(self.covered),
            occluded,
            flags(()),
            flags(self.toppled),
            0,
            flags(()),
        )

    def show(self, raw, seconds):
        """With no look, a hand hides the board. Returns what the referee said."""
        said = []
        for _ in range(round(seconds * 10)):
            self.t += 0.1
            board = raw and self.observer.observe(raw, inking=True)
            self.referee.see(self.game, observation := Observation(self.t, board, self.pile))
            while telling := self.referee.propose(observation):
                batch = with_win(self.game, telling.events)
                self.game, said = self.game.after(batch), [*said, *batch]
                self.referee.recorded(telling, self.game)
        if raw and self.referee.agrees:
            seats, palette, position = self.setup.players.index, self.observer.palette, self.game.standing
            palette.pawns.learn(raw.pawns, {space - 1: seats(player) for space, player in position.pawns.items()})
            palette.pens.learn(raw.rings, {space - 1: seats(player) for space, player in position.rings.items()})
        self.log += said
        return [gist(event) for event in said]

    def wait(self, seconds=4.0):
        """A hand comes and leaves, and the table lies still."""
        return self.show(None, 1.2) + self.show(self.raw(), seconds)

    def lay(self, kind, *, held=0, pointed=0, same=0.0, seconds=1.5, hand=False):
        """A card with this kind in its corner 0. Each cue names a corner, or none. A `hand` may hide the board."""
        kinds = np.roll(np.eye(4), -KIND_NAMES.index(kind), axis=0) * 0.9996 + 0.0001
        pinch = np.ones(4) if held is None else np.roll([3.991, 0.003, 0.003, 0.003], held)
        pointing = cues.pointing(90 * np.arange(4) - (45 if pointed is None else 90 * pointed))
        self.pile = PileObservation(CardObservation(kinds, pinch, pointing, same, self.t - 1, self.t), in_view=True)
        return self.show(None if hand else self.observer.raw, seconds)

    def lay_face(self, kinds, sure=0.9997):
        """A card with these corners, of which nothing says which was chosen."""
        chances = np.eye(4)[[KIND_NAMES.index(kind) for kind in kinds]] * (4 * sure - 1) / 3 + (1 - sure) / 3
        self.pile = PileObservation(CardObservation(chances, np.ones(4), np.ones(4), 0, self.t - 1, self.t), True)
        return self.show(self.observer.raw, 1.5)

    def turn(self, kind, *move, **how):
        """A card, and then a move."""
        return self.lay(kind, **how) + self.play(move)

    def carry(self, player, origin, to):
        self.pawns.pop(origin, None)
        if origin == "top":
            self.top.remove(player)
        if to == "top":
            self.top.append(player)
        elif to:
            self.pawns[to] = player

    def play(self, *moves, seconds=4.0):
        """All the moves under one hand."""
        for move in moves:
            self.carry(*move)
        return self.wait(seconds)

    def ring(self, player, space):
        self.rings[space] = player
        return self.wait()

    @property
    def asked(self):
        """The question about a slip, as the player, where they went, the kind and where that leads."""
        move = self.referee.question and self.referee.question.move
        return move and (move.player, move.to, next(reversed(move.kinds), None), move.expected)

    def doubts(self, player, to):
        """Whether this move is called, or asked about."""
        move = self.game.dispute or (self.referee.question and self.referee.question.move)
        return bool(move) and (move.player, move.to) == (player, to)

    def tell(self, *events, answered=False):
        self.game = self.game.after(events)
        self.referee.told(self.game, answered=answered)

    def answer(self, index):
        self.tell(*self.referee.question.answers[index], answered=True)


def racing(board):
    """The cards are read. Red is on 8, blue on 7, and red is to move."""
    table = Pretend(board, drawing=Drawing.POINTED)
    for kind, *move in OPENING:
        assert table.turn(kind, *move) == [("card", kind), (*move, "legal")]
    return table
