"""Which accounts the report lists, and how much it holds of each. These limits bound the size of the file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.duplicates import first_few
from trustnet.data.io.bad_records import counting
from trustnet.data.io.files import possible_headers
from trustnet.data.io.streams import blocks
from trustnet.data.io.tables import read_table
from trustnet.data.labels import GENUINE
from trustnet.data.schema import LABELS, Schema
from trustnet.report.report_data import ReportData

type AccountIds = str | PathLike[str] | Iterable[str | int]

MAX_LISTED = 250_000
_POSTS_IN_ALL, _LISTS_PER_ACCOUNT, _POSTS_PER_LIST = 200_000, 4, (2, 10)
_IDS = Schema("accounts", ("user_id",), {"user_id": "id"}, aliases={"user_id": LABELS.aliases["user_id"]})


def read_ids(accounts: AccountIds) -> pl.Series:
    """Return the distinct ids of `accounts`: a list, `ID,ID`, a table with `user_id`, or a file of lines."""
    if not isinstance(accounts, str | PathLike):
        ids = pl.Series(list(map(str, accounts)), dtype=pl.String)
    elif not (isinstance(accounts, PathLike) or Path(accounts).is_file()):
        ids = pl.Series(accounts.replace("，", ",").split(","))
    elif any(_IDS.match(header, {}) for header in possible_headers(Path(accounts))):
        ids = read_table(Path(accounts), _IDS)["user_id"]
    else:
        with counting():
            ids = pl.Series(re.split(r"[,，\r\n]", b"".join(blocks(Path(accounts))).decode())).str.strip_chars(' "')
    return ids.str.strip_chars().replace("", None).drop_nulls().unique(maintain_order=True)


def rows_of(ids: pl.Series, users: pl.DataFrame) -> np.ndarray:
    """Return the row in `users` of each of `ids`, and refuse an id that is not there."""
    rows = ids.to_frame("user_id").join(
        users.select("user_id").with_row_index(), "user_id", "left", maintain_order="left"
    )
    if len(unknown := rows.filter(pl.col("index").is_null())["user_id"]):
        raise InputError(f"The data has no account {first_few(unknown)}. Give user_id values, or a file of them.")
    return rows["index"].to_numpy()


@dataclass(frozen=True)
class Selection:
    """The rows of a report, by how much it holds of them.

    Attributes:
        listed: Those with their profile and reasons, from the likeliest fake down.
        with_posts: Those that also have their rhythm and the posts behind their reasons.
        named: Those that the user asked for, which have every post that the model read.
    """

    listed: np.ndarray
    with_posts: np.ndarray
    named: np.ndarray

    @classmethod
    def of(cls, report: ReportData, named: np.ndarray, *others: np.ndarray) -> Self:
        """Select the rows of `report`. Posts come with `named`, with `others`, and with all that are not genuine."""
        ranked, is_genuine = report.ranked, (report.scores["verdict"] == GENUINE).to_numpy()
        first = ranked[np.argsort(is_genuine[ranked], kind="stable")][:MAX_LISTED]
        with_posts = np.unique(np.concatenate([first[~is_genuine[first]], named, *others]))
        # Every labelled account is listed, so that the download of labels loses none.
        labelled = np.flatnonzero(report.accounts.users["label"].is_not_null())
        listed = ranked[np.isin(ranked, np.concatenate([first, with_posts, labelled]))]
        return cls(listed, with_posts, named)

    @property
    def posts_per_account(self) -> int:
        """Each account's share of all the posts that the file should hold."""
        return _POSTS_IN_ALL // max(len(self.with_posts), 1)

    @property
    def posts_per_list(self) -> int:
        """How many posts stand under one reason."""
        return int(np.clip(self.posts_per_account // _LISTS_PER_ACCOUNT, *_POSTS_PER_LIST))
