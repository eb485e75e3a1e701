"""A dispute on a board that was never taught."""

import io
import json
import re
from dataclasses import replace

import cv2
import msgspec
import numpy as np
import pytest

from calibration.editing.erase import erase_rings
from companion.game.setup import Setup, parse_players
from tests.filming import Filming, set_table
from tools.measure.trial import Trial, board_of
from vision.frames.images import encode_jpeg

RINGS = {3: "red", 9: "blue", 11: "red", 16: "blue", 18: "red", 20: "blue"}
PAWNS = {5: "blue", 13: "red", 22: "red"}


@pytest.fixture(scope="module")
def card():
    return Trial(1).card


def upload(user, card):
    photo = encode_jpeg(set_table(card, rings=RINGS, pawns=PAWNS, size=(1600, 1200)).photograph())
    return user.client.post("/check", data={"file": (io.BytesIO(photo), "a.jpg")}).json["go"]


def asked_space(user, url):
    asked = re.search(r"""id="no-space"[^>]*data-body='([^']*)'""", user.client.get(url).text)
    return asked and json.loads(asked[1])["space"] + 1


def learned(user, card):
    """Answers each question truly, and returns the check's address and the spaces that it asked about."""
    url, asked = upload(user, card), []
    while space := asked_space(user, url):
        asked.append(space)
        user.client.post(f"{url}/hidden", json={"space": space - 1, "kind": card.layout.kinds[space - 1][0]})
    return url, asked


def test_only_the_kinds_under_pawns_are_asked_for_and_the_ruling_follows(user, card):
    url, asked = learned(user, card)
    check = user.session.checks.get(url.rpartition("/")[2])
    assert asked == sorted(PAWNS)
    assert [set(space.kinds) for space in check.board.layout.spaces] == [set(kinds) for kinds in card.layout.kinds]
    assert (check.sighting(0).position.pawns, check.sighting(0).position.rings) == (PAWNS, RINGS)
    kind = card.layout.kinds[4][0]
    verdict = "legal" if (kind,) not in card.layout.kinds[:4] else "illegal"
    assert f'data-verdict="{verdict}"' in user.client.get(f"{url}?moved&to=5&from=0&cards={kind}&all").text


def test_a_wrong_answer_is_taken_back_and_a_second_tap_answers_nothing_else(user, card):
    url = upload(user, card)
    for _ in range(2):
        user.client.post(f"{url}/hidden", json={"space": 4, "kind": "heart"})
    assert asked_space(user, url) == 13
    user.client.post(f"{url}/hidden", json={"space": 4, "undo": True})
    assert asked_space(user, url) == 5


def test_the_editor_leads_back_to_the_dispute(user, card, home):
    url, _ = learned(user, card)
    editor = user.client.post(f"{url}/teach").json["go"]
    draft = msgspec.json.decode((home / "lessons" / editor.rpartition("/")[2] / "lesson.json").read_bytes())["draft"]
    assert user.client.post(f"{editor}/save", json={"draft": draft, "name": "Ours"}).json["go"] == url
    assert "not sure of everything" not in user.reads(url)


def test_the_saved_picture_is_filled_in_once_the_camera_sees_those_spaces_bare(user, card):
    true = board_of(card)
    picture, (x, y) = erase_rings(true, (), (), hidden=(4, 8)).picture, true.spaces_xy[4].astype(int)
    patch = np.s_[y - 25 : y + 25, x - 25 : x + 25]
    picture[patch] = cv2.GaussianBlur(picture, (0, 0), 5)[patch]
    painted = replace(true, layout=msgspec.structs.replace(true.layout, painted=(5, 9)), picture=picture)
    key = user.session.library.add(painted)
    user.session.start(painted, Setup(parse_players("red,blue")))
    Filming(user, start=False, card=card, rings={9: "red"}).rest(3)
    saved = type(user.session.library)(user.session.library.folder).get(key)
    before, after = (cv2.absdiff(one[patch], true.picture[patch]).mean() for one in (picture, saved.picture))
    assert saved.layout.painted == (9,)
    assert after < before / 2
