import csv
import datetime as dt
import io
import re
from decimal import Decimal

import openpyxl
from hypothesis import given, settings
from hypothesis import strategies as st

from reservations.core.spreadsheets.formula_guard import guarded, unguarded
from reservations.core.spreadsheets.reading import open_workbook
from reservations.core.spreadsheets.writing import csv_chunks, xlsx_chunks

ROW = ["=1+1", "+81 90", "09012345678", "佐藤", Decimal("-12.50"), dt.date(2027, 3, 10), None]


def test_csv_has_a_byte_order_mark_and_guards_text_but_not_numbers():
    data = b"".join(csv_chunks(list("abcdefg"), [ROW]))
    assert data.startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
    assert rows[1] == ["'=1+1", "'+81 90", "'09012345678", "佐藤", "-12.50", "2027-03-10", ""]


def test_xlsx_keeps_text_as_typed_and_gives_numbers_and_dates_their_types():
    cells = openpyxl.load_workbook(io.BytesIO(b"".join(xlsx_chunks(list("abcdefg"), [ROW])))).active[2]
    assert [cell.value for cell in cells[:5]] == ["=1+1", "+81 90", "09012345678", "佐藤", -12.5]
    assert [cell.data_type for cell in cells[:6]] == ["s", "s", "s", "s", "n", "d"]


def test_text_that_looks_like_a_workbooks_own_escape_comes_back_as_typed():
    texts = ["a_x0041_b", "_x005F_", "_x0041_x0042_"]
    (sheet,) = open_workbook(b"".join(xlsx_chunks(list("abc"), [texts]))).sheets
    assert list(sheet.rows())[1] == (2, texts)


def test_csv_is_sent_before_the_last_row_is_read():
    rows = iter([["x" * 1000]] * 1000)
    next(csv_chunks(["a"], rows))
    assert len(list(rows)) > 900


@settings(derandomize=True, max_examples=500)
@given(st.text("'\"=+-@;\t\n 01ea", max_size=8))
def test_no_cell_can_begin_a_formula_and_the_guard_comes_off_exactly(text):
    assert not re.search(r"(\A|[;\t\n]) *[-=+@]", guarded(text))
    assert unguarded(guarded(text)) == text
