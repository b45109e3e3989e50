"""The cells of an Excel workbook, as text."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import fastexcel
import polars as pl

from trustnet.core.console import log
from trustnet.data.io.limits import check_expansion

_LONG_NUMBER = r"^\d{16,}$"  # Excel keeps 15 digits


def sheets(path: Path, rows: int | None = None) -> dict[str, pl.DataFrame]:
    """The sheets that hold anything, by name.

    Args:
        path: An .xlsx file.
        rows: How many rows of each sheet to read, if not all.
    """
    with zipfile.ZipFile(path) as archive:
        check_expansion(path, path.stat().st_size, sum(part.file_size for part in archive.infolist()))
    book = fastexcel.read_excel(path)
    every = {name: book.load_sheet(name, header_row=None, n_rows=rows, dtypes="string") for name in book.sheet_names}
    return {name: sheet.to_polars() for name, sheet in every.items() if sheet.height}


def log_error_values(path: Path, sheet: str, header: Sequence[str | None]) -> None:
    """Log the cells such as `#DIV/0!`, which `sheets` gives as empty.

    Args:
        path: An .xlsx file.
        sheet: The name of one of its sheets.
        header: The names of that sheet's columns.
    """
    found = fastexcel.read_excel(path).load_sheet(sheet, header_row=None, dtypes="string").to_arrow_with_errors()[1]
    if found is not None and found.errors:
        row, column = min(error.position for error in found.errors)
        log.warning(
            f"{path}: cells with an error value are unknown, {len(found.errors):,} in all. "
            f"The first: row {row + 1}, column {header[column]}."
        )


def with_rounding_shown(cells: pl.DataFrame, path: Path, sheet: str) -> pl.DataFrame:
    """Spell the numbers that have lost digits as `1.29403E+18`, which is a number but no id.

    Args:
        cells: One of `sheets`.
        path: Its file.
        sheet: Its name.
    """
    long = [column for column in cells if column.str.contains(_LONG_NUMBER).any()]
    if not long:
        return cells
    # Read as true or false, a number cell has a value and a text cell has none.
    is_number = fastexcel.read_excel(path).load_sheet(sheet, header_row=None, dtypes="boolean").to_polars()
    for column in long:
        rows = (column.str.contains(_LONG_NUMBER) & is_number[column.name]).arg_true()
        numbers = column.gather(rows)
        # A program other than Excel writes numbers under 2**53 in full, such as Weibo's ids of posts.
        if len(rows) and (numbers.str.ends_with("0").all() or (numbers.cast(pl.Float64) >= 2**53).any()):
            spelled = [f"{number:.14E}" for number in numbers.cast(pl.Float64)]
            cells = cells.with_columns(column.clone().scatter(rows, spelled))
    return cells
