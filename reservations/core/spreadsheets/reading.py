"""Reading of a CSV, xlsx or xls file's bytes as rows of cells."""

import csv
import datetime as dt
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

import chardet
import openpyxl
import xlrd
from openpyxl.utils.escape import unescape

from reservations.core.background.heartbeat import beat
from reservations.core.errors import Invalid, Problem, gettext_noop

MEGABYTE = 1024 * 1024
MAX_BYTES = 30 * MEGABYTE
MAX_UNPACKED_BYTES = 150 * MEGABYTE
MAX_COLUMNS = 256
EXCEL_ROWS = 1_048_576

SIGNATURES = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xls"}
DELIMITERS = ",;\t|"
# The encodings that are detected: those of spreadsheets in English, in western Europe and in Japan.
# The user has to name any other.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp932"]
# With a lower score, or less of a lead over the next, chardet is only guessing.
LEAST_SCORE, LEAST_LEAD = 0.00025, 0.003
# Dates and codes say nothing of the encoding, and would drown the few names that do.
_PLAIN_CELLS = re.compile(rb"(?:^|(?<=[,;\t\n]))[\x01-\x7f]*(?:[,;\t\n]|\0\0+$|$)")

Cell = str | Decimal | dt.date
# A row's number as a spreadsheet shows it, and its cells up to the last that is not empty.
Row = tuple[int, list[Cell]]


@dataclass(frozen=True)
class Sheet:
    """A worksheet, or a text file as one delimiter splits it."""

    name: str
    rows: Callable[[], Iterator[Row]]


@dataclass(frozen=True)
class Workbook:
    """An opened file. `kind` is csv, xlsx or xls, and a CSV file has a sheet for each possible delimiter."""

    kind: str
    sheets: list[Sheet]
    encoding: str = ""


def refuse_if_too_large(size: int) -> None:
    if size > MAX_BYTES:
        message = gettext_noop("The file is larger than %(most)s MB. Split it, for example by year.")
        raise Invalid(Problem("", message, most=MAX_BYTES // MEGABYTE))


def open_workbook(data: bytes, encoding: str = "") -> Workbook:
    """Open a CSV, xlsx or xls file, or raise Invalid.

    The content decides the format, since files are often named for the wrong one.
    """
    refuse_if_too_large(len(data))
    if kind := SIGNATURES.get(data[:4]):
        with _spreadsheet_errors():
            return Workbook(kind, _xls_sheets(data) if kind == "xls" else _xlsx_sheets(data))
    encoding = encoding or _likely_encoding(data)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, ValueError):
        message = gettext_noop("The file cannot be read in the encoding %(encoding)s.")
        raise Invalid(Problem("encoding", message, encoding=encoding)) from None
    return Workbook("csv", [Sheet(mark, partial(_csv_rows, text, mark)) for mark in DELIMITERS], encoding)


def _likely_encoding(data: bytes) -> str:
    best, *others = chardet.detect_all(
        _PLAIN_CELLS.sub(b"", data),
        ignore_threshold=True,
        include_encodings=ENCODINGS,
        compat_names=False,
        no_match_encoding=None,
    )
    needed = others[0]["confidence"] + LEAST_LEAD if others else LEAST_SCORE
    if not best["encoding"] or best["confidence"] < needed:
        message = gettext_noop("This file's encoding cannot be told. If it is CSV, name its encoding.")
        raise Invalid(Problem("encoding", message))
    return best["encoding"]


def _csv_rows(text: str, delimiter: str) -> Iterator[Row]:
    # Without strict, a quote left open would swallow the rows after it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield from _unless_empty(number, list(cells))
    except csv.Error:
        message = gettext_noop(
            "Row %(row)s has a quotation mark out of place, or a cell that is far too long."
        )
        raise Invalid(Problem("", message, row=number + 1)) from None


def _xlsx_sheets(data: bytes) -> list[Sheet]:
    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
        message = gettext_noop("The file unpacks to more than %(most)s MB. Split it, or save it as CSV.")
        raise Invalid(Problem("", message, most=MAX_UNPACKED_BYTES // MEGABYTE))
    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    shown = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    return [Sheet(sheet.title, partial(_xlsx_rows, sheet)) for sheet in shown]


def _xlsx_rows(sheet: Any) -> Iterator[Row]:
    # Some programs state the sheet's size wrongly, which would cut rows off.
    sheet.reset_dimensions()
    return _typed_rows(islice(sheet.iter_rows(values_only=True), EXCEL_ROWS))


def _xls_sheets(data: bytes) -> list[Sheet]:
    workbook = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True)

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, workbook.datemode)
        return xlrd.error_text_from_code[cell.value] if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def rows(sheet: Any) -> Iterator[Row]:
        return _typed_rows(map(value, row) for row in sheet.get_rows())

    return [Sheet(sheet.name, partial(rows, sheet)) for sheet in workbook.sheets() if not sheet.visibility]


def _typed_rows(rows: Iterable[Iterable[object]]) -> Iterator[Row]:
    with _spreadsheet_errors():
        for number, values in enumerate(rows, 1):
            yield from _unless_empty(number, [_cell(value) for value in islice(values, MAX_COLUMNS + 1)])


def _cell(value: object) -> Cell:
    if isinstance(value, dt.datetime):
        return value.date()
    if isinstance(value, dt.date):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        # Spreadsheets show 15 digits; the rest is the noise of binary fractions.
        return Decimal(f"{value:.15g}")
    return "" if value is None else unescape(str(value))


def _unless_empty(number: int, cells: list[Cell]) -> Iterator[Row]:
    """Yield the row without its trailing blank cells, or nothing if they are all blank."""
    beat()
    while cells and isinstance(cells[-1], str) and not cells[-1].strip(" \t\xa0\u3000\x00\x1a"):
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        message = gettext_noop("Row %(row)s has more than %(most)s columns.")
        raise Invalid(Problem("", message, row=number, most=MAX_COLUMNS))
    if cells:
        yield number, cells


@contextmanager
def _spreadsheet_errors() -> Iterator[None]:
    try:
        yield
    except Invalid:
        raise
    # The two libraries raise almost anything for a damaged file.
    except Exception:
        message = gettext_noop("The file is damaged, has a password, or is not an xlsx or xls workbook.")
        raise Invalid(Problem("", message)) from None
