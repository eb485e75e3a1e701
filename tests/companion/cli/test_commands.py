"""The command line's contract."""

import json
import socket
import subprocess
from itertools import chain, repeat

import cv2
import pytest

from companion.benchmark import refereeing
from companion.referee.cues import Footing
from companion.referee.referee import Referee
from tests.user import COMMAND, RINGS, ROOT, SAMPLES, STANDIN, cakecam, lines, refusal

GAME = ("--board", STANDIN, "--players", "red,blue")
STILL = SAMPLES / "still-1.jpg"


def test_move_answers_each_line_and_goes_on_after_nonsense():
    base = {"players": ["red", "blue"], "rings": {"4": "blue"}, "pawns": {"2": "blue"}, "turn": "red", "from": 0}
    questions = [
        {"cards": ["butterfly", "circle"]},
        {"cards": ["butterfly"]},
        {"cards": ["butterfly", "flower"]},
        {"cards": ["Heart "], "pawns": {"35": "RED"}, "from": 35, "top": {"red": 2}},
        {"cards": ["circle", "heart"]},
        {"cards": ["star"]},
        {"cards": ["heart"], "from": 2},
        {"cards": ["heart"], "turn": "green"},
    ]
    text = "\ufeff" + "\r\n".join(json.dumps(base | question) for question in questions) + "\n{oops\n" + "x" * 70000
    answers = lines(cakecam("move", "--board", STANDIN, "--json", stdin=text))
    assert [(a["path"], a["pending"], a["winner"]) for a in answers[:4]] == [
        ([4, 1], None, None),
        ([4], "backward", None),
        ([4, 0], None, None),
        (["top"], None, "red"),
    ]
    assert [list(answer) for answer in answers[4:]] == [["error"]] * 6


def test_move_judges_where_a_pawn_came_to_rest():
    base = {
        "players": ["red", "blue"],
        "rings": {"4": "blue"},
        "pawns": {},
        "turn": "red",
        "from": 0,
        "cards": ["butterfly"],
    }
    questions = [{"to": 4}, {"to": 2}, {"to": 2, "all_cards": True}, {"to": 7}]
    answers = lines(
        cakecam("move", "--board", STANDIN, "--json", stdin="\n".join(json.dumps(base | q) for q in questions))
    )
    assert [a["verdict"] for a in answers] == ["legal", "legal", "illegal", "illegal"]
    assert [a["reason"] for a in answers[2:]] == ["wrong_kind", "skipped_space"]


def test_read_gives_json_a_summary_and_a_picture(tmp_path):
    cv2.imwrite(str(tmp_path / "empty.png"), cv2.imread(str(STILL))[:, :300])
    found, absent = lines(cakecam("read", STILL, tmp_path / "empty.png", *GAME, "--json"))
    assert found["rings"] == {str(space): player for space, player in RINGS.items()}
    assert (found["pawns"], found["top"], len(found["spaces_xy"])) == ({"29": "red", "33": "blue"}, {}, 37)
    assert absent == {"image": str(tmp_path / "empty.png"), "found": False}
    summary = cakecam("read", STILL, *GAME, "--annotate", tmp_path / "out.png").stdout
    assert "Blue: rings 4, 5, 6, 15, 30, 32; pawns 33; on top 0" in summary
    assert cv2.imread(str(tmp_path / "out.png")).shape[1] > 1000


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("read", "gone.jpg", *GAME), "gone.jpg: no such file"),
        (("read", "README.md", *GAME), "README.md: not a JPEG"),
        (("read", STILL, "--board", "vision", "--players", "red,blue"), "board.json: no such file"),
        (("read", STILL, "--board", STANDIN, "--players", "red,mauve"), "unknown colour 'mauve'"),
        (("read", STILL, "--board", STANDIN, "--players", "red"), "2 to 4 players"),
        (("read", STILL, "--board", STANDIN, "--players", "red,red"), "two players have red"),
        (("read", STILL), "--board"),
        (("watch", "README.md", *GAME), "README.md: not a video"),
        (("watch", "97", *GAME), "camera 97 gives no picture"),
        (("serve", "--source", "97", "--port", "0", "--no-browser"), "camera 97 gives no picture"),
        (("report", "5"), "no game 5"),
        (("print", "--out", "README.md/kit.pdf"), "cannot be written"),
    ],
)
def test_bad_input_gets_one_line(words, cause):
    assert cause in refusal(cakecam(*words))


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} on 127.0.0.1 is in use" in refusal(cakecam("demo", "--port", port, "--no-browser"))


def test_a_cut_off_video_keeps_the_game_so_far(tmp_path):
    data = (SAMPLES / "game.mp4").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(data[: len(data) // 7])
    done = cakecam("watch", tmp_path / "cut.mp4", *GAME, "--json")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "cut.mp4: the video breaks off" in done.stderr
    assert len(lines(cakecam("report", "--json"))[0]["events"]) == len(done.stdout.splitlines()) > 12


def test_watch_says_once_that_the_corner_cannot_be_told(sample_clip, monkeypatch):
    footings = chain([Footing.LEARNING] * 5, repeat(Footing.UNABLE))
    monkeypatch.setattr(Referee, "footing", property(lambda _: next(footings)))
    events = lines(cakecam("watch", sample_clip(0, 3), *GAME, "--deck", "seen", "--no-record", "--json"))
    assert [event["event"] for event in events].count("corner_unknown") == 1


def test_the_command_speaks_the_systems_language():
    assert "unbekannte Farbe" in refusal(
        cakecam("read", STILL, "--board", STANDIN, "--players", "rot,mauve", LANGUAGE="de")
    )
    assert "Befehle:" in cakecam("--help", LANGUAGE="de").stdout


def test_doctor():
    fine = cakecam("doctor", "--source", SAMPLES / "game.mp4")
    assert (fine.returncode, "Board: Stand-in" in fine.stdout) == (0, True)
    broken = cakecam("doctor", "--source", "97")
    assert (broken.returncode, "PROBLEM  camera 97 gives no picture" in broken.stdout) == (1, True)


def test_bench_reports_each_time_as_a_share_of_the_baseline(monkeypatch, sample_clip):
    monkeypatch.setattr(refereeing, "SAMPLE_GAME", sample_clip(0, 6))
    (result,) = lines(cakecam("bench", STILL, "--json"))
    for key in ("new", "tracked", "still"):
        assert result[f"{key}_share"] == pytest.approx(result[f"{key}_ms"] / result["baseline_ms"], abs=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_move_reads_a_question_as_people_type_it(encoding):
    question = '{"Players": ["red", "blue"], "Pawns": {"2": "blue"}, "turn": "red", "cards": ["flower"], "note": 1, '
    question += '"from": %s, "to": %s}\r\n'
    text = question % ('"0"', '"8"') + question % ("0.0", "2.0")
    done = subprocess.run(
        [*COMMAND, "move", "--board", STANDIN, "--json"], input=text.encode(encoding), capture_output=True, cwd=ROOT
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(answer["path"], answer["verdict"]) for answer in answers] == [([8], "legal"), ([8], "illegal")]


def test_move_refuses_a_key_that_is_given_in_two_cases():
    question = {"players": ["red", "blue"], "pawns": {"4": "blue"}, "Pawns": {}, "turn": "red", "from": 0, "cards": []}
    assert "pawns is given twice" in cakecam("move", "--board", STANDIN, "--json", stdin=json.dumps(question)).stdout
