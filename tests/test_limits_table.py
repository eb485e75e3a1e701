"""The limits of games, records, sources and the server, from each side. Time is what the test says it is."""

import io
import logging
import shutil
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from cheroot.server import HTTPRequest
from PIL import Image

from common.errors import InputError
from companion.cli import checks, query
from companion.game import actions, turns
from companion.game import events as ev
from companion.game.setup import Seat, checked
from companion.live import feed, journal, photos, pipeline, problem, replay
from companion.live.rehearsal import Prop, Rehearsal, Task
from companion.record import shelf
from companion.record.match import Match
from companion.record.store import Store
from companion.referee.referee import Start
from companion.rules.deck import Deck
from companion.rules.survey import Flaw, survey
from companion.rules.terms import Kind
from companion.web import listener, teach
from tests.rivals import SETUP, board_of, game_of
from tests.test_limits_pieces import look_of
from tests.user import RINGS
from vision.frames import cameras, decoders, images
from vision.frames.sources import Frame
from vision.locating.advice import Trouble
from vision.locating.watcher import View, Visibility
from vision.observations import PileObservation

pytestmark = pytest.mark.quick
PICTURE = np.zeros((8, 8, 3), np.uint8)


def is_refused(work, *args, **more):
    with suppress(InputError):
        work(*args, **more)
        return False
    return True


def first_rings(count):
    return dict(list(RINGS.items())[:count])


# Games


@pytest.mark.parametrize(("action", "refused"), [(actions.DrawRing(0), True), (actions.MovePawn(0, 1), False)])
def test_the_supply_is_a_place_for_a_pawn_and_none_for_a_ring(action, refused):
    assert is_refused(actions._check, action, game_of()) == refused


@pytest.mark.parametrize(("rings", "started"), [(12, True), (11, False)])
def test_an_empty_board_that_is_taken_as_it_is_has_begun_if_all_rings_are_there(rings, started):
    assert game_of({}, first_rings(rings)).after((ev.Placed({}, {}, None),)).started == started


@pytest.mark.parametrize(("rings", "struck", "others"), [(12, False, False), (11, True, False), (10, True, True)])
def test_a_lacking_ring_may_be_a_struck_one_before_any_other(rings, struck, others):
    spaces = {space for space, _ in turns.possible_rings(game_of({}, first_rings(rings), struck=frozenset({2})))}
    assert (2 in spaces, bool(spaces - {2})) == (struck, others)


def test_a_lacking_ring_may_be_anybodys_since_another_may_have_been_given_to_the_wrong_player():
    assert {owner for _, owner in turns.possible_rings(game_of({}, first_rings(11)))} == {"red", "blue"}


@pytest.mark.parametrize(("letters", "refused"), [(24, False), (25, True)])
def test_a_name_has_twenty_four_letters_at_most(letters, refused):
    assert is_refused(checked, [Seat("red", "red", "a" * letters), Seat("blue", "blue")]) == refused


def test_the_pile_lies_from_its_first_card():
    assert (Deck().lying, Deck().draw().lying) == (False, True)


@pytest.mark.parametrize(("upper", "too_few"), [(4, False), (3, True)])
def test_the_upper_tier_has_room_for_four_rings(upper, too_few):
    track = game_of().position.track
    assert (Flaw.TOO_FEW in survey((*track[:20], *track[-2 - upper :]))) == too_few


@pytest.mark.parametrize(("digits", "refused"), [(8, False), (5000, True)])
def test_a_number_of_any_length_is_read_or_refused(digits, refused):
    asked = SimpleNamespace(origin=8, to="9".zfill(digits), all_cards=False)
    assert is_refused(query._verdict, game_of().position, asked, (Kind.FLOWER,)) == refused


# Records


@pytest.mark.parametrize(("on_top", "winner"), [(3, "red"), (2, None)])
def test_a_correction_takes_a_win_away_only_with_a_pawn_from_the_top(on_top, winner):
    assert shelf._outcome([(ev.Win("red"),), (ev.Placed({}, {"red": on_top}, None),)]) == (winner, False)


@pytest.mark.parametrize(("free", "is_fine"), [(51, True), (50, False)])
def test_the_doctor_wants_room_for_a_few_games(monkeypatch, home, free, is_fine):
    home.mkdir()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free * 2**20))
    with closing(Store(home / "games.sqlite")) as store:
        monkeypatch.setattr(checks, "open_store", lambda: store)
        assert list(checks._storage())[-1][0] == is_fine


@pytest.mark.parametrize(("to", "fits"), [(0, True), (-1, False)])
def test_a_report_names_no_place_below_the_supply(to, fits):
    assert replay._fits(ev.Move("red", 8, to, "legal", None, "next_free"), SimpleNamespace(game=game_of())) == fits


def test_a_journal_is_given_up_once_it_is_too_large():
    kept = journal.Journal(Start.NEW, 0)
    for _ in range(2**24 // 200):
        kept.add(journal.ChangedSheet())
    assert kept.pages
    kept.add(journal.ChangedSheet())
    assert kept.pages is None


@pytest.mark.parametrize(("seconds", "megabytes", "kept"), [(29, 14, 2), (31, 14, 1), (29, 16, 1)])
def test_a_report_keeps_half_a_minute_or_thirty_megabytes(seconds, megabytes, kept):
    reel = problem._Reel()
    for t in (0, seconds):
        reel.add(problem._Shot(t, 0, True), bytes(megabytes * 2**20))
    assert len(reel.shots()) == kept


# Looking


def test_players_are_suggested_from_sure_pawns_and_pens_from_more_than_one_ring():
    def seats(pawn, rings):
        look = look_of(pawns={0: pawn}, rings=dict.fromkeys(range(rings), 0.99))
        look.rings.names[:] = np.eye(10)[4]
        return photos.suggested_seats(look)

    assert (seats(0.91, 2)[0], seats(0.91, 1)[0]) == (Seat("red", "blue"), Seat("red", "red"))
    assert seats(0.89, 2)[0] == Seat("blue", "blue")


@pytest.mark.parametrize(("chance", "player"), [(0.91, "blue"), (0.89, "red")])
def test_the_rehearsal_waits_for_a_sure_pawn(board, chance, player):
    palette = SimpleNamespace(pawns=SimpleNamespace(learn=lambda *_: None))
    rehearsal = Rehearsal(SETUP, board.reference, palette, with_card=False)
    rehearsal.see(look_of(pawns={0: chance}), PileObservation())
    assert rehearsal.task == Task(Prop.PAWN, player)


@pytest.fixture
def fed(user, monkeypatch):
    """What a pipeline does with frames at these times, in this game. It sees a clear board, and a pile."""

    def fed(game, *times):
        user.start(rings=False)
        noted, view = SimpleNamespace(inking=[], troubles={}, piles=0), View(Visibility.CLEAR, pose=object(), look=1)
        line = pipeline.Pipeline(user.table.match)
        monkeypatch.setattr(Match, "game", game)
        line._watcher.see, line._spares.check = lambda *_, **__: view, lambda *_: False
        line.observer.observe = lambda _look, inking: noted.inking.append(inking) or board_of()
        line.outlook.seen = lambda _frame, _view, of_game: noted.troubles.update(of_game)
        line._piles = SimpleNamespace(see=lambda *_, **__: setattr(noted, "piles", 1) or PileObservation(in_view=True))
        line.consider, line.referee.agrees = lambda _: [], True
        for t in times:
            line.feed(Frame(PICTURE, t))
        return noted

    return fed


@pytest.mark.parametrize(("t", "looks"), [(0.24, 1), (0.26, 2)])
def test_a_table_that_agrees_is_looked_at_four_times_a_second(fed, t, looks):
    assert len(fed(game_of(), 0, t).inking) == looks


@pytest.mark.parametrize(("rings", "lacks"), [(11, True), (12, False)])
def test_ink_is_watched_and_missed_until_there_are_twelve_rings(fed, rings, lacks):
    noted = fed(game_of(rings=first_rings(rings)), 0)
    assert (noted.inking, noted.troubles[Trouble.RINGS_MISSING]) == ([lacks], lacks)


@pytest.mark.parametrize(("rings", "piles"), [(9, 0), (10, 1)])
def test_the_pile_is_watched_from_the_tenth_ring(fed, rings, piles):
    assert fed(replace(game_of({}, first_rings(rings)), started=False), 0).piles == piles


# Sources and the server


@pytest.mark.parametrize(("silent", "refused"), [(3.9, True), (4.1, False)])
def test_a_phone_that_has_fallen_silent_gives_way_to_another(monkeypatch, silent, refused):
    clock, camera = SimpleNamespace(monotonic=lambda: 0), feed.Feed(lambda _: None)
    monkeypatch.setattr(feed, "time", clock)
    camera.post("one", PICTURE, was=None, take_over=False)
    clock.monotonic = lambda: silent
    assert is_refused(camera.post, "other", PICTURE, was=None, take_over=False) == refused
    camera.use(None)


def test_a_frozen_picture_is_passed_on_for_a_second_and_a_half(monkeypatch):
    camera, ticks, posted = object.__new__(cameras.LiveCamera), count(), []
    clock = SimpleNamespace(now=0.0, sleep=lambda _: None)
    clock.monotonic = lambda: clock.now

    def read():
        clock.now = 0.2 * next(ticks)
        return True, PICTURE

    monkeypatch.setattr(cameras, "time", clock)
    camera._closed, camera.post = False, lambda _: posted.append(clock.now)
    camera._read(SimpleNamespace(read=read, release=lambda: setattr(camera, "_closed", True)))
    assert posted[-1] == pytest.approx(1.4)


@pytest.mark.parametrize(("fps", "one_thread"), [(14, True), (16, False)])
def test_a_light_video_is_decoded_by_one_thread(monkeypatch, fps, one_thread):
    reopened = []
    capture = SimpleNamespace(get=lambda what: fps if what == cv2.CAP_PROP_FPS else 1000, set=lambda *_: None)
    capture.open = lambda *how: reopened.append(how)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: capture)
    decoders.open_file("any.mp4")
    assert bool(reopened) == one_thread


@pytest.mark.parametrize(("width", "by_opencv"), [(2600, False), (2601, True)])
def test_a_large_webp_is_decoded_without_copies(monkeypatch, width, by_opencv):
    buffer, decoded, strips = io.BytesIO(), [], images._webp_strips
    Image.new("RGB", (width, 100)).save(buffer, "WEBP", method=0)
    monkeypatch.setattr(images, "_webp_strips", lambda data: decoded.append(data) or strips(data))
    images.decode_photo(buffer.getvalue(), "wide.webp")
    assert bool(decoded) == by_opencv


@pytest.mark.parametrize(("unread", "closes"), [(2**20, False), (2**20 + 1, True)])
def test_a_connection_is_kept_unless_much_of_its_body_is_unread(monkeypatch, unread, closes):
    request = object.__new__(listener._Request)
    request.rfile, request.close_connection = SimpleNamespace(remaining=unread), False
    monkeypatch.setattr(HTTPRequest, "send_headers", lambda _: None)
    request.send_headers()
    assert request.close_connection == closes


def test_the_server_logs_errors_and_nothing_less(caplog):
    for level in (logging.WARNING, logging.ERROR):
        listener._QuietServer.error_log(None, "lost", level)
    assert [record.levelno for record in caplog.records] == [logging.ERROR]


@pytest.mark.parametrize(("side", "refused"), [(21, False), (19, True)])
def test_a_board_is_more_than_a_speck_in_its_photo(side, refused):
    assert is_refused(teach._checked, ((0, 0), (side, 0), (side, side), (0, side))) == refused
