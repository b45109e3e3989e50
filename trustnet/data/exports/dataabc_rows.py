"""The rows of dataabc's CSV files, each put under its header.

The tools append to a file under its first header, even when a later version or setting writes other cells.
"""

import re
from collections.abc import Iterator

_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?\b|\d{4}-\d\d-\d\dT")
_FLAGS, _EDITED_FLAGS = ("true", "false"), ("", "0", "1", "是", "否")
_AFTER_DATE = ("工具", "点赞数", "评论数", "转发数")
_MAX_BEFORE_DATE = 11
_ADDED_TO_USERS, _PLACE_ADDED = "ip属地", 5


def cells_by_header(header: list[str], row: list[str]) -> dict[str, str]:
    """The cells of `row` by the names that they were written for, in a file that starts with the plain `header`."""
    cells = dict(zip(header, row, strict=False))
    if "高清头像" in cells:
        return _user_cells(header, row) or cells
    if header[0] == "id" and "日期" in cells and "正文" in cells:
        is_flag = cells.get("是否原创", "").lower() in (*_FLAGS, *_EDITED_FLAGS)
        if len(row) > len(header) or not is_flag or not _DATE.match(cells["日期"]):
            return _post_cells(row, cells) or cells
    return cells


def _user_cells(header: list[str], row: list[str]) -> dict[str, str] | None:
    """The large avatar is the last URL before the levels, and shows whether the row has the added cell."""
    places = (n for n in range(len(row) - 1) if row[n].startswith("http") and row[n + 1].isdigit())
    shift = max(places, default=0) - header.index("高清头像")
    if shift == 1 and _ADDED_TO_USERS not in header:
        return dict(zip([*header[:_PLACE_ADDED], _ADDED_TO_USERS, *header[_PLACE_ADDED:]], row, strict=False))
    if shift == -1 and _ADDED_TO_USERS in header:
        return dict(zip((name for name in header if name != _ADDED_TO_USERS), row, strict=False))
    return None


def _post_cells(row: list[str], named: dict[str, str]) -> dict[str, str] | None:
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
            original = _post_cells(later[place + 3 :], {}) or {}
            cells |= {"是否原创": cell, "源用户id": "".join(later[place + 1 : place + 2])}
            cells |= {f"源微博{name}": original.get(name, "") for name in ("id", "原始图片url")}
            break
    return named | cells


def _places_of_dates(row: list[str]) -> Iterator[int]:
    """A post's date is followed by its app and three counts."""
    for place in range(4, min(len(row) - 4, _MAX_BEFORE_DATE + 1)):
        if _DATE.match(row[place]) and all(cell.isdigit() for cell in row[place + 2 : place + 5]):
            yield place
