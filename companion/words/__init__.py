"""Everything that is said to people, in English and German."""

import gettext
import io
import locale
import os
from contextvars import ContextVar
from functools import cache
from importlib import resources

from vision.errors import InputError

LANGUAGES = {"en": "English", "de": "Deutsch"}


def system_language() -> str:
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if setting := os.environ.get(variable):
            return next((code[:2] for code in setting.lower().split(":") if code[:2] in LANGUAGES), "en")
    try:
        return "de" if (locale.getlocale()[0] or "").lower().startswith(("de", "german")) else "en"
    except ValueError:
        return "en"


_SYSTEM_LANGUAGE = system_language()
language = ContextVar("language", default=_SYSTEM_LANGUAGE)


@cache
def catalogue(code: str, domain: str = "messages") -> gettext.NullTranslations:
    """Compiled from the .po file when first needed, so no binary can fall out of date."""
    source = resources.files("companion") / "locale" / code / "LC_MESSAGES" / f"{domain}.po"
    if not source.is_file():
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    mofile.write_mo(compiled, pofile.read_po(io.BytesIO(source.read_bytes())))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def _(message: str, **values: object) -> str:
    return catalogue(language.get()).gettext(message) % values


def ngettext(one: str, many: str, count: int, **values: object) -> str:
    return catalogue(language.get()).ngettext(one, many, count) % {"count": count, **values}


def error_text(error: InputError) -> str:
    return " ".join(_(error.template, **error.values).splitlines())
