"""A plan as an .xlsx workbook: a summary, the itineraries, the jobs that are left out, and the plan itself."""

import io
import re
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Any

from openpyxl import Workbook
from openpyxl.packaging.custom import BoolProperty
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties

from muster.files.errors import InputError
from muster.files.number_formats import shown_cell
from muster.problems.itinerary import Programme
from muster.problems.reading.itinerary_edits import ALL_ITINERARIES, PLAN_SHEET, seal
from muster.problems.reading.plan_files import plan_sheet
from muster.problems.reading.times import TimeReader
from muster.problems.units import MINUTE, Units
from muster.report.itineraries import Sheet, Time, changes_sheet, itinerary_sheet, left_out_sheet, shown, time_caption
from muster.report.summary import PlanSummary

MOST_ROWS, LONGEST_TITLE = 1_048_575, 31  # Excel's limits
MOST_ROBOT_SHEETS = 200
WIDEST_COLUMN = 45
NOT_IN_A_TITLE = re.compile(r"[\\/?*\[\]:]|^'|'$")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
RESERVED = ("Summary", ALL_ITINERARIES, "Changes", "Unassigned", PLAN_SHEET, "History")  # Excel reserves "History".
BOLD, SHADE = Font(bold=True), PatternFill("solid", fgColor="E8EEF4")
FADED = Font(color="777777", italic=True)
WRAPPED = Alignment(wrap_text=True, vertical="top", horizontal="left")


def workbook(summary: PlanSummary, programme: Programme) -> bytes:
    book, units, reader = Workbook(), summary.units, TimeReader.of(summary.scenario)
    book.remove(book.worksheets[0])
    notes = [time_caption(units), f"Muster reads only the sheet {PLAN_SHEET} back, so make any changes there."]
    facts: list[list[Any]] = [*map(list, summary.facts().items()), *(["Note", note] for note in notes if note)]
    _add(book, "Summary", Sheet(["Plan", summary.title], facts), units)
    _add(book, ALL_ITINERARIES, itinerary_sheet(programme.itineraries, units), units)
    if programme.changes:
        _add(book, "Changes", changes_sheet(programme.changes), units)
    _add(book, "Unassigned", left_out_sheet(programme.left_out), units)
    busy = [each for each in programme.itineraries if each.items or each.lost]
    for each in busy if len(busy) <= MOST_ROBOT_SHEETS else ():
        title = _title(each.robot, [*RESERVED, *book.sheetnames])
        _add(book, title, itinerary_sheet([each], units).with_remarks("no longer", each.lost), units)
    header, rows = plan_sheet(summary.plan, units)
    _add(book, PLAN_SHEET, Sheet([*header], [*map(list, rows)]), units)
    for name in dict.fromkeys(filter(None, (seal(_cells(page, book), reader) for page in book.worksheets))):
        book.custom_doc_props.append(BoolProperty(name, True))  # type: ignore[attr-defined]
    return _saved(book)


def book_of(sheets: Mapping[str, Sheet], units: Units) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    for title, sheet in sheets.items():
        _add(book, title, sheet, units)
    return _saved(book)


def _saved(book: Workbook) -> bytes:
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _cells(page: Any, book: Workbook) -> Iterator[list[str]]:
    """Yields a sheet's rows as the text that Muster will see when it reads the file back."""
    return ([shown_cell(cell.value, cell.number_format, book.epoch) for cell in row] for row in page.iter_rows())


def _title(name: str, taken: Collection[str]) -> str:
    """Returns a name as a sheet title that Excel accepts, and that is not `taken`."""
    title, number = NOT_IN_A_TITLE.sub("_", NOT_IN_XML.sub("_", name)[:LONGEST_TITLE]), 1
    stem, folded = title, {each.casefold() for each in taken}
    while title.casefold() in folded:
        number += 1
        title = f"{stem[: LONGEST_TITLE - len(str(number)) - 3]} ({number})"
    return title


def _add(book: Workbook, title: str, sheet: Sheet, units: Units) -> None:
    if len(sheet.rows) > MOST_ROWS:
        raise InputError(f"the sheet {title} would have more than Excel's {MOST_ROWS:,} rows; write a .csv file")
    page, widths = book.create_sheet(title), [0] * len(sheet.header)
    for row, values in enumerate([sheet.header, *sheet.rows], 1):
        for column, value in enumerate(values):
            if value not in (None, ""):
                _fill(page.cell(row, column + 1), value, units)
                if row - 2 in sheet.history:
                    page.cell(row, column + 1).font = FADED
                widths[column] = max(widths[column], len(str(shown(value, units))))
    for column, width in enumerate(widths, 1):
        page.column_dimensions[get_column_letter(column)].width = min(width + 3, WIDEST_COLUMN)
        page.cell(1, column).font, page.cell(1, column).fill = BOLD, SHADE
    page.freeze_panes, page.print_title_rows = "A2", "1:1"
    page.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    page.page_setup.orientation, page.page_setup.fitToHeight = "landscape", 0


def _fill(cell: Any, value: Any, units: Units) -> None:
    since = units.on_the_clock(value.value, early=value.early) if isinstance(value, Time) else None
    clock = "hh:mm" if units.grain == MINUTE else "hh:mm:ss"
    if since is not None and not since.days:
        cell.value, cell.number_format = (datetime.min + since).time(), clock
    elif since is not None and units.midnight:
        cell.value, cell.number_format = units.midnight.replace(tzinfo=None) + since, f"yyyy-mm-dd {clock}"
    elif isinstance(value := shown(value, units), str):
        cell.value = NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", value)
        cell.data_type = "s"  # Otherwise `=1+1` would be a formula, and `#N/A` an error.
        cell.quotePrefix = not value[0].isalpha()  # This keeps it text when it is edited.
    else:
        cell.value = value
    cell.alignment = WRAPPED
