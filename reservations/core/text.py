"""Typed text: what is refused, and what counts as the same."""

import re
import unicodedata

# Controls, line separators, direction overrides, and code points that UTF-8 or XML cannot carry.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def has_control_characters(text: str, *, multiline: bool = False) -> bool:
    return bool(_CONTROL.search(re.sub(r"[\r\n\t]", "", text) if multiline else text))


def narrow(text: str) -> str:
    """Full-width letters and digits as plain ones, without stray spaces."""
    return re.sub(" +", " ", unicodedata.normalize("NFKC", text)).strip()


def fold(text: str) -> str:
    """The same for any two spellings that differ only in case, accents, width or spacing."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(unicodedata.normalize("NFC", letters).casefold().split())
