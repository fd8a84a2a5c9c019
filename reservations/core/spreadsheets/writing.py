"""Writing of rows as CSV or xlsx, in chunks and in constant memory. Text stays text in a spreadsheet."""

import csv
import datetime as dt
import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.utils import get_column_letter

from reservations.core.spreadsheets.formula_guard import guarded, unguarded

Value = str | int | Decimal | dt.date | None
Rows = Iterable[Sequence[Value]]

CHUNK_BYTES = 64 * 1024
# xlsx escapes a character as _xHHHH_, so text that looks like an escape needs its underscore escaped.
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


def csv_chunks(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    buffer = io.StringIO()
    # Without the byte order mark, Excel reads UTF-8 as the computer's own code page.
    buffer.write("\ufeff")
    writer = csv.writer(buffer)
    for row in chain([header], rows):
        writer.writerow([_csv_cell(value) for value in row])
        if buffer.tell() > CHUNK_BYTES:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def xlsx_chunks(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"
    for number, title in enumerate(header, 1):
        # A date in a column of the default width shows as ####.
        sheet.column_dimensions[get_column_letter(number)].width = max(14, len(title) + 2)
    for row in chain([header], rows):
        sheet.append([_xlsx_cell(sheet, value) for value in row])
    with tempfile.TemporaryFile() as file:
        workbook.save(file)
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


class Format(NamedTuple):
    content_type: str
    chunks: Callable[[Sequence[str], Rows], Iterator[bytes]]


# By file extension.
FORMATS = {
    "csv": Format("text/csv; charset=utf-8", csv_chunks),
    "xlsx": Format("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", xlsx_chunks),
}


def _csv_cell(value: Value) -> Value:
    if isinstance(value, Decimal):
        return f"{value:f}"
    return guarded(value) if isinstance(value, str) else value


def _xlsx_cell(sheet: Any, value: Value) -> Any:
    if not isinstance(value, str):
        return value
    if not value:
        return None
    # A string cell never runs as a formula. Only text that an import would unguard needs the apostrophe.
    text = value if unguarded(value) == value else guarded(value)
    cell = WriteOnlyCell(sheet, _LIKE_AN_ESCAPE.sub("_x005F_", ILLEGAL_CHARACTERS_RE.sub("", text)))
    cell.data_type = "s"
    if guarded(text) != text:
        # Keeps it text when someone edits the cell.
        cell.quotePrefix = True
    return cell
