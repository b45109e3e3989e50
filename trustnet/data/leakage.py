"""Detection of label leakage in the extra columns of `users`, by their names or their values."""

import math
import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from trustnet.core.console import log
from trustnet.data.labels import GENUINE
from trustnet.data.layout import Layout
from trustnet.data.schema import USERS, plain, snake_case

# Numbers that identify a row or date it. As features they would teach a model how the data was collected.
_BOOKKEEPING = re.compile(
    r"(unnamed|level|index_level|column)_\d+|index|idx|no|nr|u?id|id_str|.*_(id|idx|at|date|time)|timestamp"
    r"|(row|line|serial|seq|s)_?(n|no|num|number|index|id)|row|serial|seq|序号|编号|行号|索引|"
)
_CLASSES = "bot|spam|spammer|fake|troll|sybil|human|genuine|real|legit"
_RESTATES_LABEL = re.compile(
    rf"(is|not|isnot)?({_CLASSES})(account|user|flag|label|ornot)?|(true|gold)?(label|class|target|y)(s|num|code|\d)?"
    r"|groundtruth|(是否为?|是)?(水军|机器人|虚假|僵尸粉?|垃圾|真人|正常)(用户|账号)?|标签|类别|标注"
)
_MAX_AUC = 0.98
_MIN_CLASS_SIZE = 3
_FALSE_ALARMS = 0.01  # the chance that any column of noise separates the classes


def is_leaky_name(header: str) -> bool:
    """Whether `header` names a row number, an id, a date or the label."""
    return bool(_BOOKKEEPING.fullmatch(snake_case(header)) or _RESTATES_LABEL.fullmatch(plain(header)))


def with_kept_columns(layout: Layout, columns: Iterable[str]) -> Layout:
    """A `layout` that also keeps `columns`, which are spelled as a model lists them, such as `users.karma`."""
    names = [column.removeprefix(f"{USERS.name}.") for column in columns]
    return layout.model_copy(update={"keep_columns": [*layout.keep_columns, *names]})


def without_leaks(users: pl.DataFrame, kept: Iterable[str]) -> pl.DataFrame:
    """The table without the extra columns that alone tell genuine from fake. Those are named in the log.

    Args:
        users: A table whose labels are normalised.
        kept: The columns that stay in any case.
    """
    spared = {*USERS.columns, *map(snake_case, kept)}
    if not (extra := [name for name in users.columns if name not in spared]):
        return users
    labelled = users.drop_nulls("label")
    is_fake = (labelled["label"] != GENUINE).to_numpy()
    smaller = int(min(is_fake.sum(), (~is_fake).sum()))
    if smaller < _MIN_CLASS_SIZE or math.comb(len(is_fake), min(smaller, 30)) < 2 * len(extra) / _FALSE_ALARMS:
        return users
    leaks = [name for name in extra if _separation(labelled[name], is_fake) >= _MAX_AUC]
    if leaks:
        log.warning(
            "Not used, since each alone gives the label away: %s. To use one, set data.keep_columns in a --config.",
            ", ".join(leaks),
        )
    return users.drop(leaks)


def _separation(column: pl.Series, is_fake: np.ndarray) -> float:
    """Return the better AUC of a column's values and of their leave-one-out target encoding. Missing is a value too."""
    values = column.fill_null(-math.inf).to_numpy()
    return max(abs(_auc(values, is_fake) - 0.5) + 0.5, _auc(_held_out_shares(values, is_fake), is_fake))


def _held_out_shares(values: np.ndarray, is_fake: np.ndarray) -> np.ndarray:
    """For each row, the share of fakes among the other rows with its value, or else among its two neighbours."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    fakes = np.bincount(group, is_fake)
    beside = np.pad(fakes / sizes, 1, "reflect")
    others = (fakes[group] - is_fake) / np.maximum(sizes[group] - 1, 1)
    return np.where(sizes[group] > 1, others, (beside[group] + beside[group + 2]) / 2)


def _auc(scores: np.ndarray, is_fake: np.ndarray) -> float:
    fakes, genuine = is_fake.sum(), (~is_fake).sum()
    return float((pl.Series(scores).rank().to_numpy()[is_fake].sum() - fakes * (fakes + 1) / 2) / (fakes * genuine))
