"""What the `fold` and `group_id` columns say: a benchmark's own split, and the groups that folds keep whole."""

import numpy as np
import polars as pl

TRAIN, VALIDATION, TEST = "train", "validation", "test"
_SPELLINGS = {
    "training": TRAIN,
    **dict.fromkeys(["dev", "development", "val", "valid"], VALIDATION),
    "testing": TEST,
}


def benchmark_split(users: pl.DataFrame) -> pl.Series | None:
    """Return the part that each of `users` is in, if the `fold` column names a training part and a held-out one."""
    if "fold" not in users:
        return None
    parts = users["fold"].str.to_lowercase().replace(_SPELLINGS)
    return parts if (parts == TRAIN).any() and parts.is_in([VALIDATION, TEST]).any() else None


def is_held_out(users: pl.DataFrame) -> np.ndarray:
    """Return whether a benchmark's split keeps each of `users` out of training. Any other account trains."""
    parts = benchmark_split(users)
    return (
        np.zeros(users.height, bool) if parts is None else parts.is_in([VALIDATION, TEST]).fill_null(False).to_numpy()
    )


def groups_of(users: pl.DataFrame) -> pl.Series | None:
    """Return the group of each of `users`, with null for an account that is in none.

    Without `group_id`, given folds stand for groups, since whoever drew them may have kept related accounts together.
    """
    if "group_id" in users and users["group_id"].count():
        return users["group_id"]
    if "fold" in users and users["fold"].count() and benchmark_split(users) is None:
        return users["fold"]
    return None
