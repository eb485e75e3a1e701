"""Names in any script. The computer's fonts are stood in for by those that come with reportlab."""

import shutil
from importlib import resources

import numpy as np
import pytest

from companion.record import keepsake, lettering

GREEK = "λενα"


@pytest.fixture(autouse=True)
def fonts(tmp_path, monkeypatch):
    """A computer with no font of its own, until one is put into this folder."""
    monkeypatch.setattr(lettering, "_FOLDERS", (str(tmp_path / "fonts"),))
    (folder := tmp_path / "fonts" / "some maker").mkdir(parents=True)
    for cached in (caches := (lettering._font_files, lettering._font_for)):
        cached.cache_clear()
    yield folder
    for cached in caches:
        cached.cache_clear()


def drawn(text):
    return np.asarray(lettering.line(text, "#000000", 40, 1000))


@pytest.mark.parametrize(
    ("name", "shown"),
    [("小明", ""), ("प्रिया", ""), ("Li 明", ""), ("🦄", ""), ("Mia 🎂", "Mia"), ("Jo\u0308rg", "Jörg")],
)
def test_what_no_font_has_is_never_drawn_as_a_box(user, name, shown):
    pictures = []
    for one in (name, shown, "Oma"):
        user.start(names=(one, "", "", ""), rings=False)
        user.table.match.info = user.table.store.info(1)
        pictures.append(keepsake.picture(user.table.match))
    assert pictures[0] == pictures[1] != pictures[2]


def test_a_letter_comes_from_whichever_font_has_it(fonts):
    (fonts / "damaged.ttf").write_text("not a font")
    shutil.copy(str(resources.files("reportlab") / "fonts" / "sy______.pfb"), fonts / "Greek.TTF")
    assert lettering.legible(f"Oma {GREEK}") == f"Oma {GREEK}"
    assert drawn("λ").any(axis=2).sum() != drawn("ε").any(axis=2).sum() > 0
    assert [lettering._font_for(letter).stem for letter in "Oλ"] == ["VeraBd", "Greek"]


def test_words_that_are_shaped_stay_together():
    assert list(lettering._pieces("\u2068محمد علي\u2069 · प्रिया!")) == ["محمد علي", " ", "·", " ", "प्रिया", "!"]


def test_opencv_draws_them_at_the_same_size(monkeypatch):
    plain = drawn("Oma")
    monkeypatch.setattr(lettering, "_IS_SHAPED", lambda _: True)
    monkeypatch.setattr(lettering, "_can_shape", lambda: True)
    shaped = drawn("Oma")
    assert shaped.shape[1] == pytest.approx(plain.shape[1], rel=0.1)
    assert shaped[..., 3].mean() == pytest.approx(plain[..., 3].mean(), rel=0.15)


def test_a_long_line_is_made_to_fit():
    assert 950 < drawn("W" * 99).shape[1] <= 1000
