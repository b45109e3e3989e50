"""Cells as people write them to typed values. Each parser gives null for a cell that it cannot read."""

import polars as pl

TIME = pl.Datetime("us", "UTC")
FORMULA_START = r"'*[=+\-@\t\r]"  # with any apostrophes before it, so that escaping can be undone

_BLANKS = ["", "-", "--", "—", "n/a", "#n/a", "na", "<na>", "nan", "nat", "null", "none", "\\n"]
_MULTIPLES = {"": 1.0, "k": 1e3, "千": 1e3, "w": 1e4, "万": 1e4, "萬": 1e4, "m": 1e6, "亿": 1e8, "億": 1e8}
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "是"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "否"], False),
}
_CLOCKS = [" %H:%M:%S%.f%#z", " %H:%M:%S%.f", " %H:%M%#z", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""]
_DAYS = ["%Y-%m-%d", "%d-%b-%y", "%d-%b-%Y", "%d %B %Y", "%B %d %Y", "%a %d %B %Y", "%d.%m.%y", "%d.%m.%Y"]
_TWITTER = "%a %b %d %H:%M:%S %z %Y"


class AmbiguousCell(Exception):
    def __init__(self, index: int, problem: str) -> None:
        self.index, self.problem = index, problem


def without_blanks(cells: pl.Series) -> pl.Series:
    """Trim cells, and make the usual spellings of "no value" null."""
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    if cells.dtype != pl.String:
        return cells
    trimmed = cells.str.strip_chars()
    return trimmed.set(trimmed.str.to_lowercase().is_in(_BLANKS).fill_null(False), None)


def parse_id(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():  # pandas turns whole numbers into floats when one is missing
        exact = (cells == cells.round()) & (cells.abs() < 2**53)
        return cells.set(~exact.fill_null(False), None).cast(pl.Int64).cast(pl.String)
    ids = cells.cast(pl.String).str.strip_chars().replace("", None)
    if ids.str.contains(r"^\d{1,15}\.0+$").all():  # whole numbers that passed through floats
        ids = ids.str.replace(r"\.0+$", "")
    if ids.str.starts_with("'").any():
        ids = ids.str.replace(f"^'({FORMULA_START})", "${1}")
    if (rounded := ids.str.contains(r"^\d[.,]\d+[eE]\+\d+$")).any():
        raise AmbiguousCell(rounded.arg_true()[0], "is an id that a spreadsheet rounded. Export the column as text")
    return ids


def parse_text(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.List):
        cells = cells.cast(pl.List(pl.String)).list.join(" ")
    return cells.cast(pl.String).str.strip_chars().fill_null("")


def parse_list(cells: pl.Series) -> pl.Series:
    items = cells.cast(pl.List(pl.String)) if isinstance(cells.dtype, pl.List) else parse_text(cells).str.split(";")
    item = pl.element().str.strip_chars()
    return items.fill_null([]).list.eval(item.filter(item != ""))


def parse_flag(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Boolean:
        return cells
    return cells.cast(pl.String).str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)


def parse_number(cells: pl.Series, whole: bool = False) -> pl.Series:
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and (numbers.null_count() > cells.null_count() or cells.str.contains(r"\.").any()):
        numbers = _parse_written_number(cells, whole)
    return numbers.set(~numbers.is_finite().fill_null(False), None)


def parse_count(cells: pl.Series) -> pl.Series:
    counts = parse_number(cells, whole=True)
    return counts.set((counts < 0).fill_null(False), None)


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
    value = pl.when(multiple > 1).then((number * multiple).round(6)).otherwise(number)
    return pl.select(value.alias(cells.name)).to_series()


def parse_time(cells: pl.Series) -> pl.Series:
    """A time without a zone is taken as UTC."""
    if cells.dtype.is_temporal():
        return cells.cast(TIME)
    if cells.dtype.is_numeric():
        return _from_number(cells.cast(pl.Float64))
    written = cells.cast(pl.String)
    times = _from_number(written.cast(pl.Float64, strict=False))
    written = (
        written.str.replace(r"^(\d{4})\s*[年/.]\s*(\d{1,2})\s*[月/.]\s*(\d{1,2})\s*日?\s*", "${1}-${2}-${3} ")
        .str.replace(r"^(\d{1,2})-(\d{1,2})-", "${1}/${2}/")
        .str.replace(r"(\d)T(\d)", "${1} ${2}")
        .str.replace(r"\s*(UTC|GMT)$", "Z")
        .str.replace_all(r"[,\s]+", " ")
        .str.strip_chars()
    )
    times = _fill(times, written, [*_with_clocks(_DAYS), _TWITTER])
    day_first = _fill(times, written, _with_clocks(["%d/%m/%y", "%d/%m/%Y"]))
    month_first = _fill(times, written, _with_clocks(["%m/%d/%y", "%m/%d/%Y"]))
    if day_first.null_count() == month_first.null_count() and (differs := day_first != month_first).any():
        raise AmbiguousCell(differs.arg_true()[0], "could be day first or month first. Write dates as 2024-01-31")
    return min(day_first, month_first, key=pl.Series.null_count)


def _with_clocks(days: list[str]) -> list[str]:
    return [day + clock for day in days for clock in _CLOCKS]


def _fill(times: pl.Series, written: pl.Series, formats: list[str]) -> pl.Series:
    """Try each format on the cells that are still unread."""
    for pattern in formats:
        unread = (times.is_null() & written.is_not_null()).arg_true()
        if unread.is_empty():
            break
        read = written.gather(unread).str.to_datetime(pattern, time_unit="us", strict=False).cast(TIME)
        # %Y takes two digits too, and would put 31/01/24 in the year 31.
        times = times.clone().scatter(unread, read.set((read.dt.year() < 1900).fill_null(False), None))
    return times


def _from_number(numbers: pl.Series) -> pl.Series:
    """Each spelling has its own range of plausible values, and the ranges do not overlap."""
    value = pl.lit(numbers)
    compact = value.cast(pl.Int64, strict=False).cast(pl.String)
    microseconds = pl.coalesce(
        pl.when(value.is_between(3e4, 8e4)).then(((value - 25569) * 86400).round() * 1e6),  # spreadsheet days
        *(pl.when(value.is_between(1e8 * unit, 5e9 * unit)).then(value * (1e6 / unit)) for unit in (1, 1e3, 1e6, 1e9)),
    )
    time = pl.coalesce(
        microseconds.round().cast(pl.Int64).cast(TIME),
        *(
            pl.when(value.is_between(1900 * unit, 2100 * unit)).then(
                compact.str.to_datetime(pattern, time_unit="us", strict=False).cast(TIME)
            )
            for pattern, unit in (("%Y%m%d", 1e4), ("%Y%m%d%H%M%S", 1e10))
        ),
    )
    return pl.select(time.alias(numbers.name)).to_series()
