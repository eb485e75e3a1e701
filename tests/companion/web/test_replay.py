"""The replay of a game, scene by scene."""

import io
import re

from PIL import Image

from tests.filming import racing


def titles(user):
    last = int(re.search(r'id="slider" type="range" max="(\d+)"', user.client.get("/games/1").text)[1])
    return [re.search('data-title="(.*?)"', user.client.get(f"/games/1?at={at}").text)[1] for at in range(last + 1)]


def marks(user):
    return re.findall(r'<svg class="(\w+)" x="[\d.]+%" data-at="(\d+)"', user.client.get("/games/1").text)


def test_moves_are_the_one_numbering_and_slips_questions_and_gifts_are_marked(user):
    user.start()
    user.move(0, 22)
    user.move(0, 3)
    user.move(3, 8)
    user.move(0, 1)
    user.say("undo")
    user.move(0, 7)
    user.say("confirm")
    user.tap("rename", names={"blue": "Oma"})
    assert titles(user) == ["The rings", "Move 1", "Move 1", "Move 2", "Move 3", "Now"]
    assert marks(user) == [("slip", "1"), ("gift", "2"), ("question", "4")]
    assert re.search("Red moved to a heart. Not allowed.* It was put right.", user.reads("/games/1/scene?at=1"))
    assert "Blue is now called Oma." in user.reads("/games/1/scene?at=4")
    assert [re.findall(r"\d+", user.reads(f"/games/1/scene?at={at}")) for at in (-1, 3, 99)] == [[], ["2"], []]


def test_a_slip_that_the_table_mended_by_itself_is_among_the_disputes_with_its_photo(user):
    game = racing(user, ("red", 0, 2))
    assert game.do("red", 2, 1, 4) == ["TakenBack", ("red", 0, 1, "legal")]
    assert "Disputes R Move 1: Red moved to a flower" in user.reads("/games/1")
    assert "The table changed this move by itself." in user.reads("/games/1?at=1")
    photos = [re.findall('<img src="(.*?)"', user.client.get(f"/games/1/scene?at={at}").text) for at in (1, 2)]
    assert len({user.client.get(photo).data for (photo,) in photos}) == 2


def test_games_are_listed_with_their_picture(user):
    user.start()
    (address,) = re.findall('<img class="thumb" src="(.*?)"', user.client.get("/games").text)
    assert Image.open(io.BytesIO(user.client.get(address).data)).width > 300
