"""Parsers from cells, as people write them, to typed values. Each gives null for a cell that it cannot read."""

import numpy as np
import polars as pl

from trustnet.data.io.limits import MAX_TEXT_CHARACTERS

TIME = pl.Datetime("us", "UTC")
FORMULA_START = r"'*[=+\-@\t\r]"  # with any apostrophes before it, so that escaping can be undone

_BLANKS = ["", "-", "--", "—", "n/a", "#n/a", "na", "<na>", "nan", "nat", "null", "none", "\\n", "无"]
_SPREADSHEET_ERRORS = ["#N/A", "#VALUE!", "#REF!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"]
_UNUSUAL_ID = r"^$|[\s#'.+]|^\d{15,}00$"  # what each test of `parse_id` needs
_ZEROS_BEYOND_CHANCE = 6
_MULTIPLES = {"": 1.0, "k": 1e3, "千": 1e3, "w": 1e4, "万": 1e4, "萬": 1e4, "m": 1e6, "亿": 1e8, "億": 1e8}
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "是"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "否"], False),
}


class BadCell(Exception):
    """A cell that makes its whole file invalid: the one at `index`, with the sentence's ending `problem`."""

    def __init__(self, index: int, problem: str) -> None:
        self.index, self.problem = index, problem


def without_blanks(cells: pl.Series) -> pl.Series:
    """Trim `cells`, and make the usual spellings of "no value" null."""
    if cells.dtype.is_float():
        return _null_where(cells, np.isnan(cells.to_numpy()))
    if cells.dtype != pl.String:
        return cells
    trimmed = cells.str.strip_chars()
    return trimmed.set(trimmed.str.to_lowercase().is_in(_BLANKS).fill_null(False), None)


def parse_id(cells: pl.Series) -> pl.Series:
    """Parse `cells` as string ids, and refuse those that a spreadsheet has rounded."""
    if cells.dtype.is_float():  # pandas turns whole numbers into floats when one is missing
        _refuse_rounded(cells.is_finite() & (cells.abs() >= 2**53))
        return cells.set((cells != cells.round()).fill_null(False), None).cast(pl.Int64, strict=False).cast(pl.String)
    ids = cells.cast(pl.String)
    if not ids.str.contains(_UNUSUAL_ID).any():
        return ids
    ids = ids.str.strip_chars().replace(["", *_SPREADSHEET_ERRORS], None)
    if ids.str.contains(r"^\d{1,15}\.0+$").all():  # whole numbers that passed through floats
        ids = ids.str.replace(r"\.0+$", "")
    if ids.str.starts_with("'").any():
        ids = ids.str.replace(f"^'({FORMULA_START})", "${1}")
    _refuse_rounded(ids.str.contains(r"^\d([.,]\d+)?[eE]\+\d+$"))
    # Written out in full, a rounded id has 15 digits and then zeros. By chance one id may, but not all.
    if (padded := ids.str.contains(r"^\d{14}[1-9]0{2,}$")).any():
        zeros = (ids.filter(padded).unique().str.len_bytes() - 15).sum()
        if zeros >= _ZEROS_BEYOND_CHANCE and not ids.str.contains(r"^\d{15,}[1-9]0*$").any():
            _refuse_rounded(padded)
    return ids


def _refuse_rounded(is_rounded: pl.Series) -> None:
    """Refuse even one rounded id, since rounding merges accounts."""
    if is_rounded.any():
        raise BadCell(is_rounded.arg_true()[0], "is an id that a spreadsheet rounded. Export the column as text")


def parse_text(cells: pl.Series) -> pl.Series:
    """Parse `cells` as trimmed text, with an empty string for null."""
    if isinstance(cells.dtype, pl.List):
        cells = cells.cast(pl.List(pl.String)).list.join(" ")
    text = pl.first().cast(pl.String).str.strip_chars().fill_null("")
    texts = cells.to_frame().select(text).to_series()
    may_be_long = texts.estimated_size() > MAX_TEXT_CHARACTERS
    if may_be_long and (long := texts.str.len_chars() > MAX_TEXT_CHARACTERS).any():
        raise BadCell(long.arg_true()[0], f"is over the limit of {MAX_TEXT_CHARACTERS:,} characters. Shorten it")
    return texts


def parse_list(cells: pl.Series) -> pl.Series:
    """Parse `cells` as lists of strings. In a text cell, semicolons separate the items."""
    items = cells.cast(pl.List(pl.String)) if isinstance(cells.dtype, pl.List) else parse_text(cells).str.split(";")
    item = pl.element().str.strip_chars()
    return items.fill_null([]).list.eval(item.filter(item != ""))


def parse_flag(cells: pl.Series) -> pl.Series:
    """Parse `cells` as true or false."""
    if cells.dtype == pl.Boolean:
        return cells
    return cells.cast(pl.String).str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)


def parse_number(cells: pl.Series, whole: bool = False) -> pl.Series:
    """Parse `cells` as finite numbers, such as `1,234` or `1.2万`. If they are `whole`, `1.234` can mean 1234."""
    numbers = cells.cast(pl.Float64, strict=False)
    is_text = cells.dtype == pl.String
    if is_text and (numbers.null_count() > cells.null_count() or (whole and cells.str.contains(r"\.").any())):
        numbers = _parse_written_number(cells, whole)
    return _null_where(numbers, ~np.isfinite(numbers.to_numpy()))


def parse_count(cells: pl.Series) -> pl.Series:
    """Parse `cells` as counts, which cannot be negative."""
    counts = parse_number(cells, whole=True)
    return _null_where(counts, counts.to_numpy() < 0)


def _null_where(numbers: pl.Series, is_bad: np.ndarray) -> pl.Series:
    """Make some `numbers` null. Tests are in NumPy, since each polars query costs a small input 0.1 ms."""
    return numbers.set(pl.Series(is_bad), None) if is_bad.any() else numbers


def _parse_written_number(cells: pl.Series, whole: bool) -> pl.Series:
    written = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s'’]|\+$", "").str.replace("−", "-")
    unit = written.str.extract(f"([{''.join(_MULTIPLES)}]?)$")
    digits = written.str.strip_chars_end("".join(_MULTIPLES))
    comma_groups = digits.str.contains(r"^[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?$")
    dot_groups = digits.str.contains(r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$") & (unit == "")
    # The column as a whole shows which mark is decimal. A count has no fraction, so there 1.234 is 1234.
    decimal_comma = (digits.str.contains(",") & ~comma_groups).any()
    decimal_point = (digits.str.contains(r"\.") & ~dot_groups & (unit == "")).any()
    dots_group = not decimal_point and (decimal_comma or (whole and not digits.str.ends_with(".000").all()))
    number = (
        pl.when(comma_groups & (whole or not decimal_comma))
        .then(digits.str.replace_all(",", ""))
        .when(dot_groups & dots_group)
        .then(digits.str.replace_all(r"\.", "").str.replace(",", "."))
        .otherwise(digits.str.replace(",", "."))
        .cast(pl.Float64, strict=False)
    )
    multiple = unit.replace_strict(_MULTIPLES, default=None, return_dtype=pl.Float64)
    value = pl.when(multiple > 1).then((number * multiple).round(3)).otherwise(number)
    return pl.select(value.alias(cells.name)).to_series()
