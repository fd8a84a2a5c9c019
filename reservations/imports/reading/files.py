"""Reading of a whole file, from its bytes to its bookings, problems and open questions."""

from collections import defaultdict
from dataclasses import dataclass, field

from reservations.core.background.heartbeat import beating
from reservations.core.errors import Problem, gettext_noop
from reservations.core.spreadsheets.reading import open_workbook
from reservations.imports.options import Finding, ImportOptions, Mappable, Question
from reservations.imports.reading import amounts, dates, file_bookings
from reservations.imports.reading.cells import Conventions, RowReader
from reservations.imports.reading.file_bookings import FileBooking
from reservations.imports.reading.names import NameMatcher, Vocabulary
from reservations.imports.reading.rows import BookingRow, RowUnreadable, read_row
from reservations.imports.reading.table import Header, Record, find_header, is_sum_or_header, records_under

_LEFT_OUT = gettext_noop("A row of sums, or a repeated header, is left out.")
_PRICED_HERE = gettext_noop("No total is given, so the hotel's present prices apply.")


@dataclass
class ParsedFile:
    """The result of reading a file: how it was read, its bookings, and its problems and questions."""

    currency: str
    kind: str = "csv"
    encoding: str = ""
    header: Header | None = None
    records: list[Record] = field(default_factory=list)
    date_order: str = ""
    decimal_mark: str = ""
    totals: str = ""
    foreign_words: dict[Mappable, dict[str, str]] = field(default_factory=dict)
    # While there is a question or a problem with the whole file, nothing can be booked.
    questions: list[Question] = field(default_factory=list)
    file_problems: list[Problem] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    unreadable_bookings: int = 0
    # The rows that each assumption was made for, by its message.
    assumptions: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    bookings: list[FileBooking] = field(default_factory=list)

    @property
    def is_blocked(self) -> bool:
        """Whether an open question or a problem with the whole file stops the import."""
        return bool(self.questions or self.file_problems)

    def answer_or_ask(self, answer: str | Question) -> str:
        """Return a detected answer. Given a Question, keep it for staff and return ""."""
        if isinstance(answer, Question):
            self.questions.append(answer)
            return ""
        return answer


def read(data: bytes, choices: ImportOptions, vocabulary: Vocabulary, currency: str) -> ParsedFile:
    """Read a file's bookings, unless a question is open. Raises Invalid if it cannot be read at all."""
    workbook = open_workbook(data, choices.encoding)
    header = find_header(workbook, choices)
    if isinstance(header, Question):
        return ParsedFile(currency, workbook.kind, questions=[header])
    reading = ParsedFile(
        currency, workbook.kind, workbook.encoding, header, file_problems=list(header.problems())
    )
    for record in beating(records_under(header)):
        if is_sum_or_header(record):
            reading.assumptions[_LEFT_OUT].append(record.number)
        else:
            reading.records.append(record)
    if reading.file_problems:
        return reading
    reading.date_order = choices.date_order or reading.answer_or_ask(dates.detect_date_order(reading.records))
    reading.decimal_mark = choices.decimal_mark or reading.answer_or_ask(
        amounts.detect_decimal_mark(reading.records, currency)
    )
    if reading.questions:
        return reading
    names = NameMatcher(vocabulary, choices.mappings)
    groups = _readable_groups(reading, Conventions(reading.date_order, reading.decimal_mark, currency, names))
    reading.foreign_words = dict(names.foreign)
    reading.totals = choices.totals or reading.answer_or_ask(file_bookings.detect_totals(groups))
    if not reading.questions:
        reading.bookings = [file_bookings.merge_rows(group, reading.totals) for group in beating(groups)]
        _note_assumptions(reading)
    return reading


def _readable_groups(reading: ParsedFile, conventions: Conventions) -> list[list[BookingRow]]:
    """Read the rows, grouped by booking, and add the findings of unreadable ones to `reading`.

    One unreadable row holds back its whole booking, which would otherwise come in short of a room.
    """
    by_booking: defaultdict[str | int, list[Record]] = defaultdict(list)
    for record in reading.records:
        by_booking[file_bookings.reference_of(record).casefold() or record.number].append(record)
    groups = []
    for records in beating(by_booking.values()):
        rows: list[BookingRow] = []
        findings: list[Finding] = []
        for record in records:
            findings += file_bookings.reference_findings(record)
            try:
                rows.append(read_row(RowReader(record, conventions)))
            except RowUnreadable as error:
                findings += error.findings
        if findings:
            reading.findings += findings
            reading.unreadable_bookings += 1
        else:
            groups.append(rows)
    return groups


def _note_assumptions(reading: ParsedFile) -> None:
    for booking in reading.bookings:
        made = {message: None for row in booking.room_rows for message in row.assumptions}
        if "total" not in booking.amounts:
            made[_PRICED_HERE] = None
        for message in made:
            reading.assumptions[message].append(booking.rows[0])
