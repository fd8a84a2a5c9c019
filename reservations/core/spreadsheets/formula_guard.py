"""The apostrophe that keeps a spreadsheet from running text as a formula, or reading it as a number."""

import re

# Where Excel splits on semicolons or tabs, a cell can begin in the middle of ours.
_CELL_START = r"(?:\A|(?<=[;\t\r\n]))"
_FORMULA = r"""['" \u3000]*[-=+@－＝＋＠]"""
# As numbers, these would lose their leading zeros or their last digits.
_SPOILT_NUMBER = r"'*(?:0\d+|\d{12,}|\d+[eE]\d+)\Z"

_NEEDS_GUARD = re.compile(rf"{_CELL_START}(?={_FORMULA})|\A(?={_SPOILT_NUMBER})")
_GUARD = re.compile(rf"{_CELL_START}'(?={_FORMULA})|\A'(?={_SPOILT_NUMBER})")


def guarded(text: str) -> str:
    return _NEEDS_GUARD.sub("'", text)


def unguarded(text: str) -> str:
    """Undoes `guarded` exactly, and leaves the apostrophe of 't Hooft alone."""
    return _GUARD.sub("", text) if "'" in text else text
