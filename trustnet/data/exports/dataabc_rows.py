"""The rows of dataabc's CSV files, each put under its header.

The tools append to a file under its first header, even when a later version or setting writes other cells.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from trustnet.data.exports.base import Signature
from trustnet.data.exports.reading import Reading, under_plain_headers
from trustnet.data.exports.uneven_rows import CELL_END, CELLS, csv_rows, joined_cells
from trustnet.data.io.bad_records import count_cut_off
from trustnet.data.io.files import FILE, ROW, read_pieces
from trustnet.data.io.records import as_frame
from trustnet.data.io.streams import format_of
from trustnet.data.schema import plain

_DATE = re.compile(r"^(?:\d{4}[-/]\d\d?[-/]\d\d?\b|\d{4}-\d\d-\d\dT)")
_FLAGS, _EDITED_FLAGS = ("true", "false"), ("", "0", "1", "是", "否")
_AFTER_DATE = ("工具", "点赞数", "评论数", "转发数")
_MAX_BEFORE_DATE = 11
_ADDED_TO_USERS, _PLACE_ADDED = "ip属地", 5
_ALWAYS_WRITTEN = ("点赞数", "高清头像")
_ORDER = "__order"


def named_frames(reading: Reading, is_header: Signature) -> Iterator[pl.DataFrame]:
    """The rows of the files of `reading`, under plain headers that `is_header` accepts. A cell not written is null."""
    first_headers: set[str] = set()

    def frames_in(path: Path) -> Iterator[pl.DataFrame]:
        _, header = next(csv_rows(path), (0, [])) if format_of(path) == ".csv" else (0, [])
        if not is_header(header):  # saved again by a spreadsheet, so no longer ragged
            return read_pieces(path, is_header)
        first_headers.add(header[0].removeprefix("\ufeff"))
        return joined_cells(path)

    headers: dict[str, int] = {}
    latest: int | None = None
    for raw in reading.batches(frames_in):
        if CELLS not in raw:
            yield under_plain_headers(raw)
            continue
        lines = pl.col(CELLS).str.strip_prefix("\ufeff")  # weiboSpider writes the header with each run
        may_be_header = pl.any_horizontal(lines.str.starts_with(first + CELL_END) for first in first_headers)
        likely = raw.select(pl.when(may_be_header).then(lines)).to_series()
        for line in likely.drop_nulls().unique():
            if is_header(line.split(CELL_END)):
                headers.setdefault(line, len(headers))
        starts = likely.replace_strict(headers, default=None, return_dtype=pl.UInt32)
        numbers = pl.select(pl.coalesce(starts.forward_fill(), pl.lit(latest))).to_series()
        rows, latest = raw.with_columns(pl.col(CELLS).str.split(CELL_END)), numbers[-1]
        for number in numbers.drop_nulls().unique(maintain_order=True):
            header = list(map(plain, list(headers)[number].split(CELL_END)))
            yield _under_header(rows.filter((numbers == number) & starts.is_null()), header)


def _under_header(rows: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    cells, places = pl.col(CELLS), {name: place for place, name in enumerate(header) if name}
    is_cut = cells.list.len().is_between(2, max(places.get(name, 0) for name in _ALWAYS_WRITTEN))
    for file, number in rows.filter(is_cut).select(FILE, ROW).rows():
        count_cut_off(Path(file), f"row {number}")
    columns = (cells.list.get(place, null_on_oob=True).alias(name) for name, place in places.items())
    named = rows.filter(~is_cut).select(FILE, ROW, CELLS, *columns).with_row_index(_ORDER)
    if "高清头像" in header:
        doubtful, mend = named, partial(_user_cells, header)
    elif header[0] == "id" and "日期" in header and "正文" in header:
        doubtful, mend = named.filter(_is_out_of_place(header)), partial(_shifted_post_cells, header)
    else:
        return named.drop(_ORDER, CELLS)
    mended = [
        found | {FILE: file, ROW: number, _ORDER: order}
        for order, file, number, row in doubtful.select(_ORDER, FILE, ROW, CELLS).rows()
        if (found := mend(row))
    ]
    if mended:
        changed = as_frame(mended).cast({_ORDER: named[_ORDER].dtype, ROW: named[ROW].dtype})
        named = pl.concat([named.join(changed, _ORDER, "anti"), changed], how="diagonal").sort(_ORDER)
    return named.drop(_ORDER, CELLS)


def _is_out_of_place(header: list[str]) -> pl.Expr:
    """Whether a post has too many cells, or no date or flag where the header has one."""
    flag = pl.col("是否原创").fill_null("") if "是否原创" in header else pl.lit("")
    is_in_place = flag.str.to_lowercase().is_in([*_FLAGS, *_EDITED_FLAGS]) & pl.col("日期").str.contains(_DATE.pattern)
    is_written = pl.all_horizontal(pl.col("日期", "正文").is_not_null())
    return is_written & (~is_in_place | (pl.col(CELLS).list.len() > len(header)))


def _user_cells(header: list[str], row: list[str]) -> dict[str, str] | None:
    """The large avatar is the last URL before the levels, and shows whether the row has the added cell."""
    places = (n for n in range(len(row) - 1) if row[n].startswith("http") and row[n + 1].isdigit())
    shift = max(places, default=0) - header.index("高清头像")
    if shift == 1 and _ADDED_TO_USERS not in header:
        return dict(zip([*header[:_PLACE_ADDED], _ADDED_TO_USERS, *header[_PLACE_ADDED:]], row, strict=False))
    if shift == -1 and _ADDED_TO_USERS in header:
        return dict(zip((name for name in header if name != _ADDED_TO_USERS), row, strict=False))
    return None


def _shifted_post_cells(header: list[str], row: list[str]) -> dict[str, str] | None:
    cells = _post_cells(row)
    return cells and dict(zip(header, row, strict=False)) | cells


def _post_cells(row: list[str]) -> dict[str, str] | None:
    if (date := next(_places_of_dates(row), None)) is None:
        return None
    # Versions added cells only before the date: bid, then the article's URL, then videos and links.
    text, pictures = (1, 2) if date < 6 else (2, min(date - 3, 4))
    later = row[date + 7 :]
    cells = {"id": row[0], "正文": row[text], "原始图片url": row[pictures], "日期": row[date]}
    cells |= dict(zip(_AFTER_DATE, row[date + 1 :], strict=False))
    cells["完整日期"] = later[0] if later and _DATE.match(later[0]) else ""
    cells |= dict.fromkeys(("是否原创", "源用户id", "源微博id", "源微博原始图片url"), "")
    for place, cell in enumerate(later):
        # The flag that says whether a post was edited is followed by a small count.
        if cell.lower() in _FLAGS and not re.fullmatch(r"\d{1,4}", "".join(later[place + 1 : place + 2])):
            original = _post_cells(later[place + 3 :]) or {}
            cells |= {"是否原创": cell, "源用户id": "".join(later[place + 1 : place + 2])}
            cells |= {f"源微博{name}": original.get(name, "") for name in ("id", "原始图片url")}
            break
    return cells


def _places_of_dates(row: list[str]) -> Iterator[int]:
    """A post's date is followed by its app and three counts."""
    for place in range(4, min(len(row) - 4, _MAX_BEFORE_DATE + 1)):
        if _DATE.match(row[place]) and all(cell.isdigit() for cell in row[place + 2 : place + 5]):
            yield place
