"""`make messages`: finds the marked strings, updates the catalogues and compiles them, without GNU gettext.

With language codes as arguments, it writes only those, and starts a catalogue for one that has none.
"""

import ast
import io
import sys
from copy import deepcopy
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import django
from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.conf import settings
from django.conf.locale import LANG_INFO
from django.utils.translation import to_locale
from django.utils.translation.template import templatize

from reservations.core.languages import CATALOGUES, ENGLISH, LANGUAGES, STAFF_LANGUAGES

ROOT = Path(__file__).resolve().parents[2]
TRANSLATED = [code for code in LANGUAGES if code != ENGLISH]
SOURCES = ("hotel/**/*.py", "reservations/**/*.py", "temporal_app/**/*.py", "templates/**/*.*")
# A string is the guests' if it is marked in one of these. After a colon are the only top-level names of that
# file that count. The staff's languages have every string, and the others only these.
GUEST_SOURCES = (
    "templates/[45]*.html",
    "templates/guest/*",
    "templates/email/*",
    "templates/admin/folio/sheet.html",
    "reservations/web/*",
    "reservations/pricing/*",
    "reservations/bookings/drafts.py",
    "reservations/bookings/rate_limits.py",
    "reservations/bookings/services.py",
    "reservations/core/callers.py",
    "reservations/core/errors.py",
    "reservations/core/form_versions.py:catch_up _shown",
    "reservations/core/formats.py",
    "reservations/core/parsing.py:child_ages",
    "reservations/core/text.py",
    "reservations/folio/names.py",
    "reservations/folio/statements.py",
    "reservations/guests/details.py",
    "reservations/models/folio.py:ENTRY_KINDS entry_label _USUAL_NAMES LATER_METHOD_NAMES",
    "reservations/models/labels.py:STEPS CHARGED_PER",
    "reservations/models/register.py",
    "reservations/payments/orders.py",
    "reservations/payments/services.py:ask_for_balance required_account amount_problems",
    "reservations/register/countries.py",
    "reservations/register/forms.py",
    "reservations/register/services.py",
)
STAFF_MAIL = ("templates/email/*_alert.*", "templates/email/stock_*", "templates/email/booking_notice.txt")
# Babel gives these a third form, for whole millions, which no count here reaches.
PLURALS = {"es": "(n != 1)", "fr": "(n > 1)", "pt": "(n != 1)"}
MOST_LISTED = 30
FUNCTIONS = ("gettext", "ngettext", "pgettext", "npgettext")
KEYWORDS = {"_": None, "gettext_noop": None} | {
    name + suffix: DEFAULT_KEYWORDS[name] for name in FUNCTIONS for suffix in ("", "_lazy")
}
HEADER = """\
# Yado in {name}. Written by a language model, and not reviewed by a native speaker.
# The glossary is in docs/languages.md. Run `make messages` after editing."""


class Undated(Catalog):
    """Babel's own header has the time and Babel's version, which would change both files on every run."""

    @property
    def mime_headers(self):
        return [
            ("Language", str(self.locale)),
            ("Plural-Forms", self.plural_forms),
            ("MIME-Version", "1.0"),
            ("Content-Type", "text/plain; charset=utf-8"),
            ("Content-Transfer-Encoding", "8bit"),
        ]


def marked_in(path, only=()):
    """(id, context) of each marked string. The id of a counted one is (singular, plural)."""
    source = path.read_text("utf-8")
    if path.suffix != ".py":
        # A template's indentation is none that Python's tokenizer would accept.
        source = "\n".join(line.lstrip() for line in templatize(source, origin=str(path)).splitlines())
    elif only:
        parts = {_name_of(node): node for node in ast.parse(source).body}
        source = "\n".join(ast.unparse(parts[name]) for name in only)
    return [(id, context) for _, id, _, context in extract("python", io.BytesIO(source.encode()), KEYWORDS)]


def _name_of(node):
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return getattr(target, "id", None) or getattr(node, "name", None)


@cache
def marked(for_guests):
    """(id, context, file) of every marked string, or of those that a guest can meet."""
    found = []
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern)):
        file = path.relative_to(ROOT).as_posix()
        if for_guests and any(fnmatch(file, pattern) for pattern in STAFF_MAIL):
            continue
        for pattern, _, names in (rule.partition(":") for rule in (GUEST_SOURCES if for_guests else ["*"])):
            if fnmatch(file, pattern):
                found += [(id, context, file) for id, context in marked_in(path, names.split())]
    return found


def po_file(language):
    return CATALOGUES / to_locale(language) / "LC_MESSAGES/django.po"


def mo_file(language):
    return po_file(language).with_suffix(".mo")


def stored(language):
    if not po_file(language).exists():
        return Catalog()
    with po_file(language).open("rb") as file:
        return read_po(file, abort_invalid=True)


def updated(language):
    """The strings that the language needs today, with the translations that are stored for them."""
    old, header = stored(language), HEADER.format(name=LANG_INFO[language]["name"])
    new = Undated(to_locale(language), header_comment=header, fuzzy=False)
    if language in PLURALS:
        new._num_plurals, new._plural_expr = 2, PLURALS[language]
    for id, context, file in marked(for_guests=language not in STAFF_LANGUAGES):
        new.add(id, context=context, locations=[(file, None)])
    for message in filter(lambda message: message.id, new):
        forms = [""] * new.num_plurals
        if known := old.get(message.id, message.context):
            forms[:0] = forms_of(known)
            message.user_comments = known.user_comments
            message.flags |= known.flags & {"fuzzy"}
        message.string = tuple(forms[: new.num_plurals]) if message.pluralizable else forms[0]
    return new


def forms_of(message):
    """The translation, or one for each of the language's plural forms."""
    return list(message.string) if isinstance(message.string, tuple | list) else [message.string or ""]


def untranslated(catalogue):
    return [message for message in catalogue if message.id and (message.fuzzy or not all(forms_of(message)))]


def compiled(catalogue):
    """Leaves out what is untranslated, since Babel would fill an empty plural form with the English."""
    done, file = deepcopy(catalogue), io.BytesIO()
    for message in untranslated(catalogue):
        done.delete(message.id, message.context)
    write_mo(file, done)
    return file.getvalue()


def write(language):
    """Updates both files, and returns what to say of the strings that are untranslated."""
    catalogue, po = updated(language), po_file(language)
    po.parent.mkdir(parents=True, exist_ok=True)
    with po.open("wb") as file:
        write_po(file, catalogue, width=0, sort_output=True, include_lineno=False)
    mo_file(language).write_bytes(compiled(catalogue))
    missing = untranslated(catalogue)
    listed = "".join(f"\n  {message.locations[0][0]}: {message.id}" for message in missing[:MOST_LISTED])
    return (
        f"Translate {len(missing)} in {po.relative_to(ROOT)}, and run this again:{listed}" if missing else ""
    )


def main():
    settings.configure()
    django.setup()
    if unknown := [code for code in sys.argv[1:] if "name" not in LANG_INFO.get(code, ()) or code == ENGLISH]:
        sys.exit(f"No catalogue can be made for {', '.join(unknown)}. Give a code of Django's, such as it.")
    sys.exit("\n".join(filter(None, map(write, sys.argv[1:] or TRANSLATED))) or None)


if __name__ == "__main__":
    main()
