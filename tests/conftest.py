import os

os.environ.update(LANGUAGE="en", OPENCV_FFMPEG_LOGLEVEL="-8", OPENBLAS_NUM_THREADS="1")
# Many tests start the product in a process of its own, which should not compile it anew each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import pytest
from hypothesis import settings

from calibration.boardfile import load_board
from calibration.library import Library, standin_folder
from companion.live.table import Table
from companion.record.store import Store
from companion.web.app import create_app
from companion.web.phones import Phones
from companion.words import language
from tests.user import Running, User

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

QUICK = ("rules", "rules_properties", "turns", "oracle", "words")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem.removeprefix("test_") in QUICK:
            item.add_marker("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CAKECAM_HOME", str(tmp_path / "home"))
    language.set("en")
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    """The route that is found must not depend on the machine's pace."""
    for module in ("amend", "propose"):
        monkeypatch.setattr(f"calibration.{module}._ROUTE_SECONDS", 600)


@pytest.fixture(scope="session")
def board():
    return load_board(standin_folder())


@pytest.fixture
def table(home):
    table = Table(Store(home / "games.sqlite"), Library(home / "boards"))
    yield table
    table.feed.use(None)
    table.store.close()


@pytest.fixture
def user(table, home):
    return User(create_app(table, Phones(home / "phones")).test_client(), table)


@pytest.fixture
def launch():
    """Start `cakecam serve` or `demo` in a process of its own."""
    running = []

    def start(*words, **options):
        running.append(Running(*words, **options))
        return running[-1]

    yield start
    for process in running:
        process.kill()
