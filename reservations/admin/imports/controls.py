"""The preview page's controls: how the file is read, and what its words stand for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from django.http import QueryDict
from django.utils.translation import gettext as _

from reservations.admin.imports.field_labels import FIELD_LABELS
from reservations.core import formats
from reservations.imports import previews
from reservations.imports.options import MAX_SPELLING, NOTHING, ImportOptions, Mappable, spelling
from reservations.imports.reading.columns import FIELDS
from reservations.imports.reading.files import ParsedFile
from reservations.imports.reading.names import Vocabulary
from reservations.imports.reading.table import as_text
from reservations.models import labels

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16 LE",
    "utf-16-be": "UTF-16 BE",
    "cp932": "Shift_JIS (CP932)",
    "euc_jp": "EUC-JP",
    **{f"cp{page}": f"Windows-{page}" for page in range(1250, 1259)},
    "gb18030": "GB18030",
    "cp950": "Big5",
    "cp949": "EUC-KR (CP949)",
    "cp874": "Windows-874",
    "cp850": "DOS (CP850)",
    "mac_roman": "Mac OS Roman",
}
# More than this many of one kind, and the wrong column is being read.
MOST_WORDS = 100
SAMPLED_ROWS = 200


@dataclass(frozen=True)
class SelectControl:
    """A select on the preview page. Its empty option leaves things as they are."""

    name: str
    label: str
    options: dict[str, str]
    chosen: str = ""
    note: str = ""
    unsettled: bool = False


def questions(reading: ParsedFile) -> Iterator[SelectControl]:
    """Yield a control for each question that must be answered before the file can be read."""
    names = previews.answer_labels()
    for question in reading.questions:
        called = names.get(question.choice, {})
        options = {
            answer: ": ".join(dict.fromkeys(filter(None, [called.get(answer, answer), result])))
            for answer, result in question.answers.items()
        }
        yield SelectControl(question.choice, formats.explain(question.problem), options, unsettled=True)


def conventions(reading: ParsedFile, choices: ImportOptions) -> Iterator[SelectControl]:
    """Yield controls for the date order, the decimal mark and the like, unless a question covers them."""
    titles = {"date_order": _("Order in dates"), "decimal_mark": _("Decimal mark")}
    options = previews.answer_labels() | {"encoding": ENCODINGS, "sheet": {choices.sheet: choices.sheet}}
    if reading.kind == "csv":
        titles["encoding"] = _("Encoding")
    if reading.totals:
        titles["totals"] = _("Total in a booking's rows")
    if choices.sheet:
        titles["sheet"] = _("Sheet")
    for name, title in titles.items():
        if name not in [question.choice for question in reading.questions]:
            yield SelectControl(
                name, title, {"": _("As the file shows")} | options[name], getattr(choices, name)
            )


def columns(reading: ParsedFile) -> Iterator[SelectControl]:
    """Yield a control for each titled column, to choose the field that it is read as."""
    options = {NOTHING: _("Not read")} | {field: str(FIELD_LABELS[field]) for field in FIELDS}
    for index, column in enumerate(reading.header.columns if reading.header else ()):
        cells = (
            record.cells[index] for record in reading.records[:SAMPLED_ROWS] if index < len(record.cells)
        )
        sample = previews.one_line(next(filter(None, map(as_text, cells)), ""))
        if column.title:
            yield _word_control(Mappable.COLUMN, column.title, options, column.field or NOTHING, sample)


def words(reading: ParsedFile, vocabulary: Vocabulary) -> Iterator[SelectControl]:
    """Yield a control for each name in the file for a room type, room, menu, parking type or status."""
    kinds = {
        Mappable.ROOM_TYPE: (_("Room type"), ""),
        Mappable.ROOM: (_("Room"), _("Any room")),
        Mappable.MENU: (_("Menu"), _("No dinner")),
        Mappable.SPACE_TYPE: (_("Parking"), _("No parking")),
        Mappable.STATUS: (_("Status"), ""),
    }
    for kind, found in reading.foreign_words.items():
        title, nothing = kinds[kind]
        called = {code: names[0] for code, names in vocabulary.names.get(kind, {}).items() if names}
        called = {code: str(label) for code, label in labels.STATUSES.items()} | called | {NOTHING: nothing}
        options = {target: called[target] for target in vocabulary.targets(kind)}
        for word in list({spelling(word): word for word in found}.values())[:MOST_WORDS]:
            yield _word_control(kind, word, options, found[word], title)


def options_from(sent: QueryDict, before: ImportOptions, vocabulary: Vocabulary) -> ImportOptions:
    """Return the import options with the posted choices applied, ignoring any that the page did not offer."""
    offered = previews.answer_labels() | {"encoding": ENCODINGS}
    answers = {
        name: answer if (answer := sent.get(name, getattr(before, name))) in options else ""
        for name, options in offered.items()
    }
    mappings = {kind: dict(words) for kind, words in before.mappings.items()}
    for kind in Mappable:
        allowed = [*FIELDS, NOTHING] if kind == Mappable.COLUMN else vocabulary.targets(kind)
        for name in sent:
            word = name.removeprefix(f"{kind}:")
            if word != name and sent[name] in allowed and word.isprintable() and len(word) <= MAX_SPELLING:
                mappings.setdefault(kind, {})[word] = str(sent[name])
    sheet = previews.one_line(sent.get("sheet", before.sheet))
    return replace(before, mappings=mappings, sheet=sheet, **answers)  # type: ignore[arg-type]


def _word_control(
    kind: Mappable, word: str, options: dict[str, str], current: str, note: str
) -> SelectControl:
    others = {target: label for target, label in options.items() if target != current}
    return SelectControl(
        f"{kind}:{spelling(word)}",
        previews.one_line(word),
        {"": options.get(current, _("Choose…"))} | others,
        note=note,
        unsettled=not current,
    )
