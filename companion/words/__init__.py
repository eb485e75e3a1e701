"""Everything that is said to people, in English and German."""

import gettext
import io
import locale
import os
from contextvars import ContextVar
from functools import cache
from importlib import resources

from common.errors import InputError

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


def _causes() -> dict[str, str]:
    """What the system and SQLite say in English, however the machine is set."""
    return {
        "Permission denied": _("no permission"),
        "Operation not permitted": _("no permission"),
        "No space left on device": _("the disk is full"),
        "Read-only file system": _("the disk is read-only"),
        "File name too long": _("the name is too long"),
        "No such file or directory": _("its folder is missing"),
        "Not a directory": _("its folder is missing"),
        "File exists": _("a file is in the way"),
        "Is a directory": _("a folder is in the way"),
        "database is locked": _("another program is using it"),
        "disk I/O error": _("the disk is full or failing"),
        "unable to open database file": _("no permission"),
        "file is not a database": _("it is damaged"),
        "database disk image is malformed": _("it is damaged"),
    }


def error_text(error: InputError) -> str:
    from companion.words.names import colour_names

    values = dict(error.values)
    if "why" in values:
        values["why"] = _causes().get(str(values["why"]), values["why"])
    if "colour" in values:
        values["colour"] = colour_names()[str(values["colour"])].lower()
    if "colours" in values:
        values["colours"] = ", ".join(colour_names().values()).lower()
    return " ".join(_(error.template, **values).splitlines())
