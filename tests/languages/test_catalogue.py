import re

import pytest
from django.utils import translation

from tests.languages import catalogue

PLACEHOLDER = re.compile(r"%\(\w+\)[a-z]|%.?|\{\w*\}|</?\w+>")


@pytest.fixture(scope="module")
def stored():
    return catalogue.stored()


@pytest.fixture(scope="module")
def current(stored):
    return catalogue.updated(stored)


def keys(messages):
    return {(message.context, message.id) for message in messages if message.id}


def test_every_marked_string_is_translated_and_none_is_fuzzy(current):
    assert not keys(catalogue.untranslated(current)), "run `make messages`"


def test_the_catalogue_has_no_string_that_the_source_has_lost(stored, current):
    assert not keys([*stored, *stored.obsolete.values()]) - keys(current), "run `make messages`"


def test_the_compiled_catalogue_is_up_to_date(current):
    is_current = catalogue.MO.read_bytes() == catalogue.compiled(current)
    assert is_current, "run `make messages`"


def test_translations_have_the_placeholders_of_their_source(stored):
    for message in stored:
        if message.id and (text := catalogue.text_of(message)):
            source = message.id[-1] if message.pluralizable else message.id
            assert set(PLACEHOLDER.findall(text)) == set(PLACEHOLDER.findall(source)), source


def test_django_gives_each_of_our_translations(stored):
    with translation.override("ja"):
        for message in stored:
            if not message.id:
                continue
            context = (message.context,) if message.context else ()
            if message.pluralizable:
                found = (translation.npgettext if context else translation.ngettext)(*context, *message.id, 2)
            else:
                found = (translation.pgettext if context else translation.gettext)(*context, message.id)
            assert found == catalogue.text_of(message)


def test_strings_are_found_in_a_template_however_it_is_indented(tmp_path):
    template = tmp_path / "page.txt"
    template.write_text(
        """      (It's {% translate "Room" context "guest" %}
    {% include "part.html" with label=_("Move") %}
  {% blocktranslate count count=n %}{{ count }} night{% plural %}{{ count }} nights{% endblocktranslate %}"""
    )
    assert catalogue.marked_in(template) == [
        ("Room", "guest"),
        ("Move", None),
        (("%(count)s night", "%(count)s nights"), None),
    ]
