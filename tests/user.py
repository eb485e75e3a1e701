"""Helpers that act as the user: on the command line, and on the page without a browser."""

import html
import io
import json
import multiprocessing
import os
import re
import subprocess
import sys
import textwrap
import time
import urllib.request
import uuid
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest

from companion import cli

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
STANDIN = SAMPLES / "standin"
COMMAND = (sys.executable, "-m", "companion")
TRUTH = json.loads((SAMPLES / "game.json").read_text())["events"]
RINGS = {event["space"]: event["player"] for event in TRUTH if event["event"] == "ring"}
"""The sample game's, in the order drawn. Red: 3 10 17 26 34 35. Blue: 4 5 6 15 30 32."""


def cakecam(*words, stdin="", **env):
    """Run a command. It gets a process of its own only if it needs another environment, since that takes a second."""
    command = [*COMMAND, *map(str, words)]
    if env:
        return subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", cwd=ROOT, env=os.environ | env, timeout=600
        )
    out, err, given = io.StringIO(), io.StringIO(), io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode())))
    streams = mock.patch.multiple(sys, argv=["cakecam", *map(str, words)], stdin=given, stdout=out, stderr=err)
    with streams, chdir(ROOT), mock.patch.dict(os.environ), pytest.raises(SystemExit) as ended:
        cli.main()
    return subprocess.CompletedProcess(command, ended.value.code or 0, out.getvalue(), err.getvalue())


def python(program, *options, **how):
    """Run a program, which may be indented, in a process of its own."""
    command = [sys.executable, *options, "-c", textwrap.dedent(program)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **how)


def lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def refusal(done):
    """The one line with which a command refused."""
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    return done.stderr


def until(condition, seconds=60):
    """The limit only ends a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


def text_of(markup):
    """As a browser shows it that is not too old."""
    markup = re.sub(r'<p id="too-old".*', "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def _run_here(words, environment, out):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(ROOT)
    sys.stdout, sys.argv = os.fdopen(out.fileno(), "w"), ["cakecam", *words]
    cli.main()


class Forked:
    """A command in a process of its own, forked from one that has loaded the libraries already."""

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.user", "companion.web.server", "calibration.editing.amend"])

    def __init__(self, words):
        ours, theirs = self.context.Pipe(duplex=False)
        process = self.context.Process(target=_run_here, args=(words, dict(os.environ), theirs))
        process.start()
        theirs.close()
        self.stdout, self.kill, self.wait = os.fdopen(os.dup(ours.fileno())), process.kill, process.join


class Running:
    def __init__(self, *words, command=None, cwd=ROOT):
        """With a `command`, it starts from scratch, as it does for a user."""
        words = [*map(str, words), *(() if "--port" in words else ("--port", "0")), "--no-browser"]
        if command:
            self.process = subprocess.Popen([*command, *words], stdout=subprocess.PIPE, text=True, cwd=cwd)
        else:
            self.process = Forked(words)
        self.address = re.search(r"http://\S+/", self.process.stdout.readline())[0]
        self.port = int(self.address.rstrip("/").rsplit(":", 1)[1])
        if "--phones-address" in words:
            self.phones_address = re.search(r"https://\S+", self.process.stdout.readline())[0]

    def get(self, path=""):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            self.address + path, timeout=60
        ) as response:
            return response.read().decode()

    def draw_rings(self):
        """Tap the sample game's rings into a game that has just begun, as another screen would."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for version, space in enumerate(RINGS):
            tap = {"action": {"do": "ring", "space": space}, "game": 1, "version": version, "request": uuid.uuid4().hex}
            request = urllib.request.Request(self.address + "act", json.dumps(tap).encode())
            request.add_header("Content-Type", "application/json")
            opener.open(request, timeout=60).close()
        return self

    def events(self, game=1):
        return json.loads(self.get(f"games/{game}/report.json"))["events"]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class User:
    def __init__(self, client, session):
        self.client, self.session = client, session

    @property
    def game(self):
        return self.session.match.game

    def start(self, colours=("red", "blue"), names=("", "", "", ""), rings=True, **more):
        form = {
            "board": "standin",
            "colour": list(colours),
            "pen": [""] * 4,
            "name": list(names),
            "start_is_space": "on",
            "must_take_gift": "on",
            "drawing": "tapped",
        }
        response = self.client.post("/new", data={key: value for key, value in (form | more).items() if value})
        for space in RINGS if rings else ():
            self.tap("ring", space=space)
        return response

    def send(self, action, **envelope):
        match = self.session.match
        return self.client.post(
            "/act",
            json={"action": action, "game": match.id, "version": match.version, "request": uuid.uuid4().hex} | envelope,
        )

    def _answer(self, do, fields):
        return self.send({"do": do} | {"from" if key == "origin" else key: value for key, value in fields.items()})

    def tap(self, do, **fields):
        response = self._answer(do, fields)
        assert response.status_code == 200, response.json

    def refusal(self, do, **fields):
        version, response = self.session.match.version, self._answer(do, fields)
        assert (response.status_code >= 400, self.session.match.version) == (True, version)
        return response.json["error"]

    def move(self, origin, to):
        """Returns the verdict, its reason and where the pawn should have gone."""
        self.tap("move", origin=origin, to=to)
        move = self.game.dispute or self.game.played[-1].move
        return move.verdict, move.reason, move.expected

    def cards(self, *kinds):
        for kind in kinds:
            self.tap("card", kind=kind)

    def answer(self, index):
        question = re.search(r'data-question="([^"]*)"', self.client.get("/").text)[1]
        assert self.send({"do": "answer", "index": index}, question=question).status_code == 200

    def targets(self, path="/"):
        """Each place to which one tap moves a pawn, with the pawns that go there."""
        found = re.findall(r"""data-place="(\w+)" data-from='(\[[^']+\])'""", self.client.get(path).text)
        return {place if place == "top" else int(place): json.loads(origins) for place, origins in found}

    def glowing(self, path="/"):
        found = re.findall(r'data-target="(\w+)"', self.client.get(path).text)
        return [place if place == "top" else int(place) for place in found]

    def events(self):
        return self.client.get(f"/games/{self.session.match.id}/report.json").json["events"]

    def restart(self):
        game, self.session.pipeline = self.session.match.id, None
        self.session.open(game)

    def say(self, word):
        self.tap("say", word=word)

    def reads(self, path="/", **options):
        return text_of(self.client.get(path, **options).text)
