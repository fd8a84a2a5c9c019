"""A guard against formula injection: an apostrophe that makes a spreadsheet treat a cell as text."""

import re

# Where Excel splits on semicolons or tabs, a cell can begin in the middle of ours.
_CELL_START = r"(?:\A|(?<=[;\t\r\n]))"
_FORMULA = r"""['" \u3000]*[-=+@－＝＋＠]"""
# As numbers, these would lose their leading zeros or their last digits.
_SPOILT_NUMBER = r"'*(?:0\d+|\d{12,}|\d+[eE]\d+)\Z"

_NEEDS_GUARD = re.compile(rf"{_CELL_START}(?={_FORMULA})|\A(?={_SPOILT_NUMBER})")
_GUARD = re.compile(rf"{_CELL_START}'(?={_FORMULA})|\A'(?={_SPOILT_NUMBER})")


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula or spoil as a number."""
    return _NEEDS_GUARD.sub("'", text)


def unguarded(text: str) -> str:
    """Remove exactly the apostrophes that `guarded` adds. That of 't Hooft is left alone."""
    return _GUARD.sub("", text) if "'" in text else text
