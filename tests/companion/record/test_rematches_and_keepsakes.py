"""Several games, and something to send back."""

import io
import re
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from companion.game import events as ev
from companion.record import keepsake
from tests.filming import racing, set_table
from tests.user import RINGS, cakecam
from tools.studio.standin import standin
from vision.frames.images import encode_jpeg

IMAGE = pypdfium2.raw.FPDF_PAGEOBJ_IMAGE


def win(user, player):
    for _ in range(3):
        user.tap("set_pawn", player=player, origin=0, to="top")


def test_a_rematch_passes_the_start_on_and_keeps_a_tally(user):
    user.start(names=("Ida", "Oma", "", ""), drawing="screen")
    win(user, "blue")
    for _ in range(2):
        user.client.post("/games/1/rematch", json={"same_rings": True, "request": "once"})
    assert (user.session.match.id, user.game.position.rings, user.game.drawing) == (2, RINGS, "screen")
    assert "Oma, pick a corner" in user.reads()
    win(user, "blue")
    assert re.search("Oma wins! .* Oma ★2 .*Ida", user.reads())


def test_with_the_same_rings_the_old_pawns_are_cleared_and_play_begins(user):
    game = racing(user, ("red", 0, 2))
    user.say("end")
    assert "Red got furthest!" in user.reads()
    user.client.post("/games/1/rematch", json={"same_rings": True})
    assert (game.rest(), "Red, take the marked pawn off the cake." in user.reads()) == ([], True)
    assert game.do("red", 2, 0) + game.do("blue", 0, 1) == [("blue", 0, 1, "legal")]


def test_a_rematch_begins_on_a_fresh_sheet(user):
    game = racing(user, ("red", 0, 2))
    user.say("end")
    user.client.post("/games/1/rematch", json={})
    game.scene = set_table(rings={}, pawns={})
    game.rest()
    assert ("fresh sheet" in user.reads(), game.do("blue", None, 3)) == (False, [("blue", 3, "legal")])


def test_a_print_that_saves_ink_takes_about_half_and_is_read_like_the_taught_board(user, board):
    pages = [user.client.get(f"/boards/standin/kit.pdf?size=A5{more}").data for more in ("", "&pale=on")]
    full, pale = (next(pypdfium2.PdfDocument(page)[0].get_objects([IMAGE])).get_bitmap().to_numpy() for page in pages)
    assert (255 - pale).sum() / (255 - full).sum() == pytest.approx(0.55, abs=0.03)
    game = racing(user, ("red", 0, 2), card=replace(standin(), picture=pale[..., :3].copy()))
    assert game.do("blue", 0, 22, 4) == [("blue", 0, 22, "skipped_space")]


def test_a_print_that_will_be_blurry_is_said_to_be(user, tmp_path):
    assert "At A4 this board looks a little blurry." in user.reads("/boards")
    done = [cakecam("print", "--size", size, "--save-ink", "--out", tmp_path / "a.pdf") for size in ("A5", "A4")]
    assert [(one.returncode, "blurry" in one.stderr) for one in done] == [(0, False), (0, True)]


@pytest.mark.parametrize(("size", "copies"), [("A6", 4), ("A5", 1), ("A4", 1)])
def test_every_size_prints_inside_the_margins(user, size, copies):
    document = pypdfium2.PdfDocument(user.client.get(f"/boards/standin/kit.pdf?size={size}").data)
    assert sum(thing.type == IMAGE for thing in document[0].get_objects()) == copies
    for page in document:
        ink = page.render(scale=2 * 25.4 / 72).to_numpy().min(axis=2) < 250
        assert ink.sum() == ink[12:-12, 12:-12].sum() > 0


def test_the_keepsakes_show_no_slip(user, tmp_path):
    files = []
    for number, slips in enumerate((False, True), 1):
        user.start(request=str(number))
        if slips:
            user.move(0, 22)
            user.say("put_back")
        user.move(0, 2)
        win(user, "blue")
        files.append([user.client.get(f"/games/{number}/cake.{form}").data for form in ("jpg", "gif")])
    assert files[0] == files[1]
    assert Image.open(io.BytesIO(files[0][1])).n_frames == 1 + 12 + 1 + 3
    cakecam("report", "--out", tmp_path / "cake.jpg")
    assert (tmp_path / "cake.jpg").read_bytes() == files[0][0]


def test_a_noisy_time_lapse_is_shrunk_to_its_limit(user):
    user.start(rings=False)
    rng = np.random.default_rng(0)
    for count in range(60):
        noise = encode_jpeg(rng.integers(0, 255, (400, 560, 3), np.uint8))
        placed = ev.Placed({1 + count % 30: "red"}, {}, None)
        user.session.match.record((placed,), t=count, before=noise, after=noise)
    assert 0.3 * keepsake.MOST_BYTES < len(keepsake.time_lapse(user.session.match)) < keepsake.MOST_BYTES


def test_the_rules_give_the_ring_order_in_names(user):
    user.start(("red", "blue", "green"), ("Ida", "Oma", "Tom", ""), rings=False)
    order = user.reads("/rules").split("Lower tier:")[1].split("Upper tier:")[0]
    assert re.findall("Ida|Oma|Tom", order) == ["Ida", "Oma", "Tom", "Tom", "Oma", "Ida", "Ida", "Oma", "Tom"]


def test_the_practice_teaches_each_rule_and_touches_no_game(user):
    targets = [list(user.targets(f"/practice?step={step}")) for step in range(3, 9)]
    assert targets == [[3], [8], [8], [6], [0], ["top"]]
    assert user.session.store.ids() == []
