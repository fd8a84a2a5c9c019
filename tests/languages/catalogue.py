"""`make messages`: finds the marked strings, updates the catalogue and compiles it, without GNU gettext."""

import io
import sys
from pathlib import Path

import django
from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.conf import settings
from django.utils.translation.template import templatize

ROOT = Path(__file__).resolve().parents[2]
PO = ROOT / "reservations/locale/ja/LC_MESSAGES/django.po"
MO = PO.with_suffix(".mo")
SOURCES = ("hotel/**/*.py", "reservations/**/*.py", "temporal_app/**/*.py", "templates/**/*.*")
FUNCTIONS = ("gettext", "ngettext", "pgettext", "npgettext")
KEYWORDS = {"_": None, "gettext_noop": None} | {
    name + suffix: DEFAULT_KEYWORDS[name] for name in FUNCTIONS for suffix in ("", "_lazy")
}
HEADER = """\
# Yado in Japanese. Written by a language model, and not reviewed by a native speaker.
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


def marked_in(path):
    """(id, context) of each marked string. The id of a counted one is (singular, plural)."""
    source = path.read_text("utf-8")
    if path.suffix != ".py":
        # A template's indentation is none that Python's tokenizer would accept.
        source = "\n".join(line.lstrip() for line in templatize(source, origin=str(path)).splitlines())
    return [(id, context) for _, id, _, context in extract("python", io.BytesIO(source.encode()), KEYWORDS)]


def stored():
    with PO.open("rb") as file:
        return read_po(file, abort_invalid=True)


def updated(old):
    """The strings that are marked today, with the translations that `old` has for them."""
    new = Undated("ja", header_comment=HEADER, fuzzy=False)
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern)):
        for id, context in marked_in(path):
            new.add(id, context=context, locations=[(path.relative_to(ROOT).as_posix(), None)])
    for message in new:
        if message.id and (known := old.get(message.id, message.context)):
            text = text_of(known)
            message.string = (text,) if message.pluralizable else text
            message.user_comments = known.user_comments
            message.flags |= known.flags & {"fuzzy"}
    return new


def text_of(message):
    """Japanese has one form for every number."""
    return (message.string if isinstance(message.string, str) else message.string and message.string[0]) or ""


def untranslated(catalogue):
    return [message for message in catalogue if message.id and (message.fuzzy or not text_of(message))]


def compiled(catalogue):
    file = io.BytesIO()
    write_mo(file, catalogue)
    return file.getvalue()


def main():
    settings.configure()
    django.setup()
    catalogue = updated(stored())
    with PO.open("wb") as file:
        write_po(file, catalogue, width=0, sort_output=True, include_lineno=False)
    MO.write_bytes(compiled(catalogue))
    if missing := untranslated(catalogue):
        listed = "".join(f"\n  {message.locations[0][0]}: {message.id}" for message in missing)
        sys.exit(f"Translate these in {PO.relative_to(ROOT)}, and run this again:{listed}")


if __name__ == "__main__":
    main()
